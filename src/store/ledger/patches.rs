//! Ticks' patches, and the commits between which they lie.

use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::facts::EarlierPatch;
use crate::store::database::connection::Store;

/// The search for the previous run with a commit skips at most this many runs that have none.
const MAX_RUNS_BETWEEN: usize = 8;

impl Store {
    /// The tick's patch. It is None if the patch is empty, has been pruned, or was never kept.
    pub fn patch(&self, tick: &StoredTick) -> Result<Option<String>> {
        self.value("SELECT text FROM patches WHERE tick_id = ?1", [tick.row])
    }

    /// The patch of the last commit of `run`, or if it has none yet, of the run before it.
    pub fn earlier_patch(&self, run: &Run) -> Result<Option<EarlierPatch>> {
        let is_of_this_run = run.summary.last_commit.is_some();
        let row = if is_of_this_run {
            run.row
        } else {
            self.previous_run_with_a_commit(run)?
                .and_then(|run| run.row)
        };
        let Some(row) = row else { return Ok(None) };
        let sql = "SELECT t.commit_id, g.patch_base, g.patch_sha256, g.change_id, g.run_change_id, g.issue_change_id
                   FROM ticks t LEFT JOIN git_facts g ON g.tick_id = t.id
                   WHERE t.run = ?1 AND t.commit_id IS NOT NULL ORDER BY t.position DESC LIMIT 1";
        let found = self.one(sql, [row], |row| {
            Ok((
                row.get("commit_id")?,
                super::git_facts::read_patch_facts(row)?,
            ))
        })?;
        Ok(found.and_then(|(commit, facts)| {
            Some(EarlierPatch {
                commit,
                facts: facts?,
                is_of_this_run,
            })
        }))
    }

    pub fn previous_run_with_a_commit(&self, run: &Run) -> Result<Option<Run>> {
        let mut uid = run.head.previous_uid.clone();
        for _ in 0..=MAX_RUNS_BETWEEN {
            match uid.map(|uid| self.run_by_uid(&uid)).transpose()?.flatten() {
                Some(previous) if previous.summary.last_commit.is_none() => {
                    uid = previous.head.previous_uid
                }
                found => return Ok(found),
            }
        }
        Ok(None)
    }

    /// The run's last commit before the tick at `position`.
    pub fn commit_before(&self, run: &Run, position: i64) -> Result<Option<CommitId>> {
        let sql =
            "SELECT commit_id FROM ticks WHERE run = ?1 AND position < ?2 AND commit_id IS NOT NULL
                   ORDER BY position DESC LIMIT 1";
        self.value(sql, (run.row, position))
    }

    pub fn first_tick_with_a_commit(&self, run: &Run) -> Result<Option<StoredTick>> {
        let sql = "SELECT position FROM ticks WHERE run = ?1 AND commit_id IS NOT NULL ORDER BY position LIMIT 1";
        self.value(sql, [run.row])?
            .map_or(Ok(None), |position| self.tick_at(run, position))
    }

    pub fn newest_tick_at_commit(
        &self,
        run: &Run,
        commit: &CommitId,
    ) -> Result<Option<StoredTick>> {
        let sql = "SELECT position FROM ticks WHERE run = ?1 AND commit_id = ?2 ORDER BY position DESC LIMIT 1";
        self.value(sql, (run.row, commit))?
            .map_or(Ok(None), |position| self.tick_at(run, position))
    }
}
