//! Merging checked runs into the store. Nothing is overwritten, and the lock is released often, so
//! that other commands can record meanwhile.

use std::time::{Duration, Instant};

use super::archive::ArchiveMerge;
use super::keel::{KeelArrival, KeelMerge};
use super::merged::Merged;
use crate::model::error::Result;
use crate::model::formats::archive::Entry;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;

/// How long the lock is held at a time.
const BATCH: Duration = Duration::from_millis(400);
/// This is long enough for a waiting writer to wake and take the lock.
const PAUSE: Duration = Duration::from_millis(3);
/// Every batch rewrites many of the same index pages. So the log is copied to the database only
/// after several batches, when it has this many pages.
const CHECKPOINT_PAGES: i64 = 16_000;

pub struct Merger<'a> {
    store: &'a Store,
    pub(super) writer: Writer<'a>,
    locked_at: Instant,
    pub(super) merged: Merged,
    archive: ArchiveMerge,
    keel: KeelMerge,
}

impl<'a> Merger<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        store.set_page_cache(14_000)?;
        if store.may_checkpoint {
            store
                .connection
                .pragma_update(None, "wal_autocheckpoint", CHECKPOINT_PAGES)?;
        }
        // A row is always inserted after the one that it refers to, so checking foreign keys would
        // only cost time.
        store
            .connection
            .pragma_update(None, "foreign_keys", false)?;
        let writer = store.lock()?;
        let keel = KeelMerge::new(&writer)?;
        writer.sweep_or_warn();
        Ok(Self {
            store,
            writer,
            locked_at: Instant::now(),
            merged: Merged::default(),
            archive: ArchiveMerge::default(),
            keel,
        })
    }

    /// Takes the next entry of an archive that has been checked.
    pub fn add_entry(mut self, entry: &mut Entry) -> Result<Self> {
        // A tick is never committed without its evidence, nor a start without its output.
        if !entry.is_evidence() {
            self.archive.close_tick(&self.writer)?;
            if !entry.continues_a_run() {
                self.archive.close_run(&self.writer, &mut self.merged)?;
            }
            self = self.release_lock_between_batches()?;
        }
        self.archive.add(&self.writer, entry)?;
        Ok(self)
    }

    pub fn add_keel_run(mut self, arrival: &mut KeelArrival) -> Result<Self> {
        self = self.release_lock_between_batches()?;
        self.keel.add(&self.writer, arrival, &mut self.merged)?;
        Ok(self)
    }

    pub fn finish(mut self) -> Result<Merged> {
        self.close_run()?;
        self.writer.commit()?;
        self.store
            .connection
            .pragma_update(None, "foreign_keys", true)?;
        tracing::debug!(merged = ?self.merged, "merged");
        Ok(self.merged)
    }

    pub(super) fn close_run(&mut self) -> Result<()> {
        self.archive.close_tick(&self.writer)?;
        self.archive.close_run(&self.writer, &mut self.merged)
    }

    /// If the lock has been held for a whole batch, commits and lets other writers in.
    pub fn release_lock_between_batches(mut self) -> Result<Self> {
        if self.locked_at.elapsed() < BATCH {
            return Ok(self);
        }
        self.archive.save(&self.writer)?;
        self.writer.commit()?;
        drop(self.writer);
        std::thread::sleep(PAUSE);
        self.writer = self.store.lock()?;
        self.writer.sweep_or_warn();
        self.locked_at = Instant::now();
        self.keel.next_order = None;
        self.archive.read_again(&self.writer)?;
        Ok(self)
    }
}
