//! Reads the output of node:test's `spec` reporter.
//!
//! ```text
//! ▶ cart
//!   ✖ adds (27.400639ms)
//!   ✔ counts (0.31ms)
//! ✖ cart (29.1ms)
//! ℹ tests 2
//! ℹ pass 1
//! ℹ fail 1
//! ℹ duration_ms 922.48
//! ```

use crate::ecosystem::tooling::results::cases::{CaseName, Cases};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{
    GroupTitles, is_javascript_file, number, split_indent, without_duration,
};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "node:test";

#[derive(Default)]
pub struct NodeSpec {
    group_titles: GroupTitles,
    /// The results of groups. A suite and a test with subtests look alike, and only the summary
    /// shows whether the groups count as tests.
    groups: Cases,
    suites: i64,
    counts: TestCounts,
    /// The `test at` line before a failure in the closing list.
    location: Option<String>,
    /// The index of the failure that the closing list should name next. That list repeats the
    /// failures in order.
    next_failure: usize,
}

impl Reader for NodeSpec {
    fn begin(line: &str, _: &str) -> Option<Self> {
        // Every line that can begin a run starts with a non-ASCII symbol, so most lines are
        // rejected at their first byte.
        if line.as_bytes().first().is_none_or(u8::is_ascii) {
            return None;
        }
        (line.starts_with("▶ ")
            || parse_result(line).is_some()
            || parse_total(line).is_some_and(|(label, _)| label == "tests"))
        .then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        if run.finished {
            return self.read_closing_list(line, run);
        }
        let (indent, text) = split_indent(line);
        if let Some((status, title)) = parse_result(text) {
            let is_group = self
                .group_titles
                .leave(indent)
                .is_some_and(|group| group == title);
            let suite = self.group_titles.path(indent);
            if is_group {
                self.groups.add(&suite, title, status);
            } else if status == TestStatus::Failed && indent == 0 && is_javascript_file(title) {
                run.cases.add_load_error("", title);
            } else {
                run.cases.add(&suite, title, status);
            }
            // Only this reporter prints times with a fraction of a millisecond.
            if text
                .rsplit_once(" (")
                .is_some_and(|(_, time)| time.contains('.') && time.ends_with("ms)"))
            {
                run.confirm(RUNNER);
            }
        } else if let Some(title) = text.strip_prefix("▶ ") {
            // Node 18 closes a group with the same line that opened it, but with a time added.
            if without_duration(title) == title {
                self.group_titles.enter(indent, title);
            } else {
                self.group_titles.leave(indent);
            }
        } else if line.starts_with("ℹ duration_ms ") {
            self.summarize(run);
            return if self.counts.failed > 0 || !self.groups.failures.is_empty() {
                Step::Quoting
            } else {
                Step::Ended
            };
        } else if let Some((label, count)) = parse_total(line) {
            match label {
                "tests" => self.counts = TestCounts::default(),
                "suites" => self.suites = count,
                "pass" => self.counts.passed = count,
                "fail" | "cancelled" => {
                    self.counts.failed = self.counts.failed.saturating_add(count)
                }
                "skipped" | "todo" => {
                    self.counts.skipped = self.counts.skipped.saturating_add(count)
                }
                _ => {}
            }
        }
        Step::Open
    }
}

impl NodeSpec {
    fn summarize(&mut self, run: &mut Invocation) {
        if self.suites == 0 {
            run.cases.append(std::mem::take(&mut self.groups));
        }
        run.summarize(RUNNER, self.counts);
        run.cases.end_message();
        run.owns_inner_output = self.suites > 0 || run.names_every_test();
    }

    fn read_closing_list(&mut self, line: &str, run: &mut Invocation) -> Step {
        if line.starts_with("test at ") {
            run.cases.end_message();
            self.location = Some(line.to_owned());
        } else if let Some((status, title)) = parse_result(line) {
            if status == TestStatus::Failed {
                self.select_failure(title, run);
                run.cases
                    .add_message_line(&self.location.take().unwrap_or_default());
            }
        } else if line.is_empty() || line.starts_with("  ") {
            run.cases
                .add_message_line(line.get(2..).unwrap_or_default());
        } else if !line.starts_with(['ℹ', '✖', '⚠']) {
            return Step::EndedBefore;
        }
        Step::Quoting
    }

    /// Finds the failure that the closing list names, so that the next lines become its message.
    /// The list gives no suite, so only the title is compared.
    fn select_failure(&mut self, title: &str, run: &mut Invocation) {
        let has_title = |name: &&CaseName| name.test == title;
        let later = run
            .cases
            .failures
            .keys()
            .skip(self.next_failure)
            .find(has_title);
        if let Some(name) = later
            .or_else(|| run.cases.failures.keys().find(has_title))
            .cloned()
        {
            self.next_failure = run
                .cases
                .failures
                .get_index_of(&name)
                .map_or(0, |index| index + 1);
            run.cases.add(&name.suite, title, TestStatus::Failed);
        } else if let Some(group) = self.groups.failures.keys().find(has_title) {
            // The group itself failed, for example in a hook.
            run.cases.add_load_error(&group.suite, title);
            self.counts.failed = self
                .counts
                .failed
                .max(run.cases.count_named(TestStatus::Failed));
            run.counts = Some(self.counts);
        }
    }
}

/// Parses a line such as `✔ adds (0.3ms)` or `﹣ prints (0.1ms) # SKIP`.
fn parse_result(text: &str) -> Option<(TestStatus, &str)> {
    let (mark, rest) = text.split_once(' ')?;
    let status = match mark {
        "✔" => TestStatus::Passed,
        "✖" => TestStatus::Failed,
        "﹣" | "⚠" => TestStatus::Skipped,
        _ => return None,
    };
    if let Some(at) = rest.rfind("ms) # ") {
        return Some((
            TestStatus::Skipped,
            without_duration(&rest[..at + "ms)".len()]),
        ));
    }
    Some((status, without_duration(rest))).filter(|_| rest != "failing tests:")
}

/// Parses a line such as `ℹ pass 5`.
fn parse_total(line: &str) -> Option<(&str, i64)> {
    let (label, count) = line.strip_prefix("ℹ ")?.split_once(' ')?;
    Some((label, number(count)?))
}
