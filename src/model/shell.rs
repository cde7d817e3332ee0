//! Splitting shell code into its simple commands, as far as that can be done without running it.

const KEYWORDS: [&str; 12] = [
    "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}",
];

/// One program with its arguments, such as `CI=1 npm test`.
#[derive(Debug, Default, PartialEq)]
pub struct SimpleCommand {
    /// The `NAME=value` words before the program.
    pub assignments: Vec<String>,
    /// The program and its arguments, without quotes, redirections and leading keywords. Variables are not expanded.
    pub words: Vec<String>,
    /// True if this command follows, or is cut short by, something that the splitter cannot follow:
    /// a function, a command substitution, a here-document or the end of a subshell. The shell may
    /// then read the words differently.
    pub is_uncertain: bool,
}

/// Splits `script` into commands, and returns the words of each one that runs a program.
pub fn simple_commands(script: &str) -> Vec<Vec<String>> {
    let commands = split(script).into_iter().map(|command| command.words);
    commands.filter(|words| !words.is_empty()).collect()
}

/// Splits `script` into its commands, in the order in which they are written. This includes
/// commands that only assign variables.
pub fn split(script: &str) -> Vec<SimpleCommand> {
    let mut splitter = Splitter::default();
    let mut chars = script.chars().peekable();
    let mut open_quote = None;
    while let Some(c) = chars.next() {
        match (c, open_quote) {
            (_, Some(quote)) if c == quote => open_quote = None,
            ('\\', None | Some('"')) => {
                let escaped = chars.next().filter(|&next| next != '\n');
                splitter.word.extend(escaped);
            }
            (_, Some(_)) => splitter.word.push(c),
            ('"' | '\'', None) => open_quote = Some(c),
            ('#', None) if splitter.word.is_empty() => {
                while chars.next_if(|&next| next != '\n').is_some() {}
            }
            ('<' | '>', None) => {
                splitter.begin_redirection();
                splitter.is_uncertain |= c == '<' && chars.peek() == Some(&'<');
                chars.next_if(|&next| next == '&' || next == '|');
            }
            ('(', None) => {
                // After a word, `(` begins a function or a substitution. Otherwise it begins a
                // plain subshell.
                splitter.end_word();
                splitter.is_uncertain |= splitter.command != SimpleCommand::default();
                splitter.end_command();
            }
            (')', None) => {
                splitter.end_command();
                splitter.is_uncertain = true;
            }
            ('`', None) => {
                splitter.is_uncertain = true;
                splitter.end_command();
            }
            ('\n' | ';' | '&' | '|', None) => splitter.end_command(),
            _ if c.is_ascii_whitespace() => splitter.end_word(),
            _ => splitter.word.push(c),
        }
    }
    splitter.end_command();
    splitter.commands
}

/// Whether the word has the form `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

#[derive(Default)]
struct Splitter {
    commands: Vec<SimpleCommand>,
    command: SimpleCommand,
    word: String,
    /// True if the next word is the target of a redirection, such as `log` in `> log`.
    is_in_a_redirection: bool,
    is_uncertain: bool,
}

impl Splitter {
    fn begin_redirection(&mut self) {
        // The 2 in `2>log` is a file descriptor, and not an argument.
        if self.word.bytes().all(|byte| byte.is_ascii_digit()) {
            self.word.clear();
        }
        self.end_word();
        self.is_in_a_redirection = true;
    }

    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        if word.is_empty() || std::mem::take(&mut self.is_in_a_redirection) {
            return;
        }
        let has_a_program = !self.command.words.is_empty();
        if !has_a_program && is_assignment(&word) {
            self.command.assignments.push(word);
        } else if has_a_program || !KEYWORDS.contains(&word.as_str()) {
            self.command.words.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.is_in_a_redirection = false;
        let mut command = std::mem::take(&mut self.command);
        if command != SimpleCommand::default() {
            command.is_uncertain = self.is_uncertain;
            self.commands.push(command);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_falls_into_its_commands() {
        let script = "A=1 ruff 'a b' 2>&1 >log | tee x # no\nif ! mypy \\\n src; then exit 1; fi";
        let expected = [
            ["ruff", "a b"],
            ["tee", "x"],
            ["mypy", "src"],
            ["exit", "1"],
        ];
        assert_eq!(simple_commands(script), expected);
        assert_eq!(split(script)[0].assignments, ["A=1"]);
    }

    #[test]
    fn commands_are_uncertain_from_the_first_thing_that_cannot_be_followed() {
        for (script, certain) in [
            ("a && b | c", 3),
            ("(cd x; a) && b", 2),
            ("a; f() { b; }; f", 1),
            ("a; b $(c)", 1),
            ("a; b `c`", 1),
            ("a; b <<END\nc\nEND", 1),
        ] {
            let commands = split(script);
            let found = commands.iter().filter(|it| !it.is_uncertain).count();
            assert_eq!(found, certain, "{script}");
        }
    }
}
