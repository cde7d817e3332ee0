//! Dating the files of a checkout, so that no tool takes a new source file for an old one.
//!
//! Some tools compare only whole seconds. Two things must hold for them, and each can nearly always be had without
//! waiting for the clock:
//!
//! - Every source file is of a later second than every build output. So a copy of an output that was written in this
//!   very second is dated back to the end of the one before.
//! - A source file that has changed has another size or another second than it had in an earlier checkout, since
//!   caches outside the checkout know a file by those.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::listing::TreeListing;
use crate::host::paths::is_real_folder;

/// A tracked file as it was checked out.
pub struct DatedFile {
    pub path: PathBuf,
    /// git's id for its content.
    pub blob: String,
    pub bytes: u64,
    pub time: SystemTime,
}

/// The blobs that the files of the last checkouts had, by their path, their size and the second of their date.
#[derive(Default)]
pub struct RecentContents(HashMap<(PathBuf, u64, SystemTime), String>);

impl RecentContents {
    /// Adds the files of a checkout. Returns true if one of them has new content, but the same size and second as
    /// before, so that a cache could mistake it for the old file.
    pub fn add_and_find_a_lookalike(&mut self, files: Vec<DatedFile>) -> bool {
        let earliest = files.iter().map(|file| start_of_second(file.time)).min();
        self.0.retain(|(_, _, second), _| Some(*second) >= earliest);
        let mut has_a_lookalike = false;
        for file in files {
            let key = (file.path, file.bytes, start_of_second(file.time));
            has_a_lookalike |= *self.0.entry(key).or_insert(file.blob.clone()) != file.blob;
        }
        has_a_lookalike
    }
}

/// The time that a new file in `folder` gets. It may lag behind the machine's clock.
pub fn now_in(folder: &Path) -> io::Result<SystemTime> {
    let mut probe = tempfile::tempfile_in(folder)?;
    probe.write_all(b".")?;
    probe.metadata()?.modified()
}

/// When the newest file at or under `path` was written.
pub fn last_write_under(path: &Path) -> Option<SystemTime> {
    if is_real_folder(path) {
        TreeListing::read(path).newest()
    } else {
        path.symlink_metadata().ok()?.modified().ok()
    }
}

fn start_of_second(time: SystemTime) -> SystemTime {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
    SystemTime::UNIX_EPOCH + Duration::from_secs(since_1970.unwrap_or_default().as_secs())
}

/// The last moment of the second before `time`.
pub fn end_of_the_second_before(time: SystemTime) -> SystemTime {
    start_of_second(time) - Duration::from_nanos(1)
}

/// Returns once a new file in `folder` gets a time in a later second than `time`.
pub fn wait_for_a_later_second(folder: &Path, time: SystemTime) -> io::Result<()> {
    let next_second = time + Duration::from_secs(1);
    wait_until_after(folder, end_of_the_second_before(next_second))
}

/// Returns once a new file in `folder` gets a later time than `time`.
pub fn wait_until_after(folder: &Path, time: SystemTime) -> io::Result<()> {
    const NAP: Duration = Duration::from_millis(1);
    const MOST_NAPS: usize = 5000;
    for _ in 0..MOST_NAPS {
        if now_in(folder)? > time {
            return Ok(());
        }
        std::thread::sleep(NAP);
    }
    Err(io::Error::other(
        "the file system's clock stands still, so old build output would look new",
    ))
}
