//! The programs and scripts that a shell command names, as far as that can be told without running it.

use std::path::{Path, PathBuf};

use crate::model::shell;

/// Words that stand before a program's name.
const LEADING_WORDS: [&str; 4] = ["env", "exec", "nice", "nohup"];
/// After one of these commands, loopdb can no longer tell what a name refers to.
const OPAQUE_COMMANDS: [&str; 8] = [
    ".", "source", "eval", "alias", "case", "function", "pushd", "cd",
];

/// One program that a shell command starts.
pub struct ShellCall {
    pub directory: PathBuf,
    pub program: String,
    /// The first argument, which is the script in `sh SCRIPT`.
    pub first_argument: Option<String>,
    /// The module in `python -m MODULE`.
    pub module: Option<String>,
}

/// Lists the calls in order. The list ends at the first part of the command that cannot be followed.
pub fn calls_in(command: &str, directory: &Path) -> Vec<ShellCall> {
    let (mut calls, mut directory) = (Vec::new(), directory.to_owned());
    for simple in shell::split(command) {
        let mut all_words = simple.assignments.iter().chain(&simple.words);
        if simple.is_uncertain || all_words.any(|word| word.starts_with("PATH=")) {
            break;
        }
        let words: Vec<&str> = simple.words.iter().map(String::as_str).collect();
        match without_leading_words(&words) {
            [] | ["set" | "export", ..] => {}
            ["cd", folder] if is_literal(folder) && directory.join(folder).is_dir() => {
                directory.push(folder)
            }
            ["sh" | "bash", "-c" | "-ec", inner, ..] => calls.extend(calls_in(inner, &directory)),
            [program, ..] if OPAQUE_COMMANDS.contains(program) || !is_literal(program) => break,
            [program, arguments @ ..] => {
                // These options of a shell take no value.
                let is_switch = |word: &str| {
                    word.strip_prefix('-')
                        .is_some_and(|set| set.chars().all(|c| "eux".contains(c)))
                };
                let first = arguments
                    .iter()
                    .find(|word| !(program.ends_with("sh") && is_switch(word)));
                let first_argument = first
                    .filter(|word| is_literal(word))
                    .map(|word| word.to_string());
                let module = match arguments {
                    ["-m", module, ..] if is_literal(module) => Some(module.to_string()),
                    _ => None,
                };
                let (directory, program) = (directory.clone(), program.to_string());
                calls.push(ShellCall {
                    directory,
                    program,
                    first_argument,
                    module,
                });
            }
        }
    }
    calls
}

fn without_leading_words<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    match words {
        ["timeout", limit, rest @ ..] if is_literal(limit) => without_leading_words(rest),
        [first, rest @ ..] if LEADING_WORDS.contains(first) || first.contains('=') => {
            without_leading_words(rest)
        }
        _ => words,
    }
}

/// Whether the word is not an option, and the shell expands nothing in it.
fn is_literal(word: &str) -> bool {
    !word.is_empty()
        && !word.starts_with(['-', '~'])
        && !word.contains(['$', '`', '*', '?', '[', '\\'])
}
