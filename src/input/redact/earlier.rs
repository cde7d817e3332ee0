//! Compares text with a stored copy that was redacted under other rules, such as those of an
//! earlier release or another environment.
//!
//! This keeps an open run from refusing its own gate only because the gate's command is now
//! redacted differently.

use crate::input::secrets::is_distinctive;

const MARKER_START: &str = "[REDACTED:";
/// No release has ever redacted a value or a token that is shorter than this.
const MIN_HIDDEN_CHARS: usize = 8;

/// Stored text that has been redacted once more, with the current rules.
pub struct EarlierText(String);

impl EarlierText {
    pub(super) fn new(cleaned_again: String) -> Self {
        Self(cleaned_again)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn has_markers(&self) -> bool {
        self.0.contains(MARKER_START)
    }

    /// True if this and `today` can be the same text, redacted differently. `today` must have been
    /// redacted with the current rules.
    pub fn matches(&self, today: &str) -> bool {
        let mut pieces = self.0.split(MARKER_START).peekable();
        let mut before = pieces.next().unwrap_or_default();
        let Some(mut rest) = today.strip_prefix(before) else {
            return false;
        };
        while let Some(piece) = pieces.next() {
            let Some((kind, after)) = piece.split_once(']') else {
                return self.0 == today;
            };
            // The current rules may have hidden the same secret under another kind of marker.
            let past_marker = rest
                .strip_prefix(MARKER_START)
                .and_then(|rest| Some(rest.split_once(']')?.1));
            let shown = if pieces.peek().is_none() {
                rest.strip_suffix(after)
            } else {
                rest.split(after).next()
            };
            let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'', '\\']);
            let skipped = shown
                .filter(|shown| marker_can_stand_for(kind, shown, is_quoted))
                .map(|shown| &rest[shown.len()..])
                .or(past_marker);
            let next = skipped.and_then(|skipped| skipped.strip_prefix(after));
            let Some(next) =
                next.or_else(|| past_marker?.strip_prefix(past_the_variable(before, after)?))
            else {
                return false;
            };
            (before, rest) = (after, next);
        }
        rest.is_empty()
    }
}

/// If a marker stands between `NAME=` (the end of `before`) and `after`, this returns `after`
/// without the rest of that word. The current rules hide a variable's whole value, where an earlier
/// rule hid only the token at its start.
fn past_the_variable<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let name = before.strip_suffix('=')?.rsplit([' ', '"', '\'']).next()?;
    let word_end = after
        .find(|c: char| c.is_whitespace() || "\"'`\\".contains(c))
        .unwrap_or(after.len());
    (!name.contains(char::is_lowercase)).then(|| &after[word_end..])
}

/// True if a marker of this `kind` can have replaced `shown`, which the current rules leave
/// visible. A marker must not match more than one word of a command, or a changed gate would pass
/// for the old one.
fn marker_can_stand_for(kind: &str, shown: &str, is_quoted: bool) -> bool {
    let is_known = match kind {
        "api-key" => shown.starts_with("sk-"),
        "bearer-token" | "secret" => shown.chars().count() >= MIN_HIDDEN_CHARS,
        "url-credentials" => shown.contains(':'),
        "environment" => !shown.starts_with('-') && is_distinctive(shown),
        _ => false,
    };
    let ends_a_word = |c: char| {
        "\"'`\\\n".contains(c) || !is_quoted && (c.is_whitespace() || ";|&<>".contains(c))
    };
    is_known && !shown.contains(ends_a_word) && !shown.contains("$(") && !shown.starts_with('#')
}
