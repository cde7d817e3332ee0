//! The loops that are running or were interrupted, as `loopdb status` shows them.

use serde_json::{Value, json};

use super::next_step::{self, NextCommand};
use super::style::{Screen, Tone, fit, harmless, harmless_lines};
use super::{list, phrases};
use crate::model::ledger::activity::{LoopPhase, LoopState, SeenLoop};
use crate::model::ledger::run::Run;

pub struct LoopStatus {
    pub run: Run,
    pub seen: SeenLoop,
}

pub fn json(loops: &[LoopStatus]) -> Value {
    let one = |LoopStatus { run, seen }: &LoopStatus| {
        let note = &seen.note;
        json!({
            "issue": run.head.issue, "run_id": run.head.run_id, "state": seen.state, "phase": note.phase,
            "iteration": note.iteration, "budget": run.head.policy.budget(), "since": note.since, "pid": note.pid,
            "cost_usd": run.summary.spent.cost_usd(), "log": seen.log.as_ref().map(|log| log.to_string_lossy()),
            "until": note.until, "hook": note.hook_policy.is_some(),
        })
    };
    json!({"runs": loops.iter().map(one).collect::<Vec<_>>()})
}

pub fn text(screen: Screen, loops: &[LoopStatus]) -> String {
    if loops.is_empty() {
        return "No loop is running or interrupted. `loopdb list` shows past runs.\n".to_owned();
    }
    loops
        .iter()
        .map(|listed| listed.text(screen))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn state(screen: Screen, state: LoopState) -> String {
    screen.paint(
        if state == LoopState::Running {
            Tone::Good
        } else {
            Tone::Caution
        },
        state,
    )
}

/// Makes the lines of a log harmless.
pub fn log_lines(lines: &str) -> String {
    harmless_lines(lines).collect::<Vec<_>>().join("\n")
}

impl LoopStatus {
    /// Returns `Issue 42`, with the run's label if the caller gave it one.
    pub fn name(&self, screen: Screen) -> String {
        let mut name = format!("Issue {}", fit(&self.run.head.issue, 40));
        if let Some(label) = phrases::given_label(&self.run) {
            name += &format!(" (run {})", fit(label, 40));
        }
        screen.paint(Tone::Strong, name)
    }

    /// Returns the hint for a `run` that refuses to begin on changes which this interrupted loop may have left.
    pub fn as_the_owner_of_changes(&self) -> String {
        let id = harmless(&self.run.head.run_id);
        format!(
            "that may be the work of run {id}, which was interrupted; to go on with it, {}",
            self.way_to_go_on()
        )
    }

    fn way_to_go_on(&self) -> String {
        let id = phrases::shell_word(&harmless(&self.run.head.run_id));
        format!("give the same `loopdb run` command, with --run-id {id} in place of any --new-run")
    }

    fn text(&self, screen: Screen) -> String {
        let (run, SeenLoop { note, log, .. }) = (&self.run, &self.seen);
        let utc = |stamp: &str| format!("{} UTC", harmless(&phrases::minute(stamp)));
        let (name, state_word) = (self.name(screen), state(screen, self.seen.state));
        let mut activity = activity(note.phase).to_owned();
        if let Some(end) = &note.until {
            activity += &format!(" until {}", utc(end));
        }
        let headline = match self.seen.state {
            LoopState::Running => format!("{name} is {state_word}: loopdb is {activity}."),
            LoopState::Interrupted => format!("{name} was {state_word} while {activity}."),
        };
        let mut out = String::new();
        screen.wrap(&mut out, "", "  ", &headline);

        let budget = run.head.policy.max_iterations;
        let cost = run.summary.spent.cost_nano_usd;
        let facts = [
            note.hook_policy.as_ref().map(|_| "hook".to_owned()),
            (note.iteration > 0).then(|| format!("iteration {} of {budget}", note.iteration)),
            Some(format!("since {}", utc(&note.since))),
            cost.map(|_| list::cost(cost, run.cost_is_partial())),
            Some(format!("pid {}", note.pid)),
        ];
        screen.flow(&mut out, "  ", " · ", facts.into_iter().flatten());
        if let Some(log) = log {
            out += &format!("  log: {}\n", harmless(&log.to_string_lossy()));
        }
        if self.seen.state == LoopState::Interrupted {
            out.push('\n');
            screen.wrap(
                &mut out,
                "",
                "",
                &format!("To go on, {}.", self.way_to_go_on()),
            );
        }
        out
    }
}

/// Returns the last paragraph of `status`, which says how to follow the loops that are running.
pub fn how_to_follow(screen: Screen, loops: &[LoopStatus]) -> String {
    let is_any_running = loops.iter().any(|it| it.seen.state == LoopState::Running);
    let follow = NextCommand::new("To watch the output:", "loopdb status --follow".to_owned());
    next_step::text(screen, is_any_running.then_some(follow).as_slice())
}

/// Says what loopdb does in a phase.
fn activity(phase: LoopPhase) -> &'static str {
    match phase {
        LoopPhase::Baseline => "running the gates before any work",
        LoopPhase::Agent => "waiting for the agent",
        LoopPhase::Commit => "committing the agent's work",
        LoopPhase::Gates => "running the gates",
        LoopPhase::Audit => "working out the verdict",
        LoopPhase::Waiting => "waiting out the agent's limit",
    }
}
