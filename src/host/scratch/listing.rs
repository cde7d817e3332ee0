//! A quick look at a large folder and its copy, which finds the parts of the copy that need no work.
//!
//! Installed dependencies are tens of thousands of files that hardly ever change. Nearly all the time goes into asking
//! the system about each of them, so several threads do that, and the original is listed only once in an audit.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::seals::{FileStamp, Seal, Seals};
use crate::host::threads;

const MOST_THREADS: usize = 8;

/// Each folder by its path from the top, with its entries sorted by name. One that cannot be read is absent.
pub struct TreeListing(HashMap<PathBuf, Vec<(OsString, ListedEntry)>>);

enum ListedEntry {
    File(FileStamp, FolderTotals),
    Folder {
        is_writable: bool,
    },
    /// A link or the like, which is looked at anew each time.
    Other,
}

/// What some files come to.
#[derive(Clone, Copy, Default)]
pub struct FolderTotals {
    pub files: u64,
    pub bytes: u64,
    /// When the newest of them was written.
    pub newest: Option<SystemTime>,
}

impl FolderTotals {
    pub fn of_a_file(bytes: u64, written: SystemTime) -> Self {
        Self {
            files: 1,
            bytes,
            newest: Some(written),
        }
    }

    pub fn add(&mut self, more: Self) {
        self.files += more.files;
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.newest = self.newest.max(more.newest);
    }
}

impl TreeListing {
    pub fn read(top: &Path) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut listing = HashMap::new();
        // The folders of one depth are shared out among the threads.
        let mut unread = vec![PathBuf::new()];
        while !unread.is_empty() {
            let share = unread.len().div_ceil(cores.min(MOST_THREADS));
            let read_all = |folders: &[PathBuf]| -> Vec<_> {
                let read = |it: &PathBuf| Some((it.clone(), entries_of(&top.join(it)).ok()?));
                folders.iter().filter_map(read).collect()
            };
            let read: Vec<_> = std::thread::scope(|scope| {
                let shares = unread.chunks(share);
                let readers: Vec<_> = shares.map(|it| scope.spawn(|| read_all(it))).collect();
                readers.into_iter().flat_map(threads::join).collect()
            });
            unread.clear();
            for (folder, entries) in read {
                for (name, entry) in &entries {
                    if matches!(entry, ListedEntry::Folder { .. }) {
                        unread.push(folder.join(name));
                    }
                }
                listing.insert(folder, entries);
            }
        }
        Self(listing)
    }

    /// The folders of this original, from its top, that `copy` has exactly, down to the last file.
    pub fn folders_intact_in(
        &self,
        copy: &Self,
        circumstances: u64,
        seals: &mut Seals,
    ) -> HashMap<&Path, FolderTotals> {
        let mut folders: Vec<_> = self.0.iter().collect();
        // A folder comes after those in it, whose paths are longer.
        folders.sort_unstable_by_key(|(path, _)| std::cmp::Reverse(path.as_os_str().len()));
        let mut intact: HashMap<&Path, FolderTotals> = HashMap::new();
        for (folder, originals) in folders {
            let Some(copies) = copy.0.get(folder).filter(|it| it.len() == originals.len()) else {
                continue;
            };
            let mut totals = FolderTotals::default();
            let is_intact = originals.iter().zip(copies).all(|(original, copy)| {
                let found = match (&original.1, &copy.1) {
                    _ if original.0 != copy.0 => None,
                    (ListedEntry::File(original, _), ListedEntry::File(copy, file)) => {
                        let seal = Seal::new(circumstances, *original, *copy);
                        seals.confirm(seal).then_some(*file)
                    }
                    (ListedEntry::Folder { .. }, ListedEntry::Folder { is_writable: true }) => {
                        intact.get(folder.join(&original.0).as_path()).copied()
                    }
                    _ => None,
                };
                found.map(|found| totals.add(found)).is_some()
            });
            if is_intact {
                intact.insert(folder, totals);
            }
        }
        intact
    }
}

fn entries_of(folder: &Path) -> io::Result<Vec<(OsString, ListedEntry)>> {
    let listed = |entry: io::Result<DirEntry>| {
        let entry = entry?;
        let found = entry.metadata()?;
        let kind = if found.is_file() {
            let totals = FolderTotals::of_a_file(found.len(), found.modified()?);
            ListedEntry::File(FileStamp::of(&found), totals)
        } else if found.is_dir() {
            let is_writable = found.mode() & 0o700 == 0o700;
            ListedEntry::Folder { is_writable }
        } else {
            ListedEntry::Other
        };
        Ok((entry.file_name(), kind))
    };
    let mut entries = fs::read_dir(folder)?
        .map(listed)
        .collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    Ok(entries)
}
