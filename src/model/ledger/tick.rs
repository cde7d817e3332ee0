//! A tick: one gate run, and all that the ledger keeps of it.

use std::path::PathBuf;

use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoStaticStr, VariantNames};

use crate::model::audit::open::{Accepted, AcceptedById};
use crate::model::audit::verdict::{Audit, Reason};
use crate::model::commit::CommitId;
use crate::model::gates::evidence::EvidenceState;
use crate::model::gates::gate::Gate;
use crate::model::hash::Sha256;
use crate::model::ledger::accepted_reason::AcceptedReason;
use crate::model::ledger::decision::{Decision, Status};
use crate::model::ledger::policy::Policy;
use crate::model::ledger::usage::Usage;
use crate::model::patch::facts::PatchFacts;
use crate::model::row_id::RowId;
use crate::model::signals::Signal;
use crate::model::words::OtherWord;

/// The label of the step that `loopdb audit` records.
pub const AUDIT_STEP: &str = "audit";
/// The highest tick or iteration number that can be asked for: what every JSON reader holds exactly.
pub const MAX_NUMBER: i64 = (1 << 53) - 1;

/// The labels of the steps that `loopdb run` records in place of an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LoopFailure {
    AgentFailed,
    CommitFailed,
    /// The agent was paid for, and then loopdb was interrupted or met an error.
    Interrupted,
    /// The agent failed on a limit, under `--wait-on-limit`.
    LimitReached,
}

impl LoopFailure {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    /// At least one outcome was told to loopdb.
    Reported,
    /// loopdb ran every gate.
    Observed,
    /// From keel's ledger.
    Imported,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Origin);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
    Moved,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(FileChange);

/// The facts that travel with a tick from store to store.
#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    pub order: i64,
    pub recorded_at: Option<String>,
    pub origin: Origin,
    pub iteration: Option<i64>,
    pub step: Option<String>,
    pub status: Option<Status>,
    pub commit: Option<CommitId>,
    pub implementer: Option<String>,
    pub title: Option<String>,
    pub pull_request: Option<i64>,
    pub redactions: i64,
    /// A fingerprint of how the blocking gates failed.
    pub failure: Option<String>,
    pub git: Option<GitFacts>,
    pub gates: Vec<Gate>,
    pub signals: Vec<Signal>,
    pub files: Vec<TickFile>,
    pub usage: Option<Usage>,
    /// Of a tick whose own gates were green. It is kept even if the audit's gate then turned the tick red.
    pub audit: Option<Audit>,
    /// The hash of a start that was named or completed at this tick. Later ticks of the run are held to that one.
    pub start_sha256: Option<Sha256>,
    /// The reason that the agent gave with `BLOCKED:`, in its own words. It is one line, and is redacted.
    pub blocked: Option<String>,
    /// Empty unless the tick is the step of `loopdb accept`.
    pub acceptances: Vec<AcceptedReason>,
    pub digest_version: i64,
    pub digest: Sha256,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GitFacts {
    pub tree: String,
    /// With spaces between.
    pub parents: String,
    pub subject: String,
    pub author: String,
    pub committed_at: Option<String>,
    pub branch: Option<String>,
    pub dirty: Option<bool>,
    pub files: Option<Vec<ChangedFile>>,
    /// None where git could not show the changes, and in the ticks of release 1.0.
    pub patch: Option<PatchFacts>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangedFile {
    pub path: String,
    pub change: FileChange,
    /// Where a moved file was.
    pub source: Option<String>,
    pub added: Option<i64>,
    pub removed: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TickFile {
    /// Without `tick{N}-`, since the number is local.
    pub name: String,
    pub bytes: i64,
    pub sha256: Sha256,
}

/// A tick in one particular store.
#[derive(Clone, Debug)]
pub struct StoredTick {
    pub row: Option<RowId>,
    pub number: i64,
    /// Its place in the run, from 1.
    pub position: i64,
    pub evidence: EvidenceState,
    pub facts: Tick,
    /// Those of its reasons that a person has accepted, before or since.
    pub accepted: AcceptedById,
}

/// Where one of a tick's files is, or was.
#[derive(Clone, Debug)]
pub struct FilePlace {
    pub path: PathBuf,
    pub kept: bool,
}

impl StoredTick {
    /// Who accepted one of this tick's reasons, if anybody has.
    pub fn acceptance_of(&self, reason: &Reason) -> Option<&Accepted> {
        self.accepted.get(&reason.id(self.facts.tree()))
    }
}

impl Tick {
    pub fn decision(&self, policy: &Policy) -> Option<Decision<'_>> {
        Some(Decision::new(
            self.status?,
            &self.gates,
            self.iteration?,
            policy.budget(),
        ))
    }

    /// Whether gates ran and none was blocking. keel's ledger gives the status without the gates.
    pub fn gates_ok(&self) -> bool {
        let has_a_result = self
            .status
            .map_or(!self.gates.is_empty(), |status| status == Status::Done);
        has_a_result && !self.gates.iter().any(Gate::blocking)
    }

    /// A word that the decision rests on, and that only a later release knows.
    pub fn unknown_word(&self) -> Option<&'static str> {
        let of_gate = |gate: &Gate| gate.on_fail.unknown_word().or(gate.phase.unknown_word());
        let own = self
            .status
            .and_then(Status::unknown_word)
            .or(self.origin.unknown_word());
        own.or_else(|| self.gates.iter().find_map(of_gate))
    }

    pub fn tree(&self) -> Option<&str> {
        self.git.as_ref().map(|git| git.tree.as_str())
    }

    pub fn patch(&self) -> Option<&PatchFacts> {
        self.git.as_ref()?.patch.as_ref()
    }

    pub fn is_clean_iteration(&self) -> bool {
        self.iteration.is_some()
            && self
                .git
                .as_ref()
                .is_some_and(|git| git.dirty == Some(false))
    }

    /// Whether the next brief quotes this tick, for as long as it is its run's newest iteration.
    pub fn feeds_a_brief(&self, policy: &Policy) -> bool {
        policy.enabled && self.status == Some(Status::Continue) && self.origin != Origin::Imported
    }

    /// `iteration 2` or `step red-proof`: a name that holds in every store, as the tick's number does not.
    pub fn label(&self) -> String {
        match self.iteration {
            Some(iteration) => format!("iteration {iteration}"),
            None => format!("step {}", self.step.as_deref().unwrap_or_default()),
        }
    }

    /// Whether it is the step of `loopdb audit`. In a tick of release 1.0 that label is the user's own.
    pub fn is_an_audit(&self) -> bool {
        self.step.as_deref() == Some(AUDIT_STEP) && self.digest_version > 1
    }

    /// Whether it is the step of `loopdb accept`.
    pub fn is_an_acceptance(&self) -> bool {
        !self.acceptances.is_empty()
    }

    pub fn loop_failure(&self) -> Option<LoopFailure> {
        self.step.as_deref()?.parse().ok()
    }
}
