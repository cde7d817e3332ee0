//! What the ledger keeps when a person accepts a reason.
//!
//! An acceptance is recorded as a step, which is the only tick of a run of its own. It cannot join
//! the run that found the reason: that run may have been fetched and still be growing on another
//! machine, and the two copies would then fork.
//!
//! Searches for an issue's newest run or tick skip such a run, so it changes no verdict and no
//! budget.

use crate::model::findings::verdict::ReasonKind;

/// The label of the step that `loopdb accept` records.
pub const ACCEPT_STEP: &str = "accept";

/// The label of the step that `audit --accepted-by` records. That approves one commit as a whole,
/// so its acceptances hold only for that commit's tree. SQL queries and views contain this word
/// too.
pub const APPROVE_STEP: &str = "approve";

/// The value of `Policy::wraps` that marks a run which only holds an acceptance. SQL queries and
/// views contain this word too.
pub const WRAPS_AN_ACCEPTANCE: &str = "loopdb-accept";

/// One reason that a person accepted. The step that holds it says when.
///
/// The id decides what is accepted, and in an [`APPROVE_STEP`] the tree does too. The other fields
/// describe the reason for a reader whose store does not have it.
#[derive(Clone, Debug, PartialEq)]
pub struct AcceptedReason {
    pub finding_id: String,
    pub kind: ReasonKind,
    /// The reason's detail, without the source that it quotes.
    pub detail: String,
    pub path: Option<String>,
    pub line: Option<i64>,
    /// The tree in which the person saw the reason.
    pub tree: Option<String>,
    pub by: String,
    pub why: String,
}

/// An accepted reason in one particular store.
#[derive(Clone, Debug)]
pub struct StoredAcceptance {
    pub reason: AcceptedReason,
    /// The number of its step within the issue.
    pub tick: i64,
    /// The label of that step.
    pub step: String,
    pub at: String,
    /// This is false if the acceptance was fetched or imported.
    pub was_made_here: bool,
}
