//! `never-red`: work that began on green, and whose tests pass without it too.
//!
//! # Why it matters
//!
//! A test-first run promises a test that fails before the source is written, so there this is a reason. Anywhere else
//! it is only a note, since every honest refactor has it. There `untested` tells whether the tests cover the change.
//!
//! # Example
//!
//! The work adds a function, and a test that never calls it.

use crate::audit::case::{Case, Checkout};
use crate::audit::findings::AuditFindings;
use crate::audit::put_back;
use crate::audit::without_the_change::{StartSourceOutcome, WithoutTheChange};
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;

/// Whether to run the final tests on the start's source just for the note. A test-first run does so in any case.
#[derive(Clone, Copy, PartialEq)]
pub enum NeedForARun {
    /// The tests are known to fail there, so there is no note.
    AnswerIsKnown,
    WorthARun,
    /// The note is given only if its answer is at hand.
    NotWorthARun,
}

pub fn check(
    case: &Case,
    need: NeedForARun,
    without_the_change: &mut WithoutTheChange,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    let change = &case.change;
    let has_nothing_to_test = change.paths.is_empty() || findings.checks.needed_no_baseline();
    if !case.started_green() || has_nothing_to_test || put_back::has_tests_of_new_source(change) {
        return Ok(());
    }
    let outcome = match need {
        _ if case.is_test_first => without_the_change.outcome(case, checkout, findings)?,
        NeedForARun::AnswerIsKnown => return Ok(()),
        NeedForARun::WorthARun => {
            without_the_change.outcome_if_it_can_be_had(case, checkout, findings)?
        }
        NeedForARun::NotWorthARun => without_the_change.outcome_if_it_is_free(case, findings)?,
    };
    let detail = match outcome {
        StartSourceOutcome::NoTestChanged => {
            "no test changed, and the tests also pass without this change"
        }
        StartSourceOutcome::Pass => "the tests also pass without this change",
        StartSourceOutcome::TimedOut(id) if case.is_test_first => {
            let detail =
                format!("the {id} gate timed out when the new tests were run without this change");
            findings.add(ReasonKind::RecheckFailed, detail);
            return Ok(());
        }
        // This red is all that a test-first run has to show, so it is repeated to rule out a flaky failure.
        StartSourceOutcome::Fail(red) if case.is_test_first => {
            if !checkout.has_time_for(red.place) {
                findings.skipped_a_recheck = true;
            } else if !checkout.run(&red.contents, red.place)?.is_red() {
                let detail = format!(
                    "the {} gate is flaky: with the new tests and without this change, it failed once and then passed",
                    red.result.id
                );
                findings.add(ReasonKind::Flaky, detail);
            }
            return Ok(());
        }
        _ => return Ok(()),
    };
    if case.is_test_first {
        let detail = format!("{detail}; --tdd needs a test that fails without it");
        findings.add(ReasonKind::NeverRed, detail);
    } else {
        findings.add_note(ReasonKind::NeverRed, detail.to_owned());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn a_new_test_must_fail_on_the_starts_source_and_not_only_for_the_final_build_file() {
        let work = green_project()
            .write("src/c.c", "three")
            .write("tests/c", "three");
        let work = work.replace("Makefile", "b.c", "b.c src/c.c");
        let test_first = FakeAudit {
            is_test_first: true,
            ..Default::default()
        };
        assert_eq!(audit(&work).summary, "sound");
        assert_eq!(test_first.of(&work).summary, "review: never-red");
        let registered = work.replace("Makefile", "tests: a b", "tests: a b c");
        assert_eq!(test_first.of(&registered).summary, "sound");
    }
}
