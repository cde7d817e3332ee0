//! Merging checked runs into the store. Nothing is overwritten, and the lock is given up often so that records go on.

mod archive;
mod keel;

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use self::archive::{IssueMerge, RunMerge};
pub use self::keel::KeelArrival;
use super::Store;
use super::lock::Writer;
use super::starts::StartOutputRows;
use super::write::EvidenceRows;
use crate::model::error::Result;

/// How long the lock is held at a time.
const BATCH: Duration = Duration::from_millis(400);
/// Long enough for a waiting writer to wake and take the lock.
const PAUSE: Duration = Duration::from_millis(3);

/// In runs.
#[derive(Debug, Default, Serialize)]
pub struct Merged {
    pub imported: u64,
    pub duplicates: u64,
    pub diverged: u64,
}

pub struct Merger<'a> {
    store: &'a Store,
    writer: Writer<'a>,
    locked_at: Instant,
    merged: Merged,
    next_keel_order: Option<i64>,
    /// The rows of the keel records that this import has added.
    added_rows: Vec<Range<i64>>,
    issue: Option<IssueMerge>,
    run: Option<RunMerge>,
    /// The tick whose evidence is arriving; none if that is not wanted.
    evidence: Option<EvidenceRows>,
    /// The start whose output is arriving; none if that is not wanted.
    start_output: Option<StartOutputRows>,
}

impl<'a> Merger<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        store.connection.execute_batch("PRAGMA cache_size = -14000")?;
        let writer = store.lock()?;
        store.connection.execute_batch(sql!("exchange/create_seen"))?;
        writer.tidy();
        let merged = Merged::default();
        Ok(Self {
            store,
            writer,
            locked_at: Instant::now(),
            merged,
            next_keel_order: None,
            added_rows: Vec::new(),
            issue: None,
            run: None,
            evidence: None,
            start_output: None,
        })
    }

    pub fn finish(mut self) -> Result<Merged> {
        self.close_tick()?;
        self.close_run()?;
        self.writer.commit()?;
        Ok(self.merged)
    }

    /// Once a batch is over: commits, and lets other writers in.
    fn give_way(mut self) -> Result<Self> {
        if self.locked_at.elapsed() < BATCH {
            return Ok(self);
        }
        self.save()?;
        self.writer.commit()?;
        drop(self.writer);
        std::thread::sleep(PAUSE);
        self.writer = self.store.lock()?;
        self.writer.tidy();
        (self.locked_at, self.next_keel_order) = (Instant::now(), None);
        self.read_again()?;
        Ok(self)
    }
}
