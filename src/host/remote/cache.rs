//! The bare repository that holds what was downloaded from one remote. Removing it loses nothing.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::address::RemoteAddress;
use crate::host::ancestry;
use crate::host::git::Git;
use crate::model::error::{Error, Result};
use crate::model::warnings::Warn;

/// The cache keeps the remote's refs under this prefix, by their shards' names.
pub(super) const MIRRORED: &str = "refs/remote/";
/// This file is written last, so a folder without it is set up again.
const READY: &str = "loopdb-cache";

pub struct RemoteCache {
    pub(super) folder: PathBuf,
    pub(super) git: Git,
    _lock: File,
}

fn cache_error(folder: &Path, cause: impl std::fmt::Display) -> Error {
    Error::store(format!("cannot use {}: {cause}", folder.display()))
        .hint("that folder only holds what was downloaded: remove it, and run the command again")
}

impl RemoteCache {
    /// Opens the cache, or makes it. It first waits until no other command uses it.
    pub fn open(store_folder: &Path, address: &RemoteAddress, warn: &Warn) -> Result<Self> {
        // git refuses a repository that another user owns.
        let folder = store_folder.join(format!(
            "remote-{}-{}.git",
            address.id,
            rustix::process::geteuid().as_raw()
        ));
        let lock = lock_folder(&folder, warn).map_err(|cause| cache_error(&folder, cause))?;
        let cache = Self {
            git: Git::at(&folder).with("GIT_DIR", &folder),
            folder,
            _lock: lock,
        };
        remove_leftovers(&cache.folder).map_err(|cause| cache.error(cause))?;
        if !cache.folder.join(READY).exists() {
            let format = format!("--object-format={}", address.object_format);
            cache.ask(&["init", "--quiet", "--bare", "--template=", &format])?;
            File::create(cache.folder.join(READY)).map_err(|cause| cache.error(cause))?;
        }
        Ok(cache)
    }

    pub(super) fn error(&self, cause: impl std::fmt::Display) -> Error {
        cache_error(&self.folder, cause)
    }

    fn ask(&self, args: &[&str]) -> Result<String> {
        self.git
            .text(args)
            .map_err(|failure| self.error(failure.message))
    }

    /// The object at each ref that matches one of `patterns`, as last downloaded, by the ref's name after the prefix.
    pub(super) fn tips(&self, patterns: &[String]) -> Result<BTreeMap<String, String>> {
        let patterns: Vec<_> = patterns
            .iter()
            .filter_map(|pattern| pattern.split_once('*'))
            .collect();
        let listed = self.ask(&[
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            MIRRORED,
        ])?;
        let tip = |line: &str| {
            let (object, name) = line.split_once(' ')?;
            let name = name.strip_prefix(MIRRORED)?;
            let is_wanted = patterns
                .iter()
                .any(|(start, end)| name.starts_with(start) && name.ends_with(end));
            is_wanted.then(|| (name.to_owned(), object.to_owned()))
        };
        Ok(listed.lines().filter_map(tip).collect())
    }

    /// Whether `commit` is a shard's `tip`, or lies before it.
    pub fn leads_to(&self, tip: &str, commit: &str) -> bool {
        tip == commit || ancestry::is_ancestor(&self.git, commit, tip)
    }
}

fn lock_folder(folder: &Path, warn: &Warn) -> io::Result<File> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    if folder.is_symlink() {
        return Err(io::Error::other(
            "it is a symbolic link, and loopdb follows none",
        ));
    }
    let lock = File::open(folder)?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            warn("waiting for another push or fetch of this store to end");
            lock.lock()?;
        }
        other => other?,
    }
    Ok(lock)
}

/// Removes the locks and half-written packs of a git that was killed, which would stop the next one or fill the disk.
fn remove_leftovers(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            let holds_loose_objects = name.len() == 2 && folder.ends_with("objects");
            if !holds_loose_objects {
                remove_leftovers(&entry.path())?;
            }
        } else if name.ends_with(".lock")
            || name == "packed-refs.new"
            || folder.ends_with("objects/pack")
                && (name.starts_with("tmp_") || name.ends_with(".keep"))
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
