//! The runs that `list` shows.

use std::ops::ControlFlow;

use super::filter::filtered;
use crate::model::error::Result;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::run::Run;
use crate::model::queries::filter::Filter;
use crate::store::database::connection::Store;

/// No index says which runs carry earlier reasons or were sent back, so a list by verdict looks for them among this
/// many runs.
const RECENT_RUNS: i64 = 200;

impl Store {
    /// Visits the matching runs until `visit` breaks, the most recently active first.
    pub fn list(
        &self,
        filter: &Filter,
        status: Option<&str>,
        mut visit: impl FnMut(Run) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let sql = "SELECT r.id FROM runs r WHERE {filter} AND (?4 IS NULL OR r.status = ?4)
                   ORDER BY r.active_order DESC, r.uid DESC";
        let [since, until, implementer] = filter.params();
        self.scan(&filtered(sql), (since, until, implementer, status), |row| {
            visit(self.run_at(row.only()?)?)
        })
    }

    /// Like [`Self::list`], but only for the runs that may have this `verdict`. Those are the runs
    /// whose newest tick has it, and the recent runs that carry reasons from earlier work or were
    /// sent back.
    pub fn list_with_verdict(
        &self,
        filter: &Filter,
        (status, verdict): (Option<&str>, Verdict),
        mut visit: impl FnMut(Run) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let [since, until, implementer] = filter.params();
        // An earlier reason can only make a verdict worse, so it never makes a run `sound`.
        let recent_runs = if verdict == Verdict::Sound {
            0
        } else {
            RECENT_RUNS
        };
        self.scan(
            &filtered(sql!("queries/runs_by_verdict")),
            (since, until, implementer, status, verdict, recent_runs),
            |row| visit(self.run_at(row.get("id")?)?),
        )
    }

    /// The verdict for which the run's last tick was sent back, if it was.
    pub fn verdict_if_sent_back(&self, run: &Run) -> Result<Option<Verdict>> {
        if run.summary.verdict.is_some() {
            return Ok(None);
        }
        let sql = "SELECT a.verdict FROM ticks t CROSS JOIN audits a ON a.tick_id = t.id
                   WHERE t.run = ?1 AND t.position = ?2";
        self.value(sql, (run.row, run.summary.tick_count))
    }

    /// Whether `loopdb audit` judged the run's work, and no loop did.
    pub fn is_audited_branch(&self, run: &Run) -> Result<bool> {
        if run.summary.iteration_count > 0 || run.is_imported() {
            return Ok(false);
        }
        let sql = filtered("SELECT {audited_branch} FROM runs r WHERE r.id = ?1");
        Ok(self.value(&sql, [run.row])?.unwrap_or(false))
    }

    /// What the agent said with `BLOCKED:`, if that ended the run's last tick.
    pub fn last_words_if_blocked(&self, run: &Run) -> Result<Option<String>> {
        let sql =
            "SELECT blocked FROM ticks WHERE run = ?1 AND position = ?2 AND blocked IS NOT NULL";
        self.value(sql, (run.row, run.summary.tick_count))
    }
}
