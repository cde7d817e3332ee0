//! The queue of pruned files. They leave the disk only after the commit that marks them pruned.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::columns::Columns;
use super::errors::on_disk;
use super::lock::Writer;
use super::outputs;
use crate::model::error::Result;
use crate::model::time::Time;

impl Writer<'_> {
    /// Removes what this pass has queued, and what an earlier one could not. A failure is only a warning.
    pub(super) fn remove_queued_files(&self, now: Time) {
        if let Err(error) = self.try_to_remove_queued_files(now) {
            self.roll_back();
            (self.warn)(&format!("pruning failed, and will be tried again at the next pass: {error}"));
        }
    }

    fn try_to_remove_queued_files(&self, now: Time) -> Result<()> {
        let read = |row: &mut Columns| Ok((row.take()?, row.take()?, row.take()?, row.take()?));
        let queued: Vec<(i64, String, Vec<u8>, Vec<u8>)> = self.all(sql!("prune/queued_files"), [], read)?;
        if queued.is_empty() {
            return Ok(());
        }
        // If this transaction is lost, files that are gone are removed again, so it needs no sync of its own.
        self.connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        self.begin()?;
        let mut failure = None;
        for of_folder in queued.chunk_by(|a, b| (a.0, &a.2) == (b.0, &b.2)) {
            let (issue, key, runner_folder, _) = &of_folder[0];
            let is_own = runner_folder.is_empty();
            let folder = if is_own { self.own_folder(key) } else { outputs::path_from(runner_folder.clone()) };
            let is_safe = is_own || outputs::is_where_it_was(&folder);
            for (.., name) in of_folder {
                let file = OsStr::from_bytes(name);
                match if is_safe { outputs::remove(&folder, file) } else { Ok(()) } {
                    Ok(()) => drop(self.execute(sql!("prune/unqueue_file"), (issue, runner_folder, name))?),
                    Err(cause) => failure = Some(on_disk("remove", &folder.join(file))(cause)),
                }
            }
            if is_own {
                // It fails, as it should, unless the folder is empty.
                let _ = std::fs::remove_dir(&folder);
            }
        }
        failure.iter().try_for_each(|error| self.log_failure(now, error))?;
        self.commit()?;
        failure.map_or(Ok(()), Err)
    }
}
