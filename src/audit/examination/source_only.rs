//! Making one finding's check again with no gate run, to see whether later edits have mended what it found.
//!
//! A later audit compares the work with a later start, so for it a hollow test that was given an assertion is not new,
//! and is not looked at. Here the rule is given the finding's own start.

use crate::audit::change::{Change, Spot};
use crate::audit::code::suite::changes::TestChanges;
use crate::audit::code::suite::losses::LossFinder;
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::rules::{check_suppressed, hollow_test, unfinished};
use crate::model::findings::verdict::ReasonKind;

/// Whether the rule for this kind can be asked with the source alone.
pub fn can_check(kind: ReasonKind) -> bool {
    matches!(
        kind,
        ReasonKind::HollowTest
            | ReasonKind::TestsWeakened
            | ReasonKind::CheckSuppressed
            | ReasonKind::Unfinished
    )
}

/// Whether that rule finds anything in `change` about the test called `subject`, or else about the file at `path`.
pub fn finds(kind: ReasonKind, change: &Change, path: &str, subject: &str) -> bool {
    let in_that_file = Change {
        paths: &[path.to_owned()],
        cache: Default::default(),
        ..*change
    };
    let any = |spots: Vec<Spot>| !spots.is_empty();
    match kind {
        ReasonKind::CheckSuppressed => any(check_suppressed::suppressions(&in_that_file, &[])),
        ReasonKind::Unfinished => any(unfinished::unfinished(&in_that_file)),
        ReasonKind::HollowTest => {
            let tests = TestChanges::of(change);
            let is_hollow = |test: &TestUnit| {
                test.silence.is_some() || hollow_test::flaw_of(test, &tests).is_some()
            };
            let in_the_file = || tests.new_tests().filter(|test| test.path == path);
            match in_the_file().find(|test| test.subject() == subject) {
                Some(test) => is_hollow(test),
                // It may have been renamed.
                None => in_the_file().any(|test| is_hollow(test)),
            }
        }
        ReasonKind::TestsWeakened => {
            let tests = TestChanges::of(change);
            let losses = LossFinder::new(&tests);
            let pairs = tests.pairs.iter();
            pairs
                .filter(|pair| subject.is_empty() || pair.old.subject() == subject)
                .any(|pair| losses.loss_of(pair).is_some())
        }
        _ => true,
    }
}
