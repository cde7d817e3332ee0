//! Finding ticks by what git says of a commit. No query here grows with the store.

use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::change_id::ChangeId;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;

/// At most this many of the ticks that share a tree or a change are read.
const MAX_FOUND: i64 = 1000;
/// A search that no index serves looks only at this many runs before a given time, and at the last
/// [`NEARBY_TICKS`] of each.
const NEARBY_RUNS: i64 = 250;
const NEARBY_TICKS: i64 = 100;

/// How much of the work up to a tick a change id stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum ChangeSpan {
    Tick,
    Run,
    Issue,
}

impl Store {
    pub fn ticks_with_tree(&self, tree: &str) -> Result<Vec<(Run, StoredTick)>> {
        let sql = "SELECT t.run, t.position FROM git_facts g CROSS JOIN ticks t ON t.id = g.tick_id
                   WHERE substr(g.tree, 1, 10) = substr(?1, 1, 10) AND g.tree = ?1
                   ORDER BY g.run DESC, g.clean_iteration DESC, g.tick_id DESC LIMIT ?2";
        self.ticks_at(sql, (tree, MAX_FOUND))
    }

    pub fn ticks_with_change(
        &self,
        change: ChangeId,
        span: ChangeSpan,
    ) -> Result<Vec<(Run, StoredTick)>> {
        // SQLite uses a partial index only where the query repeats its condition.
        let sql = match span {
            ChangeSpan::Tick => {
                "SELECT t.run, t.position FROM git_facts g CROSS JOIN ticks t ON t.id = g.tick_id
                 WHERE g.change_id = ?1 AND g.change_id <> 0 ORDER BY g.tick_id DESC LIMIT ?2"
            }
            ChangeSpan::Run => {
                "SELECT t.run, t.position FROM git_facts g CROSS JOIN ticks t ON t.id = g.tick_id
                 WHERE g.run_change_id = ?1 AND g.run_change_id <> 0 ORDER BY g.tick_id DESC LIMIT ?2"
            }
            ChangeSpan::Issue => {
                "SELECT t.run, t.position FROM git_facts g CROSS JOIN ticks t ON t.id = g.tick_id
                 WHERE g.issue_change_id = ?1 AND g.issue_change_id <> 0 ORDER BY g.tick_id DESC LIMIT ?2"
            }
        };
        self.ticks_at(sql, (change, MAX_FOUND))
    }

    /// The paths that the run's ticks from one position to another have changed, or moved a file from.
    pub fn changed_paths(&self, run: &Run, (first, last): (i64, i64)) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT c.path, c.source FROM ticks t CROSS JOIN changed_files c ON c.tick_id = t.id
                   WHERE t.run = ?1 AND t.position BETWEEN ?2 AND ?3";
        let pairs: Vec<[Option<String>; 2]> = self.all(sql, (run.row, first, last), |row| {
            Ok([row.get("path")?, row.get("source")?])
        })?;
        Ok(pairs.into_iter().flatten().flatten().collect())
    }

    pub fn newest_tick_with_subject(&self, run: &Run, subject: &str) -> Result<Option<StoredTick>> {
        let sql = "SELECT t.position FROM ticks t CROSS JOIN git_facts g ON g.tick_id = t.id
                   WHERE t.run = ?1 AND g.subject = ?2 ORDER BY t.position DESC LIMIT 1";
        self.value(sql, (run.row, subject))?
            .map_or(Ok(None), |position| self.tick_at(run, position))
    }

    /// The runs that were last active before each of `orders`, the newest first.
    pub fn nearby_runs(&self, orders: &[i64]) -> Result<Vec<RowId>> {
        let mut runs = Vec::new();
        for order in orders {
            let sql =
                "SELECT id FROM runs WHERE active_order <= ?1 ORDER BY active_order DESC LIMIT ?2";
            let found: Vec<RowId> = self.all(sql, (order, NEARBY_RUNS), |row| row.only())?;
            runs.extend(
                found
                    .into_iter()
                    .filter(|run| !runs.contains(run))
                    .collect::<Vec<_>>(),
            );
        }
        Ok(runs)
    }

    /// Returns a run with its last ticks, if those may be about a commit.
    ///
    /// That is so if one of them names `commit`, perhaps by an abbreviated id, or changed the
    /// first, second or last of `paths`.
    pub fn last_ticks_if_about(
        &self,
        row: RowId,
        commit: &str,
        paths: &[&str],
    ) -> Result<Option<(Run, Vec<StoredTick>)>> {
        let sql = "SELECT 1 FROM ticks t
                   WHERE t.run = ?1 AND t.position > (SELECT tick_count FROM runs WHERE id = ?1) - ?2
                     AND (lower(t.commit_id) = substr(?3, 1, length(t.commit_id))
                          OR EXISTS (SELECT 1 FROM changed_files WHERE tick_id = t.id AND path IN (?4, ?5, ?6)))
                   LIMIT 1";
        if self
            .value::<bool>(
                sql,
                (
                    row,
                    NEARBY_TICKS,
                    commit,
                    paths.first(),
                    paths.get(1),
                    paths.last(),
                ),
            )?
            .is_none()
        {
            return Ok(None);
        }
        let (run, mut ticks) = (self.run_at(row)?, Vec::new());
        self.each_tick(&run, run.summary.tick_count - NEARBY_TICKS + 1, |tick| {
            ticks.push(tick);
            Ok(())
        })?;
        Ok(Some((run, ticks)))
    }

    fn ticks_at(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<(Run, StoredTick)>> {
        let found = self.all(sql, params, |row| {
            let run = self.run_at(row.get("run")?)?;
            Ok(self
                .tick_at(&run, row.get("position")?)?
                .map(|tick| (run, tick)))
        })?;
        Ok(found.into_iter().flatten().collect())
    }
}
