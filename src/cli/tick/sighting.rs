//! A tick's commit and what git says of it, redacted.

use super::Request;
use crate::cli::flags::RunFlags;
use crate::host::git::is_object_id;
use crate::host::git_facts::{PendingSnapshot, Snapshot};
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::ledger::compose::{Labels, Observation};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::GitFacts;
use crate::model::text;

/// The ledger keeps names and subjects for good, so it keeps no more of one than this.
const MAX_NAME_CHARS: usize = 1000;

pub enum PendingCommit<'a> {
    Asked(PendingSnapshot<'a>),
    Reported(Option<String>),
}

pub enum Commit<'a> {
    Seen(Box<Snapshot<'a>>),
    Reported(Option<String>),
}

fn clean_name(redactor: &Redactor, name: &str) -> String {
    text::clip(text::trim(&redactor.clean(name)), MAX_NAME_CHARS)
}

impl RunFlags {
    pub fn labels(&self, redactor: &Redactor) -> Labels {
        let clean = |name: &Option<String>| {
            name.as_deref().map(|name| clean_name(redactor, name)).filter(|name| !name.is_empty())
        };
        Labels { implementer: clean(&self.implementer), title: clean(&self.title), pull_request: self.pull_request }
    }
}

impl<'a> PendingCommit<'a> {
    pub fn finish(self) -> Result<Commit<'a>> {
        Ok(match self {
            Self::Asked(pending) => pending
                .finish(&crate::cli::terminal::warner())?
                .map_or(Commit::Reported(None), |seen| Commit::Seen(Box::new(seen))),
            Self::Reported(commit) => Commit::Reported(commit),
        })
    }
}

impl<'a> Commit<'a> {
    pub fn start(request: &Request<'a>) -> Result<PendingCommit<'a>> {
        match (request.context.repository.as_ref().filter(|_| !request.no_git), request.revision) {
            (Some(repository), revision) => Snapshot::start(repository, revision).map(PendingCommit::Asked),
            (None, Some(id)) if !is_object_id(id) => {
                Err(Error::input(format!("--commit {id} is not 7 to 64 hex digits"))
                    .hint("outside git, and with --no-git, there is nothing to resolve a name against"))
            }
            (None, id) => Ok(PendingCommit::Reported(id.map(str::to_owned))),
        }
    }

    fn snapshot(&self) -> Option<&Snapshot<'a>> {
        if let Self::Seen(snapshot) = self { Some(snapshot) } else { None }
    }

    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Seen(snapshot) => Some(&snapshot.commit),
            Self::Reported(commit) => commit.as_deref(),
        }
    }

    pub fn descends_from(&self, other: &str) -> Option<bool> {
        self.snapshot()?.descends_from(other)
    }

    /// All of a sighting but its gates.
    pub fn sight(&self, request: &Request, run: Option<&Run>) -> Observation {
        let gates_run_here = request.gates.runs_commands();
        let mut worktree =
            self.snapshot().map(|seen| seen.worktree(request.own_files, gates_run_here)).unwrap_or_default();
        let redactor = request.redactor.uncounted();
        worktree.modified.iter_mut().chain(&mut worktree.untracked).for_each(|path| *path = redactor.clean(path));
        Observation {
            commit: self.id().map(crate::model::commit::CommitId::new),
            git: self.facts(request, run),
            worktree,
            gates: Vec::new(),
            usage: request.usage.clone(),
            labels: request.labels.clone(),
        }
    }

    pub fn facts(&self, request: &Request, run: Option<&Run>) -> Option<GitFacts> {
        let (snapshot, redactor) = (self.snapshot()?, request.redactor);
        let previous = run.and_then(|run| run.summary.last_commit.as_deref());
        // Asked now, so that the answer is at hand when the store is locked.
        previous.map(|previous| snapshot.descends_from(previous));
        let mut facts = snapshot.facts(previous.or(request.began_at));
        for name in [&mut facts.subject, &mut facts.author].into_iter().chain(&mut facts.branch) {
            *name = clean_name(redactor, name);
        }
        for file in facts.files.iter_mut().flatten() {
            [&mut file.path].into_iter().chain(&mut file.source).for_each(|path| *path = redactor.clean(path));
        }
        Some(facts)
    }
}
