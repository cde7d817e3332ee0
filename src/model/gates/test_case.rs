//! Per-test results, and the few of them that the ledger remembers.

use std::borrow::Cow;
use std::collections::HashMap;

use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::gates::test_id::{self, TestId, without_addresses};
use crate::model::words::OtherWord;

/// The result of one test. The variants are ordered from best to worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum TestStatus {
    Passed,
    Skipped,
    Failed,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(TestStatus);

/// Why the ledger remembers a test after its evidence is pruned.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    Failing,
    /// The test fails, and did not fail at the previous iteration.
    Broke,
    /// The test passes, and failed at the previous iteration.
    Fixed,
    /// The test passed only when the runner tried it again.
    Retried,
    /// This is not a test. The runner reported it in place of something that failed to build, load,
    /// set up or tear down.
    LoadError,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Mark);

#[derive(Clone, Debug, PartialEq)]
pub struct TestCase {
    pub name: String,
    /// The class, file or group that the test is in. It distinguishes tests of the same name.
    pub suite: Option<String>,
    /// A short hash that distinguishes two tests whose names became equal when they were redacted
    /// or shortened.
    pub variant: Option<String>,
    pub status: TestStatus,
    pub duration_ms: Option<i64>,
    pub message: Option<String>,
    /// This is `Retried` or `LoadError` if the results show that. It is stored with the gate's
    /// marks, and not with the test.
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TestCounts {
    pub passed: i64,
    pub failed: i64,
    pub skipped: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MarkedTest {
    pub name: String,
    /// See [`TestCase::suite`].
    pub suite: Option<String>,
    /// See [`TestCase::variant`].
    pub variant: Option<String>,
    pub mark: Mark,
}

/// How complete a gate's test results are. This tells whether a test that is not listed is really
/// absent, or was just not named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// Whether every runner that began also printed its closing summary.
    pub finished: bool,
    /// Whether a runner gave up at a failure, so that nothing is known of the rest.
    pub stopped_early: bool,
    /// Whether passed and skipped tests are named too, and not only those that failed.
    pub names_every_test: bool,
    /// Whether any test passed. This is known even for a runner that says `ok` and gives no counts.
    pub some_passed: bool,
}

/// What a gate's log said of its tests.
#[derive(Clone, Debug, PartialEq)]
pub struct PlainResults {
    /// The runner's name. If there were several, their names are separated by commas.
    pub runner: String,
    pub cases: Vec<TestCase>,
    /// The suites that passed as a whole, where the runner says so and names none of their tests.
    pub passed_suites: Vec<String>,
    /// The counts, or None if any of the runners gave none.
    pub counts: Option<TestCounts>,
    pub extent: Extent,
}

impl PlainResults {
    /// The results of two runners in one gate. If either gives no counts, the sum has none.
    pub fn plus(mut self, other: Self) -> Self {
        self.cases.extend(other.cases);
        self.passed_suites.extend(other.passed_suites);
        let (one, two) = (self.extent, other.extent);
        Self {
            runner: format!("{}, {}", self.runner, other.runner),
            cases: self.cases,
            passed_suites: self.passed_suites,
            counts: self
                .counts
                .zip(other.counts)
                .map(|(one, two)| one.plus(two)),
            extent: Extent {
                finished: one.finished && two.finished,
                stopped_early: one.stopped_early || two.stopped_early,
                names_every_test: one.names_every_test && two.names_every_test,
                some_passed: one.some_passed || two.some_passed,
            },
        }
    }
}

impl TestCase {
    pub fn new(name: String, status: TestStatus) -> Self {
        Self {
            name,
            suite: None,
            variant: None,
            status,
            duration_ms: None,
            message: None,
            mark: None,
        }
    }

    pub fn identity(&self) -> TestId {
        TestId::new(&self.name, self.suite.as_deref(), self.variant.as_deref())
    }

    pub fn shown(&self) -> String {
        test_id::shown(&self.name, self.suite.as_deref())
    }
}

impl MarkedTest {
    pub fn identity(&self) -> TestId {
        TestId::new(&self.name, self.suite.as_deref(), self.variant.as_deref())
    }

    pub fn shown(&self) -> String {
        test_id::shown(&self.name, self.suite.as_deref())
    }
}

impl Mark {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failing | Self::Broke | Self::LoadError)
    }
}

impl TestCounts {
    pub fn of(cases: &[TestCase]) -> Self {
        let with = |status| cases.iter().filter(|case| case.status == status).count() as i64;
        Self {
            passed: with(TestStatus::Passed),
            failed: with(TestStatus::Failed),
            skipped: with(TestStatus::Skipped),
        }
    }

    pub fn one(status: TestStatus) -> Self {
        let is = |wanted| i64::from(status == wanted);
        Self {
            passed: is(TestStatus::Passed),
            failed: is(TestStatus::Failed),
            skipped: is(TestStatus::Skipped),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }

    pub fn ran(&self) -> i64 {
        self.passed.saturating_add(self.failed)
    }

    pub fn total(&self) -> i64 {
        self.ran().saturating_add(self.skipped)
    }
}

/// An index of a gate's tests, for finding a test that an earlier tick remembered.
#[derive(Default)]
pub struct CaseIndex<'a> {
    by_name: HashMap<Cow<'a, str>, Vec<(TestId, &'a TestCase)>>,
    worst: HashMap<TestId, TestStatus>,
}

impl<'a> CaseIndex<'a> {
    pub fn new(cases: impl IntoIterator<Item = &'a TestCase>) -> Self {
        let mut index = Self::default();
        for case in cases {
            let id = case.identity();
            index
                .by_name
                .entry(without_addresses(&case.name))
                .or_default()
                .push((id, case));
            index
                .worst
                .entry(id)
                .and_modify(|worst| *worst = case.status.max(*worst))
                .or_insert(case.status);
        }
        index
    }

    /// The worst status among the cases with this id. Several cases can have the same id.
    pub fn worst_status(&self, id: TestId) -> Option<TestStatus> {
        self.worst.get(&id).copied()
    }

    /// Finds a remembered test, and returns the id and worst status of each match.
    ///
    /// If no test has exactly its id, tests of the same name match. That is needed because format 1
    /// stored no suite, and because a secret in a name can differ in every run.
    pub fn matches(
        &self,
        name: &str,
        suite: Option<&str>,
        variant: Option<&str>,
    ) -> Vec<(TestId, TestStatus)> {
        let id = TestId::new(name, suite, variant);
        if let Some(status) = self.worst_status(id) {
            return vec![(id, status)];
        }
        let namesakes = self
            .by_name
            .get(&*without_addresses(name))
            .into_iter()
            .flatten();
        let in_its_suite =
            namesakes.filter(|(_, case)| suite.is_none() || case.suite.as_deref() == suite);
        in_its_suite.map(|(id, _)| (*id, self.worst[id])).collect()
    }
}
