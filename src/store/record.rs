//! The writes that add to a run: storing its head, and adding one tick. A tick is added and old
//! evidence is pruned in one transaction.

use std::path::Path;

use crate::model::audit::start_record::{StartOutput, StartRecord};
use crate::model::error::{Error, Kind, Result};
use crate::model::gates::evidence::EvidenceRow;
use crate::model::ledger::retention::Bounds;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::row_id::RowId;
use crate::model::time::Time;
use crate::store::database::writer::Writer;
use crate::store::files::placing::FileSync;
use crate::store::files::staging::StagedFile;
use crate::store::ledger::evidence::EvidenceInserter;
use crate::store::ledger::issues::Issue;
use crate::store::ledger::starts;
use crate::store::ledger::ticks::TickPlace;
use crate::store::retention::pass::PruningPass;
use crate::store::{errors, fail_point};

pub struct NewTick<'a> {
    /// The tick's run, whose summary already includes the tick.
    pub run: &'a Run,
    pub tick: &'a Tick,
    pub number: i64,
    /// The number of the run's newest iteration before this tick, or 0 if it had none.
    pub previous_iteration: i64,
    pub evidence: &'a [EvidenceRow],
    /// The content of the tick's `files`, in the same order.
    pub files: &'a mut [StagedFile],
    pub runner_folder: Option<&'a Path>,
    /// A start to store with the tick. It belongs to the head if this tick begins the run, and
    /// otherwise to the tick.
    pub start: Option<(&'a StartRecord, &'a StartOutput)>,
}

impl Writer<'_> {
    /// Stores a run that has no tick yet, or replaces the head of the stored run of that uid while that has none.
    /// When this returns, it is on the disk.
    pub fn begin_run(self, run: &Run, start: Option<(&StartRecord, &StartOutput)>) -> Result<()> {
        self.sweep_or_warn();
        let mut issue = self.ensure_issue(&run.head.issue)?;
        let row = match self.run_by_uid(&run.head.uid)? {
            None => self.save_run(&mut issue, &Run::begin(run.head.clone()))?,
            Some(stored) if stored.summary.tick_count == 0 => {
                self.replace_head(&mut issue, &stored, &run.head)?
            }
            Some(stored) => {
                return Err(Error::refused(format!(
                    "the start was not changed, because another process has recorded in run {} meanwhile",
                    stored.head.run_id
                ))
                .hint(
                    "run the command again to go on with that run, or begin another with --new-run",
                ));
            }
        };
        if let Some((start, output)) = start {
            self.insert_whole_start(
                (row, starts::OF_THE_HEAD),
                run.head.start_sha256,
                start,
                output,
            )?;
        }
        self.save_issue(&issue)?;
        tracing::debug!(run = run.head.uid, "storing a run's start");
        self.commit()
    }

    /// Records the tick, and prunes within `bounds`. When this returns, the tick is on the disk.
    ///
    /// `bounds` is an error if the retention settings could not be read. The tick is then still
    /// recorded, with a warning.
    pub fn record(self, mut new: NewTick, bounds: Result<Bounds>, now: Time) -> Result<()> {
        let mut recorded = self.try_to_record(&mut new, bounds.clone(), now);
        if let Err(RecordFailure {
            error,
            may_be_committed: false,
        }) = &recorded
            && error.kind == Kind::StoreFull
            && new.files.iter().any(StagedFile::is_big)
        {
            // Try again without the large files: the verdict and the cost matter more than a log.
            new.files
                .iter_mut()
                .filter(|file| file.is_big())
                .for_each(|file| file.give_up(error));
            recorded = self
                .begin()
                .map_err(RecordFailure::from)
                .and_then(|()| self.try_to_record(&mut new, bounds, now));
        }
        match &recorded {
            Ok(()) => {
                new.files
                    .iter()
                    .filter_map(|file| file.loss.as_deref())
                    .for_each(|loss| (self.warn)(loss));
                tracing::debug!(
                    tick = new.number,
                    rows = new.evidence.len(),
                    files = new.files.len(),
                    "committed the tick"
                );
                // The tick is committed, so a failure here must not turn into an error.
                let _ = fail_point::pass("after the commit");
                self.sweep_or_warn();
                self.remove_queued_files(now);
            }
            Err(RecordFailure {
                may_be_committed: false,
                ..
            }) => self.sweep_or_warn(),
            // SQLite may still recover the tick from the WAL. The next writer will find out, and
            // will keep or remove its files.
            Err(_) => {}
        }
        recorded.map_err(|failed| failed.error)
    }

    fn try_to_record(
        &self,
        new: &mut NewTick,
        bounds: Result<Bounds>,
        now: Time,
    ) -> Result<(), RecordFailure> {
        self.sweep_or_warn();
        let placed = self
            .place_files(&new.run.head.issue, new.number, new.files)
            .map_err(RecordFailure::from);
        let recorded = placed.and_then(|files| self.commit_tick(new, files, bounds, now));
        self.roll_back();
        recorded
    }

    fn commit_tick(
        &self,
        new: &NewTick,
        files: Option<FileSync>,
        bounds: Result<Bounds>,
        now: Time,
    ) -> Result<(), RecordFailure> {
        let (issue, row) = self.insert_rows(new)?;
        let pruned = bounds.and_then(|bounds| {
            PruningPass::new(self, now).after_record(&issue, (row, new.number), new.files, &bounds)
        });
        if let Err(error) = pruned {
            // A full disk can roll back the whole transaction, so a savepoint would not be enough.
            // The tick is inserted again, without pruning.
            self.roll_back();
            self.begin()?;
            self.insert_rows(new)?;
            self.log_failure(now, &error)?;
            (self.warn)(&format!(
                "pruning failed, and will be tried again at the next record: {error}"
            ));
        }
        files.map_or(Ok(()), FileSync::finish)?;
        fail_point::pass("commit the tick")
            .map_err(errors::on_disk("write to the store at", &self.folder))?;
        self.connection
            .execute_batch("COMMIT")
            .map_err(|cause| RecordFailure {
                may_be_committed: cause.sqlite_error_code() != Some(rusqlite::ErrorCode::DiskFull),
                error: cause.into(),
            })
    }

    fn insert_rows(&self, new: &NewTick) -> Result<(Issue, RowId)> {
        let NewTick {
            run, tick, number, ..
        } = *new;
        let mut issue = self.ensure_issue(&run.head.issue)?;
        let run_row = self.save_run(&mut issue, run)?;
        if tick.iteration.is_some() && new.previous_iteration > 0 && run.head.policy.enabled {
            self.release_evidence(run_row, new.previous_iteration)?;
        }
        let evidence_bytes = new
            .evidence
            .iter()
            .map(EvidenceRow::bytes)
            .chain(new.files.iter().map(StagedFile::kept_bytes))
            .sum();
        let place = TickPlace {
            number,
            position: run.summary.tick_count,
            evidence: TickPlace::kept_state(run, tick),
            evidence_bytes,
        };
        let row = self.insert_tick(&mut issue, run_row, &place, tick)?;
        if tick.is_an_acceptance() {
            self.mark_as_made_here(row)?;
        }
        if let Some((start, output)) = new.start {
            if run.row.is_none() && run.head.start_sha256.is_some() {
                self.insert_whole_start(
                    (run_row, starts::OF_THE_HEAD),
                    run.head.start_sha256,
                    start,
                    output,
                )?;
            }
            if tick.start_sha256.is_some() {
                self.insert_whole_start(
                    (run_row, place.position),
                    tick.start_sha256,
                    start,
                    output,
                )?;
            }
        }
        let mut rows = EvidenceInserter::of(row);
        new.evidence
            .iter()
            .try_for_each(|evidence| rows.insert(self, evidence))?;
        rows.finish(self)?;
        self.insert_staged_files(&issue, row, new.files, new.runner_folder)?;
        self.add_to_total(evidence_bytes)?;
        self.save_issue(&issue)?;
        Ok((issue, row))
    }
}

struct RecordFailure {
    error: Error,
    may_be_committed: bool,
}

impl From<Error> for RecordFailure {
    fn from(error: Error) -> Self {
        Self {
            error,
            may_be_committed: false,
        }
    }
}
