//! Checking that the gates judged just the commit. That takes what the worktree held before them, and what each of them
//! did to it.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::judged_commit::JudgedCommit;
use super::request::TickRequest;
use crate::engine::worktree::view::WorktreeView;
use crate::host::git::GitFailure;
use crate::host::git_facts::InspectedCommit;
use crate::host::snapshot::SnapshotIndex;
use crate::host::survey::{PendingSurvey, WorktreeSurvey};
use crate::model::signals::Worktree;

/// Collects the differences between the worktree and the commit, while the gates run.
pub struct WorktreeWatch<'a> {
    request: &'a TickRequest<'a>,
    /// This is `None` if the worktree says nothing of the commit, as when reported gates judged another one.
    subject: Option<WatchedWorktree<'a>>,
    gates_ended: usize,
    edited: BTreeSet<PathBuf>,
    has_moved_head: bool,
    /// Whether git failed, so that some difference may have been missed.
    is_unknown: bool,
}

struct WatchedWorktree<'a> {
    commit: &'a InspectedCommit<'a>,
    root: &'a Path,
    before: Cow<'a, WorktreeSurvey>,
    reference: Reference<'a>,
}

/// What the worktree is compared with after each gate.
enum Reference<'a> {
    Head,
    Snapshot(SnapshotIndex),
    /// A snapshot that has every file as this view saw it. While nothing is touched, one scan shows that.
    UntouchedView(&'a WorktreeView<'a>),
}

impl<'a> WatchedWorktree<'a> {
    fn new(
        commit: &'a InspectedCommit<'a>,
        root: &'a Path,
        before: &'a WorktreeSurvey,
        view: Option<&'a WorktreeView<'a>>,
    ) -> Result<Self, GitFailure> {
        let (before, reference) = if !commit.is_snapshot() {
            (Cow::Borrowed(before), Reference::Head)
        } else if let Some(view) = view.filter(|view| view.is_plain()) {
            let as_if_committed = WorktreeSurvey {
                head: Some(commit.commit.clone()),
                ..WorktreeSurvey::default()
            };
            (Cow::Owned(as_if_committed), Reference::UntouchedView(view))
        } else {
            let index = index_of(commit, root, before)?;
            (
                Cow::Owned(index.restate(before)?),
                Reference::Snapshot(index),
            )
        };
        Ok(Self {
            commit,
            root,
            before,
            reference,
        })
    }

    /// Finds how the tracked files differ from the commit now. It gives `None` if nothing has been touched.
    ///
    /// If `share_with` is given, a survey of the whole worktree is left there, where one scan can serve both needs.
    fn survey(
        &mut self,
        share_with: Option<&Cell<Option<WorktreeSurvey>>>,
    ) -> Result<Option<WorktreeSurvey>, GitFailure> {
        match (&self.reference, share_with) {
            (&Reference::UntouchedView(view), _) => {
                if let Ok(now) = view.read_after_gates() {
                    if let Some(shared) = share_with {
                        shared.set(Some(now.survey));
                    }
                    if now.fingerprint == view.fingerprint {
                        return Ok(None);
                    }
                }
                let index = index_of(self.commit, self.root, &view.survey)?;
                self.reference = Reference::Snapshot(index);
            }
            (Reference::Head, Some(shared)) => {
                let now = PendingSurvey::start(self.commit.repository, self.root).finish(false)?;
                shared.set(Some(now.clone()));
                // Otherwise the contents are compared below, since a file may differ only in its line ends.
                if now.modified.is_empty() {
                    return Ok(Some(now));
                }
            }
            (Reference::Head | Reference::Snapshot(_), _) => {}
        }
        let now =
            PendingSurvey::of_tracked_files(self.commit.repository, self.root).finish(true)?;
        match &self.reference {
            Reference::Snapshot(index) => index.restate(&now).map(Some),
            Reference::Head | Reference::UntouchedView(_) => Ok(Some(now)),
        }
    }
}

fn index_of(
    snapshot: &InspectedCommit,
    root: &Path,
    before: &WorktreeSurvey,
) -> Result<SnapshotIndex, GitFailure> {
    let git = &snapshot.repository.git;
    SnapshotIndex::new(git, root, &snapshot.commit, before.head.clone())
}

impl<'a> WorktreeWatch<'a> {
    pub fn begin(request: &'a TickRequest<'a>, commit: &'a JudgedCommit<'a>) -> Self {
        let mut watch = Self {
            request,
            subject: None,
            gates_ended: 0,
            edited: BTreeSet::new(),
            has_moved_head: false,
            is_unknown: false,
        };
        let Some(commit) = commit.inspected() else {
            return watch;
        };
        // Gates that ran here judged this worktree, whichever commit was named.
        let ran_here = request.gates.runs_commands();
        match (&commit.survey, &commit.repository.worktree) {
            (Some(Ok(before)), Some(root))
                if ran_here || before.head.as_ref() == Some(&commit.commit) =>
            {
                let warn = |failure: &GitFailure| {
                    request.plan.workspace.warn(&format!(
                        "git cannot tell whether the gates judged just the uncommitted work: {}",
                        failure.message
                    ));
                };
                watch.subject = WatchedWorktree::new(commit, root, before, request.view)
                    .inspect_err(warn)
                    .ok();
                watch.is_unknown = watch.subject.is_none();
            }
            (Some(Err(_)), _) => watch.is_unknown = ran_here || request.revision.is_none(),
            _ => {}
        }
        watch
    }

    /// Whether tracked files differed from the commit, if that is a snapshot.
    pub fn differs_from_a_snapshot(&self) -> Option<bool> {
        self.subject
            .as_ref()
            .filter(|it| it.commit.is_snapshot())
            .map(|it| !it.before.modified.is_empty())
    }

    /// Scans for what a gate has edited. It must be called after each gate, since a later one may undo what an earlier
    /// one did.
    pub fn look_again(&mut self) {
        let Some(subject) = &mut self.subject else {
            return;
        };
        self.gates_ended += 1;
        let was_the_last_gate = self.gates_ended == self.request.gates.own.len();
        let share_with = self.request.survey_after_the_gates;
        match subject.survey(share_with.filter(|_| was_the_last_gate)) {
            Ok(None) => {}
            Ok(Some(now)) => {
                let (root, before) = (subject.root, &subject.before);
                let is_own = self.request.own_files.matcher(root);
                self.edited.extend(
                    now.modified
                        .difference(&before.modified)
                        .filter(|path| !is_own(path))
                        .cloned(),
                );
                self.has_moved_head |= now.head != before.head;
            }
            Err(failure) => {
                self.request.plan.workspace.warn(&format!(
                    "git cannot tell what a gate changed: {}",
                    failure.message
                ));
                self.is_unknown = true;
            }
        }
    }

    /// Gives all that was seen, with its paths redacted.
    pub fn finish(self) -> Worktree {
        let Self {
            has_moved_head,
            mut is_unknown,
            ..
        } = self;
        let Some(WatchedWorktree {
            commit,
            root,
            before,
            ..
        }) = self.subject
        else {
            return Worktree {
                is_unknown,
                ..Worktree::default()
            };
        };
        let mut modified = Vec::new();
        if before.head.as_ref() != Some(&commit.commit) {
            match before
                .head
                .as_deref()
                .and_then(|head| commit.files_since(head))
            {
                Some(files) => {
                    modified.extend(files.into_iter().map(|file| PathBuf::from(file.path)))
                }
                None => is_unknown = true,
            }
        }
        modified.extend(before.modified.iter().cloned());
        let (is_own, redactor) = (
            self.request.own_files.matcher(root),
            self.request.redactor.uncounted(),
        );
        let name = |path: &PathBuf| redactor.clean(&path.to_string_lossy());
        Worktree {
            modified: modified.iter().map(name).collect(),
            untracked: before
                .untracked
                .iter()
                .filter(|path| !is_own(path))
                .map(name)
                .collect(),
            edited_by_gates: self.edited.iter().map(name).collect(),
            has_moved_head,
            is_unknown,
            embedded: before.embedded.iter().map(name).collect(),
            unpushed: before.unpushed.iter().map(name).collect(),
        }
    }
}
