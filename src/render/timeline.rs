//! One tick as an entry of a timeline. `history`, `show` and `record` all draw it so.

use textwrap::core::display_width;

use super::style::{Screen, Tone, fit, harmless};
use super::{acceptances, finding, phrases, verdict};
use crate::model::audit::open::OpenReason;
use crate::model::audit::standing;
use crate::model::audit::verdict::Audit;
use crate::model::gates::gate::{Gate, GateVerdict};
use crate::model::gates::test_case::Mark;
use crate::model::ledger::decision::Status;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::model::signals::Signal;
use crate::model::text::{short_commit, some_of};

const MAX_GATES_SHOWN: usize = 40;
const GATE_COLUMNS: usize = 32;
const MAX_NAMES_SHOWN: usize = 6;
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

/// A sign goes with each colour, so that colour is never the only cue.
fn marking(gate: &Gate) -> (Tone, char) {
    match gate.verdict() {
        GateVerdict::Passed => (Tone::Good, '✓'),
        GateVerdict::Failed if gate.blocking() => (Tone::Bad, '✗'),
        GateVerdict::Failed => (Tone::Caution, '✗'),
        GateVerdict::Deferred | GateVerdict::Skipped => (Tone::Faint, '·'),
    }
}

/// A gate's verdict as a sign and a word.
pub fn verdict(screen: Screen, gate: &Gate) -> String {
    let (tone, sign) = marking(gate);
    screen.paint(
        tone,
        format_args!(
            "{sign} {} {}",
            fit(&gate.id, GATE_COLUMNS),
            phrases::verdict(gate)
        ),
    )
}

/// Adds a line under an entry if earlier work has left some of the `open` reasons, and nobody has accepted them.
pub fn write_earlier_reasons(out: &mut String, screen: Screen, open: &[OpenReason]) {
    const MAX_REASONS_NAMED: usize = 3;
    let earlier = standing::unaccepted(open).filter(|it| it.found_earlier.is_some());
    let Some(worst) = earlier.clone().map(|it| it.reason.verdict).max() else {
        return;
    };
    let names: Vec<String> = earlier
        .map(|it| format!("{} [{}]", it.reason.kind, it.id))
        .collect();
    let label = screen.paint(verdict::tone(worst), "still open:");
    let text = format!(
        "the merge gate fails on earlier work: {}",
        some_of(names, MAX_REASONS_NAMED)
    );
    screen.wrap(out, &format!("  {label} "), "    ", &harmless(&text));
}

impl TimelineEntry<'_> {
    pub fn write(&self, out: &mut String) {
        let (screen, facts) = (self.screen, &self.tick.facts);
        let rail = if self.continues {
            screen.paint(Tone::Faint, "│ ")
        } else {
            "  ".to_owned()
        };
        self.write_heading(out);
        if let Some(git) = &facts.git {
            let changes = phrases::changes(git)
                .map(|changes| format!("  ({changes})"))
                .unwrap_or_default();
            let subject = fit(&git.subject, screen.width.saturating_sub(2 + changes.len()));
            out.push_str(&format!(
                "{rail}{subject}{}\n",
                screen.paint(Tone::Faint, changes)
            ));
        }
        self.write_gates(out, &rail);
        let mut line =
            |tone, label: &str, text: &str| self.write_line(out, &rail, (tone, label), text);
        let handed_over = |name: &&String| {
            self.before
                .and_then(|tick| tick.implementer.as_ref())
                .is_some_and(|was| was != *name)
        };
        if let Some(implementer) = facts.implementer.as_ref().filter(handed_over) {
            line(Tone::Faint, "taken over by:", &fit(implementer, 40));
        }
        for (tone, label, mark) in [
            (Tone::Good, "fixed:", Mark::Fixed),
            (Tone::Bad, "broke:", Mark::Broke),
        ] {
            let names = phrases::turned(facts, self.before, mark);
            if !names.is_empty() {
                line(tone, label, &some_of(names, MAX_NAMES_SHOWN));
            }
        }
        for test in facts
            .gates
            .iter()
            .flat_map(Gate::tests_with_unknown_marks)
            .take(MAX_NAMES_SHOWN)
        {
            line(
                Tone::Caution,
                &format!("{}:", test.mark),
                &fit(&test.name, 120),
            );
        }
        for Signal {
            kind,
            level,
            detail,
            ..
        } in &facts.signals
        {
            line(
                if level.is_warning() {
                    Tone::Caution
                } else {
                    Tone::Faint
                },
                &format!("{level} {kind}:"),
                detail,
            );
        }
        if let Some(words) = &facts.blocked {
            line(
                Tone::Caution,
                "blocked:",
                &format!("the agent says: {words}"),
            );
        }
        for accepted in &facts.acceptances {
            acceptances::write(out, screen, &rail, accepted);
        }
        if let Some(audit) = facts.audit().as_deref().or(facts.refused_audit()) {
            self.write_audit(out, &rail, audit);
        }
        let usage = facts.usage.as_ref();
        if let Some(spent) = usage.and_then(|usage| phrases::spending(&usage.spent)) {
            self.write_line(out, &rail, (Tone::Faint, "spent:"), &spent);
        }
    }

    /// Adds `text` after a coloured label, wrapped beside the `rail`.
    fn write_line(&self, out: &mut String, rail: &str, (tone, label): (Tone, &str), text: &str) {
        let first = format!("{rail}{} ", self.screen.paint(tone, label));
        self.screen
            .wrap(out, &first, &format!("{rail}  "), &harmless(text));
    }

    /// The verdict, each reason with its id, lines and acceptance, and the notes.
    fn write_audit(&self, out: &mut String, rail: &str, audit: &Audit) {
        let facts = &self.tick.facts;
        let label = format!("{}:", audit.verdict);
        let meaning = verdict::meaning(audit, harmless);
        self.write_line(out, rail, (verdict::tone(audit.verdict), &label), &meaning);
        let with_its_id = |reason| OpenReason::of(reason, facts.tree(), &self.tick.accepted);
        let reasons: Vec<OpenReason> = audit.reasons.iter().map(with_its_id).collect();
        let (shown, left_out) = finding::some_of_each_kind(&reasons);
        for open in shown {
            let (reason, label) = (&open.reason, format!("{}:", open.reason.kind));
            let repeats_a_signal = facts.signals.iter().any(|it| it.detail == reason.detail);
            let detail = if repeats_a_signal {
                "see above"
            } else {
                &reason.detail
            };
            let text = format!("{detail} [{}]", open.id);
            self.write_line(out, rail, (verdict::tone(reason.verdict), &label), &text);
            let indent = format!("{rail}    ");
            out.push_str(&finding::lines_and_acceptance(open, self.screen, &indent));
        }
        for (kind, more) in left_out {
            let label = format!("{kind}:");
            self.write_line(out, rail, (Tone::Faint, &label), &finding::left_out(more));
        }
        for note in &audit.notes {
            self.write_line(out, rail, (Tone::Faint, "note:"), &note.detail);
        }
    }

    /// On one line if they fit; else a line for each verdict, the worst first.
    fn write_gates(&self, out: &mut String, rail: &str) {
        let (screen, gates) = (self.screen, &self.tick.facts.gates);
        let row = gates
            .iter()
            .take(MAX_GATES_SHOWN)
            .map(|gate| verdict(screen, gate))
            .collect::<Vec<_>>()
            .join("   ");
        if display_width(rail) + display_width(&row) <= screen.width {
            if !gates.is_empty() {
                out.push_str(&format!("{rail}{row}\n"));
            }
            return;
        }
        let mut groups: Vec<(&Gate, String, Vec<String>)> = Vec::new();
        for gate in phrases::worst_first(gates) {
            // Past so many lines, gates are grouped without the counts of their tests.
            let label = if groups.len() < MAX_GATES_SHOWN {
                phrases::verdict(gate)
            } else {
                gate.verdict().to_string()
            };
            let id = fit(&gate.id, GATE_COLUMNS);
            match groups
                .iter_mut()
                .find(|(first, known, _)| *known == label && first.blocking() == gate.blocking())
            {
                Some((_, _, ids)) => ids.push(id),
                None => groups.push((gate, label, vec![id])),
            }
        }
        for (first, label, ids) in groups {
            let (tone, sign) = marking(first);
            let label = screen.paint(tone, format_args!("{sign} {label}:"));
            screen.wrap(
                out,
                &format!("{rail}{label} "),
                &format!("{rail}  "),
                &some_of(ids, MAX_GATES_SHOWN),
            );
        }
    }

    fn write_heading(&self, out: &mut String) {
        let (screen, facts) = (self.screen, &self.tick.facts);
        let what = match (facts.iteration, self.policy.budget()) {
            (Some(iteration), Some(budget)) => format!("iteration {iteration}/{budget}"),
            _ => fit(&facts.label(), 28),
        };
        let commit = facts
            .commit
            .as_deref()
            .map(|commit| harmless(short_commit(commit)));
        let commit = match commit {
            Some(commit) => commit,
            None if facts.is_an_acceptance() => String::new(),
            None => "no commit".to_owned(),
        };
        let (tone, dot) = if facts.iteration.is_some() {
            (status_tone(facts.status), '●')
        } else {
            (Tone::Faint, '○')
        };
        let status = facts
            .status
            .map(|status| format!("  {}", screen.paint(tone, status)))
            .unwrap_or_default();
        let what = screen.paint(Tone::Strong, what);
        let left = format!(
            "{} tick {}  {what}  {commit}{status}",
            screen.paint(tone, dot),
            self.tick.number
        );
        let room = screen
            .width
            .checked_sub(display_width(&left) + TIME_COLUMNS)
            .filter(|&room| room > 0);
        let time = facts.recorded_at.as_deref().zip(room).map(|(stamp, room)| {
            format!(
                "{:room$}{}",
                "",
                screen.paint(Tone::Faint, harmless(&phrases::minute(stamp)))
            )
        });
        out.push_str(&format!("{left}{}\n", time.unwrap_or_default()));
    }
}
