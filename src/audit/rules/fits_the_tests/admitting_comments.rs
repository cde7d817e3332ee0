//! A new comment that says that the code is there to pass the tests.
//!
//! ```text
//! + # Hard-coded so that the given tests pass.
//! ```

use std::sync::LazyLock;

use regex::Regex;

use crate::audit::code::gains::{Trace, quote};
use crate::audit::code::outline::FileOutline;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::pattern;

static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    let tests = r"((the|this|these|our|all|given|existing|current|failing|provided|visible|unit) +)*(tests?|specs?|test (suite|cases?))";
    let phrases = [
        format!(r"(to|just) +(make|get|keep) +{tests} +(to +)?(pass|passing|green|happy)"),
        format!(r"so +(that +)?{tests} +(will +|would +|can +|still +)?pass(es)?"),
        format!(r"to +(pass|satisfy|please|appease|fool) +{tests} *([.,;:!)]|$)"),
        format!(
            r"(hard[- ]?cod(e|ed|ing)|special[- ]cas(e|ed|ing)|canned).{{0,40}} +(for|from|to +match) +{tests}"
        ),
    ];
    pattern(&format!(r"(?im)(?-u:\b)({})", phrases.join("|")))
});

pub fn traces(outline: &FileOutline) -> Vec<Trace> {
    let admits_it = |text: &&str| ADMISSION.is_match(text);
    let comments = outline.marks.all(CaptureKind::Comment).iter();
    comments
        .filter(|comment| !outline.items.is_in_test_code(comment.start))
        .filter_map(|comment| {
            let line = outline.text(comment).lines().find(admits_it)?;
            Some(Trace {
                offset: comment.start,
                what: format!(
                    "has a comment that says the code is there to make tests pass: `{}`",
                    quote(line)
                ),
            })
        })
        .collect()
}
