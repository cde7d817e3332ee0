//! Where each capture of a language's queries was found in one file.

use std::collections::BTreeMap;

use super::queries::PatternMatch;
use super::spans::{NestedSpans, Span, outermost_first};
use crate::ecosystem::source::captures::CaptureKind;

/// The spans of one file that the queries captured, by the kind of capture. Each such span is called a *mark*.
pub struct Marks(BTreeMap<CaptureKind, NestedSpans>);

impl Marks {
    pub fn new(matches: &[PatternMatch], text: &str) -> Self {
        let mut found: BTreeMap<CaptureKind, Vec<Span>> = BTreeMap::new();
        for one_match in matches {
            for &(capture, _) in &one_match.nodes {
                let span = one_match.span_of(capture);
                let span = span.map(|span| trimmed(span, text));
                found.entry(capture).or_default().extend(span);
            }
        }
        let nested = found.into_iter().map(|(capture, mut spans)| {
            spans.sort_by_key(outermost_first);
            spans.dedup();
            (capture, NestedSpans::new(spans))
        });
        Self(nested.collect())
    }

    /// All marks of one kind, in the order in which they begin.
    pub fn all(&self, capture: CaptureKind) -> &[Span] {
        self.0.get(&capture).map_or(&[], NestedSpans::all)
    }

    pub fn has(&self, capture: CaptureKind) -> bool {
        self.0.contains_key(&capture)
    }

    /// The marks that begin inside `span`.
    pub fn within(&self, capture: CaptureKind, span: &Span) -> &[Span] {
        self.0
            .get(&capture)
            .map_or(&[], |spans| spans.beginning_in(span))
    }

    /// The innermost mark that holds `offset`.
    pub fn around(&self, capture: CaptureKind, offset: usize) -> Option<&Span> {
        let spans = self.0.get(&capture)?;
        spans.around(offset).next().map(|index| &spans.all()[index])
    }
}

/// The span without white space at its end, which some grammars count as part of a comment. It always lies between
/// whole characters, so the text can be cut there.
pub fn trimmed(span: Span, text: &str) -> Span {
    let start = text.floor_char_boundary(span.start);
    let end = text.floor_char_boundary(span.end).max(start);
    start..start + text[start..end].trim_end().len()
}
