//! The loop. It keeps no state of its own: each round starts from the ledger, so a restart is just another round.

use std::path::Path;

use super::agent::AgentCall;
use super::options::LoopOptions;
use super::stop::Stop;
use crate::engine::events::Event;
use crate::engine::gates::plan::GatePlan;
use crate::engine::ledger_state::{LedgerState, Target};
use crate::engine::tick::request::{self, TickRequest};
use crate::engine::workspace::Workspace;
use crate::engine::{brief, brief_file, capture, tick};
use crate::host::auto_commit::{self, Work};
use crate::host::clock;
use crate::host::git::Git;
use crate::host::paths::OwnFiles;
use crate::input::config::Config;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::gates::quote;
use crate::model::ledger::admission::{self, Attempt, TickKind};
use crate::model::ledger::decision::Status;
use crate::model::ledger::policy::PolicyOptions;
use crate::model::ledger::run::Run;
use crate::model::ledger::usage::NANOS_PER_USD;
use crate::model::signals::SignalKind;
use crate::model::text::some_of;
use crate::render::answer::Answer;
use crate::render::brief::Task;
use crate::store::Claim;

pub struct LoopEnd {
    pub last_answer: Answer,
    /// None if the gates decided.
    pub stop: Option<Stop>,
}

pub fn drive(workspace: &Workspace, options: &LoopOptions) -> Result<LoopEnd> {
    if !options.tick.no_git {
        workspace.check_worktree_is_known()?;
    }
    let config = workspace.config()?;
    let gates = GatePlan::new(workspace, &config, &options.tick.gates, Vec::new())?;
    let target = Target::new(workspace, &options.tick)?;
    let task = brief_file::read_task(&options.task_file)?;
    let own_files = workspace.own_files([&options.task_file], gates.junit_patterns());
    // A clock that is set wrong should say so before the agent is paid for.
    clock::now()?;
    Driver { options, workspace, config, target, gates, task, own_files }.drive()
}

struct Driver<'a> {
    options: &'a LoopOptions,
    workspace: &'a Workspace,
    config: Config,
    target: Target,
    gates: GatePlan,
    task: Task,
    own_files: OwnFiles,
}

/// What the ledger says the next iteration is.
struct Round {
    iteration: i64,
    budget: i64,
    brief: String,
    subject: String,
    /// The run's newest tick, as it was answered.
    last_answer: Option<Answer>,
}

impl Driver<'_> {
    fn drive(mut self) -> Result<LoopEnd> {
        let _claims = self.claim_the_run()?;
        loop {
            let mut round = self.next_round()?;
            if let Some(last) = round.last_answer.take()
                && let Some(stop) = self.cost_stop(&last.run)
            {
                return Ok(LoopEnd { last_answer: last, stop: Some(stop) });
            }
            let (answer, stop) = self.iterate(&round)?;
            self.workspace.tell(Event::TickRecorded(&answer));
            let facts = &answer.tick.facts;
            // Going on from a ledger that keeps starting afresh would never use up the budget.
            if facts.iteration.is_some_and(|recorded| recorded < round.iteration) {
                return Err(Error::store("the run's earlier ticks vanished from the store while the loop was at work")
                    .hint("keep the store where neither the agent nor a gate removes it, as `git clean` would"));
            }
            let has_stalled =
                self.options.stop_on_stall && facts.signals.iter().any(|signal| signal.kind == SignalKind::Stalled);
            if stop.is_some() || facts.status != Some(Status::Continue) {
                self.warn_of_unknown_cost(&answer.run);
                return Ok(LoopEnd { last_answer: answer, stop });
            } else if has_stalled {
                return Ok(LoopEnd { last_answer: answer, stop: Some(Stop::Stalled) });
            }
        }
    }

    /// Settles which run this is, and keeps other drivers off it.
    fn claim_the_run(&mut self) -> Result<Vec<Claim>> {
        let has_store = self.workspace.store_if_any()?.is_some();
        if !has_store {
            self.check_tree(true)?;
        }
        let store = self.workspace.store_for_writing()?;
        let Target { issue, label, new_run, .. } = &self.target;
        let claim = |name: &str| {
            store.claim(name)?.ok_or_else(|| {
                Error::refused(format!("another `loopdb run` is driving this run of issue {issue}"))
                    .hint("wait for it, or drive a run of your own in another worktree with --run-id ID")
            })
        };
        // A run has no uid until its first tick, so the way to it is claimed too.
        let way_to_it = (!new_run).then(|| claim(&format!("{}\n{label:?}", issue.to_ascii_lowercase()))).transpose()?;
        let state = LedgerState::read(Some(&store), &self.target)?;
        let uid = state.run().map_or_else(clock::new_uid, |run| Ok(run.head.uid.clone()))?;
        let claims = way_to_it.into_iter().chain([claim(&uid)?]).collect();
        self.check_tree(has_store && state.run().is_none())?;
        self.target.uid = Some(uid);
        Ok(claims)
    }

    fn check_tree(&self, must_be_clean: bool) -> Result<()> {
        if !self.options.auto_commit {
            return Ok(());
        }
        let no_worktree =
            || Error::input("--auto-commit needs a git worktree").hint("run it inside one, or name one with -C");
        let (git, root) = self.worktree().ok_or_else(no_worktree)?;
        let work = Work::survey(git, root, &self.own_files)
            .map_err(|failure| Error::input(format!("--auto-commit: {}", failure.message)))?;
        match work.uncommitted() {
            changed if must_be_clean && !changed.is_empty() => Err(Error::input(format!(
                "--auto-commit needs a clean tree to begin with, and would commit {}",
                some_of(changed, 5)
            ))
            .hint("commit, stash or ignore those first; if a first iteration was cut off, they are its agent's")),
            _ => Ok(()),
        }
    }

    fn worktree(&self) -> Option<(&Git, &Path)> {
        let repository = self.workspace.repository.as_ref().filter(|_| !self.options.tick.no_git)?;
        Some((&repository.git, repository.worktree.as_deref()?))
    }

    fn survey(&self) -> Option<Work> {
        self.worktree().and_then(|(git, root)| Work::survey(git, root, &self.own_files).ok())
    }

    fn attempt(&self, kind: TickKind) -> Attempt {
        let policy = PolicyOptions { enable: true, ..self.options.tick.policy };
        Attempt { kind, policy, knobs: self.config.knobs, config_gates: self.gates.config_gates(), wants_brief: true }
    }

    /// Fails, before the agent is paid for, where the ledger would refuse the iteration.
    fn next_round(&self) -> Result<Round> {
        let store = self.workspace.store()?;
        let _snapshot = store.snapshot()?;
        let state = LedgerState::read(Some(&store), &self.target)?;
        let run = state.run();
        // The ledger's own hints speak of flags that only `record` has.
        let admission = admission::admit(&self.attempt(TickKind::NextIteration), run, false).map_err(|mut error| {
            error.hints.clear();
            error.hint("`run` goes on only with an unfinished, bounded run, as it began; --new-run begins another")
        })?;
        let iteration = admission.iteration.unwrap_or(1);
        let given = request::labels(&self.options.tick, &Redactor::new(&self.config.redaction)).title;
        let title = given.or_else(|| run?.summary.title.clone());
        let (red, last) = match run {
            Some(run) => (store.iteration(run, run.summary.last_iteration)?, store.last_tick(run)?),
            None => (None, None),
        };
        let brief = match run.zip(red) {
            Some((run, red)) => brief::brief_after(&store, run, &red, &self.task, None)?,
            None => self.task.first(&admission.policy, title.as_deref()),
        };
        let last_answer = run.zip(last).map(|(run, tick)| {
            let brief = tick.facts.iteration.map(|_| brief.clone());
            Answer { run: run.clone(), tick, brief, replayed: false }
        });
        // A brief can leave the title for the agent to fill in. A commit cannot.
        let title = title.unwrap_or_else(|| format!("issue {}", self.target.issue));
        let budget = admission.policy.max_iterations;
        let subject = quote::commit_subject(iteration, budget, Some(&title));
        Ok(Round { iteration, budget, brief, subject, last_answer })
    }

    fn cost_stop(&self, run: &Run) -> Option<Stop> {
        self.warn_of_unknown_cost(run);
        let limit = (self.options.max_cost_usd? * NANOS_PER_USD).round() as i64;
        run.summary.spent.cost_nano_usd.filter(|&spent| spent >= limit).map(|spent| Stop::MaxCost { spent, limit })
    }

    fn warn_of_unknown_cost(&self, run: &Run) {
        if self.options.max_cost_usd.is_some() && run.summary.costed_ticks < run.summary.tick_count {
            self.workspace.warn("the cost of some ticks is unknown, so --max-cost does not count them");
        }
    }

    fn iterate(&self, round: &Round) -> Result<(Answer, Option<Stop>)> {
        let (options, redactor) = (self.options, &Redactor::new(&self.config.redaction));
        self.workspace.tell(Event::AgentStarted { iteration: round.iteration, budget: round.budget });
        let before = self.survey();
        let (issue, iteration, brief) = (&self.target.issue, round.iteration, &round.brief);
        let agent = AgentCall {
            command: &options.agent,
            directory: &self.gates.root,
            timeout: options.agent_timeout_seconds,
            issue,
            iteration,
            brief,
        }
        .run(self.workspace, redactor)?;
        let after = self.survey();
        let stop = if !agent.finished.succeeded() && before == after {
            let said = agent.last_words.map(|words| format!(": {words}")).unwrap_or_default();
            let work = if after.is_some() { "changed nothing" } else { "without git its work cannot be seen" };
            Some(Stop::AgentFailed(format!("the agent failed ({}{said}), and {work}", agent.finished.describe())))
        } else {
            if !agent.finished.succeeded() {
                self.workspace.warn(&format!(
                    "iteration {iteration}: the agent failed ({}), but left work to judge",
                    agent.finished.describe()
                ));
            }
            self.commit(round, after.as_ref())
        };
        let no_gates = self.gates.without_gates();
        let request = TickRequest {
            workspace: self.workspace,
            options: &options.tick,
            redactor,
            target: &self.target,
            attempt: self
                .attempt(stop.as_ref().map_or(TickKind::NextIteration, |stop| TickKind::Step(stop.word().to_owned()))),
            gates: if matches!(stop, Some(Stop::AgentFailed(_))) { &no_gates } else { &self.gates },
            revision: None,
            began_at: before.as_ref().and_then(|work| work.head.as_deref()),
            own_files: &self.own_files,
            usage: agent.usage,
            runner_tick: None,
            task: Some(&self.task),
            brief_file: None,
            bounds: self.workspace.bounds(),
        };
        let mut files = vec![agent.log];
        // Later briefs are kept with the tick that they quote.
        files.extend((iteration == 1).then(|| capture::stage_text("first-prompt.md", brief, redactor)).transpose()?);
        Ok((tick::take(&request, files)?, stop))
    }

    fn commit(&self, round: &Round, work: Option<&Work>) -> Option<Stop> {
        let (git, root) = self.worktree()?;
        if self.options.auto_commit {
            return auto_commit::commit(git, root, &self.own_files, &round.subject)
                .err()
                .map(|failure| Stop::CommitFailed(failure.message));
        }
        if !work?.uncommitted().is_empty() {
            self.workspace
                .warn("the agent left work uncommitted, so the verdict is no commit's; --auto-commit would commit it");
        }
        None
    }
}
