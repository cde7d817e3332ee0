//! What this process has learnt about commits. A commit never changes, so git need not be asked for it twice.
//!
//! None of this says that git still has the commit.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::git::Git;
use crate::model::error::Result;

/// The keys of both maps are commits' full ids.
struct KnownCommits {
    trees: BTreeMap<String, String>,
    parents_of_snapshots: BTreeMap<String, String>,
}

fn known() -> MutexGuard<'static, KnownCommits> {
    static KNOWN: Mutex<KnownCommits> = Mutex::new(KnownCommits {
        trees: BTreeMap::new(),
        parents_of_snapshots: BTreeMap::new(),
    });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the tree of `commit`, which must be a full id.
pub fn tree_of(git: &Git, commit: &str) -> Result<String> {
    if let Some(tree) = known().trees.get(commit) {
        return Ok(tree.clone());
    }
    let name = format!("{commit}^{{tree}}");
    let tree = git.text(&["rev-parse", "--verify", "--end-of-options", &name])?;
    remember_tree(commit, &tree);
    Ok(tree)
}

pub fn remember_tree(commit: &str, tree: &str) {
    known().trees.insert(commit.to_owned(), tree.to_owned());
}

pub fn remember_snapshot(snapshot: &str, parent: &str) {
    let (snapshot, parent) = (snapshot.to_owned(), parent.to_owned());
    known().parents_of_snapshots.insert(snapshot, parent);
}

/// Gives the parent of `commit`, if that is known to be a snapshot with a parent.
pub fn parent_of_snapshot(commit: &str) -> Option<String> {
    known().parents_of_snapshots.get(commit).cloned()
}
