//! Removing what interrupted loops left in the folder `live`.

use crate::model::error::Result;
use crate::store::database::connection::Store;
use crate::store::disk::FileTotals;
use crate::store::errors::on_disk;
use crate::store::files::loops::LoopFiles;
use crate::store::ledger::issues::Issue;

impl Store {
    /// Removes the files of dead loops, and returns the number and size of the logs among them.
    ///
    /// A dead loop keeps its note, and so stays listed, for as long as its run can go on. The
    /// exception is a loop that died at or before `older_than`.
    pub(super) fn prune_dead_loops(
        &self,
        issue: Option<&Issue>,
        older_than: Option<&str>,
        dry_run: bool,
    ) -> Result<FileTotals> {
        let mut removed = FileTotals::default();
        for files in LoopFiles::all(&self.folder)? {
            let note = files.note();
            if issue.is_some_and(|issue| {
                note.as_ref()
                    .is_none_or(|note| !note.issue.eq_ignore_ascii_case(&issue.key))
            }) {
                continue;
            }
            let is_obsolete = match note {
                Some(note) if older_than.is_some_and(|limit| *note.since <= *limit) => true,
                Some(note) => self
                    .run_by_uid(&note.uid)?
                    .is_none_or(|run| run.has_ended()),
                None => true,
            };
            if is_obsolete || older_than.is_none() {
                let failed = on_disk("remove a loop's files from", &self.folder);
                let log = files.remove_if_dead(is_obsolete, dry_run).map_err(failed)?;
                removed.files += log.files;
                removed.bytes += log.bytes;
            }
        }
        Ok(removed)
    }
}
