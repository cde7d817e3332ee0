//! The store as the entries of an archive.

use super::Store;
use super::runs::Issue;
use crate::model::error::Result;
use crate::model::formats::archive::{Entry, FORMAT};
use crate::model::gates::evidence::EvidenceState;

impl Store {
    /// Call it inside a snapshot.
    pub fn dump(&self, only: Option<&Issue>, write: &mut dyn FnMut(&Entry) -> Result<()>) -> Result<()> {
        write(&Entry::SchemaVersion(FORMAT.to_owned()))?;
        let (mut runs, mut ticks) = (0, 0);
        let mut dump_issue = |issue: &Issue| {
            write(&Entry::Issue { key: issue.key.clone(), last_tick: issue.last_tick })?;
            self.absence_notes(issue)?.into_iter().try_for_each(|note| write(&Entry::Absent(note)))?;
            self.each_run(Some(issue), |run| {
                runs += 1;
                let (head, summary) = (Box::new(run.head.clone()), &run.summary);
                let keel_record = self.keel_record(&run)?;
                write(&Entry::Run { head, ticks: summary.tick_count, digest: summary.digest, keel_record })?;
                self.each_tick(&run, 1, |tick| {
                    ticks += 1;
                    let evidence_kept = tick.evidence != EvidenceState::Pruned;
                    write(&Entry::Tick { number: tick.number, evidence_kept, facts: Box::new(tick.facts.clone()) })?;
                    if evidence_kept {
                        self.each_evidence_row(&tick, |row| write(&Entry::Evidence(row)))
                    } else {
                        Ok(())
                    }
                })
            })
        };
        match only {
            Some(issue) => dump_issue(issue)?,
            None => self.each_issue(dump_issue)?,
        }
        write(&Entry::End { runs, ticks })
    }
}
