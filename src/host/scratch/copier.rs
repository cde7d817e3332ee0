//! Copying one file in the cheapest way that the file system offers.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::files;

/// For a file of this size, even an attempt at a reflink that will probably fail costs little beside the copy.
const LARGE_FILE_BYTES: u64 = 1 << 20;

/// One of the user's files, open for reading.
pub struct OriginalFile<'a> {
    pub path: &'a Path,
    pub file: File,
    pub metadata: &'a Metadata,
}

/// Makes reflinks, which share their blocks with the original, where it can, and plain copies elsewhere.
#[derive(Default)]
pub struct FileCopier {
    /// The devices from which a reflink has failed. A failed attempt costs as much as copying a small file.
    devices_without_reflinks: HashSet<u64>,
}

impl FileCopier {
    /// Makes the new file `copy`, and returns it open. A caller that has read the original already passes its `content`.
    pub fn copy(
        &mut self,
        original: &OriginalFile,
        content: Option<&[u8]>,
        copy: &Path,
    ) -> io::Result<File> {
        if self.try_a_reflink(original, copy) {
            return File::open(copy);
        }
        let is_sparse = files::space_taken_by(original.metadata) < original.metadata.len();
        if let Some(content) = content.filter(|_| !is_sparse) {
            return write_new(copy, content);
        }
        let made = File::create_new(copy)?;
        copy_around_holes(&original.file, original.metadata.len(), &made)?;
        Ok(made)
    }

    fn try_a_reflink(&mut self, original: &OriginalFile, copy: &Path) -> bool {
        let device = original.metadata.dev();
        let is_small = original.metadata.len() < LARGE_FILE_BYTES;
        if is_small && self.devices_without_reflinks.contains(&device) {
            return false;
        }
        let has_worked = reflink_copy::reflink(original.path, copy).is_ok();
        if !has_worked {
            self.devices_without_reflinks.insert(device);
        }
        has_worked
    }
}

/// Makes a new file with `content`, and returns it open.
pub fn write_new(path: &Path, content: &[u8]) -> io::Result<File> {
    let mut file = File::create_new(path)?;
    file.write_all(content)?;
    Ok(file)
}

/// Copies only the parts of a file that hold data, so that the copy of a sparse file is sparse too.
fn copy_around_holes(mut original: &File, length: u64, mut copy: &File) -> io::Result<()> {
    use rustix::fs::{SeekFrom, seek};
    let mut done = 0;
    while done < length {
        let (start, end) = match seek(original, SeekFrom::Data(done)) {
            Ok(start) => (start, seek(original, SeekFrom::Hole(start))?),
            // The rest of the file is a hole.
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
