//! Checking that rows agree with each other in the columns that no digest covers.

use super::verifier::Verifier;
use crate::model::error::Result;
use crate::store::ledger::issues::Issue;

const ORPHAN_TICKS: &str = "
    SELECT t.issue_id, t.tick FROM ticks t
    WHERE t.id BETWEEN ?1 AND ?2 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = t.run)
      AND EXISTS (SELECT 1 FROM issues WHERE id = t.issue_id)";
const RUNS_OF_THE_ISSUE: &str = "SELECT id FROM runs WHERE issue_id = ?1 ORDER BY id";
/// This finds a tick by either route, because a tampered tick and its run may disagree on their
/// issue.
const TICKS_OF_THE_ISSUE: &str = "
    SELECT id FROM ticks WHERE issue_id = ?1
    UNION SELECT t.id FROM runs r JOIN ticks t ON t.run = r.id WHERE r.issue_id = ?1 ORDER BY id";

impl Verifier<'_> {
    pub(super) fn bookkeeping(&mut self, only: Option<&Issue>) -> Result<()> {
        let (runs, ticks) = (
            self.id_ranges(only, RUNS_OF_THE_ISSUE)?,
            self.id_ranges(only, TICKS_OF_THE_ISSUE)?,
        );
        let store = self.store;
        for (sql, ranges, problem) in [
            (ORPHAN_TICKS, &ticks, "its run is gone"),
            (
                sql!("verify/starts"),
                &runs,
                "the rows of its start disagree on their numbers, sizes or owner",
            ),
            (
                sql!("verify/bookkeeping"),
                &ticks,
                "its rows disagree on their numbers, sizes or owner",
            ),
        ] {
            for &range in ranges {
                store.each(sql, range, |row| {
                    self.findings.add(
                        Some(&store.issue_at(row.get("issue_id")?)?),
                        row.get("tick")?,
                        problem,
                    );
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// The ids that `sql` returns for the issue, as inclusive ranges. With no issue, one range
    /// covers every id.
    fn id_ranges(&self, only: Option<&Issue>, sql: &str) -> Result<Vec<[i64; 2]>> {
        let Some(issue) = only else {
            return Ok(vec![[i64::MIN, i64::MAX]]);
        };
        let mut ranges: Vec<[i64; 2]> = Vec::new();
        self.store.each(sql, [issue.row], |row| {
            let id: i64 = row.only()?;
            match ranges.last_mut() {
                Some([_, last]) if *last + 1 == id => *last = id,
                _ => ranges.push([id, id]),
            }
            Ok(())
        })?;
        Ok(ranges)
    }
}
