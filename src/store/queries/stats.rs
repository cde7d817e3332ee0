//! The figures that `stats` shows.

use super::filter::filtered;
use crate::model::error::Result;
use crate::model::queries::filter::Filter;
use crate::model::queries::stats::{Frequent, RunFigures, Stats, Tally};
use crate::store::database::connection::Store;

impl Store {
    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        let mut tally = Tally::default();
        let sql = "SELECT status, tick_count, last_iteration, first_green, implementer, cost_nano_usd, costed_ticks,
                          {summed_verdict} AS verdict
                   FROM runs r WHERE {filter} AND {counted}";
        self.each(&filtered(sql), filter.params(), |row| {
            tally.add(&RunFigures {
                status: row.run_status("status")?,
                ticks: row.get("tick_count")?,
                last_iteration: row.get("last_iteration")?,
                first_green: row.get("first_green")?,
                implementer: row.text("implementer")?,
                cost_nano_usd: row.get("cost_nano_usd")?,
                costed_ticks: row.get("costed_ticks")?,
                verdict: row.get("verdict")?,
            });
            Ok(())
        })?;
        self.each(&filtered(sql!("queries/handed_over_ticks")), filter.params(), |row| {
            tally.give_back_tick(row.text("finisher")?, row.text("author")?, row.get("cost_nano_usd")?);
            Ok(())
        })?;
        let frequent = |sql| {
            self.all(&filtered(sql), filter.params(), |row| {
                Ok(Frequent { name: row.get("name")?, iterations: row.get("iterations")?, runs: row.get("runs")? })
            })
        };
        Ok(Stats {
            blocking_gates: frequent(sql!("queries/blocking_gates"))?,
            flaky_gates: frequent(sql!("queries/flaky_gates"))?,
            flaky_tests: frequent(sql!("queries/flaky_tests"))?,
            ..tally.stats()
        })
    }
}
