//! The request for a tick, and whether the ledger admits it.

use std::cell::Cell;
use std::path::PathBuf;

use super::audit::head_start::HeadStart;
use super::redaction_drift;
use crate::engine::brief;
use crate::engine::brief_file::BriefFile;
use crate::engine::gates::plan::GatePlan;
use crate::engine::ledger_state::LedgerState;
use crate::engine::open_reasons::{self, Trust};
use crate::engine::plan::RunPlan;
use crate::engine::worktree::view::WorktreeView;
use crate::host::paths::OwnFiles;
use crate::host::survey::WorktreeSurvey;
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::ledger::admission::{self, Admission, Attempt, TickKind};
use crate::model::ledger::decision::Status;
use crate::model::ledger::retention::Bounds;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{AUDIT_STEP, StoredTick};
use crate::model::ledger::usage::StatedUsage;
use crate::render::answer::Answer;
use crate::render::brief::Task;
use crate::store::Store;

/// What one tick adds to the plan of its run. [`RunPlan::tick`] makes the plain one.
#[derive(Clone)]
pub struct TickRequest<'a> {
    pub plan: &'a RunPlan<'a>,
    pub redactor: &'a Redactor<'a>,
    pub kind: TickKind,
    /// These are the plan's gates, or no gates for a step that records a failure of the loop itself.
    pub gates: &'a GatePlan,
    /// The commit that the gates judge, or `None` for HEAD.
    pub revision: Option<&'a str>,
    /// The commit at which the work began, for a run that has no commit yet.
    pub began_at: Option<&'a str>,
    /// What differs from HEAD, if the caller has only just looked.
    pub survey: Option<&'a WorktreeSurvey>,
    /// The reading of the worktree from which the `revision` was made, if that is a snapshot.
    pub view: Option<&'a WorktreeView<'a>>,
    /// If the caller wants it, the scan that follows the last gate is left here, so that it need not scan again.
    pub survey_after_the_gates: Option<&'a Cell<Option<WorktreeSurvey>>>,
    pub own_files: &'a OwnFiles,
    pub usage: Option<StatedUsage>,
    /// The last thing that the agent said, not redacted. Only a closing `BLOCKED:` line is kept of it.
    pub final_message: Option<&'a str>,
    pub runner_tick: Option<RunnerTick>,
    /// With a task, a red iteration is answered with the next brief.
    pub task: Option<&'a Task>,
    pub brief_file: Option<&'a BriefFile>,
    /// How much evidence is kept. This is an error if the config cannot be read now. The tick is then recorded, and
    /// nothing is pruned.
    pub bounds: Result<Bounds>,
    /// The tick sets this itself, just before its gates run.
    pub head_start: HeadStart,
}

impl<'a> RunPlan<'a> {
    /// A tick that runs the plan's gates on the plan's revision.
    pub fn tick(&'a self, kind: TickKind, redactor: &'a Redactor<'a>) -> TickRequest<'a> {
        TickRequest {
            plan: self,
            redactor,
            kind,
            gates: &self.gates,
            revision: self.revision,
            began_at: None,
            survey: None,
            view: None,
            survey_after_the_gates: None,
            own_files: &self.own_files,
            usage: None,
            final_message: None,
            runner_tick: None,
            task: None,
            brief_file: None,
            bounds: Ok(self.config.bounds),
            head_start: HeadStart::default(),
        }
    }
}

/// The folder in which an outside runner keeps its tick files, and the number that it gives this tick.
#[derive(Clone)]
pub struct RunnerTick {
    pub folder: PathBuf,
    pub number: i64,
}

pub(super) enum LedgerReply {
    Admitted(Admission),
    /// The request is a retry, and this was its answer.
    AlreadyRecorded(Box<Answer>),
}

impl TickRequest<'_> {
    /// Describes the tick for the ledger's rules of admission.
    pub fn attempt(&self) -> Attempt {
        // The hook has no task, and quotes the gates' output as a brief does.
        let wants_brief = self.task.is_some() || self.plan.options.audit.noted_start.is_some();
        Attempt {
            config_gates: self.gates.config_gates(),
            ..self.plan.attempt(self.kind.clone(), wants_brief)
        }
    }

    /// `loopdb audit` takes nobody's word for it that a reason is settled, unless it was given in this store.
    pub(super) fn trust(&self) -> Trust {
        match &self.kind {
            TickKind::Step(label) if label == AUDIT_STEP => Trust::ThisStore,
            _ => Trust::WholeLedger,
        }
    }

    /// Asks whether the ledger takes the tick, or has it already. It fails if the ledger refuses it.
    pub(super) fn ask_the_ledger(
        &self,
        store: Option<&Store>,
        state: &LedgerState,
        commit: Option<&str>,
    ) -> Result<LedgerReply> {
        let mut is_taken = false;
        if let (Some(store), Some(run), &TickKind::Iteration(iteration)) =
            (store, &state.found, &self.kind)
            && let Some(stored) = store.iteration(run, iteration)?
        {
            if redaction_drift::is_retry(store, &stored, commit, self.gates, self.redactor)? {
                return Ok(LedgerReply::AlreadyRecorded(Box::new(
                    self.first_answer(store, run, stored)?,
                )));
            }
            is_taken = state.run().is_some();
        }
        let admission = admission::admit(&self.attempt(), state.run(), is_taken)?;
        if let Some(RunnerTick { folder, number }) = &self.runner_tick {
            let owner = match store {
                Some(store) => store.folder_owner(folder)?,
                None => None,
            };
            state.check_runner_tick(folder, *number, owner)?;
        }
        Ok(LedgerReply::Admitted(admission))
    }

    /// Makes the answer that a stored tick was given, for a caller who retries it.
    fn first_answer(&self, store: &Store, run: &Run, tick: StoredTick) -> Result<Answer> {
        let mut brief = None;
        if let Some(task) = self.task {
            run.head.policy.check_has_briefs()?;
            if tick.facts.status == Some(Status::Continue) {
                brief = Some(brief::brief_after(
                    store,
                    run,
                    &tick,
                    task,
                    self.gates.reported_outputs(),
                )?);
            }
        }

        Ok(Answer {
            run: run.clone(),
            open: open_reasons::as_recorded(store, &tick.facts, self.trust())?,
            tick,
            brief,
            replayed: true,
            old_failures: Vec::new(),
            acceptance: self.plan.options.audit.acceptance.clone(),
            gates: self.gates.source(),
        })
    }

    /// A retry writes nothing to the store, but it does write its brief.
    pub(super) fn answer_again(&self, answer: Answer) -> Result<Answer> {
        tracing::debug!(tick = answer.tick.number, "this was recorded before");
        if let (Some(file), Some(brief)) = (&self.brief_file, &answer.brief) {
            file.write(brief)?;
        }
        Ok(answer)
    }
}
