//! Adding keel's records, each as a run of its own.

use std::ops::RangeInclusive;

use super::merged::Merged;
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::ledger::keel::{self, KeelRun};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::row_id::RowId;
use crate::store::database::writer::Writer;
use crate::store::ledger::keel_records::PackedRecord;
use crate::store::ledger::ticks::TickPlace;

/// A keel record with its digests computed. That needs no store, so it can be done on another core.
pub struct KeelArrival {
    source: KeelRun,
    run: Run,
    ticks: Vec<Tick>,
    record: PackedRecord,
}

impl KeelArrival {
    pub fn new(source: KeelRun, record: PackedRecord) -> Self {
        let (run, ticks) = source.to_run(1);
        Self {
            source,
            run,
            ticks,
            record,
        }
    }
}

pub(super) struct KeelMerge {
    /// The order for the next record. It is None when it must be read from the store: at first, and
    /// after other writers have had the lock.
    pub next_order: Option<i64>,
    /// The rows of the records that this import has added.
    added_rows: Vec<RangeInclusive<RowId>>,
}

impl KeelMerge {
    pub fn new(writer: &Writer) -> Result<Self> {
        writer
            .connection
            .execute_batch("CREATE TEMP TABLE IF NOT EXISTS seen (run INTEGER PRIMARY KEY, times INTEGER NOT NULL)")?;
        writer.connection.execute_batch("DELETE FROM seen")?;
        Ok(Self {
            next_order: None,
            added_rows: Vec::new(),
        })
    }

    pub fn add(
        &mut self,
        writer: &Writer,
        arrival: &mut KeelArrival,
        merged: &mut Merged,
    ) -> Result<()> {
        if !self.is_new(writer, arrival)? {
            merged.duplicates += 1;
            return Ok(());
        }
        let KeelArrival {
            run, ticks, record, ..
        } = arrival;
        let order = match self.next_order {
            Some(order) => order,
            None => {
                let last: Option<i64> = writer.value(
                    "SELECT max(active_order) FROM runs WHERE active_order < 0",
                    [],
                )?;
                last.map_or(keel::FIRST_ORDER, |last| last + 1)
            }
        };
        (run.head.order, run.summary.active_order) = (order, order);
        let mut issue = writer.ensure_issue(&run.head.issue)?;
        let row = writer.save_run(&mut issue, run)?;
        writer.insert_keel_record(row, record)?;
        for (position, tick) in (1..).zip(ticks) {
            tick.order = order;
            let place = TickPlace {
                number: issue.last_tick + 1,
                position,
                evidence: EvidenceState::Pruned,
                evidence_bytes: 0,
            };
            writer.insert_tick(&mut issue, row, &place, tick)?;
        }
        writer.save_issue(&issue)?;
        self.next_order = Some(order + 1);
        match self
            .added_rows
            .last_mut()
            .filter(|rows| rows.end().0 + 1 == row.0)
        {
            Some(rows) => *rows = *rows.start()..=row,
            None => self.added_rows.push(row..=row),
        }
        merged.imported += 1;
        Ok(())
    }

    /// Whether the record has to be added.
    ///
    /// A file may hold the same record several times, and each occurrence is a run of its own.
    /// Occurrences are counted only for records that the store already has, since no other can be a
    /// repeat.
    fn is_new(&self, writer: &Writer, arrival: &mut KeelArrival) -> Result<bool> {
        let Some(first) = writer.row_of_run(&arrival.run.head.uid)? else {
            return Ok(true);
        };
        let sql = "INSERT INTO seen VALUES (?1, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times";
        let met_in_the_store: i64 = writer.value(sql, [first])?.unwrap_or(1);
        let occurrence =
            met_in_the_store + i64::from(self.added_rows.iter().any(|rows| rows.contains(&first)));
        if occurrence == 1 {
            return Ok(false);
        }
        (arrival.run, arrival.ticks) = arrival.source.to_run(occurrence);
        Ok(writer.row_of_run(&arrival.run.head.uid)?.is_none())
    }
}
