//! Making, opening and measuring the store's files and folders.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub const PRIVATE_FOLDER: u32 = 0o700;

/// How many files there are, and their size together.
#[derive(Clone, Copy, Default)]
pub struct FileTotals {
    pub files: i64,
    pub bytes: i64,
}

/// The path with `suffix` appended to its name, such as `ledger.db-wal`.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    match DirBuilder::new().mode(mode).create(path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => {
            return Ok(());
        }
        made => made?,
    }
    // The umask may have cleared some bits. A failure is ignored, since some file systems have no modes.
    let _ = fs::set_permissions(path, Permissions::from_mode(mode));
    // A parent that may be entered but not read cannot be synced.
    path.parent()
        .and_then(|parent| File::open(parent).ok())
        .map_or(Ok(()), |parent| parent.sync_all())
}

/// The permissions for a folder inside the store. They are those of the store's own folder, but
/// never writable by everyone.
pub fn inherited_mode(store: &Path) -> u32 {
    fs::metadata(store).map_or(PRIVATE_FOLDER, |folder| {
        folder.permissions().mode() & 0o2775 | PRIVATE_FOLDER
    })
}

/// Opens a file of the store, making it if need be. A link in its place is not followed.
pub fn open_file(store: &Path, path: &Path, must_be_new: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options
        .read(true)
        .write(true)
        .custom_flags(rustix::fs::OFlags::NOFOLLOW.bits() as i32);
    if !must_be_new && let Ok(file) = options.open(path) {
        return Ok(file);
    }
    let mode = inherited_mode(store) & 0o666;
    let file = options
        .create(true)
        .create_new(must_be_new)
        .truncate(false)
        .mode(mode)
        .open(path)?;
    let _ = file.set_permissions(Permissions::from_mode(mode));
    Ok(file)
}

pub fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

pub fn size_of_folder(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => size_of_folder(&entry.path()),
        // The WAL's index exists only because the store is open.
        Ok(found) if entry.file_name() != "ledger.db-shm" => found.len(),
        _ => 0,
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(size)
        .sum()
}
