//! A tick's evidence rows: what its gates printed, their test results, and its patch.

use super::issues::Issue;
use crate::model::error::Result;
use crate::model::gates::evidence::{EvidenceRow, EvidenceState, GateEvidence};
use crate::model::gates::test_case::{TestCase, TestStatus};
use crate::model::ledger::tick::StoredTick;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;

/// If the database grows by no more than this, no overhead is recorded. Even a small row may happen
/// to begin a new page.
const UNMEASURED_BYTES: i64 = 4096;
/// A row takes about this many bytes in addition to its text.
const ROW_BYTES: i64 = 32;

impl Store {
    /// Visits all of a tick's output, then all of its tests, and then its patch.
    pub(in crate::store) fn each_evidence_row(
        &self,
        tick: &StoredTick,
        mut visit: impl FnMut(EvidenceRow) -> Result<()>,
    ) -> Result<()> {
        self.each_gate_row(tick, &mut visit)?;
        self.patch(tick)?
            .map_or(Ok(()), |text| visit(EvidenceRow::Patch { text }))
    }

    fn each_gate_row(
        &self,
        tick: &StoredTick,
        mut visit: impl FnMut(EvidenceRow) -> Result<()>,
    ) -> Result<()> {
        self.each(
            "SELECT gate, text FROM gate_output WHERE tick_id = ?1 ORDER BY gate, ordinal",
            [tick.row],
            |row| {
                visit(EvidenceRow::Output {
                    gate: row.ordinal("gate")?,
                    text: row.get("text")?,
                })
            },
        )?;
        let sql =
            "SELECT gate, name, suite, variant, status, duration_ms, message FROM test_results
                   WHERE tick_id = ?1 ORDER BY gate, ordinal";
        self.each(sql, [tick.row], |row| {
            let gate = row.ordinal("gate")?;
            let case = TestCase {
                name: row.get("name")?,
                suite: row.get("suite")?,
                variant: row.get("variant")?,
                status: row.get("status")?,
                duration_ms: row.get("duration_ms")?,
                message: row.get("message")?,
                mark: None,
            };
            visit(EvidenceRow::Test { gate, case })
        })
    }

    /// Each gate's output and failed tests, or None if the evidence has been pruned.
    pub fn evidence(&self, tick: &StoredTick) -> Result<Option<Vec<GateEvidence>>> {
        if tick.evidence == EvidenceState::Pruned {
            return Ok(None);
        }
        let mut gates = vec![GateEvidence::default(); tick.facts.gates.len()];
        self.each_gate_row(tick, |row| {
            match (gates.get_mut(row.gate()), row) {
                (Some(gate), EvidenceRow::Output { text, .. }) => gate.output.push(text),
                (Some(gate), EvidenceRow::Test { case, .. })
                    if !matches!(case.status, TestStatus::Passed | TestStatus::Skipped) =>
                {
                    gate.failed_tests.push(case)
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(Some(gates))
    }

    /// Whether the issue has a tick of this number whose evidence is not pruned.
    pub(in crate::store) fn keeps_evidence(&self, issue: &Issue, tick: i64) -> Result<bool> {
        let sql = "SELECT evidence <> 'pruned' FROM ticks WHERE issue_id = ?1 AND tick = ?2";
        Ok(self.value(sql, (issue.row, tick))? == Some(true))
    }

    /// The size of all kept evidence.
    pub(in crate::store) fn evidence_total(&self) -> Result<i64> {
        Ok(self
            .value("SELECT evidence_bytes FROM totals WHERE id = 1", [])?
            .unwrap_or(0))
    }

    /// The disk space that all kept evidence takes. This is what `outputs.max_bytes` limits.
    pub fn evidence_on_disk(&self) -> Result<i64> {
        Ok(self
            .value(
                "SELECT evidence_bytes + overhead_bytes FROM totals WHERE id = 1",
                [],
            )?
            .unwrap_or(0))
    }

    /// The size of the database's pages that are in use.
    fn used_bytes(&self) -> Result<i64> {
        let number = |pragma| self.value::<i64>(pragma, []).map(Option::unwrap_or_default);
        Ok(
            (number("PRAGMA page_count")? - number("PRAGMA freelist_count")?)
                * number("PRAGMA page_size")?,
        )
    }
}

impl Writer<'_> {
    pub(in crate::store) fn add_to_total(&self, bytes: i64) -> Result<()> {
        if bytes != 0 {
            self.execute(
                "UPDATE totals SET evidence_bytes = evidence_bytes + ?1 WHERE id = 1",
                [bytes],
            )?;
        }
        Ok(())
    }

    /// Lets the evidence of `iteration` be pruned. Once a later iteration is recorded, no brief
    /// quotes this one.
    pub(in crate::store) fn release_evidence(&self, run: RowId, iteration: i64) -> Result<()> {
        let sql = "UPDATE ticks SET evidence = 'kept' WHERE run = ?1 AND iteration = ?2 AND evidence = 'held'";
        self.execute(sql, (run, iteration)).map(drop)
    }
}

/// Numbers and inserts a tick's evidence rows. They must arrive in the order of
/// [`EvidenceRow::sort_key`].
pub struct EvidenceInserter {
    pub tick: RowId,
    pub bytes: i64,
    /// The sort key of the last row. The rows that share a key are numbered from 0.
    last_key: (u8, usize),
    next_ordinal: i64,
    rows: i64,
    /// The database's used bytes before the rows were inserted. It is measured only once the rows
    /// are more than a few small ones.
    used_before: Option<i64>,
}

impl EvidenceInserter {
    pub fn of(tick: RowId) -> Self {
        Self {
            tick,
            bytes: 0,
            last_key: (0, 0),
            next_ordinal: 0,
            rows: 0,
            used_before: None,
        }
    }

    pub fn insert(&mut self, writer: &Writer, row: &EvidenceRow) -> Result<()> {
        self.rows += 1;
        // Measuring takes longer than inserting a few small rows, so it is put off.
        if self.used_before.is_none()
            && self.bytes + row.bytes() + self.rows * ROW_BYTES > UNMEASURED_BYTES / 2
        {
            self.used_before = Some(writer.used_bytes()?);
        }
        let key = row.sort_key();
        let ordinal = if key == self.last_key {
            self.next_ordinal
        } else {
            0
        };
        self.last_key = key;
        self.next_ordinal = ordinal + 1;
        self.bytes += row.bytes();
        let (tick, gate) = (self.tick, row.gate() as i64);
        match row {
            EvidenceRow::Output { text, .. } => writer.insert(
                "gate_output",
                &[
                    ("tick_id", &tick),
                    ("gate", &gate),
                    ("ordinal", &ordinal),
                    ("text", text),
                ],
            )?,
            EvidenceRow::Test { case, .. } => writer.insert(
                "test_results",
                &[
                    ("tick_id", &tick),
                    ("gate", &gate),
                    ("ordinal", &ordinal),
                    ("name", &case.name),
                    ("suite", &case.suite),
                    ("variant", &case.variant),
                    ("status", &case.status),
                    ("duration_ms", &case.duration_ms),
                    ("message", &case.message),
                ],
            )?,
            EvidenceRow::Patch { text } => {
                writer.insert("patches", &[("tick_id", &tick), ("text", text)])?
            }
        };
        Ok(())
    }

    /// Records the disk space that the rows took beyond their text. For long test messages, that is
    /// more than the text itself.
    pub fn finish(&self, writer: &Writer) -> Result<()> {
        let Some(used_before) = self.used_before else {
            return Ok(());
        };
        let taken = writer.used_bytes()? - used_before;
        if taken > self.bytes.max(UNMEASURED_BYTES) {
            writer.update(
                "ticks",
                self.tick,
                &[("overhead_bytes", &(taken - self.bytes))],
            )?;
        }
        Ok(())
    }
}
