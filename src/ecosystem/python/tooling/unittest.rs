//! Reads the output of Python's unittest, and of runners that build on it, such as Django's.
//!
//! ```text
//! test_adds (test_cart.Cart.test_adds) ... FAIL
//! test_counts (test_cart.Cart.test_counts) ... ok
//! ======================================================================
//! FAIL: test_adds (test_cart.Cart.test_adds)
//! ----------------------------------------------------------------------
//! AssertionError: 6 != 5
//! ----------------------------------------------------------------------
//! Ran 2 tests in 0.033s
//! FAILED (failures=1)
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{command_has_word, number};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "unittest";
const SEPARATOR_COLUMNS: usize = 70;
const FAILED_IMPORT: &str = "unittest.loader._FailedTest.";

#[derive(Default)]
pub struct Unittest {
    fails_fast: bool,
    /// A test that has been named, and whose result will follow its description or its own output.
    pending_test: Option<String>,
    /// The number of tests that `-v` has named.
    started: i64,
    /// The number of failure reports. A test has one for each subtest that failed.
    reports: i64,
    last_reported: String,
    lines_before_separator: u32,
    /// The number of reports that are not their test's first.
    extra_reports: i64,
    /// The number of reports about a class or a module. They count as errors, but not as tests that
    /// ran.
    fixture_errors: i64,
    /// The count from `Ran N tests`, until the closing `OK` or `FAILED` has been read.
    ran: Option<i64>,
}

impl Reader for Unittest {
    fn begin(line: &str, command: &str) -> Option<Self> {
        let is_listed = line.starts_with("test") && parse_test_name(line).is_some();
        if !is_listed && parse_report_title(line).is_none() && parse_ran_count(line).is_none() {
            return None;
        }
        Some(Self {
            fails_fast: command_has_word(command, "-f") || command_has_word(command, "--failfast"),
            ..Self::default()
        })
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        if let Some(count) = parse_ran_count(line) {
            self.ran = Some(count);
        } else if let Some(ran) = self.ran.take_if(|_| !line.is_empty()) {
            if self.read_verdict(line, ran, run) {
                return Step::Ended;
            }
            if !run.is_confirmed() {
                return Step::EndedBefore;
            }
        } else if let Some(test) = parse_report_title(line) {
            self.begin_report(test, run);
        } else if self.reports == 0 {
            self.read_result(line, run);
        } else if is_separator(line) {
            // Any program may log `ERROR: cart (empty)`, but only unittest draws a line of dashes
            // under it.
            run.confirm(RUNNER);
        } else if !run.is_confirmed() && self.lines_before_separator >= 2 {
            return Step::EndedBefore;
        } else {
            self.lines_before_separator += u32::from(!run.is_confirmed());
            run.cases.add_message_line(line);
        }
        if self.reports > 0 && run.is_confirmed() {
            Step::Quoting
        } else {
            Step::Open
        }
    }
}

impl Unittest {
    fn read_result(&mut self, line: &str, run: &mut Invocation) {
        if let Some(test) = parse_test_name(line).filter(|test| !is_fixture(test)) {
            self.started += 1;
            self.pending_test = Some(test);
        }
        let result = line.rsplit_once(" ... ").map_or(line, |(_, result)| result);
        let status = match result {
            "ok" => TestStatus::Passed,
            "FAIL" | "ERROR" | "unexpected success" => TestStatus::Failed,
            _ if result == "expected failure" || result.starts_with("skipped ") => {
                TestStatus::Skipped
            }
            _ => return,
        };
        if let Some(test) = self.pending_test.take() {
            run.confirm(RUNNER);
            add(&test, status, run);
        }
    }

    fn begin_report(&mut self, test: String, run: &mut Invocation) {
        self.reports += 1;
        if is_fixture(&test) {
            self.fixture_errors += 1;
        } else if test == self.last_reported {
            self.extra_reports += 1;
        }
        add(&test, TestStatus::Failed, run);
        self.last_reported = test;
    }

    /// Reads a closing line such as `FAILED (failures=1, skipped=2)`. Returns false if it is not
    /// one, or if it closes a run that a test printed.
    fn read_verdict(&mut self, line: &str, ran: i64, run: &mut Invocation) -> bool {
        let (word, list) = line
            .strip_suffix(')')
            .and_then(|line| line.split_once(" ("))
            .unwrap_or((line, ""));
        if !matches!(word, "OK" | "FAILED" | "NO TESTS RAN") {
            return false;
        }
        let count = |label| {
            list.split(", ")
                .find_map(|item| number(item.strip_prefix(label)?))
                .unwrap_or(0)
        };
        let problems = count("failures=") + count("errors=") + count("unexpected successes=");
        if problems < self.reports && word == "FAILED" {
            // The last reports belonged to the run that a test printed.
            self.reports -= problems;
            run.cases.end_message();
            let own = run.cases.failures.len().saturating_sub(problems as usize);
            run.cases.failures.truncate(own.max(1));
            run.confirm(RUNNER);
            return false;
        }
        if self.reports > 0 && word == "OK" && run.is_confirmed()
            || ran < self.started && self.pending_test.is_some()
        {
            return false;
        }
        let failed = (problems - self.extra_reports).max(0);
        let skipped = count("skipped=") + count("expected failures=");
        let passed = (ran - (failed - self.fixture_errors).max(0) - skipped).max(0);
        run.owns_inner_output =
            self.started == ran && ran > 0 || self.reports > 0 && self.reports == problems;
        run.stopped_early = self.fails_fast && failed > 0;
        run.summarize(
            RUNNER,
            TestCounts {
                passed,
                failed,
                skipped,
            },
        );
        true
    }
}

fn add(test: &str, status: TestStatus, run: &mut Invocation) {
    match test.strip_prefix(FAILED_IMPORT) {
        Some(module) => run.cases.add_load_error("", module),
        None if is_fixture(test) => run.cases.add_load_error("", test),
        None => run.cases.add("", test, status),
    }
}

/// True for one of the lines of `-` or `=` that unittest draws around a report's title.
fn is_separator(line: &str) -> bool {
    line.len() == SEPARATOR_COLUMNS && line.bytes().all(|byte| byte == b'-' || byte == b'=')
}

fn is_fixture(test: &str) -> bool {
    [
        ".setUpClass",
        ".tearDownClass",
        ".setUpModule",
        ".tearDownModule",
    ]
    .iter()
    .any(|end| test.ends_with(end))
}

/// Returns the full name of the test in `test_adds (shop.Cart.test_adds)`. Before Python 3.11, that
/// is written `test_adds (shop.Cart)`.
fn parse_test_name(line: &str) -> Option<String> {
    let is_path = |path: &str| {
        !path.is_empty()
            && path
                .chars()
                .all(|c| c.is_alphanumeric() || "_.-".contains(c))
    };
    let (method, rest) = line.split_once(' ')?;
    let (path, after) = rest.strip_prefix('(')?.split_once(')')?;
    let ends_well = after.is_empty()
        || [" ...", " (", " ["]
            .iter()
            .any(|start| after.starts_with(start));
    if !is_path(method) || !is_path(path) || !ends_well {
        return None;
    }
    let has_method = path
        .strip_suffix(method)
        .is_some_and(|class| class.ends_with('.'));
    Some(if has_method {
        path.to_owned()
    } else {
        format!("{path}.{method}")
    })
}

fn parse_report_title(line: &str) -> Option<String> {
    parse_test_name(
        ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "]
            .iter()
            .find_map(|start| line.strip_prefix(start))?,
    )
}

fn parse_ran_count(line: &str) -> Option<i64> {
    let (count, rest) = line.strip_prefix("Ran ")?.split_once(" test")?;
    number(count)
        .filter(|_| rest.trim_start_matches('s').starts_with(" in ") && rest.ends_with('s'))
}
