//! Acceptances as text and as JSON, and what `loopdb accept` asks and answers.

use serde_json::{Value, json};

use super::style::{Screen, Tone, harmless};
use super::{finding, phrases};
use crate::model::audit::open::{Accepted, OpenReason};
use crate::model::ledger::accepted_reason::{AcceptedReason, StoredAcceptance};
use crate::model::text::count;

/// A person who is asked about a reason sees this many of the lines that were removed, and of those that were added.
const LINES_OF_A_SIDE: usize = 60;

/// What `loopdb accept` did.
pub struct AcceptAnswer<'a> {
    pub issue: &'a str,
    pub recorded: &'a [StoredAcceptance],
    /// The reasons of those acceptances, with the quotes that the ledger leaves out.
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
        if let Some(first) = self.recorded.first() {
            let sentence = format!(
                "{} {}, at tick {} of issue {}:",
                screen.paint(Tone::Good, "Accepted"),
                count(self.recorded.len(), "reason"),
                first.tick,
                harmless(self.issue)
            );
            screen.wrap(&mut out, "", "  ", &sentence);
        }
        for (acceptance, open) in self.recorded.iter().zip(&self.accepted_now) {
            let in_full = AcceptedReason {
                detail: open.reason.detail.clone(),
                ..acceptance.reason.clone()
            };
            write(&mut out, screen, "  ", &in_full);
        }
        if !self.accepted_before.is_empty() {
            out.push_str("You had already accepted:\n");
        }
        for reason in &self.accepted_before {
            screen.wrap(&mut out, "  ", "      ", &finding::heading(reason));
        }
        if self.still_open.is_empty() {
            out.push_str("No reason is open.\n");
        } else {
            out.push_str(&(screen.paint(Tone::Caution, "Still open:") + "\n"));
        }
        for reason in &self.still_open {
            screen.wrap(&mut out, "  ", "      ", &finding::heading(reason));
        }
        out
    }
}

/// One reason with its lines, for a person to decide on. The lines are wrapped and never cut, since what is accepted
/// may stand at the end of one.
pub fn question(
    screen: Screen,
    (number, of): (usize, usize),
    reason: &OpenReason,
    accepted_elsewhere: Option<&Accepted>,
) -> String {
    let title = format!("Reason {number} of {of} ({})", reason.reason.verdict);
    let mut out = format!("\n{}\n", screen.paint(Tone::Strong, title));
    screen.wrap(&mut out, "", "    ", &finding::heading(reason));
    let place = reason.reason.place.as_ref();
    let lines = place.map(|place| finding::whole_diff_lines(place, LINES_OF_A_SIDE));
    if lines.is_none() && reason.reason.path_and_line().is_some() {
        let missing = "(git does not have its lines here)";
        out.push_str(&format!("    {}\n", screen.paint(Tone::Faint, missing)));
    }
    for line in lines.into_iter().flatten() {
        let painted = screen.paint(finding::tone_of(&line), &line);
        screen.wrap(&mut out, "    ", "      ", &painted);
    }
    if let Some(Accepted { by, why, .. }) = accepted_elsewhere {
        let sentence = format!("accepted in another store by {by}: {why}");
        screen.wrap(&mut out, "    ", "    ", &harmless(&sentence));
    }
    out
}

/// Adds the reason that was accepted, and under it who accepted it and why.
pub fn write(out: &mut String, screen: Screen, indent: &str, accepted: &AcceptedReason) {
    let AcceptedReason {
        finding_id,
        kind,
        detail,
        by,
        why,
        ..
    } = accepted;
    let deeper = format!("{indent}    ");
    let heading = harmless(&format!("{kind}: {detail} [{finding_id}]"));
    screen.wrap(out, indent, &deeper, &heading);
    let explanation = harmless(&format!("accepted by {by}: {why}"));
    screen.wrap(out, &deeper, &deeper, &explanation);
}

/// Adds an issue's acceptances, step by step, as entries of its timeline.
pub fn write_steps(out: &mut String, screen: Screen, acceptances: &[StoredAcceptance]) {
    for step in acceptances.chunk_by(|one, next| one.tick == next.tick) {
        let origin = if step[0].was_made_here {
            ""
        } else {
            ", in another store"
        };
        let when = format!("{} UTC{origin}", harmless(&phrases::minute(&step[0].at)));
        out.push_str(&format!(
            "\n{} tick {}  {}  {}\n",
            screen.paint(Tone::Faint, '○'),
            step[0].tick,
            screen.paint(Tone::Strong, format!("step {}", harmless(&step[0].step))),
            screen.paint(Tone::Faint, when)
        ));
        for acceptance in step {
            write(out, screen, "  ", &acceptance.reason);
        }
    }
}

/// One accepted reason of a step that was recorded `at` that time.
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

/// With what only this store knows of each: its step's number, and whether it was made here.
pub fn list_json(acceptances: &[StoredAcceptance]) -> Vec<Value> {
    let with_its_place = |stored: &StoredAcceptance| {
        let mut object = json(&stored.reason, Some(&stored.at));
        object["tick"] = stored.tick.into();
        object["made_here"] = stored.was_made_here.into();
        object
    };
    acceptances.iter().map(with_its_place).collect()
}
