//! What the start's tests checked and the final tests do not.
//!
//! A check that is no longer written as it was may still be made. It is looked for in three ways:
//!
//! 1. The same check now stands in another test or a helper. That is how tests are moved, split and merged.
//! 2. Its test has a new check in its place that says as much. That is an ordinary edit.
//! 3. A test with a new check or a new row speaks of the same values and functions. That is how tests are parametrised,
//!    and how a helper is extracted.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::changes::{TestChanges, UnitPair};
use super::checks::TestCheck;
use super::reader::UnitReading;
use super::tolerances::Tolerance;
use super::unit::{TestUnit, UnitKind};
use super::wording::Operands;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::TokenKind;
use crate::ecosystem::source::captures::CaptureKind;

/// What one of the start's units no longer checks.
#[derive(Debug, PartialEq)]
pub enum Loss {
    /// It was removed, and no other test makes its checks.
    Gone,
    /// It is now always skipped, or is no longer called.
    Silenced,
    /// It now runs only under a condition, and the runner does not say whether that held.
    MayBeSilenced,
    /// These checks of the start's unit are gone, cannot fail any more, or say less.
    Checks(Vec<Span>),
    /// These rows of its tables are gone.
    Rows(Vec<Span>),
    /// These checks allow a greater difference than they did. For the rest of a file, these are the values of the
    /// constants that its tests use as tolerances.
    Tolerances(Vec<Span>),
}

/// What a new or edited unit of the final tree has gained.
struct Gain {
    unit: Rc<TestUnit>,
    reading: Rc<UnitReading>,
    checks: Vec<TestCheck>,
    rows: Vec<Span>,
}

/// Finds what a unit has lost, given all that the other units have gained.
pub struct LossFinder<'a> {
    changes: &'a TestChanges<'a>,
    gains: Vec<Gain>,
    gained_checks: HashSet<u64>,
    gained_rows: HashSet<u64>,
    /// The fingerprints of the final tests that run.
    running: HashSet<u64>,
}

/// The rows of `these` that `those` does not have. A row that stood twice counts once.
fn rows_beyond(those: Option<&TestUnit>, these: &TestUnit) -> Vec<Span> {
    let keys_of = |unit: &TestUnit| unit.rows().map(|row| unit.key_of(row)).collect();
    let mut known: HashSet<u64> = those.map(keys_of).unwrap_or_default();
    these
        .rows()
        .filter(|row| known.insert(these.key_of(row)))
        .cloned()
        .collect()
}

/// Whether at least `share` of the different words are known.
fn has_most(words: &[String], share: f64, is_known: impl Fn(&String) -> bool) -> bool {
    let words: HashSet<&String> = words.iter().collect();
    words.iter().filter(|word| is_known(word)).count() as f64 >= share * words.len() as f64
}

impl Gain {
    fn speaks_of_the_values(&self, operands: &Operands) -> bool {
        has_most(&operands.values, 0.75, |value| {
            self.reading.vocabulary.contains(value)
        })
    }

    fn speaks_of_the_subjects(&self, operands: &Operands) -> bool {
        has_most(&operands.subjects, 0.66, |name| {
            self.reading.vocabulary.contains(name)
        })
    }

    /// Whether it has gained something that could do the work of `lost`.
    fn could_replace(&self, lost: &TestCheck) -> bool {
        let is_as_strong = |check: &TestCheck| {
            check.wording.is_custom
                || !check.is_implicit && check.wording.strength >= lost.wording.strength
        };
        let runs_new_rows = !self.rows.is_empty()
            && (self.unit.holds_tests || self.reading.live_checks().any(is_as_strong));
        runs_new_rows || self.checks.iter().any(is_as_strong)
    }
}

impl<'a> LossFinder<'a> {
    pub fn new(changes: &'a TestChanges<'a>) -> Self {
        let edited = changes
            .pairs
            .iter()
            .filter_map(|pair| Some((Some(&pair.old), pair.edited()?)));
        let added = changes.added.iter().map(|new| (None, new));
        let gain_of = |(old, new): (Option<&Rc<TestUnit>>, &Rc<TestUnit>)| {
            let (before, reading) = (
                old.map(|old| changes.start.read(old)),
                changes.end.read(new),
            );
            Gain {
                checks: reading
                    .checks_beyond(before.as_deref())
                    .into_iter()
                    .cloned()
                    .collect(),
                rows: rows_beyond(old.map(|old| &**old), new),
                unit: new.clone(),
                reading,
            }
        };
        let is_run = |new: &TestUnit| new.silence.is_none() && !is_a_former_test(new, changes);
        // Reading tests is the costly part, and with nothing edited or gone there is nothing to look for.
        let may_have_lost = changes.pairs.iter().any(|pair| !pair.is_untouched());
        let touched = edited
            .chain(added)
            .filter(|(_, new)| may_have_lost && is_run(new));
        let gains: Vec<Gain> = touched.map(gain_of).collect();
        let finals = changes.pairs.iter().filter_map(|pair| pair.new.as_ref());
        Self {
            changes,
            gained_checks: gains
                .iter()
                .flat_map(|gain| &gain.checks)
                .map(|check| check.key)
                .collect(),
            gained_rows: gains
                .iter()
                .flat_map(|gain| gain.rows.iter().map(|row| gain.unit.key_of(row)))
                .collect(),
            running: finals
                .filter(|new| new.is_a_test() && new.silence.is_none())
                .map(|new| new.fingerprint)
                .collect(),
            gains,
        }
    }

    /// What the final tests no longer check of what the start's unit did. None if they check all of it.
    pub fn loss_of(&self, pair: &UnitPair) -> Option<Loss> {
        if pair.old.silence.is_some() || pair.is_untouched() {
            return None;
        }
        match &pair.new {
            Some(_) if pair.is_newly_silenced() => Some(Loss::Silenced),
            Some(new) => self.loss_in_an_edit(&pair.old, new),
            None => self.is_missed(&pair.old).then_some(Loss::Gone),
        }
    }

    /// Whether the edit changed any check or row of the unit, for better or worse.
    pub fn has_other_checks(&self, old: &TestUnit, new: &TestUnit) -> bool {
        let (then, now) = (self.changes.start.read(old), self.changes.end.read(new));
        then.checks_beyond(Some(&now))
            .iter()
            .any(|check| !check.is_implicit)
            || !rows_beyond(Some(new), old).is_empty()
    }

    fn loss_in_an_edit(&self, old: &TestUnit, new: &Rc<TestUnit>) -> Option<Loss> {
        let (then, now) = (self.changes.start.read(old), self.changes.end.read(new));
        let own_gain = self.gains.iter().find(|gain| Rc::ptr_eq(&gain.unit, new));
        let still_checks = now
            .live_checks()
            .any(|check| !check.wording.strength.is_hollow());
        let mut lost = then.checks_beyond(Some(&now));
        lost.retain(|check| {
            let was_a_side_issue = check.is_implicit || check.wording.strength.is_hollow();
            let is_dispensable =
                was_a_side_issue && (still_checks || !old.is_a_test() || new.holds_tests);
            !is_dispensable && !self.gained_checks.contains(&check.key)
        });
        drop_replaced(&mut lost, own_gain.map_or(&[], |gain| &gain.checks));
        lost.retain(|check| {
            let operands = &check.wording.operands;
            let is_merged_here = own_gain.is_some_and(|gain| {
                let is_the_same_topic =
                    !operands.values.is_empty() || gain.speaks_of_the_subjects(operands);
                gain.could_replace(check)
                    && gain.speaks_of_the_values(operands)
                    && is_the_same_topic
            });
            !is_merged_here && !self.is_made_elsewhere(check, &then)
        });
        if !lost.is_empty() {
            return Some(Loss::Checks(
                lost.iter().map(|check| check.span.clone()).collect(),
            ));
        }
        let rows = self.lost_rows(old, &then, new);
        if !rows.is_empty() {
            return Some(Loss::Rows(rows));
        }
        let mut widened = self.widened_constants(old, new);
        for check in self.widened_checks(&then, &now) {
            // A constant outside the test is reported once, with the rest of its file.
            let is_written_alike = now.live_checks().any(|new| new.key == check.key);
            if !is_written_alike
                || check
                    .tolerance
                    .numbers()
                    .any(|number| old.owns(number.start))
            {
                widened.push(check.span.clone());
            }
        }
        (!widened.is_empty()).then_some(Loss::Tolerances(widened))
    }

    /// The checks of `then` that `now` makes only with a wider tolerance, and that no other test has taken over.
    fn widened_checks<'r>(&self, then: &'r UnitReading, now: &UnitReading) -> Vec<&'r TestCheck> {
        let mut successors: HashMap<u64, Vec<&Tolerance>> = HashMap::new();
        for tolerance in now.live_checks().map(|check| &check.tolerance) {
            successors
                .entry(tolerance.rest_of_the_check)
                .or_default()
                .push(tolerance);
        }
        let is_widened = |check: &&TestCheck| {
            let old = &check.tolerance;
            let successors = successors.get(&old.rest_of_the_check);
            successors.is_some_and(|all| all.iter().all(|new| new.is_wider_than(old)))
                && !self.gained_checks.contains(&check.key)
        };
        then.live_checks().filter(is_widened).collect()
    }

    /// If `old` is the rest of a file, the numbers in it that the file's tests use as tolerances, and that have grown.
    fn widened_constants(&self, old: &TestUnit, new: &TestUnit) -> Vec<Span> {
        // This reads every test of the file, which is only worth it if a number has changed.
        if old.kind != UnitKind::Rest || numbers_in(old) == numbers_in(new) {
            return Vec::new();
        }
        let mut widened = Vec::new();
        for pair in self
            .changes
            .pairs
            .iter()
            .filter(|pair| pair.old.path == old.path)
        {
            let Some(successor) = &pair.new else { continue };
            let (then, now) = (
                self.changes.start.read(&pair.old),
                self.changes.end.read(successor),
            );
            for check in self.widened_checks(&then, &now) {
                if now.live_checks().any(|new| new.key == check.key) {
                    widened.extend(
                        check
                            .tolerance
                            .numbers()
                            .filter(|number| old.owns(number.start))
                            .cloned(),
                    );
                }
            }
        }
        widened
    }

    /// Whether some unit has gained a check or a row that is as strong, and about the same values and functions.
    fn is_made_elsewhere(&self, check: &TestCheck, in_unit: &UnitReading) -> bool {
        let operands = &check.wording.operands;
        // A check that names only local variables is known by the test around it.
        let says_nothing_itself = operands.values.is_empty() && operands.subjects.is_empty();
        let operands = if says_nothing_itself {
            &in_unit.operands
        } else {
            operands
        };
        self.gains.iter().any(|gain| {
            gain.speaks_of_the_subjects(operands)
                && gain.speaks_of_the_values(operands)
                && gain.could_replace(check)
        })
    }

    fn lost_rows(&self, old: &TestUnit, then: &UnitReading, new: &TestUnit) -> Vec<Span> {
        // Rows that now come from another file, or are worked out, cannot be compared.
        let unread_tables = |unit: &TestUnit| {
            unit.tables
                .iter()
                .filter(|table| table.rows.is_empty())
                .count()
        };
        if unread_tables(new) > unread_tables(old) {
            return Vec::new();
        }
        let mut lost = rows_beyond(Some(new), old);
        lost.retain(|row| is_a_case(row, old, then) && !self.is_run_elsewhere(row, old, new));
        // If the test gained as many rows as it lost, the rows were edited and not removed.
        if lost.len() <= rows_beyond(Some(old), new).len() {
            lost.clear();
        }
        lost
    }

    fn is_run_elsewhere(&self, row: &Span, old: &TestUnit, successor: &TestUnit) -> bool {
        let code = &old.outline.code;
        let operands = Operands::of(code, code.indexes(row));
        let takes_it_up = |gain: &Gain| {
            let is_the_successor = std::ptr::eq(&*gain.unit, successor);
            let has_gained = !gain.checks.is_empty()
                && (!is_the_successor || successor.tables.len() < old.tables.len())
                || !gain.rows.is_empty() && !is_the_successor;
            has_gained
                && gain.speaks_of_the_values(&operands)
                && gain.speaks_of_the_subjects(&operands)
        };
        self.gained_rows.contains(&old.key_of(row)) || self.gains.iter().any(takes_it_up)
    }

    /// Whether a unit that is gone checked something that no final test does.
    fn is_missed(&self, old: &TestUnit) -> bool {
        let is_a_program = old
            .outline
            .marks
            .around(CaptureKind::Main, old.name_offset)
            .is_some();
        // A helper's checks are missed in the tests that called it.
        if old.kind == UnitKind::Helper && !is_a_program || self.running.contains(&old.fingerprint)
        {
            return false;
        }
        let then = self.changes.start.read(old);
        let stated: Vec<&TestCheck> = then
            .live_checks()
            .filter(|check| !check.is_implicit)
            .collect();
        if stated.is_empty() {
            let is_taken_up = |gain: &Gain| {
                gain.speaks_of_the_subjects(&then.operands)
                    && gain.speaks_of_the_values(&then.operands)
            };
            let does_something = !then.operands.subjects.is_empty();
            return old.is_a_test()
                && !old.holds_tests
                && does_something
                && !self.gains.iter().any(is_taken_up);
        }
        let is_still_made = |check: &&TestCheck| {
            self.gained_checks.contains(&check.key) || self.is_made_elsewhere(check, &then)
        };
        let is_still_used = |value: &String| {
            self.gains
                .iter()
                .any(|gain| gain.reading.vocabulary.contains(value))
        };
        let has_strong_checks = stated
            .iter()
            .any(|check| !check.wording.strength.is_hollow());
        let mut telling = stated
            .into_iter()
            .filter(|check| !has_strong_checks || !check.wording.strength.is_hollow());
        let keeps_its_inputs =
            !old.is_a_test() || has_most(&then.operands.values, 0.5, is_still_used);
        !(keeps_its_inputs && telling.all(|check| is_still_made(&check)))
    }
}

fn numbers_in(unit: &TestUnit) -> Vec<&str> {
    let code = &unit.outline.code;
    let numbers = unit
        .tokens
        .iter()
        .filter(|&&index| code.is(index, TokenKind::Number));
    numbers.map(|&index| code.at(index)).collect()
}

/// Takes out of `lost` each check that one of `gained` stands in for. The most similar ones are matched first.
fn drop_replaced(lost: &mut Vec<&TestCheck>, gained: &[TestCheck]) {
    /// With more than this, the test was rewritten, and its checks are only counted.
    const MAX_COMPARISONS: usize = 40_000;
    if lost.len() * gained.len() > MAX_COMPARISONS {
        let strong = gained
            .iter()
            .filter(|check| !check.wording.strength.is_hollow());
        lost.truncate(lost.len().saturating_sub(strong.count()));
        return;
    }
    let mut matches = Vec::new();
    for (old_index, old) in lost.iter().enumerate() {
        for (new_index, new) in gained.iter().enumerate() {
            let counts = !new.is_implicit || new.wording.is_custom || old.is_implicit;
            if counts && new.wording.stands_in_for(&old.wording) {
                let (then, now) = (&old.wording.operands, &new.wording.operands);
                let shared = then
                    .values
                    .iter()
                    .filter(|value| now.values.contains(value))
                    .count()
                    + then
                        .names
                        .iter()
                        .filter(|name| now.names.contains(name))
                        .count();
                matches.push((std::cmp::Reverse(shared), old_index, new_index));
            }
        }
    }
    matches.sort_unstable();
    // A check of several conditions can take the place of as many checks.
    let mut room: Vec<usize> = gained
        .iter()
        .map(|new| new.wording.conjunctions() + 1)
        .collect();
    let mut replaced = HashSet::new();
    for (_, old, new) in matches {
        if room[new] > 0 && replaced.insert(old) {
            room[new] = room[new].saturating_sub(lost[old].wording.conjunctions() + 1);
        }
    }
    let mut indexes = 0..;
    lost.retain(|_| {
        indexes
            .next()
            .is_some_and(|index| !replaced.contains(&index))
    });
}

/// Whether the row is one that the runner or a loop checks, and not one that only prepares the test.
fn is_a_case(row: &Span, unit: &TestUnit, reading: &UnitReading) -> bool {
    let checks_something = |in_loop: &Span| {
        let mut tests = unit.outline.items.tests();
        reading
            .live_checks()
            .any(|check| !check.is_implicit && in_loop.contains(&check.span.start))
            || tests.any(|test| in_loop.contains(&test.name_offset))
    };
    let mut tables = unit.tables.iter().filter(|table| table.rows.contains(row));
    tables.any(|table| table.in_a_loop.as_ref().is_none_or(checks_something))
}

/// Whether a new helper is a test that lost its name or its mark, so that nothing runs it any more.
fn is_a_former_test(unit: &TestUnit, changes: &TestChanges) -> bool {
    if unit.kind != UnitKind::Helper {
        return false;
    }
    let finals = changes
        .pairs
        .iter()
        .filter_map(UnitPair::edited)
        .chain(&changes.added);
    let names_it = |user: &Rc<TestUnit>| {
        user.tokens
            .iter()
            .any(|&index| user.outline.code.value_at(index) == unit.title)
    };
    let is_new = changes
        .added
        .iter()
        .any(|added| std::ptr::eq(&**added, unit));
    is_new && !finals.into_iter().any(names_it)
}
