//! Reads the output of Mocha. Its `spec` reporter names every test, and the other reporters give
//! only the counts and the failures.
//!
//! ```text
//!   cart
//!     1) adds
//!     ✔ counts
//!   1 passing (12ms)
//!   1 failing
//!   1) cart
//!        adds:
//!      Error: expected 5
//! ```

use crate::ecosystem::tooling::results::cases::append_line;
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{
    GroupTitles, number, split_indent, without_duration,
};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "mocha";
const LOAD_ERROR: &str = " Exception during run: ";
/// Mocha has no header, so any indented line may be a suite's title. The reader gives up if no test
/// follows within this many lines.
const MAX_LINES_BEFORE_A_TEST: u32 = 100;

#[derive(Default)]
pub struct Mocha {
    group_titles: GroupTitles,
    lines: u32,
    blank_lines: u32,
    /// True if a top-level suite can begin after the last line.
    is_between_suites: bool,
    has_tests: bool,
    ends_with_a_failure: bool,
    counts: Option<TestCounts>,
    reports: i64,
    /// The lines of a failure report's title so far. The title lists the suites, and ends with the
    /// test and a colon.
    title: Option<String>,
}

impl Reader for Mocha {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let (indent, text) = split_indent(line);
        (indent == 2 && !text.is_empty() || line.starts_with(LOAD_ERROR)).then(|| Self {
            is_between_suites: true,
            ..Self::default()
        })
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        self.blank_lines = if line.is_empty() {
            self.blank_lines.saturating_add(1)
        } else {
            0
        };
        if line.starts_with(LOAD_ERROR) && !self.has_tests {
            run.confirm(RUNNER);
            run.finished = true;
            run.cases.add_load_error("", "Exception during run");
            run.cases.add_message_line(line);
            return Step::Open;
        }
        match self.counts {
            Some(counts) => self.read_epilogue(line, counts, run),
            None if run.finished && line.starts_with(' ') => {
                run.cases.add_message_line(line);
                Step::Open
            }
            None if run.finished => Step::EndedBefore,
            None => self.read_progress(line, run),
        }
    }

    fn end(&mut self, run: &mut Invocation) {
        if let Some(counts) = self.counts {
            run.summarize(RUNNER, counts);
            run.owns_inner_output = run.names_every_test();
            // The output does not show whether `bail` was on, so a run that ends at its only
            // failure may have been cut short.
            run.stopped_early = counts.failed == 1 && (self.ends_with_a_failure || !self.has_tests);
        }
    }
}

impl Mocha {
    fn read_progress(&mut self, line: &str, run: &mut Invocation) -> Step {
        if let Some(passed) = parse_total(line, " passing (") {
            self.counts = Some(TestCounts {
                passed,
                ..TestCounts::default()
            });
            return Step::Quoting;
        }
        let (indent, text) = split_indent(line);
        let result = parse_result(text).filter(|_| indent >= 2 && indent.is_multiple_of(2));
        if let Some((status, title)) = result {
            self.has_tests |= status != TestStatus::Skipped;
            self.ends_with_a_failure = status == TestStatus::Failed;
            // A failed test is recorded later, from its report.
            if status != TestStatus::Failed {
                run.cases
                    .add(&self.group_titles.path(indent), title, status);
            }
        } else if self.could_be_a_title(indent, text) {
            self.group_titles.enter(indent, text);
        }
        self.is_between_suites = line.is_empty()
            || run.lacks_blank_lines
            || result.is_some() && indent == 2
            || self.is_between_suites && indent == 0;
        self.lines = self.lines.saturating_add(1);
        let is_something_else = self.blank_lines >= 2 || self.lines > MAX_LINES_BEFORE_A_TEST;
        if is_something_else && !self.has_tests {
            Step::EndedBefore
        } else {
            Step::Open
        }
    }

    /// False for the lines that tests most often print between the titles, which are objects and
    /// stack traces.
    fn could_be_a_title(&self, indent: usize, text: &str) -> bool {
        let is_data = text.is_empty()
            || text.starts_with("at ")
            || text.starts_with(['}', ']'])
            || text.ends_with([',', '{', '[']);
        indent.is_multiple_of(2)
            && (indent > 2 || indent == 2 && self.is_between_suites)
            && !is_data
    }

    fn read_epilogue(&mut self, line: &str, counts: TestCounts, run: &mut Invocation) -> Step {
        let next_report = format!("  {}) ", self.reports + 1);
        if let Some(skipped) = parse_total(line, " pending").filter(|_| self.reports == 0) {
            self.counts = Some(TestCounts { skipped, ..counts });
        } else if let Some(failed) = parse_total(line, " failing").filter(|_| self.reports == 0) {
            self.counts = Some(TestCounts { failed, ..counts });
        } else if let Some(title) = line
            .strip_prefix(&next_report)
            .filter(|_| self.reports < counts.failed)
        {
            self.reports += 1;
            self.title = Some(String::new());
            self.read_title(title, run);
        } else if self.title.is_some() {
            self.read_title(line.trim_start(), run);
        } else if counts.failed == 0
            || self.reports == 0 && !line.is_empty()
            || self.reports == counts.failed && self.blank_lines >= 3
        {
            return Step::EndedBefore;
        } else {
            run.cases.add_message_line(line);
        }
        Step::Quoting
    }

    fn read_title(&mut self, part: &str, run: &mut Invocation) {
        let mut suites = self.title.take().unwrap_or_default();
        let Some(test) = part.strip_suffix(':') else {
            append_line(&mut suites, part);
            self.title = Some(suites);
            return;
        };
        let suite = suites.trim_end().replace('\n', " > ");
        if test.starts_with("\"before ") || test.starts_with("\"after ") {
            run.cases.add_load_error(&suite, test);
        } else {
            run.cases.add(&suite, test, TestStatus::Failed);
        }
    }
}

/// Parses a line such as `✔ adds (52ms)`, `- prints` or `1) rounds`.
fn parse_result(text: &str) -> Option<(TestStatus, &str)> {
    let (mark, title) = text.split_once(' ')?;
    match mark {
        "✔" | "✓" => Some((TestStatus::Passed, without_duration(title))),
        "-" => Some((TestStatus::Skipped, title)),
        _ => mark
            .strip_suffix(')')
            .and_then(number)
            .map(|_| (TestStatus::Failed, title)),
    }
}

/// Returns the count in a line such as `  5 passing (12ms)`.
fn parse_total(line: &str, label: &str) -> Option<i64> {
    let text = line
        .strip_prefix("  ")
        .filter(|text| text.starts_with(|c: char| c.is_ascii_digit()))?;
    number(text.split_once(label)?.0)
}
