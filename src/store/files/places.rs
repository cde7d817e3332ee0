//! The rows that say which files a tick has, and in which folder each lies.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::outputs::path_from;
use super::staging::{StagedContent, StagedFile};
use crate::model::error::Result;
use crate::model::ledger::tick::{FilePlace, StoredTick, TickFile};
use crate::model::ledger::{issue, retention};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;
use crate::store::ledger::issues::Issue;

impl Store {
    pub(in crate::store) fn own_folder(&self, issue: &str) -> PathBuf {
        self.folder.join("outputs").join(issue::folder_name(issue))
    }

    /// The runners' folders of an issue, the most recently registered first.
    pub fn runner_folders(&self, issue: &Issue) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path FROM output_folders WHERE issue_id = ?1 ORDER BY id DESC";
        self.all(sql, [issue.row], |row| row.only().map(path_from))
    }

    pub fn folder_owner(&self, folder: &Path) -> Result<Option<Issue>> {
        let owner = self.value(
            "SELECT issue_id FROM output_folders WHERE path = ?1",
            [folder.as_os_str().as_bytes()],
        )?;
        owner.map(|row| self.issue_at(row)).transpose()
    }

    /// Where each of the tick's files is, in the order in which the tick lists them.
    pub fn file_places(&self, issue: &str, tick: &StoredTick) -> Result<Vec<FilePlace>> {
        let sql = "SELECT o.path AS folder, f.local_name, f.name, f.kept
                   FROM files f LEFT JOIN output_folders o ON o.id = f.folder_id
                   WHERE f.tick_id = ?1 ORDER BY f.ordinal";
        self.all(sql, [tick.row], |row| {
            let path = match (row.get("folder")?, row.get("local_name")?) {
                (Some(folder), Some(name)) => path_from(folder).join(path_from(name)),
                _ => self.own_folder(issue).join(retention::file_name(
                    tick.number,
                    &row.get::<String>("name")?,
                )),
            };
            Ok(FilePlace {
                path,
                kept: row.get("kept")?,
            })
        })
    }
}

impl Writer<'_> {
    /// Inserts the rows of a new tick's files, and registers the runner's folder.
    pub(in crate::store) fn insert_staged_files(
        &self,
        issue: &Issue,
        tick: RowId,
        files: &[StagedFile],
        runner_folder: Option<&Path>,
    ) -> Result<()> {
        let path = runner_folder.map(|path| path.as_os_str().as_bytes());
        let register = "INSERT INTO output_folders (issue_id, path) VALUES (?1, ?2)
                        ON CONFLICT (path) DO UPDATE SET issue_id = issue_id RETURNING id";
        let folder = match path {
            Some(path) => self.value(register, (issue.row, path))?,
            None => None,
        };
        for (ordinal, file) in (0..).zip(files) {
            let name = if let StagedContent::InPlace(name) = &file.content {
                Some(name.as_bytes())
            } else {
                None
            };
            if let Some(path_and_name) = path.zip(name) {
                // A forgotten issue's folder may be used again, with removals still queued for these names.
                self.execute(
                    "DELETE FROM pending_removals WHERE folder = ?1 AND name = ?2",
                    path_and_name,
                )?;
            }
            self.insert_file(
                (tick, ordinal),
                &file.facts,
                !matches!(file.content, StagedContent::GivenUp),
                folder.zip(name),
            )?;
        }
        Ok(())
    }

    /// Inserts the row of one file. If the file is in a runner's folder, `in_folder` has that
    /// folder's row and the file's name there.
    pub(in crate::store) fn insert_file(
        &self,
        (tick, ordinal): (RowId, i64),
        file: &TickFile,
        kept: bool,
        in_folder: Option<(RowId, &[u8])>,
    ) -> Result<()> {
        let (folder, local_name) = in_folder.unzip();
        self.insert(
            "files",
            &[
                ("tick_id", &tick),
                ("ordinal", &ordinal),
                ("name", &file.name),
                ("bytes", &file.bytes),
                ("sha256", &file.sha256),
                ("kept", &kept),
                ("folder_id", &folder),
                ("local_name", &local_name),
            ],
        )?;
        Ok(())
    }
}
