//! One gate: its settings, its outcome, and what that outcome means for the loop.

use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoStaticStr, VariantNames};

use crate::model::gates::row_hasher::RowHasher;
use crate::model::gates::test_case::{
    Extent, Mark, MarkedTest, PlainResults, TestCase, TestCounts,
};
use crate::model::hash::Sha256;
use crate::model::text;
use crate::model::words::OtherWord;

pub const DEFAULT_KIND: &str = "command";
/// The id of the gate by which an audit sends the agent back. Its kind is [`AUDIT_KIND`].
pub const AUDIT_GATE: &str = "loopdb-audit";
pub const AUDIT_KIND: &str = "audit";
/// The kind of a red gate that was let through, because only tests that already failed at the start fail in it.
const OLD_FAILURES_KIND: &str = "old-failures";
/// The shell's exit status for a command that does not exist.
pub const NOT_FOUND: i64 = 127;
pub const DEFAULT_TIMEOUT_SECONDS: f64 = 600.0;
pub const MAX_GATES: usize = 10_000;
/// The most output of one gate that is stored in the database.
pub const MAX_OUTPUT_BYTES: usize = 1 << 20;
const MAX_OUTPUT_ROWS: usize = 10_000;

/// What a red gate does to the loop. Only `Block` keeps the loop going.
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
pub enum OnFail {
    Block,
    Suggest,
    Warn,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(OnFail);

/// When a gate runs. A `PreMerge` gate is deferred, and has no say in an iteration.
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
pub enum Phase {
    Guard,
    Test,
    PreMerge,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Phase);

/// Why a gate is being run. The gate can read this in `LOOPDB_PASS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GatePass {
    Baseline,
    Iteration,
    Recheck,
}

impl GatePass {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A gate's own result. It is not the verdict of an audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GateVerdict {
    Deferred,
    Skipped,
    Passed,
    Failed,
}

/// One gate's outcome, as the ledger keeps it for good.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub id: String,
    pub ok: bool,
    pub not_run: bool,
    pub unconfigured: bool,
    pub skipped: bool,
    pub timed_out: bool,
    pub on_fail: OnFail,
    pub phase: Phase,
    pub kind: String,
    pub command: Option<String>,
    /// True if loopdb ran the gate itself, and false if the outcome was reported to it.
    pub observed: bool,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<i64>,
    pub finding_count: i64,
    pub error: Option<String>,
    /// How many tests passed, failed and were skipped. This can be unknown even though some failing
    /// tests are named.
    pub tests: Option<TestCounts>,
    /// The test runner from whose plain output the results were read. It is None if they came from
    /// JUnit, or if there are none.
    pub runner: Option<String>,
    pub test_marks: Vec<MarkedTest>,
    pub output_sha256: Option<Sha256>,
    pub tests_sha256: Option<Sha256>,
}

impl Gate {
    /// A gate with the default settings, of which only the outcome is known.
    pub fn new(id: impl Into<String>, ok: bool) -> Self {
        Self {
            id: id.into(),
            ok,
            not_run: false,
            unconfigured: false,
            skipped: false,
            timed_out: false,
            on_fail: OnFail::Block,
            phase: Phase::Test,
            kind: DEFAULT_KIND.to_owned(),
            command: None,
            observed: false,
            exit_code: None,
            duration_ms: None,
            finding_count: 0,
            error: None,
            tests: None,
            runner: None,
            test_marks: Vec::new(),
            output_sha256: None,
            tests_sha256: None,
        }
    }

    /// Whether the gate has a say in this tick, which it has unless it is deferred.
    pub fn judged(&self) -> bool {
        !self.not_run && self.phase != Phase::PreMerge
    }

    /// Whether the gate is red and keeps the loop going.
    pub fn blocking(&self) -> bool {
        // An `on_fail` that this release does not know may mean to block.
        self.judged() && !matches!(self.on_fail, OnFail::Suggest | OnFail::Warn) && !self.ok
    }

    /// Whether the gate ran, and a failure would have kept the loop going. The audit's gate does
    /// not count, because it checks no code.
    pub fn enforced(&self) -> bool {
        let could_block = self.on_fail == OnFail::Block || self.has_only_old_failures();
        self.judged() && could_block && !self.skipped && !self.is_the_audit_gate()
    }

    /// Lets a red gate through, because its only failing tests already failed at the start.
    ///
    /// It is stored as a gate that only warns, so that keel, the SQL views and earlier releases all
    /// come to the same decision. Its kind distinguishes it from a gate that somebody set to warn.
    pub fn allow_old_failures(&mut self) {
        self.on_fail = OnFail::Warn;
        OLD_FAILURES_KIND.clone_into(&mut self.kind);
    }

    /// Whether [`Self::allow_old_failures`] let it through. No report or config can imitate that.
    pub fn has_only_old_failures(&self) -> bool {
        self.observed && self.kind == OLD_FAILURES_KIND
    }

    /// Whether this is the gate that the audit adds. No report or config can imitate that one.
    pub fn is_the_audit_gate(&self) -> bool {
        self.observed && self.kind == AUDIT_KIND
    }

    /// Whether the gate failed for a cause that says nothing about the code: it timed out, or its
    /// program could not be started.
    pub fn could_not_run(&self) -> bool {
        self.timed_out || matches!(self.exit_code, Some(126 | NOT_FOUND))
    }

    pub fn verdict(&self) -> GateVerdict {
        if !self.judged() {
            GateVerdict::Deferred
        } else if self.skipped && !self.blocking() {
            // A gate that keeps the loop going must show as failed, even if it was skipped.
            GateVerdict::Skipped
        } else if self.ok {
            GateVerdict::Passed
        } else {
            GateVerdict::Failed
        }
    }

    pub fn has_results(&self) -> bool {
        self.tests.is_some() || self.runner.is_some()
    }

    /// Whether the test results came from JUnit files. Only those raise signals, because the user
    /// asked for them, while logs are read without being asked.
    pub fn has_junit_results(&self) -> bool {
        self.tests.is_some() && self.runner.is_none()
    }

    pub fn tests_marked(&self, wanted: impl Fn(Mark) -> bool) -> impl Iterator<Item = &MarkedTest> {
        self.test_marks.iter().filter(move |test| wanted(test.mark))
    }

    /// The tests with a mark that only a later release knows.
    pub fn tests_with_unknown_marks(&self) -> impl Iterator<Item = &MarkedTest> {
        self.tests_marked(|mark| mark.unknown_word().is_some())
    }

    /// The real tests that failed, as far as the ledger remembers them.
    pub fn failing_tests(&self) -> impl Iterator<Item = &MarkedTest> {
        self.tests_marked(|mark| matches!(mark, Mark::Failing | Mark::Broke))
    }

    /// How many tests ran, not counting load errors.
    pub fn tests_ran(&self) -> i64 {
        let stand_ins = self.tests_marked(|mark| mark == Mark::LoadError).count() as i64;
        self.tests
            .map_or(0, |counts| counts.ran().saturating_sub(stand_ins))
    }

    /// Whether this gate is the same as the `stored` one, so that the record may be a retry. For a
    /// gate that loopdb runs itself, only the settings are compared, so it need not run again.
    pub fn repeats(&self, stored: &Self) -> bool {
        let plan = |g: &Self| {
            let (on_fail, kind) = if g.has_only_old_failures() {
                (OnFail::Block, DEFAULT_KIND.to_owned())
            } else {
                (g.on_fail, g.kind.clone())
            };
            let (id, command) = (g.id.clone(), g.command.clone());
            (id, command, on_fail, g.phase, kind, g.observed)
        };
        let outcome = |g: &Self| {
            (
                g.ok,
                g.not_run,
                g.unconfigured,
                g.skipped,
                g.timed_out,
                g.output_sha256,
            )
        };
        plan(self) == plan(stored) && (self.observed || outcome(self) == outcome(stored))
    }
}

/// Trims a gate's id, or says what is wrong with it.
pub fn checked_id(id: &str) -> Result<&str, &'static str> {
    match text::trim(id) {
        "" => Err("is blank"),
        id if id.chars().any(char::is_control) => Err("holds a control character"),
        id => Ok(id),
    }
}

/// A gate for loopdb to run.
#[derive(Clone, Debug, PartialEq)]
pub struct GateSpec {
    pub id: String,
    pub run: String,
    pub on_fail: OnFail,
    pub phase: Phase,
    pub timeout: Option<f64>,
    pub junit: Vec<String>,
}

/// A fingerprint that tells one list of gates from another. It is None for an empty list.
pub fn plan_fingerprint(specs: &[GateSpec]) -> Option<String> {
    let plan: Vec<_> = specs
        .iter()
        .map(|s| (&s.id, &s.run, s.on_fail, s.phase, s.timeout, &s.junit))
        .collect();
    (!plan.is_empty()).then(|| Sha256::of_json(&plan).fingerprint())
}

/// A gate's outcome together with its evidence, before they are stored.
#[derive(Clone, Debug)]
pub struct GateRun {
    pub gate: Gate,
    pub output: Vec<String>,
    pub tests: Vec<TestCase>,
    /// The suites that passed as a whole, though none of their tests is in `tests`. They are not stored.
    pub passed_suites: Vec<String>,
    /// How complete the results in `tests` are. It is None if there are no results.
    pub extent: Option<Extent>,
    /// Whether JUnit results were asked for, even if none were found.
    pub expects_tests: bool,
    /// Whether results came from a build tool's report files, whose messages the log may lack.
    pub has_build_reports: bool,
    /// The end of the gate's log. It is None unless loopdb ran the gate.
    pub log_tail: Option<String>,
}

impl GateRun {
    pub fn new(gate: Gate) -> Self {
        Self {
            gate,
            output: Vec::new(),
            tests: Vec::new(),
            passed_suites: Vec::new(),
            extent: None,
            expects_tests: false,
            has_build_reports: false,
            log_tail: None,
        }
    }

    /// Sets the output and its hash. Output that is too large loses its middle.
    pub fn set_output(&mut self, mut output: Vec<String>) {
        let bytes: usize = output.iter().map(|part| part.len() + 1).sum();
        if bytes > MAX_OUTPUT_BYTES || output.len() > MAX_OUTPUT_ROWS {
            let whole = if output.len() == 1 {
                output.remove(0)
            } else {
                output.join("\n")
            };
            output = vec![text::head_and_tail(whole, MAX_OUTPUT_BYTES)];
        }
        let mut hasher = RowHasher::default();
        output.iter().for_each(|part| hasher.add_output(part));
        self.gate.output_sha256 = hasher.finish();
        self.output = output;
    }

    pub fn set_junit_results(&mut self, tests: Vec<TestCase>) {
        let counts = TestCounts::of(&tests);
        let extent = Extent {
            finished: true,
            stopped_early: false,
            names_every_test: true,
            some_passed: counts.passed > 0,
        };
        self.set_results(tests, Some(counts), extent);
    }

    pub fn set_plain_results(&mut self, results: PlainResults) {
        self.gate.runner = Some(results.runner);
        self.passed_suites = results.passed_suites;
        self.set_results(results.cases, results.counts, results.extent);
    }

    fn set_results(&mut self, tests: Vec<TestCase>, counts: Option<TestCounts>, extent: Extent) {
        let mut hasher = RowHasher::default();
        tests.iter().for_each(|case| hasher.add_test(case));
        self.gate.tests_sha256 = hasher.finish();
        self.gate.tests = counts;
        self.extent = Some(extent);
        self.tests = tests;
    }
}
