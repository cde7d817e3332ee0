//! Opening a store.

use std::cell::Cell;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use rustix::fs::{Access, access};

use super::connection::{DATABASE, Store};
use super::read_only::{self, ReadOnly};
use super::{lock, upgrade};
use crate::model::error::{Error, Kind, Result};
use crate::model::warnings::Warn;
use crate::store::disk::{beside, size_of_folder};
use crate::store::errors::{DAMAGED_HINT, on_disk};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"LOOP");
const HEADER_BYTES: u64 = 100;
const INDEX_WAIT: Duration = Duration::from_secs(5);

impl Store {
    /// Opens the store in `folder`, or returns None if there is none yet.
    pub fn open(folder: &Path, warn: &Warn) -> Result<Option<Self>> {
        if has_database(folder)? {
            Self::connect(folder, warn).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Connects to an existing store. If it cannot be written, it is opened for reading, and the
    /// connection keeps seeing it as it was at this moment.
    pub(in crate::store) fn connect(folder: &Path, warn: &Warn) -> Result<Self> {
        let path = folder.join(DATABASE);
        let cause =
            match access(folder, Access::WRITE_OK).and_then(|()| access(&path, Access::WRITE_OK)) {
                Err(denied) => on_disk("write to the store at", folder)(denied.into()),
                Ok(()) => match Self::connect_for_writing(folder, warn) {
                    // Even a reader creates two files beside the database, and a full disk may have
                    // no room for them.
                    Err(error) if is_about_access(&error) => error,
                    connected => return connected,
                },
            };
        let database = File::open(&path).map_err(on_disk("read", &path))?;
        Self::connect_for_reading(folder, &Arc::new(database), &cause, warn)
    }

    /// Opens another connection, which sees what has been written since this one was opened.
    pub(in crate::store) fn connect_again(&self) -> Result<Self> {
        match &self.read_only {
            Some(ReadOnly {
                database, cause, ..
            }) => Self::connect_for_reading(&self.folder, database, cause, &self.warn),
            None => Self::connect(&self.folder, &self.warn),
        }
    }

    pub(super) fn connect_for_writing(folder: &Path, warn: &Warn) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut store = Self::set_up(
            Connection::open_with_flags(folder.join(DATABASE), flags)?,
            None,
            folder,
            warn,
        )?;
        if read_only::has_unannounced_reader(folder) {
            tracing::debug!(
                "someone reads without write access, so this connection makes no checkpoint"
            );
            store
                .connection
                .pragma_update(None, "wal_autocheckpoint", 0)?;
            store
                .connection
                .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            store.may_checkpoint = false;
        }
        Ok(store)
    }

    fn connect_for_reading(
        folder: &Path,
        database: &Arc<File>,
        cause: &Error,
        warn: &Warn,
    ) -> Result<Self> {
        let attempt = || {
            let (connection, read_only) = ReadOnly::connect(
                &folder.join(DATABASE),
                Arc::clone(database),
                cause.clone(),
                warn,
            )?;
            let store = Self::set_up(connection, Some(read_only), folder, warn)?;
            // Only the beginning of a transaction can fail for lack of access. So one transaction
            // is begun here, and is never ended.
            std::mem::forget(store.snapshot()?);
            Ok(store)
        };
        // While a writer builds the WAL's index, SQLite turns away readers that cannot write. So
        // try again for a while.
        let began = Instant::now();
        loop {
            match attempt() {
                Err(error) if is_about_access(&error) && began.elapsed() < INDEX_WAIT => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                connected => return connected,
            }
        }
    }

    fn set_up(
        connection: Connection,
        read_only: Option<ReadOnly>,
        folder: &Path,
        warn: &Warn,
    ) -> Result<Self> {
        let mut store = Self {
            connection,
            may_checkpoint: read_only.is_none(),
            read_only,
            folder: folder.to_owned(),
            warn: warn.clone(),
            format: Cell::new(upgrade::FORMAT_VERSION),
            column_names: Default::default(),
        };
        let connection = &mut store.connection;
        connection.set_prepared_statement_cache_capacity(96);
        // Without this, SQLite compiles a statement anew for each value bound to a range or a limit.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_handler(Some(lock::wait_with_jitter(warn.clone())))?;
        // Only writers need these, but setting them later would throw away every compiled statement.
        connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")?;
        if !has_room_for_temporary_files() {
            tracing::debug!("there is no room for temporary files, so SQLite keeps them in memory");
            connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        }
        if let Err(error) = store.follow_format() {
            // Closing would otherwise write the WAL back into a file that must stay untouched.
            if fs::metadata(beside(&folder.join(DATABASE), "-wal")).is_ok_and(|wal| wal.len() > 0) {
                store
                    .connection
                    .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            }
            store.check_is_unchanged()?;
            return Err(error);
        }
        tracing::debug!(?folder, format = store.format(), "opened the store");
        Ok(store)
    }

    /// The size of all files in the store.
    pub fn size_on_disk(&self) -> u64 {
        size_of_folder(&self.folder)
    }
}

fn is_about_access(error: &Error) -> bool {
    matches!(error.kind, Kind::StoreFull | Kind::StoreInaccessible)
}

/// Whether `folder` has a loopdb database. Fails if it has some other file of that name.
///
/// Only the file's header is read, so another program's database is neither locked nor recovered.
pub(super) fn has_database(folder: &Path) -> Result<bool> {
    let path = folder.join(DATABASE);
    let size = match fs::metadata(&path) {
        Ok(file) if file.is_dir() => {
            return Err(on_disk("read", &path)(rustix::io::Errno::ISDIR.into()));
        }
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

/// The id in the database's header, or None if the file is not a database. It is read through
/// SQLite, because closing a descriptor of our own would drop this process's locks.
fn application_id(path: &Path) -> Result<Option<i32>> {
    access(path, Access::READ_OK).map_err(|cause| on_disk("read", path)(cause.into()))?;
    let connection = read_only::open(path, "immutable=1")?;
    // During a checkpoint, the header counts pages that the file does not have yet. This setting
    // keeps SQLite from calling that corruption.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    match connection.pragma_query_value(None, "application_id", |row| row.get(0)) {
        Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::NotADatabase) => Ok(None),
        read => Ok(Some(read?)),
    }
}

/// Whether there is room in the folder that SQLite would use for temporary files. It needs them to
/// sort large results and to journal large statements.
fn has_room_for_temporary_files() -> bool {
    const ROOM_BYTES: u64 = 64 << 20;
    let named = ["SQLITE_TMPDIR", "TMPDIR"]
        .into_iter()
        .filter_map(std::env::var_os);
    let mut folders = named.chain(["/var/tmp", "/usr/tmp", "/tmp"].map(Into::into));
    let folder = folders.find(|folder| access(folder, Access::WRITE_OK | Access::EXEC_OK).is_ok());
    let disk = folder.and_then(|folder| rustix::fs::statvfs(folder).ok());
    disk.is_some_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= ROOM_BYTES)
}
