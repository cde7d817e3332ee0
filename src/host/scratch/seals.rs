//! Knowing that a copy still equals its original, without reading either.
//!
//! When a file is copied, it gets a *seal*: a hash of the inode, the size and the ctime of both files. The system sets
//! the ctime at every write, and no program can set it back. So the seal no longer fits once either file has been
//! written to or replaced, even by one of the same size and date, as package managers often do.

use std::collections::HashSet;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use crate::host::hidden_state::time_of_change;

/// A file system's clock moves in steps, and two writes within one step leave the same ctime.
const FINE_CLOCK_STEP: Duration = Duration::from_millis(20);
/// This is the step of a file system that keeps no fractions of a second.
const COARSE_CLOCK_STEP: Duration = Duration::from_secs(2);

/// A hash of a file's metadata, which changes whenever the file does.
#[derive(Clone, Copy, Hash, PartialEq)]
pub struct FileStamp(u64);

/// A hash of the stamps of an original and its copy. Another build of loopdb may hash otherwise, which only makes it
/// copy the file again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seal(u64);

/// Hashes of what decides a copy's content, other than its original. They are a part of each seal.
#[derive(Clone, Copy)]
pub struct CopyConditions {
    /// This is for a plain copy, which would serve in the checkout of a later audit too.
    pub in_any_checkout: u64,
    /// This is for a link or a relocated text, which names the checkout that it was made for.
    pub in_this_checkout: u64,
}

/// The seals of all copies that are known to have been right.
#[derive(Default)]
pub struct Seals {
    /// The seals that an earlier audit left.
    inherited: HashSet<Seal>,
    /// The seals that were made, or found to fit, in this audit.
    current: HashSet<Seal>,
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl FileStamp {
    pub fn of(file: &Metadata) -> Self {
        let identity = (file.dev(), file.ino());
        let times = (
            file.ctime(),
            file.ctime_nsec(),
            file.mtime(),
            file.mtime_nsec(),
        );
        Self(hash_of((identity, times, file.len(), file.mode())))
    }

    /// Returns None if the file changed so shortly before `now` that one more write might leave the same stamp.
    pub fn if_settled(file: &Metadata, now: SystemTime) -> Option<Self> {
        let step = if file.ctime_nsec() == 0 {
            COARSE_CLOCK_STEP
        } else {
            FINE_CLOCK_STEP
        };
        (time_of_change(file) + step < now).then(|| Self::of(file))
    }
}

impl Seal {
    /// `conditions` is one of the fields of [`CopyConditions`].
    pub fn new(conditions: u64, original: FileStamp, copy: FileStamp) -> Self {
        Self(hash_of((conditions, original, copy)))
    }
}

impl Seals {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (numbers, _) = bytes.as_chunks();
        let seals = numbers.iter().map(|it| Seal(u64::from_le_bytes(*it)));
        Self {
            inherited: seals.collect(),
            current: HashSet::new(),
        }
    }

    /// Only the current seals are handed on, so their number does not grow from audit to audit.
    pub fn to_bytes(&self) -> Vec<u8> {
        let seals = self.current.iter();
        seals.flat_map(|seal| seal.0.to_le_bytes()).collect()
    }

    pub fn add(&mut self, seal: Seal) {
        self.current.insert(seal);
    }

    /// Whether the copy was sealed in this very state. If it was, its seal becomes a current one.
    pub fn confirm(
        &mut self,
        conditions: CopyConditions,
        original: FileStamp,
        copy: FileStamp,
    ) -> bool {
        let plain = Seal::new(conditions.in_any_checkout, original, copy);
        if self.inherited.remove(&plain) {
            self.current.insert(plain);
        }
        let local = || Seal::new(conditions.in_this_checkout, original, copy);
        self.current.contains(&plain) || self.current.contains(&local())
    }
}
