//! A run's start: where the work began, and what the gates said there.

use serde::{Deserialize, Serialize};

use crate::model::audit::earlier_work::EarlierWork;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::hidden_files::HiddenFiles;
use crate::model::audit::rules::AuditRules;
use crate::model::audit::start_record::{self, StartOutput, StartRecord};
use crate::model::commit::CommitId;
use crate::model::error::{Error, Kind, Result};
use crate::model::hash::compact_json;
use crate::model::ledger::high_water::HighWater;
use crate::model::ledger::labels::Labels;
use crate::model::ledger::run::Run;
use crate::model::text::short_commit;

/// The state that a run's work is compared with.
///
/// It is stored as JSON. A field may be added if it has a default, but none may be renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// The commit that HEAD was at, or a snapshot on top of it if the worktree was dirty.
    pub commit: CommitId,
    /// The commit that later work must descend from: `commit`, or a snapshot's parent.
    pub anchor: Option<CommitId>,
    /// The commit that HEAD was at when this run began. The changes of the run's first tick are
    /// counted from there.
    pub run_began_at: Option<CommitId>,
    pub branch: Option<String>,
    /// The revision as it was typed, if the caller named the start.
    pub named_as: Option<String>,
    /// The label of the earlier run from which this start was inherited.
    pub inherited_from: Option<String>,
    /// Whether a green must be compared with a baseline.
    pub is_audited: bool,
    pub rules: AuditRules,
    /// The fingerprint of the config's gates.
    pub config_gates: Option<String>,
    /// The files that git did not see at the start. It is None if loopdb did not see the worktree
    /// then.
    pub hidden: Option<HiddenFiles>,
    pub baseline: Option<Baseline>,
    /// The blocking gates of the runs that had this start before.
    pub earlier_gates: HighWater,
    /// The labels to give the run's first tick.
    pub labels: Labels,
    /// The totals of the runs that had this start before. It is None unless the start was
    /// inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_work: Option<EarlierWork>,
    /// True if the hook took this start at the beginning of a turn. No audit has seen what changed
    /// between two turns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_a_turn: bool,
}

/// What the gates said at the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub taken_at: String,
    /// Whether it was taken in a scratch checkout, and not in the worktree.
    pub in_scratch: bool,
    pub gates: Vec<GateResult>,
}

impl Start {
    /// A start at `commit`. `rules` are the config's audit settings, and the start is audited only
    /// if the config has some.
    pub fn at(commit: CommitId, rules: Option<&AuditRules>, config_gates: Option<String>) -> Self {
        Self {
            anchor: Some(commit.clone()),
            run_began_at: Some(commit.clone()),
            commit,
            branch: None,
            named_as: None,
            inherited_from: None,
            is_audited: rules.is_some(),
            rules: rules.cloned().unwrap_or_default(),
            config_gates,
            hidden: None,
            baseline: None,
            earlier_gates: HighWater::default(),
            labels: Labels::default(),
            earlier_work: None,
            is_a_turn: false,
        }
    }

    /// A start that the caller chose, as with `--base`. It is always audited.
    pub fn named(
        commit: CommitId,
        typed: Option<String>,
        rules: Option<&AuditRules>,
        gates: Option<String>,
    ) -> Self {
        Self {
            named_as: typed,
            is_audited: true,
            ..Self::at(commit, rules, gates)
        }
    }

    /// Turns the start of the `previous` run into the start that the next run inherits.
    pub fn handed_on_by(mut self, previous: &Run) -> Self {
        self.earlier_gates
            .add_gates_of(&previous.summary.high_water);
        let inherited_from = Some(previous.head.run_id.clone());
        // Only the title carries over: the task is the same, but the implementer may not be.
        let labels = Labels {
            title: previous.summary.title.clone().or(self.labels.title),
            ..Labels::default()
        };
        let earlier_work = Some(self.earlier_work.unwrap_or_default().with(previous));
        Self {
            inherited_from,
            named_as: None,
            run_began_at: None,
            labels,
            earlier_work,
            ..self
        }
    }

    /// Whether `commit` is the start, or the commit beneath its snapshot.
    pub fn is_at(&self, commit: &str) -> bool {
        *self.commit == *commit || self.anchor.as_deref() == Some(commit)
    }

    pub fn is_snapshot(&self) -> bool {
        self.anchor.as_ref() != Some(&self.commit)
    }

    /// Names the start in a message, as `the commit 1a2b3c4`. A snapshot's id would mean nothing to the user.
    pub fn in_words(&self) -> String {
        match &self.anchor {
            _ if !self.is_snapshot() => format!("the commit {}", short_commit(&self.commit)),
            Some(anchor) => format!("uncommitted work on top of {}", short_commit(anchor)),
            None => "uncommitted work from before the first commit".to_owned(),
        }
    }

    pub fn to_record(&self, output: &StartOutput) -> StartRecord {
        let output_sha256 = start_record::hash_of_output(output);
        StartRecord {
            commit: self.commit.clone(),
            document: compact_json(self),
            output_sha256,
        }
    }

    pub fn from_record(record: &StartRecord) -> Result<Self> {
        serde_json::from_str(&record.document).map_err(|cause| {
            Error::new(Kind::Unreadable, format!("the run's start cannot be read: {cause}"))
                .hint("`loopdb verify` tells whether it was edited; if it was not, a newer loopdb wrote it")
        })
    }
}
