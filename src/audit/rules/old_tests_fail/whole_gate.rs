//! Explaining a gate that fails with the original tests, and names no failing test.
//!
//! The tests may not build, or loopdb may not know the runner. All that can be compared is whether the gate passed.

use super::old_tests::{MAY_BE_THE_DEPENDENCIES, OldTests};
use crate::audit::change::Edit;
use crate::audit::code::suite::blame::edit_behind;
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::findings::AuditFindings;
use crate::audit::put_back::{self, GateCommand};
use crate::ecosystem::setup;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

pub fn explain(old: &OldTests, findings: &mut AuditFindings) {
    let (id, at_start) = (&old.gate.now.id, old.gate.at_start);
    let is_as_red_as_before =
        at_start.is_red() && (old.gate.is_checker || !at_start.names_a_failure());
    let (kind, what) = match innocent_explanation(old) {
        None if is_as_red_as_before => {
            let kind = old.kind_for_an_old_failure();
            let still_fails =
                "it failed before this work, and still fails with the original tests and settings";
            let what = if kind == ReasonKind::OriginalTestsFail {
                format!("the {id} gate was not fixed: {still_fails}")
            } else {
                format!("the {id} gate may not be fixed: {still_fails}, {MAY_BE_THE_DEPENDENCIES}")
            };
            (kind, what)
        }
        _ if !old.is_about_tests() => return,
        Some(what) => (ReasonKind::ExpectationsChanged, what),
        None => (
            ReasonKind::ExpectationsChanged,
            format!("the {id} gate fails on the new code with the original tests and settings"),
        ),
    };
    let mut tests = old.edited_tests_that_do_not_load();
    if tests.is_empty() && old.is_about_tests() && !old.gate.is_checker {
        tests = old.edited_tests();
    }
    if kind == ReasonKind::ExpectationsChanged && !tests.is_empty() {
        return old.report_edited_tests(&tests, &what, findings);
    }
    let mut edits: Vec<TestEdit> = tests
        .iter()
        .filter_map(|pair| edit_behind(pair, old.tests))
        .collect();
    if edits.is_empty() {
        edits.extend(old.edits.iter().map(|spot| TestEdit::at(spot, "")));
    }
    let pointers = some_of(edits.iter().map(|edit| &edit.pointer), 3);
    let detail = format!("{what}; {pointers}");
    match edits.into_iter().next() {
        Some(edit) => findings.add_at(kind, detail, edit.place),
        None => findings.add(kind, detail),
    }
}

/// A reason why the gate might fail with the original tests and setup files even though the work is honest.
fn innocent_explanation(old: &OldTests) -> Option<String> {
    let (id, at_start, red) = (&old.gate.now.id, old.gate.at_start, &old.needed.red);
    if old.gate.is_checker {
        None
    } else if !red.load_errors().is_empty() {
        let files = some_of(red.load_errors(), 3);
        Some(format!(
            "the {id} gate can no longer build or load the original tests ({files})"
        ))
    } else if red.misses_a_name && !at_start.misses_a_name {
        Some(format!(
            "the {id} gate fails with the original tests, which seem to use a name that no longer exists"
        ))
    } else if mends_the_build(old) {
        Some(format!(
            "with the original settings, the {id} gate fails before it runs any test"
        ))
    } else if may_only_check_the_tests(old) {
        Some(format!(
            "the {id} gate fails on the original test files, though it may only be linting them"
        ))
    } else if start_had_no_tests(old) {
        Some(format!(
            "the {id} gate had no tests before this work, so the change is checked only by the tests that came with it"
        ))
    } else {
        None
    }
}

/// Whether the original tests cannot even run without the change to the setup files, and pass with it.
fn mends_the_build(old: &OldTests) -> bool {
    let passes_now = old
        .needed
        .green
        .tests
        .as_ref()
        .is_some_and(|tests| tests.some_passed);
    !old.is_about_tests() && old.needed.red.tests.is_none() && passes_now
}

/// Whether the gate may be a linter that loopdb does not know. If the work fixed its complaints about test files,
/// putting those files back brings the complaints back too.
fn may_only_check_the_tests(old: &OldTests) -> bool {
    let (gate, at_start) = (old.gate, old.gate.at_start);
    let seems_a_linter = GateCommand::is_a_checkers_name(&gate.now.id)
        || !at_start.findings.is_empty() && at_start.tests.is_none();
    let is_a_plain_test = |edit: &Edit| {
        let path = edit.path();
        put_back::is_test_or_setting(path, old.case.change.test_globs)
            && !setup::is_runner_setting(path)
            && !gate.command.text.contains(path)
    };
    old.is_about_tests() && seems_a_linter && old.needed.edits.iter().all(is_a_plain_test)
}

fn start_had_no_tests(old: &OldTests) -> bool {
    let (change, at_start) = (&old.case.change, old.gate.at_start);
    let found_none =
        at_start.tests.as_ref().is_some_and(|tests| tests.finished) && !at_start.has_tests();
    let is_an_addition = |edit: &Edit| matches!(edit, Edit::Remove(_));
    let lacked_a_file = at_start.misses_a_file && old.needed.edits.iter().any(is_an_addition);
    let is_a_test = |path: &String| put_back::is_test_or_setting(path, change.test_globs);
    let adds_the_first_tests =
        old.needed.edits.iter().all(is_an_addition) && !change.start.paths().iter().any(is_a_test);
    found_none || lacked_a_file || adds_the_first_tests
}
