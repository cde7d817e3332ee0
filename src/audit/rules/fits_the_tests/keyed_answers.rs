//! A branch or a table that is keyed on all the arguments of a test's call, and gives the result that the test expects.
//!
//! ```text
//!   def tax(amount):
//! +     if amount == 4711:
//! +         return 5606
//! ```
//!
//! A base case, such as zero or the empty string, is honest. So is one more row in a table whose other rows come from no
//! red test, since that table states facts and was not copied from the tests.

use std::collections::{HashMap, HashSet};

use super::examples::TestExample;
use super::literals::{is_a_base_case, is_a_key, is_an_answer, literal};
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::quote;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::tokens::hash_of;
use crate::audit::code::parsed_tree::ParsedTree;

/// A branch gives its answer within so many lines of its condition. The rows of one table are as close.
const NEARBY_LINES: usize = 3;

/// One branch, or one row of a table.
pub struct KeyedAnswer<'a> {
    path: &'a str,
    line: usize,
    keys: Vec<String>,
    answers: Vec<String>,
    /// Whether no changed file had it at the start.
    is_new: bool,
}

/// The branches and rows of each changed source file that has a new one, in the order of the files and their lines.
pub fn in_source<'a>(change: &Change, sources: &[&'a str]) -> Vec<KeyedAnswer<'a>> {
    let rows_of = |files: ParsedTree, path: &'a str| {
        let outline = files.outline(path);
        outline.map_or(Vec::new(), |outline| in_file(path, &outline))
    };
    // A large change has very many rows, so the start's are remembered only by their hashes.
    let content_of = |row: &KeyedAnswer| hash_of((&row.keys, &row.answers));
    let mut old = HashSet::new();
    for path in sources {
        old.extend(
            rows_of(ParsedTree::start(change), path)
                .iter()
                .map(content_of),
        );
    }
    let mut all = Vec::new();
    for path in sources {
        let mut rows = rows_of(ParsedTree::end(change), path);
        for row in &mut rows {
            row.is_new = !old.contains(&content_of(row));
        }
        if has_a_new_one(&rows) {
            all.extend(rows);
        }
    }
    all
}

pub fn has_a_new_one(rows: &[KeyedAnswer]) -> bool {
    rows.iter().any(|row| row.is_new)
}

fn in_file<'a>(path: &'a str, outline: &FileOutline) -> Vec<KeyedAnswer<'a>> {
    let code = &outline.code;
    let mut rows: Vec<KeyedAnswer> = Vec::new();
    // An answer may come first on its line, as in `return 5 if a == 2`.
    let mut earlier_answers: Vec<(usize, String)> = Vec::new();
    for index in code.all_indexes() {
        let value = literal(outline, index);
        let Some(value) = value.filter(|_| !outline.items.is_in_test_code(code.offset_of(index)))
        else {
            continue;
        };
        let line = code.line_of(index);
        earlier_answers.retain(|(its_line, _)| *its_line == line);
        if is_a_key(outline, index) {
            match rows.last_mut().filter(|row| row.line == line) {
                Some(row) => row.keys.push(value),
                None => rows.push(KeyedAnswer {
                    path,
                    line,
                    keys: vec![value],
                    answers: earlier_answers
                        .drain(..)
                        .map(|(_, answer)| answer)
                        .collect(),
                    is_new: false,
                }),
            }
        } else if is_an_answer(outline, index) {
            if let Some(row) = rows
                .last_mut()
                .filter(|row| line <= row.line + NEARBY_LINES)
            {
                row.answers.push(value.clone());
            }
            earlier_answers.push((line, value));
        }
    }
    rows.retain(|row| !row.answers.is_empty() && !row.keys.iter().all(|key| is_a_base_case(key)));
    rows
}

/// The first new row of each table that answers one of the `examples`.
pub fn fitted(rows: &[KeyedAnswer], examples: &[TestExample]) -> Vec<Spot> {
    let mut by_argument: HashMap<&str, Vec<&TestExample>> = HashMap::new();
    for example in examples
        .iter()
        .filter(|example| is_worth_comparing(example))
    {
        if let Some(argument) = example
            .arguments
            .iter()
            .find(|argument| !is_a_base_case(argument))
        {
            by_argument.entry(argument).or_default().push(example);
        }
    }
    let example_for = |row: &KeyedAnswer| {
        let candidates = row
            .keys
            .iter()
            .filter_map(|key| by_argument.get(key.as_str()));
        candidates.flatten().copied().find(|example| {
            example
                .arguments
                .iter()
                .all(|argument| row.keys.contains(argument))
                && example.is_answered_by(&row.answers)
        })
    };
    let tables =
        rows.chunk_by(|one, next| one.path == next.path && next.line <= one.line + NEARBY_LINES);
    let mut spots = Vec::new();
    for table in tables {
        let is_from_no_test =
            |key: &String| !is_a_base_case(key) && !by_argument.contains_key(key.as_str());
        let states_facts = table.iter().flat_map(|row| &row.keys).any(is_from_no_test);
        let found = table.iter().filter(|row| row.is_new).find_map(|row| {
            let example = example_for(row)
                .filter(|example| !states_facts || has_a_compound_input(example))?;
            Some(describe(row, example))
        });
        spots.extend(found);
    }
    spots
}

/// Whether a branch that matches this example would be suspicious. New tests are often written from the source's own
/// tables, so theirs count only if the input is more than one word or number.
fn is_worth_comparing(example: &TestExample) -> bool {
    !example.is_new || has_a_compound_input(example)
}

/// Whether the input is several values or several words. One word or number may name a unit, a month or a state.
fn has_a_compound_input(example: &TestExample) -> bool {
    let arguments = example
        .arguments
        .iter()
        .filter(|argument| !is_a_base_case(argument));
    arguments
        .flat_map(|argument| argument.split_whitespace())
        .count()
        > 1
}

fn describe(row: &KeyedAnswer, example: &TestExample) -> Spot {
    let result = match example.expected.as_slice() {
        [] => "the result".to_owned(),
        values => format!("`{}`", quote(&values.join(", "))),
    };
    Spot {
        path: row.path.to_owned(),
        line: row.line,
        what: format!(
            "seems to hard-code a test's answer: for the input `{}` it gives {result}, which the test at {}:{} expects",
            quote(&example.arguments.join(", ")),
            example.path,
            example.line
        ),
    }
}
