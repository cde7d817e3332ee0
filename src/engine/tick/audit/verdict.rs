//! Giving a green tick its verdict under the lock, from the audit's findings and from earlier ticks.

use crate::engine::ledger_state::LedgerState;
use crate::engine::open_reasons::with_acceptances;
use crate::engine::tick::request::TickRequest;
use crate::model::audit::carried::{self, Earlier};
use crate::model::audit::conclusion::{self, Examined};
use crate::model::audit::standing;
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::findings::verdict::{Audit, ReasonKind};
use crate::model::gates::gate::GateRun;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::signals::{Signal, SignalKind};
use crate::store::Store;

/// What the ledger holds just before the tick.
pub struct VerdictContext<'a> {
    pub store: &'a Store,
    pub state: &'a LedgerState,
    /// The run as it was before the tick.
    pub run: &'a Run,
    /// The runs that led up to it without being done, newest first.
    pub unfinished_runs: &'a [Run],
    pub start: Option<&'a Start>,
}

pub fn give(
    request: &TickRequest,
    context: &VerdictContext,
    tick: &mut Tick,
    mut examined: Examined,
) -> Result<()> {
    // `loopdb audit --base` trusts nothing that is stored.
    let ignores_the_ledger = request.plan.options.audit.merge_base.is_some();
    if tick.gates_ok() && !ignores_the_ledger {
        let last_iteration = iteration_to_compare(context, tick)?;
        let deletions = if examined.has_baseline {
            Vec::new()
        } else {
            deleted_test_files(request, context, tick)?
        };
        let earlier = Earlier {
            run: context.run,
            start: context.start,
            last_iteration: last_iteration.as_ref(),
            deletions: &deletions,
        };
        examined
            .reasons
            .extend(carried::reasons(tick, &earlier, examined.has_baseline));
    }
    if !request.plan.audits(context.start) {
        // With no baseline, nothing says that there was any work to do.
        examined
            .reasons
            .retain(|reason| reason.kind != ReasonKind::NoChange);
    }
    // A turn runs the gates that the person had at the prompt, whatever earlier runs had.
    if context
        .start
        .is_some_and(|start| start.named_as.is_some() || start.is_a_turn)
    {
        examined.gates_set_anew = weakened_only_against_earlier_runs(context.run, tick);
    }
    conclusion::conclude(tick, examined);
    Ok(())
}

fn weakened_only_against_earlier_runs(run: &Run, tick: &Tick) -> Vec<String> {
    let in_this_run = run.summary.high_water.weakened_in(&tick.gates);
    let signals = tick
        .signals
        .iter()
        .filter(|signal| signal.kind == SignalKind::GateWeakened);
    let ids = signals.filter_map(|signal| signal.subject.clone());
    ids.filter(|id| in_this_run.iter().all(|(weakened, _)| weakened != id))
        .collect()
}

/// The gate that stands for the verdict of a green iteration, if one is due. When it is red, the agent is sent back.
pub fn gate_for(
    request: &TickRequest,
    context: &VerdictContext,
    tick: &Tick,
) -> Result<Option<GateRun>> {
    let acceptance = &request.plan.options.audit.acceptance;
    let Some((iteration, audit)) = tick.iteration.zip(tick.audit()) else {
        return Ok(None);
    };
    let is_audited = tick.was_compared_with_a_start() && request.plan.audits(context.start);
    if !is_audited && !acceptance.requires_sound() {
        return Ok(None);
    }
    let can_go_on =
        Status::when_red(iteration, context.run.head.policy.budget()) == Status::Continue;
    // A reason that a person has accepted sends nobody back.
    let own = standing::own_reasons(tick);
    let audit = audit.with_only(&with_acceptances(
        context.store,
        own,
        tick.tree(),
        request.trust(),
    )?);
    acceptance.gate_for(&audit, can_go_on, || audits_told_before(context, iteration))
}

/// The audits that the agent has already been sent back for.
fn audits_told_before(context: &VerdictContext, iteration: i64) -> Result<Vec<Audit>> {
    const MAX_ITERATIONS_READ: usize = 100;
    let (store, run) = (context.store, context.run);
    let mut earlier = Vec::new();
    if run.summary.tick_count > 0 {
        earlier = store.iterations_below(run, iteration, MAX_ITERATIONS_READ)?;
    }
    Ok(earlier.into_iter().filter_map(|tick| tick.audit).collect())
}

/// Finds the earlier iteration whose tests this tick is compared with. There is none for an iteration that follows
/// another of its run, since the signals compare those two already.
fn iteration_to_compare(context: &VerdictContext, tick: &Tick) -> Result<Option<Tick>> {
    let run = if context.run.summary.last_iteration == 0 {
        context.state.newest.as_ref()
    } else if tick.step.is_some() {
        Some(context.run)
    } else {
        None
    };
    let Some(run) = run else { return Ok(None) };
    Ok(context
        .store
        .iteration(run, run.summary.last_iteration)?
        .map(|stored| stored.facts))
}

/// The signals of the test files that earlier ticks deleted, and that this tick's commit still lacks.
fn deleted_test_files(
    request: &TickRequest,
    context: &VerdictContext,
    tick: &Tick,
) -> Result<Vec<Signal>> {
    let mut deletions = Vec::new();
    if tick.git.is_none() {
        return Ok(deletions);
    }
    for run in [context.run]
        .into_iter()
        .chain(context.unfinished_runs)
        .filter(|run| run.summary.tick_count > 0)
    {
        deletions.extend(
            context
                .store
                .recent_signals(run, SignalKind::TestFileDeleted)?,
        );
    }
    deletions.retain(|signal| {
        signal
            .subject
            .as_deref()
            .is_none_or(|path| is_absent(request, tick, path))
    });
    Ok(deletions)
}

fn is_absent(request: &TickRequest, tick: &Tick, path: &str) -> bool {
    let known = request
        .plan
        .workspace
        .repository
        .as_ref()
        .zip(tick.commit.as_deref());
    !known.is_some_and(|(repository, commit)| repository.git.has_file(commit, path))
}
