//! Choosing the run that the loop drives, keeping other loops away from it, and storing its start.

use super::committing::{self, CommitOutcome};
use super::context::LoopContext;
use crate::engine::begin::{self, RunStarter};
use crate::engine::ledger_state::{LedgerState, RunTarget};
use crate::engine::loops;
use crate::engine::worktree::view::WorktreeView;
use crate::host::ancestry;
use crate::host::auto_commit::staging::CommitScope;
use crate::model::error::{Error, Result};
use crate::model::ledger::activity::LoopState;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::commit_message::SubjectTemplate;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::Run;
use crate::store::{Claim, Store};

/// Finds the run or gives a new one its uid, and claims it. No other loop can drive the run while the claims live.
pub fn claim_the_run(context: &mut LoopContext) -> Result<Vec<Claim>> {
    // If there is no store yet, the check comes first, so that a refused loop leaves none behind.
    if context.plan.open_store()?.is_none() {
        committing::check_can_begin(context)?;
    }
    let store = context.workspace.store_for_writing()?;
    let RunTarget {
        issue,
        label,
        new_run,
        ..
    } = &context.plan.target;
    let claim = |name: &str| {
        store.claim(name)?.ok_or_else(|| {
            Error::refused(format!(
                "another `loopdb run` is driving this run of issue {issue}"
            ))
            .hint(
                "wait for it to end, or begin a separate run in another worktree with --run-id ID",
            )
        })
    };
    let mut claims = Vec::new();
    if !new_run {
        // A run has no uid until it is stored, so two loops could each begin one. The issue and label are claimed too.
        claims.push(claim(&format!(
            "{}\n{label:?}",
            issue.to_ascii_lowercase()
        ))?);
    }
    let state = LedgerState::read(Some(&store), &context.plan.target)?;
    let uid = state.uid_of_the_run()?;
    claims.push(claim(&uid)?);
    if !begin::may_adopt_work(context.workspace, &store, &state)? {
        committing::check_can_begin(context)
            .map_err(|refusal| with_hint_at_an_interrupted_run(refusal, context, &store))?;
    }
    context.branch = committing::branch_of_the_run(context, &store, state.run())?;
    context.plan.target.uid = Some(uid);
    Ok(claims)
}

/// The uncommitted changes that were refused may be the work of a loop that died on this branch.
fn with_hint_at_an_interrupted_run(refusal: Error, context: &LoopContext, store: &Store) -> Error {
    let Some(repository) = context.repository().filter(|_| !refusal.is_interruption()) else {
        return refusal;
    };
    let could_go_on = |run: &Run| -> Result<bool> {
        let target = RunTarget {
            uid: Some(run.head.uid.clone()),
            ..context.plan.target.clone()
        };
        Ok(begin::may_adopt_work(
            context.workspace,
            store,
            &LedgerState::read(Some(store), &target)?,
        )? && committing::branch_of_the_run(context, store, Some(run))?
            == ancestry::current_branch(&repository.git))
    };
    let loops =
        loops::listed(context.workspace, Some(&context.plan.target.issue)).unwrap_or_default();
    let mut interrupted = loops
        .iter()
        .filter(|listed| listed.seen.state == LoopState::Interrupted);
    match interrupted.rfind(|listed| could_go_on(&listed.run).unwrap_or(false)) {
        Some(listed) => refusal.hint(listed.as_the_owner_of_changes()),
        None => refusal,
    }
}

/// Stores the run with its start and its baseline.
///
/// Until the run has a tick, its policy follows the flags and the config. Only a budget that was once given on the
/// command line stays as it is.
pub fn begin_the_run(context: &LoopContext) -> Result<()> {
    let (options, target) = (context.options, &context.plan.target);
    let attempt = context.plan.attempt(TickKind::NextIteration, true);
    let policy = &|stored: Option<&Policy>| match stored {
        Some(stored) if stored.has_a_typed_budget() => stored.amended(&attempt.policy),
        _ => Policy::resolve(&attempt.policy, &attempt.knobs),
    };
    let commit = |words: &str, view: &WorktreeView| {
        // A `commit-msg` hook that needs the subject's template checks this commit too.
        let from_the_template = |form: &SubjectTemplate| {
            form.fill(&target.issue, 0, policy(None).max_iterations, Some(words))
        };
        let subject = options
            .commit_subject
            .as_ref()
            .map_or(words.to_owned(), from_the_template);
        let redactor = &context.plan.redactor();
        match committing::commit(context, &subject, CommitScope::AllChanges, view, redactor)? {
            CommitOutcome::Done(after) => Ok(after),
            CommitOutcome::Refused(refused) => Err(Error::input(
                format!("{}\n{}", refused.obstacle.cause, refused.printed).trim_end(),
            )),
        }
    };
    let begun = RunStarter {
        plan: &context.plan,
        policy,
        keeping: context.keeping(),
        auto_commit: options.auto_commit.then_some(&commit),
    }
    .begin()?;
    context.gate_output.replace(begun.gate_output);
    Ok(())
}
