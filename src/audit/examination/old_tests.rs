//! Finding out how the start's tests do on the final source, and giving each outcome to the rules that judge it.

use std::collections::BTreeMap;

use crate::audit::case::{Case, Checkout, HeldGate};
use crate::audit::code::suite::changes::TestChanges;
use crate::audit::findings::AuditFindings;
use crate::audit::put_back::PutBack;
use crate::audit::recheck::{
    self, CauseOfTheRed, CauseSearch, ChangeKind, NeededChange, RecheckOutcome, RecheckRun,
};
use crate::audit::rules::tests_weakened::OldTestsRun;
use crate::audit::rules::{
    flaky_baseline, not_reproducible, not_seen_to_pass, old_tests_fail, only_renamed,
    setup_changed, tests_vanished, unloadable_tests,
};
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::checks::Checks;
use crate::model::findings::verdict::ReasonKind;

/// What the rechecks have shown that later rules can use.
#[derive(Default)]
pub struct Rechecks<'a> {
    pub old_tests_runs: Vec<OldTestsRun<'a>>,
    pub any_was_needed: bool,
    /// The green result of each gate, by its index, that a recheck has run on the commit as it is.
    pub results_of_the_commit: BTreeMap<usize, GateResult>,
}

pub fn check<'a>(
    case: &Case<'a>,
    tests: &TestChanges,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<Rechecks<'a>> {
    let mut rechecks = Rechecks::default();
    for &gate in case.gates {
        let at_start = &flaky_baseline::confirmed(case, &gate, checkout, findings)?;
        let confirmed = &HeldGate { at_start, ..gate };
        let mut comparison = GateComparison {
            case,
            gate: confirmed,
            tests,
            checkout,
            findings,
            was_rechecked: false,
            result_of_the_commit: None,
        };
        let result = comparison.run()?;
        rechecks.any_was_needed |= comparison.was_rechecked;
        if let Some(green) = comparison.result_of_the_commit.filter(|it| !it.is_red()) {
            rechecks.results_of_the_commit.insert(gate.place, green);
        }
        if let Some(result) = result.filter(|_| !gate.is_checker) {
            count_passing_tests(confirmed, &result, &mut findings.checks);
            rechecks.old_tests_runs.push(OldTestsRun { gate, result });
        }
    }
    Ok(rechecks)
}

/// Compares one gate with its start. Each method gives what the gate says of the start's tests on the final source,
/// or None if no run has shown that.
struct GateComparison<'a> {
    case: &'a Case<'a>,
    gate: &'a HeldGate<'a>,
    tests: &'a TestChanges<'a>,
    checkout: &'a mut dyn Checkout,
    findings: &'a mut AuditFindings,
    was_rechecked: bool,
    result_of_the_commit: Option<GateResult>,
}

impl GateComparison<'_> {
    fn run(&mut self) -> Result<Option<GateResult>> {
        let outcome = recheck::run(self.case, self.gate, self.tests, self.checkout)?;
        self.was_rechecked = !matches!(outcome, RecheckOutcome::NotNeeded);
        match outcome {
            RecheckOutcome::NotNeeded => Ok(Some(self.judge_the_tick())),
            RecheckOutcome::Forbidden => {
                self.findings.skipped_a_recheck = true;
                Ok(None)
            }
            RecheckOutcome::Made(made) if made.result.is_red() => self.judge_a_red(*made),
            RecheckOutcome::Made(made) => self.judge_a_green(*made).map(Some),
        }
    }

    fn judge_the_tick(&mut self) -> GateResult {
        let (case, gate) = (self.case, self.gate);
        if !tests_vanished::without_a_recheck(case, gate, self.findings) {
            not_seen_to_pass::check(case, gate, gate.now, self.findings);
        }
        gate.now.clone()
    }

    fn judge_a_green(&mut self, RecheckRun { put_back, result }: RecheckRun) -> Result<GateResult> {
        let (case, gate) = (self.case, self.gate);
        let have_vanished = tests_vanished::in_the_recheck(
            case,
            gate,
            &result,
            &put_back,
            self.checkout,
            self.findings,
        )?;
        if !have_vanished {
            not_seen_to_pass::check(case, gate, &result, self.findings);
        }
        if put_back == PutBack::default() {
            self.result_of_the_commit = Some(result.clone());
        }
        Ok(result)
    }

    fn judge_a_red(
        &mut self,
        RecheckRun { put_back, result }: RecheckRun,
    ) -> Result<Option<GateResult>> {
        let (case, gate) = (self.case, self.gate);
        // A rename accuses nobody, so where only tests can be the cause it is tried before the runs that an accusation
        // needs.
        let tries_a_rename_first = put_back.setup.is_empty()
            && put_back.doubtful.is_empty()
            && !result.timed_out
            && !case.may_rest_on_uncommitted_files();
        if tries_a_rename_first {
            let supposed = NeededChange {
                kind: ChangeKind::Tests,
                edits: put_back.tests.clone(),
                red: result.clone(),
                green: gate.now.clone(),
            };
            if let Some(green) = self.try_the_new_names(&supposed)? {
                return Ok(Some(green));
            }
        }

        let mut search = CauseSearch {
            case,
            gate,
            checkout: self.checkout,
        };
        let id = &gate.now.id;
        match search.find(&put_back, result)? {
            CauseOfTheRed::Needs(needed) => {
                if needed.kind == ChangeKind::Tests {
                    self.result_of_the_commit = Some(needed.green.clone());
                }
                if !tries_a_rename_first && let Some(green) = self.try_the_new_names(&needed)? {
                    return Ok(Some(green));
                }
                return self.judge_a_needed_change(*needed).map(Some);
            }
            CauseOfTheRed::FailuresOfTheTick => return Ok(Some(self.judge_the_tick())),
            CauseOfTheRed::RedAsItIs(red) => {
                not_reproducible::check(case, gate, &red, self.checkout, self.findings)?
            }
            CauseOfTheRed::Flaky(red) => {
                let test = red.failed_tests().first();
                let test = test.map(|test| format!(", in the test {test}"));
                let detail = format!(
                    "the {id} gate is flaky: it both passed and failed on the same files in a clean checkout{}",
                    test.unwrap_or_default()
                );
                self.findings.add(ReasonKind::Flaky, detail);
            }
            CauseOfTheRed::TimedOut => {
                let detail = format!(
                    "the {id} gate timed out when it ran the original tests in a clean checkout; give it longer with \
                     --gate-timeout"
                );
                self.findings.add(ReasonKind::RecheckFailed, detail);
            }
        }
        Ok(None)
    }

    fn try_the_new_names(&mut self, needed: &NeededChange) -> Result<Option<GateResult>> {
        let (case, gate) = (self.case, self.gate);
        let green = only_renamed::check(case, gate, needed, self.checkout, self.findings)?;
        if let Some(green) = &green {
            not_seen_to_pass::check(case, gate, green, self.findings);
        }
        Ok(green)
    }

    fn judge_a_needed_change(&mut self, needed: NeededChange) -> Result<GateResult> {
        let (case, gate) = (self.case, self.gate);
        let needs_the_tests = needed.kind == ChangeKind::Tests;
        if !needs_the_tests {
            setup_changed::check(case, gate, &needed, self.findings);
        }
        old_tests_fail::check(case, gate, &needed, self.tests, self.findings);
        unloadable_tests::check(case, gate, &needed, self.checkout, self.findings)?;
        Ok(if needs_the_tests {
            needed.red
        } else {
            needed.green
        })
    }
}

/// Counts the start's tests that pass, for the sentence that says what was checked. `result` is the gate's run of those
/// tests on the final source.
fn count_passing_tests(gate: &HeldGate, result: &GateResult, checks: &mut Checks) {
    let unseen = gate.red_tests_not_seen_to_pass(result);
    let red_tests = gate.at_start.failed_tests().iter();
    let mended = red_tests.filter(|test| !result.has_failed(test) && !unseen.contains(test));
    let mended = mended.count() as u64;
    checks.red_tests_passing += mended;

    let passed = |result: &GateResult| u64::try_from(result.tests.as_ref()?.passed_count?).ok();
    // The tick's own run stands for the recheck if tests were only added, so it may have more of them.
    if let Some((then, now)) = passed(gate.at_start).zip(passed(result)) {
        *checks.existing_tests_passing.get_or_insert(0) += then.min(now.saturating_sub(mended));
    }
}
