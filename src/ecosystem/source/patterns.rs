//! Compiles the regular expressions that loopdb runs over source and logs.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use regex::Regex;

use super::Pattern;

/// Compiles one of loopdb's own patterns. `\w` and `\b` are restricted to ASCII, which keeps the
/// compiled pattern small, and fast on any text.
pub fn pattern(text: &str) -> Regex {
    Regex::new(
        &text
            .replace(r"\w", "[[:word:]]")
            .replace(r"\b", r"(?-u:\b)"),
    )
    .expect("a valid pattern")
}

/// Like [`pattern`], but for a pattern in an ecosystem's table. It is compiled on first use and
/// then cached.
pub fn table_pattern(text: Pattern) -> &'static Regex {
    static COMPILED: Mutex<BTreeMap<Pattern, &'static Regex>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    compiled
        .entry(text)
        .or_insert_with(|| Box::leak(Box::new(pattern(text))))
}
