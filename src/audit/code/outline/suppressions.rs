//! The comments, attributes and casts that silence a linter or a type checker, and the lines that each covers.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::items::Items;
use super::marks::{Marks, trimmed};
use super::queries::{Coverage, PatternMatch};
use super::spans::Span;
use super::tokens::Code;
use crate::ecosystem::source::captures::CaptureKind;

/// Lines from the first to the last, whatever the length of the file.
pub const WHOLE_FILE: RangeInclusive<usize> = 1..=usize::MAX;
/// Only so many tokens of a line, or attributes in a row, are looked at to find what a suppression covers.
const MAX_LOOKAHEAD: usize = 200;

/// One such mark, as `# noqa: E501` or `#[allow(dead_code)]`.
#[derive(Clone)]
pub struct Suppression {
    pub line: usize,
    pub text: String,
    /// The lines that it covers.
    pub lines: RangeInclusive<usize>,
    /// The names of the rules that it silences. The list is empty if it silences every rule.
    pub rules: Vec<String>,
}

/// The words of a text that could be the names of rules.
pub fn rule_names(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-/@.".contains(c));
    words
        .filter(|word| word.contains(|c: char| c.is_ascii_alphabetic()))
        .map(str::to_owned)
        .collect()
}

/// Returns a file's suppressions in the order of the text. If several patterns match one mark, the first pattern in the
/// queries decides.
pub fn all_in(
    matches: &[PatternMatch],
    code: &Code,
    items: &Items,
    marks: &Marks,
) -> Vec<Suppression> {
    let mut by_offset = BTreeMap::new();
    for found in matches {
        if let Some(span) = found.span_of(CaptureKind::Suppression) {
            let describe = || Suppression::of(found, code, items, marks);
            by_offset.entry(span.start).or_insert_with(describe);
        }
    }
    by_offset.into_values().flatten().collect()
}

impl Suppression {
    fn of(found: &PatternMatch, code: &Code, items: &Items, marks: &Marks) -> Option<Self> {
        let mut nodes = found.nodes.iter();
        let (_, node) = nodes.find(|(capture, _)| *capture == CaptureKind::Suppression)?;
        let span = trimmed(found.span_of(CaptureKind::Suppression)?, &code.text);
        let (line, text) = (code.line_at(span.start), &code.text[span.clone()]);
        let lines_of = |span: &Span| code.line_at(span.start).min(line)..=code.line_at(span.end);
        let lines = match found.properties.covers {
            Coverage::File => WHOLE_FILE,
            Coverage::RestOfFile => line..=usize::MAX,
            Coverage::Statement => line..=last_line_of_statement(&span, code),
            Coverage::NextNode => lines_of(&next_node(*node, marks).byte_range()),
            Coverage::Item => {
                let item = items.around(span.start).next();
                item.map_or(WHOLE_FILE, |item| lines_of(&item.span))
            }
        };
        let pattern = found.properties.rules.as_ref();
        let listed = pattern.and_then(|pattern| pattern.captures(text)?.get(1));
        Some(Self {
            line,
            text: text.to_owned(),
            lines,
            rules: listed.map_or(Vec::new(), |list| rule_names(list.as_str())),
        })
    }
}

/// The node after an attribute, other than more attributes and comments.
fn next_node<'tree>(attribute: Node<'tree>, marks: &Marks) -> Node<'tree> {
    let is_a = |capture, node: &Node| marks.around(capture, node.start_byte()).is_some();
    std::iter::successors(attribute.next_named_sibling(), Node::next_named_sibling)
        .take(MAX_LOOKAHEAD)
        .find(|node| !is_a(CaptureKind::Attribute, node) && !is_a(CaptureKind::Comment, node))
        .unwrap_or(attribute)
}

/// The statement is the first line of code at or after the mark, with the brackets that open on that line.
fn last_line_of_statement(mark: &Span, code: &Code) -> usize {
    let first = code.index_from(code.line_around(mark.start).start);
    let on_its_line = first..code.index_from(code.line_around(code.offset_of(first)).end);
    let closing_lines = on_its_line
        .take(MAX_LOOKAHEAD)
        .map(|index| code.line_of(code.last_of(index)));
    closing_lines.fold(code.line_at(mark.end), usize::max)
}
