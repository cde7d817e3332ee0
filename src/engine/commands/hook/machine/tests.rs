//! The machine against seeded sequences of events. The worktree is a counter of the edits made so far.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;

use super::messages::{
    Action, Happening, JudgedStop, MachineEvent, RecordedTry, StopCall, StopOutcome, TryResult,
    TurnToJudge,
};
use super::step;
use crate::engine::commands::hook::state::{HookState, Moment, SeenWorktree, TurnRun};
use crate::input::hook_event::{Prompt, StopEvent};
use crate::model::commit::CommitId;
use crate::model::seeded;

const SESSIONS: [&str; 3] = ["a", "b", "c"];
const BUDGET: i64 = 3;

#[derive(Clone, Copy, Debug)]
enum Move {
    BeginASession,
    Resume,
    Prompt,
    AgentEdits,
    PersonEdits,
    StartATask,
    EndTheTasks,
    Stop(Ending),
    /// The hook is set twice, so the same stop arrives twice at once.
    StopTwice,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Green,
    Red,
    Blocked,
    Failed,
    Killed,
}

/// What is really going on in a session.
#[derive(Clone, Default)]
struct SimulatedAgent {
    is_at_work: bool,
    edits_at_the_prompt: usize,
    times_sent_back: i64,
    tasks: BTreeSet<String>,
}

#[derive(Default)]
struct Simulation {
    state: HookState,
    agents: [SimulatedAgent; 3],
    edits: usize,
    edits_of_agents: Vec<usize>,
    /// The edits that each verdict was about.
    verdicts: Vec<RangeInclusive<usize>>,
    clock: u64,
}

fn moment_after(edits: usize) -> Moment {
    Moment {
        seen: SeenWorktree {
            head: None,
            head_tree: None,
            branch: None,
            commit: CommitId::new(edits.to_string()),
            tree: edits.to_string(),
            is_dirty: true,
            fingerprint: None,
        },
        config: None,
        hidden: None,
        branch_tips: Vec::new(),
        may_hold_persons_work: false,
    }
}

fn edits_at(seen: &SeenWorktree) -> usize {
    seen.tree.parse().unwrap()
}

impl Simulation {
    fn feed(&mut self, who: usize, happening: Happening) -> Action {
        let event = MachineEvent {
            session: SESSIONS[who],
            model: None,
            happening,
        };
        let (state, action) = step(self.state.clone(), event, &moment_after(self.edits));
        self.state = state;
        action
    }

    fn tick(&mut self) -> SystemTime {
        self.clock += 1;
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.clock)
    }

    fn play(&mut self, who: usize, next: Move) {
        let is_at_work = self.agents[who].is_at_work;
        match next {
            Move::BeginASession => {
                self.agents[who] = SimulatedAgent::default();
                self.feed(who, Happening::SessionBegun);
            }
            Move::Resume => drop(self.feed(who, Happening::SessionResumed)),
            Move::Prompt => {
                let agent = &mut self.agents[who];
                agent.is_at_work = true;
                agent.edits_at_the_prompt = self.edits;
                agent.times_sent_back = 0;
                self.feed(who, Happening::Prompted(&Prompt::default()));
            }
            Move::PersonEdits => self.edits += 1,
            _ if !is_at_work => {}
            Move::AgentEdits => {
                self.edits += 1;
                self.edits_of_agents.push(self.edits);
            }
            Move::StartATask => drop(self.agents[who].tasks.insert(self.clock.to_string())),
            Move::EndTheTasks => {
                self.agents[who].tasks.clear();
                self.feed(who, Happening::Continued);
            }
            Move::Stop(ending) => self.stop(who, ending, 1),
            Move::StopTwice => self.stop(who, Ending::Red, 2),
        }
    }

    fn stop(&mut self, who: usize, ending: Ending, calls: usize) {
        let stop = StopEvent {
            is_mid_loop: self.agents[who].times_sent_back > 0,
            running_tasks: self.agents[who].tasks.clone(),
            ..StopEvent::default()
        };
        let call = StopCall {
            stop: &stop,
            command: "",
            arrived_at: self.tick(),
            has_a_waiting_run: false,
        };
        let (mut judgements, mut is_sent_back) = (0, false);
        for _ in 0..calls {
            let Action::Judge(asked) = self.feed(who, Happening::Stopped(call)) else {
                continue;
            };
            judgements += 1;
            if ending != Ending::Killed {
                let judged = JudgedStop {
                    call,
                    asked: &asked,
                    outcome: self.outcome(&asked, ending),
                    answered_at: self.tick(),
                };
                let action = self.feed(who, Happening::Judged(Box::new(judged)));
                is_sent_back |= matches!(action, Action::SendBack);
            }
        }
        assert!(judgements <= 1, "one stop was judged twice");

        let agent = &mut self.agents[who];
        agent.is_at_work = is_sent_back;
        agent.times_sent_back += i64::from(is_sent_back);
        assert!(
            agent.times_sent_back < BUDGET,
            "sent back beyond its budget"
        );
        assert!(
            !is_sent_back || self.edits > agent.edits_at_the_prompt,
            "a turn that changed nothing was sent back"
        );
    }

    fn outcome(&mut self, asked: &TurnToJudge, ending: Ending) -> StopOutcome {
        let earlier_starts = asked.earlier_work.iter().map(|work| &work.from);
        let start = earlier_starts
            .chain([&asked.turn.start])
            .min_by_key(|moment| edits_at(&moment.seen))
            .unwrap();
        let result = match ending {
            Ending::Green => {
                self.verdicts.push(edits_at(&start.seen) + 1..=self.edits);
                TryResult::Verdict
            }
            Ending::Red => TryResult::Red {
                most_send_backs: BUDGET - 1,
                old_failures: BTreeSet::new(),
            },
            Ending::Blocked => TryResult::Hopeless,
            Ending::Failed | Ending::Killed => return StopOutcome::Failed,
        };
        StopOutcome::Recorded(Box::new(RecordedTry {
            run: TurnRun {
                issue: String::new(),
                uid: String::new(),
            },
            start: start.clone(),
            carried_turns: asked.earlier_work.iter().map(|work| work.turn).collect(),
            result,
        }))
    }

    /// The first edit of an agent's that has had no verdict, and that no later stop would judge.
    fn lost_edit(&self) -> Option<usize> {
        let unjudged = self.state.unjudged.iter();
        let carried = unjudged.map(|work| edits_at(&work.from.seen) + 1..=edits_at(&work.to));
        let open_turns = self.state.open_turns();
        let in_progress = open_turns.map(|turn| edits_at(&turn.start.seen) + 1..=self.edits);
        let mut covered = self.verdicts.clone();
        covered.extend(carried.chain(in_progress));
        let mut edits = self.edits_of_agents.iter().copied();
        edits.find(|edit| !covered.iter().any(|range| range.contains(edit)))
    }
}

fn any_move() -> impl Strategy<Value = Move> {
    prop_oneof![
        1 => Just(Move::BeginASession),
        1 => Just(Move::Resume),
        4 => Just(Move::Prompt),
        6 => Just(Move::AgentEdits),
        2 => Just(Move::PersonEdits),
        1 => Just(Move::StartATask),
        1 => Just(Move::EndTheTasks),
        2 => Just(Move::Stop(Ending::Green)),
        5 => Just(Move::Stop(Ending::Red)),
        1 => Just(Move::Stop(Ending::Blocked)),
        1 => Just(Move::Stop(Ending::Failed)),
        1 => Just(Move::Stop(Ending::Killed)),
        2 => Just(Move::StopTwice),
    ]
}

proptest! {
    #![proptest_config(seeded::cases(2000))]

    #[test]
    fn no_agent_exceeds_its_budget_and_none_of_its_edits_is_lost(
        sessions in 1..=SESSIONS.len(),
        moves in prop::collection::vec((0..6usize, any_move()), 1..60),
    ) {
        let mut simulation = Simulation::default();
        for (who, next) in moves {
            simulation.play(who % sessions, next);
            prop_assert_eq!(simulation.lost_edit(), None);
        }
    }
}

#[test]
fn the_persons_edits_before_a_prompt_are_no_part_of_the_turn() {
    let mut simulation = Simulation::default();
    for _ in 0..2 {
        for next in [
            Move::PersonEdits,
            Move::Prompt,
            Move::AgentEdits,
            Move::Stop(Ending::Green),
        ] {
            simulation.play(0, next);
        }
    }
    assert_eq!(simulation.verdicts, [2..=2, 4..=4]);
}
