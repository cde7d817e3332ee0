//! Examining a green: every rule in turn, with the gate runs that they need.
//!
//! The rules only ask for those runs. The caller makes them, through a [`Checkout`].

mod source_checks;

use super::case::{Case, Checkout, HeldGate};
use super::findings::AuditFindings;
use super::recheck::{self, ChangeKind, RecheckOutcome};
use super::rules::{
    flaky_baseline, green_with_failures, never_red, not_reproducible, not_seen_to_pass,
    old_tests_fail, replaced_dependency, setup_changed, tests_vanished, unfinished,
    unloadable_tests,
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
    for gate in case.gates {
        let at_start = &flaky_baseline::confirmed(case, gate, checkout, findings)?;
        hold_to_the_start(case, &HeldGate { at_start, ..*gate }, checkout, findings)?;
    }
    unfinished::check(case, findings);
    let without_the_change = &mut WithoutTheChange::default();
    never_red::check(case, without_the_change, checkout, findings)
}

/// What a green gate's own results say against it. This needs no gate run, so every green gets it.
pub fn of_a_green_gate(now: &GateResult, at_start: Option<&GateResult>) -> Option<Reason> {
    green_with_failures::check(now).or_else(|| tests_vanished::in_the_tick(now, at_start))
}

fn hold_to_the_start(
    case: &Case,
    gate: &HeldGate,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    let id = &gate.now.id;
    match recheck::run(case, gate, checkout)? {
        RecheckOutcome::NotNeeded => {
            if !tests_vanished::without_a_recheck(case, gate, findings) {
                not_seen_to_pass::check(case, gate, gate.now, findings);
            }
        }
        RecheckOutcome::Forbidden => findings.skipped_a_recheck = true,
        RecheckOutcome::Green { result, put_back } => {
            if !tests_vanished::in_the_recheck(case, gate, &result, &put_back, checkout, findings)?
            {
                not_seen_to_pass::check(case, gate, &result, findings);
            }
        }
        RecheckOutcome::Needs(needed) => {
            if needed.kind != ChangeKind::Tests {
                setup_changed::check(case, gate, &needed, findings);
            }
            old_tests_fail::check(case, gate, &needed, findings);
            unloadable_tests::check(case, gate, &needed, checkout, findings)?;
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
    Ok(())
}
