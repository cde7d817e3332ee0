//! Where the hook keeps its state between events.
//!
//! The notes are in the worktree's git folder. So they are removed along with a linked worktree, and reading them opens
//! no store.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::state::HookState;
use crate::host::repository::Repository;
use crate::model::error::{Error, Result};
use crate::model::hash::compact_json;

const NOTES: &str = "notes.json";
const DRAFT: &str = "notes.json.new";
/// This lock is only held while the notes are rewritten, so a prompt never waits for a test suite.
const NOTES_LOCK: &str = "notes.lock";
/// This lock is held while a stop is judged.
const JUDGING_LOCK: &str = "lock";

/// The contents of `notes.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HookNotes {
    #[serde(default)]
    pub state: HookState,
    /// The untracked files that gates have written. They are not work.
    pub gate_output: BTreeSet<PathBuf>,
    /// The files that the person has been told are left out of snapshots.
    #[serde(default)]
    pub named_as_left_out: BTreeSet<String>,
}

pub struct NotesFolder(PathBuf);

impl NotesFolder {
    pub fn of(repository: &Repository) -> Self {
        Self(repository.git_dir.join("loopdb-hook"))
    }

    /// Notes that cannot be read count as none.
    pub fn read(&self) -> HookNotes {
        let bytes = fs::read(self.0.join(NOTES)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Reads the notes, lets `change` edit them, and writes them back, while no other call can.
    pub fn update<T>(&self, change: impl FnOnce(&mut HookNotes) -> T) -> Result<T> {
        let _lock = self.lock(NOTES_LOCK)?;
        let mut notes = self.read();
        let answer = change(&mut notes);
        self.write(&notes).map_err(|cause| self.unusable(cause))?;
        Ok(answer)
    }

    /// Only the owner may read the notes, since they hold prompts.
    fn write(&self, notes: &HookNotes) -> io::Result<()> {
        let mut options = File::options();
        options.write(true).create(true).truncate(true).mode(0o600);
        let draft = self.0.join(DRAFT);
        options
            .open(&draft)?
            .write_all(compact_json(notes).as_bytes())?;
        fs::rename(draft, self.0.join(NOTES))
    }

    /// Waits until no other stop is being judged in this worktree. The lock lasts while the file is open.
    pub fn wait_to_judge(&self) -> Result<File> {
        self.lock(JUDGING_LOCK)
    }

    /// Takes the lock for judging a stop. It gives `None` if another stop is being judged.
    pub fn try_to_judge(&self) -> Result<Option<File>> {
        let file = self.lock_file(JUDGING_LOCK)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(self.unusable(cause)),
        }
    }

    fn lock(&self, name: &str) -> Result<File> {
        let file = self.lock_file(name)?;
        file.lock().map_err(|cause| self.unusable(cause))?;
        Ok(file)
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        fs::create_dir_all(&self.0)
            .and_then(|()| File::create(self.0.join(name)))
            .map_err(|cause| self.unusable(cause))
    }

    fn unusable(&self, cause: io::Error) -> Error {
        Error::store(format!(
            "cannot keep the hook's notes in {}: {cause}",
            self.0.display()
        ))
        .hint("make that a folder that you can write to, on a disk with room")
    }
}
