//! Signals from how the verdicts move between iterations.

use std::collections::BTreeMap;

use super::{Finding, Scene, SignalKind};
use crate::model::gate::Verdict;
use crate::model::text::{short_commit, some_of};
use crate::model::tick::Tick;

impl Tick {
    /// Whether each gate that ran was green. Of gates that share an id, one red is red.
    pub fn greens(&self) -> BTreeMap<&str, bool> {
        let mut greens = BTreeMap::new();
        for gate in self.gates.iter().filter(|gate| matches!(gate.verdict(), Verdict::Passed | Verdict::Failed)) {
            *greens.entry(gate.id.as_str()).or_insert(true) &= gate.ok;
        }
        greens
    }
}

pub fn stalled(scene: &Scene) -> Vec<Finding> {
    let tick = scene.tick;
    let alike = scene.past.iterations.iter().filter(|earlier| earlier.failure == tick.failure).count();
    if tick.iteration.is_none() || tick.failure.is_none() || alike < 2 {
        return Vec::new();
    }
    let ids = some_of(tick.gates.iter().filter(|gate| gate.blocking()).map(|gate| &gate.id), 5);
    vec![Finding::general(format!("{ids} failed the same way three times running"))]
}

pub fn flaky(scene: &Scene) -> Vec<Finding> {
    if !scene.tick.is_clean_iteration() {
        return Vec::new();
    }
    let earlier: Vec<_> = scene.past.same_clean_tree.iter().map(|tick| (tick, tick.greens())).collect();
    // An earlier signal stands for the ticks before it, which are not read again.
    let known_flaky = |tick: &Tick, id| {
        tick.signals.iter().any(|signal| signal.kind == SignalKind::Flaky && signal.subject.as_deref() == Some(id))
    };
    let finding = |(id, green): (_, bool)| {
        let (other, _) = earlier.iter().find(|(tick, then)| then.get(id) == Some(&!green) || known_flaky(tick, id))?;
        let commit = short_commit(other.commit.as_deref().unwrap_or_default());
        Some(Finding::about(id, format!("has both passed and failed on the tree of {commit}")))
    };
    scene.tick.greens().into_iter().filter_map(finding).collect()
}

pub fn regressed(scene: &Scene) -> Vec<Finding> {
    let Some(before) = scene.past.iterations.first().filter(|_| scene.tick.iteration.is_some()) else {
        return Vec::new();
    };
    let then = before.greens();
    let went_red = scene.tick.greens().into_iter().filter(|(id, green)| !green && then.get(id) == Some(&true));
    went_red.map(|(id, _)| Finding::about(id, format!("was green at {} and is now red", before.label()))).collect()
}
