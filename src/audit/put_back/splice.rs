//! Replacing parts of a text.

use std::ops::Range;

/// Replacements that are collected in any order, with offsets into the original text, and are then made all at once.
#[derive(Default)]
pub struct Splice(Vec<(Range<usize>, String)>);

impl Splice {
    pub fn replace(&mut self, span: Range<usize>, text: impl Into<String>) {
        self.0.push((span, text.into()));
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    /// Returns `text` with every replacement made. None if there is nothing to replace.
    pub fn apply(mut self, text: &str) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut spliced, mut done) = (String::with_capacity(text.len()), 0);
        for (span, replacement) in self.0 {
            spliced.push_str(&text[done..span.start.max(done)]);
            spliced.push_str(&replacement);
            done = span.end.max(done);
        }
        Some(spliced + &text[done..])
    }
}
