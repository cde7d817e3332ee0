//! What still stands against a green, once earlier reasons and acceptances are counted.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::model::findings::open::{AcceptedById, OpenReason};
use crate::model::findings::verdict::{Audit, Reason, Verdict};
use crate::model::ledger::tick::Tick;

/// The tick's own reasons, and the earlier ones that it recorded as still open. Their acceptances
/// are not filled in.
pub fn recorded_at(tick: &Tick) -> Vec<OpenReason> {
    let audit = tick.audit_or_refused();
    let carried = audit.iter().flat_map(|audit| &audit.checks.still_open);
    joined(own_reasons(tick), carried.map(OpenReason::from))
}

pub fn own_reasons(tick: &Tick) -> Vec<OpenReason> {
    let audit = tick.audit_or_refused();
    let reasons = audit.iter().flat_map(|audit| &audit.reasons);
    reasons
        .map(|reason| OpenReason::of(reason, tick.tree(), &AcceptedById::new()))
        .collect()
}

/// Adds those of `more` that `reasons` does not have yet, and sorts the worst first.
pub fn joined(
    mut reasons: Vec<OpenReason>,
    more: impl IntoIterator<Item = OpenReason>,
) -> Vec<OpenReason> {
    let mut known: HashSet<_> = reasons.iter().map(OpenReason::identity).collect();
    reasons.extend(more.into_iter().filter(|it| known.insert(it.identity())));
    reasons.sort_by_key(|open| Reverse(open.reason.verdict));
    reasons
}

pub fn unaccepted(open: &[OpenReason]) -> impl Iterator<Item = &OpenReason> + Clone {
    open.iter().filter(|reason| reason.accepted.is_none())
}

/// The verdict `own`, made worse by any `open` reason that nobody has accepted.
pub fn verdict_with(own: Verdict, open: &[OpenReason]) -> Verdict {
    let called_for = unaccepted(open).map(|open| open.reason.verdict);
    called_for.fold(own, Verdict::max)
}

impl Audit {
    /// This audit as it would be if its only reasons were the `open` ones that nobody has accepted.
    pub fn with_only<'a>(&self, open: impl IntoIterator<Item = &'a OpenReason>) -> Self {
        let unaccepted = open.into_iter().filter(|it| it.accepted.is_none());
        let reasons: Vec<Reason> = unaccepted.map(|it| it.reason.clone()).collect();
        // A verdict that its reasons do not explain comes from a later release, and no acceptance covers it.
        let verdict = if self.verdict == Self::verdict_of(&self.reasons, self.complete) {
            Self::verdict_of(&reasons, self.complete)
        } else {
            self.verdict
        };
        Self {
            verdict,
            reasons,
            ..self.clone()
        }
    }
}
