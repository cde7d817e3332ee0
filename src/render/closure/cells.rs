//! The phrases that the closing comment's lists and tables share, as Markdown of a bounded size.

use std::collections::BTreeSet;

use super::capped_list::CappedList;
use crate::model::findings::verdict::Audit;
use crate::model::gates::gate::Gate;
use crate::model::ledger::tick::Tick;
use crate::model::text::short_commit;
use crate::render::{markdown, phrases};

pub const CELL_BYTES: usize = 700;

pub fn agents_words(words: &str) -> String {
    format!("the agent said: “{}”", markdown::text(words, 500))
}

/// Lists the gates with their results. Where a cell cannot hold every gate, the red ones come first so that they are not the ones left out.
pub fn gate_results(gates: &[Gate]) -> String {
    if gates.is_empty() {
        return "no gates recorded".to_owned();
    }
    let named = |gate: &Gate| {
        format!(
            "{} {}",
            markdown::text(&gate.id, 50),
            markdown::text(&phrases::gate_result(gate), 200)
        )
    };
    let all = CappedList::of(CELL_BYTES, gates.iter().map(named));
    if all.is_whole() {
        return all.inline();
    }
    let mut worst = CappedList::preferring_the_first(CELL_BYTES);
    phrases::worst_first(gates)
        .into_iter()
        .for_each(|gate| worst.push(named(gate)));
    worst.inline()
}

/// Escapes a stored word, such as a status. A later release may have stored any text there.
pub fn word(word: impl std::fmt::Display) -> String {
    markdown::text(&word.to_string(), 64)
}

/// Names each kind of the audit's reasons once, the worst first.
pub fn reason_kinds(audit: &Audit) -> String {
    let mut named = BTreeSet::new();
    let kinds = audit
        .reasons
        .iter()
        .map(|reason| reason.kind)
        .filter(|&kind| named.insert(kind));
    CappedList::of(CELL_BYTES, kinds.map(|kind| format!("`{kind}`"))).inline()
}

pub fn commit_of(tick: &Tick) -> String {
    tick.commit
        .as_deref()
        .map_or("unknown".to_owned(), |id| markdown::id(short_commit(id), 7))
}
