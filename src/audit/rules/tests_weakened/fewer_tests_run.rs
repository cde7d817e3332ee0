//! Tests that are lost where no syntax tree shows it.
//!
//! They may be in a language that loopdb cannot parse, in a data file of cases, or in a file that the runner no longer
//! finds. The runner's counts show the loss. They are used only if no test that loopdb can read has lost a line, since
//! merging tests lowers the count too.

use super::old_tests_run::OldTestsRun;
use crate::audit::code::suite::changes::{TestChanges, UnitPair};
use crate::audit::findings::AuditFindings;
use crate::ecosystem::setup::is_runner_setting;
use crate::model::audit::gate_result::GateResult;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::count;

/// Reports it if fewer tests pass in the tick than in the run of the original tests.
pub fn report_tests_that_no_longer_run(
    changes: &TestChanges,
    runs: &[OldTestsRun],
    findings: &mut AuditFindings,
) {
    let keeps_its_cases = |pair: &UnitPair| {
        let only_gains_lines = || pair.new.is_some() && pair.changed_lines().0.is_empty();
        pair.is_untouched()
            || !pair.old.is_a_test() && pair.old.tables.is_empty()
            || only_gains_lines()
    };
    if !changes.pairs.iter().all(keeps_its_cases) {
        return;
    }
    let passed = |result: &GateResult| result.tests.as_ref()?.passed_count;
    let totals = runs
        .iter()
        .filter_map(|run| passed(&run.result).zip(passed(run.gate.now)));
    let (then, now) = totals.fold((0, 0), |(then, now), (more_then, more_now)| {
        (then + more_then, now + more_now)
    });
    let moved = changes.pairs.iter().find(|pair| {
        pair.old.is_a_test()
            && pair
                .new
                .as_ref()
                .is_some_and(|new| new.path != pair.old.path)
    });
    let mut suspects: Vec<&str> = changes.edited_test_files().collect();
    suspects
        .sort_by_key(|path| changes.end.files.outline(path).is_some() && !is_runner_setting(path));
    let Some(path) = moved
        .map(|pair| pair.old.path.as_str())
        .or(suspects.first().copied())
        .filter(|_| 0 < now && now < then)
    else {
        return;
    };
    let detail = format!(
        "some tests no longer run: the original suite passes {} on the new code, and the changed suite only {now}; \
         see {path}",
        count(then, "test")
    );
    let place = Place {
        path: path.to_owned(),
        line: 1,
        ..Place::default()
    };
    findings.add_at(ReasonKind::TestsWeakened, detail, place);
}
