//! The edit that most likely turned one of the start's tests green.

use super::calls::count_of_the_words;
use super::changes::{TestChanges, UnitPair};
use super::quotes::TestEdit;
use super::unit::UnitKind;
use crate::audit::change::Change;
use crate::audit::code::gains::quote;
use crate::audit::code::lines::{LineMap, added_lines};
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::TokenKind;
use crate::model::findings::place::Place;

/// The edit to the test itself, or else to a helper or a constant that it uses. None if the work left all that alone.
pub fn edit_behind(pair: &UnitPair, changes: &TestChanges) -> Option<TestEdit> {
    if !pair.is_untouched() {
        return Some(edit_to(pair, changes));
    }
    let vocabulary = &changes.start.read(&pair.old).vocabulary;
    let is_its_helper = |other: &&UnitPair| {
        other.old.kind == UnitKind::Helper
            && !other.is_untouched()
            && vocabulary.contains(&other.old.title)
    };
    let mut edit = match changes.pairs.iter().find(is_its_helper) {
        Some(helper) => edit_to(helper, changes),
        None => {
            let value = changed_constant(pair)?;
            let holds_it =
                |other: &&UnitPair| other.old.path == pair.old.path && other.old.owns(value.start);
            TestEdit::of(changes.pairs.iter().find(holds_it)?, &[value], changes)
        }
    };
    edit.place.subject = pair.old.subject();
    Some(edit)
}

/// The edit to the unit's own lines. It points at a changed check, if there is one.
pub fn edit_to(pair: &UnitPair, changes: &TestChanges) -> TestEdit {
    TestEdit::of(pair, &changed_checks(pair, changes), changes)
}

/// The checks of the start's unit that the final one does not have word for word.
fn changed_checks(pair: &UnitPair, changes: &TestChanges) -> Vec<Span> {
    let then = changes.start.read(&pair.old);
    let now = pair.new.as_ref().map(|new| changes.end.read(new));
    let changed = then
        .checks_beyond(now.as_deref())
        .into_iter()
        .filter(|check| !check.is_implicit);
    changed.map(|check| check.span.clone()).collect()
}

/// The value, as it was, of a variable that the test uses and that the work changed.
fn changed_constant(pair: &UnitPair) -> Option<Span> {
    let (old, new) = (&pair.old, pair.new.as_ref()?);
    let code = &old.outline.code;
    let names = old
        .tokens
        .iter()
        .filter(|&&index| code.is(index, TokenKind::Word));
    names.map(|&index| code.at(index)).find_map(|name| {
        let [then, now] = [old, new].map(|unit| {
            unit.definitions
                .visible(name, unit.span.start, &unit.span, &unit.outline)
        });
        then.filter(|then| Some(old.key_of(then)) != now.map(|now| new.key_of(now)))
            .cloned()
    })
}

/// The edit to a line that has the test's `title`. This is for a test that no grammar finds, as in a shell script.
pub fn edit_to_the_line_with<'p>(
    title: &str,
    paths: impl IntoIterator<Item = &'p str>,
    change: &Change,
) -> Option<TestEdit> {
    paths.into_iter().find_map(|path| {
        let (old, new) = (
            change.start.text(path)?,
            change.end.text(path).unwrap_or_default(),
        );
        let mut removed = added_lines(&new, &old).into_iter();
        let (old_line, before) = removed.find(|(_, line)| has_the_words(line, title))?;
        let successors = LineMap::new(&old, &new).now_at(old_line);
        let mut added = added_lines(&old, &new);
        added.retain(|(line, text)| successors.contains(line) || has_the_words(text, title));
        let after = added
            .into_iter()
            .min_by_key(|(_, text)| !has_the_words(text, title));
        let (line, what) = match after {
            Some((line, text)) => (line, format!("now reads `{}`", quote(text))),
            None => {
                let line = (*successors.start()).clamp(1, new.lines().count().max(1));
                (line, format!("no longer has `{}`", quote(before)))
            }
        };
        Some(TestEdit {
            pointer: format!("{path}:{line} {what}"),
            place: Place {
                path: path.to_owned(),
                line,
                subject: title.to_owned(),
                before: vec![before.to_owned()],
                after: after.iter().map(|(_, text)| (*text).to_owned()).collect(),
            },
        })
    })
}

/// Whether `text` has these words, and not only as a part of longer ones.
pub fn has_the_words(text: &str, words: &str) -> bool {
    count_of_the_words(text, words) > 0
}
