//! Making a store.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rusqlite::Connection;

use super::connection::{DATABASE, Store};
use super::open::has_database;
use super::{lock, upgrade};
use crate::model::error::{Error, Result};
use crate::model::warnings::Warn;
use crate::store::disk::{PRIVATE_FOLDER, beside, make_folder, open_file, remove_if_there};
use crate::store::errors::on_disk;
use crate::store::fail_point;

impl Store {
    /// Opens the store, and creates it first if it does not exist. `shared_mode` returns the
    /// permissions for a new folder, or None to keep it private.
    pub fn create(
        folder: &Path,
        shared_mode: impl FnOnce() -> Option<u32>,
        warn: &Warn,
    ) -> Result<Self> {
        if !has_database(folder)? {
            make_store_folder(folder, shared_mode)?;
            check_lock_is_ours(folder)?;
            let _lock = lock::acquire(folder, warn)?;
            if !has_database(folder)? {
                hide_from_git(folder).map_err(on_disk("create the store at", folder))?;
                make_database(folder)?;
                tracing::debug!(?folder, "made the store");
            }
        }
        Self::connect(folder, warn)
    }
}

fn make_store_folder(folder: &Path, shared_mode: impl FnOnce() -> Option<u32>) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let mode = shared_mode().unwrap_or(PRIVATE_FOLDER);
    let make = || {
        fail_point::pass("make the store's folder")?;
        folder.parent().map_or(Ok(()), fs::create_dir_all)?;
        make_folder(folder, mode)
    };
    make().map_err(on_disk("create the store at", folder))
}

/// Writes a `.gitignore`, so that an agent's `git add -A` does not commit a store inside a
/// worktree. It does not do so if the folder holds other files, which must stay visible.
fn hide_from_git(folder: &Path) -> io::Result<()> {
    fail_point::pass("hide the store from git")?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let is_unfinished = entry.file_name() == ".gitignore" && entry.metadata()?.len() == 0;
        if entry.file_name() != lock::FILE && !is_unfinished {
            return Ok(());
        }
    }
    io::Write::write_all(
        &mut open_file(folder, &folder.join(".gitignore"), false)?,
        b"*\n",
    )
}

/// Builds the database under another name and renames it, so that `ledger.db` is whole or absent.
fn make_database(folder: &Path) -> Result<()> {
    let (path, draft) = (folder.join(DATABASE), folder.join("ledger.db.new"));
    let failed = on_disk("create", &path);
    let point = |name| fail_point::pass(name).map_err(&failed);
    point("remove an earlier draft")?;
    ["", "-wal", "-shm", "-journal"]
        .iter()
        .try_for_each(|suffix| remove_if_there(&beside(&draft, suffix)))
        .map_err(&failed)?;
    drop(open_file(folder, &draft, true).map_err(&failed)?);
    point("open the draft")?;
    let mut connection = Connection::open(&draft)?;
    // These two can be set only on a new database. A tick changes a few bytes in each of about
    // twenty pages, so small pages mean less writing.
    connection.execute_batch("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL")?;
    // A draft needs no journal, and is synced once at the end.
    connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")?;
    point("migrate")?;
    upgrade::migrate(&mut connection).map_err(|cause| failed(io::Error::other(cause)))?;
    point("switch to WAL")?;
    connection.execute_batch("PRAGMA journal_mode = WAL")?;
    connection.close().map_err(|(_, cause)| cause)?;
    point("sync the draft")?;
    File::open(&draft)
        .and_then(|file| file.sync_all())
        .map_err(&failed)?;
    point("rename the draft")?;
    fs::rename(&draft, &path).map_err(&failed)?;
    point("sync the store's folder")?;
    File::open(folder)
        .and_then(|folder| folder.sync_all())
        .map_err(&failed)
}

/// Fails if the folder has somebody else's file named `lock`. Writers keep a note in that file, and
/// would overwrite it.
fn check_lock_is_ours(folder: &Path) -> Result<()> {
    let path = folder.join(lock::FILE);
    let is_taken = path
        .symlink_metadata()
        .is_ok_and(|file| file.len() > 0 || !file.is_file());
    // Another process may have created the store by now, and then the note is that process's.
    if is_taken && !folder.join(DATABASE).exists() {
        return Err(Error::store(format!(
            "{} is not loopdb's, and a store needs that name",
            path.display()
        ))
        .hint("give the store a folder of its own with --store DIR"));
    }
    Ok(())
}
