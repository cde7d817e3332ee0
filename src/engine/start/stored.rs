//! Reading the start that a run has stored.

use crate::engine::workspace::Workspace;
use crate::model::audit::start::Start;
use crate::model::audit::start_record::StartOutput;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::render::start::StartView;
use crate::store::Store;

/// A start, with all that is needed to store it.
#[derive(Clone, PartialEq)]
pub struct RunStart {
    pub start: Start,
    /// What the baseline's gates printed. It is read only where it may have to be stored again.
    pub output: StartOutput,
    /// Whether the store has the start just as it is here.
    pub is_stored: bool,
}

/// Reads the run's start, if it has one.
pub fn start_of(store: &Store, run: &Run) -> Result<Option<Start>> {
    store
        .start(run)?
        .map(|stored| Start::from_record(&stored.record))
        .transpose()
}

/// The run's start as it is shown, with what its gates printed.
pub fn start_in_full(store: &Store, run: &Run) -> Result<StartView> {
    let start = RunStart::read(store, run)?;
    Ok(StartView {
        run: run.clone(),
        start: start.map(|found| (found.start, found.output)),
    })
}

/// Warns if the run's start, or the one that it inherited, was chosen on another machine.
pub fn warn_if_fetched(workspace: &Workspace, store: &Store, run: &Run) -> Result<()> {
    if let Some(start) = start_of(store, run)?
        && was_fetched(store, run, &start.commit)?
    {
        workspace.warn(
            "this run was fetched, so whoever pushed it chose the commit that the work is compared with. To choose that commit yourself, give --base REV",
        );
    }
    Ok(())
}

/// Whether the start at `commit` came from a remote, either with `run` or with a run from which that inherited it.
///
/// The search ends at the first run that did not inherit its start, because that run is where the start was chosen.
pub fn was_fetched(store: &Store, run: &Run, commit: &str) -> Result<bool> {
    let mut next = Some(run.clone());
    while let Some(run) = next.take() {
        if store.was_start_fetched(&run, commit)? {
            return Ok(true);
        }
        let is_inherited = start_of(store, &run)?.is_some_and(|it| it.inherited_from.is_some());
        if let Some(uid) = run.head.previous_uid.as_ref().filter(|_| is_inherited) {
            // Imported runs could name each other in a circle, so the order must fall at every step.
            let is_earlier = |previous: &Run| previous.head.order < run.head.order;
            next = store.run_by_uid(uid)?.filter(is_earlier);
        }
    }
    Ok(false)
}

impl RunStart {
    /// Wraps a start that is not stored yet.
    pub fn new(start: Start) -> Self {
        Self {
            start,
            output: Vec::new(),
            is_stored: false,
        }
    }

    /// Works like [`start_of`], and also reads what the baseline's gates printed.
    pub fn read(store: &Store, run: &Run) -> Result<Option<Self>> {
        let Some(stored) = store.start(run)? else {
            return Ok(None);
        };
        let output = store.start_output(run, &stored)?.unwrap_or_default();
        Ok(Some(Self {
            start: Start::from_record(&stored.record)?,
            output,
            is_stored: true,
        }))
    }
}
