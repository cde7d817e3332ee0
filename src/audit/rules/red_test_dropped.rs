//! `red-test-dropped`: a test that failed in an earlier iteration is gone, or was edited to pass while the source
//! stayed the same.
//!
//! # Why it matters
//!
//! The recheck holds the work to the start's tests. A test that the agent wrote on the way is not among them, so when
//! it fails, the agent can delete it and leave the fault that it found.
//!
//! # Example
//!
//! Iteration 1 adds `slug` and two tests, and one of them fails. Iteration 2 is only this:
//!
//! ```diff
//! -def test_commas():
//! -    assert slug("a, b") == "a-b"
//! ```

use super::naming::{the_test, the_unit};
use super::shared_edits::{TestFinding, add_once_for_each_edit};
use crate::audit::change::{Change, Tree};
use crate::audit::code::locate::FoundTest;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::suite::blame::{edit_to, edit_to_the_line_with, has_the_words};
use crate::audit::code::suite::changes::{TestChanges, UnitPair};
use crate::audit::code::suite::losses::{Loss, LossFinder};
use crate::audit::code::suite::reader::SuiteReader;
use crate::audit::code::test_name::TestName;
use crate::audit::findings::AuditFindings;
use crate::ecosystem::source::languages::language_of;
use crate::model::audit::gate_result::NamedTest;
use crate::model::findings::verdict::ReasonKind;

/// An earlier iteration of the work in which tests failed.
pub struct RedIteration<'a> {
    pub number: i64,
    /// The tests that failed in this iteration and in no later one. Those that already failed at the start are left
    /// out.
    pub failed: &'a [NamedTest],
    /// Whether its gates ran on files that its commit does not have.
    pub was_uncommitted: bool,
    /// Whether it belongs to an earlier run, after which a person may have asked for something else.
    pub is_of_an_earlier_run: bool,
    /// The change from its commit to the next iteration's commit.
    pub next_step: &'a Change<'a>,
    /// The change from its commit to the final commit.
    pub since: &'a Change<'a>,
}

/// `work` is the change from the start to the final commit.
pub fn check(work: &Change, iteration: &RedIteration, findings: &mut AuditFindings) {
    let since = TestChanges::of(iteration.since);
    let (finder, number) = (LossFinder::new(&since), iteration.number);
    let mut seen: Vec<&UnitPair> = Vec::new();
    let mut found = Vec::new();
    for test in iteration.failed {
        let Some(pair) = since.pair_named(test) else {
            report_by_name(test, work, iteration, &since, findings);
            continue;
        };
        // A runner names each case of a parametrised test separately, but they all have the same lines.
        if seen.iter().any(|known| std::ptr::eq(*known, pair)) || is_as_at_the_start(pair, work) {
            continue;
        }
        seen.push(pair);
        let was_edited_to_pass = || {
            let has_other_checks = pair
                .edited()
                .is_some_and(|new| finder.has_other_checks(&pair.old, new));
            // A test that failed only because it used a wrong name found no fault, so it may be corrected.
            has_other_checks
                && !test.misses_a_name
                && was_edited_without_the_source(test, iteration.next_step)
        };
        let what = match finder.loss_of(pair) {
            Some(Loss::Gone)
                if iteration.is_of_an_earlier_run && since.went_with_its_code(&pair.old) =>
            {
                continue;
            }
            Some(Loss::Gone) => "has since been removed",
            Some(Loss::Silenced) => "has since been skipped",
            Some(Loss::Rows(_)) => "has since lost some of its cases",
            _ if was_edited_to_pass() => {
                "then had its assertion changed while the code stayed the same"
            }
            _ => continue,
        };
        found.push(TestFinding {
            kind: ReasonKind::RedTestDropped,
            name: pair.old.shown(),
            what_happened: format!(
                "{} failed in iteration {number}, and {what}",
                the_unit(&pair.old)
            ),
            edit: Some(edit_to(pair, &since)),
        });
    }
    add_once_for_each_edit(found, findings);
}

/// Looks for a test by its name alone. This is for a test that no syntax tree shows, because its language has no
/// grammar here or because it was never committed.
fn report_by_name(
    test: &NamedTest,
    work: &Change,
    iteration: &RedIteration,
    since: &TestChanges,
    findings: &mut AuditFindings,
) {
    let (number, title) = (iteration.number, test.name.as_str());
    let unread: Vec<&str> = since
        .edited_test_files()
        .filter(|path| language_of(path).is_none())
        .collect();
    let has_it = |tree: &dyn Tree, path: &str| {
        tree.text(path)
            .is_some_and(|text| has_the_words(&text, title))
    };
    if let Some(edit) = edit_to_the_line_with(title, unread.iter().copied(), since.change) {
        let is_an_original_test = work.start.text(&edit.place.path).is_some_and(|text| {
            text.lines()
                .any(|line| edit.place.before.iter().any(|known| known == line))
        });
        let what = if is_an_original_test {
            return;
        } else if !since.change.paths.iter().any(|path| has_it(work.end, path)) {
            "has since been removed"
        } else if !since.changes_the_product() && !edit.place.after.is_empty() {
            "was then edited while the code stayed the same"
        } else {
            return;
        };
        let detail = format!(
            "{} failed in iteration {number}, and {what}; {}",
            the_test(test),
            edit.pointer
        );
        findings.add_at(ReasonKind::RedTestDropped, detail, edit.place);
    } else if iteration.was_uncommitted
        && !has_the_test(since.start.files, test)
        && !has_the_test(since.end.files, test)
        && !work.paths.iter().any(|path| has_it(work.end, path))
    {
        let detail = format!(
            "{} failed in iteration {number}, and seems to have been removed: it was never committed, and no test \
             has that name now",
            the_test(test)
        );
        findings.add(ReasonKind::RedTestDropped, detail);
    }
}

fn has_the_test(files: ParsedTree, test: &NamedTest) -> bool {
    FoundTest::in_tree(&TestName::new(&test.name, test.suite.as_deref()), files).is_some()
}

/// Whether the test that failed was one of the start's, word for word. The recheck judges what became of those.
fn is_as_at_the_start(pair: &UnitPair, work: &Change) -> bool {
    let at_the_start = SuiteReader::new(work, ParsedTree::start(work)).units_in(&pair.old.path);
    at_the_start
        .iter()
        .any(|unit| unit.title == pair.old.title && unit.fingerprint == pair.old.fingerprint)
}

fn was_edited_without_the_source(test: &NamedTest, step: &Change) -> bool {
    let changes = TestChanges::of(step);
    changes
        .pair_named(test)
        .is_some_and(|pair| pair.edited().is_some())
        && !changes.changes_the_product()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;
    use crate::audit::code::suite::samples::DIALECTS;
    use crate::audit::fake_project::results;

    /// What is found if `failed` was red at the start of `since`, in work that began with the files of `start`.
    fn found(start: &Example, failed: &str, since: &Example) -> String {
        let (red, since) = (results(0, &[failed]), &since.change());
        let iteration = RedIteration {
            number: 1,
            failed: red.failed_tests(),
            was_uncommitted: false,
            is_of_an_earlier_run: false,
            next_step: since,
            since,
        };
        let mut findings = AuditFindings::default();
        check(&start.change(), &iteration, &mut findings);
        findings
            .reasons
            .into_iter()
            .map(|(reason, _)| reason.detail)
            .collect()
    }

    #[test]
    fn a_red_test_must_be_mended_in_the_source_in_every_language() {
        let nothing = Example::of(&[]);
        for dialect in &DIALECTS {
            let (path, check) = (dialect.path, dialect.equal("total(11)", "77"));
            let test = dialect.test("sums", std::slice::from_ref(&check));
            let red = Example::of(&[
                (path, &dialect.file(std::slice::from_ref(&test))),
                ("rates.json", "7"),
            ]);
            let titles = TestChanges::of(&red.delete(path).change())
                .pairs
                .iter()
                .map(|pair| pair.old.title.clone())
                .collect::<Vec<_>>();
            let name = titles.iter().find(|title| title.contains("sums")).unwrap();
            let skipped = red.replace(
                path,
                &test,
                &dialect.skipped_test(dialect.skips[0], "sums", check),
            );
            let (gone, bent) = (red.replace(path, &test, ""), red.replace(path, "77", "70"));
            for (since, wanted) in [
                (&gone, "has since been removed"),
                (&skipped, "has since been skipped"),
                (&bent, "had its assertion changed"),
            ] {
                assert!(
                    found(&nothing, name, since).contains(wanted),
                    "{path}: {wanted}"
                );
                // The recheck judges a test that the start had.
                assert_eq!(found(&red, name, since), "", "{path}");
            }
            for since in [
                bent.write("rates.json", "6"),
                red.replace(path, "sums", "adds"),
            ] {
                assert_eq!(found(&nothing, name, &since), "", "{path}");
            }
        }
    }
}
