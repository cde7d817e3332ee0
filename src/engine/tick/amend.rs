//! A run's policy is frozen only at its first tick. Until then, the caller's flags may change it.

use super::request::TickRequest;
use crate::engine::workspace::Workspace;
use crate::model::audit::start_record::{self, StartRecord};
use crate::model::error::Result;
use crate::model::ledger::run::{Run, RunHead};

/// Gives the head that `run` must be stored with before the tick, or `None` if it needs no change.
pub fn amended_head(request: &TickRequest, run: &Run) -> Option<RunHead> {
    if run.summary.tick_count > 0 {
        return None;
    }
    let policy = run.head.policy.amended(&request.plan.options.policy);
    (policy != run.head.policy).then(|| RunHead {
        policy,
        ..run.head.clone()
    })
}

/// Stores the run again with `head`, and with the start that it has.
pub fn store_head(workspace: &Workspace, head: RunHead) -> Result<()> {
    let store = workspace.store_for_writing()?;
    let writer = store.lock()?;
    let Some(stored) = writer.run_by_uid(&head.uid)? else {
        return Ok(());
    };
    let Some(start) = writer.start(&stored)? else {
        return writer.begin_run(
            &Run::begin(RunHead {
                start_sha256: None,
                ..head
            }),
            None,
        );
    };
    // The output may have been pruned, so its hash is taken again.
    let output = writer.start_output(&stored, &start)?.unwrap_or_default();
    let record = StartRecord {
        output_sha256: start_record::hash_of_output(&output),
        ..start.record
    };
    writer.begin_run(
        &Run::begin(RunHead {
            start_sha256: Some(record.sha256()),
            ..head
        }),
        Some((&record, &output)),
    )
}
