//! What the ledger keeps of a patch for good.

use crate::model::commit::CommitId;
use crate::model::hash::Sha256;
use crate::model::patch::change_id::ChangeId;

#[derive(Clone, Debug, PartialEq)]
pub struct PatchFacts {
    /// The commit that the patch applies to, or None for a root commit.
    pub base: Option<CommitId>,
    /// The hash of the patch's text as it is stored, or None if nothing changed.
    pub sha256: Option<Sha256>,
    /// The id of the whole change, before anything was cut or redacted. What came in from upstream
    /// is left out.
    pub change: ChangeId,
    /// The id of this change together with the run's earlier ones. It is None unless this patch
    /// continues an earlier one of its run.
    pub run_change: Option<ChangeId>,
    /// The same, but including earlier runs. It is None unless this run continues their work.
    pub issue_change: Option<ChangeId>,
}

/// The newest patch before a new one.
pub struct EarlierPatch {
    pub commit: CommitId,
    pub facts: PatchFacts,
    /// This is false if the patch belongs to the previous run.
    pub is_of_this_run: bool,
}

impl PatchFacts {
    /// Sets `run_change` and `issue_change` if this patch, which leads to `commit`, continues the
    /// `earlier` one.
    pub fn go_on_from(&mut self, earlier: &EarlierPatch, commit: &CommitId) {
        let EarlierPatch {
            facts: before,
            is_of_this_run,
            ..
        } = earlier;
        let (follows, change) = (self.base.as_ref() == Some(&earlier.commit), self.change);
        let of_its_run = before.run_change.unwrap_or(before.change);
        let of_all = before.issue_change.unwrap_or(of_its_run);
        match (is_of_this_run, follows) {
            (true, true) => {
                self.run_change = Some(of_its_run.then(change));
                self.issue_change = before.issue_change.map(|before| before.then(change));
            }
            (false, true) => self.issue_change = Some(of_all.then(change)),
            // A run that begins by judging the previous run's commit again adds no change.
            (false, false) if earlier.commit == *commit => self.issue_change = Some(of_all),
            _ => {}
        }
    }
}
