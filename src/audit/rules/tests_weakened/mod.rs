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

mod conditional_skips;
mod fewer_tests_run;
mod old_tests_run;

use std::collections::BTreeMap;

use self::conditional_skips::skip_that_holds_here;
use self::fewer_tests_run::report_tests_that_no_longer_run;
pub use self::old_tests_run::OldTestsRun;
use self::old_tests_run::would_pass;
use super::naming::the_unit;
use super::shared_edits::{TestFinding, add_once_for_each_edit, are_the_same_edit};
use crate::audit::code::suite::blame::edit_to;
use crate::audit::code::suite::changes::{TestChanges, UnitPair};
use crate::audit::code::suite::losses::{Loss, LossFinder};
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::findings::AuditFindings;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::{count, some_of};

/// With more weakened tests than this, there is one finding for each file.
const MAX_TESTS_REPORTED: usize = 12;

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

/// Adds one finding for each file, beginning with the files that lost the most.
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

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tolerance_tests;
