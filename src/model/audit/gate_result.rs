//! What an audit remembers of one run of one gate.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::audit::lint_finding::LintFinding;
use crate::model::gates::gate::GateRun;
use crate::model::gates::test_case::{Mark, TestCase, TestStatus};
use crate::model::gates::test_id::{self, TestId};
use crate::model::text;

/// A baseline is never pruned, so it names at most this many failed tests, and this many skipped.
pub const MAX_NAMED_TESTS: usize = 5000;

/// Phrases by which a tool's output shows that something is missing, rather than wrong.
#[derive(Default)]
pub struct FailureSigns {
    /// These mean that a function or a type is not defined.
    pub missing_name: Vec<&'static str>,
    /// These mean that a file, a program or a module cannot be found.
    pub missing_file: Vec<&'static str>,
}

/// The result of one run of one gate.
///
/// It is stored inside a start. A field may be added if it has a default, but none may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateResult {
    pub id: String,
    /// The gate's command, with secrets redacted.
    pub command: Option<String>,
    /// A hash of the unredacted command, and of whether JUnit results were asked for.
    pub fingerprint: String,
    /// Whether a failure of this gate would keep the loop going.
    pub blocks: bool,
    pub ok: bool,
    pub exit_code: Option<i64>,
    pub timed_out: bool,
    pub duration_ms: Option<i64>,
    /// For a red gate, a hash of its log without timings and without the checkout's path.
    pub log_fingerprint: Option<String>,
    /// Whether a red gate's log says that a file or a program cannot be found.
    pub misses_a_file: bool,
    /// Whether a red gate's log says that a function or a type is not defined.
    pub misses_a_name: bool,
    pub expects_junit: bool,
    /// The test results. It is None if the gate gave none that loopdb can read.
    pub tests: Option<TestResults>,
    /// What a red linter or type checker found.
    pub findings: Vec<LintFinding>,
}

/// What a test runner reported in one run of a gate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestResults {
    /// Each count is None if the runner does not give it. Load errors are not counted as tests.
    pub passed_count: Option<i64>,
    pub failed_count: Option<i64>,
    pub skipped_count: Option<i64>,
    pub some_passed: bool,
    /// Whether the runner printed its closing summary.
    pub finished: bool,
    /// Whether the runner stopped at a failure, so that nothing is known of the remaining tests.
    pub stopped_early: bool,
    pub failed: Vec<NamedTest>,
    pub skipped: Vec<NamedTest>,
    /// The files or packages that did not build or load.
    pub load_errors: Vec<String>,
    /// The tests that passed, as far as the runner names them. They are not stored.
    #[serde(skip)]
    pub passed: BTreeSet<TestId>,
    /// The suites that passed as a whole, where the runner says only that. They are not stored.
    #[serde(skip)]
    pub passed_suites: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedTest {
    pub id: TestId,
    pub name: String,
    pub suite: Option<String>,
    /// Whether the test failed because a function or a type is not defined.
    #[serde(default)]
    pub misses_a_name: bool,
}

fn has_one_of(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

impl GateResult {
    /// Summarises `run`. The caller fills in `fingerprint`, `log_fingerprint` and `findings`,
    /// because those need the command and the checkout.
    pub fn of(run: &GateRun, signs: &FailureSigns) -> Self {
        let (gate, log) = (&run.gate, run.log_tail.as_deref().unwrap_or_default());
        Self {
            id: gate.id.clone(),
            command: gate.command.clone(),
            blocks: gate.enforced(),
            ok: gate.ok,
            exit_code: gate.exit_code,
            timed_out: gate.timed_out,
            duration_ms: gate.duration_ms,
            misses_a_file: has_one_of(log, &signs.missing_file),
            misses_a_name: has_one_of(log, &signs.missing_name),
            expects_junit: run.expects_tests,
            tests: TestResults::of(run, signs),
            ..Self::default()
        }
    }

    /// Whether the gate failed or any of its tests did. A pipe or `|| true` can hide a runner's
    /// exit code, so the exit code alone is not enough.
    pub fn is_red(&self) -> bool {
        !self.ok || self.tests.as_ref().is_some_and(TestResults::has_failures)
    }

    /// The outcome in words, such as `passed` or `failed (2 of 9 tests)`.
    pub fn outcome(&self) -> String {
        let failed = self
            .tests
            .as_ref()
            .and_then(|tests| tests.failed_count.filter(|&n| n > 0).zip(tests.ran_count()));
        match failed {
            _ if self.timed_out => "failed (timed out)".to_owned(),
            _ if self.ok => "passed".to_owned(),
            Some((failed, ran)) => format!("failed ({failed} of {})", text::count(ran, "test")),
            None => "failed".to_owned(),
        }
    }

    pub fn failed_tests(&self) -> &[NamedTest] {
        self.tests.as_ref().map_or(&[], |tests| &tests.failed)
    }

    pub fn load_errors(&self) -> &[String] {
        self.tests.as_ref().map_or(&[], |tests| &tests.load_errors)
    }

    pub fn has_failed(&self, test: &NamedTest) -> bool {
        self.failed_tests()
            .iter()
            .any(|failed| failed.id == test.id)
    }

    /// Whether `test`, which failed in a later run, had already failed in this one. It does not
    /// count if only the later failure is about an undefined name, since the work then broke the
    /// test in a new way.
    pub fn has_failed_before(&self, test: &NamedTest) -> bool {
        self.failed_tests()
            .iter()
            .any(|failed| failed.id == test.id && (failed.misses_a_name || !test.misses_a_name))
    }

    /// Whether the results show that the gate has tests. A compiler's errors do not show that, but
    /// a runner's summary does, even if it only counts files that did not load.
    pub fn has_tests(&self) -> bool {
        self.tests.as_ref().is_some_and(|tests| {
            tests.ran_a_test() || !tests.load_errors.is_empty() && tests.passed_count.is_some()
        })
    }

    /// Keeps only those of this result's failures that happened `again` in a second run. Returns
    /// None if the second run did not repeat the failure.
    pub fn repeated_in(&self, again: &Self) -> Option<Self> {
        let failed_again: BTreeSet<TestId> =
            again.failed_tests().iter().map(|test| test.id).collect();
        let mut repeated = self.clone();
        if let Some(tests) = &mut repeated.tests {
            // A runner that stops at a failure may have reached another one first.
            if !again
                .tests
                .as_ref()
                .is_some_and(|tests| tests.stopped_early)
            {
                tests.failed.retain(|test| failed_again.contains(&test.id));
            }
        }
        let has_lost_every_failure =
            repeated.failed_tests().is_empty() && !self.failed_tests().is_empty();
        (again.is_red() && !has_lost_every_failure).then_some(repeated)
    }

    /// The tests that failed in this run, and that the `later` run of the same tests does not show
    /// as passing.
    pub fn failures_not_seen_to_pass(&self, later: &Self) -> Vec<&NamedTest> {
        let Some((then, now)) = self.tests.as_ref().zip(later.tests.as_ref()) else {
            return self.failed_tests().iter().collect();
        };
        // A run that crashed has no count, but it ran at least the tests that it named.
        let ran = then.ran_count().unwrap_or(then.failed.len() as i64);
        let all_pass = now.finished && now.passed_count >= Some(ran);
        let is_seen =
            |test: &&NamedTest| now.has_passed(test) || all_pass && !now.has_skipped(test);
        then.failed.iter().filter(|test| !is_seen(test)).collect()
    }

    /// Whether the results name a failing test, or a file that did not load.
    pub fn names_a_failure(&self) -> bool {
        !self.failed_tests().is_empty() || !self.load_errors().is_empty()
    }

    /// Whether the runner ran to its end, and the tests that it names are all that failed.
    pub fn names_every_failure(&self) -> bool {
        let is_complete = |tests: &TestResults| {
            let named = tests.failed.len() as i64;
            tests.finished
                && !tests.stopped_early
                && tests.load_errors.is_empty()
                && tests.failed_count.is_none_or(|failed| failed <= named)
        };
        !self.timed_out && self.tests.as_ref().is_some_and(is_complete)
    }

    /// Whether `test` may have passed in this run. A stored result does not name the tests that
    /// passed, so this only checks that nothing says otherwise.
    pub fn may_have_passed(&self, test: &NamedTest) -> bool {
        self.tests.as_ref().is_some_and(|tests| {
            let is_unnamed = !tests.passed.is_empty() && !tests.has_passed(test);
            tests.some_passed && !is_unnamed && !tests.has_skipped(test) && !self.has_failed(test)
        })
    }

    /// Whether two runs have the same exit code and the same test results.
    pub fn has_the_outcome_of(&self, other: &Self) -> bool {
        let outcome = |result: &Self| {
            let failed: BTreeSet<TestId> =
                result.failed_tests().iter().map(|test| test.id).collect();
            let passed = result.tests.as_ref().map(|tests| tests.passed_count);
            (
                result.exit_code,
                failed,
                result.load_errors().is_empty(),
                passed,
            )
        };
        let stops_anywhere = |result: &Self| {
            result
                .tests
                .as_ref()
                .is_some_and(|tests| tests.stopped_early)
        };
        // Tests that run in parallel reach the first failure in any order.
        let both_stopped = stops_anywhere(self) && stops_anywhere(other);
        outcome(self) == outcome(other)
            || both_stopped
                && self
                    .failed_tests()
                    .iter()
                    .any(|test| other.has_failed(test))
    }

    /// Whether two runs are red for the same cause.
    pub fn fails_like(&self, other: &Self) -> bool {
        self.is_red()
            && self.has_the_outcome_of(other)
            && (self.names_a_failure() || self.log_fingerprint == other.log_fingerprint)
    }
}

impl TestResults {
    fn of(run: &GateRun, signs: &FailureSigns) -> Option<Self> {
        let extent = run.extent?;
        let is_load_error = |case: &&TestCase| case.mark == Some(Mark::LoadError);
        let with = |status| run.tests.iter().filter(move |case| case.status == status);
        let real = |status| with(status).filter(|case| !is_load_error(case));
        let load_errors: Vec<&TestCase> = with(TestStatus::Failed).filter(is_load_error).collect();
        let counts = run.gate.tests;
        Some(Self {
            passed_count: counts.map(|counts| counts.passed),
            failed_count: counts.map(|counts| (counts.failed - load_errors.len() as i64).max(0)),
            skipped_count: counts.map(|counts| counts.skipped),
            some_passed: extent.some_passed,
            finished: extent.finished,
            stopped_early: extent.stopped_early,
            failed: real(TestStatus::Failed)
                .take(MAX_NAMED_TESTS)
                .map(|case| NamedTest::of(case, signs))
                .collect(),
            skipped: real(TestStatus::Skipped)
                .take(MAX_NAMED_TESTS)
                .map(|case| NamedTest::of(case, signs))
                .collect(),
            load_errors: load_errors
                .iter()
                .take(MAX_NAMED_TESTS)
                .map(|case| case.name.clone())
                .collect(),
            passed: real(TestStatus::Passed).map(TestCase::identity).collect(),
            passed_suites: run.passed_suites.iter().cloned().collect(),
        })
    }

    pub fn has_failures(&self) -> bool {
        !self.failed.is_empty() || !self.load_errors.is_empty() || self.failed_count > Some(0)
    }

    /// Whether any real test passed or failed.
    pub fn ran_a_test(&self) -> bool {
        self.some_passed || !self.failed.is_empty() || self.failed_count > Some(0)
    }

    /// How many tests passed or failed, or None if the runner does not say.
    pub fn ran_count(&self) -> Option<i64> {
        Some(self.passed_count?.saturating_add(self.failed_count?))
    }

    /// Whether the test is named as passing, or its whole suite is.
    pub fn has_passed(&self, test: &NamedTest) -> bool {
        self.passed.contains(&test.id)
            || test
                .suite
                .as_ref()
                .is_some_and(|suite| self.passed_suites.contains(suite))
    }

    /// Whether so many tests failed that [`MAX_NAMED_TESTS`] cut the list short.
    pub fn has_unnamed_failures(&self) -> bool {
        self.failed_count > Some(MAX_NAMED_TESTS as i64)
    }

    pub fn has_skipped(&self, test: &NamedTest) -> bool {
        self.skipped.iter().any(|skipped| skipped.id == test.id)
    }
}

impl NamedTest {
    pub fn of(case: &TestCase, signs: &FailureSigns) -> Self {
        let message = case.message.as_deref().unwrap_or_default();
        Self {
            id: case.identity(),
            name: case.name.clone(),
            suite: case.suite.clone(),
            misses_a_name: has_one_of(message, &signs.missing_name),
        }
    }
}

impl std::fmt::Display for NamedTest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&text::clip(
            &test_id::shown(&self.name, self.suite.as_deref()),
            160,
        ))
    }
}
