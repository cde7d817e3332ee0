//! Notes of runs that are gone or were never taken in, which keep the chain of an issue's runs whole.

use super::issues::Issue;
use crate::model::error::Result;
use crate::model::ledger::run::{Absence, AbsentRun, Run};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;

impl Store {
    /// Visits every note of the issue, including those of runs that an import has since brought
    /// back.
    pub(in crate::store) fn each_absence(
        &self,
        issue: &Issue,
        mut visit: impl FnMut(AbsentRun) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT uid, run_id, digest, reason FROM absent_runs WHERE issue_id = ?1 ORDER BY uid, digest";
        self.each(sql, [issue.row], |row| {
            visit(AbsentRun {
                uid: row.get("uid")?,
                run_id: row.get("run_id")?,
                digest: row.get("digest")?,
                reason: row.get("reason")?,
            })
        })
    }

    /// Visits the notes of the runs that the store does not hold.
    pub fn each_forgotten_run(
        &self,
        issue: &Issue,
        mut visit: impl FnMut(AbsentRun) -> Result<()>,
    ) -> Result<()> {
        self.each_absence(issue, |note| {
            if self.row_of_run(&note.uid)?.is_none() {
                visit(note)
            } else {
                Ok(())
            }
        })
    }
}

impl Writer<'_> {
    pub(in crate::store) fn note_absence(&self, issue: RowId, note: &AbsentRun) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO absent_runs (issue_id, uid, digest, run_id, reason)
                   VALUES (?1, ?2, ?3, ?4, ?5)";
        self.execute(
            sql,
            (issue, &note.uid, note.digest, &note.run_id, note.reason),
        )
        .map(drop)
    }

    /// Leaves a note for each digest by which a later run links to `run`, which is about to be
    /// removed. There may be several, because a run can grow after the next one began.
    pub(in crate::store) fn note_links_to(
        &self,
        issue: RowId,
        run: &Run,
        reason: Absence,
    ) -> Result<()> {
        let head = &run.head;
        let sql = "SELECT previous_digest FROM runs WHERE issue_id = ?1 AND began_order > ?2 AND previous_uid = ?3";
        for digest in self.all(sql, (issue, head.order, &head.uid), |row| row.only())? {
            let note = AbsentRun {
                uid: head.uid.clone(),
                run_id: head.run_id.clone(),
                digest,
                reason,
            };
            self.note_absence(issue, &note)?;
        }
        Ok(())
    }
}
