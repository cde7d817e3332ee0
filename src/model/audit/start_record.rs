//! A start as it is stored.

use crate::model::commit::CommitId;
use crate::model::hash::{Hasher, Sha256, compact_json};

/// A start in its stored form. The store, the digest and the archive treat `document` as opaque
/// text, so a later release can add keys to it.
#[derive(Clone, Debug, PartialEq)]
pub struct StartRecord {
    /// The commit at which the work began. The document states it too.
    pub commit: CommitId,
    /// The start and its baseline, as one line of JSON.
    pub document: String,
    /// The hash of what the baseline's gates printed, or None if they printed nothing. The output
    /// itself is evidence, and may be pruned.
    pub output_sha256: Option<Sha256>,
}

/// What the gates printed at a start: for each gate, the parts of its output.
pub type StartOutput = Vec<Vec<String>>;

impl StartRecord {
    /// The hash by which a run or a tick refers to this record. Their digests cover it.
    pub fn sha256(&self) -> Sha256 {
        Sha256::of_json(&(&self.commit, &self.document, self.output_sha256))
    }
}

/// A start in one particular store.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredStart {
    /// The position of the tick that holds this start, or 0 if the run's head holds it.
    pub position: i64,
    pub record: StartRecord,
}

/// The hash of a start's output, or None if no gate printed anything.
pub fn hash_of_output(output: &StartOutput) -> Option<Sha256> {
    let mut hasher = StartOutputHasher::default();
    output.iter().for_each(|parts| hasher.add_gate(parts));
    hasher.finish()
}

/// Hashes a start's output as one JSON list, a gate at a time.
#[derive(Default)]
pub struct StartOutputHasher {
    list: Hasher,
    has_output: bool,
}

impl StartOutputHasher {
    pub fn add_gate(&mut self, parts: &[String]) {
        self.list
            .update(if self.list.bytes == 0 { b"[" } else { b"," });
        self.list.update(compact_json(&parts).as_bytes());
        self.has_output |= !parts.is_empty();
    }

    pub fn finish(mut self) -> Option<Sha256> {
        self.list.update(b"]");
        self.has_output.then(|| self.list.finish())
    }
}
