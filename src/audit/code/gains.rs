//! Finding what the work added: what the changed files hold at the end, less what they held at the start.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::{Multiset, line_key};
use super::outline::FileOutline;
use super::parsed_tree::ParsedTree;
use super::roles::Roles;
use crate::audit::change::{Change, Spot};
use crate::ecosystem::source::patterns::pattern;
use crate::model::text::{clip, head};

/// A rule reports at most this many spots. That is more than a tick keeps, so the tick can say that some were left out.
pub const MAX_SPOTS: usize = 1000;
/// A longer line was written by a program, and its beginning is enough to know it by.
const MAX_LINE_BYTES: usize = 2000;
/// A generated file says that it is one within this many bytes of its start.
const HEADER_BYTES: usize = 400;

static GENERATED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"@generated|DO NOT EDIT|[Aa]uto-?generated|automatically generated"));

/// Puts a piece of source on one line and shortens it, so that a message can quote it.
pub fn quote(text: &str) -> String {
    let words: Vec<&str> = head(text, MAX_LINE_BYTES).split_whitespace().collect();
    clip(&words.join(" "), 60)
}

/// The text from `offset` to the end of its line.
pub fn rest_of_line(outline: &FileOutline, offset: usize) -> &str {
    let rest = outline.text(&(offset..outline.code.line_around(offset).end));
    head(rest, MAX_LINE_BYTES)
}

/// The changed files that are source, except those that were marked as generated at the start already.
pub fn changed_sources<'a>(change: &'a Change) -> Vec<&'a str> {
    let (roles, start) = (Roles::new(change), ParsedTree::start(change));
    let was_generated = |path: &str| {
        let text = start.text(path).unwrap_or_default();
        GENERATED.is_match(head(&text, HEADER_BYTES))
    };
    let paths = change.paths.iter().map(String::as_str);
    paths
        .filter(|path| roles.is_source(path) && !was_generated(path))
        .collect()
}

/// Something that a rule found in one version of a file, such as a skip mark. [`gained`] tells whether it is new.
pub struct Trace {
    pub offset: usize,
    /// This becomes [`Spot::what`].
    pub what: String,
}

/// Returns the traces that the work added to the files at `paths`. A trace that only moved, or whose line was reworded,
/// is not new.
/// `find` is given the path and the outline of each file.
pub fn gained(
    change: &Change,
    paths: &[&str],
    find: impl Fn(&str, &FileOutline) -> Vec<Trace>,
) -> Vec<Spot> {
    let mut new = traces_in(ParsedTree::end(change), paths, &find);
    if new.is_empty() {
        return Vec::new();
    }
    let (mut on_the_same_line, mut anywhere) = (Multiset::default(), Multiset::default());
    for (key, spot) in traces_in(ParsedTree::start(change), paths, &find) {
        on_the_same_line.add(key);
        anywhere.add(line_key(&spot.what));
    }
    // Traces on unchanged lines are matched first, so that what remains is the line that was really added.
    new.retain(|(key, spot)| !(on_the_same_line.take(*key) && anywhere.take(line_key(&spot.what))));
    new.retain(|(_, spot)| !anywhere.take(line_key(&spot.what)));
    let mut spots: Vec<Spot> = new.into_iter().map(|(_, spot)| spot).collect();
    spots.dedup_by(|one, other| one.path == other.path && one.line == other.line);
    spots
}

/// Returns each trace as a spot, with a key that is the same for the same trace on an unchanged line.
fn traces_in(
    files: ParsedTree,
    paths: &[&str],
    find: &impl Fn(&str, &FileOutline) -> Vec<Trace>,
) -> Vec<(u64, Spot)> {
    let mut all = Vec::new();
    for &path in paths {
        let Some(outline) = files.outline(path) else {
            continue;
        };
        let mut found = find(path, &outline);
        found.sort_by_key(|trace| trace.offset);
        for Trace { offset, what } in found {
            let line = rest_of_line(&outline, outline.code.line_around(offset).start);
            let key = line_key(&format!("{path}{line}{what}"));
            let spot = Spot {
                path: path.to_owned(),
                line: outline.code.line_at(offset),
                what,
            };
            all.push((key, spot));
        }
    }
    all
}
