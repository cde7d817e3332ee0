//! SHA-256 of bytes and of JSON.

use serde::{Deserialize, Serialize};
use sha2::Digest as _;

/// A SHA-256 hash. It is shown as 64 hex digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Sha256(#[serde(with = "const_hex::serde::no_prefix")] pub [u8; 32]);

impl Sha256 {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of(compact_json(value))
    }

    /// The hash with `sha256:` in front, which is how digests are shown.
    pub fn labelled(&self) -> String {
        format!("sha256:{self}")
    }

    pub fn from_labelled(text: &str) -> Option<Self> {
        const_hex::decode_to_array(text.strip_prefix("sha256:").unwrap_or(text))
            .ok()
            .map(Self)
    }

    /// The first 16 hex digits, which are enough to tell whether something has changed.
    pub fn fingerprint(&self) -> String {
        const_hex::encode(&self.0[..8])
    }
}

impl std::fmt::Display for Sha256 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The buffer is on the stack because this runs often: every digest covers several hashes.
        f.write_str(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl Serialize for Sha256 {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Serializes one of the program's own values as JSON without white space.
pub fn compact_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the model has no map with keys other than strings")
}

/// Hashes a stream of bytes piece by piece, and counts them.
#[derive(Clone, Default)]
pub struct Hasher {
    state: sha2::Sha256,
    pub bytes: i64,
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.state.update(bytes);
        self.bytes += bytes.len() as i64;
    }

    pub fn finish(self) -> Sha256 {
        Sha256(self.state.finalize().into())
    }
}

impl std::io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
