//! What a push reads from the store.

use std::fs::File;

use super::dump::WithEvidence;
use crate::model::error::Result;
use crate::model::formats::archive::{Entry, FORMAT};
use crate::model::formats::copies::{EvidenceOwner, EvidenceSlot, ShardNews};
use crate::model::formats::remote::{EvidenceHeader, RemotePlace};
use crate::model::ledger::run::{AbsentRun, Run};
use crate::store::database::connection::Store;
use crate::store::files::outputs;
use crate::store::ledger::issues::Issue;

/// The condition that run `r` has changed since the marks of the remote ?1. The marks are the row
/// ids up to which everything has been pushed.
const IS_PAST_THE_MARKS: &str = "r.id IN (
    SELECT id FROM runs WHERE id > coalesce((SELECT last_run FROM push_marks WHERE remote = ?1), 0)
    UNION SELECT run FROM ticks WHERE id > coalesce((SELECT last_tick FROM push_marks WHERE remote = ?1), 0))";
/// The condition that the remote ?1 was never seen to have run `r` as it is now.
const IS_UNSENT: &str = "NOT EXISTS (
    SELECT 1 FROM remote_copies c
    WHERE c.uid = r.uid AND c.digest = r.digest AND +c.remote = ?1 AND c.shard LIKE 'ledger/%')";

impl Store {
    pub fn count_runs(&self, only: Option<&Issue>) -> Result<u64> {
        let count: Option<i64> = match only {
            Some(issue) => {
                self.value("SELECT count(*) FROM runs WHERE issue_id = ?1", [issue.row])?
            }
            None => self.value("SELECT count(*) FROM runs", [])?,
        };
        Ok(count.unwrap_or(0).unsigned_abs())
    }

    /// Visits the issue and uid of each run that the remote was never seen to have as it is now,
    /// oldest first.
    pub fn each_unsent_run(
        &self,
        remote: &str,
        only: Option<&Issue>,
        mut visit: impl FnMut(&str, String),
    ) -> Result<()> {
        let is_wanted = if only.is_some() {
            "r.issue_id = ?2".to_owned()
        } else {
            format!("?2 IS NULL AND {IS_PAST_THE_MARKS}")
        };
        let sql = format!(
            "SELECT i.key, r.uid FROM runs r CROSS JOIN issues i ON i.id = r.issue_id
             WHERE {is_wanted} AND {IS_UNSENT} ORDER BY r.began_order"
        );
        self.each(&sql, (remote, only.map(|issue| issue.row)), |row| {
            visit(&row.get::<String>("key")?, row.get("uid")?);
            Ok(())
        })
    }

    /// Saves what a push of every issue has learnt, and moves the marks up to the first run that is still unsent.
    pub fn save_news_and_marks(&self, remote: &str, shards: &[ShardNews]) -> Result<()> {
        let writer = self.lock()?;
        shards
            .iter()
            .try_for_each(|news| writer.insert_news(remote, news))?;
        let sql = format!(
            "INSERT OR REPLACE INTO push_marks (remote, last_run, last_tick)
             SELECT ?1,
                    coalesce((SELECT r.id - 1 FROM runs r WHERE {IS_PAST_THE_MARKS} AND {IS_UNSENT} ORDER BY r.id LIMIT 1),
                             (SELECT max(id) FROM runs), 0),
                    coalesce((SELECT max(id) FROM ticks), 0)"
        );
        writer.execute(&sql, [remote])?;
        writer.commit()
    }

    pub fn each_kept_evidence(
        &self,
        only: Option<&Issue>,
        mut visit: impl FnMut(RemotePlace, EvidenceHeader),
    ) -> Result<()> {
        self.each(
            sql!("exchange/kept_evidence"),
            [only.map(|issue| issue.row)],
            |row| {
                let header =
                    EvidenceHeader::new(row.get("uid")?, row.get("position")?, row.get("digest")?);
                let (issue, stamp): (String, _) = (row.get("key")?, row.text("stamp")?);
                if let Some(place) =
                    stamp.and_then(|stamp| RemotePlace::of_evidence(&issue, &header, stamp))
                {
                    visit(place, header);
                }
                Ok(())
            },
        )
    }

    /// Writes an archive of one run, without evidence.
    ///
    /// If the previous run is absent here, or this run `follows_a_gap` on the remote, the archive
    /// has a note in that run's place. The note reveals nothing that this run's head does not.
    pub fn dump_for_sharing(
        &self,
        run: &Run,
        follows_a_gap: bool,
        write: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let head = &run.head;
        let last_tick = self
            .value("SELECT max(tick) FROM ticks WHERE run = ?1", [run.row])?
            .unwrap_or(0);
        write(Entry::SchemaVersion(FORMAT.to_owned()))?;
        write(Entry::Issue {
            key: head.issue.clone(),
            last_tick,
        })?;
        let sql =
            "SELECT EXISTS (SELECT 1 FROM runs r JOIN absent_runs a ON a.issue_id = r.issue_id
                                  WHERE r.id = ?1 AND a.uid = ?2 AND a.digest = ?3)";
        if let Some(note) = AbsentRun::unshared_before(head)
            && (follows_a_gap || self.value(sql, (run.row, &note.uid, note.digest))? == Some(true))
        {
            write(Entry::Absent(note))?;
        }
        self.dump_run(run, WithEvidence::No, write)?;
        write(Entry::End {
            runs: 1,
            ticks: run.summary.tick_count,
        })
    }

    /// Writes the evidence of `slot` as the lines of an archive.
    pub fn dump_evidence(
        &self,
        slot: &EvidenceSlot,
        write: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        match &slot.owner {
            EvidenceOwner::Tick(tick) => self.dump_tick_evidence(tick, write),
            EvidenceOwner::Start(start) => {
                let output = self.start_output(&slot.run, start)?.unwrap_or_default();
                output
                    .into_iter()
                    .try_for_each(|parts| write(Entry::StartOutput(parts)))
            }
        }
    }

    /// Visits each wanted file of the tick that is in the store's own folder, with its index among
    /// the tick's files and its size. Files in a runner's folder were never redacted, so they are
    /// left out.
    pub fn each_own_file(
        &self,
        slot: &EvidenceSlot,
        is_wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, File, u64) -> Result<()>,
    ) -> Result<()> {
        let (EvidenceOwner::Tick(tick), issue) = (&slot.owner, &slot.run.head.issue) else {
            return Ok(());
        };
        let folder = self.own_folder(issue);
        for (ordinal, (file, place)) in tick
            .facts
            .files
            .iter()
            .zip(self.file_places(issue, tick)?)
            .enumerate()
        {
            if !is_wanted(ordinal) || !place.kept || place.path.parent() != Some(&folder) {
                continue;
            }
            let is_intact =
                outputs::measure(&place.path).is_ok_and(|found| found == (file.bytes, file.sha256));
            match is_intact.then(|| File::open(&place.path)) {
                Some(Ok(content)) => visit(ordinal, content, file.bytes.unsigned_abs())?,
                _ => (self.warn)(&format!(
                    "{} is gone or was changed, so it is not pushed",
                    place.path.display()
                )),
            }
        }
        Ok(())
    }
}
