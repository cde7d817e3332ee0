//! Giving a green tick its verdict, under the lock, with what the ledger remembers against it.

use crate::engine::ledger_state::LedgerState;
use crate::engine::tick::request::TickRequest;
use crate::model::audit::carried::{self, Earlier};
use crate::model::audit::conclusion::{self, Examined};
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::signals::SignalKind;
use crate::store::Store;

/// Where a tick that is yet to be sealed stands in the ledger.
pub struct Surroundings<'a> {
    pub store: &'a Store,
    pub state: &'a LedgerState,
    /// Before the tick.
    pub run: &'a Run,
    /// The runs that led up to it without being done, newest first.
    pub unfinished_runs: &'a [Run],
    pub start: Option<&'a Start>,
}

pub fn give(request: &TickRequest, around: &Surroundings, tick: &mut Tick, mut examined: Examined) -> Result<()> {
    let Surroundings { store, state, run, start, .. } = *around;
    // `loopdb audit --base` trusts nothing that is stored.
    let stands_alone = request.options.audit.of_a_branch && request.options.audit.base.is_some();
    if tick.gates_ok() && !stands_alone {
        // Within a run, the signals compare one iteration with the next.
        let earlier_run =
            if run.summary.last_iteration > 0 { tick.step.as_ref().map(|_| run) } else { state.newest.as_ref() };
        let last_iteration =
            earlier_run.map(|it| store.iteration(it, it.summary.last_iteration)).transpose()?.flatten();
        let mut deletions = Vec::new();
        if !examined.has_baseline && tick.git.is_some() {
            for run in [run].into_iter().chain(around.unfinished_runs).filter(|run| run.summary.tick_count > 0) {
                deletions.extend(store.recent_signals(run, SignalKind::TestFileDeleted)?);
            }
            deletions.retain(|signal| signal.subject.as_deref().is_none_or(|path| is_absent(request, tick, path)));
        }
        let last_iteration = last_iteration.as_ref().map(|stored| &stored.facts);
        let earlier = Earlier { run, start, last_iteration, deletions: &deletions };
        examined.reasons.extend(carried::reasons(tick, &earlier, examined.has_baseline));
    }
    conclusion::conclude(tick, examined);
    Ok(())
}

fn is_absent(request: &TickRequest, tick: &Tick, path: &str) -> bool {
    let known = request.workspace.repository.as_ref().zip(tick.commit.as_deref());
    !known.is_some_and(|(repository, commit)| repository.git.has_file(commit, path))
}
