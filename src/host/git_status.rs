//! What `git status` says of a worktree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::git::{Git, GitFailure, RunningGit};

#[derive(Debug, Default, PartialEq)]
pub struct WorktreeStatus {
    /// None before the first commit.
    pub head: Option<String>,
    /// None when HEAD is detached.
    pub branch: Option<String>,
    pub entries: Vec<StatusEntry>,
}

#[derive(Debug, PartialEq)]
pub struct StatusEntry {
    /// From the worktree's root.
    pub path: PathBuf,
    pub tracked: bool,
    pub staged: bool,
    pub unstaged: bool,
}

pub struct PendingStatus(RunningGit);

impl WorktreeStatus {
    pub fn start(git: &Git) -> PendingStatus {
        PendingStatus(git.start(&[
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=untracked",
        ]))
    }
}

impl PendingStatus {
    pub fn finish(self) -> Result<WorktreeStatus, GitFailure> {
        let mut status = WorktreeStatus::default();
        for line in self.0.finish()?.split(|&byte| byte == 0) {
            let header = |name: &[u8], none: &str| {
                line.strip_prefix(name).map(|value| String::from_utf8_lossy(value).into_owned()).filter(|v| v != none)
            };
            status.head = status.head.or(header(b"# branch.oid ", "(initial)"));
            status.branch = status.branch.or(header(b"# branch.head ", "(detached)"));
            let (fields, staged, unstaged) = match line {
                [b'?', ..] => (2, false, true),
                [b'1', _, index, worktree, ..] => (9, *index != b'.', *worktree != b'.'),
                [b'u', ..] => (11, true, true),
                _ => continue,
            };
            let path = OsStr::from_bytes(line.splitn(fields, |&byte| byte == b' ').last().unwrap_or_default());
            status.entries.push(StatusEntry { path: path.into(), tracked: line[0] != b'?', staged, unstaged });
        }
        Ok(status)
    }
}
