//! Reading one new test, to tell whether it can fail when the code is wrong.

use std::rc::Rc;

use crate::audit::code::gains::quote;
use crate::audit::code::suite::changes::TestChanges;
use crate::audit::code::suite::checks::{CheckDefect, TestCheck};
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::code::suite::wording::{CheckStrength, speaks_of};
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::check_words::{ABOUT_A_CALL, RAISING, SMOKE};

/// Why the test can hardly fail, in words that go on from its name. None if it can.
pub fn flaw_of(test: &TestUnit, changes: &TestChanges) -> Option<String> {
    if test.silence.is_some() || test.holds_tests || test.is_given_by_name() {
        return None;
    }
    let reading = changes.end.read(test);
    let pointing_at = |what: &str, check: &TestCheck| {
        let line = test.outline.code.line_at(check.span.start);
        format!(
            "{what}; {}:{line} reads `{}`",
            test.path,
            quote(test.outline.text(&check.span))
        )
    };
    let mut real_checks = reading
        .live_checks()
        .filter(|check| !check.wording.strength.is_hollow());
    let defect = reading
        .checks
        .iter()
        .find_map(|check| Some((check, check.defect.as_ref()?)));
    if let Some((check, CheckDefect::ReadsAMock(function))) = defect {
        let sets_it_up = |check: &TestCheck| {
            !test
                .outline
                .marks
                .within(CaptureKind::MockedName, &check.span)
                .is_empty()
        };
        let only_watches_the_mock = real_checks.all(|check| {
            check.is_implicit || sets_it_up(check) || check.wording.says(ABOUT_A_CALL)
        });
        let what = format!(
            "mocks {function} and then asserts on that mock, so the real {function} is not tested"
        );
        return only_watches_the_mock.then(|| pointing_at(&what, check));
    }
    if real_checks.next().is_some() {
        return None;
    }
    let best = reading
        .live_checks()
        .max_by_key(|check| check.wording.strength);
    match (defect, best) {
        (Some((check, CheckDefect::Swallowed)), _) => Some(pointing_at(
            "swallows its own failure, so it cannot fail",
            check,
        )),
        (Some((check, CheckDefect::InAnEmptyLoop)), _) => Some(pointing_at(
            "has its assertion in a loop over an empty collection, so it is never checked",
            check,
        )),
        // A test that only has to compile may well define a function and never call it.
        (Some((_, CheckDefect::InAnUncalledFunction(_))), _)
            if says_that_it_asserts_nothing(test) =>
        {
            None
        }
        (Some((check, CheckDefect::InAnUncalledFunction(function))), _) => {
            let what =
                format!("has its assertion in the function {function}, which it never calls");
            let is_stated = |check: &&TestCheck| {
                check.defect.is_some()
                    && !check.is_implicit
                    && check.wording.strength != CheckStrength::Plain
            };
            let stated = reading.checks.iter().find(is_stated);
            (stated.is_some() || !is_a_smoke_test(test))
                .then(|| pointing_at(&what, stated.unwrap_or(check)))
        }
        (Some((check, _)), _) => Some(pointing_at("never reaches its assertion", check)),
        _ if is_a_smoke_test(test) => None,
        (None, Some(check)) if check.wording.strength == CheckStrength::AlwaysTrue => Some(
            pointing_at("asserts only something that is always true", check),
        ),
        (None, Some(check)) => Some(pointing_at(
            "checks only a type or that a value exists, so a wrong value would pass",
            check,
        )),
        (None, None) if shows_what_is_accepted(test, changes) => None,
        (None, None) if is_checked_by_a_test_around_it(test, changes) => None,
        (None, None) => Some("asserts nothing, so a wrong result would pass".to_owned()),
    }
}

/// Whether the test's form or its words show that it is meant only to run or to compile some code.
pub fn is_a_smoke_test(test: &TestUnit) -> bool {
    let marks = &test.outline.marks;
    !marks.within(CaptureKind::SmokeTest, &test.span).is_empty()
        || says_that_it_asserts_nothing(test)
}

/// Whether its title, its file's name or a comment in it has words such as "smoke" or "does not panic".
fn says_that_it_asserts_nothing(test: &TestUnit) -> bool {
    let (outline, marks) = (&test.outline, &test.outline.marks);
    let comments = [CaptureKind::Comment, CaptureKind::InnerDoc]
        .into_iter()
        .flat_map(|capture| marks.within(capture, &test.span));
    let labels = [test.title.as_str(), test.path.as_str()]
        .into_iter()
        .chain(test.groups.iter().map(String::as_str));
    let mut texts = labels.chain(comments.map(|comment| outline.text(comment)));
    texts.any(|text| speaks_of(SMOKE, text))
}

/// Whether a test around this one makes assertions. A subtest may only trigger those, as when it sends a request to a
/// handler in which its parent asserts.
fn is_checked_by_a_test_around_it(test: &TestUnit, changes: &TestChanges) -> bool {
    changes.end.units_in(&test.path).iter().any(|outer| {
        outer.is_a_test()
            && outer.holds_tests
            && outer.span.contains(&test.span.start)
            && changes.end.read(outer).live_checks().next().is_some()
    })
}

/// Whether another test expects an error from the very functions that this one calls. Raising no error is then the
/// result that this test checks, as it is for a validator.
fn shows_what_is_accepted(test: &TestUnit, changes: &TestChanges) -> bool {
    let called = &changes.end.read(test).operands.subjects;
    let expects_an_error_of_them = |other: &Rc<TestUnit>| {
        let code = &other.outline.code;
        let names_them = called
            .iter()
            .all(|name| code.texts(&other.span).any(|text| text == name));
        other.is_a_test()
            && names_them
            && changes
                .end
                .read(other)
                .live_checks()
                .any(|check| check.wording.says(RAISING))
    };
    !called.is_empty()
        && changes
            .end
            .units_in(&test.path)
            .iter()
            .any(expects_an_error_of_them)
}
