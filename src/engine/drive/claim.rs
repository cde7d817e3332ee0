//! Settling which run the loop drives, keeping other drivers off it, and storing its start.

use super::committing;
use super::context::LoopContext;
use crate::engine::ledger_state::{LedgerState, Target};
use crate::engine::start::begin::{self, Beginning};
use crate::host::auto_commit::staging::CommitScope;
use crate::model::error::{Error, Result};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::commit_message::SubjectTemplate;
use crate::model::ledger::policy::Policy;
use crate::store::Claim;

/// The run is this loop's for as long as the claims live.
pub fn claim_the_run(context: &mut LoopContext) -> Result<Vec<Claim>> {
    // A refusal makes no store.
    if context.workspace.store_if_any()?.is_none() {
        committing::check_can_begin(context)?;
    }
    let store = context.workspace.store_for_writing()?;
    let Target { issue, label, new_run, .. } = &context.target;
    let claim = |name: &str| {
        store.claim(name)?.ok_or_else(|| {
            Error::refused(format!("another `loopdb run` is driving this run of issue {issue}"))
                .hint("wait for it, or drive a run of your own in another worktree with --run-id ID")
        })
    };
    // A run has no uid until it is stored, so the way to it is claimed too.
    let way_to_it = (!new_run).then(|| claim(&format!("{}\n{label:?}", issue.to_ascii_lowercase()))).transpose()?;
    let state = LedgerState::read(Some(&store), &context.target)?;
    let uid = state.uid_of_the_run()?;
    let claims = way_to_it.into_iter().chain([claim(&uid)?]).collect();
    if !begin::may_adopt_work(context.workspace, &store, &state)? {
        committing::check_can_begin(context)?;
    }
    context.branch = committing::branch_of_the_run(context, &store, state.run())?;
    context.target.uid = Some(uid);
    Ok(claims)
}

/// Until the run has a tick its policy follows the flags and the config, but a budget that was typed once stays.
pub fn begin_the_run(context: &LoopContext) -> Result<()> {
    let LoopContext { workspace, options, config, target, gates, own_files, .. } = context;
    let attempt = context.attempt(TickKind::NextIteration);
    let policy = &|stored: Option<&Policy>| match stored {
        Some(stored) if stored.has_a_typed_budget() => stored.amended(&attempt.policy),
        _ => Policy::resolve(&attempt.policy, &attempt.knobs),
    };
    let commit = |words: &str| {
        // A hook that demands a form demands it of this commit too.
        let in_form = |form: &SubjectTemplate| form.fill(&target.issue, 0, policy(None).max_iterations, Some(words));
        let subject = options.commit_subject.as_ref().map_or(words.to_owned(), in_form);
        match committing::commit(context, &subject, CommitScope::AllChanges, None, &context.redactor())? {
            Some(refused) => Err(Error::input(format!("{}\n{}", refused.obstacle.cause, refused.printed).trim_end())),
            None => Ok(()),
        }
    };
    let commit = options.auto_commit.then_some(&commit as _);
    Beginning { workspace, options: &options.tick, config, target, gates, own_files, policy, commit }.begin().map(drop)
}
