//! Runs in a list, and the hits of a search.

use serde_json::{Value, json};

use super::style::{Screen, Tone, fit, harmless};
use super::table::table;
use super::{phrases, rows, tick_json, verdict};
use crate::model::audit::verdict::Audit;
use crate::model::ledger::run::Run;
use crate::model::queries::search::SearchHit;
use crate::model::text::short_commit;

/// The keys of `list --json` and the columns of `list --csv`.
pub const COLUMNS: [&str; 12] = [
    "issue",
    "run_id",
    "status",
    "iterations",
    "budget",
    "updated_at",
    "cost_usd",
    "cost_partial",
    "implementer",
    "title",
    "uid",
    "verdict",
];

pub struct ListedRun {
    pub run: Run,
    /// Of its newest tick, if that is green.
    pub audit: Option<Audit>,
}

pub fn json(listed: &ListedRun) -> Value {
    tick_json::merged(rows::object(&COLUMNS, cells(listed)), json!({"audit": verdict::json(listed.audit.as_ref())}))
}

pub fn cells(ListedRun { run, audit }: &ListedRun) -> Vec<Value> {
    let (head, summary) = (&run.head, &run.summary);
    let cells: [Value; COLUMNS.len()] = [
        json!(head.issue),
        json!(head.run_id),
        json!(run.status_word()),
        json!(summary.iteration_count),
        json!(head.policy.budget()),
        json!(summary.updated_at),
        json!(summary.spent.cost_usd()),
        json!(run.cost_is_partial()),
        json!(summary.implementer),
        json!(summary.title),
        json!(head.uid),
        json!(audit.as_ref().map(|audit| audit.verdict)),
    ];
    cells.into()
}

pub fn runs(screen: Screen, runs: &[ListedRun]) -> String {
    if runs.is_empty() {
        return "No runs.\n".to_owned();
    }
    let row = |ListedRun { run, audit }: &ListedRun| {
        let summary = &run.summary;
        vec![
            run.head.issue.clone(),
            run.head.run_id.clone(),
            run.status_word().to_owned(),
            audit.as_ref().map_or("-", |audit| audit.verdict.as_str()).to_owned(),
            iterations(run),
            summary.updated_at.as_deref().map_or("-".to_owned(), phrases::minute),
            cost(summary.spent.cost_nano_usd, run.cost_is_partial()),
        ]
    };
    // A run keeps to one line, since its id may have spaces too.
    let screen = Screen { width: u16::MAX.into(), ..screen };
    table(screen, &["issue", "run", "status", "verdict", "iter", "updated (UTC)", "cost"], runs.iter().map(row))
}

/// `2/3`, or `2` with no budget.
pub fn iterations(run: &Run) -> String {
    let used = run.summary.iteration_count;
    run.head.policy.budget().map_or(used.to_string(), |budget| format!("{used}/{budget}"))
}

/// A cost in a table: `-` if unknown, and with `+` if some ticks have none.
pub fn cost(nanos: Option<i64>, partial: bool) -> String {
    nanos.map_or("-".to_owned(), |nanos| phrases::dollars(nanos) + if partial { "+" } else { "" })
}

pub fn hits(screen: Screen, hits: &[SearchHit]) -> String {
    if hits.is_empty() {
        return "No match in the kept gate output or the failing tests.\n".to_owned();
    }
    let one = |hit: &SearchHit| {
        let mut out = String::new();
        let place = [
            Some(screen.paint(Tone::Strong, format_args!("issue {}", fit(&hit.issue, 40)))),
            Some(format!("tick {}", hit.tick)),
            Some(fit(&hit.gate, 32)),
            hit.recorded_at.as_deref().map(|stamp| screen.paint(Tone::Faint, harmless(&phrases::minute(stamp)))),
            hit.fixed_by
                .as_deref()
                .map(|id| screen.paint(Tone::Good, format_args!("fixed by {}", harmless(short_commit(id))))),
        ];
        screen.flow(&mut out, "", " · ", place.into_iter().flatten());
        screen.wrap(&mut out, "  ", "  ", &harmless(&hit.excerpt));
        out
    };
    hits.iter().map(one).collect::<Vec<_>>().join("\n")
}
