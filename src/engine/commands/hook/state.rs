//! What the hook remembers of one worktree from event to event. None of it is part of the ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::model::audit::hidden_files::HiddenFiles;
use crate::model::commit::CommitId;
use crate::model::gates::test_id::TestId;

/// The state of the machine. It is stored as JSON in the notes folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HookState {
    /// The session that was heard from last comes last.
    pub sessions: Vec<AgentSession>,
    /// The work of turns that are over and have had no verdict, oldest first.
    pub unjudged: Vec<UnjudgedWork>,
    /// The last few turns that have had a verdict, oldest first. They tell an undo from new work.
    pub settled: Vec<SettledTurn>,
    /// For each branch, the old failures and old complaints that the agent has declined to fix. They do not send it
    /// back again.
    pub excused_tests: BTreeMap<String, BTreeSet<TestId>>,
    /// How many calls in a row began to judge a turn, and did not finish.
    pub calls_cut_off: u32,
    /// The number of the newest turn.
    pub last_turn: u64,
}

/// One conversation with an agent. Several can share a worktree.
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

/// A turn that has begun, and whose agent has not yet been allowed to stop.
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

/// How the hook learnt that a turn had begun.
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

/// A stop at which the agent was sent back.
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

/// What is needed to recognise a stop, in case the agent calls the hook twice for it.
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
    /// The text of `loop.json`, or `None` if there was no such file.
    pub config: Option<String>,
    /// The ignored files, or `None` if they were not looked at.
    pub hidden: Option<HiddenFiles>,
    /// The commits at which the branches stood. They tell the agent's own commits from those that a switch or a merge
    /// brings.
    pub branch_tips: Vec<CommitId>,
    /// True if some of what is uncommitted may be the person's own. Auto-commit must not include that.
    #[serde(rename = "holds_own_work")]
    pub may_hold_persons_work: bool,
}

/// What git says of the worktree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SeenWorktree {
    /// This is `None` before the first commit.
    pub head: Option<CommitId>,
    pub head_tree: Option<String>,
    /// This is `None` when HEAD is detached.
    pub branch: Option<String>,
    /// The commit that holds the work, which is HEAD or a snapshot on top of it.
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

/// A turn that got a verdict, as the worktree before it and after it.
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

    /// Lists the worktree as each session last saw it, and as it was when that session's turn began.
    pub fn remembered_worktrees(&self) -> impl Iterator<Item = &SeenWorktree> {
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

    /// The moment at which the open turn began, or from which the next turn would begin.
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
    /// Gives what this turn has changed, for a turn that ends without a verdict. `now` is the worktree at that point.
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
    /// Notes that what is uncommitted may be the person's own. That lasts until a prompt finds the worktree clean.
    pub fn mark_as_possibly_the_persons(&mut self) {
        self.may_hold_persons_work = true;
        self.seen.is_dirty = true;
    }

    /// Fills in the ignored files and the branch tips from an `earlier` moment, if they were not looked at in this one.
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
    /// Checks whether going from the tree `start` to the tree `end` undoes the last few of `turns`. If so, it gives the
    /// index of the oldest turn that is undone.
    pub fn first_undone(turns: &[Self], start: &str, end: &str) -> Option<usize> {
        let mut tree = start;
        for (index, turn) in turns.iter().enumerate().rev() {
            if turn.to.tree != tree {
                return None;
            }
            tree = &turn.from.tree;
            if tree == end {
                return Some(index);
            }
        }
        None
    }
}
