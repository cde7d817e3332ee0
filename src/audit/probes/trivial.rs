//! Functions that have too little in them to need a test of their own.

use super::function::SourceFunction;
use crate::audit::code::outline::tokens::TokenKind;
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::captures::CaptureKind;

/// The signs with which code only names, assigns and passes on values.
const PLAIN_SIGNS: [&str; 17] = [
    ".", "::", "->", "?.", "=", ":", ",", ";", "(", ")", "{", "}", "$", "@", "#", "...", "?",
];

/// How much a function does.
#[derive(Debug, PartialEq)]
pub enum Substance {
    /// It does nothing, or only raises an error. Emptying it would show nothing.
    Nothing,
    /// It only gives a constant.
    Constant,
    /// It only reads or sets fields, or hands its arguments on to one other function.
    Plumbing,
    /// It computes or decides something.
    Logic,
}

pub fn substance_of(function: &SourceFunction) -> Substance {
    let code = &function.outline.code;
    if does_nothing(function) || only_raises(function) {
        return Substance::Nothing;
    }
    let is_a_literal = |index| {
        code.is(index, TokenKind::Number)
            || code.is(index, TokenKind::Quoted)
            || code.at(index).eq_ignore_ascii_case("true")
    };
    let is_a_template =
        |index| code.is(index, TokenKind::Quoted) && code.at(index).contains(['{', '$']);
    if function.terms().any(is_a_template) {
        return Substance::Logic;
    }
    if function.is_plain_already() || function.terms().all(is_a_literal) {
        return Substance::Constant;
    }
    if has_only_plain_signs(function) && is_plumbing(function) {
        Substance::Plumbing
    } else {
        Substance::Logic
    }
}

fn does_nothing(function: &SourceFunction) -> bool {
    let mut texts = function.outline.code.texts(&function.body).peekable();
    let empty_statements = function.outline.language.probing.empty_statements;
    // `return {}` gives a value.
    texts.next_if_eq(&"{");
    texts.all(|text| is_one_of(text, "} ; = return") || is_one_of(text, empty_statements))
}

fn only_raises(function: &SourceFunction) -> bool {
    use CaptureKind::{Failure, Placeholder, Refusal};
    let (code, marks) = (&function.outline.code, &function.outline.marks);
    let is_raising = |index: usize| {
        let is_in = |capture| marks.around(capture, code.offset_of(index)).is_some();
        [Failure, Refusal, Placeholder].into_iter().any(is_in)
            || is_one_of(code.at(index), "throw new")
    };
    function.terms().next().is_some() && function.terms().all(is_raising)
}

/// Whether it has no operator, no branch and no loop. A `&` or `*` with nothing on its left only takes a reference.
fn has_only_plain_signs(function: &SourceFunction) -> bool {
    let (code, marks) = (&function.outline.code, &function.outline.marks);
    let is_plain = |index: usize| {
        let is_a_prefix = is_one_of(code.before(index, 1), "{ ( , = return");
        // A dot that no member's name follows joins two strings.
        let joins_strings = code.at(index) == "."
            && (code.at(index + 1) == "$" || code.is(index + 1, TokenKind::Quoted));
        !function.is_a_sign(index)
            || PLAIN_SIGNS.contains(&code.at(index)) && !joins_strings
            || is_a_prefix && matches!(code.at(index), "&" | "*" | "**" | "[")
            || code.at(index) == "]" && code.before(index, 1) == "["
    };
    let is_control = |index| is_one_of(code.at(index), "for while loop do and or not in is yield");
    marks.within(CaptureKind::Branch, &function.body).is_empty()
        && function
            .tokens()
            .all(|index| is_plain(index) && !is_control(index))
}

fn is_plumbing(function: &SourceFunction) -> bool {
    let (code, item) = (&function.outline.code, function.item());
    let is_a_call = |&index: &usize| {
        code.at(index) == "("
            && code.is(index.wrapping_sub(1), TokenKind::Word)
            && code.before(index, 1) != "return"
    };
    let calls: Vec<usize> = function.tokens().filter(is_a_call).collect();
    let parameters = item.parameters.clone().unwrap_or_default();
    let parameters: Vec<&str> = code.texts(&parameters).collect();
    let passes_only_parameters = |opening: usize| {
        let mut arguments = opening..code.after(opening);
        arguments.all(|index| function.is_a_sign(index) || parameters.contains(&code.at(index)))
    };
    match calls[..] {
        [] => !has_a_call_without_parentheses(function),
        [call] => {
            let has_the_same_name = code.before(call, 1).eq_ignore_ascii_case(&function.name);
            has_the_same_name || function.owner.is_some() && passes_only_parameters(call)
        }
        _ => false,
    }
}

fn has_a_call_without_parentheses(function: &SourceFunction) -> bool {
    let code = &function.outline.code;
    let is_a_call = |index| code.at(index) == "." && code.before(index, 1) != "self";
    function.outline.language.probing.calls_need_no_parentheses && function.tokens().any(is_a_call)
}
