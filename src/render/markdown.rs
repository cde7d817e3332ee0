//! Foreign text in Markdown.

use super::style::harmless;
use crate::model::text;

/// At most `chars` of `foreign`, on one line, unable to add markup, HTML, a table cell, a mention or a reference.
pub fn text(foreign: &str, chars: usize) -> String {
    let plain: Vec<char> = harmless(&text::clip(foreign.trim(), chars)).chars().collect();
    let is_word = |place: Option<usize>| place.and_then(|at| plain.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut safe = String::new();
    for (at, &c) in plain.iter().enumerate() {
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '|' => safe.push_str("&#124;"),
            // GitHub finds mentions after it has decoded entities, so only a zero-width space stops one.
            '@' | '#' => safe.extend([c.to_string().as_str(), "&#8203;"]),
            ':' if plain.get(at + 1) == Some(&'/') => safe.push_str(":&#8203;"),
            '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => safe.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}
