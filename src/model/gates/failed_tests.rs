//! A gate's failing tests as a brief lists them: each with as much of its message as there is room for.

use crate::model::gates::quote::{self, GAP};
use crate::model::gates::test_case::{TestCase, TestStatus};
use crate::model::text;

/// This many bytes are reserved for the last line, which counts the tests that are left out.
const ROOM_FOR_THE_REST: usize = 32;
/// A shorter piece of a message explains nothing. So if many tests fail, only the first ones get a
/// message.
const MIN_MESSAGE_BYTES: usize = 400;
const MAX_LINE_CHARS: usize = 300;
const INDENT: &str = "    ";
const BEFORE_A_NAME: &str = "FAILED ";

/// Lists the failing tests so that their quote takes at most `room` bytes. Returns None if no test
/// failed, or if there is no room.
pub fn quoted(tests: &[TestCase], room: usize) -> Option<String> {
    let failed: Vec<&TestCase> = tests
        .iter()
        .filter(|case| case.status == TestStatus::Failed)
        .collect();
    let mut room = room.checked_sub(ROOM_FOR_THE_REST)?;
    let mut names: Vec<String> = Vec::new();
    let kept_for_messages = room / 2;
    for name in failed
        .iter()
        .map(|case| format!("{BEFORE_A_NAME}{}", case.shown()))
    {
        // The first name may take the messages' room too, so that at least one test is named.
        let reserved = if names.is_empty() {
            0
        } else {
            kept_for_messages
        };
        if quote::cost(&name) + reserved > room {
            break;
        }
        room -= quote::cost(&name);
        names.push(name);
    }
    let messages: Vec<Vec<String>> = failed[..names.len()]
        .iter()
        .map(|case| message_lines(case))
        .collect();
    let shares = shares(&messages, room);
    let mut entries = Vec::new();
    for ((name, lines), share) in names.into_iter().zip(&messages).zip(shares) {
        entries.push(with_its_message(name, lines, share));
    }
    if entries.len() < failed.len() {
        entries.push(format!(
            "{GAP} {} more failed",
            failed.len() - entries.len()
        ));
    }
    (!entries.is_empty()).then(|| entries.join("\n"))
}

/// Whether one `part` of a gate's stored output is the list that [`quoted`] makes.
pub fn is_a_list(part: &str) -> bool {
    let beginnings = [BEFORE_A_NAME, INDENT, GAP];
    let is_of_a_list = |line: &str| beginnings.iter().any(|it| line.starts_with(it));
    part.starts_with(BEFORE_A_NAME) && part.lines().all(is_of_a_list)
}

/// A test's `name`, followed by as many of its message's `lines` as fit in `room`.
fn with_its_message(name: String, lines: &[String], room: usize) -> String {
    let shown = shortened(lines, room);
    if lines.is_empty() {
        name
    } else if shown.is_empty() {
        format!("{name}{GAP}")
    } else {
        format!("{name}: {}", shown.join(&format!("\n{INDENT}")))
    }
}

fn message_lines(case: &TestCase) -> Vec<String> {
    let message = quote::defang(case.message.as_deref().unwrap_or_default());
    let lines = quote::lines(text::trim(&message)).filter(|line| !text::is_blank(line));
    lines
        .map(|line| text::clip(line.trim_end(), MAX_LINE_CHARS))
        .collect()
}

fn line_cost(line: &str) -> usize {
    INDENT.len() + quote::cost(line)
}

/// Divides `room` among the messages. What a short message does not need goes to the longer ones.
fn shares(messages: &[Vec<String>], room: usize) -> Vec<usize> {
    let needs: Vec<usize> = messages
        .iter()
        .map(|lines| lines.iter().map(|line| line_cost(line)).sum())
        .collect();
    let mut shares = vec![0; needs.len()];
    // A message that gets no room still ends in a gap.
    let mut room = room.saturating_sub(needs.len() * GAP.len());
    for (share, &need) in shares.iter_mut().zip(&needs) {
        *share = need.min(MIN_MESSAGE_BYTES).min(room);
        room -= *share;
    }
    let mut by_need: Vec<usize> = (0..needs.len()).collect();
    by_need.sort_by_key(|&index| needs[index]);
    for (served, index) in by_need.into_iter().enumerate() {
        let more = (needs[index] - shares[index]).min(room / (needs.len() - served));
        shares[index] += more;
        room -= more;
    }
    shares
}

/// Keeps the most informative lines that fit in `room`, in their original order. A gap marks each
/// place where lines were left out.
fn shortened(lines: &[String], room: usize) -> Vec<&str> {
    if lines.iter().map(|line| line_cost(line)).sum::<usize>() <= room {
        return lines.iter().map(String::as_str).collect();
    }
    let mut by_worth: Vec<usize> = (0..lines.len()).collect();
    // Some runners begin with the cause and others end with it, so lines near either end are
    // preferred.
    by_worth.sort_by_cached_key(|&index| (topic(lines, index), index.min(lines.len() - 1 - index)));
    let mut is_kept = vec![false; lines.len()];
    let mut room = room.saturating_sub(line_cost(GAP));
    for index in by_worth {
        let follows_a_kept_line = index == 0 || is_kept[index - 1];
        let gap_cost = if follows_a_kept_line {
            0
        } else {
            line_cost(GAP)
        };
        let cost = line_cost(&lines[index]) + gap_cost;
        if cost <= room {
            room -= cost;
            is_kept[index] = true;
        }
    }
    if !is_kept.contains(&true) {
        return Vec::new();
    }
    let begins_a_gap = |index: usize| index == 0 || is_kept[index - 1];
    let shown = |index: usize| {
        if is_kept[index] {
            Some(&*lines[index])
        } else {
            begins_a_gap(index).then_some(GAP)
        }
    };
    (0..lines.len()).filter_map(shown).collect()
}

/// What a line of a message is about. The variants are ordered from most to least informative.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Cause,
    Place,
    Other,
    LibraryFrame,
}

fn topic(lines: &[String], index: usize) -> Topic {
    let line = lines[index].trim_start();
    let libraries = [
        "node_modules/",
        "node:",
        "site-packages/",
        "/rustc/",
        "/lib/python",
        "/src/runtime/",
        "/src/testing/",
    ];
    let starts = [
        "E  ", "> ", "Expected", "Received", "expected", "actual", "left:", "right:", "error:",
        "panic: ",
    ];
    let is_panic = |line: &String| line.contains(" panicked at ");
    let names_an_error = line
        .split(' ')
        .next()
        .is_some_and(|word| word.contains("Error") || word.contains("Exception"));
    let is_in_a_panic = lines[index.saturating_sub(1)..=index].iter().any(is_panic);
    if is_in_a_panic || names_an_error || starts.iter().any(|start| line.starts_with(start)) {
        Topic::Cause
    } else if libraries.iter().any(|library| line.contains(library)) {
        Topic::LibraryFrame
    } else if line.starts_with("File \"") || line.split_whitespace().any(is_place) {
        Topic::Place
    } else {
        Topic::Other
    }
}

/// Whether `word` contains a place in a file, such as `cart.py:12`.
fn is_place(word: &str) -> bool {
    word.match_indices(':').any(|(at, _)| {
        let extension = word[..at]
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension);
        let is_extension = (1..=6).contains(&extension.len())
            && extension.bytes().all(|byte| byte.is_ascii_lowercase());
        is_extension && word[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(name: String, message: String) -> TestCase {
        TestCase {
            message: Some(message),
            ..TestCase::new(name, TestStatus::Failed)
        }
    }

    #[test]
    fn a_long_message_keeps_its_cause_and_place() {
        let noise = "some source or output\n".repeat(100);
        let message = format!("{noise}E   assert 6 == 5\n{noise}test_cart.py:15: in adds\n{noise}");
        let text = quoted(&[failed("adds".to_owned(), message)], 300).unwrap();
        assert!(
            text.contains("…\n    E   assert 6 == 5\n    …\n    test_cart.py:15: in adds\n    …"),
            "{text}"
        );
    }

    #[test]
    fn of_many_failures_the_first_are_explained_more_are_named_and_all_are_counted() {
        let tests: Vec<_> = (0..500)
            .map(|n| failed(format!("t{n}"), format!("why {n}\n").repeat(50)))
            .collect();
        let text = quoted(&tests, 4000).unwrap();
        assert!(
            text.starts_with("FAILED t0: why 0\n    why 0") && text.contains("\nFAILED t100…\n"),
            "{text}"
        );
        assert!(text.ends_with(&format!(
            "… {} more failed",
            500 - text.matches("FAILED").count()
        )));
        assert!(quote::cost(&text) <= 4000);
    }
}
