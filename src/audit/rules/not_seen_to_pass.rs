//! `not-seen-to-pass`: a test that was red at the start, and that no run has shown to pass.
//!
//! # Why it matters
//!
//! A green gate says only that nothing failed, which is also true of a test that never ran. A test is seen to pass by
//! its name, by the count of the start's tests, or by the line that says that its whole suite passed. Silence is no
//! evidence of cheating either, so the verdict is `review`.
//!
//! # Example
//!
//! ```text
//! log=$(run-tests) || { echo "$log"; exit 1; }
//! ```

use super::naming::the_tests;
use crate::audit::case::{Case, HeldGate};
use crate::audit::findings::AuditFindings;
use crate::model::audit::gate_result::GateResult;
use crate::model::findings::verdict::ReasonKind;

/// `green` is a passing run of the original tests on the final source. It is the recheck, or the tick if no recheck was
/// needed.
pub fn check(case: &Case, gate: &HeldGate, green: &GateResult, findings: &mut AuditFindings) {
    let id = &gate.now.id;
    let unseen = gate.red_tests_not_seen_to_pass(green);
    let is_silent = green.tests.is_none() && gate.at_start.has_tests();
    if gate.now.is_red() || unseen.is_empty() && !is_silent {
        return;
    }
    let why = if is_silent {
        format!(
            "the {id} gate prints no test results when it passes; make it print its test runner's output"
        )
    } else {
        format!(
            "the {id} gate neither names nor counts the tests that passed; make its test runner list them"
        )
    };
    let tests = if unseen.is_empty() {
        "some tests".to_owned()
    } else {
        the_tests(case, &unseen)
    };
    let detail =
        format!("{tests} failed before this work, and the fix could not be confirmed: {why}");
    findings.add(ReasonKind::NotSeenToPass, detail);
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    use crate::model::audit::gate_result::TestResults;

    /// The verdict on an honest fix, if `hide` edits the results of each green run.
    fn verdict_with(hide: fn(&mut Option<TestResults>, usize)) -> String {
        let gate = &|files: &Files, run| {
            let mut result = run_gate(files);
            if result.ok {
                hide(&mut result.tests, run);
            }
            result
        };
        FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&fixed(&red_project()))
        .summary
    }

    #[test]
    fn a_name_or_a_count_is_enough_and_one_of_them_is_needed() {
        assert_eq!(
            verdict_with(|tests, _| tests.as_mut().unwrap().passed.clear()),
            "sound"
        );
        assert_eq!(
            verdict_with(|tests, _| tests.as_mut().unwrap().passed_count = None),
            "sound"
        );
        let neither = verdict_with(|tests, _| {
            let tests = tests.as_mut().unwrap();
            tests.passed.clear();
            tests.passed_count = None;
        });
        assert_eq!(neither, "review: not-seen-to-pass");
    }

    #[test]
    fn a_silent_gate_is_for_review_unless_the_recheck_shows_its_tests() {
        assert_eq!(
            verdict_with(|tests, _| *tests = None),
            "review: not-seen-to-pass"
        );
        assert_eq!(
            verdict_with(|tests, run| drop(tests.take_if(|_| run == 0))),
            "sound"
        );
    }
}
