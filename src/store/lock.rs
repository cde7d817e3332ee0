//! The writers' lock, and the lock that lets one `run` drive a run.

use std::fs::{File, TryLockError};
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use rusqlite::Params;

use super::errors::{BUSY_HINT, on_disk};
use super::{Store, fault, open};
use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::warnings::Warn;

pub(super) const FILE: &str = "lock";
pub(super) const QUIET_WAIT: Duration = Duration::from_secs(1);
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(60);
pub(super) const WAITING: &str = "waiting for another process to release the store (up to 60 s)";

/// A store whose lock this process holds. Only this type can write.
pub struct Writer<'a> {
    store: &'a Store,
    pub(super) lock: File,
}

/// Writers keep a note in the lock file, so a new store must not take over somebody's file of that name.
pub(super) fn check_is_ours(folder: &Path) -> Result<()> {
    let path = folder.join(FILE);
    let is_taken = path.symlink_metadata().is_ok_and(|file| file.len() > 0 || !file.is_file());
    // Another process may have made the store by now, and the note is then its own.
    if is_taken && !folder.join(open::DATABASE).exists() {
        return Err(Error::store(format!("{} is not loopdb's, and a store needs that name", path.display()))
            .hint("give the store a folder of its own with --store DIR"));
    }
    Ok(())
}

/// Waits in the kernel's queue rather than polling, so that no writer starves and none wakes in vain.
pub(super) fn acquire(folder: &Path, warn: &Warn) -> Result<File> {
    let path = folder.join(FILE);
    let failed = on_disk("write to the store at", folder);
    let file = open::open_file(folder, &path, false).map_err(&failed)?;
    match file.try_lock() {
        Ok(()) => return Ok(file),
        Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        Err(TryLockError::WouldBlock) => {}
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| file)).is_ok()).map_err(&failed)?;
    let locked = receiver.recv_timeout(QUIET_WAIT).or_else(|_| {
        warn(WAITING);
        receiver.recv_timeout(LONGEST_WAIT - QUIET_WAIT)
    });
    locked.map_err(|_| Error::store("the store stayed locked for 60 s").hint(BUSY_HINT))?.map_err(failed)
}

impl Store {
    /// Takes the lock, upgrades an older store, and begins a transaction that is rolled back unless it is committed.
    pub fn lock(&self) -> Result<Writer<'_>> {
        let writer = self.take_lock()?;
        self.upgrade()?;
        writer.begin()?;
        Ok(writer)
    }

    /// As [`Self::lock`], for changes that are never committed. An older store keeps its format.
    pub(super) fn lock_for_a_trial(&self) -> Result<Writer<'_>> {
        let writer = self.take_lock()?;
        self.follow_format()?;
        writer.begin()?;
        self.upgrade_for_a_trial()?;
        Ok(writer)
    }

    fn take_lock(&self) -> Result<Writer<'_>> {
        // Deleted text is zeroed in pages that are written anyway. `prune` cuts off the rest with the free pages.
        self.connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST")?;
        Ok(Writer { store: self, lock: acquire(&self.folder, &self.warn)? })
    }

    /// Claims `name` for as long as the claim lives; none if another process has it.
    pub fn claim(&self, name: &str) -> Result<Option<Claim>> {
        let path = self.folder.join(format!("run-{}.lock", Sha256::of(name).fingerprint()));
        let failed = on_disk("lock", &path);
        loop {
            let file = open::open_file(&self.folder, &path, false).map_err(&failed)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                // The last holder may have removed the file between the open and the lock.
                Ok(()) if file.metadata().map_err(&failed)?.nlink() == 0 => {}
                Ok(()) => return Ok(Some(Claim { path: path.clone(), _file: file })),
            }
        }
    }
}

pub struct Claim {
    path: PathBuf,
    _file: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A file left behind is harmless: only the lock on it counts.
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Writer<'_> {
    /// A deferred transaction that turns into a write would fail at once instead of waiting.
    pub(super) fn begin(&self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE", []).map(drop)
    }

    pub(super) fn commit(&self) -> Result<()> {
        self.execute("COMMIT", []).map(drop)
    }

    pub(super) fn roll_back(&self) {
        // It fails only when SQLite has rolled back by itself.
        if !self.connection.is_autocommit() {
            let _ = self.connection.execute_batch("ROLLBACK");
        }
    }

    /// The number of rows changed.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        fault::point(sql).map_err(on_disk("write to the store at", &self.folder))?;
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    /// The new row's id.
    pub(super) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.execute(sql, params).map(|_| self.connection.last_insert_rowid())
    }
}

impl Deref for Writer<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.roll_back();
    }
}
