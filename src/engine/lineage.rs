//! Finding the commit at which a tick's changes begin, and the earlier runs whose work a run
//! continues.

use super::start::stored::start_of;
use super::workspace::Workspace;
use crate::host::git::is_object_id;
use crate::host::git_diff::{Changes, PendingDiff};
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::Store;

const MAX_PREDECESSORS: usize = 100;

/// The commit that the tick's patch applies to. None for a root commit, or if the ledger cannot
/// tell.
pub fn base_of(store: &Store, run: &Run, tick: &StoredTick) -> Result<Option<CommitId>> {
    if let Some(patch) = tick.facts.patch() {
        return Ok(patch.base.clone());
    }
    if let Some(previous) = store.commit_before(run, tick.position)? {
        return Ok(Some(previous));
    }
    let began_at = start_of(store, run)?.and_then(|start| start.run_began_at);
    Ok(began_at.or_else(|| parents(tick).next()))
}

/// The commit that the run's first patch applies to.
pub fn first_base(store: &Store, run: &Run) -> Result<Option<CommitId>> {
    store
        .first_tick_with_a_commit(run)?
        .map_or(Ok(None), |first| base_of(store, run, &first))
}

/// The earlier runs whose work `run` continues, the newest first. Each comes with the tick at which
/// the next run took over.
pub fn predecessors(store: &Store, run: &Run) -> Result<Vec<(Run, StoredTick)>> {
    let mut found: Vec<(Run, StoredTick)> = Vec::new();
    while found.len() < MAX_PREDECESSORS
        && let Some(next) = predecessor(store, found.last().map_or(run, |(run, _)| run))?
    {
        found.push(next);
    }
    Ok(found)
}

fn predecessor(store: &Store, run: &Run) -> Result<Option<(Run, StoredTick)>> {
    let (Some(previous), Some(first)) = (
        store.previous_run_with_a_commit(run)?,
        store.first_tick_with_a_commit(run)?,
    ) else {
        return Ok(None);
    };
    let (own, base) = (first.facts.commit.clone(), base_of(store, run, &first)?);
    for commit in own.into_iter().chain(base).chain(parents(&first)) {
        if let Some(tick) = store.newest_tick_at_commit(&previous, &commit)? {
            return Ok(Some((previous, tick)));
        }
    }
    Ok(None)
}

fn parents(tick: &StoredTick) -> impl Iterator<Item = CommitId> {
    tick.facts
        .git
        .iter()
        .flat_map(|git| git.parents.split_whitespace())
        .map(CommitId::new)
}

/// Asks git what changed between two commits. None if there is no repository, or it lacks one of
/// them.
pub fn changes_in_git(workspace: &Workspace, base: Option<&str>, commit: &str) -> Option<Changes> {
    let repository = workspace.repository.as_ref()?;
    if !base.into_iter().chain([commit]).all(is_object_id) {
        return None;
    }
    match base {
        Some(base) => PendingDiff::between(repository, base, commit)
            .changes(&workspace.warnings)
            .ok(),
        // The commit is no root: the shallow clone just lacks its parent.
        None if repository
            .shallow_boundary()
            .iter()
            .any(|id| id.starts_with(commit)) =>
        {
            None
        }
        None => {
            let pending = PendingDiff::of_commit(repository, commit);
            let (_, _, changes) = pending.commit(&workspace.warnings).ok()?;
            changes
        }
    }
}
