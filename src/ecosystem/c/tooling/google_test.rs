//! Reads the output of a GoogleTest program.
//!
//! ```text
//! [==========] Running 2 tests from 1 test suite.
//! [ RUN      ] Cart.Adds
//! cart_test.cc:2: Failure
//! [  FAILED  ] Cart.Adds (0 ms)
//! [ RUN      ] Cart.Counts
//! [       OK ] Cart.Counts (0 ms)
//! [==========] 2 tests from 1 test suite ran. (0 ms total)
//! [  PASSED  ] 1 test.
//! ```

use crate::ecosystem::tooling::results::cases::append_line;
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{count_of, number, without_duration};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "GoogleTest";
const FRAME: &str = "[==========] ";
const FAILED: &str = "[  FAILED  ] ";
const SKIPPED: &str = "[  SKIPPED ] ";
const RESULTS: [(&str, TestStatus); 3] = [
    ("[       OK ] ", TestStatus::Passed),
    (FAILED, TestStatus::Failed),
    (SKIPPED, TestStatus::Skipped),
];

#[derive(Default)]
pub struct GoogleTest {
    /// The test that has begun and has no result yet.
    running: Option<String>,
    /// The output of that test so far.
    printed: String,
    /// The number of tests that ran, once the closing line has stated it.
    ran: Option<i64>,
    passed: i64,
    skipped: i64,
    /// The number of disabled tests, which `ran` does not include.
    disabled: i64,
}

impl Reader for GoogleTest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let text = line.strip_prefix(FRAME)?;
        text.contains(" from ").then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if self.ran.is_some() {
            return self.read_summary(line);
        }
        if let Some(test) = &self.running {
            match result_of(test, line) {
                Some(status) => self.end_test(status, run),
                None => drop(append_line(&mut self.printed, line)),
            }
        } else if let Some(test) = line.strip_prefix("[ RUN      ] ") {
            self.running = Some(test.to_owned());
        } else if let Some(test) = line.strip_prefix("[ DISABLED ] ") {
            // The prefix is dropped, so that the test keeps the name that it had before it was
            // disabled.
            run.cases
                .add("", &test.replace("DISABLED_", ""), TestStatus::Skipped);
        } else if line.starts_with(FRAME) && line.contains(" ran.") {
            self.ran = Some(count_of(line, "test"));
            run.finished = true;
        }
        Step::Quoting
    }

    fn end(&mut self, run: &mut Invocation) {
        // A test that never ended has crashed the program.
        run.stopped_early = self.running.is_some();
        self.end_test(TestStatus::Failed, run);
        if let Some(ran) = self.ran {
            let counts = TestCounts {
                passed: self.passed,
                failed: (ran - self.passed - self.skipped).max(0),
                skipped: self.skipped + self.disabled,
            };
            run.summarize(RUNNER, counts);
        }
    }
}

impl GoogleTest {
    fn end_test(&mut self, status: TestStatus, run: &mut Invocation) {
        let message = std::mem::take(&mut self.printed);
        match self.running.take() {
            Some(test) if status == TestStatus::Failed => {
                run.cases.add_failure_with_message("", &test, message)
            }
            Some(test) => run.cases.add("", &test, status),
            None => {}
        }
    }

    fn read_summary(&mut self, line: &str) -> Step {
        let count_after = |start| number(line.strip_prefix(start)?.split(' ').next()?);
        if let Some(passed) = count_after("[  PASSED  ] ") {
            self.passed = passed;
        } else if let Some(skipped) = count_after(SKIPPED) {
            self.skipped = skipped;
        } else if let Some(disabled) = count_after("  YOU HAVE ") {
            self.disabled = disabled;
            return Step::Ended;
        } else if !(line.is_empty()
            || line.starts_with(FAILED)
            || line.starts_with(SKIPPED)
            || line.contains(" FAILED TEST"))
        {
            return Step::EndedBefore;
        }
        Step::Quoting
    }
}

/// Returns the status in a line such as `[  FAILED  ] Cart.Adds (0 ms)`, if that line is about
/// `test`. The test's own output may precede it on the line.
fn result_of(test: &str, line: &str) -> Option<TestStatus> {
    let is_about_it = |(mark, _): &(&str, TestStatus)| {
        line.rsplit_once(mark).is_some_and(|(_, title)| {
            let rest = without_duration(title).strip_prefix(test);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(", where "))
        })
    };
    RESULTS
        .into_iter()
        .find(is_about_it)
        .map(|(_, status)| status)
}
