//! What a `loopdb run` or the hook is doing now. None of it is part of the ledger.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::Run;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LoopPhase {
    Baseline,
    Agent,
    Commit,
    Gates,
    Audit,
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LoopState {
    Running,
    Interrupted,
}

/// The note that a loop writes when it enters a phase, so that other processes can show its
/// progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhaseNote {
    pub issue: String,
    pub uid: String,
    pub pid: u32,
    pub phase: LoopPhase,
    /// The current iteration, or 0 before the first.
    pub iteration: i64,
    pub since: String,
    /// When the wait will end, if the loop is waiting.
    pub until: Option<String>,
    /// The offset in the loop's log at which this phase begins.
    pub log_offset: u64,
    /// The run's policy, if this is the hook judging a stop. It cannot be read from the ledger,
    /// because a turn's run is stored only with its first tick.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook_policy: Option<Policy>,
}

/// A loop, as another process sees it.
#[derive(Clone, Debug)]
pub struct SeenLoop {
    pub note: PhaseNote,
    pub state: LoopState,
    /// The loop's log, or None if that has been pruned.
    pub log: Option<PathBuf>,
}

/// The state of each run that has a running or an interrupted loop, by the run's uid.
#[derive(Default)]
pub struct LoopStates(HashMap<String, LoopState>);

impl LoopStates {
    pub fn new(loops: Vec<SeenLoop>) -> Self {
        Self(
            loops
                .into_iter()
                .map(|seen| (seen.note.uid, seen.state))
                .collect(),
        )
    }

    /// The state of the loop of `run`. It is None once the run has ended, whatever became of its
    /// loop.
    pub fn of(&self, run: &Run) -> Option<LoopState> {
        self.0
            .get(&run.head.uid)
            .copied()
            .filter(|_| !run.has_ended())
    }
}
