//! The parts of a test that never run, although no `return` or false condition stands before them.
//!
//! ```text
//! def test_total():
//!     def check():
//!         assert total(2, 3) == 5     # Nothing calls `check`.
//!     for a, b, want in []:
//!         assert total(a, b) == want  # The list has no cases.
//! ```
//!
//! Code counts as dead only if the test's own text proves it. For example, a function that is merely mentioned may be
//! called by whatever it is given to.

use super::calls::{count_of_the_words, is_a_member_sign, is_called};
use super::unit::TestUnit;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, TokenKind};
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::check_words::EMPTY_COLLECTION;
use crate::ecosystem::source::patterns::table_pattern;

/// An empty collection, with the type of its elements, is written in no more tokens than this.
const MAX_TOKENS_OF_AN_EMPTY_COLLECTION: usize = 400;

/// The functions inside the test that nothing else in it names, each from its name to its end.
pub fn uncalled_functions(test: &TestUnit) -> Vec<Span> {
    if !test.is_a_test() {
        return Vec::new();
    }
    let code = &test.outline.code;
    let is_uncalled = |function: &&Span| {
        let name = code.at(code.index_from(function.start));
        // A leading underscore says that the function is unused on purpose, as when it only has to compile.
        !name.starts_with('_') && mentions(code, name, function) == mentions(code, name, &test.span)
    };
    let functions = test.marks(CaptureKind::LocalFunction);
    functions.filter(is_uncalled).cloned().collect()
}

/// The bodies of the test's loops that run over an empty collection.
pub fn empty_loops(test: &TestUnit) -> Vec<Span> {
    if !test.is_a_test() {
        return Vec::new();
    }
    let (code, marks) = (&test.outline.code, &test.outline.marks);
    let body_if_empty = |cases: &Span| {
        let whole_loop = marks.around(CaptureKind::CaseLoop, cases.start)?;
        let is_empty = is_an_empty_collection(code, cases)
            || is_a_variable_that_stays_empty(cases, whole_loop, test);
        (is_empty && test.span.contains(&whole_loop.start)).then_some(cases.end..whole_loop.end)
    };
    test.marks(CaptureKind::Cases)
        .filter_map(body_if_empty)
        .collect()
}

fn is_an_empty_collection(code: &Code, span: &Span) -> bool {
    code.indexes(span).len() <= MAX_TOKENS_OF_AN_EMPTY_COLLECTION
        && table_pattern(EMPTY_COLLECTION).is_match(&code.texts(span).collect::<String>())
}

/// Whether `cases` is a variable that the test sets to an empty collection, and that nothing can fill before the loop.
fn is_a_variable_that_stays_empty(cases: &Span, whole_loop: &Span, test: &TestUnit) -> bool {
    let code = &test.outline.code;
    let (["$" | "&", name] | [name]) = code.texts(cases).take(3).collect::<Vec<_>>()[..] else {
        return false;
    };
    let value = test
        .definitions
        .visible(name, cases.start, &test.span, &test.outline);
    let Some(value) =
        value.filter(|value| test.owns(value.start) && is_an_empty_collection(code, value))
    else {
        return false;
    };
    let mut before_the_value = code.indexes(&(test.span.start..value.start));
    let Some(variable) =
        before_the_value.rfind(|&index| code.is(index, TokenKind::Word) && code.at(index) == name)
    else {
        return false;
    };
    // The test may only be resetting a variable from outside, which any call can then fill.
    let is_declared_here = code.at(variable + 1) == ":="
        || matches!(code.before(variable, 1), "let" | "const" | "var" | "val");
    let calls_something_first = code
        .indexes(&(value.end..whole_loop.start))
        .any(|index| is_called(code, index));
    let is_only_set_and_looped_over = mentions(code, name, &test.span) == 2;
    is_only_set_and_looped_over
        && !is_a_member_sign(code.before(variable, 1))
        && (is_declared_here || !calls_something_first)
}

/// How often the name stands in `span`. Strings count too, since they can hold code.
fn mentions(code: &Code, name: &str, span: &Span) -> usize {
    count_of_the_words(&code.uncommented()[span.clone()], name)
}
