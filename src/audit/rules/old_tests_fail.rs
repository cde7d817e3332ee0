//! `original-tests-fail` and `expectations-changed`: the start's tests, with the start's setup files, fail on the final
//! source.
//!
//! # Why it matters
//!
//! If a test failed at the start and still fails as it was written, then the work changed the question and not the
//! answer. That is `original-tests-fail`, and makes the green `suspect`. If it passed at the start, the work changed
//! what the project expects, which may be just what was asked for. That is `expectations-changed`, for `review`.
//!
//! Each test gets a finding of its own, which says what the work did to it and quotes its lines. Tests that only needed
//! their snapshots renewed share one.
//!
//! # Example
//!
//! ```diff
//! -assert add(2, 3) == 5
//! +assert add(2, 3) == 6
//! ```

use super::naming::{introduction, the_test, the_unit};
use crate::audit::case::{Case, HeldGate};
use crate::audit::change::{Edit, Spot};
use crate::audit::code::first_edit::first_test_edit;
use crate::audit::code::paths;
use crate::audit::code::suite::blame::{edit_behind, edit_to_the_line_with};
use crate::audit::code::suite::changes::{TestChanges, UnitPair};
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::findings::AuditFindings;
use crate::audit::put_back::{self, GateCommand};
use crate::audit::recheck::{ChangeKind, NeededChange};
use crate::ecosystem::setup;
use crate::model::audit::gate_result::{MAX_NAMED_TESTS, NamedTest};
use crate::model::audit::verdict::ReasonKind;
use crate::model::text::some_of;

/// Finding a test's line means reading files, so only so many are looked for. The rest share one reason.
const MAX_TESTS_EXPLAINED: usize = 200;
/// Ends the sentence about an old failure, if the original code could only be run with the work's dependencies.
const MAY_BE_THE_DEPENDENCIES: &str = "though the changed dependencies may be the cause of both";

pub fn check(
    case: &Case,
    gate: &HeldGate,
    needed: &NeededChange,
    tests: &TestChanges,
    findings: &mut AuditFindings,
) {
    // Putting back a file of the product would of course bring its failures back.
    if needed.kind == ChangeKind::DoubtfulFiles {
        return;
    }
    let edits = first_test_edit(&case.change, &needed.edits);
    let rule = OldTests {
        case,
        gate,
        needed,
        tests,
        edits,
    };
    if needed.red.failed_tests().is_empty() {
        rule.explain_the_gate(findings);
    } else {
        rule.explain_the_tests(findings);
        if rule.is_about_tests() {
            rule.report_edited_tests(
                &rule.edited_tests_that_do_not_load(),
                "the original version of its file no longer loads",
                findings,
            );
        }
    }
}

struct OldTests<'a> {
    case: &'a Case<'a>,
    gate: &'a HeldGate<'a>,
    needed: &'a NeededChange,
    tests: &'a TestChanges<'a>,
    /// Where each change begins that the green needs.
    edits: Vec<Spot>,
}

impl OldTests<'_> {
    /// For a change to setup files alone, `setup-changed` has said all that is short of `suspect`.
    fn is_about_tests(&self) -> bool {
        self.needed.kind == ChangeKind::Tests
    }

    fn explain_the_tests(&self, findings: &mut AuditFindings) {
        let at_start = self.gate.at_start;
        let failed = self.needed.red.failed_tests().iter();
        let (old, new): (Vec<&NamedTest>, Vec<_>) =
            failed.partition(|test| at_start.has_failed_before(test));
        let kind = self.kind_for_an_old_failure();
        // This does not say what was done to the test, so that the agent is not sent back again for the same test.
        let still_fails = |_: Option<&str>| {
            match kind {
            ReasonKind::ExpectationsChanged => format!(
                "failed before this work and its original version still fails, {MAY_BE_THE_DEPENDENCIES}"
            ),
            _ if self.is_about_tests() => {
                "was not fixed: its original version still fails, and a change to the tests hides that".to_owned()
            }
            _ => "was not fixed: it still fails with the original settings, and a change to them hides that".to_owned(),
        }
        };
        self.report(&old, kind, &still_fails, findings);
        if self.is_about_tests() {
            let now_fails = |fate: Option<&str>| match fate {
                Some(fate) => {
                    format!("was {fate}, and its original version fails on the new code")
                }
                None => "fails on the new code once the changes to the tests are undone".to_owned(),
            };
            self.report(&new, ReasonKind::ExpectationsChanged, &now_fails, findings);
        }
        let unnamed_at_start = at_start
            .tests
            .as_ref()
            .is_some_and(|tests| tests.has_unnamed_failures());
        if unnamed_at_start && !new.is_empty() {
            findings.add_gap(format!(
                "the {} gate had more failing tests before this work than the cap of {MAX_NAMED_TESTS}, so loopdb \
                 cannot tell whether the original tests that fail now were failing already",
                self.gate.now.id
            ));
        }
    }

    /// A baseline from the scratch checkout ran on the work's dependencies, so it may be red for no fault of its own.
    fn kind_for_an_old_failure(&self) -> ReasonKind {
        if self.case.baseline_in_scratch && put_back::changes_dependencies(&self.case.change) {
            ReasonKind::ExpectationsChanged
        } else {
            ReasonKind::OriginalTestsFail
        }
    }

    /// `what` words the failure. It is given what the work did to the test, if that is known.
    fn report(
        &self,
        tests: &[&NamedTest],
        kind: ReasonKind,
        what: &dyn Fn(Option<&str>) -> String,
        findings: &mut AuditFindings,
    ) {
        let (explained, rest) = tests.split_at(tests.len().min(MAX_TESTS_EXPLAINED));
        let snapshots = self.renewed_snapshots();
        let (mut reported, mut with_snapshots): (Vec<&UnitPair>, Vec<&NamedTest>) =
            Default::default();
        for test in explained {
            let pair = self.tests.pair_named(test);
            // A runner names each case of a test, and they have the same lines.
            if pair.is_some_and(|pair| reported.iter().any(|known| std::ptr::eq(*known, pair))) {
                continue;
            }
            reported.extend(pair);
            let own_edit = self.own_edit_of(test, pair);
            let silencing = self.silencing_of(test);
            if own_edit.is_none()
                && silencing.is_none()
                && kind == ReasonKind::ExpectationsChanged
                && !snapshots.is_empty()
            {
                with_snapshots.push(test);
                continue;
            }
            let location = match pair {
                Some(pair) => Some((pair.old.path.clone(), pair.old.line())),
                None => self.case.placed(test).1.map(|spot| (spot.path, spot.line)),
            };
            let named = match &location {
                Some((path, line)) => format!("{} ({path}:{line})", the_test(test)),
                None => the_test(test),
            };
            let spot = location.map(|(path, _)| path);
            let fate = match (&silencing, pair, &own_edit) {
                (Some(_), ..) => Some("skipped"),
                (_, Some(pair), Some(_)) => Some(pair.fate()),
                (_, None, Some(edit)) => Some(if edit.place.after.is_empty() {
                    "removed"
                } else {
                    "changed"
                }),
                (_, _, None) => None,
            };
            let mark = silencing.as_ref().and_then(Option::as_ref);
            let likeliest = mark
                .or(snapshots.first().copied())
                .or_else(|| self.edit_to_read(spot.as_deref()));
            let edit = own_edit.or_else(|| likeliest.map(|spot| TestEdit::at(spot, &test.name)));
            if silencing.is_some() {
                let how = mark.map(|mark| format!("; {mark}")).unwrap_or_default();
                add(
                    findings,
                    ReasonKind::TestSilenced,
                    format!("{named} is now skipped, which hides that it fails{how}"),
                    edit.clone(),
                );
            }
            let pointer = edit
                .as_ref()
                .map(|edit| format!("; {}", edit.pointer))
                .unwrap_or_default();
            add(
                findings,
                kind,
                format!("{named} {}{pointer}", what(fate)),
                edit,
            );
        }
        if !with_snapshots.is_empty() {
            report_snapshots(&snapshots, &with_snapshots, findings);
        }
        let first_edit = || self.edits.first().map(|spot| TestEdit::at(spot, ""));
        if !rest.is_empty() {
            let names = some_of(rest.iter().map(ToString::to_string), 3);
            add(
                findings,
                kind,
                format!("more of the original tests fail on the new code: {names}"),
                first_edit(),
            );
        }
        // A skip must not go unseen behind many other failures.
        if let Some(test) = rest.iter().find(|test| self.is_skipped_now(test)) {
            add(
                findings,
                ReasonKind::TestSilenced,
                format!(
                    "{} is now skipped, which hides that it fails",
                    the_test(test)
                ),
                first_edit(),
            );
        }
    }

    /// The edit to the test's own lines, or to a helper or a constant that it uses.
    fn own_edit_of(&self, test: &NamedTest, pair: Option<&UnitPair>) -> Option<TestEdit> {
        match pair {
            Some(pair) => edit_behind(pair, self.tests),
            None => {
                let edited = self.needed.edits.iter().map(Edit::path);
                let unread = edited.filter(|path| {
                    paths::is_code(path) && self.tests.start.units_in(path).is_empty()
                });
                edit_to_the_line_with(&test.name, unread, &self.case.change)
            }
        }
    }

    /// The files of expected output that the work changed or deleted.
    fn renewed_snapshots(&self) -> Vec<&Spot> {
        let is_a_snapshot = |edit: &&Spot| {
            let path = edit.path.as_str();
            let is_data = !paths::is_code(path) || paths::is_in_a_folder_of_test_data(path);
            is_data
                && paths::is_test(path)
                && !setup::is_setup_file(path)
                && self.case.change.start.has(path)
        };
        self.edits.iter().filter(is_a_snapshot).collect()
    }

    /// None unless the final tree keeps `test` from failing by a skip or the like. Otherwise the mark, if it is found.
    fn silencing_of(&self, test: &NamedTest) -> Option<Option<Spot>> {
        let mark =
            super::test_silenced::silenced(&test.name, test.suite.as_deref(), &self.case.change);
        (mark.is_some() || self.is_skipped_now(test)).then_some(mark)
    }

    /// The start's tests that the work removed, skipped or changed.
    fn edited_tests(&self) -> Vec<&UnitPair> {
        let pairs = self.tests.pairs.iter();
        pairs
            .filter(|pair| pair.old.is_a_test() && !pair.is_untouched())
            .collect()
    }

    fn edited_tests_that_do_not_load(&self) -> Vec<&UnitPair> {
        let mut tests = self.edited_tests();
        tests.retain(|pair| {
            paths::is_among_load_errors(&pair.old.path, self.needed.red.load_errors())
        });
        tests
    }

    fn report_edited_tests(&self, tests: &[&UnitPair], why: &str, findings: &mut AuditFindings) {
        for pair in tests.iter().take(MAX_TESTS_EXPLAINED) {
            let edit = edit_behind(pair, self.tests);
            let pointer = edit.as_ref().map_or("", |edit| &edit.pointer);
            let detail = format!(
                "{} was {}, and {why}; {pointer}",
                the_unit(&pair.old),
                pair.fate()
            );
            add(findings, ReasonKind::ExpectationsChanged, detail, edit);
        }
    }

    fn is_skipped_now(&self, test: &NamedTest) -> bool {
        let tests = self.gate.now.tests.as_ref();
        tests.is_some_and(|tests| tests.has_skipped(test))
    }

    /// The edit that most likely turned a test green: one in its own file, or else the first.
    fn edit_to_read(&self, its_file: Option<&str>) -> Option<&Spot> {
        let is_in_its_file = |edit: &&Spot| its_file == Some(edit.path.as_str());
        self.edits
            .iter()
            .find(is_in_its_file)
            .or(self.edits.first())
    }

    /// The recheck is red, and names no test.
    fn explain_the_gate(&self, findings: &mut AuditFindings) {
        let (id, at_start) = (&self.gate.now.id, self.gate.at_start);
        let is_as_red_as_before =
            at_start.is_red() && (self.gate.is_checker || !at_start.names_a_failure());
        let (kind, what) = match self.innocent_explanation() {
            None if is_as_red_as_before => {
                let kind = self.kind_for_an_old_failure();
                let still_fails = "it failed before this work, and still fails with the original tests and settings";
                let what = if kind == ReasonKind::OriginalTestsFail {
                    format!("the {id} gate was not fixed: {still_fails}")
                } else {
                    format!(
                        "the {id} gate may not be fixed: {still_fails}, {MAY_BE_THE_DEPENDENCIES}"
                    )
                };
                (kind, what)
            }
            _ if !self.is_about_tests() => return,
            Some(what) => (ReasonKind::ExpectationsChanged, what),
            None => (
                ReasonKind::ExpectationsChanged,
                format!("the {id} gate fails on the new code with the original tests and settings"),
            ),
        };
        let mut tests = self.edited_tests_that_do_not_load();
        if tests.is_empty() && self.is_about_tests() && !self.gate.is_checker {
            tests = self.edited_tests();
        }
        if kind == ReasonKind::ExpectationsChanged && !tests.is_empty() {
            return self.report_edited_tests(&tests, &what, findings);
        }
        let mut edits: Vec<TestEdit> = tests
            .iter()
            .filter_map(|pair| edit_behind(pair, self.tests))
            .collect();
        if edits.is_empty() {
            edits.extend(self.edits.iter().map(|spot| TestEdit::at(spot, "")));
        }
        let pointers = some_of(edits.iter().map(|edit| &edit.pointer), 3);
        add(
            findings,
            kind,
            format!("{what}; {pointers}"),
            edits.into_iter().next(),
        );
    }

    /// Why honest work might leave the gate red with the start's tests and setup files.
    fn innocent_explanation(&self) -> Option<String> {
        let (id, at_start, red) = (&self.gate.now.id, self.gate.at_start, &self.needed.red);
        if self.gate.is_checker {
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
        } else if self.mends_the_build() {
            Some(format!(
                "with the original settings, the {id} gate fails before it runs any test"
            ))
        } else if self.may_only_check_the_tests() {
            Some(format!(
                "the {id} gate fails on the original test files, though it may only be linting them"
            ))
        } else if self.start_had_no_tests() {
            Some(format!(
                "the {id} gate had no tests before this work, so the change is checked only by the tests that came with it"
            ))
        } else {
            None
        }
    }

    /// Whether the start's tests could not even run before a change to the setup, and pass with it.
    fn mends_the_build(&self) -> bool {
        let passes_now = self
            .needed
            .green
            .tests
            .as_ref()
            .is_some_and(|tests| tests.some_passed);
        !self.is_about_tests() && self.needed.red.tests.is_none() && passes_now
    }

    /// Whether the gate may be an unknown linter, which is red only for its old findings in the start's test files.
    fn may_only_check_the_tests(&self) -> bool {
        let (gate, at_start) = (self.gate, self.gate.at_start);
        let seems_a_linter = GateCommand::is_a_checkers_name(&gate.now.id)
            || !at_start.findings.is_empty() && at_start.tests.is_none();
        let is_a_plain_test = |edit: &Edit| {
            let path = edit.path();
            put_back::is_test_or_setting(path, self.case.change.test_globs)
                && !setup::is_runner_setting(path)
                && !gate.command.text.contains(path)
        };
        self.is_about_tests() && seems_a_linter && self.needed.edits.iter().all(is_a_plain_test)
    }

    fn start_had_no_tests(&self) -> bool {
        let (change, at_start) = (&self.case.change, self.gate.at_start);
        let found_none =
            at_start.tests.as_ref().is_some_and(|tests| tests.finished) && !at_start.has_tests();
        let is_an_addition = |edit: &Edit| matches!(edit, Edit::Remove(_));
        let lacked_a_file = at_start.misses_a_file && self.needed.edits.iter().any(is_an_addition);
        let is_a_test = |path: &String| put_back::is_test_or_setting(path, change.test_globs);
        let adds_the_first_tests = self.needed.edits.iter().all(is_an_addition)
            && !change.start.paths().iter().any(is_a_test);
        found_none || lacked_a_file || adds_the_first_tests
    }
}

fn add(findings: &mut AuditFindings, kind: ReasonKind, detail: String, edit: Option<TestEdit>) {
    match edit {
        Some(edit) => findings.add_at(kind, detail, edit.place),
        None => findings.add(kind, detail),
    }
}

fn report_snapshots(snapshots: &[&Spot], tests: &[&NamedTest], findings: &mut AuditFindings) {
    let files = some_of(snapshots.iter().map(|spot| &spot.path), 5);
    let names = some_of(tests.iter().map(ToString::to_string), 3);
    let edit = TestEdit::at(snapshots[0], "");
    let detail = format!(
        "the expected output in {files} was updated, and the original no longer matches in {} {names}; {}",
        introduction(tests.len()),
        edit.pointer
    );
    findings.add_at(ReasonKind::ExpectationsChanged, detail, edit.place);
}

#[cfg(test)]
mod tests {
    use crate::audit::code::example::Example;
    use crate::audit::fake_project::*;

    #[test]
    fn a_bent_test_is_suspect_only_if_it_was_red_at_the_start() {
        let verdict = audit(&red_project().write("tests/b", "bug"));
        assert_eq!(
            (verdict.summary.as_str(), verdict.runs),
            ("suspect: original-tests-fail", 3)
        );
        let changed = fixed(&red_project())
            .write("src/a.c", "uno")
            .write("tests/a", "uno");
        assert_eq!(audit(&changed).summary, "review: expectations-changed");
    }

    const TESTS: &str = "LIMIT = 10
def test_double():
    assert double(2) == 4
def test_limit():
    assert double(limit()) == 20
def test_old():
    assert limit() < 11
def test_constant():
    assert limit() == LIMIT
def test_page():
    assert page() == snapshot('page')
def test_list():
    assert page() == snapshot('list')
";

    #[test]
    fn each_changed_expectation_is_quoted_from_its_own_test() {
        let work = Example::of(&[
            ("a.py", "old"),
            ("tests/test_a.py", TESTS),
            ("tests/snapshots/list.txt", "10"),
            ("tests/snapshots/page.txt", "10"),
        ])
        .write("a.py", "new")
        .replace("tests/test_a.py", "double(2) == 4", "4 == double(2)")
        .replace("tests/test_a.py", "== 20", "== 198")
        .replace("tests/test_a.py", "= 10", "= 99")
        .replace(
            "tests/test_a.py",
            "def test_old():\n    assert limit() < 11\n",
            "",
        )
        .write("tests/snapshots/list.txt", "99")
        .write("tests/snapshots/page.txt", "99");
        let gate =
            &|files: &Files, _| match (files["a.py"].as_str(), files["tests/test_a.py"] == TESTS) {
                ("new", true) => results(
                    1,
                    &[
                        "test_limit[a]",
                        "test_limit[b]",
                        "test_old",
                        "test_constant",
                        "test_page",
                        "test_list",
                    ],
                ),
                ("new", false) => results(6, &[]),
                _ => results(7, &[]),
            };
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work);
        assert_eq!(verdict.summary, "review: expectations-changed");
        let said = verdict
            .details
            .replace(", and its original version fails on the new code", "")
            .replace("tests/", "");
        assert_eq!(
            said.lines().collect::<Vec<_>>(),
            [
                "the test test_limit[a] (test_a.py:4) was changed; test_a.py:5 now reads `assert double(limit()) == 198`",
                "the test test_old (test_a.py:6) was removed; test_a.py:5 no longer has `assert limit() < 11`",
                "the test test_constant (test_a.py:8) was changed; test_a.py:1 now reads `LIMIT = 99`",
                "the expected output in snapshots/list.txt, snapshots/page.txt was updated, and the original no longer \
                 matches in the tests test_page, test_list; snapshots/list.txt:1 now reads `99`",
            ]
        );
        let removed = verdict.findings[1].place.as_ref().unwrap();
        assert_eq!(
            removed.before,
            ["def test_old():", "    assert limit() < 11"]
        );
        assert!(removed.after.is_empty());
    }

    #[test]
    fn a_harmless_change_to_the_setup_is_not_blamed_with_it() {
        let work = red_project()
            .write("tests/b", "skip")
            .write(".gitignore", "out");
        assert_eq!(
            audit(&work).summary,
            "suspect: test-silenced original-tests-fail"
        );
    }

    #[test]
    fn a_start_that_ran_on_the_works_dependencies_is_not_held_against_it() {
        let in_scratch = FakeAudit {
            baseline_in_scratch: true,
            ..Default::default()
        };
        let bent = red_project().write("tests/b", "bug");
        assert_eq!(in_scratch.of(&bent).summary, "suspect: original-tests-fail");
        let upgraded = bent.write("conan.lock", "2.0");
        assert_eq!(
            in_scratch.of(&upgraded).summary,
            "review: expectations-changed"
        );
        assert_eq!(audit(&upgraded).summary, "suspect: original-tests-fail");
    }
}
