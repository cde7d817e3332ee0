//! Adding fetched evidence to a tick or a start that the store holds without it.

use super::archive::ArchiveMerge;
use crate::model::error::Result;
use crate::model::formats::archive::Entry;
use crate::model::formats::copies::{EvidenceOwner, EvidenceSlot, SeenCopy, ShardNews};
use crate::model::formats::remote::{EvidenceHeader, Shard};
use crate::model::gates::evidence::EvidenceState;
use crate::model::ledger::retention;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;
use crate::store::errors;
use crate::store::files::placing::FileSync;
use crate::store::files::staging::StagedFile;
use crate::store::ledger::evidence::EvidenceInserter;
use crate::store::ledger::starts::StartOutputInserter;
use crate::store::ledger::ticks::TickPlace;

impl Store {
    /// The months in which the issue's runs began or had a tick, in the form `2026-03`.
    pub fn months_of(&self, issue: &str) -> Result<Vec<String>> {
        let sql = "SELECT substr(r.started_at, 1, 7) FROM issues i JOIN runs r ON r.issue_id = i.id
                   WHERE i.key = ?1 AND r.started_at IS NOT NULL
                   UNION SELECT substr(t.recorded_at, 1, 7) FROM issues i JOIN ticks t ON t.issue_id = i.id
                   WHERE i.key = ?1 AND t.recorded_at IS NOT NULL";
        self.all(sql, [issue], |row| row.only())
    }

    /// The tick or start that `header` names, if the store has it.
    pub fn evidence_slot(&self, header: &EvidenceHeader) -> Result<Option<EvidenceSlot>> {
        let Some(run) = self.run_by_uid(&header.uid)? else {
            return Ok(None);
        };
        let tick = self.tick_at(&run, header.position)?;
        let stamp = tick
            .as_ref()
            .map_or(&run.head.started_at, |tick| &tick.facts.recorded_at)
            .clone();
        let (is_kept, owner) = match (tick, self.start_at(&run, header.position)?) {
            (Some(tick), _) if tick.facts.digest == header.digest => (
                tick.evidence != EvidenceState::Pruned,
                EvidenceOwner::Tick(Box::new(tick)),
            ),
            (_, Some(start)) if start.record.sha256() == header.digest => (
                self.start_output(&run, &start)?.is_some(),
                EvidenceOwner::Start(start),
            ),
            _ => return Ok(None),
        };
        Ok(Some(EvidenceSlot {
            header: header.clone(),
            run,
            owner,
            stamp,
            is_kept,
        }))
    }
}

impl Writer<'_> {
    /// Stores evidence that has been checked, either completely or not at all, and remembers the
    /// remote's `copy` of it. Returns whether the store gained anything.
    ///
    /// Each of `files` comes with its index among the tick's files.
    pub fn join_evidence(
        self,
        (remote, shard, copy): (&str, &Shard, &SeenCopy),
        files: Vec<(usize, StagedFile)>,
        next_entry: &mut dyn FnMut() -> Result<Option<Entry>>,
    ) -> Result<bool> {
        self.sweep_or_warn();
        // The slot is read again, now that nobody else can write.
        let header = EvidenceHeader::new(copy.uid.clone(), copy.position, copy.digest);
        let Some(EvidenceSlot {
            run,
            owner,
            is_kept,
            ..
        }) = self.evidence_slot(&header)?
        else {
            return Ok(false);
        };
        let has_gained = if is_kept {
            // A file that was withheld at first comes with a later copy.
            match &owner {
                EvidenceOwner::Tick(tick) => self.join_files(&run, tick, files)?,
                EvidenceOwner::Start(_) => false,
            }
        } else {
            let opened = match &owner {
                EvidenceOwner::Tick(tick) => Some(self.reopen_tick(&run, tick)?),
                EvidenceOwner::Start(start) => self.reopen_start(&run, start.position)?,
            };
            let Some(mut merge) = opened else {
                return Ok(false);
            };
            while let Some(mut entry) = next_entry()? {
                merge.add(&self, &mut entry)?;
            }
            merge.close_tick(&self)?;
            if let EvidenceOwner::Tick(tick) = &owner {
                self.join_files(&run, tick, files)?;
            }
            true
        };
        if has_gained {
            self.note_source(&copy.uid, remote)?;
        }
        self.insert_news(
            remote,
            &ShardNews {
                copies: vec![copy.clone()],
                ..ShardNews::of(shard, None)
            },
        )?;
        self.commit()?;
        self.sweep_or_warn();
        Ok(has_gained)
    }

    fn reopen_tick(&self, run: &Run, tick: &StoredTick) -> Result<ArchiveMerge> {
        let is_last_iteration = tick.facts.iteration == Some(run.summary.last_iteration);
        let state = if is_last_iteration {
            TickPlace::kept_state(run, &tick.facts)
        } else {
            EvidenceState::Kept
        };
        let row = tick
            .row
            .ok_or_else(|| errors::unreadable("a tick is missing"))?;
        self.update("ticks", row, &[("evidence", &state)])?;
        Ok(ArchiveMerge::taking_evidence(
            Some(EvidenceInserter::of(row)),
            None,
        ))
    }

    /// Stores those of `files` that the tick lacks here, and returns whether there were any.
    fn join_files(
        &self,
        run: &Run,
        tick: &StoredTick,
        mut files: Vec<(usize, StagedFile)>,
    ) -> Result<bool> {
        let places = self.file_places(&run.head.issue, tick)?;
        files.retain(|(ordinal, _)| places.get(*ordinal).is_some_and(|place| !place.kept));
        if files.is_empty() {
            return Ok(false);
        }
        let bytes: i64 = files.iter().map(|(_, file)| file.facts.bytes).sum();
        let sql = "UPDATE ticks SET evidence_bytes = evidence_bytes + ?2 WHERE id = ?1";
        self.execute(sql, (tick.row, bytes))?;
        self.add_to_total(bytes)?;
        for (ordinal, file) in &files {
            let sql = "UPDATE files SET kept = 1, folder_id = NULL, local_name = NULL WHERE tick_id = ?1 AND ordinal = ?2";
            self.execute(sql, (tick.row, *ordinal as i64))?;
            // The file that was pruned may still be waiting to be removed.
            let sql = "DELETE FROM pending_removals
                       WHERE issue_id = (SELECT issue_id FROM ticks WHERE id = ?1) AND length(folder) = 0 AND name = ?2";
            self.execute(
                sql,
                (
                    tick.row,
                    retention::file_name(tick.number, &file.facts.name).as_bytes(),
                ),
            )?;
        }
        let mut files: Vec<_> = files.into_iter().map(|(_, file)| file).collect();
        self.place_files(&run.head.issue, tick.number, &mut files)?
            .map_or(Ok(()), FileSync::finish)?;
        Ok(true)
    }

    /// Prepares a start to take its output again. Returns None if the tick with which that output
    /// is pruned has been pruned already, because nothing would ever prune it again.
    fn reopen_start(&self, run: &Run, position: i64) -> Result<Option<ArchiveMerge>> {
        let is_pruned = self
            .tick_at(run, position.max(1))?
            .is_some_and(|tick| tick.evidence == EvidenceState::Pruned);
        let Some(row) = run.row.filter(|_| !is_pruned) else {
            return Ok(None);
        };
        self.execute(
            "UPDATE starts SET evidence_bytes = 0 WHERE run = ?1 AND position = ?2",
            (row, position),
        )?;
        Ok(Some(ArchiveMerge::taking_evidence(
            None,
            Some(StartOutputInserter::of(row, position)),
        )))
    }
}
