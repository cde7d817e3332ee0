//! An everyday message may use at most six of loopdb's own terms. This file has the check for that rule, which
//! `transcripts.rs` applies to each message.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::project;

const MAX_TERMS: usize = 6;
/// An everyday message may not use these words at all.
const INNER_WORDS: [&str; 11] = [
    "baseline",
    "recheck",
    "snapshot",
    "signal",
    "digest",
    "ledger",
    "evidence",
    "decision",
    "blocking",
    "budget",
    "loopdb-audit",
];

/// Returns the terms of the glossary, which are in the first column of its tables.
fn glossary() -> Vec<String> {
    let page = std::fs::read_to_string(project("docs/reference/terms.md")).unwrap();
    let row = Regex::new(r"(?m)^\| \**([a-z][a-z ]*?)\** \|").unwrap();
    let terms: Vec<String> = row
        .captures_iter(&page)
        .map(|it| it[1].to_owned())
        .collect();
    assert!(terms.iter().any(|term| term == "baseline"), "{terms:?}");
    terms
}

/// Returns those of the `terms` that the prose of `message` uses. Commands to paste and flags are not prose.
fn terms_in(message: &str, terms: &[impl AsRef<str>]) -> BTreeSet<String> {
    let not_prose = Regex::new(r"(?m)^ +(loopdb|git) .*|`[^`\n]*`|--[a-z-]+").unwrap();
    let prose = not_prose.replace_all(message, "").to_lowercase();
    let is_used = |term: &&str| {
        Regex::new(&format!(r"\b{term}s?\b"))
            .unwrap()
            .is_match(&prose)
    };
    let terms = terms.iter().map(AsRef::as_ref);
    terms.filter(is_used).map(str::to_owned).collect()
}

/// Asserts that a `message` of `command` uses few terms. Only `history` may speak of ticks, since it gives their numbers.
#[track_caller]
pub fn assert_is_plain(command: &str, message: &str) {
    let terms = terms_in(message, &glossary());
    let inner_words = terms_in(message, &INNER_WORDS);
    let is_plain = terms.len() <= MAX_TERMS
        && inner_words.is_empty()
        && (command == "history" || !terms.contains("tick"));
    assert!(
        is_plain,
        "{command} needs {terms:?} and {inner_words:?}:\n{message}"
    );
}

#[test]
fn terms_are_counted_in_prose_and_not_in_commands() {
    let message = "Two Gates ran at a tick; give --budget or `loopdb start`:\n  loopdb audit 1\n";
    let terms = terms_in(message, &glossary());
    assert_eq!(Vec::from_iter(terms), ["gate", "tick"]);
}
