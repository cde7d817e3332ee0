//! Reading and writing ticks. Every command reads them through this file, including `verify`, so
//! what is verified is what is shown.

use std::ops::RangeInclusive;

use super::issues::Issue;
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{StoredTick, Tick, TickFile};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::database::writer::Writer;

/// The facts of a tick that are local to this store.
pub struct TickPlace {
    pub number: i64,
    pub position: i64,
    pub evidence: EvidenceState,
    pub evidence_bytes: i64,
}

impl TickPlace {
    /// The state for a tick's evidence if it is kept. It is `Held` if the next brief quotes the
    /// tick.
    pub fn kept_state(run: &Run, tick: &Tick) -> EvidenceState {
        if tick.is_quoted_by_the_next_brief(&run.head.policy) {
            EvidenceState::Held
        } else {
            EvidenceState::Kept
        }
    }
}

impl Store {
    /// Visits the run's ticks in order, beginning with the one at `position`.
    pub fn each_tick(
        &self,
        run: &Run,
        position: i64,
        mut visit: impl FnMut(StoredTick) -> Result<()>,
    ) -> Result<()> {
        self.try_each_tick(run, position..=i64::MAX, |_, tick| visit(tick?))
    }

    /// Visits each tick in `positions` with its number. A tick that cannot be read is passed as an
    /// error, so that the visit can go on.
    pub(in crate::store) fn try_each_tick(
        &self,
        run: &Run,
        positions: RangeInclusive<i64>,
        mut visit: impl FnMut(i64, Result<StoredTick>) -> Result<()>,
    ) -> Result<()> {
        self.each(
            sql!("ledger/ticks"),
            (run.row, positions.start(), positions.end()),
            |row| {
                let number = row.get("tick")?;
                visit(number, self.read_tick(number, row))
            },
        )
    }

    pub fn tick_at(&self, run: &Run, position: i64) -> Result<Option<StoredTick>> {
        let mut found = None;
        self.try_each_tick(run, position..=position, |_, tick| {
            tick.map(|tick| found = Some(tick))
        })?;
        Ok(found)
    }

    pub fn last_tick(&self, run: &Run) -> Result<Option<StoredTick>> {
        self.tick_at(run, run.summary.tick_count)
    }

    /// The issue's most recently recorded tick. It may not have the highest number, because older
    /// ticks may have been imported since.
    pub fn newest_tick(&self, issue: &Issue) -> Result<Option<(Run, StoredTick)>> {
        let Some(run) = self.active_run(issue)? else {
            return Ok(None);
        };
        Ok(self.last_tick(&run)?.map(|tick| (run, tick)))
    }

    pub fn iteration(&self, run: &Run, iteration: i64) -> Result<Option<StoredTick>> {
        self.position_of_iteration(run, iteration)?
            .map_or(Ok(None), |position| self.tick_at(run, position))
    }

    pub(in crate::store) fn position_of_iteration(
        &self,
        run: &Run,
        iteration: i64,
    ) -> Result<Option<i64>> {
        self.value(
            "SELECT position FROM ticks WHERE run = ?1 AND iteration = ?2",
            (run.row, iteration),
        )
    }

    pub fn tick_by_number(&self, issue: &Issue, number: i64) -> Result<Option<(Run, StoredTick)>> {
        let sql = "SELECT run, position FROM ticks WHERE issue_id = ?1 AND tick = ?2";
        let place = self.one(sql, (issue.row, number), |row| {
            Ok((row.get("run")?, row.get("position")?))
        })?;
        let Some((run, position)) = place else {
            return Ok(None);
        };
        let run = self.run_at(run)?;
        Ok(self.tick_at(&run, position)?.map(|tick| (run, tick)))
    }

    /// The run's title as it stood at `tick`.
    pub fn title_at(&self, run: &Run, tick: &StoredTick) -> Result<Option<String>> {
        // These cases need no query. It would go back through the whole run if only the first tick
        // has a title, or none has.
        if tick.position == run.summary.tick_count || run.summary.title.is_none() {
            return Ok(run.summary.title.clone());
        }
        let sql = "SELECT title FROM ticks WHERE run = ?1 AND position <= ?2 AND title IS NOT NULL
                   ORDER BY position DESC LIMIT 1";
        self.value(sql, (run.row, tick.position))
    }

    fn tick_files(&self, tick: RowId) -> Result<Vec<TickFile>> {
        self.all(
            "SELECT name, bytes, sha256 FROM files WHERE tick_id = ?1 ORDER BY ordinal",
            [tick],
            |row| {
                Ok(TickFile {
                    name: row.get("name")?,
                    bytes: row.get("bytes")?,
                    sha256: row.get("sha256")?,
                })
            },
        )
    }

    fn read_tick(&self, number: i64, row: &Row) -> Result<StoredTick> {
        let (id, position, evidence) = (row.get("id")?, row.get("position")?, row.get("evidence")?);
        let facts = Tick {
            order: row.get("tick_order")?,
            recorded_at: row.get("recorded_at")?,
            origin: row.get("origin")?,
            iteration: row.get("iteration")?,
            step: row.get("step")?,
            status: row.get("status")?,
            commit: row.get("commit_id")?,
            implementer: row.get("implementer")?,
            title: row.get("title")?,
            pull_request: row.get("pull_request")?,
            redactions: row.get("redactions")?,
            failure: row.get("failure")?,
            blocked: row.get("blocked")?,
            digest_version: row.get("digest_version")?,
            digest: row.get("digest")?,
            git: if row.get("has_git_facts")? {
                self.git_facts(id)?
            } else {
                None
            },
            gates: if row.get("has_gates")? {
                self.gates(id, row.get("has_test_marks")?)?
            } else {
                Vec::new()
            },
            signals: if row.get("has_signals")? {
                self.signals(id)?
            } else {
                Vec::new()
            },
            files: if row.get("has_files")? {
                self.tick_files(id)?
            } else {
                Vec::new()
            },
            usage: if row.get("has_usage")? {
                self.usage(id)?
            } else {
                None
            },
            audit: if row.get("has_audit")? {
                self.audit(id)?
            } else {
                None
            },
            acceptances: if row.get("has_acceptances")? {
                self.acceptances_in(id)?
            } else {
                Vec::new()
            },
            start_sha256: row.get("start_sha256")?,
        };
        Ok(StoredTick {
            row: Some(id),
            number,
            position,
            evidence,
            accepted: self.accepted_reasons_of(&facts)?,
            facts,
        })
    }
}

impl Writer<'_> {
    /// Inserts a tick's rows, except for its start, its files and its evidence.
    pub(in crate::store) fn insert_tick(
        &self,
        issue: &mut Issue,
        run: RowId,
        place: &TickPlace,
        tick: &Tick,
    ) -> Result<RowId> {
        issue.last_tick = issue.last_tick.max(place.number);
        let row = self.insert(
            "ticks",
            &[
                ("issue_id", &issue.row),
                ("run", &run),
                ("tick", &place.number),
                ("position", &place.position),
                ("evidence", &place.evidence),
                ("evidence_bytes", &place.evidence_bytes),
                ("tick_order", &tick.order),
                ("recorded_at", &tick.recorded_at),
                ("origin", &tick.origin),
                ("iteration", &tick.iteration),
                ("step", &tick.step),
                ("status", &tick.status),
                ("commit_id", &tick.commit),
                ("implementer", &tick.implementer),
                ("title", &tick.title),
                ("pull_request", &tick.pull_request),
                ("redactions", &tick.redactions),
                ("failure", &tick.failure),
                ("blocked", &tick.blocked),
                ("digest_version", &tick.digest_version),
                ("digest", &tick.digest),
            ],
        )?;
        self.insert_git_facts(row, run, tick)?;
        for (ordinal, gate) in (0..).zip(&tick.gates) {
            self.insert_gate(row, ordinal, gate)?;
        }
        self.insert_signals(row, &tick.signals)?;
        if let Some(audit) = &tick.audit {
            self.insert_audit(row, audit)?;
        }
        self.insert_acceptances(row, &tick.acceptances)?;
        if let Some(usage) = &tick.usage {
            self.insert_usage(row, issue.row, usage)?;
        }
        Ok(row)
    }
}
