//! What a new tick is compared with.

use crate::model::commit::CommitId;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::ledger::usage::EarlierTotals;

/// The earlier ticks and runs that a new tick is compared with. Its size does not grow with the
/// ledger.
#[derive(Default)]
pub struct Past {
    /// The run's last two iterations, newest first.
    pub iterations: Vec<Tick>,
    /// The run's last few iterations that had this same tree and no uncommitted changes.
    pub same_clean_tree: Vec<Tick>,
    /// The commit of an earlier tick that had this tree. It is None if the previous tick had this
    /// tree too.
    pub reverts_to: Option<CommitId>,
    /// The runs that led up to this one without being done, newest first.
    pub unfinished_runs: Vec<Run>,
    pub totals: EarlierTotals,
}
