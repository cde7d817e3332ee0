//! The commit that a tick's gates judge, and what git says of it, redacted.

use super::request::TickRequest;
use crate::engine::labels::clean_name;
use crate::engine::start::stored::RunStart;
use crate::host::git::is_object_id;
use crate::host::git_diff::Changes;
use crate::host::git_facts::{InspectedCommit, PendingInspection};
use crate::host::{committed, snapshot};
use crate::input::patch_secrets;
use crate::model::audit::start::Start;
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::GitFacts;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::patch::facts::PatchFacts;

pub enum JudgedCommit<'a> {
    /// Git has described the commit.
    Inspected(Box<InspectedCommit<'a>>),
    /// Git was not asked, or knows no commit. This holds the id that the caller gave, if any.
    Reported(Option<String>),
}

/// A [`JudgedCommit`] that git may still be working on.
pub enum PendingCommit<'a> {
    Asked(Box<PendingInspection<'a>>),
    Reported(Option<String>),
}

impl<'a> PendingCommit<'a> {
    pub fn finish(self, request: &TickRequest) -> Result<JudgedCommit<'a>> {
        let pending = match self {
            Self::Asked(pending) => pending,
            Self::Reported(commit) => return Ok(JudgedCommit::Reported(commit)),
        };
        let warnings = &request.plan.workspace.warnings;
        Ok(
            match pending.finish(request.gates.runs_commands(), warnings)? {
                Some(inspected) => JudgedCommit::Inspected(Box::new(inspected)),
                None => JudgedCommit::Reported(None),
            },
        )
    }
}

impl<'a> JudgedCommit<'a> {
    /// Starts git on the commit of the request, and does not wait for its answer.
    pub fn ask(request: &TickRequest<'a>) -> Result<PendingCommit<'a>> {
        match (
            request.plan.workspace.repository_for(request.plan.options),
            request.revision,
        ) {
            (Some(repository), revision) => {
                PendingInspection::start(repository, revision, request.survey.cloned())
                    .map(|pending| PendingCommit::Asked(Box::new(pending)))
            }
            (None, Some(id)) if !is_object_id(id) => Err(Error::input(format!(
                "--commit {id} is not 7 to 64 hex digits"
            ))
            .hint("outside git, and with --no-git, there is nothing to resolve a name against")),
            (None, id) => Ok(PendingCommit::Reported(id.map(str::to_owned))),
        }
    }

    pub fn inspected(&self) -> Option<&InspectedCommit<'a>> {
        if let Self::Inspected(inspected) = self {
            Some(inspected)
        } else {
            None
        }
    }

    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Inspected(inspected) => Some(&inspected.commit),
            Self::Reported(commit) => commit.as_deref(),
        }
    }

    /// Whether the commit is `other` or descends from it. This is `None` if git cannot tell.
    pub fn descends_from(&self, other: &str) -> Option<bool> {
        self.inspected()?.descends_from(other)
    }

    /// Gives the commit's facts and the text of its patch. The changes count from the last commit of `run`, or else
    /// from where the run began.
    pub fn facts(
        &self,
        request: &TickRequest,
        run: Option<&Run>,
        start: Option<&RunStart>,
    ) -> Option<(GitFacts, String)> {
        let (inspected, redactor) = (self.inspected()?, request.redactor);
        let previous = run.and_then(|run| run.summary.last_commit.as_deref());
        if let Some(previous) = previous {
            // The answer is kept, so that git need not be asked while the store is locked.
            inspected.descends_from(previous);
        }
        let began_at = start
            .and_then(|found| found.start.run_began_at.as_deref())
            .or(request.began_at);
        let base = previous.or(began_at).or(inspected.parents().next());
        let (mut facts, mut text) = (inspected.facts.clone(), String::new());
        if let Some(Changes { mut files, patch }) = inspected.changes(base) {
            let snapshot = start.and_then(|found| {
                snapshot_with_older_untracked_files(request, &found.start, inspected, base)
            });
            if let Some(snapshot) = snapshot {
                drop_untouched_files(&mut files, inspected, base, snapshot);
            }
            facts.files = Some(files);
            if let Some(patch) = patch {
                let brought_in = base
                    .map(|base| inspected.brought_in_since(base))
                    .unwrap_or_default();
                let (base, change) = (base.map(CommitId::new), patch.change.without(brought_in));
                text = patch_secrets::clean(patch, redactor);
                let sha256 = (!text.is_empty()).then(|| Sha256::of(&text));
                facts.patch = Some(PatchFacts {
                    base,
                    sha256,
                    change,
                    run_change: None,
                    issue_change: None,
                });
            }
        }
        for name in [&mut facts.subject, &mut facts.author]
            .into_iter()
            .chain(&mut facts.branch)
        {
            *name = clean_name(redactor, name);
        }
        facts
            .files
            .iter_mut()
            .flatten()
            .for_each(|file| patch_secrets::clean_paths(file, redactor));
        Some((facts, text))
    }
}

/// Finds the snapshot whose new files may have been untracked before the work began. It gives `None` if there were no
/// such files.
fn snapshot_with_older_untracked_files<'a>(
    request: &TickRequest,
    start: &'a Start,
    judged: &'a InspectedCommit,
    base: Option<&'a str>,
) -> Option<&'a str> {
    if start.is_snapshot() {
        return Some(&start.commit);
    }
    // A hook that did not see the worktree before the turn cannot tell the agent's new files from the person's.
    let was_start_unseen =
        request.plan.options.audit.noted_start.is_some() && start.hidden.is_none();
    let snapshot = if judged.is_snapshot() {
        Some(judged.commit.as_str())
    } else {
        base
    };
    snapshot.filter(|_| was_start_unseen)
}

/// Between a snapshot and a commit, the files that were untracked at the `start` seem to come or to go. The work did
/// neither, and their names must stay out of the ledger.
fn drop_untouched_files(
    files: &mut Vec<ChangedFile>,
    judged: &InspectedCommit,
    base: Option<&str>,
    start: &str,
) {
    let git = &judged.repository.git;
    let seeming_change = if judged.is_snapshot() {
        FileChange::Added
    } else {
        FileChange::Deleted
    };
    let base_is_a_snapshot =
        || base.is_some_and(|base| snapshot::parents_if_snapshot(git, base).is_some());
    if !files.iter().any(|file| file.change == seeming_change)
        || base_is_a_snapshot() == judged.is_snapshot()
    {
        return;
    }
    let untracked = committed::paths_added_by(git, start);
    files.retain(|file| file.change != seeming_change || !untracked.contains(&file.path));
}
