//! Finding the earlier reasons that may still be open in a tree. No query here grows with the store.

use std::collections::BTreeMap;

use crate::model::error::Result;
use crate::model::findings::open::{EarlierReason, FoundAt};
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::ledger::audits::read_reason;
use crate::store::ledger::issues::Issue;

/// This many of the store's newest findings are looked at, whichever file and issue they are of.
const RECENT_FINDINGS: i64 = 500;
/// Of the older ones, this many are looked at for each file that is asked about.
const FINDINGS_OF_A_FILE: i64 = 500;

/// Joins findings with their ticks. `{findings}` is replaced with a query of the table `reasons`.
/// If ?1 is true, fetched runs are left out.
const WITH_THEIR_TICKS: &str = "
    SELECT f.*, i.key AS issue, t.tick, t.iteration, t.tick_order, t.commit_id, g.tree, g.branch, a.start_commit
    FROM ({findings}) f CROSS JOIN ticks t ON t.id = f.tick_id CROSS JOIN issues i ON i.id = t.issue_id
    CROSS JOIN runs r ON r.id = t.run CROSS JOIN audits a ON a.tick_id = t.id CROSS JOIN git_facts g ON g.tick_id = t.id
    WHERE f.verdict <> 'sound' AND NOT (?1 AND EXISTS (SELECT 1 FROM run_sources WHERE uid = r.uid))";

/// The newest record of each reason, by its id and its file.
type ReasonsById = BTreeMap<(String, String), EarlierReason>;

impl Store {
    /// The reasons with a place that may be open in a tree, oldest first. They are those of
    /// `issue`, the store's newest, and those about the files that `paths` returns.
    ///
    /// `paths` is called only if the store has more than [`RECENT_FINDINGS`].
    pub fn earlier_reasons(
        &self,
        issue: Option<&Issue>,
        only_made_here: bool,
        paths: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<Vec<EarlierReason>> {
        // Before format 3 a store has no places, and lacks the indexes that these queries name.
        if self.format() < 3 {
            return Ok(Vec::new());
        }
        let mut found = ReasonsById::new();
        let recent = "SELECT * FROM reasons INDEXED BY placed_reasons_by_tick
                      WHERE path IS NOT NULL ORDER BY tick_id DESC LIMIT ?2";
        self.add_reasons(&mut found, recent, (only_made_here, RECENT_FINDINGS))?;

        let one_more = "SELECT 1 FROM reasons INDEXED BY placed_reasons_by_tick
                        WHERE path IS NOT NULL ORDER BY tick_id DESC LIMIT 1 OFFSET ?1";
        if self.value::<bool>(one_more, [RECENT_FINDINGS])?.is_some() {
            if let Some(issue) = issue {
                let own = "SELECT reasons.* FROM ticks CROSS JOIN reasons ON tick_id = ticks.id
                           WHERE issue_id = ?2 AND path IS NOT NULL";
                self.add_reasons(&mut found, own, (only_made_here, issue.row))?;
            }
            let of_a_file = "SELECT * FROM reasons WHERE path = ?2 ORDER BY tick_id DESC LIMIT ?3";
            for path in paths()? {
                let params = (only_made_here, path, FINDINGS_OF_A_FILE);
                self.add_reasons(&mut found, of_a_file, params)?;
            }
        }

        let mut reasons = Vec::new();
        for ((id, path), mut reason) in found {
            reason.cleared_in = self.tree_that_cleared(&id, &path, reason.order, only_made_here)?;
            reasons.push(reason);
        }
        reasons.sort_by_key(|reason| reason.order);
        Ok(reasons)
    }

    /// The tick that says which reasons were open at the end of `run`, or None if clearly none
    /// were. It is the run's last tick, or if that is red, the issue's last green shortly before
    /// it.
    pub fn tick_with_open_reasons(&self, run: &Run) -> Result<Option<StoredTick>> {
        const TICKS_LOOKED_BACK: i64 = 200;
        if run.summary.verdict > Some(Verdict::Unaudited) {
            return self.last_tick(run);
        }
        let sql = "SELECT t.run, t.position,
                          EXISTS (SELECT 1 FROM audits WHERE tick_id = t.id
                                  AND (verdict <> 'sound' OR instr(checks, '\"still_open\"'))) AS may_have_reasons
                   FROM ticks last CROSS JOIN ticks t
                   WHERE last.run = ?1 AND last.position = ?2
                     AND t.issue_id = last.issue_id AND t.tick BETWEEN last.tick - ?3 AND last.tick
                     AND (t.status = 'done' OR EXISTS (SELECT 1 FROM audits WHERE tick_id = t.id))
                   ORDER BY t.tick DESC LIMIT 1";
        let params = (run.row, run.summary.tick_count, TICKS_LOOKED_BACK);
        let found = self.one(sql, params, |row| {
            if !row.get::<bool>("may_have_reasons")? {
                return Ok(None);
            }
            self.tick_at(&self.run_at(row.get("run")?)?, row.get("position")?)
        })?;
        Ok(found.flatten())
    }

    fn add_reasons(
        &self,
        found: &mut ReasonsById,
        findings: &str,
        params: impl rusqlite::Params,
    ) -> Result<()> {
        let sql = WITH_THEIR_TICKS.replace("{findings}", findings);
        self.each(&sql, params, |row| {
            let key = (row.get("finding_id")?, row.get("path")?);
            let order: i64 = row.get("tick_order")?;
            if found.get(&key).is_none_or(|known| known.order < order) {
                found.insert(key, read_earlier_reason(row)?);
            }
            Ok(())
        })
    }

    /// The tree of the newest audit after `order` that repeated the reason's check and did not find it.
    fn tree_that_cleared(
        &self,
        id: &str,
        path: &str,
        order: i64,
        only_made_here: bool,
    ) -> Result<Option<String>> {
        let sql = "SELECT g.tree
                   FROM (SELECT * FROM reasons INDEXED BY placed_reasons_by_id
                         WHERE finding_id = ?1 AND path IS NOT NULL ORDER BY tick_id DESC LIMIT 100) f
                   CROSS JOIN ticks t ON t.id = f.tick_id CROSS JOIN runs r ON r.id = t.run
                   CROSS JOIN git_facts g ON g.tick_id = t.id
                   WHERE f.path = ?2 AND f.verdict = 'sound' AND f.fingerprints = '' AND t.tick_order > ?3
                     AND NOT (?4 AND EXISTS (SELECT 1 FROM run_sources WHERE uid = r.uid))
                   ORDER BY t.tick_order DESC LIMIT 1";
        self.value(sql, (id, path, order, only_made_here))
    }
}

fn read_earlier_reason(row: &Row) -> Result<EarlierReason> {
    Ok(EarlierReason {
        reason: read_reason(row)?,
        found_at: FoundAt {
            issue: row.get("issue")?,
            tick: row.get("tick")?,
            iteration: row.get("iteration")?,
        },
        order: row.get("tick_order")?,
        commit: row.get("commit_id")?,
        tree: row.get("tree")?,
        branch: row.get("branch")?,
        start: row.get("start_commit")?,
        cleared_in: None,
    })
}
