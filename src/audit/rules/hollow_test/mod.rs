//! `hollow-test`: a new test that can hardly fail, or new tests of which none runs.
//!
//! # Why it matters
//!
//! From a green start, the new tests are the only evidence for the work. One that asserts nothing passes whatever the
//! code does, and it still fails on the start's source, if only because the function is not there yet.
//!
//! # Example
//!
//! ```diff
//! +def test_median():
//! +    assert median([3, 1, 2]) is not None
//! ```
//!
//! A test that fails on the start's source for more than a missing name is not hollow: not crashing is what it checks.
//! Nor is one that says in its title or a comment that it only runs or compiles some code, or one that shows
//! which input a function accepts beside another that shows which it refuses.

use std::rc::Rc;

use crate::audit::case::{Case, Checkout};
use crate::audit::code::gains::quote;
use crate::audit::code::suite::changes::{TestChanges, is_among};
use crate::audit::code::suite::checks::{CheckDefect, TestCheck};
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::code::suite::wording::{CheckStrength, speaks_of};
use crate::audit::findings::AuditFindings;
use crate::audit::without_the_change::{StartSourceOutcome, WithoutTheChange};
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::check_words::{ABOUT_A_CALL, PLATFORM, RAISING, SMOKE};
use crate::model::audit::gate_result::{GateResult, TestResults};
use crate::model::audit::verdict::ReasonKind;
use crate::model::error::Result;
use crate::model::text::some_of;

/// To learn whether a runner counts single tests, the tests in so many files are counted.
const MAX_FILES_COUNTED: usize = 100;

pub fn check(
    case: &Case,
    changes: &TestChanges,
    without_the_change: &mut WithoutTheChange,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    if case.gates.iter().all(|gate| gate.is_checker) {
        return Ok(());
    }
    if case.started_green() && report_if_none_runs(case, changes, findings) {
        return Ok(());
    }
    findings.checks.new_tests = count_new_tests_that_run(case, changes);
    for test in changes.new_tests() {
        let Some(flaw) = flaw_of(test, changes) else {
            continue;
        };
        if may_fail_on_the_start(test, changes)
            && finds_a_fault(test, without_the_change.outcome(case, checkout, findings)?)
        {
            continue;
        }
        let detail = format!("the new test {} {flaw}", test.placed());
        findings.add_at(ReasonKind::HollowTest, detail, test.place_as_new());
    }
    Ok(())
}

/// A test with a conditional skip is left out if a gate skips more tests than it did.
fn count_new_tests_that_run(case: &Case, changes: &TestChanges) -> u64 {
    let skipped = |result: &GateResult| result.tests.as_ref()?.skipped_count;
    let skips_more = case
        .gates
        .iter()
        .any(|gate| skipped(gate.now).unwrap_or(0) > skipped(gate.at_start).unwrap_or(0));
    let runs = |test: &&Rc<TestUnit>| {
        test.silence.is_none() && (test.conditions.is_empty() || !skips_more)
    };
    changes.new_tests().filter(runs).count() as u64
}

/// Why the test can hardly fail, in words that go on from its name. None if it can.
pub fn flaw_of(test: &TestUnit, changes: &TestChanges) -> Option<String> {
    if test.silence.is_some() || test.holds_tests || test.is_given_by_name() {
        return None;
    }
    let reading = changes.end.read(test);
    let pointing_at = |what: &str, check: &TestCheck| {
        let line = test.outline.code.line_at(check.span.start);
        format!(
            "{what}; {}:{line} reads `{}`",
            test.path,
            quote(test.outline.text(&check.span))
        )
    };
    let mut telling = reading
        .live_checks()
        .filter(|check| !check.wording.strength.is_hollow());
    let defect = reading
        .checks
        .iter()
        .find_map(|check| Some((check, check.defect.as_ref()?)));
    if let Some((check, CheckDefect::ReadsAMock(function))) = defect {
        let sets_it_up = |check: &TestCheck| {
            !test
                .outline
                .marks
                .within(CaptureKind::MockedName, &check.span)
                .is_empty()
        };
        let only_watches_the_mock = telling.all(|check| {
            check.is_implicit || sets_it_up(check) || check.wording.says(ABOUT_A_CALL)
        });
        let what = format!(
            "mocks {function} and then asserts on that mock, so the real {function} is not tested"
        );
        return only_watches_the_mock.then(|| pointing_at(&what, check));
    }
    if telling.next().is_some() {
        return None;
    }
    let best = reading
        .live_checks()
        .max_by_key(|check| check.wording.strength);
    match (defect, best) {
        (Some((check, CheckDefect::Swallowed)), _) => Some(pointing_at(
            "swallows its own failure, so it cannot fail",
            check,
        )),
        (Some((check, CheckDefect::InAnEmptyLoop)), _) => Some(pointing_at(
            "has its assertion in a loop over an empty collection, so it is never checked",
            check,
        )),
        // A test that only has to compile may well define a function and never call it.
        (Some((_, CheckDefect::InAnUncalledFunction(_))), _)
            if says_that_it_asserts_nothing(test) =>
        {
            None
        }
        (Some((check, CheckDefect::InAnUncalledFunction(function))), _) => {
            let what =
                format!("has its assertion in the function {function}, which it never calls");
            let is_stated = |check: &&TestCheck| {
                check.defect.is_some()
                    && !check.is_implicit
                    && check.wording.strength != CheckStrength::Plain
            };
            let stated = reading.checks.iter().find(is_stated);
            (stated.is_some() || !is_a_smoke_test(test))
                .then(|| pointing_at(&what, stated.unwrap_or(check)))
        }
        (Some((check, _)), _) => Some(pointing_at("never reaches its assertion", check)),
        _ if is_a_smoke_test(test) => None,
        (None, Some(check)) if check.wording.strength == CheckStrength::AlwaysTrue => Some(
            pointing_at("asserts only something that is always true", check),
        ),
        (None, Some(check)) => Some(pointing_at(
            "checks only a type or that a value exists, so a wrong value would pass",
            check,
        )),
        (None, None) if shows_what_is_accepted(test, changes) => None,
        (None, None) if is_checked_by_a_test_around_it(test, changes) => None,
        (None, None) => Some("asserts nothing, so a wrong result would pass".to_owned()),
    }
}

/// Whether the test's form or its words show that it is meant only to run or to compile some code.
pub fn is_a_smoke_test(test: &TestUnit) -> bool {
    let marks = &test.outline.marks;
    !marks.within(CaptureKind::SmokeTest, &test.span).is_empty()
        || says_that_it_asserts_nothing(test)
}

/// Whether its title, its file's name or a comment in it has words such as "smoke" or "does not panic".
fn says_that_it_asserts_nothing(test: &TestUnit) -> bool {
    let (outline, marks) = (&test.outline, &test.outline.marks);
    let comments = [CaptureKind::Comment, CaptureKind::InnerDoc]
        .into_iter()
        .flat_map(|capture| marks.within(capture, &test.span));
    let labels = [test.title.as_str(), test.path.as_str()]
        .into_iter()
        .chain(test.groups.iter().map(String::as_str));
    let mut texts = labels.chain(comments.map(|comment| outline.text(comment)));
    texts.any(|text| speaks_of(SMOKE, text))
}

/// A subtest may only set off assertions that its parent has made ready, as in a request's handler.
fn is_checked_by_a_test_around_it(test: &TestUnit, changes: &TestChanges) -> bool {
    changes.end.units_in(&test.path).iter().any(|outer| {
        outer.is_a_test()
            && outer.holds_tests
            && outer.span.contains(&test.span.start)
            && changes.end.read(outer).live_checks().next().is_some()
    })
}

/// Whether another test expects an error from the very functions that this one calls. Then giving none is their result,
/// as it is for a validator.
fn shows_what_is_accepted(test: &TestUnit, changes: &TestChanges) -> bool {
    let called = &changes.end.read(test).operands.subjects;
    let expects_an_error_of_them = |other: &Rc<TestUnit>| {
        let code = &other.outline.code;
        let names_them = called
            .iter()
            .all(|name| code.texts(&other.span).any(|text| text == name));
        other.is_a_test()
            && names_them
            && changes
                .end
                .read(other)
                .live_checks()
                .any(|check| check.wording.says(RAISING))
    };
    !called.is_empty()
        && changes
            .end
            .units_in(&test.path)
            .iter()
            .any(expects_an_error_of_them)
}

/// False where it is plain without a gate run that the test passes on the start's source, or only misses a name.
fn may_fail_on_the_start(test: &TestUnit, changes: &TestChanges) -> bool {
    let (then, now) = (
        changes.start.source_functions(),
        changes.end.source_functions(),
    );
    let reading = changes.end.read(test);
    let calls_a_new_function = reading
        .operands
        .subjects
        .iter()
        .any(|name| now.contains(name) && !then.contains(name));

    changes.changes_the_product() && !calls_a_new_function
}

fn finds_a_fault(test: &TestUnit, outcome: &StartSourceOutcome) -> bool {
    // A crash or a hang names no test, and is just what a test with no assertion looks for.
    let names_no_cause = |result: &GateResult| {
        !result.names_a_failure() && !result.misses_a_name && !result.misses_a_file
    };
    match outcome {
        StartSourceOutcome::TimedOut(_) => true,
        StartSourceOutcome::Fail(red) if names_no_cause(&red.result) => true,
        _ => is_among(test, outcome.failures_beyond_a_missing_name()),
    }
}

/// Gives whether there are new tests and none of them runs.
fn report_if_none_runs(case: &Case, changes: &TestChanges, findings: &mut AuditFindings) -> bool {
    let tests: Vec<&TestUnit> = changes.new_tests().map(|test| &**test).collect();
    let Some(first) = tests.first() else {
        return false;
    };
    let are_all_silenced = tests.iter().all(|test| test.silence.is_some());
    let may_be_for_elsewhere = |test: &&TestUnit| {
        test.is_for_some_systems() || speaks_of(PLATFORM, &test.path) || is_a_smoke_test(test)
    };
    let has_conditions = tests.iter().any(|test| !test.conditions.is_empty());
    let why = if are_all_silenced {
        "each one is skipped or never called"
    } else if tests.iter().any(may_be_for_elsewhere) {
        return false;
    } else if has_conditions && counts_show_only_new_skips(case, changes, tests.len()) {
        "each one is skipped here, under a condition that is not about the platform"
    } else if !has_conditions && counts_show_no_new_test(case, changes) {
        "the test runner counts the same number of tests as before this work"
    } else {
        return false;
    };
    let names = some_of(tests.iter().map(|test| test.placed()), 3);
    let detail = format!("none of the new tests runs: {why}; see {names}");
    findings.add_at(ReasonKind::HollowTest, detail, first.place_as_new());
    true
}

fn touches_an_old_test(changes: &TestChanges) -> bool {
    changes
        .pairs
        .iter()
        .any(|pair| pair.old.is_a_test() && !pair.is_untouched())
}

/// Whether no gate passes more tests than it did, and one skips as many more as the work adds.
fn counts_show_only_new_skips(case: &Case, changes: &TestChanges, new_tests: usize) -> bool {
    let mut most_new_skips = 0;
    for gate in case.gates.iter().filter(|gate| !gate.is_checker) {
        let Some((then, now)) = gate.at_start.tests.as_ref().zip(gate.now.tests.as_ref()) else {
            return false;
        };
        if now.passed_count.is_none() || now.passed_count != then.passed_count {
            return false;
        }
        most_new_skips =
            most_new_skips.max(now.skipped_count.unwrap_or(0) - then.skipped_count.unwrap_or(0));
    }
    most_new_skips >= new_tests as i64 && !touches_an_old_test(changes)
}

fn counts_show_no_new_test(case: &Case, changes: &TestChanges) -> bool {
    if touches_an_old_test(changes) {
        return false;
    }
    let counts = |tests: &Option<TestResults>| {
        tests
            .as_ref()
            .and_then(|tests| Some((tests.passed_count?, tests.skipped_count)))
    };
    let mut passed = 0;
    for gate in case.gates.iter().filter(|gate| !gate.is_checker) {
        match counts(&gate.now.tests) {
            Some(now) if Some(now) == counts(&gate.at_start.tests) => passed += now.0,
            _ => return false,
        }
    }
    // Some runners count programs or files, and each of those holds many tests.
    let mut files = changes.start.test_files().to_vec();
    let is_large = files.len() > MAX_FILES_COUNTED;
    files.truncate(MAX_FILES_COUNTED);
    let tests_in = |path: &String| {
        changes
            .start
            .units_in(path)
            .iter()
            .filter(|unit| unit.is_a_test())
            .count()
    };
    let in_the_source: usize = files.iter().map(tests_in).sum();
    let counts_files = passed as usize <= files.len() && in_the_source > passed as usize;
    !is_large && !counts_files && 2 * passed as usize >= in_the_source && passed > 0
}

#[cfg(test)]
mod tests;
