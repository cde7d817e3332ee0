//! The closing comment's table of an issue's turns under the hook.

use std::collections::BTreeSet;

use super::capped_list::CappedList;
use super::cells::{CELL_BYTES, agents_words, commit_of, gate_results, reason_kinds, word};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::render::phrases;

pub struct TurnTable {
    rows: CappedList,
    pub turns: usize,
}

impl TurnTable {
    pub fn new(bytes: usize) -> Self {
        Self {
            rows: CappedList::new(bytes),
            turns: 0,
        }
    }

    /// Adds the next turn, which ended on the tick `last`.
    pub fn add(&mut self, run: &Run, last: &Tick) {
        self.turns += 1;
        let changes = last.git.as_ref().and_then(phrases::changes);
        // A tick's changes are counted from the tick before it, so only a single tick has those of the whole turn.
        let changes = changes.filter(|_| run.summary.tick_count == 1);
        self.rows.push(format!(
            "| {} | {}{} | {} | {} | {} |",
            self.turns,
            commit_of(last),
            changes.map_or(String::new(), |it| format!(" ({it})")),
            run.summary.iteration_count,
            gate_results(&last.gates),
            outcome(run, last)
        ));
    }

    pub fn markdown(self) -> String {
        let gap = |more| format!("| … | {more} turns left out | | | |");
        let rows = self.rows.join("\n", gap);
        format!("| Turn | Commit | Iterations | Gates | Outcome |\n|---|---|---|---|---|\n{rows}")
    }
}

/// The turn's status and its own verdict, with the kinds of its reasons and of the warnings at its end.
fn outcome(run: &Run, last: &Tick) -> String {
    let mut outcome = word(run.status_word());
    if let Some(audit) = last.audit_or_refused() {
        outcome += &format!(", {}", word(audit.verdict));
        if !audit.reasons.is_empty() {
            outcome += &format!(" ({})", reason_kinds(&audit));
        }
    }
    let warnings = last.signals.iter().filter(|it| it.level.is_warning());
    let kinds: BTreeSet<_> = warnings.map(|it| format!("`{}`", it.kind)).collect();
    if !kinds.is_empty() {
        outcome += &format!("; warned of {}", CappedList::of(CELL_BYTES, kinds).inline());
    }
    if let Some(words) = &last.blocked {
        outcome += &format!("; blocked, and {}", agents_words(words));
    }
    outcome
}
