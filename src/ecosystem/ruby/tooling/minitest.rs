//! Reads the output of minitest. With `-v` it names every test.
//!
//! ```text
//! # Running:
//! CartTest#test_adds = 0.00 s = F
//! Finished in 0.000733s, 1364.2565 runs/s, 1364.2565 assertions/s.
//!   1) Failure:
//! CartTest#test_adds [test/cart_test.rb:3]:
//! Expected: 5
//! 1 runs, 1 assertions, 1 failures, 0 errors, 0 skips
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{count_of, numbered_title};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "minitest";

#[derive(Default)]
pub struct Minitest {
    /// A test that `-v` has named, and whose result will follow its own output.
    pending_test: Option<String>,
    /// The status in the report heading that was just read. The next line names the test.
    report: Option<TestStatus>,
    /// True once the `Finished in` line has been read. Only the reports and the counts follow it.
    has_run_all: bool,
}

impl Reader for Minitest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        (line == "# Running:").then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if self.has_run_all && is_summary(line) {
            let failed = count_of(line, "failures") + count_of(line, "errors");
            let skipped = count_of(line, "skips");
            let passed = (count_of(line, "runs") - failed - skipped).max(0);
            run.summarize(
                RUNNER,
                TestCounts {
                    passed,
                    failed,
                    skipped,
                },
            );
            run.owns_inner_output = true;
            return Step::Ended;
        }
        if let Some(status) = self.report.take() {
            // A skip has a report only with `-v`, which has already named that test.
            if status == TestStatus::Failed {
                begin_report(line, run);
            }
        } else if let Some(status) = parse_report_heading(line) {
            self.report = Some(status);
            run.cases.end_message();
        } else if line.starts_with("Finished in ") && line.contains(" runs/s") {
            self.has_run_all = true;
            run.cases.end_message();
        } else if self.has_run_all || !self.read_progress(line, run) {
            run.stopped_early |= line.starts_with("Interrupted. Exiting");
            run.cases.add_message_line(line);
        }
        Step::Quoting
    }
}

impl Minitest {
    /// Reads a line such as `CartTest#test_adds = 0.00 s = F`, which a test's own output may split
    /// in two. Returns false for any other line.
    fn read_progress(&mut self, line: &str, run: &mut Invocation) -> bool {
        let started = line
            .split_once(" = ")
            .filter(|(test, _)| test.contains("#test_"));
        if let Some((test, _)) = started {
            self.pending_test = Some(test.to_owned());
        }
        let status = match line.rsplit_once(" s = ") {
            Some((_, ".")) => TestStatus::Passed,
            Some((_, "S")) => TestStatus::Skipped,
            Some((_, "F" | "E")) => TestStatus::Failed,
            _ => return started.is_some(),
        };
        if let Some(test) = self.pending_test.take() {
            add(&test, status, run);
            run.cases.end_message();
        }
        true
    }
}

/// Parses a line such as `  2) Failure:`.
fn parse_report_heading(line: &str) -> Option<TestStatus> {
    let kind = numbered_title(line.trim_start()).map_or(line, |(_, kind)| kind);
    match kind {
        "Failure:" | "Error:" => Some(TestStatus::Failed),
        "Skipped:" => Some(TestStatus::Skipped),
        _ => None,
    }
}

/// Begins a report at a line such as `CartTest#test_adds [test/cart_test.rb:3]:`. The report of an
/// error has no file and line.
fn begin_report(line: &str, run: &mut Invocation) {
    let Some(title) = line.strip_suffix(':') else {
        return;
    };
    let located = title
        .strip_suffix(']')
        .and_then(|title| title.rsplit_once(" ["));
    add(
        located.map_or(title, |(test, _)| test),
        TestStatus::Failed,
        run,
    );
    if let Some((_, location)) = located {
        run.cases.add_message_line(location);
    }
}

fn add(test: &str, status: TestStatus, run: &mut Invocation) {
    let Some(separator) = test.find("#test_") else {
        return;
    };
    let (class, method) = (&test[..separator], &test[separator + 1..]);
    // `it 'counts'` becomes `test_0001_counts`. The number is dropped, because it changes when a
    // test is added above.
    let described = method["test_".len()..]
        .split_once('_')
        .filter(|(digits, _)| {
            digits.len() == 4 && digits.bytes().all(|byte| byte.is_ascii_digit())
        });
    run.cases
        .add(class, described.map_or(method, |(_, title)| title), status);
}

/// True for a line such as `6 runs, 3 assertions, 1 failures, 1 errors, 1 skips`.
fn is_summary(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
        && line.contains(" runs, ")
        && line.contains(" skips")
}
