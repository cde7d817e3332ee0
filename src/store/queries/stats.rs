//! The figures that `stats` shows.

use super::filter::filtered;
use crate::model::error::Result;
use crate::model::queries::filter::Filter;
use crate::model::queries::stats::{Frequent, RunFigures, Stats, Tally};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;

impl Store {
    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        let mut tally = Tally::default();
        self.each(
            &filtered(sql!("queries/counted_runs")),
            filter.params(),
            |row| {
                let run = RunFigures {
                    status: row.run_status("status")?,
                    ticks: row.get("tick_count")?,
                    last_iteration: row.get("last_iteration")?,
                    first_green: row.get("first_green")?,
                    implementer: row.text("implementer")?,
                    cost_nano_usd: row.get("cost_nano_usd")?,
                    costed_ticks: row.get("costed_ticks")?,
                    verdict: row.get("verdict")?,
                };
                tally.add(&run);
                match row.get("handed_over")? {
                    Some(run_row) => {
                        self.credit_ticks_to_their_authors(&mut tally, run_row, run.implementer)
                    }
                    None => Ok(()),
                }
            },
        )?;
        let frequent = |sql| {
            self.all(&filtered(sql), filter.params(), |row| {
                Ok(Frequent {
                    name: row.get("name")?,
                    iterations: row.get("iterations")?,
                    runs: row.get("runs")?,
                })
            })
        };
        Ok(Stats {
            blocking_gates: frequent(sql!("queries/blocking_gates"))?,
            flaky_gates: frequent(sql!("queries/flaky_gates"))?,
            flaky_tests: frequent(sql!("queries/flaky_tests"))?,
            ..tally.stats()
        })
    }

    /// Moves the ticks that other implementers made in a run out of the figures of its `finisher`,
    /// and into their own.
    fn credit_ticks_to_their_authors(
        &self,
        tally: &mut Tally,
        run: RowId,
        finisher: Option<&str>,
    ) -> Result<()> {
        let sql = "SELECT t.implementer, u.cost_nano_usd FROM ticks t LEFT JOIN usage u ON u.tick_id = t.id
                   WHERE t.run = ?1 AND t.implementer <> ?2";
        self.each(sql, (run, finisher), |row| {
            tally.credit_tick_to_its_author(
                finisher,
                row.text("implementer")?,
                row.get("cost_nano_usd")?,
            );
            Ok(())
        })
    }
}
