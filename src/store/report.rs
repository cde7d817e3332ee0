//! Reading what the HTML report shows.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::Store;
use super::queries::filtered;
use super::runs::Issue;
use crate::model::error::Result;
use crate::model::ledger::decision::Status;
use crate::model::ledger::keel;
use crate::model::ledger::run::Run;
use crate::model::queries::filter::Filter;
use crate::model::queries::report::{Hour, Overview, RunReport, Runs, TickReport, Transcript, Warning};

const RUNS_IN_A_LIST: usize = 25;
const RECENT_RUNS: i64 = 15;
const TICKS_OF_A_RUN: i64 = 30;
const TICKS_OF_AN_ISSUE: i64 = 120;

fn with_parts(sql: &str) -> String {
    sql.replace("{red_step}", sql!("report/red_step")).replace("{warnings}", sql!("report/warnings"))
}

impl Store {
    pub fn overview(&self, filter: &Filter) -> Result<Overview> {
        let mut overview = Overview {
            stats: self.stats(filter)?,
            recent: self
                .list(filter, None, RECENT_RUNS)?
                .into_iter()
                .map(|run| self.story(run))
                .collect::<Result<_>>()?,
            hours: self.all(&filtered(sql!("report/hours")), filter.params(), |row| {
                Ok(Hour { start: row.take()?, status: row.take_status()?, runs: row.take()? })
            })?,
            ..Overview::default()
        };
        // The issues whose later ship keel let through.
        let mut shipped = HashSet::new();
        self.each(&with_parts(&filtered(sql!("report/attention"))), filter.params(), |row| {
            let (run_row, issue, status): (_, Option<i64>, _) = (row.take()?, row.take()?, row.take_status()?);
            let (overtaken, in_doubt, imported): (bool, bool, bool) = (row.take()?, row.take()?, row.take()?);
            let is_vetoed = imported && self.keel_veto(run_row)?.is_some();
            let list = match status {
                // A later green does not take back the warnings of an earlier one, whose work may have been merged.
                Some(Status::Done) if in_doubt => &mut overview.warned,
                Some(Status::Done) | None if imported && !is_vetoed => {
                    shipped.extend(issue);
                    return Ok(());
                }
                _ if overtaken || is_vetoed && issue.is_some_and(|issue| shipped.contains(&issue)) => {
                    overview.overtaken += 1;
                    return Ok(());
                }
                _ if is_vetoed => &mut overview.blocked,
                Some(Status::BudgetExhausted | Status::Unconfigured) => &mut overview.blocked,
                _ => &mut overview.open,
            };
            list.total += 1;
            if list.newest.len() < RUNS_IN_A_LIST {
                list.newest.push(self.story_with_its_red_tick(self.run_at(run_row)?)?);
            }
            Ok(())
        })?;
        Ok(overview)
    }

    /// The issue's newest runs, each with its last ticks.
    pub fn stories(&self, issue: &Issue, filter: &Filter) -> Result<Runs> {
        let (mut runs, mut room) = (Runs::default(), TICKS_OF_AN_ISSUE);
        let [since, until, implementer] = filter.params();
        self.each(&filtered(sql!("report/runs_of_issue")), (since, until, implementer, issue.row), |row| {
            runs.total += 1;
            if runs.newest.len() < RUNS_IN_A_LIST && room > 0 {
                let mut story = self.story(self.run_at(row.take()?)?)?;
                let last = story.run.summary.tick_count;
                let shown = last.clamp(0, TICKS_OF_A_RUN.min(room));
                room -= shown;
                story.ticks = self.episodes(&story.run, (last - shown).saturating_add(1)..=last)?;
                runs.newest.push(story);
            }
            Ok(())
        })?;
        Ok(runs)
    }

    fn story(&self, run: Run) -> Result<RunReport> {
        let warnings = self.all(&with_parts(sql!("report/warnings_of_run")), [run.row], |row| {
            Ok((Warning { kind: row.take()?, detail: row.take()? }, row.take()?))
        })?;
        let red_step = with_parts(sql!("report/newest_red_step"));
        Ok(RunReport {
            title: self.value(sql!("report/title"), [run.row])?,
            warning_count: warnings.first().map_or(0, |(_, count)| *count),
            warnings: warnings.into_iter().map(|(warning, _)| warning).collect(),
            red_step: self.one(&red_step, [run.row], |row| Ok((row.take()?, row.take()?)))?,
            loop_failure: self.last_tick(&run)?.and_then(|tick| Some((tick.number, tick.facts.loop_failure()?))),
            keel_veto: self.keel_veto(run.row)?,
            ticks: Vec::new(),
            run,
        })
    }

    fn keel_veto(&self, run: i64) -> Result<Option<Vec<String>>> {
        Ok(self.keel_record_at(run)?.and_then(|record| keel::veto(&record)))
    }

    /// With the one tick that says why the run is not plainly green, if there is one.
    fn story_with_its_red_tick(&self, run: Run) -> Result<RunReport> {
        let mut story = self.story(run)?;
        let position = match &story.red_step {
            Some((position, _)) => Some(*position),
            None => self.value(sql!("read/iteration"), (story.run.row, story.run.summary.last_iteration))?,
        };
        if let Some(position) = position {
            story.ticks = self.episodes(&story.run, position..=position)?;
        }
        Ok(story)
    }

    fn episodes(&self, run: &Run, positions: RangeInclusive<i64>) -> Result<Vec<TickReport>> {
        let mut episodes = Vec::new();
        self.try_each_tick(run, positions, |_, tick| {
            let tick = tick?;
            let transcripts = self.evidence(&tick)?.map(|gates| gates.into_iter().map(Transcript::of).collect());
            episodes.push(TickReport { tick, transcripts });
            Ok(())
        })?;
        Ok(episodes)
    }
}
