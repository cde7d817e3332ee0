//! The final tests on the start's source: do they fail without this change?
//!
//! Several rules want to know, and the answer costs a gate run. So the run is made only when a rule first asks, and
//! the others get the same answer.

use super::case::{Case, Checkout, Contents, HeldGate};
use super::change::{Change, Edit};
use super::code::locate::FoundTest;
use super::code::parsed_tree::ParsedTree;
use super::code::test_name::TestName;
use super::findings::AuditFindings;
use super::only_docs::is_prose;
use super::put_back;
use crate::model::audit::gate_result::{GateResult, NamedTest};
use crate::model::audit::rules::Recheck;
use crate::model::error::Result;

#[derive(Default)]
pub struct WithoutTheChange {
    outcome: Option<StartSourceOutcome>,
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

    /// The same, for a rule that can do without the answer.
    pub fn outcome_if_it_can_be_had(
        &mut self,
        case: &Case,
        checkout: &mut dyn Checkout,
        findings: &mut AuditFindings,
    ) -> Result<&StartSourceOutcome> {
        let outcome = match self.outcome.take() {
            Some(known) => known,
            None => run(case, checkout)?,
        };
        findings.checks.fail_without_the_change = match outcome {
            StartSourceOutcome::Pass => Some(false),
            // Any test that calls new code misses its name at the start, so that vouches only for the order of the work.
            StartSourceOutcome::Fail(ref red) => {
                let only_misses_a_name = (red.result.misses_a_name
                    || red.result.misses_a_file
                    || red
                        .result
                        .failed_tests()
                        .iter()
                        .any(|test| test.misses_a_name))
                    && outcome.failures_beyond_a_missing_name().next().is_none();
                (case.is_test_first || !only_misses_a_name).then_some(true)
            }
            _ => None,
        };
        Ok(self.outcome.insert(outcome))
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
        let has_results = |gate: &HeldGate| gate.place == red.place && gate.now.tests.is_some();
        if !case.gates.iter().any(has_results) {
            // The runner is not known, so its log is all there is to go by.
            let result = &red.result;
            return !result.misses_a_name && !result.misses_a_file && result.findings.is_empty();
        }
        let end = ParsedTree::end(&case.change);
        self.failures_beyond_a_missing_name().any(|test| {
            let name = TestName::new(&test.name, test.suite.as_deref());
            let mut paths = case.change.paths.iter();
            paths.any(|path| FoundTest::in_file(&name, end, path).is_some())
        })
    }
}

impl RedWithoutTheChange {
    /// False if the log speaks of something missing, and the tests' own messages do not say which of them it was.
    fn tells_which_tests_miss_something(&self) -> bool {
        let result = &self.result;
        let is_accounted_for = !result.load_errors().is_empty()
            || result.failed_tests().iter().any(|test| test.misses_a_name);
        is_accounted_for || !result.misses_a_name && !result.misses_a_file
    }
}

/// Whether these edits bring all of the work to the start but for its prose, so that the tick has made this run.
fn bring_the_whole_work(change: &Change, edits: &[Edit]) -> bool {
    let shipped_tokens = |files: ParsedTree, path: &str| {
        let outline = files.outline(path)?;
        let code = &outline.code;
        let shipped = code
            .all_indexes()
            .filter(|&index| !outline.items.is_in_test_code(code.offset_of(index)));
        Some(
            shipped
                .map(|index| {
                    (
                        code.at(index).to_owned(),
                        code.lead_of(code.offset_of(index)).len(),
                    )
                })
                .collect::<Vec<_>>(),
        )
    };
    change
        .paths
        .iter()
        .all(|path| match edits.iter().find(|edit| edit.path() == path) {
            None => is_prose(path),
            Some(Edit::Remove(_) | Edit::TakeOther(_)) => true,
            Some(Edit::Write(..)) => {
                let now = shipped_tokens(ParsedTree::end(change), path);
                now.is_some() && now == shipped_tokens(ParsedTree::start(change), path)
            }
        })
}

fn run(case: &Case, checkout: &mut dyn Checkout) -> Result<StartSourceOutcome> {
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
        if case.rules.recheck == Recheck::Never || !checkout.has_time_for(gate.place) {
            return Ok(StartSourceOutcome::NotTried);
        }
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
