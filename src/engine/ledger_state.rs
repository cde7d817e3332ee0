//! Finding the run that a new tick joins, or preparing a new run for it.

use std::path::Path;

use super::options::TickOptions;
use super::workspace::Workspace;
use crate::host::clock;
use crate::input::redact;
use crate::model::error::{Error, Result};
use crate::model::ledger::digest;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::{Run, RunHead};
use crate::model::time::{self, Time};
use crate::store::{Issue, Store};

/// The run that the caller asks for.
#[derive(Clone)]
pub struct RunTarget {
    pub issue: String,
    /// The value of `--run-id`.
    pub label: Option<String>,
    pub new_run: bool,
    /// Names one exact run, which may not be stored yet. A loop sets this, so that its ticks cannot
    /// go to a newer run.
    pub uid: Option<String>,
}

/// What the ledger holds for a [`RunTarget`] at one moment.
#[derive(Default)]
pub struct LedgerState {
    pub issue: Option<Issue>,
    /// The run that the target names. It is set even if `--new-run` asks for another.
    pub found: Option<Run>,
    /// The issue's newest run. It is set only if a new run is to begin, which links to it.
    pub newest: Option<Run>,
    begins_a_run: bool,
}

impl RunTarget {
    pub fn new(workspace: &Workspace, options: &TickOptions) -> Result<Self> {
        let issue = workspace.issue_key(&options.issue)?;
        // Runs are looked up by these names, so they cannot be stored redacted.
        for (what, name) in [
            ("the issue", Some(&issue)),
            ("--run-id", options.run_id.as_ref()),
        ] {
            if name.is_some_and(|name| redact::holds_an_escape_or_secret(name)) {
                return Err(Error::input(format!(
                    "{what} looks like a secret, and would be stored as it is"
                ))
                .hint("choose another name"));
            }
        }
        Ok(Self {
            issue,
            label: options.run_id.clone(),
            new_run: options.new_run,
            uid: None,
        })
    }
}

impl LedgerState {
    pub fn read(store: Option<&Store>, target: &RunTarget) -> Result<Self> {
        let Some(store) = store else {
            return Ok(Self::default());
        };
        let Some(issue) = store.issue(&target.issue)? else {
            return Ok(Self::default());
        };
        let found = match &target.uid {
            Some(uid) => store.run_by_uid(uid)?,
            None => store.newest_run(&issue, target.label.as_deref())?,
        };
        // No tick is ever added to a run that was imported from keel's ledger.
        let found = found.filter(|run| !run.is_imported());
        let begins_a_run = found.is_none() || target.new_run && target.uid.is_none();
        let newest = if begins_a_run {
            store.newest_run(&issue, None)?
        } else {
            None
        };
        Ok(Self {
            issue: Some(issue),
            found,
            newest,
            begins_a_run,
        })
    }

    /// The run that the tick joins. None if a new run is to begin.
    pub fn run(&self) -> Option<&Run> {
        self.found.as_ref().filter(|_| !self.begins_a_run)
    }

    /// The uid of the run that the tick joins, or a fresh one if a new run is to begin.
    pub fn uid_of_the_run(&self) -> Result<String> {
        self.run()
            .map_or_else(clock::new_uid, |run| Ok(run.head.uid.clone()))
    }

    /// Builds the head of a new run. The caller fills in the fingerprints and the start.
    pub fn head_of_a_new_run(
        &self,
        target: &RunTarget,
        policy: Policy,
        now: Time,
        order: i64,
        repository: Option<String>,
    ) -> Result<RunHead> {
        let uid = target.uid.clone().map_or_else(clock::new_uid, Ok)?;
        let previous = self.newest.as_ref();
        Ok(RunHead {
            issue: self
                .issue
                .as_ref()
                .map_or(&target.issue, |issue| &issue.key)
                .clone(),
            run_id: target.label.clone().unwrap_or_else(|| uid.clone()),
            uid,
            order,
            started_at: Some(time::stamp(now)),
            repository,
            policy,
            knobs: None,
            gate_plan: None,
            previous_uid: previous.map(|run| run.head.uid.clone()),
            previous_digest: previous.map(|run| run.summary.digest),
            record_sha256: None,
            record_implementer: None,
            record_pull_request: None,
            start_sha256: None,
            digest_version: digest::VERSION,
        })
    }

    /// Fails if two machines have both added to the run. `--require-sound` refuses such a run,
    /// because each side has spent the budget without knowing of the other's ticks.
    pub fn check_has_not_forked(&self, store: &Store) -> Result<()> {
        match self.run() {
            Some(run) if store.has_forked(run)? => Err(Error::refused(
                "this run has forked: another machine carried it on too, so it cannot get a sound verdict",
            )
            .hint("begin another run with --new-run")),
            _ => Ok(()),
        }
    }

    pub fn last_commit(&self) -> Option<&str> {
        self.run()?.summary.last_commit.as_deref()
    }

    pub fn last_tick(&self) -> i64 {
        self.issue.as_ref().map_or(0, |issue| issue.last_tick)
    }

    /// Fails unless `--outputs` may register `folder` for the tick with this `number`. `owner` is
    /// the issue that has registered the folder before.
    pub fn check_runner_tick(
        &self,
        folder: &Path,
        number: i64,
        owner: Option<Issue>,
    ) -> Result<()> {
        if let Some(owner) = owner.filter(|owner| {
            self.issue
                .as_ref()
                .is_none_or(|issue| issue.key != owner.key)
        }) {
            return Err(Error::refused(format!(
                "{} belongs to issue {}",
                folder.display(),
                owner.key
            ))
            .hint("give each issue a folder of its own"));
        }
        if number <= self.last_tick() {
            return Err(Error::refused(format!(
                "--tick {number} is not above the issue's last tick, {}",
                self.last_tick()
            ))
            .hint("tick numbers count across an issue's runs, and are never used again"));
        }
        Ok(())
    }
}
