//! Settling which run the loop drives, and keeping other drivers off it.

use super::committing;
use super::context::LoopContext;
use crate::engine::ledger_state::{LedgerState, Target};
use crate::host::clock;
use crate::model::error::{Error, Result};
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
    let uid = state.run().map_or_else(clock::new_uid, |run| Ok(run.head.uid.clone()))?;
    let claims = way_to_it.into_iter().chain([claim(&uid)?]).collect();
    if state.run().is_none() {
        committing::check_can_begin(context)?;
    }
    context.branch = committing::branch_of_the_run(context, &store, state.run())?;
    context.target.uid = Some(uid);
    Ok(claims)
}
