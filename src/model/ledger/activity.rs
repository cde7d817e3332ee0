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

/// What a loop writes down as it enters a phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhaseNote {
    pub issue: String,
    pub uid: String,
    pub pid: u32,
    pub phase: LoopPhase,
    /// 0 before the first.
    pub iteration: i64,
    pub since: String,
    /// When a wait ends.
    pub until: Option<String>,
    /// Where the phase begins in the log.
    pub log_offset: u64,
    /// Set if the hook is judging a stop. It is the run's policy, since a turn's run is stored only with its first tick.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook_policy: Option<Policy>,
}

/// A loop, as another process sees it.
#[derive(Clone, Debug)]
pub struct SeenLoop {
    pub note: PhaseNote,
    pub state: LoopState,
    /// None once it is pruned.
    pub log: Option<PathBuf>,
}

/// The state of each run that has a loop, dead or alive.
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

    /// None for a run that has ended, whatever became of its loop.
    pub fn of(&self, run: &Run) -> Option<LoopState> {
        self.0
            .get(&run.head.uid)
            .copied()
            .filter(|_| !run.has_ended())
    }
}
