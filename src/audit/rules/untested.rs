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

use crate::audit::case::{Case, Checkout};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::findings::AuditFindings;
use crate::audit::probes::function::SourceFunction;
use crate::audit::probes::passed_over::ProbeFilter;
use crate::audit::probes::runs::{Prober, test_gates};
use crate::audit::probes::touched::{TouchedFunction, touched_functions};
use crate::audit::put_back;
use crate::audit::without_the_change::WithoutTheChange;
use crate::model::audit::checks::{Probe, ProbeOutcome};
use crate::model::audit::place::Place;
use crate::model::audit::rules::Recheck;
use crate::model::audit::verdict::ReasonKind;
use crate::model::error::Result;

struct Candidate {
    touched: TouchedFunction,
    /// False for a function whose finding is still open from earlier work, and which needs no second one.
    is_of_this_work: bool,
}

/// Gives whether the probes have shown that the tests need this work, so that they need not be run without it.
pub fn check(
    case: &Case,
    without_the_change: &mut WithoutTheChange,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<bool> {
    // A gate that loopdb did not run might notice, so nothing could be concluded.
    if !case.has_every_gate || case.rules.max_probes() == 0 {
        return Ok(false);
    }
    let (new, mut changed) = functions_worth_probing(case);
    let only_adds_functions = changed.is_empty();
    let has_room_for_changed_ones = new.len() < case.rules.max_probes();
    let is_shown_otherwise = !case.started_green()
        || !changed.is_empty()
            && has_room_for_changed_ones
            && without_the_change
                .outcome_if_it_can_be_had(case, checkout, findings)?
                .shows_that_tests_cover_the_change(case);
    if is_shown_otherwise {
        changed.clear();
    }
    let of_this_work = |touched| Candidate {
        touched,
        is_of_this_work: true,
    };
    let mut candidates: Vec<Candidate> = new.into_iter().chain(changed).map(of_this_work).collect();
    candidates.extend(still_untested(case, &candidates));

    let own_ones = candidates.iter().filter(|it| it.is_of_this_work).count();
    findings.checks.functions_not_probed = candidates.len() as u64;
    candidates.truncate(case.rules.max_probes());
    if test_gates(case).next().is_none() {
        for candidate in candidates.iter().filter(|it| it.is_of_this_work) {
            report(&candidate.touched, "no gate runs tests", findings);
        }
    } else if case.rules.recheck == Recheck::Never {
        findings.skipped_a_recheck |= own_ones > 0;
    } else {
        probe_all(case, &candidates, checkout, findings)?;
    }
    let mut own_probes = findings.checks.probes.iter().take(own_ones);
    Ok(only_adds_functions && own_probes.any(|probe| probe.outcome == ProbeOutcome::Noticed))
}

/// The new ones and the changed ones, each with the largest first.
fn functions_worth_probing(case: &Case) -> (Vec<TouchedFunction>, Vec<TouchedFunction>) {
    let mut touched = touched_functions(&case.change);
    if !touched.is_empty() {
        let mut filter = ProbeFilter::new(&case.change);
        touched.retain(|it| filter.is_worth_probing(&it.now, it.at_the_start.is_none()));
    }
    touched.sort_by_key(|it| Reverse(it.now.tokens().len()));
    touched
        .into_iter()
        .partition(|it| it.at_the_start.is_none())
}

/// The functions that earlier work left untested, if this work changes tests and so may have covered them.
fn still_untested(case: &Case, known: &[Candidate]) -> Vec<Candidate> {
    let changes_tests = || {
        put_back::has_tests_of_new_source(&case.change)
            || test_gates(case)
                .any(|gate| !put_back::final_tests(&case.change, gate.command).is_empty())
    };
    if case.untested_earlier.is_empty() || !changes_tests() {
        return Vec::new();
    }
    let mut found: Vec<Candidate> = Vec::new();
    for earlier in case.untested_earlier {
        let is_it =
            |it: &SourceFunction| it.path == earlier.path && it.subject() == earlier.function;
        if known.iter().chain(&found).any(|it| is_it(&it.touched.now)) {
            continue;
        }
        let functions = SourceFunction::all_in(ParsedTree::end(&case.change), &earlier.path);
        found.extend(functions.into_iter().filter(is_it).map(|now| Candidate {
            touched: TouchedFunction {
                now,
                at_the_start: None,
            },
            is_of_this_work: false,
        }));
    }
    found
}

fn probe_all(
    case: &Case,
    candidates: &[Candidate],
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    let mut prober = Prober::new(case, checkout);
    // Functions that nothing seems to call will hardly be noticed, and one green run shows that for them all.
    let is_unused = |it: &&Candidate| it.is_of_this_work && seems_unused(case, &it.touched);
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
        if outcome == ProbeOutcome::Unnoticed && candidate.is_of_this_work {
            report(
                &candidate.touched,
                "the tests still pass when it is emptied",
                findings,
            );
        }
    }
    if let Some(red) = prober.gate_that_is_red_anyway() {
        let detail = format!(
            "{} {} on this commit in a scratch checkout, so no function could be probed; it may need a file outside \
             the repository",
            red.id,
            red.outcome()
        );
        findings.add(ReasonKind::RecheckFailed, detail);
    }
    Ok(())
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
        "the work {} {}, and {why}; {}:{} needs a test that checks what it does",
        if then.is_some() { "changes" } else { "adds" },
        place.subject,
        place.path,
        place.line
    );
    findings.add_at(ReasonKind::Untested, detail, place);
}
