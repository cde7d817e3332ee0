//! One tick as an entry of a timeline, as `history` and `show` draw it.

use textwrap::core::display_width;

use super::finding::ToldReasons;
use super::style::{Screen, Tone, fit, harmless};
use super::tick_details::TickDetails;
use super::{acceptances, phrases, verdict};
use crate::model::audit::standing;
use crate::model::findings::open::OpenReason;
use crate::model::ledger::decision::Status;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::model::text::{short_commit, some_of};

/// The width of `2026-01-31 09:30`.
const TIME_COLUMNS: usize = 16;

pub struct TimelineEntry<'a> {
    pub screen: Screen,
    pub policy: &'a Policy,
    pub tick: &'a StoredTick,
    /// The tick to compare with.
    pub before: Option<&'a Tick>,
    /// Whether the line down the left goes on to another entry.
    pub continues: bool,
}

pub fn status_tone(status: Option<Status>) -> Tone {
    match status {
        Some(Status::Done) => Tone::Good,
        Some(Status::Continue | Status::Other(_)) | None => Tone::Caution,
        Some(Status::BudgetExhausted | Status::Unconfigured) => Tone::Bad,
    }
}

/// Adds a line under an entry if earlier work has left some of the `open` reasons, and nobody has accepted them.
pub fn write_earlier_reasons(out: &mut String, screen: Screen, open: &[OpenReason]) {
    const MAX_REASONS_NAMED: usize = 3;
    let earlier = standing::unaccepted(open).filter(|it| it.found_earlier.is_some());
    let Some(worst) = earlier.clone().map(|it| it.reason.verdict).max() else {
        return;
    };
    let names = earlier.map(|it| format!("reason {} ({})", it.id, it.reason.kind));
    let label = screen.paint(verdict::tone(worst), "still open from earlier work:");
    let names = harmless(&some_of(names, MAX_REASONS_NAMED));
    screen.wrap(out, &format!("  {label} "), "    ", &names);
}

impl TimelineEntry<'_> {
    pub fn write(&self, out: &mut String, told: &mut ToldReasons) {
        let (screen, facts) = (self.screen, &self.tick.facts);
        let rail = if self.continues {
            screen.paint(Tone::Faint, "│ ")
        } else {
            "  ".to_owned()
        };
        let details = TickDetails {
            screen,
            indent: &rail,
            tick: facts,
            before: self.before,
            follows_the_previous_tick: true,
        };
        self.write_heading(out);
        if let Some(git) = &facts.git {
            let subject = fit(&git.subject, screen.width.saturating_sub(2));
            out.push_str(&format!("{rail}{subject}\n"));
        }
        details.write(out);
        if let Some(implementer) = self.new_implementer() {
            details.write_line(out, Tone::Faint, "taken over by:", &fit(implementer, 40));
        }
        if let Some(words) = &facts.blocked {
            let sentence = format!("the agent says: {words}");
            details.write_line(out, Tone::Caution, "blocked:", &sentence);
        }
        for accepted in &facts.acceptances {
            acceptances::write(out, screen, &rail, accepted, told);
        }
        if let Some(audit) = facts.audit_or_refused() {
            let label = harmless(&format!("{}:", audit.verdict));
            let tone = verdict::tone(audit.verdict);
            details.write_line(out, tone, &label, &verdict::meaning(&audit));
            let with_its_id = |reason| OpenReason::of(reason, facts.tree(), &self.tick.accepted);
            let reasons: Vec<OpenReason> = audit.reasons.iter().map(with_its_id).collect();
            out.extend(told.tell(&reasons, screen, &rail));
        }
    }

    /// Returns the tick's implementer if the tick before had another.
    fn new_implementer(&self) -> Option<&str> {
        let before = self.before?.implementer.as_deref()?;
        let now = self.tick.facts.implementer.as_deref()?;
        (now != before).then_some(now)
    }

    /// Writes a line such as `● tick 2  iteration 2/3  1a2b3c4  done`, with the time at the right if there is room.
    fn write_heading(&self, out: &mut String) {
        let (screen, facts) = (self.screen, &self.tick.facts);
        let what = match (facts.iteration, self.policy.budget()) {
            (Some(iteration), Some(budget)) => format!("iteration {iteration}/{budget}"),
            _ => fit(&phrases::tick_label(facts), 28),
        };
        let commit = match facts.commit.as_deref() {
            Some(commit) => Some(harmless(short_commit(commit))),
            None if facts.is_an_acceptance() => None,
            None => Some("no commit".to_owned()),
        };
        let (tone, dot) = if facts.iteration.is_some() {
            (status_tone(facts.status), '●')
        } else {
            (Tone::Faint, '○')
        };
        let parts = [
            Some(format!(
                "{} tick {}",
                screen.paint(tone, dot),
                self.tick.number
            )),
            Some(screen.paint(Tone::Strong, what)),
            commit,
            phrases::iteration_result(facts).map(|result| screen.paint(tone, result)),
        ];
        let left = parts.into_iter().flatten().collect::<Vec<_>>().join("  ");
        out.push_str(&left);
        let room = screen
            .width
            .saturating_sub(display_width(&left) + TIME_COLUMNS);
        if let Some(stamp) = facts.recorded_at.as_deref().filter(|_| room > 0) {
            let time = screen.paint(Tone::Faint, harmless(&phrases::minute(stamp)));
            out.push_str(&format!("{:room$}{time}", ""));
        }
        out.push('\n');
    }
}
