//! What the caller says of a tick or a start.

use serde::{Deserialize, Serialize};

/// It is part of a stored start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub implementer: Option<String>,
    pub title: Option<String>,
    pub pull_request: Option<i64>,
}

impl Labels {
    /// With those of `earlier` where these say nothing.
    pub fn or(self, earlier: &Self) -> Self {
        Self {
            implementer: self.implementer.or_else(|| earlier.implementer.clone()),
            title: self.title.or_else(|| earlier.title.clone()),
            pull_request: self.pull_request.or(earlier.pull_request),
        }
    }
}
