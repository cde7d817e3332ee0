//! Whether the gates saw just the commit: what the worktree held before them, and what each of them did to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::judged_commit::JudgedCommit;
use super::request::TickRequest;
use crate::host::git_facts::InspectedCommit;
use crate::host::survey::{PendingSurvey, WorktreeSurvey};
use crate::model::signals::Worktree;

pub struct WorktreeWatch<'a> {
    request: &'a TickRequest<'a>,
    /// None if the worktree says nothing of the commit.
    subject: Option<WatchedWorktree<'a>>,
    edited: BTreeSet<PathBuf>,
    has_moved_head: bool,
    is_unknown: bool,
}

struct WatchedWorktree<'a> {
    commit: &'a InspectedCommit<'a>,
    root: &'a Path,
    before: &'a WorktreeSurvey,
}

impl<'a> WorktreeWatch<'a> {
    pub fn begin(request: &'a TickRequest<'a>, commit: &'a JudgedCommit<'a>) -> Self {
        let mut watch =
            Self { request, subject: None, edited: BTreeSet::new(), has_moved_head: false, is_unknown: false };
        let Some(commit) = commit.inspected() else { return watch };
        // Gates that ran here judged this worktree, whichever commit was named.
        let ran_here = request.gates.runs_commands();
        match (&commit.survey, &commit.repository.worktree) {
            (Some(Ok(before)), Some(root)) if ran_here || before.head.as_ref() == Some(&commit.commit) => {
                watch.subject = Some(WatchedWorktree { commit, root, before });
            }
            (Some(Err(_)), _) => watch.is_unknown = ran_here || request.revision.is_none(),
            _ => {}
        }
        watch
    }

    /// To be called after each gate, since a later one may undo what an earlier one did.
    pub fn look_again(&mut self) {
        let Some(WatchedWorktree { commit, root, before }) = self.subject else { return };
        match PendingSurvey::of_tracked_files(commit.repository, root).finish(true) {
            Ok(now) => {
                let is_own = self.request.own_files.matcher(root);
                self.edited.extend(now.modified.difference(&before.modified).filter(|path| !is_own(path)).cloned());
                self.has_moved_head |= now.head != before.head;
            }
            Err(failure) => {
                self.request.workspace.warn(&format!("git cannot tell what a gate changed: {}", failure.message));
                self.is_unknown = true;
            }
        }
    }

    /// What was seen, redacted.
    pub fn finish(self) -> Worktree {
        let Self { has_moved_head, mut is_unknown, .. } = self;
        let Some(WatchedWorktree { commit, root, before }) = self.subject else {
            return Worktree { is_unknown, ..Worktree::default() };
        };
        let mut modified = Vec::new();
        if before.head.as_ref() != Some(&commit.commit) {
            match before.head.as_deref().and_then(|head| commit.files_since(head)) {
                Some(files) => modified.extend(files.into_iter().map(|file| PathBuf::from(file.path))),
                None => is_unknown = true,
            }
        }
        modified.extend(before.modified.iter().cloned());
        let (is_own, redactor) = (self.request.own_files.matcher(root), self.request.redactor.uncounted());
        let name = |path: &PathBuf| redactor.clean(&path.to_string_lossy());
        Worktree {
            modified: modified.iter().map(name).collect(),
            untracked: before.untracked.iter().filter(|path| !is_own(path)).map(name).collect(),
            edited_by_gates: self.edited.iter().map(name).collect(),
            has_moved_head,
            is_unknown,
            embedded: before.embedded.iter().map(name).collect(),
            unpushed: before.unpushed.iter().map(name).collect(),
        }
    }
}
