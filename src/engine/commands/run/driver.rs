//! The loop itself. It reads its progress from the ledger before each iteration, so a restart goes on like any other
//! iteration.

use super::context::{LoopContext, LoopOptions};
use super::iteration::{IterationEnd, Setback};
use super::round::{self, Round};
use super::stop::Stop;
use super::{claim, committing, cost_caps, iteration, waiting};
use crate::engine::events::Event;
use crate::engine::gates::missing_program::{self, MissingProgram};
use crate::engine::options::AuditWish;
use crate::engine::workspace::Workspace;
use crate::host::clock;
use crate::host::filter_watch::WatchGuard;
use crate::model::audit::old_failures::OldFailurePolicy;
use crate::model::error::{Error, Result};
use crate::model::ledger::decision::Status;
use crate::model::limits::WaitBudget;
use crate::model::signals::SignalKind;
use crate::render::answer::Answer;

/// How the loop ended.
pub struct LoopEnd {
    pub last_answer: Answer,
    /// This is `None` if the loop ended on a green, or because no iteration was left.
    pub stop: Option<Stop>,
}

/// Locks the worktree, claims the run, and iterates until the gates decide or something stops the loop.
pub fn drive(workspace: &Workspace, options: &LoopOptions) -> Result<LoopEnd> {
    if !options.tick.no_git {
        workspace.check_worktree_is_known()?;
    }
    let audit = &options.tick.audit;
    if audit.wish == AuditWish::Declined && audit.old_failure_policy() != OldFailurePolicy::Block {
        return Err(Error::input(
            "--allow old-failures cannot be used with --no-audit, because it is the audit that finds out which tests failed before this work",
        )
        .hint("leave out one of the two"));
    }
    let config = workspace.config()?;
    let mut context = LoopContext::new(workspace, options, &config)?;
    // Fail on a bad `LOOPDB_NOW` before the agent is paid for.
    clock::now()?;
    let watch = context.watch_filters();
    let _worktree_lock = workspace.keep_other_loops_out()?;
    let _claims = claim::claim_the_run(&mut context)?;
    let (activity, uid) = (
        &workspace.activity,
        context.plan.target.uid.as_deref().unwrap_or_default(),
    );
    activity.begin(
        &workspace.store_folder,
        &context.plan.target.issue,
        uid,
        &workspace.warnings,
    );
    let root = &context.plan.gates.root;
    if workspace.repository.is_some() && *root != workspace.directory {
        workspace.note(&format!(
            "the agent and the gates run at the root of the worktree, {}, and not in this folder",
            root.display()
        ));
    }
    let ended = begin_and_iterate(&mut context, watch);
    let last_words = match &ended {
        Ok(LoopEnd {
            stop: Some(stop), ..
        }) => stop.explain(),
        Ok(LoopEnd { last_answer, .. }) => last_answer.next_action(),
        Err(error) => format!("error: {}", error.message),
    };
    activity.remark(&context.plan.redactor().clean(&last_words));
    if ended.is_ok() {
        activity.finish()
    } else {
        activity.abandon()
    }
    ended
}

/// `watch` guards against a hanging git filter while the run begins. Each iteration then has a watch of its own.
fn begin_and_iterate(context: &mut LoopContext, watch: Option<WatchGuard>) -> Result<LoopEnd> {
    if let Some((last_answer, stop)) = cost_caps::reached_before_the_run(context)? {
        return Ok(LoopEnd {
            last_answer,
            stop: Some(stop),
        });
    }
    claim::begin_the_run(context)?;
    drop(watch);
    iterate_to_the_end(context)
}

fn iterate_to_the_end(context: &mut LoopContext) -> Result<LoopEnd> {
    let workspace = context.workspace;
    let mut wait_budget = WaitBudget::new(context.options.wait_on_limit.unwrap_or_default());
    // A red iteration ends with a scan of the worktree, which also tells how the next one begins.
    let mut work_after_the_last_iteration = None;
    loop {
        // A watch remembers a filter that hung, so each iteration gets a new one.
        let _watch = context.watch_filters();
        let mut round = Round::next(context)?;
        if let Some(last) = round.last_answer.take()
            && let Some(stop) = cost_caps::reached(context, &last.run)?
        {
            return Ok(LoopEnd {
                last_answer: last,
                stop: Some(stop),
            });
        }
        let before = work_after_the_last_iteration.take().or_else(|| {
            let view = context.read_the_worktree()?.ok()?;
            Some(view.work_state())
        });
        if let Some(work) = &before {
            committing::check_can_go_on(context, work, round.follows_a_refusal)?;
        }
        workspace
            .store()?
            .check_is_writable(&context.plan.target.issue)?;

        let IterationEnd {
            answer,
            setback,
            work_left,
        } = iteration::iterate(context, &round, before)?;
        work_after_the_last_iteration = work_left;
        workspace.tell(Event::TickRecorded(&answer));
        // A lower number means that the store was wiped. Going on would never use up the budget.
        if answer
            .tick
            .facts
            .iteration
            .is_some_and(|recorded| recorded < round.iteration)
        {
            return Err(round::vanished());
        }
        let is_decided = setback.is_none() && answer.tick.facts.status != Some(Status::Continue);
        let blocked = answer.tick.facts.blocked.clone();
        let stop = match setback {
            Some(Setback::Stop(stop)) => Some(stop),
            Some(Setback::Limit(limit)) => match cost_caps::reached(context, &answer.run)? {
                Some(stop) => Some(stop),
                None => waiting::wait(context, round.iteration, &limit, &mut wait_budget)?,
            },
            None if blocked.is_some() => blocked.map(|reason| Stop::AgentBlocked {
                reason,
                has_budget_left: !is_decided,
            }),
            None if is_decided => None,
            None => {
                wait_budget.reset_backoff();
                stop_after_a_red_iteration(context, &answer)?
            }
        };
        if is_decided || stop.is_some() {
            cost_caps::warn_of_unknown_cost(context, &answer.run);
            return Ok(LoopEnd {
                last_answer: answer,
                stop,
            });
        }
    }
}

fn stop_after_a_red_iteration(context: &LoopContext, answer: &Answer) -> Result<Option<Stop>> {
    if let Some(MissingProgram { gate, program }) =
        missing_program::find(context.workspace, &context.plan.gates.root, answer)?
    {
        return Ok(Some(Stop::GateMissing { gate, program }));
    }
    let has_stalled = answer
        .tick
        .facts
        .signals
        .iter()
        .any(|signal| signal.kind == SignalKind::Stalled);
    Ok((has_stalled && context.options.stop_on_stall).then_some(Stop::Stalled))
}
