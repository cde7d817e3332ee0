//! Reads the output of JUnit 4's own runner, `org.junit.runner.JUnitCore`. It names only the tests
//! that fail.
//!
//! ```text
//! JUnit version 4.13.2
//! I.E.
//! Time: 0.019
//! There was 1 failure:
//! 1) adds(shop.CartTest)
//! java.lang.AssertionError: expected:<5> but was:<6>
//! FAILURES!!!
//! Tests run: 2,  Failures: 1
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{number, numbered_title};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "JUnit";

#[derive(Default)]
pub struct Junit4 {
    ignored: i64,
    /// True once the `Time:` line has been read. Only the failure reports and the counts follow it.
    has_run_all: bool,
    reports: i64,
    /// The number of reports about a whole class. The count of tests that ran does not include
    /// them.
    class_reports: i64,
}

impl Reader for Junit4 {
    fn begin(line: &str, _: &str) -> Option<Self> {
        line.starts_with("JUnit version ").then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if !self.has_run_all {
            self.has_run_all = line.starts_with("Time: ");
            self.ignored = self.ignored.saturating_add(ignored_tests(line));
        } else if let Some(ran) = tests_run(line) {
            // One test may be reported twice, as when its `@After` fails too.
            let failed = run.cases.count_named(TestStatus::Failed);
            let counts = TestCounts {
                passed: (ran - (failed - self.class_reports).max(0)).max(0),
                failed,
                skipped: self.ignored,
            };
            run.summarize(RUNNER, counts);
            run.owns_inner_output = true;
            return Step::Ended;
        } else if let Some((_, title)) =
            numbered_title(line).filter(|(position, _)| *position == self.reports + 1)
        {
            self.begin_report(title, run);
        } else if line == "FAILURES!!!" {
            run.cases.end_message();
        } else {
            run.cases.add_message_line(line);
        }
        Step::Quoting
    }
}

impl Junit4 {
    /// Begins a failure report. Its title is `adds(shop.CartTest)`, or only the class if its
    /// `@BeforeClass` failed.
    fn begin_report(&mut self, title: &str, run: &mut Invocation) {
        self.reports += 1;
        match title
            .strip_suffix(')')
            .and_then(|title| title.rsplit_once('('))
        {
            Some(("initializationError", class)) => run.cases.add_load_error("", class),
            Some((method, class)) => run.cases.add(class, method, TestStatus::Failed),
            None => {
                self.class_reports += 1;
                run.cases.add_load_error("", title);
            }
        }
    }
}

/// Counts the ignored tests in a line of progress marks. The runner prints `.` when a test begins,
/// `E` if it fails, and `I` for an ignored test. A test's own output follows its dot, and may also
/// begin with an `I`.
fn ignored_tests(line: &str) -> i64 {
    let marks = match line.find(|c| !matches!(c, '.' | 'E' | 'I')) {
        Some(end) => &line[..line[..end].rfind('.').unwrap_or(0)],
        None => line,
    };
    marks.matches('I').count() as i64
}

/// Returns the count in `OK (5 tests)` or `Tests run: 5,  Failures: 2`.
fn tests_run(line: &str) -> Option<i64> {
    let (count, _) = match line.strip_prefix("OK (") {
        Some(rest) => rest.split_once(" test")?,
        None => line
            .strip_prefix("Tests run: ")?
            .split_once(",  Failures: ")?,
    };
    number(count)
}
