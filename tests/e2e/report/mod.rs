//! Tests the HTML report. `tests/real/browser.sh` checks it in a real browser.

mod doubts;
mod file;
mod issue;
mod overview;

use regex::Regex;

use crate::support::Sandbox;

/// Returns the text of a page as a reader sees it, without tags and with single spaces.
fn text(page: &str) -> String {
    let body = page.split_once("<body>").unwrap().1;
    Regex::new("<[^>]*>")
        .unwrap()
        .replace_all(body, " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn read(sandbox: &Sandbox, flags: &str) -> String {
    text(&sandbox.ok(&format!("report {flags} --out -")))
}

/// Asserts that `text` has these `parts`, in this order.
#[track_caller]
pub fn in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} at its place in {text:.6000}"))
            .1;
    }
}
