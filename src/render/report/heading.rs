//! A run's heading, which both pages have, and the remarks under it.

use super::badge::{Badge, Look};
use super::prose::{self, SentencePart};
use super::{dotted, line, utc};
use crate::model::audit::open::Accepted;
use crate::model::audit::verdict::Reason;
use crate::model::ledger::decision::Status;
use crate::model::queries::report::{RunReport, Warning};
use crate::model::signals::Signal;
use crate::model::text::{short_commit, some_of};
use crate::render::phrases;

const MAX_REASONS: usize = 12;

/// A signal, an audit's reason, or another warning about a run.
pub struct Remark {
    pub badge: Badge,
    pub detail: String,
}

pub struct Heading {
    pub issue: String,
    pub label: String,
    pub title: String,
    pub verdict: Option<Badge>,
    pub badge: Badge,
    pub facts: String,
    pub warnings: Vec<Remark>,
    pub warnings_left_out: i64,
}

impl Remark {
    pub fn parts(&self) -> Vec<SentencePart<'_>> {
        prose::parts(&self.detail)
    }

    pub fn of_reason(reason: &Reason, accepted: Option<&Accepted>) -> Self {
        let by = accepted.map(|it| format!(" (accepted by {})", line(&it.by, 100)));
        let remark = Self {
            badge: Look::of_verdict(reason.verdict).says(reason.kind.as_str()),
            detail: line(&reason.detail, 400) + &by.unwrap_or_default(),
        };
        remark.quiet_if(accepted.is_some())
    }

    pub fn quiet_if(mut self, is_settled: bool) -> Self {
        if is_settled {
            self.badge.look = Look::Quiet;
        }
        self
    }

    /// The reason that an agent gave with `BLOCKED:`. Nobody has checked it, so it is marked as the agent's.
    pub fn of_blocked_agent(words: &str) -> Self {
        Self {
            badge: Look::Caution.says("blocked"),
            detail: format!("the agent says: {}", line(words, 500)),
        }
    }

    pub fn of(signal: &Signal) -> Self {
        let look = if signal.level.is_warning() {
            Look::Caution
        } else {
            Look::Quiet
        };
        Self {
            badge: look.says(signal.kind.as_str()),
            detail: line(&signal.detail, 400),
        }
    }
}

impl Heading {
    pub fn new(run_report: &RunReport, most_warnings: usize) -> Self {
        let (run, summary) = (&run_report.run, &run_report.run.summary);
        let warning = |it: &Warning| Remark {
            badge: Look::Caution.says(line(&it.kind, 40)),
            detail: line(&it.detail, 400),
        };
        let shown = &run_report.warnings[..run_report.warnings.len().min(most_warnings)];
        let is_new = |(reason, _): &(&Reason, &Option<Accepted>)| {
            !shown
                .iter()
                .any(|warning| warning.detail.starts_with(&reason.detail))
        };
        let reasons: Vec<_> = run_report
            .audit
            .iter()
            .flat_map(|audit| &audit.reasons)
            .zip(&run_report.accepted)
            .filter(is_new)
            .collect();
        let reasons_shown = &reasons[..reasons.len().min(most_warnings).min(MAX_REASONS)];
        let start = run_report
            .audit
            .as_ref()
            .and_then(|audit| audit.start.as_deref());
        let partial = if run.cost_is_partial() {
            " or more"
        } else {
            ""
        };
        Self {
            issue: line(&run.head.issue, 200),
            label: line(&run.head.run_id, 60),
            title: line(run_report.title.as_deref().unwrap_or_default(), 150),
            verdict: Badge::of_verdict(run_report),
            badge: Badge::of_run(run_report),
            facts: dotted([
                (!run_report.is_audited_branch).then(|| phrases::iterations_used(run)),
                (summary.status == Some(Status::Unconfigured))
                    .then(|| "a blocking gate has no command".to_owned()),
                summary
                    .implementer
                    .as_deref()
                    .map(|name| format!("by {}", line(name, 60))),
                summary.pull_request.map(|number| format!("PR #{number}")),
                summary
                    .spent
                    .cost_nano_usd
                    .map(|cost| phrases::dollars(cost) + partial),
                summary.updated_at.as_deref().map(utc),
                start.map(|commit| format!("start {}", line(short_commit(commit), 9))),
                run.is_imported().then(|| "from keel's ledger".to_owned()),
            ]),
            warnings: reasons_shown
                .iter()
                .map(|(reason, accepted)| Remark::of_reason(reason, accepted.as_ref()))
                .chain(run_report.blocked.as_deref().map(Remark::of_blocked_agent))
                .chain(alarms(run_report))
                .chain(refused_greens(run_report))
                .chain(shown.iter().map(warning))
                .collect(),
            warnings_left_out: run_report.warning_count - shown.len() as i64
                + (reasons.len() - reasons_shown.len()) as i64,
        }
    }
}

/// What is red about a run that its status does not say.
fn alarms(run_report: &RunReport) -> impl Iterator<Item = Remark> {
    let veto = run_report.keel_veto.as_ref().map(|gates| {
        let red = if gates.is_empty() {
            String::new()
        } else {
            format!("; red: {}", some_of(gates, 5))
        };
        (
            "keel",
            line(&format!("the record's own verdict is blocked{red}"), 400),
        )
    });
    let loop_failure = run_report.loop_failure.map(|(tick, loop_failure)| {
        let what = phrases::loop_failure(loop_failure);
        (
            loop_failure.as_str(),
            format!(
                "{what}; for the agent's log: {}",
                phrases::show_tick(&run_report.run, tick)
            ),
        )
    });
    let red_step = run_report.red_step.as_ref().map(|(_, label)| {
        let when = if run_report.run.summary.last_iteration > 0 {
            " after the last iteration"
        } else {
            ""
        };
        ("red step", format!("step {} failed{when}", line(label, 60)))
    });
    [veto, loop_failure, red_step]
        .into_iter()
        .flatten()
        .map(|(words, detail)| Remark {
            badge: Look::Bad.says(words),
            detail,
        })
}

/// The refused greens among the ticks shown. They stay listed even if a later green is sound.
fn refused_greens(run_report: &RunReport) -> Option<Remark> {
    let ticks = run_report
        .ticks
        .iter()
        .map(|tick_report| &tick_report.tick.facts);
    let refused: Vec<_> = ticks
        .filter_map(|tick| Some((tick.label(), tick.refused_audit()?.verdict)))
        .collect();
    let worst = refused.iter().map(|(_, verdict)| *verdict).max()?;
    let labels = some_of(refused.iter().map(|(label, _)| label), 5);
    Some(Remark {
        badge: Look::Caution.says("refused green"),
        detail: line(
            &format!("the green of {labels} was {worst}, and was not accepted"),
            400,
        ),
    })
}
