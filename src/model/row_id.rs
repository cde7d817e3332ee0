//! The id of a row in the database.

/// A row's id is local to one store, so it is never part of a digest or an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub i64);
