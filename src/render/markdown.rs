//! Escapes text that loopdb did not write, so that it stays plain text in Markdown on GitHub.

use std::collections::BTreeSet;
use std::ops::Range;

use super::style::harmless;
use crate::model::text;

/// GitHub looks for links after it has decoded entities, so only a zero-width space stops one.
const ZERO_WIDTH_SPACE: &str = "&#8203;";
/// GitHub links this many hex digits, or more, to a commit.
const SHORTEST_COMMIT: usize = 7;
/// What GitHub links, in lower case and with 0 for any digit: the part before the break, and the part after it.
const LINKED: [(&str, &str); 10] = [
    ("@", ""),
    ("#", ""),
    (":", "/"),
    ("www", "."),
    ("gh", "-0"),
    ("cve", "-0"),
    ("ghsa", "-"),
    ("/issues", "/0"),
    ("/pull", "/0"),
    ("/discussions", "/0"),
];

/// Returns at most `chars` of `foreign`, on one line. It cannot add markup, HTML or a table cell, and GitHub makes no link,
/// mention, reference or emoji of it.
pub fn text(foreign: &str, chars: usize) -> String {
    let plain = harmless(&text::clip(foreign.trim(), chars));
    let mut breaks = breaks(&plain);
    // A repository may link the keys of its tracker, such as `PROJ-7`.
    let is_tracker_key = |key: &[u8]| {
        matches!(
            key,
            [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9', b'-', b'0'..=b'9']
        )
    };
    breaks.extend(
        plain
            .as_bytes()
            .windows(4)
            .enumerate()
            .filter(|(_, key)| is_tracker_key(key))
            .map(|(at, _)| at + 2),
    );
    escaped(&plain, &breaks)
}

/// Is like [`text`], but lets GitHub link the key of the comment's own issue to its tracker.
pub fn issue_key(key: &str, chars: usize) -> String {
    let plain = harmless(&text::clip(key, chars));
    escaped(&plain, &breaks(&plain))
}

fn escaped(plain: &str, breaks: &BTreeSet<usize>) -> String {
    let (mut safe, hashes) = (String::new(), hashes(plain));
    let is_an_edge = |at: usize| {
        breaks.contains(&at) || hashes.iter().any(|hash| hash.start == at || hash.end == at)
    };
    for (at, c) in plain.char_indices() {
        let (before, after) = (&plain[..at], &plain[at + c.len_utf8()..]);
        if hashes.iter().any(|hash| hash.start == at) {
            safe.push('`');
        }
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '|' => safe.push_str("&#124;"),
            '_' if before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric)
                && !is_an_edge(at)
                && !is_an_edge(at + 1) =>
            {
                safe.push(c)
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
        if hashes.iter().any(|hash| hash.end == at + 1) {
            safe.push('`');
        }
        if breaks.contains(&(at + c.len_utf8())) {
            safe.push_str(ZERO_WIDTH_SPACE);
        }
    }
    safe
}

/// Lets GitHub link an id that loopdb itself states, such as a tick's commit. Anything but hex digits is escaped.
pub fn id(id: &str, chars: usize) -> String {
    if id.len() <= chars && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        id.to_owned()
    } else {
        text(id, chars)
    }
}

/// Finds the words that GitHub would link to a commit. They are put in code spans, which are not linked and can be copied.
fn hashes(plain: &str) -> Vec<Range<usize>> {
    long_hex_runs(plain)
        .into_iter()
        .filter(|run| is_a_word(plain, run))
        .collect()
}

fn is_a_word(plain: &str, run: &Range<usize>) -> bool {
    let is_in_a_word = |c: char| c.is_ascii_alphanumeric();
    !plain[..run.start].ends_with(is_in_a_word) && !plain[run.end..].starts_with(is_in_a_word)
}

fn long_hex_runs(plain: &str) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in plain.as_bytes().split(|byte| !byte.is_ascii_hexdigit()) {
        if run.len() >= SHORTEST_COMMIT {
            runs.push(start..start + run.len());
        }
        start += run.len() + 1;
    }
    runs
}

/// Returns the byte offsets at which a zero-width space keeps GitHub from finding something in `plain`.
fn breaks(plain: &str) -> BTreeSet<usize> {
    let (mut breaks, shape) = (
        BTreeSet::new(),
        plain
            .to_ascii_lowercase()
            .replace(|c: char| c.is_ascii_digit(), "0"),
    );
    for (before, after) in LINKED {
        breaks.extend(
            shape
                .match_indices(&[before, after].concat())
                .map(|(at, _)| at + before.len()),
        );
    }
    for (at, _) in plain.match_indices(':') {
        let after = &plain[at + 1..];
        let rest =
            after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_+-".contains(c));
        // The text that follows a quote may begin with a colon.
        let is_emoji = rest.len() < after.len() && (rest.starts_with(':') || rest.is_empty());
        if is_emoji {
            breaks.insert(at + 1);
        }
    }
    // A code span would show in the middle of a word such as "feedback".
    for run in long_hex_runs(plain)
        .into_iter()
        .filter(|run| !is_a_word(plain, run))
    {
        breaks.extend(run.step_by(SHORTEST_COMMIT - 1).skip(1));
    }
    breaks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_github_would_link_is_broken_and_still_reads_the_same() {
        for (foreign, broken) in [
            ("see GH-26, gh-7 and o/r#3", "see GH^-26, gh^-7 and o/r#^3"),
            (
                "WWW.example.com https://example.com",
                "WWW^.example.com https:^//example.com",
            ),
            ("@someone a@example.com", "@^someone a@^example.com"),
            (
                "CVE-2021-44228 GHSA-jfh8-c2jp-5v3q",
                "CVE^-2021-44228 GHSA^-jfh8-c2jp-5v3q",
            ),
            ("reverts 48245bebd183ac1", "reverts `48245bebd183ac1`"),
            (
                "o/r@48245be #1234567 feedback",
                "o/r@^`48245be` #^`1234567` feedba^ck",
            ),
            ("`48245be` x_48245be_y", r"\``48245be`\` x\_`48245be`\_y"),
            (
                "o/r/issues/3 o/r/pull/4 JIRA-12",
                "o/r/issues^/3 o/r/pull^/4 JIRA^-12",
            ),
            ("before a colon :smile", "before a colon :^smile"),
            (":tada::+1: a::b::c", ":^tada::^+1: a::^b::^c"),
            (
                "calc::adds at 10:30, in test_add.py: high-water",
                "calc::adds at 10:30, in test_add.py: high-water",
            ),
        ] {
            assert_eq!(text(foreign, 100), broken.replace('^', ZERO_WIDTH_SPACE));
        }
    }

    #[test]
    fn only_hex_digits_pass_for_an_id() {
        assert_eq!(id("48245be", 7), "48245be");
        assert_eq!(id("#1", 7), "#&#8203;1");
    }
}
