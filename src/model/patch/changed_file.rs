//! The summary of a change to one file, which the ledger keeps after the patch is pruned.

use serde::Serialize;
use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::words::OtherWord;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
    Moved,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(FileChange);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChangedFile {
    pub path: String,
    pub change: FileChange,
    /// The path that a moved file had before.
    pub source: Option<String>,
    pub added: Option<i64>,
    pub removed: Option<i64>,
}
