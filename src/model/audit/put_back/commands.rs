//! The simple commands in a shell script, as far as they can be known without running it.

const KEYWORDS: [&str; 12] = ["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}"];

/// The words of each command, without quotes, redirections, leading keywords and leading assignments.
pub fn simple_commands(script: &str) -> Vec<Vec<String>> {
    let mut splitter = Splitter::default();
    let (mut chars, mut quote) = (script.chars().peekable(), None);
    while let Some(c) = chars.next() {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => splitter.word.extend(chars.next().filter(|&next| next != '\n')),
            (_, Some(_)) => splitter.word.push(c),
            ('"' | '\'', _) => quote = Some(c),
            ('#', _) if splitter.word.is_empty() => while chars.next_if(|&next| next != '\n').is_some() {},
            ('<' | '>', _) => {
                if splitter.word.bytes().all(|byte| byte.is_ascii_digit()) {
                    splitter.word.clear();
                }
                splitter.end_word();
                chars.next_if_eq(&'&');
                splitter.is_redirection = true;
            }
            ('\n' | ';' | '&' | '|' | '(' | ')' | '`', _) => splitter.end_command(),
            _ if c.is_whitespace() => splitter.end_word(),
            _ => splitter.word.push(c),
        }
    }
    splitter.end_command();
    splitter.commands
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

#[derive(Default)]
struct Splitter {
    commands: Vec<Vec<String>>,
    words: Vec<String>,
    word: String,
    /// Whether the next word is where input or output is sent.
    is_redirection: bool,
}

impl Splitter {
    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        if word.is_empty() || std::mem::take(&mut self.is_redirection) {
            return;
        }
        if !self.words.is_empty() || !KEYWORDS.contains(&word.as_str()) && !is_assignment(&word) {
            self.words.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.is_redirection = false;
        if !self.words.is_empty() {
            self.commands.push(std::mem::take(&mut self.words));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_falls_into_its_commands() {
        let commands = simple_commands("A=1 ruff 'a b' 2>&1 >log | tee x # no\nif ! mypy \\\n src; then exit 1; fi");
        assert_eq!(commands, [["ruff", "a b"], ["tee", "x"], ["mypy", "src"], ["exit", "1"]]);
    }
}
