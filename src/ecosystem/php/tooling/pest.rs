//! Reads the summary of Pest and of Laravel's `artisan test`, which print the same format. Test
//! names are not read, because both cut them to the width of the terminal, so a name may differ
//! from one run to the next.
//!
//! ```text
//!   Tests:    1 failed, 1 skipped, 3 passed (7 assertions)
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::count_of;
use crate::model::gates::test_case::TestCounts;

const RUNNER: &str = "Pest";
const SUMMARY: &str = "  Tests:  ";

pub struct Pest;

impl Reader for Pest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let is_the_summary = line.starts_with(SUMMARY) && line.contains(" assertion");
        is_the_summary.then_some(Self)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let sum = |labels: &[&str]| labels.iter().map(|label| count_of(line, label)).sum();
        let counts = TestCounts {
            passed: sum(&["passed", "risky", "warning", "deprecated", "notice"]),
            failed: sum(&["failed"]),
            skipped: sum(&["skipped", "incomplete", "todo"]),
        };
        run.stopped_early = sum(&["pending"]) > 0;
        run.summarize(RUNNER, counts);
        Step::Ended
    }
}
