//! How an agent's work reaches the commit that the gates judge.

/// Who commits the work. This also decides what happens to huge files, and to the files that gates write.
#[derive(Clone, Copy, PartialEq)]
pub enum WorkKeeping {
    /// A loop of the user's own commits the work and calls `record`, which judges HEAD.
    CallersCommits,
    /// `run --auto-commit` commits the work, and HEAD is judged. Every new file is the agent's, so a huge one is committed
    /// too. Whatever stays uncommitted counts against a green.
    AutoCommit,
    /// Nobody has to commit, because a snapshot of the worktree is judged. Huge untracked files, and the new files that
    /// gates write, stay out of it.
    Snapshots,
}
