//! The plan of a run: its target, its gates, its rules and its start.
//!
//! `record`, `start`, `run`, `audit` and `hook` each resolve these once, and make their ticks from the result.

use std::cell::Cell;
use std::path::PathBuf;

use super::gates::plan::GatePlan;
use super::ledger_state::{LedgerState, RunTarget};
use super::options::{AuditWish, TickOptions};
use super::start::config::RulesInForce;
use super::start::find::{FoundStart, StartFinder};
use super::start::stored::RunStart;
use super::workspace::Workspace;
use crate::host::paths::OwnFiles;
use crate::input::config::Config;
use crate::input::redact::Redactor;
use crate::model::audit::rules::AuditRules;
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::gates::gate::GateRun;
use crate::model::ledger::admission::{Attempt, TickKind};
use crate::store::Store;

/// What a command knows before it has read the ledger.
pub struct PlanInputs<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a TickOptions,
    /// The config as it is now. The plan may take the gates and the audit rules from the start instead.
    pub config: &'a Config,
    pub target: RunTarget,
    /// The revision that holds the work. None stands for HEAD.
    pub revision: Option<&'a str>,
    /// The outcomes of gates that ran elsewhere.
    pub reported_gates: Vec<GateRun>,
    /// The files that the command line names, which are no part of the work.
    pub named_files: Vec<PathBuf>,
    /// True for `run`, which may be started again with other gates if it was cut off before its first tick.
    pub restarts_a_loop: bool,
}

/// Everything that a command's ticks have in common.
pub struct RunPlan<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a TickOptions,
    pub config: &'a Config,
    pub target: RunTarget,
    pub revision: Option<&'a str>,
    pub gates: GatePlan,
    /// The rules for a start that is noted from now on. A start that is already stored has its own.
    pub audit_rules: Option<AuditRules>,
    /// None until a start is noted. `record` without `start` or `--base` never notes one.
    pub start: Option<RunStart>,
    pub own_files: OwnFiles,
    /// The store that was opened for planning. It is kept so that the next step need not open it
    /// again.
    open_store: Cell<Option<Store>>,
}

impl<'a> PlanInputs<'a> {
    pub fn new(
        workspace: &'a Workspace,
        options: &'a TickOptions,
        config: &'a Config,
    ) -> Result<Self> {
        Ok(Self {
            workspace,
            options,
            config,
            target: RunTarget::new(workspace, options)?,
            revision: None,
            reported_gates: Vec::new(),
            named_files: Vec::new(),
            restarts_a_loop: false,
        })
    }

    pub fn resolve(self) -> Result<RunPlan<'a>> {
        let Self {
            workspace,
            options,
            config,
            revision,
            ..
        } = self;
        let store = workspace.store_if_any()?;
        let snapshot = store.as_ref().map(Store::snapshot).transpose()?;
        let state = LedgerState::read(store.as_ref(), &self.target)?;
        let finder = StartFinder {
            workspace,
            options,
            store: store.as_ref(),
            state: &state,
            revision,
        };
        let found = finder.find()?;
        drop(snapshot);

        let mut rules = RulesInForce::of(config);
        let runs_the_configs_gates =
            options.gates.commands.is_empty() && self.reported_gates.is_empty();
        match &found {
            FoundStart::Named(commit) => {
                rules.take_from_the_base(&finder, commit, runs_the_configs_gates)?
            }
            FoundStart::Recorded(found) => {
                let has_a_tick = state
                    .run()
                    .or(state.newest.as_ref())
                    .is_some_and(|run| run.summary.tick_count > 0);
                let is_audited = options
                    .audit
                    .wish
                    .leads_to_an_audit(config, Some(&found.start));
                if runs_the_configs_gates && is_audited && (has_a_tick || !self.restarts_a_loop) {
                    rules.put_back_gates(&finder, &found.start);
                }
            }
            FoundStart::None => {}
        }
        let gates = GatePlan::new(workspace, &rules.gates, options, self.reported_gates)?;
        let task_file = options.audit.task_file.as_ref().map(|task| &task.path);
        let mut plan = RunPlan {
            workspace,
            options,
            config,
            target: self.target,
            revision,
            own_files: workspace.own_files(
                self.named_files.iter().chain(task_file),
                gates.junit_patterns(),
            ),
            gates,
            audit_rules: rules.audit,
            start: None,
            open_store: Cell::new(store),
        };
        plan.start = plan.start_from(found);
        Ok(plan)
    }
}

impl RunPlan<'_> {
    /// Whether a green is to be audited. `start` is None if the run's start is yet to be noted.
    pub fn audits(&self, start: Option<&Start>) -> bool {
        self.options
            .audit
            .wish
            .leads_to_an_audit(self.config, start)
    }

    /// Makes a new redactor. Each tick needs its own, since it counts its redactions.
    pub fn redactor(&self) -> Redactor<'_> {
        Redactor::new(&self.config.redaction)
    }

    /// Describes a tick of this kind, so that the ledger can say whether it would take it.
    pub fn attempt(&self, kind: TickKind, wants_brief: bool) -> Attempt {
        Attempt {
            kind,
            policy: self.options.policy,
            knobs: self.config.knobs,
            config_gates: self.gates.config_gates(),
            wants_brief,
        }
    }

    /// Opens the store, if there is one yet. The caller must close it before any gate runs, since a
    /// gate may touch its files.
    pub fn open_store(&self) -> Result<Option<Store>> {
        match self.open_store.take() {
            Some(store) => Ok(Some(store)),
            None => self.workspace.store_if_any(),
        }
    }

    /// A loop calls this between its ticks, because the start has been stored since, and may have
    /// gained a baseline.
    pub fn read_the_start_again(&mut self, store: &Store, state: &LedgerState) -> Result<()> {
        let Self {
            workspace,
            options,
            revision,
            ..
        } = *self;
        let finder = StartFinder {
            workspace,
            options,
            store: Some(store),
            state,
            revision,
        };
        self.start = self.start_from(finder.find()?);
        Ok(())
    }

    fn start_from(&self, found: FoundStart) -> Option<RunStart> {
        match found {
            FoundStart::Recorded(found) => Some(*found),
            FoundStart::Named(commit) => Some(RunStart::new(Start::named(
                commit,
                self.options.audit.base.clone(),
                self.audit_rules.as_ref(),
                self.gates.fingerprint.clone(),
            ))),
            FoundStart::None => None,
        }
    }
}

impl AuditWish {
    /// The config cannot turn off an audit that has begun, since the agent could edit it. Only `--no-audit` can.
    fn leads_to_an_audit(self, config: &Config, start: Option<&Start>) -> bool {
        let has_begun = start.is_some_and(|start| start.is_audited);
        match self {
            Self::Asked => true,
            Self::UnlessTurnedOff => has_begun || !config.turns_audit_off,
            Self::IfConfigured => has_begun || config.audit.is_some(),
            Self::Declined => false,
        }
    }
}
