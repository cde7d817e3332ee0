//! One pass of pruning. It deletes rows and queues files inside a transaction. The files are
//! removed only after that has committed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rusqlite::named_params;
use serde::Serialize;

use crate::model::error::{Error, Result};
use crate::model::ledger::retention::{self, Bounds};
use crate::model::row_id::RowId;
use crate::model::time::{self, Time};
use crate::store::database::row::Row;
use crate::store::database::writer::Writer;
use crate::store::disk::FileTotals;
use crate::store::fail_point;
use crate::store::files::outputs;
use crate::store::files::staging::StagedFile;
use crate::store::ledger::issues::Issue;

const LOGGED_PASSES: i64 = 10_000;

/// What a pass removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Pruned {
    pub ticks: i64,
    pub files: i64,
    pub runs: i64,
    pub bytes: i64,
}

impl Pruned {
    pub(super) fn with_files(self, more: FileTotals) -> Self {
        Self {
            files: self.files + more.files,
            bytes: self.bytes + more.bytes,
            ..self
        }
    }

    pub(super) fn without_files(self, kept: FileTotals) -> Self {
        Self {
            files: self.files - kept.files,
            bytes: self.bytes - kept.bytes,
            ..self
        }
    }
}

pub struct PruningPass<'a> {
    pub writer: &'a Writer<'a>,
    pub pruned: Pruned,
    now: Time,
    /// The row of the tick that was just recorded, which is never pruned.
    spared: Option<RowId>,
    /// The files to remove, by their issue's row.
    to_remove: BTreeMap<RowId, FilesToRemove>,
}

/// Which of an issue's tick files are to go.
#[derive(Default)]
struct FilesToRemove {
    below: Option<i64>,
    ticks: BTreeSet<i64>,
    /// The number of the tick that was just recorded, and the names of its files. Any other file
    /// with that number was left by a `record` that crashed.
    fresh: Option<(i64, BTreeSet<String>)>,
}

/// A tick, and the size of its evidence.
pub(super) struct PrunableTick {
    row: RowId,
    issue: RowId,
    number: i64,
    bytes: i64,
}

impl PrunableTick {
    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            row: row.get("id")?,
            issue: row.get("issue_id")?,
            number: row.get("tick")?,
            bytes: row.get("evidence_bytes")?,
        })
    }
}

impl<'a> PruningPass<'a> {
    pub fn new(writer: &'a Writer, now: Time) -> Self {
        Self {
            writer,
            pruned: Pruned::default(),
            now,
            spared: None,
            to_remove: BTreeMap::new(),
        }
    }

    /// Runs the whole pass that follows the recording of a tick.
    pub fn after_record(
        mut self,
        issue: &Issue,
        (row, number): (RowId, i64),
        files: &[StagedFile],
        bounds: &Bounds,
    ) -> Result<()> {
        self.spared = Some(row);
        self.prune_outside_window(issue, number, bounds.window())?;
        if let Some(to_remove) = self.to_remove.get_mut(&issue.row) {
            let own = files.iter().filter(|file| file.is_spooled());
            to_remove.fresh = Some((
                number,
                own.map(|file| retention::file_name(number, &file.facts.name))
                    .collect(),
            ));
        }
        self.prune_by_age_and_size(bounds, None)?;
        self.finish().map(drop)
    }

    /// Prunes the issue's ticks that are not among the last `window`.
    pub(super) fn prune_outside_window(
        &mut self,
        issue: &Issue,
        newest: i64,
        window: i64,
    ) -> Result<()> {
        let Some(cutoff) = retention::cutoff(newest, window) else {
            return Ok(());
        };
        self.to_remove.entry(issue.row).or_default().below = Some(cutoff);
        if cutoff <= 1 {
            return Ok(());
        }
        let sql = "SELECT id, issue_id, tick, evidence_bytes FROM ticks
                   WHERE issue_id = ?1 AND tick < ?2 AND evidence = 'kept'";
        let ticks = self
            .writer
            .all(sql, (issue.row, cutoff), PrunableTick::read)?;
        ticks.iter().try_for_each(|tick| self.prune(tick))
    }

    /// Applies the limits on age and size. If `issue` is given, only its evidence is pruned, and
    /// the limit on the store's size is not applied.
    pub(super) fn prune_by_age_and_size(
        &mut self,
        bounds: &Bounds,
        issue: Option<&Issue>,
    ) -> Result<()> {
        if let Some(age) = bounds.age_limit() {
            let limit = time::stamp_before(self.now, age);
            self.prune_oldest(issue, |_, recorded_at| Ok(*recorded_at < *limit))?;
        }
        if let Some(limit) = bounds.byte_limit()
            && issue.is_none()
            && self.writer.evidence_on_disk()? > limit
        {
            self.prune_oldest(None, |pass, _| Ok(pass.writer.evidence_on_disk()? > limit))?;
        }
        Ok(())
    }

    /// Prunes evidence from the oldest on, for as long as `must_go` returns true for the time at
    /// which it was recorded.
    pub(super) fn prune_oldest(
        &mut self,
        issue: Option<&Issue>,
        must_go: impl Fn(&Self, &str) -> Result<bool>,
    ) -> Result<()> {
        let sql = "SELECT id, issue_id, tick, evidence_bytes, recorded_at FROM ticks
                   WHERE evidence = 'kept' AND recorded_at >= :from AND id IS NOT :spared
                     AND (:issue IS NULL OR +issue_id = :issue)
                   ORDER BY recorded_at, id LIMIT 1";
        let issue = issue.map(|issue| issue.row);
        let mut from = String::new();
        loop {
            let params = named_params! {":from": from, ":spared": self.spared, ":issue": issue};
            let oldest = self.writer.one(sql, params, |row| {
                Ok((PrunableTick::read(row)?, row.get::<String>("recorded_at")?))
            })?;
            let Some((tick, recorded_at)) = oldest else {
                break;
            };
            if !must_go(self, &recorded_at)? {
                break;
            }
            self.prune(&tick)?;
            from = recorded_at;
        }
        // A start's output is normally pruned with a tick, so runs that have no tick are handled here.
        let waiting: Vec<(RowId, String, i64)> =
            self.writer
                .all(sql!("retention/waiting_starts"), [issue], |row| {
                    Ok((
                        row.get("id")?,
                        row.get("started_at")?,
                        row.get("evidence_bytes")?,
                    ))
                })?;
        for (run, started_at, bytes) in waiting {
            if must_go(self, &started_at)? {
                self.writer.execute(
                    "UPDATE starts SET evidence_bytes = NULL WHERE run = ?1",
                    [run],
                )?;
                self.pruned.bytes += bytes;
            }
        }
        Ok(())
    }

    pub(super) fn prune(&mut self, tick: &PrunableTick) -> Result<()> {
        let writer = self.writer;
        writer.execute("DELETE FROM gate_output WHERE tick_id = ?1", [tick.row])?;
        writer.execute("DELETE FROM test_results WHERE tick_id = ?1", [tick.row])?;
        let sql = "UPDATE files SET kept = 0 WHERE tick_id = ?1 AND kept RETURNING bytes";
        let file_bytes: i64 = writer
            .all(sql, [tick.row], |row| row.only::<i64>())?
            .iter()
            .sum();
        // A trigger prunes the output of the tick's start, and takes it off the total.
        let total = self.writer.evidence_total()?;
        writer.execute(
            "UPDATE ticks SET evidence = 'pruned', evidence_bytes = 0 WHERE id = ?1",
            [tick.row],
        )?;
        self.pruned.bytes += total - self.writer.evidence_total()?;
        self.mark_files_for_removal(tick);
        self.pruned.ticks += 1;
        // The files' bytes are left out here. They are added when the files are found on the disk.
        self.pruned.bytes += tick.bytes - file_bytes;
        writer.add_to_total(-tick.bytes)
    }

    pub(super) fn mark_files_for_removal(&mut self, tick: &PrunableTick) {
        self.to_remove
            .entry(tick.issue)
            .or_default()
            .ticks
            .insert(tick.number);
    }

    /// Queues the files that are to be removed, and logs the pass.
    pub(super) fn finish(mut self) -> Result<Pruned> {
        let writer = self.writer;
        for (issue, to_remove) in std::mem::take(&mut self.to_remove) {
            let issue = writer.issue_at(issue)?;
            self.queue_files(&issue, &to_remove, None)?;
            for folder in writer
                .runner_folders(&issue)?
                .iter()
                .filter(|folder| outputs::is_where_it_was(folder))
            {
                self.queue_files(&issue, &to_remove, Some(folder))?;
            }
        }
        if self.pruned != Pruned::default() {
            tracing::debug!(pruned = ?self.pruned, "the pruning pass is ready");
            writer.log(self.now, self.pruned, None)?;
        }
        Ok(self.pruned)
    }

    fn queue_files(
        &mut self,
        issue: &Issue,
        to_remove: &FilesToRemove,
        runner_folder: Option<&Path>,
    ) -> Result<()> {
        let writer = self.writer;
        let folder = runner_folder.map_or_else(|| writer.own_folder(&issue.key), Path::to_owned);
        let listed = fail_point::pass("list a folder")
            .and_then(|()| outputs::list(&folder))
            .map_err(|cause| {
                Error::store(format!("cannot list {}: {cause}", folder.display()))
                    .hint("make the folder readable")
            })?;
        for outputs::ListedFile { tick, name } in listed {
            let is_leftover = |(fresh, names): &(i64, BTreeSet<String>)| {
                runner_folder.is_none()
                    && tick == *fresh
                    && !name.to_str().is_some_and(|name| names.contains(name))
            };
            let must_go = to_remove.ticks.contains(&tick)
                || to_remove.fresh.as_ref().is_some_and(is_leftover)
                || Some(tick) < to_remove.below && !writer.keeps_evidence(issue, tick)?;
            let queued = (
                issue.row,
                runner_folder.map_or(&[][..], |path| path.as_os_str().as_bytes()),
                name.as_bytes(),
            );
            let sql = "INSERT OR IGNORE INTO pending_removals (issue_id, folder, name) VALUES (?1, ?2, ?3)";
            if must_go && writer.execute(sql, queued)? > 0 {
                self.pruned.files += 1;
                self.pruned.bytes += outputs::size_of_entry(&folder.join(&name));
            }
        }
        Ok(())
    }
}

impl Writer<'_> {
    fn log(&self, now: Time, pruned: Pruned, error: Option<&str>) -> Result<()> {
        let row = self.insert(
            "prune_log",
            &[
                ("pruned_at", &time::stamp(now)),
                ("ticks", &pruned.ticks),
                ("files", &pruned.files),
                ("runs", &pruned.runs),
                ("bytes", &pruned.bytes),
                ("error", &error),
            ],
        )?;
        self.execute(
            "DELETE FROM prune_log WHERE id <= ?1 - ?2",
            (row, LOGGED_PASSES),
        )
        .map(drop)
    }

    pub(in crate::store) fn log_failure(&self, now: Time, error: &Error) -> Result<()> {
        self.log(now, Pruned::default(), Some(&error.message))
    }
}
