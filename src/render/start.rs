//! A run's start and its baseline, for a terminal and as JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use super::next_step::{self, NextCommand};
use super::style::{Screen, Tone, fit, harmless, harmless_lines};
use super::{phrases, table};
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::start::Start;
use crate::model::audit::start_record::StartOutput;
use crate::model::ledger::run::Run;
use crate::model::text::short_commit;

const MAX_TESTS_SHOWN: usize = 50;

pub struct StartView {
    pub run: Run,
    /// The start, with what its gates printed. That output is empty once it is pruned.
    pub start: Option<(Start, StartOutput)>,
}

/// Describes a start, as in `1a2b3c4, inherited from run night`. `plain` makes foreign text safe to show.
pub fn described(start: &Start, plain: impl Fn(&str) -> String) -> String {
    let parts = [
        Some(plain(short_commit(&start.commit))),
        start.is_snapshot().then(|| match &start.anchor {
            Some(anchor) => format!(
                "a snapshot of uncommitted work on {}",
                plain(short_commit(anchor))
            ),
            None => "a snapshot before the first commit".to_owned(),
        }),
        start
            .named_as
            .as_deref()
            .map(|typed| format!("named by --base {}", plain(typed))),
        start
            .inherited_from
            .as_deref()
            .map(|run| format!("inherited from run {}", plain(run))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl StartView {
    pub fn json(&self) -> Value {
        let start = self.start.as_ref().map(|(start, output)| {
            let baseline = start.baseline.as_ref().map(|baseline| {
                let gates = baseline.gates.iter().enumerate().map(|(place, gate)| gate_json(gate, output.get(place)));
                json!({"taken_at": baseline.taken_at, "in_scratch": baseline.in_scratch, "gates": gates.collect::<Vec<_>>()})
            });
            json!({
                "commit": start.commit, "snapshot": start.is_snapshot(), "branch": start.branch, "base": start.named_as,
                "inherited_from": start.inherited_from, "audit_rules": start.rules, "baseline": baseline,
            })
        });
        json!({"issue": self.run.head.issue, "run_id": self.run.head.run_id, "policy": self.run.head.policy, "start": start})
    }

    /// Returns the answer of `loopdb start`. `has_gate_flags` is true if the gates were given with `--gate`.
    pub fn announcement(&self, screen: Screen, is_new: bool, has_gate_flags: bool) -> String {
        let baseline = self.start.as_ref().and_then(|(it, _)| it.baseline.as_ref());
        let gates = baseline.map_or(&[][..], |baseline| &baseline.gates);
        let red = gates.iter().filter(|gate| gate.blocks && !gate.ok);
        let red: Vec<&str> = red.map(|gate| gate.id.as_str()).collect();
        let issue = &self.run.head.issue;
        let mut sentences = if is_new {
            format!("Began a run for issue {issue}.")
        } else {
            format!("Issue {issue} already has a run, which goes on.")
        };
        if !gates.is_empty() {
            let result = phrases::gates_failed(&red).unwrap_or("the gates passed".to_owned());
            sentences += &format!(" Before any work, {result}.");
        }
        let mut out = String::new();
        screen.wrap(&mut out, "", "", &harmless(&sentences));
        for gate in gates {
            write_gate(&mut out, screen, gate);
        }

        let mut record = phrases::command_about("record", &self.run);
        if has_gate_flags {
            let commands = gates
                .iter()
                .map(|it| (it.id.as_str(), it.command.as_deref()));
            record += &next_step::gate_flags(commands);
        }
        let words =
            "After each call of the agent, commit its work and record it with the same gates:";
        out + &next_step::text(screen, &[NextCommand::new(words, record)])
    }

    /// Returns the answer of `loopdb show --start`, with what the red gates printed.
    pub fn text(&self, screen: Screen) -> String {
        let mut out = screen.paint(Tone::Strong, phrases::issue_and_run(&self.run)) + "\n\n";
        let Some((start, output)) = &self.start else {
            return out + "The run has no start.\n";
        };
        let baseline = start.baseline.as_ref().map_or(
            "none yet; an audit takes it when it needs it".to_owned(),
            |it| {
                let place = if it.in_scratch {
                    "a scratch checkout"
                } else {
                    "the worktree"
                };
                format!("taken in {place}, {} UTC", phrases::minute(&it.taken_at))
            },
        );
        let rows = [
            ("start", Some(described(start, harmless))),
            ("branch", start.branch.clone()),
            ("baseline", Some(baseline)),
        ];
        let rows = rows
            .into_iter()
            .filter_map(|(name, value)| Some(vec![name.to_owned(), value?]));
        out += &table::table(screen, &[], rows);
        for (place, gate) in start
            .baseline
            .iter()
            .flat_map(|baseline| &baseline.gates)
            .enumerate()
        {
            write_gate(&mut out, screen, gate);
            write_output(&mut out, screen, gate, output.get(place));
        }
        out
    }
}

fn write_gate(out: &mut String, screen: Screen, gate: &GateResult) {
    let (tone, sign) = if gate.ok {
        (Tone::Good, '✓')
    } else {
        (Tone::Bad, '✗')
    };
    let _ = writeln!(
        out,
        "\n{}",
        screen.paint(
            tone,
            format_args!("{sign} {} {}", fit(&gate.id, 32), gate.outcome())
        )
    );
    if let Some(command) = &gate.command {
        let _ = writeln!(out, "  $ {}", harmless(command));
    }
    for test in gate.failed_tests().iter().take(MAX_TESTS_SHOWN) {
        let _ = writeln!(
            out,
            "  {} {}",
            screen.paint(Tone::Bad, "failed"),
            harmless(&test.to_string())
        );
    }
    if let Some(more) = gate
        .failed_tests()
        .len()
        .checked_sub(MAX_TESTS_SHOWN)
        .filter(|&more| more > 0)
    {
        let _ = writeln!(out, "  and {more} more; --json has them");
    }
}

/// Quotes what a gate printed. `output` is None if it was pruned.
fn write_output(out: &mut String, screen: Screen, gate: &GateResult, output: Option<&Vec<String>>) {
    match output {
        Some(parts) => {
            for line in parts
                .iter()
                .flat_map(|part| harmless_lines(part.trim_end()))
            {
                let _ = writeln!(
                    out,
                    "{}",
                    format!("  {}{line}", screen.paint(Tone::Faint, "│ ")).trim_end()
                );
            }
        }
        None if !gate.ok => out.push_str(&format!(
            "  {}\n",
            screen.paint(Tone::Faint, "(its output is not kept here)")
        )),
        _ => {}
    }
}

fn gate_json(gate: &GateResult, output: Option<&Vec<String>>) -> Value {
    let tests = gate
        .tests
        .as_ref()
        .filter(|tests| tests.passed_count.is_some());
    let tests = tests.map(|it| {
        let total = it.ran_count().map(|ran| ran.saturating_add(it.skipped_count.unwrap_or(0)));
        json!({"total": total, "passed": it.passed_count, "failed": it.failed_count, "skipped": it.skipped_count})
    });
    let failed = gate
        .failed_tests()
        .iter()
        .map(|test| json!({"name": test.name, "suite": test.suite}));
    json!({
        "gate": gate.id, "ok": gate.ok, "blocking": gate.blocks && !gate.ok, "command": gate.command,
        "exit_code": gate.exit_code, "timed_out": gate.timed_out, "duration_ms": gate.duration_ms, "tests": tests,
        "failed_tests": failed.collect::<Vec<_>>(), "load_errors": gate.load_errors(), "output": output,
    })
}
