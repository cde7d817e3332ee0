//! Finding the checks of one unit: everything in it that can make a test fail.

use std::collections::HashMap;

use super::calls::{self, chain_around, is_a_statement, is_called, words_in};
use super::dead_code::{empty_loops, uncalled_functions};
use super::mocks::{self, mocked_calls};
use super::tolerances::Tolerance;
use super::unit::TestUnit;
use super::wording::{
    CheckStrength, Operands, Wording, is_a_custom_assertion, is_about_the_system,
    is_named_as_an_assertion,
};
use crate::audit::code::outline::spans::{Span, outermost_first};
use crate::audit::code::outline::tokens::{TokenKind, hash_of};
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::check_words as words;

/// One thing in a test or a helper that can make the test fail, such as an assertion.
#[derive(Clone)]
pub struct TestCheck {
    pub span: Span,
    /// A hash that is the same for checks that are written alike.
    pub key: u64,
    pub wording: Wording,
    pub tolerance: Tolerance,
    /// Whether it can fail the test but is seldom its point, as unwrapping a result is.
    pub is_implicit: bool,
    /// Why it cannot fail the test, whatever it says.
    pub defect: Option<CheckDefect>,
}

/// Why a check cannot fail its test.
#[derive(Clone, Debug, PartialEq)]
pub enum CheckDefect {
    /// Its failure is caught and dropped.
    Swallowed,
    /// It comes after a `return`, or under a condition that is never true.
    Unreachable,
    /// It stands in the inner function of this name, which nothing calls.
    InAnUncalledFunction(String),
    /// It stands in a loop over an empty collection.
    InAnEmptyLoop,
    /// It reads back the result of this function, which the test has mocked.
    ReadsAMock(String),
}

/// What is known of the function that a name stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Callee {
    Unknown,
    /// A function of the source, or a helper that cannot fail. It is no assertion, whatever it is called.
    ChecksNothing,
    /// A helper, with the strength of its best check.
    Checks(CheckStrength),
}

/// A stretch of code that may be a check.
struct PossibleCheck {
    span: Span,
    is_implicit: bool,
    /// Whether it is the condition under which the test fails.
    is_a_guard: bool,
    /// Whether it calls an assertion that no library has.
    is_custom: bool,
    /// The strength of the helper that it calls.
    delegated: Option<CheckStrength>,
}

impl PossibleCheck {
    fn at(span: Span, is_implicit: bool) -> Self {
        Self {
            span,
            is_implicit,
            is_a_guard: false,
            is_custom: false,
            delegated: None,
        }
    }
}

/// The unit's checks, in the order of the text. `callee_at` says what the name at a token's index stands for.
pub fn checks_of(unit: &TestUnit, callee_at: &dyn Fn(usize) -> Callee) -> Vec<TestCheck> {
    let (outline, code) = (&unit.outline, &unit.outline.code);
    let (mut candidates, harmless_calls) = calls_that_check(unit, callee_at);
    // An assertion may end with such a call, as `assert is_even(4)` does, and is then still an assertion.
    let is_a_harmless_call = |span: &Span| {
        let start = harmless_calls.get(&span.end);
        start.is_some_and(|&start| start <= span.start)
    };
    for mark in unit
        .marks(CaptureKind::Assertion)
        .chain(unit.marks(CaptureKind::Check))
    {
        if !is_a_harmless_call(mark) {
            candidates.push(with_its_guard(PossibleCheck::at(mark.clone(), false), unit));
        }
    }
    for mark in unit.marks(CaptureKind::ImplicitCheck) {
        let first = code.index_from(mark.start);
        let begins_a_call = is_called(code, first) && calls::receiver_of(code, first).is_none();
        let span = if begins_a_call {
            chain_around(code, first)
        } else {
            mark.clone()
        };
        if !is_a_harmless_call(&span) {
            let is_custom = code.indexes(&span).len() > 1 && is_a_statement(code, first);
            candidates.push(PossibleCheck {
                is_custom,
                ..PossibleCheck::at(span, true)
            });
        }
    }
    // An error that is raised without a condition belongs to a fake, and says nothing of the code under test.
    let raised = unit
        .marks(CaptureKind::Failure)
        .filter_map(|error| guard_of(error, unit));
    candidates.extend(raised.map(|guard| PossibleCheck {
        is_implicit: true,
        ..guard
    }));
    candidates.retain(|found| {
        let declares_the_test = unit.is_a_test() && found.span.contains(&unit.name_offset);
        !declares_the_test
            && outline
                .marks
                .around(CaptureKind::NotACheck, found.span.start)
                .is_none()
    });

    let all = without_overlaps(candidates);
    let mocked = mocked_calls(unit);
    let (uncalled, empty_loops) = (uncalled_functions(unit), empty_loops(unit));
    let check_of = |found: &PossibleCheck| {
        let mut wording = Wording::of(code, &found.span, found.is_a_guard);
        match found.delegated {
            Some(CheckStrength::Plain) => {
                (wording.strength, wording.is_custom) = (CheckStrength::Plain, true)
            }
            Some(strength) => wording.strength = strength,
            None if found.is_implicit => {
                (wording.strength, wording.is_custom) = (CheckStrength::Plain, found.is_custom)
            }
            None => wording.is_custom = found.is_custom && wording.strength == CheckStrength::Plain,
        }
        let is_optional =
            wording.strength == CheckStrength::Exact && may_be_passed_by(&found.span, &all, unit);
        if is_optional {
            wording.strength = CheckStrength::Loose;
        }
        let is_in = |capture| {
            outline
                .marks
                .around(capture, found.span.start)
                .is_some_and(|mark| mark.start >= unit.span.start)
        };
        let holds_it = |dead: &&Span| {
            dead.contains(&found.span.start) && !wording.says(words::AT_COMPILE_TIME)
        };
        let defect = if is_in(CaptureKind::Unreachable) {
            Some(CheckDefect::Unreachable)
        } else if let Some(function) = uncalled.iter().find(holds_it) {
            let name = code.at(code.index_from(function.start));
            Some(CheckDefect::InAnUncalledFunction(name.to_owned()))
        } else if empty_loops.iter().any(|body| holds_it(&body)) {
            Some(CheckDefect::InAnEmptyLoop)
        } else if is_in(CaptureKind::Swallowed) {
            Some(CheckDefect::Swallowed)
        } else {
            let call = mocks::read_back_by(&found.span, unit, &mocked);
            call.map(|call| CheckDefect::ReadsAMock(call.function.clone()))
        };
        TestCheck {
            key: hash_of((unit.key_of(&found.span), is_optional)),
            is_implicit: found.is_implicit || wording.says(words::NO_ERROR),
            span: found.span.clone(),
            tolerance: Tolerance::of(&found.span, &wording, found.is_a_guard, unit),
            wording,
            defect,
        }
    };
    all.iter().map(check_of).collect()
}

/// Whether the check stands under an `if` with no `else`, so that the test passes without it if the condition is false.
fn may_be_passed_by(check: &Span, all: &[PossibleCheck], unit: &TestUnit) -> bool {
    let (outline, code) = (&unit.outline, &unit.outline.code);
    // In a helper or over a table, a condition tells one kind of case from another.
    let has_one_case = unit.is_a_test() && unit.tables.is_empty();
    let branch = outline.marks.around(CaptureKind::Branch, check.start);
    let Some(branch) = branch.filter(|branch| {
        has_one_case && unit.span.start < branch.start && branch.start < check.start
    }) else {
        return false;
    };
    if code.texts(branch).next() != Some("if") || code.texts(branch).any(|text| text == "else") {
        return false;
    }
    let condition = branch.start..code.line_around(branch.start).end.min(check.start);
    let names_in = |span: &Span| Operands::of(code, code.indexes(span)).names;
    let names = names_in(&condition);
    let asserts_the_condition = |other: &PossibleCheck| {
        let has_its_names = || {
            let asserted = names_in(&other.span);
            names.iter().all(|name| asserted.contains(name))
        };
        other.span.start < condition.end && (other.span.start >= condition.start || has_its_names())
    };
    !is_about_the_system(outline.text(&condition)) && !all.iter().any(asserts_the_condition)
}

/// Returns the calls that are checks, by their names or by what their helpers do. It also returns the calls that are
/// known to check nothing, as a map from the end of each to its start.
fn calls_that_check(
    unit: &TestUnit,
    callee_at: &dyn Fn(usize) -> Callee,
) -> (Vec<PossibleCheck>, HashMap<usize, usize>) {
    let (outline, code) = (&unit.outline, &unit.outline.code);
    let (mut candidates, mut harmless) = (Vec::new(), HashMap::new());
    for &index in unit
        .tokens
        .iter()
        .filter(|&&index| code.is(index, TokenKind::Word))
    {
        let (name, offset) = (code.at(index), code.offset_of(index));
        let is_a_definition = outline
            .items
            .around(offset)
            .next()
            .is_some_and(|item| item.name_offset == offset);
        if is_a_definition
            || outline
                .marks
                .around(CaptureKind::ImportedModule, offset)
                .is_some_and(|import| code.indexes(import).len() > 1)
        {
            continue;
        }
        match callee_at(index) {
            Callee::ChecksNothing if is_called(code, index) => {
                let start = chain_around(code, index).start;
                harmless.insert(calls::end_of_the_call(code, index), start);
            }
            Callee::ChecksNothing => {}
            Callee::Checks(strength) => candidates.push(PossibleCheck {
                delegated: Some(strength),
                ..PossibleCheck::at(chain_around(code, index), !is_a_statement(code, index))
            }),
            Callee::Unknown => {
                if let Some(is_implicit) = is_a_check_by_name(unit, index) {
                    let found = PossibleCheck {
                        is_custom: is_a_custom_assertion(name),
                        ..PossibleCheck::at(chain_around(code, index), is_implicit)
                    };
                    candidates.push(with_its_guard(found, unit));
                }
            }
        }
    }
    (candidates, harmless)
}

/// None if the name at `index` is not that of a check. Otherwise it says whether the check is only implicit.
fn is_a_check_by_name(unit: &TestUnit, index: usize) -> Option<bool> {
    let (outline, code) = (&unit.outline, &unit.outline.code);
    let name = code.at(index);
    let is_marked_as_implicit = outline
        .marks
        .around(CaptureKind::ImplicitCheck, code.offset_of(index))
        .is_some_and(|mark| mark.len() == name.len());
    let leads_a_chain = calls::is_a_member_sign(code.at(index + 1)) && is_a_statement(code, index);
    let takes_a_block = code.at(index + 1) == "{" && is_a_statement(code, index);
    if is_marked_as_implicit || !is_called(code, index) && !leads_a_chain && !takes_a_block {
        return None;
    }
    let first_word = words_in(name).into_iter().next()?;
    if is_named_as_an_assertion(name) {
        Some(false)
    } else if is_one_of(&first_word, words::CHECKING_VERBS) {
        Some(!is_a_statement(code, index))
    } else {
        // A method that the test's class inherits from elsewhere may do anything.
        let is_inherited = calls::receiver_of(code, index)
            .is_some_and(|receiver| is_one_of(code.at(receiver), words::SELF_NAMES));
        let may_assert = is_inherited || is_one_of(&first_word, words::DOUBTFUL_VERBS);
        (may_assert && is_called(code, index) && is_a_statement(code, index)).then_some(true)
    }
}

/// For a call that always fails, the real check is the condition that it stands under.
fn with_its_guard(found: PossibleCheck, unit: &TestUnit) -> PossibleCheck {
    let code = &unit.outline.code;
    let callee = code
        .indexes(&found.span)
        .take_while(|&index| code.at(index) != "(" && !code.is_a_literal(index));
    let last_word = callee
        .last()
        .and_then(|index| words_in(code.at(index)).pop());
    let always_fails = last_word.is_some_and(|word| is_one_of(&word, words::FAILING_WORDS));
    guard_of(&found.span, unit)
        .filter(|_| always_fails)
        .unwrap_or(found)
}

/// The condition of the branch that `failure` stands in, as `got != want` in `if got != want { fail() }`.
fn guard_of(failure: &Span, unit: &TestUnit) -> Option<PossibleCheck> {
    let outline = &unit.outline;
    let branch = outline.marks.around(CaptureKind::Branch, failure.start);
    let branch = branch.filter(|branch| branch.start > unit.span.start)?;
    // The condition may also follow what it guards.
    let end = if branch.start == failure.start {
        branch.end
    } else {
        failure.start
    };
    let passes_an_error_on = is_one_of(
        outline.code.at(outline.code.index_from(branch.start)),
        words::HANDLER_KEYWORDS,
    );
    Some(PossibleCheck {
        is_a_guard: true,
        ..PossibleCheck::at(branch.start..end, passes_an_error_on)
    })
}

/// Several patterns may find the same check, in part or whole. This keeps the longest match.
fn without_overlaps(mut candidates: Vec<PossibleCheck>) -> Vec<PossibleCheck> {
    candidates.sort_by_key(|found| {
        (
            outermost_first(&found.span),
            found.delegated.is_none(),
            found.is_implicit,
            !found.is_custom,
        )
    });
    candidates.dedup_by(|later, first| {
        // A call that is only known to be able to fail is a full check if a pattern says that it asserts.
        let is_the_same = later.span == first.span;
        first.is_implicit &= !is_the_same || later.is_implicit;
        is_the_same
    });
    // A helper that is handed a block with assertions only runs it.
    for index in 0..candidates.len() {
        let (outer, rest) = (&candidates[index], &candidates[index + 1..]);
        let mut inside = rest
            .iter()
            .take_while(|inner| inner.span.start < outer.span.end);
        if outer.delegated.is_some()
            && inside.any(|inner| !inner.is_implicit && inner.span.start > outer.span.start)
        {
            candidates[index].is_implicit = true;
        }
    }
    let mut covered_up_to = 0;
    candidates.retain(|found| {
        let is_covered = found.span.end <= covered_up_to;
        if !found.is_implicit {
            covered_up_to = covered_up_to.max(found.span.end);
        }
        !is_covered
    });
    candidates
}
