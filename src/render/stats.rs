//! The figures of `stats`, for a terminal.

use super::style::{Screen, Tone, fit};
use super::table::table;
use super::{list, phrases};
use crate::model::ledger::decision::{Status, UNKNOWN};
use crate::model::queries::stats::{BudgetStep, DoneByVerdict, Frequent, Implementer, Stats};
use crate::model::text::count;

const MAX_IMPLEMENTERS_SHOWN: usize = 20;
const IMPLEMENTER_COLUMNS: [&str; 6] = [
    "implementer",
    "runs",
    "done",
    "first try",
    "to green",
    "cost",
];
const BY_VERDICT: &str = "done by verdict";

/// Formats a share. One that is nearly none or nearly all is not rounded to 0% or 100%.
pub fn percent(share: Option<f64>) -> String {
    match share.map(|share| share * 100.0) {
        None => "-".to_owned(),
        Some(percent) if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        Some(percent) if percent > 99.0 && percent < 100.0 => ">99%".to_owned(),
        Some(percent) => format!("{}%", percent.round()),
    }
}

pub fn text(screen: Screen, stats: &Stats) -> String {
    let all = &stats.all;
    if all.runs == 0 {
        return "No runs.\n".to_owned();
    }
    let mut out = screen.paint(
        Tone::Strong,
        format_args!("{}, {}", count(all.runs, "run"), count(all.ticks, "tick")),
    ) + "\n";
    screen.flow(
        &mut out,
        "",
        " · ",
        all.by_status
            .iter()
            .map(|(status, runs)| format!("{runs} {}", status_in_words(status))),
    );
    out.push('\n');
    out.push_str(&table(screen, &[], headlines(stats)));
    let implementer_columns = implementer_columns(stats);
    let frequent = |rows: &[Frequent]| -> Vec<_> {
        rows.iter()
            .map(|row| {
                vec![
                    fit(phrases::gate_in_figures(&row.name), 200),
                    row.iterations.to_string(),
                    row.runs.to_string(),
                ]
            })
            .collect()
    };
    let sections: [(&[&str], Vec<Vec<String>>); 5] = [
        (
            &[
                "iteration",
                "runs that got there",
                "turned green",
                "green by then",
            ],
            budget_rows(stats),
        ),
        (
            &["gates that block most", "iterations", "runs"],
            frequent(&stats.blocking_gates),
        ),
        (
            &["flaky gates", "iterations", "runs"],
            frequent(&stats.flaky_gates),
        ),
        (
            &["flaky tests", "iterations", "runs"],
            frequent(&stats.flaky_tests),
        ),
        (&implementer_columns, implementer_rows(stats)),
    ];
    for (header, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        out.push('\n');
        out.push_str(&table(screen, header, rows));
    }
    if stats.implementers.len() > MAX_IMPLEMENTERS_SHOWN {
        out.push_str(&format!(
            "and {} more; --json has all\n",
            stats.implementers.len() - MAX_IMPLEMENTERS_SHOWN
        ));
    }
    out
}

/// Turns a status as JSON spells it into the words that `list` uses.
fn status_in_words(word: &str) -> &str {
    match Status::from_stored(word) {
        _ if word == UNKNOWN => "with no outcome",
        Ok(status) => phrases::status(status),
        Err(_) => word,
    }
}

/// Returns words such as `3 sound, 1 suspect`.
pub fn verdicts(done: &DoneByVerdict) -> String {
    let counts: Vec<_> = done
        .counts()
        .map(|(verdict, runs)| format!("{runs} {verdict}"))
        .collect();
    if counts.is_empty() {
        "-".to_owned()
    } else {
        counts.join(", ")
    }
}

fn headlines(
    Stats {
        all,
        done_by_verdict,
        ..
    }: &Stats,
) -> Vec<Vec<String>> {
    let (first, to_green) = (all.first_try, &all.iterations_to_green);
    let partial = if all.cost_partial {
        "; partial: some ticks have none"
    } else {
        ""
    };
    let lines = [
        (
            "green at the first try",
            first
                .share
                .map(|_| format!("{} ({} of {})", percent(first.share), first.green, first.of)),
        ),
        (
            "iterations to green",
            to_green
                .mean
                .zip(to_green.median)
                .map(|(mean, median)| format!("mean {mean:.1}, median {median}")),
        ),
        (
            "cost",
            all.cost_nano_usd.map(|cost| {
                format!(
                    "{} (the agent's own estimate{partial})",
                    phrases::dollars(cost)
                )
            }),
        ),
    ];
    let by_verdict = done_by_verdict
        .is_telling()
        .then(|| (BY_VERDICT, Some(verdicts(done_by_verdict))));
    by_verdict
        .into_iter()
        .chain(lines)
        .map(|(name, value)| vec![name.to_owned(), value.unwrap_or("unknown".to_owned())])
        .collect()
}

fn budget_rows(stats: &Stats) -> Vec<Vec<String>> {
    let single = stats
        .budget
        .iter()
        .map(|step| budget_row(step.iteration.to_string(), step));
    let beyond = stats
        .budget_beyond
        .iter()
        .map(|step| budget_row(format!("{} or later", step.iteration), step));
    single.chain(beyond).collect()
}

fn budget_row(iterations: String, step: &BudgetStep) -> Vec<String> {
    let turned = format!("{} ({})", step.turned.green, percent(step.turned.share));
    vec![
        iterations,
        step.turned.of.to_string(),
        turned,
        percent(step.cumulative_share),
    ]
}

pub fn implementer_columns(stats: &Stats) -> Vec<&'static str> {
    IMPLEMENTER_COLUMNS
        .into_iter()
        .chain(stats.done_by_verdict.is_telling().then_some(BY_VERDICT))
        .collect()
}

pub fn implementer_rows(stats: &Stats) -> Vec<Vec<String>> {
    let is_telling = stats.done_by_verdict.is_telling();
    let row = |group: &Implementer| {
        implementer_cells(group)
            .into_iter()
            .chain(is_telling.then(|| verdicts(&group.done_by_verdict)))
            .collect()
    };
    stats
        .implementers
        .iter()
        .take(MAX_IMPLEMENTERS_SHOWN)
        .map(row)
        .collect()
}

fn implementer_cells(
    Implementer {
        implementer,
        outcomes,
        ..
    }: &Implementer,
) -> Vec<String> {
    let done = outcomes.done();
    vec![
        implementer
            .as_deref()
            .map_or("(not given)".to_owned(), |name| fit(name, 60)),
        outcomes.runs.to_string(),
        format!("{} ({})", done.green, percent(done.share)),
        percent(outcomes.first_try.share),
        outcomes
            .iterations_to_green
            .mean
            .map_or("-".to_owned(), |mean| format!("{mean:.1}")),
        list::cost(outcomes.cost_nano_usd, outcomes.cost_partial),
    ]
}
