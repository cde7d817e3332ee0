//! `--auto-commit` under the hook. If no commit can be made, the work stays uncommitted and its snapshot is judged.

use std::cell::Cell;

use super::state::Moment;
use super::worktree::HookedWorktree;
use crate::engine::capture::Capture;
use crate::engine::labels::given_labels;
use crate::engine::tick::request::TickRequest;
use crate::engine::worktree::view::WorktreeView;
use crate::host::auto_commit::obstacle::Obstacle;
use crate::host::auto_commit::saved_index::SavedIndex;
use crate::host::auto_commit::staging::CommitScope;
use crate::host::auto_commit::{CommitFailure, Committer};
use crate::host::git_tree;
use crate::host::process::Pipe;
use crate::host::survey::WorktreeSurvey;
use crate::input::redact::Redactor;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::{admission, commit_message};
use crate::model::text;
use crate::render::hook;

/// When a commit is refused, the person is shown this much of the end of what git and its hooks printed.
const MAX_SHOWN_BYTES: usize = 500;

/// Commits a turn's work, unless some of it may be the person's own.
pub struct TurnCommitter<'a> {
    worktree: &'a HookedWorktree<'a>,
    /// A commit or snapshot of the worktree at the prompt.
    pub began_at: &'a CommitId,
    /// A commit or snapshot of the worktree as the agent left it.
    ended_at: &'a CommitId,
    may_commit: bool,
    /// Whether a file that the turn did not change has changed since. The person may have saved it.
    has_met_other_edits: Cell<bool>,
}

impl<'a> TurnCommitter<'a> {
    pub fn new(
        worktree: &'a HookedWorktree<'a>,
        start: &Moment,
        began_at: &'a CommitId,
        now: &'a Moment,
    ) -> Self {
        let is_wanted = worktree.options.auto_commit;
        if is_wanted && start.may_hold_persons_work {
            worktree.workspace.warn(hook::OWN_WORK_IS_NOT_COMMITTED);
        }
        Self {
            worktree,
            began_at,
            ended_at: &now.seen.commit,
            may_commit: is_wanted && !start.may_hold_persons_work,
            has_met_other_edits: Cell::new(false),
        }
    }

    pub fn has_met_other_edits(&self) -> bool {
        self.has_met_other_edits.get()
    }

    fn is_still_allowed(&self) -> bool {
        self.may_commit && !self.has_met_other_edits()
    }

    /// Commits the work, if `--auto-commit` is on and none of it may be the person's. Afterwards `view` shows the new
    /// HEAD.
    ///
    /// `run` is the tick's run with its title, if that run is stored already.
    pub fn commit_if_due(
        &self,
        request: &TickRequest,
        run: Option<&(Run, Option<String>)>,
        view: &mut WorktreeView,
    ) -> Result<()> {
        if !self.is_still_allowed() {
            return Ok(());
        }
        let message = self.message(request, run)?;
        let known = commit(self.worktree, &message, view, request.redactor)?;
        *view = view.after_a_commit(known)?;
        self.look_for_other_edits(view)
    }

    /// Turns auto-commit off if the worktree has new edits to files that the turn did not change.
    pub fn look_for_other_edits(&self, view: &WorktreeView) -> Result<()> {
        if !self.is_still_allowed() {
            return Ok(());
        }
        let Some(snapshot) = view.snapshot()? else {
            return Ok(());
        };
        let git = self.worktree.git();
        let of_the_turn = git_tree::changed_paths(git, self.began_at, self.ended_at)?;
        let mut others = git_tree::changed_paths(git, self.ended_at, &snapshot)?;
        others.retain(|path| of_the_turn.binary_search(path).is_err());
        if !others.is_empty() {
            self.has_met_other_edits.set(true);
            self.worktree
                .workspace
                .warn(&hook::other_edits_are_not_committed(&others));
        }
        Ok(())
    }

    /// Makes the commit message. It fails if the ledger would refuse the iteration, so that nothing is committed then.
    fn message(
        &self,
        request: &TickRequest,
        run: Option<&(Run, Option<String>)>,
    ) -> Result<String> {
        let (attempt, target) = (request.attempt(), &request.plan.target);
        let (mut run, title) = run.cloned().unzip();
        // Until a run has a tick, its policy follows the flags.
        if let Some(run) = run.as_mut().filter(|run| run.summary.tick_count == 0) {
            run.head.policy = run.head.policy.amended(&attempt.policy);
        }
        let admitted = admission::admit(&attempt, run.as_ref(), false)?;
        let labels = given_labels(request.plan.options, request.redactor);
        let subject = self.worktree.options.commit_subject.fill_for_a_commit(
            &target.issue,
            admitted.iteration.unwrap_or(1),
            admitted.policy.max_iterations,
            labels.title.or(title.flatten()).as_deref(),
        );
        let uid = target.uid.as_deref().unwrap_or_default();
        Ok(commit_message::with_run_trailer(&subject, uid))
    }
}

/// Commits the work in `view`, and gives the worktree afterwards if that is known. A refusal is only a warning.
fn commit(
    worktree: &HookedWorktree,
    message: &str,
    view: &WorktreeView,
    redactor: &Redactor,
) -> Result<Option<WorktreeSurvey>> {
    let HookedWorktree {
        workspace,
        options,
        root,
        ..
    } = *worktree;
    let (git, redactor) = (worktree.git(), &redactor.uncounted());
    let mut capture = Capture::new(redactor, 0);
    let mut committer = Committer {
        repository: worktree.repository,
        root,
        own_files: &view.own_files,
        branch: view.survey.branch.as_deref(),
        is_worktree_shared: true,
        timeout: options.tick.gates.git_timeout(),
        cancellation: &workspace.cancellation,
        sink: &mut |bytes| _ = capture.push(Pipe::Stdout, bytes),
    };
    let index = SavedIndex::of(git)?;
    let outcome = committer.commit(message, CommitScope::AllChanges, &view.survey);
    if outcome.is_err() {
        index.restore(git).unwrap_or_else(|it| {
            workspace.warn(&format!(
                "the work is left staged, since git's index could not be put back: {}",
                it.message
            ))
        });
    }
    let Obstacle { cause, .. } = match outcome {
        Ok(after) => return Ok(after),
        Err(CommitFailure::Fatal(error)) => return Err(error),
        Err(CommitFailure::Refused(obstacle)) => obstacle,
    };
    workspace.cancellation.check()?;
    let (_, printed) = capture.finish("commit.log");
    let why = format!(
        "{}. {}",
        redactor.clean(&cause),
        text::tail(printed.trim(), MAX_SHOWN_BYTES)
    );
    workspace.warn(&format!(
        "--auto-commit made no commit, so the work is judged uncommitted: {}",
        why.trim_end()
    ));
    Ok(None)
}
