//! Reading the tolerance of a check that compares numbers approximately.
//!
//! ```diff
//! -assert area(2) == approx(12.566, abs=0.001)
//! +assert area(2) == approx(12.566, abs=5)
//! ```
//!
//! Two tolerances are compared only if their checks are otherwise written alike. A check of other values may rightly
//! need another tolerance.

use std::ops::Range;

use super::calls::{after_the_name, is_called};
use super::tables::elements_of;
use super::unit::TestUnit;
use super::wording::{Wording, speaks_of};
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, TokenKind, hash_of};
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::check_words::NEGATION;
use crate::ecosystem::source::tolerances::{self as table, ToleranceUnit};

/// How far from the expected value a check lets the result be.
#[derive(Clone)]
pub struct Tolerance {
    /// A hash that is the same for checks that differ only in their tolerances.
    pub rest_of_the_check: u64,
    /// It is empty if the check leaves the tolerance to its library, or compares exactly.
    stated: Vec<StatedTolerance>,
    /// The most that a library may allow this check when it states no tolerance.
    default_width: f64,
}

#[derive(Clone)]
struct StatedTolerance {
    is_relative: bool,
    width: f64,
    /// Where the number is written. That is outside the check if the check names a constant.
    number: Span,
}

/// The tokens of an argument that gives a tolerance.
struct ToleranceArgument {
    /// The whole argument, with its name if it has one.
    whole: Range<usize>,
    value: Range<usize>,
    unit: ToleranceUnit,
}

impl Tolerance {
    /// `is_a_guard` is true if the check at `span` is the condition under which the test fails.
    pub fn of(span: &Span, wording: &Wording, is_a_guard: bool, unit: &TestUnit) -> Self {
        let code = &unit.outline.code;
        let check = code.indexes(span);
        // A check that two values are *not* close gets stricter as its tolerance grows.
        let arguments = if wording.says(NEGATION) {
            Vec::new()
        } else {
            tolerance_arguments(code, &check, is_a_guard)
        };
        let mut rest: Vec<usize> = check.collect();
        let mut stated = Vec::new();
        for argument in arguments {
            if let Some(tolerance) = argument.read(unit) {
                stated.push(tolerance);
                rest.retain(|index| !argument.whole.contains(index));
            }
        }
        rest.retain(|&index| code.at(index) != ",");
        let numbers = rest.iter().filter_map(|&index| number_at(code, index));
        let largest_number = numbers.fold(0.0, f64::max);
        let texts: Vec<&str> = rest.iter().map(|&index| code.value_at(index)).collect();
        Self {
            rest_of_the_check: hash_of(texts),
            stated,
            default_width: table::WIDEST_DEFAULT.max(largest_number * table::RELATIVE_DEFAULT),
        }
    }

    /// Whether this surely allows more than `old` did. An absolute and a relative tolerance cannot be compared.
    pub fn is_wider_than(&self, old: &Self) -> bool {
        /// Keeps the rounding of floats from making one of two equal tolerances the wider.
        const ROUNDING: f64 = 1.000_001;
        let keeps_every_old_one = old.stated.iter().all(|then| {
            let now = self.width(then.is_relative);
            now.is_some_and(|now| now * ROUNDING >= then.width)
        });
        let grows = |now: &StatedTolerance| {
            let then = old.width(now.is_relative).unwrap_or(old.default_width);
            now.width > then * ROUNDING
        };
        keeps_every_old_one && self.stated.iter().any(grows)
    }

    /// Where the numbers that state the tolerance are written.
    pub fn numbers(&self) -> impl Iterator<Item = &Span> {
        self.stated.iter().map(|stated| &stated.number)
    }

    fn width(&self, is_relative: bool) -> Option<f64> {
        let mut stated = self.stated.iter();
        let found = stated.find(|stated| stated.is_relative == is_relative);
        found.map(|stated| stated.width)
    }
}

impl ToleranceArgument {
    fn unnamed(tokens: Range<usize>, unit: ToleranceUnit) -> Self {
        Self {
            whole: tokens.clone(),
            value: tokens,
            unit,
        }
    }

    /// None unless the value is a number, or the name of a constant in the same file that is one.
    fn read(&self, unit: &TestUnit) -> Option<StatedTolerance> {
        let code = &unit.outline.code;
        let mut index = only_token_in(code, self.value.clone())?;
        if code.is(index, TokenKind::Word) {
            let (name, offset) = (code.at(index), code.offset_of(index));
            let value = unit
                .definitions
                .visible(name, offset, &unit.span, &unit.outline)?;
            index = only_token_in(code, code.indexes(value))?;
            // `delta=0.5` in some other call looks like a definition, but is a named argument.
            let bracket = code.parent_of(index);
            if bracket.is_some_and(|open| code.at(open) == "(" && code.before(open, 1) != "const") {
                return None;
            }
        }
        let number = number_at(code, index)?;
        Some(StatedTolerance {
            is_relative: self.unit == ToleranceUnit::Relative,
            width: match self.unit {
                ToleranceUnit::DecimalPlaces => 0.5 * 10f64.powf(-number),
                ToleranceUnit::Absolute | ToleranceUnit::Relative => number,
            },
            number: code.span_of(index),
        })
    }
}

/// The one token that `tokens` stand for, apart from a variable's sigil or a call that only wraps it.
fn only_token_in(code: &Code, tokens: Range<usize>) -> Option<usize> {
    let first = tokens.start;
    match tokens.len() {
        1 => Some(first),
        2 if code.at(first) == "$" => Some(first + 1),
        4 if is_one_of(code.at(first), table::WRAPPERS) => Some(first + 2),
        _ => None,
    }
}

/// The value of a decimal number, whatever separators and type suffix it has.
fn number_at(code: &Code, index: usize) -> Option<f64> {
    if !code.is(index, TokenKind::Number) {
        return None;
    }
    let text = code.at(index).replace('_', "").to_ascii_lowercase();
    let suffix = text.find(['f', 'd', 'l', 'u', 'i']).unwrap_or(text.len());
    text[..suffix].parse().ok()
}

fn tolerance_arguments(
    code: &Code,
    check: &Range<usize>,
    is_a_guard: bool,
) -> Vec<ToleranceArgument> {
    let mut found = Vec::new();
    for name in check
        .clone()
        .filter(|&index| code.is(index, TokenKind::Word))
    {
        found.extend(given_by_name(code, name, check));
        found.extend(given_by_position(code, name, check));
    }
    if found.is_empty() {
        found.extend(bound_on_a_difference(code, check, is_a_guard));
    }
    found
}

/// The arguments of the call at `name`. A call with no brackets goes on as far as the check or the bracket around it.
fn arguments_of(code: &Code, name: usize, check: &Range<usize>) -> Vec<Range<usize>> {
    let next = after_the_name(code, name);
    if is_called(code, name) {
        return elements_of(code, next + 1..code.last_of(next));
    }
    let closing = code.parent_of(name).map(|open| code.last_of(open));
    elements_of(code, next..closing.unwrap_or(check.end).min(check.end))
}

/// As in `approx(12.566, abs=0.001)`.
fn given_by_name(code: &Code, function: usize, check: &Range<usize>) -> Vec<ToleranceArgument> {
    if !is_one_of(code.at(function), table::TAKE_NAMED_ARGUMENTS) {
        return Vec::new();
    }
    let as_a_tolerance = |argument: Range<usize>| {
        let (name, sign) = (code.at(argument.start), code.at(argument.start + 1));
        let (_, unit) = table::BY_NAME
            .iter()
            .find(|(names, _)| is_one_of(name, names))?;
        (sign == "=").then(|| ToleranceArgument {
            value: argument.start + 2..argument.end,
            whole: argument,
            unit: *unit,
        })
    };
    let arguments = arguments_of(code, function, check).into_iter();
    arguments.filter_map(as_a_tolerance).collect()
}

/// As in `EXPECT_NEAR(area(2), 12.566, 0.001)`.
fn given_by_position(
    code: &Code,
    function: usize,
    check: &Range<usize>,
) -> Option<ToleranceArgument> {
    let name = code.at(function);
    let follows_an_approximate_value =
        || (check.start..function).any(|index| is_one_of(code.at(index), table::APPROXIMATE_VALUE));
    if is_one_of(name, table::EVERYDAY_NAMES) && !follows_an_approximate_value() {
        return None;
    }
    let is_a_message = |argument: &Range<usize>| code.is(argument.start, TokenKind::Quoted);
    let mut rows = table::BY_POSITION
        .iter()
        .filter(|(names, ..)| is_one_of(name, names));
    rows.find_map(|&(_, position, unit)| {
        let arguments = arguments_of(code, function, check);
        let argument = arguments
            .get(position)
            .filter(|argument| !is_a_message(argument))?;
        let is_a_whole_number = code.at(argument.start).parse::<u64>().is_ok();
        let may_be_the_compared_value = is_one_of(name, table::EXACT_UNLESS_GIVEN_A_TOLERANCE)
            && (is_a_message(&arguments[0]) || is_a_whole_number);
        (!may_be_the_compared_value).then(|| ToleranceArgument::unnamed(argument.clone(), unit))
    })
}

/// As in `assert abs(area(2) - 12.566) < 0.001`, or `expect(Math.abs(area(2) - 12.566)).toBeLessThan(0.001)`.
fn bound_on_a_difference(
    code: &Code,
    check: &Range<usize>,
    is_a_guard: bool,
) -> Option<ToleranceArgument> {
    let absolute = check
        .clone()
        .find(|&index| is_one_of(code.at(index), table::ABSOLUTE_VALUE))?;
    let after_the_value = if is_called(code, absolute) {
        code.after(after_the_name(code, absolute))
    } else {
        absolute + 1
    };
    let upper_bounds = if is_a_guard { [">", ">="] } else { ["<", "<="] };
    let bound = if upper_bounds.contains(&code.at(after_the_value)) {
        let first = after_the_value + 1;
        first..first + 1 + usize::from(code.at(first) == "$")
    } else {
        let is_an_upper_bound = |&index: &usize| {
            is_called(code, index) && speaks_of(table::UPPER_BOUND, code.at(index))
        };
        let matcher = check.clone().find(is_an_upper_bound)?;
        let bound = arguments_of(code, matcher, check).pop()?;
        (bound.start >= after_the_value).then_some(bound)?
    };
    let is_calculated_with = matches!(
        code.at(bound.end),
        "*" | "/" | "+" | "-" | "**" | "." | "(" | "["
    );
    (!is_calculated_with).then(|| ToleranceArgument::unnamed(bound, ToleranceUnit::Absolute))
}
