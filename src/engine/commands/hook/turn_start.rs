//! Finding the start that a turn's work is compared with.
//!
//! It is the worktree at the prompt, with two corrections. Earlier work that has had no verdict is taken out, so that
//! this turn answers for it too. Whatever git brought in during the turn is put in, so that a pull does not count as
//! work.
//!
//! Both corrections go file by file. If the result is a tree that the worktree never had, it becomes a new snapshot.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::state::{Moment, SeenWorktree, UnjudgedWork};
use super::worktree::HookedWorktree;
use crate::engine::worktree::view;
use crate::host::file_list::FileList;
use crate::host::file_merge::IncomingChange;
use crate::host::{ancestry, git_tree, upstream};
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::text::short_commit;

pub struct TurnStart {
    pub moment: Moment,
    /// The worktree at the prompt, with what git brought in. The run's first patch is taken from here.
    pub began_at: CommitId,
    /// The turns whose work lies between this start and the prompt.
    pub carried_turns: Vec<u64>,
    /// Whether the turn changed anything itself, beyond what git brought in.
    pub has_work: bool,
}

impl TurnStart {
    /// The start for a second or later try, whose run has its start already.
    pub fn unchanged(moment: &Moment) -> Self {
        Self {
            moment: moment.clone(),
            began_at: moment.seen.commit.clone(),
            carried_turns: Vec::new(),
            has_work: true,
        }
    }
}

pub fn find(
    worktree: &HookedWorktree,
    at_prompt: &Moment,
    earlier_work: &[UnjudgedWork],
    now: &SeenWorktree,
) -> Result<TurnStart> {
    let at_prompt = or_its_head_if_pruned(worktree, at_prompt, now)?;
    let moved = with_what_git_brought_in(worktree, &at_prompt, now)?;
    let has_work = moved.seen.tree != now.tree;
    let began_at = moved.seen.commit.clone();
    let (moment, carried_turns) = if has_work {
        without_unjudged_work(worktree, moved, earlier_work)?
    } else {
        (moved, Vec::new())
    };
    Ok(TurnStart {
        moment,
        began_at,
        carried_turns,
        has_work,
    })
}

/// Gives `moment`, or the commit beneath it if its snapshot is gone. No ref points to a snapshot, so `git gc` may
/// remove it.
fn or_its_head_if_pruned(
    worktree: &HookedWorktree,
    moment: &Moment,
    now: &SeenWorktree,
) -> Result<Moment> {
    if worktree.still_has(&moment.seen) {
        return Ok(moment.clone());
    }
    let is_there = |commit: &CommitId| worktree.has_commit(commit);
    let beneath = moment.seen.head.clone().filter(is_there);
    let kept = view::head_or_empty_commit(worktree.repository, beneath.or(now.head.clone()))?;
    worktree.workspace.warn(&format!(
        "this work is compared with the commit {}, because git has pruned loopdb's copy of what was uncommitted before it",
        short_commit(&kept)
    ));
    Ok(Moment {
        seen: worktree.clean_checkout_of(kept, now)?,
        ..moment.clone()
    })
}

/// Puts each file that the earlier work changed back as it was before, unless the person has since made it their own.
fn without_unjudged_work(
    worktree: &HookedWorktree,
    at_prompt: Moment,
    earlier_work: &[UnjudgedWork],
) -> Result<(Moment, Vec<u64>)> {
    let mut start = at_prompt.clone();
    let mut carried_turns = Vec::new();
    for work in earlier_work.iter().rev() {
        if !worktree.still_has(&work.from.seen) || !worktree.still_has(&work.to) {
            continue;
        }
        let before = with_what_git_brought_in(worktree, &work.from, &work.to)?;
        let is_uncommitted = work.to.head == at_prompt.seen.head;
        let seen = if work.to.tree == start.seen.tree {
            before.seen.clone()
        } else {
            let git = worktree.git();
            let (from, to) = (
                FileList::of(git, &before.seen.commit)?,
                FileList::of(git, &work.to.commit)?,
            );
            let mut files = FileList::of(git, &start.seen.commit)?;
            for path in from.differences_from(&to) {
                if is_uncommitted || files.agrees_with(&to, &path) {
                    files.take_from(&from, &path);
                }
            }
            snapshot_of(worktree, &files, &start.seen, (&from, &before.seen))?
        };
        if seen.tree == start.seen.tree {
            continue;
        }
        // Gates that the work itself has edited do not count, until someone commits them.
        let has_edited_the_config =
            before.seen.head == at_prompt.seen.head && changes_the_config(worktree, work)?;
        if has_edited_the_config {
            start.config = before.config;
        }
        start.hidden = before.hidden;
        start.seen = seen;
        carried_turns.push(work.turn);
    }
    Ok((start, carried_turns))
}

fn changes_the_config(worktree: &HookedWorktree, work: &UnjudgedWork) -> Result<bool> {
    let Some(config) = worktree.workspace.config_in_git() else {
        return Ok(false);
    };
    let changed = git_tree::changed_paths(worktree.git(), &work.from.seen.commit, &work.to.commit)?;
    Ok(changed.contains(&config))
}

/// Gives `before` as it would have been if the switch, pull or merge that led to `now` had come before the prompt.
fn with_what_git_brought_in(
    worktree: &HookedWorktree,
    before: &Moment,
    now: &SeenWorktree,
) -> Result<Moment> {
    let mut moment = before.clone();
    let Some((mut base, head)) = before.seen.head.clone().zip(now.head.as_ref()) else {
        return Ok(moment);
    };
    if base == *head {
        return Ok(moment);
    }
    let git = worktree.git();
    let known = [&before.branch_tips[..], std::slice::from_ref(&base)].concat();
    // After a switch, the turn began where the new branch stood at the prompt.
    if (now.branch.is_none() || now.branch != before.seen.branch)
        && let Some(stood_at) = ancestry::newest_held_by(git, &known, head)?
        && stood_at != base
    {
        moment = with_a_change_applied(worktree, moment, &base, &stood_at, now)?;
        base = stood_at;
    }
    for joined in upstream::heads_between(git, &base, head) {
        // A branch that the turn made itself, and then merged, is its own work.
        let is_from_elsewhere = ancestry::is_on_a_remote(git, &joined)
            || ancestry::newest_held_by(git, &known, &joined)?.as_ref() == Some(&joined);
        if is_from_elsewhere && let Some(fork) = ancestry::merge_base(git, &base, &joined)? {
            moment = with_a_change_applied(worktree, moment, &fork, &joined, now)?;
        }
    }
    Ok(moment)
}

/// Applies the change from the commit `from` to the commit `to`.
///
/// A file that `moment` had changed too is left as it is, unless the worktree `now` has it just as `to` does, or just as
/// git merges the two.
fn with_a_change_applied(
    worktree: &HookedWorktree,
    moment: Moment,
    from: &CommitId,
    to: &CommitId,
    now: &SeenWorktree,
) -> Result<Moment> {
    let git = worktree.git();
    let arrived = worktree.clean_checkout_of(to.clone(), now)?;
    let (old, new) = (FileList::of(git, from)?, FileList::of(git, to)?);
    let mut files = FileList::of(git, &moment.seen.commit)?;
    let at_the_end = FileList::of(git, &now.commit)?;
    let (taken, changed_by_both): (BTreeSet<PathBuf>, BTreeSet<PathBuf>) = old
        .differences_from(&new)
        .into_iter()
        .partition(|path| files.agrees_with(&old, path) || at_the_end.agrees_with(&new, path));
    let incoming = IncomingChange { git, from, to };
    for path in &changed_by_both {
        if incoming.explains(&path.to_string_lossy(), &moment.seen.commit, &now.commit) {
            files.take_from(&at_the_end, path);
        }
    }
    for path in &taken {
        files.take_from(&new, path);
    }
    // After a switch to a clean checkout, what was uncommitted has stayed behind, in a commit or a stash.
    let seen = if now.tree == arrived.tree && now.branch != moment.seen.branch {
        arrived
    } else {
        snapshot_of(worktree, &files, &arrived, (&new, &arrived))?
    };
    let config_path = worktree.workspace.config_in_git().map(PathBuf::from);
    let config = if config_path.is_some_and(|path| taken.contains(&path)) {
        worktree.config_text_at(to)?
    } else {
        moment.config
    };
    Ok(Moment {
        seen,
        config,
        ..moment
    })
}

/// Makes a snapshot of `files` on the HEAD of `on_top_of`. If `known` is a worktree with just those files, that is used
/// instead.
fn snapshot_of(
    worktree: &HookedWorktree,
    files: &FileList,
    on_top_of: &SeenWorktree,
    (known_files, known): (&FileList, &SeenWorktree),
) -> Result<SeenWorktree> {
    if files == known_files {
        return Ok(known.clone());
    }
    let (commit, tree) = files.commit(worktree.git(), on_top_of.head.as_deref())?;
    let is_dirty = on_top_of.head_tree.as_ref() != Some(&tree);
    Ok(SeenWorktree {
        commit: on_top_of
            .head
            .clone()
            .filter(|_| !is_dirty)
            .unwrap_or(commit),
        tree,
        is_dirty,
        fingerprint: None,
        ..on_top_of.clone()
    })
}
