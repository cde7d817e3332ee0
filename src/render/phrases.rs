//! The words that several views use for one fact.

use std::collections::BTreeSet;

use crate::model::findings::verdict::Verdict;
use crate::model::gates::gate::{AUDIT_GATE, Gate, GateVerdict, NOT_FOUND, OnFail};
use crate::model::gates::test_case::Mark;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{GitFacts, LoopFailure, Origin, Tick};
use crate::model::ledger::usage::{Amounts, usd};
use crate::model::patch::changed_file::ChangedFile;
use crate::model::text::{count, some_of};
use crate::render::style::{fit, harmless};

/// This stands for the status of a run that `loopdb audit` made, with no loop.
pub const AUDITED_BRANCH: &str = "audited branch";

/// Shortens a timestamp to the minute, as in `2026-01-31 09:30`.
pub fn minute(stamp: &str) -> String {
    stamp
        .chars()
        .take(16)
        .map(|c| if c == 'T' { ' ' } else { c })
        .collect()
}

/// Formats a cost that is given in billionths of a dollar. One too small for cents gets more digits, so that it does
/// not look like nothing.
pub fn dollars(nanos: i64) -> String {
    match nanos {
        1..50_000 => "<$0.0001".to_owned(),
        50_000..5_000_000 => format!("${:.4}", usd(nanos)),
        _ => format!("${:.2}", usd(nanos)),
    }
}

pub fn duration(milliseconds: i64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..120_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min", milliseconds / 60_000),
    }
}

pub fn bytes(bytes: i64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        1_048_576..1_073_741_824 => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
        _ => format!("{:.1} GiB", bytes as f64 / 1_073_741_824.0),
    }
}

/// Gives the cost and the tokens as far as they are known, or None if neither is.
pub fn spending(amounts: &Amounts) -> Option<String> {
    let tokens = [
        (amounts.input_tokens, "in"),
        (amounts.cached_tokens, "cached"),
        (amounts.cache_write_tokens, "cache write"),
        (amounts.output_tokens, "out"),
    ];
    let tokens: Vec<_> = tokens
        .iter()
        .filter_map(|(number, kind)| number.map(|n| format!("{n} {kind}")))
        .collect();
    match (amounts.cost_nano_usd.map(dollars), tokens.join(", ")) {
        (cost, tokens) if tokens.is_empty() => cost,
        (cost, tokens) => Some(format!(
            "{}; tokens: {tokens}",
            cost.unwrap_or("cost unknown".to_owned())
        )),
    }
}

pub fn run_spending(run: &Run) -> Option<String> {
    spending_over(
        &run.summary.spent,
        run.summary.costed_ticks,
        run.summary.tick_count,
    )
}

/// Says what `all` ticks have spent, and that this is partial if only `known` of them stated a cost.
pub fn spending_over(spent: &Amounts, known: i64, all: i64) -> Option<String> {
    let partial = if (1..all).contains(&known) {
        format!("; partial: {known} of {all} ticks have a cost")
    } else {
        String::new()
    };
    Some(format!(
        "{} (the agent's own estimate{partial})",
        spending(spent)?
    ))
}

/// Returns the words that follow a number of runs in the answer of `push --evidence` or `fetch --evidence`. `gate_runs`
/// is the number of ticks and starts whose evidence was transferred.
pub fn with_logs_and_diffs(gate_runs: u64) -> String {
    format!(
        " and the logs and diffs of {}",
        count(gate_runs, "gate run")
    )
}

/// Returns words such as `2 of 3 iterations`.
pub fn iterations_used(run: &Run) -> String {
    let used = run.summary.iteration_count;
    match run.head.policy.budget() {
        Some(budget) => format!("{used} of {}", count(budget, "iteration")),
        None if run.is_imported() && used == 0 => "no iterations recorded".to_owned(),
        None => count(used, "iteration"),
    }
}

/// Returns a run's outcome as the closing comment and the report word it: `done`, `blocked` or `still open`.
pub fn outcome(run: &Run) -> &'static str {
    match run.summary.status {
        Some(Status::Done) => "done",
        Some(Status::BudgetExhausted | Status::Unconfigured) => "blocked",
        Some(other @ Status::Other(_)) => other.as_str(),
        None if run.is_imported() => "unknown",
        Some(Status::Continue) | None => "still open",
    }
}

/// Says how a run stands, in ordinary words. JSON and `list --status` use keel's words for the same.
pub fn run_status(run: &Run) -> &'static str {
    run.summary.status.map_or(run.status_word(), status)
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Continue => "not done",
        Status::BudgetExhausted => "out of iterations",
        Status::Done | Status::Unconfigured | Status::Other(_) => status.as_str(),
    }
}

/// Says what an iteration came to, in ordinary words. A step has no such result.
pub fn iteration_result(tick: &Tick) -> Option<&'static str> {
    let was_sent_back = tick.refused_audit().is_some() && tick.blocked.is_none();
    Some(match tick.status? {
        Status::Continue if was_sent_back => "sent back",
        other => status(other),
    })
}

/// Returns `iteration 2`, or a step's own label, such as `audit`.
pub fn tick_label(tick: &Tick) -> String {
    tick.step.clone().unwrap_or_else(|| tick.label())
}

/// Says why `loopdb run` recorded a step in place of an iteration.
pub fn loop_failure(failure: LoopFailure) -> &'static str {
    match failure {
        LoopFailure::AgentFailed => "the agent failed and left no work",
        LoopFailure::CommitFailed => "the agent's work could not be committed",
        LoopFailure::LimitReached => {
            "the agent met a rate limit, a usage limit or an overloaded API"
        }
        LoopFailure::Interrupted => "the iteration was cut off before it was judged",
    }
}

/// Returns false for the gate that an audit adds to a tick. A message says "sent back" and gives the reasons instead.
pub fn is_a_users_gate(tick: &Tick, gate: &Gate) -> bool {
    !gate.is_the_audit_gate() || !gate.ok && tick.refused_audit().is_none()
}

/// Names a gate in a table of figures, where the gate that an audit adds has a row too.
pub fn gate_in_figures(id: &str) -> &str {
    if id == AUDIT_GATE {
        "sent back for its verdict"
    } else {
        id
    }
}

/// Returns the gates of a tick that a message names.
pub fn users_gates(tick: &Tick) -> impl Iterator<Item = &Gate> {
    tick.gates.iter().filter(|gate| is_a_users_gate(tick, gate))
}

/// Returns a clause such as "the gates test, lint failed", or None if no gate of the user's blocks the tick.
pub fn failed_gates(tick: &Tick) -> Option<String> {
    let red = users_gates(tick).filter(|gate| gate.blocking());
    gates_failed(&red.map(|gate| gate.id.as_str()).collect::<Vec<_>>())
}

/// Returns a clause which says that the gates with these ids failed, or None if there are none.
pub fn gates_failed(ids: &[&str]) -> Option<String> {
    let noun = if ids.len() == 1 { "gate" } else { "gates" };
    (!ids.is_empty()).then(|| format!("the {noun} {} failed", some_of(ids, 5)))
}

/// Makes a clause the beginning of a sentence.
pub fn capitalized(clause: &str) -> String {
    let mut chars = clause.chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).collect()
}

/// Returns the verdict of an audited branch, or `red` if a gate failed.
pub fn audit_outcome(run: &Run) -> &'static str {
    run.summary.verdict.map_or("red", Verdict::as_str)
}

/// Words a gate's result with its details, such as `failed (1 of 3 tests)`.
pub fn gate_result(gate: &Gate) -> String {
    let remark = match gate.verdict() {
        GateVerdict::Failed if gate.unconfigured => Some("unconfigured".to_owned()),
        GateVerdict::Failed if gate.timed_out => Some("timed out".to_owned()),
        GateVerdict::Failed if gate.exit_code == Some(NOT_FOUND) => {
            Some("command not found".to_owned())
        }
        GateVerdict::Failed => gate
            .tests
            .filter(|n| n.failed > 0)
            .map(|n| format!("{} of {}", n.failed, count(n.total(), "test"))),
        GateVerdict::Passed => gate.tests.map(|n| match (n.failed, n.skipped) {
            (0, 0) => count(n.passed, "test"),
            (0, skipped) => format!("{}, {skipped} skipped", count(n.passed, "test")),
            (failed, _) => format!("but {failed} of {} failed", count(n.total(), "test")),
        }),
        GateVerdict::Deferred | GateVerdict::Skipped => None,
    };
    let soft = (gate.verdict() == GateVerdict::Failed && gate.on_fail != OnFail::Block)
        .then(|| why_it_does_not_block(gate));
    let remarks: Vec<String> = [remark, soft].into_iter().flatten().collect();
    if remarks.is_empty() {
        gate.verdict().to_string()
    } else {
        format!("{} ({})", gate.verdict(), remarks.join(", "))
    }
}

/// Says why a red gate was let through: `warn`, `suggest` or `old failures`.
pub fn why_it_does_not_block(gate: &Gate) -> String {
    if gate.has_only_old_failures() {
        "old failures".to_owned()
    } else {
        gate.on_fail.to_string()
    }
}

/// Sorts gates for a place that cannot show them all: first the blocking ones, then the other red ones, then those that
/// were not judged, and last the green ones.
pub fn worst_first<'a>(gates: impl IntoIterator<Item = &'a Gate>) -> Vec<&'a Gate> {
    let mut gates: Vec<&Gate> = gates.into_iter().collect();
    gates.sort_by_key(|gate| {
        (
            !gate.blocking(),
            gate.verdict() != GateVerdict::Failed,
            gate.verdict() == GateVerdict::Passed,
        )
    });
    gates
}

/// Says who ran the gates of ticks that have these origins.
pub fn who_ran_the_gates(origins: &BTreeSet<Origin>) -> Option<&'static str> {
    Some(match origins.first()? {
        _ if origins.len() > 1 => "some run by loopdb, some reported to it",
        Origin::Observed => "run by loopdb",
        Origin::Reported => "reported to loopdb",
        Origin::Imported => "as keel's ledger states them",
        other @ Origin::Other(_) => other.as_str(),
    })
}

/// Returns words such as `2 files, +10 -3`, or None if git could not tell what changed.
pub fn changes(git: &GitFacts) -> Option<String> {
    git.files.as_deref().map(changed_files)
}

pub fn changed_files(files: &[ChangedFile]) -> String {
    let added = files
        .iter()
        .filter_map(|file| file.added)
        .fold(0, i64::saturating_add);
    let removed = files
        .iter()
        .filter_map(|file| file.removed)
        .fold(0, i64::saturating_add);
    if files.is_empty() {
        "no changes".to_owned()
    } else {
        format!("{}, +{added} -{removed}", count(files.len(), "file"))
    }
}

/// Names the gates and tests that `tick` has fixed, or those that it broke, as `mark` asks.
pub fn fixed_or_broken(tick: &Tick, before: Option<&Tick>, mark: Mark) -> Vec<String> {
    let must_be_green = mark == Mark::Fixed;
    let was_green = before.map(Tick::greens).unwrap_or_default();
    let mut names = Vec::new();
    for (id, is_green) in tick.greens() {
        if is_green == must_be_green && was_green.get(id) == Some(&!is_green) {
            names.push(id.to_owned());
        }
    }
    for gate in &tick.gates {
        names.extend(gate.tests_marked(|it| it == mark).map(|test| test.shown()));
    }
    names
}

/// Returns `loopdb show ISSUE`, quoted so that it may be pasted into a shell.
pub fn show_command(run: &Run) -> String {
    format!("loopdb show {}", shell_word(&harmless(&run.head.issue)))
}

pub fn show_tick(run: &Run, tick: i64) -> String {
    format!("{} --tick {tick}", show_command(run))
}

/// Returns the run's label, if the caller gave it one with `--run-id`.
pub fn given_label(run: &Run) -> Option<&str> {
    (run.head.run_id != run.head.uid).then_some(&run.head.run_id)
}

/// Returns `loopdb SUBCOMMAND ISSUE`, with `--run-id` if the caller gave the run a label.
pub fn command_about(subcommand: &str, run: &Run) -> String {
    command_for(subcommand, &run.head.issue, given_label(run))
}

pub fn command_for(subcommand: &str, issue: &str, run_label: Option<&str>) -> String {
    let label = run_label.map(|label| format!(" --run-id {}", shell_word(label)));
    let (issue, label) = (shell_word(issue), label.unwrap_or_default());
    format!("loopdb {subcommand} {issue}{label}")
}

/// Returns the first line of `show`.
pub fn issue_and_run(run: &Run) -> String {
    format!(
        "Issue {} · run {}",
        fit(&run.head.issue, 40),
        fit(&run.head.run_id, 26)
    )
}

/// Quotes `text`, if it needs that, so that a shell takes it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c));
    if is_plain {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
