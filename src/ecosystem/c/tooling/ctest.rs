//! Reads the output of ctest. Each of its tests is one command, so whatever that command prints is
//! the test's message, and is never read as further results.
//!
//! ```text
//! Test project /shop/build
//!     Start 1: cart
//! 1/2 Test #1: cart .............................***Failed    0.00 sec
//! 2/2 Test #2: stock ............................   Passed    0.00 sec
//! 50% tests passed, 1 tests failed out of 2
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::number;
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "ctest";

#[derive(Default)]
pub struct Ctest {
    /// The number of tests that ctest set out to run.
    planned: i64,
}

impl Reader for Ctest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        line.starts_with("Test project /").then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if is_summary(line) {
            let counts: TestCounts = run.cases.counts();
            run.stopped_early = counts.total() < self.planned;
            run.summarize(RUNNER, counts);
            run.owns_inner_output = true;
            return Step::Ended;
        }
        if let Some((progress, name, outcome)) = parse_result(line) {
            let planned = progress.split_once('/').and_then(|(_, all)| number(all));
            self.planned = planned.unwrap_or(self.planned);
            add(name, outcome, run);
        } else if line.trim_start().starts_with("Start ") {
            run.cases.end_message();
        } else {
            run.cases.add_message_line(line);
        }
        Step::Quoting
    }
}

/// Splits `1/5 Test #1: cart .........***Failed    0.00 sec` into `1/5`, the name and `Failed`.
fn parse_result(line: &str) -> Option<(&str, &str, &str)> {
    let (progress, rest) = line.strip_suffix(" sec")?.split_once("Test ")?;
    let (position, rest) = rest.trim_start().strip_prefix('#')?.split_once(": ")?;
    number(position)?;
    let (rest, _seconds) = rest.rsplit_once(' ')?;
    let (name, outcome) = match rest.trim_end().strip_suffix("   Passed") {
        Some(name) => (name, "Passed"),
        None => rest.rsplit_once("***")?,
    };
    Some((
        progress.trim(),
        name.trim_end_matches('.').trim_end(),
        outcome.trim(),
    ))
}

fn add(name: &str, outcome: &str, run: &mut Invocation) {
    run.cases.end_message();
    match outcome {
        "Passed" if run.cases.has_failure("", name) => run.cases.add_retried("", name),
        "Passed" => run.cases.add("", name, TestStatus::Passed),
        "Skipped" | "Not Run (Disabled)" => run.cases.add("", name, TestStatus::Skipped),
        // The test's program was not built, or a test that it depends on has failed.
        "Not Run" => {
            run.cases.add_load_error("", name);
            run.cases.add_message_line(outcome);
        }
        _ => run
            .cases
            .add_failure_with_message("", name, outcome.to_owned()),
    }
}

/// True for a line such as `50% tests passed, 2 tests failed out of 4`.
fn is_summary(line: &str) -> bool {
    let percentage = line
        .split_once("% tests passed")
        .and_then(|(share, _)| number(share));
    percentage.is_some() || line == "No tests were found!!!"
}
