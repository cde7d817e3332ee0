//! The verdict of a green tick: what examining the work found, and what the tick's own signals say.

use std::borrow::Cow;

use crate::model::audit::checks::Checks;
use crate::model::audit::verdict::{Audit, Reason, ReasonKind};
use crate::model::commit::CommitId;
use crate::model::gates::gate::Gate;
use crate::model::ledger::tick::Tick;
use crate::model::signals::{Signal, SignalKind};

/// A tick keeps this many reasons of one kind, and counts the rest.
const MAX_OF_A_KIND: usize = 12;

/// What was found before the tick joined its run.
#[derive(Clone, Default)]
pub struct Examined {
    pub start: Option<CommitId>,
    pub has_baseline: bool,
    /// Whether every blocking gate was held to the baseline, with every recheck that it needed.
    pub complete: bool,
    pub reasons: Vec<Reason>,
    pub checks: Checks,
    /// The ids of the gates that the person changed on purpose, by beginning the run at a start of their choice.
    pub gates_set_anew: Vec<String>,
}

impl Tick {
    /// None unless the tick is green. Most ticks that were not audited store none, and then it follows from the tick.
    pub fn audit(&self) -> Option<Cow<'_, Audit>> {
        if !self.gates_ok() {
            return None;
        }
        Some(
            self.audit
                .as_ref()
                .map_or_else(|| Cow::Owned(implied_audit(self)), Cow::Borrowed),
        )
    }

    /// Sets the tick's audit. One that [`Self::audit`] can derive from the tick is not stored.
    pub fn keep_audit(&mut self, audit: Audit) {
        let is_implied = self.gates_ok() && audit == implied_audit(self);
        self.audit = if is_implied { None } else { Some(audit) };
    }

    /// The audit for which the audit's gate turned this tick red.
    pub fn refused_audit(&self) -> Option<&Audit> {
        self.audit.as_ref().filter(|_| !self.gates_ok())
    }
}

/// The audit of a green that has none stored. Keep it in step with the SQL view `verdicts`.
fn implied_audit(tick: &Tick) -> Audit {
    let of_signals = tick
        .signals
        .iter()
        .filter(|signal| signal.kind != SignalKind::Flaky);
    let of_signals = of_signals.filter_map(|signal| reason_of(signal, false));
    Audit::new(
        None,
        false,
        of_signals
            .chain(tick.gates.iter().filter_map(hidden_failures))
            .collect(),
    )
}

/// With a baseline, the recheck tells better than a signal whether a lost test mattered.
fn reason_of(signal: &Signal, has_baseline: bool) -> Option<Reason> {
    let kind = match signal.kind {
        SignalKind::DirtyTree => ReasonKind::DirtyTree,
        SignalKind::UntrackedFiles => ReasonKind::UntrackedFiles,
        SignalKind::NothingJudged => ReasonKind::NothingJudged,
        SignalKind::PassedWithError => ReasonKind::PassedWithError,
        SignalKind::GateWeakened => ReasonKind::GateWeakened,
        SignalKind::Flaky => ReasonKind::Flaky,
        SignalKind::TestsRemoved if !has_baseline => ReasonKind::TestsRemoved,
        SignalKind::TestFileDeleted if !has_baseline => ReasonKind::TestFileDeleted,
        _ => return None,
    };
    Some(Reason::new(kind, &signal.detail))
}

fn hidden_failures(gate: &Gate) -> Option<Reason> {
    let failed = gate
        .tests
        .map(|counts| counts.failed)
        .filter(|&failed| failed > 0 && gate.enforced() && gate.ok)?;
    Some(Reason::new(
        ReasonKind::GreenWithFailures,
        format!("{} passed, but {failed} of its tests failed", gate.id),
    ))
}

/// Gives a green `tick` its verdict.
pub fn conclude(tick: &mut Tick, mut examined: Examined) {
    if !tick.gates_ok() {
        return;
    }
    // Gates that saw other files than the commit's did not give both answers on one tree.
    let is_unclean = |signal: &Signal| {
        matches!(
            signal.kind,
            SignalKind::DirtyTree | SignalKind::UntrackedFiles
        )
    };
    if tick.signals.iter().any(is_unclean) {
        examined
            .reasons
            .retain(|reason| reason.kind != ReasonKind::Flaky);
    }
    // A soft gate that is flaky had no say in the green.
    let is_soft = |id: &String| {
        !tick
            .gates
            .iter()
            .any(|gate| gate.id == *id && gate.enforced())
    };
    let matters = |signal: &&Signal| match (signal.kind, &signal.subject) {
        (SignalKind::Flaky, Some(id)) => !is_soft(id),
        (SignalKind::GateWeakened, Some(id)) => !examined.gates_set_anew.contains(id),
        _ => true,
    };
    let of_signals = tick
        .signals
        .iter()
        .filter(matters)
        .filter_map(|signal| reason_of(signal, examined.has_baseline));
    let mut audit = Audit::new(
        examined.start,
        examined.complete,
        bounded(examined.reasons.into_iter().chain(of_signals)),
    );
    audit.checks = examined.checks;
    tick.keep_audit(audit);
}

fn bounded(reasons: impl Iterator<Item = Reason>) -> Vec<Reason> {
    let (mut kept, mut left_out) = (Vec::<Reason>::new(), std::collections::BTreeMap::new());
    for reason in reasons {
        if kept.contains(&reason) {
            continue;
        }
        if kept
            .iter()
            .filter(|other| other.kind == reason.kind)
            .count()
            < MAX_OF_A_KIND
        {
            kept.push(reason);
        } else {
            *left_out.entry(reason.kind).or_insert(0) += 1;
        }
    }
    kept.extend(
        left_out
            .into_iter()
            .map(|(kind, more)| Reason::new(kind, format!("and {more} more of this kind"))),
    );
    kept
}
