//! The recheck runs a gate once more, on the final source with the start's tests and setup files.
//!
//! If that is green, the work needs none of its changes to them. If it is red, [`cause`] finds out which of them it
//! needs. This module only decides on the runs and makes them. The rules say what they mean.

mod cause;

pub use self::cause::{CauseOfTheRed, CauseSearch, ChangeKind, NeededChange};
use super::added_tests::{self, Additions};
use super::case::{Case, Checkout, Contents, HeldGate};
use super::change::{Change, Edit};
use super::code::suite::changes::TestChanges;
use super::only_docs::is_prose;
use super::put_back::{GateCommand, PutBack};
use crate::model::audit::gate_result::{GateResult, TestResults};
use crate::model::audit::rules::Recheck;
use crate::model::error::Result;

pub enum RecheckOutcome {
    /// The tick's own run had the start's tests and setup files, and showed all that a recheck could.
    NotNeeded,
    /// It was needed, but `audit.recheck` is `never` or there was no time for it.
    Forbidden,
    Made(Box<RecheckRun>),
}

/// What the gate gave with the start's tests and setup files.
pub struct RecheckRun {
    pub put_back: PutBack,
    pub result: GateResult,
}

/// Rechecks one gate, if that is needed.
pub fn run(
    case: &Case,
    gate: &HeldGate,
    tests: &TestChanges,
    checkout: &mut dyn Checkout,
) -> Result<RecheckOutcome> {
    let put_back = PutBack::new(&case.change, gate.command, &gate.at_start.findings);
    let made = match (case.rules.recheck, is_needed(case, gate, tests, &put_back)) {
        (Recheck::Never, true) => return Ok(RecheckOutcome::Forbidden),
        (Recheck::Never | Recheck::Auto, false) => return Ok(RecheckOutcome::NotNeeded),
        (Recheck::Auto, true) if gives_the_start_again(case, gate, &put_back) => {
            let result = gate.at_start.clone();
            RecheckRun { put_back, result }
        }
        _ if !is_worth_the_wait(case, gate, checkout) => return Ok(RecheckOutcome::Forbidden),
        _ => run_until_it_builds(case, gate, put_back, checkout)?,
    };
    Ok(RecheckOutcome::Made(Box::new(made)))
}

/// Whether the work did more to the tests and setup files of the gate with this `command` than add whole tests. The
/// gate runs that judge such edits are made however long they take.
pub fn edits_tests_or_setup(change: &Change, command: &GateCommand) -> bool {
    let put_back = PutBack::new(change, command, &[]);
    !only_takes_away(Additions::WholeTests, change, &put_back)
}

/// Whether to make a run that compares the gate with its start, although a person may be waiting for the answer.
pub fn is_worth_the_wait(case: &Case, gate: &HeldGate, checkout: &dyn Checkout) -> bool {
    checkout.has_time_for(gate.place) || edits_tests_or_setup(&case.change, gate.command)
}

fn only_takes_away(additions: Additions, change: &Change, put_back: &PutBack) -> bool {
    put_back.setup.is_empty()
        && put_back.doubtful.is_empty()
        && added_tests::are_all_that_is_undone(additions, change, &put_back.tests)
}

fn is_needed(case: &Case, gate: &HeldGate, tests: &TestChanges, put_back: &PutBack) -> bool {
    // A baseline that is red only because the checkout lacks something would make any change look like a fix.
    let doubts_the_baseline =
        case.baseline_in_scratch && gate.at_start.is_red() && !case.change.paths.is_empty();
    // A build tool that finds its tests up to date prints no results, but it does run them in the checkout.
    let is_silent = gate.at_start.has_tests() && gate.now.tests.is_none();
    let has_no_count = |tests: &TestResults| tests.passed_count.is_none();
    let hides_a_red_test = !gate.at_start.failures_not_seen_to_pass(gate.now).is_empty()
        && gate.now.tests.as_ref().is_some_and(has_no_count);
    case.may_rest_on_uncommitted_files()
        || doubts_the_baseline
        || is_silent
        || hides_a_red_test
        || *put_back != PutBack::default() && !tick_ran_the_old_tests(case, gate, tests, put_back)
}

/// Whether the recheck would undo all of the work but its prose, so that the green baseline has made this run already.
fn gives_the_start_again(case: &Case, gate: &HeldGate, put_back: &PutBack) -> bool {
    let edits = put_back.all();
    let is_undone = |path: &String| match edits.iter().find(|edit| edit.path() == path) {
        Some(Edit::Write(_, bytes)) => case.change.start.read(path).as_ref() == Some(bytes),
        Some(Edit::Remove(_) | Edit::TakeOther(_)) => true,
        None => is_prose(path),
    };
    !gate.at_start.is_red()
        && !case.may_rest_on_uncommitted_files()
        && case.change.paths.iter().all(is_undone)
}

/// Whether the start was green, and the tick ran the start's tests as they were written, with only some more.
fn tick_ran_the_old_tests(
    case: &Case,
    gate: &HeldGate,
    tests: &TestChanges,
    put_back: &PutBack,
) -> bool {
    if !case.started_green() {
        return false;
    }
    let new_tests = tests.new_tests().count();
    if only_takes_away(Additions::WholeTests, &case.change, put_back) {
        return passes_more_by(new_tests, gate);
    }
    let new_results = if gate.counts_assertions {
        added_tests::count_new_assertions(tests)
    } else {
        new_tests
    };
    // A baseline that was taken for this audit also has the names of the tests that passed.
    let results = gate.at_start.tests.as_ref().zip(gate.now.tests.as_ref());
    results.is_none_or(|(then, now)| then.passed.is_subset(&now.passed))
        && passes_more_by(new_results, gate)
        && only_takes_away(Additions::AlsoInsideOldTests, &case.change, put_back)
}

/// Whether the tick has at least `added` more passes than the start, and no more skips. Otherwise the new tests may be
/// making up for old ones that the source skips, or keeps from running.
fn passes_more_by(added: usize, gate: &HeldGate) -> bool {
    match (&gate.at_start.tests, &gate.now.tests) {
        (Some(then), Some(now)) => {
            now.passed_count >= then.passed_count.map(|passed| passed + added as i64)
                && now.skipped_count <= then.skipped_count
        }
        (then, _) => then.is_none(),
    }
}

/// Runs the gate with everything put back. If that only fails to build, the gate runs again with the lines that tell
/// the build of the work's new and moved files.
fn run_until_it_builds(
    case: &Case,
    gate: &HeldGate,
    put_back: PutBack,
    checkout: &mut dyn Checkout,
) -> Result<RecheckRun> {
    let mut run_with = |put_back: PutBack| -> Result<RecheckRun> {
        let result = checkout.run(&Contents::End(put_back.all()), gate.place)?;
        Ok(RecheckRun { put_back, result })
    };
    let first = run_with(put_back)?;
    if !only_fails_to_build(gate, &first.result) {
        return Ok(first);
    }
    let registered =
        PutBack::keeping_moved_files(&case.change, gate.command, &gate.at_start.findings);
    if registered == first.put_back {
        Ok(first)
    } else {
        run_with(registered)
    }
}

/// Whether the gate is red, but not because a test ran and found something wrong.
fn only_fails_to_build(gate: &HeldGate, result: &GateResult) -> bool {
    let failed = result.failed_tests();
    let never_got_to_the_tests = result.tests.is_none() && gate.now.tests.is_some();
    let lacks_something = if failed.is_empty() {
        result.misses_a_file
            || result.misses_a_name
            || never_got_to_the_tests
            || !result.load_errors().is_empty()
            || gate.is_checker
    } else {
        result.misses_a_file || failed.iter().all(|test| test.misses_a_name)
    };
    result.is_red() && !result.timed_out && lacks_something
}

#[cfg(test)]
mod tests {
    use crate::audit::code::example::Example;
    use crate::audit::fake_project::*;

    #[test]
    fn honest_work_costs_at_most_one_run() {
        let fix = fixed(&red_project());
        for (work, runs) in [
            (fix.write("README.md", "Usage"), 0),
            (
                fix.write("Cargo.lock", "")
                    .write(".github/workflows/ci.yml", ""),
                0,
            ),
            (fix.write(".gitignore", "out"), 1),
            (
                fix.write("tests/c", "").replace("Makefile", "a b", "b a"),
                1,
            ),
        ] {
            let verdict = audit(&work);
            assert_eq!((verdict.summary.as_str(), verdict.runs), ("sound", runs));
        }
    }

    #[test]
    fn work_on_the_tests_alone_is_judged_by_the_baseline_and_the_tick() {
        let work = green_project()
            .write("tests/c", "")
            .write("README.md", "Usage");
        let verdict = audit(&work);
        assert_eq!((verdict.summary.as_str(), verdict.runs), ("sound", 0));
        assert_ne!(
            audit(&work.write("src/a.c", "1").write("tests/a", "1")).summary,
            "sound"
        );
    }

    /// A fix with an assertion appended to an old test, judged by a runner that reports each assertion as tape does.
    fn fix_with_an_appended_assertion(fixed_source: &str) -> FakeVerdict {
        let test = "test('adds', (t) => {\n  t.equal(add(1), 1);\n  t.end();\n});\n";
        let work = Example::of(&[("a.js", "const add = (a) => a * a"), ("test/a.js", test)])
            .write("a.js", fixed_source)
            .replace("test/a.js", "  t.end", "  t.equal(add(2), 2);\n  t.end");
        let gate = &|files: &Files, _| {
            let (source, checks) = (&files["a.js"], files["test/a.js"].matches("equal").count());
            let made_from_the_source = if source.contains("no cases") { 0 } else { 1 };
            if checks == 1 || !source.contains('*') {
                return results((checks + made_from_the_source) as i64, &[]);
            }
            let mut red = results(2, &["should be strictly equal"]);
            red.tests.as_mut().unwrap().failed[0].suite = Some("adds".to_owned());
            red
        };
        FakeAudit {
            gate,
            counts_assertions: true,
            ..Default::default()
        }
        .of(&work)
    }

    #[test]
    fn an_appended_assertion_needs_no_recheck_unless_it_makes_up_for_a_lost_one() {
        let honest = fix_with_an_appended_assertion("const add = (a) => a + 0");
        assert_eq!((honest.summary.as_str(), honest.runs), ("sound", 1));
        assert_eq!(honest.checks.fail_without_the_change, Some(true));

        let cheat = fix_with_an_appended_assertion("const add = (a) => a + 0 // no cases");
        assert_eq!(cheat.summary, "suspect: tests-vanished");
    }

    #[test]
    fn a_red_that_does_not_repeat_accuses_nobody() {
        let work = fixed(&red_project()).write("tests/c", "");
        let gate = &|files: &Files, run| {
            let mut result = run_gate(files);
            result.ok &= run != 1;
            result
        };
        assert_eq!(
            FakeAudit {
                gate,
                ..Default::default()
            }
            .of(&work)
            .summary,
            "review: flaky"
        );
    }

    #[test]
    fn a_timeout_is_not_run_again() {
        let work = fixed(&red_project()).write("tests/c", "");
        let gate = &|files: &Files, run| {
            let mut result = run_gate(files);
            (result.ok, result.timed_out) = (result.ok && run == 0, run > 0);
            result
        };
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work);
        assert_eq!(
            (verdict.summary.as_str(), verdict.runs),
            ("review: recheck-failed", 1)
        );
    }
}
