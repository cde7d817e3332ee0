//! A green tick's audit, and the reasons for its verdict.

use crate::model::error::Result;
use crate::model::findings::place::StoredPlace;
use crate::model::findings::verdict::{Audit, Reason};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::database::writer::Writer;

impl Store {
    pub(in crate::store) fn audit(&self, tick: RowId) -> Result<Option<Audit>> {
        let sql = "SELECT verdict, start_commit, complete, checks FROM audits WHERE tick_id = ?1";
        self.one(sql, [tick], |row| {
            let audit = Audit::from_stored(
                row.get("verdict")?,
                row.get("start_commit")?,
                row.get("complete")?,
                self.findings(tick)?,
            );
            Ok(audit.with_checks_document(row.get("checks")?))
        })
    }

    fn findings(&self, tick: RowId) -> Result<Vec<Reason>> {
        let sql = "SELECT kind, verdict, detail, path, finding_id, line, subject, fingerprints
                   FROM reasons WHERE tick_id = ?1 ORDER BY ordinal";
        self.all(sql, [tick], read_reason)
    }
}

/// Reads a row of the table `reasons`.
pub fn read_reason(row: &Row) -> Result<Reason> {
    let (kind, verdict) = (row.get("kind")?, row.get("verdict")?);
    let detail: String = row.get("detail")?;
    let stored_place = match row.get("path")? {
        Some(path) => Some(StoredPlace {
            id: row.get("finding_id")?,
            path,
            line: row.ordinal("line")?,
            subject: row.get("subject")?,
            fingerprints: row.get("fingerprints")?,
        }),
        None => None,
    };
    Ok(Reason {
        verdict,
        stored_place,
        ..Reason::new(kind, detail)
    })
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
                ("checks", &audit.checks_document),
            ],
        )?;
        for (ordinal, reason) in (0i64..).zip(audit.findings()) {
            let place = reason.stored_place.as_ref();
            self.insert(
                "reasons",
                &[
                    ("tick_id", &tick),
                    ("ordinal", &ordinal),
                    ("kind", &reason.kind),
                    ("verdict", &reason.verdict),
                    ("detail", &reason.detail),
                    ("finding_id", &place.map(|place| &place.id)),
                    ("path", &place.map(|place| &place.path)),
                    ("line", &place.map(|place| place.line as i64)),
                    ("subject", &place.map(|place| &place.subject)),
                    ("fingerprints", &place.map(|place| &place.fingerprints)),
                ],
            )?;
        }
        Ok(())
    }
}
