//! The phrases that the closing comment's lists and tables share, as Markdown of a bounded size.

use std::collections::BTreeSet;

use super::capped_list::CappedList;
use super::{markdown, phrases};
use crate::model::audit::verdict::Audit;
use crate::model::gates::gate::Gate;
use crate::model::ledger::tick::Tick;
use crate::model::text::short_commit;

pub const CELL_BYTES: usize = 700;

pub fn agents_words(words: &str) -> String {
    format!("the agent said: “{}”", markdown::text(words, 500))
}

/// Where a cell cannot hold every gate, the red ones come first so that they are not the ones left out.
pub fn verdicts(gates: &[Gate]) -> String {
    if gates.is_empty() {
        return "no gates recorded".to_owned();
    }
    let named = |gate: &Gate| {
        format!(
            "{} {}",
            markdown::text(&gate.id, 50),
            markdown::text(&phrases::verdict(gate), 200)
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

/// A word of the ledger. One from a later release is foreign text.
pub fn word(word: impl std::fmt::Display) -> String {
    markdown::text(&word.to_string(), 64)
}

/// Each kind once, the worst first.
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
