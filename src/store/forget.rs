//! Removing whole runs, which nothing else ever does.

use super::prune::{Group, Pass};
use super::runs::Issue;
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::ledger::run::{Absence, AbsentRun};

impl Pass<'_> {
    /// Forgets the runs of `issue`, or of all, whose newest tick is from `until` or before, if that is given.
    pub fn forget(&mut self, issue: Option<&Issue>, until: Option<&str>) -> Result<()> {
        let params = (issue.map(|issue| issue.row), until);
        let runs = self.writer.all(sql!("forget/runs"), params, |row| Ok((row.take()?, row.take()?)))?;
        // Newest first, so that no note is left for a link from a run that goes too.
        runs.into_iter().rev().try_for_each(|(run, issue)| self.forget_run(run, issue))
    }

    fn forget_run(&mut self, row: i64, issue: i64) -> Result<()> {
        let writer = self.writer;
        let run = writer.run_at(row)?;
        for (group, evidence) in writer.all(sql!("forget/ticks"), [row], |row| Ok((Group::read(row)?, row.take()?)))? {
            match evidence {
                EvidenceState::Pruned => self.doom_files(&group),
                EvidenceState::Kept | EvidenceState::Held => self.prune(&group)?,
            }
        }
        writer.note_links_to(issue, &run, Absence::Forgotten)?;
        let (uid, run_id, digest) = (run.head.uid, run.head.run_id, run.summary.digest);
        writer.note_absence(issue, &AbsentRun { uid, run_id, digest, reason: Absence::Forgotten })?;
        for statement in sql!("forget/delete_run").split(';') {
            writer.execute(statement, [row])?;
        }
        self.pruned.runs += 1;
        Ok(())
    }
}
