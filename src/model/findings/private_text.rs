//! Finding and removing the parts of a detail that may be private: the names of untracked files,
//! quotes of source, and a reviewer's words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::findings::finding_id::set_tag;
use crate::model::text::{count, some_of};

/// What a signal says before it lists the untracked files.
const NOT_IN_THE_COMMIT: &str = "not in the commit";

/// What it says after the list.
const COMMIT_OR_IGNORE: &str = "; commit or ignore such files";

/// This replaces the text of a quote that was removed.
pub const ELLIPSIS: &str = "…";

/// Everything after this phrase in a detail is in a reviewer's own words, which may quote source or
/// a prompt in any way.
pub const REVIEWER_SAYS: &str = "the reviewer says: ";

/// The name of the tick's file that holds everything that the reviewer printed.
pub const REVIEWER_LOG: &str = "reviewer.log";

/// That file's name when the task is not stored with the run. A push then cannot check whether the
/// log repeats the task.
pub const PRIVATE_REVIEWER_LOG: &str = "reviewer-private.log";

/// Matches the list of untracked or ignored files at the end of a detail, such as
/// `not in the commit: a, b, c and 2 more`.
static LIST_OF_NAMES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"(?s)(?:{NOT_IN_THE_COMMIT}:|git does not see) (?<names>.+?)(?: and (?<more>[0-9]+) more)?(?: \(set [0-9a-f]{{8}}\))?(?<advice>{COMMIT_OR_IGNORE})?$"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Matches a place in a file, such as `src/a.rs:3`.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<path>[^\s(]+):[0-9]+").expect("the pattern is valid"));

/// The detail of the signal that names the untracked `paths`, or None if there are none.
pub fn untracked_files_detail(paths: &[String]) -> Option<String> {
    let mut list = some_of(paths, 3);
    if list != paths.join(", ") {
        list += &set_tag(&paths);
    }
    (!paths.is_empty()).then(|| format!("{NOT_IN_THE_COMMIT}: {list}{COMMIT_OR_IGNORE}"))
}

/// Removes everything private from a detail. A stored detail and a newly worded one can be compared
/// in this form.
pub fn public_form(detail: &str) -> String {
    without_quotes(&without_names(detail))
}

/// The untracked or ignored files that `detail` lists by name.
pub fn untracked_names(detail: &str) -> Vec<&str> {
    let list = LIST_OF_NAMES.captures(detail);
    let names = list.and_then(|list| list.name("names"));
    names.map_or(Vec::new(), |names| names.as_str().split(", ").collect())
}

/// Replaces a list of untracked or ignored files with their number and a short hash. The hash gives
/// each list its own id, so that accepting some files does not accept others.
pub fn without_names(detail: &str) -> String {
    let Some(list) = LIST_OF_NAMES.captures(detail) else {
        return detail.to_owned();
    };
    let unnamed = list
        .name("more")
        .and_then(|more| more.as_str().parse().ok());
    let files = untracked_names(detail).len() + unnamed.unwrap_or(0usize);
    let before = &detail[..list.get_match().start()];
    let (files, tag) = (count(files, "untracked file"), set_tag(&&list[0]));
    let advice = list.name("advice").map_or("", |advice| advice.as_str());
    format!("{before}the commit lacks {files}{tag}{advice}")
}

/// The paths of the `path:line` places in `detail`.
pub fn paths_of_places(detail: &str) -> Vec<&str> {
    let places = PLACE.captures_iter(detail);
    places
        .filter_map(|place| Some(place.name("path")?.as_str()))
        .collect()
}

/// The source text that `detail` quotes.
pub fn source_quotes(detail: &str) -> Vec<&str> {
    let quotes = quoted_ranges(detail).into_iter();
    quotes
        .map(|range| &detail[range])
        .filter(|quote| *quote != ELLIPSIS)
        .collect()
}

/// Replaces each quote of source with an ellipsis, and removes a reviewer's words.
pub fn without_quotes(detail: &str) -> String {
    let detail = &without_the_reviewers_words(detail);
    let mut public = detail.to_owned();
    for range in quoted_ranges(detail).into_iter().rev() {
        public.replace_range(range, ELLIPSIS);
    }
    public
}

/// Removes a reviewer's words from a detail.
///
/// An opinion on one of loopdb's own findings follows `; `. It is removed without a trace, so that
/// the finding has the same id with and without it. A doubt of the reviewer's own is replaced by a
/// fixed phrase, which the SQL view `v_reasons` also spells out.
fn without_the_reviewers_words(detail: &str) -> String {
    let Some((before, _)) = detail.split_once(REVIEWER_SAYS) else {
        return detail.to_owned();
    };
    match before.strip_suffix("; ") {
        Some(loopdbs_own) => loopdbs_own.to_owned(),
        None => {
            format!("{before}the reviewer has a doubt; its words are in the tick's reviewer log")
        }
    }
}

/// Finds the quotes of source in a detail. A quote stands in backticks, somewhere after a
/// `path:line`.
///
/// The source may contain backticks itself, so they are paired like brackets. A quote that is never
/// closed runs to the end of the detail.
fn quoted_ranges(detail: &str) -> Vec<Range<usize>> {
    let Some(first_place) = PLACE.find(detail) else {
        return Vec::new();
    };
    let mut ranges = Vec::new();
    let (mut depth, mut start) = (0, 0);
    let backticks = detail.match_indices('`').map(|(at, _)| at);
    for at in backticks.filter(|at| *at >= first_place.end()) {
        let (before, after) = (&detail[..at], &detail[at + 1..]);
        let can_close = !before.ends_with(' ') && !after.starts_with(char::is_alphanumeric);
        if depth > 0 && can_close {
            depth -= 1;
            if depth == 0 {
                ranges.push(start..at);
            }
        } else {
            if depth == 0 {
                start = at + 1;
            }
            depth += 1;
        }
    }
    if depth > 0 {
        ranges.push(start..detail.len());
    }
    // Advice puts loopdb's own commands in backticks too, and those are not private.
    ranges.retain(|range| !detail[range.clone()].starts_with("loopdb "));
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_a_count_that_names_nothing() {
        for (detail, public) in [
            (
                "not in the commit: a.txt",
                "the commit lacks 1 untracked file",
            ),
            (
                "test is red in a clean checkout; git does not see .env, b/, c and 4 more",
                "test is red in a clean checkout; the commit lacks 7 untracked files",
            ),
            ("test was removed", "test was removed"),
        ] {
            let stored = without_names(detail);
            assert_eq!(stored.split(" (set ").next(), Some(public));
            assert_eq!(untracked_names(&stored), [""; 0]);
            assert_eq!(without_names(&stored), stored);
        }
    }

    #[test]
    fn lists_that_differ_only_in_a_file_that_is_not_named_stay_apart() {
        let detail =
            |last| untracked_files_detail(&["a", "b", "c", last].map(String::from)).unwrap();
        assert_eq!(untracked_names(&detail("d")), ["a", "b", "c"]);
        assert!(public_form(&detail("d")).starts_with("the commit lacks 4 untracked files"));
        assert_ne!(public_form(&detail("d")), public_form(&detail("e")));
    }

    #[test]
    fn quotes_go_and_their_places_stay() {
        for (detail, public) in [
            (
                "a.py:3 answers `7`, with the `\"x\"` that",
                "a.py:3 answers `…`, with the `…` that",
            ),
            (
                "a.js:3 adds `run(`secret ${x}`) or `more` text`.",
                "a.js:3 adds `…`.",
            ),
            ("a.js:3 adds `cut `short…` here", "a.js:3 adds `…"),
            (
                "a.py:3 adds `x`; run `loopdb audit`",
                "a.py:3 adds `…`; run `loopdb audit`",
            ),
            (
                "test ran `make`, and now runs `true`",
                "test ran `make`, and now runs `true`",
            ),
        ] {
            assert_eq!(without_quotes(detail), public);
            assert_eq!(source_quotes(public), [""; 0]);
        }
    }
}
