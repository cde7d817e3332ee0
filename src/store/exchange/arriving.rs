//! Merging a remote's copy of a run, in the same way as a run from an archive. The store also
//! remembers how the copy compares with its own.

use super::merger::Merger;
use crate::model::error::Result;
use crate::model::formats::archive::Entry;
use crate::model::formats::copies::{CopyState, RunCopy, SeenCopy, ShardNews};
use crate::model::formats::remote::Shard;
use crate::model::ledger::run::{AbsentRun, Run};
use crate::store::database::writer::Writer;

pub struct ArrivingCopy<'a> {
    pub remote: &'a str,
    pub shard: &'a Shard,
    pub path: &'a str,
    pub object: &'a str,
    pub copy: &'a RunCopy,
    /// Whether to merge the copy even if its run was forgotten in this store.
    pub revives: bool,
}

pub struct CopyOutcome {
    pub seen: SeenCopy,
    pub has_grown: bool,
}

impl Merger<'_> {
    /// Merges one copy. The entry for its issue must have been added, and `entries` must have been
    /// checked.
    pub fn add_copy(
        mut self,
        arriving: &ArrivingCopy,
        entries: &mut [Entry],
    ) -> Result<(Self, CopyOutcome)> {
        self = self.release_lock_between_batches()?;
        let head = &arriving.copy.head;
        let mut state = self.writer.state_of_arriving(arriving)?;
        let imported_before = self.merged.imported;
        if state == CopyState::Ahead {
            // The source is noted before any of the run can be committed, so that no push mistakes
            // the run for this store's own.
            self.writer.note_source(&head.uid, arriving.remote)?;
            self = entries.iter_mut().try_fold(self, Self::add_entry)?;
            self.close_run()?;
            // Another writer may have added to the run meanwhile.
            state = self.writer.state_of_arriving(arriving)?;
        }
        let seen = arriving.copy.seen_at(arriving.path, arriving.object, state);
        self.writer
            .insert_copy(arriving.remote, arriving.shard, &seen)?;
        self.writer
            .note_links_to_untaken_copies(arriving.copy, state)?;
        let has_grown = self.merged.imported > imported_before;
        Ok((self, CopyOutcome { seen, has_grown }))
    }

    /// Finds the shard's runs whose previous run the remote lacks, and leaves a note for each
    /// missing run. Returns the runs that follow such a gap.
    pub fn note_gaps(&self, remote: &str, shard: &Shard, path_start: &str) -> Result<Vec<Run>> {
        let (writer, mut followers) = (&self.writer, Vec::new());
        for row in writer.all(
            sql!("exchange/runs_after_a_gap"),
            (remote, shard.as_str(), path_start),
            |it| it.only(),
        )? {
            let run = writer.run_at(row)?;
            if let Some(note) = AbsentRun::unshared_before(&run.head) {
                writer.note_absence(writer.ensure_issue(&run.head.issue)?.row, &note)?;
            }
            followers.push(run);
        }
        Ok(followers)
    }

    pub fn save_news(self, remote: &str, news: &ShardNews) -> Result<Self> {
        self.writer.insert_news(remote, news)?;
        self.release_lock_between_batches()
    }
}

impl Writer<'_> {
    fn state_of_arriving(
        &self,
        ArrivingCopy { copy, revives, .. }: &ArrivingCopy,
    ) -> Result<CopyState> {
        if let Some(ours) = self.run_by_uid(&copy.head.uid)? {
            return self.state_of_copy(copy, &ours);
        }
        let sql = "SELECT EXISTS (SELECT 1 FROM issues i JOIN absent_runs a ON a.issue_id = i.id
                                  WHERE i.key = ?1 AND a.uid = ?2 AND a.reason = 'forgotten')";
        let is_declined =
            !revives && self.value(sql, (&copy.head.issue, &copy.head.uid))? == Some(true);
        Ok(if is_declined {
            CopyState::Declined
        } else {
            CopyState::Ahead
        })
    }

    /// Leaves the notes that keep the chain of runs unbroken where a run follows a copy that the
    /// store has not taken. The two may arrive in either order.
    fn note_links_to_untaken_copies(&self, copy: &RunCopy, state: CopyState) -> Result<()> {
        let head = &copy.head;
        let mut followers: Vec<String> =
            head.previous_uid.iter().map(|_| head.uid.clone()).collect();
        if state != CopyState::Held || copy.tick_count() == 0 {
            let sql = "SELECT r.uid FROM issues i JOIN runs r ON r.issue_id = i.id
                       WHERE i.key = ?1 AND r.previous_uid = ?2";
            followers.extend(self.all(sql, (&head.issue, &head.uid), |row| row.only())?);
        }
        followers.iter().try_for_each(|uid| {
            self.execute(sql!("exchange/note_untaken_copy"), [uid])
                .map(drop)
        })
    }
}
