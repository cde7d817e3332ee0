//! Reads the output of pytest at any verbosity. Much of the code is for tests that print a pytest
//! session of their own, which must not be counted.
//!
//! ```text
//! ============================= test session starts ==============================
//! tests/test_cart.py F.                                                    [100%]
//! =================================== FAILURES ===================================
//! __________________________________ test_adds ___________________________________
//! E       assert (2 * 3) == 5
//! =========================== short test summary info ============================
//! FAILED tests/test_cart.py::test_adds - assert (2 * 3) == 5
//! ========================= 1 failed, 1 passed in 0.32s ==========================
//! ```

use super::pytest_lines::{
    HEADER, SHORT_SUMMARY, first_word, is_captured_heading, is_section, lone_word, parse_progress,
    parse_status, parse_summary, report_title, split_node_id,
};
use crate::ecosystem::tooling::results::cases::{CaseName, Cases, Failure};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::banner_title;
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "pytest";
const BAD_CONFTEST: &str = "ImportError while loading conftest '";

#[derive(Clone, Copy, Default, PartialEq)]
enum PytestSection {
    #[default]
    Progress,
    Failures,
    ShortSummary,
    BadConftest,
    Other,
}

#[derive(Default)]
pub struct Pytest {
    /// True if the session began with a header. Its summary then also stands between `=` signs.
    /// With `-q`, it has neither.
    has_header: bool,
    /// The width of the header. This session's own summary has the same width.
    columns: usize,
    section: PytestSection,
    is_in_captured_output: bool,
    /// The number of open sessions that tests have printed.
    nested: u32,
    /// A summary that a test may have printed. It counts as this session's only if no other summary
    /// follows.
    doubtful_summary: Option<TestCounts>,
    /// The counts of the progress marks. With `-qq`, pytest prints no other counts.
    marks: TestCounts,
    is_complete: bool,
    /// A test that has been named, and whose result will follow its own output.
    pending_test: Option<String>,
    rerun: Option<String>,
    /// The tracebacks, under their titles.
    reports: Cases,
    /// The failures in the short summary.
    listed: Cases,
}

impl Reader for Pytest {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let title = banner_title(line, '=');
        let begins = matches!(title, Some(HEADER | "FAILURES" | "ERRORS" | SHORT_SUMMARY))
            || parse_progress(line).is_some()
            || parse_summary(title.unwrap_or(line)).is_some()
            || line.starts_with(BAD_CONFTEST);
        begins.then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let title = banner_title(line, '=');
        if let Some(step) = self.read_boundary(line, title, run) {
            return step;
        }
        if title == Some(SHORT_SUMMARY) {
            self.listed = Cases::default();
        }
        if self.nested > 0 {
            self.reports.add_message_line(line);
        } else if let Some(title) =
            title.filter(|title| !self.is_in_captured_output || is_section(title))
        {
            self.enter(title, run);
        } else if let Some(reason) = banner_title(line, '!') {
            run.stopped_early = true;
            self.is_complete |=
                reason.starts_with("stopping after") || reason.starts_with("Interrupted");
        } else {
            match self.section {
                PytestSection::Progress => self.read_progress(line, run),
                PytestSection::Failures => self.read_report(line),
                PytestSection::ShortSummary => self.read_listed(line, run),
                PytestSection::BadConftest | PytestSection::Other => {
                    self.is_in_captured_output |= is_captured_heading(line)
                }
            }
        }
        let is_quoting = self.section == PytestSection::Failures || self.is_in_captured_output;
        if is_quoting && self.doubtful_summary.is_none() {
            Step::Quoting
        } else {
            Step::Open
        }
    }

    fn end(&mut self, run: &mut Invocation) {
        self.name_failures(run);
        if let Some(counts) = run.counts.or(self.doubtful_summary) {
            run.summarize(RUNNER, counts);
        } else if !self.has_header && self.is_complete {
            run.finished = true;
            run.counts = (!run.stopped_early).then_some(self.marks);
        }
    }
}

impl Pytest {
    /// Handles a line at which a session begins or ends, whether it is this session or one that a
    /// test printed. Returns `None` if the line should be read as usual.
    fn read_boundary(
        &mut self,
        line: &str,
        title: Option<&str>,
        run: &mut Invocation,
    ) -> Option<Step> {
        if line.starts_with(BAD_CONFTEST) && !run.is_confirmed() {
            self.section = PytestSection::BadConftest;
            run.confirm(RUNNER);
            run.finished = true;
            run.cases.add_load_error("", "conftest.py");
        }
        if self.section == PytestSection::BadConftest {
            run.cases.add_message_line(line);
            return Some(if line.starts_with("E ") {
                Step::Ended
            } else {
                Step::Open
            });
        }
        // When output is not captured, it begins on the same line as the test's name or the
        // progress marks.
        let is_header = title == Some(HEADER)
            || run.is_confirmed() && line.trim_end_matches([' ', '=']).ends_with(HEADER);
        if is_header && !run.is_confirmed() {
            self.has_header = true;
            self.columns = line.len();
            run.confirm(RUNNER);
            return Some(Step::Open);
        }
        if is_header || !self.has_header && self.nested == 0 && parse_progress(line).is_some() {
            let may_be_over = self.doubtful_summary.is_some()
                || self.is_complete && self.section != PytestSection::Failures;
            if !self.has_header && may_be_over {
                return Some(Step::EndedBefore);
            }
            if is_header || self.section == PytestSection::Failures {
                self.nested = self.nested.saturating_add(1);
            }
        }
        let counts = parse_summary(title.unwrap_or(line))?;
        let has_own_width =
            !self.has_header || line.len() == self.columns || line.starts_with("= ");
        let is_own_form =
            title.is_some() == self.has_header && has_own_width || !run.is_confirmed();
        // pytest reports real failures before it counts them. A summary without reports is
        // doubtful, though the log may be only the end of a run.
        let lacks_its_reports =
            counts.failed > 0 && self.section == PytestSection::Progress && !run.is_confirmed();
        if self.nested > 0 {
            self.nested -= u32::from(title.is_some() || !self.has_header);
        } else if is_own_form && (self.is_in_captured_output || lacks_its_reports) {
            self.doubtful_summary = Some(counts);
        } else if is_own_form {
            run.counts = Some(counts);
            run.owns_inner_output = run.is_confirmed() && self.doubtful_summary.is_none();
            return Some(Step::Ended);
        }
        None
    }

    fn enter(&mut self, title: &str, run: &mut Invocation) {
        if is_section(title) {
            self.section = match title {
                "FAILURES" | "ERRORS" => PytestSection::Failures,
                SHORT_SUMMARY => PytestSection::ShortSummary,
                _ => PytestSection::Other,
            };
            self.is_in_captured_output = false;
            self.doubtful_summary = None;
            self.reports.end_message();
            // Only the short summary confirms pytest, because other programs also print FAILURES
            // and ERRORS between `=` signs.
            if title == SHORT_SUMMARY {
                run.confirm(RUNNER);
            }
        }
    }

    fn read_progress(&mut self, line: &str, run: &mut Invocation) {
        if let Some((marks, percent)) = parse_progress(line) {
            let count =
                |wanted: &str| marks.chars().filter(|mark| wanted.contains(*mark)).count() as i64;
            self.marks = self.marks.plus(TestCounts {
                passed: count(".X"),
                failed: count("FE"),
                skipped: count("sx"),
            });
            self.is_complete = percent == 100;
            run.confirm(RUNNER);
        } else if let Some((_, rest)) = line
            .strip_prefix("[gw")
            .and_then(|rest| rest.split_once("%] "))
        {
            // pytest-xdist prints the result before the test's name.
            if let Some((word, test)) = rest.trim_end().split_once(' ') {
                self.add_result(test, word, run);
            }
        } else if self.pending_test.is_some() || line.contains("::") {
            let (test, rest) = split_node_id(line);
            let is_test = test.contains(".py::")
                || test.contains("::") && parse_status(first_word(rest)).is_some();
            if is_test {
                self.pending_test = Some(test.to_owned());
            }
            // An inherited test is followed by `<-` and the file that defines it.
            let rest = rest
                .strip_prefix("<- ")
                .and_then(|rest| rest.split_once(' '))
                .map_or(rest, |(_, rest)| rest);
            let word = if is_test {
                first_word(rest)
            } else {
                lone_word(line)
            };
            if let Some(test) = self
                .pending_test
                .take_if(|_| parse_status(word).is_some() || word == "RERUN")
            {
                self.add_result(&test, word, run);
            }
        }
    }

    fn add_result(&mut self, test: &str, word: &str, run: &mut Invocation) {
        match parse_status(word) {
            Some(TestStatus::Passed) if self.rerun.as_deref() == Some(test) => {
                run.cases.others.pop_if(|last| last.name.test == test);
                run.cases.add_retried("", test);
            }
            Some(status) => run.cases.add("", test, status),
            None if word == "RERUN" => self.rerun = Some(test.to_owned()),
            None => {}
        }
    }

    fn read_report(&mut self, line: &str) {
        match banner_title(line, '_') {
            // A line of `_ _ _` only separates the frames of one traceback.
            Some(title) if !title.starts_with("_ ") => {
                self.is_in_captured_output = false;
                self.doubtful_summary = None;
                let stages = ["ERROR at setup of ", "ERROR at teardown of "];
                match title.strip_prefix("ERROR collecting ") {
                    Some(file) => self.reports.add_load_error("", file),
                    None => {
                        let test = stages
                            .iter()
                            .find_map(|stage| title.strip_prefix(stage))
                            .unwrap_or(title);
                        self.reports.add("", test, TestStatus::Failed);
                    }
                }
            }
            _ => {
                self.is_in_captured_output |= is_captured_heading(line);
                self.reports.add_message_line(line);
            }
        }
    }

    fn read_listed(&mut self, line: &str, run: &mut Invocation) {
        let Some((word, rest)) = line.split_once(' ') else {
            return;
        };
        if word.starts_with("SUBFAILED") {
            // A subtest's parameters come before the test's name.
            let start = rest
                .find("::")
                .map(|at| rest[..at].rfind(' ').map_or(0, |space| space + 1));
            if let Some(start) = start {
                self.listed
                    .add("", split_node_id(&rest[start..]).0, TestStatus::Failed);
            }
            return;
        }
        let (test, after) = split_node_id(rest);
        if parse_status(word) == Some(TestStatus::Failed) {
            let message = after.strip_prefix("- ").unwrap_or_default().to_owned();
            self.listed.add_failure(
                CaseName::new("", test),
                Failure {
                    is_load_error: !test.contains("::"),
                    message,
                },
            );
        } else if word == "PASSED" && self.marks.passed > 0 {
            run.cases.add("", test, TestStatus::Passed);
        }
    }

    /// Combines the short summary, which has the full names, with the reports, which have the
    /// messages. The user can turn off either of them.
    fn name_failures(&mut self, run: &mut Invocation) {
        let seen = std::mem::take(&mut run.cases.failures);
        let mut failures = std::mem::take(&mut self.listed.failures);
        for (name, failure) in seen {
            failures.entry(name).or_insert(failure);
        }
        if failures.is_empty() {
            failures = std::mem::take(&mut self.reports.failures);
        }
        for (name, failure) in failures {
            let report = self.reports.take_message("", &report_title(&name.test));
            let message = if report.is_empty() {
                failure.message
            } else {
                report
            };
            run.cases.add_failure(name, Failure { message, ..failure });
        }
    }
}
