//! What a loop keeps from one iteration to the next.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::engine::brief_file;
use crate::engine::options::TickOptions;
use crate::engine::plan::{PlanInputs, RunPlan};
use crate::engine::workspace::Workspace;
use crate::engine::worktree::keeping::WorkKeeping;
use crate::engine::worktree::view::WorktreeView;
use crate::host::filter_watch::WatchGuard;
use crate::host::repository::Repository;
use crate::input::agents::command_line;
use crate::input::config::Config;
use crate::model::audit::old_failures::OldFailurePolicy;
use crate::model::error::Result;
use crate::model::ledger::commit_message::SubjectTemplate;
use crate::render::brief::Task;

/// The flags of `loopdb run`.
pub struct LoopOptions {
    pub tick: TickOptions,
    /// The task, from which each iteration's brief is made.
    pub task: LoopTask,
    /// The shell command that calls the agent.
    pub agent: String,
    pub agent_timeout_seconds: Option<f64>,
    pub auto_commit: bool,
    pub commit_subject: Option<SubjectTemplate>,
    pub max_cost_usd: Option<f64>,
    pub max_issue_cost_usd: Option<f64>,
    /// How long the loop may wait for rate limits in all.
    pub wait_on_limit: Option<Duration>,
    pub stop_on_stall: bool,
}

/// Where the task comes from.
pub enum LoopTask {
    /// The task is in the file that `--brief` names.
    File(PathBuf),
    /// The task is the text of `--task`.
    Text(String),
}

impl LoopTask {
    fn file(&self) -> Option<PathBuf> {
        match self {
            Self::File(path) => Some(path.clone()),
            Self::Text(_) => None,
        }
    }

    fn read(&self) -> Result<Task> {
        match self {
            Self::File(path) => brief_file::read_task(path),
            Self::Text(text) => Task::new(text).map_err(|error| error.at("--task")),
        }
    }
}

/// Names the known agent that a shell command starts, such as `claude`. It stands in for a missing `--implementer`.
pub fn implementer_of(agent_command: &str) -> Option<String> {
    command_line::agent_started_by(agent_command).map(str::to_owned)
}

/// What every iteration needs. The config and the task are read only once, so the agent cannot edit the rules.
pub struct LoopContext<'a> {
    pub options: &'a LoopOptions,
    pub workspace: &'a Workspace,
    pub plan: RunPlan<'a>,
    pub task: Task,
    /// The branch that `--auto-commit` commits on, or `None` for a detached HEAD. It is set when the run is claimed.
    pub branch: Option<String>,
    /// The untracked files that gates have written, which stay out of snapshots.
    pub gate_output: RefCell<BTreeSet<PathBuf>>,
    /// The files that the person has been told are left out.
    named_as_left_out: RefCell<BTreeSet<String>>,
}

impl<'a> LoopContext<'a> {
    pub fn new(
        workspace: &'a Workspace,
        options: &'a LoopOptions,
        config: &'a Config,
    ) -> Result<Self> {
        let plan = PlanInputs {
            named_files: options.task.file().into_iter().collect(),
            restarts_a_loop: true,
            ..PlanInputs::new(workspace, &options.tick, config)?
        }
        .resolve()?;
        let mut task = options.task.read()?;
        task.is_auto_committed = options.auto_commit;
        task.offers_a_way_out = true;
        task.allows_old_failures =
            options.tick.audit.old_failure_policy() == OldFailurePolicy::AllowAll;
        task.commit_subject = options.commit_subject.clone().unwrap_or_default();
        task.issue.clone_from(&plan.target.issue);
        Ok(Self {
            options,
            workspace,
            plan,
            task,
            branch: None,
            gate_output: RefCell::default(),
            named_as_left_out: RefCell::default(),
        })
    }

    /// The repository that the agent works in. This is `None` if the loop has no git worktree.
    pub fn repository(&self) -> Option<&'a Repository> {
        let repository = self.workspace.repository_for(&self.options.tick);
        repository.filter(|found| found.worktree.is_some())
    }

    /// While the guard lives, a git filter that hangs is ended at the timeout.
    pub fn watch_filters(&self) -> Option<WatchGuard> {
        Some(self.repository()?.git.filter_watch.turn_on(
            self.options.tick.gates.git_timeout(),
            &self.workspace.cancellation,
        ))
    }

    pub fn keeping(&self) -> WorkKeeping {
        if self.options.auto_commit {
            WorkKeeping::AutoCommit
        } else {
            WorkKeeping::Snapshots
        }
    }

    /// Scans the worktree, and warns of the files that are newly left out. It gives `None` without a git worktree.
    pub fn read_the_worktree(&self) -> Option<Result<WorktreeView<'a>>> {
        let view = WorktreeView::read(
            self.repository()?,
            &self.plan.own_files,
            self.gate_output.borrow().clone(),
            self.keeping(),
        );
        Some(view.inspect(|view| self.warn_of_left_out_files(view)))
    }

    pub fn warn_of_left_out_files(&self, view: &WorktreeView) {
        for message in view
            .left_out
            .new_warnings(&mut self.named_as_left_out.borrow_mut())
        {
            self.workspace.warn(&message);
        }
    }
}
