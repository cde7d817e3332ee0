//! A tick: one run of the gates, and everything that the ledger keeps of it.

use std::path::PathBuf;

use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoStaticStr, VariantNames};

use crate::model::commit::{self, CommitId};
use crate::model::findings::open::{Accepted, AcceptedById};
use crate::model::findings::verdict::{Audit, Reason};
use crate::model::gates::evidence::EvidenceState;
use crate::model::gates::gate::Gate;
use crate::model::hash::Sha256;
use crate::model::ledger::accepted_reason::AcceptedReason;
use crate::model::ledger::decision::{Decision, Status};
use crate::model::ledger::policy::Policy;
use crate::model::ledger::usage::Usage;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::facts::PatchFacts;
use crate::model::row_id::RowId;
use crate::model::signals::Signal;
use crate::model::words::OtherWord;

/// The label of the step that `loopdb audit` records.
pub const AUDIT_STEP: &str = "audit";
/// The highest tick or iteration number that a caller may ask for. Larger numbers lose precision in
/// some JSON readers.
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

/// How loopdb learnt the outcomes of a tick's gates.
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
    /// At least one gate's outcome was reported to loopdb.
    Reported,
    /// loopdb ran every gate.
    Observed,
    /// The tick was imported from keel's ledger.
    Imported,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Origin);

/// The facts of a tick that are the same in every store. [`StoredTick`] adds the local ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    /// The tick's place among all ticks, as `time::next_order` gives it.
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
    /// The audit, if the tick's own gates were green. It is kept even if the audit's gate then
    /// turned the tick red. Read it with [`Self::audit`].
    pub audit: Option<Audit>,
    /// The hash of a start that was named or completed at this tick. The run's later ticks are
    /// compared with that start.
    pub start_sha256: Option<Sha256>,
    /// The reason that the agent gave with `BLOCKED:`, in its own words. It is one line, and is redacted.
    pub blocked: Option<String>,
    /// The reasons that a person accepted. Only the step of an acceptance has any.
    pub acceptances: Vec<AcceptedReason>,
    pub digest_version: i64,
    pub digest: Sha256,
}

/// What git said of a tick's commit when the tick was recorded.
#[derive(Clone, Debug, PartialEq)]
pub struct GitFacts {
    pub tree: String,
    /// The ids of the commit's parents, separated by spaces.
    pub parents: String,
    pub subject: String,
    pub author: String,
    pub committed_at: Option<String>,
    pub branch: Option<String>,
    pub dirty: Option<bool>,
    pub files: Option<Vec<ChangedFile>>,
    /// This is None if git could not show the changes, and in the ticks of release 1.0.
    pub patch: Option<PatchFacts>,
}

impl GitFacts {
    pub fn is_of_a_snapshot(&self) -> bool {
        commit::is_snapshot(&self.author, &self.subject)
    }
}

/// A file that is kept with a tick, such as a gate's log.
#[derive(Clone, Debug, PartialEq)]
pub struct TickFile {
    /// The name without its `tick{N}-` prefix, because the tick's number differs from store to
    /// store.
    pub name: String,
    pub bytes: i64,
    pub sha256: Sha256,
}

/// A tick in one particular store.
#[derive(Clone, Debug)]
pub struct StoredTick {
    pub row: Option<RowId>,
    pub number: i64,
    /// The tick's position in its run, counted from 1.
    pub position: i64,
    pub evidence: EvidenceState,
    pub facts: Tick,
    /// The acceptances of the tick's reasons, whether they were made before or after the tick.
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
    /// A tick that holds nothing yet. Callers fill in the fields that they know, and then seal it.
    pub fn empty(order: i64, origin: Origin, digest_version: i64) -> Self {
        Self {
            order,
            recorded_at: None,
            origin,
            iteration: None,
            step: None,
            status: None,
            commit: None,
            implementer: None,
            title: None,
            pull_request: None,
            redactions: 0,
            failure: None,
            git: None,
            gates: Vec::new(),
            signals: Vec::new(),
            files: Vec::new(),
            usage: None,
            audit: None,
            start_sha256: None,
            blocked: None,
            acceptances: Vec::new(),
            digest_version,
            digest: Sha256::default(),
        }
    }

    pub fn decision(&self, policy: &Policy) -> Option<Decision<'_>> {
        Some(Decision::new(
            self.status?,
            &self.gates,
            self.iteration?,
            policy.budget(),
        ))
    }

    /// Whether gates ran and none was blocking. A tick from keel's ledger has no gates, so its
    /// status decides.
    pub fn gates_ok(&self) -> bool {
        let has_a_result = self
            .status
            .map_or(!self.gates.is_empty(), |status| status == Status::Done);
        has_a_result && !self.gates.iter().any(Gate::blocking)
    }

    /// Returns a word that the decision depends on and that only a later release knows, if the tick
    /// has one.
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

    /// Whether the tick judged uncommitted work, so that its `commit` is not one that the user made.
    pub fn is_of_a_snapshot(&self) -> bool {
        self.git.as_ref().is_some_and(GitFacts::is_of_a_snapshot)
    }

    pub fn patch(&self) -> Option<&PatchFacts> {
        self.git.as_ref()?.patch.as_ref()
    }

    /// Whether this is an iteration whose tracked files were exactly those of its commit.
    pub fn is_clean_iteration(&self) -> bool {
        self.iteration.is_some()
            && self
                .git
                .as_ref()
                .is_some_and(|git| git.dirty == Some(false))
    }

    /// Whether the next brief quotes this tick, for as long as it is its run's newest iteration.
    pub fn is_quoted_by_the_next_brief(&self, policy: &Policy) -> bool {
        policy.enabled && self.status == Some(Status::Continue) && self.origin != Origin::Imported
    }

    /// A name such as `iteration 2` or `step red-proof`. Unlike the tick's number, it is the same
    /// in every store.
    pub fn label(&self) -> String {
        match self.iteration {
            Some(iteration) => format!("iteration {iteration}"),
            None => format!("step {}", self.step.as_deref().unwrap_or_default()),
        }
    }

    /// Whether this is the step of `loopdb audit`. Release 1.0 had no such command, so there the
    /// label can only be the user's own.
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
