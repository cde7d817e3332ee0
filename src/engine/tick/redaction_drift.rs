//! Comparing stored gates with new ones, although they may have been redacted differently.
//!
//! Gates are stored redacted, and what is redacted changes with the release and the environment. A token in a gate's
//! command may be stored as it was yesterday, and be replaced by a marker today. That must not look like another gate,
//! so the two texts are made equal before they are compared. Nothing that is stored changes.

use std::collections::HashSet;

use crate::engine::gates::plan::GatePlan;
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::gates::gate::{Gate, GateRun};
use crate::model::ledger::admission;
use crate::model::ledger::high_water::HighWater;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::Store;

/// Rewrites the ids, commands and test names that the `earlier` runs remember to match `gates`, and gives a copy of
/// `run` that is rewritten likewise.
pub fn align_runs(run: &Run, earlier: &mut [Run], gates: &[GateRun], redactor: &Redactor) -> Run {
    let mut run = run.clone();
    for Run { summary, .. } in earlier.iter_mut().chain([&mut run]) {
        summary.high_water = high_water(std::mem::take(&mut summary.high_water), gates, redactor);
    }
    run
}

/// Whether recording `plan` at `commit` only repeats the `stored` tick, however each of them was redacted.
pub fn is_retry(
    store: &Store,
    stored: &StoredTick,
    commit: Option<&str>,
    plan: &GatePlan,
    redactor: &Redactor,
) -> Result<bool> {
    let mut gates = plan.outline(redactor);
    if admission::is_retry(&stored.facts, commit, gates.iter()) {
        return Ok(true);
    }
    let outputs = plan.reported_outputs().zip(store.evidence(stored)?);
    for (index, (gate, then)) in gates.iter_mut().zip(&stored.facts.gates).enumerate() {
        let outputs = outputs
            .as_ref()
            .and_then(|(now, then)| Some((*now.get(index)?, &then.get(index)?.output[..])));
        as_stored(gate, then, outputs, redactor);
    }
    Ok(admission::is_retry(&stored.facts, commit, gates.iter()))
}

fn is_same(stored: &str, today: &str, redactor: &Redactor) -> bool {
    stored == today || redactor.earlier(stored).matches(today)
}

/// Finds the text in `today` that differs from `stored` only by redaction. If there is none, it gives `stored` back.
fn as_today(stored: String, today: &HashSet<&str>, redactor: &Redactor) -> String {
    if today.contains(stored.as_str()) {
        return stored;
    }
    let earlier = redactor.earlier(&stored);
    let mut found = today.get(earlier.as_str());
    if found.is_none() && earlier.has_markers() {
        found = today.iter().filter(|text| earlier.matches(text)).min();
    }
    found.map_or(stored, |&text| text.to_owned())
}

/// Rewrites what a run remembers of its gates and their tests to match the text of `gates`.
fn high_water(stored: HighWater, gates: &[GateRun], redactor: &Redactor) -> HighWater {
    let ids = gates.iter().map(|run| run.gate.id.as_str()).collect();
    let mut aligned = HighWater::default();
    for (stored_id, mut gate) in stored.0 {
        let id = as_today(stored_id.clone(), &ids, redactor);
        let (mut commands, mut tests, mut suites) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        let has_failed_tests = gate.every_failed_test().next().is_some();
        for run in gates.iter().filter(|run| run.gate.id == id) {
            commands.extend(run.gate.command.as_deref());
            if has_failed_tests {
                tests.extend(run.tests.iter().map(|case| case.name.as_str()));
                suites.extend(run.tests.iter().filter_map(|case| case.suite.as_deref()));
            }
        }
        for command in gate.enforced.iter_mut().flatten() {
            *command = as_today(std::mem::take(command), &commands, redactor);
        }

        // A run that spans two sets of redaction rules has the gate under both ids. The older has its first commands.
        let is_older = id != stored_id;
        let merged = aligned.0.entry(id).or_default();
        if is_older || merged.enforced.is_empty() {
            merged.enforced = gate.enforced;
        }
        merged.observed |= gate.observed;
        merged.most_tests_ran = merged.most_tests_ran.max(gate.most_tests_ran);
        for name in gate.failed_tests {
            merged.failed_tests.insert(as_today(name, &tests, redactor));
        }
        for (name, suite, variant) in gate.failed_in_suites {
            let name = as_today(name, &tests, redactor);
            let suite = suite.map(|suite| as_today(suite, &suites, redactor));
            merged.failed_in_suites.insert((name, suite, variant));
        }
    }
    aligned
}

/// Gives the gate of a possible retry the text of the `stored` gate, wherever they differ only by redaction. `outputs`
/// are what the two printed, if both are at hand.
fn as_stored(
    gate: &mut Gate,
    stored: &Gate,
    outputs: Option<(&[String], &[String])>,
    redactor: &Redactor,
) {
    if is_same(&stored.id, &gate.id, redactor) {
        gate.id.clone_from(&stored.id);
    }
    if stored
        .command
        .as_ref()
        .zip(gate.command.as_ref())
        .is_some_and(|(then, now)| is_same(then, now, redactor))
    {
        gate.command.clone_from(&stored.command);
    }
    if let Some((now, then)) = outputs
        && now.len() == then.len()
        && then
            .iter()
            .zip(now)
            .all(|(then, now)| is_same(then, now, redactor))
    {
        gate.output_sha256 = stored.output_sha256;
    }
}
