//! `loopdb brief`: printing the prompt for a run's next iteration.

use std::path::Path;

use crate::engine::brief::{for_the_next_iteration, no_next_iteration, title_of};
use crate::engine::brief_file::{self, BriefFile};
use crate::engine::lookup::named_run;
use crate::engine::options::WhichRun;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;

/// Builds the brief for the run's next iteration. If `out` is given, the brief is also written
/// there.
pub fn next_brief(
    workspace: &Workspace,
    which: &WhichRun,
    task_file: &Path,
    out: Option<&Path>,
) -> Result<String> {
    let task = brief_file::read_task(task_file)?;
    let out = out.map(|out| BriefFile::new(out, task_file)).transpose()?;
    let brief = workspace.read_store(|store| {
        let run = &named_run(
            store,
            &workspace.issue(store, &which.issue)?,
            which.run_id.as_deref(),
        )?;
        // A run that has only steps is no loop, and so has no first iteration, unless it has a
        // start.
        if run.summary.last_iteration == 0
            && run.head.start_sha256.is_none()
            && run.summary.tick_count > 0
        {
            run.head.policy.check_has_briefs()?;
            return Err(no_next_iteration(run));
        }
        for_the_next_iteration(store, run, &task, title_of(store, run)?.as_deref())
    })?;
    if let Some(out) = &out {
        out.write(&brief)?;
    }
    Ok(brief)
}
