//! One iteration: call the agent, commit its work, run the gates, and record the tick.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::agent::{self, AgentOutcome, FailedCall};
use super::committing::{self, CommitOutcome, RefusedCommit};
use super::context::LoopContext;
use super::round::Round;
use super::stop::Stop;
use super::waiting::MetLimit;
use crate::engine::gates::plan::GatePlan;
use crate::engine::tick::of_the_worktree::{self, TakenTick};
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

/// What one call of the agent came to.
pub struct IterationEnd {
    pub answer: Answer,
    pub setback: Option<Setback>,
    /// The state of the work, if the worktree has only just been scanned.
    pub work_left: Option<WorkState>,
}

impl IterationEnd {
    fn set_back(answer: Answer, setback: Setback) -> Self {
        Self {
            answer,
            setback: Some(setback),
            work_left: None,
        }
    }
}

/// Calls the agent and records what came of it. `before` is the state of the work now, if git can tell.
pub fn iterate(
    context: &LoopContext,
    round: &Round,
    before: Option<WorkState>,
) -> Result<IterationEnd> {
    let redactor = &context.plan.redactor();
    // A later brief is kept with the tick that it quotes.
    let first_prompt = (round.iteration == 1)
        .then(|| capture::stage_text("first-prompt.md", &round.brief, redactor));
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
        .map_err(|error| call.record_the_cost(error))
}

/// A call of the agent that is over, and not yet in the ledger.
struct UnrecordedCall<'a> {
    context: &'a LoopContext<'a>,
    round: &'a Round,
    redactor: &'a Redactor<'a>,
    /// The state of the work before the call. This is `None` if git cannot tell.
    before: Option<WorkState>,
    usage: Option<StatedUsage>,
    /// The agent's final message, if it ends in a `BLOCKED:` line that is no echo of the brief.
    blocked_message: Option<String>,
    /// The logs and prompts that are stored with the tick.
    files: RefCell<Vec<StagedFile>>,
}

impl UnrecordedCall<'_> {
    /// Runs the gates on what the agent left, unless its call failed and left nothing, or is to be repeated after a
    /// wait.
    fn judge(&self, failure: Option<FailedCall>) -> Result<IterationEnd> {
        let view = self.context.read_the_worktree();
        let after = view.iter().flatten().next().map(WorktreeView::work_state);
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
            return Ok(IterationEnd::set_back(answer, Setback::Limit(limit)));
        }
        // A script may well exit with an error when it gives up. The gates then tell whether it had cause to.
        match failure.filter(|_| self.blocked_message.is_none()) {
            Some(failure) if self.before == after => {
                return self.stop_for_the_agent(&failure);
            }
            Some(failure) => self.warn(&format!(
                "the agent failed ({}), but left work to judge",
                failure.describe()
            )),
            None => {}
        }
        if let Some(work) = &after {
            self.warn_of_embedded_repositories(work);
        }
        match view {
            Some(view) if self.context.options.auto_commit => self.commit_and_run_the_gates(view),
            view => self.run_the_gates(self.ready_to_judge(view)),
        }
    }

    fn commit_and_run_the_gates(&self, view: Result<WorktreeView>) -> Result<IterationEnd> {
        let view = match view {
            Ok(view) => view,
            Err(error) => {
                let refused = committing::refusal_of_an_unreadable_worktree(
                    self.context,
                    error,
                    self.redactor,
                );
                return self.stop_for_the_commit(refused?);
            }
        };
        match self.commit(CommitScope::AllChanges, &view)? {
            CommitOutcome::Done(known) => self.run_the_gates(view.after_a_commit(known).ok()),
            CommitOutcome::Refused(refused) => self.stop_for_the_commit(refused),
        }
    }

    /// Takes the snapshot, if one is to be judged. It gives `None` without git or if git fails, and HEAD is then judged.
    fn ready_to_judge<'v>(
        &self,
        view: Option<Result<WorktreeView<'v>>>,
    ) -> Option<WorktreeView<'v>> {
        let view = view?.ok()?;
        if !self.context.options.auto_commit
            && let Err(error) = view.commit()
        {
            let message = format!("the gates judge HEAD without the uncommitted work: {error}");
            self.context.workspace.warn(&message);
            return None;
        }
        Some(view)
    }

    fn run_the_gates(&self, view: Option<WorktreeView>) -> Result<IterationEnd> {
        let context = self.context;
        let request = TickRequest {
            final_message: self.blocked_message.as_deref(),
            ..self.request(TickKind::NextIteration, &context.plan.gates)
        };
        let Some(mut view) = view else {
            return Ok(IterationEnd {
                answer: tick::take(&request, self.files.take())?,
                setback: None,
                work_left: None,
            });
        };
        // A commit hook may have written a file that must be left out.
        context.warn_of_left_out_files(&view);
        let mut refused_commit = None;
        let mut take_in_edits = |view: &mut WorktreeView| {
            if !context.options.auto_commit {
                self.warn("a gate edited the work, so the gates run again on what it left");
                return Ok(ControlFlow::Continue(()));
            }
            self.warn("a gate edited tracked files, so they are committed and the gates run again");
            match self.commit(CommitScope::TrackedFiles, view)? {
                CommitOutcome::Done(known) => *view = view.after_a_commit(known)?,
                CommitOutcome::Refused(refused) => {
                    refused_commit = Some(refused);
                    return Ok(ControlFlow::Break(()));
                }
            }
            context.workspace.activity.enter(LoopPhase::Gates);
            Ok(ControlFlow::Continue(()))
        };
        let taken = of_the_worktree::take(
            &request,
            &mut self.files.borrow_mut(),
            &mut view,
            &mut take_in_edits,
        );
        context.gate_output.replace(view.gate_output.clone());
        match taken? {
            Some(TakenTick {
                answer,
                is_view_current,
            }) => Ok(IterationEnd {
                answer,
                setback: None,
                work_left: is_view_current.then(|| view.work_state()),
            }),
            None => self.stop_for_the_commit(
                refused_commit.expect("only a refused commit keeps the gates from running again"),
            ),
        }
    }

    fn commit(&self, scope: CommitScope, view: &WorktreeView) -> Result<CommitOutcome> {
        let subject = &self.round.commit_subject;
        committing::commit(self.context, subject, scope, view, self.redactor)
    }

    fn stop_for_the_agent(&self, failure: &FailedCall) -> Result<IterationEnd> {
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
        let advice = failure.advice().to_owned();
        let stop = Stop::AgentFailed { cause, advice };
        Ok(IterationEnd::set_back(answer, Setback::Stop(stop)))
    }

    fn stop_for_the_commit(&self, refused: RefusedCommit) -> Result<IterationEnd> {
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
        Ok(IterationEnd::set_back(answer, Setback::Stop(stop)))
    }

    /// Records what the agent spent as a step, after an error or Ctrl-C. If that fails too, the error states the
    /// amount.
    fn record_the_cost(&self, error: Error) -> Error {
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
        match self.ready_to_judge(self.context.read_the_worktree()) {
            Some(view) => of_the_worktree::take_once(&request, self.files.take(), &view),
            None => tick::take(&request, self.files.take()),
        }
    }

    /// Makes the request for a tick. The caller takes that tick at once, so `status` shows the gates as running from
    /// here on.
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
