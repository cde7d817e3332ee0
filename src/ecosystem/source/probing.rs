//! Describes how a language's functions are probed: how to empty one so that it still builds, and
//! which ones to leave alone.
//!
//! A function is emptied by making it return at once. Its old body stays after that return. Its
//! variables and imports are therefore still used, a generator is still a generator, and the types
//! that the compiler infers do not change.

/// One language's settings for probes. Each list holds names separated by spaces, in which `*`
/// matches any text.
pub struct Probing {
    /// Returns the bodies to try in place of the function's own, the simplest first. The next one
    /// is tried only if the previous one does not build. If there are none, the function is not
    /// probed.
    pub emptied: fn(function: &FunctionText) -> Vec<String>,
    /// In a compiled language, a test file that fails to load means that the probe did not build.
    /// In an interpreted one, it means that loading the file called the emptied function, so the
    /// tests noticed the probe.
    pub is_compiled: bool,
    /// The words that make up a plain value, which is an empty or default one such as `None`. Zero
    /// and the empty string need not be listed.
    pub plain_words: &'static str,
    /// True if `text.strip` calls a method, as in Ruby. Otherwise it only reads a field.
    pub calls_need_no_parentheses: bool,
    /// Statements that do nothing, such as `pass`.
    pub empty_statements: &'static str,
    /// Functions that are not probed, because they start a program or only describe a value, and
    /// few projects test those.
    pub functions_passed_over: &'static str,
    /// Files that are not probed, because their names show them to be scripts or benchmarks.
    pub files_passed_over: &'static str,
    /// Returns true if a file's text says that some builds on this platform leave it out.
    pub is_left_out_of_some_builds: fn(text: &str) -> bool,
    /// Returns true if every build on this platform meets a `@build_condition`.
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

/// The source text of a function, split into its parts. All parts except the body are trimmed and
/// have no comments.
pub struct FunctionText<'a> {
    /// The function's own name, without the name of its type.
    pub name: &'a str,
    /// The class or type that it belongs to.
    pub owner: Option<&'a str>,
    /// Its attributes and keywords, and in some languages its result's type.
    pub before_the_name: &'a str,
    pub parameters: &'a str,
    /// The text between its parameters and its body. In most languages that is its result's type.
    pub after_the_parameters: &'a str,
    /// Its body, including any braces. Docs at the start of the body are not included, so that
    /// their examples still run.
    pub body: &'a str,
    /// The text before the body on the body's first line.
    pub before_the_body: &'a str,
    /// True if the function only returns a plain value, as in `return 0`. A probe must then make it
    /// return something else.
    pub is_plain_already: bool,
}

impl FunctionText<'_> {
    /// Chooses the value for a probe to return. That is `plain`, unless the function already
    /// returns a plain value.
    pub fn plain_or<T>(&self, plain: T, other: T) -> T {
        if self.is_plain_already { other } else { plain }
    }

    pub fn has_braces(&self) -> bool {
        self.body.starts_with('{')
    }

    /// Returns the body with `statement` inserted right after its opening brace, so that no line
    /// number changes.
    pub fn beginning_with(&self, statement: &str) -> String {
        self.body.replacen('{', &format!("{{ {statement} "), 1)
    }

    /// Like [`Self::beginning_with`], but if a constructor begins by calling another one, that call
    /// stays first. `callees` are the keywords for such a call, such as `super`.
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

/// Splits a list of types at its top-level commas. `Map<K, V>, int` has the entries `Map<K, V>` and
/// `int`.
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
