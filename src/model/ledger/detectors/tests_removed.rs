//! The signal that a gate went green by losing tests.

use std::collections::BTreeMap;

use super::context::{Finding, SignalContext};
use crate::model::gates::gate::{Gate, GateRun, GateVerdict};
use crate::model::gates::test_case::{CaseIndex, TestStatus};
use crate::model::gates::test_id;
use crate::model::ledger::high_water::{self, GateHighWater};
use crate::model::text::{count, some_of};

pub fn removed(context: &SignalContext) -> Vec<Finding> {
    let mut groups: BTreeMap<&str, Vec<(&Gate, &GateRun)>> = BTreeMap::new();
    for (gate, run) in context
        .tick
        .gates
        .iter()
        .zip(context.gate_runs)
        .filter(|(_, run)| run.expects_tests)
    {
        groups.entry(&gate.id).or_default().push((gate, run));
    }
    let green: Vec<_> = groups
        .into_iter()
        .filter(|(_, group)| {
            group
                .iter()
                .all(|(gate, _)| gate.verdict() == GateVerdict::Passed)
        })
        .map(|(id, group)| {
            let ran =
                high_water::tests_ran(&group.iter().map(|(gate, _)| *gate).collect::<Vec<_>>());
            (
                id,
                ran,
                CaseIndex::new(group.iter().flat_map(|(_, run)| &run.tests)),
            )
        })
        .collect();
    context.against_high_water(|high_water| {
        let check = |(id, ran, cases): &(&str, _, _)| {
            loss(high_water.0.get(*id)?, *ran, cases).map(|what| Finding::about(id, what))
        };
        green.iter().filter_map(check).collect()
    })
}

/// Says which tests a green gate has lost since `before`, if it has lost any.
fn loss(before: &GateHighWater, ran: i64, cases: &CaseIndex) -> Option<String> {
    let is_gone = |&(name, suite, variant): &_| {
        let worst = cases
            .matches(name, suite, variant)
            .into_iter()
            .map(|(_, status)| status)
            .max();
        worst.is_none_or(|status| status == TestStatus::Skipped)
    };
    let gone: Vec<String> = before
        .every_failed_test()
        .filter(is_gone)
        .map(|(name, suite, _)| test_id::shown(name, suite))
        .collect();
    if !gone.is_empty() {
        return Some(format!(
            "passes, but tests that failed earlier are now absent or skipped: {}; make them run again",
            some_of(gone, 3)
        ));
    }
    let most = before.most_tests_ran.filter(|&most| ran < most)?;
    Some(format!(
        "passes, but ran {} where it had run {most}; restore the missing tests",
        count(ran, "test")
    ))
}
