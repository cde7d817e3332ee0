//! One iteration: the agent's call, the commit, the gates and the tick.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::agent::{self, AgentOutcome, FailedCall};
use super::committing::{self, RefusedCommit};
use super::context::{LoopContext, WorkToCommit};
use super::round::Round;
use super::stop::Stop;
use super::waiting::MetLimit;
use crate::engine::gates::plan::GatePlan;
use crate::engine::tick::of_the_worktree;
use crate::engine::tick::request::TickRequest;
use crate::engine::worktree::view::WorktreeView;
use crate::engine::{capture, tick};
use crate::host::auto_commit::staging::CommitScope;
use crate::host::auto_commit::work::WorkState;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Kind, Result};
use crate::model::ledger::activity::LoopPhase;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::LoopFailure;
use crate::model::ledger::usage::StatedUsage;
use crate::model::ledger::way_out;
use crate::model::text::some_of;
use crate::render::answer::Answer;
use crate::render::phrases;
use crate::store::staging::StagedFile;

/// Why a call was recorded as a step, which spends no iteration.
pub enum Setback {
    Stop(Stop),
    Limit(MetLimit),
}

pub fn iterate(context: &LoopContext, round: &Round) -> Result<(Answer, Option<Setback>)> {
    let redactor = &context.plan.redactor();
    // A later brief is kept with the tick that it quotes.
    let first_prompt = (round.iteration == 1)
        .then(|| capture::stage_text("first-prompt.md", &round.brief, redactor));
    let before = context
        .work_to_commit()
        .and_then(Result::ok)
        .map(|work| work.state);
    let AgentOutcome {
        ending,
        report,
        log,
    } = agent::call(context, round, redactor)?;
    let files = RefCell::new([log].into_iter().chain(first_prompt).collect());
    let call = UnrecordedCall {
        context,
        round,
        redactor,
        before,
        usage: report.usage,
        blocked_message: report
            .final_message
            .filter(|message| way_out::blocked_reason(message, [round.brief.as_str()]).is_some()),
        files,
    };
    if !report.denied_tools.is_empty() {
        call.warn(&format!(
            "the agent was denied the use of {}; if the work needs that, grant the permission in --agent",
            some_of(&report.denied_tools, 5)
        ));
    }
    ending
        .and_then(|failure| call.judge(failure))
        .map_err(|error| call.keep_the_cost(error))
}

/// A call of the agent that is over, and not yet in the ledger.
struct UnrecordedCall<'a> {
    context: &'a LoopContext<'a>,
    round: &'a Round,
    redactor: &'a Redactor<'a>,
    before: Option<WorkState>,
    usage: Option<StatedUsage>,
    /// The agent's final message, if it ends in a `BLOCKED:` line that is no echo of the brief.
    blocked_message: Option<String>,
    /// To be kept with the tick.
    files: RefCell<Vec<StagedFile>>,
}

impl UnrecordedCall<'_> {
    fn judge(&self, failure: Option<FailedCall>) -> Result<(Answer, Option<Setback>)> {
        let after = self.context.work_to_commit().and_then(Result::ok);
        self.context.workspace.cancellation.check()?;
        let limit = failure
            .as_ref()
            .filter(|_| self.blocked_message.is_none())
            .filter(|_| self.context.options.wait_on_limit.is_some())
            .and_then(FailedCall::limit);
        if let Some(limit) = limit {
            // Any work that it left stays in the worktree, for the next call to finish.
            let answer = self.record(
                step(LoopFailure::LimitReached),
                &self.context.plan.gates.without_gates(),
            )?;
            return Ok((answer, Some(Setback::Limit(limit))));
        }
        // A script may well exit with an error when it gives up. The gates then tell whether it had cause to.
        match failure.filter(|_| self.blocked_message.is_none()) {
            Some(failure) if self.before.as_ref() == after.as_ref().map(|work| &work.state) => {
                return self.stop_for_the_agent(&failure);
            }
            Some(failure) => self.warn(&format!(
                "the agent failed ({}), but left work to judge",
                failure.describe()
            )),
            None => {}
        }
        if let Some(work) = &after {
            self.warn_of_embedded_repositories(&work.state);
        }
        match self.commit(CommitScope::AllChanges, after.as_ref())? {
            Some(refused) => self.stop_for_the_commit(refused),
            None => self.run_the_gates(),
        }
    }

    fn run_the_gates(&self) -> Result<(Answer, Option<Setback>)> {
        let context = self.context;
        let request = TickRequest {
            final_message: self.blocked_message.as_deref(),
            ..self.request(TickKind::NextIteration, &context.plan.gates)
        };
        let Some(mut view) = context.view() else {
            return Ok((tick::take(&request, self.files.take())?, None));
        };
        let mut refused_commit = None;
        let mut take_in_edits = |view: &mut WorktreeView| {
            if !context.options.auto_commit {
                self.warn("a gate edited the work, so the gates run again on what it left");
                return Ok(ControlFlow::Continue(()));
            }
            self.warn("a gate edited tracked files, so they are committed and the gates run again");
            refused_commit = self.commit(CommitScope::TrackedFiles, None)?;
            if refused_commit.is_some() {
                return Ok(ControlFlow::Break(()));
            }
            context.workspace.activity.enter(LoopPhase::Gates);
            *view = view.read_again()?;
            Ok(ControlFlow::Continue(()))
        };
        let answer = of_the_worktree::take(
            &request,
            &mut self.files.borrow_mut(),
            &mut view,
            context.judged_work(),
            &mut take_in_edits,
        );
        context.gate_output.replace(view.gate_output);
        match answer? {
            Some(answer) => Ok((answer, None)),
            None => self.stop_for_the_commit(
                refused_commit.expect("only a refused commit keeps the gates from running again"),
            ),
        }
    }

    fn commit(
        &self,
        scope: CommitScope,
        seen: Option<&WorkToCommit>,
    ) -> Result<Option<RefusedCommit>> {
        committing::commit(
            self.context,
            &self.round.commit_subject,
            scope,
            seen,
            self.redactor,
        )
    }

    fn stop_for_the_agent(&self, failure: &FailedCall) -> Result<(Answer, Option<Setback>)> {
        let work = if self.before.is_some() {
            "changed nothing"
        } else {
            "without git its work cannot be seen"
        };
        let cause = format!("the agent failed ({}), and {work}", failure.describe());
        let answer = self.record(
            step(LoopFailure::AgentFailed),
            &self.context.plan.gates.without_gates(),
        )?;
        Ok((
            answer,
            Some(Setback::Stop(Stop::AgentFailed {
                cause,
                advice: failure.advice().to_owned(),
            })),
        ))
    }

    fn stop_for_the_commit(&self, refused: RefusedCommit) -> Result<(Answer, Option<Setback>)> {
        let RefusedCommit {
            obstacle,
            printed,
            log,
        } = refused;
        self.files.borrow_mut().push(log);
        let answer = self.record(step(LoopFailure::CommitFailed), &self.context.plan.gates)?;
        let stop = Stop::CommitFailed {
            cause: obstacle.cause,
            advice: obstacle.advice,
            printed,
        };
        Ok((answer, Some(Setback::Stop(stop))))
    }

    /// After an error or Ctrl-C, what the agent spent is recorded as a step. Failing that, the error states it.
    fn keep_the_cost(&self, error: Error) -> Error {
        let Some(spent) = self
            .usage
            .as_ref()
            .and_then(|stated| phrases::spending(&stated.usage.spent))
        else {
            return error;
        };
        let context = self.context;
        let record = || {
            self.record(
                step(LoopFailure::Interrupted),
                &context.plan.gates.without_gates(),
            )
        };
        // After the store's own error the tick may be on the disk, and a step would count its cost twice.
        if error.kind != Kind::Store && context.workspace.cancellation.suspended_for(record).is_ok()
        {
            error.hint("what the agent spent is recorded, and the same command goes on from there")
        } else {
            error.hint(format!(
                "the agent's last call may be missing from the run's cost: it stated {spent}"
            ))
        }
    }

    /// Records a step. The gates run once, whatever they edit.
    fn record(&self, kind: TickKind, gates: &GatePlan) -> Result<Answer> {
        let request = self.request(kind, gates);
        match self.context.view() {
            Some(view) => of_the_worktree::take_once(
                &request,
                self.files.take(),
                &view,
                self.context.judged_work(),
            ),
            None => tick::take(&request, self.files.take()),
        }
    }

    /// The tick is taken at once, so the phase of its gates begins here.
    fn request<'r>(&'r self, kind: TickKind, gates: &'r GatePlan) -> TickRequest<'r> {
        let context = self.context;
        if gates.runs_commands() {
            context.workspace.activity.enter(LoopPhase::Gates);
        }
        TickRequest {
            gates,
            began_at: self.before.as_ref().and_then(|work| work.head.as_deref()),
            usage: self.usage.clone(),
            task: Some(&context.task),
            bounds: context.workspace.bounds(),
            ..context.plan.tick(kind, self.redactor)
        }
    }

    fn warn_of_embedded_repositories(&self, work: &WorkState) {
        let embedded = work.embedded_repositories();
        if !embedded.is_empty() {
            self.warn(&format!(
                "a git repository inside the worktree is not committed: {}; ignore it, or make it a submodule",
                some_of(embedded, 5)
            ));
        }
    }

    fn warn(&self, message: &str) {
        self.context
            .workspace
            .warn(&format!("iteration {}: {message}", self.round.iteration));
    }
}

fn step(failure: LoopFailure) -> TickKind {
    TickKind::Step(failure.as_str().to_owned())
}
