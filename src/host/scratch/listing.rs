//! Comparing a large folder with its copy quickly, to find the parts of the copy that need no work.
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

use super::parallel;
use super::seals::{CopyConditions, FileStamp, Seals};

/// All that is under one folder. It maps the path of each subfolder, from the top, to its entries sorted by name. A
/// folder that cannot be read is absent.
pub struct TreeListing(HashMap<PathBuf, Vec<(OsString, ListedEntry)>>);

enum ListedEntry {
    FileOrLink(FileStamp, FolderTotals),
    Folder {
        is_writable: bool,
    },
    /// A socket, a device or the like, which is never copied.
    Other,
}

/// The number and the size of some regular files.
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
        let mut listing = HashMap::new();
        // The folders of one depth are shared out among the threads.
        let mut unread = vec![PathBuf::new()];
        while !unread.is_empty() {
            let read = parallel::map(&unread, |folder| {
                let entries = entries_of(&top.join(folder)).ok()?;
                Some((folder.clone(), entries))
            });
            unread.clear();
            for (folder, entries) in read.into_iter().flatten() {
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

    /// When the newest of the regular files was written.
    pub fn newest(&self) -> Option<SystemTime> {
        let time_of = |(_, entry): &(OsString, ListedEntry)| match entry {
            ListedEntry::FileOrLink(_, totals) => totals.newest,
            _ => None,
        };
        self.0.values().flatten().filter_map(time_of).max()
    }

    /// Returns the folders of this original that `copy` has exactly, down to the last file. Paths are from the top.
    pub fn folders_intact_in(
        &self,
        copy: &Self,
        conditions: CopyConditions,
        seals: &mut Seals,
    ) -> HashMap<&Path, FolderTotals> {
        let mut folders: Vec<_> = self.0.iter().collect();
        // A folder is judged after the folders in it, whose paths are longer.
        folders.sort_unstable_by_key(|(path, _)| std::cmp::Reverse(path.as_os_str().len()));
        let mut intact: HashMap<&Path, FolderTotals> = HashMap::new();
        'folders: for (folder, originals) in folders {
            let Some(copies) = copy.0.get(folder).filter(|it| it.len() == originals.len()) else {
                continue;
            };
            let mut totals = FolderTotals::default();
            for ((name, original), (name_of_copy, copy)) in originals.iter().zip(copies) {
                use ListedEntry::{FileOrLink, Folder};
                let totals_if_intact = match (original, copy) {
                    _ if name != name_of_copy => None,
                    (FileOrLink(original, _), FileOrLink(copy, file)) => {
                        seals.confirm(conditions, *original, *copy).then_some(*file)
                    }
                    (Folder { .. }, Folder { is_writable: true }) => {
                        intact.get(folder.join(name).as_path()).copied()
                    }
                    _ => None,
                };
                match totals_if_intact {
                    Some(more) => totals.add(more),
                    None => continue 'folders,
                }
            }
            intact.insert(folder, totals);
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
            ListedEntry::FileOrLink(FileStamp::of(&found), totals)
        } else if found.is_symlink() {
            ListedEntry::FileOrLink(FileStamp::of(&found), FolderTotals::default())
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
