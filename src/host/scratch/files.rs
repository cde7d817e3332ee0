//! Removing and measuring files, without ever following a symbolic link.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::parallel;
use crate::host::paths::is_real_folder;

/// The unit in which the system counts the disk space that a file takes.
const BLOCK_BYTES: u64 = 512;

/// Returns a function that puts `path` in front of an error's message.
pub fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}

/// Removes whatever is at `path`, if anything is.
pub fn remove(path: &Path) -> io::Result<()> {
    let removed = if is_real_folder(path) {
        fs::remove_dir_all(path)
            .or_else(|_| make_writable(path).and_then(|()| fs::remove_dir_all(path)))
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(naming(path)(cause)),
        _ => Ok(()),
    }
}

/// Does the same as [`remove`], on several threads. It is meant for a folder that may hold many thousands of files.
pub fn remove_in_parallel(folder: &Path) -> io::Result<()> {
    /// With this many folders, the threads get about equal shares.
    const ENOUGH_FOLDERS: usize = 64;
    let mut level = Vec::from_iter(is_real_folder(folder).then(|| folder.to_owned()));
    while (1..ENOUGH_FOLDERS).contains(&level.len()) {
        level = level.iter().flat_map(|it| subfolders_of(it)).collect();
    }
    // Whatever fails here is tried again below, and reported there.
    parallel::map(&level, |subfolder| remove(subfolder).is_ok());
    remove(folder)
}

fn subfolders_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

/// Some package managers and tests leave read-only folders, whose files cannot be removed.
fn make_writable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    subfolders_of(folder).try_for_each(|subfolder| make_writable(&subfolder))
}

/// The bytes of disk space that a file takes. That is less than its length if the file is sparse.
pub fn space_taken_by(file: &Metadata) -> u64 {
    file.len().min(file.blocks() * BLOCK_BYTES)
}

/// The bytes of disk space that the readable files at or under `path` take.
pub fn size(path: &Path) -> u64 {
    if is_real_folder(path) {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        entries.map(|entry| size(&entry.path())).sum()
    } else {
        path.symlink_metadata()
            .map_or(0, |file| space_taken_by(&file))
    }
}

/// Whether the disk that holds `folder` has `bytes` free. A file system that reports no size is taken to have them.
pub fn has_room_for(bytes: u64, folder: &Path) -> io::Result<bool> {
    let disk = rustix::fs::statvfs(folder)?;
    Ok(disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= bytes)
}
