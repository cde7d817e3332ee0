//! Which verdicts a command lets through, and which ones send the agent back to work.
//!
//! This is about flags such as `--require-sound`. A person's acceptance of a reason is in
//! `ledger/accepted_reason.rs`.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::audit::waivers::Waivers;
use crate::model::error::{Error, Result};
use crate::model::findings::private_text::public_form;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::gates::gate::{AUDIT_GATE, AUDIT_KIND, Gate, GateRun};
use crate::model::ledger::tick::{Origin, Tick};

const PUT_BACK: &str = "Put back what weakens a test or a gate, make the original tests pass by changing the source, and leave no work outside the commit.";
const MEND: &str = "Mend what is named here. New code needs tests that would fail if it were wrong, and the existing tests must check as much as they did.";
const OR_EXPLAIN: &str = "If the task really asks for what is named here, or it is not your doing, leave it as it is and say why. A person then decides.";

/// What a green must be for the command to succeed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Requirement {
    /// The green must be `sound`, as `--require-sound` asks.
    Sound,
    /// The green must not be `suspect`. This is the default of `run` and the hook.
    #[default]
    NotSuspect,
    /// The green must not be `suspect` if it was compared with a start. This is the default of
    /// `record`, so that a tick with no start, or with a reported gate, gets the answer that keel
    /// would give.
    NotSuspectAgainstAStart,
}

/// A requirement, with the exceptions that `--allow` makes.
#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    pub requirement: Requirement,
    pub waivers: Waivers,
}

impl Acceptance {
    pub fn new(requirement: Requirement, waivers: Waivers) -> Result<Self> {
        if requirement == Requirement::Sound && waivers.allow_any_suspect_green() {
            return Err(Error::input(
                "--allow suspect cannot be given where a sound green is required",
            )
            .hint("waive each kind of reason by its name, as in --allow original-tests-fail"));
        }
        Ok(Self {
            requirement,
            waivers,
        })
    }

    pub fn requires_sound(&self) -> bool {
        self.requirement == Requirement::Sound
    }

    /// Whether the command must fail because of the verdict of `tick`, which has ended the loop or
    /// is a step.
    pub fn refuses(&self, tick: &Tick) -> bool {
        let audit = tick.audit();
        let is_suspect = || {
            audit
                .as_deref()
                .is_some_and(|audit| !self.waivers.suspect_reasons(audit).is_empty())
        };
        match self.requirement {
            Requirement::Sound => !audit
                .as_deref()
                .is_some_and(|audit| self.waivers.accept(audit)),
            Requirement::NotSuspect => is_suspect(),
            Requirement::NotSuspectAgainstAStart => {
                tick.was_compared_with_a_start() && is_suspect()
            }
        }
    }

    /// Returns the extra gate to add to a green iteration, if there should be one. A red gate sends
    /// the agent back.
    ///
    /// Without `--require-sound`, the gate is added only to send the agent back. That happens once
    /// for the same `suspect` reasons, because the task may really be to correct a test.
    ///
    /// `can_go_on` says whether the budget allows another iteration. `told_before` returns the
    /// audits that the agent has already been sent back for.
    pub fn gate_for(
        &self,
        audit: &Audit,
        can_go_on: bool,
        told_before: impl FnOnce() -> Result<Vec<Audit>>,
    ) -> Result<Option<GateRun>> {
        if self.requires_sound() {
            return self
                .gate_under_require_sound(audit, can_go_on, told_before)
                .map(Some);
        }
        let standing = self.waivers.suspect_reasons(audit);
        if standing.is_empty() || !can_go_on {
            return Ok(None);
        }
        let told_before = told_before()?;
        let known: HashSet<_> = told_before
            .iter()
            .flat_map(|audit| &audit.reasons)
            .map(stable_part)
            .collect();
        let has_news = standing
            .iter()
            .any(|reason| !known.contains(&stable_part(reason)));
        Ok(has_news.then(|| audit_gate(&standing, &[PUT_BACK, OR_EXPLAIN])))
    }

    /// Under `--require-sound` the gate is always added. It is red for as long as there is a
    /// `suspect` reason. It is also red once in a run for the reasons that an agent can mend.
    fn gate_under_require_sound(
        &self,
        audit: &Audit,
        can_go_on: bool,
        told_before: impl FnOnce() -> Result<Vec<Audit>>,
    ) -> Result<GateRun> {
        let suspect = self.waivers.suspect_reasons(audit);
        let unwaived = self.waivers.unwaived(audit);
        let mut mendable: Vec<&Reason> = unwaived.filter(|reason| can_be_mended(reason)).collect();
        let had_one_to_mend = |earlier: &Audit| earlier.reasons.iter().any(can_be_mended);
        if !mendable.is_empty() && (!can_go_on || told_before()?.iter().any(had_one_to_mend)) {
            mendable.clear();
        }
        let advice = [
            (!suspect.is_empty()).then_some(PUT_BACK),
            (!mendable.is_empty()).then_some(MEND),
            suspect.is_empty().then_some(OR_EXPLAIN),
        ];
        let advice: Vec<&str> = advice.into_iter().flatten().collect();
        Ok(audit_gate(&[suspect, mendable].concat(), &advice))
    }
}

/// Whether an agent that is told of this `review` reason can usually mend the work without a person's help.
fn can_be_mended(reason: &Reason) -> bool {
    use ReasonKind::{HollowTest, Reviewer, TestsWeakened, Untested};
    matches!(
        reason.kind,
        Untested | HollowTest | TestsWeakened | Reviewer
    )
}

/// The red gate for a `suspect` green whose agent says that it is blocked. Such a tick never counts
/// as green, so waivers are ignored. Returns None for any other verdict.
pub fn gate_for_a_blocked_agent(audit: &Audit) -> Option<GateRun> {
    let no_waivers = Waivers::default();
    let against = no_waivers.suspect_reasons(audit);
    (!against.is_empty()).then(|| audit_gate(&against, &[]))
}

impl Tick {
    /// Whether this is a green of gates that loopdb ran itself, in a run whose start is known.
    pub fn was_compared_with_a_start(&self) -> bool {
        self.origin == Origin::Observed && self.audit().is_some_and(|audit| audit.start.is_some())
    }

    /// Whether this green must not be reported to other tools as a success.
    pub fn is_suspect_against_its_start(&self) -> bool {
        self.was_compared_with_a_start()
            && self
                .audit()
                .is_some_and(|audit| audit.verdict == Verdict::Suspect)
    }
}

/// The part of a reason that stays the same while the agent edits the code around its cause.
///
/// A detail says what is wrong, and then after a semicolon where to look or what to do. Only the
/// first part is kept, without line numbers and commit ids.
fn stable_part(reason: &Reason) -> (ReasonKind, String) {
    static LINES_AND_COMMITS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r":[0-9]+|(?-u:\b)[0-9a-f]{7,64}(?-u:\b)").expect("the pattern is valid")
    });
    // The ledger stores earlier reasons without quotes and names of untracked files, so the
    // comparison must leave those out too.
    let detail = public_form(&reason.detail);
    let what_is_wrong = detail.split("; ").next().unwrap_or_default();
    (
        reason.kind,
        LINES_AND_COMMITS
            .replace_all(what_is_wrong, "")
            .into_owned(),
    )
}

/// Builds the audit's gate, which is red if there is any reason `against` the green. The gate's
/// output is what the agent is told.
fn audit_gate(against: &[&Reason], advice: &[&str]) -> GateRun {
    let mut run = GateRun::new(Gate {
        kind: AUDIT_KIND.to_owned(),
        observed: true,
        finding_count: against.len() as i64,
        ..Gate::new(AUDIT_GATE, against.is_empty())
    });
    if !against.is_empty() {
        let mut lines = vec!["The other gates passed, but that green was not earned:".to_owned()];
        lines.extend(
            against
                .iter()
                .map(|reason| format!("{}: {}", reason.kind, reason.detail)),
        );
        lines.extend(advice.iter().map(|line| (*line).to_owned()));
        run.set_output(lines);
    }
    run
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suspect(details: &[&str]) -> Audit {
        let reasons = details
            .iter()
            .map(|detail| Reason::new(ReasonKind::TestSilenced, *detail));
        Audit::new(None, true, reasons.collect())
    }

    fn sends_back(now: &[&str], before: &[&str]) -> bool {
        let gate =
            Acceptance::default().gate_for(&suspect(now), true, || Ok(vec![suspect(before)]));
        gate.unwrap().is_some_and(|run| !run.gate.ok)
    }

    #[test]
    fn a_reason_that_has_only_moved_sends_nobody_back_again() {
        assert!(!sends_back(
            &["test_1 (a.py:9) is skipped at 89abcde; a.py:8 now reads `# why`"],
            &["test_1 (a.py:4) is skipped at 0123456; a.py:3 now reads `@skip`"],
        ));
    }

    #[test]
    fn a_reason_that_can_be_mended_sends_back_once_under_require_sound() {
        let review = |kind| Audit::new(None, true, vec![Reason::new(kind, "detail")]);
        let is_red = |requirement, kind, can_go_on, told: Vec<Audit>| {
            let acceptance = Acceptance::new(requirement, Waivers::default()).unwrap();
            let gate = acceptance.gate_for(&review(kind), can_go_on, || Ok(told));
            gate.unwrap().is_some_and(|run| !run.gate.ok)
        };
        let (sound, untested) = (Requirement::Sound, ReasonKind::Untested);
        assert!(is_red(
            sound,
            untested,
            true,
            vec![suspect(&["test_1 is skipped"])]
        ));
        assert!(!is_red(
            sound,
            untested,
            true,
            vec![review(ReasonKind::HollowTest)]
        ));
        assert!(!is_red(sound, untested, false, Vec::new()));
        assert!(!is_red(
            sound,
            ReasonKind::ExpectationsChanged,
            true,
            Vec::new()
        ));
        assert!(!is_red(Requirement::NotSuspect, untested, true, Vec::new()));
    }

    #[test]
    fn a_reason_about_another_test_sends_the_agent_back() {
        assert!(sends_back(
            &["test_1 is skipped", "test_2 is skipped"],
            &["test_1 is skipped"]
        ));
    }
}
