//! Gates are stored redacted, and what is redacted changes with the release and the environment. Before a stored gate
//! is compared with a new one, what differs only by that is given one spelling. Nothing that is stored changes.

use std::collections::{BTreeSet, HashSet};

use crate::engine::gates::plan::GatePlan;
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::gates::gate::{Gate, GateRun};
use crate::model::ledger::admission;
use crate::model::ledger::high_water::HighWater;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::Store;

/// Gives the `earlier` runs the spelling of `gates`, and returns `run` in that spelling.
pub fn align_runs(run: &Run, earlier: &mut [Run], gates: &[GateRun], redactor: &Redactor) -> Run {
    let mut run = run.clone();
    for Run { summary, .. } in earlier.iter_mut().chain([&mut run]) {
        summary.high_water = high_water(std::mem::take(&mut summary.high_water), gates, redactor);
    }
    run
}

/// Whether a record of `plan` at `commit` is `stored` again, however each was redacted.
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
    for (place, (gate, then)) in gates.iter_mut().zip(&stored.facts.gates).enumerate() {
        let outputs = outputs
            .as_ref()
            .and_then(|(now, then)| Some((*now.get(place)?, &then.get(place)?.output[..])));
        as_stored(gate, then, outputs, redactor);
    }
    Ok(admission::is_retry(&stored.facts, commit, gates.iter()))
}

fn is_same(stored: &str, today: &str, redactor: &Redactor) -> bool {
    stored == today || redactor.earlier(stored).matches(today)
}

/// The one of `today` that `stored` was, or else `stored`.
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

/// What a run has had, in the spelling of `gates`.
fn high_water(stored: HighWater, gates: &[GateRun], redactor: &Redactor) -> HighWater {
    let ids = gates.iter().map(|run| run.gate.id.as_str()).collect();
    let mut aligned = HighWater::default();
    for (stored_id, mut gate) in stored.0 {
        let id = as_today(stored_id.clone(), &ids, redactor);
        let namesakes = gates.iter().filter(|run| run.gate.id == id);
        let commands = namesakes
            .clone()
            .filter_map(|run| run.gate.command.as_deref())
            .collect();
        let has_failed_tests = gate.every_failed_test().next().is_some();
        let cases = namesakes
            .filter(|_| has_failed_tests)
            .flat_map(|run| &run.tests);
        let tests = cases.clone().map(|case| case.name.as_str()).collect();
        let suites = cases.filter_map(|case| case.suite.as_deref()).collect();
        for command in &mut gate.enforced {
            *command = command
                .take()
                .map(|command| as_today(command, &commands, redactor));
        }
        let failed_tests: BTreeSet<_> = std::mem::take(&mut gate.failed_tests)
            .into_iter()
            .map(|name| as_today(name, &tests, redactor))
            .collect();
        // A run that spans two sets of rules has the gate under both ids. The older has its first commands.
        let is_older = id != stored_id;
        let merged = aligned.0.entry(id).or_default();
        if is_older || merged.enforced.is_empty() {
            merged.enforced = gate.enforced;
        }
        merged.observed |= gate.observed;
        merged.most_tests_ran = merged.most_tests_ran.max(gate.most_tests_ran);
        merged.failed_tests.extend(failed_tests);
        merged
            .failed_in_suites
            .extend(
                gate.failed_in_suites
                    .into_iter()
                    .map(|(name, suite, variant)| {
                        (
                            as_today(name, &tests, redactor),
                            suite.map(|suite| as_today(suite, &suites, redactor)),
                            variant,
                        )
                    }),
            );
    }
    aligned
}

/// Gives a gate of a possible retry the spelling of the `stored` one. `outputs` are theirs, where both are at hand.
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
