//! What a stop comes to: whether it is judged, and then whether the agent is sent back.

use std::collections::BTreeSet;

use super::messages::{
    Action, JudgedStop, RecordedTry, StopCall, StopOutcome, TryResult, TurnToJudge,
};
use super::turns::{keep_the_newest, keep_unjudged, new_turn, turn_of};
use crate::engine::commands::hook::state::{
    AgentSession, AnsweredStop, HookState, Moment, OpenTurn, RedTry, SeenWorktree, SessionStage,
    SettledTurn, TurnOrigin, TurnProgress, UnjudgedWork,
};
use crate::input::hook_event::StopEvent;
use crate::model::gates::test_id::TestId;

/// After this many calls in a row were cut off, the next one says so instead of trying again.
const MAX_CALLS_CUT_OFF: u32 = 2;
const MAX_SETTLED_TURNS: usize = 8;
const MAX_BRANCHES_WITH_EXCUSES: usize = 100;

/// Decides whether a stop is judged. It is not if it has been answered already, if background tasks are still running,
/// if the agent is only planning, or if nothing has changed.
pub fn stopped(
    state: &mut HookState,
    session: &mut AgentSession,
    call: StopCall,
    now: &Moment,
) -> Action {
    if was_answered(session, call, &now.seen) {
        return Action::Nothing;
    }
    let stop = call.stop;
    let mut turn = turn_that_stops(state, session, stop, now);
    session.running_tasks.clone_from(&stop.running_tasks);
    let has_changed = now.seen.tree != turn.tree_at_prompt;

    let awaited = stop.running_tasks.difference(&turn.older_tasks).count();
    if awaited > 0 {
        let is_news = has_changed && turn.progress != TurnProgress::WaitingForTasks;
        if has_changed {
            turn.progress = TurnProgress::WaitingForTasks;
        }
        session.stage = SessionStage::InATurn(Box::new(turn));
        return if is_news {
            Action::AnnounceTheWait(awaited)
        } else {
            Action::Nothing
        };
    }
    if stop.is_in_plan_mode {
        // An agent that began the turn in another mode may have edited files before it turned to planning.
        let could_edit = turn.origin == TurnOrigin::Prompt || turn.has_stopped;
        if let Some(work) = turn.work_until(&now.seen).filter(|_| could_edit) {
            keep_unjudged(state, work);
        }
        turn.start.may_hold_persons_work |= has_changed;
        session.stage = resting(&turn, now);
        return Action::Nothing;
    }
    if !has_changed && turn.last_try.is_none() && !call.has_a_waiting_run {
        session.stage = resting(&turn, now);
        return Action::Nothing;
    }

    if !turn.has_stopped && !stop.is_mid_loop {
        session.times_sent_back = 0;
    }
    turn.has_stopped = true;
    turn.progress = TurnProgress::Working;
    // The turn stays open while it is judged. If this call is killed, its work is then not lost.
    session.stage = SessionStage::InATurn(Box::new(turn.clone()));
    if state.calls_cut_off >= MAX_CALLS_CUT_OFF {
        state.calls_cut_off = 0;
        return Action::AdviseALongerTimeout;
    }
    state.calls_cut_off += 1;
    Action::Judge(Box::new(TurnToJudge {
        earlier_work: work_before(state, &turn),
        newest_turn: state.last_turn,
        has_changed,
        excused_tests: excuse_old_failures(state, &turn, &now.seen),
        settled: state.settled.clone(),
        prompts: session.prompts.clone(),
        model: session.model.clone(),
        turn,
    }))
}

/// Whether this call is for a stop that has had its answer, as when the hook is set in two settings files.
///
/// An agent that is sent back and stops again may send the very same event, so the event alone does not tell.
fn was_answered(session: &AgentSession, call: StopCall, now: &SeenWorktree) -> bool {
    let is_the_same_event = |last: &&AnsweredStop| last.event == call.stop.fingerprint;
    let Some(last) = session.last_stop.as_ref().filter(is_the_same_event) else {
        return false;
    };
    // No agent can stop again before it has had the answer.
    let came_meanwhile = call.arrived_at < last.answered_at;
    let was_sent_back = session.turn().is_some_and(|turn| turn.last_try.is_some());
    let is_another_hooks_call = call.stop.has_retry_flag && call.command != last.command;
    came_meanwhile
        || was_sent_back
            && now.tree == last.tree
            && (call.stop.would_differ_on_retry || is_another_hooks_call)
}

/// Finds the turn that this stop belongs to. It opens one if the hook was not called for the turn's prompt.
fn turn_that_stops(
    state: &mut HookState,
    session: &AgentSession,
    stop: &StopEvent,
    now: &Moment,
) -> OpenTurn {
    let mut turn = turn_of(state, session);
    let is_for_another_prompt = (turn.prompt_id.as_ref().zip(stop.prompt_id.as_ref()))
        .is_some_and(|(then, now)| then != now);
    if is_for_another_prompt && let Some(last_try) = &turn.last_try {
        // The person broke in with a prompt that the hook was not called for.
        let start = Moment {
            seen: last_try.seen.clone(),
            ..turn.start.clone()
        };
        if let Some(work) = turn.work_until(&start.seen) {
            keep_unjudged(state, work);
        }
        turn = new_turn(state, session, start, TurnOrigin::Unannounced);
    }
    // With no call at prompts, this is the first chance to see that the person has committed their own work.
    if session.turn().is_none() && !stop.is_mid_loop {
        let before = &turn.start.seen;
        let was_committed =
            now.seen.head != before.head && now.seen.head_tree.as_ref() == Some(&before.tree);
        if !before.is_dirty || was_committed {
            turn.start.may_hold_persons_work = false;
        }
    }
    if stop.prompt_id.is_some() {
        turn.prompt_id.clone_from(&stop.prompt_id);
    }
    turn.is_overtaken = false;
    turn
}

/// Lists the earlier work without a verdict, oldest first. The hook cannot tell a session that is at work from one
/// whose agent has died, so the open turns of other sessions count as well.
fn work_before(state: &HookState, turn: &OpenTurn) -> Vec<UnjudgedWork> {
    let of_open_turns = state
        .open_turns()
        .filter(|other| !other.is_overtaken)
        .filter_map(|other| other.work_until(&turn.start.seen));
    let mut work: Vec<UnjudgedWork> = state.unjudged.clone();
    work.extend(of_open_turns);
    work.retain(|work| work.turn < turn.number);
    work.sort_by_key(|work| work.turn);
    work
}

/// Gives the failures that are excused on this branch. An agent that was told of old failures, and stops with no
/// further change, has said that they are not its task, so those are added first.
fn excuse_old_failures(
    state: &mut HookState,
    turn: &OpenTurn,
    now: &SeenWorktree,
) -> BTreeSet<TestId> {
    let branch = now.branch.clone().unwrap_or_default();
    let mut excused = state.excused_tests.remove(&branch).unwrap_or_default();
    if let Some(last_try) = turn.last_try.as_ref().filter(|it| it.seen.tree == now.tree) {
        excused.extend(&last_try.old_failures);
    }
    if !excused.is_empty() {
        if state.excused_tests.len() >= MAX_BRANCHES_WITH_EXCUSES {
            state.excused_tests.pop_first();
        }
        state.excused_tests.insert(branch, excused.clone());
    }
    excused
}

/// Applies the result of the gates, and decides whether the agent is sent back.
pub fn judged(
    state: &mut HookState,
    session: &mut AgentSession,
    judged: JudgedStop,
    now: &Moment,
) -> Action {
    state.calls_cut_off = 0;
    let asked = judged.asked;
    let is_still_open = |turn: &&OpenTurn| turn.number == asked.turn.number;
    let Some(mut turn) = session.turn().filter(is_still_open).cloned() else {
        // The person has broken in meanwhile, so this work is carried into their new turn.
        return Action::LetGo;
    };
    session.last_stop = Some(AnsweredStop {
        event: judged.call.stop.fingerprint.clone(),
        command: judged.call.command.to_owned(),
        tree: now.seen.tree.clone(),
        answered_at: judged.answered_at,
    });
    turn.start.may_hold_persons_work |= now.may_hold_persons_work;
    match judged.outcome {
        StopOutcome::Recorded(recorded) => {
            return after_a_try(state, session, turn, asked, *recorded, now);
        }
        StopOutcome::NoWork => {
            // An agent that was sent back has left its red work on another branch.
            let last_try = turn.last_try.as_ref();
            if let Some(work) = last_try.and_then(|last_try| turn.work_until(&last_try.seen)) {
                keep_unjudged(state, work);
            }
            session.stage = resting(&turn, now);
        }
        StopOutcome::Postponed => session.stage = SessionStage::InATurn(Box::new(turn)),
        StopOutcome::Failed => {
            turn.progress = TurnProgress::StopFailed(now.seen.clone());
            session.stage = SessionStage::InATurn(Box::new(turn));
        }
    }
    Action::LetGo
}

fn after_a_try(
    state: &mut HookState,
    session: &mut AgentSession,
    mut turn: OpenTurn,
    asked: &TurnToJudge,
    recorded: RecordedTry,
    now: &Moment,
) -> Action {
    // The run's start now stands for the work that was carried. What was left on another branch may be gone back to.
    state.unjudged.retain(|work| {
        let was_considered = asked.earlier_work.iter().any(|it| it.turn == work.turn);
        let is_done_with =
            recorded.carried_turns.contains(&work.turn) || work.to.branch == now.seen.branch;
        !(was_considered && is_done_with)
    });
    turn.start = Moment {
        may_hold_persons_work: turn.start.may_hold_persons_work,
        ..recorded.start
    };
    let after = moment_after(&turn, now);
    move_other_sessions_on(state, &turn, asked, &after);

    // A turn that has put everything back has nothing to fix.
    let holds_work = asked.has_changed && now.seen.tree != turn.start.seen.tree;
    match recorded.result {
        TryResult::Red {
            most_send_backs,
            old_failures,
        } if holds_work && session.times_sent_back < most_send_backs => {
            session.times_sent_back += 1;
            turn.last_try = Some(RedTry {
                run: recorded.run,
                seen: now.seen.clone(),
                old_failures,
            });
            session.stage = SessionStage::InATurn(Box::new(turn));
            return Action::SendBack;
        }
        TryResult::Red { .. } | TryResult::Hopeless => {
            let work = UnjudgedWork {
                turn: turn.number,
                from: turn.start,
                to: now.seen.clone(),
            };
            keep_unjudged(state, work);
        }
        TryResult::Verdict => settle(state, turn.start.seen, now.seen.clone()),
    }
    session.stage = SessionStage::Resting(Box::new(after));
    Action::LetGo
}

/// Remembers a turn that got a verdict. An undo instead takes the turns that it undid off the list, so that doing their
/// work again does not count as another undo.
fn settle(state: &mut HookState, from: SeenWorktree, to: SeenWorktree) {
    match SettledTurn::first_undone(&state.settled, &from.tree, &to.tree) {
        Some(index) => state.settled.truncate(index),
        None if from.tree == to.tree => {}
        None => state.settled.push(SettledTurn { from, to }),
    }
    keep_the_newest(&mut state.settled, MAX_SETTLED_TURNS);
}

/// The stop has judged the whole worktree, so no other session has to answer for the same changes again.
fn move_other_sessions_on(
    state: &mut HookState,
    judged: &OpenTurn,
    asked: &TurnToJudge,
    after: &Moment,
) {
    let is_covered = |other: &OpenTurn| {
        let began_with_it =
            [&judged.tree_at_prompt, &judged.start.seen.tree].contains(&&other.tree_at_prompt);
        other.number <= asked.newest_turn && (!other.is_overtaken || began_with_it)
    };
    for session in &mut state.sessions {
        match &mut session.stage {
            SessionStage::Resting(moment) => (**moment).clone_from(after),
            SessionStage::InATurn(other) if is_covered(other) => {
                state.last_turn += 1;
                other.number = state.last_turn;
                other.tree_at_prompt.clone_from(&after.seen.tree);
                other.start = Moment {
                    may_hold_persons_work: other.start.may_hold_persons_work
                        || after.may_hold_persons_work,
                    ..after.clone()
                };
                other.progress = TurnProgress::Working;
                other.last_try = None;
                other.is_overtaken = true;
            }
            SessionStage::InATurn(_) => {}
        }
    }
}

fn moment_after(turn: &OpenTurn, now: &Moment) -> Moment {
    Moment {
        may_hold_persons_work: turn.start.may_hold_persons_work,
        ..now.clone().completed_from(&turn.start)
    }
}

fn resting(turn: &OpenTurn, now: &Moment) -> SessionStage {
    SessionStage::Resting(Box::new(moment_after(turn, now)))
}
