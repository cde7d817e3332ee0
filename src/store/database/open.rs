//! Opening a store.

use std::cell::Cell;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::connection::{DATABASE, Store};
use super::{lock, upgrade};
use crate::model::error::{Error, Result};
use crate::model::warnings::Warn;
use crate::store::errors::{DAMAGED_HINT, on_disk};
use crate::store::files::disk::{beside, size_of_folder};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"LOOP");
const HEADER_BYTES: u64 = 100;

impl Store {
    /// The store in `folder`; none if there is none yet.
    pub fn open(folder: &Path, warn: &Warn) -> Result<Option<Self>> {
        if has_database(folder)? { Self::connect(folder, warn).map(Some) } else { Ok(None) }
    }

    pub(in crate::store) fn connect(folder: &Path, warn: &Warn) -> Result<Self> {
        let path = folder.join(DATABASE);
        let can_write = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
        let mut connection = if can_write(folder) && can_write(&path) {
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?
        } else {
            connect_read_only(&path)?
        };
        connection.set_prepared_statement_cache_capacity(96);
        // Without this, SQLite compiles a statement anew for each value bound to a range or a limit.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_handler(Some(lock::wait_with_jitter(warn.clone())))?;
        // Only writers need these, but setting them later would throw away every compiled statement.
        connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")?;
        let format = Cell::new(upgrade::FORMAT_VERSION);
        let store = Self {
            connection,
            folder: folder.to_owned(),
            warn: warn.clone(),
            format,
            column_names: Default::default(),
        };
        if let Err(error) = store.follow_format() {
            // Closing would otherwise write the WAL back into a file that must stay untouched.
            let has_pending_writes = fs::metadata(beside(&path, "-wal")).is_ok_and(|wal| wal.len() > 0);
            store.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_pending_writes)?;
            return Err(error);
        }
        tracing::debug!(?path, format = store.format(), "opened the store");
        Ok(store)
    }

    /// The size of all files in the store.
    pub fn size_on_disk(&self) -> u64 {
        size_of_folder(&self.folder)
    }
}

/// Looks at the file's header alone, so that a foreign file is neither locked nor recovered.
pub(super) fn has_database(folder: &Path) -> Result<bool> {
    let path = folder.join(DATABASE);
    let size = match fs::metadata(&path) {
        Ok(file) if file.is_dir() => return Err(on_disk("read", &path)(rustix::io::Errno::ISDIR.into())),
        Ok(file) => file.len(),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => 0,
        Err(cause) => return Err(on_disk("read", &path)(cause)),
    };
    let problem = if size == 0 {
        // The database may have appeared since it was looked for.
        let has_content = |path: &Path| fs::metadata(path).is_ok_and(|file| file.len() > 0);
        if !has_content(&beside(&path, "-wal")) || has_content(&path) {
            return Ok(false);
        }
        "is missing or empty, but its write-ahead log is still there"
    } else {
        match application_id(&path)?.filter(|_| size >= HEADER_BYTES) {
            Some(APPLICATION_ID) => return Ok(true),
            Some(_) => "is another program's database, not a loopdb store",
            None => "is damaged, or not a database: it is not a loopdb store",
        }
    };
    Err(Error::store(format!("{} {problem}", path.display())).hint(DAMAGED_HINT))
}

/// None if the file is no database. SQLite reads it, since only SQLite can close it without dropping this process's locks.
fn application_id(path: &Path) -> Result<Option<i32>> {
    rustix::fs::access(path, rustix::fs::Access::READ_OK).map_err(|cause| on_disk("read", path)(cause.into()))?;
    let connection = open_read_only(path, "immutable=1")?;
    // In the middle of a checkpoint the header counts pages that the file does not have yet. This lets that pass.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    match connection.pragma_query_value(None, "application_id", |row| row.get(0)) {
        Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::NotADatabase) => Ok(None),
        read => Ok(Some(read?)),
    }
}

/// `options` are the parameters of an SQLite URI.
fn open_read_only(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let encoded: String = path.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(format!("file:{encoded}?{options}"), flags)
}

fn connect_read_only(path: &Path) -> Result<Connection> {
    let (has_wal, has_index) = (beside(path, "-wal").exists(), beside(path, "-shm").exists());
    // `immutable` would ignore a WAL. A WAL without its index, as in a copy, can be indexed in memory.
    let options = match (has_wal, has_index) {
        (false, _) => "immutable=1",
        (true, true) => "mode=ro",
        (true, false) => "mode=ro&vfs=unix-none",
    };
    let connection = open_read_only(path, options)?;
    if has_wal && !has_index {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    Ok(connection)
}
