//! What a worktree holds that a clone of its HEAD would not. That is more than `git status` shows.
//!
//! With no submodules and no masked files it takes one process.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::git::{Git, GitFailure};
use super::git_status::{PendingStatus, StatusEntry, WorktreeStatus, is_embedded_repository};
use super::index::{IndexEntry, MaskedEntries};
use super::repository::Repository;
use super::{paths, submodule};
use crate::ecosystem::scratch::is_build_output;

/// How a worktree differs from its HEAD. Paths are relative to the worktree's root, and they include those in
/// submodules.
#[derive(Clone, Default)]
pub struct WorktreeSurvey {
    /// This is `None` before the first commit.
    pub head: Option<String>,
    /// This is `None` when HEAD is detached.
    pub branch: Option<String>,
    /// The entries that `git status` itself shows, which are the changes that a commit here could take. A submodule is
    /// a single entry, and the files that git has been told not to look at are missing.
    pub listed: Vec<StatusEntry>,
    /// The tracked files that differ from HEAD.
    pub modified: BTreeSet<PathBuf>,
    /// Those of `modified` that are in the index and not in HEAD.
    pub added: BTreeSet<PathBuf>,
    pub untracked: Vec<PathBuf>,
    /// Repositories in the index that `.gitmodules` gives no URL.
    pub embedded: Vec<PathBuf>,
    /// Submodules at a commit that none of their remotes has.
    pub unpushed: Vec<PathBuf>,
    /// Other worktrees of this repository that lie in this one and are not ignored. They are not among `untracked`.
    pub inner_worktrees: Vec<PathBuf>,
    pub has_conflicts: bool,
    /// Whether the index has a submodule, or a file that git has been told not to look at.
    pub has_special_entries: bool,
}

/// A survey that git is still working on.
pub struct PendingSurvey<'a> {
    repository: &'a Repository,
    root: &'a Path,
    status: PendingStatus,
}

impl<'a> PendingSurvey<'a> {
    /// Starts a survey that does not search for untracked files, which is quicker.
    pub fn of_tracked_files(repository: &'a Repository, root: &'a Path) -> Self {
        Self::start_with(repository, root, WorktreeStatus::start_for_tracked_files)
    }

    pub fn start(repository: &'a Repository, root: &'a Path) -> Self {
        Self::start_with(repository, root, WorktreeStatus::start_outside_submodules)
    }

    fn start_with(
        repository: &'a Repository,
        root: &'a Path,
        ask: fn(&Git) -> PendingStatus,
    ) -> Self {
        let mut git = repository.git.clone();
        // Where names do differ by case, this setting would hide a new `A` beside `a`.
        if paths::tells_case_apart(root) {
            git = git.configured("core.ignoreCase=false");
        }
        if has_file_modes(repository)
            && repository
                .config
                .as_ref()
                .is_some_and(|config| config.sees_file_modes)
        {
            git = git.configured("core.fileMode=true");
        }
        Self {
            repository,
            root,
            status: ask(&git),
        }
    }

    /// Waits for the survey. With `compares_content`, one more process may run, to drop the files that differ only in
    /// converted line ends.
    pub fn finish(self, compares_content: bool) -> Result<WorktreeSurvey, GitFailure> {
        let Self {
            repository, root, ..
        } = self;
        // The index is read while git works.
        let entries = IndexEntry::beyond_status(repository);
        let (mut status, entries) = (self.status.finish()?, entries?);
        if compares_content {
            status.drop_unchanged_content(&repository.git)?;
        }
        let worktrees = std::cell::LazyCell::new(|| repository.inner_worktrees());
        let is_a_worktree = |entry: &StatusEntry| {
            is_embedded_repository(&entry.path) && worktrees.contains(&root.join(&entry.path))
        };
        let (inner_worktrees, listed): (Vec<_>, Vec<_>) =
            status.entries.into_iter().partition(is_a_worktree);
        let paths_where = |is_wanted: fn(&StatusEntry) -> bool| {
            let wanted = listed.iter().filter(move |entry| is_wanted(entry));
            wanted.map(|entry| entry.path.clone())
        };
        let mut survey = WorktreeSurvey {
            head: status.head,
            branch: status.branch,
            modified: paths_where(|entry| entry.tracked).collect(),
            added: paths_where(|entry| entry.tracked && entry.is_new).collect(),
            untracked: paths_where(|entry| !entry.tracked).collect(),
            listed,
            inner_worktrees: inner_worktrees.into_iter().map(|it| it.path).collect(),
            has_conflicts: status.has_conflicts,
            has_special_entries: entries.iter().any(IndexEntry::is_special),
            ..WorktreeSurvey::default()
        };
        survey
            .modified
            .extend(masked_changes(repository, root, &entries)?);
        if has_file_modes(repository) {
            let gained = entries
                .iter()
                .filter(|entry| entry.is_plain_file && is_executable(&root.join(&entry.path)));
            survey
                .modified
                .extend(gained.map(|entry| entry.path.clone()));
        }
        let declared = std::cell::LazyCell::new(|| submodule::declared(root));
        for entry in entries.iter().filter(|entry| entry.is_submodule) {
            let folder = root.join(&entry.path);
            if entry.is_checked_out_submodule(root) {
                survey.add_submodule(
                    &entry.path,
                    &folder,
                    declared.contains(&entry.path),
                    compares_content,
                )?;
            } else if std::fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some()) {
                // git does not look into the folder of a submodule that is not checked out.
                survey.untracked.push(entry.path.join(""));
            }
        }
        Ok(survey)
    }
}

impl WorktreeSurvey {
    /// What a new survey would show once every change has been committed as `head`, except for the untracked files
    /// that `stays_untracked` picks.
    pub fn once_committed(
        &self,
        head: Option<String>,
        stays_untracked: impl Fn(&Path) -> bool,
    ) -> Self {
        let mut after = Self {
            head,
            modified: BTreeSet::new(),
            added: BTreeSet::new(),
            ..self.clone()
        };
        after.listed.retain(|entry| stays_untracked(&entry.path));
        after.untracked.retain(|path| stays_untracked(path));
        after
    }

    /// Lists the submodule at `path` as edited, as `git status` does when it is allowed to look inside.
    fn list_as_edited(&mut self, path: &Path) {
        match self.listed.iter_mut().find(|entry| entry.path == path) {
            Some(entry) => entry.unstaged = true,
            None => self.listed.push(StatusEntry {
                path: path.to_owned(),
                tracked: true,
                is_new: false,
                staged: false,
                unstaged: true,
                is_only_edited: true,
            }),
        }
    }

    fn add_submodule(
        &mut self,
        path: &Path,
        folder: &Path,
        is_declared: bool,
        compares_content: bool,
    ) -> Result<(), GitFailure> {
        let repository = Repository::inner(folder);
        let inner = PendingSurvey::start(&repository, folder).finish(compares_content)?;
        if !is_declared {
            self.embedded.push(path.to_owned());
        } else if let Some(commit) = &inner.head
            && !submodule::is_pushed(&repository, commit)?
        {
            self.unpushed.push(path.to_owned());
        }
        if inner.listed.iter().any(|entry| entry.tracked) {
            self.list_as_edited(path);
        }
        let from_root = |inner: &PathBuf| path.join(inner);
        self.modified.extend(inner.modified.iter().map(from_root));
        self.added.extend(inner.added.iter().map(from_root));
        // A submodule is often someone else's, and does not ignore what this project's tools build in it.
        let written = inner
            .untracked
            .iter()
            .filter(|path| !is_build_output(&path.to_string_lossy()));
        self.untracked.extend(written.map(from_root));
        self.embedded.extend(inner.embedded.iter().map(from_root));
        self.unpushed.extend(inner.unpushed.iter().map(from_root));
        Ok(())
    }
}

/// The edits behind an assume-unchanged or skip-worktree bit.
fn masked_changes(
    repository: &Repository,
    root: &Path,
    entries: &[IndexEntry],
) -> Result<Vec<PathBuf>, GitFailure> {
    let is_sparse = repository
        .config
        .as_ref()
        .is_some_and(|config| config.is_sparse);
    let is_masked = |entry: &IndexEntry| {
        let is_left_out =
            is_sparse && entry.skip_worktree && root.join(&entry.path).symlink_metadata().is_err();
        (entry.assume_unchanged || entry.skip_worktree) && !is_left_out
    };
    if !entries.iter().any(is_masked) {
        return Ok(Vec::new());
    }
    let git = &repository.git;
    MaskedEntries::of(git, root, &IndexEntry::list(git)?).changed(git)
}

/// Whether the file system keeps the executable bit. Some show every file as executable.
fn has_file_modes(repository: &Repository) -> bool {
    !is_executable(&repository.git_dir.join("HEAD"))
}

fn is_executable(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
}
