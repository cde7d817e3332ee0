//! Finding a run's start: its own, one that it inherits from an unfinished run, or one that the caller names. A start
//! is never guessed.

use super::stored::{RunStart, start_of};
use crate::engine::ledger_state::LedgerState;
use crate::engine::options::{AuditOptions, TickOptions};
use crate::engine::workspace::Workspace;
use crate::host::git::Git;
use crate::host::{ancestry, git_tree};
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::Store;

pub struct StartFinder<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a TickOptions,
    pub store: Option<&'a Store>,
    pub state: &'a LedgerState,
    /// The revision that holds the work, or `None` for HEAD.
    pub revision: Option<&'a str>,
}

pub enum FoundStart {
    /// The start is the run's own, an inherited one, or one that the hook has noted.
    Recorded(Box<RunStart>),
    /// The ledger knows nothing of this commit, which `--base` names.
    Named(CommitId),
    None,
}

impl StartFinder<'_> {
    pub fn find(&self) -> Result<FoundStart> {
        let AuditOptions {
            base, merge_base, ..
        } = &self.options.audit;
        if let Some(commit) = merge_base {
            return Ok(FoundStart::Named(commit.clone()));
        }
        let recorded = self.recorded()?.map(Box::new);
        let Some(base) = base else {
            return Ok(recorded.map_or(FoundStart::None, FoundStart::Recorded));
        };
        match recorded {
            // `--base HEAD~1` means another commit in every iteration, and must not move the start along.
            Some(found) if found.start.named_as.as_ref() == Some(base) => {
                Ok(FoundStart::Recorded(found))
            }
            recorded => {
                let commit = self.resolve(base)?;
                let same = recorded.filter(|found| found.start.commit == commit);
                Ok(same.map_or(FoundStart::Named(commit), FoundStart::Recorded))
            }
        }
    }

    pub fn git(&self) -> Option<&Git> {
        self.workspace
            .repository_for(self.options)
            .map(|repository| &repository.git)
    }

    /// The revision that holds the work.
    pub fn work(&self) -> &str {
        self.revision.unwrap_or("HEAD")
    }

    /// Resolves `--base`. A branch moves on without the work, so it stands for the commit at which the work left it.
    fn resolve(&self, base: &str) -> Result<CommitId> {
        let no_git = || {
            Error::input("--base needs the git repository")
                .hint("run it inside one, or name one with -C")
        };
        let git = self.git().ok_or_else(no_git)?;
        let commit = commit_of_base(git, base)?;
        if ancestry::is_branch(git, base) {
            merge_base_with(git, base, &commit, self.work())
        } else {
            Ok(commit)
        }
    }

    fn recorded(&self) -> Result<Option<RunStart>> {
        let noted = || {
            self.options
                .audit
                .noted_start
                .as_ref()
                .map(|noted| RunStart::new(noted.start.clone()))
        };
        let Some(store) = self.store else {
            return Ok(noted());
        };
        match (self.state.run(), &self.state.newest) {
            // Until the run has a tick its start may be stored again, which needs the baseline's output.
            (Some(run), _) if run.summary.tick_count == 0 => RunStart::read(store, run),
            (Some(run), _) => Ok(start_of(store, run)?.map(|start| RunStart {
                start,
                output: Vec::new(),
                is_stored: true,
            })),
            // The hook has carried unjudged work into its start already.
            (None, Some(previous)) if self.options.audit.noted_start.is_none() => {
                self.inherited_from(store, previous)
            }
            (None, _) => Ok(noted()),
        }
    }

    /// Work that goes on from an unsettled run keeps that run's start. Otherwise `--new-run` would hide what the
    /// earlier run changed.
    fn inherited_from(&self, store: &Store, previous: &Run) -> Result<Option<RunStart>> {
        let Some(git) = self.git() else {
            return Ok(None);
        };
        if store.start(previous)?.is_none() || is_settled(store, previous)? {
            return Ok(None);
        }
        let Some(RunStart { start, output, .. }) = RunStart::read(store, previous)? else {
            return Ok(None);
        };
        let leads_here = |commit: &CommitId| ancestry::is_ancestor(git, commit, self.work());
        let holds_its_work = |last: &CommitId| {
            leads_here(last) || has_a_file_of(git, &start.commit, last, self.work())
        };
        let goes_on = start.anchor.as_ref().is_none_or(leads_here)
            || previous.summary.last_commit.iter().any(holds_its_work);
        Ok(goes_on.then(|| RunStart {
            start: start.handed_on_by(previous),
            output,
            is_stored: false,
        }))
    }
}

/// The commit that `--base` names.
pub fn commit_of_base(git: &Git, base: &str) -> Result<CommitId> {
    let commit = git
        .resolve_commit(base)
        .map_err(|failure| Error::from(failure).at(format!("--base {base}")))?;
    commit.map(CommitId::new).ok_or_else(|| {
        Error::input(format!("--base {base}: the repository has no such commit"))
            .hint("check the revision; a CI job may have to fetch that branch first")
    })
}

/// Finds the commit at which the revision `work` left the history of `base`, whose own commit is `base_commit`.
pub fn merge_base_with(git: &Git, base: &str, base_commit: &str, work: &str) -> Result<CommitId> {
    ancestry::merge_base(git, base_commit, &git.named_commit(work)?)?.ok_or_else(|| {
        Error::input(format!("--base {base} has no commit in common with {work}"))
            .hint("in a shallow clone, fetch the history first, as with `git fetch --unshallow`")
    })
}

/// Whether `work` has a file just as the change from `start` to `last` left it, as after a rebase or a squash.
fn has_a_file_of(git: &Git, start: &str, last: &str, work: &str) -> bool {
    let Ok(since) = git_tree::changed_paths(git, last, work) else {
        return false;
    };
    let is_kept = |path: &String| since.binary_search(path).is_err();
    git_tree::changed_paths(git, start, last).is_ok_and(|changed| changed.iter().any(is_kept))
}

/// Whether a run ended on a green against which nothing was found.
fn is_settled(store: &Store, run: &Run) -> Result<bool> {
    let verdict = |tick: StoredTick| tick.facts.audit().map(|audit| audit.verdict);
    Ok(match store.last_tick(run)?.and_then(verdict) {
        Some(Verdict::Sound) => true,
        // A step that audits nothing does not settle what the last iteration left open.
        Some(Verdict::Unaudited) => {
            let last_iteration = store.iteration(run, run.summary.last_iteration)?;
            matches!(
                last_iteration.and_then(verdict),
                Some(Verdict::Sound | Verdict::Unaudited)
            )
        }
        _ => false,
    })
}
