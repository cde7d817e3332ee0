//! Parses what stands between a name and its value, such as the `=` in `password=hunter2`, and
//! finds where the value begins and ends.

use std::ops::Range;

use super::spelling::{is_one_of, is_upper_case};
use crate::model::text;

/// Only this much of a value is examined, which keeps the search linear in the length of the text.
pub const JUDGED_BYTES: usize = 256;
pub const BLANKS: [char; 2] = [' ', '\t'];
/// The wrappers that debug output puts around a value, as in `Some("…")`.
const WRAPPERS: [&str; 5] = ["Some(", "String(", "Secret(", "SecretStr(", "SecretString("];

/// The syntax that links a value to its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// `NAME=value`, as a shell writes it.
    Variable,
    /// `name=value`, as in a query string, a connection string or an argument in code.
    Equals,
    /// `name = value`, as in a settings file or in code.
    SpacedEquals,
    /// `name: value`, as in a header, YAML, a type annotation or an error message.
    Colon,
    /// `--name value`.
    Flag,
    /// `<name>value</name>`.
    Element,
    /// `name value` or `name("value")`, which is mostly prose or code.
    Loose,
}

/// Returns the text after an opening quote, which may be escaped. Returns `None` if `text` does not
/// begin with a quote.
pub fn after_quote(text: &str) -> Option<&str> {
    text.strip_prefix('\\')
        .unwrap_or(text)
        .strip_prefix(['"', '\''])
}

/// Removes a wrapper such as `Some(` from the start of `text`, if a quote follows it.
pub fn without_wrapper(text: &str) -> &str {
    let inner = WRAPPERS
        .iter()
        .find_map(|wrapper| text.strip_prefix(wrapper));
    inner
        .filter(|inner| after_quote(inner).is_some())
        .unwrap_or(text)
}

/// Returns the link that follows `name`, and the text from the start of the value on. `before` and
/// `after` are the text on each side of the name.
pub fn link_after<'a>(before: &str, name: &str, after: &'a str) -> Option<(Link, &'a str)> {
    let unquoted = after_quote(after).unwrap_or(after);
    let unquoted = unquoted
        .strip_prefix(']')
        .filter(|_| unquoted.len() < after.len() || after.starts_with("] =>"))
        .unwrap_or(unquoted);
    // In `arn:…:secret:name`, the word is only part of an address.
    if before.ends_with(':')
        && after.starts_with(':')
        && !after.starts_with(": ")
        && name == "secret"
    {
        return None;
    }
    if let Some(found) = operator(name, unquoted) {
        return Some(found);
    }
    let tag = before.strip_suffix(':').map_or(before, |rest| {
        text::tail(rest, 20).trim_end_matches(char::is_alphanumeric)
    });
    // The name may be an attribute's value: `<property name="password">…</property>`.
    if tag.ends_with('<') && after.starts_with(['>', ' '])
        || after.starts_with("\">") && is_name_attribute(before)
    {
        let content = &after[text::head(after, JUDGED_BYTES).find('>')? + 1..];
        return Some((
            Link::Element,
            content.strip_prefix("<![CDATA[").unwrap_or(content),
        ));
    }
    let gap = text::head(unquoted, JUDGED_BYTES);
    let rest = &unquoted[gap.find(|c: char| !c.is_ascii_whitespace() && c != ',' && c != '(')?..];
    let gap = &unquoted[..unquoted.len() - rest.len()];
    // The name may itself be a value, with the secret in the next field:
    // `<add key="password" value="…"/>`, or `name: PASSWORD` followed by `value: …`.
    if let Some(paired) = after_quote(rest).unwrap_or(rest).strip_prefix("value") {
        return operator("value", after_quote(paired).unwrap_or(paired));
    }
    // Prose links the two with a verb: `the password is …` or `key provided: …`.
    if let Some(said) = ["is ", "is: ", "provided: "]
        .iter()
        .find_map(|verb| rest.strip_prefix(verb))
    {
        return Some((Link::Loose, said));
    }
    let is_quoted = after_quote(rest.strip_prefix('b').unwrap_or(rest)).is_some();
    if gap.is_empty()
        || gap.contains('\n')
        || rest.starts_with('-')
        || gap.contains([',', '(']) && !is_quoted
    {
        return None;
    }
    // SQL's `PASSWORD '…'` is treated like a flag.
    let is_flag = name.starts_with('-') || name == "PASSWORD" && is_quoted;
    Some((if is_flag { Link::Flag } else { Link::Loose }, rest))
}

fn is_name_attribute(before: &str) -> bool {
    let attribute = text::tail(before, JUDGED_BYTES).rsplit_once("=\"");
    attribute.is_some_and(|(start, _)| start.ends_with(" name") || start.ends_with(" key"))
}

/// Parses `=`, `:`, `:=` or `=>` at the start of `after`, and returns the link and the text that
/// follows it.
fn operator<'a>(name: &str, after: &'a str) -> Option<(Link, &'a str)> {
    let trimmed = after.trim_start_matches(BLANKS);
    let (link, rest) = if let Some(rest) = trimmed
        .strip_prefix(":=")
        .or_else(|| trimmed.strip_prefix("=>"))
    {
        (Link::Colon, rest)
    } else if let Some(rest) = trimmed.strip_prefix('=') {
        let is_spaced = trimmed.len() < after.len() || rest.starts_with(BLANKS);
        let tight = if is_upper_case(name) {
            Link::Variable
        } else {
            Link::Equals
        };
        (if is_spaced { Link::SpacedEquals } else { tight }, rest)
    } else {
        let rest = trimmed.strip_prefix(':')?;
        let is_string_type = |kind: &str| {
            is_one_of(
                kind.trim()
                    .trim_start_matches('&')
                    .trim_start_matches("'static "),
                &["str", "string"],
            )
        };
        match text::head(rest, 24)
            .split_once('=')
            .filter(|(kind, _)| is_string_type(kind))
        {
            Some((kind, _)) => (Link::Colon, &rest[kind.len() + 1..]),
            None => (Link::Colon, rest),
        }
    };
    Some((link, rest.trim_start_matches(BLANKS)))
}

/// Returns the range of a value that stands between quotes or XML tags at the start of `rest`.
pub fn delimited_value(rest: &str, link: Link) -> Option<Range<usize>> {
    if link == Link::Element {
        let end = rest
            .find(['<', '\n'])
            .filter(|&end| rest[end..].starts_with("</"))?;
        return Some(0..rest[..end].trim_end_matches("]]>").len());
    }
    let opened = rest.strip_prefix('b').unwrap_or(rest);
    let content = after_quote(opened)?;
    let (quote, start) = (
        &opened[..opened.len() - content.len()],
        rest.len() - content.len(),
    );
    let mut escaped = false;
    for (at, c) in content
        .char_indices()
        .take_while(|&(_, c)| c != '\n' && c != '\r')
    {
        if !escaped && content[at..].starts_with(quote) {
            return Some(start..start + at);
        }
        // Inside a nested string, a further escaped quote ends the search, so that no text is
        // searched twice.
        if escaped && quote.len() == 2 && c == '"' {
            return None;
        }
        escaped = c == '\\' && !escaped && quote != "'";
    }
    None
}
