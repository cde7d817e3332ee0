//! Where a finding is, and which change it is about.

use serde::{Deserialize, Serialize};

/// The lines that a person should read for one finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// The file, relative to the repository's root. This is its path in the final tree, or in the
    /// start's tree if the work deleted it.
    pub path: String,
    /// The line in the final tree, counted from 1. For deleted lines, it is where they stood.
    pub line: usize,
    /// The test or function that the finding is about. It is empty if the finding is about neither.
    pub subject: String,
    /// The lines in question as they were. It is empty if the work only added lines.
    pub before: Vec<String>,
    /// The lines in question as they are now. It is empty if the work only removed lines.
    pub after: Vec<String>,
}

impl Place {
    /// A place whose lines are those that the work changed at `line`. They are filled in when the tick is recorded.
    pub fn in_file(path: &str, line: usize) -> Self {
        Self {
            path: path.to_owned(),
            line,
            ..Self::default()
        }
    }
}

/// What the ledger keeps of a [`Place`]. It holds no source, since the ledger is shared and is never pruned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredPlace {
    /// The finding's id.
    pub id: String,
    pub path: String,
    pub line: usize,
    pub subject: String,
    /// The hashes by which the lines are recognised in another tree, as JSON. The store, the digest
    /// and the archive treat this as opaque text, so a later release can add keys.
    pub fingerprints: String,
}
