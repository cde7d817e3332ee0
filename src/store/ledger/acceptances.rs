//! The reasons that people have accepted.

use super::issues::Issue;
use crate::model::error::Result;
use crate::model::findings::open::{Accepted, AcceptedById};
use crate::model::ledger::accepted_reason::{AcceptedReason, StoredAcceptance};
use crate::model::ledger::tick::Tick;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::database::writer::Writer;

impl Store {
    /// The first acceptance of the reason with this `id` that holds for `tree`, under whichever issue it was recorded.
    /// With `only_made_here`, one that was fetched or imported does not count.
    pub fn acceptance_of(
        &self,
        id: &str,
        tree: Option<&str>,
        only_made_here: bool,
    ) -> Result<Option<Accepted>> {
        let sql = "SELECT a.accepted_by, a.why, coalesce(t.recorded_at, '') AS at
                   FROM acceptances a CROSS JOIN ticks t ON t.id = a.tick_id
                   WHERE a.finding_id = ?1 AND a.made_here >= ?2 AND (t.step <> 'approve' OR a.tree = ?3)
                   ORDER BY t.tick_order LIMIT 1";
        self.one(sql, (id, only_made_here, tree), |row| {
            Ok(Accepted {
                by: row.get("accepted_by")?,
                why: row.get("why")?,
                at: row.get("at")?,
            })
        })
    }

    /// Those of the tick's reasons that have been accepted, here or elsewhere.
    pub fn accepted_reasons_of(&self, tick: &Tick) -> Result<AcceptedById> {
        let mut accepted = AcceptedById::new();
        let of_a_green = tick.audit();
        let audit = of_a_green.as_deref().or(tick.refused_audit());
        for reason in audit.into_iter().flat_map(|audit| &audit.reasons) {
            let id = reason.id(tick.tree());
            if let Some(acceptance) = self.acceptance_of(&id, tick.tree(), false)? {
                accepted.insert(id, acceptance);
            }
        }
        Ok(accepted)
    }

    /// The acceptances that were recorded under `issue`, oldest first.
    pub fn acceptances_of_issue(&self, issue: &Issue) -> Result<Vec<StoredAcceptance>> {
        let sql = "SELECT a.*, t.tick, t.step, coalesce(t.recorded_at, '') AS at
                   FROM runs r CROSS JOIN ticks t ON t.run = r.id CROSS JOIN acceptances a ON a.tick_id = t.id
                   WHERE r.issue_id = ?1 AND r.wraps = 'loopdb-accept' ORDER BY r.began_order, r.uid, a.ordinal";
        self.all(sql, [issue.row], |row| {
            Ok(StoredAcceptance {
                reason: read_accepted_reason(row)?,
                tick: row.get("tick")?,
                step: row.get("step")?,
                at: row.get("at")?,
                was_made_here: row.get("made_here")?,
            })
        })
    }

    pub(super) fn acceptances_in(&self, tick: RowId) -> Result<Vec<AcceptedReason>> {
        let sql = "SELECT * FROM acceptances WHERE tick_id = ?1 ORDER BY ordinal";
        self.all(sql, [tick], read_accepted_reason)
    }
}

fn read_accepted_reason(row: &Row) -> Result<AcceptedReason> {
    Ok(AcceptedReason {
        finding_id: row.get("finding_id")?,
        kind: row.get("kind")?,
        detail: row.get("detail")?,
        path: row.get("path")?,
        line: row.get("line")?,
        tree: row.get("tree")?,
        by: row.get("accepted_by")?,
        why: row.get("why")?,
    })
}

impl Writer<'_> {
    /// Inserts a step's acceptances. They count as made elsewhere until [`Self::mark_as_made_here`]
    /// is called.
    pub(super) fn insert_acceptances(&self, tick: RowId, reasons: &[AcceptedReason]) -> Result<()> {
        for (ordinal, reason) in (0i64..).zip(reasons) {
            self.insert(
                "acceptances",
                &[
                    ("tick_id", &tick),
                    ("ordinal", &ordinal),
                    ("finding_id", &reason.finding_id),
                    ("kind", &reason.kind),
                    ("detail", &reason.detail),
                    ("path", &reason.path),
                    ("line", &reason.line),
                    ("tree", &reason.tree),
                    ("accepted_by", &reason.by),
                    ("why", &reason.why),
                    ("made_here", &false),
                ],
            )?;
        }
        Ok(())
    }

    pub(in crate::store) fn mark_as_made_here(&self, tick: RowId) -> Result<()> {
        let sql = "UPDATE acceptances SET made_here = 1 WHERE tick_id = ?1";
        self.execute(sql, [tick]).map(drop)
    }
}
