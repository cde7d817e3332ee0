//! The parts of a signal or a reason that are shown on this machine, but kept out of the ledger.
//!
//! The ledger is shared by `push`, and a tick cannot be changed once it is digested. So two things
//! never enter it: the names of files that git does not track, and source lines that are quoted
//! from uncommitted work. For example, ``tests/a.py:3 now reads `assert True` `` is stored as
//! ``tests/a.py:3 now reads `…` ``.
//!
//! Earlier releases stored both. `push` finds them there with [`untracked_names`] and
//! [`source_quotes`].

pub use crate::model::findings::private_text::{
    ELLIPSIS, paths_of_places, source_quotes, untracked_names,
};
use crate::model::findings::private_text::{without_names, without_quotes};
use crate::model::findings::verdict::{Audit, Reason};
use crate::model::ledger::tick::Tick;

/// The details of a tick's signals and reasons as they were first worded, in order.
pub struct PrivateDetails(Vec<String>);

impl PrivateDetails {
    /// Removes the private parts from `tick`, and returns the original details.
    ///
    /// Names are always removed. Quotes are removed only if the tick `judged_uncommitted_work`,
    /// which is so when its commit or its start is a snapshot.
    pub fn take_from(tick: &mut Tick, judged_uncommitted_work: bool) -> Self {
        let originals = details_of(tick).map(|detail| detail.clone()).collect();
        for detail in details_of(tick) {
            *detail = without_names(detail);
        }
        if judged_uncommitted_work {
            for finding in findings_of(&mut tick.audit) {
                finding.detail = without_quotes(&finding.detail);
            }
        }
        Self(originals)
    }

    /// Restores the full wording, for the answer to whoever recorded the tick.
    pub fn put_back(self, tick: &mut Tick) {
        for (detail, original) in details_of(tick).zip(self.0) {
            *detail = original;
        }
    }
}

fn details_of(tick: &mut Tick) -> impl Iterator<Item = &mut String> {
    let of_signals = tick.signals.iter_mut().map(|signal| &mut signal.detail);
    of_signals.chain(findings_of(&mut tick.audit).map(|finding| &mut finding.detail))
}

fn findings_of(audit: &mut Option<Audit>) -> impl Iterator<Item = &mut Reason> {
    let audit = audit.iter_mut();
    audit.flat_map(|audit| audit.reasons.iter_mut().chain(&mut audit.notes))
}
