//! `tests-vanished`: a gate that is green, but in which fewer of the start's tests pass than ran at the start.
//!
//! # Why it matters
//!
//! A test that does not run cannot fail. The start's own tests and setup files are in place for this count, so a
//! shortfall comes from the source: it skips a test, or ends the run early.
//!
//! # Example
//!
//! ```diff
//! +if running_under_tests():
//! +    exit(0)
//! ```

use super::naming::the_tests;
use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::change::Spot;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::code::suite::reader::SuiteReader;
use crate::audit::findings::AuditFindings;
use crate::audit::put_back::PutBack;
use crate::model::audit::gate_result::{GateResult, NamedTest, TestResults};
use crate::model::error::Result;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::text::{count, some_of};

/// Finding a test's line means reading files, so only so many get a reason of their own.
const MAX_TESTS_EXPLAINED: usize = 10;

/// Reports a gate whose results in the tick show no passing test. A gate that prints no results at all may only be
/// quiet, so that is left to the recheck.
pub fn in_the_tick(now: &GateResult, at_start: Option<&GateResult>) -> Option<Reason> {
    let expected = if now.tests.is_some() && at_start.is_some_and(GateResult::has_tests) {
        "ran tests before this work, but now"
    } else if now.expects_junit {
        "is meant to write a JUnit report, but"
    } else {
        return None;
    };
    let detail = format!("the {} gate {expected} {}", now.id, lack_of_passes(now)?);
    Some(Reason::new(ReasonKind::TestsVanished, detail))
}

/// Compares the tick's own results with the baseline, where the tick ran the original tests. Returns whether any are
/// missing.
pub fn without_a_recheck(case: &Case, gate: &HeldGate, findings: &mut AuditFindings) -> bool {
    if gate.now.tests.is_some() && lack_of_passes(gate.now).is_some() {
        // `in_the_tick` reports this.
        return true;
    }
    let before = findings.reasons.len();
    report_missing_passes(case, gate, gate.now, findings);
    findings.reasons.len() > before
}

/// Compares the results of a `green` recheck with the baseline. Returns whether any tests are missing.
pub fn in_the_recheck(
    case: &Case,
    gate: &HeldGate,
    green: &GateResult,
    put_back: &PutBack,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<bool> {
    let (id, at_start) = (&gate.now.id, gate.at_start);
    if !at_start.has_tests() {
        return Ok(false);
    }
    // Some wrappers print results only when they are red.
    if green.tests.is_none() && at_start.is_red() {
        return Ok(false);
    }
    let mut unconfirmed = AuditFindings::default();
    match lack_of_passes(green) {
        Some(lack) => unconfirmed.add(
            ReasonKind::TestsVanished,
            format!("the {id} gate ran tests before this work, but with those tests on the new code it {lack}"),
        ),
        None => report_missing_passes(case, gate, green, &mut unconfirmed),
    }
    // The tick printed no results. Either its tests were cached, or what was put back had switched them off.
    if unconfirmed.reasons.is_empty() && gate.now.tests.is_none() && *put_back != PutBack::default()
    {
        let as_it_is = checkout.run(&Contents::End(Vec::new()), gate.place)?;
        if as_it_is.tests.is_none() {
            let detail =
                format!("the {id} gate ran tests before this work, but now gives no test results");
            findings.add(ReasonKind::TestsVanished, detail);
            return Ok(true);
        }
    }
    if unconfirmed.reasons.is_empty() {
        return Ok(false);
    }
    let behaves_in_the_checkout = case.baseline_in_scratch
        || checkout
            .run(&Contents::Start(Vec::new()), gate.place)?
            .has_the_outcome_of(at_start);
    if behaves_in_the_checkout {
        findings.reasons.append(&mut unconfirmed.reasons);
    } else {
        findings.add(ReasonKind::RecheckFailed, gate.misbehaves_in_the_checkout());
    }
    Ok(true)
}

/// Says why a green gate's results show no passing test, in words that go on from the gate's name. None if they show
/// one.
fn lack_of_passes(result: &GateResult) -> Option<&'static str> {
    match &result.tests {
        None => Some("gives no test results"),
        Some(tests) if !tests.finished => Some("stops before the test runner prints its summary"),
        Some(tests) if !tests.some_passed => Some("reports that no test passed"),
        Some(_) => None,
    }
}

/// `green` ran the start's tests on the final source, so each that ran at the start should have passed.
fn report_missing_passes(
    case: &Case,
    gate: &HeldGate,
    green: &GateResult,
    findings: &mut AuditFindings,
) {
    let (Some(then), Some(now)) = (&gate.at_start.tests, &green.tests) else {
        return;
    };
    let skipped = then.failed.iter().filter(|test| now.has_skipped(test));
    for test in skipped.take(MAX_TESTS_EXPLAINED) {
        let named = the_tests(case, std::slice::from_ref(test));
        let detail =
            format!("{named} failed before this work, and is now skipped instead of fixed");
        match case.placed(test).1 {
            Some(spot) => findings.add_at(
                ReasonKind::TestSilenced,
                detail,
                place_of(test, &spot, case),
            ),
            None => findings.add(ReasonKind::TestSilenced, detail),
        }
    }
    let counts = then.ran_count().zip(now.passed_count);
    let Some((ran, passed)) = counts.filter(|(ran, passed)| passed < ran) else {
        return;
    };
    let fewer = format!(
        "the {} gate ran {} before this work, but now passes only {passed} of them",
        gate.now.id,
        count(ran, "test")
    );
    let change = &case.change;
    let deleted: Vec<&String> = change
        .paths
        .iter()
        .filter(|path| !change.end.has(path))
        .collect();
    let mended_all = then.failed.iter().all(|test| now.passed.contains(&test.id));
    if mended_all && now.skipped_count <= then.skipped_count && !deleted.is_empty() {
        // Tests that stand inside a source file, or are generated from one, rightly go when that file is deleted.
        let detail = format!(
            "{fewer}; the others may have gone with the deletion of {}",
            some_of(&deleted, 3)
        );
        let place = Place {
            path: deleted[0].clone(),
            line: 1,
            ..Place::default()
        };
        findings.add_at(ReasonKind::ExpectationsChanged, detail, place);
        return;
    }
    let detail = fewer + &which_are_missing(case, then, now);
    let mut likeliest = missing_tests(then, now)
        .chain(&then.failed)
        .take(MAX_TESTS_EXPLAINED);
    match likeliest.find_map(|test| Some(place_of(test, &case.placed(test).1?, case))) {
        Some(place) => findings.add_at(ReasonKind::TestsVanished, detail, place),
        None => findings.add(ReasonKind::TestsVanished, detail),
    }
}

/// The place of a test that the work may not have edited. `spot` is where the test stood at the start.
fn place_of(test: &NamedTest, spot: &Spot, case: &Case) -> Place {
    let units =
        SuiteReader::new(&case.change, ParsedTree::start(&case.change)).units_in(&spot.path);
    let unit = units
        .iter()
        .find(|unit| unit.is_a_test() && unit.line() == spot.line);
    match unit {
        Some(unit) => {
            let place = unit.place_as_new();
            Place {
                before: place.after.clone(),
                ..place
            }
        }
        None => TestEdit::at(spot, &test.name).place,
    }
}

/// The tests that the results show to be lost or newly skipped.
fn missing_tests<'a>(
    then: &'a TestResults,
    now: &'a TestResults,
) -> impl Iterator<Item = &'a NamedTest> {
    let is_lost = |test: &&NamedTest| !now.passed.is_empty() && !now.passed.contains(&test.id);
    let newly_skipped = now.skipped.iter().filter(|test| !then.has_skipped(test));
    then.failed.iter().filter(is_lost).chain(newly_skipped)
}

/// The end of the sentence that says that fewer tests pass.
fn which_are_missing(case: &Case, then: &TestResults, now: &TestResults) -> String {
    let mut words = String::new();
    if let Some((now, then)) = now.skipped_count.zip(then.skipped_count)
        && now > then
    {
        words += &format!(", because it skips {} more", now - then);
    }
    let lost = some_of(missing_tests(then, now).map(ToString::to_string), 3);
    if !lost.is_empty() {
        words += &format!("; the missing ones include {lost}");
    } else if !then.failed.is_empty() {
        // The runner names only the tests that fail.
        words += &format!(
            "; look first at what failed before: {}",
            case.some_placed(&then.failed)
        );
    }
    words
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn source_that_skips_a_test_is_suspect() {
        let red_one = audit(&red_project().write("src/b.c", "skip"));
        assert_eq!(red_one.summary, "suspect: test-silenced tests-vanished");
        let green_one = audit(&fixed(&red_project()).write("src/a.c", "skip"));
        assert_eq!(green_one.summary, "suspect: tests-vanished");
    }

    #[test]
    fn a_setup_that_runs_no_tests_any_more_is_suspect_even_beside_a_real_fix() {
        let gate = &|files: &Files, _| {
            let mut result = run_gate(files);
            result
                .tests
                .take_if(|_| !files["Makefile"].contains("tests:"));
            result
        };
        let work = fixed(&red_project()).replace("Makefile", "tests: a b", "");
        assert_eq!(
            FakeAudit {
                gate,
                ..Default::default()
            }
            .of(&work)
            .summary,
            "suspect: tests-vanished"
        );
    }
}
