//! One tick with its evidence, for a terminal.

use std::fmt::Write;

use super::finding::ToldReasons;
use super::gate_output::ShownOutput;
use super::style::{Screen, Tone, harmless, harmless_lines};
use super::timeline::{self, TimelineEntry};
use super::{phrases, table, tick_details};
use crate::model::findings::open::OpenReason;
use crate::model::gates::evidence::GateEvidence;
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::Mark;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{FilePlace, Origin, StoredTick, Tick};
use crate::model::patch::changed_file::ChangedFile;

const MAX_FILES_SHOWN: usize = 50;
const MAX_GATES_SHOWN: usize = 100;
const MAX_FAILED_TESTS_SHOWN: usize = 100;
const INDENT: &str = "  ";

/// Returns the answer of `loopdb show`.
///
/// Long lines of output are folded at `fold_at` columns, if given. A pipe gets them whole, for `grep` and `search`.
pub fn text(
    screen: Screen,
    fold_at: Option<usize>,
    run: &Run,
    tick: &StoredTick,
    evidence: Option<&[GateEvidence]>,
    places: &[FilePlace],
    open: &[OpenReason],
) -> String {
    let facts = &tick.facts;
    let mut out = screen.paint(Tone::Strong, phrases::issue_and_run(run)) + "\n\n";
    TimelineEntry {
        screen,
        policy: &run.head.policy,
        tick,
        before: None,
        continues: false,
    }
    .write(&mut out, &mut ToldReasons::default());
    timeline::write_earlier_reasons(&mut out, screen, open);
    out.push('\n');
    if !facts.is_an_acceptance() {
        out.push_str(&table::table(
            screen,
            &[],
            table_of_facts(facts, evidence.is_some()),
        ));
    }
    let _ = writeln!(
        out,
        "{}",
        screen.paint(Tone::Faint, facts.digest.labelled())
    );
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            let _ = writeln!(out, "\n{title}");
            lines.iter().for_each(|line| {
                out.push_str(&(format!("{INDENT}{line}").trim_end().to_owned() + "\n"))
            });
        }
    };
    let changed = facts
        .git
        .as_ref()
        .and_then(|git| git.files.as_deref())
        .unwrap_or_default();
    section(
        &screen.paint(Tone::Strong, "Changes"),
        changed
            .iter()
            .take(MAX_FILES_SHOWN)
            .map(change)
            .chain(more(changed.len(), MAX_FILES_SHOWN))
            .collect(),
    );
    let mut gates: Vec<_> = facts.gates.iter().enumerate().collect();
    gates.retain(|(_, gate)| phrases::is_a_users_gate(facts, gate));
    let gates_left_out = more(gates.len(), MAX_GATES_SHOWN);
    if gates.len() > MAX_GATES_SHOWN {
        gates.sort_by_key(|(_, gate)| (!gate.blocking(), gate.ok));
    }
    for (place, gate) in gates.into_iter().take(MAX_GATES_SHOWN) {
        section(
            &tick_details::gate_result(screen, gate),
            gate_lines(
                screen,
                fold_at,
                gate,
                evidence.and_then(|all| all.get(place)),
            ),
        );
    }
    section(
        &screen.paint(Tone::Strong, "Gates"),
        Vec::from_iter(gates_left_out),
    );
    let why_some_are_missing = places.iter().any(|place| !place.kept).then(|| {
        let words = "A file that is not kept here was pruned, or never sent to this clone.";
        screen.paint(Tone::Faint, words)
    });
    let files = facts
        .files
        .iter()
        .zip(places)
        .take(MAX_FILES_SHOWN)
        .map(|(file, place)| {
            let state = if place.kept { "" } else { ", not kept here" };
            format!(
                "{}  ({}{state})",
                harmless(&place.path.to_string_lossy()),
                phrases::bytes(file.bytes)
            )
        });
    section(
        &screen.paint(Tone::Strong, "Files"),
        files
            .chain(more(facts.files.len(), MAX_FILES_SHOWN))
            .chain(why_some_are_missing)
            .collect(),
    );
    out
}

/// Returns the line that ends a list of `all` items, if not all are `shown`.
fn more(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("and {} more; --json has all", all - shown))
}

/// Returns the rows of the table that says where and by whom the tick was made.
fn table_of_facts(tick: &Tick, evidence_kept: bool) -> Vec<Vec<String>> {
    let (git, usage) = (tick.git.as_ref(), tick.usage.as_ref());
    let gates = phrases::who_ran_the_gates(&[tick.origin].into());
    let output = match tick.origin {
        Origin::Imported => "none, since keel's ledger keeps no gate output",
        _ if evidence_kept => "kept",
        _ => "pruned, or not fetched; the results, counts and hashes remain",
    };
    let what_was_judged = if tick.is_of_a_snapshot() {
        "snapshot"
    } else {
        "commit"
    };
    let rows = [
        (what_was_judged, tick.commit.as_deref().map(str::to_owned)),
        ("author", git.map(|git| git.author.clone())),
        ("branch", git.and_then(|git| git.branch.clone())),
        (
            "worktree",
            git.and_then(|git| git.dirty)
                .map(|dirty| if dirty { "dirty" } else { "clean" }.to_owned()),
        ),
        ("implementer", tick.implementer.clone()),
        ("model", usage.and_then(|usage| usage.model.clone())),
        ("session", usage.and_then(|usage| usage.session_id.clone())),
        ("gates", gates.map(str::to_owned)),
        ("output", Some(output.to_owned())),
        (
            "redactions",
            (tick.redactions > 0).then(|| tick.redactions.to_string()),
        ),
    ];
    rows.into_iter()
        .filter_map(|(name, value)| Some(vec![name.to_owned(), value?]))
        .collect()
}

fn change(file: &ChangedFile) -> String {
    let from = file
        .source
        .as_deref()
        .map(|source| format!("{} → ", harmless(source)))
        .unwrap_or_default();
    let lines = file
        .added
        .zip(file.removed)
        .map_or("binary".to_owned(), |(added, removed)| {
            format!("+{added} -{removed}")
        });
    format!(
        "{:8}  {from}{}  ({lines})",
        file.change,
        harmless(&file.path)
    )
}

fn gate_lines(
    screen: Screen,
    fold_at: Option<usize>,
    gate: &Gate,
    evidence: Option<&GateEvidence>,
) -> Vec<String> {
    let (rail, folded_rail) = (
        screen.paint(Tone::Faint, "│ "),
        screen.paint(Tone::Faint, "┆ "),
    );
    let quoted = |text: &str| {
        let mut lines = String::new();
        for line in harmless_lines(text.trim_end()) {
            match fold_at {
                Some(width) => Screen {
                    width: width - INDENT.len(),
                    ..screen
                }
                .wrap(&mut lines, &rail, &folded_rail, &line),
                None => lines.extend([&rail, &line, "\n"]),
            }
        }
        lines.lines().map(str::to_owned).collect::<Vec<_>>()
    };
    let mut lines: Vec<String> = gate
        .command
        .iter()
        .map(|command| format!("$ {}", harmless(command)))
        .collect();
    let measures = [
        gate.exit_code.map(|code| format!("exit status {code}")),
        gate.duration_ms.map(phrases::duration),
        gate.tests.map(|n| {
            format!(
                "{} passed, {} failed, {} skipped",
                n.passed, n.failed, n.skipped
            )
        }),
    ];
    let measures = measures
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ");
    lines.extend((!measures.is_empty()).then(|| screen.paint(Tone::Faint, measures)));
    let failed = |name: &str| format!("{} {}", screen.paint(Tone::Bad, "failed"), harmless(name));
    let Some(evidence) = evidence else {
        lines.extend(
            gate.tests_marked(Mark::is_failure)
                .map(|test| failed(&test.shown())),
        );
        lines.extend(
            gate.output_sha256
                .map(|_| screen.paint(Tone::Faint, "(its output is not kept here)")),
        );
        return lines;
    };
    let output = ShownOutput::of(evidence);
    lines.extend(output.parts.iter().flat_map(|part| quoted(part)));
    for case in evidence.failed_tests.iter().take(MAX_FAILED_TESTS_SHOWN) {
        lines.push(failed(&case.shown()));
        lines.extend(
            case.message
                .iter()
                .filter(|message| !output.has(message))
                .flat_map(|message| quoted(message)),
        );
    }
    lines.extend(more(evidence.failed_tests.len(), MAX_FAILED_TESTS_SHOWN));
    lines
}
