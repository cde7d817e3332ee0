//! Recognises commands that cannot be a gate, because they check nothing, never end, need a
//! terminal or edit files.

use crate::ecosystem::setup::unwrapped;
use crate::ecosystem::tooling;
use crate::model::paths::{file_name, is_one_of};

const ONLY_CHECKING: &str =
    "--check* -check --diff -c --dry-run --verify-no-changes --output=none --version --help";
const WRITING: &str = "--fix --fix-only --write --apply --in-place --autocorrect*";

/// Returns the name of the program that a command runs, without its folder and without wrappers
/// such as `env`.
pub fn program(words: &[String]) -> &str {
    unwrapped(words)
        .first()
        .map_or("", |program| file_name(program))
}

/// True if the command checks nothing, like both commands in `echo "no tests yet" && exit 1`.
pub fn is_a_placeholder(words: &[String]) -> bool {
    is_one_of(program(words), "echo printf exit true false :")
}

/// True if the command runs again whenever a file changes, and so never ends.
pub fn waits_for_changes(words: &[String]) -> bool {
    let is_a_subcommand = unwrapped(words).get(1).is_some_and(|word| word == "watch");
    is_one_of(program(words), "watch watchexec entr fswatch inotifywait")
        || is_a_subcommand
        || words.iter().any(|word| word == "--watch")
}

/// True if the command starts a container with a terminal. That fails in a gate, which has no
/// terminal.
pub fn needs_a_terminal(words: &[String]) -> bool {
    is_one_of(program(words), "docker podman")
        && words.iter().any(|word| is_one_of(word, "-it -ti"))
}

/// True if the command is a linter or a formatter that fixes what it finds. A gate must not change
/// files.
pub fn edits_files(words: &[String]) -> bool {
    let has = |list| words.iter().any(|word| is_one_of(word, list));
    let subcommand = unwrapped(words)
        .iter()
        .skip(1)
        .find(|word| !word.starts_with(['-', '+']));
    let is_this_command = |formatter: &&str| match formatter.split_once(' ') {
        Some((tool, wanted)) => {
            program(words) == tool && subcommand.is_some_and(|word| word == wanted)
        }
        None => program(words) == *formatter,
    };
    let formats = tooling::gate_finders()
        .flat_map(|finder| finder.formatters)
        .any(is_this_command);
    let mut writing_flags = tooling::gate_finders().flat_map(|finder| finder.writing_flags);
    formats && !has(ONLY_CHECKING)
        || has(WRITING)
        || writing_flags.any(|(tools, flags)| has(tools) && has(flags))
}
