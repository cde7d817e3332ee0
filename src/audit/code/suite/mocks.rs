//! Finding the checks that only read back what a test's own mock was told to return.

use std::collections::HashSet;

use super::calls::{is_called, receiver_of};
use super::unit::TestUnit;
use super::wording::Operands;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::TokenKind;
use crate::ecosystem::source::captures::CaptureKind;

/// A function that a test replaces, and then calls itself.
pub struct MockedCall {
    pub function: String,
    /// The index of the function's name in the call.
    index: usize,
    /// The variable that takes the result.
    result: Option<String>,
}

fn names_in(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let names = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    names.filter(|name| !name.is_empty())
}

pub fn mocked_calls(test: &TestUnit) -> Vec<MockedCall> {
    let (outline, code) = (&test.outline, &test.outline.code);
    let mut calls = Vec::new();
    let mut previous_end = test.span.start;
    for mock in test.marks(CaptureKind::MockedName) {
        let mut path = names_in(outline.text(mock)).rev();
        let Some(function) = path.next().map(|name| name.trim_start_matches("expect_")) else {
            continue;
        };
        let owners = outline
            .marks
            .within(CaptureKind::MockedOwner, &(previous_end..mock.start));
        let named_owner = owners
            .last()
            .and_then(|owner| names_in(outline.text(owner)).next_back());
        let owner = named_owner.or(path.next());
        previous_end = mock.end;
        // The owner must be the same, since a function often hands on to a mocked one of its own name.
        let calls_it = |&index: &usize| {
            let receiver = receiver_of(code, index).map(|receiver| code.at(receiver));
            let has_the_owner = match owner.zip(receiver) {
                Some((owner, receiver)) => owner.eq_ignore_ascii_case(receiver),
                None => owner.is_none() && receiver.is_none() && is_called(code, index),
            };
            let is_the_mock_itself = code.at(index + 1) == "="
                || outline
                    .marks
                    .around(CaptureKind::MockedName, code.offset_of(index))
                    .is_some();
            code.at(index) == function
                && code.offset_of(index) >= mock.end
                && has_the_owner
                && !is_the_mock_itself
        };
        calls.extend(
            test.tokens
                .iter()
                .copied()
                .filter(calls_it)
                .map(|index| MockedCall {
                    function: function.to_owned(),
                    index,
                    result: variable_that_takes(test, index),
                }),
        );
    }
    calls
}

fn variable_that_takes(test: &TestUnit, call: usize) -> Option<String> {
    let code = &test.outline.code;
    let mut on_its_line =
        code.indexes(&(code.line_around(code.offset_of(call)).start..code.offset_of(call)));
    let sign = on_its_line.rfind(|&index| matches!(code.at(index), "=" | ":="))?;
    let goes_through_a_call = code.parent_of(sign) != code.parent_of(call);
    let name = sign
        .checked_sub(1)
        .filter(|&name| code.is(name, TokenKind::Word));
    name.filter(|_| !goes_through_a_call)
        .map(|name| code.at(name).to_owned())
}

/// The mocked call that the check at `span` is about, if it is about that and no other code.
pub fn read_back_by<'a>(
    span: &Span,
    test: &TestUnit,
    calls: &'a [MockedCall],
) -> Option<&'a MockedCall> {
    let code = &test.outline.code;
    let indexes = code.indexes(span);
    let is_used = |call: &&MockedCall| {
        let names_the_result = |result: &String| code.texts(span).any(|text| text == result);
        indexes.contains(&call.index) || call.result.as_ref().is_some_and(names_the_result)
    };
    let call = calls.iter().find(is_used)?;
    // What makes the mock's arguments, or builds a value, does not count as other code.
    let arguments = call.index..code.after(call.index + 1);
    let others = indexes
        .clone()
        .filter(|index| !arguments.contains(index) && is_called(code, *index));
    let called: HashSet<String> = Operands::of(code, others).names.into_iter().collect();
    called
        .iter()
        .all(|name| name.starts_with(char::is_uppercase))
        .then_some(call)
}
