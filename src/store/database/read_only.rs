//! Reading a database without writing anything, as on a read-only or full disk, while others may write to it.
//!
//! SQLite's readers announce themselves in `ledger.db-shm`, which exists only while the database is open. A reader that
//! can neither find nor make that file is unannounced: a checkpoint would change pages under it. So it holds a shared
//! `flock` on the store's folder, and a writer that finds this lock held makes no checkpoint. The reader locks before
//! it looks for the file, and the writer makes the file before it tries the lock, so one always notices the other.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use rustix::fs::FlockOperation;
use rustix::io::Errno;

use super::lock;
use crate::model::error::{Error, Result};
use crate::model::warnings::Warn;
use crate::store::disk::beside;
use crate::store::errors::on_disk;

/// A write-ahead log of this size has a header but no pages.
const WAL_HEADER_BYTES: u64 = 32;

/// The locks that keep a read-only connection's view consistent. They must outlive the connection.
pub struct ReadOnly {
    /// The error to return if a command tries to write.
    pub cause: Error,
    /// The open database file. All connections to the store share it, because closing it would drop
    /// the locks of them all.
    pub database: Arc<File>,
    unannounced: Option<Unannounced>,
}

/// What a reader holds if it could not announce itself in `ledger.db-shm`.
struct Unannounced {
    /// This is None if the folder may be entered but not read.
    _locked_folder: Option<File>,
    database_was: (SystemTime, u64),
}

impl ReadOnly {
    /// Connects to the database at `path`, which is already open as `database`. `cause` says why it
    /// cannot be written.
    pub fn connect(
        path: &Path,
        database: Arc<File>,
        cause: Error,
        warn: &Warn,
    ) -> Result<(Connection, Self)> {
        let failed = on_disk("read", path);
        keep_the_log_in_place(&database, warn).map_err(&failed)?;
        let folder = path.parent().and_then(|folder| File::open(folder).ok());
        let locked_folder = folder.filter(|folder| folder.lock_shared().is_ok());
        let database_was = time_and_size(&database).map_err(&failed)?;
        let wal_bytes = fs::metadata(beside(path, "-wal")).ok().map(|wal| wal.len());
        // SQLite never finishes opening a log that is only a header, unless a live writer has indexed it.
        let can_announce = beside(path, "-shm").exists()
            && wal_bytes.is_some_and(|bytes| bytes != WAL_HEADER_BYTES);
        let connection = if can_announce {
            open(path, "mode=ro&readonly_shm=1")?
        } else if wal_bytes.is_some_and(|bytes| bytes > WAL_HEADER_BYTES) {
            // `immutable` would ignore the log. In this mode SQLite indexes it in memory.
            let connection = open(path, "mode=ro&vfs=unix-none")?;
            connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
            connection
        } else {
            open(path, "immutable=1")?
        };
        // Closing must not remove a log that a writer is using.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        tracing::debug!(%cause, can_announce, wal_bytes, "the store can only be read");
        let unannounced = (!can_announce).then_some(Unannounced {
            _locked_folder: locked_folder,
            database_was,
        });
        Ok((
            connection,
            Self {
                cause,
                database,
                unannounced,
            },
        ))
    }

    /// Fails if the database was changed under an unannounced reader. Other programs, such as
    /// `sqlite3`, ignore the lock on the folder, and their changes must not be reported as damage.
    pub fn check_is_unchanged(&self) -> Result<()> {
        let Some(Unannounced { database_was, .. }) = &self.unannounced else {
            return Ok(());
        };
        if time_and_size(&self.database).is_ok_and(|now| now != *database_was) {
            return Err(Error::store(
                "the store was changed while it was read without write access",
            )
            .hint("nothing is damaged; run the command again"));
        }
        Ok(())
    }
}

/// Whether a checkpoint could change pages under a reader. Call it only after reading from your own
/// connection, which creates `ledger.db-shm`.
pub fn has_unannounced_reader(folder: &Path) -> bool {
    // If a shared lock fails too, the holder is not a reader. It is another writer that is making
    // this same check.
    File::open(folder).is_ok_and(|folder| {
        matches!(folder.try_lock(), Err(TryLockError::WouldBlock))
            && folder.try_lock_shared().is_ok()
    })
}

/// Opens the database for reading. `options` are the parameters of an SQLite URI.
pub fn open(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let encoded: String = path
        .as_os_str()
        .as_bytes()
        .iter()
        .map(|byte| format!("%{byte:02X}"))
        .collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(format!("file:{encoded}?{options}"), flags)
}

/// Takes a shared lock on the database file. Without one, the last connection to close would make a
/// checkpoint and remove the log under this reader.
fn keep_the_log_in_place(database: &File, warn: &Warn) -> io::Result<()> {
    let (mut wait, mut attempts) = (lock::wait_with_jitter(warn.clone()), 0);
    loop {
        match rustix::fs::fcntl_lock(database, FlockOperation::NonBlockingLockShared) {
            Err(Errno::AGAIN | Errno::ACCESS) if wait(attempts) => attempts += 1,
            Err(busy @ (Errno::AGAIN | Errno::ACCESS)) => return Err(busy.into()),
            // A file system without locks has no writer either.
            _ => return Ok(()),
        }
    }
}

fn time_and_size(file: &File) -> io::Result<(SystemTime, u64)> {
    let metadata = file.metadata()?;
    Ok((metadata.modified()?, metadata.len()))
}
