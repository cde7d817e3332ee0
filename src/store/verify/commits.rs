//! The commits that the ledger names, for git to look up.

use crate::model::error::Result;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

impl Store {
    /// Visits the distinct commits of one issue or of all, in batches.
    pub fn commits(&self, only: Option<&Issue>, mut visit: impl FnMut(&[String])) -> Result<()> {
        const AT_A_TIME: usize = 25_000;
        let mut commits = Vec::new();
        let sql = match only {
            Some(_) => {
                "SELECT DISTINCT commit_id FROM ticks WHERE issue_id = ?1 AND commit_id IS NOT NULL"
            }
            None => "SELECT DISTINCT commit_id FROM ticks WHERE commit_id IS NOT NULL",
        };
        self.each(
            sql,
            rusqlite::params_from_iter(only.map(|issue| issue.row)),
            |row| {
                commits.push(row.only()?);
                if commits.len() == AT_A_TIME {
                    visit(&std::mem::take(&mut commits));
                }
                Ok(())
            },
        )?;
        if !commits.is_empty() {
            visit(&commits);
        }
        Ok(())
    }
}
