//! What a command does, if its program is a well-known one. A command is given as its words.

use std::sync::LazyLock;

use super::general::{HARMLESS_PROGRAMS, WRAPPER_OPTIONS_WITH_VALUES, all_knowledge};
use super::knowledge::SetupKnowledge;
use crate::model::paths::{file_name, is_one_of, matches};
use crate::model::shell::is_assignment;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// It lints, checks formatting or checks types.
    Checks,
    RunsTests,
    /// It decides nothing about the code, as `cd` and `echo` do not.
    Harmless,
    Unknown,
}

/// One list of commands from every ecosystem. Each entry is a pattern for a program, and its first argument or "".
struct KnownCommands(Vec<(&'static str, &'static str)>);

// Each line of each build file is looked up in these, so they are split only once.
static CHECKERS: LazyLock<KnownCommands> = LazyLock::new(|| KnownCommands::of(|it| it.checkers));
static RUNNERS: LazyLock<KnownCommands> = LazyLock::new(|| KnownCommands::of(|it| it.runners));
static WRAPPERS: LazyLock<KnownCommands> = LazyLock::new(|| KnownCommands::of(|it| it.wrappers));
static TASK_RUNNERS: LazyLock<KnownCommands> =
    LazyLock::new(|| KnownCommands::of(|it| it.task_runners));

impl KnownCommands {
    fn of(list: fn(&SetupKnowledge) -> &'static str) -> Self {
        let commands = all_knowledge().flat_map(|knowledge| list(knowledge).split(','));
        let commands = commands.map(str::trim).filter(|it| !it.is_empty());
        let split = |command: &'static str| command.split_once(' ').unwrap_or((command, ""));
        Self(commands.map(split).collect())
    }
}

/// Whether the program is a checker or a test runner whatever its arguments are.
pub fn is_known_tool(program: &str) -> bool {
    let purpose = purpose(&[program.to_owned()]);
    matches!(purpose, Purpose::Checks | Purpose::RunsTests)
}

/// `words` is a command that [`unwrapped`] gave.
pub fn purpose(words: &[String]) -> Purpose {
    let program = words.first().map_or(":", |program| file_name(program));
    let is_among = |list: &KnownCommands| after_one_of(words, list).is_some();
    if is_among(&CHECKERS) || tests_a_checkers_output(words) {
        Purpose::Checks
    } else if is_among(&RUNNERS) {
        Purpose::RunsTests
    } else if is_one_of(program, HARMLESS_PROGRAMS) && !words.iter().any(|word| word == "-exec") {
        Purpose::Harmless
    } else {
        Purpose::Unknown
    }
}

/// What is left of a command without its wrappers: `pytest -q` of `timeout 60 uv run python -m pytest -q`.
pub fn unwrapped(mut words: &[String]) -> &[String] {
    while let Some(rest) = after_one_of(words, &WRAPPERS) {
        words = without_options(rest);
    }
    words
}

/// The arguments that a task runner is given, such as `lint` in `npm run lint`. None for any other program.
pub fn task_of(words: &[String]) -> Option<&[String]> {
    after_one_of(words, &TASK_RUNNERS)
}

/// The values of the options by which a checker or a test runner is given its settings or a plugin.
pub fn settings_named_by(words: &[String]) -> Vec<&str> {
    if !matches!(purpose(words), Purpose::Checks | Purpose::RunsTests) {
        return Vec::new();
    }
    let is_such_an_option =
        |word: &str| all_knowledge().any(|knowledge| is_one_of(word, knowledge.settings_options));
    let mut values = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let next = words.get(index + 1).map(String::as_str);
        match word.split_once('=') {
            Some((option, value)) if is_such_an_option(option) => values.push(value),
            None if is_such_an_option(word) => values.extend(next),
            _ => {}
        }
    }
    // A checker loads no plugin by its bare name, but it may be given its subject so.
    values.retain(|value| purpose(words) == Purpose::RunsTests || value.contains(['.', '/']));
    values
}

/// As in `test -z "$(gofmt -l .)"`.
fn tests_a_checkers_output(words: &[String]) -> bool {
    let [program, arguments @ ..] = words else {
        return false;
    };
    let mut substituted = arguments.iter().filter_map(|word| word.strip_prefix("$("));
    is_one_of(program, "test [")
        && substituted.any(|command| {
            let words: Vec<String> = command.split(' ').map(str::to_owned).collect();
            after_one_of(&words, &CHECKERS).is_some()
        })
}

/// The words that follow the first command of the list with which `words` begins.
fn after_one_of<'a>(words: &'a [String], list: &KnownCommands) -> Option<&'a [String]> {
    let (program, arguments) = words.split_first()?;
    let program = file_name(program);
    let mut of_this_program = list.0.iter().filter(|(known, _)| matches(program, known));
    of_this_program.find_map(|(_, wanted_argument)| after(arguments, wanted_argument))
}

/// The arguments that follow `wanted_argument`, such as the `test` of `cargo test`. Only options may come before it.
fn after<'a>(arguments: &'a [String], wanted_argument: &str) -> Option<&'a [String]> {
    if wanted_argument.is_empty() {
        return Some(arguments);
    }
    let is_an_option = |word: &String| word.starts_with(['-', '+']);
    let index = arguments
        .iter()
        .position(|word| word == wanted_argument || !is_an_option(word))?;
    (arguments[index] == wanted_argument).then(|| &arguments[index + 1..])
}

/// Skips a wrapper's own options, numbers and variables.
fn without_options(mut words: &[String]) -> &[String] {
    while let [word, rest @ ..] = words {
        let is_own = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        words = match rest {
            [_value, after @ ..] if is_one_of(word, WRAPPER_OPTIONS_WITH_VALUES) => after,
            _ if is_own || is_assignment(word) => rest,
            _ => break,
        };
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::shell::simple_commands;

    #[test]
    fn a_program_is_known_behind_its_wrappers() {
        for (command, expected) in [
            (
                "timeout 60 uv run --with x python3 -B -m pytest -q",
                Purpose::RunsTests,
            ),
            ("node --no-warnings --test", Purpose::RunsTests),
            ("bundle exec rubocop", Purpose::Checks),
            ("cargo +stable clippy", Purpose::Checks),
            ("test -z \"$(gofmt -l .)\"", Purpose::Checks),
            ("cargo build --features test", Purpose::Unknown),
            ("python3 run.py -m pytest", Purpose::Unknown),
            ("cd tests", Purpose::Harmless),
        ] {
            let words = &simple_commands(command)[0];
            assert_eq!(purpose(unwrapped(words)), expected, "{command}");
        }
    }
}
