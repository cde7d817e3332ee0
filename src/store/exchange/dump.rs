//! Writing the store out as the entries of an archive.

use crate::model::audit::start_record::StartOutput;
use crate::model::error::Result;
use crate::model::formats::archive::{ArchivedStart, Entry, FORMAT};
use crate::model::gates::evidence::EvidenceState;
use crate::model::hash::Sha256;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;
use crate::store::ledger::starts;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WithEvidence {
    Yes,
    No,
}

impl Store {
    /// Writes an archive of one issue or of all. Call it inside a snapshot.
    pub fn dump(
        &self,
        only: Option<&Issue>,
        write: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        self.expect_one_pass()?;
        write(Entry::SchemaVersion(FORMAT.to_owned()))?;
        let (mut runs, mut ticks) = (0, 0);
        let mut dump_issue = |issue: &Issue| {
            write(Entry::Issue {
                key: issue.key.clone(),
                last_tick: issue.last_tick,
            })?;
            self.each_absence(issue, |note| write(Entry::Absent(note)))?;
            self.each_run_row(Some(issue), |row| {
                let run = self.run_at(row)?;
                runs += 1;
                ticks += run.summary.tick_count;
                self.dump_run(&run, WithEvidence::Yes, write)
            })
        };
        match only {
            Some(issue) => dump_issue(issue)?,
            None => self.each_issue(dump_issue)?,
        }
        write(Entry::End { runs, ticks })
    }

    pub(super) fn dump_run(
        &self,
        run: &Run,
        with: WithEvidence,
        write: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let (head, summary) = (Box::new(run.head.clone()), &run.summary);
        let keel_record = self.keel_record(run)?;
        let (start, output) =
            self.archived_start(run, starts::OF_THE_HEAD, head.start_sha256, with)?;
        write(Entry::Run {
            head,
            ticks: summary.tick_count,
            digest: summary.digest,
            keel_record,
            start,
        })?;
        output
            .into_iter()
            .try_for_each(|parts| write(Entry::StartOutput(parts)))?;
        self.each_tick(run, 1, |tick| {
            let evidence_kept = with == WithEvidence::Yes && tick.evidence != EvidenceState::Pruned;
            let (start, output) =
                self.archived_start(run, tick.position, tick.facts.start_sha256, with)?;
            write(Entry::Tick {
                number: tick.number,
                evidence_kept,
                facts: Box::new(tick.facts.clone()),
                start,
            })?;
            output
                .into_iter()
                .try_for_each(|parts| write(Entry::StartOutput(parts)))?;
            if evidence_kept {
                self.dump_tick_evidence(&tick, write)
            } else {
                Ok(())
            }
        })
    }

    /// Writes a tick's evidence. Whatever is added here is also published by `push --evidence`.
    pub(super) fn dump_tick_evidence(
        &self,
        tick: &StoredTick,
        write: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        self.each_evidence_row(tick, |row| write(Entry::Evidence(row)))
    }

    /// Reads the start at `position`, and its output. `held` is the start's hash in the head or the
    /// tick there, and is None if that has no start.
    fn archived_start(
        &self,
        run: &Run,
        position: i64,
        held: Option<Sha256>,
        with: WithEvidence,
    ) -> Result<(Option<ArchivedStart>, StartOutput)> {
        let start = if held.is_some() {
            self.start_at(run, position)?
        } else {
            None
        };
        let Some(start) = start else {
            return Ok((None, Vec::new()));
        };
        let output = if with == WithEvidence::Yes {
            self.start_output(run, &start)?
        } else {
            None
        };
        Ok((
            Some(ArchivedStart {
                record: start.record,
                output_kept: output.is_some(),
            }),
            output.unwrap_or_default(),
        ))
    }
}
