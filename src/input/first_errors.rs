//! Finds the first errors in a log of any length, each with the lines around it. A brief quotes
//! them, because the cause of a failure is often far from the log's end.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::model::gates::excerpt::LoggedError;
use crate::model::text;

/// The texts with which compilers, linters, runtimes and test runners report an error.
const SIGNS: [&str; 17] = [
    "error:",
    "error[",
    ": error ",
    "  error  ",
    "Error:",
    "Error [",
    "Exception:",
    "Exception in thread",
    "Traceback (most",
    "fatal:",
    "panic:",
    " panicked at ",
    "Segmentation fault",
    "not ok ",
    "FAIL",
    "FATAL",
    LOG_LEVEL,
];
/// Programs log at this level even when all is well. Such lines are therefore counted separately,
/// so that they cannot displace real errors.
const LOG_LEVEL: &str = "ERROR";
const MAX_ERRORS: usize = 8;
const MAX_AT_LOG_LEVEL: usize = 3;
/// The search stops after this many matches, so that a log which repeats one error endlessly stays
/// cheap to read.
const MAX_SIGNS_SEEN: u32 = 200_000;

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 12;
/// More lines are kept of a Python traceback, because it names the error at its end.
const TRACEBACK_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 300;
/// The lines around an error are looked for within this many bytes on each side.
const CONTEXT_BYTES: usize = 8 * 1024;
const WINDOW_BYTES: usize = 256 * 1024;

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(SIGNS)
        .expect("the signs are few and short")
});

/// Collects the errors while the log streams through it.
#[derive(Default)]
pub struct FirstErrors {
    window: String,
    /// The number of bytes at the start of `window` that have been searched or quoted already.
    searched_bytes: usize,
    signs_seen: u32,
    errors: Vec<LoggedError>,
    at_log_level: Vec<LoggedError>,
}

impl FirstErrors {
    /// Takes the next piece of the redacted log.
    pub fn push(&mut self, clean: &str) {
        if self.has_enough() {
            return;
        }
        self.window.push_str(clean);
        if self.window.len() >= WINDOW_BYTES {
            self.search(
                self.window
                    .floor_char_boundary(self.window.len() - CONTEXT_BYTES),
            );
            let dropped = self
                .window
                .floor_char_boundary(self.searched_bytes.saturating_sub(CONTEXT_BYTES));
            self.window.drain(..dropped);
            self.searched_bytes -= dropped;
        }
    }

    /// Returns the errors in the order of the log, followed by the lines that were merely logged at
    /// the level `ERROR`.
    pub fn finish(mut self) -> Vec<LoggedError> {
        self.search(self.window.len());
        self.errors.append(&mut self.at_log_level);
        self.errors
    }

    fn has_enough(&self) -> bool {
        self.errors.len() >= MAX_ERRORS || self.signs_seen >= MAX_SIGNS_SEEN
    }

    /// Looks for errors that begin before the offset `end` of the window.
    fn search(&mut self, end: usize) {
        while !self.has_enough()
            && let Some(sign) = SEARCHER
                .find(&self.window[self.searched_bytes..])
                .filter(|sign| self.searched_bytes + sign.start() < end)
        {
            self.signs_seen += 1;
            self.searched_bytes =
                self.keep_if_new(self.searched_bytes + sign.start(), SIGNS[sign.pattern()]);
        }
        self.searched_bytes = self.searched_bytes.max(end);
    }

    /// Keeps the error whose `sign` is at the offset `at`, unless it repeats an earlier one.
    /// Returns the offset at which the search goes on.
    fn keep_if_new(&mut self, at: usize, sign: &str) -> usize {
        let (before, after) = self.window.split_at(at);
        let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_';
        let is_capitals = sign.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_capitals && (before.ends_with(is_in_a_name) || after[sign.len()..].starts_with('_')) {
            return at + sign.len();
        }
        let start_of_line = text::tail(before, MAX_LINE_BYTES).rsplit('\n').next();
        let rest_of_line = text::head(after, MAX_LINE_BYTES).split('\n').next();
        let start = at - start_of_line.unwrap_or_default().len();
        let line_end = at + rest_of_line.unwrap_or_default().len();
        let line = &self.window[start..line_end];
        let is_a_log_line = sign == LOG_LEVEL
            && SEARCHER
                .find_iter(line)
                .all(|other| SIGNS[other.pattern()] == LOG_LEVEL);
        let (kept, most) = if is_a_log_line {
            (&mut self.at_log_level, MAX_AT_LOG_LEVEL)
        } else {
            (&mut self.errors, MAX_ERRORS)
        };
        if kept.len() >= most
            || kept
                .iter()
                .any(|error| differs_only_in_digits(&error.line, line))
        {
            return line_end;
        }
        let is_traceback = sign.starts_with("Traceback");
        let (following, bytes_taken) = lines_after(&self.window[line_end..], is_traceback);
        let lines: Vec<String> = [lines_before(&self.window[..start]), vec![line], following]
            .concat()
            .into_iter()
            .map(|line| text::clip(line, 2 * MAX_LINE_BYTES))
            .collect();
        kept.push(LoggedError {
            line: line.to_owned(),
            with_context: lines.join("\n"),
        });
        // The lines after a mere log line are searched too, because they may hold a real error.
        if is_a_log_line {
            line_end
        } else {
            line_end + bytes_taken
        }
    }
}

/// Returns the lines to quote from the text before an error, back to a blank line.
fn lines_before(before: &str) -> Vec<&str> {
    let nearest_first = text::tail(before, CONTEXT_BYTES).lines().rev();
    let mut lines: Vec<&str> = nearest_first
        .take(LINES_BEFORE)
        .take_while(|line| !text::is_blank(line))
        .collect();
    lines.reverse();
    lines
}

/// Returns the lines to quote from the text after an error, up to a blank line, and the number of
/// bytes that they use up. `after` begins on the error's own line.
fn lines_after(after: &str, is_traceback: bool) -> (Vec<&str>, usize) {
    let most = if is_traceback {
        TRACEBACK_LINES
    } else {
        LINES_AFTER
    };
    let mut remaining = text::head(after, CONTEXT_BYTES).split_inclusive('\n');
    let mut bytes_taken = remaining.next().map_or(0, str::len);
    let mut lines = Vec::new();
    for line in remaining
        .take(most)
        .take_while(|line| !text::is_blank(line))
    {
        lines.push(line.trim_end());
        bytes_taken += line.len();
        // A traceback ends with its first unindented line, which names the exception.
        if is_traceback && !line.starts_with(' ') {
            break;
        }
    }
    (lines, bytes_taken)
}

fn differs_only_in_digits(one: &str, other: &str) -> bool {
    let is_kept = |byte: &u8| !byte.is_ascii_digit();
    one.bytes()
        .filter(is_kept)
        .eq(other.bytes().filter(is_kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_in(log: &str) -> Vec<String> {
        let mut errors = FirstErrors::default();
        log.as_bytes()
            .chunks(4096)
            .for_each(|piece| errors.push(str::from_utf8(piece).unwrap()));
        errors
            .finish()
            .into_iter()
            .map(|error| error.with_context)
            .collect()
    }

    #[test]
    fn an_error_is_found_whole_wherever_a_window_ends() {
        let error = "In function main:\na.c:3:9: error: no such name\n    3 | int a = b;";
        for edge in [WINDOW_BYTES - CONTEXT_BYTES, WINDOW_BYTES] {
            for before in (edge - 70..edge).step_by(3) {
                let log = format!(
                    "{}\n\n{error}\n\n{}",
                    ".".repeat(before),
                    "fine\n".repeat(9000)
                );
                assert_eq!(found_in(&log), [error]);
            }
        }
    }

    #[test]
    fn names_repeats_and_log_lines_do_not_hide_a_real_error() {
        let noise = |n: usize| {
            format!(
                "XFAIL ERROR_CODE\n\nERROR no {}\n\nerror: try {n}\n\n",
                "x".repeat(n)
            )
        };
        let log = (1..50).map(noise).collect::<String>() + "fatal: the cause\n";
        assert_eq!(
            found_in(&log),
            [
                "error: try 1",
                "fatal: the cause",
                "ERROR no x",
                "ERROR no xx",
                "ERROR no xxx"
            ]
        );
    }
}
