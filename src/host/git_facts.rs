//! What git says of the commit that a tick judges. That usually takes one call, or two side by side. Whatever git
//! cannot tell stays unknown.

use std::cell::RefCell;
use std::collections::HashMap;

use super::ancestry;
use super::git::{GitFailure, is_object_id};
use super::git_diff::{Changes, PendingDiff};
use super::repository::Repository;
use super::survey::{PendingSurvey, WorktreeSurvey};
use super::{known_commits, snapshot, upstream};
use crate::model::error::{Error, Result};
use crate::model::ledger::tick::GitFacts;
use crate::model::patch::capture::CapturedPatch;
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::text;
use crate::model::warnings::Warn;

/// An [`InspectedCommit`] that git is still working on.
pub struct PendingInspection<'a> {
    repository: &'a Repository,
    /// Whether the user named the commit.
    named: bool,
    commit: PendingDiff<'a>,
    /// This is `None` in a bare repository.
    survey: Option<SurveySource<'a>>,
}

enum SurveySource<'a> {
    Given(WorktreeSurvey),
    Asked(PendingSurvey<'a>),
}

/// A commit and the worktree around it, at one moment. Its text is not yet redacted.
pub struct InspectedCommit<'a> {
    pub repository: &'a Repository,
    pub commit: String,
    /// The facts have no files and no patch yet.
    pub facts: GitFacts,
    /// What the commit changed since its first parent.
    own_changes: Option<Changes>,
    /// This is `None` in a bare repository.
    pub survey: Option<Result<WorktreeSurvey, GitFailure>>,
    /// Answers about other commits, kept so that they can be fetched before the store is locked.
    ancestry: RefCell<HashMap<String, Option<bool>>>,
    diffs: RefCell<HashMap<String, Option<Changes>>>,
    warn: Warn,
}

impl InspectedCommit<'_> {
    /// Gives what changed since `base`, or `None` if git cannot tell. Only a root commit has no `base`.
    pub fn changes(&self, base: Option<&str>) -> Option<Changes> {
        let first_parent = self.parents().next();
        match base {
            Some(base) if base == self.commit => Some(Changes {
                files: Vec::new(),
                patch: Some(CapturedPatch::default()),
            }),
            // git shows no changes for a merge unless it is told against which parent.
            Some(base) if Some(base) != first_parent || self.parents().count() > 1 => {
                self.changes_since(base)
            }
            _ => self.own_changes.clone(),
        }
    }

    /// Gives the id of the part of the change since `base` that came in from upstream. It is empty if git cannot tell.
    pub fn brought_in_since(&self, base: &str) -> ChangeId {
        if base == self.commit
            || base == self.facts.parents
            || self.has_the_parent_of_snapshot(base)
        {
            return ChangeId::default();
        }
        upstream::change_between(self.repository, base, &self.commit, &self.warn)
            .unwrap_or_default()
    }

    /// Whether the commit is `other` or descends from it. This is `None` if git cannot tell.
    pub fn descends_from(&self, other: &str) -> Option<bool> {
        let is_a_parent = self.parents().any(|parent| parent == other);
        if other == self.commit || is_a_parent || self.has_the_parent_of_snapshot(other) {
            return Some(true);
        }
        let mut known = self.ancestry.borrow_mut();
        *known
            .entry(other.to_owned())
            .or_insert_with(|| self.find_descent_from(other))
    }

    fn find_descent_from(&self, other: &str) -> Option<bool> {
        let is_an_ancestor = |id: &str| {
            self.ask_ancestry(id)
                .unwrap_or_else(|failure| self.unknown("the commit's ancestry", &failure))
        };
        if is_an_ancestor(other)? {
            return Some(true);
        }
        // No work descends from a snapshot, so the commit that it was taken on stands for it.
        let parents = snapshot::parents_if_snapshot(&self.repository.git, other);
        Some(parents.is_some_and(|ids| ids.iter().all(|id| is_an_ancestor(id) == Some(true))))
    }

    /// Whether `other` is a snapshot on the same parent as this commit. That is so from one snapshot to the next, and
    /// from a snapshot to the commit of its work.
    fn has_the_parent_of_snapshot(&self, other: &str) -> bool {
        known_commits::parent_of_snapshot(other).is_some_and(|parent| parent == self.facts.parents)
    }

    pub fn is_snapshot(&self) -> bool {
        self.facts.is_of_a_snapshot()
    }

    pub fn parents(&self) -> impl Iterator<Item = &str> {
        self.facts.parents.split_whitespace()
    }

    fn ask_ancestry(&self, other: &str) -> Result<Option<bool>, GitFailure> {
        let git = &self.repository.git;
        if !is_object_id(other) {
            return Ok(None);
        }
        match git.text(&["merge-base", other, &self.commit]) {
            Ok(base) => return Ok(Some(base.starts_with(&other.to_ascii_lowercase()))),
            Err(failure) if failure.code != Some(1) && git.resolve_commit(other)?.is_some() => {
                return Err(failure);
            }
            Err(_) => {}
        }
        // It is gone or unrelated. That settles it, unless the history that is there has been cut short.
        let boundary = self.repository.shallow_boundary();
        if boundary.is_empty() {
            return Ok(Some(false));
        }
        let roots = git.text(&["rev-list", "--max-parents=0", &self.commit])?;
        let is_cut_short = roots
            .lines()
            .any(|root| boundary.iter().any(|id| id == root));
        Ok(if is_cut_short { None } else { Some(false) })
    }

    /// Lists the files that changed since `base`, or gives `None` if git cannot tell.
    pub fn files_since(&self, base: &str) -> Option<Vec<ChangedFile>> {
        Some(self.changes_since(base)?.files)
    }

    fn changes_since(&self, base: &str) -> Option<Changes> {
        let ask = || {
            if !is_object_id(base) {
                return None;
            }
            match PendingDiff::between(self.repository, base, &self.commit).changes(&self.warn) {
                Ok(changes) => Some(changes),
                Err(failure) => self.unknown(
                    &format!("what changed since {}", text::short_commit(base)),
                    &failure,
                ),
            }
        };
        self.diffs
            .borrow_mut()
            .entry(base.to_owned())
            .or_insert_with(ask)
            .clone()
    }

    fn unknown<T>(&self, what: &str, failure: &GitFailure) -> Option<T> {
        (self.warn)(&format!("git cannot tell {what}: {}", failure.message));
        None
    }
}

impl<'a> PendingInspection<'a> {
    /// Starts git on `revision`, or else on HEAD, and does not wait for it.
    ///
    /// `survey` spares a scan of the worktree, if the caller has only just made one.
    pub fn start(
        repository: &'a Repository,
        revision: Option<&str>,
        survey: Option<WorktreeSurvey>,
    ) -> Result<Self> {
        let git = &repository.git;
        let hint = "with --no-git, a commit id is stored as reported";
        let named = revision.map(
            |revision| match known_commits::parent_of_snapshot(revision) {
                Some(_) => Ok(revision.to_owned()),
                None => git.named_commit(revision),
            },
        );
        let commit = named
            .transpose()
            .map_err(|error| error.hint(hint))?
            .unwrap_or("HEAD".to_owned());
        let commit = PendingDiff::of_commit(repository, &commit);
        Ok(Self {
            repository,
            named: revision.is_some(),
            commit,
            survey: survey.map(SurveySource::Given).or_else(|| {
                let root = repository.worktree.as_deref()?;
                Some(SurveySource::Asked(PendingSurvey::start(repository, root)))
            }),
        })
    }

    /// Waits for git's answers. It gives `None` if there is no commit yet, or if git cannot say which it is.
    pub fn finish(self, has_own_gates: bool, warn: &Warn) -> Result<Option<InspectedCommit<'a>>> {
        let (repository, git) = (self.repository, &self.repository.git);
        let described = self.commit.commit(warn);
        let survey = self.survey.map(|source| match source {
            SurveySource::Given(survey) => Ok(survey),
            SurveySource::Asked(pending) => pending.finish(has_own_gates),
        });
        let (commit, mut facts, mut own_changes) = match described {
            Ok(described) => described,
            Err(failure) if self.named => {
                return Err(Error::input(format!("--commit: {}", failure.message)));
            }
            Err(failure) => {
                let is_unborn = !matches!(survey, Some(Err(_)))
                    && matches!(git.resolve_commit("HEAD"), Ok(None));
                if !is_unborn {
                    warn(&format!("recording no commit: {}", failure.message));
                }
                return Ok(None);
            }
        };
        if let Some(Err(failure)) = &survey {
            warn(&format!(
                "git cannot tell whether the worktree is clean: {}",
                failure.message
            ));
        }
        if let Some(Ok(survey)) = &survey {
            facts.branch = survey.branch.clone();
            facts.dirty =
                (survey.head.as_ref() == Some(&commit)).then_some(!survey.modified.is_empty());
        } else {
            facts.branch = ancestry::current_branch(git);
        }
        if facts.parents.is_empty() && repository.shallow_boundary().contains(&commit) {
            // A shallow clone shows its oldest commit as a root that added every file.
            let object = git
                .text(&["cat-file", "commit", &commit])
                .unwrap_or_default();
            let headers = object.lines().take_while(|line| !line.is_empty());
            facts.parents = headers
                .filter_map(|line| line.strip_prefix("parent "))
                .collect::<Vec<_>>()
                .join(" ");
            own_changes = own_changes.filter(|_| facts.parents.is_empty() && !object.is_empty());
        }
        let (ancestry, diffs) = Default::default();
        Ok(Some(InspectedCommit {
            repository,
            commit,
            facts,
            own_changes,
            survey,
            ancestry,
            diffs,
            warn: warn.clone(),
        }))
    }
}
