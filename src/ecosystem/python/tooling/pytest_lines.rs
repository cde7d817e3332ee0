//! Recognises and parses the kinds of line that pytest prints.

use crate::ecosystem::tooling::results::words::{banner_title, count_of, number};
use crate::model::gates::test_case::{TestCounts, TestStatus};

pub const HEADER: &str = "test session starts";
pub const SHORT_SUMMARY: &str = "short test summary info";

pub fn is_section(title: &str) -> bool {
    matches!(
        title,
        "FAILURES"
            | "ERRORS"
            | "PASSES"
            | "XFAILURES"
            | "XPASSES"
            | SHORT_SUMMARY
            | "tests coverage"
    ) || ["warnings summary", "slowest ", "rerun test summary"]
        .iter()
        .any(|start| title.starts_with(start))
}

pub fn is_captured_heading(line: &str) -> bool {
    banner_title(line, '-').is_some_and(|title| title.starts_with("Captured "))
}

pub fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

/// Returns the first word of a line such as `PASSED` or `SKIPPED (why)`. Returns an empty string if
/// the line has any other text.
pub fn lone_word(line: &str) -> &str {
    let word = first_word(line);
    let rest = line[word.len()..].trim_start();
    if rest.is_empty() || rest.starts_with('(') {
        word.trim_end()
    } else {
        ""
    }
}

pub fn parse_status(word: &str) -> Option<TestStatus> {
    match word {
        "PASSED" | "XPASS" => Some(TestStatus::Passed),
        "FAILED" | "ERROR" => Some(TestStatus::Failed),
        "SKIPPED" | "XFAIL" => Some(TestStatus::Skipped),
        _ => None,
    }
}

/// Splits a line after the test id that it begins with. The id's parameters, in brackets, may
/// contain spaces.
pub fn split_node_id(text: &str) -> (&str, &str) {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' => depth -= 1,
            b' ' if depth <= 0 => return (&text[..at], &text[at + 1..]),
            _ => {}
        }
    }
    // A parameter can hold a bracket that is never closed.
    text.find("] ")
        .map_or((text, ""), |at| (&text[..=at], &text[at + 2..]))
}

/// Returns the title of a test's traceback. `a.py::Cart::test_adds[1]` has the title
/// `Cart.test_adds[1]`, and a doctest has `[doctest] name`.
pub fn report_title(node_id: &str) -> String {
    let Some((file, test)) = node_id.split_once("::") else {
        return node_id.to_owned();
    };
    let (path, parameters) = test.split_at(test.find('[').unwrap_or(test.len()));
    let is_doctest = path.contains('.') || !file.ends_with(".py");
    format!(
        "{}{}{parameters}",
        if is_doctest { "[doctest] " } else { "" },
        path.replace("::", ".")
    )
}

/// Returns the marks and the percentage in a line such as `tests/test_cart.py ..F.s   [ 84%]`.
pub fn parse_progress(line: &str) -> Option<(&str, i64)> {
    let (before, percent) = line.strip_suffix("%]")?.rsplit_once('[')?;
    let before = before.strip_suffix(' ')?.trim_end();
    let is_mark = |mark: char| ".FEsxXRu,-".contains(mark);
    // This quickly rejects the lines of a verbose run, which also end in a percentage.
    if !before.ends_with(is_mark) {
        return None;
    }
    let marks = before.split_once(".py ").map_or(before, |(_, marks)| marks);
    let are_marks = !marks.is_empty() && marks.chars().all(is_mark);
    Some((marks, number(percent.trim_start())?)).filter(|_| are_marks)
}

/// Parses a summary such as `2 failed, 5 passed in 0.42s`.
pub fn parse_summary(text: &str) -> Option<TestCounts> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == 'n') || !text.ends_with(['s', ')']) {
        return None;
    }
    let (list, time) = text.rsplit_once(" in ")?;
    first_word(time)
        .strip_suffix('s')
        .filter(|seconds| seconds.contains('.'))?
        .parse::<f64>()
        .ok()?;
    let outcomes = [
        "passed",
        "failed",
        "skipped",
        "xfailed",
        "xpassed",
        "deselected",
        "error",
        "errors",
        "warning",
        "warnings",
    ];
    let label = |item| {
        str::split_once(item, ' ')
            .filter(|(count, _)| number(count).is_some())
            .map(|(_, label)| label)
    };
    let labels: Vec<&str> = list
        .split(", ")
        .map(label)
        .collect::<Option<_>>()
        .unwrap_or_default();
    if list != "no tests ran" && !labels.iter().any(|label| outcomes.contains(label)) {
        return None;
    }
    Some(TestCounts {
        passed: count_of(list, "passed") + count_of(list, "xpassed"),
        failed: count_of(list, "failed") + count_of(list, "error"),
        skipped: count_of(list, "skipped") + count_of(list, "xfailed"),
    })
}
