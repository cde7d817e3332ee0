//! A run: what is fixed when it begins, and the running summary of its ticks.

use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::commit::CommitId;
use crate::model::findings::verdict::Verdict;
use crate::model::hash::Sha256;
use crate::model::ledger::accepted_reason::WRAPS_AN_ACCEPTANCE;
use crate::model::ledger::decision::{self, Status};
use crate::model::ledger::digest;
pub use crate::model::ledger::head::RunHead;
use crate::model::ledger::high_water::HighWater;
use crate::model::ledger::tick::Tick;
use crate::model::ledger::usage::Amounts;
use crate::model::row_id::RowId;
use crate::model::words::OtherWord;

/// Everything that is derived from a run's ticks. `record`, `import` and `verify` all build it with
/// [`Run::absorb`], so they agree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub status: Option<Status>,
    pub tick_count: i64,
    pub iteration_count: i64,
    pub last_iteration: i64,
    pub first_green: Option<i64>,
    pub title: Option<String>,
    pub pull_request: Option<i64>,
    pub implementer: Option<String>,
    pub last_commit: Option<CommitId>,
    pub updated_at: Option<String>,
    /// The order of the newest tick, or of the head if there is no tick yet.
    pub active_order: i64,
    pub spent: Amounts,
    /// The number of ticks whose cost is known.
    pub costed_ticks: i64,
    pub digest: Sha256,
    pub high_water: HighWater,
    /// The newest tick's verdict, or None if that tick is not green.
    pub verdict: Option<Verdict>,
    /// The branch at the newest tick that has git facts.
    pub branch: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Run {
    /// The run's row in the store, or None if it is not stored yet.
    pub row: Option<RowId>,
    pub head: RunHead,
    pub summary: Summary,
}

/// Why the store does not hold a run that another run links to.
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
pub enum Absence {
    Forgotten,
    Diverged,
    /// The run's head was replaced by another before the run had a tick.
    Replaced,
    /// The remote has the next run but not this one, which was never pushed or was withdrawn.
    Unshared,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Absence);

/// A note in place of a run that the store does not hold. It keeps the chain of an issue's runs
/// unbroken.
#[derive(Clone, Debug)]
pub struct AbsentRun {
    pub uid: String,
    pub run_id: String,
    pub digest: Sha256,
    pub reason: Absence,
}

impl AbsentRun {
    /// A note for the run before `head`, which reveals nothing that `head` does not. Returns None
    /// for an issue's first run.
    pub fn unshared_before(head: &RunHead) -> Option<Self> {
        let (uid, digest) = head.previous_uid.clone().zip(head.previous_digest)?;
        Some(Self {
            run_id: uid.clone(),
            uid,
            digest,
            reason: Absence::Unshared,
        })
    }
}

impl Run {
    pub fn begin(head: RunHead) -> Self {
        let summary = Summary {
            implementer: head.record_implementer.clone(),
            pull_request: head.record_pull_request,
            active_order: head.order,
            digest: digest::of_head(&head),
            ..Summary::default()
        };
        Self {
            row: None,
            head,
            summary,
        }
    }

    /// Updates the summary with the run's next tick.
    pub fn absorb(&mut self, tick: &Tick) {
        let summary = &mut self.summary;
        summary.tick_count += 1;
        if let Some(iteration) = tick.iteration {
            summary.status = tick.status;
            summary.iteration_count += 1;
            summary.last_iteration = iteration;
            summary.first_green = summary
                .first_green
                .or((tick.status == Some(Status::Done)).then_some(iteration));
            summary.high_water.absorb(&tick.gates);
        }
        summary.title = tick.title.clone().or(summary.title.take());
        summary.pull_request = tick.pull_request.or(summary.pull_request);
        summary.implementer = tick.implementer.clone().or(summary.implementer.take());
        summary.last_commit = tick.commit.clone().or(summary.last_commit.take());
        summary.updated_at.clone_from(&tick.recorded_at);
        summary.active_order = tick.order;
        if let Some(usage) = &tick.usage {
            summary.spent = summary.spent.plus(&usage.spent);
            summary.costed_ticks += i64::from(usage.spent.cost_nano_usd.is_some());
        } else if tick.is_an_audit() && summary.costed_ticks > 0 {
            // An audit calls no agent, so it does not make the run's cost incomplete.
            summary.costed_ticks += 1;
        }
        summary.digest = tick.digest;
        summary.verdict = tick.audit().map(|audit| audit.verdict);
        if let Some(git) = &tick.git {
            summary.branch.clone_from(&git.branch);
        }
    }

    /// Whether the run came from keel's ledger.
    pub fn is_imported(&self) -> bool {
        self.head.record_sha256.is_some()
    }

    /// Whether the run only holds the step of a `loopdb accept`, rather than an attempt at the
    /// issue.
    pub fn holds_an_acceptance(&self) -> bool {
        self.head.policy.wraps == WRAPS_AN_ACCEPTANCE
    }

    /// Whether `name` is this run's label or uid. Every run answers to None.
    pub fn answers_to(&self, name: Option<&str>) -> bool {
        name.is_none_or(|name| name == self.head.run_id || name == self.head.uid)
    }

    pub fn has_ended(&self) -> bool {
        self.head.policy.enabled
            && self
                .summary
                .status
                .is_some_and(|status| status != Status::Continue)
    }

    pub fn is_done(&self) -> bool {
        self.summary.status == Some(Status::Done)
    }

    /// Returns false if the summary is enough to tell that the newest tick is not green.
    pub fn may_end_on_green(&self) -> bool {
        self.is_done() || self.summary.tick_count > self.summary.iteration_count
    }

    pub fn status_word(&self) -> &'static str {
        self.summary
            .status
            .map_or(decision::UNKNOWN, Status::as_str)
    }

    /// Whether some of the run's ticks have a known cost, but not all of them.
    pub fn cost_is_partial(&self) -> bool {
        (1..self.summary.tick_count).contains(&self.summary.costed_ticks)
    }
}
