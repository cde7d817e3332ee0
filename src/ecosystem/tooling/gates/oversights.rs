//! Warns about tests that the gates may miss. `init` must not silently write a gate that runs the
//! wrong suite.

use std::collections::BTreeSet;

use super::finder::GateFinder;
use super::folder::{CommandRole, FoundCommand, ProjectFolder, mentions};
use crate::ecosystem::setup::{Purpose, purpose, task_of, unwrapped};
use crate::model::paths::{file_name, is_one_of};
use crate::model::text;

const MAX_QUOTED_COMMANDS: usize = 3;
const MAX_QUOTED_CHARS: usize = 80;

/// Warns once about each kind of build that the project has and `init` does not support.
pub fn warn_of_unknown_builds(folders: &[ProjectFolder], finder: &GateFinder) {
    for (files, name) in finder.unknown_builds {
        if let Some((folder, file)) = folders
            .iter()
            .find_map(|folder| Some((folder, folder.find(files)?)))
        {
            let problem = format!(
                "init does not know {name} builds; if this one has tests that no gate runs, add a gate for them"
            );
            folder.warn(file, &problem);
        }
    }
}

/// Warns if only subfolders got gates although the root has a manifest. `init` may then have missed
/// the main build, and found only a small tool beside it.
pub fn warn_of_an_untested_root(root: &ProjectFolder, finder: &GateFinder, found: &[FoundCommand]) {
    let is_tested = tests(found).any(|gate| gate.folder.is_empty());
    if let Some(manifest) = root
        .find(finder.manifests)
        .filter(|_| !is_tested && !found.is_empty())
    {
        root.warn(
            manifest,
            "found no test command for this build, so the gates test only subfolders",
        );
    }
}

/// Warns if the project's CI runs a test runner that no gate runs, or if none of its test commands
/// resembles a gate.
pub fn warn_of_what_ci_runs(root: &ProjectFolder, found: &[FoundCommand]) {
    let test_commands = root
        .ci_commands()
        .iter()
        .filter(|words| seems_to_test(unwrapped(words)));
    let (covered, mut others): (Vec<_>, Vec<_>) =
        test_commands.partition(|words| tests(found).any(|gate| gate.is_also_run_by(words)));
    if !covered.is_empty() {
        others.retain(|words| purpose(unwrapped(words)) == Purpose::RunsTests);
    }
    let mut seen = BTreeSet::new();
    let quoted: Vec<String> = others
        .into_iter()
        .map(|words| format!("`{}`", text::clip(&words.join(" "), MAX_QUOTED_CHARS)))
        .filter(|command| seen.insert(command.clone()))
        .take(MAX_QUOTED_COMMANDS)
        .collect();
    if !quoted.is_empty() {
        root.project.host.warn(&format!(
            "the project's CI runs {}, and no gate seems to; if those tests matter, give them a gate",
            quoted.join(" and ")
        ));
    }
}

/// Warns about each test gate that the project's CI does not run. Such tests may need a server, or
/// may be leftovers that cannot pass.
pub fn warn_of_what_ci_does_not_run(root: &ProjectFolder, found: &[FoundCommand]) {
    let ci_commands = root.ci_commands();
    if ci_commands.is_empty() {
        return;
    }
    for gate in tests(found) {
        if !ci_commands.iter().any(|words| gate.is_also_run_by(words)) {
            root.project.host.warn(&format!(
                "the project's CI does not seem to run `{}`; try it once, and remove its gate if it is not the suite",
                text::clip(&gate.run, MAX_QUOTED_CHARS)
            ));
        }
    }
}

fn tests(found: &[FoundCommand]) -> impl Iterator<Item = &FoundCommand> {
    found.iter().filter(|gate| gate.role == CommandRole::Test)
}

/// True for commands such as `pytest`, `make unit-test`, `zig test` and `sh scripts/run_tests.sh`.
fn seems_to_test(words: &[String]) -> bool {
    let speaks_of_tests = |word: &str| {
        ["test", "tests", "runtests", "spec"]
            .iter()
            .any(|name| mentions(word, name))
    };
    let is_a_test_script =
        |word: &String| word.contains(['/', '.']) && speaks_of_tests(file_name(word));
    match (purpose(words), words) {
        (Purpose::RunsTests, _) => true,
        // The program is a variable, which may well name the same tool as a gate.
        (_, [program, ..]) if file_name(program).starts_with('$') => false,
        (Purpose::Unknown, _) if let Some(tasks) = task_of(words) => tasks
            .iter()
            .any(|task| !task.contains('=') && speaks_of_tests(task) || task == "check"),
        (Purpose::Unknown, [program, first, ..])
            if !is_one_of(program, "cp mv chmod ls ln grep source . test [") =>
        {
            is_a_test_script(program) || is_a_test_script(first) || first == "test"
        }
        (Purpose::Unknown, [program]) => is_a_test_script(program),
        _ => false,
    }
}
