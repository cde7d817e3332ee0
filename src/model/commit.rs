//! The id of a commit, and how a snapshot is told from a commit that somebody made.

use serde::{Deserialize, Serialize};

pub const SNAPSHOT_SUBJECT: &str = "The worktree, with what was not committed";
const SNAPSHOT_AUTHOR: &str = "loopdb <loopdb@localhost>";

/// Whether the commit with this author and subject is one that loopdb made to judge uncommitted work.
pub fn is_snapshot(author: &str, subject: &str) -> bool {
    author == SNAPSHOT_AUTHOR && subject == SNAPSHOT_SUBJECT
}

/// A commit's id. It is the full id if git resolved it. An id that was only reported, as in keel's
/// ledger, may be abbreviated or may not be a commit's id at all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitId(String);

impl CommitId {
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }
}

impl std::ops::Deref for CommitId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for CommitId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}
