//! Examining a green by running every rule in turn.
//!
//! The rules only ask for the gate runs that they need. The caller makes them, through a [`Checkout`].

mod old_tests;
mod source_checks;
pub mod source_only;

use super::case::{Case, Checkout};
use super::code::suite::changes::TestChanges;
use super::findings::AuditFindings;
use super::rules::never_red::{self, NeedForARun};
use super::rules::{
    green_with_failures, hollow_test, replaced_dependency, tests_vanished, tests_weakened,
    unfinished, untested,
};
use super::without_the_change::WithoutTheChange;
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::verdict::Reason;

/// Runs every rule. What they find goes to `findings`, and stays there even if a later gate run cannot be made.
pub fn examine(
    case: &Case,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    source_checks::check(case, findings);
    replaced_dependency::check(case, findings);
    let tests = &TestChanges::of(&case.change);
    let rechecks = old_tests::check(case, tests, checkout, findings)?;
    tests_weakened::check(tests, &rechecks.old_tests_runs, findings);
    unfinished::check(case, findings);

    let without_the_change = &mut WithoutTheChange::new(tests);
    hollow_test::check(case, tests, without_the_change, checkout, findings)?;
    let known = rechecks.results_of_the_commit;
    let tests_need_the_work = untested::check(case, known, without_the_change, checkout, findings)?;
    // A note alone is worth a run only if the work adds a check, and has not cost a recheck already. Tests that
    // loopdb cannot read always need a recheck, and for them this run is all the evidence that there is.
    let are_tests_unread = tests.pairs.is_empty() && tests.added.is_empty();
    let need = if tests_need_the_work {
        NeedForARun::AnswerIsKnown
    } else if are_tests_unread || without_the_change.may_have_new_checks && !rechecks.any_was_needed
    {
        NeedForARun::WorthARun
    } else {
        NeedForARun::NotWorthARun
    };
    never_red::check(case, need, without_the_change, checkout, findings)
}

/// What a green gate's own results say against it. This needs no gate run, so every green gets it.
pub fn of_a_green_gate(now: &GateResult, at_start: Option<&GateResult>) -> Option<Reason> {
    green_with_failures::check(now).or_else(|| tests_vanished::in_the_tick(now, at_start))
}
