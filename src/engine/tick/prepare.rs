//! The first step of a tick: which commit it is about, and whether the ledger would take it.

use std::path::PathBuf;

use super::amend;
use super::judged_commit::JudgedCommit;
use super::request::{LedgerReply, TickRequest};
use crate::engine::ledger_state::LedgerState;
use crate::engine::start::stored::RunStart;
use crate::host::{clock, git_version};
use crate::model::error::Result;
use crate::model::ledger::admission::Admission;
use crate::model::ledger::retention::Bounds;
use crate::render::answer::Answer;
use crate::store::Store;

pub enum Preparation<'a> {
    Ready(Box<Prepared<'a>>),
    AlreadyRecorded(Box<Answer>),
}

/// A tick that the ledger would take, before any gate has run.
pub struct Prepared<'a> {
    pub commit: JudgedCommit<'a>,
    pub state: LedgerState,
    pub admission: Admission,
    pub start: Option<RunStart>,
    /// How much of the issue's evidence is kept. The config beside an outside runner's folder may set that.
    pub bounds: Result<Bounds>,
    /// The store is still open, unless gates are to run. They may take long, and may touch the store's files
    /// themselves.
    pub store: Option<Store>,
}

pub fn prepare<'a>(request: &TickRequest<'a>) -> Result<Preparation<'a>> {
    let workspace = request.plan.workspace;
    // Fail on a bad `LOOPDB_NOW` before any gate runs.
    clock::now()?;
    // git works while the store is read.
    let pending_commit = JudgedCommit::ask(request)?;
    let store = request.plan.open_store()?;
    let snapshot = store.as_ref().map(Store::snapshot).transpose()?;
    let state = LedgerState::read(store.as_ref(), &request.plan.target)?;
    // Asking costs a process, so a plain record does so only when it opens a run.
    if state.run().is_none() && workspace.repository_for(request.plan.options).is_some() {
        git_version::require_supported()?;
    }
    let commit = pending_commit.finish(request)?;
    if let Some(head) = state
        .run()
        .and_then(|run| amend::amended_head(request, run))
    {
        drop(snapshot);
        drop(store);
        amend::store_head(workspace, head)?;
        return prepare(request);
    }
    let admission = match request.ask_the_ledger(store.as_ref(), &state, commit.id())? {
        LedgerReply::Admitted(admission) => admission,
        LedgerReply::AlreadyRecorded(answer) => return Ok(Preparation::AlreadyRecorded(answer)),
    };
    let bounds = bounds_of_the_issue(request, store.as_ref(), &state)?;
    let start = request.plan.start.clone();
    drop(snapshot);
    if state
        .run()
        .is_some_and(|run| run.head.knobs != Some(request.plan.config.knobs.fingerprint()))
    {
        workspace.warn("the config's knobs have changed since this run began, but the run keeps the settings that it began with. To use the new ones, give --new-run");
    }
    tracing::debug!(
        issue = request.plan.target.issue,
        iteration = admission.iteration,
        commit = commit.id(),
        "prepared"
    );
    let store = store.filter(|_| !request.gates.runs_commands());
    Ok(Preparation::Ready(Box::new(Prepared {
        commit,
        state,
        admission,
        start,
        bounds,
        store,
    })))
}

/// Finds how much of the issue's evidence is kept.
///
/// The outer error refuses the tick, because the config beside the folder that the caller names is broken. The inner
/// error comes from any other config, and only prevents pruning.
fn bounds_of_the_issue(
    request: &TickRequest,
    store: Option<&Store>,
    state: &LedgerState,
) -> Result<Result<Bounds>> {
    let mut folders: Vec<PathBuf> = request
        .runner_tick
        .iter()
        .map(|runner| runner.folder.clone())
        .collect();
    request
        .plan
        .workspace
        .bounds_for(&folders, Bounds::default())?;
    if let (Some(store), Some(issue)) = (store, &state.issue) {
        folders.extend(store.runner_folders(issue)?);
    }
    Ok(request
        .bounds
        .clone()
        .and_then(|bounds| request.plan.workspace.bounds_for(&folders, bounds)))
}
