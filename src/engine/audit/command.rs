//! `loopdb audit`: running the gates on HEAD, outside any loop.

use crate::engine::ledger_state::{LedgerState, Target};
use crate::engine::options::TickOptions;
use crate::engine::record::{RecordOptions, record};
use crate::engine::start::find::{FoundStart, RunStart, StartFinder};
use crate::engine::workspace::Workspace;
use crate::model::error::{Error, Result};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::AUDIT_STEP;
use crate::render::answer::Answer;
use crate::store::Store;

/// Records the audit of HEAD as a step.
pub fn audit_head(workspace: &Workspace, mut tick: TickOptions) -> Result<Answer> {
    if workspace.repository.as_ref().is_none_or(|repository| repository.worktree.is_none()) {
        return Err(Error::input("an audit needs the git repository").hint("run it in a worktree, or name one with -C"));
    }
    if let Some(store) = workspace.store_if_any()? {
        let state = LedgerState::read(Some(&store), &Target::new(workspace, &tick)?)?;
        if let Some(run) = state.run() {
            check_the_start(workspace, &store, &state, &tick)?;
            // No tick of a run that has forked passes the merge gate.
            tick.new_run = store.has_forked(run)?;
        }
    }
    record(workspace, &RecordOptions { tick, kind: TickKind::Step(AUDIT_STEP.to_owned()), ..RecordOptions::default() })
}

/// Objects where an audit would hold the work of a recorded run to a start that says nothing of it.
fn check_the_start(workspace: &Workspace, store: &Store, state: &LedgerState, options: &TickOptions) -> Result<()> {
    let finder = StartFinder { workspace, options, store: Some(store), state, revision: None };
    let (Some(run), Some(git)) = (state.run(), finder.git()) else { return Ok(()) };
    let began_elsewhere =
        |base: &str| RunStart::stored_in(store, run, false).map(|found| found.is_some_and(|it| !it.start.is_at(base)));
    match finder.find()? {
        FoundStart::Recorded(_) if store.was_fetched(run)? => workspace.warn(
            "the run's start was fetched, and whoever pushed it chose it; --base REV audits against a start of yours",
        ),
        FoundStart::Named(base) if *base == git.named_commit("HEAD")? && began_elsewhere(&base)? => {
            return Err(Error::input("--base already holds HEAD, so there is no work to audit against it")
                .hint("leave it out to audit against the run's start, or name the commit before the work"));
        }
        _ => {}
    }
    Ok(())
}
