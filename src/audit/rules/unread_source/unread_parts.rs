//! The lines of a file that the parser did not understand, or may have read otherwise than the compiler does.

use std::ops::RangeInclusive;

use crate::audit::change::INVALID_BYTES;
use crate::audit::code::lines::{LineMap, Multiset, line_key};
use crate::audit::code::outline::FileOutline;
use crate::ecosystem::source::captures::CaptureKind;

/// Some lines of a file that were not understood.
pub struct UnreadPart {
    pub lines: RangeInclusive<usize>,
    /// A hash by which the same error is recognised in another version of the file.
    key: u64,
    /// Goes on from "was not examined, because".
    pub why: &'static str,
}

/// The first unread part of `version` that `other` does not have, in lines where the two differ.
pub fn first_new_unread_part(
    version: &FileOutline,
    other: Option<&FileOutline>,
    matters: fn(&str) -> bool,
) -> Option<UnreadPart> {
    let parts = unread_parts(version, matters);
    if parts.is_empty() {
        return None;
    }
    let map = LineMap::new(
        other.map_or("", |other| &other.code.text),
        &version.code.text,
    );
    let mut known = Multiset::default();
    for part in other.map_or(Vec::new(), |other| unread_parts(other, matters)) {
        known.add(part.key);
    }
    // The parts on unchanged lines are matched first, so that what remains is what the work really added.
    let (changed, unchanged): (Vec<_>, Vec<_>) = parts
        .into_iter()
        .partition(|part| map.is_changed(&part.lines));
    for part in unchanged {
        known.take(part.key);
    }
    changed.into_iter().find(|part| !known.take(part.key))
}

fn unread_parts(outline: &FileOutline, matters: fn(&str) -> bool) -> Vec<UnreadPart> {
    let code = &outline.code;
    let errors = outline
        .errors
        .iter()
        .filter(|error| matters(&error.stray_text));
    let errors = errors.map(|error| UnreadPart {
        lines: code.line_at(error.span.start)..=code.line_at(error.span.end),
        key: line_key(&error.stray_text),
        why: "it cannot be parsed",
    });
    let misread = outline.marks.all(CaptureKind::Misread).iter();
    let misread = misread
        .filter(|span| matters(outline.text(span)))
        .map(|span| UnreadPart {
            lines: code.line_at(span.start)..=code.line_at(span.end),
            key: line_key(outline.text(span)),
            why: "a comment or a string there may hold code",
        });
    let odd_lines = (1..).zip(code.text.lines()).filter_map(|(line, text)| {
        let why = why_a_line_is_odd(text).filter(|_| matters(text))?;
        Some(UnreadPart {
            lines: line..=line,
            key: line_key(text),
            why,
        })
    });
    odd_lines.chain(misread).chain(errors).collect()
}

fn why_a_line_is_odd(line: &str) -> Option<&'static str> {
    if line.contains(INVALID_BYTES) {
        return Some("it is not UTF-8");
    }
    // Most compilers end a line at a lone carriage return, but most grammars do not. It can hide code in a comment.
    let has_a_lone_return = line.trim_end().contains('\r');
    has_a_lone_return.then_some("it has a carriage return with no line feed")
}
