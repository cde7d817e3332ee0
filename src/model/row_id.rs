//! Where something is in one particular store.

/// It means nothing in another store, and is in no digest or archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub i64);
