//! Running the final tests on the start's source, to see whether they fail without this change.
//!
//! Several rules want to know, and the answer costs a gate run. So the run is made only when a rule first asks, and
//! the others get the same answer.

use super::added_tests;
use super::case::{Case, Checkout, Contents, HeldGate};
use super::change::{Change, Edit};
use super::code::locate::FoundTest;
use super::code::parsed_tree::ParsedTree;
use super::code::suite::changes::TestChanges;
use super::code::test_name::TestName;
use super::findings::AuditFindings;
use super::only_docs::is_prose;
use super::put_back;
use crate::model::audit::gate_result::{GateResult, NamedTest};
use crate::model::audit::rules::Recheck;
use crate::model::error::Result;

pub struct WithoutTheChange {
    outcome: Option<StartSourceOutcome>,
    /// Whether the work may have added a test, a case or an assertion. If it has not, the run will hardly be red.
    pub may_have_new_checks: bool,
}

pub enum StartSourceOutcome {
    /// The final tests are the start's, so the baseline already says how they do on its source.
    NoTestChanged,
    /// The run was left out, because `audit.recheck` is `never` or there was no time.
    NotTried,
    /// The gate with this id timed out.
    TimedOut(String),
    /// Every test gate is green.
    Pass,
    Fail(Box<RedWithoutTheChange>),
}

/// The first test gate that is red with the final tests on the start's source.
pub struct RedWithoutTheChange {
    pub place: usize,
    pub contents: Contents,
    pub result: GateResult,
}

impl WithoutTheChange {
    pub fn new(tests: &TestChanges) -> Self {
        Self {
            outcome: None,
            may_have_new_checks: added_tests::may_add_a_check(tests),
        }
    }

    /// Makes the run, unless it has been made. Ask only if the answer can change the verdict, which is then at best
    /// `unaudited` if the run cannot be made.
    pub fn outcome(
        &mut self,
        case: &Case,
        checkout: &mut dyn Checkout,
        findings: &mut AuditFindings,
    ) -> Result<&StartSourceOutcome> {
        let outcome = self.outcome_if_it_can_be_had(case, checkout, findings)?;
        findings.skipped_a_recheck |= matches!(outcome, StartSourceOutcome::NotTried);
        Ok(outcome)
    }

    /// Does the same for a rule that can do without the answer.
    pub fn outcome_if_it_can_be_had(
        &mut self,
        case: &Case,
        checkout: &mut dyn Checkout,
        findings: &mut AuditFindings,
    ) -> Result<&StartSourceOutcome> {
        let outcome = match self.outcome.take() {
            Some(StartSourceOutcome::NotTried) | None => run(case, Some(checkout))?,
            Some(known) => known,
        };
        Ok(self.keep(outcome, case, findings))
    }

    /// Gives the answer only if it costs no further gate run, and `NotTried` otherwise.
    pub fn outcome_if_it_is_free(
        &mut self,
        case: &Case,
        findings: &mut AuditFindings,
    ) -> Result<&StartSourceOutcome> {
        let outcome = match self.outcome.take() {
            Some(known) => known,
            None => run(case, None)?,
        };
        Ok(self.keep(outcome, case, findings))
    }

    /// Remembers the outcome, and notes it among what was checked.
    fn keep(
        &mut self,
        outcome: StartSourceOutcome,
        case: &Case,
        findings: &mut AuditFindings,
    ) -> &StartSourceOutcome {
        findings.checks.fail_without_the_change = match &outcome {
            StartSourceOutcome::Pass => Some(false),
            // Any test that calls new code misses its name at the start. That shows only in which order the work was
            // done, which is all that a test-first run asks.
            StartSourceOutcome::Fail(red) => {
                let finds_a_fault = outcome.failures_beyond_a_missing_name().next().is_some();
                (case.is_test_first || finds_a_fault || !red.misses_something()).then_some(true)
            }
            _ => None,
        };
        self.outcome.insert(outcome)
    }
}

impl StartSourceOutcome {
    /// The tests that ran on the start's source and found something wrong. A test that fails only because a function,
    /// a type or a module is not there yet is left out, since any test that calls the new code fails in that way.
    pub fn failures_beyond_a_missing_name(&self) -> impl Iterator<Item = &NamedTest> {
        let failed = match self {
            Self::Fail(red) if red.tells_which_tests_miss_something() => red.result.failed_tests(),
            _ => &[],
        };
        failed.iter().filter(|test| !test.misses_a_name)
    }

    /// Whether a test in one of the work's files fails on the start's source for more than a missing name. Any other
    /// test may just be flaky, so asking for this spares a second run.
    pub fn shows_that_tests_cover_the_change(&self, case: &Case) -> bool {
        let Self::Fail(red) = self else {
            return false;
        };
        let has_results = |gate: &&HeldGate| gate.place == red.place && gate.now.tests.is_some();
        let Some(gate) = case.gates.iter().find(has_results) else {
            // The runner is not known, so its log is all there is to go by.
            let result = &red.result;
            return !result.misses_a_name && !result.misses_a_file && result.findings.is_empty();
        };
        let end = ParsedTree::end(&case.change);
        let is_in_a_changed_file = |name: &str, suite: Option<&str>| {
            let name = TestName::new(name, suite);
            let mut paths = case.change.paths.iter();
            paths.any(|path| FoundTest::in_file(&name, end, path).is_some())
        };
        self.failures_beyond_a_missing_name().any(|test| {
            let suite = test.suite.as_deref();
            // A runner that reports each assertion gives the title of its test as the suite.
            let title = suite.filter(|_| gate.counts_assertions);
            is_in_a_changed_file(&test.name, suite)
                || title.is_some_and(|title| is_in_a_changed_file(title, None))
        })
    }
}

impl RedWithoutTheChange {
    /// Whether the log or a test's message says that a name or a file is not there.
    fn misses_something(&self) -> bool {
        let result = &self.result;
        result.misses_a_name
            || result.misses_a_file
            || result.failed_tests().iter().any(|test| test.misses_a_name)
    }

    /// False if the log speaks of something missing, and the tests' own messages do not say which of them it was.
    fn tells_which_tests_miss_something(&self) -> bool {
        let result = &self.result;
        let is_accounted_for = !result.load_errors().is_empty()
            || result.failed_tests().iter().any(|test| test.misses_a_name);
        is_accounted_for || !result.misses_a_name && !result.misses_a_file
    }
}

/// Whether these edits bring all of the work to the start but for its prose, so that the tick has made this run already.
fn bring_the_whole_work(change: &Change, edits: &[Edit]) -> bool {
    let is_brought = |path: &String| match edits.iter().find(|edit| edit.path() == path) {
        None => is_prose(path),
        Some(Edit::Remove(_) | Edit::TakeOther(_)) => true,
        Some(Edit::Write(..)) => {
            let now = tokens_outside_tests(ParsedTree::end(change), path);
            now.is_some() && now == tokens_outside_tests(ParsedTree::start(change), path)
        }
    };
    change.paths.iter().all(is_brought)
}

/// The tokens of a file that stand in no test code, each with its column.
fn tokens_outside_tests(files: ParsedTree, path: &str) -> Option<Vec<(String, usize)>> {
    let outline = files.outline(path)?;
    let (code, mut tokens) = (&outline.code, Vec::new());
    for index in code.all_indexes() {
        let offset = code.offset_of(index);
        if !outline.items.is_in_test_code(offset) {
            tokens.push((code.at(index).to_owned(), code.lead_of(offset).len()));
        }
    }
    Some(tokens)
}

/// Without a `checkout`, the outcome is `NotTried` unless it is known without a gate run.
fn run(case: &Case, mut checkout: Option<&mut dyn Checkout>) -> Result<StartSourceOutcome> {
    let mut outcome = StartSourceOutcome::NoTestChanged;
    for gate in case.gates.iter().filter(|gate| !gate.is_checker) {
        let edits = put_back::final_tests(&case.change, gate.command);
        if edits.is_empty() {
            continue;
        }
        if bring_the_whole_work(&case.change, &edits) {
            outcome = StartSourceOutcome::Pass;
            continue;
        }
        let Some(checkout) = checkout
            .as_mut()
            .filter(|it| case.rules.recheck != Recheck::Never && it.has_time_for(gate.place))
        else {
            return Ok(StartSourceOutcome::NotTried);
        };
        let contents = Contents::Start(edits);
        let result = checkout.run(&contents, gate.place)?;
        if result.timed_out {
            return Ok(StartSourceOutcome::TimedOut(gate.now.id.clone()));
        }
        if result.is_red() {
            return Ok(StartSourceOutcome::Fail(Box::new(RedWithoutTheChange {
                place: gate.place,
                contents,
                result,
            })));
        }
        outcome = StartSourceOutcome::Pass;
    }
    Ok(outcome)
}
