//! Finding the ticks and signals that the merge gate judges.

use super::verifier::Verifier;
use crate::model::audit::merge_gate::MergeGate;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::store::ledger::issues::Issue;
use crate::store::ledger::signals;

impl Verifier<'_> {
    pub(super) fn merge_gate(&mut self, issue: &Issue, gate: &MergeGate) -> Result<()> {
        let store = self.store;
        let Some((run, newest)) = store.newest_tick(issue)? else {
            self.findings.add(Some(issue), None, "it has no tick, so nothing is green");
            return Ok(());
        };
        let leading_up = store.runs_before(issue, &run, usize::MAX, |earlier| !earlier.is_done())?;
        let last_done = store.runs_before(issue, leading_up.last().unwrap_or(&run), 1, Run::is_done)?;
        // A step must not escape the gates by beginning a run of its own.
        let iterated =
            [&run].into_iter().chain(&leading_up).chain(&last_done).find(|run| run.summary.last_iteration > 0);
        let iteration = iterated.map(|run| store.iteration(run, run.summary.last_iteration)).transpose()?.flatten();
        for objection in gate.objections(&newest.facts, iteration.as_ref().map(|tick| &tick.facts)) {
            self.findings.add(Some(issue), Some(newest.number), objection);
        }
        let sql = "SELECT s.kind, s.level, s.subject, s.detail, t.tick FROM ticks t JOIN signals s ON s.tick_id = t.id
                   WHERE t.run = ?1 AND s.level <> 'note' ORDER BY t.position, s.ordinal";
        for run in leading_up.iter().rev().chain([&run]) {
            store.each(sql, [run.row], |row| {
                if let Some(objection) = gate.objection_on_the_way(&signals::read_signal(row)?) {
                    self.findings.add(Some(issue), row.get("tick")?, objection);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
