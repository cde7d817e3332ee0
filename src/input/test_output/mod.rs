//! Reads test results from what a gate prints, as the output streams by and in bounded memory.
//!
//! The log is split into lines. In a workspace, the lines are then sorted by package. Each stream
//! of lines goes to the readers that the ecosystems list. Long stretches with no sign of a test
//! runner are only skimmed.

mod open_readers;
mod packages;
mod skimmer;
mod stored;
#[cfg(test)]
mod tests;

use self::open_readers::OpenReaders;
use self::packages::PackageStreams;
use self::skimmer::Skimmer;
use super::redact::Redactor;
use super::test_text::CheckoutPaths;
use crate::ecosystem::tooling::results::cases::MAX_READ_MESSAGE_BYTES;
use crate::model::gates::test_case::PlainResults;
use crate::model::text;

/// A longer line is cut, and may then end in half a secret. A line of this length also fills a
/// failure's message, and the end of a full message is never stored.
const MAX_LINE_BYTES: usize = MAX_READ_MESSAGE_BYTES;

/// This many bytes are read line by line at the start of the log, and after each sign of a runner.
/// After that the log is skimmed again.
const CLOSE_READING_BYTES: usize = 128 * 1024;

/// Reads one gate's log.
#[derive(Default)]
pub struct TestOutput {
    command: String,
    unfinished_line: String,
    skimmer: Option<Skimmer>,
    bytes_since_skimming: usize,
    /// The readers for the lines that belong to no package of a workspace.
    readers: OpenReaders,
    packages: PackageStreams,
}

impl TestOutput {
    /// `command` is the gate's command. Readers use it for the few things that the output does not
    /// show, such as whether a failed build was meant to run tests.
    pub fn new(command: &str) -> Self {
        Self {
            command: command.to_owned(),
            ..Self::default()
        }
    }

    /// Takes the next piece of the log. The text must be free of terminal escapes, and is not
    /// redacted yet.
    pub fn push(&mut self, plain: &str) {
        // Reading and skimming call each other. Small pieces limit the depth of that recursion.
        let mut rest = plain;
        while !rest.is_empty() {
            let piece = text::head(rest, CLOSE_READING_BYTES / 2);
            rest = &rest[piece.len()..];
            self.push_piece(piece);
        }
    }

    fn push_piece(&mut self, piece: &str) {
        let Some(mut skimmer) = self.skimmer.take() else {
            return self.read_lines(piece);
        };
        match skimmer.push(piece) {
            Some(found) => {
                self.bytes_since_skimming = 0;
                self.read_lines(found);
            }
            None => self.skimmer = Some(skimmer),
        }
    }

    fn read_lines(&mut self, plain: &str) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', plain.as_bytes()) {
            let line = &plain[start..end];
            start = end + 1;
            if self.unfinished_line.is_empty() {
                self.read_line(line);
            } else {
                self.extend_unfinished_line(line);
                let line = std::mem::take(&mut self.unfinished_line);
                self.read_line(&line);
            }
            if self.skimmer.is_some() {
                return self.push_piece(&plain[start..]);
            }
        }
        self.extend_unfinished_line(&plain[start..]);
    }

    /// Returns the results in the log, added to those of the report files that the same run wrote.
    /// Returns `None` if there are no results of either kind.
    pub fn finish(
        mut self,
        reports: Option<PlainResults>,
        paths: &CheckoutPaths,
        redactor: &Redactor,
    ) -> Option<PlainResults> {
        if !self.unfinished_line.is_empty() {
            self.push("\n");
        }
        let mut total = self.readers.finish();
        total.add(self.packages.finish());
        let reuses_results = total.reuses_results;
        // The log's secrets are already counted where the log itself is redacted.
        let printed = stored::to_results(total, paths, &redactor.uncounted());
        let mut results = printed
            .into_iter()
            .chain(reports)
            .reduce(PlainResults::plus)?;
        if reuses_results {
            // The build tool left some tests out. Counts of only the others would look as if tests
            // had been removed.
            results.counts = None;
            results.extent.names_every_test = false;
        }
        Some(results)
    }

    /// Adds to the line that has not ended yet, up to the limit on a line's length.
    fn extend_unfinished_line(&mut self, piece: &str) {
        self.unfinished_line.push_str(text::head(
            piece,
            MAX_LINE_BYTES.saturating_sub(self.unfinished_line.len()),
        ));
    }

    fn read_line(&mut self, line: &str) {
        let line = text::head(line, MAX_LINE_BYTES);
        self.bytes_since_skimming = self.bytes_since_skimming.saturating_add(line.len() + 1);
        let line = line.trim_end_matches('\r');
        // While a runner is active, a line that looks like the start of a task may have been
        // printed by a test.
        if !self.readers.is_within_a_run() {
            self.packages.follow_marks(line);
        }
        if self.packages.read_line(line, &self.command) || self.readers.continue_runs(line) {
            return;
        }
        let is_idle = self.readers.is_idle() && self.packages.is_empty();
        if is_idle && self.bytes_since_skimming > CLOSE_READING_BYTES {
            self.skimmer = Some(Skimmer::new());
            return self.push_piece(&format!("{line}\n"));
        }
        self.readers.begin_runs(line, &self.command);
    }
}
