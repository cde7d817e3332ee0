//! Going from one checkout to the next without writing the files that both have.
//!
//! The checkouts of one audit differ in a few files. Removing and writing all the others would be most of an audit's
//! own time in a large project. So a tracked file stays if the next commit has the same content at its path, and its
//! [`FileStamp`] shows that no gate has touched it. Everything else is removed. A file that stays gets the present time,
//! so a build tool cannot tell the result from a fresh checkout.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gix_index::entry::{Mode, Stat};
use gix_index::hash::Kind as HashKind;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};

use super::files;
use super::seals::FileStamp;
use crate::host::index::IndexEntry;

/// The regular files that a checkout wrote just as git gave them. Paths are from the checkout's root.
pub struct ReusableFiles {
    /// Each file's blob, and its stamp before any gate ran.
    files: HashMap<PathBuf, (String, FileStamp)>,
    /// The blob of each `.gitattributes`. These decide which filters and line ends the other files get.
    attributes: BTreeMap<PathBuf, String>,
    /// The mode that a new folder gets.
    folder_mode: u32,
}

impl ReusableFiles {
    /// Begins an empty list for a checkout at `root` that has the index `entries`.
    pub fn new(root: &Path, entries: &[IndexEntry]) -> io::Result<Self> {
        let attributes = entries.iter().filter(|it| holds_attributes(&it.path));
        Ok(Self {
            files: HashMap::new(),
            attributes: attributes
                .map(|entry| (entry.path.clone(), entry.id.clone()))
                .collect(),
            folder_mode: root.symlink_metadata()?.mode(),
        })
    }

    pub fn add(&mut self, entry: &IndexEntry, file: &Metadata) {
        let state = (entry.id.clone(), FileStamp::of(file));
        self.files.insert(entry.path.clone(), state);
    }

    /// False if a gate has replaced the checkout's root, or has changed its mode.
    pub fn are_still_in(&self, root: &Path) -> bool {
        let found = root.symlink_metadata();
        found.is_ok_and(|root| root.mode() == self.folder_mode)
    }

    /// Removes all from `root` but `.git` and the files that can stay, and returns the paths of those. `index_file`
    /// must list the next commit. It is told that those files are up to date, so git will write only the others.
    pub fn keep_in(
        &self,
        root: &Path,
        index_file: &Path,
        hash: HashKind,
    ) -> io::Result<HashSet<PathBuf>> {
        let skips_the_checksum = true;
        let mut index =
            gix_index::File::at(index_file, hash, skips_the_checksum, Default::default())
                .map_err(|cause| io::Error::other(cause.to_string()))?;
        let mut sweep = FolderSweep {
            root,
            folder_mode: self.folder_mode,
            wanted: self.wanted_by(&index),
            kept: HashSet::new(),
        };
        sweep.clean(Path::new(""))?;
        let kept = sweep.kept;
        for (entry, path) in index.entries_mut_with_paths() {
            let path = Path::new(OsStr::from_bytes(path));
            if kept.contains(path) {
                entry.stat = give_the_present_time(&root.join(path))?;
            }
        }
        write_index(&index, index_file)?;
        Ok(kept)
    }

    /// The files that `index` has with the same content as before.
    fn wanted_by(&self, index: &gix_index::File) -> HashMap<&Path, WantedFile> {
        let (mut wanted, mut attributes) = (HashMap::new(), BTreeMap::new());
        for entry in index.entries() {
            let path = Path::new(OsStr::from_bytes(entry.path(index)));
            let blob = entry.id.to_string();
            if let Some((path, (old_blob, stamp))) = self.files.get_key_value(path)
                && *old_blob == blob
                && [Mode::FILE, Mode::FILE_EXECUTABLE].contains(&entry.mode)
            {
                let file = WantedFile {
                    stamp: *stamp,
                    is_executable: entry.mode == Mode::FILE_EXECUTABLE,
                };
                wanted.insert(path.as_path(), file);
            }
            if holds_attributes(path) {
                attributes.insert(path.to_owned(), blob);
            }
        }
        if attributes != self.attributes {
            wanted.clear();
        }
        wanted
    }
}

struct WantedFile {
    stamp: FileStamp,
    is_executable: bool,
}

/// A walk through the checkout that removes whatever cannot stay.
struct FolderSweep<'a> {
    root: &'a Path,
    folder_mode: u32,
    wanted: HashMap<&'a Path, WantedFile>,
    kept: HashSet<PathBuf>,
}

impl FolderSweep<'_> {
    /// Cleans `folder`, which is a path from the root. Returns whether any file stays in it.
    fn clean(&mut self, folder: &Path) -> io::Result<bool> {
        let kept_before = self.kept.len();
        let entries = fs::read_dir(self.root.join(folder))?.collect::<io::Result<Vec<_>>>()?;
        for entry in entries {
            let (path, found) = (folder.join(entry.file_name()), entry.metadata()?);
            let stays = if path == Path::new(".git") {
                true
            } else if found.is_dir() {
                found.mode() == self.folder_mode && self.clean(&path)?
            } else {
                self.is_wanted(&path, &found) && self.kept.insert(path)
            };
            if !stays {
                files::remove(&entry.path())?;
            }
        }
        Ok(self.kept.len() > kept_before)
    }

    fn is_wanted(&self, path: &Path, found: &Metadata) -> bool {
        let is_executable = found.mode() & 0o100 != 0;
        self.wanted.get(path).is_some_and(|wanted| {
            wanted.stamp == FileStamp::of(found) && wanted.is_executable == is_executable
        })
    }
}

fn holds_attributes(path: &Path) -> bool {
    path.ends_with(".gitattributes")
}

/// Dates `file` as if it had just been written, and returns what git's index must then say of it.
fn give_the_present_time(file: &Path) -> io::Result<Stat> {
    let now = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };
    let times = Timestamps {
        last_access: now,
        last_modification: now,
    };
    rustix::fs::utimensat(CWD, file, &times, AtFlags::SYMLINK_NOFOLLOW)?;
    Stat::from_fs(&gix_index::fs::Metadata::from_path_no_follow(file)?).map_err(io::Error::other)
}

fn write_index(index: &gix_index::File, path: &Path) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    index
        .write_to(&mut file, Default::default())
        .map_err(|cause| io::Error::other(cause.to_string()))?;
    file.flush()?;
    // git reads every file again that is as new as the index, in case it has changed since. None of these has, so the
    // index is dated ahead. That date lasts only until git writes the index again, in the very next call.
    let ahead = SystemTime::now() + Duration::from_secs(60);
    file.get_ref().set_modified(ahead)
}
