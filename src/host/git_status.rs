//! What `git status` says of a worktree.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{Git, GitFailure, RunningGit, fields};

#[derive(Debug, Default, PartialEq)]
pub struct WorktreeStatus {
    /// This is `None` before the first commit.
    pub head: Option<String>,
    /// This is `None` when HEAD is detached.
    pub branch: Option<String>,
    pub entries: Vec<StatusEntry>,
    pub has_conflicts: bool,
}

/// A path that differs between HEAD, the index and the worktree.
#[derive(Clone, Debug, PartialEq)]
pub struct StatusEntry {
    /// The path is relative to the worktree's root.
    pub path: PathBuf,
    pub tracked: bool,
    /// Whether HEAD lacks it. It may be staged all the same.
    pub is_new: bool,
    pub staged: bool,
    pub unstaged: bool,
    /// Whether nothing is staged, and the file is still there.
    pub is_only_edited: bool,
}

/// Whether a path that `git status` lists is an untracked repository. git lists one as a folder, and everything else
/// file by file.
pub fn is_embedded_repository(listed: &Path) -> bool {
    listed.as_os_str().as_bytes().ends_with(b"/")
}

pub struct PendingStatus(RunningGit);

impl WorktreeStatus {
    /// Starts `git status`. It lists a submodule whose commit or tracked files differ.
    pub fn start(git: &Git) -> PendingStatus {
        Self::start_with(
            git,
            ["--ignore-submodules=untracked", "--untracked-files=all"],
        )
    }

    /// Starts a `git status` that does not look inside submodules. It lists one only if its commit differs.
    pub fn start_outside_submodules(git: &Git) -> PendingStatus {
        Self::start_with(git, ["--ignore-submodules=dirty", "--untracked-files=all"])
    }

    /// Works like [`Self::start_outside_submodules`], but does not search for untracked files.
    pub fn start_for_tracked_files(git: &Git) -> PendingStatus {
        Self::start_with(git, ["--ignore-submodules=dirty", "--untracked-files=no"])
    }

    fn start_with(git: &Git, scope: [&str; 2]) -> PendingStatus {
        let status = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
        ];
        PendingStatus(git.fetching().start(&[&status[..], &scope].concat()))
    }

    /// Drops the entries whose content has not really changed. `git status` lists any file whose size has changed, even
    /// if only in line ends that git converts.
    pub fn drop_unchanged_content(&mut self, git: &Git) -> Result<(), GitFailure> {
        if !self.entries.iter().any(|entry| entry.is_only_edited) {
            return Ok(());
        }
        let counting = [
            "diff-files",
            "-z",
            "--numstat",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=dirty",
        ];
        let counts = git.fetching().sparing_huge_files().output(&counting)?;
        let differing: HashSet<_> = fields(&counts)
            .filter_map(|line| line.splitn(3, |&b| b == b'\t').nth(2))
            .collect();
        self.entries.retain(|entry| {
            !entry.is_only_edited || differing.contains(entry.path.as_os_str().as_bytes())
        });
        Ok(())
    }
}

impl PendingStatus {
    pub fn finish(self) -> Result<WorktreeStatus, GitFailure> {
        let mut status = WorktreeStatus::default();
        for line in self.0.finish()?.split(|&byte| byte == 0) {
            let header = |name: &[u8], none: &str| {
                line.strip_prefix(name)
                    .map(|value| String::from_utf8_lossy(value).into_owned())
                    .filter(|v| v != none)
            };
            status.head = status.head.or(header(b"# branch.oid ", "(initial)"));
            status.branch = status.branch.or(header(b"# branch.head ", "(detached)"));
            status.has_conflicts |= line.starts_with(b"u ");
            let (columns, staged, unstaged) = match line {
                [b'?', ..] => (2, false, true),
                [b'1', _, index, worktree, ..] => (9, *index != b'.', *worktree != b'.'),
                [b'u', ..] => (11, true, true),
                _ => continue,
            };
            let path = OsStr::from_bytes(
                line.splitn(columns, |&byte| byte == b' ')
                    .last()
                    .unwrap_or_default(),
            );
            let (tracked, is_only_edited) = (line[0] != b'?', line.starts_with(b"1 .M"));
            status.entries.push(StatusEntry {
                path: path.into(),
                tracked,
                is_new: matches!(
                    line,
                    [b'?', ..] | [b'1', _, b'A', ..] | [b'1', _, _, b'A', ..]
                ),
                staged,
                unstaged,
                is_only_edited,
            });
        }
        Ok(status)
    }
}
