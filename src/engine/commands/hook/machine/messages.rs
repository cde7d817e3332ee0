//! What the state machine is told, and what it asks for.

use std::collections::BTreeSet;
use std::time::SystemTime;

use crate::engine::commands::hook::state::{Moment, OpenTurn, SettledTurn, TurnRun, UnjudgedWork};
use crate::input::hook_event::{Prompt, StopEvent};
use crate::model::gates::test_id::TestId;

pub struct MachineEvent<'a> {
    pub session: &'a str,
    pub model: Option<&'a str>,
    pub happening: Happening<'a>,
}

/// What has happened in a session.
pub enum Happening<'a> {
    SessionBegun,
    SessionResumed,
    /// The person has given a prompt. Its text is redacted.
    Prompted(&'a Prompt),
    /// The agent goes on by itself, as when a background task has ended.
    Continued,
    Stopped(StopCall<'a>),
    /// The gates have run, as [`Action::Judge`] asked.
    Judged(Box<JudgedStop<'a>>),
}

/// One call of the hook for a stop.
#[derive(Clone, Copy)]
pub struct StopCall<'a> {
    pub stop: &'a StopEvent,
    /// A fingerprint of the hook's command line.
    pub command: &'a str,
    pub arrived_at: SystemTime,
    /// Whether a run that was begun elsewhere waits for its first tick, so that work may be done though nothing changed.
    pub has_a_waiting_run: bool,
}

/// The result of an [`Action::Judge`].
pub struct JudgedStop<'a> {
    pub call: StopCall<'a>,
    pub asked: &'a TurnToJudge,
    pub outcome: StopOutcome,
    pub answered_at: SystemTime,
}

/// What came of trying to judge a stop.
pub enum StopOutcome {
    Recorded(Box<RecordedTry>),
    /// All that changed came in through git, as with a pull or a switch of branch.
    NoWork,
    /// A merge or the like is in progress, and whoever finishes it finishes this turn's work.
    Postponed,
    /// loopdb met an error, and recorded nothing.
    Failed,
}

pub struct RecordedTry {
    pub run: TurnRun,
    /// The start that the work was compared with.
    pub start: Moment,
    /// The turns whose unjudged work lay between that start and the prompt.
    pub carried_turns: Vec<u64>,
    pub result: TryResult,
}

pub enum TryResult {
    /// The gates are green, and the audit has given its verdict, whichever that is.
    Verdict,
    /// The gates are red, or the green was refused, and the agent could fix that.
    Red {
        /// How many times in a row this worktree may send the agent back, counted from the prompt.
        most_send_backs: i64,
        /// The failing tests, if all of them were failing at the start too.
        old_failures: BTreeSet<TestId>,
    },
    /// The work is not green, and sending the agent back would not help. The budget is spent, the agent says that it is
    /// blocked, a gate cannot run, or only excused failures show.
    Hopeless,
}

/// What the machine asks the hook to do.
pub enum Action {
    Nothing,
    /// The turn has changed something, and is not judged until these many background tasks have ended.
    AnnounceTheWait(usize),
    /// Run the gates, and come back with [`Happening::Judged`].
    Judge(Box<TurnToJudge>),
    /// The agent has killed the last few calls of the hook, so the person is told to give it more time.
    AdviseALongerTimeout,
    SendBack,
    LetGo,
}

/// What the hook needs from the state in order to run the gates on a turn.
pub struct TurnToJudge {
    pub turn: OpenTurn,
    /// The work without a verdict that came before it, oldest first. Some of it may be gone from the worktree.
    pub earlier_work: Vec<UnjudgedWork>,
    /// The number of the newest turn of any session at this stop.
    pub newest_turn: u64,
    /// Whether the worktree differs from what it was at the prompt.
    pub has_changed: bool,
    pub excused_tests: BTreeSet<TestId>,
    pub settled: Vec<SettledTurn>,
    pub prompts: Vec<String>,
    pub model: Option<String>,
}
