//! The page about a whole store: the open findings, then the runs that need attention, then the figures.

use askama::Template;

use super::badge::{Badge, Look, has_failed_tests};
use super::chart::{self, Bar, Timeline};
use super::findings::FindingsOfAnIssue;
use super::fold::Fold;
use super::heading::Heading;
use super::remark::ShownAbove;
use super::{PageLimits, Scope, line};
use crate::model::findings::open::OpenReason;
use crate::model::ledger::decision::{Status, UNKNOWN};
use crate::model::queries::report::{Overview, RunReport, Runs};
use crate::model::queries::stats::{Frequent, Stats};
use crate::model::text::count;
use crate::render::stats::{implementer_columns, implementer_rows, percent, verdicts};
use crate::render::{list, phrases};

const CARDS: usize = 50;
/// The rest of a list is folded, so that the figures stay within reach.
const CARDS_UNFOLDED: usize = 4;
const WARNINGS_OF_A_CARD: usize = 4;
const GATES_OF_A_CARD: usize = 3;
const OUTPUT_BYTES: usize = 4096;

#[derive(Template)]
#[template(path = "report/overview.html", whitespace = "minimize")]
pub struct OverviewPage<'a> {
    scope: &'a Scope<'a>,
    repository: Option<String>,
    stats: &'a Stats,
    headline: String,
    /// The issues that have open findings, the worst first.
    findings: Vec<FindingsOfAnIssue>,
    tiles: Vec<Tile>,
    lists: Vec<List>,
    overtaken: i64,
    timeline: Option<Timeline>,
    /// Runs that the timeline cannot place.
    timeless: i64,
    to_green: Vec<Bar>,
    frequent: [(&'static str, &'static str, Vec<Bar>); 3],
    implementer_columns: Vec<&'static str>,
    implementers: Vec<Vec<String>>,
    has_partial_cost: bool,
    recent: Vec<(Badge, Option<Badge>, [String; 6])>,
}

struct Tile {
    name: &'static str,
    value: String,
    remark: String,
}

struct List {
    name: &'static str,
    look: Look,
    total: i64,
    cards: Vec<Card>,
    folded: Vec<Card>,
    left_out: i64,
}

struct Card {
    heading: Heading,
    folds: Vec<Fold>,
    gates_left_out: usize,
}

impl<'a> OverviewPage<'a> {
    pub fn new(
        scope: &'a Scope,
        overview: &'a Overview,
        standing: &[(String, Vec<OpenReason>)],
        limits: PageLimits,
    ) -> Self {
        let findings = open_findings(overview, standing, limits);
        let stats = &overview.stats;
        let lists = [
            ("Blocked", Look::Bad, &overview.blocked),
            ("Green with warnings", Look::Caution, &overview.warned),
            ("Still open", Look::Open, &overview.open),
        ];
        let lists = lists.into_iter().filter(|(.., runs)| runs.total > 0);
        Self {
            scope,
            repository: super::repository(&overview.recent),
            stats,
            headline: headline(overview),
            tiles: tiles(stats, overview.audited_branches()),
            lists: lists
                .map(|(name, look, runs)| List::new(name, look, runs, limits, &findings))
                .collect(),
            findings,
            overtaken: overview.overtaken,
            timeline: Timeline::new(&overview.hours),
            timeless: stats.all.runs - overview.hours.iter().map(|hour| hour.runs).sum::<i64>(),
            to_green: to_green(stats),
            frequent: [
                (
                    "Gates that block",
                    "How many iterations each kept from being done.",
                    bars(&stats.blocking_gates),
                ),
                (
                    "Flaky gates",
                    "Iterations at which it both passed and failed on the same files.",
                    bars(&stats.flaky_gates),
                ),
                (
                    "Flaky tests",
                    "Iterations at which it needed a retry, or changed its result on the same files.",
                    bars(&stats.flaky_tests),
                ),
            ],
            implementer_columns: implementer_columns(stats),
            implementers: implementer_rows(stats),
            has_partial_cost: stats
                .implementers
                .iter()
                .any(|group| group.outcomes.cost_partial),
            recent: overview.recent.iter().map(recent_row).collect(),
        }
    }
}

fn open_findings(
    overview: &Overview,
    standing: &[(String, Vec<OpenReason>)],
    limits: PageLimits,
) -> Vec<FindingsOfAnIssue> {
    let title_of = |key: &str| {
        let lists = [&overview.warned, &overview.blocked, &overview.open];
        let mut runs = lists.into_iter().flat_map(|runs| &runs.newest);
        runs.find(|it| it.run.head.issue == key)?.title.as_deref()
    };
    let of_an_issue = |(key, reasons): &(String, Vec<OpenReason>)| {
        FindingsOfAnIssue::new(key, title_of(key).unwrap_or_default(), reasons, limits)
    };
    let mut findings: Vec<_> = standing.iter().filter_map(of_an_issue).collect();
    findings.sort_by_key(|issue| issue.list.look);
    findings
}

fn headline(overview: &Overview) -> String {
    let all = &overview.stats.all;
    match overview.blocked.total + overview.warned.total + overview.open.total {
        _ if all.runs == 0 => "No runs".to_owned(),
        0 if all.with_status(Status::Done) + overview.audited_branches() == 0 => {
            "No outcome was recorded".to_owned()
        }
        0 => "Nothing needs attention".to_owned(),
        1 => "1 run needs attention".to_owned(),
        runs => format!("{runs} runs need attention"),
    }
}

fn tiles(stats: &Stats, audited_branches: i64) -> Vec<Tile> {
    let (all, done) = (&stats.all, stats.all.done());
    let no_outcome = all
        .by_status
        .get(UNKNOWN)
        .map_or(0, |runs| runs - audited_branches);
    let undecided: String = [
        (audited_branches, "audited with no loop"),
        (no_outcome, "with no outcome"),
    ]
    .iter()
    .filter(|(runs, _)| *runs > 0)
    .map(|(runs, what)| format!("; {runs} {what}"))
    .collect();
    let by_verdict = &stats.done_by_verdict;
    let by_verdict = if by_verdict.is_telling() {
        format!(": {}", verdicts(by_verdict))
    } else {
        String::new()
    };
    let to_green = &all.iterations_to_green;
    let cost = match (all.cost_nano_usd, all.cost_partial) {
        (None, _) => "no agent stated one",
        (_, true) => "estimate; some ticks have none",
        (_, false) => "the agents' own estimate",
    };
    let tile = |name, value, remark| Tile {
        name,
        value,
        remark,
    };
    vec![
        tile(
            "Done",
            percent(done.share),
            format!(
                "{} of {}{by_verdict}{undecided}",
                done.green,
                count(done.of, "run")
            ),
        ),
        tile(
            "Green at the first try",
            percent(all.first_try.share),
            format!(
                "{} of {}",
                all.first_try.green,
                count(all.first_try.of, "run")
            ),
        ),
        tile(
            "Iterations to green",
            to_green
                .mean
                .map_or("-".to_owned(), |mean| format!("{mean:.1}")),
            to_green
                .median
                .map_or("no run went green".to_owned(), |median| {
                    format!("mean; the median is {median}")
                }),
        ),
        tile(
            "Cost",
            list::cost(all.cost_nano_usd, all.cost_partial),
            cost.to_owned(),
        ),
    ]
}

/// A bar for each iteration of budget, one for all that went green later, and one for those that never did.
fn to_green(stats: &Stats) -> Vec<Bar> {
    let counts = &stats.all.iterations_to_green.counts;
    let (all, last) = (stats.all.first_try.of, stats.budget.len() as i64);
    let steps = stats.budget.iter().map(|step| {
        let remark = format!("{} green by then", percent(step.cumulative_share));
        (
            format!("at iteration {}", step.iteration),
            step.turned.green,
            remark,
        )
    });
    let rest = [
        (
            "later",
            counts.range(last + 1..).map(|(_, runs)| runs).sum(),
        ),
        ("not green", all - counts.values().sum::<i64>()),
    ];
    let rest = rest
        .into_iter()
        .filter(|(_, runs)| *runs > 0)
        .map(|(name, runs)| (name.to_owned(), runs, String::new()));
    scaled(steps.chain(rest).collect())
}

fn bars(rows: &[Frequent]) -> Vec<Bar> {
    scaled(
        rows.iter()
            .map(|row| {
                (
                    line(phrases::gate_in_figures(&row.name), 120),
                    row.iterations,
                    format!("in {}", count(row.runs, "run")),
                )
            })
            .collect(),
    )
}

fn scaled(rows: Vec<(String, i64, String)>) -> Vec<Bar> {
    let longest = rows.iter().map(|(_, value, _)| *value).max().unwrap_or(0);
    let bar = |(label, value, remark)| Bar {
        label,
        length: chart::length(value, longest),
        value: value.to_string(),
        remark,
    };
    rows.into_iter().map(bar).collect()
}

fn recent_row(run_report: &RunReport) -> (Badge, Option<Badge>, [String; 6]) {
    let (run, summary) = (&run_report.run, &run_report.run.summary);
    let given = |text: &Option<String>, chars| {
        text.as_deref()
            .map_or("-".to_owned(), |text| line(text, chars))
    };
    let turns = run_report.turns.as_ref();
    let (iterations, cost) = list::iterations_and_cost(run, turns);
    let own = run_report.audit.as_ref().map(|audit| audit.verdict);
    let worst_open = run_report.unaccepted.iter().copied().max();
    let verdict = match worst_open.filter(|&worst| own.is_some_and(|own| worst > own)) {
        Some(worst) => {
            let words = format!("{worst}, {} open", run_report.unaccepted.len());
            Some(Look::of_verdict(worst).says(words))
        }
        None => Badge::of_verdict(run_report),
    };
    let cells = [
        line(&run.head.issue, 60),
        given(&run_report.title, 80),
        given(&summary.implementer, 40),
        given(&summary.updated_at.as_deref().map(phrases::minute), 16),
        match turns {
            Some(totals) => format!("{iterations} in {}", list::turn_count(totals)),
            None => iterations,
        },
        cost,
    ];
    (Badge::of_run(run_report), verdict, cells)
}

impl List {
    fn new(
        name: &'static str,
        look: Look,
        runs: &Runs,
        limits: PageLimits,
        findings: &[FindingsOfAnIssue],
    ) -> Self {
        let shown = runs.newest.iter().take(limits.of(CARDS));
        let mut cards: Vec<_> = shown
            .map(|run_report| Card::new(run_report, limits, findings))
            .collect();
        let left_out = runs.total - cards.len() as i64;
        let folded = cards.split_off(cards.len().min(CARDS_UNFOLDED));
        Self {
            name,
            look,
            total: runs.total,
            cards,
            folded,
            left_out,
        }
    }
}

impl Card {
    fn new(run_report: &RunReport, limits: PageLimits, findings: &[FindingsOfAnIssue]) -> Self {
        let key = line(&run_report.run.head.issue, 200);
        let of_its_issue = findings.iter().filter(|issue| issue.key == key);
        let above: ShownAbove = of_its_issue.flat_map(|issue| issue.list.shown()).collect();
        let mut blocking = run_report.ticks.iter().flat_map(|tick_report| {
            let gates = tick_report.tick.facts.gates.iter().enumerate();
            gates
                .filter(|(_, gate)| gate.blocking() || gate.ok && has_failed_tests(gate))
                .map(move |(place, _)| (tick_report, place))
        });
        let fold = |(tick_report, place)| {
            Fold::new(&run_report.run, tick_report, place, limits.of(OUTPUT_BYTES))
        };
        let folds = blocking.by_ref().take(GATES_OF_A_CARD).map(fold).collect();
        Self {
            heading: Heading::new(run_report, WARNINGS_OF_A_CARD, &above),
            folds,
            gates_left_out: blocking.count(),
        }
    }
}
