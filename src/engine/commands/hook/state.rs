//! What the hook remembers of one worktree from event to event. It is no part of the record.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::model::audit::hidden_files::HiddenFiles;
use crate::model::commit::CommitId;
use crate::model::gates::test_id::TestId;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HookState {
    /// The session that was heard from last comes last.
    pub sessions: Vec<AgentSession>,
    /// The work of turns that are over and have had no verdict, oldest first.
    pub unjudged: Vec<UnjudgedWork>,
    /// The last few turns that have had a verdict, oldest first. They tell an undo from new work.
    pub settled: Vec<SettledTurn>,
    /// By branch, the tests that were failing before, and that send nobody back any more.
    pub excused_tests: BTreeMap<String, BTreeSet<TestId>>,
    /// How many calls in a row began to judge a turn, and did not finish.
    pub calls_cut_off: u32,
    /// The number of the newest turn.
    pub last_turn: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentSession {
    pub id: String,
    pub stage: SessionStage,
    /// How often in a row the agent has been sent back. It outlives the turn, since another hook may keep the agent
    /// at work after this one has let it go.
    pub times_sent_back: i64,
    /// The background tasks that were running at its last stop.
    pub running_tasks: BTreeSet<String>,
    pub last_stop: Option<AnsweredStop>,
    /// What the person has asked for, redacted and oldest first. Only a reviewer is given it.
    pub prompts: Vec<String>,
    pub model: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum SessionStage {
    /// The agent waits for a prompt. If the hook is not called at prompts, the next turn begins from this moment.
    Resting(Box<Moment>),
    InATurn(Box<OpenTurn>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenTurn {
    /// Turns are numbered in the order in which they began, across sessions.
    pub number: u64,
    pub origin: TurnOrigin,
    /// A fingerprint of the prompt's id, if the agent gives one.
    pub prompt_id: Option<String>,
    /// The tree at the prompt. A turn that ends with this tree has changed nothing.
    pub tree_at_prompt: String,
    /// The worktree at the prompt. From the first try on, it is the run's start, which may lie before carried work.
    pub start: Moment,
    /// The background tasks that were already running at the prompt. The turn does not wait for them.
    pub older_tasks: BTreeSet<String>,
    pub progress: TurnProgress,
    /// Whether a stop of this turn has been judged, or begun to be.
    pub has_stopped: bool,
    /// The stop at which the agent was last sent back.
    pub last_try: Option<RedTry>,
    /// Whether another session's stop has covered this turn's work so far. Its agent may have died long ago, so what
    /// changes from now on is not taken for its work unless it shows up again.
    pub is_overtaken: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum TurnOrigin {
    Prompt,
    /// The agent could not edit anything at the prompt.
    PromptInPlanMode,
    /// The hook saw no prompt, and learnt of the turn from a stop or from the end of a background task.
    Unannounced,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum TurnProgress {
    Working,
    WaitingForTasks,
    /// The agent stopped with the worktree like this, and the hook could not judge it.
    StopFailed(SeenWorktree),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RedTry {
    pub run: TurnRun,
    /// The worktree as the gates left it.
    pub seen: SeenWorktree,
    /// The failing tests, if all of them were failing at the start too.
    pub old_failures: BTreeSet<TestId>,
}

/// The run in which a turn's tries are recorded.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnRun {
    pub issue: String,
    pub uid: String,
}

/// Enough of a stop to know it again, should the agent call the hook twice for it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AnsweredStop {
    /// A fingerprint of the whole event.
    pub event: String,
    /// A fingerprint of the hook's command line.
    pub command: String,
    pub tree: String,
    pub answered_at: SystemTime,
}

/// The worktree at one event, with all that a turn needs in order to start there.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub seen: SeenWorktree,
    /// The text of `loop.json`. None if there was no such file.
    pub config: Option<String>,
    /// None if the ignored files were not looked at.
    pub hidden: Option<HiddenFiles>,
    /// Where the branches stood. It tells the agent's commits from those that a switch or a merge brings.
    pub branch_tips: Vec<CommitId>,
    /// True if some of what is uncommitted may be the person's own. Auto-commit must not include that.
    pub holds_own_work: bool,
}

/// What git says of the worktree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SeenWorktree {
    /// None before the first commit.
    pub head: Option<CommitId>,
    pub head_tree: Option<String>,
    /// None when HEAD is detached.
    pub branch: Option<String>,
    /// HEAD, or a snapshot on top of it.
    pub commit: CommitId,
    pub tree: String,
    /// Whether the worktree or the index differs from HEAD.
    pub is_dirty: bool,
    /// A later scan with the same fingerprint needs no new snapshot.
    pub fingerprint: Option<String>,
}

/// What an agent changed between two events, without a verdict.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UnjudgedWork {
    /// The number of the turn that did it.
    pub turn: u64,
    pub from: Moment,
    pub to: SeenWorktree,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SettledTurn {
    pub from: SeenWorktree,
    pub to: SeenWorktree,
}

impl HookState {
    pub fn session(&self, id: &str) -> Option<&AgentSession> {
        self.sessions.iter().find(|session| session.id == id)
    }

    pub fn open_turns(&self) -> impl Iterator<Item = &OpenTurn> {
        self.sessions.iter().filter_map(AgentSession::turn)
    }

    /// How each session last saw the worktree, and where its turn began.
    pub fn sightings(&self) -> impl Iterator<Item = &SeenWorktree> {
        let sessions = self.sessions.iter().rev();
        sessions.flat_map(|session| [session.last_seen(), &session.moment().seen])
    }
}

impl AgentSession {
    pub fn turn(&self) -> Option<&OpenTurn> {
        match &self.stage {
            SessionStage::Resting(_) => None,
            SessionStage::InATurn(turn) => Some(turn),
        }
    }

    /// Where its open turn began, or where its next one would.
    pub fn moment(&self) -> &Moment {
        match &self.stage {
            SessionStage::Resting(moment) => moment,
            SessionStage::InATurn(turn) => &turn.start,
        }
    }

    pub fn moment_mut(&mut self) -> &mut Moment {
        match &mut self.stage {
            SessionStage::Resting(moment) => moment,
            SessionStage::InATurn(turn) => &mut turn.start,
        }
    }

    pub fn last_seen(&self) -> &SeenWorktree {
        let last_try = self.turn().and_then(|turn| turn.last_try.as_ref());
        last_try.map_or(&self.moment().seen, |last_try| &last_try.seen)
    }
}

impl OpenTurn {
    /// What this turn has changed, given that it never reached a verdict and that the worktree is like this `now`.
    pub fn work_until(&self, now: &SeenWorktree) -> Option<UnjudgedWork> {
        let last_try = self.last_try.as_ref().map(|last_try| &last_try.seen);
        let last_seen = last_try.unwrap_or(&self.start.seen);
        // Someone who is on another branch, at another commit, has left this turn behind.
        let has_moved_on = now.branch != last_seen.branch && now.head != last_seen.head;
        let to = match &self.progress {
            TurnProgress::StopFailed(at_the_stop) => at_the_stop,
            _ if has_moved_on => last_seen,
            _ => now,
        };
        (to.tree != self.start.seen.tree).then(|| UnjudgedWork {
            turn: self.number,
            from: self.start.clone(),
            to: to.clone(),
        })
    }
}

impl Moment {
    /// From now on, what is uncommitted may be the person's own, until a prompt finds the worktree clean.
    pub fn doubt_the_owner(&mut self) {
        self.holds_own_work = true;
        self.seen.is_dirty = true;
    }

    /// This moment, with what was not looked at taken from an `earlier` one.
    pub fn completed_from(self, earlier: &Self) -> Self {
        if self.hidden.is_some() {
            return self;
        }
        Self {
            hidden: earlier.hidden.clone(),
            branch_tips: earlier.branch_tips.clone(),
            ..self
        }
    }
}

impl SettledTurn {
    /// If going from the tree `start` to the tree `end` undoes the newest of `turns`, the place of the oldest it undoes.
    pub fn first_undone(turns: &[Self], start: &str, end: &str) -> Option<usize> {
        let mut tree = start;
        for (place, turn) in turns.iter().enumerate().rev() {
            if turn.to.tree != tree {
                return None;
            }
            tree = &turn.from.tree;
            if tree == end {
                return Some(place);
            }
        }
        None
    }
}
