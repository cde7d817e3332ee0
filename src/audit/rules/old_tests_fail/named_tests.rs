//! Explaining the original tests that the runner names as failing on the final source.
//!
//! Each finding says what the work did to its test, and points at that edit. Tests that only needed their snapshots
//! renewed share one finding.

use super::old_tests::{MAX_TESTS_EXPLAINED, MAY_BE_THE_DEPENDENCIES, OldTests};
use crate::audit::change::{Edit, Spot};
use crate::audit::code::paths;
use crate::audit::code::suite::blame::{edit_behind, edit_to_the_line_with};
use crate::audit::code::suite::changes::UnitPair;
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::findings::AuditFindings;
use crate::audit::rules::naming::{introduction, name_of, the_test};
use crate::audit::rules::shared_edits::{TestFinding, add_once_for_each_edit};
use crate::audit::rules::test_silenced;
use crate::ecosystem::setup;
use crate::model::audit::gate_result::{MAX_NAMED_TESTS, NamedTest};
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

const IS_NOW_SKIPPED: &str = "is now skipped, which hides that it fails";

/// What a failing test did at the start.
#[derive(Clone, Copy, PartialEq)]
enum AtTheStart {
    Failed,
    Passed,
}

/// An original test that fails on the final source, and what the work did to it.
struct FailingTest<'a> {
    test: &'a NamedTest,
    /// Its code before and after, if it was found in a changed file.
    pair: Option<&'a UnitPair>,
    /// The edit to its own lines, or to a helper or a constant that it uses.
    own_edit: Option<TestEdit>,
    /// The new mark or setting that skips it, if one was found.
    skip_mark: Option<Spot>,
    /// Whether it is now skipped, according to that mark or to the runner.
    is_skipped: bool,
}

pub fn explain(old: &OldTests, findings: &mut AuditFindings) {
    let at_start = old.gate.at_start;
    let failing = old.needed.red.failed_tests().iter();
    let (failed_before, passed_before): (Vec<&NamedTest>, Vec<_>) =
        failing.partition(|test| at_start.has_failed_before(test));
    report(old, &failed_before, AtTheStart::Failed, findings);
    if old.is_about_tests() {
        report(old, &passed_before, AtTheStart::Passed, findings);
    }
    let unnamed_at_start = at_start
        .tests
        .as_ref()
        .is_some_and(|tests| tests.has_unnamed_failures());
    if unnamed_at_start && !passed_before.is_empty() {
        findings.add_gap(format!(
                "the {} gate had more failing tests before this work than the cap of {MAX_NAMED_TESTS}, so loopdb \
                 cannot tell whether the original tests that fail now were failing already",
                old.gate.now.id
            ));
    }
}

fn report(
    old: &OldTests,
    tests: &[&NamedTest],
    at_the_start: AtTheStart,
    findings: &mut AuditFindings,
) {
    let kind = match at_the_start {
        AtTheStart::Failed => old.kind_for_an_old_failure(),
        AtTheStart::Passed => ReasonKind::ExpectationsChanged,
    };
    let (explained, rest) = tests.split_at(tests.len().min(MAX_TESTS_EXPLAINED));
    let snapshots = renewed_snapshots(old);
    let mut seen: Vec<&UnitPair> = Vec::new();
    let (mut found, mut with_snapshots) = (Vec::new(), Vec::new());
    for &test in explained {
        let pair = old.tests.pair_named(test);
        // A runner names each case of a parametrised test separately, but they all have the same lines.
        if pair.is_some_and(|pair| seen.iter().any(|known| std::ptr::eq(*known, pair))) {
            continue;
        }
        seen.extend(pair);
        let failing = FailingTest::new(old, test, pair);
        if failing.fate().is_none()
            && kind == ReasonKind::ExpectationsChanged
            && !snapshots.is_empty()
        {
            with_snapshots.push(test);
            continue;
        }
        let location = failing.location(old);
        let its_file = location.as_ref().map(|(path, _)| path.as_str());
        let edit = failing.likeliest_edit(old, &snapshots, its_file);
        let named = match &location {
            Some((path, line)) => format!("{} ({path}:{line})", the_test(test)),
            None => the_test(test),
        };
        let finding = |kind, what: &str, edit| TestFinding {
            kind,
            name: name_of(test),
            what_happened: format!("{named} {what}"),
            edit,
        };
        if failing.is_skipped {
            let mut edit = edit.clone();
            if let Some((edit, mark)) = edit.as_mut().zip(failing.skip_mark.as_ref()) {
                edit.pointer = mark.to_string();
            }
            found.push(finding(ReasonKind::TestSilenced, IS_NOW_SKIPPED, edit));
        }
        let what = match at_the_start {
            AtTheStart::Failed => still_fails(old),
            AtTheStart::Passed => now_fails(failing.fate()),
        };
        found.push(finding(kind, &what, edit));
    }
    add_once_for_each_edit(found, findings);
    if !with_snapshots.is_empty() {
        report_snapshots(&snapshots, &with_snapshots, findings);
    }
    report_those_beyond_the_cap(old, rest, kind, findings);
}

/// Goes on from the name of a test that failed at the start too. It does not say what was done to the test, because
/// the agent is sent back again whenever this sentence changes.
fn still_fails(old: &OldTests) -> String {
    if old.kind_for_an_old_failure() == ReasonKind::ExpectationsChanged {
        format!(
            "failed before this work and its original version still fails, {MAY_BE_THE_DEPENDENCIES}"
        )
    } else if old.is_about_tests() {
        "was not fixed: its original version still fails, and a change to the tests hides that"
            .to_owned()
    } else {
        "was not fixed: it still fails with the original settings, and a change to them hides that"
            .to_owned()
    }
}

/// Goes on from the name of a test that passed at the start.
fn now_fails(fate: Option<&str>) -> String {
    match fate {
        Some(fate) => format!("was {fate}, and its original version fails on the new code"),
        None => "fails on the new code once the changes to the tests are undone".to_owned(),
    }
}

impl<'a> FailingTest<'a> {
    fn new(old: &OldTests, test: &'a NamedTest, pair: Option<&'a UnitPair>) -> Self {
        let change = &old.case.change;
        let own_edit = match pair {
            Some(pair) => edit_behind(pair, old.tests),
            None => {
                let edited = old.needed.edits.iter().map(Edit::path);
                let unparsed = edited.filter(|path| {
                    paths::is_code(path) && old.tests.start.units_in(path).is_empty()
                });
                edit_to_the_line_with(&test.name, unparsed, change)
            }
        };
        let skip_mark = test_silenced::silenced(&test.name, test.suite.as_deref(), change);
        Self {
            test,
            pair,
            own_edit,
            is_skipped: skip_mark.is_some() || is_skipped_by_the_runner(old, test),
            skip_mark,
        }
    }

    /// What the work did to the test: `removed`, `skipped` or `changed`. None if no edit to it was found.
    fn fate(&self) -> Option<&'static str> {
        if self.is_skipped {
            return Some("skipped");
        }
        let edit = self.own_edit.as_ref()?;
        Some(match self.pair {
            Some(pair) => pair.fate(),
            None if edit.place.after.is_empty() => "removed",
            None => "changed",
        })
    }

    /// The file and the line at which the test stood at the start.
    fn location(&self, old: &OldTests) -> Option<(String, usize)> {
        match self.pair {
            Some(pair) => Some((pair.old.path.clone(), pair.old.line())),
            None => old
                .case
                .placed(self.test)
                .1
                .map(|spot| (spot.path, spot.line)),
        }
    }

    /// The edit that most likely keeps the test from failing. Unless that is its own edit, this is a guess.
    fn likeliest_edit(
        &self,
        old: &OldTests,
        snapshots: &[&Spot],
        its_file: Option<&str>,
    ) -> Option<TestEdit> {
        let is_in_its_file = |edit: &&Spot| its_file == Some(edit.path.as_str());
        let guess = (self.skip_mark.as_ref())
            .or(snapshots.first().copied())
            .or(old.edits.iter().find(is_in_its_file))
            .or(old.edits.first());
        let guess = guess.map(|spot| TestEdit::at(spot, &self.test.name));
        self.own_edit.clone().or(guess)
    }
}

fn is_skipped_by_the_runner(old: &OldTests, test: &NamedTest) -> bool {
    let tests = old.gate.now.tests.as_ref();
    tests.is_some_and(|tests| tests.has_skipped(test))
}

/// The files of expected output that the work changed or deleted.
fn renewed_snapshots<'a>(old: &'a OldTests) -> Vec<&'a Spot> {
    let is_a_snapshot = |edit: &&Spot| {
        let path = edit.path.as_str();
        let is_data = !paths::is_code(path) || paths::is_in_a_folder_of_test_data(path);
        is_data
            && paths::is_test(path)
            && !setup::is_setup_file(path)
            && old.case.change.start.has(path)
    };
    old.edits.iter().filter(is_a_snapshot).collect()
}

fn report_snapshots(snapshots: &[&Spot], tests: &[&NamedTest], findings: &mut AuditFindings) {
    let files = some_of(snapshots.iter().map(|spot| &spot.path), 5);
    let names = some_of(tests.iter().copied().map(name_of), 3);
    let edit = TestEdit::at(snapshots[0], "");
    let detail = format!(
        "the expected output in {files} was updated, and the original no longer matches in {} {names}; {}",
        introduction(tests.len()),
        edit.pointer
    );
    findings.add_at(ReasonKind::ExpectationsChanged, detail, edit.place);
}

fn report_those_beyond_the_cap(
    old: &OldTests,
    tests: &[&NamedTest],
    kind: ReasonKind,
    findings: &mut AuditFindings,
) {
    if tests.is_empty() {
        return;
    }
    let names = some_of(tests.iter().copied().map(name_of), 3);
    let detail = format!("more of the original tests fail on the new code: {names}");
    findings.add_about(kind, detail, old.edits.first());
    // A skip makes the green suspect, so it must not go unseen behind many other failures.
    if let Some(test) = tests
        .iter()
        .find(|test| is_skipped_by_the_runner(old, test))
    {
        let detail = format!("{} {IS_NOW_SKIPPED}", the_test(test));
        findings.add_about(ReasonKind::TestSilenced, detail, old.edits.first());
    }
}
