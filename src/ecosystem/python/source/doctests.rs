//! Finds the examples that `doctest` runs. An example begins at a line with `>>>`, and ends at a
//! blank line.

use crate::ecosystem::source::{Doctests, ReadFile};

pub const DOCTESTS: Doctests = Doctests {
    examples,
    examples_in_prose: |_, text, _| examples(text),
    are_run,
    as_code,
    emptied: |_| "\"\"\"\"\"\"".to_owned(),
    placed_before_code,
    holder: |docs, number| format!("\n\ndef _doctest_{number}():\n    {docs}\n"),
};

fn examples(docs: &str) -> Vec<&str> {
    let without_closing_quotes = docs.trim_end_matches("\"\"\"").trim_end_matches("'''");
    let mut is_in_an_example = false;
    let mut lines = Vec::new();
    for line in without_closing_quotes.lines().map(str::trim) {
        let has_a_prompt = line.trim_start_matches(['r', '"', '\'']).starts_with(">>>");
        is_in_an_example = has_a_prompt || is_in_an_example && !line.is_empty();
        if is_in_an_example {
            lines.push(line);
        }
    }
    lines
}

fn are_run(read: ReadFile) -> bool {
    ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"]
        .into_iter()
        .filter_map(read)
        .any(|settings| settings.contains("--doctest-modules"))
}

/// Keeps the code after each `>>>`, and turns the expected output on the next line into a
/// comparison.
fn as_code(source: &str) -> String {
    let mut code = String::new();
    let mut follows_a_prompt = false;
    for line in source.lines().map(str::trim) {
        let statement = line.split_once(">>> ").map(|(_, statement)| statement);
        let ends_the_example = line.is_empty() || line.contains("\"\"\"") || line.contains("'''");
        if let Some(statement) = statement {
            code.push_str(statement);
        } else if follows_a_prompt && !ends_the_example {
            code.push_str(&format!("_ == {line}"));
        }
        code.push('\n');
        follows_a_prompt = statement.is_some();
    }
    code
}

fn placed_before_code(docs: &str, lead: &str) -> String {
    if lead.trim().is_empty() {
        format!("{docs}\n{lead}")
    } else {
        // The body is on the same line as its `def`.
        format!("{docs}; ")
    }
}
