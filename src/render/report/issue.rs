//! The page about one issue: for each run, a grid of gates by tick, and then each tick in full.

use std::collections::HashMap;

use askama::Template;

use super::badge::{Badge, Look};
use super::findings::FindingLists;
use super::fold::{self, Fold};
use super::heading::Heading;
use super::patch::PatchFold;
use super::remark::{Remark, ShownAbove};
use super::{PageLimits, Scope, dotted, line, utc};
use crate::model::gates::gate::GateVerdict;
use crate::model::ledger::run::Run;
use crate::model::queries::report::{IssueReport, MAX_TRANSCRIPT_BYTES, RunReport, TickReport};
use crate::model::text::short_commit;
use crate::render::phrases;

const TICKS: usize = 240;
const GATES_OF_A_RUN: usize = 60;
const SIGNALS_OF_A_TICK: usize = 24;
/// The page's red gates share this many bytes of output. The other gates share a quarter as much.
const RED_OUTPUT_BYTES: usize = 400_000;
/// The page's patches share this many bytes.
const PATCH_BYTES: usize = 250_000;

#[derive(Template)]
#[template(path = "report/issue.html", whitespace = "minimize")]
pub struct IssuePage<'a> {
    scope: &'a Scope<'a>,
    repository: Option<String>,
    key: String,
    title: String,
    findings: FindingLists,
    sections: Vec<RunSection>,
    runs_left_out: i64,
    forgotten: usize,
}

/// The part of the page about one run.
struct RunSection {
    heading: Heading,
    /// The commit that its newest verdict compared the work with.
    start: Option<String>,
    digest: String,
    is_imported: bool,
    rows: Vec<GateRow>,
    entries: Vec<TickEntry>,
    ticks_left_out: i64,
    gates_left_out: usize,
}

/// One gate, with a cell for each tick.
struct GateRow {
    gate: String,
    cells: Vec<Option<Cell>>,
}

struct Cell {
    badge: Badge,
    /// The id of the element that has the gate's output.
    anchor: Option<String>,
}

/// The entry for one tick, under its run's grid.
struct TickEntry {
    number: i64,
    label: String,
    badge: Badge,
    /// The verdict of its audit, if one was made.
    verdict: Option<Badge>,
    commit: String,
    short_commit: String,
    subject: String,
    facts: String,
    warnings: usize,
    /// Its signals, and the reasons for its verdict unless the run's heading has those.
    remarks: Vec<Remark>,
    remarks_left_out: usize,
    folds: Vec<Fold>,
    patch: Option<PatchFold>,
}

/// A run's gates by its ticks. Each row has a gate's id and, for each tick, the index of that gate among the tick's gates.
struct Grid<'a> {
    run_report: &'a RunReport,
    tick_reports: &'a [TickReport],
    rows: Vec<(&'a str, Vec<Option<usize>>)>,
    gates_left_out: usize,
}

/// The bytes that one gate may show of its output, and one tick of its patch.
#[derive(Clone, Copy)]
struct Shares {
    red: usize,
    other: usize,
    patch: usize,
}

impl<'a> IssuePage<'a> {
    pub fn new(scope: &'a Scope, key: &str, report: &IssueReport, limits: PageLimits) -> Self {
        let runs = &report.runs;
        let mut ticks_left = limits.of(TICKS);
        let grid = |run_report| {
            let grid = (ticks_left > 0).then(|| Grid::new(run_report, ticks_left, limits))?;
            ticks_left -= grid.tick_reports.len().max(1);
            Some(grid)
        };
        let grids: Vec<_> = runs.newest.iter().map_while(grid).collect();
        let shares = Shares::among(&grids, limits);
        let findings = FindingLists::new(key, &report.findings, limits);
        let above: ShownAbove = findings
            .open
            .shown()
            .chain(findings.accepted.shown())
            .collect();
        let title = runs
            .newest
            .iter()
            .find_map(|run_report| run_report.title.as_deref());
        Self {
            scope,
            repository: super::repository(&runs.newest),
            key: line(key, 200),
            title: line(title.unwrap_or_default(), 150),
            sections: grids
                .iter()
                .map(|grid| grid.section(shares, limits, &above))
                .collect(),
            runs_left_out: runs.total - grids.len() as i64,
            forgotten: report.forgotten,
            findings,
        }
    }
}

impl Shares {
    fn among(grids: &[Grid], limits: PageLimits) -> Self {
        let (mut red, mut other) = (0, 0);
        for grid in grids {
            for (column, tick_report) in grid
                .tick_reports
                .iter()
                .enumerate()
                .filter(|(_, it)| it.transcripts.is_some())
            {
                for gate in grid
                    .places(column)
                    .map(|place| &tick_report.tick.facts.gates[place])
                {
                    let gates_with_output = if gate.ok { &mut other } else { &mut red };
                    *gates_with_output += usize::from(fold::has_output(gate));
                }
            }
        }
        let share = |bytes: usize, gates: usize| {
            (limits.of(bytes) / gates.max(1)).min(MAX_TRANSCRIPT_BYTES)
        };
        let patches = grids
            .iter()
            .flat_map(|grid| grid.tick_reports)
            .filter(|tick_report| tick_report.patch.is_some())
            .count();
        Self {
            patch: limits.of(PATCH_BYTES) / patches.max(1),
            red: share(RED_OUTPUT_BYTES, red),
            other: share(RED_OUTPUT_BYTES / 4, other),
        }
    }
}

impl<'a> Grid<'a> {
    fn new(run_report: &'a RunReport, most_ticks: usize, limits: PageLimits) -> Self {
        let tick_reports = &run_report.ticks[run_report.ticks.len().saturating_sub(most_ticks)..];
        let (mut rows, mut row_of) = (Vec::new(), HashMap::new());
        for (column, tick_report) in tick_reports.iter().enumerate() {
            // An id may repeat within a tick. Each time it does, it gets another row, so that green hides no red.
            let mut repeats = HashMap::new();
            let tick = &tick_report.tick.facts;
            let gates = tick.gates.iter().enumerate();
            for (place, gate) in gates.filter(|(_, gate)| phrases::is_a_users_gate(tick, gate)) {
                let repeat = *repeats
                    .entry(&gate.id)
                    .and_modify(|seen| *seen += 1)
                    .or_insert(0);
                let row = *row_of.entry((&gate.id, repeat)).or_insert_with(|| {
                    rows.push((gate.id.as_str(), vec![None; tick_reports.len()]));
                    rows.len() - 1
                });
                rows[row].1[column] = Some(place);
            }
        }
        let gates_left_out = rows.len().saturating_sub(limits.of(GATES_OF_A_RUN));
        if gates_left_out > 0 {
            // If not all gates fit, those that failed most recently are kept.
            rows.sort_by_cached_key(|(_, places)| {
                let looks = places.iter().zip(tick_reports).rev().enumerate();
                looks
                    .filter_map(|(age, (place, it))| {
                        Some((Look::of_gate(&it.tick.facts.gates[(*place)?]), age))
                    })
                    .min()
            });
            rows.truncate(rows.len() - gates_left_out);
        }
        Self {
            run_report,
            tick_reports,
            rows,
            gates_left_out,
        }
    }

    fn places(&self, column: usize) -> impl Iterator<Item = usize> {
        self.rows
            .iter()
            .filter_map(move |(_, places)| places[column])
    }

    fn section(&self, shares: Shares, limits: PageLimits, above: &ShownAbove) -> RunSection {
        let run = &self.run_report.run;
        let row = |(gate, places): &(&str, Vec<Option<usize>>)| GateRow {
            gate: line(gate, 60),
            cells: places
                .iter()
                .zip(self.tick_reports)
                .map(|(place, it)| Some(Cell::new(it, (*place)?)))
                .collect(),
        };
        let entry = |(column, tick_report): (usize, &TickReport)| {
            let fold = |place: usize| {
                let bytes = if tick_report.tick.facts.gates[place].ok {
                    shares.other
                } else {
                    shares.red
                };
                Fold::new(run, tick_report, place, bytes)
            };
            let folds = self
                .places(column)
                .filter(|&place| unfolds(tick_report, place))
                .map(fold)
                .collect();
            TickEntry::new(
                run,
                tick_report,
                folds,
                PatchFold::new(run, tick_report, shares.patch),
                limits,
                above,
            )
        };
        let audit = self.run_report.audit.as_ref();
        let start = audit.and_then(|audit| audit.start.as_deref());
        RunSection {
            heading: Heading::new(self.run_report, usize::MAX, above),
            start: start.map(|commit| line(short_commit(commit), 9)),
            digest: run.summary.digest.labelled(),
            is_imported: run.is_imported(),
            rows: self.rows.iter().map(row).collect(),
            entries: self.tick_reports.iter().enumerate().map(entry).collect(),
            ticks_left_out: run.summary.tick_count - self.tick_reports.len() as i64,
            gates_left_out: self.gates_left_out,
        }
    }
}

/// Returns true if there is more to show of a gate than its result.
fn unfolds(tick_report: &TickReport, place: usize) -> bool {
    let gate = &tick_report.tick.facts.gates[place];
    fold::has_output(gate) || gate.command.is_some() || gate.verdict() == GateVerdict::Failed
}

impl Cell {
    fn new(tick_report: &TickReport, place: usize) -> Self {
        let gate = &tick_report.tick.facts.gates[place];
        let look = Look::of_gate(gate);
        let remark = match look {
            Look::Caution if gate.ok => " (tests failed)".to_owned(),
            Look::Caution => format!(" ({})", phrases::why_it_does_not_block(gate)),
            _ => String::new(),
        };
        Self {
            badge: look.says(format!("{}{remark}", gate.verdict())),
            anchor: unfolds(tick_report, place).then(|| fold::anchor(tick_report, place)),
        }
    }
}

impl TickEntry {
    fn new(
        run: &Run,
        tick_report: &TickReport,
        folds: Vec<Fold>,
        patch: Option<PatchFold>,
        limits: PageLimits,
        above: &ShownAbove,
    ) -> Self {
        let tick = &tick_report.tick.facts;
        let (git, commit) = (tick.git.as_ref(), tick.commit.as_deref());
        let mut signals: Vec<_> = tick.signals.iter().collect();
        signals.sort_by_key(|signal| signal.level);
        let shown = signals.len().min(limits.of(SIGNALS_OF_A_TICK));
        let is_newest = tick_report.tick.position == run.summary.tick_count;
        let audit = if is_newest {
            tick.refused_audit()
        } else {
            tick.audit.as_ref()
        };
        let reasons = audit.map_or(&[][..], |audit| &audit.reasons);
        let reasons_shown = reasons.len().min(limits.of(SIGNALS_OF_A_TICK));
        let remarks = reasons[..reasons_shown]
            .iter()
            .map(|reason| Remark::of_reason(reason, tick_report.tick.acceptance_of(reason), above));
        // The run's heading has what the agent said at the newest tick.
        let blocked = tick.blocked.as_deref().filter(|_| !is_newest);
        let remarks = remarks.chain(blocked.map(Remark::of_blocked_agent));
        let provenance =
            phrases::who_ran_the_gates(&[tick.origin].into()).filter(|_| !run.is_imported());
        let other_hands = tick
            .implementer
            .as_ref()
            .filter(|_| tick.implementer != run.summary.implementer);
        Self {
            number: tick_report.tick.number,
            label: line(&phrases::tick_label(tick), 40),
            badge: match phrases::iteration_result(tick) {
                Some(result) => Look::of_status(tick.status).says(result),
                None if tick.loop_failure().is_some() => Look::Bad.says("stopped"),
                None if tick.gates_ok() => Look::Quiet.says("passed"),
                None => Look::Bad.says("failed"),
            },
            verdict: tick
                .audit
                .as_ref()
                .map(|audit| Look::of_verdict(audit.verdict).says(audit.verdict.as_str())),
            commit: line(commit.unwrap_or_default(), 64),
            short_commit: line(commit.map_or("no commit", short_commit), 9),
            subject: line(git.map_or("", |git| &git.subject), 150),
            facts: dotted([
                Some(format!("tick {}", tick_report.tick.number)),
                provenance.map(|who| format!("gates {who}")),
                git.and_then(phrases::changes),
                other_hands.map(|name| format!("by {}", line(name, 60))),
                tick.usage
                    .as_ref()
                    .and_then(|usage| usage.spent.cost_nano_usd)
                    .map(phrases::dollars),
                tick.recorded_at.as_deref().map(utc),
            ]),
            warnings: signals
                .iter()
                .filter(|signal| signal.level.is_warning())
                .count(),
            remarks: remarks
                .chain(signals[..shown].iter().copied().map(Remark::of_signal))
                .collect(),
            remarks_left_out: signals.len() - shown + reasons.len() - reasons_shown,
            folds,
            patch,
        }
    }
}
