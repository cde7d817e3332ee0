//! Reading what the HTML report shows.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, RangeInclusive};

use super::filter::filtered;
use crate::model::audit::standing;
use crate::model::error::Result;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::decision::Status;
use crate::model::ledger::keel;
use crate::model::ledger::run::Run;
use crate::model::queries::filter::Filter;
use crate::model::queries::report::{
    Hour, Overview, PatchStart, RunReport, Runs, TickReport, Transcript, Warning,
};
use crate::model::queries::turns::RunInATable;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

const RUNS_IN_A_LIST: usize = 25;
const RECENT_RUNS: i64 = 15;
const TICKS_OF_A_RUN: i64 = 30;
const TICKS_OF_AN_ISSUE: i64 = 120;

fn with_parts(sql: &str) -> String {
    sql.replace("{red_step}", sql!("report/red_step"))
        .replace("{warnings}", sql!("report/warnings"))
}

impl Store {
    pub fn overview(&self, filter: &Filter) -> Result<Overview> {
        let mut overview = Overview {
            stats: self.stats(filter)?,
            hours: self.all(&filtered(sql!("report/hours")), filter.params(), |row| {
                Ok(Hour {
                    start: row.get("hour")?,
                    status: row.run_status("status")?,
                    verdict: row.get("newest_verdict")?,
                    is_audited_branch: row.get("is_audited_branch")?,
                    runs: row.get("runs")?,
                })
            })?,
            ..Overview::default()
        };
        overview.recent = self.recent_runs(filter)?;
        // This has the index of the card that stands for an issue's turns. An issue has one card
        // for its green turns, and one for its unfinished turns.
        let mut cards_of_turns: HashMap<(Option<RowId>, bool), usize> = HashMap::new();
        // These are the issues that have a later keel record which keel did not block.
        let mut shipped = HashSet::new();
        self.each(
            &with_parts(&filtered(sql!("report/attention"))),
            filter.params(),
            |row| {
                let (run_row, issue, status): (_, Option<RowId>, _) =
                    (row.get("id")?, row.get("issue")?, row.run_status("status")?);
                let (overtaken, in_doubt, imported): (bool, bool, bool) = (
                    row.get("overtaken")?,
                    row.get("in_doubt")?,
                    row.get("imported")?,
                );
                let is_vetoed = imported
                    && self
                        .keel_record_at(run_row)?
                        .is_some_and(|record| keel::veto(&record).is_some());
                let (is_audited_branch, verdict): (bool, Option<Verdict>) =
                    (row.get("is_audited_branch")?, row.get("verdict")?);
                if (in_doubt || is_audited_branch) && self.has_only_accepted_doubts(run_row)? {
                    return Ok(());
                }
                let list = match status {
                    // A later green does not take back the warnings of an earlier one, whose work may have been merged.
                    Some(Status::Done) if in_doubt => &mut overview.warned,
                    None if is_audited_branch
                        && matches!(verdict, Some(Verdict::Sound | Verdict::Unaudited)) =>
                    {
                        return Ok(());
                    }
                    None if is_audited_branch && verdict.is_some() => &mut overview.warned,
                    Some(Status::Done) | None if imported && !is_vetoed => {
                        shipped.extend(issue);
                        return Ok(());
                    }
                    _ if overtaken
                        || is_vetoed && issue.is_some_and(|issue| shipped.contains(&issue)) =>
                    {
                        overview.overtaken += 1;
                        return Ok(());
                    }
                    _ if is_vetoed || is_audited_branch => &mut overview.blocked,
                    Some(Status::BudgetExhausted | Status::Unconfigured) => &mut overview.blocked,
                    _ => &mut overview.open,
                };
                if self.is_hook_turn(Some(run_row))? {
                    let is_done = status == Some(Status::Done);
                    if let Some(&place) = cards_of_turns.get(&(issue, is_done)) {
                        if let Some(card) = list.newest.get_mut(place).filter(|_| is_done) {
                            card.add_warnings_of_earlier_turn(
                                self.run_report(self.run_at(run_row)?)?,
                            );
                        }
                        return Ok(());
                    }
                    cards_of_turns.insert((issue, is_done), list.newest.len());
                }
                list.total += 1;
                if list.newest.len() < RUNS_IN_A_LIST {
                    list.newest
                        .push(self.report_with_its_red_tick(self.run_at(run_row)?)?);
                }
                Ok(())
            },
        )?;
        Ok(overview)
    }

    /// The latest runs, with one entry for all turns of an issue.
    fn recent_runs(&self, filter: &Filter) -> Result<Vec<RunReport>> {
        let (mut recent, mut folding) = (Vec::new(), self.turn_folding(filter, RECENT_RUNS));
        self.list(filter, None, |run| {
            match folding.fold(&run)? {
                RunInATable::LeftOut => {}
                RunInATable::ByItself => recent.push(self.run_report(run)?),
                RunInATable::ForAllTurns(totals) => recent.push(RunReport {
                    turns: Some(totals),
                    ..self.run_report(run)?
                }),
            }
            Ok(
                if recent.len() as i64 == RECENT_RUNS || folding.has_passed_too_many() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                },
            )
        })?;
        Ok(recent)
    }

    /// Whether a person has accepted each reason against the run's last tick, and nothing else calls for a look.
    fn has_only_accepted_doubts(&self, run: RowId) -> Result<bool> {
        let run = self.run_at(run)?;
        if self
            .last_tick(&run)?
            .is_none_or(|tick| tick.accepted.is_empty())
        {
            return Ok(false);
        }
        let report = self.run_report(run)?;
        Ok(report.is_accepted && report.warning_count == 0 && report.red_step.is_none())
    }

    /// The issue's newest runs, each with its last ticks.
    pub fn run_reports(&self, issue: &Issue, filter: &Filter) -> Result<Runs> {
        let (mut runs, mut room) = (Runs::default(), TICKS_OF_AN_ISSUE);
        let [since, until, implementer] = filter.params();
        let sql = "SELECT r.id FROM runs r WHERE r.issue_id = ?4 AND {filter} ORDER BY r.began_order DESC, r.uid DESC";
        self.each(
            &filtered(sql),
            (since, until, implementer, issue.row),
            |row| {
                runs.total += 1;
                if runs.newest.len() < RUNS_IN_A_LIST && room > 0 {
                    let mut report = self.run_report(self.run_at(row.only()?)?)?;
                    let last = report.run.summary.tick_count;
                    let shown = last.clamp(0, TICKS_OF_A_RUN.min(room));
                    room -= shown;
                    report.ticks =
                        self.tick_reports(&report.run, (last - shown).saturating_add(1)..=last)?;
                    runs.newest.push(report);
                }
                Ok(())
            },
        )?;
        Ok(runs)
    }

    fn run_report(&self, run: Run) -> Result<RunReport> {
        let warnings = self.all(
            &with_parts(sql!("report/warnings_of_run")),
            [run.row],
            |row| {
                Ok((
                    Warning {
                        kind: row.get("kind")?,
                        detail: row.get("detail")?,
                    },
                    row.get("total")?,
                ))
            },
        )?;
        let red_step = with_parts(
            "SELECT s.position, s.step FROM runs r CROSS JOIN ticks s ON s.run = r.id
             WHERE r.id = ?1 AND s.position = ({red_step})",
        );
        let newest = self.last_tick(&run)?;
        let audit = newest
            .as_ref()
            .and_then(|tick| tick.facts.audit().map(Cow::into_owned));
        let reasons = audit.iter().flat_map(|audit| &audit.reasons);
        let accepted = reasons
            .map(|reason| newest.as_ref()?.acceptance_of(reason).cloned())
            .collect();
        let recorded = newest
            .iter()
            .flat_map(|tick| standing::recorded_at(&tick.facts));
        let tree = newest.as_ref().and_then(|tick| tick.facts.tree());
        let mut unaccepted = Vec::new();
        for open in recorded {
            if self.acceptance_of(&open.id, tree, false)?.is_none() {
                unaccepted.push(open.reason.verdict);
            }
        }
        let has_reasons = audit.as_ref().is_some_and(|it| !it.reasons.is_empty());
        Ok(RunReport {
            title: self.value(sql!("report/title"), [run.row])?,
            warning_count: warnings.first().map_or(0, |(_, count)| *count),
            warnings: warnings.into_iter().map(|(warning, _)| warning).collect(),
            red_step: self.one(&red_step, [run.row], |row| {
                Ok((row.get("position")?, row.get("step")?))
            })?,
            audit,
            accepted,
            is_accepted: has_reasons && unaccepted.is_empty(),
            unaccepted,
            turns: None,
            blocked: newest.as_ref().and_then(|tick| tick.facts.blocked.clone()),
            loop_failure: newest.and_then(|tick| Some((tick.number, tick.facts.loop_failure()?))),
            state: None,
            is_audited_branch: self.is_audited_branch(&run)?,
            keel_veto: self
                .keel_record(&run)?
                .and_then(|record| keel::veto(&record)),
            ticks: Vec::new(),
            run,
        })
    }

    /// The run's report, with the one tick that best shows why it is not plainly green: its red
    /// step, or else its last iteration.
    fn report_with_its_red_tick(&self, run: Run) -> Result<RunReport> {
        let mut report = self.run_report(run)?;
        let position = match &report.red_step {
            Some((position, _)) => Some(*position),
            None => self.position_of_iteration(&report.run, report.run.summary.last_iteration)?,
        };
        if let Some(position) = position {
            report.ticks = self.tick_reports(&report.run, position..=position)?;
        }
        Ok(report)
    }

    fn tick_reports(&self, run: &Run, positions: RangeInclusive<i64>) -> Result<Vec<TickReport>> {
        let mut reports = Vec::new();
        self.try_each_tick(run, positions, |_, tick| {
            let tick = tick?;
            let transcripts = self
                .evidence(&tick)?
                .map(|gates| gates.into_iter().map(Transcript::of).collect());
            reports.push(TickReport {
                patch: self.patch(&tick)?.map(PatchStart::of),
                tick,
                transcripts,
            });
            Ok(())
        })?;
        Ok(reports)
    }
}
