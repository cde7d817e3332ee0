//! Per-test results, and the few of them that the ledger remembers.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::gates::gate::Gate;
use crate::model::words::OtherWord;

const MAX_MARKS_OF_A_KIND: usize = 200;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum TestStatus {
    Passed,
    Skipped,
    Failed,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(TestStatus);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    Failing,
    /// Failing, and not at the iteration before.
    Broke,
    /// Passing, and failing at the iteration before.
    Fixed,
    /// Passed only when the test runner tried again.
    Retried,
    /// Not a test: the runner's stand-in for something that did not build, load, set up or tear down.
    LoadError,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Mark);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    /// The group that tells two tests of one name apart.
    #[serde(skip)]
    pub suite: Option<String>,
    /// A short hash that tells two tests apart whose names were the same only once redacted or cut.
    #[serde(skip)]
    pub variant: Option<String>,
    pub status: TestStatus,
    pub duration_ms: Option<i64>,
    pub message: Option<String>,
    /// `Retried` or `LoadError`, where the JUnit file shows it. It is stored among the gate's marks.
    #[serde(skip)]
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: i64,
    pub failed: i64,
    pub skipped: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkedTest {
    pub name: String,
    /// The group that tells two tests of one name apart.
    #[serde(skip)]
    pub suite: Option<String>,
    /// A short hash that tells two tests apart whose names were the same only once redacted or cut.
    #[serde(skip)]
    pub variant: Option<String>,
    pub mark: Mark,
}

/// What a gate's results say as a whole. It tells a test that is absent from one that is merely not named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// Whether every runner that began also printed its closing summary.
    pub finished: bool,
    /// Whether a runner gave up at a failure, so that nothing is known of the rest.
    pub stopped_early: bool,
    /// Whether passed and skipped tests are named too, and not only those that failed.
    pub names_every_test: bool,
    /// Whether any test passed, also where the runner says `ok` and gives no counts.
    pub some_passed: bool,
}

impl Mark {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failing | Self::Broke | Self::LoadError)
    }
}

impl TestCounts {
    pub fn of(cases: &[TestCase]) -> Self {
        let with = |status| cases.iter().filter(|case| case.status == status).count() as i64;
        Self { passed: with(TestStatus::Passed), failed: with(TestStatus::Failed), skipped: with(TestStatus::Skipped) }
    }

    pub fn ran(&self) -> i64 {
        self.passed.saturating_add(self.failed)
    }

    pub fn total(&self) -> i64 {
        self.ran().saturating_add(self.skipped)
    }
}

impl Gate {
    pub fn tests_marked(&self, wanted: impl Fn(Mark) -> bool) -> impl Iterator<Item = &str> {
        self.test_marks.iter().filter(move |test| wanted(test.mark)).map(|test| test.name.as_str())
    }

    /// The tests with a mark that only a later release knows.
    pub fn tests_with_unknown_marks(&self) -> impl Iterator<Item = &MarkedTest> {
        self.test_marks.iter().filter(|test| test.mark.unknown_word().is_some())
    }

    /// The names of the real tests that failed, as far as the ledger remembers them.
    pub fn failing_tests(&self) -> impl Iterator<Item = &str> {
        self.tests_marked(|mark| matches!(mark, Mark::Failing | Mark::Broke))
    }

    /// How many real tests ran.
    pub fn tests_ran(&self) -> i64 {
        let stand_ins = self.tests_marked(|mark| mark == Mark::LoadError).count() as i64;
        self.tests.map_or(0, |counts| counts.ran().saturating_sub(stand_ins))
    }
}

/// Each name's worst status, since names may repeat.
pub fn worst_by_name<'a>(cases: impl IntoIterator<Item = &'a TestCase>) -> HashMap<&'a str, TestStatus> {
    let mut worst = HashMap::new();
    for case in cases {
        let status = worst.entry(case.name.as_str()).or_insert(case.status);
        *status = case.status.max(*status);
    }
    worst
}

/// The marks for a gate's `cases`, given the same gate at the iteration `before`.
pub fn marks(cases: &[TestCase], before: Option<&Gate>) -> Vec<MarkedTest> {
    let failed_before: HashSet<&str> = before.into_iter().flat_map(Gate::failing_tests).collect();
    // Only a whole list of earlier failures shows that a failure is new.
    let knows_all_failures =
        before.is_some_and(|gate| gate.tests.is_some_and(|n| n.failed == gate.failing_tests().count() as i64));
    let worst = worst_by_name(cases);
    let mut given: HashMap<Mark, usize> = HashMap::new();
    let mut marks = Vec::new();
    for case in cases {
        let name = case.name.as_str();
        let mark = match case.status {
            TestStatus::Failed if case.mark == Some(Mark::LoadError) => Mark::LoadError,
            TestStatus::Failed if knows_all_failures && !failed_before.contains(name) => Mark::Broke,
            TestStatus::Failed => Mark::Failing,
            TestStatus::Passed if case.mark == Some(Mark::Retried) => Mark::Retried,
            TestStatus::Passed if failed_before.contains(name) && worst[name] == TestStatus::Passed => Mark::Fixed,
            _ => continue,
        };
        let so_far = given.entry(mark).or_default();
        if *so_far < MAX_MARKS_OF_A_KIND {
            *so_far += 1;
            marks.push(MarkedTest {
                name: name.to_owned(),
                suite: case.suite.clone(),
                variant: case.variant.clone(),
                mark,
            });
        }
    }
    marks
}
