//! Which of an issue's ticks a history shows, worked out without holding its runs in memory.

use std::collections::HashMap;

use super::issues::Issue;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;

pub struct HistoryOutline {
    pub runs: i64,
    pub runs_without_ticks: i64,
    /// The title of the newest run that has one.
    pub title: Option<String>,
    pub omitted_ticks: i64,
    /// How many of each run's last ticks are shown, or None if all ticks are.
    shown: Option<HashMap<RowId, i64>>,
}

impl HistoryOutline {
    pub fn shown_ticks(&self, run: &Run) -> i64 {
        let Some(shown) = &self.shown else {
            return run.summary.tick_count;
        };
        run.row
            .and_then(|row| shown.get(&row))
            .copied()
            .unwrap_or(0)
    }
}

impl Store {
    /// Plans a history of the issue's newest `limit` ticks. If `name` is given, only the runs with
    /// that label or uid count.
    pub fn history_outline(
        &self,
        issue: &Issue,
        name: Option<&str>,
        limit: i64,
    ) -> Result<HistoryOutline> {
        let mut outline = HistoryOutline {
            runs: 0,
            runs_without_ticks: 0,
            title: None,
            omitted_ticks: 0,
            shown: None,
        };
        let mut ticks: i64 = 0;
        let sql = "SELECT tick_count, title FROM runs WHERE issue_id = ?1 AND (?2 IS NULL OR ?2 IN (+run_id, +uid))
                     AND wraps <> 'loopdb-accept'
                   ORDER BY began_order, uid";
        self.each(sql, (issue.row, name), |row| {
            let count: i64 = row.get("tick_count")?;
            ticks = ticks.saturating_add(count);
            outline.runs += 1;
            outline.runs_without_ticks += i64::from(count == 0);
            outline.title = row.get::<Option<String>>("title")?.or(outline.title.take());
            Ok(())
        })?;
        if ticks > limit {
            outline.omitted_ticks = ticks - limit;
            outline.shown = Some(self.newest_ticks_by_run(issue, name, limit)?);
        }
        Ok(outline)
    }

    fn newest_ticks_by_run(
        &self,
        issue: &Issue,
        name: Option<&str>,
        limit: i64,
    ) -> Result<HashMap<RowId, i64>> {
        let sql = "SELECT began_order, uid, id FROM runs
                   WHERE issue_id = ?1 AND tick_count > 0 AND (?2 IS NULL OR ?2 IN (+run_id, +uid))
                     AND wraps <> 'loopdb-accept'
                   ORDER BY active_order DESC, began_order DESC, uid DESC LIMIT ?3";
        let read = |row: &Row| Ok((row.get("began_order")?, row.get("uid")?, row.get("id")?));
        let mut runs: Vec<(i64, String, RowId)> = self.all(sql, (issue.row, name, limit), read)?;
        runs.sort();
        // Each entry is a tick's order and the index of its run, which breaks ties.
        let mut newest: Vec<(i64, usize)> = Vec::new();
        for (place, (.., run)) in runs.iter().enumerate() {
            let sql = "SELECT tick_order FROM ticks WHERE run = ?1 ORDER BY position DESC LIMIT ?2";
            newest.extend(self.all(sql, (run, limit), |row| Ok((row.only()?, place)))?);
        }
        newest.sort_unstable();
        let mut shown = HashMap::new();
        for (_, place) in newest
            .into_iter()
            .rev()
            .take(usize::try_from(limit).unwrap_or(usize::MAX))
        {
            let (.., run) = runs[place];
            *shown.entry(run).or_default() += 1;
        }
        Ok(shown)
    }
}
