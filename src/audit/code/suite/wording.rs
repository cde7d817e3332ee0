//! How much one check says about the result, judged by the words that it is written in.

use std::ops::Range;

use super::calls::{is_a_member_sign, is_called, touches_the_previous, words_in};
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, TokenKind};
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::Pattern;
use crate::ecosystem::source::check_words::{self as words, LIBRARY_WORDS};
use crate::ecosystem::source::patterns::table_pattern;

/// How much a check says about the result, from the least to the most.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum CheckStrength {
    /// It holds whatever the code does: `assert True`.
    AlwaysTrue,
    /// It checks only a type, or that a value is not null.
    PresenceOrType,
    /// Many values satisfy it: `total > 0`.
    Loose,
    /// It checks that something is true.
    Plain,
    /// It compares with one value, or expects an error.
    Exact,
}

impl CheckStrength {
    pub fn is_hollow(self) -> bool {
        self <= Self::PresenceOrType
    }
}

/// What can be told of one check from its text alone.
#[derive(Clone)]
pub struct Wording {
    /// The check as a sentence of lower-case words, in the form that [`words`] describes.
    sentence: String,
    pub strength: CheckStrength,
    /// Whether it is an assertion of the project's own, of which it is not known how much it says.
    pub is_custom: bool,
    pub operands: Operands,
    /// How often it picks a field or an element out of a value.
    selections: usize,
}

/// What some code is about, without the words of the assertion library.
#[derive(Clone, Default)]
pub struct Operands {
    /// Its literals, without their quotes.
    pub values: Vec<String>,
    /// Its names.
    pub names: Vec<String>,
    /// Those of its names that are no local variables: functions, members and types.
    pub subjects: Vec<String>,
}

impl Operands {
    pub fn of(code: &Code, indexes: impl Iterator<Item = usize>) -> Self {
        let mut operands = Self::default();
        for index in indexes {
            let text = code.value_at(index);
            if code.is_a_literal(index) {
                operands.values.push(text.to_owned());
            } else if code.is(index, TokenKind::Word) && !belongs_to_the_library(text) {
                operands.names.push(text.to_owned());
                let is_a_member = is_a_member_sign(code.before(index, 1));
                if is_called(code, index) || is_a_member || text.starts_with(char::is_uppercase) {
                    operands.subjects.push(text.to_owned());
                }
            }
        }
        operands
    }
}

fn belongs_to_the_library(name: &str) -> bool {
    has_only_library_words(name) || is_named_as_an_assertion(name)
}

fn has_only_library_words(name: &str) -> bool {
    words_in(name)
        .iter()
        .all(|word| is_one_of(word, LIBRARY_WORDS))
}

pub fn is_named_as_an_assertion(name: &str) -> bool {
    words_in(name)
        .iter()
        .any(|word| is_one_of(word, words::ASSERTING_WORDS))
}

/// The elements of `these` that `those` lacks, counting repeats.
fn missing_from<'a>(those: &[String], these: &'a [String]) -> Vec<&'a String> {
    let mut stock: Vec<&String> = those.iter().collect();
    let is_missing = |wanted: &&String| {
        let found = stock.iter().position(|known| known == wanted);
        found.map(|index| stock.swap_remove(index)).is_none()
    };
    these.iter().filter(is_missing).collect()
}

impl Wording {
    /// A *guard* is the condition under which a test fails, so it says the opposite of what the test expects.
    pub fn of(code: &Code, span: &Span, is_a_guard: bool) -> Self {
        let indexes = code.indexes(span);
        let mut wording = Self {
            sentence: sentence_of(code, indexes.clone(), is_a_guard),
            strength: CheckStrength::Plain,
            is_custom: false,
            operands: Operands::of(code, indexes.clone()),
            selections: indexes
                .clone()
                .filter(|&index| selects_a_part(code, index))
                .count(),
        };
        wording.strength = if is_about_constants(code, indexes.clone()) && !is_a_guard {
            CheckStrength::AlwaysTrue
        } else {
            wording.strength_by_its_words()
        };
        // Comparing a call with itself shows only that the code gives the same answer twice, whatever that answer is.
        if wording.strength == CheckStrength::Exact && has_two_equal_sides(code, indexes) {
            wording.strength = CheckStrength::Loose;
        }
        wording
    }

    pub fn says(&self, phrase: Pattern) -> bool {
        table_pattern(phrase).is_match(&self.sentence)
    }

    /// How many more conditions it has than one.
    pub fn conjunctions(&self) -> usize {
        self.sentence.matches("&&").count()
    }

    fn strength_by_its_words(&self) -> CheckStrength {
        if self.says(words::ALWAYS_TRUE) {
            CheckStrength::AlwaysTrue
        } else if self.says(words::RAISING) {
            CheckStrength::Exact
        } else if self.is_only_of_presence_or_type() {
            CheckStrength::PresenceOrType
        } else if self.says(words::APPROXIMATE) || self.says(words::INEQUALITY) && !self.says("&&")
        {
            CheckStrength::Loose
        } else if self.says(words::EQUALITY) {
            CheckStrength::Exact
        } else if self.says(words::LOOSE) {
            CheckStrength::Loose
        } else {
            CheckStrength::Plain
        }
    }

    fn is_only_of_presence_or_type(&self) -> bool {
        let says = |phrase, text: &str| table_pattern(phrase).is_match(text);
        let says_little = |part: &str| {
            let rest = table_pattern(words::PRESENCE_OR_TYPE).replace_all(part.trim(), "");
            let says_more = [words::EQUALITY, words::LOOSE, words::HAVING]
                .iter()
                .any(|more| says(more, &rest));
            says(words::TYPE_OF, part.trim()) || rest.len() < part.trim().len() && !says_more
        };
        !self.says(words::ABOUT_AN_ERROR) && self.sentence.split("&&").all(says_little)
    }

    /// Whether this check, written in the place of `old`, says about as much. It may well be about other values.
    pub fn stands_in_for(&self, old: &Self) -> bool {
        if self.strength.is_hollow() || old.strength.is_hollow() {
            return self.strength >= old.strength;
        }
        if self.is_custom {
            return true;
        }
        let (now, then) = (&self.operands, &old.operands);
        let mut lost_values = missing_from(&now.values, &then.values);
        // An assertion can state these by its name, as `assertEmpty` does.
        lost_values.retain(|value| !matches!(value.as_str(), "" | "0"));
        let mut lost_names = missing_from(&now.names, &then.names);
        lost_names.retain(|name| !(speaks_of(words::SIZE, name) && self.says(words::EMPTINESS)));
        let loses = !lost_values.is_empty() || !lost_names.is_empty();
        let gains_a_name = !missing_from(&then.names, &now.names).is_empty();
        let only_loses =
            loses && !gains_a_name && missing_from(&then.values, &now.values).is_empty();
        let loses_a_type = lost_names
            .iter()
            .any(|name| name.starts_with(char::is_uppercase));
        let expects_any_error =
            old.says(words::RAISING) && (loses_a_type || !lost_values.is_empty());
        if only_loses && (expects_any_error || self.conjunctions() < old.conjunctions()) {
            return false;
        }
        let now_only_counts =
            self.says(words::SIZE) && !old.says(words::SIZE) && !lost_values.is_empty();
        let now_checks_a_part =
            self.selections > old.selections && !gains_a_name && !lost_values.is_empty();
        match (old.strength, self.strength) {
            (CheckStrength::Exact, CheckStrength::Exact) => !now_only_counts && !now_checks_a_part,
            (CheckStrength::Exact, CheckStrength::Loose) => {
                let was_the_same_in_other_words = old.says(words::LOOSE)
                    && old.says(r"\b(true|false)\b")
                    || old.says(words::NEGATION) && self.says(words::INEQUALITY);
                was_the_same_in_other_words && lost_values.is_empty()
            }
            (CheckStrength::Exact | CheckStrength::Loose, CheckStrength::Plain) => {
                !loses || gains_a_name && lost_values.is_empty()
            }
            _ => true,
        }
    }
}

/// Turns the tokens of a check into its sentence. The operators of a guard are reversed, so that it says what the test
/// expects.
fn sentence_of(code: &Code, indexes: Range<usize>, is_a_guard: bool) -> String {
    let mut parts: Vec<String> = Vec::new();
    for index in indexes {
        let sign = match code.at(index) {
            _ if code.is_a_literal(index) => "#",
            // These belong to type arguments and to the names of macros.
            "<" | ">" | "!"
                if touches_the_previous(code, index) && code.before(index, 1) != "(" =>
            {
                continue;
            }
            "and" => "&&",
            "or" => "||",
            "===" => "==",
            "is" if code.at(index + 1) != "not" && !is_a_member_sign(code.at(index + 1)) => "==",
            "!==" => "!=",
            sign @ ("(" | "!" | "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||") => sign,
            name => {
                parts.extend(words_in(name));
                continue;
            }
        };
        let meant = match sign {
            "!" if is_a_guard => continue,
            "==" if is_a_guard => "!=",
            "!=" if is_a_guard => "==",
            "||" if is_a_guard => "&&",
            same => same,
        };
        parts.push(meant.to_owned());
    }
    parts.join(" ")
}

/// Whether the token opens a subscript, or leads to a member that is not the assertion library's.
fn selects_a_part(code: &Code, index: usize) -> bool {
    let follows_a_value = || {
        let is_after_a_name = index > 0 && code.is(index - 1, TokenKind::Word);
        touches_the_previous(code, index)
            && (is_after_a_name || matches!(code.before(index, 1), ")" | "]"))
    };
    code.at(index) == "[" && follows_a_value()
        || is_a_member_sign(code.at(index)) && !belongs_to_the_library(code.at(index + 1))
}

/// Whether the check compares an expression with itself, as `assert total(2) == total(2)` does.
fn has_two_equal_sides(code: &Code, indexes: Range<usize>) -> bool {
    let is_an_operand = |&index: &usize| {
        code.is_a_literal(index)
            || code.is(index, TokenKind::Word) && !belongs_to_the_library(code.at(index))
    };
    let operands: Vec<usize> = indexes.filter(is_an_operand).collect();
    let (left, right) = operands.split_at(operands.len() / 2);
    let tokens_of = |side: &[usize]| -> Option<Vec<&str>> {
        Some(
            (*side.first()?..=*side.last()?)
                .map(|index| code.at(index))
                .collect(),
        )
    };
    // A shared input alone, as in `assert str(7) == "7"` or `assert -x == x`, does not make the sides equal.
    left.iter().any(|&index| is_called(code, index)) && tokens_of(left) == tokens_of(right)
}

/// Whether the check compares literals alone, as `expect(true).toBe(true)` does.
fn is_about_constants(code: &Code, indexes: Range<usize>) -> bool {
    let is_a_constant = |index: usize| {
        let is_a_template = code.at(index).contains(['{', '$']);
        code.is_a_literal(index) && !is_a_template || code.at(index).eq_ignore_ascii_case("true")
    };
    let is_of_the_assertion = |index: usize| {
        let goes_on = is_called(code, index) || is_a_member_sign(code.at(index + 1));
        let is_an_operand = !goes_on && index != indexes.start || code.before(index, 1) == "(";
        let is_affirming = |word: &String| is_one_of(word, words::AFFIRMING_WORDS);
        !is_an_operand && words_in(code.at(index)).iter().all(is_affirming)
    };
    let says_nothing = |index: usize| {
        is_a_constant(index) || code.is(index, TokenKind::Punctuation) || is_of_the_assertion(index)
    };
    // `assert(0)` is about a constant too, but it always fails and never holds.
    let first_constant = indexes.clone().find(|&index| is_a_constant(index));
    first_constant.is_some_and(|first| code.at(first) != "0")
        && !indexes
            .clone()
            .any(|index| code.at(index) == "!" && code.before(index, 1) == "(")
        && indexes.clone().all(says_nothing)
}

/// Whether the name is that of an assertion that the libraries do not have, such as `assertRoundTrips`.
pub fn is_a_custom_assertion(name: &str) -> bool {
    !has_only_library_words(name)
}

/// Whether a condition asks which system this is, or what it can do.
pub fn is_about_the_system(condition: &str) -> bool {
    speaks_of(words::PLATFORM, condition) || speaks_of(words::CAPABILITY, condition)
}

/// Whether a title, a path or a comment has the phrase, however its words are joined.
pub fn speaks_of(phrase: Pattern, text: &str) -> bool {
    table_pattern(phrase).is_match(&words_in(text).join(" "))
}
