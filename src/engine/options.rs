//! The options that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use crate::input::decode::{self, TASK_FILE};
use crate::model::audit::acceptance::Acceptance;
use crate::model::audit::old_failures::OldFailurePolicy;
use crate::model::audit::start::Start;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;
use crate::model::gates::gate::DEFAULT_TIMEOUT_SECONDS;
use crate::model::ledger::policy::PolicyOptions;
use crate::model::ledger::usage::Totals;

/// The global flags that say where the repository, the store and the config are. Whatever is not
/// given is found from the working directory.
#[derive(Clone, Default)]
pub struct Location {
    pub store: Option<PathBuf>,
    pub directory: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// The path of keel's project file.
    pub project: Option<PathBuf>,
    /// keel's `--root`. It says where the config is, and is the default for `directory`.
    pub root: Option<PathBuf>,
}

/// Names an issue's newest run, or its newest run with this label or uid.
pub struct WhichRun {
    pub issue: String,
    pub run_id: Option<String>,
}

/// The options of every command that records a tick.
#[derive(Clone, Default)]
pub struct TickOptions {
    /// The issue as it was typed, such as `#42` or a URL.
    pub issue: String,
    pub gates: GateOptions,
    pub policy: PolicyOptions,
    pub audit: AuditOptions,
    pub run_id: Option<String>,
    pub new_run: bool,
    pub implementer: Option<String>,
    pub title: Option<String>,
    pub pull_request: Option<i64>,
    /// Says what the agent's token totals cover, where its output does not show that.
    pub usage_totals: Option<Totals>,
    pub no_git: bool,
}

#[derive(Clone, Default)]
pub struct GateOptions {
    /// Each gate's id and shell command. If there are none and no gate is reported, the config's
    /// gates run.
    pub commands: Vec<(String, String)>,
    pub timeout_seconds: Option<f64>,
    /// Pairs of a gate's id and a glob of its JUnit files.
    pub junit: Vec<(String, String)>,
}

#[derive(Clone, Default)]
pub struct AuditOptions {
    pub wish: AuditWish,
    /// `--base`: the revision that names the start.
    pub base: Option<String>,
    pub acceptance: Acceptance,
    /// How long the audit may spend on optional gate runs. None if there is no limit.
    pub time_limit: Option<Duration>,
    /// Which old failures are let through without `--allow old-failures`. Read it with
    /// [`Self::old_failure_policy`], which takes that flag into account.
    pub old_failures: OldFailurePolicy,
    /// Whether a gate is run once more if tests that passed at the start fail in it for the first time.
    pub reruns_new_failures: bool,
    /// Set by `loopdb audit --base` to the commit at which HEAD left that branch. It is the start,
    /// whatever the ledger holds.
    pub merge_base: Option<CommitId>,
    /// Set by the hook. It is the start of a new run, however the issue's earlier runs ended.
    pub noted_start: Option<NotedStart>,
    /// `--reviewer`: an agent's name or a command. It takes the place of the start's `audit.reviewer`.
    pub reviewer: Option<String>,
    /// The user's prompts in the hook's session. Only the reviewer sees them, and they never enter
    /// the ledger.
    pub session_prompts: Option<String>,
    /// The file that `audit --task` names.
    pub task_file: Option<GivenTask>,
}

/// A file that tells the reviewer what the work was meant to do.
#[derive(Clone)]
pub struct GivenTask {
    pub path: PathBuf,
    pub text: String,
}

impl GivenTask {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = decode::read_typed_text(&path, TASK_FILE)?;
        Ok(Self { path, text })
    }
}

/// Whether the command line asks for an audit. [`super::plan::RunPlan::audits`] combines this with
/// the config and the start.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum AuditWish {
    /// A flag asks for an audit, or the command always makes one.
    Asked,
    /// The default of `run`: it audits unless the config says `"audit": false`.
    UnlessTurnedOff,
    /// The default of `record`: it audits if the config has audit rules.
    #[default]
    IfConfigured,
    /// `--no-audit` was given.
    Declined,
}

/// The start of a turn, and what else the hook knows that the turn's audit needs.
#[derive(Clone)]
pub struct NotedStart {
    pub start: Start,
    /// The text of the `loop.json` in force at the start, and in `config_now` at the stop. That
    /// file may be in no commit.
    pub config_then: Option<String>,
    pub config_now: Option<String>,
    /// The commits at which each of the last turns with a verdict began and ended, oldest first.
    pub earlier_turns: Vec<(CommitId, CommitId)>,
    /// The tree at the stop, if the turn did nothing but undo the newest of those turns.
    pub tree_of_an_undo: Option<String>,
}

impl AuditOptions {
    pub fn old_failure_policy(&self) -> OldFailurePolicy {
        let kind = ReasonKind::OldFailures;
        if self.acceptance.waivers.allow(kind.as_str()) {
            OldFailurePolicy::AllowAll
        } else {
            self.old_failures.clone()
        }
    }
}

impl GateOptions {
    /// `--gate-timeout` also bounds each call of git that runs the user's hooks, filters or signer.
    pub fn git_timeout(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS)).ok()
    }
}
