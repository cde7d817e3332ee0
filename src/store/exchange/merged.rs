//! What an import did.

/// The numbers of runs that an import added or extended, already had, and skipped.
#[derive(Debug, Default, serde::Serialize)]
pub struct Merged {
    pub imported: u64,
    pub duplicates: u64,
    pub diverged: u64,
}
