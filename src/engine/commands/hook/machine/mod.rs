//! The hook as a state machine. It has no I/O and no clock: [`step`] is given all that it needs.
//!
//! It upholds one rule: a turn answers for what it did. A turn starts from the worktree at its prompt, and has a budget
//! of its own. Work that never got a verdict is carried into the next turn that changes something.

pub mod messages;
mod stop;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::BTreeSet;

use self::messages::{Action, Happening, MachineEvent};
use self::turns::{keep_the_newest, keep_unjudged, leave_the_last_turn, new_turn, turn_of};
use super::state::{AgentSession, HookState, Moment, SessionStage, TurnOrigin};
use crate::input::hook_event::Prompt;

const MAX_SESSIONS: usize = 8;
const MAX_PROMPTS: usize = 20;

/// Applies one event to the state, and says what the hook is to do.
///
/// `worktree` is the worktree at the event. For [`Happening::Judged`], that is the worktree as the gates left it.
pub fn step(mut state: HookState, event: MachineEvent, worktree: &Moment) -> (HookState, Action) {
    let mut session = take_session(&mut state, event.session, worktree);
    if let Some(model) = event.model {
        session.model = Some(model.to_owned());
    }
    let mut action = Action::Nothing;
    match event.happening {
        Happening::SessionBegun => {
            let moment = leave_the_last_turn(&mut state, &session, worktree);
            session.stage = SessionStage::Resting(Box::new(moment));
            session.running_tasks.clear();
            session.prompts.clear();
        }
        // The changes may be those of a turn that goes on, or the person's. The next event tells.
        Happening::SessionResumed => {
            if worktree.seen.is_dirty && worktree.seen.tree != session.last_seen().tree {
                session.moment_mut().mark_as_possibly_the_persons();
            }
        }
        Happening::Prompted(prompt) => prompted(&mut state, &mut session, prompt, worktree),
        Happening::Continued => {
            let mut turn = turn_of(&mut state, &session);
            turn.prompt_id = None;
            session.stage = SessionStage::InATurn(Box::new(turn));
        }
        Happening::Stopped(call) => {
            action = stop::stopped(&mut state, &mut session, call, worktree);
        }
        Happening::Judged(judged) => {
            action = stop::judged(&mut state, &mut session, *judged, worktree);
        }
    }
    put_session(&mut state, session, worktree);
    (state, action)
}

/// Applies an event at which the worktree could not be read. The person's edits can then no longer be told from the
/// agent's.
pub fn after_a_missed_event(mut state: HookState) -> HookState {
    for session in &mut state.sessions {
        session.moment_mut().mark_as_possibly_the_persons();
    }
    state
}

fn prompted(state: &mut HookState, session: &mut AgentSession, prompt: &Prompt, now: &Moment) {
    let start = leave_the_last_turn(state, session, now);
    let origin = if prompt.is_in_plan_mode {
        TurnOrigin::PromptInPlanMode
    } else {
        TurnOrigin::Prompt
    };
    let mut turn = new_turn(state, session, start, origin);
    turn.prompt_id.clone_from(&prompt.id);
    session.stage = SessionStage::InATurn(Box::new(turn));

    // A hook that is set twice is given each prompt twice.
    if !prompt.text.is_empty() && session.prompts.last() != Some(&prompt.text) {
        session.prompts.push(prompt.text.clone());
    }
    keep_the_newest(&mut session.prompts, MAX_PROMPTS);
}

/// Takes the session out of the state for the length of one step, or makes it if it is new.
fn take_session(state: &mut HookState, id: &str, now: &Moment) -> AgentSession {
    match state.sessions.iter().position(|session| session.id == id) {
        Some(index) => state.sessions.remove(index),
        None => AgentSession {
            id: id.to_owned(),
            stage: SessionStage::Resting(Box::new(Moment {
                may_hold_persons_work: now.may_hold_persons_work || now.seen.is_dirty,
                ..now.clone()
            })),
            times_sent_back: 0,
            running_tasks: BTreeSet::new(),
            last_stop: None,
            prompts: Vec::new(),
            model: None,
        },
    }
}

/// Puts the session back as the newest. If there are too many, the oldest idle one is forgotten, but its work is kept.
fn put_session(state: &mut HookState, session: AgentSession, now: &Moment) {
    if state.sessions.len() >= MAX_SESSIONS {
        let is_at_work = |session: &AgentSession| session.turn().is_some_and(|it| !it.is_overtaken);
        let oldest_idle = state.sessions.iter().position(|it| !is_at_work(it));
        let forgotten = state.sessions.remove(oldest_idle.unwrap_or(0));
        let turn = forgotten.turn().filter(|turn| !turn.is_overtaken);
        if let Some(work) = turn.and_then(|turn| turn.work_until(&now.seen)) {
            keep_unjudged(state, work);
        }
    }
    state.sessions.push(session);
}
