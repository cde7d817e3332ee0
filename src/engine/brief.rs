//! The next iteration's brief, made again from the store.

use std::path::Path;

use super::brief_file::{self, BriefFile};
use super::read::{OpenRun, WhichRun};
use super::workspace::Workspace;
use crate::model::error::{Error, Result};
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::render::brief::{GateOutput, Printed, Task};
use crate::render::phrases;
use crate::store::Store;

/// It is written to `out` as well, if that is given.
pub fn next_brief(workspace: &Workspace, which: &WhichRun, task_file: &Path, out: Option<&Path>) -> Result<String> {
    let task = brief_file::read_task(task_file)?;
    let out = out.map(|out| BriefFile::new(out, task_file)).transpose()?;
    let brief = workspace.with_run(which, |&OpenRun { store, run }| {
        run.head.policy.check_has_briefs()?;
        let is_open = run.summary.status == Some(Status::Continue) && !run.is_imported();
        let red = store.iteration(run, run.summary.last_iteration)?.filter(|_| is_open).ok_or_else(|| {
            let state = if run.is_imported() { "imported from keel's ledger" } else { run.status_word() };
            Error::refused(format!("there is no next iteration: the run is {state}"))
                .hint("a brief follows an iteration whose decision is continue; --new-run begins another run")
        })?;
        brief_after(store, run, &red, &task, None)
    })?;
    if let Some(out) = &out {
        out.draft(&brief)?.publish()?;
    }
    Ok(brief)
}

/// The brief that followed `tick`. `if_pruned` is the same output from elsewhere, if there is any.
pub(super) fn brief_after(
    store: &Store,
    run: &Run,
    tick: &StoredTick,
    task: &Task,
    if_pruned: Option<Vec<&[String]>>,
) -> Result<String> {
    let evidence = store.evidence(tick)?;
    let outputs = match &evidence {
        Some(gates) => {
            Some(gates.iter().map(|gate| GateOutput { parts: &gate.output, tests: &gate.failed_tests }).collect())
        }
        None => if_pruned.map(|gates| gates.into_iter().map(|parts| GateOutput { parts, tests: &[] }).collect()),
    };
    let printed = Printed { outputs, show_command: phrases::show_tick(run, tick.number) };
    Ok(task.next(&run.head.policy, &tick.facts, &printed, store.title_at(run, tick)?.as_deref()))
}
