//! Starts: where a run's work began, and what its gates printed there.

use super::issues::Issue;
use crate::model::audit::start_record::{self, StartOutput, StartRecord, StoredStart};
use crate::model::error::{Error, Result};
use crate::model::hash::{Sha256, compact_json};
use crate::model::ledger::run::{Absence, Run, RunHead};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;
use crate::store::errors;

/// The position of the start that a run's head holds.
pub const OF_THE_HEAD: i64 = 0;

impl Store {
    /// The run's newest start.
    pub fn start(&self, run: &Run) -> Result<Option<StoredStart>> {
        let sql = "SELECT max(position) FROM starts WHERE run = ?1 AND position <= ?2";
        match self.value(sql, (run.row, run.summary.tick_count))? {
            Some(position) => self.start_at(run, position),
            None => Ok(None),
        }
    }

    pub(in crate::store) fn start_at(
        &self,
        run: &Run,
        position: i64,
    ) -> Result<Option<StoredStart>> {
        let sql = "SELECT commit_id, document, output_sha256 FROM starts WHERE run = ?1 AND position = ?2";
        self.one(sql, (run.row, position), |row| {
            let record = StartRecord {
                commit: row.get("commit_id")?,
                document: row.get("document")?,
                output_sha256: row.get("output_sha256")?,
            };
            Ok(StoredStart { position, record })
        })
    }

    /// What the gates printed at a start, or None if that has been pruned.
    pub fn start_output(&self, run: &Run, start: &StoredStart) -> Result<Option<StartOutput>> {
        let sql = "SELECT evidence_bytes FROM starts WHERE run = ?1 AND position = ?2";
        if self.value::<i64>(sql, (run.row, start.position))?.is_none() {
            return Ok(None);
        }
        let sql = "SELECT parts FROM start_output WHERE run = ?1 AND position = ?2 ORDER BY gate";
        let output = self.all(sql, (run.row, start.position), |row| {
            serde_json::from_str(&row.only::<String>()?).map_err(errors::unreadable)
        })?;
        Ok(Some(output))
    }
}

/// Inserts a start's output, one gate at a time.
pub struct StartOutputInserter {
    run: RowId,
    position: i64,
    next_gate: i64,
}

impl StartOutputInserter {
    pub fn of(run: RowId, position: i64) -> Self {
        Self {
            run,
            position,
            next_gate: 0,
        }
    }

    pub fn insert(&mut self, writer: &Writer, parts: &[String]) -> Result<()> {
        let parts = compact_json(&parts);
        writer.insert(
            "start_output",
            &[
                ("run", &self.run),
                ("position", &self.position),
                ("gate", &self.next_gate),
                ("parts", &parts),
            ],
        )?;
        self.next_gate += 1;
        let sql = "UPDATE starts SET evidence_bytes = evidence_bytes + ?3 WHERE run = ?1 AND position = ?2";
        writer.execute(sql, (self.run, self.position, parts.len() as i64))?;
        writer.add_to_total(parts.len() as i64)
    }
}

impl Writer<'_> {
    /// Replaces a `stored` run that has no tick with a new `head`. The old run's start is deleted
    /// too.
    pub(in crate::store) fn replace_head(
        &self,
        issue: &mut Issue,
        stored: &Run,
        head: &RunHead,
    ) -> Result<RowId> {
        let run = Run::begin(head.clone());
        if run.summary.digest != stored.summary.digest {
            self.note_links_to(issue.row, stored, Absence::Replaced)?;
        }
        // A merge turns foreign keys off, so the deletes would not cascade.
        self.execute("DELETE FROM start_output WHERE run = ?1", [stored.row])?;
        self.execute("DELETE FROM starts WHERE run = ?1", [stored.row])?;
        self.execute("DELETE FROM runs WHERE id = ?1", [stored.row])?;
        issue.run_count -= 1;
        self.save_run(issue, &run)
    }

    /// Inserts a start with all its output. `held` is the start's hash in the head or the tick, and
    /// must match.
    pub(in crate::store) fn insert_whole_start(
        &self,
        place: (RowId, i64),
        held: Option<Sha256>,
        start: &StartRecord,
        output: &StartOutput,
    ) -> Result<()> {
        if held != Some(start.sha256())
            || start.output_sha256 != start_record::hash_of_output(output)
        {
            return Err(
                Error::store("a start does not match its hash, so it was not stored")
                    .hint("this is a bug in loopdb; please report it"),
            );
        }
        let mut rows = self.insert_start(place, start, true)?;
        output.iter().try_for_each(|parts| rows.insert(self, parts))
    }

    pub(in crate::store) fn insert_start(
        &self,
        (run, position): (RowId, i64),
        start: &StartRecord,
        output_kept: bool,
    ) -> Result<StartOutputInserter> {
        self.insert(
            "starts",
            &[
                ("run", &run),
                ("position", &position),
                ("sha256", &start.sha256()),
                ("evidence_bytes", &output_kept.then_some(0)),
                ("commit_id", &start.commit),
                ("output_sha256", &start.output_sha256),
                ("document", &start.document),
            ],
        )?;
        Ok(StartOutputInserter::of(run, position))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::commit::CommitId;
    use crate::model::ledger::digest;
    use crate::model::ledger::policy::{Knobs, Policy, PolicyOptions};

    fn begin(store: &Store, uid: &str, commit: &str, previous: Option<&Run>) -> Run {
        let output = vec![vec![format!("red at {commit}")], Vec::new()];
        let output_sha256 = start_record::hash_of_output(&output);
        let start = StartRecord {
            commit: CommitId::new(commit),
            document: "{ }".to_owned(),
            output_sha256,
        };
        let run = Run::begin(RunHead {
            issue: "1".to_owned(),
            uid: uid.to_owned(),
            run_id: uid.to_owned(),
            order: previous.map_or(1, |run| run.head.order + 1),
            started_at: Some("2026-01-01T00:00:00Z".to_owned()),
            repository: None,
            policy: Policy::resolve(&PolicyOptions::default(), &Knobs::default()),
            knobs: None,
            gate_plan: None,
            previous_uid: previous.map(|run| run.head.uid.clone()),
            previous_digest: previous.map(|run| run.summary.digest),
            record_sha256: None,
            record_implementer: None,
            record_pull_request: None,
            start_sha256: Some(start.sha256()),
            digest_version: digest::VERSION,
        });
        store
            .lock()
            .unwrap()
            .begin_run(&run, Some((&start, &output)))
            .unwrap();
        let stored = store.run_by_uid(uid).unwrap().unwrap();
        let read = store.start(&stored).unwrap().unwrap();
        assert_eq!(
            (&stored.head, &read.record, read.position),
            (&run.head, &start, 0)
        );
        assert_eq!(store.start_output(&stored, &read).unwrap(), Some(output));
        stored
    }

    #[test]
    fn a_head_is_replaced_and_the_link_to_the_old_one_holds() {
        let folder = tempfile::tempdir().unwrap();
        let warn: crate::model::warnings::Warn = Arc::new(|warning| panic!("{warning}"));
        let store = Store::create(folder.path(), || None, &warn).unwrap();
        let first = begin(&store, "a", "1111111", None);
        begin(&store, "b", "1111111", Some(&first));
        assert_ne!(
            begin(&store, "a", "2222222", None).summary.digest,
            first.summary.digest
        );
        let findings = store.verify(None, None, None).unwrap();
        assert!(
            findings.runs == 2 && findings.problems.is_empty(),
            "{:?}",
            findings.problems
        );
    }
}
