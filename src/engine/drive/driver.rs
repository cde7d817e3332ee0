//! The loop. It keeps no state of its own: each round starts from the ledger, so a restart is just another round.

use super::context::LoopContext;
use super::options::LoopOptions;
use super::round::{self, Round};
use super::stop::Stop;
use super::{claim, committing, iteration, missing_program};
use crate::engine::events::Event;
use crate::engine::workspace::Workspace;
use crate::host::clock;
use crate::model::error::Result;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::usage::NANOS_PER_USD;
use crate::model::signals::SignalKind;
use crate::render::answer::Answer;

pub struct LoopEnd {
    pub last_answer: Answer,
    /// None if the gates decided.
    pub stop: Option<Stop>,
}

pub fn drive(workspace: &Workspace, options: &LoopOptions) -> Result<LoopEnd> {
    let mut context = LoopContext::new(workspace, options)?;
    // A clock that is set wrong should say so before the agent is paid for.
    clock::now()?;
    let watch = context.watch_filters();
    let _claims = claim::claim_the_run(&mut context)?;
    claim::begin_the_run(&context)?;
    drop(watch);
    loop {
        // Each round gives a filter that hung a new chance.
        let _watch = context.watch_filters();
        let mut round = Round::next(&context)?;
        if let Some(last) = round.last_answer.take()
            && let Some(stop) = cost_stop(&context, &last.run)
        {
            return Ok(LoopEnd { last_answer: last, stop: Some(stop) });
        }
        committing::check_can_go_on(&context, round.follows_a_refusal)?;
        workspace.store()?.check_is_writable(&context.target.issue)?;

        let (answer, stop) = iteration::iterate(&context, &round)?;
        workspace.tell(Event::TickRecorded(&answer));
        // Going on from a ledger that keeps starting afresh would never use up the budget.
        if answer.tick.facts.iteration.is_some_and(|recorded| recorded < round.iteration) {
            return Err(round::vanished());
        }
        let goes_on = answer.tick.facts.status == Some(Status::Continue);
        let stop = if goes_on { stop_after_a_red_iteration(&context, &answer)? } else { stop };
        if stop.is_some() || !goes_on {
            warn_of_unknown_cost(&context, &answer.run);
            return Ok(LoopEnd { last_answer: answer, stop });
        }
    }
}

fn stop_after_a_red_iteration(context: &LoopContext, answer: &Answer) -> Result<Option<Stop>> {
    let has_stalled = answer.tick.facts.signals.iter().any(|signal| signal.kind == SignalKind::Stalled);
    let stalled = (has_stalled && context.options.stop_on_stall).then_some(Stop::Stalled);
    Ok(missing_program::stop_for(context.workspace, &context.gates.root, answer)?.or(stalled))
}

fn cost_stop(context: &LoopContext, run: &Run) -> Option<Stop> {
    warn_of_unknown_cost(context, run);
    let limit = (context.options.max_cost_usd? * NANOS_PER_USD).round() as i64;
    run.summary.spent.cost_nano_usd.filter(|&spent| spent >= limit).map(|spent| Stop::MaxCost { spent, limit })
}

fn warn_of_unknown_cost(context: &LoopContext, run: &Run) {
    if context.options.max_cost_usd.is_some() && run.summary.costed_ticks < run.summary.tick_count {
        context.workspace.warn("the cost of some ticks is unknown, so --max-cost does not count them");
    }
}
