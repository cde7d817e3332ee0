//! What a new tick is compared with. Each query reads a fixed number of rows, however long the run.

use super::issues::Issue;
use super::signals;
use crate::model::error::Result;
use crate::model::ledger::past::Past;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{GitFacts, Tick};
use crate::model::ledger::usage::StatedUsage;
use crate::model::signals::{Signal, SignalKind};
use crate::store::database::connection::Store;

/// An iteration is compared with at most this many unfinished runs before its own.
const MAX_UNFINISHED_RUNS: usize = 8;
/// This equals the largest budget, so that a run with a budget is read whole.
const RECENT_TICKS: i64 = 1000;

impl Store {
    pub fn highest_order(&self) -> Result<Option<i64>> {
        self.value("SELECT max(active_order) FROM runs", [])
    }

    pub fn past(
        &self,
        issue: &Issue,
        run: &Run,
        git: Option<&GitFacts>,
        usage: Option<&StatedUsage>,
    ) -> Result<Past> {
        let mut past = Past::default();
        if let Some(usage) = usage {
            past.totals = self.earlier_totals(issue, usage)?;
        }
        if run.head.previous_uid.is_some() && git.is_some() {
            past.unfinished_runs =
                self.runs_before(issue, run, MAX_UNFINISHED_RUNS, |earlier| {
                    !earlier.is_done()
                })?;
        }
        if run.summary.tick_count == 0 {
            return Ok(past);
        }
        let sql = "SELECT position FROM ticks WHERE run = ?1 AND iteration IS NOT NULL ORDER BY iteration DESC LIMIT 2";
        past.iterations = self.ticks_found_by(run, sql, [run.row])?;
        let Some(git) = git else { return Ok(past) };
        if git.dirty == Some(false) {
            let sql = "SELECT t.position FROM git_facts g JOIN ticks t ON t.id = g.tick_id
                       WHERE g.run = ?1 AND substr(g.tree, 1, 10) = substr(?2, 1, 10) AND g.tree = ?2
                         AND g.clean_iteration = 1
                       ORDER BY g.tick_id DESC LIMIT 3";
            past.same_clean_tree = self.ticks_found_by(run, sql, (run.row, &git.tree))?;
        }
        let sql = "SELECT g.tree FROM ticks t JOIN git_facts g ON g.tick_id = t.id
                   WHERE t.run = ?1 AND t.position = ?2";
        let previous_tree: Option<String> = self.value(sql, (run.row, run.summary.tick_count))?;
        if previous_tree.is_some_and(|previous| previous != git.tree) {
            let sql = "SELECT t.commit_id FROM git_facts g JOIN ticks t ON t.id = g.tick_id
                       WHERE g.run = ?1 AND substr(g.tree, 1, 10) = substr(?2, 1, 10) AND g.tree = ?2 LIMIT 1";
            past.reverts_to = self.value(sql, (run.row, &git.tree))?;
        }
        Ok(past)
    }

    /// The last `most` iterations before iteration `number`, oldest first.
    pub fn iterations_below(&self, run: &Run, number: i64, most: usize) -> Result<Vec<Tick>> {
        let sql = "SELECT position FROM ticks WHERE run = ?1 AND iteration < ?2 ORDER BY iteration DESC LIMIT ?3";
        let mut ticks = self.ticks_found_by(run, sql, (run.row, number, most as i64))?;
        ticks.reverse();
        Ok(ticks)
    }

    /// The distinct signals of one kind among the run's last ticks.
    pub fn recent_signals(&self, run: &Run, kind: SignalKind) -> Result<Vec<Signal>> {
        let sql =
            "SELECT DISTINCT s.kind, s.level, s.subject, s.detail FROM ticks t CROSS JOIN signals s ON s.tick_id = t.id
                   WHERE t.run = ?1 AND t.position > ?2 AND s.kind = ?3 LIMIT 100";
        self.all(
            sql,
            (run.row, run.summary.tick_count - RECENT_TICKS, kind),
            signals::read_signal,
        )
    }

    fn ticks_found_by(
        &self,
        run: &Run,
        sql: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<Tick>> {
        let ticks = self.all(sql, params, |row| self.tick_at(run, row.only()?))?;
        Ok(ticks.into_iter().flatten().map(|tick| tick.facts).collect())
    }
}
