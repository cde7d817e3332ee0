//! Reads the output of PHPUnit. It prints a letter for each test, then a numbered list for each
//! kind of problem, and then the counts.
//!
//! ```text
//! PHPUnit 9.6.7 by Sebastian Bergmann and contributors.
//! .F
//! Time: 00:00.005, Memory: 6.00 MB
//! There was 1 failure:
//! 1) Shop\CartTest::testAdds
//! Failed asserting that 6 is identical to 5.
//! FAILURES!
//! Tests: 2, Assertions: 2, Failures: 1.
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{command_has_word, number, numbered_title};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "PHPUnit";
const PROGRESS_LETTERS: &str = ".FEWRSIDN";
/// The name under which an error is listed if it keeps all the tests from running.
const LOADING: &str = "loading the tests";

#[derive(Clone, Copy, PartialEq)]
enum PhpunitStage {
    /// PHP crashed before PHPUnit printed its header. Only the stack trace can show whether PHPUnit
    /// was loading a test.
    Crashed,
    Running,
    /// The `Time:` line has been read. Only the lists and the counts follow it.
    Reporting,
    /// A line such as `FAILURES!` has been read, and the counts are next.
    Closing,
}

pub struct Phpunit {
    stage: PhpunitStage,
    /// True if the progress letters have begun, and have not reached `(100%)`.
    has_tests_left: bool,
    /// The status of the tests in the current list. It is `None` for a list of warnings or the
    /// like, whose tests pass.
    list: Option<TestStatus>,
    listed: i64,
    /// True if the last entry's title was only `Error`, so that the test's name must be taken from
    /// its message.
    awaits_a_name: bool,
}

impl Reader for Phpunit {
    fn begin(line: &str, command: &str) -> Option<Self> {
        let stage = if is_header(line) && !command_has_word(command, "--version") {
            PhpunitStage::Running
        } else if is_a_crash(line) {
            PhpunitStage::Crashed
        } else {
            return None;
        };
        Some(Self {
            stage,
            has_tests_left: false,
            list: None,
            listed: 0,
            awaits_a_name: false,
        })
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        match self.stage {
            PhpunitStage::Crashed => read_crash(line, run),
            PhpunitStage::Running => self.read_progress(line, run),
            PhpunitStage::Reporting | PhpunitStage::Closing => self.read_report(line, run),
        }
    }
}

impl Phpunit {
    fn read_progress(&mut self, line: &str, run: &mut Invocation) -> Step {
        run.confirm(RUNNER);
        if line == "No tests executed!" {
            return self.finish(TestCounts::default(), run);
        } else if line.starts_with("Time: ") && line.contains(", Memory: ") {
            self.stage = PhpunitStage::Reporting;
            // The run reached its end, so anything that looked like a crash was printed by a test.
            run.cases.take_message("", LOADING);
        } else if line.ends_with("%)") && line.contains(" / ") {
            self.has_tests_left = !line.ends_with("(100%)");
        } else if !line.is_empty() && line.chars().all(|c| PROGRESS_LETTERS.contains(c)) {
            self.has_tests_left = true;
        } else {
            if line.starts_with("Error in bootstrap script: ") || is_a_crash(line) {
                run.cases.add_load_error("", LOADING);
            }
            run.cases.add_message_line(line);
        }
        Step::Open
    }

    fn read_report(&mut self, line: &str, run: &mut Invocation) -> Step {
        let stage = std::mem::replace(&mut self.stage, PhpunitStage::Reporting);
        let counts = match stage {
            PhpunitStage::Closing => counts_by_kind(line),
            // A failure's message may quote a green run.
            _ => counts_of_a_plain_run(line).filter(|_| run.cases.failures.is_empty()),
        };
        if let Some(counts) = counts {
            return self.finish(counts, run);
        }
        if is_a_closing_line(line) {
            self.stage = PhpunitStage::Closing;
            run.cases.end_message();
        } else if let Some(kind) = parse_list_heading(line) {
            (self.list, self.listed) = (status_of_a_list(kind), 0);
            run.cases.end_message();
        } else if let Some((_, title)) =
            numbered_title(line).filter(|(position, _)| *position == self.listed + 1)
        {
            self.begin_entry(title, run);
        } else if line != "--" {
            if std::mem::take(&mut self.awaits_a_name) {
                let test = line.split(' ').find(|word| word.contains("::"));
                run.cases.add_load_error("", test.unwrap_or(LOADING));
            }
            run.cases.add_message_line(line);
        }
        Step::Quoting
    }

    /// Begins an entry of a list, whose title is like `Shop\CartTest::testAdds`. An error in a data
    /// provider or in a class's set-up may have another kind of title.
    fn begin_entry(&mut self, title: &str, run: &mut Invocation) {
        self.listed += 1;
        run.cases.end_message();
        match (self.list, title.split_once("::")) {
            (Some(status), Some((class, test))) => run.cases.add(class, &test_name(test), status),
            (Some(TestStatus::Failed), None) if title == "Error" => self.awaits_a_name = true,
            (Some(TestStatus::Failed), None) if title.ends_with(".phpt") => {
                run.cases.add("", title, TestStatus::Failed);
            }
            (Some(TestStatus::Failed), None) => run.cases.add_load_error("", title),
            _ => {}
        }
    }

    fn finish(&self, counts: TestCounts, run: &mut Invocation) -> Step {
        run.stopped_early = self.has_tests_left && counts.failed > 0;
        run.summarize(RUNNER, counts);
        run.owns_inner_output = true;
        Step::Ended
    }
}

/// Reads the error of a test file that does not load, and the stack trace below it.
fn read_crash(line: &str, run: &mut Invocation) -> Step {
    if is_header(line) {
        return Step::EndedBefore;
    }
    if run.cases.failures.is_empty() {
        run.cases.add_load_error("", LOADING);
    }
    run.cases.add_message_line(line);
    if line.contains(r"PHPUnit\TextUI") || line.ends_with(" inside PHPUnit.") {
        run.confirm(RUNNER);
    }
    if line.ends_with(" {main}") {
        Step::Ended
    } else {
        Step::Open
    }
}

/// True for a line such as `PHPUnit 9.6.7 by Sebastian Bergmann and contributors.` Some releases
/// have a slogan in place of the authors.
fn is_header(line: &str) -> bool {
    let is_a_runners = line.starts_with("PHPUnit ") || line.starts_with("ParaTest ");
    is_a_runners && (line.contains(" by Sebastian Bergmann") || line.contains(" #StandWith"))
}

fn is_a_crash(line: &str) -> bool {
    let line = line.strip_prefix("PHP ").unwrap_or(line);
    line.starts_with("Fatal error: ") || line == "An error occurred inside PHPUnit."
}

/// Returns `skipped tests` for a line such as `There were 2 skipped tests:`.
fn parse_list_heading(line: &str) -> Option<&str> {
    let rest = (line.strip_prefix("There was ")).or_else(|| line.strip_prefix("There were "))?;
    let (count, kind) = rest.strip_suffix(':')?.split_once(' ')?;
    number(count).map(|_| kind)
}

fn status_of_a_list(kind: &str) -> Option<TestStatus> {
    match kind.trim_end_matches('s') {
        "error" | "failure" | "PHPUnit error" => Some(TestStatus::Failed),
        "skipped test" | "incomplete test" => Some(TestStatus::Skipped),
        _ => None,
    }
}

fn is_a_closing_line(line: &str) -> bool {
    matches!(line, "FAILURES!" | "ERRORS!" | "WARNINGS!") || line.starts_with("OK, but ")
}

/// Parses a line such as `OK (5 tests, 7 assertions)`.
fn counts_of_a_plain_run(line: &str) -> Option<TestCounts> {
    let passed = match line {
        "No tests executed!" => 0,
        _ => number(line.strip_prefix("OK (")?.split_once(" test")?.0)?,
    };
    Some(TestCounts {
        passed,
        ..TestCounts::default()
    })
}

/// Parses a line such as `Tests: 13, Assertions: 6, Errors: 3, Failures: 3, Skipped: 2.`
fn counts_by_kind(line: &str) -> Option<TestCounts> {
    let count = |label: &str| {
        let mut parts = line.trim_end_matches('.').split(", ");
        parts.find_map(|part| number(part.strip_prefix(label)?))
    };
    let sum = |labels: [&str; 2]| labels.into_iter().filter_map(count).sum::<i64>();
    let failed = sum(["Errors: ", "Failures: "]);
    let skipped = sum(["Skipped: ", "Incomplete: "]);
    Some(TestCounts {
        passed: (count("Tests: ")? - failed - skipped).max(0),
        failed,
        skipped,
    })
}

/// Turns `testAdds with data set #1 (2, 3)` into `testAdds[1]`. The values are left out, because
/// they may differ from one run to the next. Newer releases write `testAdds#1 with data (2, 3)`,
/// and put `@` before the name of a data set.
fn test_name(title: &str) -> String {
    let Some(end) = title.find([' ', '#', '@']) else {
        return title.to_owned();
    };
    let (method, rest) = title.split_at(end);
    let rest = rest.strip_prefix(" with data set ").unwrap_or(rest);
    let before_the_values = [" with data (", "\" (", " ("]
        .iter()
        .find_map(|start| Some(rest.split_once(start)?.0));
    let row = before_the_values.unwrap_or(rest);
    format!("{method}[{}]", row.trim_matches(['#', '@', '"']))
}
