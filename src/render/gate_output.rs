//! What `show` prints of a gate's stored output.
//!
//! That output was put together for an agent's brief: a list of the failing tests, and then the end of the log. `show`
//! lists the failing tests itself, so it leaves out what would be said twice, and folds long runs of passing tests.

use std::collections::HashSet;

use crate::model::gates::evidence::GateEvidence;
use crate::model::gates::failed_tests;

/// A shorter run of lines about passing tests is shown as it is.
const MIN_LINES_FOLDED: usize = 10;
/// Runners put one of these words on the line of a test that has begun, or has passed.
const WORDS_OF_A_PASS: [&str; 9] = [
    "PASSED", "PASS", "PASS:", "Passed", "ok", "OK", "RUN", "✓", "✔",
];
const WORDS_OF_A_FAILURE: [&str; 5] = ["FAILED", "FAIL", "FAIL:", "ERROR", "not"];

pub struct ShownOutput {
    pub parts: Vec<String>,
}

impl ShownOutput {
    pub fn of(evidence: &GateEvidence) -> Self {
        let is_repeated =
            |part: &&String| !evidence.failed_tests.is_empty() && failed_tests::is_a_list(part);
        let parts = evidence.output.iter().filter(|part| !is_repeated(part));
        Self {
            parts: parts.map(|part| with_passes_folded(part)).collect(),
        }
    }

    /// Whether the output has every line of a failing test's `message`.
    pub fn has(&self, message: &str) -> bool {
        let lines = self.parts.iter().flat_map(|part| part.lines());
        let shown: HashSet<&str> = lines.map(str::trim).collect();
        let mut wanted = message.lines().map(str::trim);
        wanted.all(|line| line.is_empty() || shown.contains(line))
    }
}

fn with_passes_folded(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let runs = lines.chunk_by(|one, next| is_about_a_pass(one) && is_about_a_pass(next));
    let shown = runs.map(|run| match run.len() {
        ..MIN_LINES_FOLDED => run.join("\n"),
        length => format!("… {length} lines about passing tests; --json has them"),
    });
    shown.collect::<Vec<_>>().join("\n")
}

fn is_about_a_pass(line: &str) -> bool {
    let has_one_of = |words: &[&str]| line.split_whitespace().any(|word| words.contains(&word));
    has_one_of(&WORDS_OF_A_PASS) && !has_one_of(&WORDS_OF_A_FAILURE)
}
