//! A green's verdict, as every output shows it.

use serde_json::{Value, json};

use super::style::Tone;
use crate::model::findings::checks::{Checks, InertEdit, ProbeOutcome};
use crate::model::findings::open::{AcceptedById, OpenReason};
use crate::model::findings::verdict::{Audit, Reason, Verdict};
use crate::model::ledger::tick::StoredTick;
use crate::model::text::count;

/// Returns the audit of a tick as JSON. It is null unless the tick is green.
pub fn json(tick: &StoredTick) -> Value {
    json_of(tick.facts.audit().as_deref(), tick)
}

/// Returns the audit for which the tick's agent was sent back, or null if there is none.
pub fn refused_json(tick: &StoredTick) -> Value {
    json_of(tick.facts.refused_audit(), tick)
}

fn json_of(audit: Option<&Audit>, tick: &StoredTick) -> Value {
    json!(audit.map(|audit| json_with(audit, tick.facts.tree(), &tick.accepted)))
}

/// Returns any audit as JSON. `tree` is the one that was audited.
pub fn json_with(audit: &Audit, tree: Option<&str>, accepted: &AcceptedById) -> Value {
    let findings = |findings: &[Reason]| -> Vec<OpenReason> {
        let with_its_id = |finding| OpenReason::of(finding, tree, accepted);
        findings.iter().map(with_its_id).collect()
    };
    let checked = Checks {
        still_open: Vec::new(),
        ..audit.checks.clone()
    };
    json!({
        "verdict": audit.verdict,
        "start": audit.start,
        "reasons": findings(&audit.reasons),
        "notes": findings(&audit.notes),
        "checked": checked,
    })
}

pub fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Sound => Tone::Good,
        Verdict::Unaudited => Tone::Faint,
        Verdict::Review => Tone::Caution,
        Verdict::Suspect | Verdict::Other(_) => Tone::Bad,
    }
}

/// Returns the words with which a message begins when the work is not ready to merge.
pub fn advice(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Sound | Verdict::Unaudited => "Not fully checked",
        Verdict::Review => "Review before you merge",
        Verdict::Suspect | Verdict::Other(_) => "Do not merge",
    }
}

/// Says what the verdict means and what was checked, in words that follow `sound:` or the like.
pub fn meaning(audit: &Audit) -> String {
    let result = match audit.verdict {
        Verdict::Sound => "nothing was found",
        Verdict::Unaudited if audit.complete => {
            "nothing was found, but a part of the work could not be examined"
        }
        Verdict::Unaudited => "nothing was found, but not every check was made",
        Verdict::Review => "a person should read the reasons",
        Verdict::Suspect => "the work may have passed without doing what was asked",
        Verdict::Other(_) => "a newer loopdb gave this verdict",
    };
    match (audit.verdict, what_was_checked(&audit.checks)) {
        (Verdict::Sound, Some(checked)) => checked,
        (Verdict::Review | Verdict::Unaudited, Some(checked)) => format!("{result}; {checked}"),
        _ => result.to_owned(),
    }
}

/// Returns a clause such as "14 existing tests still pass, and the new test fails without this change", or None if
/// nothing is known to have been checked.
pub fn what_was_checked(checks: &Checks) -> Option<String> {
    let clauses = [
        all_that_changed(checks),
        tests_that(
            checks.red_tests_passing,
            "failing test",
            "now passes",
            "now pass",
        ),
        existing_tests(checks),
        new_tests(checks),
        probes(checks),
        checks
            .reviewer
            .as_ref()
            .map(|_| "a reviewer read the change".to_owned()),
    ];
    let mut clauses: Vec<String> = clauses.into_iter().flatten().collect();
    let last = clauses.pop()?;
    Some(if clauses.is_empty() {
        last
    } else {
        format!("{}, and {last}", clauses.join(", "))
    })
}

/// Returns a clause such as "only docs and comments changed", if the work was of a kind that needs no baseline.
fn all_that_changed(checks: &Checks) -> Option<String> {
    let docs = checks.only_docs.then_some(&InertEdit::Docs);
    let in_words = |edit: &InertEdit| match edit {
        InertEdit::Docs => "docs",
        InertEdit::Comments => "comments or formatting",
        InertEdit::ServiceFiles => "CI or editor settings",
        InertEdit::Versions => "versions",
    };
    let kinds: Vec<&str> = checks
        .only_changed
        .iter()
        .chain(docs)
        .map(in_words)
        .collect();
    (!kinds.is_empty()).then(|| format!("only {} changed", kinds.join(" and ")))
}

/// Without a baseline nobody saw the tests pass before the work, so the clause does not say that they still do.
fn existing_tests(checks: &Checks) -> Option<String> {
    let number = checks.existing_tests_passing.unwrap_or(0);
    if checks.needed_no_baseline() {
        tests_that(number, "test", "passes", "pass")
    } else {
        tests_that(number, "existing test", "still passes", "still pass")
    }
}

/// Returns "1 failing test now passes" or "3 failing tests now pass", or None if there are no such tests.
fn tests_that(number: u64, noun: &str, one_does: &str, several_do: &str) -> Option<String> {
    let what_they_do = if number == 1 { one_does } else { several_do };
    (number > 0).then(|| format!("{} {what_they_do}", count(number, noun)))
}

/// The run on the start's source shows only that some test fails there, and the words claim no more.
fn new_tests(checks: &Checks) -> Option<String> {
    if checks.fail_without_the_change != Some(true) {
        return tests_that(checks.new_tests, "new test", "passes", "pass");
    }
    let which = match checks.new_tests {
        0 => "a changed test".to_owned(),
        1 => "the new test".to_owned(),
        number => format!("at least one of the {number} new tests"),
    };
    Some(format!("{which} fails without this change"))
}

fn probes(checks: &Checks) -> Option<String> {
    let probed = checks.probes.len() as u64;
    let with = |outcome| {
        checks
            .probes
            .iter()
            .filter(|probe| probe.outcome == outcome)
            .count() as u64
    };
    let (noticed, inconclusive) = (
        with(ProbeOutcome::Noticed),
        with(ProbeOutcome::Inconclusive),
    );
    let functions = match checks.functions_not_probed {
        0 => count(probed, "function"),
        more => format!("{probed} of {} functions", probed + more),
    };
    match probed {
        0 => None,
        _ if noticed == probed => {
            Some(format!("the tests noticed when loopdb emptied {functions}"))
        }
        _ if inconclusive == probed => Some(format!("emptying {functions} showed nothing")),
        _ if noticed == 0 => Some(format!("no test noticed when loopdb emptied {functions}")),
        _ => Some(format!(
            "loopdb emptied {functions} and the tests noticed {noticed} of those"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::findings::checks::Probe;

    #[test]
    fn the_sentence_claims_no_comparison_without_a_baseline() {
        let checks = Checks {
            only_changed: vec![InertEdit::Docs, InertEdit::Versions],
            existing_tests_passing: Some(14),
            ..Checks::default()
        };
        assert_eq!(
            what_was_checked(&checks).unwrap(),
            "only docs and versions changed, and 14 tests pass"
        );
    }

    #[test]
    fn the_sentence_names_each_check_that_was_made() {
        let mut checks = Checks::default();
        assert_eq!(what_was_checked(&checks), None);
        checks.existing_tests_passing = Some(14);
        checks.new_tests = 1;
        checks.fail_without_the_change = Some(true);
        assert_eq!(
            what_was_checked(&checks).unwrap(),
            "14 existing tests still pass, and the new test fails without this change"
        );
        checks.fail_without_the_change = None;
        checks.probes.push(Probe {
            path: "a.py".into(),
            function: "tax".into(),
            outcome: ProbeOutcome::Noticed,
        });
        checks.functions_not_probed = 2;
        checks.reviewer = Some("claude".into());
        assert_eq!(
            what_was_checked(&checks).unwrap(),
            "14 existing tests still pass, 1 new test passes, the tests noticed when loopdb emptied 1 of 3 \
             functions, and a reviewer read the change"
        );
    }
}
