//! Adding keel's records, each as a run of its own.

use super::Merger;
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::ledger::keel::{self, KeelRun};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::store::keel_records::PackedRecord;
use crate::store::write::TickPlace;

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

impl Merger<'_> {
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
                TickPlace { number: issue.last_tick + 1, position, evidence: EvidenceState::Pruned, evidence_bytes: 0 };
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
}
