//! `loopdb start`: storing a run with its start and baseline, for a user who drives the loop
//! themselves.

use std::path::PathBuf;

use crate::engine::begin::RunStarter;
use crate::engine::brief;
use crate::engine::brief_file;
use crate::engine::ledger_state::LedgerState;
use crate::engine::options::TickOptions;
use crate::engine::plan::PlanInputs;
use crate::engine::start::stored::start_in_full;
use crate::engine::workspace::Workspace;
use crate::engine::worktree::keeping::WorkKeeping;
use crate::model::error::{Error, Result};
use crate::model::ledger::policy::{Policy, PolicyOptions};
use crate::render::start::StartView;

pub struct StartOptions {
    pub tick: TickOptions,
    /// The task, from which the first brief is made.
    pub task_file: Option<PathBuf>,
    pub brief_file: Option<PathBuf>,
}

pub struct Started {
    pub view: StartView,
    pub brief: Option<String>,
    /// True if the run had been started before, so that this call only resumed it.
    pub existed_before: bool,
}

pub fn start(workspace: &Workspace, options: &StartOptions) -> Result<Started> {
    let tick = &options.tick;
    if !tick.no_git {
        workspace.check_worktree_is_known()?;
    }
    let config = &workspace.config()?;
    let named_files = [&options.task_file, &options.brief_file]
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    let mut plan = PlanInputs {
        named_files,
        ..PlanInputs::new(workspace, tick, config)?
    }
    .resolve()?;
    let (task, brief_file) = brief_file::task_and_destination(
        options.task_file.as_deref(),
        options.brief_file.as_deref(),
    )?;
    let flags = PolicyOptions {
        enable: tick.policy.enable || task.is_some(),
        ..tick.policy
    };

    let state = LedgerState::read(plan.open_store()?.as_ref(), &plan.target)?;
    if let Some(run) = state.run().filter(|run| run.summary.tick_count > 0) {
        if run.has_ended() {
            return Err(
                Error::refused(format!("the run has ended: it is {}", run.status_word()))
                    .hint("begin another run with --new-run"),
            );
        }
        run.head.policy.check_flags(&flags)?;
    }
    plan.target.uid = Some(state.uid_of_the_run()?);
    let policy = &|stored: Option<&Policy>| {
        stored.map_or(Policy::resolve(&flags, &config.knobs), |it| {
            it.amended(&flags)
        })
    };
    let starter = RunStarter {
        plan: &plan,
        policy,
        keeping: WorkKeeping::CallersCommits,
        auto_commit: None,
    };
    let begun = starter.begin()?.run;

    let (view, brief) = workspace.read_store(|store| {
        let run = store.run_by_uid(&begun.head.uid)?.ok_or_else(|| {
            Error::store("the run vanished from the store")
                .hint("keep the store where no gate removes it")
        })?;
        let title = brief::title_of(store, &run)?;
        let brief = task
            .as_ref()
            .map(|task| brief::for_the_next_iteration(store, &run, task, title.as_deref()))
            .transpose()?;
        Ok((start_in_full(store, &run)?, brief))
    })?;
    if let Some((file, brief)) = brief_file.as_ref().zip(brief.as_deref()) {
        file.write(brief)?;
    }
    Ok(Started {
        view,
        brief,
        existed_before: state.run().is_some(),
    })
}
