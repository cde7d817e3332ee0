//! The labels that the caller can give a tick: its implementer, title and pull request.

use serde::{Deserialize, Serialize};

/// The labels are also stored inside a start, so no field may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub implementer: Option<String>,
    pub title: Option<String>,
    pub pull_request: Option<i64>,
}

impl Labels {
    /// These labels, with any missing one taken from `earlier`.
    pub fn or(self, earlier: &Self) -> Self {
        Self {
            implementer: self.implementer.or_else(|| earlier.implementer.clone()),
            title: self.title.or_else(|| earlier.title.clone()),
            pull_request: self.pull_request.or(earlier.pull_request),
        }
    }
}
