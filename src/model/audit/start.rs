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

/// Its JSON is stored: a field may be added, with a default, and none may be renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// HEAD, or a snapshot on top of it if the worktree was dirty.
    pub commit: CommitId,
    /// The commit that later work must descend from: `commit`, or a snapshot's parent.
    pub anchor: Option<CommitId>,
    /// HEAD when this run began, from which its first tick's changes are counted.
    pub run_began_at: Option<CommitId>,
    pub branch: Option<String>,
    /// The revision as it was typed, if the caller named the start.
    pub named_as: Option<String>,
    /// The label of the run that it was taken over from.
    pub inherited_from: Option<String>,
    /// Whether a green is to be held to a baseline.
    pub is_audited: bool,
    pub rules: AuditRules,
    /// The fingerprint of the config's gates.
    pub config_gates: Option<String>,
    /// None where the worktree was not seen at the start.
    pub hidden: Option<HiddenFiles>,
    pub baseline: Option<Baseline>,
    /// The blocking gates of the runs that had this start before.
    pub earlier_gates: HighWater,
    /// For the run's first tick.
    pub labels: Labels,
    /// None unless it was inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_work: Option<EarlierWork>,
    /// Whether the hook noted it for a turn. What changed between two turns has been judged by nobody.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_a_turn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub taken_at: String,
    /// Whether it was taken in a scratch checkout, and not in the worktree.
    pub in_scratch: bool,
    pub gates: Vec<GateResult>,
}

impl Start {
    /// `rules` are the config's, if it has any.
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

    /// This start of the `previous` run, as the next run takes it over.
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
