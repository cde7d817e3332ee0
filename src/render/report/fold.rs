//! A gate's output, which unfolds.

use super::badge::{Badge, Look, has_failed_tests};
use super::{dotted, line};
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::Mark;
use crate::model::ledger::run::Run;
use crate::model::queries::report::TickReport;
use crate::model::text::some_of;
use crate::render::phrases;
use crate::render::style::harmless_lines;

/// One gate of one tick, with what it printed.
pub struct Fold {
    pub anchor: String,
    pub gate: String,
    pub badge: Badge,
    pub measures: String,
    pub command: Option<String>,
    pub text: String,
    /// What is missing from `text`, and why.
    pub missing: Option<String>,
}

/// Whether the gate printed or found anything, kept or not.
pub fn has_output(gate: &Gate) -> bool {
    gate.output_sha256.is_some() || has_failed_tests(gate)
}

pub fn anchor(tick_report: &TickReport, place: usize) -> String {
    format!(
        "output-{}-{place}",
        tick_report.tick.row.map_or(0, |row| row.0)
    )
}

impl Fold {
    /// The gate at `place` in the tick, with at most `room` bytes of its output.
    pub fn new(run: &Run, tick_report: &TickReport, place: usize, room: usize) -> Self {
        let gate = &tick_report.tick.facts.gates[place];
        let is_only_in_its_log = gate.observed && gate.ok && !has_output(gate);
        let (text, missing) = match tick_report
            .transcripts
            .as_ref()
            .and_then(|all| all.get(place))
        {
            _ if is_only_in_its_log => {
                let show = phrases::show_tick(run, tick_report.tick.number);
                (
                    String::new(),
                    Some(format!(
                        "The output of a gate that passed is not quoted. To find its log: {show}"
                    )),
                )
            }
            _ if !has_output(gate) => (String::new(), Some("It left no output.".to_owned())),
            Some(transcript) => {
                let rest = format!(
                    "Cut to fit. See all: {}",
                    phrases::show_tick(run, tick_report.tick.number)
                );
                (
                    transcript.within(room),
                    (transcript.bytes() > room).then_some(rest),
                )
            }
            None => {
                let failed = some_of(
                    gate.tests_marked(Mark::is_failure).map(|test| test.shown()),
                    10,
                );
                let text = if failed.is_empty() {
                    failed
                } else {
                    format!("failed: {failed}")
                };
                (
                    text,
                    Some("Its output was pruned, or not fetched. The result, counts and hash remain.".to_owned()),
                )
            }
        };
        Self {
            anchor: anchor(tick_report, place),
            gate: if gate.is_the_audit_gate() {
                "verdict".to_owned()
            } else {
                line(&gate.id, 60)
            },
            badge: Look::of_gate(gate).says(phrases::gate_result(gate)),
            measures: dotted([
                gate.exit_code
                    .filter(|&code| code != 0)
                    .map(|code| format!("exit status {code}")),
                gate.duration_ms.map(phrases::duration),
                (!has_output(gate) && !is_only_in_its_log).then(|| "no output".to_owned()),
                (tick_report.transcripts.is_none() && has_output(gate))
                    .then(|| "output pruned".to_owned()),
            ]),
            command: gate.command.as_deref().map(|command| line(command, 300)),
            text: harmless_lines(text.trim_end())
                .collect::<Vec<_>>()
                .join("\n"),
            missing,
        }
    }
}
