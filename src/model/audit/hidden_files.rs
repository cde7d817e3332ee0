//! What a run's start remembers of the files that git is told to ignore or not to look at.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::model::hash::Sha256;

/// The files that git did not see at the start. Only hashes are kept, because the paths may be
/// private.
///
/// It is stored as a list of strings: a fingerprint for each path, and at most one summary, which
/// begins with [`SUMMARY_PREFIX`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HiddenFiles(BTreeSet<String>);

/// A summary of many paths, which is enough to tell later whether one has been added.
#[derive(Clone, Debug, PartialEq)]
pub struct PathsSummary {
    pub count: usize,
    fingerprint: String,
    /// A time at which all of the paths already existed, by the file system's clock.
    pub last_change: SystemTime,
}

/// This sorts after every hex fingerprint, so the summary is the last entry.
const SUMMARY_PREFIX: &str = "rest:";

impl HiddenFiles {
    /// Remembers each of the `named` paths by itself. `rest` is a summary of any others.
    pub fn new<'a>(named: impl Iterator<Item = &'a String>, rest: Option<PathsSummary>) -> Self {
        let fingerprints = named.map(|path| Sha256::of(path).fingerprint());
        Self(fingerprints.chain(rest.map(|it| it.stored())).collect())
    }

    /// Whether `path` is one of those that are remembered one by one.
    pub fn names(&self, path: &str) -> bool {
        self.0.contains(&Sha256::of(path).fingerprint())
    }

    pub fn rest(&self) -> Option<PathsSummary> {
        let mut parts = self.0.last()?.strip_prefix(SUMMARY_PREFIX)?.split(':');
        Some(PathsSummary {
            count: parts.next()?.parse().ok()?,
            fingerprint: parts.next()?.to_owned(),
            last_change: SystemTime::UNIX_EPOCH + Duration::from_nanos(parts.next()?.parse().ok()?),
        })
    }
}

impl PathsSummary {
    /// Summarises `paths`, which must be sorted.
    pub fn of(paths: &[&String], last_change: SystemTime) -> Self {
        Self {
            count: paths.len(),
            fingerprint: Sha256::of_json(&paths).fingerprint(),
            last_change,
        }
    }

    /// Whether this is the summary of exactly `paths`, which must be sorted.
    pub fn is_of(&self, paths: &[&String]) -> bool {
        *self == Self::of(paths, self.last_change)
    }

    fn stored(&self) -> String {
        let since_1970 = self.last_change.duration_since(SystemTime::UNIX_EPOCH);
        let nanoseconds = since_1970.unwrap_or_default().as_nanos();
        let (count, fingerprint) = (self.count, &self.fingerprint);
        format!("{SUMMARY_PREFIX}{count}:{fingerprint}:{nanoseconds}")
    }
}
