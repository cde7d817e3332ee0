//! The folder `live`, in which each `loopdb run` shows what it is doing: a lock, a note of its phase, and a log.
//!
//! The lock is one of `fcntl`'s, since no child inherits those, and a reader can ask about one without taking it.
//! Closing any descriptor of the file would drop it, so a loop never looks at its own.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{FlockType, fcntl_getlk};

use crate::model::error::Result;
use crate::model::hash::{Sha256, compact_json};
use crate::model::ledger::activity::{LoopState, PhaseNote, SeenLoop};
use crate::store::disk::{self, FileTotals};
use crate::store::errors::on_disk;

const FOLDER: &str = "live";
const LOCK: &str = "lock";
const NOTE: &str = "json";
const LOG: &str = "log";
/// The extension of a new note or log, before it is renamed over the old one.
const DRAFT: &str = "new";
/// A loop's files, in the order in which they are removed. The note goes first, because a note
/// without a lock would look like a dead loop.
const ALL_FILES: [&str; 4] = [NOTE, DRAFT, LOG, LOCK];
/// A log that grows beyond this size is begun again. It only shows progress: the lasting logs are
/// kept with the ticks.
const MAX_LOG_BYTES: u64 = 8 << 20;

/// The files of one loop, which differ in their extension.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::store) struct LoopFiles(PathBuf);

impl LoopFiles {
    fn of(store: &Path, uid: &str) -> Self {
        Self(store.join(FOLDER).join(Sha256::of(uid).fingerprint()))
    }

    pub(in crate::store) fn all(store: &Path) -> Result<BTreeSet<Self>> {
        let folder = store.join(FOLDER);
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(BTreeSet::new()),
            entries => entries.map_err(on_disk("read", &folder))?,
        };
        let name_length = Sha256::of("").fingerprint().len();
        let is_ours = |name: &str| {
            name.len() == name_length && name.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let paths = entries
            .flatten()
            .map(|entry| entry.path().with_extension(""));
        Ok(paths
            .filter(|path| {
                path.file_name()
                    .and_then(|name| name.to_str())
                    .is_some_and(is_ours)
            })
            .map(Self)
            .collect())
    }

    fn path(&self, kind: &str) -> PathBuf {
        self.0.with_extension(kind)
    }

    /// The loop's note. There is none before the loop's first phase, or after it has ended.
    pub(in crate::store) fn note(&self) -> Option<PhaseNote> {
        serde_json::from_slice(&fs::read(self.path(NOTE)).ok()?).ok()
    }

    fn is_locked(&self) -> Result<bool> {
        let path = self.path(LOCK);
        let ask = || -> io::Result<bool> {
            Ok(fcntl_getlk(File::open(&path)?, &FlockType::ReadLock.into())?.is_some())
        };
        match ask() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
            answer => answer.map_err(on_disk("read", &path)),
        }
    }

    fn look(&self) -> Result<Option<SeenLoop>> {
        loop {
            let Some(note) = self.note() else {
                return Ok(None);
            };
            let state = if self.is_locked()? {
                LoopState::Running
            } else {
                LoopState::Interrupted
            };
            // While the lock was checked, the loop may have ended or another may have taken its
            // place. In that case, look again.
            if self.note().is_some_and(|now| now.pid == note.pid) {
                return Ok(Some(SeenLoop {
                    note,
                    state,
                    log: Some(self.path(LOG)).filter(|log| log.exists()),
                }));
            }
        }
    }

    /// If the loop is dead, removes its log, or with `everything` all of its files. Only the log is
    /// counted in the result.
    pub(in crate::store) fn remove_if_dead(
        &self,
        everything: bool,
        dry_run: bool,
    ) -> io::Result<FileTotals> {
        // A shared lock keeps a new loop waiting meanwhile. Readers do not mistake it for a running
        // loop's lock, which is exclusive.
        let lock = File::open(self.path(LOCK)).ok();
        if lock
            .as_ref()
            .is_some_and(|lock| fcntl_lock(lock, FlockOperation::NonBlockingLockShared).is_err())
        {
            return Ok(FileTotals::default());
        }
        let log = match fs::symlink_metadata(self.path(LOG)) {
            Ok(log) => FileTotals {
                files: 1,
                bytes: log.len() as i64,
            },
            Err(_) => FileTotals::default(),
        };
        if !dry_run {
            self.remove(if everything { &ALL_FILES } else { &[LOG] })?;
        }
        Ok(log)
    }

    fn remove(&self, kinds: &[&str]) -> io::Result<()> {
        kinds
            .iter()
            .try_for_each(|kind| disk::remove_if_there(&self.path(kind)))
    }
}

/// The loops that are running in this store, or were interrupted. This reads only the folder
/// `live`, and not the ledger.
pub fn seen(store: &Path) -> Result<Vec<SeenLoop>> {
    LoopFiles::all(store)?
        .iter()
        .filter_map(|files| files.look().transpose())
        .collect()
}

/// The loop of the run with this `uid`.
pub fn seen_of(store: &Path, uid: &str) -> Result<Option<SeenLoop>> {
    LoopFiles::of(store, uid).look()
}

/// Removes the files of a loop that has ended normally. The caller holds the run's claim.
pub fn clear(store: &Path, uid: &str) {
    // A failure is harmless: the loop is not listed once its run has ended, and `prune` removes its
    // files.
    let _ = LoopFiles::of(store, uid).remove(&ALL_FILES);
}

/// Writes a loop's files and holds its lock. The loop counts as running for as long as this exists.
pub struct LoopWriter {
    store: PathBuf,
    files: LoopFiles,
    note: PhaseNote,
    log: File,
    log_bytes: u64,
    _lock: File,
}

impl LoopWriter {
    /// Takes the place of any dead loop of the run. The caller holds the run's claim, and then enters a phase.
    pub fn begin(store: &Path, note: PhaseNote) -> io::Result<Self> {
        let files = LoopFiles::of(store, &note.uid);
        disk::make_folder(&store.join(FOLDER), disk::inherited_mode(store))?;
        files.remove(&[NOTE])?;
        let lock = loop {
            let lock = disk::open_file(store, &files.path(LOCK), false)?;
            fcntl_lock(&lock, FlockOperation::LockExclusive)?;
            // `prune` may have removed the file between the open and the lock.
            if lock.metadata()?.nlink() > 0 {
                break lock;
            }
        };
        let log = replace(store, &files, LOG, "")?;
        Ok(Self {
            store: store.to_owned(),
            files,
            note,
            log,
            log_bytes: 0,
            _lock: lock,
        })
    }

    pub fn enter(&mut self, note: PhaseNote, heading: &str) -> io::Result<()> {
        self.note = PhaseNote {
            log_offset: self.log_bytes,
            ..note
        };
        self.write(heading)?;
        self.save_note()
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        if self.log_bytes > MAX_LOG_BYTES {
            self.log = replace(&self.store, &self.files, LOG, "")?;
            self.log_bytes = 0;
            self.note.log_offset = 0;
            self.save_note()?;
        }
        self.log_bytes += text.len() as u64;
        self.log.write_all(text.as_bytes())
    }

    fn save_note(&self) -> io::Result<()> {
        replace(&self.store, &self.files, NOTE, &compact_json(&self.note)).map(drop)
    }
}

/// Replaces one of a loop's files atomically, so that a reader sees either the old file or the
/// whole new one.
fn replace(store: &Path, files: &LoopFiles, kind: &str, content: &str) -> io::Result<File> {
    files.remove(&[DRAFT])?;
    let mut file = disk::open_file(store, &files.path(DRAFT), true)?;
    file.write_all(content.as_bytes())?;
    fs::rename(files.path(DRAFT), files.path(kind))?;
    Ok(file)
}

/// Reads a loop's log as it grows, from the beginning of the phase that it was seen in.
pub struct LogFollower {
    path: PathBuf,
    /// The file stays open, so that the log's end can be read after the loop has removed it.
    file: File,
    unfinished_line: Vec<u8>,
}

impl LogFollower {
    /// Opens the log of a loop, or returns None if the log is gone.
    pub fn of(seen: &SeenLoop) -> Option<Self> {
        let path = seen.log.clone()?;
        let mut file = File::open(&path).ok()?;
        let has_begun_afresh = file.metadata().ok()?.len() < seen.note.log_offset;
        file.seek(SeekFrom::Start(if has_begun_afresh {
            0
        } else {
            seen.note.log_offset
        }))
        .ok()?;
        Some(Self {
            path,
            file,
            unfinished_line: Vec::new(),
        })
    }

    /// The whole lines that have been added since the last call.
    pub fn new_lines(&mut self) -> Result<String> {
        let mut bytes = std::mem::take(&mut self.unfinished_line);
        let mut read = || {
            let is_replaced = self.file.metadata()?.nlink() == 0;
            self.file.read_to_end(&mut bytes)?;
            if is_replaced && let Ok(next) = File::open(&self.path) {
                self.file = next;
                self.file.read_to_end(&mut bytes)?;
            }
            Ok(())
        };
        read().map_err(on_disk("read", &self.path))?;
        self.unfinished_line =
            bytes.split_off(memchr::memrchr2(b'\n', b'\r', &bytes).map_or(0, |at| at + 1));
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
