//! The changes that a commit of the agent's work would take.

use std::collections::{BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::host::git_status::{StatusEntry, is_embedded_repository};
use crate::host::paths::OwnFiles;
use crate::host::survey::WorktreeSurvey;

/// The part of a survey that is the agent's work. Two states are equal if nobody touched the work in between.
#[derive(PartialEq)]
pub struct WorkState {
    /// This is `None` before the first commit.
    pub head: Option<String>,
    /// This is `None` when HEAD is detached.
    pub branch: Option<String>,
    pub(super) has_conflicts: bool,
    pub(super) changes: Vec<StatusEntry>,
    /// The size and modification time of each changed file, which show when an already edited file is edited again.
    stamps: Vec<Option<(u64, i64, i64)>>,
}

impl WorkState {
    /// Takes the changes in `survey` that are not to `own_files`.
    pub fn of(survey: &WorktreeSurvey, root: &Path, own_files: &OwnFiles) -> Self {
        let is_own = own_files.matcher(root);
        let mut changes = survey.listed.clone();
        changes.retain(|entry| !is_own(&entry.path));
        let stamp = |entry: &StatusEntry| {
            let file = root.join(&entry.path).symlink_metadata().ok()?;
            Some((file.size(), file.mtime(), file.mtime_nsec()))
        };
        Self {
            head: survey.head.clone(),
            branch: survey.branch.clone(),
            has_conflicts: survey.has_conflicts,
            stamps: changes.iter().map(stamp).collect(),
            changes,
        }
    }

    pub fn changed_paths(&self) -> BTreeSet<PathBuf> {
        self.changes.iter().map(|it| it.path.clone()).collect()
    }

    pub(super) fn has_unstaged_edits(&self) -> bool {
        self.changes
            .iter()
            .any(|entry| entry.tracked && entry.unstaged)
    }

    /// Whether a tracked file is changed that was still unchanged in the `earlier` state.
    pub(super) fn has_tracked_changes_beyond(&self, earlier: &Self) -> bool {
        let known: HashSet<_> = earlier.changes.iter().map(|entry| &entry.path).collect();
        self.changes
            .iter()
            .any(|entry| entry.tracked && !known.contains(&entry.path))
    }

    /// Lists the untracked git repositories inside the worktree.
    pub fn embedded_repositories(&self) -> Vec<String> {
        let embedded = self
            .changes
            .iter()
            .filter(|entry| is_embedded_repository(&entry.path));
        embedded
            .map(|entry| entry.path.to_string_lossy().into_owned())
            .collect()
    }
}
