//! What git said of a tick's commit.

use crate::model::error::Result;
use crate::model::ledger::tick::{GitFacts, Tick};
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::facts::PatchFacts;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::database::writer::Writer;

pub(super) fn read_patch_facts(row: &Row) -> Result<Option<PatchFacts>> {
    let (base, sha256) = (row.get("patch_base")?, row.get("patch_sha256")?);
    let Some(change) = row.get("change_id")? else {
        return Ok(None);
    };
    Ok(Some(PatchFacts {
        base,
        sha256,
        change,
        run_change: row.get("run_change_id")?,
        issue_change: row.get("issue_change_id")?,
    }))
}

impl Store {
    pub(super) fn git_facts(&self, tick: RowId) -> Result<Option<GitFacts>> {
        let sql = "SELECT tree, parents, subject, author, committed_at, branch, dirty, files_known,
                          patch_base, patch_sha256, change_id, run_change_id, issue_change_id
                   FROM git_facts WHERE tick_id = ?1";
        self.one(sql, [tick], |row| {
            Ok(GitFacts {
                tree: row.get("tree")?,
                parents: row.get("parents")?,
                subject: row.get("subject")?,
                author: row.get("author")?,
                committed_at: row.get("committed_at")?,
                branch: row.get("branch")?,
                dirty: row.get("dirty")?,
                files: if row.get("files_known")? {
                    Some(self.changed_files(tick)?)
                } else {
                    None
                },
                patch: read_patch_facts(row)?,
            })
        })
    }

    fn changed_files(&self, tick: RowId) -> Result<Vec<ChangedFile>> {
        let sql = "SELECT path, change, source, added, removed FROM changed_files WHERE tick_id = ?1 ORDER BY ordinal";
        self.all(sql, [tick], |row| {
            Ok(ChangedFile {
                path: row.get("path")?,
                change: row.get("change")?,
                source: row.get("source")?,
                added: row.get("added")?,
                removed: row.get("removed")?,
            })
        })
    }
}

impl Writer<'_> {
    pub(super) fn insert_git_facts(&self, tick: RowId, run: RowId, facts: &Tick) -> Result<()> {
        let Some(git) = &facts.git else { return Ok(()) };
        let patch = git.patch.as_ref();
        self.insert(
            "git_facts",
            &[
                ("tick_id", &tick),
                ("run", &run),
                ("clean_iteration", &facts.is_clean_iteration()),
                ("tree", &git.tree),
                ("parents", &git.parents),
                ("subject", &git.subject),
                ("author", &git.author),
                ("committed_at", &git.committed_at),
                ("branch", &git.branch),
                ("dirty", &git.dirty),
                ("files_known", &git.files.is_some()),
                ("patch_base", &patch.and_then(|patch| patch.base.as_ref())),
                ("patch_sha256", &patch.and_then(|patch| patch.sha256)),
                ("change_id", &patch.map(|patch| patch.change)),
                ("run_change_id", &patch.and_then(|patch| patch.run_change)),
                (
                    "issue_change_id",
                    &patch.and_then(|patch| patch.issue_change),
                ),
            ],
        )?;
        for (ordinal, file) in (0i64..).zip(git.files.iter().flatten()) {
            self.insert(
                "changed_files",
                &[
                    ("tick_id", &tick),
                    ("ordinal", &ordinal),
                    ("path", &file.path),
                    ("change", &file.change),
                    ("source", &file.source),
                    ("added", &file.added),
                    ("removed", &file.removed),
                ],
            )?;
        }
        Ok(())
    }
}
