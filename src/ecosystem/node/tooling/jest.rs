//! Reads the output of Jest.
//!
//! ```text
//! FAIL test/cart.test.js
//!   cart
//!     ✕ adds (12 ms)
//!     ✓ counts (5 ms)
//!   ● cart › adds
//!     Expected: 5
//! Test Suites: 1 failed, 1 total
//! Tests:       1 failed, 1 passed, 2 total
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{
    GroupTitles, count_of, is_javascript_file, split_indent, without_duration,
};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "jest";
const NO_TESTS: &str = "No tests found, exiting with code ";

#[derive(Default)]
pub struct Jest {
    file: String,
    has_file_failed: bool,
    group_titles: GroupTitles,
    /// True while reading a file's list of tests, which ends at a blank line.
    is_listing: bool,
    is_repeating_failures: bool,
    has_file_totals: bool,
}

impl Reader for Jest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        (parse_file_result(line).is_some()
            || line.starts_with("Test Suites: ")
            || line.starts_with(NO_TESTS))
        .then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let (indent, text) = split_indent(line);
        if line.starts_with(NO_TESTS) && !run.is_confirmed() {
            run.summarize(RUNNER, TestCounts::default());
            return Step::Ended;
        }
        if std::mem::take(&mut self.has_file_totals)
            && let Some(list) = line.strip_prefix("Tests: ")
        {
            let failed = count_of(list, "failed") + run.cases.load_errors();
            let skipped = count_of(list, "skipped") + count_of(list, "todo");
            run.summarize(
                RUNNER,
                TestCounts {
                    passed: count_of(list, "passed"),
                    failed,
                    skipped,
                },
            );
            run.owns_inner_output = true;
            return Step::Ended;
        }
        if let Some(list) = line.strip_prefix("Test Suites: ") {
            self.has_file_totals = true;
            let reached: i64 = ["failed", "skipped", "passed"]
                .iter()
                .map(|label| count_of(list, label))
                .sum();
            run.stopped_early = reached < count_of(list, "total");
        } else if line == "Summary of all failing tests" {
            self.is_repeating_failures = true;
            run.cases.end_message();
        } else if self.is_repeating_failures {
            return Step::Quoting;
        } else if let Some((has_failed, file)) = parse_file_result(line) {
            *self = Self {
                file: file.to_owned(),
                has_file_failed: has_failed,
                is_listing: true,
                ..Self::default()
            };
            run.cases.end_message();
        } else if let Some(title) = line.strip_prefix("  ● ") {
            self.is_listing = false;
            self.begin_report(title, run);
        } else if self.is_listing && indent > 0 {
            self.read_listed(indent, text, run);
        } else if indent >= 4 || line.is_empty() {
            self.is_listing = false;
            run.cases.add_message_line(line);
        } else {
            self.is_listing = false;
            run.cases.end_message();
        }
        Step::Open
    }
}

impl Jest {
    fn begin_report(&self, title: &str, run: &mut Invocation) {
        run.cases.end_message();
        if !self.has_file_failed
            || title == "Console"
            || title.starts_with("Cannot log after tests are done")
        {
            return;
        }
        run.confirm(RUNNER);
        if title == "Test suite failed to run" {
            run.cases.add_load_error("", &self.file);
        } else {
            run.cases.add(&self.file, title, TestStatus::Failed);
        }
    }

    fn read_listed(&mut self, indent: usize, text: &str, run: &mut Invocation) {
        let marks = [
            ("✓ ", TestStatus::Passed),
            ("✕ ", TestStatus::Failed),
            ("○ skipped ", TestStatus::Skipped),
            ("✎ todo ", TestStatus::Skipped),
        ];
        let Some((title, status)) = marks
            .into_iter()
            .find_map(|(mark, status)| Some((text.strip_prefix(mark)?, status)))
        else {
            return self.group_titles.enter(indent, text);
        };
        run.confirm(RUNNER);
        // A failed test is recorded later, from its report.
        if status != TestStatus::Failed {
            let path: Vec<&str> = self
                .group_titles
                .titles(indent)
                .chain([without_duration(title)])
                .collect();
            run.cases.add(&self.file, &path.join(" › "), status);
        }
    }
}

/// Parses a line such as `FAIL test/cart.test.js (5.1 s)`, and returns whether the file failed and
/// its path. With colour, the first word has a space on each side.
fn parse_file_result(line: &str) -> Option<(bool, &str)> {
    let starts = [
        ("PASS ", false),
        ("FAIL ", true),
        (" PASS  ", false),
        (" FAIL  ", true),
    ];
    let (rest, has_failed) = starts
        .into_iter()
        .find_map(|(start, failed)| Some((line.strip_prefix(start)?, failed)))?;
    let file = rest
        .rsplit_once(" (")
        .filter(|_| rest.ends_with(')'))
        .map_or(rest, |(file, _measures)| file)
        .trim();
    file.rsplit(' ')
        .next()
        .is_some_and(is_javascript_file)
        .then_some((has_failed, file))
}
