//! Warning that imported or fetched runs were recorded in another repository.

use std::collections::BTreeSet;

use super::workspace::Workspace;
use crate::model::text;

const MAX_WARNINGS: usize = 20;

/// The repositories that the arriving runs name.
#[derive(Default)]
pub struct ArrivingOrigins(BTreeSet<String>);

impl ArrivingOrigins {
    pub fn add(&mut self, repository: Option<&str>) {
        if self.0.len() < MAX_WARNINGS {
            self.0.extend(repository.map(|name| text::clip(name, 500)));
        }
    }

    /// `source` is the file or remote that the runs came from.
    pub fn warn_of_others(&self, workspace: &Workspace, source: &str) {
        if !self.0.is_empty()
            && let Some(ours) = workspace.origin()
        {
            for theirs in self
                .0
                .iter()
                .filter(|theirs| !theirs.eq_ignore_ascii_case(&ours))
            {
                workspace.warn(&format!(
                    "{source} has runs of another repository: {theirs}, not {ours}"
                ));
            }
        }
    }
}
