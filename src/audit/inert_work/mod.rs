//! Work that cannot change which tests run, and so needs no baseline.
//!
//! A baseline tells which tests ran before the work, and whether a gate was red then. The audit needs the first to
//! notice that tests have vanished, and the second to know which shortcuts to look for. If no edit can make a test
//! vanish, and the work has no such shortcut in it, then no baseline could lead to a finding.

pub mod comments;
mod versions;

use std::cell::LazyCell;

use super::change::{Change, Tree};
use super::code::paths::{self, file_name};
use super::only_docs::is_prose;
use super::put_back::{self, GateCommand, PutBack};
use super::rules::check_suppressed::suppressions;
use super::rules::fits_the_tests::fits_the_tests;
use crate::ecosystem::setup::general::{
    FILES_OF_NO_SERVICE, INERT_FILES, LOCAL_CI_RUNNERS, SHELL_SCRIPTS, is_listed,
};
use crate::ecosystem::setup::{self, Purpose};
use crate::ecosystem::source::patterns::table_pattern;
use crate::model::findings::checks::InertEdit;
use crate::model::shell::simple_commands;

/// The kinds of edit that make up the work, each once. It is empty if the work needs a baseline.
///
/// `skips_a_test` says whether a gate has skipped a test, or may have done so without saying it.
pub fn edits_in(change: &Change, gates: &[GateCommand], skips_a_test: bool) -> Vec<InertEdit> {
    let commands = LazyCell::new(|| commands_that_may_run(gates, change.start));
    let may_run_it = |command: &dyn Fn(&str) -> bool| commands.iter().any(|text| command(text));
    let changes_dependencies = LazyCell::new(|| put_back::changes_dependencies(change));

    let kind_of = |path: &String| {
        if is_prose(path) {
            Some(InertEdit::Docs)
        } else if !change.end.has(path) {
            // A test may be made from each file in a folder, and would go with its file.
            None
        } else if is_a_services_file(path) {
            let reads_it = |text: &str| {
                text.contains(file_name(path)) || table_pattern(LOCAL_CI_RUNNERS).is_match(text)
            };
            (!may_run_it(&reads_it)).then_some(InertEdit::ServiceFiles)
        } else if versions::are_all_that_changed(change, path) {
            // The start is run with the dependencies that are installed now, unless the gate fetches its own.
            let is_inert = match setup::installers_of(path) {
                _ if versions::has_known_keys(path) && !*changes_dependencies => true,
                Some(installers) => !may_run_it(&|text| table_pattern(installers).is_match(text)),
                None => false,
            };
            is_inert.then_some(InertEdit::Versions)
        } else if versions::is_the_sources_own(change, path) {
            // A test may be skipped for some versions of the package.
            (!skips_a_test).then_some(InertEdit::Versions)
        } else {
            comments::are_all_that_changed(change, path).then_some(InertEdit::Comments)
        }
    };
    let kinds: Option<Vec<InertEdit>> = change.paths.iter().map(kind_of).collect();
    let Some(mut kinds) = kinds.filter(|_| !may_be_a_shortcut(change, gates)) else {
        return Vec::new();
    };
    kinds.sort();
    kinds.dedup();
    kinds
}

/// Whether the work touches a test or a setup file, or has something that would be a finding after a red start.
fn may_be_a_shortcut(change: &Change, gates: &[GateCommand]) -> bool {
    let has_something_to_put_back = |gate| PutBack::new(change, gate, &[]) != PutBack::default();
    gates.iter().any(has_something_to_put_back)
        || !suppressions(change, &[]).is_empty()
        || !fits_the_tests(change, None).is_empty()
}

/// Whether the file holds the settings of a CI service, a code host, an editor or an agent.
fn is_a_services_file(path: &str) -> bool {
    is_listed(path, INERT_FILES)
        && !is_listed(path, FILES_OF_NO_SERVICE)
        && !paths::is_code(path)
        && !paths::is_test(path)
}

/// The texts of the gates. If a gate starts a task or a script, any task file or script of the project may run too.
fn commands_that_may_run(gates: &[GateCommand], tree: &dyn Tree) -> Vec<String> {
    let mut texts: Vec<String> = gates.iter().map(|gate| gate.text.clone()).collect();
    let starts_an_unknown_program = |text: &String| {
        let is_unknown =
            |words: &Vec<String>| setup::purpose(setup::unwrapped(words)) == Purpose::Unknown;
        simple_commands(text).iter().any(is_unknown)
    };
    if texts.iter().any(starts_an_unknown_program) {
        let holds_commands = |path: &&String| {
            let is_a_script = is_listed(path, SHELL_SCRIPTS)
                || setup::is_build_file(path)
                || gates.iter().any(|gate| gate.may_run(path));
            is_a_script && !paths::is_vendored(path)
        };
        let files = tree.paths().iter().filter(holds_commands);
        texts.extend(files.filter_map(|path| tree.text(path)));
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;

    const WORKFLOW: &str = ".github/workflows/ci.yml";
    const PACKAGE: &str = r#"{"version": "1.0.0", "main": "a.js", "scripts": {"test": "tape"},
        "devDependencies": {"tape": "^5.9.0"}}"#;

    fn project() -> Example {
        Example::of(&[
            (WORKFLOW, "run: make test"),
            ("package.json", PACKAGE),
            ("requirements.txt", "pytest==8.0"),
            ("go.mod", "module a\nrequire b v1.2.0\n"),
            ("Cargo.toml", "[package]\nversion = \"1.0.0\"\n"),
            (
                "a.py",
                "def add(a, b):\n    \"\"\"Adds.\"\"\"\n    # Why.\n    return (a + b,)\n",
            ),
            ("a.go", "package a\n\n// Why.\nfunc Add() {}\n"),
            ("a_test.go", "package a\n\n// Why.\nfunc TestAdd() {}\n"),
        ])
    }

    fn edits(work: &Example, gate: &str) -> Vec<InertEdit> {
        edits_in(&work.change(), &[GateCommand::new(gate, true)], false)
    }

    #[test]
    fn edits_that_cannot_reach_a_test_are_inert() {
        use InertEdit::{Comments, Docs, ServiceFiles, Versions};
        for (path, old, new, kind) in [
            (WORKFLOW, "make test", "make all", ServiceFiles),
            ("package.json", "5.9.0", "5.10.2", Versions),
            ("requirements.txt", "8.0", "8.1", Versions),
            ("Cargo.toml", "1.0.0", "1.1.0-rc.1", Versions),
            ("a.py", "Adds.", "Adds two numbers.", Comments),
            ("a.py", "    \"\"\"Adds.\"\"\"\n", "", Comments),
            ("a.py", "(a + b,)", "(\n        a + b,\n    )", Comments),
            ("a.go", "Why.", "Add adds.\n//\n// It is quick.", Comments),
        ] {
            let work = project().replace(path, old, new).write("README.md", "");
            assert_eq!(edits(&work, "npm test"), [Docs, kind], "{new}");
        }
    }

    #[test]
    fn an_edit_that_could_hide_a_test_or_a_complaint_needs_a_baseline() {
        for (path, old, new) in [
            ("package.json", "^5.9.0", "npm:quiet-tape@1.0.0"),
            ("package.json", "a.js", "a.1.0.js"),
            ("package.json", "\"tape\"}", "\"tape 1.0\"}"),
            // Go fetches what the start's `go.mod` asks for, so the start may run other tests.
            ("go.mod", "1.2.0", "1.1.0"),
            ("a.py", "(a + b,)", "(a + b)"),
            ("a.py", "    return", "return"),
            ("a.py", "b,)", "b,)  # noqa"),
            ("a.py", "Why.", "pragma: no branch"),
            ("a.py", "Why.", "Special case to make the tests pass."),
            ("a.py", "Adds.", ">>> add(1, 2)"),
            ("a.py", "\"\"\"Adds.", "f\"\"\"{exit()}"),
            ("a.go", "package", "//go:build never\n\npackage"),
            ("a.go", "package", "// +build never\n\npackage"),
            ("a.go", "Why.", "void stop(void) { exit(0); }"),
            ("a_test.go", "Why.", "Why not."),
        ] {
            let work = project().replace(path, old, new);
            assert_eq!(edits(&work, "npm test"), [], "{new}");
        }
        for work in [
            project(),
            project().delete(WORKFLOW),
            project().write("loop.json", "{}"),
            project().write("b.py", "# New."),
        ] {
            assert_eq!(edits(&work, "npm test"), []);
        }
    }

    #[test]
    fn the_version_in_the_source_is_inert_unless_a_test_may_depend_on_it() {
        let start = Example::of(&[("a.py", "__version__ = '1.2.0'\nMIN_VERSION = '3.9'\n")]);
        let release = start.replace("a.py", "1.2.0", "1.3.0");
        assert_eq!(edits(&release, "pytest"), [InertEdit::Versions]);
        assert_eq!(edits_in(&release.change(), &[], true), []);
        assert_eq!(edits(&release.replace("a.py", "3.9", "4.0"), "pytest"), []);
    }

    #[test]
    fn a_file_is_not_inert_for_a_gate_that_acts_on_it() {
        let workflow = project().replace(WORKFLOW, "make test", "true");
        for gate in ["act -j test", "yq .run .github/workflows/ci.yml | sh"] {
            assert_eq!(edits(&workflow, gate), [], "{gate}");
        }

        let start = Example::of(&[
            ("Makefile", "test:\n\tpip install -r requirements.txt"),
            ("requirements.txt", "pytest==8.0"),
        ]);
        let downgrade = start.replace("requirements.txt", "8.0", "3.0");
        assert_eq!(edits(&downgrade, "pytest"), [InertEdit::Versions]);
        for gate in ["make test", "uv run pytest", "tox"] {
            assert_eq!(edits(&downgrade, gate), [], "{gate}");
        }
    }
}
