//! The pruning pass. A transaction deletes rows and queues files; the files go only once it has committed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::columns::Columns;
use super::lock::Writer;
use super::record::NewTick;
use super::runs::Issue;
use super::{Store, fault, outputs};
use crate::model::error::{Error, Result};
use crate::model::ledger::retention::{self, Bounds};
use crate::model::time::{self, Time};

/// What a pass removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Pruned {
    pub ticks: i64,
    pub files: i64,
    pub runs: i64,
    pub bytes: i64,
}

impl Pruned {
    fn with_files(self, (files, bytes): (i64, i64)) -> Self {
        Self { files: self.files + files, bytes: self.bytes + bytes, ..self }
    }
}

/// What `loopdb prune` asks for.
pub struct PruneScope<'a> {
    /// None for every issue.
    pub issue: Option<&'a Issue>,
    /// For the store as a whole.
    pub bounds: Bounds,
    /// An issue's window, given its runners' folders.
    pub window: &'a dyn Fn(&[PathBuf]) -> Result<i64>,
    /// The stamp at or before which evidence goes, or with `forget` whole runs.
    pub older_than: Option<String>,
    pub forget: bool,
    pub dry_run: bool,
}

pub(super) struct Pass<'a> {
    pub writer: &'a Writer<'a>,
    pub pruned: Pruned,
    now: Time,
    /// The row of the tick just recorded, which no bound removes.
    spared: i64,
    /// By issue row.
    doomed: BTreeMap<i64, Doomed>,
}

/// Which of an issue's tick files are to go.
#[derive(Default)]
struct Doomed {
    below: Option<i64>,
    ticks: BTreeSet<i64>,
    /// The tick just recorded and its files. Others with its number are what a `record` that died has left.
    fresh: Option<(i64, BTreeSet<String>)>,
}

pub(super) struct Group {
    row: i64,
    issue: i64,
    number: i64,
    bytes: i64,
}

impl Group {
    pub fn read(row: &mut Columns) -> Result<Self> {
        Ok(Self { row: row.take()?, issue: row.take()?, number: row.take()?, bytes: row.take()? })
    }
}

impl<'a> Pass<'a> {
    pub fn new(writer: &'a Writer, now: Time) -> Self {
        Self { writer, pruned: Pruned::default(), now, spared: 0, doomed: BTreeMap::new() }
    }

    pub fn after_record(mut self, issue: &Issue, row: i64, new: &NewTick, bounds: &Bounds) -> Result<()> {
        self.spared = row;
        self.keep_window(issue, new.number, bounds.window())?;
        if let Some(doomed) = self.doomed.get_mut(&issue.row) {
            let own = new.files.iter().filter(|file| !file.is_in_place());
            doomed.fresh =
                Some((new.number, own.map(|file| retention::file_name(new.number, &file.facts.name)).collect()));
        }
        self.keep_within(bounds, None)?;
        self.finish().map(drop)
    }

    fn keep_window(&mut self, issue: &Issue, newest: i64, window: i64) -> Result<()> {
        let Some(cutoff) = retention::cutoff(newest, window) else { return Ok(()) };
        self.doomed.entry(issue.row).or_default().below = Some(cutoff);
        if cutoff <= 1 {
            return Ok(());
        }
        let groups = self.writer.all(sql!("prune/below_cutoff"), (issue.row, cutoff), Group::read)?;
        groups.iter().try_for_each(|group| self.prune(group))
    }

    /// The bounds on age and size. For one `issue`, other issues' evidence is not touched and size is left alone.
    fn keep_within(&mut self, bounds: &Bounds, issue: Option<&Issue>) -> Result<()> {
        if let Some(age) = bounds.age_limit() {
            let limit = time::stamp_before(self.now, age);
            self.prune_oldest(issue, |_, recorded_at| Ok(*recorded_at < *limit))?;
        }
        if let Some(limit) = bounds.byte_limit().filter(|_| issue.is_none()) {
            if self.total()? > limit {
                self.prune_oldest(None, |pass, _| Ok(pass.total()? > limit))?;
            }
        }
        Ok(())
    }

    /// Prunes the oldest evidence for as long as `must_go` says so of its time.
    fn prune_oldest(&mut self, issue: Option<&Issue>, must_go: impl Fn(&Self, &str) -> Result<bool>) -> Result<()> {
        let mut from = String::new();
        loop {
            let params = (self.spared, issue.map(|issue| issue.row), &from);
            let oldest =
                self.writer.one(sql!("prune/oldest"), params, |row| Ok((Group::read(row)?, row.take::<String>()?)))?;
            let Some((group, recorded_at)) = oldest else { break };
            if !must_go(self, &recorded_at)? {
                break;
            }
            self.prune(&group)?;
            from = recorded_at;
        }
        // A run with no tick has only its start's output, and no tick to take that along.
        let params = [issue.map(|issue| issue.row)];
        let waiting: Vec<(i64, String, i64)> =
            self.writer.all(sql!("prune/waiting_starts"), params, |row| Ok((row.take()?, row.take()?, row.take()?)))?;
        for (run, started_at, bytes) in waiting {
            if must_go(self, &started_at)? {
                self.writer.execute("UPDATE starts SET evidence_bytes = NULL WHERE run = ?1", [run])?;
                self.pruned.bytes += bytes;
            }
        }
        Ok(())
    }

    fn total(&self) -> Result<i64> {
        Ok(self.writer.value(sql!("prune/total"), [])?.unwrap_or(0))
    }

    pub fn prune(&mut self, group: &Group) -> Result<()> {
        let writer = self.writer;
        writer.execute(sql!("prune/delete_gate_output"), [group.row])?;
        writer.execute(sql!("prune/delete_test_results"), [group.row])?;
        let file_bytes: i64 = writer.all(sql!("prune/mark_files"), [group.row], |row| row.take::<i64>())?.iter().sum();
        // A trigger prunes the output of the tick's start, and takes it off the total.
        let total = self.total()?;
        writer.execute(sql!("prune/mark_tick"), [group.row])?;
        self.pruned.bytes += total - self.total()?;
        self.doom_files(group);
        self.pruned.ticks += 1;
        // Files are counted as they are found on the disk.
        self.pruned.bytes += group.bytes - file_bytes;
        writer.add_to_total(-group.bytes)
    }

    pub fn doom_files(&mut self, group: &Group) {
        self.doomed.entry(group.issue).or_default().ticks.insert(group.number);
    }

    fn finish(mut self) -> Result<Pruned> {
        let writer = self.writer;
        for (issue, doomed) in std::mem::take(&mut self.doomed) {
            let issue = writer.issue_at(issue)?;
            self.queue_files(&issue, &doomed, None)?;
            for folder in writer.runner_folders(&issue)?.iter().filter(|folder| outputs::is_where_it_was(folder)) {
                self.queue_files(&issue, &doomed, Some(folder))?;
            }
        }
        if self.pruned != Pruned::default() {
            writer.log(self.now, self.pruned, None)?;
        }
        Ok(self.pruned)
    }

    fn queue_files(&mut self, issue: &Issue, doomed: &Doomed, runner_folder: Option<&Path>) -> Result<()> {
        let writer = self.writer;
        let folder = runner_folder.map_or_else(|| writer.own_folder(&issue.key), Path::to_owned);
        let listed = fault::point("list a folder").and_then(|()| outputs::list(&folder)).map_err(|cause| {
            Error::store(format!("cannot list {}: {cause}", folder.display())).hint("make the folder readable")
        })?;
        for outputs::Listed { tick, name } in listed {
            let is_leftover = |(fresh, names): &(i64, BTreeSet<String>)| {
                runner_folder.is_none() && tick == *fresh && !name.to_str().is_some_and(|name| names.contains(name))
            };
            let must_go = doomed.ticks.contains(&tick)
                || doomed.fresh.as_ref().is_some_and(is_leftover)
                || Some(tick) < doomed.below
                    && writer.value::<i64>(sql!("prune/is_kept"), (issue.row, tick))?.is_none();
            let queued =
                (issue.row, runner_folder.map_or(&[][..], |path| path.as_os_str().as_bytes()), name.as_bytes());
            if must_go && writer.execute(sql!("prune/queue_file"), queued)? > 0 {
                self.pruned.files += 1;
                self.pruned.bytes += outputs::size_of_entry(&folder.join(&name));
            }
        }
        Ok(())
    }
}

impl Store {
    pub fn prune(&self, request: &PruneScope, now: Time) -> Result<Pruned> {
        // Windows are read from files, so before the lock is taken.
        let mut windows = Vec::new();
        let mut note_window = |issue: &Issue| {
            windows.push((issue.row, (request.window)(&self.runner_folders(issue)?)?));
            Ok(())
        };
        match request.issue {
            Some(issue) => note_window(issue)?,
            None => self.each_issue(note_window)?,
        }
        let writer = if request.dry_run { self.lock_for_a_trial()? } else { self.lock()? };
        let left_over = writer.queued_size()?;
        let mut pass = Pass::new(&writer, now);
        if request.forget {
            pass.forget(request.issue, request.older_than.as_deref())?;
        } else if let Some(limit) = &request.older_than {
            pass.prune_oldest(request.issue, |_, recorded_at| Ok(*recorded_at <= **limit))?;
        }
        for (issue, window) in windows {
            let issue = self.issue_at(issue)?;
            if let Some((_, newest)) = self.newest_tick(&issue)? {
                pass.keep_window(&issue, newest.number, window)?;
            }
        }
        pass.keep_within(&request.bounds, request.issue)?;
        let pruned = pass.finish()?.with_files(left_over);
        if request.dry_run {
            return Ok(pruned);
        }
        if request.forget {
            writer.execute(sql!("forget/release_folders"), [])?;
        }
        writer.tidy();
        writer.commit()?;
        writer.remove_queued_files(now);
        if let Err(error) = writer.shrink() {
            (self.warn)(&format!("the database file was not shrunk: {error}"));
        }
        let (files, bytes) = writer.queued_size().unwrap_or_default();
        Ok(pruned.with_files((-files, -bytes)))
    }
}

impl Writer<'_> {
    fn log(&self, now: Time, pruned: Pruned, error: Option<&str>) -> Result<()> {
        self.execute(
            sql!("prune/log"),
            (time::stamp(now), pruned.ticks, pruned.files, pruned.runs, pruned.bytes, error),
        )?;
        self.execute(sql!("prune/trim_log"), []).map(drop)
    }

    pub(super) fn log_failure(&self, now: Time, error: &Error) -> Result<()> {
        self.log(now, Pruned::default(), Some(&error.message))
    }

    fn shrink(&self) -> Result<()> {
        // It frees one page for each row that is read.
        self.each("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        // A reader, perhaps behind a pager, would hold up the checkpoint. The last to close completes it.
        self.connection.busy_timeout(std::time::Duration::from_millis(200))?;
        self.each("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
    }
}
