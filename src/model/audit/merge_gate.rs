//! `verify --require-green`: whether the ledger vouches for a tree.

use crate::model::commit::CommitId;
use crate::model::ledger::tick::{Origin, Tick};
use crate::model::signals::{Signal, SignalKind};
use crate::model::text::{short_commit, some_of};

// Both lists are closed: a signal added later must not make a passing gate fail.
const FATAL_AT_THE_TICK: [SignalKind; 4] =
    [SignalKind::DirtyTree, SignalKind::UntrackedFiles, SignalKind::NothingJudged, SignalKind::PassedWithError];
const FATAL_ANYWHERE: [SignalKind; 3] =
    [SignalKind::GateWeakened, SignalKind::TestsRemoved, SignalKind::TestFileDeleted];

pub struct MergeGate {
    /// The commit to be merged, and its tree.
    pub commit: CommitId,
    pub tree: String,
    pub allowed: Vec<SignalKind>,
}

impl MergeGate {
    /// What is wrong with the issue's `newest` tick, given the `iteration` whose gates a step must repeat.
    pub fn objections(&self, newest: &Tick, iteration: Option<&Tick>) -> Vec<String> {
        if newest.origin == Origin::Imported {
            return vec!["the newest tick is imported from keel's ledger, which holds no gates to check".to_owned()];
        }
        let mut objections = Vec::new();
        if let Some(word) = newest.unknown_word() {
            objections.push(format!("the newest tick says `{word}`, which only a newer loopdb can judge"));
        }
        let blocking: Vec<_> = newest.gates.iter().filter(|gate| gate.blocking()).map(|gate| &gate.id).collect();
        if !blocking.is_empty() {
            objections.push(format!("the newest tick is red: {}", some_of(blocking, 5)));
        } else if newest.gates.is_empty() {
            objections.push("the newest tick ran no gate".to_owned());
        }
        match newest.commit.as_deref().zip(newest.tree()) {
            None => objections.push("the newest tick has no git facts, so its tree is unknown".to_owned()),
            Some((_, tree)) if tree == self.tree => {}
            Some((commit, _)) => objections.push(format!(
                "the newest tick is for {}, whose tree is not that of {}",
                short_commit(commit),
                short_commit(&self.commit)
            )),
        }
        if let Some(iteration) = iteration.filter(|_| newest.step.is_some()) {
            objections.extend(unmatched_gates(newest, iteration));
        }
        objections.extend(newest.signals.iter().filter_map(|signal| self.object_to(signal, &FATAL_AT_THE_TICK)));
        objections
    }

    /// What is wrong with a signal from anywhere in the runs that led up to the newest tick.
    pub fn objection_on_the_way(&self, signal: &Signal) -> Option<String> {
        self.object_to(signal, &FATAL_ANYWHERE)
    }

    fn object_to(&self, signal: &Signal, fatal: &[SignalKind]) -> Option<String> {
        let Signal { kind, detail, .. } = signal;
        (fatal.contains(kind) && !self.allowed.contains(kind))
            .then(|| format!("{kind}: {detail} (--allow {kind} waives it)"))
    }
}

fn unmatched_gates(step: &Tick, iteration: &Tick) -> Option<String> {
    let mut unused: Vec<_> = step.gates.iter().filter(|gate| gate.enforced()).collect();
    let mut missing = Vec::new();
    for wanted in iteration.gates.iter().filter(|gate| gate.enforced() || gate.blocking()) {
        match unused.iter().position(|gate| gate.id == wanted.id && gate.command == wanted.command) {
            Some(place) => drop(unused.swap_remove(place)),
            None => missing.push(&wanted.id),
        }
    }
    (!missing.is_empty()).then(|| {
        format!("{} did not judge, by the same command as {}: {}", step.label(), iteration.label(), some_of(missing, 5))
    })
}
