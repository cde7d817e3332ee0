//! Choosing the tests that the ledger remembers for good: those that fail, and those whose result
//! has changed.

use std::collections::{HashMap, HashSet};

use crate::model::gates::gate::{Gate, GateRun};
use crate::model::gates::test_case::{CaseIndex, Mark, MarkedTest, TestStatus};
use crate::model::gates::test_id::TestId;

const MAX_MARKS_OF_A_KIND: usize = 200;

/// The marks for the tests of `run`. `before` has the gates with the same id at the previous
/// iteration.
pub fn marks(run: &GateRun, before: &[&Gate]) -> Vec<MarkedTest> {
    // JUnit and plain output name a test differently, so only results of the same sort can be
    // compared.
    let is_alike =
        |gate: &&Gate| gate.has_results() && gate.runner.is_some() == run.gate.runner.is_some();
    let before = before.iter().copied().find(is_alike);
    let index = CaseIndex::new(&run.tests);
    let failures = before.into_iter().flat_map(Gate::failing_tests);
    let failed_before: HashSet<TestId> = failures
        .flat_map(|test| index.matches(&test.name, test.suite.as_deref(), test.variant.as_deref()))
        .map(|(id, _)| id)
        .collect();
    let knows_all_failures = before.is_some_and(|before| names_all_failures(before, &run.gate));
    let is_fixed =
        |id| failed_before.contains(&id) && index.worst_status(id) == Some(TestStatus::Passed);
    let mut given: HashMap<Mark, usize> = HashMap::new();
    let mut marks = Vec::new();
    for case in &run.tests {
        let mark = match case.status {
            TestStatus::Failed if case.mark == Some(Mark::LoadError) => Mark::LoadError,
            TestStatus::Failed
                if knows_all_failures && !failed_before.contains(&case.identity()) =>
            {
                Mark::Broke
            }
            TestStatus::Failed => Mark::Failing,
            TestStatus::Passed if case.mark == Some(Mark::Retried) => Mark::Retried,
            TestStatus::Passed if !failed_before.is_empty() && is_fixed(case.identity()) => {
                Mark::Fixed
            }
            _ => continue,
        };
        let so_far = given.entry(mark).or_default();
        if *so_far < MAX_MARKS_OF_A_KIND {
            *so_far += 1;
            let (name, suite, variant) =
                (case.name.clone(), case.suite.clone(), case.variant.clone());
            marks.push(MarkedTest {
                name,
                suite,
                variant,
                mark,
            });
        }
    }
    marks
}

/// Whether every test that failed `before` is named. Only then can a failure be called new.
fn names_all_failures(before: &Gate, now: &Gate) -> bool {
    let named = before.failing_tests().count() as i64;
    let Some(then) = before.tests else {
        return before.ok && named == 0;
    };
    // A runner that stops at a failure reaches more tests once that is mended.
    let may_have_stopped = before.runner.is_some()
        && named > 0
        && now.tests.is_none_or(|now| now.total() > then.total());
    then.failed == named && !may_have_stopped
}
