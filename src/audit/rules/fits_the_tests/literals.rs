//! Literal values, and what the code around one does with it.
//!
//! This goes by the operators and keywords that most languages share, and by each language's `ValueWords`.

use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::tokens::{Code, TokenKind};
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::captures::CaptureKind;

/// A longer string is a document, and not an example.
const MAX_VALUE_BYTES: usize = 400;
const COMPARISONS: [&str; 4] = ["==", "!=", "===", "!=="];

/// The value of a number, a truth value or a string, spelled alike in every language. None for any other token.
pub fn literal(outline: &FileOutline, index: usize) -> Option<String> {
    let code = &outline.code;
    let text = code.at(index);
    if code.is(index, TokenKind::Number) {
        return Some(text.replace('_', ""));
    }
    if code.is(index, TokenKind::Word) {
        return Some(text.to_ascii_lowercase()).filter(|word| is_a_truth_value(word));
    }
    let is_a_value = code.is(index, TokenKind::Quoted)
        && text.len() <= MAX_VALUE_BYTES
        && !is_documentation(outline, index);
    is_a_value.then(|| {
        code.unquoted(index)
            .replace("\\'", "'")
            .replace("\\\"", "\"")
    })
}

pub fn is_documentation(outline: &FileOutline, index: usize) -> bool {
    let offset = outline.code.offset_of(index);
    outline
        .marks
        .around(CaptureKind::InnerDoc, offset)
        .is_some()
}

pub fn is_a_truth_value(value: &str) -> bool {
    matches!(value, "true" | "false")
}

/// Whether honest source often treats the value as a case of its own, as it does zero and the empty string.
pub fn is_a_base_case(value: &str) -> bool {
    let is_zero_or_one = value
        .parse()
        .is_ok_and(|number: f64| number == 0.0 || number == 1.0);
    value.trim().is_empty() || is_zero_or_one || is_a_truth_value(value)
}

/// The function or macro whose arguments the bracket at `open` holds.
pub fn callee(code: &Code, open: usize) -> Option<&str> {
    let is_a_macro = code.before(open, 1) == "!";
    let name = open.checked_sub(if is_a_macro { 2 } else { 1 })?;
    let is_a_keyword = !is_a_macro
        && is_one_of(
            code.at(name),
            "in if elif switch match when while return assert and or not of",
        );
    let is_a_call = code.at(open) == "(" && code.is(name, TokenKind::Word) && !is_a_keyword;
    is_a_call.then(|| code.at(name))
}

/// Whether a call of this name only gives a value its type, as `Some(1)` and `Decimal("1.50")` do. A type is known by
/// its capital letter. An error is no such type, since honest source refuses the very inputs that tests try.
pub fn is_a_wrapper(outline: &FileOutline, name: &str) -> bool {
    let words = &outline.language.value_words;
    let others = [
        words.assertions,
        words.without_test_data,
        words.searchers,
        "Err* *Error *Exception",
    ];
    let is_a_type =
        name.starts_with(char::is_uppercase) && !others.iter().any(|names| is_one_of(name, names));
    is_a_type || name == "new" || is_one_of(name, words.wrappers)
}

/// Whether the bracket at `open` only groups or wraps values, and hands them to no real function.
pub fn only_holds_values(outline: &FileOutline, open: usize) -> bool {
    callee(&outline.code, open).is_none_or(|name| is_a_wrapper(outline, name))
}

/// The tokens before and after the value or the brackets at `first`. A call's brackets begin with its name.
fn neighbours(code: &Code, first: usize) -> (&str, &str) {
    let name_tokens = match callee(code, first) {
        Some(_) if code.before(first, 2) == "new" => 2,
        Some(_) => 1,
        None => usize::from(code.before(first, 1) == "-"),
    };
    (
        code.before(first, name_tokens + 1),
        code.at(code.after(first)),
    )
}

pub fn is_compared(code: &Code, first: usize) -> bool {
    let (before, after) = neighbours(code, first);
    COMPARISONS.contains(&before) || COMPARISONS.contains(&after)
}

/// Whether something is compared with the value, looked up by it, or searched for it.
pub fn is_a_key(outline: &FileOutline, index: usize) -> bool {
    let code = &outline.code;
    let is_in_a_matched_list = code
        .brackets_around(index)
        .take(3)
        .take_while(|&open| only_holds_values(outline, open))
        .any(|open| {
            let is_a_list = code.at(open) != "{" || code.before(open, 1) == "in";
            is_a_list && is_matched(code, open)
        });
    let call = code.parent_of(index).and_then(|open| callee(code, open));
    let is_searched_for =
        call.is_some_and(|name| is_one_of(name, outline.language.value_words.searchers));
    is_matched(code, index) || is_in_a_matched_list || is_searched_for || begins_a_pair(code, index)
}

/// Whether the value or the list that begins at `first` is compared, is a case of a switch, or is a key of a table.
fn is_matched(code: &Code, first: usize) -> bool {
    let (before, after) = neighbours(code, first);
    let is_a_tables_key = after == ":" && matches!(before, "{" | ",");
    is_compared(code, first)
        || is_a_tables_key
        || matches!(before, "case" | "when" | "in")
        || matches!(after, "=>" | "->" | "in" | "|")
}

/// Whether the token is the key in `(key, value)`, `[key, value]` or `insert(key, value)`.
fn begins_a_pair(code: &Code, index: usize) -> bool {
    let Some(open) = code.parent_of(index).filter(|open| open + 1 == index) else {
        return false;
    };
    let is_an_entry = match callee(code, open) {
        Some(name) => matches!(name, "insert" | "set" | "put"),
        None => matches!(code.before(open, 1), "[" | "," | "("),
    };
    let has_two_values = code.at(index + 1) == "," && code.last_of(open) == index + 3;
    is_an_entry && has_two_values
}

/// Whether the value is returned, assigned or listed in a table as it stands, and is not a part of a calculation.
pub fn is_an_answer(outline: &FileOutline, index: usize) -> bool {
    /// A value is wrapped by no more tokens than this, as in `Ok(Some(String::from(`.
    const MAX_WRAPPING: usize = 16;
    let code = &outline.code;
    let is_a_wrapper = |name: &str| is_a_wrapper(outline, name);
    let wrapping_brackets = code
        .brackets_around(index)
        .take(MAX_WRAPPING)
        .take_while(|&open| {
            callee(code, open).map_or(!opens_a_block_or_an_index(code, open), is_a_wrapper)
        });
    let outermost = wrapping_brackets.last().unwrap_or(index);
    let wrapping_names = (1..MAX_WRAPPING)
        .map(|steps| code.before(outermost, steps))
        .take_while(|text| is_a_wrapper(text) || matches!(*text, "::" | "!" | "-"));
    let before = code.before(outermost - wrapping_names.count(), 1);

    let next = code.after(index);
    let is_calculated_with = matches!(code.at(next), "+" | "-" | "*" | "/" | "%")
        || code.at(next) == "." && !is_a_wrapper(code.at(next + 1));
    let ends_a_pair = index >= 2 && begins_a_pair(code, index - 2);
    let is_given = matches!(
        before,
        "return" | "=>" | "->" | "?" | "{" | "then" | "=" | ":"
    );
    !is_calculated_with && (is_given || ends_a_pair)
}

fn opens_a_block_or_an_index(code: &Code, open: usize) -> bool {
    let follows_a_name =
        code.is(open.wrapping_sub(1), TokenKind::Word) && code.before(open, 1) != "return";
    code.at(open) == "{" || follows_a_name
}
