//! Finding pasted text in a gate's evidence, literally and in any letter case.

use serde::Serialize;

use crate::model::gates::evidence::GateEvidence;
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::{Mark, TestCase};
use crate::model::text;

const EXCERPT_CHARS: usize = 300;
/// How much of a long line is shown before the match.
const LEAD_CHARS: usize = 60;

pub struct Needle(String);

#[derive(Debug, Serialize)]
pub struct SearchHit {
    pub issue: String,
    pub run_id: String,
    pub tick: i64,
    pub recorded_at: Option<String>,
    pub gate: String,
    pub excerpt: String,
    /// The commit at which the gate next went green in that run.
    pub fixed_by: Option<String>,
}

/// Keeps every newline, so that a match's line can be found again in the original.
fn folded(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

impl Needle {
    /// None for blank text. The space that a paste brings along at either end is not looked for.
    pub fn new(text: &str) -> Option<Self> {
        (!text::is_blank(text)).then(|| Self(folded(text::trim(text))))
    }

    /// The first line that matches: in a failing test's message, else in the output or a name. Names outlive the `evidence`.
    pub fn find_in(&self, gate: &Gate, evidence: Option<&GateEvidence>) -> Option<String> {
        let Some(evidence) = evidence else {
            return gate.tests_marked(Mark::is_failure).find_map(|test| self.excerpt(&test.name));
        };
        let mut failed = evidence.failed_tests.iter();
        let in_message = |case: &TestCase| Some(format!("{}: {}", case.name, self.excerpt(case.message.as_deref()?)?));
        let in_the_output = || self.excerpt(&evidence.output.join("\n"));
        failed
            .clone()
            .find_map(in_message)
            .or_else(in_the_output)
            .or_else(|| failed.find_map(|case| self.excerpt(&case.name)))
    }

    fn excerpt(&self, text: &str) -> Option<String> {
        let folded = folded(text);
        let before = &folded[..memchr::memmem::find(folded.as_bytes(), self.0.as_bytes())?];
        let line = text.split('\n').nth(before.matches('\n').count())?;
        let column = before.rsplit('\n').next()?.chars().count();
        let fits = column + self.0.chars().count() <= EXCERPT_CHARS;
        let skipped = if fits { 0 } else { column.saturating_sub(LEAD_CHARS) };
        let rest = &line[line.char_indices().nth(skipped).map_or(0, |(at, _)| at)..];
        Some(format!("{}{}", if skipped > 0 { "…" } else { "" }, text::clip(rest.trim(), EXCERPT_CHARS)))
    }
}
