//! One complaint of a linter or a type checker.

use serde::{Deserialize, Serialize};

/// Where a linter complained, and under which rule.
///
/// It is stored inside a start. A field may be added if it has a default, but none may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LintFinding {
    /// The file, relative to the folder in which the tool ran.
    pub path: String,
    /// The line's number, counted from 1.
    pub line: usize,
    /// The names that the tool gave the rule. The list is empty if it gave none.
    pub rules: Vec<String>,
}

impl LintFinding {
    /// At most this many findings of one gate are kept, because the baseline is never pruned.
    pub const MAX_KEPT: usize = 500;
}
