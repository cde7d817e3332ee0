//! Which run a tick goes to, and where the ledger stands.

use std::path::Path;

use crate::cli::context::Context;
use crate::cli::flags::RunFlags;
use crate::cli::terminal::warn;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::ledger::policy::Knobs;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::render::brief::Task;
use crate::store::Store;
use crate::store::runs::Issue;

#[derive(Clone)]
pub struct Target {
    pub issue: String,
    pub label: Option<String>,
    pub new_run: bool,
    /// The very run, begun or not. A driver keeps to its own, whatever else is recorded meanwhile.
    pub uid: Option<String>,
}

#[derive(Default)]
pub struct LedgerState {
    pub issue: Option<Issue>,
    /// The run that the target names, even if another is to begin.
    pub found: Option<Run>,
    /// The issue's newest run, if another is to begin.
    pub newest: Option<Run>,
    begins_a_run: bool,
}

impl Target {
    pub fn new(context: &Context, issue: &str, flags: &RunFlags) -> Result<Self> {
        let issue = context.issue_key(issue)?;
        // These are looked up again, so they cannot be redacted.
        for (what, name) in [("the issue", Some(&issue)), ("--run-id", flags.run_id.as_ref())] {
            if name.is_some_and(|name| Redactor::default().clean(name) != *name) {
                return Err(Error::input(format!("{what} looks like a secret, and would be stored as it is"))
                    .hint("choose another name"));
            }
        }
        Ok(Self { issue, label: flags.run_id.clone(), new_run: flags.new_run, uid: None })
    }
}

impl LedgerState {
    pub fn read(store: Option<&Store>, target: &Target) -> Result<Self> {
        let Some((store, issue)) = store.zip(store.map(|store| store.issue(&target.issue)).transpose()?.flatten())
        else {
            return Ok(Self::default());
        };
        let found = match &target.uid {
            Some(uid) => store.run_by_uid(uid)?,
            None => store.newest_run(&issue, target.label.as_deref())?,
        };
        // keel's records are never extended.
        let found = found.filter(|run| !run.is_imported());
        let begins_a_run = found.is_none() || target.new_run && target.uid.is_none();
        let newest = if begins_a_run { store.newest_run(&issue, None)? } else { None };
        Ok(Self { issue: Some(issue), found, newest, begins_a_run })
    }

    /// The run to add to; none if one is to begin.
    pub fn run(&self) -> Option<&Run> {
        self.found.as_ref().filter(|_| !self.begins_a_run)
    }

    pub fn last_commit(&self) -> Option<&str> {
        self.run()?.summary.last_commit.as_deref()
    }

    pub fn last_tick(&self) -> i64 {
        self.issue.as_ref().map_or(0, |issue| issue.last_tick)
    }

    pub fn warn_of_changed_knobs(&self, knobs: &Knobs) {
        if self.run().is_some_and(|run| run.head.knobs != Some(knobs.fingerprint())) {
            warn("the config's knobs have changed since this run began, and are ignored: its policy is frozen");
        }
    }

    pub fn check_runner_tick(&self, folder: &Path, number: i64, owner: Option<Issue>) -> Result<()> {
        if let Some(owner) = owner.filter(|owner| self.issue.as_ref().is_none_or(|issue| issue.key != owner.key)) {
            return Err(Error::refused(format!("{} belongs to issue {}", folder.display(), owner.key))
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

/// The brief that followed `tick`, from the store. `if_pruned` is the same output from elsewhere, if there is any.
pub fn stored_brief(
    store: &Store,
    run: &Run,
    tick: &StoredTick,
    base: &Task,
    if_pruned: Option<Vec<&[String]>>,
) -> Result<String> {
    let evidence = store.evidence(tick)?;
    let outputs =
        evidence.as_ref().map(|gates| gates.iter().map(|gate| gate.output.as_slice()).collect()).or(if_pruned);
    Ok(base.next(&run.head.policy, &tick.facts, outputs.as_deref(), store.title_at(run, tick)?.as_deref()))
}
