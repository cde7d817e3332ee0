//! What the hook remembers of one worktree from event to event. It is no part of the record.
//!
//! It is kept in the worktree's git folder, so it goes when a linked worktree goes, and reading it opens no store.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::engine::options::NotedStart;
use crate::host::repository::Repository;
use crate::input::hook_event::HookEvent;
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::hash::compact_json;

const MAX_SESSIONS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct HookNotes {
    /// The newest comes last.
    sessions: Vec<AgentSession>,
    /// The untracked files that gates have written. They are not work.
    pub gate_output: BTreeSet<PathBuf>,
    /// How many calls in a row began to judge a turn, and did not finish.
    pub calls_cut_off: u32,
}

#[derive(Serialize, Deserialize)]
struct AgentSession {
    id: String,
    bookmark: Bookmark,
    stage: SessionStage,
    sent_back: Option<SentBack>,
}

/// It tells whose the changes since a session's last event may be.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum SessionStage {
    InATurn,
    BetweenTurns,
}

/// Where a session's last event left off.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bookmark {
    pub seen: SeenWorktree,
    /// Where the branches stood, to tell new commits from those that a switch brings.
    pub branch_tips: Vec<CommitId>,
    pub next_start: NotedStart,
    /// That start's tree, which git may no longer know by its commit.
    pub start_tree: String,
    /// Whether some of what is uncommitted may be the person's own.
    pub holds_own_work: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SeenWorktree {
    /// None before the first commit.
    pub head: Option<CommitId>,
    /// None when HEAD is detached.
    pub branch: Option<String>,
    /// HEAD, or a snapshot on top of it.
    pub commit: CommitId,
    pub tree: String,
    /// Whether the worktree or the index differs from HEAD.
    pub is_dirty: bool,
    pub fingerprint: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SentBack {
    /// The prompt that the agent was working on.
    pub prompt: Option<String>,
    /// In a row.
    pub times: i64,
}

impl HookNotes {
    /// For a session that is not known, that of the newest.
    pub fn bookmark(&self, event: &HookEvent) -> Option<&Bookmark> {
        self.session(event).or(self.sessions.last()).map(|session| &session.bookmark)
    }

    /// None too if the person has broken in since, with another prompt.
    pub fn sent_back(&self, event: &HookEvent) -> Option<&SentBack> {
        let is_the_same_prompt =
            |it: &&SentBack| it.prompt.as_ref().zip(event.new_prompt.as_ref()).is_none_or(|(then, now)| then == now);
        self.session(event)?.sent_back.as_ref().filter(is_the_same_prompt)
    }

    pub fn stage(&self, event: &HookEvent) -> Option<SessionStage> {
        self.session(event).map(|session| session.stage)
    }

    /// Whether the agent has had no turn to work in since the session's last event.
    pub fn is_at_rest(&self, event: &HookEvent) -> bool {
        self.session(event).is_some_and(|it| it.stage == SessionStage::BetweenTurns && it.sent_back.is_none())
    }

    fn session(&self, event: &HookEvent) -> Option<&AgentSession> {
        self.sessions.iter().find(|session| session.id == event.session)
    }

    pub fn set(&mut self, event: &HookEvent, bookmark: Bookmark, stage: SessionStage, sent_back: Option<SentBack>) {
        self.sessions.retain(|session| session.id != event.session);
        self.sessions.push(AgentSession { id: event.session.clone(), bookmark, stage, sent_back });
        if self.sessions.len() > MAX_SESSIONS {
            self.sessions.remove(0);
        }
    }

    /// As [`Self::set`], but a count of how often the agent was sent back goes on.
    pub fn advance(&mut self, event: &HookEvent, bookmark: Bookmark, stage: SessionStage) {
        let sent_back = self.session(event).and_then(|session| session.sent_back.clone());
        self.set(event, bookmark, stage, sent_back);
    }

    /// What one session has had judged is no change for the others.
    pub fn share(&mut self, bookmark: &Bookmark) {
        self.sessions.iter_mut().for_each(|session| session.bookmark.clone_from(bookmark));
    }
}

pub struct NotesFolder(PathBuf);

impl NotesFolder {
    pub fn of(repository: &Repository) -> Self {
        Self(repository.git_dir.join("loopdb-hook"))
    }

    /// Notes that cannot be read count as none.
    pub fn read(&self) -> HookNotes {
        let bytes = fs::read(self.0.join("notes.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Only the holder of the lock may write.
    pub fn write(&self, notes: &HookNotes) -> Result<()> {
        let draft = self.0.join("notes.json.new");
        let written =
            fs::write(&draft, compact_json(notes)).and_then(|()| fs::rename(draft, self.0.join("notes.json")));
        written.map_err(|cause| self.unusable(cause))
    }

    /// Waits for any other call in this worktree. The lock lasts while the file is open.
    pub fn lock(&self) -> Result<File> {
        let file = self.lock_file()?;
        file.lock().map_err(|cause| self.unusable(cause))?;
        Ok(file)
    }

    /// None if another call has the lock.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let file = self.lock_file()?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(self.unusable(cause)),
        }
    }

    fn lock_file(&self) -> Result<File> {
        fs::create_dir_all(&self.0)
            .and_then(|()| File::create(self.0.join("lock")))
            .map_err(|cause| self.unusable(cause))
    }

    fn unusable(&self, cause: std::io::Error) -> Error {
        Error::store(format!("cannot keep the hook's notes in {}: {cause}", self.0.display()))
            .hint("make that a folder that you can write to, on a disk with room")
    }
}
