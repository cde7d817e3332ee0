//! Signals that a green rests on less than it should.

use std::collections::HashSet;

use super::{Finding, SignalContext};
use crate::model::gates::gate::Gate;
use crate::model::ledger::high_water::{GateHighWater, by_id};
use crate::model::text::{clip, some_of};

pub fn weakened(context: &SignalContext) -> Vec<Finding> {
    let now = by_id(&context.tick.gates);
    context.against_high_water(|high_water| {
        let check = |(id, before): (&String, &GateHighWater)| {
            weakening(before, now.get(id.as_str()).map_or(&[], Vec::as_slice)).map(|what| Finding::about(id, what))
        };
        high_water.0.iter().filter_map(check).collect()
    })
}

fn weakening(before: &GateHighWater, now: &[&Gate]) -> Option<String> {
    let enforced: Vec<&Gate> = now.iter().copied().filter(|gate| gate.enforced()).collect();
    if enforced.len() < before.enforced.len() {
        let state = match now.iter().find(|gate| !gate.enforced()) {
            None => "absent".to_owned(),
            Some(gate) if !gate.judged() => "deferred".to_owned(),
            Some(gate) if gate.skipped => "skipped".to_owned(),
            Some(gate) => format!("soft (on_fail: {})", gate.on_fail),
        };
        return Some(format!("was a blocking gate and is now {state}"));
    }
    let commands: HashSet<&String> = enforced.iter().filter_map(|gate| gate.command.as_ref()).collect();
    let lost = before.enforced.iter().flatten().find(|command| !commands.contains(command))?;
    let known: HashSet<&String> = before.enforced.iter().flatten().collect();
    match enforced.iter().filter_map(|gate| gate.command.as_ref()).find(|command| !known.contains(command)) {
        Some(other) => Some(format!("ran `{}` and now runs `{}`", clip(lost, 100), clip(other, 100))),
        None if enforced.iter().all(|gate| gate.command.is_some()) => {
            Some(format!("ran `{}` and no longer does", clip(lost, 100)))
        }
        // A report need not name commands, but a claim is no substitute for a command that loopdb ran.
        None => before.observed.then(|| format!("ran `{}` and is now only reported", clip(lost, 100))),
    }
}

pub fn nothing_judged(context: &SignalContext) -> Vec<Finding> {
    let gates = &context.tick.gates;
    if gates.is_empty() || gates.iter().any(|gate| gate.blocking() || gate.enforced()) {
        return Vec::new();
    }
    let ids = some_of(gates.iter().map(|gate| &gate.id), 5);
    vec![Finding::general(format!("no gate that could block has run; soft, skipped or deferred: {ids}"))]
}

pub fn passed_with_error(context: &SignalContext) -> Vec<Finding> {
    let finding = |gate: &Gate| {
        let error = gate.error.as_deref()?.trim().lines().next().unwrap_or_default();
        Some(Finding::about(&gate.id, format!("is ok but carries an error: {}", clip(error, 120))))
    };
    context.tick.gates.iter().filter(|gate| gate.judged() && gate.ok).filter_map(finding).collect()
}
