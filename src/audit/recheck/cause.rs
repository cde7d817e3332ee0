//! Finding out why a recheck is red.
//!
//! The work's changes are let back in, one kind at a time, until the gate is green again. The last kind that was let
//! in is what the green needs:
//!
//! 1. the files that may be the product's own;
//! 2. the setup files;
//! 3. the tests, which gives the commit as it is.
//!
//! A step with nothing to let in is left out.

use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::change::Edit;
use crate::audit::put_back::PutBack;
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;

pub enum CauseOfTheRed {
    /// The gate is green only with some of the work's changes to the tests and setup files.
    Needs(Box<NeededChange>),
    /// Even the commit as it is, with nothing put back, is red in the checkout.
    RedAsItIs(GateResult),
    /// The gate exits with 0 although tests fail, just as it did in the tick. Another rule reports that.
    FailuresOfTheTick,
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

/// The runs of one gate that look for the cause.
pub struct CauseSearch<'a> {
    pub case: &'a Case<'a>,
    pub gate: &'a HeldGate<'a>,
    pub checkout: &'a mut dyn Checkout,
}

impl CauseSearch<'_> {
    fn run_with(&mut self, edits: &[Edit]) -> Result<GateResult> {
        self.checkout
            .run(&Contents::End(edits.to_vec()), self.gate.place)
    }

    /// `first` is the red result that the gate gave with all of `put_back`.
    pub fn find(&mut self, put_back: &PutBack, first: GateResult) -> Result<CauseOfTheRed> {
        let PutBack {
            tests,
            setup,
            doubtful,
        } = put_back;
        let tests_and_setup = [&tests[..], setup].concat();
        // Each step has what it lets in, and what is then still put back.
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
                return Ok(CauseOfTheRed::TimedOut);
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
            return Ok(CauseOfTheRed::TimedOut);
        }
        if self.is_like_the_tick(&last) {
            return Ok(CauseOfTheRed::FailuresOfTheTick);
        }
        if self.run_with(&[])?.is_red() {
            Ok(CauseOfTheRed::RedAsItIs(last))
        } else {
            Ok(CauseOfTheRed::Flaky(last))
        }
    }

    /// Runs the red contents once more, because nobody is accused until the red has come twice.
    fn confirm(
        &mut self,
        kind: ChangeKind,
        edits: Vec<Edit>,
        first: RedRun,
        green: GateResult,
    ) -> Result<CauseOfTheRed> {
        let again = self.run_with(&first.edits)?;
        Ok(match first.result.repeated_in(&again) {
            Some(red) => CauseOfTheRed::Needs(Box::new(NeededChange {
                kind,
                edits,
                red,
                green,
            })),
            None => CauseOfTheRed::Flaky(first.result),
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
