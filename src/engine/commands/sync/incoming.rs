//! Reading and checking the new files of a shard, one issue at a time, in the order in which they
//! are to be merged.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::run_file;
use crate::host::remote::objects::ObjectReader;
use crate::host::threads::SendBatch;
use crate::input::remote_files::CheckedRun;
use crate::model::error::{Error, Kind, Result};
use crate::model::formats::remote::{self, RemotePlace, Shard};
use crate::model::text;
use crate::model::time::Time;

/// This much of an issue's files stays in memory until it is merged. The rest is read a second
/// time.
const KEPT_BYTES: usize = 2 << 20;
/// Runs are passed to the merger in batches of about this size.
const BATCH_BYTES: usize = 1 << 17;
/// git is asked for this many files at once. Their ids must fit in a pipe.
const ASKED_AHEAD: usize = 60;

/// A file's path in the shard, and the id of its git object.
pub type ListedBlob<'a> = (&'a str, &'a str);

/// What the reading thread passes to the merger.
pub enum Incoming<'a> {
    Run {
        file: ListedBlob<'a>,
        run: Box<CheckedRun>,
        /// The highest tick number among the new files of its issue.
        last_tick: i64,
    },
    Bad {
        path: &'a str,
        problem: String,
    },
    /// Reading is taking long, so the merger should let other writers have the store's lock.
    Pause,
}

struct WaitingFile<'a> {
    file: ListedBlob<'a>,
    size: usize,
    /// The path without its serial number, which all copies of one run share.
    stem: &'a str,
    order: i64,
    /// Among the copies of one run, that with the lowest rank is merged first.
    rank: (Reverse<i64>, i64),
    run: Option<CheckedRun>,
}

/// The items that are checked, and not yet passed to the merger.
struct Outbox<'s, 'f> {
    send: SendBatch<'s, Incoming<'f>>,
    items: Vec<Incoming<'f>>,
    bytes: usize,
}

impl<'f> Outbox<'_, 'f> {
    fn add(&mut self, item: Incoming<'f>, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes >= BATCH_BYTES {
            return self.send_now(item);
        }
        self.items.push(item);
        Ok(())
    }

    fn send_now(&mut self, item: Incoming<'f>) -> Result<()> {
        self.items.push(item);
        self.bytes = 0;
        (self.send)(std::mem::take(&mut self.items))
    }
}

pub struct ShardReader<'a, 'c> {
    objects: &'a mut ObjectReader<'c>,
    shard: &'a Shard,
    now: Time,
    /// For each object that was read, where it belongs or what is wrong with it. So an object that
    /// has many names is read only once.
    places: HashMap<String, Result<RemotePlace>>,
    accepted: HashSet<String>,
}

impl<'a, 'c> ShardReader<'a, 'c> {
    pub fn new(objects: &'a mut ObjectReader<'c>, shard: &'a Shard, now: Time) -> Self {
        Self {
            objects,
            shard,
            now,
            places: HashMap::new(),
            accepted: HashSet::new(),
        }
    }

    /// `files` must be sorted by path.
    pub fn read<'f>(
        mut self,
        files: &[ListedBlob<'f>],
        send: SendBatch<Incoming<'f>>,
    ) -> Result<()> {
        let (mut outbox, mut unread) = (
            Outbox {
                send,
                items: Vec::new(),
                bytes: 0,
            },
            files,
        );
        for of_an_issue in
            files.chunk_by(|a, b| remote::issue_of_path(a.0) == remote::issue_of_path(b.0))
        {
            let upcoming = unread.iter().take(ASKED_AHEAD).map(|&(_, object)| object);
            self.objects
                .ask_ahead(upcoming.filter(|object| !self.places.contains_key(*object)))?;
            self.read_issue(of_an_issue, &mut outbox)?;
            unread = &unread[of_an_issue.len()..];
        }
        send(outbox.items)
    }

    fn read_issue<'f>(
        &mut self,
        files: &[ListedBlob<'f>],
        outbox: &mut Outbox<'_, 'f>,
    ) -> Result<()> {
        let (mut waiting, mut bytes, mut last_tick) = (Vec::new(), 0, 0);
        for &file in files {
            let (run, size) = match self.check(file) {
                Ok(Some(checked)) => checked,
                Ok(None) => continue,
                Err(Error {
                    kind: Kind::Input,
                    message,
                    ..
                }) => {
                    outbox.send_now(Incoming::Bad {
                        path: file.0,
                        problem: message,
                    })?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            let (stem, serial) = remote::split_path(self.shard, file.0).unwrap_or_default();
            let (order, ticks, serial) = (
                run.copy.head.order,
                run.copy.tick_count(),
                i64::from(serial),
            );
            // The longest copy wins. Among copies of the same length, the first that was pushed
            // wins, or the last if they have no ticks.
            let rank = (Reverse(ticks), if ticks == 0 { -serial } else { serial });
            last_tick = last_tick.max(run.copy.last_number);
            bytes += size;
            if bytes > KEPT_BYTES {
                outbox.send_now(Incoming::Pause)?;
            }
            waiting.push(WaitingFile {
                file,
                size,
                stem,
                order,
                rank,
                run: (bytes <= KEPT_BYTES).then_some(run),
            });
        }
        waiting.sort_by_key(|file| (file.stem, file.rank));
        let mut runs: Vec<_> = waiting.chunk_by_mut(|a, b| a.stem == b.stem).collect();
        runs.sort_by_key(|copies| copies[0].order);
        for WaitingFile {
            file, size, run, ..
        } in runs.into_iter().flatten()
        {
            let run = match run.take() {
                Some(run) => run,
                None => run_file::read(self.objects, file.1, self.now)?.0,
            };
            outbox.add(
                Incoming::Run {
                    file: *file,
                    run: Box::new(run),
                    last_tick,
                },
                *size,
            )?;
        }
        Ok(())
    }

    /// Reads and checks one file. None if it is the same object as a good file that was read
    /// before.
    fn check(&mut self, (path, object): ListedBlob) -> Result<Option<(CheckedRun, usize)>> {
        if let Some(place) = self.places.get(object) {
            place
                .as_ref()
                .map_err(Error::clone)?
                .check(self.shard, path)?;
            if self.accepted.contains(object) {
                return Ok(None);
            }
        }
        let read = run_file::read(self.objects, object, self.now);
        // The message is cut, because it may quote a value of any length.
        let clipped = |error: &Error| Error::new(error.kind, text::clip(&error.message, 300));
        let place = read
            .as_ref()
            .map(|(run, _)| run.copy.place())
            .map_err(clipped);
        self.places.insert(object.to_owned(), place.clone());
        place?.check(self.shard, path)?;
        self.accepted.insert(object.to_owned());
        read.map(Some)
    }
}
