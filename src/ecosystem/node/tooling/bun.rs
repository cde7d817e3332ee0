//! Reads the output of `bun test`. It prints a test's error first, and the test's name after it.
//!
//! ```text
//! bun test v1.5.0
//! test/cart.test.js:
//! AssertionError: Expected values to be strictly equal
//! (fail) cart > adds [27.53ms]
//!  0 pass
//!  1 fail
//! Ran 1 test across 1 file. [95.00ms]
//! ```

use crate::ecosystem::tooling::results::cases::{CaseName, Failure, append_line};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{is_javascript_file, number};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "bun test";
/// The marks before a test's title. bun uses words without colour, and symbols with it.
const MARKS: [(&str, TestStatus); 8] = [
    ("(pass) ", TestStatus::Passed),
    ("(fail) ", TestStatus::Failed),
    ("(skip) ", TestStatus::Skipped),
    ("(todo) ", TestStatus::Skipped),
    ("✓ ", TestStatus::Passed),
    ("✗ ", TestStatus::Failed),
    ("» ", TestStatus::Skipped),
    ("✎ ", TestStatus::Skipped),
];

#[derive(Default)]
pub struct Bun {
    file: String,
    /// The output since the last result line.
    printed: String,
    /// True while reading an error outside any test, such as a file that does not load.
    is_in_an_unhandled_error: bool,
    /// True once bun has begun to list the failed or skipped tests a second time, which it does
    /// after a long run.
    is_repeating: bool,
    /// The closing counts that have been read so far.
    counts: Option<TestCounts>,
}

impl Reader for Bun {
    fn begin(line: &str, _: &str) -> Option<Self> {
        line.starts_with("bun test v").then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if line.starts_with("Ran ") && line.contains(" across ") {
            return self.summarize(run);
        }
        if let Some((count, label)) = parse_total(line) {
            self.add_total(count, label);
        } else if let Some((title, status)) = parse_result(line) {
            self.add_result(title, status, run);
        } else if let Some(file) = parse_file_heading(line) {
            file.clone_into(&mut self.file);
            self.printed.clear();
        } else if line == "# Unhandled error between tests" {
            self.is_in_an_unhandled_error = true;
            self.printed.clear();
        } else if self.is_in_an_unhandled_error && line.starts_with("-----") {
            self.read_separator(run);
        } else if is_heading_of_a_repetition(line) {
            self.is_repeating = true;
        } else {
            append_line(&mut self.printed, line);
        }
        Step::Quoting
    }
}

impl Bun {
    fn add_result(&mut self, title: &str, status: TestStatus, run: &mut Invocation) {
        let message = std::mem::take(&mut self.printed);
        self.counts = None;
        match status {
            _ if self.is_repeating => {}
            TestStatus::Failed => run
                .cases
                .add_failure_with_message(&self.file, title, message),
            _ => run.cases.add(&self.file, title, status),
        }
    }

    /// Handles a line of dashes. An unhandled error is printed between two such lines.
    fn read_separator(&mut self, run: &mut Invocation) {
        if self.printed.is_empty() {
            return;
        }
        self.is_in_an_unhandled_error = false;
        let failure = Failure {
            is_load_error: true,
            message: std::mem::take(&mut self.printed),
        };
        run.cases
            .add_failure(CaseName::new("", &self.file), failure);
    }

    fn add_total(&mut self, count: i64, label: &str) {
        if label == "pass" {
            self.counts = Some(TestCounts::default());
        }
        match (&mut self.counts, label) {
            (Some(counts), "pass") => counts.passed = count,
            (Some(counts), "fail") => counts.failed = count,
            (Some(counts), _) => counts.skipped = counts.skipped.saturating_add(count),
            (None, _) => {}
        }
    }

    fn summarize(&self, run: &mut Invocation) -> Step {
        // After `--bail`, bun prints no counts.
        run.stopped_early = self.counts.is_none();
        let counts = self.counts.unwrap_or_else(|| run.cases.counts());
        let failed = counts.failed.max(run.cases.count_named(TestStatus::Failed));
        run.summarize(RUNNER, TestCounts { failed, ..counts });
        run.owns_inner_output = true;
        Step::Ended
    }
}

/// Parses a line such as `(fail) cart > adds [10.95ms]`.
fn parse_result(line: &str) -> Option<(&str, TestStatus)> {
    let marked = |(mark, status)| Some((line.strip_prefix(mark)?, status));
    let (title, status) = MARKS.into_iter().find_map(marked)?;
    let timed = title
        .rsplit_once(" [")
        .filter(|(_, time)| time.starts_with(|c: char| c.is_ascii_digit()) && time.ends_with("s]"));
    Some((timed.map_or(title, |(title, _)| title), status))
}

/// Returns the file in a line such as `test/cart.test.js:`. In GitHub Actions, that line begins
/// with `::group::`.
fn parse_file_heading(line: &str) -> Option<&str> {
    let file = line
        .strip_prefix("::group::")
        .unwrap_or(line)
        .strip_suffix(':')?;
    is_javascript_file(file).then_some(file)
}

/// Parses a line such as ` 5 pass`.
fn parse_total(line: &str) -> Option<(i64, &str)> {
    let (count, label) = line.strip_prefix(' ')?.trim_start().split_once(' ')?;
    let is_known = matches!(label, "pass" | "fail" | "skip" | "todo");
    Some((number(count)?, label)).filter(|_| is_known)
}

/// True for a line such as `2 tests failed:`.
fn is_heading_of_a_repetition(line: &str) -> bool {
    line.split_once(" tests ").is_some_and(|(count, what)| {
        number(count).is_some() && matches!(what, "failed:" | "skipped:" | "todo:")
    })
}
