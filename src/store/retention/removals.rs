//! The queue of pruned files. They leave the disk only after the commit that marks them pruned.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::model::error::Result;
use crate::model::row_id::RowId;
use crate::model::time::Time;
use crate::store::database::writer::Writer;
use crate::store::disk::FileTotals;
use crate::store::errors::on_disk;
use crate::store::files::outputs;

struct QueuedFile {
    issue: RowId,
    /// The path of the runner's folder. It is empty if the file is in the store's own folder.
    runner_folder: Vec<u8>,
    name: Vec<u8>,
    folder: PathBuf,
}

impl QueuedFile {
    fn path(&self) -> PathBuf {
        self.folder.join(OsStr::from_bytes(&self.name))
    }
}

impl Writer<'_> {
    /// Removes what this pass has queued, and what an earlier one could not. A failure is only a warning.
    pub(in crate::store) fn remove_queued_files(&self, now: Time) {
        if let Err(error) = self.try_to_remove_queued_files(now) {
            self.roll_back();
            (self.warn)(&format!(
                "pruning failed, and will be tried again at the next pass: {error}"
            ));
        }
    }

    /// The number and size of the files that are still to be removed.
    pub(super) fn queued_size(&self) -> Result<FileTotals> {
        let queued = self.queued()?;
        let bytes = queued
            .iter()
            .map(|file| outputs::size_of_entry(&file.path()))
            .sum();
        Ok(FileTotals {
            files: queued.len() as i64,
            bytes,
        })
    }

    fn queued(&self) -> Result<Vec<QueuedFile>> {
        let sql = "SELECT i.key, folder, issue_id, name FROM pending_removals CROSS JOIN issues i ON i.id = issue_id";
        self.all(sql, [], |row| {
            let (key, runner_folder): (String, Vec<u8>) = (row.get("key")?, row.get("folder")?);
            let folder = if runner_folder.is_empty() {
                self.own_folder(&key)
            } else {
                outputs::path_from(runner_folder.clone())
            };
            Ok(QueuedFile {
                issue: row.get("issue_id")?,
                name: row.get("name")?,
                runner_folder,
                folder,
            })
        })
    }

    fn try_to_remove_queued_files(&self, now: Time) -> Result<()> {
        let queued = self.queued()?;
        if queued.is_empty() {
            return Ok(());
        }
        // This transaction needs no sync. If it is lost, the next pass only tries to remove files
        // that are already gone.
        self.connection
            .execute_batch("PRAGMA synchronous = NORMAL")?;
        self.begin()?;
        tracing::debug!(files = queued.len(), "removing pruned files");
        let unqueue =
            "DELETE FROM pending_removals WHERE issue_id = ?1 AND folder = ?2 AND name = ?3";
        let mut failure = None;
        for of_folder in queued.chunk_by(|a, b| a.folder == b.folder) {
            let (folder, is_own) = (&of_folder[0].folder, of_folder[0].runner_folder.is_empty());
            let is_safe = is_own || outputs::is_where_it_was(folder);
            for file @ QueuedFile {
                issue,
                runner_folder,
                name,
                ..
            } in of_folder
            {
                let removed = if is_safe {
                    outputs::remove(folder, OsStr::from_bytes(name))
                } else {
                    Ok(())
                };
                match removed {
                    Ok(()) => {
                        self.execute(unqueue, (issue, runner_folder, name))?;
                    }
                    Err(cause) => failure = Some(on_disk("remove", &file.path())(cause)),
                }
            }
            if is_own {
                // It fails, as it should, unless the folder is empty.
                let _ = std::fs::remove_dir(folder);
            }
        }
        if let Some(error) = &failure {
            self.log_failure(now, error)?;
        }
        self.commit()?;
        failure.map_or(Ok(()), Err)
    }
}
