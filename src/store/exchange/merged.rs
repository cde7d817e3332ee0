//! What an import did.

/// In runs.
#[derive(Debug, Default, serde::Serialize)]
pub struct Merged {
    pub imported: u64,
    pub duplicates: u64,
    pub diverged: u64,
}
