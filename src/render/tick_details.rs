//! The lines under a tick's heading: its gates, the tests that fail or have turned, its warnings and its cost.

use textwrap::core::display_width;

use super::phrases;
use super::style::{Screen, Tone, fit, harmless};
use crate::model::gates::gate::{Gate, GateVerdict};
use crate::model::gates::test_case::Mark;
use crate::model::ledger::tick::Tick;
use crate::model::signals::{Signal, SignalKind};
use crate::model::text::some_of;

const MAX_GATES_SHOWN: usize = 40;
const GATE_COLUMNS: usize = 32;
const MAX_NAMES_SHOWN: usize = 6;

pub struct TickDetails<'a> {
    pub screen: Screen,
    /// The text before each line.
    pub indent: &'a str,
    pub tick: &'a Tick,
    /// The tick to compare with, to tell which gates were fixed or broken.
    pub before: Option<&'a Tick>,
    /// Whether to say how the commit differs from the previous tick's. The answer of `audit` does not, since it is about
    /// all of the work, and usually follows a rebase or an amend.
    pub follows_the_previous_tick: bool,
}

/// Returns a gate's result as a sign and some words, such as `✓ test passed (3 tests)`.
pub fn gate_result(screen: Screen, gate: &Gate) -> String {
    let (tone, sign) = tone_and_sign(gate);
    let id = fit(&gate.id, GATE_COLUMNS);
    screen.paint(
        tone,
        format_args!("{sign} {id} {}", phrases::gate_result(gate)),
    )
}

/// Each colour has a sign, so that colour is never the only cue.
fn tone_and_sign(gate: &Gate) -> (Tone, char) {
    match gate.verdict() {
        GateVerdict::Passed => (Tone::Good, '✓'),
        GateVerdict::Failed if gate.blocking() => (Tone::Bad, '✗'),
        GateVerdict::Failed => (Tone::Caution, '✗'),
        GateVerdict::Deferred | GateVerdict::Skipped => (Tone::Faint, '·'),
    }
}

/// Gates that have the same result, and so share a line.
struct GateGroup<'a> {
    first: &'a Gate,
    result: String,
    ids: Vec<String>,
}

impl TickDetails<'_> {
    pub fn write(&self, out: &mut String) {
        self.write_gates(out);
        self.write_tests(out);
        if let Some(changes) = self.changes().filter(|_| self.follows_the_previous_tick) {
            self.write_line(out, Tone::Faint, "changed:", &changes);
        }
        for Signal {
            kind,
            level,
            detail,
            ..
        } in self.signals_worth_telling()
        {
            let tone = if level.is_warning() {
                Tone::Caution
            } else {
                Tone::Faint
            };
            self.write_line(out, tone, &format!("{level} {kind}:"), detail);
        }
        let audit = self.tick.audit_or_refused();
        for note in audit.iter().flat_map(|audit| &audit.notes) {
            self.write_line(out, Tone::Faint, "note:", &note.detail);
        }
        let usage = self.tick.usage.as_ref();
        if let Some(spent) = usage.and_then(|usage| phrases::spending(&usage.spent)) {
            self.write_line(out, Tone::Faint, "spent:", &spent);
        }
    }

    /// Adds `text` after a coloured `label`, and wraps it.
    pub fn write_line(&self, out: &mut String, tone: Tone, label: &str, text: &str) {
        let first = format!("{}{} ", self.indent, self.screen.paint(tone, label));
        let rest = format!("{}  ", self.indent);
        self.screen.wrap(out, &first, &rest, &harmless(text));
    }

    /// It is news that an iteration changed nothing, but not that a later check did.
    fn changes(&self) -> Option<String> {
        match self.tick.git.as_ref()?.files.as_deref()? {
            [] => self.tick.iteration.map(|_| "nothing".to_owned()),
            files => Some(phrases::changed_files(files)),
        }
    }

    /// Leaves out the signals that a reason repeats, and the note of no new commit, which `changed:` covers.
    fn signals_worth_telling(&self) -> Vec<&Signal> {
        let audit = self.tick.audit_or_refused();
        let is_repeated = |signal: &Signal| {
            let mut findings = audit.iter().flat_map(|audit| audit.findings());
            findings
                .any(|it| it.kind.as_str() == signal.kind.as_str() && it.detail == signal.detail)
        };
        let is_news = |signal: &Signal| match signal.kind {
            SignalKind::NoNewCommit => false,
            SignalKind::HistoryRewritten | SignalKind::Reverted => self.follows_the_previous_tick,
            _ => !is_repeated(signal),
        };
        self.tick.signals.iter().filter(|it| is_news(it)).collect()
    }

    fn write_tests(&self, out: &mut String) {
        let gates = || self.tick.gates.iter();
        let is_still_failing = |mark: Mark| mark.is_failure() && mark != Mark::Broke;
        let failing = gates().flat_map(|gate| gate.tests_marked(is_still_failing));
        let turned = |mark| phrases::fixed_or_broken(self.tick, self.before, mark);
        for (tone, label, names) in [
            (Tone::Good, "fixed:", turned(Mark::Fixed)),
            (Tone::Bad, "broke:", turned(Mark::Broke)),
            (
                Tone::Bad,
                "failing:",
                failing.map(|it| it.shown()).collect(),
            ),
        ] {
            if !names.is_empty() {
                self.write_line(out, tone, label, &some_of(names, MAX_NAMES_SHOWN));
            }
        }
        let of_a_later_release = gates().flat_map(Gate::tests_with_unknown_marks);
        for test in of_a_later_release.take(MAX_NAMES_SHOWN) {
            let label = format!("{}:", test.mark);
            self.write_line(out, Tone::Caution, &label, &fit(&test.name, 120));
        }
    }

    /// Writes the gates on one line if they fit. Otherwise it writes a line for each result, the worst first.
    fn write_gates(&self, out: &mut String) {
        let (screen, indent) = (self.screen, self.indent);
        let gates = || phrases::users_gates(self.tick);
        let results = gates().take(MAX_GATES_SHOWN);
        let results: Vec<String> = results.map(|gate| gate_result(screen, gate)).collect();
        let row = format!("{indent}{}", results.join("   "));
        if results.is_empty() {
            return;
        }
        if display_width(&row) <= screen.width && gates().count() == results.len() {
            out.push_str(&(row + "\n"));
            return;
        }
        for GateGroup { first, result, ids } in grouped_by_result(phrases::worst_first(gates())) {
            let (tone, sign) = tone_and_sign(first);
            let label = format!("{sign} {result}:");
            self.write_line(out, tone, &label, &some_of(ids, MAX_GATES_SHOWN));
        }
    }
}

fn grouped_by_result(gates: Vec<&Gate>) -> Vec<GateGroup<'_>> {
    let mut groups: Vec<GateGroup> = Vec::new();
    for gate in gates {
        // Once there are many lines, gates are grouped without the counts of their tests.
        let result = if groups.len() < MAX_GATES_SHOWN {
            phrases::gate_result(gate)
        } else {
            gate.verdict().to_string()
        };
        let id = fit(&gate.id, GATE_COLUMNS);
        let is_alike = |group: &&mut GateGroup| {
            group.result == result && group.first.blocking() == gate.blocking()
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.ids.push(id),
            None => groups.push(GateGroup {
                first: gate,
                result,
                ids: vec![id],
            }),
        }
    }
    groups
}
