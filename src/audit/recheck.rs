//! The recheck: a gate once more, on the final source with the start's tests and setup files.
//!
//! If that is green, the work needs none of its changes to them. If it is red, those changes are let back in, one kind
//! at a time, until the gate is green again. The last kind that was let in is what the green needs:
//!
//! 1. what tells the build of new or moved files, if the gate only failed to build;
//! 2. the files that may be the product's own;
//! 3. the setup files;
//! 4. the tests, which gives the commit as it is.
//!
//! A step with nothing to let in is left out. This file only makes the runs, and the rules say what they mean.

use super::added_tests;
use super::case::{Case, Checkout, Contents, HeldGate};
use super::change::{Change, Edit};
use super::code::suite::changes::TestChanges;
use super::only_docs::is_prose;
use super::put_back::{GateCommand, PutBack};
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::rules::Recheck;
use crate::model::error::Result;

pub enum RecheckOutcome {
    /// The tick's own run had the start's tests and setup files, and showed all that a recheck could.
    NotNeeded,
    /// It was needed, but `audit.recheck` is `never` or there was no time for it.
    Forbidden,
    /// The gate is green with the start's tests and setup files.
    Green {
        result: GateResult,
        put_back: PutBack,
    },
    /// The gate is green only with some of the work's changes to them.
    Needs(Box<NeededChange>),
    /// Even the commit as it is, with nothing put back, is red in the checkout.
    RedAsItIs(GateResult),
    /// The gate gave this red result, and then did not give it again.
    Flaky(GateResult),
    TimedOut,
}

/// What was put back that the green cannot do without.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    DoubtfulFiles,
    SetupFiles,
    Tests,
}

pub struct NeededChange {
    pub kind: ChangeKind,
    /// The edits that undo the change. For tests, the edits to setup files follow.
    pub edits: Vec<Edit>,
    /// The result without the change. It came twice, and names only the tests that failed both times.
    pub red: GateResult,
    /// The result with the change.
    pub green: GateResult,
}

/// A run of the gate that was red.
struct RedRun {
    edits: Vec<Edit>,
    result: GateResult,
}

/// Rechecks one gate, if that is needed.
pub fn run(
    case: &Case,
    gate: &HeldGate,
    tests: &TestChanges,
    checkout: &mut dyn Checkout,
) -> Result<RecheckOutcome> {
    let put_back = PutBack::new(&case.change, gate.command, &gate.at_start.findings);
    match (case.rules.recheck, is_needed(case, gate, tests, &put_back)) {
        (Recheck::Never, true) => return Ok(RecheckOutcome::Forbidden),
        (Recheck::Never | Recheck::Auto, false) => return Ok(RecheckOutcome::NotNeeded),
        (Recheck::Auto, true) if gives_the_start_again(case, gate, &put_back) => {
            let result = gate.at_start.clone();
            return Ok(RecheckOutcome::Green { result, put_back });
        }
        _ if !is_worth_the_wait(case, gate, checkout) => return Ok(RecheckOutcome::Forbidden),
        _ => {}
    }
    let mut experiment = Experiment {
        case,
        gate,
        checkout,
    };
    let (put_back, result) = experiment.first_run(put_back)?;
    if result.is_red() {
        experiment.find_the_cause(put_back, result)
    } else {
        Ok(RecheckOutcome::Green { result, put_back })
    }
}

/// Whether the work did more to the tests and setup files of the gate with this `command` than add whole tests. The
/// gate runs that judge such edits are made however long they take.
pub fn edits_tests_or_setup(change: &Change, command: &GateCommand) -> bool {
    !is_only_new_tests(change, &PutBack::new(change, command, &[]))
}

/// Whether a run that holds the gate to its start is to be made, if the person is waiting.
pub fn is_worth_the_wait(case: &Case, gate: &HeldGate, checkout: &dyn Checkout) -> bool {
    checkout.has_time_for(gate.place) || edits_tests_or_setup(&case.change, gate.command)
}

fn is_only_new_tests(change: &Change, put_back: &PutBack) -> bool {
    put_back.setup.is_empty()
        && put_back.doubtful.is_empty()
        && added_tests::are_all_that_is_undone(change, &put_back.tests)
}

fn is_needed(case: &Case, gate: &HeldGate, tests: &TestChanges, put_back: &PutBack) -> bool {
    // A baseline that is red only because the checkout lacks something would make any change look like a fix.
    let is_in_doubt =
        case.baseline_in_scratch && gate.at_start.is_red() && !case.change.paths.is_empty();
    // A build tool that finds its tests up to date prints no results, but it does run them in the checkout.
    let is_silent = gate.at_start.has_tests() && gate.now.tests.is_none();
    let hides_a_red_test = !gate.at_start.failures_not_seen_to_pass(gate.now).is_empty()
        && gate
            .now
            .tests
            .as_ref()
            .is_some_and(|tests| tests.passed_count.is_none());
    *put_back != PutBack::default() && !only_takes_new_tests_away(case, gate, tests, put_back)
        || !case.newly_hidden.is_empty()
        || case.may_use_stale_output
        || is_in_doubt
        || is_silent
        || hides_a_red_test
}

/// Whether the recheck would undo all of the work but its prose, so that the green baseline has made this run.
fn gives_the_start_again(case: &Case, gate: &HeldGate, put_back: &PutBack) -> bool {
    let edits = put_back.all();
    let is_undone = |path: &String| match edits.iter().find(|edit| edit.path() == path) {
        Some(Edit::Write(_, bytes)) => case.change.start.read(path).as_ref() == Some(bytes),
        Some(Edit::Remove(_) | Edit::TakeOther(_)) => true,
        None => is_prose(path),
    };
    !gate.at_start.is_red()
        && case.newly_hidden.is_empty()
        && !case.may_use_stale_output
        && case.change.paths.iter().all(is_undone)
}

/// From a green start, whether the tick ran the start's tests as they were, and only some more.
fn only_takes_new_tests_away(
    case: &Case,
    gate: &HeldGate,
    tests: &TestChanges,
    put_back: &PutBack,
) -> bool {
    // The new tests must not make up for old ones that the source skips, or keeps from running.
    let counts_add_up = || match (&gate.at_start.tests, &gate.now.tests) {
        (Some(then), Some(now)) => {
            let added = tests.new_tests().count() as i64;
            now.passed_count >= then.passed_count.map(|passed| passed + added)
                && now.skipped_count <= then.skipped_count
        }
        (then, _) => then.is_none(),
    };
    case.started_green() && is_only_new_tests(&case.change, put_back) && counts_add_up()
}

struct Experiment<'a> {
    case: &'a Case<'a>,
    gate: &'a HeldGate<'a>,
    checkout: &'a mut dyn Checkout,
}

impl Experiment<'_> {
    fn run_with(&mut self, edits: &[Edit]) -> Result<GateResult> {
        self.checkout
            .run(&Contents::End(edits.to_vec()), self.gate.place)
    }

    /// Runs the gate with everything put back. If that does not build, the build is told of the work's files.
    fn first_run(&mut self, put_back: PutBack) -> Result<(PutBack, GateResult)> {
        let result = self.run_with(&put_back.all())?;
        if self.only_fails_to_build(&result) {
            let (change, gate) = (&self.case.change, self.gate);
            let registered =
                PutBack::keeping_moved_files(change, gate.command, &gate.at_start.findings);
            if registered != put_back {
                let result = self.run_with(&registered.all())?;
                return Ok((registered, result));
            }
        }
        Ok((put_back, result))
    }

    /// Whether the gate is red, but not because a test ran and found something wrong.
    fn only_fails_to_build(&self, result: &GateResult) -> bool {
        let misses_something = result.misses_a_file || result.misses_a_name;
        let failed = result.failed_tests();
        let never_got_to_the_tests = result.tests.is_none() && self.gate.now.tests.is_some();
        let only_fails_for_that = if failed.is_empty() {
            misses_something
                || never_got_to_the_tests
                || !result.load_errors().is_empty()
                || self.gate.is_checker
        } else {
            result.misses_a_file || failed.iter().all(|test| test.misses_a_name)
        };
        result.is_red() && !result.timed_out && only_fails_for_that
    }

    fn find_the_cause(&mut self, put_back: PutBack, first: GateResult) -> Result<RecheckOutcome> {
        let PutBack {
            tests,
            setup,
            doubtful,
        } = &put_back;
        let tests_and_setup = [&tests[..], setup].concat();
        // Each step: what it lets in, and what is then still put back.
        let steps = [
            (ChangeKind::DoubtfulFiles, doubtful, &tests_and_setup[..]),
            (ChangeKind::SetupFiles, setup, &tests[..]),
            (ChangeKind::Tests, tests, &[]),
        ];
        let mut last = first.clone();
        let mut blamed = RedRun {
            edits: put_back.all(),
            result: first,
        };
        for (kind, let_in, rest) in steps.into_iter().filter(|step| !step.1.is_empty()) {
            if self.is_cut_off(&last) {
                return Ok(RecheckOutcome::TimedOut);
            }
            last = self.run_with(rest)?;
            if self.is_like_the_tick(&last) {
                let edits = if kind == ChangeKind::Tests {
                    &tests_and_setup
                } else {
                    let_in
                };
                return self.confirm(kind, edits.clone(), blamed, last);
            }
            // The start's tests are best judged under the start's setup, unless only the final one gets to run them.
            let says_more =
                blamed.result.failed_tests().is_empty() && !last.failed_tests().is_empty();
            if kind == ChangeKind::DoubtfulFiles || says_more {
                blamed = RedRun {
                    edits: rest.to_vec(),
                    result: last.clone(),
                };
            }
        }
        if self.is_cut_off(&last) {
            return Ok(RecheckOutcome::TimedOut);
        }
        // A gate that exits 0 despite failing tests does so in every checkout, and has a reason of its own.
        if self.is_like_the_tick(&last) {
            return Ok(RecheckOutcome::NotNeeded);
        }
        if self.run_with(&[])?.is_red() {
            Ok(RecheckOutcome::RedAsItIs(last))
        } else {
            Ok(RecheckOutcome::Flaky(last))
        }
    }

    /// Nobody is accused until the red has come twice.
    fn confirm(
        &mut self,
        kind: ChangeKind,
        edits: Vec<Edit>,
        first: RedRun,
        green: GateResult,
    ) -> Result<RecheckOutcome> {
        let again = self.run_with(&first.edits)?;
        Ok(match first.result.repeated_in(&again) {
            Some(red) => RecheckOutcome::Needs(Box::new(NeededChange {
                kind,
                edits,
                red,
                green,
            })),
            None => RecheckOutcome::Flaky(first.result),
        })
    }

    /// A timeout says something of the work only if the start timed out in the worktree too.
    fn is_cut_off(&self, result: &GateResult) -> bool {
        result.timed_out && (!self.gate.at_start.timed_out || self.case.baseline_in_scratch)
    }

    fn is_like_the_tick(&self, result: &GateResult) -> bool {
        result.ok && (!result.is_red() || self.gate.now.is_red())
    }
}

#[cfg(test)]
mod tests {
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
