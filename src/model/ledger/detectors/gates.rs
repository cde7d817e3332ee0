//! Signals that a green rests on less than it should.

use super::context::{Finding, SignalContext};
use crate::model::gates::gate::Gate;
use crate::model::text::{clip, some_of};

pub fn weakened(context: &SignalContext) -> Vec<Finding> {
    context.against_high_water(|high_water| {
        high_water
            .weakened_in(&context.tick.gates)
            .into_iter()
            .map(|(id, what)| Finding::about(id, what))
            .collect()
    })
}

pub fn nothing_judged(context: &SignalContext) -> Vec<Finding> {
    let gates: Vec<&Gate> = context
        .tick
        .gates
        .iter()
        .filter(|gate| !gate.is_the_audit_gate())
        .collect();
    if gates.is_empty() || gates.iter().any(|gate| gate.blocking() || gate.enforced()) {
        return Vec::new();
    }
    let ids = some_of(gates.iter().map(|gate| &gate.id), 5);
    vec![Finding::general(format!(
        "no gate that could block has run, since these only warn or did not run: {ids}; add a gate that can fail"
    ))]
}

pub fn passed_with_error(context: &SignalContext) -> Vec<Finding> {
    let finding = |gate: &Gate| {
        let error = gate
            .error
            .as_deref()?
            .trim()
            .lines()
            .next()
            .unwrap_or_default();
        Some(Finding::about(
            &gate.id,
            format!(
                "passed, but reported an error: {}; check that it did not crash",
                clip(error, 120)
            ),
        ))
    };
    context
        .tick
        .gates
        .iter()
        .filter(|gate| gate.judged() && gate.ok)
        .filter_map(finding)
        .collect()
}
