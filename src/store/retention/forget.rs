//! `prune --forget`: removing whole runs. Nothing else ever removes a tick from the ledger.

use super::pass::{PrunableTick, PruningPass};
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::ledger::run::{Absence, AbsentRun};
use crate::model::row_id::RowId;
use crate::store::database::row::Row;
use crate::store::ledger::issues::Issue;

impl PruningPass<'_> {
    /// Forgets the runs of `issue`, or of every issue. If `until` is given, only runs that were
    /// last active at or before that time are forgotten.
    pub fn forget(&mut self, issue: Option<&Issue>, until: Option<&str>) -> Result<()> {
        let params = (issue.map(|issue| issue.row), until);
        // A keel record has no time, so it is never old.
        let sql = "SELECT id, issue_id FROM runs
                   WHERE (?1 IS NULL OR issue_id = ?1) AND (?2 IS NULL OR coalesce(updated_at, started_at) <= ?2)";
        let runs = self.writer.all(sql, params, |row| {
            Ok((row.get("id")?, row.get("issue_id")?))
        })?;
        // The newest go first, so that no note is left for a link from a run that is forgotten too.
        runs.into_iter()
            .rev()
            .try_for_each(|(run, issue)| self.forget_run(run, issue))
    }

    fn forget_run(&mut self, row: RowId, issue: RowId) -> Result<()> {
        let writer = self.writer;
        let run = writer.run_at(row)?;
        let sql = "SELECT id, issue_id, tick, evidence_bytes, evidence FROM ticks WHERE run = ?1";
        let read = |row: &Row| Ok((PrunableTick::read(row)?, row.get("evidence")?));
        for (tick, evidence) in writer.all(sql, [row], read)? {
            match evidence {
                EvidenceState::Pruned => self.mark_files_for_removal(&tick),
                EvidenceState::Kept | EvidenceState::Held => self.prune(&tick)?,
            }
        }
        writer.note_links_to(issue, &run, Absence::Forgotten)?;
        let (uid, run_id, digest) = (run.head.uid, run.head.run_id, run.summary.digest);
        writer.note_absence(
            issue,
            &AbsentRun {
                uid,
                run_id,
                digest,
                reason: Absence::Forgotten,
            },
        )?;
        for statement in sql!("retention/delete_run").split(';') {
            writer.execute(statement, [row])?;
        }
        self.pruned.runs += 1;
        Ok(())
    }
}
