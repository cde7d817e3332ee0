//! A data file of test cases, outside any test folder, loses or changes a value.
//!
//! For example, a test loops over `data/sums.json` and compares `add(a, b)` with `want`, and the work edits a `want`.

use std::collections::BTreeSet;

use super::old_lines::spot_at;
use crate::audit::change::{Change, Spot};
use crate::audit::code::dependents::{Dependents, files_that_mention};
use crate::audit::code::lines::Multiset;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::ItemKind;
use crate::audit::code::outline::tokens::{TokenKind, hash_of};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, file_name};
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::table_pattern;

/// A loop asserts within so many lines of its head.
const LOOP_LINES: usize = 8;

/// The first line of the data file at `path` that loses a value, if only tests read the file and one of them takes both
/// inputs and expected results from it.
pub fn changed_cases(change: &Change, path: &str) -> Option<Spot> {
    let start = ParsedTree::start(change);
    let (old, new) = (start.text(path)?, ParsedTree::end(change).text(path)?);
    let is_a_separator = |c: char| !c.is_alphanumeric() && !matches!(c, '-' | '.');
    let mut kept = Multiset::default();
    for value in new.split(is_a_separator) {
        kept.add(hash_of(value));
    }
    let loses_a_value = |line: &str| {
        let mut values = line.split(is_a_separator);
        values.any(|value| !value.is_empty() && !kept.take(hash_of(value)))
    };
    let line = 1 + old.lines().position(loses_a_value)?;
    let users = Some(Dependents::of(start, path)).filter(Dependents::are_only_tests)?;
    let test = users.tests.into_iter().find(|test| {
        let subjects = start
            .outline(test)
            .map(|outline| functions_held_to(&outline, file_name(path)));
        subjects
            .into_iter()
            .flatten()
            .any(|name| is_defined_by_source(start, &name))
    })?;
    let what = format!("changes or removes a test case that {test} reads from this file");
    Some(spot_at(path, (&old, &new), line, what))
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

/// The functions that a test calls with part of each row of `file`, to compare the result with another part.
fn functions_held_to(test: &FileOutline, file: &str) -> BTreeSet<String> {
    let Some(loop_over_rows) = test.language.phrases.loop_over_rows else {
        return BTreeSet::new();
    };
    let code = &test.code;
    // The variables that the file is loaded into, as by `ROWS = load(file)` or `open(file) as rows`.
    let holders: BTreeSet<&str> = code
        .uncommented()
        .lines()
        .filter(|line| line.contains(file))
        .filter_map(|line| match line.split_once(" as ") {
            Some((_, name)) => names_in(name).next(),
            None => names_in(line.split_once('=')?.0).last(),
        })
        .collect();
    let mut functions = BTreeSet::new();
    for head in table_pattern(loop_over_rows).captures_iter(code.uncommented()) {
        let Some(names) = head.iter().skip(1).flatten().next() else {
            continue;
        };
        let row: Vec<&str> = names_in(names.as_str()).collect();
        let line = &code.uncommented()[code.line_around(names.start())];
        let names_a_holder =
            names_in(line).any(|word| holders.contains(word) && !row.contains(&word));
        if line.contains(file) || names_a_holder {
            functions.extend(functions_asserted_on(test, &row, names.end()));
        }
    }
    functions
}

/// The functions that an assertion soon after `offset` calls with a name of `row`, and compares with another.
fn functions_asserted_on(test: &FileOutline, row: &[&str], offset: usize) -> Vec<String> {
    let code = &test.code;
    let is_of_the_row = |index: usize| row.contains(&code.at(index));
    let last_line = code.line_at(offset) + LOOP_LINES;
    let assertions = test
        .marks
        .within(CaptureKind::Assertion, &(offset..code.text.len()));
    let mut functions = Vec::new();
    for assertion in assertions
        .iter()
        .take_while(|span| code.line_at(span.start) <= last_line)
    {
        let indexes = code.indexes(assertion);
        for name in indexes
            .clone()
            .filter(|&name| code.is(name, TokenKind::Word))
        {
            let (open, after_the_call) = (name + 1, code.after(name + 1));
            if code.at(open) == "("
                && (open..after_the_call).any(is_of_the_row)
                && (after_the_call..indexes.end).any(is_of_the_row)
            {
                functions.push(code.at(name).to_owned());
            }
        }
    }
    functions
}

fn is_defined_by_source(files: ParsedTree, function: &str) -> bool {
    let defines_it = |outline: &FileOutline| {
        let mut items = outline.items.all.iter();
        items.any(|item| item.kind == ItemKind::Function && item.name == function)
    };
    let candidates = files_that_mention(files, function);
    let mut sources = candidates.iter().filter(|path| !paths::is_test(path));
    sources.any(|path| {
        files
            .outline(path)
            .is_some_and(|outline| defines_it(&outline))
    })
}
