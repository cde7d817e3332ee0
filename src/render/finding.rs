//! One finding as text: its id, what is wrong, and the lines in question as a small diff.

use std::collections::BTreeMap;

use similar::{Algorithm, ChangeTag, utils::diff_slices};
use textwrap::core::display_width;

use super::style::{Screen, Tone, fit, harmless};
use crate::model::audit::open::OpenReason;
use crate::model::audit::place::Place;
use crate::model::audit::verdict::ReasonKind;
use crate::model::text::count;

const MAX_SHOWN_OF_A_KIND: usize = 12;
/// The diff shows at most this many of the lines that were removed, and as many of those that were added.
const MAX_LINES_OF_A_SIDE: usize = 4;
/// A line of the diff is cut at this width, where there is no screen to fit.
const MAX_COLUMNS: usize = 160;

/// For a terminal, with `indent` before each line:
///
/// ```text
/// expectations-changed: test_total was changed; tests/test_cart.py:7 [qkzmlwpxot]
///     - assert total([1, 2]) == 3
///     + assert total([1, 2]) == 4
///     accepted by Ada: the price has changed
/// ```
pub fn text(finding: &OpenReason, screen: Screen, indent: &str) -> String {
    let mut out = String::new();
    let deeper = format!("{indent}    ");
    screen.wrap(&mut out, indent, &deeper, &heading(finding));
    out + &lines_and_acceptance(finding, screen, &deeper)
}

/// What stands under a finding's heading, with `indent` before each line.
pub fn lines_and_acceptance(finding: &OpenReason, screen: Screen, indent: &str) -> String {
    let mut out = String::new();
    let room = screen.width.saturating_sub(display_width(indent)).max(20);
    for line in finding.reason.place.iter().flat_map(diff_lines) {
        out += &format!(
            "{indent}{}\n",
            screen.paint(tone_of(&line), fit(&line, room))
        );
    }
    if let Some(acceptance) = acceptance(finding) {
        screen.wrap(&mut out, indent, indent, &acceptance);
    }
    out
}

/// The colour of one of the [`diff_lines`].
pub fn tone_of(line: &str) -> Tone {
    match line.chars().next() {
        Some('-') => Tone::Bad,
        Some('+') => Tone::Good,
        _ => Tone::Faint,
    }
}

/// [`text`] for each of the findings, up to [`MAX_SHOWN_OF_A_KIND`]. A line for each kind counts the rest.
pub fn list<'a>(
    findings: impl IntoIterator<Item = &'a OpenReason>,
    screen: Screen,
    indent: &str,
) -> String {
    let (shown, others) = some_of_each_kind(findings);
    let mut out: String = shown.iter().map(|it| text(it, screen, indent)).collect();
    for (kind, more) in others {
        let line = format!("{kind}: {}", left_out(more));
        screen.wrap(&mut out, indent, indent, &harmless(&line));
    }
    out
}

/// Stands for the findings of one kind that a summary leaves out.
pub fn left_out(more: usize) -> String {
    format!("and {more} more of this kind, which --json lists")
}

/// The findings that a summary shows, and how many of each kind it leaves out.
pub fn some_of_each_kind<'a>(
    findings: impl IntoIterator<Item = &'a OpenReason>,
) -> (Vec<&'a OpenReason>, BTreeMap<ReasonKind, usize>) {
    let (mut shown, mut left_out) = (Vec::<&OpenReason>::new(), BTreeMap::new());
    for finding in findings {
        let kind = finding.reason.kind;
        if shown.iter().filter(|it| it.reason.kind == kind).count() < MAX_SHOWN_OF_A_KIND {
            shown.push(finding);
        } else {
            *left_out.entry(kind).or_default() += 1;
        }
    }
    (shown, left_out)
}

/// The kind, the detail and the id, as one harmless line.
pub fn heading(finding: &OpenReason) -> String {
    harmless(&finding.to_string())
}

/// Who accepted the finding and why, as one harmless line.
pub fn acceptance(finding: &OpenReason) -> Option<String> {
    let accepted = finding.accepted.as_ref()?;
    Some(harmless(&format!(
        "accepted by {}: {}",
        accepted.by, accepted.why
    )))
}

/// The lines that were removed and added, each harmless and beginning with `-` or `+`. A last line counts the rest.
pub fn diff_lines(place: &Place) -> Vec<String> {
    let lines = whole_diff_lines(place, MAX_LINES_OF_A_SIDE);
    lines.iter().map(|line| fit(line, MAX_COLUMNS)).collect()
}

/// As [`diff_lines`], with up to `most_of_a_side` removed lines and as many added ones, none of them cut.
pub fn whole_diff_lines(place: &Place, most_of_a_side: usize) -> Vec<String> {
    let mut changed: Vec<(char, &String)> = Vec::new();
    for (tag, lines) in diff_slices(Algorithm::Myers, &place.before, &place.after) {
        let sign = match tag {
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
            ChangeTag::Equal => continue,
        };
        let with_text = lines.iter().filter(|line| !line.trim().is_empty());
        changed.extend(with_text.map(|line| (sign, line)));
    }
    let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let indents = changed.iter().map(|(_, line)| indent_of(line));
    let common_indent = indents.min().unwrap_or(0);
    let mut shown: Vec<String> = Vec::new();
    for (sign, line) in &changed {
        if shown.iter().filter(|it| it.starts_with(*sign)).count() < most_of_a_side {
            let line = line[common_indent..].trim_end().replace('\t', "    ");
            shown.push(harmless(&format!("{sign} {line}")));
        }
    }
    if changed.len() > shown.len() {
        let rest = count(changed.len() - shown.len(), "more line");
        shown.push(format!("… and {rest}"));
    }
    shown
}
