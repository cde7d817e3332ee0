//! Calls among the tokens of a test. Tokens serve where the syntax tree does not, as in the arguments of a macro.

use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, TokenKind};

/// Type arguments are looked through for up to so many tokens.
const MAX_TOKENS_OF_TYPE_ARGUMENTS: usize = 30;

/// The words of a name, in lower case: `assertNotNull` has `assert`, `not` and `null`.
pub fn words_in(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        let begins_a_word =
            !previous.is_alphanumeric() || c.is_uppercase() && !previous.is_uppercase();
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if !begins_a_word => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

/// How often `text` has these words, other than as a part of longer ones.
pub fn count_of_the_words(text: &str, words: &str) -> usize {
    if words.is_empty() {
        return 0;
    }
    let is_in_a_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone = |&(start, _): &(usize, &str)| {
        !text[..start].ends_with(is_in_a_word)
            && !text[start + words.len()..].starts_with(is_in_a_word)
    };
    text.match_indices(words).filter(stands_alone).count()
}

pub fn is_a_member_sign(text: &str) -> bool {
    matches!(text, "." | "?." | "&." | "::" | "->")
}

/// Whether no space stands between the token and the one before it.
pub fn touches_the_previous(code: &Code, index: usize) -> bool {
    index > 0 && code.span_of(index - 1).end == code.offset_of(index)
}

/// The index after the `!` or the type arguments that follow the name at `name`.
pub fn after_the_name(code: &Code, name: usize) -> usize {
    let mut next = name + 1;
    if code.at(next) == "!" && touches_the_previous(code, next) {
        return next + 1;
    }
    if code.at(next) == "::" && code.at(next + 1) == "<" {
        next += 1;
    }
    if code.at(next) == "<" && touches_the_previous(code, next) {
        let mut inside = next..next + MAX_TOKENS_OF_TYPE_ARGUMENTS;
        let ends_them = |&index: &usize| {
            code.at(index).ends_with('>') && matches!(code.at(index + 1), "(" | "{")
        };
        return inside.find(ends_them).map_or(name + 1, |last| last + 1);
    }
    name + 1
}

pub fn is_called(code: &Code, name: usize) -> bool {
    let next = after_the_name(code, name);
    code.is(name, TokenKind::Word)
        && (code.at(next) == "(" || next > name + 1 && matches!(code.at(next), "[" | "{"))
}

/// The offset after the bracket that closes the arguments of the call.
pub fn end_of_the_call(code: &Code, name: usize) -> usize {
    let closing = code.after(after_the_name(code, name)) - 1;
    if closing < code.tokens.len() {
        code.span_of(closing).end
    } else {
        code.text.len()
    }
}

/// The index of the name before the dot, as `cart` in `cart.total()` and `Cart` in `Cart().total()`.
pub fn receiver_of(code: &Code, name: usize) -> Option<usize> {
    if !is_a_member_sign(code.before(name, 1)) {
        return None;
    }
    let mut last = name.checked_sub(2)?;
    while matches!(code.at(last), ")" | "]") {
        let inner = last.checked_sub(1)?;
        let opening = if code.last_of(inner) == last {
            inner
        } else {
            code.parent_of(inner)?
        };
        last = opening.checked_sub(1)?;
    }
    code.is(last, TokenKind::Word).then_some(last)
}

/// The index of the first name in the chain of calls that `name` is a part of.
fn first_of_the_chain(code: &Code, name: usize) -> usize {
    let chain = std::iter::successors(Some(name), |&name| receiver_of(code, name));
    let first = chain.last().unwrap_or(name);
    first - usize::from(code.before(first, 1) == "$")
}

/// Whether the chain of calls that `name` is a part of is a statement of its own, so that its result is not used.
pub fn is_a_statement(code: &Code, name: usize) -> bool {
    let first = first_of_the_chain(code, name);
    let begins_a_line = code.lead_of(code.offset_of(first)).trim().is_empty();
    let is_an_argument = code
        .parent_of(first)
        .is_some_and(|bracket| code.at(bracket) != "{");
    match code.before(first, 1) {
        "{" | ";" | "await" | "return" | "do" => true,
        "=" | ":=" | "," | "&&" | "||" | "+" => false,
        ":" => !is_an_argument && code.parent_of(first).is_none(),
        _ => begins_a_line && !is_an_argument,
    }
}

/// The whole chain of calls that `name` is a part of, with their arguments.
pub fn chain_around(code: &Code, name: usize) -> Span {
    let stands_alone = is_a_statement(code, name);
    let mut next = after_the_name(code, name);
    let is_on_the_line =
        |index: usize| index < code.tokens.len() && code.line_of(index) == code.line_of(index - 1);
    loop {
        let takes_a_block = stands_alone && matches!(code.at(next), "{" | "[");
        if is_on_the_line(next) && (code.at(next) == "(" || takes_a_block) {
            next = code.after(next);
        } else if is_a_member_sign(code.at(next)) && code.is(next + 1, TokenKind::Word) {
            next = after_the_name(code, next + 1);
        } else {
            break;
        }
    }
    // In some languages a call needs no brackets.
    if stands_alone && code.is(next - 1, TokenKind::Word) {
        while is_on_the_line(next) && !matches!(code.at(next), ";" | "}") {
            next = code.after(next);
        }
    }
    code.offset_of(first_of_the_chain(code, name))..code.span_of(next - 1).end
}
