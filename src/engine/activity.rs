//! Telling `loopdb status` what `loopdb run` or the hook is doing, through files beside the
//! database.
//!
//! Until [`Activity::begin`] is called, every method does nothing. So shared code may call them in
//! any command.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::host::clock;
use crate::model::ledger::activity::{LoopPhase, PhaseNote};
use crate::model::ledger::policy::Policy;
use crate::model::time::{self, Time};
use crate::model::warnings::Warn;
use crate::store::loops::{self, LoopWriter};

/// The loop that this process is showing, if there is one.
#[derive(Default)]
pub struct Activity(Mutex<Option<ShownLoop>>);

struct ShownLoop {
    store: PathBuf,
    issue: String,
    uid: String,
    iteration: i64,
    /// Set only under the hook, whose run may not be stored yet.
    hook_policy: Option<Policy>,
    /// None until the first phase begins. A command that is refused before then leaves the files of
    /// an interrupted loop as they are.
    writer: Option<LoopWriter>,
    has_failed: bool,
    warn: Warn,
}

impl Activity {
    fn shown(&self) -> MutexGuard<'_, Option<ShownLoop>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins to show the run with this `uid`. The caller must hold the lock that claims the run.
    pub fn begin(&self, store: &Path, issue: &str, uid: &str, warn: &Warn) {
        let (store, issue, uid, warn) = (
            store.to_owned(),
            issue.to_owned(),
            uid.to_owned(),
            warn.clone(),
        );
        *self.shown() = Some(ShownLoop {
            store,
            issue,
            uid,
            iteration: 0,
            hook_policy: None,
            writer: None,
            has_failed: false,
            warn,
        });
    }

    pub fn is_shown(&self) -> bool {
        self.shown().is_some()
    }

    pub fn begin_iteration(&self, iteration: i64) {
        if let Some(shown) = self.shown().as_mut() {
            shown.iteration = iteration;
        }
        self.enter(LoopPhase::Agent);
    }

    /// Shows that the hook is about to run the gates for this iteration.
    pub fn begin_a_stop(&self, iteration: i64, policy: Policy) {
        if let Some(shown) = self.shown().as_mut() {
            shown.iteration = iteration;
            shown.hook_policy = Some(policy);
        }
        self.enter(LoopPhase::Gates);
    }

    pub fn enter(&self, phase: LoopPhase) {
        self.try_to_write(|shown| shown.enter(phase, None));
    }

    pub fn wait_until(&self, end: Time) {
        self.try_to_write(|shown| shown.enter(LoopPhase::Waiting, Some(end)));
    }

    /// Adds `lines` to the log. The caller must have redacted them.
    pub fn log(&self, lines: &str) {
        self.try_to_write(|shown| {
            shown
                .writer
                .as_mut()
                .map_or(Ok(()), |writer| writer.write(lines))
        });
    }

    /// Adds a line of loopdb's own to the log. The caller must have redacted it.
    pub fn remark(&self, words: &str) {
        self.log(&format!("-- {words}\n"));
    }

    /// Stops listing the loop, because it has come to a decision or a stop.
    pub fn finish(&self) {
        if let Some(shown) = self.shown().take() {
            loops::clear(&shown.store, &shown.uid);
        }
    }

    /// Stops writing, and leaves the loop listed as interrupted.
    pub fn abandon(&self) {
        self.shown().take();
    }

    /// A failed write must not stop the loop, so it only gives a warning, and only once.
    fn try_to_write(&self, write: impl FnOnce(&mut ShownLoop) -> io::Result<()>) {
        if let Some(shown) = self.shown().as_mut()
            && let Err(cause) = write(shown)
            && !std::mem::replace(&mut shown.has_failed, true)
        {
            let store = shown.store.display();
            (shown.warn)(&format!(
                "`loopdb status` may not show this loop as it is: cannot write to {store}: {cause}"
            ));
        }
    }
}

impl ShownLoop {
    fn enter(&mut self, phase: LoopPhase, until: Option<Time>) -> io::Result<()> {
        let note = PhaseNote {
            issue: self.issue.clone(),
            uid: self.uid.clone(),
            pid: std::process::id(),
            phase,
            iteration: self.iteration,
            since: time::stamp(clock::now().map_err(|error| io::Error::other(error.message))?),
            until: until.map(time::stamp),
            log_offset: 0,
            hook_policy: self.hook_policy.clone(),
        };
        let heading = match note.iteration {
            0 => format!("== {phase} at {}\n", note.since),
            iteration => format!("== iteration {iteration}: {phase} at {}\n", note.since),
        };
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(LoopWriter::begin(&self.store, note.clone())?),
        };
        writer.enter(note, &heading)
    }
}
