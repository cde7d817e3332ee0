//! Opening a turn, and keeping the work of one that has ended without a verdict.

use crate::engine::commands::hook::state::{
    AgentSession, HookState, Moment, OpenTurn, SessionStage, TurnOrigin, TurnProgress, UnjudgedWork,
};

const MAX_UNJUDGED: usize = 16;

/// Gives the session's open turn, or opens one at the moment at which the session came to rest.
pub fn turn_of(state: &mut HookState, session: &AgentSession) -> OpenTurn {
    match &session.stage {
        SessionStage::InATurn(turn) => (**turn).clone(),
        SessionStage::Resting(moment) => {
            new_turn(state, session, (**moment).clone(), TurnOrigin::Unannounced)
        }
    }
}

pub fn new_turn(
    state: &mut HookState,
    session: &AgentSession,
    start: Moment,
    origin: TurnOrigin,
) -> OpenTurn {
    state.last_turn += 1;
    OpenTurn {
        number: state.last_turn,
        origin,
        prompt_id: None,
        tree_at_prompt: start.seen.tree.clone(),
        start,
        older_tasks: session.running_tasks.clone(),
        progress: TurnProgress::Working,
        has_stopped: false,
        last_try: None,
        is_overtaken: false,
    }
}

/// Keeps the work of a turn that the person has broken off. Gives `now` as the moment from which the session goes on.
pub fn leave_the_last_turn(state: &mut HookState, session: &AgentSession, now: &Moment) -> Moment {
    if let Some(work) = session.turn().and_then(|turn| turn.work_until(&now.seen)) {
        keep_unjudged(state, work);
    }
    let (before, last_seen) = (session.moment(), session.last_seen());
    let is_as_the_agent_left_it =
        !before.may_hold_persons_work && last_seen.is_dirty && last_seen.tree == now.seen.tree;
    // A clean worktree proves nothing while another agent is at work, since it may have stashed the person's edits.
    let may_be_stashed = state
        .open_turns()
        .any(|turn| !turn.is_overtaken && turn.start.may_hold_persons_work);
    Moment {
        may_hold_persons_work: now.seen.is_dirty && !is_as_the_agent_left_it || may_be_stashed,
        ..now.clone()
    }
}

/// Remembers work that has had no verdict, so that a later turn answers for it.
pub fn keep_unjudged(state: &mut HookState, work: UnjudgedWork) {
    if work.from.seen.tree == work.to.tree {
        return;
    }
    state.unjudged.push(work);
    state.unjudged.sort_by_key(|work| work.turn);
    if state.unjudged.len() > MAX_UNJUDGED {
        // The two oldest become one, which takes in whatever lay between them.
        let second = state.unjudged.remove(1);
        state.unjudged[0].to = second.to;
    }
}

pub fn keep_the_newest<T>(items: &mut Vec<T>, most: usize) {
    items.drain(..items.len().saturating_sub(most));
}
