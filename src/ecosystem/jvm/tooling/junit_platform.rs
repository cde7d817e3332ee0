//! Reads the output of JUnit 5's console launcher: a tree of the tests, then the failures, and then
//! a table of counts.
//!
//! ```text
//! └─ JUnit Jupiter ✔
//!    └─ CartTest ✔
//!       └─ adds() ✘ expected: <5> but was: <6>
//! Failures (1):
//!   JUnit Jupiter:CartTest:adds()
//! Test run finished after 64 ms
//! [         0 tests successful      ]
//! [         1 tests failed          ]
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{GroupTitles, number, split_indent};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "JUnit";
const BRANCHES: [&str; 4] = ["├─ ", "└─ ", "+-- ", "'-- "];
/// The marks after a test's title, in Unicode and in ASCII. A test that was aborted, because an
/// assumption did not hold, counts as skipped.
const MARKS: [(&str, TestStatus); 8] = [
    (" ✔", TestStatus::Passed),
    (" ✘", TestStatus::Failed),
    (" ↷", TestStatus::Skipped),
    (" ■", TestStatus::Skipped),
    (" [OK]", TestStatus::Passed),
    (" [X]", TestStatus::Failed),
    (" [S]", TestStatus::Skipped),
    (" [A]", TestStatus::Skipped),
];

#[derive(Default)]
pub struct JunitPlatform {
    group_titles: GroupTitles,
    /// The last node of the tree. Only the depth of the next node shows whether it is a test or a
    /// group.
    last_node: Option<TreeNode>,
    is_in_failures: bool,
    counts: TestCounts,
}

struct TreeNode {
    depth: usize,
    title: String,
    status: TestStatus,
}

impl Reader for JunitPlatform {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let is_an_engine = |branch: &&str| {
            line.strip_prefix(branch)
                .is_some_and(|title| title.starts_with("JUnit "))
        };
        (BRANCHES.iter().any(is_an_engine)
            || is_heading_of_failures(line)
            || is_heading_of_counts(line))
        .then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let (indent, text) = split_indent(line);
        if is_heading_of_failures(line) || is_heading_of_counts(line) {
            self.end_node(0, run);
            self.is_in_failures = is_heading_of_failures(line);
            run.cases.end_message();
        } else if self.is_in_failures {
            match text.split_once(':').filter(|_| indent == 2) {
                Some((_engine, path)) => add(path, TestStatus::Failed, run),
                None if indent == 0 && !line.is_empty() && run.cases.failures.is_empty() => {
                    return Step::EndedBefore;
                }
                None => run.cases.add_message_line(line),
            }
        } else if let Some((count, label)) = parse_total(line) {
            return self.add_total(count, label, run);
        } else if let Some(node) = parse_tree_node(line) {
            run.confirm(RUNNER);
            self.end_node(node.depth, run);
            self.last_node = Some(node);
        }
        if run.is_confirmed() {
            Step::Quoting
        } else {
            Step::Open
        }
    }
}

impl JunitPlatform {
    /// Records the last node as a test or a group. `next_depth` is the depth of the node that
    /// follows it.
    fn end_node(&mut self, next_depth: usize, run: &mut Invocation) {
        // The nodes at the top are engines, such as `JUnit Jupiter`.
        let Some(node) = self.last_node.take().filter(|node| node.depth > 0) else {
            return;
        };
        if next_depth > node.depth {
            self.group_titles.enter(node.depth, &node.title);
        } else if node.status != TestStatus::Failed {
            // A failed test is recorded later, from its report.
            let path: Vec<&str> = self
                .group_titles
                .titles(node.depth)
                .chain([node.title.as_str()])
                .collect();
            add(&path.join(":"), node.status, run);
        }
    }

    fn add_total(&mut self, count: i64, label: &str, run: &mut Invocation) -> Step {
        match label {
            "tests successful" => self.counts.passed = count,
            "tests skipped" | "tests aborted" => {
                self.counts.skipped = self.counts.skipped.saturating_add(count)
            }
            "containers failed" => self.counts.failed = count,
            "tests failed" => {
                self.counts.failed += count;
                run.summarize(RUNNER, self.counts);
                return Step::Ended;
            }
            _ => {}
        }
        Step::Quoting
    }
}

/// Records a test. `path` has the form that a failure report uses after the engine's name, such as
/// `CartTest:adds()`.
fn add(path: &str, status: TestStatus, run: &mut Invocation) {
    match path.rsplit_once(':') {
        Some((suite, test)) => run.cases.add(suite, test, status),
        None if status == TestStatus::Failed => run.cases.add_load_error("", path),
        None => run.cases.add("", path, status),
    }
}

/// Parses a line such as `│  ├─ adds() ✘ expected 5`.
fn parse_tree_node(line: &str) -> Option<TreeNode> {
    let branch = line.trim_start_matches([' ', '│', '|']);
    let text = BRANCHES
        .iter()
        .find_map(|start| branch.strip_prefix(start))?;
    let marks = MARKS
        .into_iter()
        .filter_map(|(mark, status)| Some((text.find(mark)?, status)));
    let (end, status) = marks.min()?;
    Some(TreeNode {
        depth: line[..line.len() - branch.len()].chars().count(),
        title: text[..end].to_owned(),
        status,
    })
}

/// Parses a line such as `[         2 tests failed          ]`.
fn parse_total(line: &str) -> Option<(i64, &str)> {
    let (count, label) = line
        .strip_prefix('[')?
        .strip_suffix(']')?
        .trim()
        .split_once(' ')?;
    Some((number(count)?, label))
}

fn is_heading_of_failures(line: &str) -> bool {
    line.starts_with("Failures (") && line.ends_with("):")
}

fn is_heading_of_counts(line: &str) -> bool {
    line.starts_with("Test run finished after ")
}
