//! Ticks' patches.

use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::facts::EarlierPatch;
use crate::store::database::connection::Store;

impl Store {
    /// None if it is pruned or empty, or was never kept.
    pub fn patch(&self, tick: &StoredTick) -> Result<Option<String>> {
        self.value("SELECT text FROM patches WHERE tick_id = ?1", [tick.row])
    }

    /// That of the last commit of `run`, or if it has none yet, of the run before it.
    pub fn earlier_patch(&self, run: &Run) -> Result<Option<EarlierPatch>> {
        let is_of_this_run = run.summary.last_commit.is_some();
        let Some(uid) = (if is_of_this_run { Some(&run.head.uid) } else { run.head.previous_uid.as_ref() }) else {
            return Ok(None);
        };
        let sql = "SELECT t.commit_id, g.patch_base, g.patch_sha256, g.change_id, g.run_change_id, g.issue_change_id
                   FROM ticks t LEFT JOIN git_facts g ON g.tick_id = t.id
                   WHERE t.run = (SELECT id FROM runs WHERE uid = ?1 AND last_commit IS NOT NULL) AND t.commit_id IS NOT NULL
                   ORDER BY t.position DESC LIMIT 1";
        let found =
            self.one(sql, [uid], |row| Ok((row.get("commit_id")?, super::git_facts::read_patch_facts(row)?)))?;
        Ok(found.and_then(|(commit, facts)| Some(EarlierPatch { commit, facts: facts?, is_of_this_run })))
    }
}
