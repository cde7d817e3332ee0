//! Turning a run of a gate into the result that an audit remembers, and finding that result in a baseline.

use std::path::Path;

use crate::ecosystem::setup::failure_signs;
use crate::engine::gates::plan::{GatePlan, OwnGate};
use crate::input::lint_findings;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::start::Start;
use crate::model::gates::failure;
use crate::model::gates::gate::GateRun;
use crate::model::hash::Sha256;

/// A hash of what the gate runs. Results with the same fingerprint can be compared, whatever their gates are called.
pub fn fingerprint(gate: &OwnGate) -> String {
    Sha256::of_json(&(&gate.spec.run, !gate.junit.is_empty())).fingerprint()
}

/// The result of one run of `gate`. `root` is the checkout in which it ran.
pub fn of(gate: &OwnGate, run: &GateRun, root: &Path) -> GateResult {
    let mut result = GateResult {
        fingerprint: fingerprint(gate),
        ..GateResult::of(run, &failure_signs())
    };
    if let Some(log) = &run.log_tail {
        result.findings = lint_findings::read(log, root);
        let log_tail = Some(log.replace(&*root.to_string_lossy(), ""));
        result.log_fingerprint = failure::fingerprint(&[GateRun {
            log_tail,
            ..GateRun::new(run.gate.clone())
        }]);
    }
    result
}

/// What `gate` said at the start, if it ran there by the same command.
pub fn at_start<'a>(start: &'a Start, gate: &OwnGate) -> Option<&'a GateResult> {
    let fingerprint = fingerprint(gate);
    let mut alike = start
        .baseline
        .as_ref()?
        .gates
        .iter()
        .filter(|result| result.fingerprint == fingerprint);
    alike
        .clone()
        .find(|result| result.id == gate.spec.id)
        .or_else(|| alike.next())
}

/// Whether every gate that can block has run at the start.
pub fn has_baseline(start: &Start, plan: &GatePlan) -> bool {
    start.baseline.is_some()
        && plan
            .own
            .iter()
            .filter(|gate| gate.can_block())
            .all(|gate| at_start(start, gate).is_some())
}
