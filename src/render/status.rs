//! The loops that are at work, or died at it.

use serde_json::{Value, json};

use super::style::{Screen, Tone, fit, harmless, harmless_lines};
use super::{list, phrases};
use crate::model::ledger::activity::{LoopState, SeenLoop};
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
        return "No loop is running or interrupted. `loopdb list` shows the runs.\n".to_owned();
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

/// Lines of a log, which cannot control the terminal.
pub fn log_lines(lines: &str) -> String {
    harmless_lines(lines).collect::<Vec<_>>().join("\n")
}

impl LoopStatus {
    pub fn name(&self, screen: Screen) -> String {
        let head = &self.run.head;
        screen.paint(
            Tone::Strong,
            format_args!(
                "Issue {}, run {}",
                fit(&head.issue, 40),
                fit(&head.run_id, 40)
            ),
        )
    }

    /// For a refusal to begin on what an interrupted loop may have left.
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
        let until = note
            .until
            .as_deref()
            .map(|end| format!(" until {}", utc(end)))
            .unwrap_or_default();
        let mut out = format!(
            "{}: {}\n",
            self.name(screen),
            state(screen, self.seen.state)
        );
        let facts = [
            note.hook_policy.as_ref().map(|_| "hook".to_owned()),
            Some(format!("{}{until}", note.phase)),
            (note.iteration > 0).then(|| {
                format!(
                    "iteration {} of {}",
                    note.iteration, run.head.policy.max_iterations
                )
            }),
            Some(format!("since {}", utc(&note.since))),
            run.summary
                .spent
                .cost_nano_usd
                .map(|cost| list::cost(Some(cost), run.cost_is_partial())),
            Some(format!("pid {}", note.pid)),
        ];
        screen.flow(&mut out, "  ", " · ", facts.into_iter().flatten());
        out.extend(
            log.iter()
                .map(|log| format!("  log: {}\n", harmless(&log.to_string_lossy()))),
        );
        if self.seen.state == LoopState::Interrupted {
            screen.wrap(
                &mut out,
                "  ",
                "  ",
                &format!("To go on, {}.", self.way_to_go_on()),
            );
        }
        out
    }
}
