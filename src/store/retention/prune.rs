//! `loopdb prune`: a pass over the whole store or one issue, and shrinking the database afterwards.

use std::path::PathBuf;

use super::pass::{Pruned, PruningPass};
use crate::model::error::Result;
use crate::model::ledger::retention::Bounds;
use crate::model::time::Time;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;
use crate::store::ledger::issues::Issue;

/// What `loopdb prune` asks for.
pub struct PruneScope<'a> {
    /// The issue to prune, or None for every issue.
    pub issue: Option<&'a Issue>,
    /// The limits for the store as a whole.
    pub bounds: Bounds,
    /// Returns an issue's retention window, given its runners' folders.
    pub window: &'a dyn Fn(&[PathBuf]) -> Result<i64>,
    /// Evidence from this time or earlier is pruned. With `forget`, whole runs are removed instead.
    pub older_than: Option<String>,
    pub forget: bool,
    pub dry_run: bool,
}

impl Store {
    pub fn prune(&self, request: &PruneScope, now: Time) -> Result<Pruned> {
        // The windows are read from files, so that is done before the lock is taken.
        let mut windows = Vec::new();
        let mut note_window = |issue: &Issue| {
            windows.push((issue.row, (request.window)(&self.runner_folders(issue)?)?));
            Ok(())
        };
        match request.issue {
            Some(issue) => note_window(issue)?,
            None => self.each_issue(note_window)?,
        }
        let writer = if request.dry_run {
            self.lock_for_a_dry_run()?
        } else {
            self.lock()?
        };
        let left_over = writer.queued_size()?;
        let mut pass = PruningPass::new(&writer, now);
        if request.forget {
            pass.forget(request.issue, request.older_than.as_deref())?;
        } else if let Some(limit) = &request.older_than {
            pass.prune_oldest(request.issue, |_, recorded_at| Ok(*recorded_at <= **limit))?;
        }
        for (issue, window) in windows {
            let issue = self.issue_at(issue)?;
            if let Some((_, newest)) = self.newest_tick(&issue)? {
                pass.prune_outside_window(&issue, newest.number, window)?;
            }
        }
        pass.prune_by_age_and_size(&request.bounds, request.issue)?;
        let pruned = pass.finish()?.with_files(left_over);
        let prune_dead_loops = || {
            self.prune_dead_loops(
                request.issue,
                request.older_than.as_deref(),
                request.dry_run,
            )
        };
        if request.dry_run {
            return Ok(pruned.with_files(prune_dead_loops()?));
        }
        if request.forget {
            let sql = "DELETE FROM output_folders WHERE issue_id IN (SELECT id FROM issues WHERE run_count = 0)";
            writer.execute(sql, [])?;
        }
        writer.sweep_or_warn();
        writer.commit()?;
        writer.remove_queued_files(now);
        let of_dead_loops = prune_dead_loops()
            .inspect_err(|error| (self.warn)(&error.message))
            .unwrap_or_default();
        if let Err(error) = writer.shrink() {
            (self.warn)(&format!("the database file was not shrunk: {error}"));
        }
        let still_queued = writer.queued_size().unwrap_or_default();
        Ok(pruned.with_files(of_dead_loops).without_files(still_queued))
    }
}

impl Writer<'_> {
    fn shrink(&self) -> Result<()> {
        // This pragma frees one page for each row that is read, so every row must be read.
        self.each("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        if !self.may_checkpoint {
            return Ok(());
        }
        // A slow reader, such as one behind a pager, would hold up the checkpoint. So the wait is
        // short, and the last connection to close finishes it.
        self.connection
            .busy_timeout(std::time::Duration::from_millis(200))?;
        self.each("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
    }
}
