//! Choosing the issue when a command names none.
//!
//! The hook records its work under this name, so every command that reads that work must choose the
//! same one.

use super::workspace::Workspace;
use crate::host::ancestry;
use crate::host::repository::Repository;
use crate::model::error::{Error, Result};

/// The issue that was typed, or else the one in `$LOOPDB_ISSUE`.
pub fn named(typed: Option<String>) -> Option<String> {
    let from_environment = || std::env::var("LOOPDB_ISSUE").ok();
    typed.or_else(|| from_environment().filter(|issue| !issue.is_empty()))
}

/// The issue of a checkout is the name of its `branch`. While HEAD is detached, it is the name of
/// the worktree.
pub(super) fn of_checkout(repository: &Repository, branch: Option<&str>) -> String {
    if let Some(branch) = branch {
        return branch.to_owned();
    }
    // Linked worktrees often have folders of the same name, but git gives each a name of its own.
    let is_linked = repository.git_dir != repository.common_dir;
    let folder = match &repository.worktree {
        Some(root) if !is_linked => root,
        _ => &repository.git_dir,
    };
    folder.file_name().map_or_else(
        || "worktree".to_owned(),
        |name| name.to_string_lossy().into_owned(),
    )
}

impl Workspace {
    /// The issue that was typed, or else the one that the hook would use in this checkout.
    pub fn issue_or_default(&self, typed: Option<String>) -> Result<String> {
        if let Some(issue) = named(typed) {
            return Ok(issue);
        }
        let repository = self.repository.as_ref().ok_or_else(|| {
            Error::input("no issue was given, and there is no git branch here to name one")
                .hint("give the issue, such as 42, or set LOOPDB_ISSUE")
        })?;
        let branch = ancestry::current_branch_or_failure(&repository.git)?;
        Ok(of_checkout(repository, branch.as_deref()))
    }
}
