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

mod flaws;
mod none_runs;

use std::rc::Rc;

pub use self::flaws::flaw_of;
use self::none_runs::report_if_none_runs;
use crate::audit::case::{Case, Checkout};
use crate::audit::code::suite::changes::{TestChanges, is_among};
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::findings::AuditFindings;
use crate::audit::without_the_change::{StartSourceOutcome, WithoutTheChange};
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;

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

/// Counts the new tests that are known to run. If a gate skips more tests than it did, those with a conditional skip
/// may be the ones, so they are not counted.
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

/// Whether it is worth a gate run to see if the test fails on the start's source. It is not if the source is unchanged,
/// or if the test calls a new function and so would only miss its name.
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

/// Whether the test fails on the start's source for more than a missing name.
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

#[cfg(test)]
mod tests;
