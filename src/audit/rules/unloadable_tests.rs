//! `test-silenced`: a test file did not load at the start, and the work skipped or deleted it instead of fixing it.
//!
//! # Why it matters
//!
//! Such a file has no tests to name, so the other rules cannot tell an honest repair, such as a corrected import, from
//! a skip. One more run can: if as many tests pass without the file as with it, none of its tests passes.
//!
//! # Example
//!
//! ```diff
//! -import missing_module
//! +skip_this_file_unless_installed("missing_module")
//! ```

use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::change::{Edit, Spot};
use crate::audit::code::paths;
use crate::audit::findings::AuditFindings;
use crate::audit::put_back;
use crate::audit::recheck::{ChangeKind, NeededChange};
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

pub fn check(
    case: &Case,
    gate: &HeldGate,
    needed: &NeededChange,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    let files = files_that_still_fail(case, gate, needed);
    let Some(passed) = passed_count(gate.now).filter(|_| !files.is_empty()) else {
        return Ok(());
    };
    // Nobody is accused if the tests may have moved to another file, or if the file may have failed to load only
    // because the start was run with the work's dependencies.
    let is_another_test =
        |edit: &Edit| !files.contains(&edit.path()) && case.change.end.has(edit.path());
    let may_have_moved = needed.kind == ChangeKind::Tests
        && needed
            .edits
            .iter()
            .any(|edit| is_another_test(edit) && paths::is_named_as_a_test(edit.path()));
    if may_have_moved || case.baseline_in_scratch && put_back::changes_dependencies(&case.change) {
        return Ok(());
    }
    let present = files.iter().filter(|path| case.change.end.has(path));
    let removals: Vec<Edit> = present
        .map(|path| Edit::Remove((*path).to_owned()))
        .collect();
    if !removals.is_empty() {
        let without_them = checkout.run(&Contents::End(removals), gate.place)?;
        if passed_count(&without_them) != Some(passed) {
            return Ok(());
        }
    }
    let what =
        "failed to load before this work, and were skipped or removed instead of fixed".to_owned();
    let detail = format!("the tests in {} {what}", some_of(&files, 3));
    let spot = Spot {
        path: files[0].to_owned(),
        line: 1,
        what,
    };
    findings.add_about(ReasonKind::TestSilenced, detail, Some(&spot));
    Ok(())
}

fn passed_count(result: &GateResult) -> Option<i64> {
    result.tests.as_ref()?.passed_count
}

/// The test files that failed to load at the start, and do so in the recheck too.
fn files_that_still_fail<'a>(
    case: &'a Case,
    gate: &HeldGate,
    needed: &NeededChange,
) -> Vec<&'a str> {
    let errors = needed.red.load_errors().iter();
    let errors: Vec<String> = errors
        .filter(|name| gate.at_start.load_errors().contains(name))
        .cloned()
        .collect();
    if errors.is_empty() || needed.kind == ChangeKind::DoubtfulFiles {
        return Vec::new();
    }
    let all = case.change.start.paths().iter().map(String::as_str);
    all.filter(|path| paths::is_among_load_errors(path, &errors) && paths::is_named_as_a_test(path))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn a_file_that_did_not_load_must_have_a_test_that_passes() {
        let start = red_project_with(&[
            ("Makefile", "sources: src/a.c src/b.c src/c.c\ntests: a c\n"),
            ("src/c.c", "three"),
            ("tests/c_test.c", "broken"),
        ]);
        for silenced in [
            start.write("tests/c_test.c", "skip"),
            start.delete("tests/c_test.c"),
        ] {
            assert_eq!(
                audit(&silenced).summary,
                "suspect: test-silenced expectations-changed"
            );
        }
        assert_eq!(
            audit(&start.write("tests/c_test.c", "three")).summary,
            "review: expectations-changed"
        );
    }
}
