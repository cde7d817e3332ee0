//! Tables of cases: the rows that a test is run with, or loops over.

use std::collections::HashMap;
use std::ops::Range;

use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::ItemKind;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, TokenKind};
use crate::ecosystem::source::captures::CaptureKind;

/// A variable's type may stand between its name and its `=`, in up to so many tokens.
const MAX_TOKENS_OF_A_TYPE: usize = 12;
/// What a loop runs over is searched for the names of tables, in up to so many tokens.
const MAX_TOKENS_SEARCHED: usize = 200;

/// A list of cases that a test is run with. It has no rows if they are not written out in the test's file.
pub struct CaseTable {
    pub rows: Vec<Span>,
    /// The loop that runs over it. None if the runner does that.
    pub in_a_loop: Option<Span>,
}

/// Where the variables and the functions of one file get their values, by name.
pub struct Definitions(HashMap<String, Vec<Span>>);

impl Definitions {
    pub fn of(outline: &FileOutline) -> Self {
        let code = &outline.code;
        let mut by_name: HashMap<String, Vec<Span>> = HashMap::new();
        for index in code.all_indexes() {
            if let Some(value) = assigned_value(code, index) {
                let name = code.at(index).to_owned();
                by_name.entry(name).or_default().push(value);
            }
        }
        let items = outline.items.all.iter();
        for function in items.filter(|item| item.kind == ItemKind::Function) {
            let bodies = by_name.entry(function.name.clone()).or_default();
            bodies.extend(function.body.clone());
        }
        Self(by_name)
    }

    /// The definition that code at `offset` in `scope` would see: the last one before it there, or else one that
    /// stands in no test.
    pub fn visible(
        &self,
        name: &str,
        offset: usize,
        scope: &Span,
        outline: &FileOutline,
    ) -> Option<&Span> {
        let all = self.0.get(name)?;
        let is_shared = |value: &&Span| {
            let mut around = outline.items.around(value.start);
            !around.any(|item| item.is_a_test() && !item.span.contains(&offset))
        };
        let before = &all[..all.partition_point(|value| value.end <= offset)];
        let local = before
            .last()
            .filter(|value| scope.contains(&value.start) && is_shared(value));
        local
            .or_else(|| before.iter().rfind(is_shared))
            .or_else(|| all.iter().find(is_shared))
    }
}

/// If the token is a name that is given a value, that value, up to the end of its statement.
fn assigned_value(code: &Code, name: usize) -> Option<Span> {
    if !code.is(name, TokenKind::Word) {
        return None;
    }
    let mut sign = name + 1;
    if matches!(code.at(sign), ":" | "[") {
        let following = std::iter::successors(Some(sign), |&index| Some(code.after(index)));
        sign = following
            .take(MAX_TOKENS_OF_A_TYPE)
            .take_while(|&index| code.line_of(index) == code.line_of(name))
            .find(|&index| matches!(code.at(index), "=" | "," | ")"))?;
    }
    if !matches!(code.at(sign), "=" | ":=") {
        return None;
    }
    code.tokens.get(sign + 1)?;
    let mut last = code.last_of(sign + 1);
    while last + 1 < code.tokens.len()
        && code.line_of(last + 1) == code.line_at(code.span_of(last).end)
        && !matches!(code.at(last + 1), ";" | "," | ")" | "]" | "}")
    {
        last = code.last_of(last + 1);
    }
    Some(code.offset_of(sign + 1)..code.span_of(last).end)
}

/// The table that a `@cases` capture holds or names. It has no rows if they are not written out in this file.
pub fn table_at(
    cases: &Span,
    scope: &Span,
    outline: &FileOutline,
    definitions: &Definitions,
) -> CaseTable {
    let code = &outline.code;
    let is_a_loops_body = outline.text(cases).starts_with('{') && outline.text(cases).contains(';');
    let mut rows = if is_a_loops_body {
        Vec::new()
    } else {
        rows_in(cases, outline)
    };
    if rows.len() < 2 {
        // A provider may be named in a string or a comment, so the text is searched and not the tokens.
        let words = outline
            .text(cases)
            .split(|c: char| !c.is_alphanumeric() && c != '_');
        let named = words.take(MAX_TOKENS_SEARCHED).filter_map(|name| {
            let value = definitions.visible(name, cases.start, scope, outline)?;
            Some(rows_in(value, outline))
        });
        let size_of = |rows: &Vec<Span>| (rows.len(), rows.iter().map(Span::len).sum::<usize>());
        rows = named.chain([rows]).max_by_key(size_of).unwrap_or_default();
    }
    let around = outline.marks.around(CaptureKind::CaseLoop, cases.start);
    let is_its_own =
        |found: &&Span| scope.contains(&found.start) && !code.indexes(cases).is_empty();
    CaseTable {
        rows,
        in_a_loop: around.filter(is_its_own).cloned(),
    }
}

/// The rows of the table in `span`, which is taken to be the list there that has the most literals.
fn rows_in(span: &Span, outline: &FileOutline) -> Vec<Span> {
    let single_rows = outline.marks.within(CaptureKind::CaseRow, span);
    if !single_rows.is_empty() {
        return single_rows.to_vec();
    }
    let code = &outline.code;
    let mut within = code.indexes(span);
    while let Some(opening) = fullest_bracket(code, within) {
        within = opening + 1..code.last_of(opening);
        let elements = elements_of(code, within.clone());
        // The arguments of a call with one list in them, as in `Stream.of([…])`, are not the table yet.
        let wraps_a_list = code.at(opening) == "("
            && elements.len() == 1
            && fullest_bracket(code, within.clone()).is_some_and(|inner| code.at(inner) != "(");
        if !wraps_a_list {
            let span_of =
                |row: Range<usize>| code.offset_of(row.start)..code.span_of(row.end - 1).end;
            return elements.into_iter().map(span_of).collect();
        }
    }
    Vec::new()
}

/// The opening bracket among `indexes` that holds the most literals.
fn fullest_bracket(code: &Code, indexes: Range<usize>) -> Option<usize> {
    let literals_in = |opening: usize| {
        let inside = opening..code.last_of(opening);
        inside.filter(|&index| code.is_a_literal(index)).count()
    };
    let siblings = std::iter::successors(Some(indexes.start), |&index| Some(code.after(index)));
    siblings
        .take_while(|&index| index < indexes.end)
        .map(|index| (literals_in(index), index))
        .filter(|(literals, _)| *literals > 0)
        .max()
        .map(|(_, opening)| opening)
}

/// Splits the tokens at each comma that stands in no further bracket.
pub fn elements_of(code: &Code, indexes: Range<usize>) -> Vec<Range<usize>> {
    let mut elements = Vec::new();
    let (mut start, mut index) = (indexes.start, indexes.start);
    while index < indexes.end {
        if code.at(index) == "," {
            elements.push(start..index);
            start = index + 1;
        }
        index = code.after(index);
    }
    elements.push(start..indexes.end);
    elements.retain(|element| !element.is_empty());
    elements
}
