//! What `record` answers: keel's `keel.loop.v1` document, or a short summary.

use serde_json::{Value, json};

use super::style::{Screen, harmless};
use super::tick_json;
use super::timeline::Entry;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::text::some_of;

pub const SCHEMA_VERSION: &str = "keel.loop.v1";

pub struct Answer {
    pub run: Run,
    pub tick: StoredTick,
    pub brief: Option<String>,
    pub replayed: bool,
}

impl Answer {
    /// `prompt_file` is where the brief was written, if not to stdout.
    pub fn json(&self, prompt_file: Option<&str>) -> Value {
        let (head, facts) = (&self.run.head, &self.tick.facts);
        json!({
            "schema_version": SCHEMA_VERSION, "policy": head.policy, "decision": facts.decision(&head.policy),
            "gates": facts.gates.iter().map(tick_json::keel_gate).collect::<Vec<_>>(),
            "brief": self.brief, "prompt_file": self.brief.as_ref().map(|_| prompt_file.unwrap_or("-")),
            "next_action": self.next_action(), "issue": head.issue, "run_id": head.run_id, "tick": self.tick.number,
            "commit": facts.commit, "replayed": self.replayed,
            "signals": facts.signals.iter().map(tick_json::signal).collect::<Vec<_>>(),
            "digest": facts.digest.labelled(),
        })
    }

    pub fn entry(&self, screen: Screen) -> String {
        let mut out = String::new();
        Entry { screen, policy: &self.run.head.policy, tick: &self.tick, before: None, continues: false }
            .write(&mut out);
        out
    }

    pub fn summary(&self, screen: Screen) -> String {
        let mut out = self.entry(screen);
        let replayed = if self.replayed { " This was recorded before, so nothing was written." } else { "" };
        screen.wrap(&mut out, "", "", &harmless(&format!("{}{replayed}", self.next_action())));
        out
    }

    pub fn next_action(&self) -> String {
        let Some(decision) = self.tick.facts.decision(&self.run.head.policy) else {
            return "The step is recorded; it spent no iteration and decides nothing.".to_owned();
        };
        let (iteration, red) = (decision.iteration, some_of(&decision.blocking, 5));
        match decision.status {
            Status::Done if decision.deferred.is_empty() => {
                format!("No gate is blocking at iteration {iteration}, so the loop is done.")
            }
            Status::Done => format!(
                "No gate is blocking at iteration {iteration}, so the loop is done; deferred and still to be judged: {}.",
                some_of(&decision.deferred, 5)
            ),
            Status::Continue => {
                let of_budget = decision.budget.map(|budget| format!(" of {budget}")).unwrap_or_default();
                format!("Run iteration {}{of_budget} to fix {red}.", iteration.saturating_add(1))
            }
            Status::BudgetExhausted => format!("The budget is spent with {red} still red, so the issue is blocked."),
            Status::Other(word) => format!("The decision is `{word}`, which only a newer loopdb can act on."),
            Status::Unconfigured => {
                format!(
                    "The issue is blocked until a command is configured for {}.",
                    some_of(&decision.unconfigured, 5)
                )
            }
        }
    }
}
