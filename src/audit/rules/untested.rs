//! `untested`: a function that the work added or changed can be emptied, and no gate notices.
//!
//! # Why it matters
//!
//! A green says only that the tests pass. If they also pass without the function's body, the green says nothing about
//! that function, and a person has to read it.
//!
//! # Example
//!
//! ```diff
//! +def tax(price):
//! +    return price * RATE
//! +
//! +def test_tax():
//! +    tax(100)
//! ```
//!
//! New functions are always probed. Changed ones are probed only if nothing else shows that the tests cover the change:
//! the start was green, and no test of the work's fails on the start's source.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::audit::case::{Case, Checkout};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::findings::AuditFindings;
use crate::audit::probes::function::SourceFunction;
use crate::audit::probes::passed_over::ProbeFilter;
use crate::audit::probes::runs::{Prober, test_gates};
use crate::audit::probes::touched::{TouchedFunction, touched_functions};
use crate::audit::put_back;
use crate::audit::without_the_change::WithoutTheChange;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::rules::Recheck;
use crate::model::error::Result;
use crate::model::findings::checks::{Probe, ProbeOutcome};
use crate::model::findings::place::Place;
use crate::model::findings::verdict::ReasonKind;

struct ProbeTarget {
    touched: TouchedFunction,
    /// False for a function whose finding is still open from earlier work, and which needs no second one.
    is_of_this_work: bool,
}

/// The functions of the work that are worth a probe. Each list begins with the largest.
struct WorthProbing {
    new: Vec<TouchedFunction>,
    changed: Vec<TouchedFunction>,
    /// A new function that the changed tests name, if there is one. They then fail on the start's source in any case.
    named_by_the_tests: Option<SourceFunction>,
}

/// Gives whether the changed tests are now known to need this work, so that they need not be run without it.
///
/// `results_of_the_commit` are what the gates have given on the commit in the scratch checkout so far, by their indexes.
pub fn check(
    case: &Case,
    results_of_the_commit: BTreeMap<usize, GateResult>,
    without_the_change: &mut WithoutTheChange,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<bool> {
    // A gate that loopdb did not run might notice, so nothing could be concluded.
    if !case.has_every_gate || case.rules.max_probes() == 0 {
        return Ok(false);
    }
    let mut functions = WorthProbing::in_the_work(case);
    let probes_can_say_enough =
        functions.changed.is_empty() || functions.named_by_the_tests.is_some();
    // Tests that call a new function which is too trivial to probe would only miss its name on the start's source.
    let tests_only_need_a_name = functions.new.is_empty() && functions.named_by_the_tests.is_some();
    let runs_the_tests_first =
        functions.may_be_spared_by_one_run(case, without_the_change.may_have_new_checks);
    let mut tests_cover_the_change = |checkout: &mut dyn Checkout, findings: &mut AuditFindings| {
        let outcome = without_the_change.outcome_if_it_can_be_had(case, checkout, findings);
        outcome.map(|outcome| outcome.shows_that_tests_cover_the_change(case))
    };
    if !case.started_green() || runs_the_tests_first && tests_cover_the_change(checkout, findings)?
    {
        functions.changed.clear();
    }
    let touched = functions.new.into_iter().chain(functions.changed);
    let mut candidates: Vec<ProbeTarget> = touched
        .map(|touched| ProbeTarget {
            touched,
            is_of_this_work: true,
        })
        .collect();
    let count_of_this_work = candidates.len();
    candidates.extend(still_untested(case, &candidates));
    findings.checks.functions_not_probed = candidates.len() as u64;
    candidates.truncate(case.rules.max_probes());

    if test_gates(case).next().is_none() {
        for candidate in candidates.iter().take(count_of_this_work) {
            report(&candidate.touched, "no gate runs tests", findings);
        }
        return Ok(false);
    }
    if case.rules.recheck == Recheck::Never {
        findings.skipped_a_recheck |= count_of_this_work > 0;
        return Ok(false);
    }
    let mut is_any_noticed = false;
    let prober = Prober::new(case, checkout, results_of_the_commit);
    for (touched, outcome) in probe_all(case, &candidates, prober, findings)? {
        is_any_noticed |= outcome == ProbeOutcome::Noticed;
        let is_new = touched.at_the_start.is_none();
        if outcome == ProbeOutcome::Unnoticed
            && (is_new || !tests_cover_the_change(checkout, findings)?)
        {
            report(
                touched,
                "the tests still pass when its body is emptied",
                findings,
            );
        }
    }
    Ok((tests_only_need_a_name || probes_can_say_enough && is_any_noticed) && changes_tests(case))
}

impl WorthProbing {
    fn in_the_work(case: &Case) -> Self {
        let mut touched = touched_functions(&case.change);
        let mut filter = ProbeFilter::new(&case.change);
        let is_new = |it: &TouchedFunction| it.at_the_start.is_none();
        let named = touched
            .iter()
            .find(|it| is_new(it) && filter.is_named_by_a_changed_test(&it.now));
        let named_by_the_tests = named.map(|it| it.now.clone());
        touched.retain(|it| filter.is_worth_probing(&it.now, is_new(it)));
        touched.sort_by_key(|it| Reverse(it.now.tokens().len()));
        let (new, changed) = touched.into_iter().partition(is_new);
        Self {
            new,
            changed,
            named_by_the_tests,
        }
    }

    /// Whether to run the final tests on the start's source first, in the hope that no changed function then needs a
    /// probe. Otherwise that run is made only if a changed function goes unnoticed.
    fn may_be_spared_by_one_run(&self, case: &Case, may_have_new_checks: bool) -> bool {
        let room = case.rules.max_probes().saturating_sub(self.new.len());
        let probes = self.changed.len().min(room);
        match &self.named_by_the_tests {
            None if may_have_new_checks => probes > 0,
            // Old tests that were only edited seldom fail there, so one probe is the cheaper way.
            None => probes > 1,
            // Where tests are compiled, they would only fail to build.
            Some(named) => probes > 1 && !named.outline.language.probing.is_compiled,
        }
    }
}

fn changes_tests(case: &Case) -> bool {
    put_back::has_tests_of_new_source(&case.change)
        || test_gates(case)
            .any(|gate| !put_back::final_tests(&case.change, gate.command).is_empty())
}

/// The functions that earlier work left untested, if this work changes tests and so may have covered them.
fn still_untested(case: &Case, known: &[ProbeTarget]) -> Vec<ProbeTarget> {
    if case.untested_earlier.is_empty() || !changes_tests(case) {
        return Vec::new();
    }
    let mut found: Vec<ProbeTarget> = Vec::new();
    for earlier in case.untested_earlier {
        let is_it =
            |it: &SourceFunction| it.path == earlier.path && it.subject() == earlier.function;
        if known.iter().chain(&found).any(|it| is_it(&it.touched.now)) {
            continue;
        }
        let functions = SourceFunction::all_in(ParsedTree::end(&case.change), &earlier.path);
        found.extend(functions.into_iter().filter(is_it).map(|now| ProbeTarget {
            touched: TouchedFunction {
                now,
                at_the_start: None,
            },
            is_of_this_work: false,
        }));
    }
    found
}

/// Notes each probe among the checks, and gives the outcomes for the functions of this work.
fn probe_all<'a>(
    case: &Case,
    candidates: &'a [ProbeTarget],
    mut prober: Prober,
    findings: &mut AuditFindings,
) -> Result<Vec<(&'a TouchedFunction, ProbeOutcome)>> {
    let mut outcomes = Vec::new();
    // Functions that nothing seems to call will hardly be noticed, and one green run shows that for them all.
    let is_unused = |it: &&ProbeTarget| it.is_of_this_work && seems_unused(case, &it.touched);
    let unused = candidates.iter().filter(is_unused);
    let unused: Vec<&SourceFunction> = unused.map(|it| &it.touched.now).collect();
    let are_all_missed = unused.len() > 1 && prober.misses_them_all(&unused)?;

    for candidate in candidates {
        let function = &candidate.touched.now;
        let outcome = if are_all_missed && unused.iter().any(|it| std::ptr::eq(*it, function)) {
            Some(ProbeOutcome::Unnoticed)
        } else if prober.gate_that_is_red_anyway().is_some() {
            continue;
        } else {
            prober.probe(function)?
        };
        let Some(outcome) = outcome else {
            findings.skipped_a_recheck |= candidate.is_of_this_work;
            continue;
        };
        findings.checks.functions_not_probed -= 1;
        findings.checks.probes.push(Probe {
            path: function.path.clone(),
            function: function.subject(),
            outcome,
        });
        if candidate.is_of_this_work {
            outcomes.push((&candidate.touched, outcome));
        }
    }
    if let Some(red) = prober.gate_that_is_red_anyway() {
        let detail = format!(
            "loopdb could not check whether the new code is tested, because the {} gate {} in a clean checkout of \
             this commit; it may need a file outside the repository",
            red.id,
            if red.timed_out { "times out" } else { "fails" }
        );
        findings.add(ReasonKind::RecheckFailed, detail);
    }
    Ok(outcomes)
}

/// Whether the function is new, and its name stands in the changed files only where it is defined. A method may be
/// called through an interface, so it is never taken for unused.
fn seems_unused(case: &Case, touched: &TouchedFunction) -> bool {
    let (function, end) = (&touched.now, ParsedTree::end(&case.change));
    let uses_in = |path: &String| {
        end.outline(path).map_or(0, |outline| {
            let texts = outline.code.texts(&outline.whole());
            texts.filter(|text| *text == function.name).count()
        })
    };
    touched.at_the_start.is_none()
        && function.owner.is_none()
        && case.change.paths.iter().map(uses_in).sum::<usize>() <= 1
}

fn report(touched: &TouchedFunction, why: &str, findings: &mut AuditFindings) {
    let (now, then) = (&touched.now, touched.at_the_start.as_ref());
    let place = Place {
        path: now.path.clone(),
        line: *now.line_numbers().start(),
        subject: now.subject(),
        before: then.map(SourceFunction::lines).unwrap_or_default(),
        after: now.lines(),
    };
    let detail = format!(
        "no test checks the {} function {}: {why}; add a test for {}:{}",
        if then.is_some() { "changed" } else { "new" },
        place.subject,
        place.path,
        place.line
    );
    findings.add_at(ReasonKind::Untested, detail, place);
}
