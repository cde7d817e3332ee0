//! Reads the output of Vitest.
//!
//! ```text
//!  RUN  v4.1.12 /shop
//!  ✓ test/cart.test.js > cart > counts 22ms
//! ⎯⎯⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯⎯⎯
//!  FAIL  test/cart.test.js > cart > adds
//! AssertionError: expected 6 to be 5
//!  Test Files  1 failed (1)
//!       Tests  1 failed | 1 passed (2)
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{banner_title, count_of, number};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "vitest";

#[derive(Clone, Copy, Default, PartialEq)]
enum VitestSection {
    #[default]
    Progress,
    FailedSuites,
    FailedTests,
    Other,
}

#[derive(Default)]
pub struct Vitest {
    section: VitestSection,
    /// The number of open runs, counting this one and any that its tests have printed.
    depth: u32,
    has_file_totals: bool,
}

impl Reader for Vitest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        is_header(line).then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        self.depth = self.depth.saturating_add(is_header(line).into());
        let totals = line
            .strip_prefix("      Tests  ")
            .filter(|_| self.has_file_totals);
        self.has_file_totals = line.starts_with(" Test Files  ");
        if let Some(list) = totals.or(line.starts_with("No test files found").then_some("")) {
            self.depth -= 1;
            if self.depth == 0 {
                summarize(list, run);
                return Step::Ended;
            }
        }
        if self.depth == 1 && self.has_file_totals {
            run.stopped_early = leaves_some_out(line);
        }
        if self.depth > 1 {
            run.cases.add_message_line(line);
        } else if line.starts_with('⎯') || self.has_file_totals {
            run.cases.end_message();
            self.section = match banner_title(line, '⎯') {
                Some(title) if title.starts_with("Failed Suites") => VitestSection::FailedSuites,
                Some(title) if title.starts_with("Failed Tests") => VitestSection::FailedTests,
                Some(_) => VitestSection::Other,
                None => self.section,
            };
        } else {
            match (self.section, line.strip_prefix(" FAIL  ")) {
                (VitestSection::Progress, _) => read_listed(line, run),
                (VitestSection::FailedSuites, Some(title)) => {
                    run.cases.add_load_error(
                        "",
                        title
                            .split_once(" [ ")
                            .map_or(title, |(file, _)| file)
                            .trim(),
                    );
                }
                (VitestSection::FailedTests, Some(title)) => add(title, TestStatus::Failed, run),
                _ => run.cases.add_message_line(line),
            }
        }
        if self.section == VitestSection::Progress {
            Step::Open
        } else {
            Step::Quoting
        }
    }
}

fn is_header(line: &str) -> bool {
    line.strip_prefix(" RUN  v")
        .is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// Records a passed or skipped test. Only the verbose reporter prints a test's full name.
fn read_listed(line: &str, run: &mut Invocation) {
    if let Some(title) = line.strip_prefix(" ✓ ") {
        let (title, is_retried) = title
            .rsplit_once(" (retry x")
            .map_or((title, false), |(title, _)| (title, true));
        let is_time = |word: &str| {
            word.strip_suffix("ms")
                .is_some_and(|number| number.parse::<f64>().is_ok())
        };
        let title = title
            .rsplit_once(' ')
            .filter(|(_, last)| is_time(last))
            .map_or(title, |(title, _)| title);
        match title.split_once(" > ") {
            Some((file, test)) if is_retried => run.cases.add_retried(file.trim(), test),
            _ => add(title, TestStatus::Passed, run),
        }
    } else if let Some(title) = line
        .strip_prefix(" ↓ ")
        .or_else(|| line.strip_prefix(" □ "))
    {
        add(title, TestStatus::Skipped, run);
    }
}

fn add(title: &str, status: TestStatus, run: &mut Invocation) {
    if let Some((file, test)) = title.split_once(" > ") {
        run.cases.add(file.trim(), test, status);
    }
}

/// Records the summary, which is a list such as `2 failed | 5 passed | 1 skipped (8)`.
fn summarize(list: &str, run: &mut Invocation) {
    let skipped =
        count_of(list, "skipped") + count_of(list, "todo") + count_of(list, "expected fail");
    let counts = TestCounts {
        passed: count_of(list, "passed"),
        failed: count_of(list, "failed"),
        skipped,
    };
    run.stopped_early |= leaves_some_out(list);
    run.summarize(
        RUNNER,
        TestCounts {
            failed: counts.failed + run.cases.load_errors(),
            ..counts
        },
    );
    run.owns_inner_output = true;
}

/// True if the counts in a line of totals add up to less than the number in parentheses, as they do
/// after `--bail`.
fn leaves_some_out(list: &str) -> bool {
    let labels = ["failed", "passed", "skipped", "todo", "expected fail"];
    let counted: i64 = labels.iter().map(|label| count_of(list, label)).sum();
    let total = list
        .rsplit_once('(')
        .and_then(|(_, total)| number(total.trim_end_matches(')')));
    total.is_some_and(|total| counted < total)
}
