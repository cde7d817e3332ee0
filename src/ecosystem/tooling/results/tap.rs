//! Reads the Test Anything Protocol, as node:test, tape and others print it. TAP calls each result
//! line a test point.
//!
//! ```text
//! TAP version 13
//! not ok 1 - adds
//!   ---
//!   error: expected 5
//!   ...
//! ok 2 - prints # SKIP
//! 1..2
//! ```

use super::cases::{CaseName, Failure, append_line};
use super::invocation::Invocation;
use super::reader::{OutputFormat, Reader, Step};
use super::words::{GroupTitles, is_javascript_file, number, split_indent};
use crate::model::gates::test_case::{TestCounts, TestStatus};

pub static FORMAT: OutputFormat =
    OutputFormat::of::<Tap>(&["TAP version ", "\n1..", "\nok 1", "not ok 1"]);

/// If there was no header, this many lines in a row that are not TAP show that `ok 1` or `1..3` was
/// something else.
const MAX_OTHER_LINES: u32 = 1000;

#[derive(Default)]
pub struct Tap {
    has_header: bool,
    is_node: bool,
    planned: Option<i64>,
    /// The number of test points outside any subtest.
    points: i64,
    counts: TestCounts,
    group_titles: GroupTitles,
    /// The last comment. tape names a test in a comment before its assertions.
    last_comment: String,
    has_subtests: bool,
    /// The last test point, whose diagnostics may follow.
    point: Option<Point>,
    /// The indentation of the open YAML block.
    yaml_indent: Option<usize>,
    /// The comments since the last test point. Node prints the error of a file that did not load
    /// there.
    comments: String,
    other_lines: u32,
}

struct Point {
    name: CaseName,
    status: TestStatus,
    message: String,
    is_suite: bool,
    failed_in_subtests: bool,
}

impl Reader for Tap {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let begins = is_header(line)
            || parse_plan(line).is_some()
            || parse_point(line).is_some_and(|(_, point_number, _)| point_number == Some(1));
        begins.then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let (indent, text) = split_indent(line);
        if self.read_yaml(indent, text, line) {
            return Step::Quoting;
        }
        let is_complete = self
            .planned
            .is_some_and(|planned| self.points >= planned || self.points > 0 && run.finished);
        let is_trailer = line.is_empty() || indent > 0 || line.starts_with('#');
        if is_complete && !is_trailer || is_header(line) && (self.has_header || self.points > 0) {
            return Step::EndedBefore;
        }
        if is_header(line) {
            self.has_header = true;
        } else if let Some(title) = text.strip_prefix("# Subtest: ") {
            self.has_subtests = true;
            self.group_titles.enter(indent, &unescaped(title));
        } else if let Some(planned) = parse_plan(line) {
            self.planned = Some(planned);
            run.finished = self.points > 0;
        } else if let Some((ok, _, rest)) =
            parse_point(text).filter(|(_, point_number, _)| self.is_next(indent, *point_number))
        {
            self.end_point(run);
            self.begin_point(indent, ok, rest);
        } else if text.starts_with("Bail out!") {
            run.stopped_early = true;
            return Step::Ended;
        } else {
            self.read_remark(line);
        }
        if !self.has_header && self.other_lines > MAX_OTHER_LINES {
            Step::EndedBefore
        } else {
            Step::Open
        }
    }

    fn end(&mut self, run: &mut Invocation) {
        self.end_point(run);
        let runner = if self.is_node { "node:test" } else { "TAP" };
        run.finished = self.planned == Some(self.points) || run.stopped_early;
        if self.has_header || self.planned.is_some() && self.points > 0 {
            run.confirm(runner);
            run.counts = run.finished.then_some(self.counts);
            run.owns_inner_output = run.finished;
        }
    }
}

impl Tap {
    /// True if a point with this number can be the next one. Points are numbered in order, so one
    /// that a test printed usually does not fit.
    fn is_next(&self, indent: usize, point_number: Option<i64>) -> bool {
        match (indent, point_number) {
            (0, Some(point_number)) => point_number == self.points + 1,
            (0, None) => self.has_header || self.planned.is_some(),
            _ => self.has_subtests && indent.is_multiple_of(4),
        }
    }

    fn begin_point(&mut self, indent: usize, ok: bool, rest: &str) {
        self.points += i64::from(indent == 0);
        self.other_lines = 0;
        let (title, directive) = rest
            .split_once(" # ")
            .or(rest.strip_prefix("# ").map(|directive| ("", directive)))
            .unwrap_or((rest, ""));
        // `EXPE` is the start of `EXPECTED FAILURE`.
        let is_excused = directive
            .get(..4)
            .is_some_and(|word| ["SKIP", "TODO", "EXPE"].contains(&&*word.to_ascii_uppercase()));
        let status = match (is_excused, ok) {
            (true, _) => TestStatus::Skipped,
            (false, true) => TestStatus::Passed,
            (false, false) => TestStatus::Failed,
        };
        let suite = if self.has_subtests {
            self.group_titles.path(indent)
        } else {
            self.last_comment.clone()
        };
        let test = if title.is_empty() {
            format!("test {}", self.points)
        } else {
            unescaped(title)
        };
        let comments = std::mem::take(&mut self.comments);
        let message = if is_javascript_file(&test) {
            comments
        } else {
            String::new()
        };
        self.point = Some(Point {
            name: CaseName { suite, test },
            status,
            message,
            is_suite: false,
            failed_in_subtests: false,
        });
    }

    fn end_point(&mut self, run: &mut Invocation) {
        let Some(Point {
            name,
            status,
            message,
            is_suite,
            failed_in_subtests,
        }) = self.point.take()
        else {
            return;
        };
        if is_suite && (status != TestStatus::Failed || failed_in_subtests) {
            return;
        }
        self.counts = self.counts.plus(TestCounts::one(status));
        if status == TestStatus::Failed {
            let is_load_error = is_suite
                || self.has_subtests && name.suite.is_empty() && is_javascript_file(&name.test);
            run.cases.add_failure(
                name,
                Failure {
                    is_load_error,
                    message,
                },
            );
        } else {
            run.cases.add(&name.suite, &name.test, status);
        }
    }

    /// Reads a line of the YAML block after a test point. Returns false if the line is outside such
    /// a block.
    fn read_yaml(&mut self, indent: usize, text: &str, line: &str) -> bool {
        let Some(point) = &mut self.point else {
            return false;
        };
        let Some(block) = self
            .yaml_indent
            .filter(|&block| indent >= block || text.is_empty())
        else {
            self.yaml_indent = (text == "---" && indent > 0).then_some(indent);
            return self.yaml_indent.is_some();
        };
        match text.split_once(": ").filter(|_| indent == block) {
            Some(("duration_ms", _)) => self.is_node = true,
            Some(("type", kind)) => point.is_suite = kind == "'suite'",
            Some(("failureType", kind)) => point.failed_in_subtests = kind == "'subtestsFailed'",
            _ if indent == block && text == "..." => self.yaml_indent = None,
            _ if point.status == TestStatus::Failed => {
                append_line(&mut point.message, line);
            }
            _ => {}
        }
        true
    }

    /// Reads a comment, or a line that is not TAP.
    fn read_remark(&mut self, line: &str) {
        let comment = line.strip_prefix("# ");
        if self.has_header
            && let Some(comment) = comment
        {
            append_line(&mut self.comments, comment);
            comment.clone_into(&mut self.last_comment);
        } else if let Some(point) = self
            .point
            .as_mut()
            .filter(|point| point.status == TestStatus::Failed)
            && line.starts_with([' ', '#'])
            && !self.is_node
        {
            append_line(&mut point.message, line);
        } else {
            self.other_lines = self.other_lines.saturating_add(1);
        }
    }
}

fn is_header(line: &str) -> bool {
    line.strip_prefix("TAP version ").and_then(number).is_some()
}

fn parse_plan(line: &str) -> Option<i64> {
    let rest = line.strip_prefix("1..")?;
    number(rest.split_once(" #").map_or(rest, |(count, _reason)| count))
}

/// Splits a line such as `not ok 2 - adds # TODO` into whether it is ok, its number, and the rest.
fn parse_point(text: &str) -> Option<(bool, Option<i64>, &str)> {
    let (ok, rest) = text
        .strip_prefix("not ")
        .map_or((true, text), |rest| (false, rest));
    let rest = rest.strip_prefix("ok")?;
    let rest = if rest.is_empty() {
        rest
    } else {
        rest.strip_prefix(' ')?
    };
    let (first, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let (point_number, rest) =
        number(first).map_or((None, rest), |point_number| (Some(point_number), after));
    // Go also prints `ok` for a package, but follows it with a tab.
    Some((ok, point_number, rest.strip_prefix("- ").unwrap_or(rest)))
        .filter(|_| !rest.starts_with(" \t"))
}

fn unescaped(title: &str) -> String {
    title.replace("\\#", "#").replace("\\\\", "\\")
}
