//! What an agent left in the worktree, and committing it. This is the only code that changes a repository.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::git::{Git, GitFailure};
use super::git_status::{StatusEntry, WorktreeStatus};
use super::paths::OwnFiles;

/// The state of the work, apart from loopdb's own files. Two are equal if nothing was touched in between.
#[derive(PartialEq)]
pub struct Work {
    pub head: Option<String>,
    changes: Vec<StatusEntry>,
    /// Size and time of each changed file, since a file that was dirty already can change again.
    stamps: Vec<Option<(u64, i64, i64)>>,
}

impl Work {
    pub fn survey(git: &Git, root: &Path, own_files: &OwnFiles) -> Result<Self, GitFailure> {
        let WorktreeStatus { head, entries: mut changes, .. } = WorktreeStatus::start(git).finish()?;
        let is_own = own_files.matcher(root);
        changes.retain(|entry| !is_own(&entry.path));
        let stamp = |entry: &StatusEntry| {
            root.join(&entry.path).symlink_metadata().ok().map(|file| (file.size(), file.mtime(), file.mtime_nsec()))
        };
        Ok(Self { head, stamps: changes.iter().map(stamp).collect(), changes })
    }

    pub fn uncommitted(&self) -> Vec<String> {
        self.changes.iter().map(|entry| entry.path.to_string_lossy().into_owned()).collect()
    }
}

/// Commits every change but those to `own_files`. With nothing to commit it does nothing.
pub fn commit(git: &Git, root: &Path, own_files: &OwnFiles, subject: &str) -> Result<(), GitFailure> {
    let entries = WorktreeStatus::start(git).finish()?.entries;
    let is_own = own_files.matcher(root);
    let (own, work): (Vec<&StatusEntry>, Vec<&StatusEntry>) = entries.iter().partition(|entry| is_own(&entry.path));
    if work.is_empty() {
        return Ok(());
    }
    for_paths(git, &["reset", "--quiet"], own.into_iter().filter(|entry| entry.staged))?;
    for_paths(git, &["add", "--all"], work.into_iter().filter(|entry| entry.unstaged))?;
    // A change can undo a staged one, and leave nothing.
    if git.output(&["diff", "--cached", "--quiet", "--no-ext-diff"]).is_ok() {
        return Ok(());
    }
    let mut command = git.plain_command();
    command.args(["commit", "--quiet", "--file=-"]);
    Git::feed(command, subject.as_bytes()).map(drop)
}

fn for_paths<'a>(git: &Git, args: &[&str], entries: impl Iterator<Item = &'a StatusEntry>) -> Result<(), GitFailure> {
    let paths: Vec<u8> =
        entries.flat_map(|e| [b":(top,literal)", e.path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let mut command = git.plain_command();
    command.args(args).args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
    Git::feed(command, &paths).map(drop)
}
