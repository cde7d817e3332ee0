//! Finds secrets by the name before them, in assignments, JSON members, headers, flags and XML.
//!
//! The difficulty is that code and error messages use the same names. `token=q7Zk2mPx9w` must be
//! redacted, while `token = get_token()` and `Unexpected token: 'continue'` must stay.

use std::ops::Range;

use super::link::{
    BLANKS, JUDGED_BYTES, Link, after_quote, delimited_value, link_after, without_wrapper,
};
use super::names::{self, Strength};
use super::span::{SecretSpan, marker};
use super::spelling::{
    has_digit, has_letter_and_digit, is_one_of, is_upper_case, looks_random, words,
};
use super::values;
use crate::model::text;

const MIN_CHARS: usize = 8;
/// The shortest secret under a strong name, if it mixes letters and digits.
const MIN_MIXED_CHARS: usize = 6;
/// The shortest secret under a weak name.
const MIN_RANDOM_CHARS: usize = 16;
const CLOSERS: [char; 5] = [',', ';', ')', ']', '}'];

/// Adds the secrets that follow `names` to `hits`. `names` are ranges of `text`, in order. Names
/// that are weaker than `weakest` are ignored.
pub fn find(text: &str, names: Vec<Range<usize>>, weakest: Strength, hits: &mut Vec<SecretSpan>) {
    let mut from = 0;
    for name in names {
        // A name inside the previous name or secret is skipped, which keeps the search linear.
        if name.end > from {
            let hit = secret_after(text, name.clone(), weakest);
            from = hit.as_ref().map_or(name.end, |hit| hit.secret.end);
            hits.extend(hit);
        }
    }
}

/// Returns the secret that follows the name at `name_range`, if there is one.
fn secret_after(text: &str, name_range: Range<usize>, weakest: Strength) -> Option<SecretSpan> {
    let (before, name) = (&text[..name_range.start], &text[name_range.clone()]);
    let (link, rest) = link_after(before, name, &text[name_range.end..])?;
    let rest = without_wrapper(rest);
    let start = text.len() - rest.len();
    // Most names in a log are followed by a word that is too short to be a secret. This rules those
    // out cheaply.
    let shortest = if link == Link::Loose {
        MIN_RANDOM_CHARS
    } else {
        MIN_MIXED_CHARS
    };
    if !rest.starts_with(['"', '\'', '\\', 'b'])
        && link != Link::Element
        && text::head(rest, shortest).contains([' ', '\n'])
    {
        return None;
    }
    let is_api_key =
        text::tail(before, 4).eq_ignore_ascii_case("api ") && name.eq_ignore_ascii_case("key");
    let mut strength = if is_api_key {
        Strength::Strong
    } else {
        names::strength(name)?
    };
    if link == Link::Equals && name == "--token" {
        strength = Strength::Strong;
    }
    if link == Link::Loose {
        // Prose and code are full of these names, so without an operator even a strong name counts
        // as weak.
        if strength == Strength::Weak {
            return None;
        }
        strength = Strength::Weak;
    }
    if strength < weakest {
        return None;
    }
    let value = match delimited_value(rest, link) {
        Some(value) if is_secret_literal(&rest[value.clone()], strength, name) => value,
        Some(_) => return None,
        None => bare_secret(rest, link, strength, before, name)?,
    };
    // In `duplicate key: UUID`, the value identifies a database row.
    if link == Link::Colon && name == "key" && values::is_uuid(&rest[value.clone()]) {
        return None;
    }
    if strength == Strength::Weak
        && is_key_of_a_lookup(before, name, &rest[value.clone()], &rest[value.end..])
    {
        return None;
    }
    let secret = start + value.start..start + value.end;
    Some(SecretSpan {
        context: name_range.start..secret.end,
        secret,
        replacement: marker("secret"),
    })
}

/// True if `value` is the key of a map or a cache, as in `cache key: …` or `KeyError: key=…`,
/// rather than a credential.
fn is_key_of_a_lookup(before: &str, name: &str, value: &str, after: &str) -> bool {
    const LOOKUPS: [&str; 8] = [
        "keyerror",
        "not found",
        "no such",
        "nosuchkey",
        "missing",
        "duplicate",
        "already exists",
        "does not exist",
    ];
    if !["key", "Key"].contains(&name) || before.ends_with(['?', '&']) {
        return false;
    }
    let line_before = text::tail(before, JUDGED_BYTES)
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let line_after = text::head(after, JUDGED_BYTES)
        .split('\n')
        .next()
        .unwrap_or_default();
    let word_before = line_before
        .strip_suffix(' ')
        .and_then(|line| line.rsplit(|c: char| !c.is_alphabetic()).next());
    if let Some(is_secret) = word_before.and_then(names::makes_a_key_secret) {
        return !is_secret;
    }
    let line = format!("{line_before}{line_after}").to_ascii_lowercase();
    let is_id = values::is_uuid(value) || value.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id && LOOKUPS.iter().any(|words| line.contains(words))
}

/// True if the key `name` of a JSON object shows that its `value` is a secret.
pub fn is_secret_member(name: &str, value: &str) -> bool {
    names::strength(name).is_some_and(|strength| is_secret_literal(value, strength, name))
}

/// Decides whether a value is a secret, once it is known to be data and not code.
fn is_secret_literal(value: &str, strength: Strength, name: &str) -> bool {
    if values::is_placeholder(value) {
        return false;
    }
    let value = text::head(value, JUDGED_BYTES);
    let is_mixed = has_letter_and_digit(value);
    let shortest = match strength {
        Strength::Weak => MIN_RANDOM_CHARS,
        Strength::Strong if is_mixed => MIN_MIXED_CHARS,
        Strength::Strong | Strength::Ambiguous => MIN_CHARS,
    };
    if value.chars().count() < shortest || values::is_location(value) || values::is_timestamp(value)
    {
        return false;
    }
    let is_one_word = !value.contains(char::is_whitespace);
    if is_one_word && looks_random(value) {
        return strength > Strength::Weak
            || value
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~%!#$@^&*".contains(&byte));
    }
    if values::is_message(value)
        || values::is_type(value)
        || values::is_phrase(value) && !is_upper_case(name)
    {
        return false;
    }
    match strength {
        // A variable such as `STRIPE_KEY` is more likely to hold a secret than a bare `key`.
        Strength::Weak => {
            is_upper_case(name)
                && name.contains('_')
                && is_one_word
                && is_mixed
                && !values::is_identifier(value)
                && !value.contains('.')
        }
        Strength::Ambiguous => {
            is_one_word && is_chosen_token(value, is_mixed && !values::is_numbered_name(value))
        }
        Strength::Strong => true,
    }
}

/// True if the value of a `token` is a credential although it consists of words. Most such values
/// are tokens that a lexer read.
fn is_chosen_token(value: &str, is_mixed: bool) -> bool {
    let is_constant = is_upper_case(value) && value.contains('_');
    let is_lower_case = !value.bytes().any(|byte| byte.is_ascii_uppercase());
    let is_long = value.len() >= 20
        && !value.contains(['_', '.', '('])
        && (is_lower_case || words(value).count() == 1);
    let says_so = value.contains("secret") || value.contains("token") && !value.contains('_');
    !is_constant
        && (is_mixed
            || is_long
            || is_lower_case && says_so
            || !value.is_ascii() && value.len() >= 32)
}

/// Returns the range of an unquoted secret at the start of `rest`. Without quotes, a secret has to
/// be told apart from code and prose.
fn bare_secret(
    rest: &str,
    link: Link,
    strength: Strength,
    before: &str,
    name: &str,
) -> Option<Range<usize>> {
    // An opening quote without a closing one means that the text was cut off.
    let opened = after_quote(rest).unwrap_or(rest);
    let ends_value = |c: char| match c {
        '&' | ',' | ';' => link != Link::Variable,
        '|' => link == Link::Flag || name.starts_with('-'),
        _ => c.is_ascii_whitespace() || "\"'`\\".contains(c),
    };
    let judged = text::head(opened, JUDGED_BYTES).split(ends_value).next()?;
    let value = judged.trim_end_matches(CLOSERS);
    if link == Link::Element
        || values::is_placeholder(judged)
        || values::is_code(judged, link == Link::Variable)
    {
        return None;
    }
    let is_data = match link {
        Link::Variable => true,
        Link::Equals if before.ends_with(['?', '&', ';']) || name.starts_with('-') => true,
        _ => {
            looks_random(value)
                || !reads_as_code_or_prose(value, link, before, &opened[value.len()..])
        }
    };
    // `PASS: name` is a test runner's result line.
    if !is_data
        || link == Link::Colon && name == "PASS"
        || !is_secret_literal(value, strength, name)
    {
        return None;
    }
    let start = rest.len() - opened.len();
    let whole_value = opened.split(ends_value).next()?.trim_end_matches(CLOSERS);
    Some(start..start + whole_value.len())
}

/// True if an unquoted value is more likely a variable in code, or a word in a sentence, than a
/// secret.
fn reads_as_code_or_prose(value: &str, link: Link, before: &str, after: &str) -> bool {
    let is_compound = words(value).nth(1).is_some();
    let ends_in_a_digit = value.ends_with(|c: char| c.is_ascii_digit());
    // In `token=access_token`, the value is the name of another variable.
    let names_a_secret = names::strength(value).is_some()
        && (is_compound || is_one_of(value, &["password", "passphrase", "credentials"]));
    let is_in_a_list =
        after.starts_with([',', ')']) || after.starts_with(';') && link != Link::Equals;
    if values::is_identifier(value) && !ends_in_a_digit && (names_a_secret || is_in_a_list) {
        return true;
    }
    if values::is_numbered_name(value)
        && after.starts_with([',', ')'])
        && names::strength(value).is_some()
    {
        return true;
    }
    let indent = text::tail(before, JUDGED_BYTES)
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let ends_the_line = after.is_empty() || after.starts_with(['\n', '\r']);
    match link {
        Link::Colon if is_cause_of_an_error(value, indent, after) => true,
        Link::Colon => {
            let is_a_setting = ends_the_line
                && indent.trim().is_empty()
                && !is_compound
                && value.starts_with(char::is_lowercase);
            !has_digit(value) && !is_a_setting
        }
        // A setting stands alone on an unindented line, while code is usually indented.
        Link::SpacedEquals => {
            let is_a_setting = ends_the_line && !indent.contains(BLANKS);
            values::is_identifier(value) && !has_digit(value) && !is_a_setting
        }
        // A usage text has a placeholder in capitals, as in `--password PASSWORD`.
        Link::Flag => is_upper_case(value) && values::is_identifier(value) && !has_digit(value),
        Link::Variable | Link::Equals | Link::Element | Link::Loose => false,
    }
}

/// True if `value` is the next part of an error message, as `utf8` is in
/// `cannot parse token: utf8 expected`.
fn is_cause_of_an_error(value: &str, line_before: &str, after: &str) -> bool {
    let line_after = text::head(after, JUDGED_BYTES)
        .split('\n')
        .next()
        .unwrap_or_default();
    // A technical term is in lower case, while a person's password usually has a capital,
    // punctuation or a final digit.
    let is_term = value
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'/'))
        && (value.contains('/')
            || value.ends_with(char::is_alphabetic) && line_after.starts_with(' '));
    is_term && (values::reports_a_fault(line_before) || values::reports_a_fault(line_after))
}
