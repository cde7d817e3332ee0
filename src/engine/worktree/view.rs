//! One reading of the worktree, which is passed on so that later steps need not ask git again.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::keeping::WorkKeeping;
use super::left_out::{LeftOut, Tracking};
use crate::host::auto_commit::work::WorkState;
use crate::host::paths::OwnFiles;
use crate::host::repository::Repository;
use crate::host::survey::{PendingSurvey, WorktreeSurvey};
use crate::host::{snapshot, worktree_fingerprint};
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};

/// The worktree as one scan saw it, with the files that are no part of the work set aside.
#[derive(Clone)]
pub struct WorktreeView<'a> {
    pub repository: &'a Repository,
    pub root: &'a Path,
    /// What differs from HEAD, before anything is left out.
    pub survey: WorktreeSurvey,
    /// The untracked files that gates have written. They are not work.
    pub gate_output: BTreeSet<PathBuf>,
    pub left_out: LeftOut,
    /// All that is no part of the work: loopdb's own files, the gates' output, and what is left out.
    pub own_files: OwnFiles,
    /// Two views have the same fingerprint only if nothing was touched in between. It is `None` if that cannot be told.
    pub fingerprint: Option<String>,
    pub keeping: WorkKeeping,
    commit: OnceCell<CommitId>,
}

impl<'a> WorktreeView<'a> {
    /// Scans the worktree. `gate_output` holds the files that gates are known to have written earlier.
    pub fn read(
        repository: &'a Repository,
        own_files: &OwnFiles,
        gate_output: BTreeSet<PathBuf>,
        keeping: WorkKeeping,
    ) -> Result<Self> {
        let root = repository
            .worktree
            .as_deref()
            .ok_or_else(|| Error::input("the repository has no worktree"))?;
        Ok(Self::of(
            repository,
            root,
            survey(repository, root)?,
            own_files,
            gate_output,
            keeping,
        ))
    }

    fn of(
        repository: &'a Repository,
        root: &'a Path,
        survey: WorktreeSurvey,
        own_files: &OwnFiles,
        earlier_output: BTreeSet<PathBuf>,
        keeping: WorkKeeping,
    ) -> Self {
        // A file stops being a gate's output once it has been removed, or added to git.
        let still_untracked = survey
            .untracked
            .iter()
            .filter(|path| earlier_output.contains(*path));
        let gate_output: BTreeSet<PathBuf> = still_untracked.cloned().collect();
        // The fingerprint is taken before any snapshot, so that an edit in between shows at the next scan.
        let fingerprint = worktree_fingerprint::of(root, &survey, &gate_output);

        let mut own_files = OwnFiles {
            left_out: BTreeSet::new(),
            ..own_files.clone()
        };
        let tracked = survey.modified.iter().map(|path| {
            let tracking = if survey.added.contains(path) {
                Tracking::Added
            } else {
                Tracking::Committed
            };
            (path, tracking)
        });
        let untracked = survey
            .untracked
            .iter()
            .map(|path| (path, Tracking::Untracked));
        let is_own = own_files.matcher(root);
        let work = tracked
            .chain(untracked)
            .filter(move |(path, _)| !is_own(path));
        let left_out = LeftOut::among(
            root,
            work.filter(|(path, _)| !gate_output.contains(*path)),
            keeping,
        );
        own_files.left_out = left_out
            .paths()
            .chain(&gate_output)
            .map(|path| root.join(path))
            .collect();
        Self {
            repository,
            root,
            survey,
            gate_output,
            left_out,
            own_files,
            fingerprint,
            keeping,
            commit: OnceCell::new(),
        }
    }

    /// Reads the worktree again after a commit. `known` saves the scan, if the committer could tell what it left.
    pub fn after_a_commit(&self, known: Option<WorktreeSurvey>) -> Result<Self> {
        let now = known.map_or_else(|| survey(self.repository, self.root), Ok)?;
        Ok(self.updated(now, self.gate_output.clone()))
    }

    /// Reads the worktree again after gates have run in it.
    pub fn read_after_gates(&self) -> Result<Self> {
        Ok(self.after_gates(survey(self.repository, self.root)?))
    }

    /// Makes the view for a survey that was taken after gates had run. Where snapshots are judged, the untracked files
    /// that are new since this view are the gates' output.
    pub fn after_gates(&self, now: WorktreeSurvey) -> Self {
        if self.keeping != WorkKeeping::Snapshots {
            return self.updated(now, self.gate_output.clone());
        }
        let known: BTreeSet<&PathBuf> = self.survey.untracked.iter().collect();
        let is_own = self.own_files.matcher(self.root);
        // The hook keeps these names in JSON.
        let is_output =
            |path: &&PathBuf| !known.contains(path) && !is_own(path) && path.to_str().is_some();
        let new_output = now.untracked.iter().filter(is_output);
        let gate_output = self.gate_output.iter().chain(new_output).cloned().collect();
        self.updated(now, gate_output)
    }

    /// Gives the same view, in which `more` files count as the gates' output too.
    pub fn with_gate_output(&self, more: impl IntoIterator<Item = PathBuf>) -> Self {
        let gate_output = self.gate_output.iter().cloned().chain(more).collect();
        self.updated(self.survey.clone(), gate_output)
    }

    /// Gives the same view, with another set of files as loopdb's own.
    pub fn with_own_files(self, own_files: &OwnFiles) -> Self {
        if (&own_files.paths, &own_files.patterns)
            == (&self.own_files.paths, &self.own_files.patterns)
        {
            return self;
        }
        Self::of(
            self.repository,
            self.root,
            self.survey,
            own_files,
            self.gate_output,
            self.keeping,
        )
    }

    /// Makes the view for a later survey. If nothing was touched, the new view keeps this one's snapshot.
    fn updated(&self, survey: WorktreeSurvey, gate_output: BTreeSet<PathBuf>) -> Self {
        let mut view = Self::of(
            self.repository,
            self.root,
            survey,
            &self.own_files,
            gate_output,
            self.keeping,
        );
        if view.fingerprint.is_some() && view.fingerprint == self.fingerprint {
            view.commit.clone_from(&self.commit);
        }
        view
    }

    /// This is `None` before the first commit.
    pub fn head(&self) -> Option<CommitId> {
        self.survey.head.as_deref().map(CommitId::new)
    }

    /// The changes that a commit of the work would take.
    pub fn work_state(&self) -> WorkState {
        WorkState::of(&self.survey, self.root, &self.own_files)
    }

    /// Whether any of the work is uncommitted.
    pub fn is_dirty(&self) -> bool {
        let is_own = self.own_files.matcher(self.root);
        self.survey
            .modified
            .iter()
            .chain(&self.survey.untracked)
            .any(|path| !is_own(path))
    }

    /// A commit that holds the work: HEAD, or a snapshot on top of it. The snapshot is made at the first call.
    pub fn commit(&self) -> Result<CommitId> {
        if let Some(commit) = self.commit.get() {
            return Ok(commit.clone());
        }
        let snapshot = if self.is_dirty() {
            snapshot::commit_worktree(self.repository, &self.survey, &self.own_files)?
        } else {
            None
        };
        let commit = match snapshot {
            Some(snapshot) => snapshot,
            None => head_or_empty_commit(self.repository, self.head())?,
        };
        Ok(self.commit.get_or_init(|| commit).clone())
    }

    /// Takes over the snapshot of an earlier view with the same fingerprint, which saves making it again.
    pub fn reuse(&self, commit: &CommitId) {
        self.commit.get_or_init(|| commit.clone());
    }

    /// Whether the snapshot holds every file just as the worktree has it, and the fingerprint would show any edit.
    pub fn is_plain(&self) -> bool {
        self.fingerprint.is_some() && snapshot::is_plain(&self.survey, &self.own_files, self.root)
    }

    /// Gives the snapshot of the work, or `None` if HEAD holds all of it.
    pub fn snapshot(&self) -> Result<Option<CommitId>> {
        Ok(Some(self.commit()?).filter(|commit| Some(commit) != self.head().as_ref()))
    }
}

fn survey(repository: &Repository, root: &Path) -> Result<WorktreeSurvey> {
    let survey = PendingSurvey::start(repository, root).finish(false);
    survey.map_err(|failure| Error::from(failure).hint("loopdb needs `git status` to work here"))
}

/// Before the first commit, a commit that no ref names stands for HEAD.
pub fn head_or_empty_commit(repository: &Repository, head: Option<CommitId>) -> Result<CommitId> {
    match head {
        Some(head) => Ok(head),
        None => Ok(CommitId::new(snapshot::empty_commit(&repository.git)?)),
    }
}
