//! Committing what an agent left in the worktree. This is the only code that changes a branch or the index.

mod conflict_markers;
mod hooks;
pub mod obstacle;
pub mod saved_index;
pub mod staging;
pub mod work;

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use self::obstacle::Obstacle;
use self::staging::{CommitScope, IndexUpdate, StagedChanges};
use self::work::WorkState;
use super::cancellation::Cancellation;
use super::git::GitFailure;
use super::paths::OwnFiles;
use super::process::{FinishedProcess, SupervisedCommand};
use super::repository::Repository;
use super::snapshot;
use super::survey::{PendingSurvey, WorktreeSurvey};
use crate::model::error::Error;

/// Background maintenance would be killed half done with the process group, so it is left to the user's next command.
const NO_HOUSEKEEPING: [&str; 4] = ["-c", "maintenance.auto=false", "-c", "gc.auto=0"];

/// Commits work as the user would: with their hooks, filters and signer.
pub struct Committer<'a> {
    pub repository: &'a Repository,
    pub root: &'a Path,
    pub own_files: &'a OwnFiles,
    /// The only branch on which it may commit, or `None` for a detached HEAD.
    pub branch: Option<&'a str>,
    /// Whether a person may save a file while git's hooks run. Then only edits to the staged files are committed.
    pub is_worktree_shared: bool,
    /// The time limit for each call of git that runs the user's hooks, filters or signer.
    pub timeout: Option<Duration>,
    pub cancellation: &'a Cancellation,
    /// This is given whatever those calls print.
    pub sink: &'a mut dyn FnMut(&[u8]),
}

pub enum CommitFailure {
    Refused(Obstacle),
    /// loopdb was interrupted, or cannot start git.
    Fatal(Error),
}

impl<T: Into<Obstacle>> From<T> for CommitFailure {
    fn from(obstacle: T) -> Self {
        Self::Refused(obstacle.into())
    }
}

impl Committer<'_> {
    /// Commits the changes in `scope`, except those to `own_files`. If there are none, it makes no commit.
    ///
    /// `before` is a survey that the caller has just made. The answer is the worktree after the commit, if that is known
    /// without another scan.
    pub fn commit(
        &mut self,
        subject: &str,
        scope: CommitScope,
        before: &WorktreeSurvey,
    ) -> Result<Option<WorktreeSurvey>, CommitFailure> {
        let work = self.work_in(before);
        let staged = self.stage(scope, &work)?;
        if hooks::may_run(&self.repository.git) {
            if staged.is_empty() {
                return Ok(None);
            }
            return self.commit_with_hooks(subject);
        }
        if !staged.is_empty() {
            outcome_of_commit(&self.run_git_commit(subject)?, false)?;
        }
        // git skips some paths without failing, such as `.GIT/config`. Those are still uncommitted.
        if staged != work.changed_paths() {
            return Ok(None);
        }
        Ok(self.survey_without_a_scan(before))
    }

    /// Works out the survey that follows a commit of all the work in `before`, where no hook has run.
    ///
    /// It gives `None` if a person may have saved a file meanwhile, or if the worktree can still differ from the commit,
    /// as it can in a submodule or in a file's mode.
    fn survey_without_a_scan(&self, before: &WorktreeSurvey) -> Option<WorktreeSurvey> {
        let is_predictable = !self.is_worktree_shared
            && self.repository.config.as_ref()?.sees_file_modes
            && snapshot::is_plain(before, self.own_files, self.root);
        if !is_predictable {
            return None;
        }
        let head = self.repository.git.resolve_commit("HEAD").ok()?;
        Some(before.once_committed(head, self.own_files.matcher(self.root)))
    }

    /// Commits what is staged. If a hook edits tracked files, as a formatter does, it stages those edits and commits once
    /// more. Some such hooks fail after their rewrite, and others let the commit go ahead without it.
    fn commit_with_hooks(
        &mut self,
        subject: &str,
    ) -> Result<Option<WorktreeSurvey>, CommitFailure> {
        let staged = self.work_in(&self.survey()?);
        let first_try = self.run_git_commit(subject)?;
        let survey = self.survey()?;
        let after = self.work_in(&survey);
        let is_committed = after.head != staged.head;
        let have_hooks_edited = if is_committed {
            after.has_unstaged_edits()
        } else {
            after != staged
        };
        let may_be_a_persons_edit =
            self.is_worktree_shared && after.has_tracked_changes_beyond(&staged);
        let was_cut_off = first_try.exit_code().is_none();
        if !have_hooks_edited || may_be_a_persons_edit || was_cut_off {
            outcome_of_commit(&first_try, is_committed)?;
            return Ok(Some(survey));
        }

        if self.stage(CommitScope::TrackedFiles, &after)?.is_empty() {
            return Ok(None);
        }
        let second_try = self.run_git_commit(subject)?;
        let survey = self.survey()?;
        outcome_of_commit(&second_try, survey.head != after.head)?;
        Ok(Some(survey))
    }

    fn survey(&self) -> Result<WorktreeSurvey, GitFailure> {
        PendingSurvey::start(self.repository, self.root).finish(false)
    }

    fn work_in(&self, survey: &WorktreeSurvey) -> WorkState {
        WorkState::of(survey, self.root, self.own_files)
    }

    /// Stages the work, and gives the paths that a commit would now change. There may be none, since an edit can undo a
    /// change that was staged earlier.
    fn stage(
        &mut self,
        scope: CommitScope,
        work: &WorkState,
    ) -> Result<BTreeSet<PathBuf>, CommitFailure> {
        let git = &self.repository.git;
        obstacle::check_is_settled(self.repository, work)?;
        obstacle::check_branch(git, self.branch, work)?;
        conflict_markers::check_none_are_new(git, self.root, work)?;
        for update in staging::updates_for(work, self.root, scope) {
            self.update_index(update)?;
        }
        let staged = StagedChanges::of(git, self.root, self.own_files)?;
        if !staged.work.is_empty() {
            self.update_index(staged.unstaging)?;
        }
        Ok(staged.work)
    }

    fn update_index(&mut self, (args, input): IndexUpdate) -> Result<(), CommitFailure> {
        if input.is_empty() {
            return Ok(());
        }
        let stdin = tempfile::tempfile()
            .and_then(|mut file| {
                file.write_all(&input)
                    .and_then(|()| file.rewind())
                    .map(|()| file)
            })
            .map_err(|cause| Obstacle {
                cause: format!("cannot use a temporary file: {cause}"),
                advice: "free some space, or set TMPDIR".to_owned(),
            })?;
        let mut command = self.repository.git.plain_command();
        command
            .current_dir(self.root)
            .args(["update-index", "-z"])
            .args(args)
            .stdin(stdin);
        let finished = self.supervise(command)?;
        if finished.succeeded() {
            Ok(())
        } else {
            Err(obstacle_in("staging the work", &finished).into())
        }
    }

    fn run_git_commit(&mut self, subject: &str) -> Result<FinishedProcess, CommitFailure> {
        let mut command = self.repository.git.plain_command();
        command.args(NO_HOUSEKEEPING).args([
            "commit",
            "--quiet",
            "--no-edit",
            "--cleanup=whitespace",
        ]);
        command.arg(format!("--message={subject}"));
        self.supervise(command)
    }

    fn supervise(&mut self, mut command: Command) -> Result<FinishedProcess, CommitFailure> {
        tracing::debug!(args = ?command.get_args().collect::<Vec<_>>(), "running git");
        command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_EDITOR", ":");
        let finished = SupervisedCommand::new(command, self.timeout)
            .run(self.cancellation, &mut |_, bytes| (self.sink)(bytes));
        finished.map_err(CommitFailure::Fatal)
    }
}

/// A commit stands even if git was then cut off in a `post-commit` hook.
fn outcome_of_commit(
    finished: &FinishedProcess,
    has_head_moved: bool,
) -> Result<(), CommitFailure> {
    if finished.succeeded() || has_head_moved {
        Ok(())
    } else {
        Err(obstacle_in("`git commit`", finished).into())
    }
}

fn obstacle_in(action: &str, finished: &FinishedProcess) -> Obstacle {
    let advice = match finished.exit_code() {
        Some(_) => {
            "fix what git or its hook objects to, or leave that to the agent, which will be shown the complaint"
        }
        None if finished.timed_out() => {
            "see which hook, filter or signer is waiting, or raise --gate-timeout"
        }
        None => "make the hooks and the signer work with nobody at the terminal",
    };
    Obstacle {
        cause: format!("{action} failed: {}", finished.describe()),
        advice: advice.to_owned(),
    }
}
