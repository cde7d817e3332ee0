//! Finding the ticks and signals that the merge gate judges.

use super::verifier::Verifier;
use crate::model::audit::merge_gate::MergeGate;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;
use crate::store::ledger::signals;

impl Verifier<'_> {
    pub(super) fn merge_gate(&mut self, issue: &Issue, gate: &MergeGate) -> Result<()> {
        let store = self.store;
        let Some((run, newest)) = store.tick_to_judge(issue, gate.run_id.as_deref())? else {
            self.findings.add(
                Some(issue),
                None,
                "nothing has been checked for this issue yet",
            );
            return Ok(());
        };
        let mut leading_up =
            store.runs_before(issue, &run, usize::MAX, |earlier| !earlier.is_done())?;
        let mut last_done =
            store.runs_before(issue, leading_up.last().unwrap_or(&run), 1, Run::is_done)?;
        for runs in [&mut leading_up, &mut last_done] {
            runs.retain(|earlier| gate.answers_for(&run, earlier));
        }
        // The last iteration may be in an earlier run. Otherwise a step could escape that
        // iteration's gates by beginning a run of its own.
        let iterated = [&run]
            .into_iter()
            .chain(&leading_up)
            .chain(&last_done)
            .find(|run| run.summary.last_iteration > 0);
        let iteration = iterated
            .map(|run| store.iteration(run, run.summary.last_iteration))
            .transpose()?
            .flatten();
        for objection in gate.objections(
            &newest.facts,
            iterated.zip(iteration.as_ref().map(|tick| &tick.facts)),
        ) {
            self.findings
                .add(Some(issue), Some(newest.number), objection);
        }
        if gate.requires_sound && store.has_forked(&run)? {
            let objection = "the run has forked, because another machine carried it on too; begin another with --new-run";
            self.findings
                .add(Some(issue), Some(newest.number), objection);
        }
        let sql = "SELECT s.kind, s.level, s.subject, s.detail, t.tick FROM ticks t JOIN signals s ON s.tick_id = t.id
                   WHERE t.run = ?1 AND s.level <> 'note' ORDER BY t.position, s.ordinal";
        for run in leading_up
            .iter()
            .rev()
            .chain([&run])
            .filter(|_| gate.looks_back_from(&newest.facts))
        {
            store.each(sql, [run.row], |row| {
                if let Some(objection) = gate.objection_on_the_way(&signals::read_signal(row)?) {
                    self.findings.add(Some(issue), row.get("tick")?, objection);
                }
                Ok(())
            })?;
        }
        self.findings.judged = Some((run, newest));
        Ok(())
    }
}

impl Store {
    /// The issue's newest tick, or the newest of the run with this label or uid.
    pub fn tick_to_judge(
        &self,
        issue: &Issue,
        run_id: Option<&str>,
    ) -> Result<Option<(Run, StoredTick)>> {
        if run_id.is_none() {
            return self.newest_tick(issue);
        }
        let Some(run) = self.run_named(issue, run_id)? else {
            return Ok(None);
        };
        Ok(self.last_tick(&run)?.map(|tick| (run, tick)))
    }
}
