//! Work that adds tests, none of which runs.
//!
//! The tests may all be skipped, or may stand in a file that the runner does not pick up. The source shows the first,
//! and the runner's counts show the second. Tests that seem to be meant for another platform are not reported.

use super::flaws::is_a_smoke_test;
use crate::audit::case::Case;
use crate::audit::code::suite::changes::TestChanges;
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::code::suite::wording::speaks_of;
use crate::audit::findings::AuditFindings;
use crate::ecosystem::source::check_words::PLATFORM;
use crate::model::audit::gate_result::TestResults;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

/// To learn whether a runner counts single tests, the tests in so many files are counted.
const MAX_FILES_COUNTED: usize = 100;

/// Reports the new tests if none of them runs, and returns whether it did.
pub fn report_if_none_runs(
    case: &Case,
    changes: &TestChanges,
    findings: &mut AuditFindings,
) -> bool {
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

/// Whether every gate counts as many tests as it did at the start, and its runner seems to count single tests.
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
