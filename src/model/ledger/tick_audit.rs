//! The audit of a tick: the stored one, or else the one that its signals and gates imply.

use std::borrow::Cow;

use crate::model::findings::verdict::{Audit, Reason, ReasonKind};
use crate::model::gates::gate::Gate;
use crate::model::ledger::tick::Tick;
use crate::model::signals::{Signal, SignalKind};

impl Tick {
    /// The tick's audit, or None if the tick is not green. If no audit is stored, one is derived
    /// from the tick's signals and gates.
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

    /// The audit of a tick whose own gates were green, whether or not it then sent the agent back.
    pub fn audit_or_refused(&self) -> Option<Cow<'_, Audit>> {
        self.audit().or(self.refused_audit().map(Cow::Borrowed))
    }

    /// The audit that sent the agent back, if the audit's gate turned this tick red.
    pub fn refused_audit(&self) -> Option<&Audit> {
        self.audit.as_ref().filter(|_| !self.gates_ok())
    }
}

/// The audit of a green tick that has none stored. The SQL view `verdicts` must agree with this.
fn implied_audit(tick: &Tick) -> Audit {
    let of_signals = tick
        .signals
        .iter()
        .filter(|signal| signal.kind != SignalKind::Flaky);
    let of_signals = of_signals.filter_map(|signal| reason_of_signal(signal, false));
    Audit::new(
        None,
        false,
        of_signals
            .chain(tick.gates.iter().filter_map(hidden_failures))
            .collect(),
    )
}

/// The reason that a signal gives against a green, if it gives one.
///
/// Signals about lost tests count only without a baseline. With one, the recheck shows whether the
/// lost test mattered.
pub fn reason_of_signal(signal: &Signal, has_baseline: bool) -> Option<Reason> {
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

/// The reason against a gate that passed although its own results have failing tests.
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
