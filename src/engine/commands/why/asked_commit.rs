//! Asking git about the commit or the line that `why` is given.

use std::path::Path;

use crate::engine::lineage;
use crate::engine::workspace::Workspace;
use crate::host::blame::{self, BlamedLine};
use crate::host::git::LARGEST_SOURCE_FILE;
use crate::host::git_diff::{Changes, PendingDiff};
use crate::host::paths;
use crate::host::repository::Repository;
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::ledger::tick::GitFacts;
use crate::model::patch::line_match::LineInFile;
use crate::model::patch::spelling;
use crate::model::text::short_commit;

pub struct AskedCommit {
    pub commit: CommitId,
    pub facts: GitFacts,
    pub message: String,
    /// The first parent as the commit names it. It is set even if a shallow clone lacks that
    /// parent.
    pub first_parent: Option<String>,
    /// What changed since that parent. None if git cannot tell.
    pub changes: Option<Changes>,
    /// The path of the asked line, if this is the oldest commit of a shallow clone. git blames that
    /// commit for every older line too.
    pub doubtful_path: Option<String>,
}

/// The line that is asked about, as it is in the commit that added it, or else in the worktree.
pub struct AskedLine {
    /// The file's path from the repository's root.
    pub path: String,
    pub text: LineInFile,
}

#[derive(Default)]
pub struct WhyQuestion {
    /// None for a line that is not committed yet.
    pub commit: Option<AskedCommit>,
    pub line: Option<AskedLine>,
    /// Set if git does not know the file. It is reported unless a tick turns out to have written
    /// the line.
    pub error_if_unmatched: Option<Error>,
}

impl WhyQuestion {
    pub fn read(workspace: &Workspace, typed: &str) -> Result<Self> {
        let repository = workspace.repository.as_ref().ok_or_else(|| {
            Error::input("`why` needs the git repository")
                .hint("run it inside one, or name one with -C")
        })?;
        let is_a_line =
            |(file, line): &(&str, &str)| !file.is_empty() && line.parse::<u64>().is_ok();
        let Some((file, number)) = typed.rsplit_once(':').filter(is_a_line) else {
            let commit = repository.git.resolve_commit(typed)?.ok_or_else(|| {
                Error::input(format!("the repository has no commit {typed}"))
                    .hint("name a commit, such as HEAD, or a line, such as src/main.rs:12")
            })?;
            return Ok(Self {
                commit: Some(AskedCommit::describe(workspace, repository, &commit, None)?),
                ..Self::default()
            });
        };
        let file = if repository.worktree.is_some() {
            workspace.directory.join(file)
        } else {
            file.into()
        };
        let blamed = blame::line(&repository.git, &file, number).map_err(|failure| {
            Error::from(failure)
                .at(typed)
                .hint("name a line of a file that git tracks, counting from 1")
        });
        let Ok(BlamedLine {
            commit: Some(commit),
            path,
            number,
        }) = blamed
        else {
            return Ok(Self {
                commit: None,
                line: AskedLine::in_the_worktree(repository, &file, number),
                error_if_unmatched: blamed.err(),
            });
        };
        let content = repository.git.file_at(&commit, &path).ok().flatten();
        Ok(Self {
            line: content.and_then(|content| AskedLine::new(&path, &content, number)),
            commit: Some(AskedCommit::describe(
                workspace,
                repository,
                &commit,
                Some(path),
            )?),
            error_if_unmatched: None,
        })
    }
}

impl AskedLine {
    fn new(path: &str, content: &[u8], number: usize) -> Option<Self> {
        // The stored patches spell bytes that are not UTF-8 in this way too.
        let text = LineInFile::new(&spelling::to_text(content), number)?;
        let path = path.to_owned();
        Some(Self { path, text })
    }

    fn in_the_worktree(repository: &Repository, file: &Path, number: &str) -> Option<Self> {
        let file = paths::resolve_folder_of(file);
        let path = file.strip_prefix(repository.worktree.as_ref()?).ok()?;
        let found = file.symlink_metadata().ok()?;
        let is_source = found.is_file() && found.len() <= LARGEST_SOURCE_FILE;
        let content = is_source.then(|| std::fs::read(&file).ok())??;
        Self::new(&path.to_string_lossy(), &content, number.parse().ok()?)
    }
}

impl AskedCommit {
    fn describe(
        workspace: &Workspace,
        repository: &Repository,
        commit: &str,
        path: Option<String>,
    ) -> Result<Self> {
        let pending = PendingDiff::of_commit(repository, commit);
        let object = repository.git.text(&["cat-file", "commit", commit])?;
        let (commit, facts, mut changes) = pending.commit(&workspace.warnings)?;
        let (headers, message) = object.split_once("\n\n").unwrap_or((&object, ""));
        let first_parent = headers
            .lines()
            .find_map(|line| line.strip_prefix("parent "));
        // git shows no changes for a merge, and takes the oldest commit of a shallow clone for a root.
        if first_parent.is_some_and(|parent| parent != facts.parents) {
            changes = lineage::changes_in_git(workspace, first_parent, &commit);
        }
        let is_cut_off = first_parent.is_some() && facts.parents.is_empty();
        if is_cut_off && (changes.is_none() || path.is_some()) {
            let consequence = if path.is_some() {
                "the line may be older"
            } else {
                "its changes cannot be compared with those of the runs"
            };
            let at = short_commit(&commit);
            workspace.warn(&format!(
                "this shallow clone ends at {at}, so {consequence}; `git fetch --unshallow` gets the rest"
            ));
        }
        Ok(Self {
            commit: CommitId::new(commit),
            facts,
            message: message.to_owned(),
            first_parent: first_parent.map(str::to_owned),
            changes,
            doubtful_path: path.filter(|_| is_cut_off),
        })
    }
}
