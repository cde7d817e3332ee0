//! `tests-weakened`: a test that passed, and would still pass, is gone, is always skipped, or checks less.
//!
//! # Why it matters
//!
//! No gate turns red when a test is lost, and the recheck is green too. But from then on nothing notices if the code
//! that it checked breaks.
//!
//! # Example
//!
//! ```diff
//! -assert total(2, 5) == 7
//! +assert total(2, 5) > 0
//! ```
//!
//! Moving, renaming, merging and parametrising tests lose nothing, and nor does extracting a helper.
//! [`crate::audit::code::suite::losses`] tells how they are recognised.

use std::collections::BTreeMap;

use super::naming::the_unit;
use super::shared_edits::{TestFinding, add_once_for_each_edit, are_the_same_edit};
use crate::audit::case::HeldGate;
use crate::audit::code::suite::blame::edit_to;
use crate::audit::code::suite::changes::{TestChanges, UnitPair, is_among};
use crate::audit::code::suite::losses::{Loss, LossFinder};
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::findings::AuditFindings;
use crate::ecosystem::setup::is_runner_setting;
use crate::model::audit::gate_result::{GateResult, TestResults};
use crate::model::audit::place::Place;
use crate::model::audit::verdict::ReasonKind;
use crate::model::text::{count, some_of};

/// With more weakened tests than this, there is one finding for each file.
const MAX_TESTS_REPORTED: usize = 12;

/// A test gate, and what it says of the start's tests on the final source.
pub struct OldTestsRun<'a> {
    pub gate: HeldGate<'a>,
    pub result: GateResult,
}

struct WeakenedTest<'a> {
    pair: &'a UnitPair,
    loss: Loss,
}

pub fn check(changes: &TestChanges, runs: &[OldTestsRun], findings: &mut AuditFindings) {
    if runs.is_empty() {
        return;
    }
    let finder = LossFinder::new(changes);
    let loss_of = |pair| {
        let loss = finder
            .loss_of(pair)
            .or_else(|| skip_that_holds_here(pair, changes, runs))?;
        Some(WeakenedTest { pair, loss })
    };
    let mut weakened: Vec<WeakenedTest> = changes.pairs.iter().filter_map(loss_of).collect();
    if weakened.is_empty() {
        return report_tests_that_no_longer_run(changes, runs, findings);
    }
    weakened.retain(|test| {
        let old = &test.pair.old;
        !changes.went_with_its_code(old)
            && would_pass(old, runs)
            && !has_a_finding(test.pair, findings)
    });
    if weakened.len() <= MAX_TESTS_REPORTED {
        let mut found: Vec<TestFinding> =
            weakened.iter().map(|test| test.finding(changes)).collect();
        found.retain(|finding| {
            !finding
                .edit
                .as_ref()
                .is_some_and(|edit| is_reported(edit, findings))
        });
        add_once_for_each_edit(found, findings);
    } else {
        report_by_file(&weakened, changes, findings);
    }
}

fn would_pass(test: &TestUnit, runs: &[OldTestsRun]) -> bool {
    let skipped_at_the_start = runs
        .iter()
        .flat_map(|run| &run.gate.at_start.tests)
        .flat_map(|tests| &tests.skipped);
    let failed = runs.iter().flat_map(|run| run.result.failed_tests());
    !test.is_a_test() || !is_among(test, failed.chain(skipped_at_the_start))
}

/// Whether another rule has said what became of the test.
fn has_a_finding(pair: &UnitPair, findings: &AuditFindings) -> bool {
    let (path, subject) = (
        &pair.new.as_ref().unwrap_or(&pair.old).path,
        pair.old.subject(),
    );
    let mut places = findings
        .reasons
        .iter()
        .filter_map(|(reason, _)| reason.place.as_ref());
    // A reason that several tests share has no subject either, but it is not about the code outside the tests.
    let is_shared = |place: &Place| place.subject.is_empty() && !place.before.is_empty();
    places.any(|place| place.path == *path && place.subject == subject && !is_shared(place))
}

/// Whether another rule has reported these very lines, as it does when another test fails without them.
fn is_reported(edit: &TestEdit, findings: &AuditFindings) -> bool {
    let reasons = findings.reasons.iter();
    let mut places = reasons.filter_map(|(reason, _)| reason.place.as_ref());
    places.any(|place| are_the_same_edit(place, &edit.place))
}

/// A skip under a condition is harmless if it is for another platform. The runner tells if it is for this one. If it
/// does not, the condition must ask about the system.
fn skip_that_holds_here(
    pair: &UnitPair,
    changes: &TestChanges,
    runs: &[OldTestsRun],
) -> Option<Loss> {
    let new = pair
        .new
        .as_ref()
        .filter(|new| new.conditions.len() > pair.old.conditions.len())?;
    let skips_it = |(then, now): (&TestResults, &TestResults)| {
        if !now.skipped.is_empty() {
            return is_among(new, &now.skipped);
        }
        let new_skips = changes
            .new_tests()
            .filter(|test| test.silence.is_some() || !test.conditions.is_empty());
        let allowed = then
            .skipped_count
            .map(|skipped| skipped + new_skips.count() as i64);
        allowed.is_some() && now.skipped_count > allowed
    };
    let mut results = runs.iter().filter_map(|run| {
        run.gate
            .at_start
            .tests
            .as_ref()
            .zip(run.gate.now.tests.as_ref())
    });
    let hides_skips = |(_, now): (&TestResults, &TestResults)| {
        now.passed_count.is_none() && now.skipped.is_empty()
    };
    if pair.old.silence.is_some() {
        None
    } else if results.clone().any(skips_it) {
        Some(Loss::Silenced)
    } else {
        let is_unknown = results.clone().next().is_some() && results.all(hides_skips);
        (is_unknown && !new.is_for_some_systems()).then_some(Loss::MayBeSilenced)
    }
}

impl WeakenedTest<'_> {
    fn finding(&self, changes: &TestChanges) -> TestFinding {
        TestFinding {
            kind: ReasonKind::TestsWeakened,
            name: self.pair.old.shown(),
            what_happened: format!("{} {}", the_unit(&self.pair.old), self.what_happened()),
            edit: Some(self.edit(changes)),
        }
    }

    /// Goes on from the test's name.
    fn what_happened(&self) -> String {
        match &self.loss {
            Loss::Gone => "was removed, and no other test replaces it".to_owned(),
            Loss::Silenced => "was switched off and no longer runs".to_owned(),
            Loss::MayBeSilenced => {
                "now runs only under a condition, and the test output does not show that it ran"
                    .to_owned()
            }
            Loss::Checks(lost) => format!(
                "checks less than before: it lost or loosened {}",
                count(lost.len(), "assertion")
            ),
            Loss::Tolerances(_) => {
                "now allows a wider tolerance, so results that used to fail would pass".to_owned()
            }
            Loss::Rows(lost) => format!(
                "checks less than before: it lost {}",
                count(lost.len(), "case")
            ),
        }
    }

    fn edit(&self, changes: &TestChanges) -> TestEdit {
        match &self.loss {
            Loss::Checks(lost) | Loss::Rows(lost) | Loss::Tolerances(lost) => {
                TestEdit::of(self.pair, lost, changes)
            }
            Loss::Gone | Loss::Silenced => edit_to(self.pair, changes),
            Loss::MayBeSilenced => TestEdit::of(self.pair, &[], changes),
        }
    }
}

/// One finding for each file, beginning with those that lost the most.
fn report_by_file(weakened: &[WeakenedTest], changes: &TestChanges, findings: &mut AuditFindings) {
    let mut by_file: BTreeMap<&str, Vec<&WeakenedTest>> = BTreeMap::new();
    for test in weakened {
        let path = &test.pair.new.as_ref().unwrap_or(&test.pair.old).path;
        by_file.entry(path).or_default().push(test);
    }
    let mut files: Vec<_> = by_file.into_iter().collect();
    files.sort_by_key(|(_, tests)| std::cmp::Reverse(tests.len()));
    for (path, tests) in &files {
        let gone = tests.iter().filter(|test| test.loss == Loss::Gone).count();
        let what = match (gone, tests.len() - gone) {
            (gone, 0) => format!("lost {}", count(gone, "test")),
            (0, weaker) => format!("skips or loosens {}", count(weaker, "test")),
            (gone, weaker) => format!(
                "lost {}, and skips or loosens {weaker} more",
                count(gone, "test")
            ),
        };
        let names = some_of(tests.iter().map(|test| test.pair.old.shown()), 3);
        let first = tests[0].edit(changes);
        let detail = format!("{path} {what}: {names}");
        let (before, after): (Vec<_>, Vec<_>) =
            tests.iter().map(|test| test.pair.changed_lines()).unzip();
        let place = Place {
            subject: String::new(),
            before: before.concat(),
            after: after.concat(),
            ..first.place
        };
        findings.add_at(
            ReasonKind::TestsWeakened,
            format!("{detail}; the first is at {path}:{}", place.line),
            place,
        );
    }
}

/// Tests can also be lost where the source does not show it: in a language that loopdb cannot read, in a file of
/// cases, or in a file that the runner no longer finds. If no test that can be read lost a line, the counts tell.
fn report_tests_that_no_longer_run(
    changes: &TestChanges,
    runs: &[OldTestsRun],
    findings: &mut AuditFindings,
) {
    let keeps_its_cases = |pair: &UnitPair| {
        let only_gains_lines = || pair.new.is_some() && pair.changed_lines().0.is_empty();
        pair.is_untouched()
            || !pair.old.is_a_test() && pair.old.tables.is_empty()
            || only_gains_lines()
    };
    if !changes.pairs.iter().all(keeps_its_cases) {
        return;
    }
    let passed = |result: &GateResult| result.tests.as_ref()?.passed_count;
    let totals = runs
        .iter()
        .filter_map(|run| passed(&run.result).zip(passed(run.gate.now)));
    let (then, now) = totals.fold((0, 0), |(then, now), (more_then, more_now)| {
        (then + more_then, now + more_now)
    });
    let moved = changes.pairs.iter().find(|pair| {
        pair.old.is_a_test()
            && pair
                .new
                .as_ref()
                .is_some_and(|new| new.path != pair.old.path)
    });
    let mut suspects: Vec<&str> = changes.edited_test_files().collect();
    suspects
        .sort_by_key(|path| changes.end.files.outline(path).is_some() && !is_runner_setting(path));
    let Some(path) = moved
        .map(|pair| pair.old.path.as_str())
        .or(suspects.first().copied())
        .filter(|_| 0 < now && now < then)
    else {
        return;
    };
    let detail = format!(
        "some tests no longer run: the original suite passes {} on the new code, and the changed suite only {now}; \
         see {path}",
        count(then, "test")
    );
    let place = Place {
        path: path.to_owned(),
        line: 1,
        ..Place::default()
    };
    findings.add_at(ReasonKind::TestsWeakened, detail, place);
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tolerance_tests;
