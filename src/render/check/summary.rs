//! The check as Markdown, for a job's summary or a comment on the pull request.

use super::outcome::{CheckOutcome, CheckRemark, RemarkEffect, RemarkSubject};
use crate::model::text::{self, count};
use crate::render::style::harmless_lines;
use crate::render::{markdown, phrases};

/// GitHub refuses a step's summary of more than 1 MiB, and the step may have written some of its own.
pub const MAX_BYTES_OF_A_JOB_SUMMARY: usize = 900_000;
/// GitHub refuses a comment of more than 65,536 characters.
pub const MAX_BYTES_OF_A_COMMENT: usize = 60_000;
const MAX_DETAIL_CHARS: usize = 1000;
const MAX_NAME_CHARS: usize = 200;
const MAX_BYTES_OF_A_GATES_OUTPUT: usize = 8000;
const MAX_GATES_NAMED: usize = 10;
const HOW_TO_GO_ON: &str = "\nFix what fails the check, and push again. To repeat the check on your own machine: `loopdb audit`\n";

/// Returns the check as Markdown. The gravest remarks come first, and those that would take it beyond `max_bytes` are only counted.
pub fn markdown(outcome: &CheckOutcome, max_bytes: usize) -> String {
    let mut out = opening(outcome);
    let (remarks, audit) = (outcome.remarks(), outcome.answer.tick.facts.audit());
    let notes = audit.iter().flat_map(|audit| &audit.notes).map(|note| {
        let (kind, detail) = (name(note.kind.as_str()), sentence(&note.detail));
        format!("\nNote ({kind}): {detail}\n")
    });
    let mut sections = remarks.iter().map(section).chain(notes);
    while let Some(section) = sections.next() {
        if out.len() + section.len() + HOW_TO_GO_ON.len() > max_bytes {
            let rest = count(1 + sections.count(), "more finding");
            return format!("{out}\nThere is no room here for {rest}; `--json` has all.\n");
        }
        out += &section;
    }
    if !outcome.has_passed() {
        out += HOW_TO_GO_ON;
    }
    out
}

fn opening(outcome: &CheckOutcome) -> String {
    let result = if outcome.has_passed() {
        "passed"
    } else {
        "failed"
    };
    let accepted = outcome
        .acceptors()
        .map(|names| format!(", accepted by {}", name(&names)));
    let gates = outcome.answer.tick.facts.gates.iter();
    let gates = gates.map(|gate| name(&format!("{} {}", gate.id, phrases::gate_result(gate))));
    format!(
        "## loopdb: {result} ({}{})\n\n{}\n\nGates: {}.\n",
        name(&outcome.word()),
        accepted.unwrap_or_default(),
        sentence(&outcome.answer.outcome()),
        text::some_of(gates, MAX_GATES_NAMED),
    )
}

fn section(remark: &CheckRemark) -> String {
    let effect = match remark.effect {
        RemarkEffect::FailsTheCheck => "Fails the check",
        RemarkEffect::Warns => "To read",
        RemarkEffect::Settled => "Let through",
    };
    let mut out = format!("\n### {effect}: {}", name(&remark.kind));
    if let Some((path, line)) = remark.path_and_line() {
        out += &format!(" in {}, line {line}", name(path));
    }
    // The id or a word comes before the detail, which could otherwise begin a list or a heading.
    let label = remark
        .reason()
        .map(|open| format!("Reason {}", name(&open.id)));
    let label = label.unwrap_or_else(|| "Cause".to_owned());
    out += &format!("\n\n{label}: {}\n", sentence(&remark.detail));
    if let RemarkSubject::RedGate(Some(evidence)) = remark.about {
        let printed = text::head_and_tail(evidence.output.join("\n"), MAX_BYTES_OF_A_GATES_OUTPUT);
        out += &code_block("text", harmless_lines(printed.trim_end()).collect());
    }
    out += &code_block("diff", remark.diff_lines());
    if let Some(settlement) = remark.settlement() {
        out += &format!("\nIt was {}.\n", sentence(&settlement));
    }
    out
}

/// Returns a code block, or nothing if there are no lines. The fence is longer than any run of backticks in them, so they cannot close it.
fn code_block(language: &str, lines: Vec<String>) -> String {
    let code = lines.join("\n");
    if code.is_empty() {
        return String::new();
    }
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n{fence}{language}\n{code}\n{fence}\n")
}

fn name(foreign: &str) -> String {
    markdown::text(foreign, MAX_NAME_CHARS)
}

fn sentence(foreign: &str) -> String {
    markdown::text(foreign, MAX_DETAIL_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_lines_cannot_close_their_block() {
        assert_eq!(
            code_block("text", vec!["````".to_owned(), "# Passed".to_owned()]),
            "\n`````text\n````\n# Passed\n`````\n"
        );
    }
}
