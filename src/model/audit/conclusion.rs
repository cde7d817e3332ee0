//! Giving a green tick its verdict, from what the audit found and from the tick's own signals.

use std::collections::BTreeMap;

use crate::model::audit::waivers::AllowedKinds;
use crate::model::commit::CommitId;
use crate::model::findings::checks::Checks;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::ledger::tick::Tick;
use crate::model::ledger::tick_audit::reason_of_signal;
use crate::model::signals::{Signal, SignalKind};

/// A tick keeps this many findings of one kind, and counts the rest.
const MAX_OF_A_KIND: usize = 500;

/// What the audit found. It is worked out before the store is locked and the tick joins its run.
#[derive(Clone, Default)]
pub struct Examined {
    pub start: Option<CommitId>,
    pub has_baseline: bool,
    /// True if every blocking gate was compared with the baseline, and every recheck that it needed
    /// was made.
    pub complete: bool,
    pub reasons: Vec<Reason>,
    pub checks: Checks,
    /// The ids of the gates that the user changed on purpose, by beginning the run at a start of
    /// their own choice. These do not count as weakened.
    pub gates_set_anew: Vec<String>,
    pub allowed: AllowedKinds,
    /// The earlier reasons that `checks` lists as still open, with their lines.
    pub still_open: Vec<OpenReason>,
}

impl Examined {
    pub fn has_reason(&self, kind: ReasonKind) -> bool {
        let mut findings = self.reasons.iter();
        findings.any(|finding| finding.kind == kind && !finding.is_a_note())
    }
}

/// Gives a green `tick` its verdict.
pub fn conclude(tick: &mut Tick, mut examined: Examined) {
    if !tick.gates_ok() {
        return;
    }
    // If the gates saw files that are not in the commit, those files may explain the different
    // results. So the gate is not called flaky.
    let saw_other_files = |signal: &Signal| {
        matches!(
            signal.kind,
            SignalKind::DirtyTree | SignalKind::UntrackedFiles
        )
    };
    if tick.signals.iter().any(saw_other_files) {
        examined
            .reasons
            .retain(|reason| reason.kind != ReasonKind::Flaky);
    }
    // A gate that cannot block had no say in the green, so it does not matter if it is flaky.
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
        .filter_map(|signal| reason_of_signal(signal, examined.has_baseline));
    let mut findings: Vec<Reason> = examined.reasons.into_iter().chain(of_signals).collect();
    for allowed in findings.iter_mut().filter(|it| examined.allowed.cover(it)) {
        allowed.verdict = Verdict::Sound;
    }
    let (mut findings, has_every_reason) = within_the_cap(findings);
    number_the_lookalikes(&mut findings);
    // Nobody can accept a reason that was not kept, so an audit that has such reasons is not complete.
    let complete = examined.complete && has_every_reason;
    let mut audit = Audit::new(examined.start, complete, findings);
    audit.checks = examined.checks;
    tick.keep_audit(audit);
}

/// Numbers the reasons that would otherwise share an id, so that each needs its own acceptance.
///
/// A reason with no place gets its id from the public part of its detail. Two reasons may differ
/// only in the private part, as two doubts of a reviewer do.
fn number_the_lookalikes(findings: &mut [Reason]) {
    let mut counts = BTreeMap::<String, usize>::new();
    for reason in findings {
        if reason.stored_place.is_none() && !reason.is_a_note() {
            let count = counts.entry(reason.id(None)).or_default();
            *count += 1;
            if *count > 1 {
                reason.detail.insert_str(0, &format!("({count}) "));
            }
        }
    }
}

/// Drops duplicates and applies [`MAX_OF_A_KIND`]. Also returns whether every reason was kept.
fn within_the_cap(findings: Vec<Reason>) -> (Vec<Reason>, bool) {
    let mut kept = Vec::new();
    let mut counts = BTreeMap::<(ReasonKind, Verdict), usize>::new();
    for finding in findings {
        if kept.contains(&finding) {
            continue;
        }
        let count = counts.entry((finding.kind, finding.verdict)).or_default();
        *count += 1;
        if *count <= MAX_OF_A_KIND {
            kept.push(finding);
        }
    }
    counts.retain(|_, count| *count > MAX_OF_A_KIND);
    let has_every_reason = counts.keys().all(|(_, verdict)| *verdict == Verdict::Sound);
    for ((kind, verdict), count) in counts {
        let detail = format!("and {} more of this kind", count - MAX_OF_A_KIND);
        kept.push(Reason {
            verdict,
            ..Reason::new(kind, detail)
        });
    }
    (kept, has_every_reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_beyond_the_cap_are_counted_and_leave_the_audit_incomplete() {
        let many = |count: usize| {
            let reason = |number| Reason::new(ReasonKind::TestsWeakened, format!("test {number}"));
            within_the_cap((0..count).map(reason).collect())
        };
        assert!(matches!(many(MAX_OF_A_KIND), (kept, true) if kept.len() == MAX_OF_A_KIND));
        let (kept, has_every_reason) = many(MAX_OF_A_KIND + 3);
        assert!(!has_every_reason);
        assert_eq!(kept[MAX_OF_A_KIND].detail, "and 3 more of this kind");
    }
}
