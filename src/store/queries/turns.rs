//! Folding an issue's turns under the hook into one row. No query here grows with the store.

use std::collections::HashMap;

use super::filter::filtered;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::queries::filter::Filter;
use crate::model::queries::turns::{RunInATable, TurnTotals};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;

/// An issue's turns are counted among this many of its newest runs.
const RUNS_COUNTED: i64 = 1000;
/// For each row that a table may have, it skips at most this many older turns before it gives up.
const TURNS_PASSED_FOR_A_ROW: i64 = 40;
const LEAST_TURNS_PASSED: i64 = 2000;

/// Decides how a table shows each run, so that an issue's turns share one row.
pub struct TurnFolding<'a> {
    store: &'a Store,
    filter: &'a Filter,
    /// For each issue so far, its newest turn and the totals of its turns.
    issues: HashMap<String, (Option<RowId>, TurnTotals)>,
    turns_left_to_pass: i64,
}

impl TurnFolding<'_> {
    pub fn fold(&mut self, run: &Run) -> Result<RunInATable> {
        if !self.store.is_hook_turn(run.row)? {
            return Ok(RunInATable::ByItself);
        }
        let issue = &run.head.issue;
        if !self.issues.contains_key(issue) {
            let counted = self.store.count_turns_of_its_issue(run, self.filter)?;
            self.issues.insert(issue.clone(), counted);
        }
        let (newest, totals) = &self.issues[issue];
        Ok(if newest.is_some() && *newest != run.row {
            self.turns_left_to_pass -= 1;
            RunInATable::LeftOut
        } else if totals.turns > 1 {
            RunInATable::ForAllTurns(totals.clone())
        } else {
            RunInATable::ByItself
        })
    }

    /// Whether so many turns have been left out that the search for more rows should end.
    pub fn has_passed_too_many(&self) -> bool {
        self.turns_left_to_pass < 0
    }
}

impl Store {
    /// Begins folding for a table of at most this many `rows`. Only the turns within `filter`
    /// count.
    pub fn turn_folding<'a>(&'a self, filter: &'a Filter, rows: i64) -> TurnFolding<'a> {
        let for_the_rows = rows.saturating_mul(TURNS_PASSED_FOR_A_ROW);
        TurnFolding {
            store: self,
            filter,
            issues: HashMap::new(),
            turns_left_to_pass: for_the_rows.max(LEAST_TURNS_PASSED),
        }
    }

    /// Whether the run in this row is a turn under the hook, and has a tick.
    pub fn is_hook_turn(&self, run: Option<RowId>) -> Result<bool> {
        let sql = filtered("SELECT {hook_turn} FROM runs r WHERE r.id = ?1");
        Ok(self.value(&sql, [run])?.unwrap_or(false))
    }

    /// The newest turn of the run's issue, and the totals of its turns.
    fn count_turns_of_its_issue(
        &self,
        run: &Run,
        filter: &Filter,
    ) -> Result<(Option<RowId>, TurnTotals)> {
        let sql = "SELECT r.id, r.iteration_count, r.cost_nano_usd, r.costed_ticks < r.tick_count AS lacks_a_cost,
                          {hook_turn} AS is_a_turn
                   FROM runs r WHERE r.issue_id = (SELECT issue_id FROM runs WHERE id = ?4) AND {filter}
                   ORDER BY r.active_order DESC, r.uid DESC LIMIT ?5";
        let [since, until, implementer] = filter.params();
        let params = (since, until, implementer, run.row, RUNS_COUNTED + 1);
        let (mut newest, mut totals, mut runs) = (None, TurnTotals::default(), 0);
        self.each(&filtered(sql), params, |row| {
            runs += 1;
            totals.is_cut = runs > RUNS_COUNTED;
            if totals.is_cut || !row.get::<bool>("is_a_turn")? {
                return Ok(());
            }
            newest.get_or_insert(row.get::<RowId>("id")?);
            totals.turns += 1;
            totals.iterations = totals
                .iterations
                .saturating_add(row.get("iteration_count")?);
            totals.has_a_tick_without_cost |= row.get::<bool>("lacks_a_cost")?;
            if let Some(cost) = row.get::<Option<i64>>("cost_nano_usd")? {
                totals.cost_nano_usd = Some(cost.saturating_add(totals.cost_nano_usd.unwrap_or(0)));
            }
            Ok(())
        })?;
        Ok((newest, totals))
    }
}
