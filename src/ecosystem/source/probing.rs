//! What a language knows about probes: how to empty a function so that it still builds, and which ones to leave alone.
//!
//! A function is emptied by making it return at once. Its old body stays behind that return, so its variables and
//! imports are still used, a generator is still a generator, and the types that the compiler infers do not change.

/// Its lists are names with spaces between them, in which `*` stands for any text.
pub struct Probing {
    /// The bodies to try in place of the function's own, the plainest first. The next is tried only if one does not
    /// build. With none, the function is not probed.
    pub emptied: fn(function: &FunctionText) -> Vec<String>,
    /// Whether a test file that does not load means that the probe did not build. If not, it means that loading the
    /// file called the emptied function, so the probe was noticed.
    pub is_compiled: bool,
    /// The words that plain values are made of, such as `None`. Zero and the empty string are known already.
    pub plain_words: &'static str,
    /// Whether `text.strip` is a call. If not, it only reads a field.
    pub calls_need_no_parentheses: bool,
    /// Statements that do nothing, such as `pass`.
    pub empty_statements: &'static str,
    /// Functions that start a program or only describe a value, which few projects test.
    pub functions_passed_over: &'static str,
    /// Files that are scripts or benchmarks by their name.
    pub files_passed_over: &'static str,
    /// Whether the file's own text says that some builds on this platform leave it out.
    pub is_left_out_of_some_builds: fn(text: &str) -> bool,
    /// Whether a `@build_condition` is met by every build on this platform.
    pub always_holds: fn(condition: &str) -> bool,
}

impl Probing {
    pub const NONE: Self = Self {
        emptied: |_| Vec::new(),
        is_compiled: false,
        plain_words: "",
        calls_need_no_parentheses: false,
        empty_statements: "",
        functions_passed_over: "",
        files_passed_over: "",
        is_left_out_of_some_builds: |_| false,
        always_holds: |_| false,
    };
}

/// The parts of a function. All but the body are trimmed, and have no comments.
pub struct FunctionText<'a> {
    /// Without the name of its type.
    pub name: &'a str,
    /// The class or type that it belongs to.
    pub owner: Option<&'a str>,
    /// Its attributes and keywords, and in some languages its result's type.
    pub before_the_name: &'a str,
    pub parameters: &'a str,
    /// What stands between its parameters and its body, which in most languages is its result's type.
    pub after_the_parameters: &'a str,
    /// With its braces, if it has any. Docs at the start of a body are not part of it, so their examples still run.
    pub body: &'a str,
    /// What stands before the body on its line.
    pub before_the_body: &'a str,
    /// Whether all that it does is to give a plain value, as in `return 0`. It must then be made to give another.
    pub is_plain_already: bool,
}

impl FunctionText<'_> {
    /// `plain`, unless that is what the function gives anyway.
    pub fn plain_or<T>(&self, plain: T, other: T) -> T {
        if self.is_plain_already { other } else { plain }
    }

    pub fn has_braces(&self) -> bool {
        self.body.starts_with('{')
    }

    /// The body with `statement` right after its opening brace, so that no line moves.
    pub fn beginning_with(&self, statement: &str) -> String {
        self.body.replacen('{', &format!("{{ {statement} "), 1)
    }

    /// The same, but a constructor's call of another one stays first. `callees` are the words for that, such as `super`.
    pub fn beginning_after_a_call_of(&self, callees: &[&str], statement: &str) -> String {
        let inside = self.body.get(1..).unwrap_or_default().trim_start();
        let calls = |callee: &&str| {
            let rest = inside.strip_prefix(callee);
            rest.is_some_and(|rest| rest.trim_start().starts_with('('))
        };
        match end_of_the_first_parentheses(self.body).filter(|_| callees.iter().any(calls)) {
            Some(end) => {
                let (call, rest) = self.body.split_at(end);
                format!("{call}; {statement}{}", rest.trim_start_matches(';'))
            }
            None => self.beginning_with(statement),
        }
    }
}

fn end_of_the_first_parentheses(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.char_indices().find_map(|(offset, character)| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        (character == ')' && depth == 0).then_some(offset + 1)
    })
}

pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

pub fn has_word(text: &str, word: &str) -> bool {
    words_of(text).any(|found| found == word)
}

/// The entries of a list of types, such as `Map<K, V>` and `int` in `Map<K, V>, int`.
pub fn listed_types(list: &str) -> Vec<&str> {
    let (mut entries, mut depth, mut start) = (Vec::new(), 0, 0);
    for (offset, character) in list.char_indices() {
        let is_in_an_arrow = list[..offset].ends_with('-') || list[offset..].starts_with("<-");
        match character {
            '<' | '>' if is_in_an_arrow => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth -= 1,
            ',' if depth == 0 => {
                entries.push(list[start..offset].trim());
                start = offset + 1;
            }
            _ => {}
        }
    }
    entries.push(list[start..].trim());
    entries.retain(|entry| !entry.is_empty());
    entries
}
