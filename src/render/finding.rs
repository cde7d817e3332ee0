//! How a reason is laid out as text:
//!
//! ```text
//! reason qkzmlwpxot: expectations-changed at tests/test_cart.py:7
//!   test_total was changed
//!     - assert total([1, 2]) == 3
//!     + assert total([1, 2]) == 4
//!   accepted by Ada: the price has changed
//! ```

use std::collections::{BTreeMap, HashSet};

use similar::{Algorithm, ChangeTag, utils::diff_slices};
use textwrap::core::display_width;

use super::style::{Screen, Tone, fit, harmless};
use super::{phrases, verdict};
use crate::model::findings::open::{FoundAt, OpenReason};
use crate::model::findings::place::Place;
use crate::model::findings::private_text::{ELLIPSIS, public_form, source_quotes};
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::ledger::run::Run;
use crate::model::text::count;

const MAX_SHOWN_OF_A_KIND: usize = 12;
/// The diff shows at most this many of the lines that were removed, and as many of those that were added.
const MAX_LINES_OF_A_SIDE: usize = 4;
/// A line of the diff is cut at this width where there is no screen to fit.
const MAX_COLUMNS: usize = 160;

/// The reasons that one output has explained so far. A reason that comes up again is only named.
#[derive(Default)]
pub struct ToldReasons {
    told: HashSet<(String, String)>,
    names_the_iteration: bool,
}

impl ToldReasons {
    /// For an output that is read long after the work. It says which iteration left each earlier reason.
    pub fn naming_iterations() -> Self {
        Self {
            names_the_iteration: true,
            ..Self::default()
        }
    }

    /// Notes that a reason is being told, and returns whether this is the first time.
    ///
    /// Two reasons about the same lines share an id, so the sentence is compared too. Its quotes are left out of that,
    /// because the ledger does not keep them.
    pub fn is_new(&mut self, id: &str, sentence: &str) -> bool {
        self.told.insert((id.to_owned(), public_form(sentence)))
    }

    /// Returns the text of each reason, with `indent` before every line. If there are many of one kind, a last entry
    /// counts the rest.
    pub fn tell<'a>(
        &mut self,
        reasons: impl IntoIterator<Item = &'a OpenReason>,
        screen: Screen,
        indent: &str,
    ) -> Vec<String> {
        let (shown, others) = some_of_each_kind(reasons);
        let mut entries = Vec::new();
        for open in shown {
            if self.is_new(&open.id, &open.reason.detail) {
                entries.push(in_full(open, screen, indent, self.names_the_iteration));
            } else {
                let title = title(open, screen);
                entries.push(format!("{indent}{title} (shown above)\n"));
            }
        }
        for (kind, more) in others {
            entries.push(format!("{indent}{}\n", left_out(kind, more)));
        }
        entries
    }

    /// Returns the reasons as paragraphs of a message, with an empty line before each.
    pub fn tell_as_paragraphs<'a>(
        &mut self,
        reasons: impl IntoIterator<Item = &'a OpenReason>,
        screen: Screen,
    ) -> String {
        let entries = self.tell(reasons, screen, "");
        entries.iter().map(|entry| format!("\n{entry}")).collect()
    }
}

/// Returns the reasons as paragraphs of a message that has told none before.
pub fn paragraphs<'a>(reasons: impl IntoIterator<Item = &'a OpenReason>, screen: Screen) -> String {
    ToldReasons::default().tell_as_paragraphs(reasons, screen)
}

/// Returns a reason's title, its sentence, its lines, and who accepted it.
fn in_full(open: &OpenReason, screen: Screen, indent: &str, names_the_iteration: bool) -> String {
    let (body, deeper) = (format!("{indent}  "), format!("{indent}    "));
    let room = screen.width.saturating_sub(display_width(&deeper)).max(20);
    let lines = open.reason.place.iter().flat_map(diff_lines);
    let lines: Vec<String> = lines.map(|line| fit(&line, room)).collect();

    let mut out = format!("{indent}{}\n", title(open, screen));
    screen.wrap(&mut out, &body, &body, &sentence(&open.reason, &lines));
    for line in &lines {
        out += &format!("{deeper}{}\n", screen.paint(tone_of(line), line));
    }
    if let Some(found) = &open.found_earlier {
        let mut source = format!("left by earlier work on issue {}", found.issue);
        if names_the_iteration {
            source += &where_to_find(found);
        }
        screen.wrap(&mut out, &body, &body, &harmless(&source));
    }
    if let Some(acceptance) = acceptance(open) {
        screen.wrap(&mut out, &body, &body, &acceptance);
    }
    out
}

/// Returns words such as ``, in iteration 2 (`loopdb show 42 --tick 5`)``.
fn where_to_find(found: &FoundAt) -> String {
    let iteration = found.iteration.map(|it| format!(", in iteration {it}"));
    let show = phrases::command_for("show", &found.issue, None);
    format!(
        "{} (`{show} --tick {}`)",
        iteration.unwrap_or_default(),
        found.tick
    )
}

/// Returns `reason ID: KIND at PATH:LINE`. It is never wrapped, so that an editor can follow the place.
pub fn title(open: &OpenReason, screen: Screen) -> String {
    let tone = match open.accepted {
        Some(_) => Tone::Faint,
        None => verdict::tone(open.reason.verdict),
    };
    let label = screen.paint(tone, format_args!("reason {}:", harmless(&open.id)));
    let kind = screen.paint(Tone::Strong, harmless(open.reason.kind.as_str()));
    match open.reason.path_and_line() {
        Some((path, line)) => format!("{label} {kind} at {}:{line}", harmless(path)),
        None => format!("{label} {kind}"),
    }
}

/// Returns a reason's title and its sentence as one harmless line, for a hint or a note.
pub fn heading(open: &OpenReason) -> String {
    let title = title(open, Screen::PLAIN);
    format!("{title}: {}", sentence(&open.reason, &[]))
}

/// Returns a reason's sentence, harmless, for an output that also shows its place and the `shown_lines` of its diff.
///
/// The stored sentence must make sense alone, so it names the place and quotes a line. Here those are left out.
pub fn sentence(reason: &Reason, shown_lines: &[String]) -> String {
    let mut sentence = harmless(&reason.detail);
    let Some((path, line)) = reason.path_and_line() else {
        return sentence;
    };
    let path = harmless(path);
    let place = format!("{path}:{line}");
    if let Some(rest) = sentence.strip_prefix(&format!("{place} ")) {
        return format!("this line {rest}");
    }
    if let Some(clause) = clause_that_quotes(&sentence, &place, shown_lines) {
        sentence = sentence.replacen(clause, "", 1);
    }
    let sentence = without_the_place_of_its_subject(&sentence, &path).unwrap_or(sentence);
    without_places_that_names_repeat(&sentence)
}

/// Turns `a.py::test_total (a.py:4)` into `a.py::test_total`. A name of several words stands in quotes.
fn without_places_that_names_repeat(sentence: &str) -> String {
    let mut pieces = sentence.split(" (");
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = match out.strip_suffix('"') {
            Some(quoted) => quoted.rsplit('"').next(),
            None => out.rsplit(' ').next(),
        };
        let is_repeated = |(place, _): &(&str, &str)| {
            let (path, line) = place.rsplit_once(':').unwrap_or_default();
            line.parse::<usize>().is_ok() && name.is_some_and(|name| name.contains(path))
        };
        match piece.split_once(')').filter(is_repeated) {
            Some((_, rest)) => out += rest,
            None => out += &format!(" ({piece}"),
        }
    }
    out
}

/// Finds a clause such as ``; a.py:3 now reads `x = 1` ``, if its quote stands in one of the `shown_lines`.
fn clause_that_quotes<'a>(
    sentence: &'a str,
    place: &str,
    shown_lines: &[String],
) -> Option<&'a str> {
    let rest = &sentence[sentence.find(&format!("; {place} "))?..];
    let quote = *source_quotes(rest).first()?;
    let in_backticks = format!("`{quote}`");
    let (lead, after) = rest.split_once(&in_backticks)?;
    let is_one_whole_clause =
        lead.matches("; ").count() == 1 && (after.is_empty() || after.starts_with("; "));
    let quoted_text = quote.trim_matches(|c| ELLIPSIS.contains(c));
    let is_shown = shown_lines.iter().any(|line| line.contains(quoted_text));
    (is_one_whole_clause && is_shown).then(|| &rest[..rest.len() - after.len()])
}

/// Turns `the test test_total (a.py:4) was changed` into `the test test_total was changed`, if `path` is `a.py`.
fn without_the_place_of_its_subject(sentence: &str, path: &str) -> Option<String> {
    let (subject, rest) = sentence.split_once(&format!(" ({path}:"))?;
    let (line, rest) = rest.split_once(')')?;
    let name = subject.strip_prefix("the test ").unwrap_or(subject);
    let is_the_subjects = !name.contains(' ') && line.parse::<usize>().is_ok();
    is_the_subjects.then(|| format!("{subject}{rest}"))
}

/// Returns the colour of one of the [`diff_lines`].
pub fn tone_of(line: &str) -> Tone {
    match line.chars().next() {
        Some('-') => Tone::Bad,
        Some('+') => Tone::Good,
        _ => Tone::Faint,
    }
}

/// Returns the line that stands for the reasons of one kind that a summary leaves out.
pub fn left_out(kind: ReasonKind, more: usize) -> String {
    harmless(&format!(
        "{kind}: and {more} more of this kind, which --json lists"
    ))
}

/// Chooses the reasons that a summary shows, and counts how many of each kind it leaves out.
pub fn some_of_each_kind<'a>(
    reasons: impl IntoIterator<Item = &'a OpenReason>,
) -> (Vec<&'a OpenReason>, BTreeMap<ReasonKind, usize>) {
    let (mut shown, mut left_out) = (Vec::<&OpenReason>::new(), BTreeMap::new());
    for open in reasons {
        let kind = open.reason.kind;
        if shown.iter().filter(|it| it.reason.kind == kind).count() < MAX_SHOWN_OF_A_KIND {
            shown.push(open);
        } else {
            *left_out.entry(kind).or_default() += 1;
        }
    }
    (shown, left_out)
}

/// Returns true for an accepted reason that another issue's work left. It is no news to a reader of `run`.
pub fn was_settled_for_another_issue(open: &OpenReason, run: &Run) -> bool {
    let found = open.found_earlier.as_ref();
    open.accepted.is_some() && found.is_some_and(|found| found.issue != run.head.issue)
}

/// Says who accepted the reason and why, as one harmless line.
pub fn acceptance(open: &OpenReason) -> Option<String> {
    let accepted = open.accepted.as_ref()?;
    Some(harmless(&format!(
        "accepted by {}: {}",
        accepted.by, accepted.why
    )))
}

/// Returns the lines that were removed and added, each harmless and beginning with `-` or `+`. A last line counts
/// those that are left out.
pub fn diff_lines(place: &Place) -> Vec<String> {
    let lines = whole_diff_lines(place, MAX_LINES_OF_A_SIDE);
    lines.iter().map(|line| fit(line, MAX_COLUMNS)).collect()
}

/// Is like [`diff_lines`], but gives up to `most_of_a_side` removed lines and as many added ones, and cuts none.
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

#[cfg(test)]
mod tests {
    use super::*;

    fn beside(detail: &str, shown_line: &str) -> String {
        let reason = Reason::new(ReasonKind::TestsWeakened, detail).at(Place::in_file("a.py", 5));
        sentence(&reason, &[shown_line.to_owned()])
    }

    #[test]
    fn a_sentence_does_not_repeat_the_place_and_the_line_that_are_shown() {
        let detail = "the test test_a (a.py:4) checks less; a.py:5 now reads `f(); g()`; a merge brought this in";
        assert_eq!(
            beside(detail, "+ f(); g()"),
            "the test test_a checks less; a merge brought this in"
        );
    }

    #[test]
    fn a_name_that_holds_its_path_needs_no_place() {
        for name in ["t/b.py::test_b", "\"t/b.py::test_b[x y]\""] {
            let detail = format!("the test {name} (t/b.py:8) was changed");
            assert_eq!(beside(&detail, ""), format!("the test {name} was changed"));
        }
    }

    #[test]
    fn a_sentence_keeps_whatever_is_not_shown_beside_it() {
        for detail in [
            "test_a checks less; a.py:5 now reads `other()`",
            "test_a (b.py:4) checks less; b.py:5 now reads `f()`",
            "f only returns what a test expects (a.py:9)",
            "f is new; a.py:5 answers `f()` where a test asks",
            "f is new; a.py:5 needs a test; try `f()`",
        ] {
            assert_eq!(beside(detail, "+ f()"), detail);
        }
    }
}
