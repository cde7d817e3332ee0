//! Reads the output of `cargo test`, one test binary or one batch of doctests at a time.
//!
//! ```text
//!      Running unittests src/lib.rs (target/debug/deps/cart-145b3f47)
//! running 2 tests
//! test tests::adds ... FAILED
//! test tests::counts ... ok
//! failures:
//! ---- tests::adds stdout ----
//! thread 'tests::adds' panicked at src/lib.rs:9:5:
//! failures:
//!     tests::adds
//! test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
//! ```

use std::collections::HashMap;

use crate::ecosystem::tooling::results::cases::{CaseName, Cases, UnfailedCase};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{count_of, number};
use crate::model::gates::test_case::{TestCounts, TestStatus};

pub const RUNNER: &str = "cargo test";
const MAX_NESTED_RUNS: usize = 64;

#[derive(Default)]
pub struct Cargo {
    suite: String,
    /// The count from `running N tests`.
    announced: Option<i64>,
    /// A test may print a test run of its own. This holds the announced count of each such run that
    /// has not ended.
    nested: Vec<i64>,
    /// A test that has been named, and whose result will follow its own output.
    pending_test: Option<String>,
    /// True once the tests have ended, and their captured output is being shown.
    is_reporting: bool,
    /// The names in the last list under `failures:`.
    listed: Cases,
    is_listing: bool,
    /// The captured output of each test.
    captured: Cases,
}

impl Reader for Cargo {
    fn begin(line: &str, _: &str) -> Option<Self> {
        if let Some(suite) = parse_binary_heading(line) {
            return Some(Self {
                suite,
                ..Self::default()
            });
        }
        parse_announced_count(line).map(|_| Self::default())
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        if run.finished {
            return after_a_failure(line, run);
        }
        let Some(announced) = self.announced else {
            return self.read_heading(line, run);
        };
        if let Some(counts) = parse_summary(line) {
            let total = counts.total();
            if self.nested.pop_if(|nested| *nested == total).is_none()
                && self.is_own_summary(counts, announced)
            {
                self.take_failures(counts.failed, run);
                run.summarize(RUNNER, counts);
                run.owns_inner_output = true;
                run.stopped_early = counts.failed > 0;
                return if counts.failed > 0 {
                    Step::Quoting
                } else {
                    Step::Ended
                };
            }
        } else if let Some(count) =
            parse_announced_count(line.rsplit(" ... ").next().unwrap_or(line))
            && self.nested.len() < MAX_NESTED_RUNS
        {
            // When output is not captured, it begins on the same line as the test's name.
            if self.nested.is_empty() && !self.is_reporting {
                self.read_result(line, run);
            }
            self.nested.push(count);
        }
        self.read_failure_list(line);
        if self.is_reporting {
            self.read_captured(line, run);
            return Step::Quoting;
        }
        if self.nested.is_empty() {
            if line.starts_with("error: test failed")
                || line.starts_with("   Doc-tests ")
                || parse_binary_heading(line).is_some()
            {
                // The binary crashed, or exited without a summary.
                run.stopped_early = line.starts_with("error");
                return Step::EndedBefore;
            }
            self.is_reporting = matches!(line, "failures:" | "successes:");
            self.read_result(line, run);
        }
        Step::Open
    }

    fn end(&mut self, run: &mut Invocation) {
        name_doctests(&mut run.cases);
    }
}

impl Cargo {
    fn read_heading(&mut self, line: &str, run: &mut Invocation) -> Step {
        self.announced = parse_announced_count(line);
        if self.announced.is_some() {
            // Any program may print `running 3 tests`. Without cargo's `Running` line before it,
            // only a test result confirms the runner.
            if !self.suite.is_empty() {
                run.confirm(RUNNER);
            }
        } else if let Some(suite) = parse_binary_heading(line) {
            self.suite = suite;
        } else if !line.is_empty() {
            // The binary has a test harness of its own.
            return Step::EndedBefore;
        }
        Step::Open
    }

    fn is_own_summary(&self, counts: TestCounts, announced: i64) -> bool {
        // With `--fail-fast`, a binary reports fewer tests than it announced.
        let gave_up = counts.failed > 0
            && self.nested.is_empty()
            && self.listed.failures.len() as i64 == counts.failed;
        counts.total() == announced || counts.total() < announced && gave_up
    }

    fn read_result(&mut self, line: &str, run: &mut Invocation) {
        let (name, result) = if let Some((name, result)) = line
            .strip_prefix("test ")
            .and_then(|rest| rest.split_once(" ... "))
        {
            (Some(name), result)
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            (Some(name), "FAILED")
        } else {
            (None, line)
        };
        if let Some(name) = name {
            let modes = [" - should panic", " - compile fail", " - compile"];
            let name = modes
                .iter()
                .find_map(|mode| name.strip_suffix(mode))
                .unwrap_or(name);
            self.pending_test = Some(name.trim_end().to_owned());
        }
        let status = match result
            .split_once([',', ':', '<'])
            .map_or(result, |(word, _)| word.trim_end())
        {
            "ok" | "bench" => TestStatus::Passed,
            "FAILED" => TestStatus::Failed,
            "ignored" => TestStatus::Skipped,
            _ => return,
        };
        if let Some(name) = self.pending_test.take() {
            run.confirm(RUNNER);
            run.cases.add(&self.suite, &name, status);
        }
    }

    fn read_failure_list(&mut self, line: &str) {
        if line == "failures:" {
            self.listed = Cases::default();
            self.is_listing = true;
        } else if let Some(name) = line.strip_prefix("    ").filter(|_| self.is_listing) {
            self.listed.add(&self.suite, name, TestStatus::Failed);
        } else {
            self.is_listing = false;
        }
    }

    fn read_captured(&mut self, line: &str, run: &Invocation) {
        let heading = line
            .strip_prefix("---- ")
            .and_then(|rest| rest.strip_suffix(" stdout ----"));
        match heading {
            Some(name) if self.nested.is_empty() || run.cases.has_failure(&self.suite, name) => {
                self.captured.add("", name, TestStatus::Failed);
            }
            _ if self.is_listing || line.starts_with("note: run with `RUST_BACKTRACE") => {}
            _ => {
                if is_panic(line) {
                    self.captured.drop_long_message();
                }
                self.captured.add_message_line(line);
            }
        }
    }

    /// Records the failures. The closing list is preferred to the result lines, because a test's
    /// output can break those up.
    fn take_failures(&mut self, failed: i64, run: &mut Invocation) {
        let seen = std::mem::take(&mut run.cases);
        let listed = std::mem::take(&mut self.listed.failures);
        let failures = if listed.len() as i64 == failed {
            listed
        } else {
            seen.failures
        };
        for name in failures.into_keys() {
            run.cases.add_failure_with_message(
                &name.suite,
                &name.test,
                self.captured.take_message("", &name.test),
            );
        }
        seen.others
            .into_iter()
            .for_each(|other| run.cases.add_other(other));
    }
}

/// Reads the lines after a failed binary. cargo is assumed to have stopped there, unless it goes on
/// to another binary or lists all the targets that failed.
fn after_a_failure(line: &str, run: &mut Invocation) -> Step {
    let reruns = [
        "error: test failed",
        "error: doctest failed",
        "all doctests ran in ",
    ];
    if line.is_empty() || reruns.iter().any(|start| line.starts_with(start)) {
        return Step::Quoting;
    }
    let lists_targets = line.starts_with("error: ") && count_of(line, "target") > 0;
    if lists_targets
        || line.starts_with("   Doc-tests ")
        || parse_binary_heading(line).is_some()
        || parse_announced_count(line).is_some()
    {
        run.stopped_early = false;
    }
    Step::EndedBefore
}

pub fn is_panic(line: &str) -> bool {
    line.trim_start().starts_with("thread '") && line.contains(" panicked at ")
}

/// Returns the suite's name for a line such as
/// `Running unittests src/lib.rs (target/debug/deps/cart-1a2b)`.
fn parse_binary_heading(line: &str) -> Option<String> {
    let (source, path) = line
        .strip_prefix("     Running ")?
        .strip_suffix(')')?
        .split_once(" (")?;
    let (target, _hash) = path.rsplit('/').next()?.rsplit_once('-')?;
    Some(
        source
            .strip_prefix("unittests ")
            .map_or(source.to_owned(), |source| format!("{target} {source}")),
    )
}

fn parse_announced_count(line: &str) -> Option<i64> {
    let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    number(count).filter(|_| matches!(noun, "test" | "tests"))
}

fn parse_summary(line: &str) -> Option<TestCounts> {
    let list = line
        .strip_prefix("test result: ")
        .filter(|list| list.contains(" passed; "))?;
    let passed = count_of(list, "passed") + count_of(list, "measured");
    Some(TestCounts {
        passed,
        failed: count_of(list, "failed"),
        skipped: count_of(list, "ignored"),
    })
}

/// Splits a name such as `src/lib.rs - total (line 5)` into the item and the line.
fn parse_doctest_name(name: &str) -> Option<(&str, i64)> {
    let (item, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
    Some((item.trim_end_matches([' ', '-']), number(line)?))
}

/// Renames doctests from their line to their position among the item's doctests, because any edit
/// above a doctest changes its line.
fn name_doctests(cases: &mut Cases) {
    let mut lines: HashMap<String, Vec<i64>> = HashMap::new();
    let names = cases
        .failures
        .keys()
        .chain(cases.others.iter().map(|other| &other.name));
    for (item, line) in names.filter_map(|name| parse_doctest_name(&name.test)) {
        lines.entry(item.to_owned()).or_default().push(line);
    }
    if lines.is_empty() {
        return;
    }
    lines.values_mut().for_each(|lines| lines.sort_unstable());
    let renamed = |name: CaseName| match parse_doctest_name(&name.test) {
        Some((item, line)) => {
            let ordinal = lines[item].partition_point(|&other| other < line) + 1;
            CaseName::new("", &format!("{item} (doctest {ordinal})"))
        }
        None => name,
    };
    let printed = std::mem::take(cases);
    printed
        .failures
        .into_iter()
        .for_each(|(name, failure)| cases.add_failure(renamed(name), failure));
    printed.others.into_iter().for_each(|other| {
        cases.add_other(UnfailedCase {
            name: renamed(other.name),
            ..other
        })
    });
}
