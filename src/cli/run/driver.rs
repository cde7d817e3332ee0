//! The loop. It keeps no state of its own: each round starts from the ledger, so a restart is just another round.

use std::path::Path;

use super::Args;
use super::agent::Call;
use crate::cli::context::Context;
use crate::cli::terminal::{self, warn};
use crate::cli::tick::gates::GatePlan;
use crate::cli::tick::ledger::{self, LedgerState, Target};
use crate::cli::tick::{self, Request, brief_file, capture};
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
use crate::model::ledger::policy::Flags;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::LoopFailure;
use crate::model::ledger::usage::NANOS_PER_USD;
use crate::model::signals::SignalKind;
use crate::model::text::some_of;
use crate::render::answer::Answer;
use crate::render::brief::Task;
use crate::render::phrases::dollars;
use crate::render::style::Tone;
use crate::store::lock::Claim;

/// Why the loop stopped with budget left.
pub enum Stop {
    MaxCost { spent: i64, limit: i64 },
    Stalled,
    AgentFailed(String),
    CommitFailed(String),
}

impl Stop {
    pub fn word(&self) -> &'static str {
        match self {
            Self::MaxCost { .. } => "max-cost",
            Self::Stalled => "stalled",
            Self::AgentFailed(_) => LoopFailure::AgentFailed.as_str(),
            Self::CommitFailed(_) => LoopFailure::CommitFailed.as_str(),
        }
    }

    pub fn explain(&self) -> String {
        let why = match self {
            Self::MaxCost { spent, limit } => {
                format!("the run has cost {}, and --max-cost is {}", dollars(*spent), dollars(*limit))
            }
            Self::Stalled => "three iterations running failed the same way".to_owned(),
            Self::AgentFailed(how) => format!("{how}; no iteration was spent"),
            Self::CommitFailed(how) => {
                format!("the agent's work could not be committed ({how}); no iteration was spent")
            }
        };
        format!("Stopped ({}): {why}.", self.word())
    }
}

pub struct Driver<'a> {
    args: &'a Args,
    context: &'a Context<'a>,
    config: &'a Config,
    target: Target,
    gates: GatePlan,
    base: Task,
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

impl<'a> Driver<'a> {
    pub fn new(args: &'a Args, context: &'a Context, config: &'a Config) -> Result<Self> {
        let gates = GatePlan::new(context, config, &args.gate_flags, Vec::new())?;
        let (target, base) = (Target::new(context, &args.issue, &args.run)?, brief_file::read_base(&args.brief)?);
        let own_files = context.own_files([&args.brief].into_iter(), gates.junit_patterns());
        clock::now()?;
        Ok(Self { args, context, config, target, gates, base, own_files })
    }

    /// Gives the last answer, and why the loop stopped if not by a decision.
    pub fn drive(mut self, on_tick: impl Fn(&Answer)) -> Result<(Answer, Option<Stop>)> {
        let _claims = self.claim_the_run()?;
        loop {
            let mut round = self.next_round()?;
            if let Some(last) = round.last_answer.take()
                && let Some(stop) = self.cost_stop(&last.run)
            {
                return Ok((last, Some(stop)));
            }
            let (answer, stop) = self.iterate(&round)?;
            on_tick(&answer);
            let facts = &answer.tick.facts;
            // Going on from a ledger that keeps starting afresh would never use up the budget.
            if facts.iteration.is_some_and(|recorded| recorded < round.iteration) {
                return Err(Error::store("the run's earlier ticks vanished from the store while the loop was at work")
                    .hint("keep the store where neither the agent nor a gate removes it, as `git clean` would"));
            }
            let has_stalled =
                self.args.stop_on_stall && facts.signals.iter().any(|signal| signal.kind == SignalKind::Stalled);
            if stop.is_some() || facts.status != Some(Status::Continue) {
                self.warn_of_unknown_cost(&answer.run);
                return Ok((answer, stop));
            } else if has_stalled {
                return Ok((answer, Some(Stop::Stalled)));
            }
        }
    }

    /// Settles which run this is, and keeps other drivers off it.
    fn claim_the_run(&mut self) -> Result<Vec<Claim>> {
        let has_store = self.context.store_if_any()?.is_some();
        if !has_store {
            self.check_tree(true)?;
        }
        let store = self.context.store_for_writing()?;
        let Target { issue, label, new_run, .. } = &self.target;
        let claim = |name: &str| {
            store.claim(name)?.ok_or_else(|| {
                Error::refused(format!("another `loopdb run` is driving this run of issue {issue}"))
                    .hint("wait for it, or drive a run of your own in another worktree with --run-id ID")
            })
        };
        // A run has no uid until its first tick, so the way to it is claimed too.
        let way_to_it = (!new_run).then(|| claim(&format!("{}\n{label:?}", issue.to_ascii_lowercase()))).transpose()?;
        let standing = LedgerState::read(Some(&store), &self.target)?;
        let uid = standing.run().map_or_else(clock::new_uid, |run| Ok(run.head.uid.clone()))?;
        let claims = way_to_it.into_iter().chain([claim(&uid)?]).collect();
        self.check_tree(has_store && standing.run().is_none())?;
        self.target.uid = Some(uid);
        Ok(claims)
    }

    fn check_tree(&self, must_be_clean: bool) -> Result<()> {
        if !self.args.auto_commit {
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
        let repository = self.context.repository.as_ref().filter(|_| !self.args.run.no_git)?;
        Some((&repository.git, repository.worktree.as_deref()?))
    }

    fn survey(&self) -> Option<Work> {
        self.worktree().and_then(|(git, root)| Work::survey(git, root, &self.own_files).ok())
    }

    fn attempt(&self, slot: TickKind) -> Attempt {
        let flags = Flags { enable: true, ..self.args.policy.flags() };
        Attempt { slot, flags, knobs: self.config.knobs, config_gates: self.gates.config_gates(), wants_brief: true }
    }

    /// Fails, before the agent is paid for, where the ledger would refuse the iteration.
    fn next_round(&self) -> Result<Round> {
        let store = self.context.store()?;
        let _snapshot = store.snapshot()?;
        let standing = LedgerState::read(Some(&store), &self.target)?;
        let run = standing.run();
        // The ledger's own hints speak of flags that only `record` has.
        let admission = admission::admit(&self.attempt(TickKind::NextIteration), run, false).map_err(|mut error| {
            error.hints.clear();
            error.hint("`run` goes on only with an unfinished, bounded run, as it began; --new-run begins another")
        })?;
        let iteration = admission.iteration.unwrap_or(1);
        let given = self.args.run.labels(&Redactor::new(&self.config.redaction)).title;
        let title = given.or_else(|| run?.summary.title.clone());
        let red = run.map(|run| store.iteration(run, run.summary.last_iteration)).transpose()?.flatten();
        let brief = match run.zip(red) {
            Some((run, red)) => ledger::stored_brief(&store, run, &red, &self.base, None)?,
            None => self.base.first(&admission.policy, title.as_deref()),
        };
        let last = run.map(|run| store.last_tick(run)).transpose()?.flatten();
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
        let limit = (self.args.max_cost? * NANOS_PER_USD).round() as i64;
        run.summary.spent.cost_nano_usd.filter(|&spent| spent >= limit).map(|spent| Stop::MaxCost { spent, limit })
    }

    fn warn_of_unknown_cost(&self, run: &Run) {
        if self.args.max_cost.is_some() && run.summary.costed_ticks < run.summary.tick_count {
            warn("the cost of some ticks is unknown, so --max-cost does not count them");
        }
    }

    fn iterate(&self, round: &Round) -> Result<(Answer, Option<Stop>)> {
        let (args, redactor) = (self.args, &Redactor::new(&self.config.redaction));
        if let Some(screen) = terminal::progress_screen() {
            let heading = format!("Iteration {} of {}: the agent is at work", round.iteration, round.budget);
            terminal::say(&(screen.paint(Tone::Strong, heading) + "\n"));
        }
        let before = self.survey();
        let (issue, iteration, brief) = (&self.target.issue, round.iteration, &round.brief);
        let agent = Call {
            command: &args.agent,
            directory: &self.gates.root,
            timeout: args.agent_timeout,
            issue,
            iteration,
            brief,
        }
        .run(redactor)?;
        let after = self.survey();
        let stop = if !agent.finished.succeeded() && before == after {
            let said = agent.last_words.map(|words| format!(": {words}")).unwrap_or_default();
            let work = if after.is_some() { "changed nothing" } else { "without git its work cannot be seen" };
            Some(Stop::AgentFailed(format!("the agent failed ({}{said}), and {work}", agent.finished.describe())))
        } else {
            if !agent.finished.succeeded() {
                warn(&format!(
                    "iteration {iteration}: the agent failed ({}), but left work to judge",
                    agent.finished.describe()
                ));
            }
            self.commit(round, after.as_ref())
        };
        let no_gates = self.gates.without_gates();
        let request = Request {
            context: self.context,
            redactor,
            target: &self.target,
            attempt: self
                .attempt(stop.as_ref().map_or(TickKind::NextIteration, |stop| TickKind::Step(stop.word().to_owned()))),
            gates: if matches!(stop, Some(Stop::AgentFailed(_))) { &no_gates } else { &self.gates },
            revision: None,
            no_git: args.run.no_git,
            began_at: before.as_ref().and_then(|work| work.head.as_deref()),
            own_files: &self.own_files,
            labels: args.run.labels(redactor),
            usage: agent.usage,
            usage_per_call: args.run.usage_per_call,
            runner_tick: None,
            base: Some(&self.base),
            out: None,
            bounds: self.context.bounds(),
        };
        let mut files = vec![agent.log];
        // Later briefs are kept with the tick that they quote.
        files.extend((iteration == 1).then(|| capture::stage_text("first-prompt.md", brief, redactor)).transpose()?);
        Ok((tick::record(&request, files)?, stop))
    }

    fn commit(&self, round: &Round, work: Option<&Work>) -> Option<Stop> {
        let (git, root) = self.worktree()?;
        if self.args.auto_commit {
            return auto_commit::commit(git, root, &self.own_files, &round.subject)
                .err()
                .map(|failure| Stop::CommitFailed(failure.message));
        }
        if !work?.uncommitted().is_empty() {
            warn("the agent left work uncommitted, so the verdict is no commit's; --auto-commit would commit it");
        }
        None
    }
}
