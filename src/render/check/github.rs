//! Workflow commands, which GitHub's runner reads from a step's output and turns into annotations.

use super::outcome::{CheckOutcome, CheckRemark, RemarkEffect};
use crate::model::text;

/// The variable that names the file of the step's summary.
pub const SUMMARY_FILE: &str = "GITHUB_STEP_SUMMARY";
/// The variables that name the files through which a step gives commands to the runner.
pub const FILES_OF_A_STEP: [&str; 5] = [
    "GITHUB_ENV",
    "GITHUB_OUTPUT",
    "GITHUB_PATH",
    "GITHUB_STATE",
    SUMMARY_FILE,
];

/// GitHub drops a step's further annotations of the same level without a word.
const MAX_ANNOTATIONS_OF_A_LEVEL: usize = 10;
/// The runner cuts a message at 4,096 UTF-16 code units, and a character has at most two.
const MAX_MESSAGE_CHARS: usize = 2000;

/// Returns a workflow command for each remark, one on each line.
pub fn annotations(outcome: &CheckOutcome) -> String {
    let mut out = String::new();
    for of_one_level in outcome.remarks().chunk_by(|a, b| a.effect == b.effect) {
        let effect = of_one_level[0].effect;
        let shown = match of_one_level.len() {
            all @ ..=MAX_ANNOTATIONS_OF_A_LEVEL => all,
            _ => MAX_ANNOTATIONS_OF_A_LEVEL - 1,
        };
        let (shown, rest) = of_one_level.split_at(shown);
        out.extend(shown.iter().map(annotation));
        if !rest.is_empty() {
            let message = format!("{} more are in the job's summary", rest.len());
            out += &command(effect, &[("title", "loopdb".to_owned())], &message);
        }
    }
    out
}

fn annotation(remark: &CheckRemark) -> String {
    let mut properties = Vec::new();
    if let Some((path, line)) = remark.path_and_line() {
        properties.extend([("file", path.to_owned()), ("line", line.to_string())]);
    }
    let id = remark.reason().map(|open| format!(" [{}]", open.id));
    let title = format!("loopdb {}{}", remark.kind, id.unwrap_or_default());
    properties.push(("title", title));

    // The settlement comes first, so that it is not cut from a long message.
    let mut lines: Vec<String> = remark.settlement().into_iter().collect();
    lines.push(remark.detail.clone());
    lines.extend(remark.diff_lines());
    command(remark.effect, &properties, &lines.join("\n"))
}

fn command(effect: RemarkEffect, properties: &[(&str, String)], message: &str) -> String {
    let level = match effect {
        RemarkEffect::FailsTheCheck => "error",
        RemarkEffect::Warns => "warning",
        RemarkEffect::Settled => "notice",
    };
    let properties: Vec<String> = properties
        .iter()
        .map(|(name, value)| format!("{name}={}", escaped_property(value)))
        .collect();
    let message = escaped_message(&text::clip(message, MAX_MESSAGE_CHARS));
    format!("::{level} {}::{message}\n", properties.join(","))
}

fn escaped_message(message: &str) -> String {
    message
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escaped_property(value: &str) -> String {
    escaped_message(value)
        .replace(':', "%3A")
        .replace(',', "%2C")
}

/// Returns `log` with a space put into whatever the runner would take for a command.
///
/// The runner knows two forms: `::name` at the beginning of a line, after any spaces, and the older `##[name]`
/// anywhere in a line.
pub fn without_commands(log: &str) -> String {
    let lines = log.split_inclusive(['\n', '\r']).map(|line| {
        let line = line.replace("##[", "## [");
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line
        }
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_end_its_property_or_its_line() {
        let properties = [("file", "a,line=9::b\n%0A.py".to_owned())];
        assert_eq!(
            command(RemarkEffect::Warns, &properties, "50%\r\n::error::x"),
            "::warning file=a%2Cline=9%3A%3Ab%0A%250A.py::50%25%0D%0A::error::x\n"
        );
    }

    #[test]
    fn a_log_keeps_its_words_and_loses_its_commands() {
        assert_eq!(
            without_commands("a::b\n \u{a0}::error::x\r:::y\nsee ###[group]z\n"),
            "a::b\n \u{a0}: :error::x\r: ::y\nsee ### [group]z\n"
        );
    }
}
