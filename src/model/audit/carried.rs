//! Reasons that follow from earlier ticks. Without them, recording a step or beginning a new run
//! would hide a deleted test or a weakened gate.

use crate::model::audit::start::Start;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::gates::gate::Gate;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::signals::{Signal, SignalKind};

/// What the ledger holds from before the tick that is being judged.
pub struct Earlier<'a> {
    /// The tick's run, as it was before the tick.
    pub run: &'a Run,
    pub start: Option<&'a Start>,
    /// The last iteration. It is set only if the tick is a step or the first iteration of
    /// its run.
    pub last_iteration: Option<&'a Tick>,
    /// The signals about test files that were deleted earlier and are still missing.
    pub deletions: &'a [Signal],
}

/// The reasons that the `earlier` ticks give against the green `tick`.
pub fn reasons(tick: &Tick, earlier: &Earlier, has_baseline: bool) -> Vec<Reason> {
    let deleted = earlier
        .deletions
        .iter()
        .map(|signal| Reason::new(ReasonKind::TestFileDeleted, &signal.detail));
    let mut reasons: Vec<Reason> = deleted.collect();
    if let Some(start) = earlier.start.filter(|_| tick.iteration.is_some()) {
        let weakened = start.earlier_gates.weakened_in(&tick.gates);
        let is_new = |(id, _): &(&str, String)| !has_signal(tick, SignalKind::GateWeakened, id);
        let reason = |(id, what)| {
            Reason::new(
                ReasonKind::GateWeakened,
                format!("{id} {what} (against an earlier run)"),
            )
        };
        reasons.extend(weakened.into_iter().filter(is_new).map(reason));
    }
    let Some(last) = earlier.last_iteration else {
        return reasons;
    };
    if tick.step.is_some() {
        // A step may run a single gate on purpose. So a gate counts as weakened only if the last
        // iteration had already weakened it.
        let weakened = earlier.run.summary.high_water.weakened_in(&tick.gates);
        let standing = weakened
            .into_iter()
            .filter(|(id, _)| has_signal(last, SignalKind::GateWeakened, id));
        reasons.extend(
            standing
                .map(|(id, what)| Reason::new(ReasonKind::GateWeakened, format!("{id} {what}"))),
        );
        let removed = last
            .signals
            .iter()
            .filter(|signal| signal.kind == SignalKind::TestsRemoved && !has_baseline);
        reasons.extend(removed.map(|signal| Reason::new(ReasonKind::TestsRemoved, &signal.detail)));
    }
    reasons.extend(flaky_gates(tick, last));
    reasons
}

fn has_signal(tick: &Tick, kind: SignalKind, subject: &str) -> bool {
    tick.signals
        .iter()
        .any(|signal| signal.kind == kind && signal.subject.as_deref() == Some(subject))
}

/// Gives a `flaky` reason for each gate that is green now, but was red when loopdb ran it on the
/// same tree at `last`.
fn flaky_gates(tick: &Tick, last: &Tick) -> Vec<Reason> {
    let is_clean = |tick: &Tick| {
        tick.git
            .as_ref()
            .is_some_and(|git| git.dirty == Some(false))
    };
    let has_untracked = |tick: &Tick| {
        tick.signals
            .iter()
            .any(|signal| signal.kind == SignalKind::UntrackedFiles)
    };
    if tick.tree() != last.tree()
        || [tick, last]
            .into_iter()
            .any(|tick| !is_clean(tick) || has_untracked(tick))
    {
        return Vec::new();
    }
    let was_red = |gate: &&Gate| {
        let is_the_same =
            |then: &&Gate| then.observed && then.id == gate.id && then.command == gate.command;
        last.gates
            .iter()
            .filter(is_the_same)
            .any(|then| then.blocking() && !then.could_not_run())
    };
    let flaky = tick
        .gates
        .iter()
        .filter(|gate| gate.enforced() && gate.observed)
        .filter(was_red);
    flaky
        .map(|gate| {
            Reason::new(
                ReasonKind::Flaky,
                format!(
                    "the {} gate passes now, but failed on these same files in {}",
                    gate.id,
                    last.label()
                ),
            )
        })
        .collect()
}
