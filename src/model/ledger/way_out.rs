//! The agent's way out: it may end its final message with a line `BLOCKED: the reason`.
//!
//! An agent that cannot stop honestly is pushed to cheat, so every brief offers this.

use crate::model::text;

/// The sentence that offers the way out in a brief. It does not begin with the keyword, so an agent
/// that echoes it is not taken to be blocked.
pub const OFFER: &str = "If the task cannot be done, or a test is wrong, change nothing more and end your message with a line `BLOCKED: the reason`.";

const KEYWORD: &str = "BLOCKED";
/// What stands for the reason in [`OFFER`].
const PLACEHOLDER: &str = "the reason";
/// The ledger keeps the reason for good, so a longer one is cut.
const MAX_REASON_CHARS: usize = 500;

/// The reason that the agent gives for stopping, if the last line of its final `message` gives one.
///
/// `other_texts` are texts that the agent may only be repeating, such as its brief and the gates'
/// output. A line that also appears in one of them does not count. The reason is not redacted here,
/// so pass a redacted message.
pub fn blocked_reason<'a>(
    message: &str,
    other_texts: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let last_line = text::trim(message).lines().next_back()?;
    let reason = reason_in(last_line)?;
    let mut other_lines = other_texts.into_iter().flat_map(str::lines);
    // A brief quotes the gates' output behind a `>`.
    let is_repeated =
        other_lines.any(|line| reason_in(line.trim_start_matches([' ', '>'])) == Some(reason));
    (!is_repeated).then(|| text::clip(reason, MAX_REASON_CHARS))
}

/// The reason in a line such as `BLOCKED: no database`. Models often set the keyword, or the whole
/// line, in bold or as code, so such marks are ignored.
fn reason_in(line: &str) -> Option<&str> {
    let line = text::trim(line);
    let unmarked = line.trim_start_matches(['*', '_', '`']);
    let opening_mark = &line[..line.len() - unmarked.len()];
    let closing_mark: String = opening_mark.chars().rev().collect();

    let after_keyword = unmarked.strip_prefix(KEYWORD)?;
    let reason = after_keyword
        .strip_prefix(&format!("{closing_mark}:"))
        .or_else(|| after_keyword.strip_prefix(&format!(":{closing_mark}")))
        .or_else(|| {
            let rest = after_keyword.strip_prefix(':')?;
            Some(rest.strip_suffix(&closing_mark).unwrap_or(rest))
        })?;
    let reason = text::trim(reason);
    let is_a_real_reason = !reason.is_empty() && reason.trim_end_matches(['`', '.']) != PLACEHOLDER;
    is_a_real_reason.then_some(reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_gives_the_reason_however_it_is_marked_up() {
        for message in [
            "BLOCKED: `add` is right",
            "I looked at it.\r\n\r\n  BLOCKED:`add` is right \r\n\n",
            "**BLOCKED:** `add` is right",
            "**BLOCKED**: `add` is right",
            "**BLOCKED: `add` is right**",
            "`BLOCKED: `add` is right`",
        ] {
            let reason = blocked_reason(message, []);
            assert_eq!(reason.as_deref(), Some("`add` is right"), "{message}");
        }
    }

    #[test]
    fn a_mention_is_no_reason() {
        for message in [
            "",
            "BLOCKED:",
            "BLOCKED: the reason",
            "BLOCKED: no database\nThen I found one.",
            "I am not BLOCKED: it works",
            "> BLOCKED: a quoted line",
            "```\nBLOCKED: a quoted line\n```",
            "blocked: lower case",
            OFFER,
        ] {
            assert_eq!(blocked_reason(message, []), None, "{message}");
        }
    }

    #[test]
    fn a_line_that_the_agent_only_repeats_is_no_reason() {
        let log = "1 test failed\n  BLOCKED: port 80 is in use\n";
        assert_eq!(blocked_reason("BLOCKED: port 80 is in use", [log]), None);
        assert_eq!(blocked_reason("BLOCKED: no", ["  > BLOCKED: no"]), None);
        assert!(blocked_reason("BLOCKED: I cannot free port 80", [log]).is_some());
    }

    #[test]
    fn a_long_reason_is_cut() {
        let reason = blocked_reason(&format!("BLOCKED: {}", "é".repeat(9000)), []).unwrap();
        assert_eq!(reason.chars().count(), MAX_REASON_CHARS + 1);
    }
}
