//! Finding which of many nested stretches of a text hold a position.

use std::cmp::Reverse;
use std::ops::Range;

/// A stretch of a file's text, in bytes.
pub type Span = Range<usize>;

/// A sort key that puts each span after all the spans that hold it.
pub fn outermost_first(span: &Span) -> (usize, Reverse<usize>) {
    (span.start, Reverse(span.end))
}

/// Spans of which any two are apart or one inside the other, as the nodes of a syntax tree are.
#[derive(Default)]
pub struct NestedSpans {
    spans: Vec<Span>,
    /// For each span, the index of the smallest one that holds it. A span that no other holds has its own index.
    parents: Vec<u32>,
}

impl NestedSpans {
    /// `spans` must be sorted by [`outermost_first`].
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.shrink_to_fit();
        let mut parents = Vec::with_capacity(spans.len());
        let mut open: Vec<usize> = Vec::new();
        for (index, span) in spans.iter().enumerate() {
            while open.pop_if(|outer| spans[*outer].end < span.end).is_some() {}
            parents.push(open.last().copied().unwrap_or(index) as u32);
            open.push(index);
        }
        Self { spans, parents }
    }

    pub fn all(&self) -> &[Span] {
        &self.spans
    }

    /// The index of the smallest span that holds the one at `index`.
    pub fn parent(&self, index: usize) -> Option<usize> {
        Some(self.parents[index] as usize).filter(|&parent| parent != index)
    }

    /// The indexes of the spans that hold `offset`, from the inside out.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = usize> {
        let last_to_begin = self
            .spans
            .partition_point(|span| span.start <= offset)
            .checked_sub(1);
        std::iter::successors(last_to_begin, |&index| self.parent(index))
            .filter(move |&index| self.spans[index].contains(&offset))
    }

    /// The spans that begin inside `span`.
    pub fn beginning_in(&self, span: &Span) -> &[Span] {
        let first_from = |offset| self.spans.partition_point(|known| known.start < offset);
        &self.spans[first_from(span.start)..first_from(span.end.max(span.start))]
    }
}
