//! The copies of large ignored folders, such as `node_modules`, that one audit leaves for the next.
//!
//! They lie in a folder `kept-…` beside the scratch checkouts. An audit moves that whole folder into its own, so no two
//! audits share a copy, and one that is killed takes it along. Nothing in it is trusted: each file is compared with
//! the user's by its seal before a gate runs. At its end the audit moves the large copies back.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files;
use super::folder::{self, fingerprint_of};
use super::listing::FolderTotals;
use super::seals::Seals;
use super::variables::GateVariables;
use crate::host::paths::{has_real_folders, is_real_folder};
use crate::host::repository::Repository;

const PREFIX: &str = "kept-";
const SEALS_FILE: &str = "seals";
/// This file holds the path of the worktree. Its date tells when the copies were last used.
const WORKTREE_FILE: &str = "worktree";
/// This folder is in the store. It has a note for each `TMPDIR` in which copies were left, so that `prune` finds them
/// even if it runs with another.
const HOMES_FOLDER: &str = "kept-copies";

/// A folder with fewer files and fewer bytes than these is copied as fast as it is compared.
const LEAST_FILES: u64 = 500;
const LEAST_BYTES: u64 = 16 << 20;
/// Copies that no audit has used for this long are removed.
const LONGEST_UNUSED: Duration = Duration::from_secs(7 * 24 * 3600);

/// The kept copies of one worktree, while an audit has them.
pub struct KeptCopies {
    /// The folder `kept-…` in which they lie between audits.
    resting_place: PathBuf,
    /// Where they lie in the scratch folder until they are needed.
    taken: PathBuf,
    worktree: PathBuf,
    store: PathBuf,
    /// The originals whose copies are worth keeping.
    large: BTreeSet<PathBuf>,
}

impl KeptCopies {
    /// Takes what the last audit of this worktree left into the folder `scratch`, and returns its seals too.
    pub fn take(
        repository: &Repository,
        worktree: &Path,
        store: &Path,
        scratch: &Path,
    ) -> (Self, Seals) {
        let home = scratch.parent().unwrap_or(scratch);
        let kept = Self {
            resting_place: home.join(name_for(repository, worktree)),
            taken: scratch.join("kept"),
            worktree: worktree.to_owned(),
            store: store.to_owned(),
            large: BTreeSet::new(),
        };
        // Whatever fails here only means that the folders are copied afresh.
        for (folder, _lock) in folder::claim_unlocked(home, PREFIX).unwrap_or_default() {
            if folder == kept.resting_place {
                let _ = fs::rename(&folder, &kept.taken);
            } else if has_expired(&folder) {
                let _ = files::remove(&folder);
            }
        }
        let seals = fs::read(kept.taken.join(SEALS_FILE)).unwrap_or_default();
        (kept, Seals::from_bytes(&seals))
    }

    /// Moves the kept copy of `original` to `copy`, if there is one and nothing is there yet.
    pub fn hand_out(&self, original: &Path, copy: &Path) {
        let kept = self.taken.join(fingerprint_of(original));
        if copy.symlink_metadata().is_err() && is_real_folder(&self.taken) && is_real_folder(&kept)
        {
            let _ = fs::rename(kept, copy);
        }
    }

    /// Marks the copy of `original` as worth keeping if its `totals` are large.
    pub fn note_size(&mut self, original: &Path, totals: FolderTotals) {
        if totals.files >= LEAST_FILES || totals.bytes >= LEAST_BYTES {
            self.large.insert(original.to_owned());
        }
    }

    /// Leaves the large folders among `copies` for the next audit. Each item is the path of an original and that of its
    /// copy. `private_files` are originals that may hold secrets, so their copies are not left.
    pub fn leave(
        &self,
        copies: impl Iterator<Item = (PathBuf, PathBuf)>,
        private_files: &BTreeSet<PathBuf>,
        seals: &Seals,
    ) -> io::Result<()> {
        let is_worth_it = |(original, copy): &(PathBuf, PathBuf)| {
            self.large.contains(original) && is_real_folder(copy)
        };
        let copies: Vec<_> = copies.filter(is_worth_it).collect();
        if copies.is_empty() {
            return Ok(());
        }
        files::remove(&self.taken)?;
        fs::create_dir(&self.taken)?;
        for (original, copy) in copies {
            for inside in private_files
                .iter()
                .filter_map(|it| it.strip_prefix(&original).ok())
            {
                // A gate may have put a link to the user's files where a folder was.
                if has_real_folders(&copy, inside) {
                    files::remove(&copy.join(inside))?;
                }
            }
            fs::rename(copy, self.taken.join(fingerprint_of(&original)))?;
        }
        fs::write(self.taken.join(SEALS_FILE), seals.to_bytes())?;
        let worktree = self.worktree.as_os_str().as_bytes();
        fs::write(self.taken.join(WORKTREE_FILE), worktree)?;
        // This fails if another audit has left its copies meanwhile. Ours are then removed with the checkout.
        fs::rename(&self.taken, &self.resting_place)?;
        note_an_unusual_home(&self.resting_place, &self.store)
    }
}

/// Writes the note of where the copies are to a store that was made only after the audit had left them.
pub fn note_in_a_new_store(repository: &Repository, store: &Path, variables: &GateVariables) {
    let Some(worktree) = &repository.worktree else {
        return;
    };
    let homes = folder::homes(variables).into_iter();
    let places = homes.map(|home| home.join(name_for(repository, worktree)));
    for resting_place in places.filter(|place| place.exists()) {
        // If this fails, the next audit writes the note.
        let _ = note_an_unusual_home(&resting_place, store);
    }
}

/// Notes in the store where the copies are, unless `prune` would look there anyway. This fails if there is no store yet.
/// It must not make the store's folder, since only the store knows who may read that.
fn note_an_unusual_home(resting_place: &Path, store: &Path) -> io::Result<()> {
    let home = resting_place.parent().unwrap_or(resting_place);
    let usual_homes = folder::homes(&GateVariables(Default::default()));
    if usual_homes.iter().any(|usual| usual == home) {
        return Ok(());
    }
    let notes = store.join(HOMES_FOLDER);
    if !notes.exists() {
        fs::create_dir(&notes)?;
    }
    // A new file is made, so that nothing is written through a link. A note that exists already says the same.
    fs::File::create_new(notes.join(fingerprint_of(home)))?.write_all(home.as_os_str().as_bytes())
}

/// Removes the copies that were left for `repository`, and those of others that have expired. Returns their size in
/// bytes.
pub fn remove_all(
    repository: &Repository,
    store: &Path,
    variables: &GateVariables,
    dry_run: bool,
) -> io::Result<u64> {
    let notes = store.join(HOMES_FOLDER);
    let noted = fs::read_dir(&notes).into_iter().flatten().flatten();
    let mut homes: BTreeSet<PathBuf> = noted.filter_map(|note| path_in(&note.path())).collect();
    homes.extend(folder::homes(variables));

    let (own_prefix, mut bytes) = (prefix_of(repository), 0);
    for home in homes.iter().filter(|home| folder::is_private(home)) {
        for (kept, _lock) in folder::claim_unlocked(home, PREFIX)? {
            let name = kept.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(&own_prefix) || has_expired(&kept) {
                bytes += files::size(&kept);
                if !dry_run {
                    files::remove(&kept)?;
                }
            }
        }
    }
    if !dry_run {
        files::remove(&notes)?;
    }
    Ok(bytes)
}

fn name_for(repository: &Repository, worktree: &Path) -> String {
    prefix_of(repository) + &fingerprint_of(worktree)
}

fn prefix_of(repository: &Repository) -> String {
    format!("{PREFIX}{}-", fingerprint_of(&repository.common_dir))
}

/// Whether the worktree of a `kept` folder is gone, or has had no audit for a long time.
fn has_expired(kept: &Path) -> bool {
    let file = kept.join(WORKTREE_FILE);
    let last_use = file.metadata().and_then(|file| file.modified());
    let unused_for = last_use.ok().and_then(|time| time.elapsed().ok());
    unused_for.is_some_and(|time| time > LONGEST_UNUSED)
        || !path_in(&file).is_some_and(|it| it.exists())
}

fn path_in(file: &Path) -> Option<PathBuf> {
    Some(OsStr::from_bytes(&fs::read(file).ok()?).into())
}
