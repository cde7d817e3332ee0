//! `loopdb audit`: running the gates on HEAD, outside any loop.

use std::collections::HashMap;
use std::path::PathBuf;

use similar::{Algorithm, DiffOp, DiffTag};

use crate::engine::acceptances::{self, NewAcceptance};
use crate::engine::ledger_state::{LedgerState, RunTarget};
use crate::engine::options::TickOptions;
use crate::engine::plan::PlanInputs;
use crate::engine::start::find::{commit_of_base, merge_base_with};
use crate::engine::start::stored::{start_of, warn_if_fetched};
use crate::engine::tick;
use crate::engine::workspace::Workspace;
use crate::host::git::Git;
use crate::host::{ancestry, git_version, upstream};
use crate::model::audit::open::Accepted;
use crate::model::error::{Error, Result};
use crate::model::ledger::accepted_reason::{APPROVE_STEP, AcceptedReason};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::AUDIT_STEP;
use crate::model::text::short_commit;
use crate::render::answer::Answer;
use crate::store::Store;

/// What is stored as the explanation of `--accepted-by`.
const WHY_ALL_WAS_ACCEPTED: &str = "the audited commit was approved as a whole";

/// Records the audit of HEAD as a step. If `accepted_by` names a person, a second step accepts its reasons.
pub fn audit_head(
    workspace: &Workspace,
    options: TickOptions,
    accepted_by: Option<&str>,
) -> Result<Answer> {
    if accepted_by.is_some() {
        acceptances::refuse_an_agent()?;
    }
    let mut answer = record_the_audit(workspace, options)?;
    if let Some(name) = accepted_by {
        accept_its_reasons(workspace, &mut answer, name)?;
    }
    Ok(answer)
}

/// Reasons that an earlier tick found are not this audit's, and stay open.
fn accept_its_reasons(workspace: &Workspace, answer: &mut Answer, name: &str) -> Result<()> {
    let reasons: Vec<_> = answer
        .open
        .iter()
        .filter(|open| open.found_earlier.is_none() && open.accepted.is_none())
        .map(|open| (open, WHY_ALL_WAS_ACCEPTED))
        .collect();
    let acceptance = NewAcceptance {
        issue: &answer.run.head.issue,
        tree: answer.tick.facts.tree(),
        step: APPROVE_STEP,
        by: name,
        reasons: &reasons,
    };
    for stored in acceptances::record(workspace, &acceptance)? {
        let AcceptedReason {
            finding_id,
            by,
            why,
            ..
        } = stored.reason;
        let accepted = Accepted {
            by,
            why,
            at: stored.at,
        };
        for open in answer.open.iter_mut().filter(|open| open.id == finding_id) {
            open.accepted = Some(accepted.clone());
        }
        answer.tick.accepted.insert(finding_id, accepted);
    }
    Ok(())
}

fn record_the_audit(workspace: &Workspace, mut options: TickOptions) -> Result<Answer> {
    workspace.check_worktree_is_known()?;
    let Some(repository) = workspace
        .repository
        .as_ref()
        .filter(|repository| repository.worktree.is_some())
    else {
        return Err(Error::input("an audit needs the git repository")
            .hint("run it in a worktree, or name one with -C"));
    };
    git_version::require_supported()?;
    let (git, store) = (&repository.git, workspace.store_if_any()?);
    let state = LedgerState::read(store.as_ref(), &RunTarget::new(workspace, &options)?)?;
    if options.audit.base.is_none() {
        options.audit.base = default_base(git, store.as_ref(), &state)?;
    }
    if let Some(base) = &options.audit.base {
        options.audit.merge_base = Some(merge_base_with(
            git,
            base,
            &commit_of_base(git, base)?,
            "HEAD",
        )?);
    }
    // The store is closed again before the gates run, since they may touch its files.
    if let Some((store, run)) = store.zip(state.run()) {
        match &options.audit.merge_base {
            Some(merge_base) => check_base_leaves_work(git, &store, run, merge_base)?,
            None => {
                check_git_has_the_start(git, &store, run)?;
                warn_if_fetched(workspace, &store, run)?;
            }
        }
        // No tick of a run that has forked passes the merge gate.
        options.new_run = store.has_forked(run)?;
    }
    let config = &workspace.config()?;
    let plan = PlanInputs {
        named_files: file_of_the_answer().into_iter().collect(),
        ..PlanInputs::new(workspace, &options, config)?
    }
    .resolve()?;
    let step = TickKind::Step(AUDIT_STEP.to_owned());
    tick::take(&plan.tick(step, &plan.redactor()), Vec::new())
}

/// Gives the reasons of an audited merge the numbers that their lines have in the branch that was merged.
///
/// The two differ where the base has changed the same file. A line that git cannot follow keeps its number.
pub fn number_lines_as_in_the_branch(workspace: &Workspace, answer: &mut Answer) {
    let Some((repository, merge)) = workspace
        .repository
        .as_ref()
        .zip(answer.tick.facts.commit.as_deref())
    else {
        return;
    };
    let (merge, branch) = (merge.to_owned(), format!("{merge}^2"));
    let mut diffs_by_path = HashMap::new();
    let diff_of = |path: &str| {
        let read = |revision: &str| repository.git.file_at(revision, path).ok().flatten();
        let (merged, own) = read(&merge).zip(read(&branch))?;
        let [merged, own] =
            [&merged, &own].map(|file| file.split(|&byte| byte == b'\n').collect::<Vec<_>>());
        Some(similar::capture_diff_slices(
            Algorithm::Patience,
            &merged,
            &own,
        ))
    };
    for place in answer
        .open
        .iter_mut()
        .flat_map(|open| &mut open.reason.place)
    {
        let diff = diffs_by_path
            .entry(place.path.clone())
            .or_insert_with(|| diff_of(&place.path));
        let index = place.line.saturating_sub(1);
        let mut hunks = diff.iter().flatten().map(DiffOp::as_tag_tuple);
        if let Some((tag, merged, own)) = hunks.find(|(_, merged, _)| merged.contains(&index)) {
            let offset = if tag == DiffTag::Equal {
                index - merged.start
            } else {
                0
            };
            place.line = own.start + offset + 1;
        }
    }
}

/// The file that stdout is redirected to, where the system names it, as Linux does.
///
/// For `loopdb audit >audit.sarif` the shell makes that file first, and it must not count as uncommitted work.
fn file_of_the_answer() -> Option<PathBuf> {
    let path = std::fs::canonicalize("/dev/stdout").ok()?;
    path.is_file().then_some(path)
}

/// What stands for `--base` where that is not given. None if the issue's own start serves.
fn default_base(git: &Git, store: Option<&Store>, state: &LedgerState) -> Result<Option<String>> {
    let holds_head = |branch: &String| ancestry::is_ancestor(git, "HEAD", branch);
    if let Some((store, run)) = store.zip(state.run().or(state.newest.as_ref())) {
        if run.summary.iteration_count > 0 {
            return Ok(None);
        }
        // A branch that was only ever audited against the default branch may have been rebased since.
        let named_as = start_of(store, run)?.and_then(|start| start.named_as);
        let branch = upstream::default_branch(git);
        return Ok(branch.filter(|branch| named_as.as_ref() == Some(branch) && !holds_head(branch)));
    }
    let problem = match upstream::default_branch(git) {
        Some(branch) if holds_head(&branch) => {
            format!(
                "the default branch, {branch}, already holds HEAD, so there is no work to audit against it"
            )
        }
        Some(branch) => return Ok(Some(branch)),
        None => "the issue has no run, and the repository has no default branch to audit against"
            .to_owned(),
    };
    Err(Error::input(problem)
        .hint("give --base REV with the commit before the work, such as HEAD^"))
}

/// An audit of HEAD against itself would say nothing of the work that the run has recorded.
fn check_base_leaves_work(git: &Git, store: &Store, run: &Run, merge_base: &str) -> Result<()> {
    if merge_base == git.named_commit("HEAD")?
        && start_of(store, run)?.is_some_and(|start| !start.is_at(merge_base))
    {
        return Err(Error::input(
            "--base already holds HEAD, so there is no work to audit against it",
        )
        .hint("name the commit before the work, such as HEAD^ after a squash merge"));
    }
    Ok(())
}

/// A clone may lack the commit, and git drops a snapshot in time. An audit would then only spoil the run's verdict.
fn check_git_has_the_start(git: &Git, store: &Store, run: &Run) -> Result<()> {
    match start_of(store, run)? {
        Some(start) if git.resolve_commit(&start.commit)?.is_none() => Err(Error::input(format!(
            "the repository lacks the run's start, {}",
            short_commit(&start.commit)
        ))
        .hint("fetch that commit, or give --base REV with the commit before the work")),
        _ => Ok(()),
    }
}
