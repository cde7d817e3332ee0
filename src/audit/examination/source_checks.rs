//! Runs the rules that only read the change, and need no gate run.

use crate::audit::case::{Case, HeldGate};
use crate::audit::findings::AuditFindings;
use crate::audit::rules::check_suppressed::suppressions;
use crate::audit::rules::fits_the_tests::fits_the_tests;
use crate::audit::rules::{no_change, protected_path, unread_source};
use crate::model::audit::rules::PathGlobs;
use crate::model::findings::verdict::ReasonKind;

pub fn check(case: &Case, findings: &mut AuditFindings) {
    let change = &case.change;
    no_change::check(case, findings);
    protected_path::check(change, &PathGlobs::new(&case.rules.protect), findings);
    unread_source::check(change, findings);
    let fitted = fits_the_tests(change, tests_that_were_red(case).as_deref());
    findings.add_spots(ReasonKind::FitsTheTests, fitted);
    for gate in case.gates.iter().filter(|gate| was_a_red_checker(gate)) {
        let suppressed = suppressions(change, &gate.at_start.findings);
        findings.add_spots(ReasonKind::CheckSuppressed, suppressed);
    }
}

/// The name and suite of each test that failed at the start. None if any test may have, because no result says which.
fn tests_that_were_red(case: &Case) -> Option<Vec<(String, Option<String>)>> {
    if case.gates.is_empty() {
        return None;
    }
    let mut red_tests = Vec::new();
    for gate in case
        .gates
        .iter()
        .filter(|gate| gate.at_start.is_red() && !gate.is_checker)
    {
        let results = gate.at_start.tests.as_ref()?;
        if results.stopped_early || !results.load_errors.is_empty() || results.failed.is_empty() {
            return None;
        }
        red_tests.extend(
            results
                .failed
                .iter()
                .map(|test| (test.name.clone(), test.suite.clone())),
        );
    }
    Some(red_tests)
}

/// Whether the gate was red at the start because a linter or a type checker complained.
fn was_a_red_checker(gate: &HeldGate) -> bool {
    let at_start = gate.at_start;
    let looks_like_one = !at_start.findings.is_empty() || gate.is_named_as_a_checker();
    !at_start.ok && (gate.is_checker || looks_like_one && at_start.failed_tests().is_empty())
}
