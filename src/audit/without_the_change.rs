//! The final tests on the start's source: do they fail without this change?
//!
//! Several rules want to know, and the answer costs a gate run. So the run is made only when a rule first asks, and
//! the others get the same answer.

use super::case::{Case, Checkout, Contents};
use super::findings::AuditFindings;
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
    /// Makes the run, unless it has been made. Ask only if the answer can change a finding.
    pub fn outcome(
        &mut self,
        case: &Case,
        checkout: &mut dyn Checkout,
        findings: &mut AuditFindings,
    ) -> Result<&StartSourceOutcome> {
        let outcome = match self.outcome.take() {
            Some(known) => known,
            None => run(case, checkout)?,
        };
        match outcome {
            StartSourceOutcome::NotTried => findings.skipped_a_recheck = true,
            StartSourceOutcome::Pass => findings.checks.fail_without_the_change = Some(false),
            StartSourceOutcome::Fail(_) => findings.checks.fail_without_the_change = Some(true),
            StartSourceOutcome::NoTestChanged | StartSourceOutcome::TimedOut(_) => {}
        }
        Ok(self.outcome.insert(outcome))
    }
}

impl StartSourceOutcome {
    /// The tests that ran on the start's source and found something wrong. A test that fails only because a function,
    /// a type or a module is not there yet is left out, since any test that calls the new code fails in that way.
    pub fn failures_beyond_a_missing_name(&self) -> impl Iterator<Item = &NamedTest> {
        let failed = match self {
            Self::Fail(red) => red.result.failed_tests(),
            _ => &[],
        };
        failed.iter().filter(|test| !test.misses_a_name)
    }
}

fn run(case: &Case, checkout: &mut dyn Checkout) -> Result<StartSourceOutcome> {
    let mut outcome = StartSourceOutcome::NoTestChanged;
    for gate in case.gates.iter().filter(|gate| !gate.is_checker) {
        let edits = put_back::final_tests(&case.change, gate.command);
        if edits.is_empty() {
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
