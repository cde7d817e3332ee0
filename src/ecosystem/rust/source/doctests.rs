//! Finds the examples that rustdoc runs, which are the fenced blocks of Rust in doc comments.

use crate::ecosystem::source::{Doctests, Names, ReadFile};
use crate::model::paths::{file_name, folder_of, is_one_of, joined};

/// The words that may follow the opening fence of an example. Any other word means another
/// language, or an ignored example.
const FENCE_WORDS: Names =
    "rust should_panic no_run compile_fail edition* ignore-* test_harness standalone_crate E0*";

pub const DOCTESTS: Doctests = Doctests {
    examples: |docs| fenced_lines(docs.lines().map(without_comment_sign)),
    examples_in_prose,
    are_run: |_| true,
    as_code,
    emptied,
    placed_before_code: |docs, lead| format!("{docs}\n{}", indentation_of(lead)),
    holder,
};

fn without_comment_sign(line: &str) -> &str {
    let line = line.trim_start();
    ["///", "//!", "/**", "/*!", "* "]
        .iter()
        .find_map(|sign| line.strip_prefix(sign))
        .unwrap_or(line)
}

fn indentation_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Returns the opening fences and the code of the examples in some Markdown.
fn fenced_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let (mut is_in_a_fence, mut is_in_an_example) = (false, false);
    let mut found = Vec::new();
    for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
        if line.starts_with("```") || line.starts_with("~~~") {
            let mut words = line.split(['`', '~', ',', ' ']);
            is_in_a_fence = !is_in_a_fence;
            is_in_an_example =
                is_in_a_fence && words.all(|word| word.is_empty() || is_one_of(word, FENCE_WORDS));
        }
        if is_in_an_example {
            found.push(line);
        }
    }
    found
}

/// A README's examples run if the crate beside it has `#[doc = include_str!("../README.md")]`.
fn examples_in_prose<'a>(path: &str, text: &'a str, read: ReadFile) -> Vec<&'a str> {
    let examples = fenced_lines(text.lines());
    let includes_it = |line: &str| {
        line.contains("doc") && line.contains(file_name(path)) && !line.starts_with("//")
    };
    let crate_root = joined(folder_of(path), "src/lib.rs");
    if !examples.is_empty() && read(&crate_root).is_some_and(|root| root.lines().any(includes_it)) {
        examples
    } else {
        Vec::new()
    }
}

fn as_code(source: &str) -> String {
    let assertions = source.lines().map(|line| {
        let docs = line.trim().strip_prefix("///");
        docs.filter(|docs| docs.contains("assert")).unwrap_or("")
    });
    assertions.collect::<Vec<_>>().join("\n")
}

/// Replaces docs with a line that has no example. Some docs must remain, because a crate may deny
/// missing ones.
fn emptied(docs: &str) -> String {
    let is_inner = docs.starts_with("//!") || docs.starts_with("/*!");
    let sign = if is_inner { "//!" } else { "///" };
    format!("{sign} No example.")
}

fn holder(docs: &str, number: usize) -> String {
    let outer_docs = docs.replace("//!", "///").replace("/*!", "/**");
    format!("\n{outer_docs}\n#[cfg(doctest)]\nmod doctest_{number} {{}}\n")
}
