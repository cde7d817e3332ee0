//! What a new tick is compared with. Each query reads a fixed number of rows, however long the run.

use super::Store;
use super::runs::Issue;
use crate::model::error::Result;
use crate::model::ledger::compose::Past;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{GitFacts, Tick};

/// How many unfinished runs before its own an iteration is held to.
const MAX_UNFINISHED_RUNS: usize = 8;

impl Store {
    pub fn highest_order(&self) -> Result<Option<i64>> {
        self.value(sql!("record/highest_order"), [])
    }

    /// `session` is the agent's session, if its totals are cumulative.
    pub fn past(&self, issue: &Issue, run: &Run, git: Option<&GitFacts>, session: Option<&str>) -> Result<Past> {
        let mut past = Past::default();
        if let Some(session) = session {
            past.session = self.one(sql!("record/session_totals"), (issue.row, session), |row| row.take_amounts())?;
        }
        if run.head.previous_uid.is_some() && git.is_some() {
            past.unfinished_runs = self.runs_before(issue, run, MAX_UNFINISHED_RUNS, |earlier| !earlier.is_done())?;
        }
        if run.summary.tick_count == 0 {
            return Ok(past);
        }
        past.iterations = self.ticks_found_by(run, sql!("record/last_iterations"), [run.row])?;
        let Some(git) = git else { return Ok(past) };
        if git.dirty == Some(false) {
            past.same_clean_tree = self.ticks_found_by(run, sql!("record/same_clean_tree"), (run.row, &git.tree))?;
        }
        let previous_tree: Option<String> = self.value(sql!("record/tree_at"), (run.row, run.summary.tick_count))?;
        if previous_tree.is_some_and(|previous| previous != git.tree) {
            past.reverts_to = self.value(sql!("record/commit_with_tree"), (run.row, &git.tree))?;
        }
        Ok(past)
    }

    fn ticks_found_by(&self, run: &Run, sql: &str, params: impl rusqlite::Params) -> Result<Vec<Tick>> {
        let ticks = self.all(sql, params, |row| self.tick_at(run, row.take()?))?;
        Ok(ticks.into_iter().flatten().map(|tick| tick.facts).collect())
    }
}
