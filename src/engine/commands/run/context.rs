//! What a loop keeps from one iteration to the next.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::engine::brief_file;
use crate::engine::options::TickOptions;
use crate::engine::plan::{PlanInputs, RunPlan};
use crate::engine::tick::of_the_worktree::JudgedWork;
use crate::engine::workspace::Workspace;
use crate::engine::worktree::left_out::{HugeFiles, LeftOut, Tracking};
use crate::engine::worktree::view::WorktreeView;
use crate::host::auto_commit::work::WorkState;
use crate::host::filter_watch::WatchGuard;
use crate::host::git::{Git, GitFailure};
use crate::host::paths::OwnFiles;
use crate::input::agents::command_line;
use crate::input::config::Config;
use crate::model::audit::old_failures::OldFailurePolicy;
use crate::model::error::Result;
use crate::model::ledger::commit_message::SubjectTemplate;
use crate::render::brief::Task;
use std::time::Duration;

/// What the loop is told.
pub struct LoopOptions {
    pub tick: TickOptions,
    /// The task, from which each iteration's brief is made.
    pub task: LoopTask,
    /// A shell command.
    pub agent: String,
    pub agent_timeout_seconds: Option<f64>,
    pub auto_commit: bool,
    pub commit_subject: Option<SubjectTemplate>,
    pub max_cost_usd: Option<f64>,
    pub max_issue_cost_usd: Option<f64>,
    /// The longest total wait.
    pub wait_on_limit: Option<Duration>,
    pub stop_on_stall: bool,
}

/// Where the task comes from.
pub enum LoopTask {
    /// `--brief`.
    File(PathBuf),
    /// `--task`.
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

/// The implementer of a loop that names none: the known agent that its shell command starts.
pub fn implementer_of(agent_command: &str) -> Option<String> {
    command_line::agent_started_by(agent_command).map(str::to_owned)
}

/// The config and the task are read once, so the agent cannot edit the rules.
pub struct LoopContext<'a> {
    pub options: &'a LoopOptions,
    pub workspace: &'a Workspace,
    pub plan: RunPlan<'a>,
    pub task: Task,
    /// The branch that `--auto-commit` commits on; none for a detached HEAD. It is set when the run is claimed.
    pub branch: Option<String>,
    /// The untracked files that gates have written, which stay out of snapshots.
    pub gate_output: RefCell<BTreeSet<PathBuf>>,
    /// The files that the person has been told are left out.
    named_as_left_out: RefCell<BTreeSet<String>>,
}

/// The changes that `--auto-commit` would commit.
pub struct WorkToCommit {
    pub state: WorkState,
    /// All that must stay out of the commit.
    pub own_files: OwnFiles,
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

    pub fn worktree(&self) -> Option<(&'a Git, &'a Path)> {
        let repository = self.workspace.repository_for(&self.options.tick)?;
        Some((&repository.git, repository.worktree.as_deref()?))
    }

    /// While the guard lives, a git filter that hangs is ended at the timeout.
    pub fn watch_filters(&self) -> Option<WatchGuard> {
        let (git, _) = self.worktree()?;
        Some(git.filter_watch.turn_on(
            self.options.tick.gates.git_timeout(),
            &self.workspace.cancellation,
        ))
    }

    pub fn judged_work(&self) -> JudgedWork {
        if self.options.auto_commit {
            JudgedWork::Head
        } else {
            JudgedWork::Snapshot
        }
    }

    fn huge_files(&self) -> HugeFiles {
        if self.options.auto_commit {
            HugeFiles::Keep
        } else {
            HugeFiles::LeaveOut
        }
    }

    /// The worktree, for the gates to judge. None without git, or if git fails, and then HEAD is judged.
    pub fn view(&self) -> Option<WorktreeView<'a>> {
        self.worktree()?;
        let repository = self.workspace.repository.as_ref()?;
        let gate_output = self.gate_output.borrow().clone();
        let view = WorktreeView::read(
            repository,
            &self.plan.own_files,
            gate_output,
            self.huge_files(),
        )
        .ok()?;
        self.name_what_is_left_out(&view.left_out);
        if self.judged_work() == JudgedWork::Snapshot
            && let Err(error) = view.commit()
        {
            self.workspace
                .warn(&format!("{error}; HEAD is judged instead"));
            return None;
        }
        Some(view)
    }

    /// None without git.
    pub fn work_to_commit(&self) -> Option<Result<WorkToCommit, GitFailure>> {
        let (git, root) = self.worktree()?;
        Some(
            WorkState::survey(git, root, &self.plan.own_files)
                .map(|state| self.without_what_is_left_out(root, state)),
        )
    }

    fn without_what_is_left_out(&self, root: &Path, state: WorkState) -> WorkToCommit {
        let changed = state
            .changes()
            .iter()
            .map(|entry| match (entry.tracked, entry.is_new) {
                (false, _) => (&entry.path, Tracking::Untracked),
                (true, true) => (&entry.path, Tracking::Added),
                (true, false) => (&entry.path, Tracking::Committed),
            });
        let left_out = LeftOut::among(root, changed, self.huge_files());
        self.name_what_is_left_out(&left_out);
        let own_files = OwnFiles {
            left_out: left_out.paths().map(|path| root.join(path)).collect(),
            ..self.plan.own_files.clone()
        };
        WorkToCommit {
            state: state.without(own_files.matcher(root)),
            own_files,
        }
    }

    fn name_what_is_left_out(&self, left_out: &LeftOut) {
        for message in left_out.news(&mut self.named_as_left_out.borrow_mut()) {
            self.workspace.warn(&message);
        }
    }
}
