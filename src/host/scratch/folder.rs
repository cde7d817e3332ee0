//! Where scratch checkouts are made, and how a live one is told from one that a killed loopdb left.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Child;

use super::files;
use super::variables::GateVariables;
use crate::host::repository::Repository;
use crate::host::{paths, process};
use crate::model::hash::Sha256;

const PREFIX: &str = "scratch-";

/// Removes the folder `$1`. A gate that is being killed at the same moment may still write there, so it looks again a
/// second later. Only folders are made writable, since a file may be a hard link to one of the user's.
const REMOVAL_SCRIPT: &str = r#"
for attempt in 1 2 3 4 5; do
    rm -rf "$1" || { find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \; ; rm -rf "$1"; }
    sleep 1
    [ -e "$1" ] || exit
done"#;

/// A folder that is locked for as long as it is in use. It holds copies of secrets, such as `.env`, so it goes away
/// however loopdb ends.
pub struct ScratchFolder {
    path: PathBuf,
    /// It removes the folder if loopdb ends without doing so.
    watchdog: Child,
    _lock: File,
}

impl ScratchFolder {
    /// Makes a new folder. It first removes the abandoned ones in the same place, whichever repository they were for.
    pub fn create(repository: &Repository, variables: &GateVariables) -> io::Result<Self> {
        let is_outside = |home: &PathBuf| {
            let checkouts = [repository.worktree.as_deref(), repository.config_root()];
            !checkouts
                .into_iter()
                .flatten()
                .any(|checkout| home.starts_with(checkout))
        };
        let is_usable = |home: &PathBuf| {
            // This fails if the folder exists already, which is fine as long as it is private.
            let _ = DirBuilder::new().mode(0o700).create(home);
            is_private(home)
        };
        let home = homes(variables)
            .into_iter()
            .filter(is_outside)
            .find(is_usable);
        let home = home.ok_or_else(|| {
            io::Error::other("no temporary folder outside the worktree can be written")
        })?;
        for (abandoned, _lock) in claim_unlocked(&home, PREFIX)? {
            // A folder that cannot be removed is no reason to give up this audit. `prune` reports it.
            let _ = files::remove(&abandoned);
        }
        let _home_lock = lock_home(&home)?;
        let folder = tempfile::Builder::new()
            .prefix(&prefix_of(repository))
            .tempdir_in(&home)?;
        let lock = File::open(folder.path())?;
        lock.lock()?;
        Ok(Self {
            watchdog: process::start_watchdog(REMOVAL_SCRIPT, &[folder.path().as_os_str()])?,
            path: folder.keep(),
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // If this fails, the folder counts as abandoned, and the next audit tries again.
        let _ = files::remove_in_parallel(&self.path);
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
    }
}

/// Removes the abandoned folders of `repository`, unless this is a `dry_run`, and returns their size in bytes.
pub fn remove_abandoned(
    repository: &Repository,
    variables: &GateVariables,
    dry_run: bool,
) -> io::Result<u64> {
    let mut bytes = 0;
    for home in homes(variables).iter().filter(|home| is_private(home)) {
        for (abandoned, _lock) in claim_unlocked(home, &prefix_of(repository))? {
            bytes += files::size(&abandoned);
            if !dry_run {
                files::remove(&abandoned)?;
            }
        }
    }
    Ok(bytes)
}

/// The folders `loopdb-UID` in which scratch folders may be made, the best first. /tmp comes last because it is often
/// held in memory, which is too small for a copy of a build folder.
pub fn homes(variables: &GateVariables) -> Vec<PathBuf> {
    let name = format!("loopdb-{}", rustix::process::geteuid().as_raw());
    let mut homes = Vec::new();
    for folder in variables
        .path("TMPDIR")
        .into_iter()
        .chain(["/var/tmp", "/tmp"].map(PathBuf::from))
    {
        let home = paths::resolve(&folder).join(&name);
        if !homes.contains(&home) {
            homes.push(home);
        }
    }
    homes
}

/// Whether `home` is a real folder that only this user can enter.
pub fn is_private(home: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    home.symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0)
}

fn prefix_of(repository: &Repository) -> String {
    format!("{PREFIX}{}-", fingerprint_of(&repository.common_dir))
}

/// A short hash of `path`, for use in a file's name.
pub fn fingerprint_of(path: &Path) -> String {
    Sha256::of(path.as_os_str().as_bytes()).fingerprint()
}

/// Locks `home`. A new folder is made and locked under this lock, so that nobody takes it for abandoned in between.
fn lock_home(home: &Path) -> io::Result<File> {
    let lock = File::open(home)?;
    lock.lock().map_err(files::naming(home))?;
    Ok(lock)
}

/// Locks the folders in `home` whose names begin with `prefix` and that nobody else has locked. Returns each with its lock.
pub fn claim_unlocked(home: &Path, prefix: &str) -> io::Result<Vec<(PathBuf, File)>> {
    let _home_lock = lock_home(home)?;
    let mut claimed = Vec::new();
    for entry in fs::read_dir(home)?.flatten() {
        if entry.file_name().as_bytes().starts_with(prefix.as_bytes())
            && paths::is_real_folder(&entry.path())
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            claimed.push((entry.path(), lock));
        }
    }
    Ok(claimed)
}
