//! Opening a store, and making one.

use std::cell::Cell;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::errors::{DAMAGED_HINT, on_disk};
use super::{Store, fault, lock, upgrade};
use crate::model::error::{Error, Result};
use crate::model::warnings::Warn;

pub const DATABASE: &str = "ledger.db";
const APPLICATION_ID: &[u8] = b"LOOP";
const PRIVATE_FOLDER: u32 = 0o700;

impl Store {
    /// The store in `folder`; none if there is none yet.
    pub fn open(folder: &Path, warn: &Warn) -> Result<Option<Self>> {
        if has_database(folder)? { Self::connect(folder, warn).map(Some) } else { Ok(None) }
    }

    /// Opens the store, making it first if need be. `shared_mode` is asked for the mode of a new folder.
    pub fn create(folder: &Path, shared_mode: impl FnOnce() -> Option<u32>, warn: &Warn) -> Result<Self> {
        if !has_database(folder)? {
            make_store_folder(folder, shared_mode)?;
            lock::check_is_ours(folder)?;
            let _lock = lock::acquire(folder, warn)?;
            if !has_database(folder)? {
                hide_from_git(folder).map_err(on_disk("create the store at", folder))?;
                make_database(folder)?;
            }
        }
        Self::connect(folder, warn)
    }

    pub(super) fn connect(folder: &Path, warn: &Warn) -> Result<Self> {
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
        connection.busy_handler(Some(wait_with_jitter(warn.clone())))?;
        // Only writers need these, but setting them later would throw away every compiled statement.
        connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")?;
        let format = Cell::new(upgrade::FORMAT_VERSION);
        let store = Self { connection, folder: folder.to_owned(), warn: warn.clone(), format };
        if let Err(error) = store.follow_format() {
            // Closing would otherwise write the WAL back into a file that must stay untouched.
            let has_pending_writes = fs::metadata(beside(&path, "-wal")).is_ok_and(|wal| wal.len() > 0);
            store.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_pending_writes)?;
            return Err(error);
        }
        Ok(store)
    }

    /// The size of all files in the store.
    pub fn size_on_disk(&self) -> u64 {
        size_of_folder(&self.folder)
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Looks at the header before SQLite does, so that a foreign file is never opened as a database.
fn has_database(folder: &Path) -> Result<bool> {
    let path = folder.join(DATABASE);
    let mut header = Vec::with_capacity(128);
    match File::open(&path).and_then(|file| file.take(100).read_to_end(&mut header)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(on_disk("read", &path)(cause)),
        _ => {}
    }
    let problem = if header.is_empty() {
        // The database may have appeared since it was looked for.
        let has_content = |path: &Path| fs::metadata(path).is_ok_and(|file| file.len() > 0);
        if !has_content(&beside(&path, "-wal")) || has_content(&path) {
            return Ok(false);
        }
        "is missing or empty, but its write-ahead log is still there"
    } else if !header.starts_with(b"SQLite format 3\0") || header.len() < 100 {
        "is damaged, or not a database: it is not a loopdb store"
    } else if &header[68..72] != APPLICATION_ID {
        "is another program's database, not a loopdb store"
    } else {
        return Ok(true);
    };
    Err(Error::store(format!("{} {problem}", path.display())).hint(DAMAGED_HINT))
}

fn connect_read_only(path: &Path) -> Result<Connection> {
    let (has_wal, has_index) = (beside(path, "-wal").exists(), beside(path, "-shm").exists());
    // `immutable` would ignore a WAL. A WAL without its index, as in a copy, can be indexed in memory.
    let options = match (has_wal, has_index) {
        (false, _) => "immutable=1",
        (true, true) => "mode=ro",
        (true, false) => "mode=ro&vfs=unix-none",
    };
    let encoded: String = path.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{encoded}?{options}"), flags)?;
    if has_wal && !has_index {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    Ok(connection)
}

/// SQLite's own handler backs off further each time, which starves whoever has waited longest.
fn wait_with_jitter(warn: Warn) -> impl FnMut(i32) -> bool + Send + 'static {
    let (mut since, mut has_said) = (Instant::now(), false);
    move |attempt| {
        if attempt == 0 {
            since = Instant::now();
        }
        if since.elapsed() > lock::QUIET_WAIT && !std::mem::replace(&mut has_said, true) {
            warn(lock::WAITING);
        }
        let longest = if has_said { 20_000 } else { 1000 };
        std::thread::sleep(Duration::from_micros(100 + u64::from(getrandom::u32().unwrap_or(0) % longest)));
        since.elapsed() < lock::LONGEST_WAIT
    }
}

fn make_store_folder(folder: &Path, shared_mode: impl FnOnce() -> Option<u32>) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let mode = shared_mode().unwrap_or(PRIVATE_FOLDER);
    let make = || {
        fault::point("make the store's folder")?;
        folder.parent().map_or(Ok(()), fs::create_dir_all)?;
        make_folder(folder, mode)
    };
    make().map_err(on_disk("create the store at", folder))
}

/// A store inside a worktree must not be committed by an agent's `git add -A`. Other people's files are not hidden.
fn hide_from_git(folder: &Path) -> io::Result<()> {
    fault::point("hide the store from git")?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let is_unfinished = entry.file_name() == ".gitignore" && entry.metadata()?.len() == 0;
        if entry.file_name() != lock::FILE && !is_unfinished {
            return Ok(());
        }
    }
    io::Write::write_all(&mut open_file(folder, &folder.join(".gitignore"), false)?, b"*\n")
}

pub(super) fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    match DirBuilder::new().mode(mode).create(path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => return Ok(()),
        made => made?,
    }
    // Again, since the umask has had its say. Some file systems have no modes.
    let _ = fs::set_permissions(path, Permissions::from_mode(mode));
    // A parent that may be entered but not read cannot be synced.
    path.parent().and_then(|parent| File::open(parent).ok()).map_or(Ok(()), |parent| parent.sync_all())
}

/// What is made inside the store is as open as the store's folder, but never writable by everyone.
pub(super) fn inherited_mode(store: &Path) -> u32 {
    fs::metadata(store).map_or(PRIVATE_FOLDER, |folder| folder.permissions().mode() & 0o2775 | PRIVATE_FOLDER)
}

/// Opens a file of the store, making it if need be. A link in its place is not followed.
pub(super) fn open_file(store: &Path, path: &Path, must_be_new: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).custom_flags(rustix::fs::OFlags::NOFOLLOW.bits() as i32);
    if !must_be_new && let Ok(file) = options.open(path) {
        return Ok(file);
    }
    let mode = inherited_mode(store) & 0o666;
    let file = options.create(true).create_new(must_be_new).truncate(false).mode(mode).open(path)?;
    let _ = file.set_permissions(Permissions::from_mode(mode));
    Ok(file)
}

pub(super) fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Builds the database under another name and renames it, so that `ledger.db` is whole or absent.
fn make_database(folder: &Path) -> Result<()> {
    let (path, draft) = (folder.join(DATABASE), folder.join("ledger.db.new"));
    let failed = on_disk("create", &path);
    let point = |name| fault::point(name).map_err(&failed);
    point("remove an earlier draft")?;
    ["", "-wal", "-shm", "-journal"]
        .iter()
        .try_for_each(|suffix| remove_if_there(&beside(&draft, suffix)))
        .map_err(&failed)?;
    drop(open_file(folder, &draft, true).map_err(&failed)?);
    point("open the draft")?;
    let mut connection = Connection::open(&draft)?;
    // These can be set only now. A tick changes a few bytes in each of some twenty pages, so small ones write less.
    connection.execute_batch("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL")?;
    // A draft needs no journal, and is synced once at the end.
    connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")?;
    point("migrate")?;
    upgrade::migrate(&mut connection).map_err(|cause| failed(io::Error::other(cause)))?;
    point("switch to WAL")?;
    connection.execute_batch("PRAGMA journal_mode = WAL")?;
    connection.close().map_err(|(_, cause)| cause)?;
    point("sync the draft")?;
    File::open(&draft).and_then(|file| file.sync_all()).map_err(&failed)?;
    point("rename the draft")?;
    fs::rename(&draft, &path).map_err(&failed)?;
    point("sync the store's folder")?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(&failed)
}

fn size_of_folder(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => size_of_folder(&entry.path()),
        // The WAL's index exists only because the store is open.
        Ok(found) if entry.file_name() != "ledger.db-shm" => found.len(),
        _ => 0,
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
}
