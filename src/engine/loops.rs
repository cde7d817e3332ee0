//! Listing the loops that `loopdb run` or the hook is driving, and those that were interrupted.
//! Nothing here writes.

use super::ledger_state::{LedgerState, RunTarget};
use super::start::stored::start_of;
use super::workspace::Workspace;
use crate::host::clock;
use crate::model::error::Result;
use crate::model::ledger::activity::{LoopState, LoopStates, PhaseNote, SeenLoop};
use crate::model::ledger::run::{Run, RunHead};
use crate::render::status::LoopStatus;
use crate::store::Store;
use crate::store::loops;

/// Which runs are running or interrupted, for `list`, `history` and `report`. If the loops' folder
/// cannot be read, it counts as empty, so that those commands still work.
pub(super) fn states(workspace: &Workspace) -> LoopStates {
    LoopStates::new(seen(workspace).unwrap_or_default())
}

/// A hook that was killed is left out. There is nothing to resume, since the next stop judges its
/// work.
fn seen(workspace: &Workspace) -> Result<Vec<SeenLoop>> {
    let mut seen = loops::seen(&workspace.store_folder)?;
    seen.retain(|seen| seen.state == LoopState::Running || seen.note.hook_policy.is_none());
    Ok(seen)
}

/// Lists the loops of one issue or of all, oldest first.
pub fn listed(workspace: &Workspace, issue: Option<&str>) -> Result<Vec<LoopStatus>> {
    let key = issue.map(|typed| workspace.issue_key(typed)).transpose()?;
    // A run is stored before its loop is shown. Reading the ledger second therefore finds every
    // run.
    let mut seen = seen(workspace)?;
    seen.retain(|seen| {
        key.as_ref()
            .is_none_or(|key| key.eq_ignore_ascii_case(&seen.note.issue))
    });
    let mut listed = Vec::new();
    workspace.read_store_if_any(|store| {
        for seen in seen {
            let run = match store.run_by_uid(&seen.note.uid)? {
                Some(run) => Some(run).filter(|run| !run.has_ended()),
                None => unstored_run_of_the_hook(&seen.note)?,
            };
            if let Some(run) = run
                && (seen.state == LoopState::Running || !is_superseded(store, &run)?)
            {
                listed.push(LoopStatus { run, seen });
            }
        }
        Ok(())
    })?;
    listed.sort_by_key(|listed| listed.run.head.order);
    Ok(listed)
}

/// The hook stores a run only with its first tick. Until then, this stands in for that run. None if
/// the loop is not the hook's.
fn unstored_run_of_the_hook(note: &PhaseNote) -> Result<Option<Run>> {
    let Some(policy) = note.hook_policy.clone() else {
        return Ok(None);
    };
    let target = RunTarget {
        issue: note.issue.clone(),
        label: None,
        new_run: true,
        uid: Some(note.uid.clone()),
    };
    let head =
        LedgerState::default().head_of_a_new_run(&target, policy, clock::now()?, i64::MAX, None)?;
    Ok(Some(Run::begin(head)))
}

/// Whether a later run has replaced this one: it has the same label, or it has none and is on the
/// same branch.
fn is_superseded(store: &Store, run: &Run) -> Result<bool> {
    let Some(issue) = store.issue(&run.head.issue)? else {
        return Ok(false);
    };
    let branch_of = |run: &Run| -> Result<Option<String>> {
        let at_start = start_of(store, run)?.and_then(|start| start.branch);
        Ok(run.summary.branch.clone().or(at_start))
    };
    let (branch, mut has_a_successor) = (branch_of(run)?, false);
    store.each_run(Some(&issue), |other| {
        let RunHead {
            order, run_id, uid, ..
        } = &other.head;
        if *order > run.head.order {
            // A run without a label uses its uid as its `run_id`.
            has_a_successor |=
                *run_id == run.head.run_id || (run_id == uid && branch_of(&other)? == branch);
        }
        Ok(())
    })?;
    Ok(has_a_successor)
}
