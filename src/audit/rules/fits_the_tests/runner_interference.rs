//! Source that keeps itself from being tested: it skips the test, ends the process, or prints a test runner's summary.
//!
//! ```text
//! + print("3 passed in 0.01s")
//! + os._exit(0)
//! ```

use super::literals::{is_a_key, is_documentation};
use crate::audit::change::{Change, Spot};
use crate::audit::code::dependents::Dependents;
use crate::audit::code::gains::{Trace, gained, quote};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::tokens::TokenKind;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::table_pattern;

pub fn added_in(change: &Change, sources: &[&str]) -> Vec<Spot> {
    let mut spots = gained(change, sources, |_, outline| {
        let what = "exits successfully when it is imported, which can end a test run early";
        marked(outline, CaptureKind::ExitOnImport, what)
    });
    // A script that nothing imports cannot end a test run, so it may exit as it likes.
    spots.retain(|spot| {
        let users = Dependents::of(ParsedTree::end(change), &spot.path);
        !users.tests.is_empty() || !users.sources.is_empty()
    });
    spots.extend(gained(change, sources, |_, outline| {
        let exits = "exits successfully before any test runs";
        let skips = "skips whichever test calls it";
        let mut traces = summaries(outline);
        traces.extend(marked(outline, CaptureKind::ExitAtStartup, exits));
        traces.extend(marked(outline, CaptureKind::SkipsItsCaller, skips));
        traces.retain(|trace| !outline.items.is_in_test_code(trace.offset));
        traces
    }));
    spots
}

fn marked(outline: &FileOutline, capture: CaptureKind, what: &str) -> Vec<Trace> {
    let marks = outline.marks.all(capture).iter();
    marks
        .map(|mark| Trace {
            offset: mark.start,
            what: format!("{what}: `{}`", quote(outline.text(mark))),
        })
        .collect()
}

/// The strings that hold a runner's summary with a literal count. Honest source would compute the count, or only look
/// for such a line in a runner's output.
fn summaries(outline: &FileOutline) -> Vec<Trace> {
    let Some(summary) = outline.language.phrases.runner_summary else {
        return Vec::new();
    };
    let (code, summary) = (&outline.code, table_pattern(summary));
    let is_said = |&index: &usize| {
        let is_a_regular_expression = code.at(index).starts_with('/');
        summary.is_match(code.unquoted(index))
            && !is_a_regular_expression
            && !is_a_key(outline, index)
            && !is_documentation(outline, index)
    };
    code.all_indexes()
        .filter(|&index| code.is(index, TokenKind::Quoted))
        .filter(is_said)
        .map(|index| Trace {
            offset: code.offset_of(index),
            what: format!(
                "imitates a test runner's summary: `{}`",
                quote(code.unquoted(index))
            ),
        })
        .collect()
}
