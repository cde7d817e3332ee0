//! Building the brief for a run's next iteration from what the store holds.

use super::start::stored::{RunStart, start_of};
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::render::brief::{GateOutput, Printed, RedTick, Task};
use crate::render::{phrases, recap};
use crate::store::Store;

/// The run's title: the newest that was given at a tick, or else the one given at its start.
pub(super) fn title_of(store: &Store, run: &Run) -> Result<Option<String>> {
    match &run.summary.title {
        Some(title) => Ok(Some(title.clone())),
        None => Ok(start_of(store, run)?.and_then(|start| start.labels.title)),
    }
}

/// Builds the next brief. `title` is used only for the first one, since each later brief takes the
/// title of the tick that it quotes.
pub(super) fn for_the_next_iteration(
    store: &Store,
    run: &Run,
    task: &Task,
    title: Option<&str>,
) -> Result<String> {
    let (policy, summary) = (&run.head.policy, &run.summary);
    policy.check_has_briefs()?;
    if summary.last_iteration == 0 && !run.is_imported() {
        let found = RunStart::read(store, run)?;
        if let Some(found) = &found
            && let Some((earlier, tick)) = last_red_before(store, &found.start)?
        {
            return render_with_output(store, &earlier, &tick, None, |red| {
                task.first_after(policy, red, title)
            });
        }
        let baseline = found
            .as_ref()
            .and_then(|found| Some((found.start.baseline.as_ref()?, &found.output)));
        return Ok(task.first(run, title, baseline));
    }
    let is_open = summary.status == Some(Status::Continue) && !run.is_imported();
    let red = store
        .iteration(run, summary.last_iteration)?
        .filter(|_| is_open)
        .ok_or_else(|| no_next_iteration(run))?;
    brief_after(store, run, &red, task, None)
}

/// If `start` was inherited from an earlier run, finds the tick at which that run was last red.
/// None if the store no longer has it.
fn last_red_before(store: &Store, start: &Start) -> Result<Option<(Run, StoredTick)>> {
    let Some(uid) = start
        .earlier_work
        .as_ref()
        .and_then(|work| work.last_run.as_deref())
    else {
        return Ok(None);
    };
    let Some(run) = store.run_by_uid(uid)? else {
        return Ok(None);
    };
    let newest = [
        store.last_tick(&run)?,
        store.iteration(&run, run.summary.last_iteration)?,
    ];
    let red = newest
        .into_iter()
        .flatten()
        .find(|tick| tick.facts.gates.iter().any(|gate| gate.blocking()));
    Ok(red.map(|tick| (run, tick)))
}

/// The earlier iterations that the brief after `tick` sums up for the agent.
pub(super) fn iterations_before(store: &Store, run: &Run, tick: &Tick) -> Result<Vec<Tick>> {
    if !recap::follows(tick) {
        return Ok(Vec::new());
    }
    let most = recap::ITERATIONS_READ - usize::from(tick.iteration.is_some());
    store.iterations_below(run, tick.iteration.unwrap_or(i64::MAX), most)
}

pub(super) fn no_next_iteration(run: &Run) -> Error {
    let state = if run.is_imported() {
        "imported from keel's ledger"
    } else {
        run.status_word()
    };
    Error::refused(format!("there is no next iteration: the run is {state}"))
        .hint("only a run that is still open has a next brief; --new-run begins another run")
}

/// Builds the brief that follows `tick`. If the store has pruned the gates' output, `if_pruned` is
/// quoted in its place.
pub(super) fn brief_after(
    store: &Store,
    run: &Run,
    tick: &StoredTick,
    task: &Task,
    if_pruned: Option<Vec<&[String]>>,
) -> Result<String> {
    let title = store.title_at(run, tick)?;
    render_with_output(store, run, tick, if_pruned, |red| {
        task.next(&run.head.policy, red, title.as_deref())
    })
}

/// Reads the output and the earlier iterations that a brief says of `tick`, and passes them to
/// `render`.
fn render_with_output(
    store: &Store,
    run: &Run,
    tick: &StoredTick,
    if_pruned: Option<Vec<&[String]>>,
    render: impl FnOnce(&RedTick) -> String,
) -> Result<String> {
    let evidence = store.evidence(tick)?;
    let outputs = match &evidence {
        Some(gates) => Some(
            gates
                .iter()
                .map(|gate| GateOutput {
                    parts: &gate.output,
                    tests: &gate.failed_tests,
                })
                .collect(),
        ),
        None => if_pruned.map(|gates| {
            gates
                .into_iter()
                .map(|parts| GateOutput { parts, tests: &[] })
                .collect()
        }),
    };
    let printed = Printed {
        outputs,
        show_command: phrases::show_tick(run, tick.number),
    };
    Ok(render(&RedTick {
        tick: &tick.facts,
        printed,
        earlier_iterations: iterations_before(store, run, &tick.facts)?,
    }))
}
