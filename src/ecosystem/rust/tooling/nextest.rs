//! Reads the output of cargo-nextest.
//!
//! ```text
//!     Starting 2 tests across 1 binary
//!         FAIL [   0.061s] (1/2) cart tests::adds
//!   stdout ───
//!     test tests::adds ... FAILED
//!         PASS [   0.127s] (2/2) cart tests::counts
//!      Summary [   0.355s] 2 tests run: 1 passed, 1 failed, 0 skipped
//! ```

use super::cargo::is_panic;
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{count_of, number, split_indent};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "nextest";
/// nextest right-aligns a status in this many columns. A status that a test printed is indented
/// further.
const STATUS_COLUMNS: usize = 12;

#[derive(Default)]
pub struct Nextest {
    is_in_output: bool,
    /// True while reading the test binary's own list of failures, which adds nothing to the
    /// message.
    is_in_harness_report: bool,
}

impl Reader for Nextest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let rest = line.strip_prefix("    Starting ")?;
        (rest.contains(" across ")
            && rest.contains(" binar")
            && number(rest.split(' ').next()?).is_some())
        .then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if let Some((status, rest)) = parse_status_line(line) {
            *self = Self::default();
            if status == "Summary" {
                read_summary(rest, run);
            } else {
                read_status(status, rest, run);
            }
            return Step::Quoting;
        }
        let (indent, text) = split_indent(line);
        if text.ends_with(" ───") && indent == 2
            || line.starts_with("--- STD")
            || line.starts_with("──── STD")
        {
            *self = Self {
                is_in_output: true,
                is_in_harness_report: false,
            };
        } else if run.finished && !line.is_empty() && !(self.is_in_output && indent >= 4) {
            return Step::EndedBefore;
        } else if text.starts_with("Cancel") && indent < 4 || line.starts_with("────") {
            self.is_in_output = false;
        } else if self.is_in_output {
            self.read_output(text, line, run);
        }
        Step::Quoting
    }
}

impl Nextest {
    fn read_output(&mut self, text: &str, line: &str, run: &mut Invocation) {
        self.is_in_harness_report |= text.starts_with("test ") && text.ends_with(" ... FAILED");
        if is_panic(line) {
            self.is_in_harness_report = false;
            run.cases.drop_long_message();
        }
        if !self.is_in_harness_report
            && text != "running 1 test"
            && !text.starts_with("note: run with `RUST_BACKTRACE")
        {
            run.cases.add_message_line(line);
        }
    }
}

/// Returns the status, and the text after the time, of a line such as
/// `PASS [   0.074s] (1/6) cart tests::adds`.
fn parse_status_line(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_at_checked(STATUS_COLUMNS)?;
    let (_time, rest) = rest.strip_prefix(" [")?.split_once("] ")?;
    Some((status.trim_start(), rest))
}

fn read_status(status: &str, rest: &str, run: &mut Invocation) {
    run.cases.end_message();
    let rest = rest
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(") "))
        .map_or(rest, |(_progress, rest)| rest);
    let Some((binary, test)) = rest.trim_start().split_once(' ') else {
        return;
    };
    let test = test.trim_start();
    let attempt = status
        .strip_prefix("TRY ")
        .and_then(|rest| rest.split_once(' '));
    let word = attempt.map_or(status, |(_, word)| word);
    let has_failed = word.starts_with("SIG")
        || [
            "FAIL", "ABORT", "TIMEOUT", "TMT", "SEGV", "ABRT", "KILL", "FL+LK",
        ]
        .iter()
        .any(|failure| word.contains(failure));
    match word {
        // After the summary, tests are listed a second time.
        "PASS" | "LEAK" | "SKIP" | "TIMEOUT-PASS" if run.finished => {}
        "PASS" | "LEAK" if attempt.is_some() => run.cases.add_retried(binary, test),
        "PASS" | "LEAK" | "TIMEOUT-PASS" => run.cases.add(binary, test, TestStatus::Passed),
        "SKIP" => run.cases.add(binary, test, TestStatus::Skipped),
        _ if has_failed => {
            if !run.finished {
                // Only the last attempt's output is kept.
                run.cases.take_message(binary, test);
            }
            run.cases.add(binary, test, TestStatus::Failed);
        }
        _ => {}
    }
}

/// Reads a summary such as `3/6 tests run: 2 passed, 1 failed, 1 skipped`.
fn read_summary(list: &str, run: &mut Invocation) {
    let ran = list.split(['/', ' ']).next().and_then(number).unwrap_or(0);
    let passed = count_of(list, "passed");
    run.summarize(
        RUNNER,
        TestCounts {
            passed,
            failed: (ran - passed).max(0),
            skipped: count_of(list, "skipped"),
        },
    );
    run.stopped_early = list.split(' ').next().is_some_and(|ran| ran.contains('/'));
    run.owns_inner_output = true;
}
