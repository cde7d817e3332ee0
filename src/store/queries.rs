//! Questions over many runs: `list`, `stats` and `search`.

use std::ops::ControlFlow;

use super::Store;
use super::columns::Columns;
use super::runs::Issue;
use crate::model::error::Result;
use crate::model::gates::gate::GateVerdict;
use crate::model::ledger::decision::{self, Status};
use crate::model::ledger::run::Run;
use crate::model::queries::filter::Filter;
use crate::model::queries::search::{Hit, Needle};
use crate::model::queries::stats::{Frequent, RunFigures, Stats, Tally};

/// A query with the filter put in. Its first three parameters are [`Filter::params`].
pub(super) fn filtered(sql: &str) -> String {
    sql.replace("{filter}", &format!("(\n{})", sql!("queries/filter")))
        .replace("{counted}", &format!("(\n{})", sql!("queries/counted")))
}

impl Columns<'_> {
    /// A run's status; none for `unknown`.
    pub(super) fn take_status(&mut self) -> Result<Option<Status>> {
        Ok(self.take_text()?.filter(|word| *word != decision::UNKNOWN).and_then(|word| Status::from_stored(word).ok()))
    }
}

impl Filter {
    pub(super) fn params(&self) -> [&Option<String>; 3] {
        [&self.since, &self.until, &self.implementer]
    }
}

impl Store {
    /// The most recently active first.
    pub fn list(&self, filter: &Filter, status: Option<&str>, limit: i64) -> Result<Vec<Run>> {
        let [since, until, implementer] = filter.params();
        self.all(&filtered(sql!("queries/list")), (since, until, implementer, status, limit), |row| {
            self.run_at(row.take()?)
        })
    }

    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        let mut tally = Tally::default();
        self.each(&filtered(sql!("queries/counted_runs")), filter.params(), |row| {
            tally.add(&RunFigures {
                status: row.take_status()?,
                ticks: row.take()?,
                last_iteration: row.take()?,
                first_green: row.take()?,
                implementer: row.take_text()?,
                cost_nano_usd: row.take()?,
                costed_ticks: row.take()?,
            });
            Ok(())
        })?;
        self.each(&filtered(sql!("queries/handed_over_ticks")), filter.params(), |row| {
            let (author, finisher) = (row.take_text()?, row.take_text()?);
            tally.give_back_tick(finisher, author, row.take()?);
            Ok(())
        })?;
        let frequent = |sql| {
            self.all(&filtered(sql), filter.params(), |row| {
                Ok(Frequent { name: row.take()?, iterations: row.take()?, runs: row.take()? })
            })
        };
        Ok(Stats {
            blocking_gates: frequent(sql!("queries/blocking_gates"))?,
            flaky_gates: frequent(sql!("queries/flaky_gates"))?,
            flaky_tests: frequent(sql!("queries/flaky_tests"))?,
            ..tally.stats()
        })
    }

    /// One hit for each gate of each tick that matches, newest first.
    pub fn search(&self, needle: &Needle, issue: Option<&Issue>, limit: usize) -> Result<Vec<Hit>> {
        let (mut hits, mut last_run) = (Vec::new(), None::<Run>);
        self.scan(sql!("queries/searchable_ticks"), [issue.map(|issue| issue.row)], |row| {
            let (run_row, position) = (row.take()?, row.take()?);
            let run = match last_run.take().filter(|run| run.row == run_row) {
                Some(run) => last_run.insert(run),
                None => last_run.insert(self.run_at(run_row)?),
            };
            let Some(tick) = self.tick_at(run, position)? else { return Ok(ControlFlow::Continue(())) };
            let evidence = self.evidence(&tick)?;
            for (place, gate) in tick.facts.gates.iter().enumerate() {
                let Some(excerpt) = needle.find_in(gate, evidence.as_ref().map(|gates| &gates[place])) else {
                    continue;
                };
                let needed_a_fix = gate.verdict() != GateVerdict::Passed;
                hits.push(Hit {
                    issue: run.head.issue.clone(),
                    run_id: run.head.run_id.clone(),
                    tick: tick.number,
                    recorded_at: tick.facts.recorded_at.clone(),
                    gate: gate.id.clone(),
                    excerpt,
                    fixed_by: if needed_a_fix {
                        self.value(sql!("queries/fixed_by"), (run.row, position, &gate.id))?
                    } else {
                        None
                    },
                });
                if hits.len() == limit {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(hits)
    }
}
