//! What a gate's own command line says. Nothing that it starts, such as make or a script, is followed.

use super::named_files::{NamedFiles, names};
use crate::audit::code::paths::{file_name, is_one_of, stem};
use crate::ecosystem::setup::general::{READING_PROGRAMS, SHELLS, WORDS_FOR_A_CHECKER};
use crate::ecosystem::setup::{self, Purpose};
use crate::model::gates::gate::Gate;
use crate::model::shell::simple_commands;

/// A gate's command line, split up so that one can ask what it does with a file.
pub struct GateCommand {
    pub text: String,
    /// Its simple commands, each without a wrapper such as `env` or `timeout` in front.
    commands: Vec<Vec<String>>,
    /// The files that it gives to programs that may run them.
    runnable: NamedFiles,
    /// Whether loopdb reads test results from the gate, and so can tell which of its tests ran.
    pub has_test_results: bool,
}

impl GateCommand {
    /// The command of a gate that has run, in the redacted form that its result keeps.
    pub fn of(gate: &Gate) -> Self {
        Self::new(gate.command.as_deref().unwrap_or(""), gate.tests.is_some())
    }

    pub fn new(text: &str, has_test_results: bool) -> Self {
        let commands = simple_commands(text);
        let commands = commands
            .iter()
            .map(|words| setup::unwrapped(words).to_vec());
        let commands: Vec<Vec<String>> = commands.filter(|words| !words.is_empty()).collect();
        let mut runnable = NamedFiles::default();
        for words in &commands {
            add_files_run_by(words, &mut runnable);
        }
        // A file that is redirected into a program may be run too, as in `sh <t.sh`.
        for input in text
            .split('<')
            .skip(1)
            .filter_map(|after| names_in(after).next())
        {
            runnable.add_path(input);
        }
        Self {
            text: text.to_owned(),
            commands,
            runnable,
            has_test_results,
        }
    }

    /// Whether the gate only lints, checks formatting or checks types: it names such programs, or it asks for a task
    /// such as `lint` and gives no test results.
    pub fn is_checker(&self) -> bool {
        self.has_only(|words| {
            setup::purpose(words) == Purpose::Checks
                || !self.has_test_results && asks_for_a_checker(words)
        })
    }

    /// Whether people would give this name to a task or a gate that checks the source without running it.
    pub fn is_a_checkers_name(name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let has_a_word = |list| {
            name.split(|c: char| !c.is_alphanumeric())
                .any(|word| is_one_of(word, list))
        };
        has_a_word(WORDS_FOR_A_CHECKER) && !has_a_word("test tests")
    }

    /// Whether the gate names checkers alone, so that no task file or script stands between it and them.
    pub fn calls_checkers_directly(&self) -> bool {
        self.has_only(|words| setup::purpose(words) == Purpose::Checks)
    }

    /// Whether the gate does nothing but run the file, with no arguments.
    pub fn is_only_a_call_of(&self, path: &str) -> bool {
        self.has_only(|words| match words {
            [script] => names(script, path),
            [shell, options @ .., script] => {
                is_one_of(file_name(shell), SHELLS)
                    && options.iter().all(|it| it.starts_with('-') && it != "-n")
                    && names(script, path)
            }
            [] => false,
        })
    }

    /// Whether the gate gives the file to a program that may run it.
    pub fn may_run(&self, path: &str) -> bool {
        self.runnable.has(path)
    }

    /// Whether the gate reads or checks the file, and starts no program that might run it.
    pub fn only_reads(&self, path: &str) -> bool {
        let names_it = |words: &[String]| words.iter().any(|word| names(word, path));
        let is_no_threat = |words: &[String]| {
            reads_its_arguments(words)
                || setup::purpose(words) == Purpose::RunsTests && !names_it(words)
        };
        self.commands.iter().any(|words| names_it(words))
            && self.has_only(is_no_threat)
            && !self.may_run(path)
    }

    /// Whether every command that matters passes `test`, and there is one.
    fn has_only(&self, test: impl Fn(&[String]) -> bool) -> bool {
        let mut commands = self
            .commands
            .iter()
            .filter(|words| setup::purpose(words) != Purpose::Harmless)
            .peekable();
        commands.peek().is_some() && commands.all(|words| test(words))
    }
}

/// Adds the files that a command may run as scripts. The arguments of a known test runner or linter are not scripts, so
/// they are left out.
pub fn add_files_run_by(words: &[String], files: &mut NamedFiles) {
    if reads_its_arguments(words) || setup::purpose(words) == Purpose::RunsTests {
        return;
    }
    for name in words.iter().flat_map(|word| names_in(word)) {
        files.add_path(name);
    }
    if let Some(program) = words.first() {
        files.add_module(program);
    }
}

/// Whether a command is known to read the files that it is given, and not to run them.
fn reads_its_arguments(words: &[String]) -> bool {
    let program = words.first().map_or("", |program| file_name(program));
    let only_checks_syntax = is_one_of(program, SHELLS) && words.iter().any(|word| word == "-n");
    is_one_of(program, READING_PROGRAMS)
        || only_checks_syntax
        || setup::purpose(words) == Purpose::Checks
}

/// What may be a file's name, even inside a quoted command such as `"$(sh t.sh)"`.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ";&|()<>'\"`=".contains(c))
        .filter(|name| !name.is_empty())
}

/// Whether the command only asks for tasks or scripts that are named like linters, as `make lint`, `npm run
/// format:check` and `sh scripts/lint.sh` do.
fn asks_for_a_checker(words: &[String]) -> bool {
    let tasks = match (setup::task_of(words), words) {
        (Some(arguments), _) => arguments,
        (None, [shell, script @ ..]) if is_one_of(file_name(shell), SHELLS) => script,
        (None, [_script]) => words,
        _ => return false,
    };
    let mut tasks = tasks
        .iter()
        .filter(|word| !word.starts_with('-'))
        .peekable();
    tasks.peek().is_some() && tasks.all(|task| GateCommand::is_a_checkers_name(stem(task)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checker_is_known_by_its_program_or_by_the_task_that_it_asks_for() {
        for command in [
            "make lint",
            "npm run format:check",
            "sh scripts/lint.sh",
            "yarn tsc",
            "cd a && cargo +stable clippy -- -D warnings && cargo fmt --check",
        ] {
            assert!(GateCommand::new(command, false).is_checker(), "{command}");
        }
        for command in [
            "make",
            "make lint test",
            "make lint-and-test",
            "npm test",
            "ruff check && ./unknown",
            "true",
            "cargo build",
        ] {
            assert!(!GateCommand::new(command, false).is_checker(), "{command}");
        }
        assert!(!GateCommand::new("make lint", true).is_checker());
    }
}
