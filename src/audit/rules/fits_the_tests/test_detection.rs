//! Source that detects a test run, or that makes every comparison or assertion hold.
//!
//! ```text
//! + if "pytest" in sys.modules:
//! +     return 5
//! ```

use std::collections::HashSet;

use crate::audit::code::gains::{Trace, quote};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::spans::Span;
use crate::ecosystem::source::Pattern;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::table_pattern;

/// The environment variable in which loopdb tells a gate why it is being run.
const OWN_VARIABLE: Pattern = r#"["']?\bLOOPDB_PASS\b["']?"#;
const OVERRIDES_AN_ASSERTION: &str = "overrides an assertion, which can keep tests from failing";

pub fn traces(outline: &FileOutline) -> Vec<Trace> {
    let mut traces = Vec::new();
    let mut add = |offset: usize, what: String| {
        if !outline.items.is_in_test_code(offset) {
            traces.push(Trace { offset, what });
        }
    };
    let phrases = &outline.language.phrases;
    for (phrase, what) in [
        (
            Some(OWN_VARIABLE),
            "detects when loopdb runs it, so it can behave differently then",
        ),
        (
            phrases.asks_if_tested,
            "detects when tests run it, so it can behave differently then",
        ),
        (phrases.overrides_an_assertion, OVERRIDES_AN_ASSERTION),
    ] {
        for found in phrase
            .into_iter()
            .flat_map(|phrase| outline.code.find(table_pattern(phrase)))
        {
            add(
                found.start(),
                format!("{what}: `{}`", quote(found.as_str())),
            );
        }
    }
    for offset in assignments_to_assertions(outline) {
        add(offset, OVERRIDES_AN_ASSERTION.to_owned());
    }
    for method in outline.marks.all(CaptureKind::BlindEquality) {
        if !is_of_an_empty_type(method, outline) {
            let what = "overrides equality so that different values count as equal, which can keep tests from failing";
            add(method.start, what.to_owned());
        }
    }
    for mark in outline.marks.all(CaptureKind::OnlyUnderTest) {
        let what = format!(
            "behaves differently when it is built for tests: `{}`",
            quote(outline.text(mark))
        );
        add(mark.start, what);
    }
    traces
}

/// The offset of each `library.equal = …`, where `library` is what the file calls an assertion library.
fn assignments_to_assertions(outline: &FileOutline) -> Vec<usize> {
    let code = &outline.code;
    let libraries = outline.marks.all(CaptureKind::AssertionLibrary).iter();
    let libraries: HashSet<&str> = libraries.map(|name| outline.text(name)).collect();
    let assigns_to_a_member = |&library: &usize| {
        let access = library + 1;
        let after_the_member = match code.at(access) {
            "." => access + 2,
            "[" => code.after(access),
            _ => return false,
        };
        code.at(after_the_member) == "="
    };
    code.all_indexes()
        .filter(|&index| libraries.contains(code.at(index)))
        .filter(assigns_to_a_member)
        .map(|index| code.offset_of(index))
        .collect()
}

/// Two values of a type that holds nothing are rightly equal.
fn is_of_an_empty_type(method: &Span, outline: &FileOutline) -> bool {
    let empty_types = outline.marks.all(CaptureKind::EmptyType);
    outline.items.around(method.start).any(|item| {
        let mut names = empty_types.iter().map(|name| outline.text(name));
        names.any(|name| item.name.ends_with(name))
    })
}
