//! Runs and ticks as `--json` shows them. These keys are promised for good.

use serde_json::{Value, json};

use super::verdict;
use crate::model::gates::evidence::GateEvidence;
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::Mark;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{FilePlace, GitFacts, StoredTick, TickFile};
use crate::model::ledger::usage::{Amounts, Usage};
use crate::model::signals::Signal;

/// Adds the members of the object `more` to `object`.
pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(members), Value::Object(more)) = (&mut object, more) {
        members.extend(more);
    }
    object
}

pub fn run(run: &Run) -> Value {
    let (head, summary) = (&run.head, &run.summary);
    let mut policy = json!(head.policy);
    if run.is_imported() {
        // keel's record does not state these, and the defaults in the row are not facts.
        policy = merged(
            policy,
            json!({"max_iterations": head.policy.budget(), "gate_output_max_bytes": null}),
        );
    }
    let usage = (summary.spent != Amounts::default()).then(|| {
        merged(
            amounts(&summary.spent),
            json!({"partial": run.cost_is_partial()}),
        )
    });
    json!({
        "uid": head.uid, "run_id": head.run_id, "status": run.status_word(), "policy": policy,
        "title": summary.title, "implementer": summary.implementer, "pull_request": summary.pull_request,
        "repository": head.repository, "started_at": head.started_at, "updated_at": summary.updated_at,
        "iterations": summary.iteration_count, "usage": usage, "digest": summary.digest.labelled(),
    })
}

/// Returns a tick as `history` lists it.
pub fn tick(run: &Run, tick: &StoredTick) -> Value {
    let facts = &tick.facts;
    json!({
        "tick": tick.number, "iteration": facts.iteration, "step": facts.step, "commit": facts.commit,
        "recorded_at": facts.recorded_at, "implementer": facts.implementer, "origin": facts.origin,
        "evidence": tick.evidence.shown(), "decision": facts.decision(&run.head.policy),
        "gates": facts.gates.iter().map(gate).collect::<Vec<_>>(),
        "signals": facts.signals.iter().map(signal).collect::<Vec<_>>(),
        "usage": facts.usage.as_ref().map(usage), "redactions": facts.redactions, "digest": facts.digest.labelled(),
        "audit": verdict::json(tick), "refused_audit": verdict::refused_json(tick), "blocked": facts.blocked,
    })
}

/// Returns a tick with its evidence, as `show` gives it.
pub fn tick_in_full(
    run: &Run,
    stored: &StoredTick,
    evidence: Option<&[GateEvidence]>,
    places: &[FilePlace],
) -> Value {
    let facts = &stored.facts;
    let gates = facts
        .gates
        .iter()
        .enumerate()
        .map(|(place, g)| gate_in_full(g, evidence.and_then(|all| all.get(place))));
    let acceptance = |accepted| super::acceptances::json(accepted, facts.recorded_at.as_deref());
    let more = json!({
        "issue": run.head.issue, "run_id": run.head.run_id, "gates": gates.collect::<Vec<_>>(),
        "files": facts.files.iter().zip(places).map(|(f, place)| file(f, place)).collect::<Vec<_>>(),
        "git": facts.git.as_ref().map(git),
        "acceptances": facts.acceptances.iter().map(acceptance).collect::<Vec<_>>(),
    });
    merged(tick(run, stored), more)
}

/// Returns a gate with only the keys that keel gives one.
pub fn keel_gate(gate: &Gate) -> Value {
    json!({
        "gate": gate.id, "ok": gate.ok, "not_run": gate.not_run, "on_fail": gate.on_fail, "kind": gate.kind,
        "phase": gate.phase, "judged": gate.judged(), "blocking": gate.blocking(),
    })
}

pub fn signal(signal: &Signal) -> Value {
    json!({"kind": signal.kind, "level": signal.level, "detail": signal.detail})
}

fn gate(gate: &Gate) -> Value {
    let marked = |wanted| {
        gate.tests_marked(|mark| mark == wanted)
            .map(|test| &test.name)
            .collect::<Vec<_>>()
    };
    let tests =
        gate.tests.map(|n| json!({"total": n.total(), "passed": n.passed, "failed": n.failed, "skipped": n.skipped}));
    let more = json!({
        "verdict": gate.verdict(), "unconfigured": gate.unconfigured, "skipped": gate.skipped,
        "timed_out": gate.timed_out, "tests": tests, "fixed_tests": marked(Mark::Fixed), "broken_tests": marked(Mark::Broke),
    });
    merged(keel_gate(gate), more)
}

fn gate_in_full(of: &Gate, evidence: Option<&GateEvidence>) -> Value {
    let failed_tests: Vec<Value> = match evidence {
        Some(kept) => kept
            .failed_tests
            .iter()
            .map(|case| json!({"name": case.name, "suite": case.suite, "message": case.message}))
            .collect(),
        None => of
            .tests_marked(Mark::is_failure)
            .map(|test| json!({"name": test.name, "suite": test.suite, "message": null}))
            .collect(),
    };
    let more = json!({
        "output": evidence.map(|kept| &kept.output), "command": of.command, "exit_code": of.exit_code,
        "duration_ms": of.duration_ms, "failed_tests": failed_tests, "runner": of.runner,
    });
    merged(gate(of), more)
}

fn file(file: &TickFile, place: &FilePlace) -> Value {
    json!({
        "name": place.path.file_name().unwrap_or_default().to_string_lossy(), "path": place.path.to_string_lossy(),
        "bytes": file.bytes, "sha256": file.sha256, "pruned": !place.kept,
    })
}

fn git(git: &GitFacts) -> Value {
    let files = git.files.as_ref().map(|files| {
        files
            .iter()
            .map(|file| json!({"path": file.path, "added": file.added, "removed": file.removed}))
            .collect::<Vec<_>>()
    });
    json!({
        "tree": git.tree, "parents": git.parents.split_whitespace().collect::<Vec<_>>(), "subject": git.subject,
        "author": git.author, "committed_at": git.committed_at, "branch": git.branch, "dirty": git.dirty, "files": files,
    })
}

fn usage(usage: &Usage) -> Value {
    merged(
        amounts(&usage.spent),
        json!({"model": usage.model, "session_id": usage.session_id, "is_error": usage.is_error}),
    )
}

fn amounts(amounts: &Amounts) -> Value {
    json!({
        "input_tokens": amounts.input_tokens, "cached_tokens": amounts.cached_tokens,
        "cache_write_tokens": amounts.cache_write_tokens, "output_tokens": amounts.output_tokens,
        "cost_usd": amounts.cost_usd(),
    })
}
