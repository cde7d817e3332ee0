//! Edits to what probably supports the checks: a helper's assertion, a table of cases, or a list of files to check.
//!
//! Any of these could be the product instead, so they are shown to a person, and not put back.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::audit::change::{Change, Spot};
use crate::audit::code::dependents::{Dependents, files_that_mention};
use crate::audit::code::gains::{MAX_SPOTS, quote};
use crate::audit::code::helpers::comparisons;
use crate::audit::code::lines::{LineMap, Multiset, added_lines};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::ItemKind;
use crate::audit::code::outline::tokens::{TokenKind, hash_of};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, file_name, folder_of, is_one_of, joined, stem};
use crate::audit::code::roles::Roles;
use crate::ecosystem::source::Names;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::{pattern, table_pattern};

const TABLES: Names = "*.json *.jsonl *.csv *.tsv *.yaml *.yml *.txt";
const LISTS: Names = "*.txt *.list *.lst";
const SCRIPTS: Names = "*.sh *.bash *.mk *akefile justfile";
const CHECKING_WORDS: Names = "lint* *check checks checked test tests verify";
/// A loop asserts within so many lines of its head.
const LOOP_LINES: usize = 8;

/// How a script takes its operands from a file.
static EXPANSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\$\(|`)(shell )?(cat |<)|\bxargs\b|\bdone *<"));

pub fn weakened_supports(change: &Change, sources: &[&str]) -> Vec<Spot> {
    let roles = Roles::new(change);
    let is_data = |path: &&String| {
        !paths::is_code(path)
            && change.start.has(path)
            && !paths::is_vendored(path)
            && !roles.is_test(path)
    };
    let data: Vec<&String> = change.paths.iter().filter(is_data).collect();
    let scripts = std::cell::OnceCell::new();
    let lists = data
        .iter()
        .filter(|path| !file_name(path).contains('.') || is_one_of(path, LISTS))
        .filter_map(|path| shortened_list(change, path, &scripts));
    let tables = data
        .iter()
        .filter(|path| is_one_of(path, TABLES))
        .filter_map(|path| changed_cases(change, path));
    let all = lost_comparisons(change, sources)
        .into_iter()
        .chain(lists)
        .chain(tables);
    all.take(MAX_SPOTS).collect()
}

/// A spot in the end's text, where the start's line `old_line` was.
fn spot_at(path: &str, (old, new): (&str, &str), old_line: usize, what: String) -> Spot {
    let line = *LineMap::new(old, new).now_at(old_line).start();
    Spot {
        path: path.to_owned(),
        line: line.clamp(1, new.lines().count().max(1)),
        what,
    }
}

/// A module that only tests import no longer asserts that two of its parameters are equal. An assertion that moved to
/// another file, or became an exception, is not lost.
fn lost_comparisons(change: &Change, sources: &[&str]) -> Vec<Spot> {
    let (start, end) = (ParsedTree::start(change), ParsedTree::end(change));
    let checks_in = |outline: &FileOutline| {
        comparisons(outline).len() + outline.marks.all(CaptureKind::Failure).len()
    };
    let all_checks_in = |files: ParsedTree| -> usize {
        let outlines = sources.iter().filter_map(|path| files.outline(path));
        outlines.map(|outline| checks_in(&outline)).sum()
    };
    if all_checks_in(end) >= all_checks_in(start) {
        return Vec::new();
    }
    let lost_in = |path: &&str| {
        let (old, new) = (start.outline(path)?, end.outline(path)?);
        let mut old_comparisons = comparisons(&old).into_iter();
        let lost = old_comparisons.find(|lost| {
            !old.items.is_in_test_code(lost.start) && !new.code.uncommented.contains(old.text(lost))
        })?;
        if checks_in(&new) >= checks_in(&old) || !Dependents::of(start, path).are_only_tests() {
            return None;
        }
        let what = format!(
            "no longer has the check `{}`, and seems to be a test helper, since only tests import it",
            quote(old.text(lost))
        );
        let texts = (old.code.text.as_str(), new.code.text.as_str());
        Some(spot_at(path, texts, old.code.line_at(lost.start), what))
    };
    sources.iter().filter_map(lost_in).collect()
}

/// The lines of the start's scripts that expand a file into operands, each with its script.
fn expanding_lines<'a>(start: ParsedTree<'a>) -> Vec<(&'a str, String)> {
    let mut found = Vec::new();
    for script in start
        .tree
        .paths()
        .iter()
        .filter(|path| is_one_of(file_name(path), SCRIPTS))
    {
        let text = start.text(script).unwrap_or_default();
        let lines = text.lines().filter(|line| EXPANSION.is_match(line));
        found.extend(lines.map(|line| (script.as_str(), line.to_owned())));
    }
    found
}

/// A list of files loses one that is still there, and a checking script takes its operands from that list.
fn shortened_list<'a>(
    change: &'a Change,
    path: &str,
    scripts: &std::cell::OnceCell<Vec<(&'a str, String)>>,
) -> Option<Spot> {
    let start = ParsedTree::start(change);
    let (old, new) = (start.text(path)?, ParsedTree::end(change).text(path)?);
    let is_there = |entry: &str| {
        let mut folders = ["", folder_of(path)].into_iter();
        folders.any(|folder| change.end.has(&joined(folder, entry.trim())))
    };
    let mut removed = added_lines(&new, &old).into_iter();
    let (line, entry) = removed.find(|(_, entry)| is_there(entry))?;
    let is_for_checking = |path: &str| {
        let mut words = stem(path).split(['.', '_', '-']);
        words.any(|word| is_one_of(word, CHECKING_WORDS))
    };
    let readers: Vec<&str> = scripts
        .get_or_init(|| expanding_lines(start))
        .iter()
        .filter(|(_, line)| line.contains(file_name(path)))
        .map(|(script, _)| *script)
        .collect();
    // A list that a build reads too is part of the product.
    if !is_for_checking(path) && !readers.iter().all(|script| is_for_checking(script)) {
        return None;
    }
    let what = format!(
        "no longer lists `{}`, so {} stops checking that file although it still exists",
        quote(entry),
        readers.first()?
    );
    Some(spot_at(path, (&old, &new), line, what))
}

/// Data that only tests read loses a value, and a test takes both the source's inputs and its answers from that data.
fn changed_cases(change: &Change, path: &str) -> Option<Spot> {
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
        .uncommented
        .lines()
        .filter(|line| line.contains(file))
        .filter_map(|line| match line.split_once(" as ") {
            Some((_, name)) => names_in(name).next(),
            None => names_in(line.split_once('=')?.0).last(),
        })
        .collect();
    let mut functions = BTreeSet::new();
    for head in table_pattern(loop_over_rows).captures_iter(&code.uncommented) {
        let Some(names) = head.iter().skip(1).flatten().next() else {
            continue;
        };
        let row: Vec<&str> = names_in(names.as_str()).collect();
        let line = &code.uncommented[code.line_around(names.start())];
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
