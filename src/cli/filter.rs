//! The flags that narrow `list`, `stats` and `report`.

use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::queries::filter::{Bound, Filter};

#[derive(clap::Args)]
pub struct FilterFlags {
    /// Only runs last active at or after WHEN: a date (UTC), an RFC 3339 time, or an age such as 7d
    #[arg(long, value_name = "WHEN")]
    since: Option<Bound>,
    /// Only runs last active at or before WHEN; a date counts whole
    #[arg(long, value_name = "WHEN")]
    until: Option<Bound>,
    /// Only runs that this implementer worked on
    #[arg(long, value_name = "LABEL")]
    implementer: Option<String>,
}

impl FilterFlags {
    pub fn filter(self, workspace: &Workspace) -> Result<Filter> {
        workspace.filter(self.since, self.until, self.implementer)
    }
}
