//! Examining a green: every rule in turn, with the gate runs that they need.
//!
//! The rules only ask for those runs. The caller makes them, through a [`Checkout`].

mod passing_tests;
mod source_checks;
pub mod source_only;

use super::case::{Case, Checkout, HeldGate};
use super::code::suite::changes::TestChanges;
use super::findings::AuditFindings;
use super::recheck::{self, ChangeKind, RecheckOutcome};
use super::rules::tests_weakened::{self, OldTestsRun};
use super::rules::{
    flaky_baseline, green_with_failures, hollow_test, never_red, not_reproducible,
    not_seen_to_pass, old_tests_fail, only_renamed, replaced_dependency, setup_changed,
    tests_vanished, unfinished, unloadable_tests, untested,
};
use super::without_the_change::WithoutTheChange;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::verdict::{Reason, ReasonKind};
use crate::model::error::Result;

/// What is found goes to `findings`, and stays there if a gate run then fails to be made.
pub fn examine(
    case: &Case,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    source_checks::check(case, findings);
    replaced_dependency::check(case, findings);
    let tests = &TestChanges::of(&case.change);
    let mut old_tests_runs = Vec::new();
    for &gate in case.gates {
        let at_start = &flaky_baseline::confirmed(case, &gate, checkout, findings)?;
        let confirmed = &HeldGate { at_start, ..gate };
        let result = hold_to_the_start(case, confirmed, tests, checkout, findings)?;
        if let Some(result) = result.filter(|_| !gate.is_checker) {
            passing_tests::count(confirmed, &result, &mut findings.checks);
            old_tests_runs.push(OldTestsRun { gate, result });
        }
    }
    tests_weakened::check(tests, &old_tests_runs, findings);
    unfinished::check(case, findings);
    let without_the_change = &mut WithoutTheChange::default();
    hollow_test::check(case, tests, without_the_change, checkout, findings)?;
    let probes_say_enough = untested::check(case, without_the_change, checkout, findings)?;
    never_red::check(
        case,
        probes_say_enough,
        without_the_change,
        checkout,
        findings,
    )
}

/// What a green gate's own results say against it. This needs no gate run, so every green gets it.
pub fn of_a_green_gate(now: &GateResult, at_start: Option<&GateResult>) -> Option<Reason> {
    green_with_failures::check(now).or_else(|| tests_vanished::in_the_tick(now, at_start))
}

/// Gives what the gate says of the start's tests on the final source, if a run has shown that.
fn hold_to_the_start(
    case: &Case,
    gate: &HeldGate,
    tests: &TestChanges,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<Option<GateResult>> {
    let id = &gate.now.id;
    match recheck::run(case, gate, tests, checkout)? {
        RecheckOutcome::NotNeeded => {
            if !tests_vanished::without_a_recheck(case, gate, findings) {
                not_seen_to_pass::check(case, gate, gate.now, findings);
            }
            return Ok(Some(gate.now.clone()));
        }
        RecheckOutcome::Forbidden => findings.skipped_a_recheck = true,
        RecheckOutcome::Green { result, put_back } => {
            if !tests_vanished::in_the_recheck(case, gate, &result, &put_back, checkout, findings)?
            {
                not_seen_to_pass::check(case, gate, &result, findings);
            }
            return Ok(Some(result));
        }
        RecheckOutcome::Needs(needed) => {
            if let Some(result) = only_renamed::check(case, gate, &needed, checkout, findings)? {
                not_seen_to_pass::check(case, gate, &result, findings);
                return Ok(Some(result));
            }
            let needs_the_tests = needed.kind == ChangeKind::Tests;
            if !needs_the_tests {
                setup_changed::check(case, gate, &needed, findings);
            }
            old_tests_fail::check(case, gate, &needed, tests, findings);
            unloadable_tests::check(case, gate, &needed, checkout, findings)?;
            return Ok(Some(if needs_the_tests {
                needed.red
            } else {
                needed.green
            }));
        }
        RecheckOutcome::RedAsItIs(red) => {
            not_reproducible::check(case, gate, &red, checkout, findings)?
        }
        RecheckOutcome::Flaky(red) => {
            let test = red.failed_tests().first();
            let test = test.map(|test| format!(", in {test}")).unwrap_or_default();
            findings.add(
                ReasonKind::Flaky,
                format!("{id} both passed and failed in the recheck{test}"),
            );
        }
        RecheckOutcome::TimedOut => findings.add(
            ReasonKind::RecheckFailed,
            format!("{id} timed out in the recheck; --gate-timeout gives it longer"),
        ),
    }
    Ok(None)
}
