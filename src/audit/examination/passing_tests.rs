//! Counting the start's tests that pass on the final source, for the sentence that says what was checked.

use crate::audit::case::HeldGate;
use crate::model::audit::checks::Checks;
use crate::model::audit::gate_result::GateResult;

/// Adds one gate's tests to `checks`. `result` is its run of the start's tests on the final source.
pub fn count(gate: &HeldGate, result: &GateResult, checks: &mut Checks) {
    let unseen = gate.red_tests_not_seen_to_pass(result);
    let red_tests = gate.at_start.failed_tests().iter();
    let mended = red_tests.filter(|test| !result.has_failed(test) && !unseen.contains(test));
    let mended = mended.count() as u64;
    checks.red_tests_passing += mended;

    let passed = |result: &GateResult| u64::try_from(result.tests.as_ref()?.passed_count?).ok();
    // The tick's own run stands for the recheck if tests were only added, so it may have more of them.
    if let Some((then, now)) = passed(gate.at_start).zip(passed(result)) {
        *checks.existing_tests_passing.get_or_insert(0) += then.min(now.saturating_sub(mended));
    }
}
