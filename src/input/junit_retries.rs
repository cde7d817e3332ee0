//! Merges the attempts at a retried test. Runners list each attempt as a `<testcase>` of its own.

use std::collections::HashMap;

use crate::model::gates::test_case::{Mark, TestCase, TestStatus};

/// Returns one file's cases, with all attempts at a test merged into one case.
///
/// Two different tests may also share a name. A pass therefore cancels the failures before it only
/// if the gate is green, which shows that the runner saw them as retries.
pub fn merge(cases: Vec<TestCase>, gate_is_green: bool) -> Vec<TestCase> {
    let mut listings: HashMap<_, Vec<usize>> = HashMap::new();
    let has_run =
        |case: &TestCase| case.status != TestStatus::Skipped && case.mark != Some(Mark::LoadError);
    for (index, case) in cases.iter().enumerate().filter(|(_, case)| has_run(case)) {
        listings
            .entry((&case.name, &case.suite, &case.variant))
            .or_default()
            .push(index);
    }
    let repeated: Vec<Vec<usize>> = listings
        .into_values()
        .filter(|indexes| indexes.len() > 1)
        .collect();
    let mut cases: Vec<Option<TestCase>> = cases.into_iter().map(Some).collect();
    for indexes in repeated {
        let attempts: Vec<&TestCase> = indexes
            .iter()
            .filter_map(|&index| cases[index].as_ref())
            .collect();
        if let Some(outcome) = outcome(&attempts, gate_is_green) {
            indexes.iter().for_each(|&index| cases[index] = None);
            cases[indexes[0]] = Some(outcome);
        }
    }
    cases.into_iter().flatten().collect()
}

/// Returns the one case that stands for all `attempts`, or `None` if they are different tests with
/// the same name.
fn outcome(attempts: &[&TestCase], gate_is_green: bool) -> Option<TestCase> {
    let last = *attempts.last()?;
    let retried = || TestCase {
        mark: Some(Mark::Retried),
        ..last.clone()
    };
    match attempts
        .iter()
        .rfind(|case| case.status == TestStatus::Failed)
    {
        Some(_) if gate_is_green && last.status == TestStatus::Passed => Some(retried()),
        Some(&failure) => Some(failure.clone()),
        // pytest lists a failed attempt as if it had passed, so its repeated passes are retries.
        // With other runners, they are different tests that share a name.
        None => last
            .suite
            .as_deref()
            .is_none_or(|suite| suite == "pytest")
            .then(retried),
    }
}
