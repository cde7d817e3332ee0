//! The archive that `dump` writes and `import` reads. A line holds at most one tick or one row of
//! evidence, so an archive of any size can be streamed.

mod convert;
mod entry;
mod v1;
mod v2;
mod v3;

pub use self::entry::{ArchivedStart, Entry};

/// The format that is written.
pub const FORMAT: &str = "loopdb.archive.v3";
/// The formats that are read.
pub const READABLE_FORMATS: [&str; 3] = ["loopdb.archive.v1", "loopdb.archive.v2", FORMAT];

/// The line to write for an entry.
pub fn to_line(entry: Entry) -> impl serde::Serialize {
    v3::LineV3::from(entry)
}

/// Reads a line of any readable format.
pub fn from_line(line: &str) -> serde_json::Result<Entry> {
    serde_json::from_str::<v3::LineV3>(line).map(Entry::from)
}
