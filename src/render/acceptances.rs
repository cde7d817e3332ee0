//! Acceptances as text and as JSON, and what `loopdb accept` asks and answers.

use serde_json::{Value, json};

use super::finding::{self, ToldReasons};
use super::style::{Screen, Tone, harmless};
use super::{next_step, phrases};
use crate::model::findings::open::{Accepted, OpenReason};
use crate::model::ledger::accepted_reason::{AcceptedReason, StoredAcceptance};
use crate::model::text::count;

/// A person who is asked about a reason sees this many of the lines that were removed, and of those that were added.
const LINES_OF_A_SIDE: usize = 60;

/// What `loopdb accept` did.
pub struct AcceptAnswer<'a> {
    pub issue: &'a str,
    /// The label that was given with `--run-id`.
    pub run_label: Option<&'a str>,
    pub recorded: &'a [StoredAcceptance],
    /// The reasons of those acceptances.
    pub accepted_now: Vec<&'a OpenReason>,
    /// The reasons that were named, but that the same person had accepted already.
    pub accepted_before: Vec<&'a OpenReason>,
    pub still_open: Vec<&'a OpenReason>,
}

impl AcceptAnswer<'_> {
    pub fn json(&self) -> Value {
        json!({
            "issue": self.issue,
            "acceptances": list_json(self.recorded),
            "open": self.still_open,
        })
    }

    pub fn text(&self, screen: Screen) -> String {
        let mut out = String::new();
        screen.wrap(&mut out, "", "", &self.headline(screen));
        for reason in &self.accepted_now {
            out += &format!("  accepted {}\n", finding::title(reason, Screen::PLAIN));
        }
        for reason in &self.accepted_before {
            let title = finding::title(reason, Screen::PLAIN);
            out += &format!("  you had already accepted {title}\n");
        }
        let still_open = || self.still_open.iter().copied();
        out += &finding::paragraphs(still_open(), screen);
        let command = |name| phrases::command_for(name, self.issue, self.run_label);
        let next = if self.still_open.is_empty() {
            next_step::merge_gate(&(command("verify") + " --require-sound"))
        } else {
            next_step::to_accept_with(command("accept"), still_open())
        };
        out + &next_step::text(screen, &[next])
    }

    fn headline(&self, screen: Screen) -> String {
        let accepted = match self.recorded.first() {
            Some(first) => format!(
                "Accepted {} as {}.",
                count(self.recorded.len(), "reason"),
                harmless(&first.reason.by)
            ),
            None => "Nothing new was accepted.".to_owned(),
        };
        let (tone, open) = match self.still_open.len() {
            0 => (Tone::Good, "No reason is open.".to_owned()),
            1 => (Tone::Caution, "1 reason is still open.".to_owned()),
            many => (Tone::Caution, format!("{many} reasons are still open.")),
        };
        format!("{accepted} {}", screen.paint(tone, open))
    }
}

/// Shows one reason with its lines, for a person to decide on. The lines are wrapped and never cut, since what is
/// accepted may stand at the end of one.
pub fn question(
    screen: Screen,
    (number, of): (usize, usize),
    open: &OpenReason,
    accepted_elsewhere: Option<&Accepted>,
) -> String {
    let reason = &open.reason;
    let progress = format!("Reason {number} of {of} ({})", reason.verdict);
    let progress = screen.paint(Tone::Strong, progress);
    let mut out = format!("\n{progress}\n{}\n", finding::title(open, screen));
    let places = reason.place.iter();
    let lines = places.flat_map(|place| finding::whole_diff_lines(place, LINES_OF_A_SIDE));
    let lines: Vec<String> = lines.collect();
    screen.wrap(&mut out, "  ", "  ", &finding::sentence(reason, &lines));
    if reason.place.is_none() && reason.path_and_line().is_some() {
        let missing = "(git does not have its lines here)";
        out.push_str(&format!("    {}\n", screen.paint(Tone::Faint, missing)));
    }
    for line in &lines {
        let painted = screen.paint(finding::tone_of(line), line);
        screen.wrap(&mut out, "    ", "      ", &painted);
    }
    if let Some(Accepted { by, why, .. }) = accepted_elsewhere {
        let sentence = format!("accepted elsewhere by {by}: {why}");
        screen.wrap(&mut out, "  ", "  ", &harmless(&sentence));
    }
    out
}

/// Adds the reason that was accepted, and under it who accepted it and why.
pub fn write(
    out: &mut String,
    screen: Screen,
    indent: &str,
    accepted: &AcceptedReason,
    told: &mut ToldReasons,
) {
    let AcceptedReason {
        finding_id,
        kind,
        detail,
        by,
        why,
        ..
    } = accepted;
    let deeper = format!("{indent}  ");
    let place = accepted.path.as_ref().zip(accepted.line);
    let place = place.map(|(path, line)| format!(" at {path}:{line}"));
    let title = format!("reason {finding_id}: {kind}{}", place.unwrap_or_default());
    out.push_str(&format!("{indent}{}\n", harmless(&title)));
    if told.is_new(finding_id, detail) {
        screen.wrap(out, &deeper, &deeper, &harmless(detail));
    }
    let explanation = harmless(&format!("accepted by {by}: {why}"));
    screen.wrap(out, &deeper, &deeper, &explanation);
}

/// Adds an issue's acceptances, step by step, as entries of its timeline.
pub fn write_steps(
    out: &mut String,
    screen: Screen,
    acceptances: &[StoredAcceptance],
    told: &mut ToldReasons,
) {
    for of_one_step in acceptances.chunk_by(|one, next| one.tick == next.tick) {
        let first = &of_one_step[0];
        let origin = if first.was_made_here {
            ""
        } else {
            ", made elsewhere"
        };
        let when = format!("{} UTC{origin}", harmless(&phrases::minute(&first.at)));
        out.push_str(&format!(
            "\n{} tick {}  {}  {}\n",
            screen.paint(Tone::Faint, '○'),
            first.tick,
            screen.paint(Tone::Strong, harmless(&first.step)),
            screen.paint(Tone::Faint, when)
        ));
        for acceptance in of_one_step {
            write(out, screen, "  ", &acceptance.reason, told);
        }
    }
}

/// Returns one accepted reason as JSON. `at` is the time of its step.
pub fn json(accepted: &AcceptedReason, at: Option<&str>) -> Value {
    json!({
        "id": accepted.finding_id,
        "kind": accepted.kind,
        "detail": accepted.detail,
        "path": accepted.path,
        "line": accepted.line,
        "tree": accepted.tree,
        "by": accepted.by,
        "why": accepted.why,
        "at": at,
    })
}

/// Returns acceptances as JSON, each with what only this store knows: its step's number, and whether it was made here.
pub fn list_json(acceptances: &[StoredAcceptance]) -> Vec<Value> {
    let with_local_facts = |stored: &StoredAcceptance| {
        let mut object = json(&stored.reason, Some(&stored.at));
        object["tick"] = stored.tick.into();
        object["made_here"] = stored.was_made_here.into();
        object
    };
    acceptances.iter().map(with_local_facts).collect()
}
