//! Stopping the loop at `--max-cost` and `--max-issue-cost`, and warning where a cost is unknown.

use super::context::LoopContext;
use super::stop::Stop;
use crate::engine::ledger_state::LedgerState;
use crate::engine::open_reasons;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::usage::{StatedUsage, nanos};
use crate::model::setup::InteractiveAgent;
use crate::render::answer::Answer;

/// Gives the stop, if the run or its issue has cost as much as its cap allows.
pub fn reached(context: &LoopContext, run: &Run) -> Result<Option<Stop>> {
    warn_of_unknown_cost(context, run);
    let limit = context.options.max_cost_usd.map(nanos);
    match run.summary.spent.cost_nano_usd.zip(limit) {
        Some((spent, limit)) if spent >= limit => Ok(Some(Stop::MaxCost { spent, limit })),
        _ => reached_by_the_issue(context),
    }
}

/// If earlier runs have used up the issue's cap, no new run begins. The answer is then about the issue's newest tick.
pub fn reached_before_the_run(context: &LoopContext) -> Result<Option<(Answer, Stop)>> {
    let Some(stop) = reached_by_the_issue(context)? else {
        return Ok(None);
    };
    let store = context.workspace.store()?;
    let state = LedgerState::read(Some(&store), &context.plan.target)?;
    let has_begun = state.run().is_some_and(|run| run.summary.tick_count > 0);
    let Some(issue) = state.issue.filter(|_| !has_begun) else {
        return Ok(None);
    };
    let gates = context.plan.gates.source();
    let Some((run, tick)) = store.newest_tick(&issue)? else {
        return Ok(None);
    };
    let answer = Answer {
        open: open_reasons::as_recorded_for(&store, &run)?,
        run,
        tick,
        brief: None,
        replayed: false,
        old_failures: Vec::new(),
        acceptance: context.options.tick.audit.acceptance.clone(),
        gates,
    };
    Ok(Some((answer, stop)))
}

fn reached_by_the_issue(context: &LoopContext) -> Result<Option<Stop>> {
    let Some(limit) = context.options.max_issue_cost_usd.map(nanos) else {
        return Ok(None);
    };
    let (spent, is_every_cost_known) = context
        .workspace
        .store()?
        .cost_of_issue(&context.plan.target.issue)?;
    if !is_every_cost_known {
        warn_that_ticks_are_not_counted(context, "--max-issue-cost");
    }
    Ok((spent > 0 && spent >= limit).then_some(Stop::MaxIssueCost { spent, limit }))
}

pub fn warn_of_unknown_cost(context: &LoopContext, run: &Run) {
    let options = context.options;
    for (flag, cap) in [
        ("--max-cost", options.max_cost_usd),
        ("--max-issue-cost", options.max_issue_cost_usd),
    ] {
        if cap.is_some() && run.summary.costed_ticks < run.summary.tick_count {
            warn_that_ticks_are_not_counted(context, flag);
        }
    }
}

/// Warns if the agent or the reviewer states no cost. A tick's cost is the sum of both, so it looks known even if only
/// one of them states any.
pub fn warn_of_partial_cost(context: &LoopContext, agents_usage: Option<&StatedUsage>) {
    let options = context.options;
    let of_the_start = || context.plan.start.as_ref()?.start.rules.reviewer.as_ref();
    let reviewer = options.tick.audit.reviewer.as_ref().or_else(of_the_start);
    let has_a_cap = options
        .max_cost_usd
        .or(options.max_issue_cost_usd)
        .is_some();
    let Some(reviewer) = reviewer.filter(|_| has_a_cap) else {
        return;
    };
    let warn = |who: &str| {
        context.workspace.warn(&format!(
            "{who} states no cost, so the caps on cost do not count it"
        ))
    };
    if agents_usage.is_none_or(|stated| stated.usage.spent.cost_nano_usd.is_none()) {
        warn("the agent");
    }
    if matches!(
        reviewer.parse(),
        Ok(InteractiveAgent::Codex | InteractiveAgent::Gemini)
    ) {
        warn("the reviewer");
    }
}

fn warn_that_ticks_are_not_counted(context: &LoopContext, flag: &str) {
    context.workspace.warn(&format!(
        "{flag} does not count every call of the agent, since the cost of some is unknown"
    ));
}
