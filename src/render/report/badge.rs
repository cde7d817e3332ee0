//! Badges: a few words with a colour and a sign, for the state of a run, a verdict or a gate.

use crate::model::findings::verdict::Verdict;
use crate::model::gates::gate::{Gate, GateVerdict};
use crate::model::gates::test_case::Mark;
use crate::model::ledger::activity::LoopState;
use crate::model::ledger::decision::Status;
use crate::model::queries::report::RunReport;
use crate::model::text::count;
use crate::render::phrases;

/// How good or bad a thing looks, from worst to best. Each look has a sign as well as a colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    Bad,
    Caution,
    Open,
    Quiet,
    Good,
}

pub struct Badge {
    pub look: Look,
    pub words: String,
}

impl Look {
    pub fn class(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Caution => "caution",
            Self::Open => "open",
            Self::Quiet => "quiet",
            Self::Good => "good",
        }
    }

    pub fn sign(self) -> char {
        match self {
            Self::Bad => '✗',
            Self::Caution => '!',
            Self::Open => '○',
            Self::Quiet => '–',
            Self::Good => '✓',
        }
    }

    pub fn of_status(status: Option<Status>) -> Self {
        match status {
            Some(Status::Done) => Self::Good,
            Some(Status::BudgetExhausted | Status::Unconfigured) => Self::Bad,
            Some(Status::Continue | Status::Other(_)) | None => Self::Open,
        }
    }

    pub fn of_gate(gate: &Gate) -> Self {
        match gate.verdict() {
            GateVerdict::Passed if has_failed_tests(gate) => Self::Caution,
            GateVerdict::Passed => Self::Good,
            GateVerdict::Failed if gate.blocking() => Self::Bad,
            GateVerdict::Failed => Self::Caution,
            GateVerdict::Deferred | GateVerdict::Skipped => Self::Quiet,
        }
    }

    pub fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Sound => Self::Good,
            Verdict::Unaudited => Self::Quiet,
            Verdict::Review => Self::Caution,
            Verdict::Suspect | Verdict::Other(_) => Self::Bad,
        }
    }

    pub fn says(self, words: impl Into<String>) -> Badge {
        Badge {
            look: self,
            words: words.into(),
        }
    }
}

impl Badge {
    /// Returns the badge of a run's verdict. A run that is not done gets no `unaudited` badge, because that would only be
    /// about a step that happened to pass.
    pub fn of_verdict(run_report: &RunReport) -> Option<Self> {
        let is_done = run_report.run.is_done() && run_report.keel_veto.is_none();
        let verdict = run_report.audit.as_ref()?.verdict;
        if run_report.is_accepted {
            return Some(Look::Open.says(format!("{verdict}, accepted")));
        }
        (is_done || run_report.is_audited_branch || verdict != Verdict::Unaudited)
            .then(|| Look::of_verdict(verdict).says(verdict.as_str()))
    }

    pub fn of_run(run_report: &RunReport) -> Self {
        let RunReport {
            run,
            red_step,
            warning_count,
            loop_failure,
            keel_veto,
            audit,
            state,
            is_audited_branch,
            ..
        } = run_report;
        match run.summary.status {
            _ if keel_veto.is_some() => Look::Bad.says("blocked by keel"),
            _ if *state == Some(LoopState::Running) => Look::Open.says("running"),
            _ if *state == Some(LoopState::Interrupted) => Look::Caution.says("interrupted"),
            None if *is_audited_branch => match audit {
                Some(audit) => Look::of_verdict(audit.verdict).says(phrases::AUDITED_BRANCH),
                None => Look::Bad.says(format!("{}, red", phrases::AUDITED_BRANCH)),
            },
            Some(Status::Continue) | None if loop_failure.is_some() => {
                Look::Caution.says("stopped")
            }
            Some(Status::Done) if red_step.is_some() => Look::Caution.says("done, then red"),
            Some(Status::Done) if *warning_count > 0 => {
                Look::Caution.says(format!("done, {}", count(*warning_count, "warning")))
            }
            Some(Status::Done)
                if !run_report.is_accepted
                    && audit
                        .as_ref()
                        .is_some_and(|audit| !audit.reasons.is_empty()) =>
            {
                Look::Caution.says("done")
            }
            None if run.is_imported() => Look::Quiet.says(phrases::outcome(run)),
            status => Look::of_status(status).says(phrases::outcome(run)),
        }
    }
}

pub fn has_failed_tests(gate: &Gate) -> bool {
    gate.tests.is_some_and(|tests| tests.failed > 0)
        || gate.tests_marked(Mark::is_failure).next().is_some()
}
