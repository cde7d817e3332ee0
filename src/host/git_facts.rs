//! A tick's git facts. In the usual case they take two calls, side by side. What git cannot tell stays unknown.

use std::cell::RefCell;
use std::collections::HashMap;

use super::git::{GitFailure, RunningGit, is_object_id};
use super::git_status::{PendingStatus, WorktreeStatus};
use super::paths::OwnFiles;
use super::repository::Repository;
use crate::model::error::{Error, Result};
use crate::model::ledger::tick::{Change, ChangedFile, GitFacts};
use crate::model::signals::Worktree;
use crate::model::text;
use crate::model::time;
use crate::model::warnings::Warn;

const DIFF: [&str; 8] = ["diff-tree", "-r", "-z", "-M", "--raw", "--numstat", "--no-ext-diff", "--no-textconv"];
const HEADER: &str = "--format=%H%x00%T%x00%P%x00%an <%ae>%x00%ct%x00%s";
const HEADER_FIELDS: usize = 6;

pub struct PendingInspection<'a> {
    repository: &'a Repository,
    /// Whether the user named the commit.
    named: bool,
    commit: RunningGit,
    status: Option<PendingStatus>,
}

/// A commit and the worktree around it, at one moment. Its text is not yet redacted.
pub struct InspectedCommit<'a> {
    repository: &'a Repository,
    pub commit: String,
    /// With the files changed since the first parent.
    facts: GitFacts,
    status: Option<WorktreeStatus>,
    /// Answers about other commits, kept so that they can be fetched before the store is locked.
    ancestry: RefCell<HashMap<String, Option<bool>>>,
    diffs: RefCell<HashMap<String, Option<Vec<ChangedFile>>>>,
    warn: Warn,
}

impl<'a> InspectedCommit<'a> {
    pub fn start(repository: &'a Repository, revision: Option<&str>) -> Result<PendingInspection<'a>> {
        let git = &repository.git;
        let status = repository.worktree.is_some().then(|| WorktreeStatus::start(git));
        let hint = "with --no-git, a commit id is stored as reported";
        let named = revision.map(|revision| git.named_commit(revision));
        let commit = named.transpose().map_err(|error| error.hint(hint))?.unwrap_or("HEAD".to_owned());
        let args = [&DIFF[..], &["--root", "--always", "--encoding=UTF-8", HEADER, &commit, "--"]].concat();
        Ok(PendingInspection { repository, named: revision.is_some(), commit: git.start(&args), status })
    }

    /// The facts, with the files changed since `previous`, or with none since the commit's first parent.
    pub fn facts(&self, previous: Option<&str>) -> GitFacts {
        let first_parent = self.parents().next();
        let files = match previous.or(first_parent) {
            Some(base) if base == self.commit => Some(Vec::new()),
            // git shows no changes for a merge unless it is told against which parent.
            Some(base) if Some(base) != first_parent || self.parents().count() > 1 => self.files_since(base),
            _ => self.facts.files.clone(),
        };
        GitFacts { files, ..self.facts.clone() }
    }

    /// `gates_ran_here` says that the verdict is this worktree's, whichever commit was named.
    pub fn worktree(&self, own_files: &OwnFiles, gates_ran_here: bool) -> Worktree {
        let (Some(status), Some(root)) = (&self.status, &self.repository.worktree) else { return Worktree::default() };
        let mut modified = Vec::new();
        match status.head.as_deref() {
            Some(head) if head == self.commit => {}
            Some(head) if gates_ran_here => {
                modified.extend(self.files_since(head).into_iter().flatten().map(|f| f.path))
            }
            _ => return Worktree::default(),
        }
        let is_own = own_files.matcher(root);
        let paths =
            |tracked: bool| status.entries.iter().filter(move |e| e.tracked == tracked).map(|e| e.path.as_path());
        modified.extend(paths(true).map(|path| path.to_string_lossy().into_owned()));
        let untracked = paths(false).filter(|path| !is_own(path)).map(|path| path.to_string_lossy().into_owned());
        Worktree { modified, untracked: untracked.collect() }
    }

    /// Whether the commit is `other` or descends from it; none if git cannot tell.
    pub fn descends_from(&self, other: &str) -> Option<bool> {
        if other == self.commit || self.parents().any(|parent| parent == other) {
            return Some(true);
        }
        *self.ancestry.borrow_mut().entry(other.to_owned()).or_insert_with(|| {
            self.ask_ancestry(other).unwrap_or_else(|failure| self.unknown("the commit's ancestry", &failure))
        })
    }

    fn parents(&self) -> impl Iterator<Item = &str> {
        self.facts.parents.split_whitespace()
    }

    fn ask_ancestry(&self, other: &str) -> Result<Option<bool>, GitFailure> {
        let git = &self.repository.git;
        if !is_object_id(other) {
            return Ok(None);
        }
        match git.text(&["merge-base", other, &self.commit]) {
            Ok(base) => return Ok(Some(base.starts_with(&other.to_ascii_lowercase()))),
            Err(failure) if failure.code != Some(1) && git.resolve_commit(other)?.is_some() => return Err(failure),
            Err(_) => {}
        }
        // It is gone or unrelated. That settles it, unless the history that is there has been cut short.
        let boundary = self.repository.shallow_boundary();
        let is_cut = !boundary.is_empty()
            && git
                .text(&["rev-list", "--max-parents=0", &self.commit])?
                .lines()
                .any(|id| boundary.iter().any(|b| b == id));
        Ok((!is_cut).then_some(false))
    }

    fn files_since(&self, base: &str) -> Option<Vec<ChangedFile>> {
        let ask = || {
            if !is_object_id(base) {
                return None;
            }
            match self.repository.git.output(&[&DIFF[..], &[base, &self.commit, "--"]].concat()) {
                Ok(diff) => changed_files(diff.split(|&byte| byte == 0)),
                Err(failure) => self.unknown(&format!("what changed since {}", text::short_commit(base)), &failure),
            }
        };
        self.diffs.borrow_mut().entry(base.to_owned()).or_insert_with(ask).clone()
    }

    fn unknown<T>(&self, what: &str, failure: &GitFailure) -> Option<T> {
        (self.warn)(&format!("git cannot tell {what}: {}", failure.message));
        None
    }
}

impl<'a> PendingInspection<'a> {
    /// None if there is no commit yet, or git cannot say which it is.
    pub fn finish(self, warn: &Warn) -> Result<Option<InspectedCommit<'a>>> {
        let (repository, git) = (self.repository, &self.repository.git);
        let (described, status) = (self.commit.finish(), self.status.map(PendingStatus::finish).transpose());
        let unexpected = || GitFailure { code: None, message: "git's answer was not understood".to_owned() };
        let (commit, mut facts) = match described.and_then(|output| read_commit(&output).ok_or_else(unexpected)) {
            Ok(described) => described,
            Err(failure) if self.named => return Err(Error::input(format!("--commit: {}", failure.message))),
            Err(failure) => {
                let is_unborn = status.is_ok() && matches!(git.resolve_commit("HEAD"), Ok(None));
                if !is_unborn {
                    warn(&format!("recording no commit: {}", failure.message));
                }
                return Ok(None);
            }
        };
        let status = status.unwrap_or_else(|failure| {
            warn(&format!("git cannot tell whether the worktree is clean: {}", failure.message));
            None
        });
        facts.branch = match &status {
            Some(status) => status.branch.clone(),
            None => git.text(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok(),
        };
        let of_this_commit = status.as_ref().filter(|status| status.head.as_ref() == Some(&commit));
        facts.dirty = of_this_commit.map(|status| status.entries.iter().any(|entry| entry.tracked));
        if facts.parents.is_empty() && repository.shallow_boundary().contains(&commit) {
            // A shallow clone shows its oldest commit as a root that added every file.
            let object = git.text(&["cat-file", "commit", &commit]).unwrap_or_default();
            let headers = object.lines().take_while(|line| !line.is_empty());
            facts.parents = headers.filter_map(|line| line.strip_prefix("parent ")).collect::<Vec<_>>().join(" ");
            facts.files = facts.files.filter(|_| facts.parents.is_empty() && !object.is_empty());
        }
        let (ancestry, diffs) = Default::default();
        Ok(Some(InspectedCommit { repository, commit, facts, status, ancestry, diffs, warn: warn.clone() }))
    }
}

fn read_commit(output: &[u8]) -> Option<(String, GitFacts)> {
    let mut fields = output.split(|&byte| byte == 0);
    let header: Vec<String> = fields.by_ref().take(HEADER_FIELDS).map(|f| String::from_utf8_lossy(f).into()).collect();
    let [commit, tree, parents, author, seconds, subject] = <[String; HEADER_FIELDS]>::try_from(header).ok()?;
    let committed_at = seconds.parse().ok().and_then(|seconds| time::Time::from_timestamp(seconds, 0)).map(time::stamp);
    let files = changed_files(fields);
    let facts = GitFacts { tree, parents, subject, author, committed_at, branch: None, dirty: None, files };
    (is_object_id(&commit) && is_object_id(&facts.tree)).then_some((commit, facts))
}

/// Reads `--raw --numstat -z`: the changes first, then their line counts in the same order.
fn changed_files<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<Vec<ChangedFile>> {
    let mut fields = fields.map(|field| String::from_utf8_lossy(field).into_owned()).peekable();
    let mut files = Vec::new();
    while let Some(raw) = fields.next_if(|field| field.trim_start().starts_with(':')) {
        let change = match raw.rsplit(' ').next()?.chars().next()? {
            'A' => Change::Added,
            'D' => Change::Deleted,
            'R' => Change::Moved,
            _ => Change::Modified,
        };
        let source = if change == Change::Moved { fields.next() } else { None };
        files.push(ChangedFile { path: fields.next()?, change, source, added: None, removed: None });
    }
    for file in &mut files {
        let counts = fields.next()?;
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        (file.added, file.removed) = (counts.next()?, counts.next()?);
        if file.source.is_some() {
            fields.nth(1)?;
        }
    }
    Some(files)
}
