//! `run --auto-commit`: the checks before the agent is called, the commit itself, and what is kept when git refuses it.

use super::context::LoopContext;
use crate::engine::capture::Capture;
use crate::engine::start::stored::start_of;
use crate::engine::worktree::view::WorktreeView;
use crate::host::auto_commit::obstacle::{self, Obstacle};
use crate::host::auto_commit::staging::CommitScope;
use crate::host::auto_commit::work::WorkState;
use crate::host::auto_commit::{CommitFailure, Committer};
use crate::host::process::Pipe;
use crate::host::survey::WorktreeSurvey;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::ledger::activity::LoopPhase;
use crate::model::ledger::commit_message;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{LoopFailure, StoredTick};
use crate::model::text::{self, some_of};
use crate::store::Store;
use crate::store::staging::StagedFile;

const LOG_NAME: &str = "commit.log";
/// If git and its hooks print more than this, only the beginning and the end are shown. The log has all of it.
const MAX_SHOWN_BYTES: usize = 32 * 1024;

/// A commit that was not made. Every field is redacted.
pub struct RefusedCommit {
    pub obstacle: Obstacle,
    /// What git and its hooks printed.
    pub printed: String,
    /// The log file, which holds the same output followed by the cause.
    pub log: StagedFile,
}

pub enum CommitOutcome {
    /// The work is committed, or there was none. This holds the worktree afterwards, if that is known without a scan.
    Done(Option<WorktreeSurvey>),
    Refused(RefusedCommit),
}

/// Commits the changes that `view` shows in `scope`, if there are any.
pub fn commit(
    context: &LoopContext,
    subject: &str,
    scope: CommitScope,
    view: &WorktreeView,
    redactor: &Redactor,
) -> Result<CommitOutcome> {
    context.workspace.activity.enter(LoopPhase::Commit);
    let mut capture = Capture::shown_in(&context.workspace.activity, redactor, 0);
    let uid = context.plan.target.uid.as_deref();
    let uid = uid.expect("the run is claimed before anything is committed");
    let mut committer = Committer {
        repository: view.repository,
        root: view.root,
        own_files: &view.own_files,
        branch: context.branch.as_deref(),
        is_worktree_shared: false,
        timeout: context.options.tick.gates.git_timeout(),
        cancellation: &context.workspace.cancellation,
        sink: &mut |bytes| _ = capture.push(Pipe::Stdout, bytes),
    };
    let message = commit_message::with_run_trailer(subject, uid);
    match committer.commit(&message, scope, &view.survey) {
        Ok(after) => Ok(CommitOutcome::Done(after)),
        Err(CommitFailure::Fatal(error)) => Err(error),
        Err(CommitFailure::Refused(obstacle)) => {
            refusal(context, obstacle, capture, redactor).map(CommitOutcome::Refused)
        }
    }
}

/// No commit can be made where git cannot even read the worktree. `error` says why it cannot.
pub fn refusal_of_an_unreadable_worktree(
    context: &LoopContext,
    error: Error,
    redactor: &Redactor,
) -> Result<RefusedCommit> {
    let capture = Capture::shown_in(&context.workspace.activity, redactor, 0);
    refusal(
        context,
        Obstacle::git_failed(error.message),
        capture,
        redactor,
    )
}

/// `capture` holds what git and its hooks printed.
fn refusal(
    context: &LoopContext,
    Obstacle { cause, advice }: Obstacle,
    mut capture: Capture,
    redactor: &Redactor,
) -> Result<RefusedCommit> {
    // git may have failed only because it was interrupted.
    context.workspace.cancellation.check()?;
    const LAST_LINE: &str = "\nloopdb made no commit: ";
    capture.push(Pipe::Stdout, format!("{LAST_LINE}{cause}\n").as_bytes());
    let (log, tail) = capture.finish(LOG_NAME);
    let printed = tail
        .rsplit_once(LAST_LINE)
        .map_or(tail.as_str(), |(printed, _)| printed)
        .trim_end();
    let clean = |words: &str| redactor.uncounted().clean(words);
    Ok(RefusedCommit {
        obstacle: Obstacle {
            cause: clean(&cause),
            advice: clean(&advice),
        },
        printed: text::head_and_tail(printed.to_owned(), MAX_SHOWN_BYTES),
        log,
    })
}

/// Gives the log of the newest commit that was refused since the run's last iteration. The next brief quotes it.
pub fn pending_refusal(store: &Store, run: &Run) -> Result<Option<String>> {
    for position in (1..=run.summary.tick_count).rev() {
        let Some(step) = store
            .tick_at(run, position)?
            .filter(|tick| tick.facts.iteration.is_none())
        else {
            break;
        };
        if step.facts.loop_failure() == Some(LoopFailure::CommitFailed) {
            return commit_log_of(store, run, &step).map(Some);
        }
    }
    Ok(None)
}

fn commit_log_of(store: &Store, run: &Run, step: &StoredTick) -> Result<String> {
    let places = store.file_places(&run.head.issue, step)?;
    let mut files = step.facts.files.iter().zip(places);
    let log = files.find(|(file, _)| file.name == LOG_NAME);
    let Some(content) = log.and_then(|(_, place)| std::fs::read(place.path).ok()) else {
        return Ok("The reason has been pruned.".to_owned());
    };
    Ok(String::from_utf8_lossy(&content)
        .trim_matches('\n')
        .to_owned())
}

/// Under `--auto-commit`, a run must begin in a clean worktree, with no merge or the like in progress.
pub fn check_can_begin(context: &LoopContext) -> Result<()> {
    let Some(view) = view_to_commit(context)? else {
        return Ok(());
    };
    let work = view.work_state();
    obstacle::check_is_settled(view.repository, &work).map_err(auto_commit_error)?;
    let changed = work.changed_paths();
    if changed.is_empty() {
        return Ok(());
    }
    Err(Error::input(format!(
        "--auto-commit needs a clean tree to begin with, and would commit {}",
        some_of(changed.iter().map(|path| path.to_string_lossy()), 5)
    ))
    .hint("commit, stash or ignore those first"))
}

/// Fails before the agent is called if its work could not be committed afterwards.
///
/// An unfinished merge or the like is allowed if the agent `is_told_of_a_refusal`, since it may then finish it.
pub fn check_can_go_on(
    context: &LoopContext,
    work: &WorkState,
    is_told_of_a_refusal: bool,
) -> Result<()> {
    let Some(repository) = context.repository().filter(|_| context.options.auto_commit) else {
        return Ok(());
    };
    let (git, settled) = (
        &repository.git,
        obstacle::check_is_settled(repository, work),
    );
    // A rebase or a bisect detaches HEAD until it ends.
    if settled.is_ok() || work.branch.is_some() {
        obstacle::check_branch(git, context.branch.as_deref(), work).map_err(|obstacle| {
            auto_commit_error(obstacle).hint("or add --new-run to begin another run on this branch")
        })?;
    }
    if is_told_of_a_refusal {
        Ok(())
    } else {
        settled.map_err(auto_commit_error)
    }
}

/// Finds the branch to commit on. That is the branch of the run's last iteration. It is the one that is checked out if
/// the run has no tick yet, or if the run's own branch is gone, as after a rename.
pub fn branch_of_the_run(
    context: &LoopContext,
    store: &Store,
    run: Option<&Run>,
) -> Result<Option<String>> {
    let Some(view) = view_to_commit(context)? else {
        return Ok(None);
    };
    let (git, checked_out) = (&view.repository.git, view.survey.branch);
    let Some(run) = run.filter(|run| run.summary.tick_count > 0) else {
        return Ok(checked_out);
    };
    // Steps are passed over, since one may have been recorded on a branch that the agent switched to.
    let recorded = match store.iteration(run, run.summary.last_iteration)? {
        Some(last) => last.facts.git.and_then(|git| git.branch),
        None => start_of(store, run)?.and_then(|start| start.branch),
    };
    let exists = |name: &String| {
        git.resolve_commit(&format!("refs/heads/{name}"))
            .is_ok_and(|tip| tip.is_some())
    };
    Ok(recorded.filter(exists).or(checked_out))
}

/// Reads the worktree for one of the checks above. It gives `None` without `--auto-commit`.
fn view_to_commit<'a>(context: &LoopContext<'a>) -> Result<Option<WorktreeView<'a>>> {
    if !context.options.auto_commit {
        return Ok(None);
    }
    let view = context.read_the_worktree().ok_or_else(|| {
        Error::input("--auto-commit needs a git worktree")
            .hint("run it inside one, or name one with -C")
    })?;
    context.workspace.cancellation.check()?;
    let view = view.map_err(|error| auto_commit_error(Obstacle::git_failed(error.message)))?;
    Ok(Some(view))
}

fn auto_commit_error(Obstacle { cause, advice }: Obstacle) -> Error {
    Error::input(format!("--auto-commit: {cause}")).hint(advice)
}
