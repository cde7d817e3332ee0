//! A start as it is stored.

use crate::model::commit::CommitId;
use crate::model::hash::Sha256;

/// The store, the digest and the archive keep `document` byte for byte and never look inside it, so it can gain keys.
#[derive(Clone, Debug, PartialEq)]
pub struct StartRecord {
    /// Where the work began. The document states it too.
    pub commit: CommitId,
    /// One line of JSON: the start and its baseline.
    pub document: String,
    /// The hash of what the baseline's gates printed, which is evidence. None if they left no output.
    pub output_sha256: Option<Sha256>,
}

/// What the gates printed at a start: for each gate, the parts of its output.
pub type StartOutput = Vec<Vec<String>>;

impl StartRecord {
    /// What a run or a tick holds of this record, and so what their digests cover.
    pub fn sha256(&self) -> Sha256 {
        Sha256::of_json(&(&self.commit, &self.document, self.output_sha256))
    }
}

/// None for no output at all.
pub fn hash_of_output(output: &StartOutput) -> Option<Sha256> {
    output.iter().any(|parts| !parts.is_empty()).then(|| Sha256::of_json(output))
}
