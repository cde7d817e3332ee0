//! Storing a run with its start and baseline, before the agent is first called.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::engine::gates::runner::GateRunner;
use crate::engine::gates::{gate_results, known_results};
use crate::engine::labels::{clean_branch, given_labels};
use crate::engine::ledger_state::LedgerState;
use crate::engine::options::AuditWish;
use crate::engine::plan::RunPlan;
use crate::engine::start::stored::{RunStart, start_of, warn_if_fetched};
use crate::engine::workspace::Workspace;
use crate::engine::worktree::keeping::WorkKeeping;
use crate::engine::worktree::view::WorktreeView;
use crate::host::git::Git;
use crate::host::hidden_state::HiddenState;
use crate::host::repository::Repository;
use crate::host::survey::WorktreeSurvey;
use crate::host::{ancestry, clock, git_tree, git_version};
use crate::model::audit::start::{Baseline, Start};
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::gates::gate::GatePass;
use crate::model::ledger::activity::LoopPhase;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::{Run, RunHead};
use crate::model::text::some_of;
use crate::model::time;
use crate::store::Store;

/// Commits all the changes in a view under the given subject. It gives the worktree afterwards, if that is known.
pub type CommitWithSubject<'a> = &'a dyn Fn(&str, &WorktreeView) -> Result<Option<WorktreeSurvey>>;

/// Begins a run for `loopdb start` or `loopdb run`.
pub struct RunStarter<'a> {
    pub plan: &'a RunPlan<'a>,
    /// Gives the run's policy, from the stored one if there is any.
    pub policy: &'a dyn Fn(Option<&Policy>) -> Policy,
    pub keeping: WorkKeeping,
    /// Under [`WorkKeeping::AutoCommit`], this commits what the gates change while the baseline is taken.
    pub auto_commit: Option<CommitWithSubject<'a>>,
}

pub struct BegunRun {
    pub run: Run,
    /// Under [`WorkKeeping::Snapshots`], the untracked files that the baseline's gates wrote.
    pub gate_output: BTreeSet<PathBuf>,
}

/// Whether what is uncommitted in the worktree may be taken for the work of this run's agent.
pub fn may_adopt_work(workspace: &Workspace, store: &Store, state: &LedgerState) -> Result<bool> {
    let Some(run) = state.run() else {
        return Ok(false);
    };
    if run.summary.tick_count > 0 {
        return Ok(true);
    }
    let (Some(start), Some(repository)) = (start_of(store, run)?, &workspace.repository) else {
        return Ok(false);
    };
    // A snapshot holds a person's own uncommitted work.
    Ok(!start.is_snapshot() && start.branch == branch_of(repository))
}

fn branch_of(repository: &Repository) -> Option<String> {
    ancestry::current_branch(&repository.git).map(|branch| clean_branch(&branch))
}

/// Whether every file that git does not show now was already hidden at the start. If not, the worktree is no place for
/// the baseline.
fn was_all_hidden_at(start: &Start, hidden: &HiddenState) -> bool {
    start
        .hidden
        .as_ref()
        .is_none_or(|known| hidden.new_since(known).paths.is_empty())
}

impl<'a> RunStarter<'a> {
    /// Stores the run, notes its start, and runs the gates there for the baseline. A run that has a tick is left as it
    /// is.
    pub fn begin(&self) -> Result<BegunRun> {
        let plan = self.plan;
        if plan.workspace.repository_for(plan.options).is_some() {
            git_version::require_supported()?;
        }
        let without_gate_output = |run| BegunRun {
            run,
            gate_output: BTreeSet::new(),
        };
        let state = self.read_the_ledger()?;
        if let Some(run) = state.run().filter(|run| run.summary.tick_count > 0) {
            return Ok(without_gate_output(run.clone()));
        }
        let stored = state.run().map(|run| &run.head);
        let Some(view) = self.read_the_worktree() else {
            // Without a worktree no start can be noted, but one that the run already has is kept.
            let kept = plan.start.as_ref().filter(|found| found.is_stored);
            return self.save(stored, kept).map(without_gate_output);
        };
        let mut found = self.choose_start(&view)?;
        let mut may_take_a_baseline_here = false;
        if plan.audits(Some(&found.start)) && found.start.commit == view.commit()? {
            let hidden = HiddenState::read(view.repository, &view.own_files)?;
            if found.start.hidden.is_none() {
                found.start.hidden = Some(hidden.remembered());
            }
            may_take_a_baseline_here = was_all_hidden_at(&found.start, &hidden);
        }
        if may_take_a_baseline_here && found.start.baseline.is_none() {
            let (git, commit) = (&view.repository.git, &found.start.commit);
            found.start.baseline =
                known_results::baseline_of(plan.workspace, &plan.gates, git, commit);
        }
        // The run is stored before any gate runs, so that a restart after a kill finds it.
        let run = self.save(stored, Some(&found))?;
        if !may_take_a_baseline_here || gate_results::has_baseline(&found.start, &plan.gates) {
            return Ok(without_gate_output(run));
        }
        self.take_baseline(&mut found, run.head.policy.quote_cap())?;
        let after = self.take_in_what_gates_changed(&view)?;
        let start = &mut found.start;
        start.commit = after.commit()?;
        start.anchor = after.head();
        start.run_began_at = self.first_diff_base(&after)?;
        start.hidden = Some(HiddenState::read(after.repository, &after.own_files)?.remembered());
        Ok(BegunRun {
            run: self.save(Some(&run.head), Some(&found))?,
            gate_output: after.gate_output,
        })
    }

    /// Reads the state of the run. The store is then closed again, since the baseline's gates may take long, and may
    /// touch its files.
    fn read_the_ledger(&self) -> Result<LedgerState> {
        let RunPlan {
            workspace,
            target,
            start,
            ..
        } = self.plan;
        let store = self
            .plan
            .open_store()?
            .map_or_else(|| workspace.store_for_writing(), Ok)?;
        let state = LedgerState::read(Some(&store), target)?;
        let is_inherited = start
            .as_ref()
            .is_some_and(|found| found.start.inherited_from.is_some());
        let holder_of_the_start = match state.run() {
            Some(run) => Some(run).filter(|_| self.plan.audits(None)),
            None => state.newest.as_ref().filter(|_| is_inherited),
        };
        if let Some(run) = holder_of_the_start {
            warn_if_fetched(workspace, &store, run)?;
        }
        Ok(state)
    }

    /// Gives `None`, with a warning where that matters, if there is no worktree or git cannot read it.
    fn read_the_worktree(&self) -> Option<WorktreeView<'a>> {
        let RunPlan {
            workspace,
            options,
            config,
            own_files,
            ..
        } = self.plan;
        let Some(repository) = workspace
            .repository_for(options)
            .filter(|found| found.worktree.is_some())
        else {
            if options.audit.wish == AuditWish::Asked
                || self.plan.audits(None) && config.audit.is_some()
            {
                workspace.warn(
                    "the verdict will be at best unaudited, because without a git worktree there is nothing to compare the work with",
                );
            }
            return None;
        };
        WorktreeView::read(repository, own_files, BTreeSet::new(), self.keeping)
            .and_then(|view| view.commit().map(|_| view))
            .inspect_err(|error| {
                workspace.warn(&format!("the work cannot be audited, because the worktree could not be read before it began: {error}"))
            })
            .ok()
    }

    /// Chooses the start that the plan has found, or else the worktree as it is now.
    fn choose_start(&self, view: &WorktreeView) -> Result<RunStart> {
        let plan = self.plan;
        let (git, branch) = (&view.repository.git, branch_of(view.repository));
        let leads_here = |start: &Start| {
            start.branch == branch
                || start
                    .anchor
                    .as_ref()
                    .is_none_or(|at| ancestry::is_ancestor(git, at, "HEAD"))
        };
        let mut found = match &plan.start {
            Some(found) if !found.is_stored || leads_here(&found.start) => found.clone(),
            _ => RunStart::new(Start {
                anchor: view.head(),
                ..Start::at(view.commit()?, plan.audit_rules.as_ref(), None)
            }),
        };
        let start = &mut found.start;
        if found.is_stored {
            self.tell_of_adopted_work(start, git, &view.commit()?);
        }
        if !found.is_stored || start.branch != branch {
            start.run_began_at = self.first_diff_base(view)?;
            start.branch = branch;
        }
        start.is_audited = plan.audits(Some(start));
        start.config_gates.clone_from(&plan.gates.fingerprint);
        start.labels = given_labels(plan.options, &plan.redactor()).or(&start.labels);
        Ok(found)
    }

    /// The commit from which the changes of the run's first tick are counted.
    ///
    /// A tick's snapshot also holds what the person had left uncommitted, which is not the agent's work.
    fn first_diff_base(&self, view: &WorktreeView) -> Result<Option<CommitId>> {
        match self.keeping {
            WorkKeeping::Snapshots => view.commit().map(Some),
            WorkKeeping::CallersCommits | WorkKeeping::AutoCommit => Ok(view.head()),
        }
    }

    fn tell_of_adopted_work(&self, start: &Start, git: &Git, now: &str) {
        let paths = git_tree::changed_paths(git, &start.commit, now).unwrap_or_default();
        if !paths.is_empty() {
            self.plan.workspace.warn(&format!(
                "the run goes on from {}, so these changes count as the agent's work: {}. If they are yours, \
                 commit them and give --base HEAD",
                start.in_words(),
                some_of(paths, 20)
            ));
        }
    }

    /// Runs the gates in the worktree, which is still as it was at the start.
    fn take_baseline(&self, found: &mut RunStart, quote_cap: usize) -> Result<()> {
        let RunPlan {
            workspace, gates, ..
        } = self.plan;
        workspace.activity.enter(LoopPhase::Baseline);
        let runner = GateRunner {
            workspace,
            redactor: &self.plan.redactor(),
            pass: GatePass::Baseline,
            directory: &gates.root,
            environment: &[],
            quote_cap,
        };
        let runs = runner.run_all(gates, &mut Vec::new(), || {})?;
        let results = gates
            .own
            .iter()
            .zip(&runs)
            .map(|(gate, run)| gate_results::of(gate, run, &gates.root));
        found.start.baseline = Some(Baseline {
            taken_at: time::stamp(clock::now()?),
            in_scratch: false,
            gates: results.collect(),
        });
        found.output = runs.into_iter().map(|run| run.output).collect();
        Ok(())
    }

    /// What a gate edits during the baseline is not the agent's work, so it joins the start.
    fn take_in_what_gates_changed(&self, before: &WorktreeView<'a>) -> Result<WorktreeView<'a>> {
        let (workspace, after) = (self.plan.workspace, before.read_after_gates()?);
        let Some(commit) = self.auto_commit else {
            return Ok(after);
        };
        if after.commit()? == before.commit()? {
            return Ok(after);
        }
        let paths =
            git_tree::changed_paths(&before.repository.git, &before.commit()?, &after.commit()?)?;
        let paths = self.plan.redactor().clean(&some_of(paths, 5));
        workspace.warn(&format!(
            "the gates changed {paths} before the agent began, so that gets a commit of its own. If it is build output, add it to .gitignore"
        ));
        match commit("Keep what the gates changed before the loop began", &after) {
            Ok(known) => after.after_a_commit(known),
            Err(error) if error.is_interruption() => Err(error),
            Err(error) => {
                workspace.warn(&format!(
                    "what the gates changed could not be committed: {error}"
                ));
                Ok(after)
            }
        }
    }

    /// Stores the run with this start. It writes nothing if the store has them just so already.
    fn save(&self, stored: Option<&RunHead>, start: Option<&RunStart>) -> Result<Run> {
        let redactor = &self.plan.redactor();
        let origin = if stored.is_none() {
            self.plan.workspace.origin_for(self.plan.options, redactor)
        } else {
            None
        };
        let store = self.plan.workspace.store_for_writing()?;
        let writer = store.lock()?;
        let state = LedgerState::read(Some(&writer), &self.plan.target)?;
        let policy = (self.policy)(stored.map(|head| &head.policy));
        let head = match (stored, state.run()) {
            (Some(stored), _) => RunHead {
                policy,
                ..stored.clone()
            },
            // Another process began the run meanwhile.
            (None, Some(run)) => return Ok(run.clone()),
            (None, None) => {
                let now = clock::now()?;
                let order = time::next_order(now, writer.highest_order()?);
                state.head_of_a_new_run(&self.plan.target, policy, now, order, origin)?
            }
        };
        let record = start.map(|found| found.start.to_record(&found.output));
        let run = Run::begin(RunHead {
            knobs: Some(self.plan.config.knobs.fingerprint()),
            gate_plan: self.plan.gates.fingerprint.clone(),
            start_sha256: record.as_ref().map(|record| record.sha256()),
            ..head
        });
        if stored != Some(&run.head) {
            writer.begin_run(&run, record.as_ref().zip(start.map(|found| &found.output)))?;
            tracing::debug!(run = run.head.uid, "stored the run's start");
        }
        Ok(run)
    }
}
