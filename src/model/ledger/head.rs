//! What is fixed when a run begins.

use crate::model::hash::Sha256;
use crate::model::ledger::policy::Policy;

/// The first link in a run's chain of digests. It may be replaced while the run has no tick, and
/// never changes after that.
#[derive(Clone, Debug, PartialEq)]
pub struct RunHead {
    pub issue: String,
    pub uid: String,
    pub run_id: String,
    pub order: i64,
    pub started_at: Option<String>,
    pub repository: Option<String>,
    pub policy: Policy,
    /// A fingerprint of the config's knobs when the run began.
    pub knobs: Option<String>,
    /// A fingerprint of the gates that the run began with.
    pub gate_plan: Option<String>,
    /// The issue's previous run. `previous_digest` is the digest that it had when this run began.
    pub previous_uid: Option<String>,
    pub previous_digest: Option<Sha256>,
    /// The hash of the keel record that the run was imported from. This and the next two fields are
    /// None for any other run.
    pub record_sha256: Option<Sha256>,
    pub record_implementer: Option<String>,
    pub record_pull_request: Option<i64>,
    /// The hash of the start that the run began with.
    pub start_sha256: Option<Sha256>,
    pub digest_version: i64,
}
