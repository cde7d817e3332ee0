//! Waiting for other processes: on the writers' lock, and on SQLite's.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::model::error::{Error, Result};
use crate::model::warnings::Warn;
use crate::store::disk;
use crate::store::errors::{BUSY_HINT, on_disk};

pub(super) const FILE: &str = "lock";
const QUIET_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const WAITING: &str = "waiting for another process to release the store (up to 60 s)";

/// Takes the writers' lock. It waits in the kernel's queue rather than polling, so that every
/// writer gets its turn.
pub(super) fn acquire(folder: &Path, warn: &Warn) -> Result<File> {
    let path = folder.join(FILE);
    let failed = on_disk("write to the store at", folder);
    let file = disk::open_file(folder, &path, false).map_err(&failed)?;
    match file.try_lock() {
        Ok(()) => return Ok(file),
        Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        Err(TryLockError::WouldBlock) => tracing::debug!("another writer holds the lock"),
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(file.lock().map(|()| file)).is_ok())
        .map_err(&failed)?;
    let locked = receiver.recv_timeout(QUIET_WAIT).or_else(|_| {
        warn(WAITING);
        receiver.recv_timeout(LONGEST_WAIT - QUIET_WAIT)
    });
    locked
        .map_err(|_| Error::store("the store stayed locked for 60 s").hint(BUSY_HINT))?
        .map_err(failed)
}

/// A busy handler for SQLite that retries after short random pauses. SQLite's own handler pauses
/// longer each time, which starves whoever has waited longest.
pub(super) fn wait_with_jitter(warn: Warn) -> impl FnMut(i32) -> bool + Send + 'static {
    let (mut since, mut has_said) = (Instant::now(), false);
    move |attempt| {
        if attempt == 0 {
            since = Instant::now();
        }
        if since.elapsed() > QUIET_WAIT && !std::mem::replace(&mut has_said, true) {
            warn(WAITING);
        }
        let longest = if has_said { 20_000 } else { 1000 };
        std::thread::sleep(Duration::from_micros(
            100 + u64::from(getrandom::u32().unwrap_or(0) % longest),
        ));
        since.elapsed() < LONGEST_WAIT
    }
}
