//! Merging checked runs into the store. Nothing is overwritten, and the lock is given up often so that records go on.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Store;
use super::keel_records::PackedRecord;
use super::lock::Writer;
use super::runs::Issue;
use super::write::{EvidenceRows, Slot};
use crate::model::archive::Entry;
use crate::model::digest;
use crate::model::error::Result;
use crate::model::evidence::EvidenceState;
use crate::model::hash::Sha256;
use crate::model::keel::{self, KeelRun};
use crate::model::run::{Absence, AbsentRun, Run, RunHead};
use crate::model::text;
use crate::model::tick::Tick;

/// How long the lock is held at a time.
const BATCH: Duration = Duration::from_millis(400);
/// Long enough for a waiting writer to wake and take the lock.
const PAUSE: Duration = Duration::from_millis(3);

/// In runs.
#[derive(Debug, Default, Serialize)]
pub struct Merged {
    pub imported: u64,
    pub duplicates: u64,
    pub diverged: u64,
}

/// A keel record with its digests worked out, which needs no store and so can be done on another core.
pub struct KeelArrival {
    source: KeelRun,
    run: Run,
    ticks: Vec<Tick>,
    record: PackedRecord,
}

impl KeelArrival {
    pub fn new(source: KeelRun, record: PackedRecord) -> Self {
        let (run, ticks) = source.to_run(1);
        Self { source, run, ticks, record }
    }
}

pub struct Merger<'a> {
    store: &'a Store,
    writer: Writer<'a>,
    locked_at: Instant,
    merged: Merged,
    next_keel_order: Option<i64>,
    /// The rows of the keel records that this import has added.
    added_rows: Vec<Range<i64>>,
    issue: Option<IssueMerge>,
    run: Option<RunMerge>,
    /// The tick whose evidence is arriving; none if that is not wanted.
    evidence: Option<EvidenceRows>,
}

struct IssueMerge {
    issue: Issue,
    /// Numbers up to here may have been used and forgotten, so no arriving tick gets one.
    floor: i64,
    /// The labels of the runs that were skipped, by uid.
    diverged: HashMap<String, String>,
}

struct RunMerge {
    /// As the store has it.
    run: Run,
    /// How many of the archive's ticks have arrived.
    position: i64,
    last_number: i64,
    has_grown: bool,
    has_diverged: bool,
}

impl<'a> Merger<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        store.connection.execute_batch("PRAGMA cache_size = -14000; PRAGMA temp_store = FILE")?;
        store.connection.execute_batch(sql!("exchange/create_seen"))?;
        let writer = store.lock()?;
        writer.tidy();
        let merged = Merged::default();
        Ok(Self {
            store,
            writer,
            locked_at: Instant::now(),
            merged,
            next_keel_order: None,
            added_rows: Vec::new(),
            issue: None,
            run: None,
            evidence: None,
        })
    }

    pub fn add_keel_run(mut self, arrival: &mut KeelArrival) -> Result<Self> {
        self = self.give_way()?;
        if !self.is_new(arrival)? {
            self.merged.duplicates += 1;
            return Ok(self);
        }
        let (writer, KeelArrival { run, ticks, record, .. }) = (&self.writer, arrival);
        let order = match self.next_keel_order {
            Some(order) => order,
            None => {
                writer.value::<i64>(sql!("exchange/highest_keel_order"), [])?.map_or(keel::FIRST_ORDER, |last| last + 1)
            }
        };
        (run.head.order, run.summary.active_order) = (order, order);
        let mut issue = writer.ensure_issue(&run.head.issue)?;
        let row = writer.save_run(&mut issue, run)?;
        writer.insert_keel_record(row, record)?;
        for (position, tick) in (1..).zip(ticks) {
            tick.order = order;
            let slot =
                Slot { number: issue.last_tick + 1, position, evidence: EvidenceState::Pruned, evidence_bytes: 0 };
            writer.insert_tick(&mut issue, row, &slot, tick)?;
        }
        writer.save_issue(&issue)?;
        self.next_keel_order = Some(order + 1);
        match self.added_rows.last_mut().filter(|rows| rows.end == row) {
            Some(rows) => rows.end += 1,
            None => self.added_rows.push(row..row + 1),
        }
        self.merged.imported += 1;
        Ok(self)
    }

    /// Only a record that the store has can be a repeat within its file, so only such records are counted.
    fn is_new(&self, arrival: &mut KeelArrival) -> Result<bool> {
        let row_of = |run: &Run| self.writer.value::<i64>(sql!("read/run_by_uid"), [&run.head.uid]);
        let Some(first) = row_of(&arrival.run)? else { return Ok(true) };
        let met_in_the_store: i64 = self.writer.value(sql!("exchange/count_seen"), [first])?.unwrap_or(1);
        let occurrence = met_in_the_store + i64::from(self.added_rows.iter().any(|rows| rows.contains(&first)));
        if occurrence == 1 {
            return Ok(false);
        }
        (arrival.run, arrival.ticks) = arrival.source.to_run(occurrence);
        Ok(row_of(&arrival.run)?.is_none())
    }

    /// Takes the next entry of an archive that has been checked.
    pub fn add_entry(mut self, entry: Entry) -> Result<Self> {
        if let Entry::Evidence(row) = &entry {
            self.evidence.iter_mut().try_for_each(|rows| rows.insert(&self.writer, row))?;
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
            Entry::Run { head, keel_record, .. } => self.open_run(*head, keel_record.as_deref())?,
            Entry::Tick { number, evidence_kept, facts } => self.add_tick(number, evidence_kept, *facts)?,
            Entry::SchemaVersion(_) | Entry::Evidence(_) | Entry::End { .. } => {}
        }
        Ok(self)
    }

    pub fn finish(mut self) -> Result<Merged> {
        self.close_tick()?;
        self.close_run()?;
        self.writer.commit()?;
        Ok(self.merged)
    }

    /// Once a batch is over: commits, lets other writers in, and reads again what they may have changed.
    fn give_way(mut self) -> Result<Self> {
        if self.locked_at.elapsed() < BATCH {
            return Ok(self);
        }
        self.save()?;
        self.writer.commit()?;
        drop(self.writer);
        std::thread::sleep(PAUSE);
        self.writer = self.store.lock()?;
        self.writer.tidy();
        (self.locked_at, self.next_keel_order) = (Instant::now(), None);
        if let Some(open) = &mut self.issue {
            open.issue = self.store.issue_at(open.issue.row)?;
        }
        if let Some(open) = &mut self.run {
            match self.store.run_by_uid(&open.run.head.uid)? {
                Some(run) => open.run = run,
                None => open.has_diverged = true,
            }
        }
        Ok(self)
    }

    fn save(&mut self) -> Result<()> {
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
        self.issue = Some(IssueMerge { issue, floor, diverged: HashMap::new() });
        Ok(())
    }

    fn open_run(&mut self, mut head: RunHead, keel_record: Option<&str>) -> Result<()> {
        let (writer, Some(IssueMerge { issue, diverged, .. })) = (&self.writer, &mut self.issue) else { return Ok(()) };
        if let Some(run) = writer.run_by_uid(&head.uid)? {
            let has_diverged = digest::of_head(&run.head) != digest::of_head(&head);
            self.run = Some(RunMerge { run, position: 0, last_number: 0, has_grown: false, has_diverged });
            return Ok(());
        }
        if keel_record.is_some() {
            let last: Option<i64> = writer.value(sql!("exchange/highest_keel_order_of_issue"), [issue.row])?;
            head.order = last.map_or(head.order, |last| head.order.max(last + 1));
        }
        if let (Some(uid), Some(digest)) = (head.previous_uid.clone(), head.previous_digest)
            && let Some(run_id) = diverged.get(&uid).cloned()
        {
            writer.note_absence(issue.row, &AbsentRun { uid, run_id, digest, reason: Absence::Diverged })?;
        }
        let mut run = Run::begin(head);
        run.row = writer.save_run(issue, &run)?;
        if let Some(record) = keel_record {
            writer.insert_keel_record(run.row, &PackedRecord::new(record))?;
        }
        self.run = Some(RunMerge { run, position: 0, last_number: 0, has_grown: true, has_diverged: false });
        Ok(())
    }

    fn add_tick(&mut self, archived_number: i64, evidence_kept: bool, mut tick: Tick) -> Result<()> {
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
        let evidence = if evidence_kept { Slot::kept_state(run, &tick) } else { EvidenceState::Pruned };
        let row = writer.insert_tick(
            issue,
            run.row,
            &Slot { number, position: *position, evidence, evidence_bytes: 0 },
            &tick,
        )?;
        for (ordinal, file) in (0..).zip(&tick.files) {
            writer.insert_file((row, ordinal), file, false, None)?;
        }
        run.absorb(&tick);
        (open.last_number, open.has_grown) = (number, true);
        self.evidence = Some(EvidenceRows::of(row));
        Ok(())
    }

    fn close_tick(&mut self) -> Result<()> {
        let Some(rows) = self.evidence.take().filter(|rows| rows.bytes > 0) else { return Ok(()) };
        self.writer.execute(sql!("exchange/set_evidence_bytes"), (rows.tick, rows.bytes))?;
        self.writer.add_to_total(rows.bytes)
    }

    fn close_run(&mut self) -> Result<()> {
        self.save()?;
        let (Some(issue), Some(open)) = (&mut self.issue, self.run.take()) else { return Ok(()) };
        let RunHead { uid, run_id, .. } = open.run.head;
        if open.has_diverged {
            let (label, key) = (text::clip(&run_id, 60), &issue.issue.key);
            (self.store.warn)(&format!(
                "skipped run {label} (uid {uid}) of issue {key}: it has diverged from the store's copy"
            ));
            issue.diverged.insert(uid, run_id);
            self.merged.diverged += 1;
        } else if open.has_grown {
            self.merged.imported += 1;
        } else {
            self.merged.duplicates += 1;
        }
        Ok(())
    }
}
