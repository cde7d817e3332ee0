//! Looking at the loops that `loopdb run` or the hook is driving, and those that died. It writes nothing.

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

/// For `list`, `history` and `report`. A folder that cannot be read counts as empty, so that they still work.
pub(super) fn states(workspace: &Workspace) -> LoopStates {
    LoopStates::new(seen(workspace).unwrap_or_default())
}

/// A hook that was killed is left out, since there is nothing to go on with: the next stop judges that work.
fn seen(workspace: &Workspace) -> Result<Vec<SeenLoop>> {
    let mut seen = loops::seen(&workspace.store_folder)?;
    seen.retain(|seen| seen.state == LoopState::Running || seen.note.hook_policy.is_none());
    Ok(seen)
}

/// The loops of one issue or of all, oldest first.
pub fn listed(workspace: &Workspace, issue: Option<&str>) -> Result<Vec<LoopStatus>> {
    let key = issue.map(|typed| workspace.issue_key(typed)).transpose()?;
    // A run is stored before its loop shows, so the ledger is read second.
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
                None => run_of_a_first_try(&seen.note)?,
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

/// The run that the hook is going to store with the tick that it is taking. None for any other loop.
fn run_of_a_first_try(note: &PhaseNote) -> Result<Option<Run>> {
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

/// Whether a later run has taken its label, or has begun with no label on its branch.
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
            // A run with no label has its uid for an id.
            has_a_successor |=
                *run_id == run.head.run_id || (run_id == uid && branch_of(&other)? == branch);
        }
        Ok(())
    })?;
    Ok(has_a_successor)
}
