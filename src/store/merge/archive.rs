//! Merging an archive by run uid: a new run is added, a longer copy extends ours, and one that has diverged is skipped.

use std::collections::HashMap;

use super::Merger;
use crate::model::error::Result;
use crate::model::formats::archive::{ArchivedStart, Entry};
use crate::model::formats::digest;
use crate::model::gates::evidence::EvidenceState;
use crate::model::hash::Sha256;
use crate::model::ledger::run::{Absence, AbsentRun, Run, RunHead};
use crate::model::ledger::tick::Tick;
use crate::model::text;
use crate::store::keel_records::PackedRecord;
use crate::store::runs::Issue;
use crate::store::starts;
use crate::store::write::{EvidenceRows, TickPlace};

pub(super) struct IssueMerge {
    issue: Issue,
    /// Numbers up to here may have been used and forgotten, so no arriving tick gets one.
    floor: i64,
    /// The runs that were skipped, by uid: each one's label, and why.
    skipped: HashMap<String, (String, Absence)>,
}

pub(super) struct RunMerge {
    /// As the store has it.
    run: Run,
    /// How many of the archive's ticks have arrived.
    position: i64,
    last_number: i64,
    has_grown: bool,
    has_diverged: bool,
}

impl Merger<'_> {
    /// Takes the next entry of an archive that has been checked.
    pub fn add_entry(mut self, entry: Entry) -> Result<Self> {
        if let Entry::Evidence(row) = &entry {
            self.evidence.iter_mut().try_for_each(|rows| rows.insert(&self.writer, row))?;
            return Ok(self);
        }
        if let Entry::StartOutput(parts) = &entry {
            self.start_output.iter_mut().try_for_each(|rows| rows.insert(&self.writer, parts))?;
            return Ok(self);
        }
        self.close_tick()?;
        if !matches!(entry, Entry::Tick { .. }) {
            self.close_run()?;
        }
        self = self.give_way()?;
        match entry {
            Entry::Issue { key, last_tick } => self.open_issue(&key, last_tick)?,
            Entry::Absent(note) => {
                self.issue.iter().try_for_each(|open| self.writer.note_absence(open.issue.row, &note))?
            }
            Entry::Run { head, ticks, keel_record, start, .. } => {
                self.open_run(*head, ticks, keel_record.as_deref(), start)?
            }
            Entry::Tick { number, evidence_kept, facts, start } => {
                self.add_tick(number, evidence_kept, *facts, start)?
            }
            Entry::SchemaVersion(_) | Entry::StartOutput(_) | Entry::Evidence(_) | Entry::End { .. } => {}
        }
        Ok(self)
    }

    /// Other writers may have changed the open issue and run.
    pub(super) fn read_again(&mut self) -> Result<()> {
        if let Some(open) = &mut self.issue {
            open.issue = self.store.issue_at(open.issue.row)?;
        }
        if let Some(open) = &mut self.run {
            match self.store.run_by_uid(&open.run.head.uid)? {
                Some(run) if digest::of_head(&run.head) == digest::of_head(&open.run.head) => open.run = run,
                _ => open.has_diverged = true,
            }
        }
        Ok(())
    }

    pub(super) fn save(&mut self) -> Result<()> {
        let (Some(issue), Some(open)) = (&mut self.issue, &self.run) else { return Ok(()) };
        if open.has_grown && !open.has_diverged {
            self.writer.save_run(&mut issue.issue, &open.run)?;
            self.writer.save_issue(&issue.issue)?;
        }
        Ok(())
    }

    fn open_issue(&mut self, key: &str, last_tick: i64) -> Result<()> {
        let mut issue = self.writer.ensure_issue(key)?;
        let floor = issue.last_tick;
        if floor == 0 {
            // An issue that is new here keeps its numbers, those of forgotten ticks included.
            issue.last_tick = last_tick;
            self.writer.save_issue(&issue)?;
        }
        self.issue = Some(IssueMerge { issue, floor, skipped: HashMap::new() });
        Ok(())
    }

    fn open_run(
        &mut self,
        mut head: RunHead,
        ticks: i64,
        keel_record: Option<&str>,
        start: Option<ArchivedStart>,
    ) -> Result<()> {
        let (writer, Some(IssueMerge { issue, skipped, .. })) = (&self.writer, &mut self.issue) else { return Ok(()) };
        let mut replaced = None;
        if let Some(run) = writer.run_by_uid(&head.uid)? {
            let differs = digest::of_head(&run.head) != digest::of_head(&head);
            // Until a run has a tick its head may be replaced, so of two copies the one with ticks is the later.
            let may_be_one_run =
                !run.is_imported() && keel_record.is_none() && run.head.issue.eq_ignore_ascii_case(&head.issue);
            let is_newer = differs && may_be_one_run && run.summary.tick_count == 0 && ticks > 0;
            let is_older = differs && may_be_one_run && run.summary.tick_count > 0 && ticks == 0;
            if is_older {
                skipped.insert(head.uid.clone(), (head.run_id.clone(), Absence::Replaced));
            }
            if !is_newer {
                let has_diverged = differs && !is_older;
                self.run = Some(RunMerge { run, position: 0, last_number: 0, has_grown: false, has_diverged });
                return Ok(());
            }
            replaced = Some(run);
        }
        if keel_record.is_some() {
            let last: Option<i64> = writer.value(sql!("exchange/highest_keel_order_of_issue"), [issue.row])?;
            head.order = last.map_or(head.order, |last| head.order.max(last + 1));
        }
        if let (Some(uid), Some(digest)) = (head.previous_uid.clone(), head.previous_digest)
            && let Some((run_id, reason)) = skipped.get(&uid).cloned()
        {
            writer.note_absence(issue.row, &AbsentRun { uid, run_id, digest, reason })?;
        }
        let run = match replaced {
            Some(stored) => writer.replace_head(issue, &stored, &head)?,
            None => {
                let run = Run::begin(head);
                Run { row: writer.save_run(issue, &run)?, ..run }
            }
        };
        if let Some(ArchivedStart { record, output_kept }) = start {
            self.start_output = Some(writer.insert_start((run.row, starts::OF_THE_HEAD), &record, output_kept)?);
        }
        if let Some(record) = keel_record {
            writer.insert_keel_record(run.row, &PackedRecord::new(record))?;
        }
        self.run = Some(RunMerge { run, position: 0, last_number: 0, has_grown: true, has_diverged: false });
        Ok(())
    }

    fn add_tick(
        &mut self,
        archived_number: i64,
        evidence_kept: bool,
        mut tick: Tick,
        start: Option<ArchivedStart>,
    ) -> Result<()> {
        let (writer, Some(IssueMerge { issue, floor, .. }), Some(open)) =
            (&self.writer, &mut self.issue, &mut self.run)
        else {
            return Ok(());
        };
        open.position += 1;
        let RunMerge { run, position, .. } = open;
        if open.has_diverged || *position <= run.summary.tick_count {
            let held: Option<(Sha256, i64)> =
                writer.one(sql!("exchange/digest_at"), (run.row, *position), |row| Ok((row.take()?, row.take()?)))?;
            open.has_diverged |= held.is_none_or(|(digest, _)| digest != tick.digest);
            open.last_number = held.map_or(0, |(_, number)| number);
            return Ok(());
        }
        let is_free = archived_number > open.last_number.max(*floor)
            && writer.value::<i64>(sql!("read/tick_by_number"), (issue.row, archived_number))?.is_none();
        let number = if is_free { archived_number } else { issue.last_tick + 1 };
        if run.is_imported() {
            tick.order = run.head.order;
        }
        if tick.iteration.is_some() && run.summary.status.is_some() {
            writer.release_evidence(run.row, run.summary.last_iteration)?;
        }
        let evidence = if evidence_kept { TickPlace::kept_state(run, &tick) } else { EvidenceState::Pruned };
        let row = writer.insert_tick(
            issue,
            run.row,
            &TickPlace { number, position: *position, evidence, evidence_bytes: 0 },
            &tick,
        )?;
        for (ordinal, file) in (0..).zip(&tick.files) {
            writer.insert_file((row, ordinal), file, false, None)?;
        }
        if let Some(ArchivedStart { record, output_kept }) = start {
            self.start_output = Some(writer.insert_start((run.row, *position), &record, output_kept)?);
        }
        run.absorb(&tick);
        (open.last_number, open.has_grown) = (number, true);
        self.evidence = Some(EvidenceRows::of(row));
        Ok(())
    }

    pub(super) fn close_tick(&mut self) -> Result<()> {
        self.start_output = None;
        let Some(rows) = self.evidence.take().filter(|rows| rows.bytes > 0) else { return Ok(()) };
        self.writer.execute(sql!("exchange/set_evidence_bytes"), (rows.tick, rows.bytes))?;
        self.writer.add_to_total(rows.bytes)
    }

    pub(super) fn close_run(&mut self) -> Result<()> {
        self.save()?;
        let (Some(issue), Some(open)) = (&mut self.issue, self.run.take()) else { return Ok(()) };
        let RunHead { uid, run_id, .. } = open.run.head;
        if open.has_diverged {
            let (label, key) = (text::clip(&run_id, 60), &issue.issue.key);
            (self.store.warn)(&format!(
                "skipped run {label} (uid {uid}) of issue {key}: it has diverged from the store's copy"
            ));
            issue.skipped.insert(uid, (run_id, Absence::Diverged));
            self.merged.diverged += 1;
        } else if open.has_grown {
            self.merged.imported += 1;
        } else {
            self.merged.duplicates += 1;
        }
        Ok(())
    }
}
