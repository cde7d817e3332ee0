//! A list of the files that a script checks loses a file that still exists.
//!
//! For example, `lint.sh` runs `ruff $(cat files.txt)`, and the work takes `calc.py` out of `files.txt`.

use std::sync::LazyLock;

use regex::Regex;

use super::old_lines::spot_at;
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::quote;
use crate::audit::code::lines::added_lines;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{file_name, folder_of, is_one_of, joined, stem};
use crate::ecosystem::source::Names;
use crate::ecosystem::source::patterns::pattern;

const SCRIPTS: Names = "*.sh *.bash *.mk *akefile justfile";

const CHECKING_WORDS: Names = "lint* *check checks checked test tests verify";

/// The ways in which a script takes a command's arguments from a file, such as `$(cat files.txt)`.
static EXPANSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\$\(|`)(shell )?(cat |<)|\bxargs\b|\bdone *<"));

/// The first file that the list at `path` loses although the file still exists, if a checking script reads that list.
pub fn shortened_list<'a>(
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
