//! Work on files that never follows a link.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::host::paths::is_real_folder;

/// The unit in which the system counts the room that a file takes.
const BLOCK_BYTES: u64 = 512;

/// Puts the path into an error's message.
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

/// Some package managers and tests leave folders that cannot be written.
fn make_writable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if is_real_folder(&path) {
            make_writable(&path)?;
        }
    }
    Ok(())
}

/// Copies a file, whose metadata is `found`, so that the copy takes no more room than it does.
pub fn copy(original: &Path, found: &Metadata, copy: &Path) -> io::Result<()> {
    let may_have_holes = found.blocks() * BLOCK_BYTES < found.len();
    if !may_have_holes {
        return reflink_copy::reflink_or_copy(original, copy).map(drop);
    }
    reflink_copy::reflink(original, copy)
        .or_else(|_| copy_around_holes(&File::open(original)?, &File::create(copy)?))
}

fn copy_around_holes(mut original: &File, mut copy: &File) -> io::Result<()> {
    use rustix::fs::{SeekFrom, seek};
    let (length, mut done) = (original.metadata()?.len(), 0);
    while done < length {
        let (start, end) = match seek(original, SeekFrom::Data(done)) {
            Ok(start) => (start, seek(original, SeekFrom::Hole(start))?),
            // Only a hole is left.
            Err(rustix::io::Errno::NXIO) => break,
            // The file system does not tell where the holes are.
            Err(_) => (done, length),
        };
        original.seek(io::SeekFrom::Start(start))?;
        copy.seek(io::SeekFrom::Start(start))?;
        io::copy(&mut original.take(end - start), &mut copy)?;
        done = end;
    }
    copy.set_len(length)
}

/// The bytes of the files that can be seen at or under `path`.
pub fn size(path: &Path) -> u64 {
    if is_real_folder(path) {
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| size(&entry.path()))
            .sum()
    } else {
        let room = |file: Metadata| file.len().min(file.blocks() * BLOCK_BYTES);
        path.symlink_metadata().map_or(0, room)
    }
}
