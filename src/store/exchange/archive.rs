//! Merging an archive into the store. Runs are matched by uid: a new run is added, a longer copy
//! extends ours, and a copy that has diverged is skipped.

use std::collections::HashMap;

use super::merged::Merged;
use crate::model::error::Result;
use crate::model::formats::archive::{ArchivedStart, Entry};
use crate::model::gates::evidence::EvidenceState;
use crate::model::hash::Sha256;
use crate::model::ledger::digest;
use crate::model::ledger::run::{Absence, AbsentRun, Run, RunHead};
use crate::model::ledger::tick::Tick;
use crate::model::row_id::RowId;
use crate::model::text;
use crate::store::database::writer::Writer;
use crate::store::ledger::evidence::EvidenceInserter;
use crate::store::ledger::issues::Issue;
use crate::store::ledger::keel_records::PackedRecord;
use crate::store::ledger::starts::{self, StartOutputInserter};
use crate::store::ledger::ticks::TickPlace;

const MAX_WARNINGS: u64 = 20;

/// The issue, run and tick that are being merged, as an archive's entries arrive one by one.
#[derive(Default)]
pub(super) struct ArchiveMerge {
    issue: Option<IssueMerge>,
    run: Option<RunMerge>,
    /// Takes the evidence of the current tick. It is None if the store does not need that evidence.
    evidence: Option<EvidenceInserter>,
    /// Takes the output of the current start. It is None if the store does not need that output.
    start_output: Option<StartOutputInserter>,
}

struct IssueMerge {
    issue: Issue,
    /// The issue's last tick number before the merge. Numbers up to this one may have belonged to
    /// forgotten ticks, so no arriving tick gets one.
    floor: i64,
    /// No tick of the issue has a higher number than this.
    highest_number: i64,
    /// The label of each run that was skipped, and why it was, by the run's uid.
    skipped: HashMap<String, (String, Absence)>,
}

struct RunMerge {
    /// The run as the store has it.
    run: Run,
    /// How many of the archive's ticks have arrived.
    position: i64,
    last_number: i64,
    has_grown: bool,
    has_diverged: bool,
    /// This is false while the newest iteration is known to hold no evidence for a brief. That
    /// saves one update for each tick.
    may_hold_evidence: bool,
}

impl RunMerge {
    fn new(run: Run) -> Self {
        Self {
            run,
            position: 0,
            last_number: 0,
            has_grown: false,
            has_diverged: false,
            may_hold_evidence: true,
        }
    }
}

impl ArchiveMerge {
    /// A merge that only adds evidence to a tick or a start that is already stored.
    pub fn taking_evidence(
        evidence: Option<EvidenceInserter>,
        start_output: Option<StartOutputInserter>,
    ) -> Self {
        Self {
            evidence,
            start_output,
            ..Self::default()
        }
    }

    pub fn add(&mut self, writer: &Writer, entry: &mut Entry) -> Result<()> {
        match entry {
            Entry::Issue { key, last_tick } => self.open_issue(writer, key, *last_tick),
            Entry::Absent(note) => self
                .issue
                .iter()
                .try_for_each(|open| writer.note_absence(open.issue.row, note)),
            Entry::Run {
                head,
                ticks,
                keel_record,
                start,
                ..
            } => self.open_run(
                writer,
                RunHead::clone(head),
                *ticks,
                keel_record.as_deref(),
                start.as_ref(),
            ),
            Entry::Tick {
                number,
                evidence_kept,
                facts,
                start,
            } => self.add_tick(writer, *number, *evidence_kept, facts, start.as_ref()),
            Entry::StartOutput(parts) => self
                .start_output
                .iter_mut()
                .try_for_each(|rows| rows.insert(writer, parts)),
            Entry::Evidence(row) => self
                .evidence
                .iter_mut()
                .try_for_each(|rows| rows.insert(writer, row)),
            Entry::SchemaVersion(_) | Entry::End { .. } => Ok(()),
        }
    }

    /// Reads the current issue and run again, because other writers may have changed them while the
    /// lock was released.
    pub fn read_again(&mut self, writer: &Writer) -> Result<()> {
        if let Some(open) = &mut self.issue {
            open.issue = writer.issue_at(open.issue.row)?;
            open.highest_number = open.issue.last_tick;
        }
        if let Some(open) = &mut self.run {
            open.may_hold_evidence = true;
            match writer.run_by_uid(&open.run.head.uid)? {
                Some(run) if digest::of_head(&run.head) == digest::of_head(&open.run.head) => {
                    open.run = run
                }
                _ => open.has_diverged = true,
            }
        }
        Ok(())
    }

    pub fn save(&mut self, writer: &Writer) -> Result<()> {
        let (Some(issue), Some(open)) = (&mut self.issue, &self.run) else {
            return Ok(());
        };
        if open.has_grown && !open.has_diverged {
            writer.save_run(&mut issue.issue, &open.run)?;
            writer.save_issue(&issue.issue)?;
        }
        Ok(())
    }

    fn open_issue(&mut self, writer: &Writer, key: &str, last_tick: i64) -> Result<()> {
        let mut issue = writer.ensure_issue(key)?;
        let floor = issue.last_tick;
        if floor == 0 {
            // An issue that is new here keeps its numbers, those of forgotten ticks included.
            issue.last_tick = last_tick;
            writer.save_issue(&issue)?;
        }
        self.issue = Some(IssueMerge {
            issue,
            floor,
            highest_number: floor,
            skipped: HashMap::new(),
        });
        Ok(())
    }

    fn open_run(
        &mut self,
        writer: &Writer,
        mut head: RunHead,
        ticks: i64,
        keel_record: Option<&str>,
        start: Option<&ArchivedStart>,
    ) -> Result<()> {
        let Some(IssueMerge { issue, skipped, .. }) = &mut self.issue else {
            return Ok(());
        };
        let mut replaced = None;
        if let Some(run) = writer.run_by_uid(&head.uid)? {
            let differs = digest::of_head(&run.head) != digest::of_head(&head);
            // Until a run has a tick its head may be replaced, so of two copies the one with ticks is the later.
            let may_be_one_run = !run.is_imported()
                && keel_record.is_none()
                && run.head.issue.eq_ignore_ascii_case(&head.issue);
            let is_newer = differs && may_be_one_run && run.summary.tick_count == 0 && ticks > 0;
            let is_older = differs && may_be_one_run && run.summary.tick_count > 0 && ticks == 0;
            if is_older {
                skipped.insert(head.uid.clone(), (head.run_id.clone(), Absence::Replaced));
            }
            if !is_newer {
                let has_diverged = differs && !is_older;
                self.run = Some(RunMerge {
                    has_diverged,
                    ..RunMerge::new(run)
                });
                return Ok(());
            }
            replaced = Some(run);
        }
        if keel_record.is_some() {
            let sql = "SELECT max(began_order) FROM runs WHERE issue_id = ?1 AND began_order < 0";
            let last: Option<i64> = writer.value(sql, [issue.row])?;
            head.order = last.map_or(head.order, |last| head.order.max(last + 1));
        }
        if let (Some(uid), Some(digest)) = (head.previous_uid.clone(), head.previous_digest)
            && let Some((run_id, reason)) = skipped.get(&uid).cloned()
        {
            writer.note_absence(
                issue.row,
                &AbsentRun {
                    uid,
                    run_id,
                    digest,
                    reason,
                },
            )?;
        }
        let mut run = Run::begin(head);
        let row = match replaced {
            Some(stored) => writer.replace_head(issue, &stored, &run.head)?,
            None => writer.save_run(issue, &run)?,
        };
        run.row = Some(row);
        if let Some(ArchivedStart {
            record,
            output_kept,
        }) = start
        {
            self.start_output =
                Some(writer.insert_start((row, starts::OF_THE_HEAD), record, *output_kept)?);
        }
        if let Some(record) = keel_record {
            writer.insert_keel_record(row, &PackedRecord::new(record))?;
        }
        self.run = Some(RunMerge {
            has_grown: true,
            ..RunMerge::new(run)
        });
        Ok(())
    }

    fn add_tick(
        &mut self,
        writer: &Writer,
        archived_number: i64,
        evidence_kept: bool,
        tick: &mut Tick,
        start: Option<&ArchivedStart>,
    ) -> Result<()> {
        let (
            Some(IssueMerge {
                issue,
                floor,
                highest_number,
                ..
            }),
            Some(open),
        ) = (&mut self.issue, &mut self.run)
        else {
            return Ok(());
        };
        open.position += 1;
        let RunMerge { run, position, .. } = open;
        let Some(run_row) = run.row else {
            return Ok(());
        };
        if open.has_diverged || *position <= run.summary.tick_count {
            let sql = "SELECT digest, tick FROM ticks WHERE run = ?1 AND position = ?2";
            let held: Option<(Sha256, i64)> = writer.one(sql, (run_row, *position), |row| {
                Ok((row.get("digest")?, row.get("tick")?))
            })?;
            open.has_diverged |= held.is_none_or(|(digest, _)| digest != tick.digest);
            open.last_number = held.map_or(0, |(_, number)| number);
            return Ok(());
        }
        let sql = "SELECT id FROM ticks WHERE issue_id = ?1 AND tick = ?2";
        let is_free = archived_number > open.last_number.max(*floor)
            && (archived_number > *highest_number
                || writer
                    .value::<RowId>(sql, (issue.row, archived_number))?
                    .is_none());
        let number = if is_free {
            archived_number
        } else {
            issue.last_tick + 1
        };
        *highest_number = number.max(*highest_number);
        if run.is_imported() {
            tick.order = run.head.order;
        }
        let evidence = if evidence_kept {
            TickPlace::kept_state(run, tick)
        } else {
            EvidenceState::Pruned
        };
        if tick.iteration.is_some() {
            if open.may_hold_evidence && run.summary.status.is_some() {
                writer.release_evidence(run_row, run.summary.last_iteration)?;
            }
            open.may_hold_evidence = evidence == EvidenceState::Held;
        }
        let row = writer.insert_tick(
            issue,
            run_row,
            &TickPlace {
                number,
                position: *position,
                evidence,
                evidence_bytes: 0,
            },
            tick,
        )?;
        for (ordinal, file) in (0..).zip(&tick.files) {
            writer.insert_file((row, ordinal), file, false, None)?;
        }
        if let Some(ArchivedStart {
            record,
            output_kept,
        }) = start
        {
            self.start_output =
                Some(writer.insert_start((run_row, *position), record, *output_kept)?);
        }
        run.absorb(tick);
        (open.last_number, open.has_grown) = (number, true);
        self.evidence = Some(EvidenceInserter::of(row));
        Ok(())
    }

    pub fn close_tick(&mut self, writer: &Writer) -> Result<()> {
        self.start_output = None;
        let Some(rows) = self.evidence.take().filter(|rows| rows.bytes > 0) else {
            return Ok(());
        };
        rows.finish(writer)?;
        writer.update("ticks", rows.tick, &[("evidence_bytes", &rows.bytes)])?;
        writer.add_to_total(rows.bytes)
    }

    pub fn close_run(&mut self, writer: &Writer, merged: &mut Merged) -> Result<()> {
        self.save(writer)?;
        let (Some(issue), Some(open)) = (&mut self.issue, self.run.take()) else {
            return Ok(());
        };
        let RunHead { uid, run_id, .. } = open.run.head;
        if open.has_diverged {
            let (label, key) = (text::clip(&run_id, 60), &issue.issue.key);
            match merged.diverged {
                ..MAX_WARNINGS => (writer.warn)(&format!(
                    "skipped run {label} (uid {uid}) of issue {key}: it has diverged from the store's copy"
                )),
                MAX_WARNINGS => {
                    (writer.warn)("further runs that have diverged are skipped without a warning")
                }
                _ => {}
            }
            issue.skipped.insert(uid, (run_id, Absence::Diverged));
            merged.diverged += 1;
        } else if open.has_grown {
            merged.imported += 1;
        } else {
            merged.duplicates += 1;
        }
        Ok(())
    }
}
