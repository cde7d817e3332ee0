//! What every format of the check says: whether it passed, and which remarks go on which lines.

use std::collections::BTreeSet;

use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::gates::evidence::GateEvidence;
use crate::model::gates::gate::Gate;
use crate::model::text::some_of;
use crate::render::answer::Answer;
use crate::render::style::harmless;
use crate::render::{finding, phrases};

/// One audit, as a check shows it.
pub struct CheckOutcome<'a> {
    pub answer: &'a Answer,
    /// What each gate printed, in the order of the tick's gates. It is empty unless a gate is red.
    pub evidence: &'a [GateEvidence],
}

/// What a remark means for the check, from the gravest to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkEffect {
    FailsTheCheck,
    /// A person should read it, but it is milder than `--fail-on`, or earlier work left it.
    Warns,
    /// A person accepted it, or `--allow` waives its kind.
    Settled,
}

/// A reason, a red gate, or the fact that the audit was not made in full.
pub struct CheckRemark<'a> {
    /// The reason's kind, or a word in the same style.
    pub kind: String,
    pub effect: RemarkEffect,
    /// What is wrong, as one harmless line.
    pub detail: String,
    pub about: RemarkSubject<'a>,
}

pub enum RemarkSubject<'a> {
    Reason(&'a OpenReason),
    RedGate(Option<&'a GateEvidence>),
    IncompleteAudit,
}

/// Returns true if the check fails. A red gate always fails it, whatever is required of a green.
pub fn fails_the_check(answer: &Answer) -> bool {
    answer.tick.facts.audit().is_none() || answer.is_refused()
}

impl<'a> CheckOutcome<'a> {
    pub fn has_passed(&self) -> bool {
        !fails_the_check(self.answer)
    }

    /// Returns the verdict, or `red`.
    pub fn word(&self) -> String {
        let audit = self.answer.tick.facts.audit();
        audit.map_or("red".to_owned(), |audit| harmless(audit.verdict.as_str()))
    }

    /// Names the people who accepted any of the reasons, if anybody did.
    pub fn acceptors(&self) -> Option<String> {
        let acceptances = self.answer.open.iter().flat_map(|open| &open.accepted);
        let names: BTreeSet<String> = acceptances.map(|it| harmless(&it.by)).collect();
        (!names.is_empty()).then(|| some_of(names, 5))
    }

    /// Returns the remarks, the gravest first.
    pub fn remarks(&self) -> Vec<CheckRemark<'a>> {
        let gates = self.answer.tick.facts.gates.iter().enumerate();
        let mut remarks: Vec<CheckRemark> = gates
            .filter(|(_, gate)| gate.blocking())
            .map(|(position, gate)| of_a_red_gate(gate, self.evidence.get(position)))
            .chain(self.answer.open.iter().map(|open| self.of_a_reason(open)))
            .chain(self.of_an_incomplete_audit())
            .collect();
        remarks.sort_by_key(|remark| remark.effect);
        remarks
    }

    fn of_a_reason(&self, open: &'a OpenReason) -> CheckRemark<'a> {
        let is_waived = self.answer.acceptance.waivers.cover(&open.reason);
        let mut effect = self.effect_of(open.reason.verdict, is_waived || open.accepted.is_some());
        let lines: Vec<String> = open
            .reason
            .place
            .iter()
            .flat_map(finding::diff_lines)
            .collect();
        let mut detail = finding::sentence(&open.reason, &lines);
        if let Some(found) = &open.found_earlier {
            // The check answers for its own findings alone.
            effect = effect.max(RemarkEffect::Warns);
            detail += &format!(" (left by earlier work on issue {})", found.issue);
        }
        CheckRemark {
            kind: harmless(open.reason.kind.as_str()),
            effect,
            detail: harmless(&detail),
            about: RemarkSubject::Reason(open),
        }
    }

    fn of_an_incomplete_audit(&self) -> Option<CheckRemark<'a>> {
        let audit = self.answer.tick.facts.audit()?;
        let is_waived = !self.answer.acceptance.waivers.is_left_unaudited(&audit);
        (!audit.complete).then(|| CheckRemark {
            kind: Verdict::Unaudited.to_string(),
            effect: self.effect_of(Verdict::Unaudited, is_waived),
            detail: "not every check could be made; the job's log says why".to_owned(),
            about: RemarkSubject::IncompleteAudit,
        })
    }

    fn effect_of(&self, verdict: Verdict, is_settled: bool) -> RemarkEffect {
        let is_grave = self.answer.acceptance.requires_sound() || verdict >= Verdict::Suspect;
        if is_settled {
            RemarkEffect::Settled
        } else if is_grave && !self.has_passed() {
            RemarkEffect::FailsTheCheck
        } else {
            RemarkEffect::Warns
        }
    }
}

fn of_a_red_gate<'a>(gate: &Gate, evidence: Option<&'a GateEvidence>) -> CheckRemark<'a> {
    let failed_tests = evidence.iter().flat_map(|it| &it.failed_tests);
    let mut detail = format!("the gate {} {}", gate.id, phrases::gate_result(gate));
    let names = some_of(failed_tests.map(|test| test.shown()), 5);
    if !names.is_empty() {
        detail += &format!(": {names}");
    }
    CheckRemark {
        kind: "red-gate".to_owned(),
        effect: RemarkEffect::FailsTheCheck,
        detail: harmless(&detail),
        about: RemarkSubject::RedGate(evidence),
    }
}

impl CheckRemark<'_> {
    pub fn reason(&self) -> Option<&OpenReason> {
        match self.about {
            RemarkSubject::Reason(open) => Some(open),
            _ => None,
        }
    }

    /// The path is as git has it, and is not made harmless. The line counts from 1.
    pub fn path_and_line(&self) -> Option<(&str, usize)> {
        let (path, line) = self.reason()?.reason.path_and_line()?;
        Some((path, line.max(1)))
    }

    /// The lines in question as a small diff, each harmless.
    pub fn diff_lines(&self) -> Vec<String> {
        let place = self.reason().and_then(|open| open.reason.place.as_ref());
        place.map(finding::diff_lines).unwrap_or_default()
    }

    /// Says who or what let it through, as one harmless line, or None if nothing did.
    pub fn settlement(&self) -> Option<String> {
        let acceptance = self.reason().and_then(finding::acceptance);
        let is_settled = self.effect == RemarkEffect::Settled;
        is_settled.then(|| acceptance.unwrap_or_else(|| "waived by --allow".to_owned()))
    }
}
