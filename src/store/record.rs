//! Adding one tick, and pruning, in one transaction.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::lock::Writer;
use super::placing::Syncing;
use super::prune::Pass;
use super::runs::Issue;
use super::staging::{Source, StagedFile};
use super::write::{EvidenceRows, TickPlace};
use super::{errors, fault, starts};
use crate::model::audit::start_record::{StartOutput, StartRecord};
use crate::model::error::{Error, Result};
use crate::model::gates::evidence::EvidenceRow;
use crate::model::ledger::retention::Bounds;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::time::Time;

pub struct NewTick<'a> {
    /// With the tick already absorbed.
    pub run: &'a Run,
    pub tick: &'a Tick,
    pub number: i64,
    /// The iteration that was the run's newest until now, else 0.
    pub previous_iteration: i64,
    pub evidence: &'a [EvidenceRow],
    /// The content of the tick's `files`, in the same order.
    pub files: &'a mut [StagedFile],
    pub runner_folder: Option<&'a Path>,
    /// The head's start if this tick begins a run whose head holds one, else the tick's.
    pub start: Option<(&'a StartRecord, &'a StartOutput)>,
}

impl Writer<'_> {
    /// When this returns, the tick is on the disk. `bounds` is the error instead, if the retention could not be read.
    pub fn record(self, new: NewTick, bounds: Result<Bounds>, now: Time) -> Result<()> {
        self.tidy();
        let placed = self.place_files(&new.run.head.issue, new.number, new.files).map_err(Failed::from);
        let recorded = placed.and_then(|files| self.commit_tick(&new, files, bounds, now));
        self.roll_back();
        match &recorded {
            Ok(()) => {
                // The tick stands, so a failure here must not turn into an error.
                let _ = fault::point("after the commit");
                self.tidy();
                self.remove_queued_files(now);
            }
            Err(Failed { may_be_committed: false, .. }) => self.tidy(),
            // SQLite may yet recover it from the WAL. The next writer will know, and keep or sweep its files.
            Err(_) => {}
        }
        recorded.map_err(|failed| failed.error)
    }

    fn commit_tick(
        &self,
        new: &NewTick,
        files: Option<Syncing>,
        bounds: Result<Bounds>,
        now: Time,
    ) -> Result<(), Failed> {
        let (issue, row) = self.insert_rows(new)?;
        let pruned = bounds.and_then(|bounds| Pass::new(self, now).after_record(&issue, row, new, &bounds));
        if let Err(error) = pruned {
            // A full disk can roll back the whole transaction, so a savepoint would not do: the tick goes in again.
            self.roll_back();
            self.begin()?;
            self.insert_rows(new)?;
            self.log_failure(now, &error)?;
            (self.warn)(&format!("pruning failed, and will be tried again at the next record: {error}"));
        }
        files.map_or(Ok(()), Syncing::finish)?;
        fault::point("commit the tick").map_err(errors::on_disk("write to the store at", &self.folder))?;
        self.connection.execute_batch("COMMIT").map_err(|cause| Failed {
            may_be_committed: cause.sqlite_error_code() != Some(rusqlite::ErrorCode::DiskFull),
            error: cause.into(),
        })
    }

    fn insert_rows(&self, new: &NewTick) -> Result<(Issue, i64)> {
        let NewTick { run, tick, number, .. } = *new;
        let mut issue = self.ensure_issue(&run.head.issue)?;
        let run_row = self.save_run(&mut issue, run)?;
        if tick.iteration.is_some() && new.previous_iteration > 0 && run.head.policy.enabled {
            self.release_evidence(run_row, new.previous_iteration)?;
        }
        let evidence_bytes =
            new.evidence.iter().map(EvidenceRow::bytes).chain(tick.files.iter().map(|file| file.bytes)).sum();
        let slot = TickPlace {
            number,
            position: run.summary.tick_count,
            evidence: TickPlace::kept_state(run, tick),
            evidence_bytes,
        };
        let row = self.insert_tick(&mut issue, run_row, &slot, tick)?;
        if let Some((start, output)) = new.start {
            if run.row == 0 && run.head.start_sha256.is_some() {
                self.insert_whole_start((run_row, starts::OF_THE_HEAD), run.head.start_sha256, start, output)?;
            }
            if tick.start_sha256.is_some() {
                self.insert_whole_start((run_row, slot.position), tick.start_sha256, start, output)?;
            }
        }
        let mut rows = EvidenceRows::of(row);
        new.evidence.iter().try_for_each(|evidence| rows.insert(self, evidence))?;
        let register =
            |path: &Path| self.value(sql!("record/register_folder"), (issue.row, path.as_os_str().as_bytes()));
        let folder: Option<i64> = new.runner_folder.map(register).transpose()?.flatten();
        for (ordinal, file) in (0..).zip(new.files.iter()) {
            let local_name = if let Source::InPlace(name) = &file.source { Some(name.as_bytes()) } else { None };
            if let Some((path, name)) = new.runner_folder.zip(local_name) {
                // A forgotten issue's folder may be used again, with removals still queued for these names.
                self.execute(sql!("prune/reprieve_file"), (path.as_os_str().as_bytes(), name))?;
            }
            self.insert_file((row, ordinal), &file.facts, true, folder.zip(local_name))?;
        }
        self.add_to_total(evidence_bytes)?;
        self.save_issue(&issue)?;
        Ok((issue, row))
    }
}

struct Failed {
    error: Error,
    may_be_committed: bool,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { error, may_be_committed: false }
    }
}
