//! The literals of one test, and which of them are its inputs and which its expected results.
//!
//! In `assert total(2, 3) == 5`, the inputs are 2 and 3, and the expected result is 5.

use std::collections::HashSet;

use super::literals::{callee, is_a_wrapper, is_compared, literal, only_holds_values};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::Code;
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::captures::CaptureKind;

/// A test checks a call's result within so many lines of the call.
const NEARBY_LINES: usize = 3;

/// Brackets that hold more tokens than this hold a whole test or a whole table, and not one example.
pub const MAX_EXAMPLE_TOKENS: usize = 120;

/// An example's arguments, and what it expects.
pub type ArgumentsAndResult = (Vec<String>, Vec<String>);

pub struct TestValue {
    index: usize,
    pub text: String,
    /// Whether an assertion holds it as the right answer.
    is_expected: bool,
}

/// The literals that one test uses as data, and not as a title or a message.
pub struct TestValues<'a> {
    outline: &'a FileOutline,
    own_functions: &'a HashSet<String>,
    /// In the order of the text.
    pub values: Vec<TestValue>,
}

impl<'a> TestValues<'a> {
    pub fn new(outline: &'a FileOutline, span: &Span, own_functions: &'a HashSet<String>) -> Self {
        let mut test = Self {
            outline,
            own_functions,
            values: Vec::new(),
        };
        let indexes = outline.code.indexes(span);
        test.values = indexes.filter_map(|index| test.value_at(index)).collect();
        test
    }

    /// Whether `name` is one of the test framework's `names`, and not a function of the source that is called the same.
    fn is_the_frameworks(&self, name: &str, names: &str) -> bool {
        let compares = is_one_of(name, self.outline.language.value_words.equality_assertions);
        is_one_of(name, names) && (compares || !self.own_functions.contains(name))
    }

    fn value_at(&self, index: usize) -> Option<TestValue> {
        let (code, words) = (&self.outline.code, &self.outline.language.value_words);
        let text = literal(self.outline, index)?;
        let is_a_block = |open| code.at(open) == "{" && matches!(code.before(open, 1), ")" | "=>");
        let brackets = || {
            code.brackets_around(index)
                .take_while(|&open| !is_a_block(open))
        };
        let is_a_real_call =
            |name: &&str| !is_a_wrapper(self.outline, name) || self.own_functions.contains(*name);
        // A call may have no brackets, as in `it "adds" do` and `assert_equal 5, sum`.
        let called = brackets()
            .find_map(|open| callee(code, open).filter(is_a_real_call))
            .unwrap_or_else(|| code.before(brackets().last().unwrap_or(index), 1));
        if self.is_the_frameworks(called, words.without_test_data) {
            return None;
        }
        let in_lists = brackets().take_while(|&open| only_holds_values(self.outline, open));
        let whole = in_lists
            .filter(|&open| code.at(open) != "(" || is_compared(code, open))
            .last()
            .unwrap_or(index);
        let is_named_so = matches!(code.before(whole, 1), "=" | ":" | ":=")
            && is_one_of(code.before(whole, 2), "want* expect*");
        let is_expected = is_compared(code, index)
            || is_compared(code, whole)
            || is_named_so
            || self.is_the_frameworks(called, words.assertions);
        Some(TestValue {
            index,
            text,
            is_expected,
        })
    }

    fn between(&self, first: usize, last: usize) -> &[TestValue] {
        let from = self.values.partition_point(|value| value.index < first);
        let to = self.values.partition_point(|value| value.index <= last);
        &self.values[from..to.max(from)]
    }

    /// The example that a call gives, with what the nearest check of its result expects.
    pub fn call_at(&self, open: usize) -> Option<ArgumentsAndResult> {
        let (code, words) = (&self.outline.code, &self.outline.language.value_words);
        callee(code, open).filter(|name| !self.is_the_frameworks(name, words.assertions))?;
        let close = code.last_of(open);
        let assertion = self
            .outline
            .marks
            .around(CaptureKind::Assertion, code.offset_of(open));
        let line_start = code.index_from(code.line_around(code.offset_of(open)).start);
        let nearby = match assertion.map(|span| code.indexes(span)) {
            Some(tokens) => self.between(tokens.start, tokens.end.saturating_sub(1)),
            None => self.between(line_start, close + MAX_EXAMPLE_TOKENS),
        };
        let mut expected: Vec<&TestValue> = nearby
            .iter()
            .filter(|value| value.is_expected && !(open..close).contains(&value.index))
            .collect();
        if assertion.is_none() {
            let line = code.line_of(expected.first()?.index);
            expected.retain(|value| code.line_of(value.index) == line);
            if line > code.line_of(close) + NEARBY_LINES {
                return None;
            }
        }
        Some((texts(self.between(open, close)), texts(expected)))
    }

    /// The examples that the brackets give if they are a row of cases, whose last entry is the result. The first entry
    /// may be the row's title, so there is also an example without it.
    pub fn rows_at(&self, open: usize) -> Vec<ArgumentsAndResult> {
        let code = &self.outline.code;
        let (close, commas) = (code.last_of(open), commas_in(code, open));
        let Some(&last_comma) = commas.last() else {
            return Vec::new();
        };
        let expected = texts(self.between(last_comma, close));
        let after_the_title = commas.first().filter(|_| commas.len() > 1);
        [Some(&open), after_the_title]
            .into_iter()
            .flatten()
            .map(|&first| (texts(self.between(first, last_comma)), expected.clone()))
            .filter(|(arguments, expected)| !arguments.is_empty() && !expected.is_empty())
            .collect()
    }
}

/// The commas that separate the entries of the brackets at `open`.
fn commas_in(code: &Code, open: usize) -> Vec<usize> {
    let before_the_last_token = open..code.last_of(open) - 1;
    before_the_last_token
        .filter(|&index| code.at(index) == "," && code.parent_of(index) == Some(open))
        .collect()
}

fn texts<'a>(values: impl IntoIterator<Item = &'a TestValue>) -> Vec<String> {
    values.into_iter().map(|value| value.text.clone()).collect()
}
