//! `loopdb audit`: running the gates on HEAD and giving it a verdict, outside any loop.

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
use crate::model::error::{Error, Result};
use crate::model::findings::open::Accepted;
use crate::model::ledger::accepted_reason::{APPROVE_STEP, AcceptedReason};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::AUDIT_STEP;
use crate::render::answer::Answer;
use crate::store::Store;

/// The explanation that is stored for the reasons that `--accepted-by` accepts.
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

/// Accepts the reasons that this audit found. Those that an earlier tick found stay open.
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
        // The merge gate refuses every tick of a run that has forked, so the audit begins a new
        // run.
        options.new_run = store.has_forked(run)?;
    }
    let config = &workspace.config()?;
    let plan = PlanInputs {
        named_files: file_behind_stdout().into_iter().collect(),
        ..PlanInputs::new(workspace, &options, config)?
    }
    .resolve()?;
    let step = TickKind::Step(AUDIT_STEP.to_owned());
    tick::take(&plan.tick(step, &plan.redactor()), Vec::new())
}

/// Renumbers the reasons' lines after the audit of a merge commit, so that they fit the branch that
/// was merged. A pull request's annotations need those numbers.
///
/// The two differ if the base has changed the same file. A line that git cannot follow keeps its
/// number.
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

/// The file that stdout is redirected to, on a system that can tell, such as Linux.
///
/// For `loopdb audit >audit.sarif` the shell creates that file first, and it must not count as
/// uncommitted work.
fn file_behind_stdout() -> Option<PathBuf> {
    let path = std::fs::canonicalize("/dev/stdout").ok()?;
    path.is_file().then_some(path)
}

/// Chooses the base when `--base` is not given. None if the run's own start is to be used.
fn default_base(git: &Git, store: Option<&Store>, state: &LedgerState) -> Result<Option<String>> {
    let holds_head = |branch: &String| ancestry::is_ancestor(git, "HEAD", branch);
    if let Some((store, run)) = store.zip(state.run().or(state.newest.as_ref())) {
        if run.summary.iteration_count > 0 {
            return Ok(None);
        }
        // If the branch was only ever audited against the default branch, use that again, since the
        // branch may have been rebased.
        let named_as = start_of(store, run)?.and_then(|start| start.named_as);
        let branch = upstream::default_branch(git);
        return Ok(branch.filter(|branch| named_as.as_ref() == Some(branch) && !holds_head(branch)));
    }
    let problem = match upstream::default_branch(git) {
        Some(branch) if holds_head(&branch) => {
            format!(
                "there is nothing to audit: the default branch, {branch}, already holds HEAD"
            )
        }
        Some(branch) => return Ok(Some(branch)),
        None => "cannot tell where the work began: the issue has no run, and the repository has no default branch"
            .to_owned(),
    };
    Err(Error::input(problem)
        .hint("give --base REV with the commit before the work, such as HEAD^"))
}

/// Fails if the base already holds the run's work. An audit of HEAD against itself would say
/// nothing about that work.
fn check_base_leaves_work(git: &Git, store: &Store, run: &Run, merge_base: &str) -> Result<()> {
    if merge_base == git.named_commit("HEAD")?
        && start_of(store, run)?.is_some_and(|start| !start.is_at(merge_base))
    {
        return Err(
            Error::input("there is nothing to audit: --base already holds HEAD")
                .hint("name the commit before the work, such as HEAD^ after a squash merge"),
        );
    }
    Ok(())
}

/// Fails if git lacks the run's start, as in another clone or after `git gc` has dropped a
/// snapshot. An audit could then only make the run's verdict worse.
fn check_git_has_the_start(git: &Git, store: &Store, run: &Run) -> Result<()> {
    match start_of(store, run)? {
        Some(start) if git.resolve_commit(&start.commit)?.is_none() => Err(Error::input(format!(
            "cannot audit: the repository lacks the run's start, which is {}",
            start.in_words()
        ))
        .hint("fetch it if it was pushed, or give --base REV with the commit before the work")),
        _ => Ok(()),
    }
}
