//! The options that several entry points share.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::audit::rules::AuditRules;
use crate::model::audit::start::Start;
use crate::model::audit::waivers::Waivers;
use crate::model::commit::CommitId;
use crate::model::gates::gate::DEFAULT_TIMEOUT_SECONDS;
use crate::model::ledger::policy::PolicyOptions;
use crate::model::ledger::usage::Totals;

/// Where to look. What is not given is found from the working directory.
#[derive(Clone, Default)]
pub struct Location {
    pub store: Option<PathBuf>,
    pub directory: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// keel's project file.
    pub project: Option<PathBuf>,
    /// keel's root: where the config is, and the default for `directory`.
    pub root: Option<PathBuf>,
}

/// The options of every command that records a tick.
#[derive(Clone, Default)]
pub struct TickOptions {
    /// As it was typed.
    pub issue: String,
    pub gates: GateOptions,
    pub policy: PolicyOptions,
    pub audit: AuditOptions,
    pub run_id: Option<String>,
    pub new_run: bool,
    pub implementer: Option<String>,
    pub title: Option<String>,
    pub pull_request: Option<i64>,
    /// What the agent's totals cover, if the caller knows better than its output says.
    pub usage_totals: Option<Totals>,
    pub no_git: bool,
}

#[derive(Clone, Default)]
pub struct GateOptions {
    /// Each gate's id and shell command. With none, and no reported gate, the config's gates run.
    pub commands: Vec<(String, String)>,
    pub timeout_seconds: Option<f64>,
    /// A gate's id, and a glob of its JUnit files.
    pub junit: Vec<(String, String)>,
}

#[derive(Clone, Default)]
pub struct AuditOptions {
    pub enable: bool,
    /// The revision that names the start.
    pub base: Option<String>,
    /// Set where only a sound green is accepted: under `--require-sound`, and by `loopdb audit`.
    pub waivers: Option<Waivers>,
    /// Set by `loopdb audit --base`: where HEAD left that branch. It is the start, whatever the ledger holds.
    pub merge_base: Option<CommitId>,
    /// For a new run that inherits no start.
    pub noted_start: Option<NotedStart>,
    /// Whether another session has moved the start since that one was noted for this turn.
    pub was_passed_over: bool,
    /// Files that git does not ignore, and that the commit lacks all the same. A green must not rest on them.
    pub left_out: Vec<String>,
}

/// Where the worktree stood before the work, as the hook saw it.
#[derive(Clone, Serialize, Deserialize)]
pub struct NotedStart {
    pub start: Start,
    /// Whether a person has begun a session since the last iteration, and so has had the chance to review that.
    pub begins_a_session: bool,
}

impl GateOptions {
    /// `--gate-timeout` also bounds each call of git that runs the user's hooks, filters or signer.
    pub fn git_timeout(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS)).ok()
    }
}

impl AuditOptions {
    /// `rules` are the config's `audit` object.
    pub fn is_on(&self, rules: Option<&AuditRules>) -> bool {
        self.enable || self.base.is_some() || self.waivers.is_some() || rules.is_some()
    }
}
