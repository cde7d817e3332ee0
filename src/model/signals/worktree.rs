//! Signals that the gates did not see just the recorded commit.

use super::{Finding, Scene};
use crate::model::text::{short_commit, some_of};

pub fn dirty(scene: &Scene) -> Vec<Finding> {
    let (Some(commit), false) = (&scene.tick.commit, scene.worktree.modified.is_empty()) else { return Vec::new() };
    let files = some_of(&scene.worktree.modified, 3);
    vec![Finding::general(format!("tracked files differed from {}: {files}", short_commit(commit)))]
}

pub fn untracked(scene: &Scene) -> Vec<Finding> {
    if scene.worktree.untracked.is_empty() {
        return Vec::new();
    }
    vec![Finding::general(format!("not in the commit: {}", some_of(&scene.worktree.untracked, 3)))]
}
