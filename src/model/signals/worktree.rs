//! Signals that the gates did not see just the recorded commit.

use super::{Finding, SignalContext};
use crate::model::text::{short_commit, some_of};

pub fn dirty(context: &SignalContext) -> Vec<Finding> {
    let (Some(commit), false) = (&context.tick.commit, context.worktree.modified.is_empty()) else { return Vec::new() };
    let files = some_of(&context.worktree.modified, 3);
    vec![Finding::general(format!("tracked files differed from {}: {files}", short_commit(commit)))]
}

pub fn untracked(context: &SignalContext) -> Vec<Finding> {
    if context.worktree.untracked.is_empty() {
        return Vec::new();
    }
    vec![Finding::general(format!("not in the commit: {}", some_of(&context.worktree.untracked, 3)))]
}
