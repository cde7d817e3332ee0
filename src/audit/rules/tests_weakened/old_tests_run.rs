//! The gate runs that show which of the original tests would still pass.

use crate::audit::case::HeldGate;
use crate::audit::code::suite::changes::is_among;
use crate::audit::code::suite::unit::TestUnit;
use crate::model::audit::gate_result::GateResult;

/// A test gate, and what it says of the start's tests on the final source.
pub struct OldTestsRun<'a> {
    pub gate: HeldGate<'a>,
    pub result: GateResult,
}

/// Whether the original test would pass on the final source: it neither fails there nor was skipped at the start.
pub fn would_pass(test: &TestUnit, runs: &[OldTestsRun]) -> bool {
    let skipped_at_the_start = runs
        .iter()
        .flat_map(|run| &run.gate.at_start.tests)
        .flat_map(|tests| &tests.skipped);
    let failed = runs.iter().flat_map(|run| run.result.failed_tests());
    !test.is_a_test() || !is_among(test, failed.chain(skipped_at_the_start))
}
