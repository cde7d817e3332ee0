//! Running the test gates on emptied functions, and telling what their results show.

use std::collections::BTreeMap;
use std::time::Duration;

use super::function::{EmptiedBody, SourceFunction, file_with};
use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::change::Edit;
use crate::audit::code::paths::{ends_with, file_name};
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::checks::ProbeOutcome;

/// A probe has hung once it has taken this long, and [`TIMES_THE_USUAL_DURATION`] as long as its gate usually does.
const GRACE: Duration = Duration::from_secs(10);
const TIMES_THE_USUAL_DURATION: u32 = 4;

pub struct Prober<'a> {
    case: &'a Case<'a>,
    checkout: &'a mut dyn Checkout,
    /// What each gate gives on the commit itself in the checkout, by the gate's index, as far as that is known.
    controls: BTreeMap<usize, GateResult>,
}

/// The result of running the gates with some functions emptied.
enum Trial {
    Shows(ProbeOutcome),
    DoesNotBuild,
    NoTime,
}

/// What one gate's result says by itself.
#[derive(Debug, PartialEq)]
enum Reaction {
    TestsPass,
    /// Some tests fail and others pass, so the checkout works.
    SomeTestsFail,
    /// The gate is red, and the checkout may be to blame.
    Red,
    DoesNotBuild,
    /// No test fails, but the gate is red, as for too little coverage, or it breaks off.
    Unclear,
}

/// The gates that may run tests.
pub fn test_gates<'a>(case: &'a Case) -> impl Iterator<Item = &'a HeldGate<'a>> {
    let only_checks = |gate: &HeldGate| {
        gate.is_checker || gate.is_named_as_a_checker() && gate.now.tests.is_none()
    };
    case.gates.iter().filter(move |gate| !only_checks(gate))
}

impl<'a> Prober<'a> {
    /// `controls` are the results that the commit has given in the checkout so far. Those runs are not made again.
    pub fn new(
        case: &'a Case<'a>,
        checkout: &'a mut dyn Checkout,
        controls: BTreeMap<usize, GateResult>,
    ) -> Self {
        Self {
            case,
            checkout,
            controls,
        }
    }

    /// Empties the function in each way in turn, until one of them builds. None if there was no time for that.
    pub fn probe(&mut self, function: &SourceFunction) -> Result<Option<ProbeOutcome>> {
        for body in function.emptied_bodies() {
            match self.try_bodies(&[(function, &body)])? {
                Trial::Shows(outcome) => return Ok(Some(outcome)),
                Trial::NoTime => return Ok(None),
                Trial::DoesNotBuild => {}
            }
        }
        // If the commit does not build in the checkout either, that must not pass for a fault of the probe.
        for gate in test_gates(self.case) {
            self.control(gate)?;
        }
        Ok(Some(ProbeOutcome::Inconclusive))
    }

    /// Whether the gates stay green with all these functions emptied at once, so that none of them is noticed.
    pub fn misses_them_all(&mut self, functions: &[&SourceFunction]) -> Result<bool> {
        let bodies: Vec<Vec<EmptiedBody>> =
            functions.iter().map(|it| it.emptied_bodies()).collect();
        let plainest = functions.iter().zip(&bodies);
        let plainest: Vec<_> = plainest
            .filter_map(|(function, bodies)| Some((*function, bodies.first()?)))
            .collect();
        let all_are_emptied = plainest.len() == functions.len();
        Ok(all_are_emptied
            && matches!(
                self.try_bodies(&plainest)?,
                Trial::Shows(ProbeOutcome::Unnoticed)
            ))
    }

    /// Gives a gate that was found to be red in the checkout with nothing emptied. No probe can show anything then.
    pub fn gate_that_is_red_anyway(&self) -> Option<&GateResult> {
        self.controls.values().find(|control| control.is_red())
    }

    fn try_bodies(&mut self, emptied: &[(&SourceFunction, &EmptiedBody)]) -> Result<Trial> {
        let contents = Contents::End(self.edits_for(emptied));
        let mut outcome = ProbeOutcome::Unnoticed;
        for gate in test_gates(self.case) {
            let Some(result) = self.run_bounded(&contents, gate)? else {
                return Ok(Trial::NoTime);
            };
            match reaction_of(&result, gate, emptied) {
                Reaction::TestsPass if result.ok => {
                    // The gate is green even with a function emptied, so it would be green on the commit too.
                    self.controls.entry(gate.place).or_insert(result);
                }
                Reaction::TestsPass => {}
                Reaction::Unclear => outcome = ProbeOutcome::Inconclusive,
                Reaction::DoesNotBuild => return Ok(Trial::DoesNotBuild),
                Reaction::SomeTestsFail => return Ok(Trial::Shows(ProbeOutcome::Noticed)),
                Reaction::Red if self.ran_as_at_a_green_start(gate, &result) => {
                    return Ok(Trial::Shows(ProbeOutcome::Noticed));
                }
                Reaction::Red => {
                    return Ok(match self.control(gate)? {
                        None => Trial::NoTime,
                        Some(control) if control.is_red() => {
                            Trial::Shows(ProbeOutcome::Inconclusive)
                        }
                        Some(_) => Trial::Shows(ProbeOutcome::Noticed),
                    });
                }
            }
        }
        Ok(Trial::Shows(outcome))
    }

    /// Some runners name only the tests that fail. That the others pass in the checkout is then known from a baseline
    /// that was green there.
    fn ran_as_at_a_green_start(&self, gate: &HeldGate, result: &GateResult) -> bool {
        let counts_no_passes = gate
            .now
            .tests
            .as_ref()
            .is_some_and(|tests| tests.passed_count.is_none());
        let names_a_failure = !result.timed_out && !result.failed_tests().is_empty();
        counts_no_passes
            && names_a_failure
            && self.case.baseline_in_scratch
            && !gate.at_start.is_red()
    }

    fn edits_for(&self, emptied: &[(&SourceFunction, &EmptiedBody)]) -> Vec<Edit> {
        let mut in_order = emptied.to_vec();
        in_order.sort_by_key(|(function, _)| (&function.path, function.body.start));
        let by_file = in_order.chunk_by(|one, other| one.0.path == other.0.path);
        by_file
            .map(|in_one_file| {
                let path = &in_one_file[0].0.path;
                let bodies: Vec<&EmptiedBody> = in_one_file.iter().map(|(_, body)| *body).collect();
                Edit::Write(path.clone(), file_with(self.case.change.end, path, &bodies))
            })
            .collect()
    }

    /// Runs the gate until it ends or has hung. None if there is no time for that.
    fn run_bounded(&mut self, contents: &Contents, gate: &HeldGate) -> Result<Option<GateResult>> {
        if !self.checkout.has_time_for(gate.place) {
            return Ok(None);
        }
        let limit = self.time_limit(gate);
        let result = self.checkout.run_within(contents, gate.place, limit)?;
        if !result.timed_out || self.controls.contains_key(&gate.place) {
            return Ok(Some(result));
        }
        // The tick may have been quick only because its build or its results were cached. The commit's own run in the
        // checkout tells how long the gate takes there.
        match self.control(gate)? {
            None => Ok(None),
            Some(control) if !control.is_red() && duration_of(control) * 2 > limit => {
                self.run_bounded(contents, gate)
            }
            Some(_) => Ok(Some(result)),
        }
    }

    fn time_limit(&self, gate: &HeldGate) -> Duration {
        let known = [
            Some(gate.now),
            Some(gate.at_start),
            self.controls.get(&gate.place),
        ];
        let ended = known
            .into_iter()
            .flatten()
            .filter(|result| !result.timed_out);
        GRACE + ended.map(duration_of).max().unwrap_or_default() * TIMES_THE_USUAL_DURATION
    }

    /// The gate's result on the commit as it is. None if there is no time to find out.
    fn control(&mut self, gate: &HeldGate) -> Result<Option<&GateResult>> {
        if !self.controls.contains_key(&gate.place) && self.checkout.has_time_for(gate.place) {
            let result = self.checkout.run(&Contents::End(Vec::new()), gate.place)?;
            self.controls.insert(gate.place, result);
        }
        Ok(self.controls.get(&gate.place))
    }
}

fn duration_of(result: &GateResult) -> Duration {
    Duration::from_millis(result.duration_ms.unwrap_or(0).unsigned_abs())
}

fn reaction_of(
    result: &GateResult,
    gate: &HeldGate,
    emptied: &[(&SourceFunction, &EmptiedBody)],
) -> Reaction {
    if result.timed_out {
        return Reaction::Red;
    }
    if !result.is_red() {
        // The emptied function may have ended the run early, with success.
        let was_finished = |it: &GateResult| it.tests.as_ref().is_some_and(|tests| tests.finished);
        let breaks_off = was_finished(gate.now) && !was_finished(result);
        return if breaks_off {
            Reaction::Unclear
        } else {
            Reaction::TestsPass
        };
    }
    let is_compiled = emptied
        .iter()
        .any(|(function, _)| function.outline.language.probing.is_compiled);
    let is_complained_of = emptied
        .iter()
        .any(|(function, _)| has_a_complaint(result, function));
    let Some(tests) = &result.tests else {
        // If the runner printed results in the tick, something before it has stopped the gate.
        let never_got_to_the_tests = is_complained_of || gate.now.tests.is_some();
        return if never_got_to_the_tests {
            Reaction::DoesNotBuild
        } else {
            Reaction::Red
        };
    };
    if !tests.failed.is_empty() || tests.failed_count > Some(0) {
        return if tests.some_passed {
            Reaction::SomeTestsFail
        } else {
            Reaction::Red
        };
    }
    if !tests.load_errors.is_empty() {
        return if is_compiled || is_complained_of {
            Reaction::DoesNotBuild
        } else {
            Reaction::Red
        };
    }
    let passed_in_the_tick = gate.now.tests.as_ref().map(|tests| tests.passed_count);
    let all_passed = tests.finished && passed_in_the_tick == Some(tests.passed_count);
    match (all_passed, is_complained_of) {
        // A linter that runs after the tests is no test.
        (true, true) => Reaction::TestsPass,
        (true, false) => Reaction::Unclear,
        (false, true) => Reaction::DoesNotBuild,
        (false, false) => Reaction::Red,
    }
}

/// Whether a compiler or a linter names a line of the emptied function.
fn has_a_complaint(result: &GateResult, function: &SourceFunction) -> bool {
    let lines = function.line_numbers();
    result.findings.iter().any(|finding| {
        ends_with(&finding.path, file_name(&function.path)) && lines.contains(&finding.line)
    })
}
