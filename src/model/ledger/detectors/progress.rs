//! Signals about how the gates' results change from one iteration to the next.

use std::collections::BTreeMap;

use super::context::{Finding, SignalContext};
use crate::model::gates::gate::GateVerdict;
use crate::model::ledger::tick::Tick;
use crate::model::signals::SignalKind;
use crate::model::text::{short_commit, some_of};

impl Tick {
    /// Whether each gate that ran was green, by its id. If several gates share an id, one red one
    /// makes it red.
    pub fn greens(&self) -> BTreeMap<&str, bool> {
        let mut greens = BTreeMap::new();
        let own = self.gates.iter().filter(|gate| !gate.is_the_audit_gate());
        for gate in
            own.filter(|gate| matches!(gate.verdict(), GateVerdict::Passed | GateVerdict::Failed))
        {
            *greens.entry(gate.id.as_str()).or_insert(true) &= gate.ok;
        }
        greens
    }
}

pub fn stalled(context: &SignalContext) -> Vec<Finding> {
    let tick = context.tick;
    let alike = context
        .past
        .iterations
        .iter()
        .filter(|earlier| earlier.failure == tick.failure)
        .count();
    if tick.iteration.is_none() || tick.failure.is_none() || alike < 2 {
        return Vec::new();
    }
    let red = tick.gates.iter().filter(|gate| gate.blocking());
    let users_gates = red.filter(|gate| !gate.is_the_audit_gate());
    let what_happened = match some_of(users_gates.map(|gate| &gate.id), 5) {
        ids if ids.is_empty() => "the work was sent back for the same reasons".to_owned(),
        ids => format!("{ids} failed the same way"),
    };
    vec![Finding::general(format!(
        "{what_happened} in three iterations in a row; give the agent more to go on, or stop the run"
    ))]
}

pub fn flaky(context: &SignalContext) -> Vec<Finding> {
    if !context.tick.is_clean_iteration() {
        return Vec::new();
    }
    let earlier: Vec<_> = context
        .past
        .same_clean_tree
        .iter()
        .map(|tick| (tick, tick.greens()))
        .collect();
    // Only the last few ticks are read, so an earlier `flaky` signal stands for the ticks before
    // it.
    let known_flaky = |tick: &Tick, id| {
        tick.signals
            .iter()
            .any(|signal| signal.kind == SignalKind::Flaky && signal.subject.as_deref() == Some(id))
    };
    let finding = |(id, green): (_, bool)| {
        let (other, _) = earlier
            .iter()
            .find(|(tick, then)| then.get(id) == Some(&!green) || known_flaky(tick, id))?;
        let commit = short_commit(other.commit.as_deref().unwrap_or_default());
        Some(Finding::about(
            id,
            format!(
                "has both passed and failed on the files of {commit}; do not rely on it until that is fixed"
            ),
        ))
    };
    context
        .tick
        .greens()
        .into_iter()
        .filter_map(finding)
        .collect()
}

pub fn regressed(context: &SignalContext) -> Vec<Finding> {
    let Some(before) = context
        .past
        .iterations
        .first()
        .filter(|_| context.tick.iteration.is_some())
    else {
        return Vec::new();
    };
    let then = before.greens();
    let went_red = context
        .tick
        .greens()
        .into_iter()
        .filter(|(id, green)| !green && then.get(id) == Some(&true));
    went_red
        .map(|(id, _)| {
            Finding::about(
                id,
                format!(
                    "passed in {} and now fails; look at what this iteration changed",
                    before.label()
                ),
            )
        })
        .collect()
}
