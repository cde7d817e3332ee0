//! A green tick's audit, and the reasons for its verdict.

use crate::model::audit::verdict::{Audit, Reason};
use crate::model::error::Result;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;

impl Store {
    pub(super) fn audit(&self, tick: RowId) -> Result<Option<Audit>> {
        self.one(
            "SELECT verdict, start_commit, complete FROM audits WHERE tick_id = ?1",
            [tick],
            |row| {
                Ok(Audit::from_stored(
                    row.get("verdict")?,
                    row.get("start_commit")?,
                    row.get("complete")?,
                    self.findings(tick)?,
                ))
            },
        )
    }

    pub fn findings(&self, tick: RowId) -> Result<Vec<Reason>> {
        self.all(
            "SELECT kind, verdict, detail FROM reasons WHERE tick_id = ?1 ORDER BY ordinal",
            [tick],
            |row| {
                Ok(Reason {
                    kind: row.get("kind")?,
                    verdict: row.get("verdict")?,
                    detail: row.get("detail")?,
                    place: None,
                    stored_place: None,
                })
            },
        )
    }
}

impl Writer<'_> {
    pub(super) fn insert_audit(&self, tick: RowId, audit: &Audit) -> Result<()> {
        self.insert(
            "audits",
            &[
                ("tick_id", &tick),
                ("verdict", &audit.verdict),
                ("start_commit", &audit.start),
                ("complete", &audit.complete),
            ],
        )?;
        for (ordinal, reason) in (0i64..).zip(audit.findings()) {
            self.insert(
                "reasons",
                &[
                    ("tick_id", &tick),
                    ("ordinal", &ordinal),
                    ("kind", &reason.kind),
                    ("verdict", &reason.verdict),
                    ("detail", &reason.detail),
                ],
            )?;
        }
        Ok(())
    }
}
