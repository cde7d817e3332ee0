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

/// A tracked file as it was checked out.
pub struct DatedFile {
    pub path: PathBuf,
    /// git's id for its content.
    pub blob: String,
    pub bytes: u64,
    pub time: SystemTime,
}

/// The contents that the files of the last checkouts had, by their path, size and second.
#[derive(Default)]
pub struct RecentContents(HashMap<(PathBuf, u64, SystemTime), String>);

impl RecentContents {
    /// Adds the files of a checkout. Gives whether one of them looks just as it did with other content.
    pub fn add_and_find_a_double(&mut self, files: Vec<DatedFile>) -> bool {
        let earliest = files.iter().map(|file| start_of_second(file.time)).min();
        self.0.retain(|(_, _, second), _| Some(*second) >= earliest);
        let mut has_a_double = false;
        for file in files {
            let looks = (file.path, file.bytes, start_of_second(file.time));
            has_a_double |= *self.0.entry(looks).or_insert(file.blob.clone()) != file.blob;
        }
        has_a_double
    }
}

/// The time that a new file in `folder` gets. It may lag behind the machine's clock.
pub fn now_in(folder: &Path) -> io::Result<SystemTime> {
    let mut probe = tempfile::tempfile_in(folder)?;
    probe.write_all(b".")?;
    probe.metadata()?.modified()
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
    const NAP: Duration = Duration::from_millis(5);
    const MOST_NAPS: usize = 1000;
    for _ in 0..MOST_NAPS {
        if now_in(folder)? > time {
            return Ok(());
        }
        std::thread::sleep(NAP);
    }
    Err(io::Error::other(
        "the file system's clock does not go on, so old build output would look new",
    ))
}
