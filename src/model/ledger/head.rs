//! What is fixed when a run begins.

use crate::model::hash::Sha256;
use crate::model::ledger::policy::Policy;

/// It may be replaced while the run has no tick, and never changes after that.
#[derive(Clone, Debug, PartialEq)]
pub struct RunHead {
    pub issue: String,
    pub uid: String,
    pub run_id: String,
    pub order: i64,
    pub started_at: Option<String>,
    pub repository: Option<String>,
    pub policy: Policy,
    /// A fingerprint of the knobs it began with.
    pub knobs: Option<String>,
    /// A fingerprint of the gates it began with.
    pub gate_plan: Option<String>,
    pub previous_uid: Option<String>,
    pub previous_digest: Option<Sha256>,
    pub record_sha256: Option<Sha256>,
    pub record_implementer: Option<String>,
    pub record_pull_request: Option<i64>,
    /// The hash of the start that it began with.
    pub start_sha256: Option<Sha256>,
    pub digest_version: i64,
}
