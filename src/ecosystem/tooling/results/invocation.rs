//! The results that a reader collects.

use super::cases::Cases;
use crate::model::gates::test_case::{TestCounts, TestStatus};

/// The results of one invocation of a test runner, or the sum of several.
#[derive(Default)]
pub struct Invocation {
    /// The names of the runners. This is empty until the output is confirmed to be a runner's, and
    /// until then the results are ignored.
    runners: Vec<&'static str>,
    pub cases: Cases,
    /// The runner's own counts, if it printed them.
    pub counts: Option<TestCounts>,
    /// True if the runner's output reached its normal end.
    pub finished: bool,
    /// True if the runner may have left tests out, as after a crash or under a fail-fast flag.
    pub stopped_early: bool,
    /// True if some tests passed. This matters for a runner that prints `ok` without any counts.
    pub some_passed: bool,
    /// True if everything between the runner's first and last line is known to be its own output.
    /// Any other test run in there was then printed by one of its tests, and is ignored.
    pub owns_inner_output: bool,
    /// True if a build tool left out tests because their results from an earlier run are still up
    /// to date.
    pub reuses_results: bool,
    /// True if the stream has had no blank line so far. Some workspace tools drop blank lines from
    /// the output that they pass on.
    pub lacks_blank_lines: bool,
}

impl Invocation {
    /// Confirms that the output is this runner's.
    pub fn confirm(&mut self, runner: &'static str) {
        self.runners.clear();
        self.runners.push(runner);
    }

    pub fn is_confirmed(&self) -> bool {
        !self.runners.is_empty()
    }

    /// Records the runner's closing summary. If it counts no failures, any lines that seemed to
    /// name one are disregarded.
    pub fn summarize(&mut self, runner: &'static str, counts: TestCounts) {
        self.confirm(runner);
        self.counts = Some(counts);
        self.finished = true;
        if counts.failed == 0 {
            self.cases.end_message();
            self.cases.failures.clear();
        }
    }

    /// True if the named tests add up to exactly the summary's counts.
    pub fn names_every_test(&self) -> bool {
        self.counts == Some(self.cases.counts())
    }

    pub fn runners(&self) -> &[&'static str] {
        &self.runners
    }

    /// Adds the results of another invocation. One that was never confirmed adds no tests.
    pub fn add(&mut self, mut other: Self) {
        self.reuses_results |= other.reuses_results;
        other.reuses_results = self.reuses_results;
        if !other.is_confirmed() {
            return;
        }
        other.some_passed |= match other.counts {
            Some(counts) => counts.passed > 0,
            None => other.cases.count_named(TestStatus::Passed) > 0,
        };
        if !self.is_confirmed() {
            *self = other;
            return;
        }
        for runner in other.runners {
            if !self.runners.contains(&runner) {
                self.runners.push(runner);
            }
        }
        self.cases.append(other.cases);
        self.counts = self
            .counts
            .zip(other.counts)
            .map(|(one, other)| one.plus(other));
        self.finished &= other.finished;
        self.stopped_early |= other.stopped_early;
        self.some_passed |= other.some_passed;
    }
}
