//! A run's heading, which both pages have, and the remarks under it.

use super::badge::{Badge, Look};
use super::remark::{Remark, ShownAbove};
use super::{dotted, line, utc};
use crate::model::findings::open::Accepted;
use crate::model::findings::verdict::Reason;
use crate::model::ledger::decision::Status;
use crate::model::queries::report::{RunReport, Warning};
use crate::model::text::some_of;
use crate::render::phrases;

const MAX_REASONS: usize = 12;

pub struct Heading {
    pub issue: String,
    /// The run's label, or its uid if it has none.
    pub label: String,
    pub has_a_label: bool,
    pub title: String,
    pub verdict: Option<Badge>,
    pub badge: Badge,
    pub facts: String,
    pub warnings: Vec<Remark>,
    pub warnings_left_out: i64,
}

impl Heading {
    pub fn new(run_report: &RunReport, most_warnings: usize, above: &ShownAbove) -> Self {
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
        let partial = if run.cost_is_partial() {
            " or more"
        } else {
            ""
        };
        Self {
            issue: line(&run.head.issue, 200),
            label: line(&run.head.run_id, 60),
            has_a_label: phrases::given_label(run).is_some(),
            title: line(run_report.title.as_deref().unwrap_or_default(), 150),
            verdict: Badge::of_verdict(run_report),
            badge: Badge::of_run(run_report),
            facts: dotted([
                (!run_report.is_audited_branch).then(|| phrases::iterations_used(run)),
                (summary.status == Some(Status::Unconfigured))
                    .then(|| "a gate has no command".to_owned()),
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
                run.is_imported().then(|| "from keel's ledger".to_owned()),
            ]),
            warnings: reasons_shown
                .iter()
                .map(|(reason, accepted)| Remark::of_reason(reason, accepted.as_ref(), above))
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

/// Returns what went wrong in a run that its status does not say.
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
        ("failed check", format!("{} failed{when}", line(label, 60)))
    });
    [veto, loop_failure, red_step]
        .into_iter()
        .flatten()
        .map(|(words, detail)| Remark {
            badge: Look::Bad.says(words),
            detail,
        })
}

/// Names the shown ticks whose work was sent back. They stay listed even if a later verdict is sound.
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
        badge: Look::Caution.says("sent back"),
        detail: line(
            &format!("the gates passed at {labels}, but the verdict was {worst}"),
            400,
        ),
    })
}
