//! Tests that gain a skip under a condition.
//!
//! Such a skip is harmless if it is for another platform, and switches the test off if its condition holds here.

use super::old_tests_run::OldTestsRun;
use crate::audit::code::suite::changes::{TestChanges, UnitPair, is_among};
use crate::audit::code::suite::losses::Loss;
use crate::model::audit::gate_result::TestResults;

/// The loss from a new conditional skip, if the runner shows that the test was skipped here. If the runner does not
/// show skips, the skip counts unless its condition asks about the system.
pub fn skip_that_holds_here(
    pair: &UnitPair,
    changes: &TestChanges,
    runs: &[OldTestsRun],
) -> Option<Loss> {
    let new = pair
        .new
        .as_ref()
        .filter(|new| new.conditions.len() > pair.old.conditions.len())?;
    let skips_it = |(then, now): (&TestResults, &TestResults)| {
        if !now.skipped.is_empty() {
            return is_among(new, &now.skipped);
        }
        let new_skips = changes
            .new_tests()
            .filter(|test| test.silence.is_some() || !test.conditions.is_empty());
        let allowed = then
            .skipped_count
            .map(|skipped| skipped + new_skips.count() as i64);
        allowed.is_some() && now.skipped_count > allowed
    };
    let mut results = runs.iter().filter_map(|run| {
        run.gate
            .at_start
            .tests
            .as_ref()
            .zip(run.gate.now.tests.as_ref())
    });
    let hides_skips = |(_, now): (&TestResults, &TestResults)| {
        now.passed_count.is_none() && now.skipped.is_empty()
    };
    if pair.old.silence.is_some() {
        None
    } else if results.clone().any(skips_it) {
        Some(Loss::Silenced)
    } else {
        let is_unknown = results.clone().next().is_some() && results.all(hides_skips);
        (is_unknown && !new.is_for_some_systems()).then_some(Loss::MayBeSilenced)
    }
}
