//! Knowing that a copy is still what its original is, without reading either.
//!
//! When a file is copied, it gets a seal: a hash of the inode, the size and the time of change of both files. The
//! system renews that time at every write, and no program can set it. So the seal no longer fits once either file has
//! been written to or replaced, even by one of the same size and date, as package managers often do.

use std::collections::HashSet;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use crate::host::hidden_state::time_of_change;

/// A file system's clock moves in steps, and two writes within one step leave the same time.
const FINE_CLOCK_STEP: Duration = Duration::from_millis(20);
const COARSE_CLOCK_STEP: Duration = Duration::from_secs(2);

/// Stands for one state of one file.
#[derive(Clone, Copy, Hash)]
pub struct FileStamp(u64);

/// The hash may differ between builds of loopdb. All that follows from that is one fresh copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seal(u64);

#[derive(Default)]
pub struct Seals {
    /// Those that an earlier audit left.
    inherited: HashSet<Seal>,
    /// Those that were made, or found to fit, in this audit.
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

    /// None if the file changed so shortly before `now` that one more write might not show.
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
    /// `circumstances` stands for whatever else decided what the copy holds.
    pub fn new(circumstances: u64, original: FileStamp, copy: FileStamp) -> Self {
        Self(hash_of((circumstances, original, copy)))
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

    /// Whether a copy was given this seal.
    pub fn confirm(&mut self, seal: Seal) -> bool {
        self.current.contains(&seal) || self.inherited.contains(&seal) && self.current.insert(seal)
    }
}
