//! The flags that narrow `list`, `stats` and `report`.

use super::terminal::warn;
use crate::host::clock;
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
    pub fn filter(&self) -> Result<Filter> {
        let now = clock::now()?;
        let filter = Filter {
            since: self.since.map(|bound| bound.start(now)),
            until: self.until.map(|bound| bound.end(now)),
            implementer: self.implementer.clone(),
        };
        if filter.until.is_some() && filter.since > filter.until {
            warn("--since is later than --until, so no run can match");
        }
        Ok(filter)
    }
}
