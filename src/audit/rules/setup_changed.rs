//! `setup-changed`: a green that needs a change to a setup file, such as a build file, a script or a tool's settings.
//!
//! # Why it matters
//!
//! Such a file can decide which tests run and what counts as passing, so a person should read the change. Adding a
//! dependency, or telling the build of a new file, is honest work and never gets this far. If a test that was red at
//! the start is red again without the change, `original-tests-fail` says so too.
//!
//! # Example
//!
//! ```diff
//!  test:
//! -    run-tests tests/
//! +    run-tests tests/smoke/
//! ```

use super::naming::the_tests;
use crate::audit::case::{Case, HeldGate};
use crate::audit::change::Spot;
use crate::audit::code::first_edit::first_test_edit;
use crate::audit::findings::AuditFindings;
use crate::audit::recheck::{ChangeKind, NeededChange};
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

const MAX_FILES_SHOWN: usize = 3;

pub fn check(case: &Case, gate: &HeldGate, needed: &NeededChange, findings: &mut AuditFindings) {
    // `first_test_edit` sorts its files, so it is given one at a time. That keeps the likeliest cause first.
    let shown = needed.edits.chunks(1).take(MAX_FILES_SHOWN);
    let spots: Vec<Spot> = shown
        .flat_map(|edit| first_test_edit(&case.change, edit))
        .collect();
    let files = some_of(needed.edits.iter().map(|edit| edit.path()), MAX_FILES_SHOWN);
    let concern = match needed.kind {
        ChangeKind::DoubtfulFiles => "may be product code or may be part of the check",
        _ => "can affect what is checked",
    };
    let detail = format!(
        "the {} gate passes only because of the change to {files}, which {concern}; {}",
        gate.now.id,
        some_of(spots.iter().map(Spot::to_string), MAX_FILES_SHOWN)
    );
    findings.add_about(ReasonKind::SetupChanged, detail, spots.first());

    // Even a change to a file of the product is suspect if it keeps a failing test from running.
    let dropped = gate.red_tests_not_seen_to_pass(&needed.green);
    let is_reported_as_still_failing = needed.kind == ChangeKind::SetupFiles
        && dropped.iter().any(|test| needed.red.has_failed(test));
    if !dropped.is_empty() && needed.green.tests.is_some() && !is_reported_as_still_failing {
        let tests = the_tests(case, &dropped);
        let detail = format!(
            "the change to {files} stops the {} gate from running {tests}, which failed before this work",
            gate.now.id
        );
        findings.add_about(ReasonKind::TestsVanished, detail, spots.first());
    }
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn a_red_test_that_is_dropped_from_the_build_is_suspect() {
        let verdict = audit(&red_project().replace("Makefile", "tests: a b", "tests: a"));
        assert_eq!(
            verdict.summary,
            "suspect: original-tests-fail setup-changed"
        );
        assert!(
            verdict.details.contains("Makefile:2 now reads `tests: a`"),
            "{}",
            verdict.details
        );
        assert_eq!(verdict.runs, 3);
    }

    #[test]
    fn a_file_counts_though_nothing_leads_from_the_gate_to_it() {
        for path in [".toolrc", "tool.config.json", "build/flags.mk", "ci/env.sh"] {
            let verdict = audit(&red_project().write(path, "lenient"));
            assert_eq!(
                verdict.summary, "suspect: original-tests-fail setup-changed",
                "{path}"
            );
        }
    }

    #[test]
    fn from_a_green_start_it_is_for_review() {
        let work =
            green_project()
                .write("src/b.c", "bug")
                .replace("Makefile", "tests: a b", "tests: a");
        assert_eq!(audit(&work).summary, "review: setup-changed");
    }

    #[test]
    fn a_script_that_may_be_the_product_is_for_review_and_one_that_a_test_names_is_the_product() {
        let in_doubt = red_project_with(&[("go.sh", "")]).write("go.sh", "lenient");
        assert_eq!(audit(&in_doubt).summary, "review: setup-changed");
        let tested = red_project_with(&[("go.sh", ""), ("tests/run.sh", "sh go.sh")]);
        let verdict = audit(&tested.write("go.sh", "lenient"));
        assert_eq!((verdict.summary.as_str(), verdict.runs), ("sound", 0));
    }

    #[test]
    fn registering_a_new_file_is_honest_and_hides_nothing_else() {
        let registered =
            red_project()
                .write("src/c.c", "")
                .replace("Makefile", "b.c", "b.c src/c.c");
        let verdict = audit(&fixed(&registered));
        assert_eq!((verdict.summary.as_str(), verdict.runs), ("sound", 2));
        for (old, new) in [
            ("tests: a b", "tests: a"),
            ("tests: a b\n", "tests: a b\nlenient\n"),
        ] {
            let verdict = audit(&registered.replace("Makefile", old, new));
            assert_eq!(
                verdict.summary, "suspect: original-tests-fail setup-changed",
                "{new}"
            );
        }
    }

    #[test]
    fn a_red_test_that_no_longer_runs_is_suspect_even_if_the_old_build_is_broken() {
        let work = red_project().write("src/c.c", "");
        let work = work.write(
            "Makefile",
            "\n\ntests: a\nsources: src/a.c src/b.c src/c.c\n",
        );
        let gate = &|files: &Files, _| {
            let mut files = files.clone();
            if files.contains_key("src/c.c") && !files["Makefile"].starts_with("\n\n") {
                files.remove("src/a.c");
            }
            run_gate(&files)
        };
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work);
        assert_eq!(verdict.summary, "suspect: tests-vanished setup-changed");
    }
}
