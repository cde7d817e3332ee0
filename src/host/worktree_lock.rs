//! The lock that keeps a second loop out of a worktree, where each would be judged on the other's work.

use std::fs::{File, TryLockError};

use super::repository::Repository;

/// The lock is held on the worktree's git folder itself, so it leaves no file, and no `--store` gets around it.
pub struct WorktreeLock {
    _folder: Option<File>,
}

impl WorktreeLock {
    /// Takes the lock, or gives `None` if another process holds it. On a file system that cannot lock a folder, nobody
    /// is kept out.
    pub fn take(repository: &Repository) -> Option<Self> {
        let folder = File::open(&repository.git_dir).ok();
        match folder.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Self { _folder: folder }),
        }
    }
}
