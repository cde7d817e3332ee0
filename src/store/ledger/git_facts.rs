//! What git said of a tick's commit.

use crate::model::error::Result;
use crate::model::ledger::tick::{ChangedFile, GitFacts, Tick};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;

impl Store {
    pub(super) fn git_facts(&self, tick: RowId) -> Result<Option<GitFacts>> {
        let sql = "SELECT tree, parents, subject, author, committed_at, branch, dirty, files_known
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
                files: if row.get("files_known")? { Some(self.changed_files(tick)?) } else { None },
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
