//! Running the gates at a stop, and recording the try as an iteration.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::committing::TurnCommitter;
use super::machine::messages::{RecordedTry, StopOutcome, TryResult, TurnToJudge};
use super::state::{Moment, SettledTurn, TurnOrigin, TurnRun};
use super::turn_start::{self, TurnStart};
use super::worktree::HookedWorktree;
use crate::engine::gates::missing_program::{self, MissingProgram};
use crate::engine::labels::clean_branch;
use crate::engine::ledger_state::{LedgerState, RunTarget};
use crate::engine::options::{AuditWish, NotedStart, TickOptions};
use crate::engine::plan::PlanInputs;
use crate::engine::tick::of_the_worktree;
use crate::engine::tick::request::TickRequest;
use crate::engine::worktree::view::WorktreeView;
use crate::engine::{brief, default_issue, lookup};
use crate::host::auto_commit::obstacle::{self, Obstacle};
use crate::host::clock;
use crate::input::config::Config;
use crate::input::hook_event::StopEvent;
use crate::model::audit::old_failures::{OldFailurePolicy, OldFailures};
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::gates::gate;
use crate::model::gates::test_id::TestId;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::decision::Status;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::Run;
use crate::model::ledger::usage::{StatedUsage, Totals, Usage};
use crate::model::ledger::way_out;
use crate::render::answer::Answer;
use crate::render::hook::{self, HookReply};
use crate::store::Claim;

/// A stop at which the state machine has asked for the gates to run.
pub struct StopToJudge<'a> {
    pub worktree: &'a HookedWorktree<'a>,
    pub asked: &'a TurnToJudge,
    pub stop: &'a StopEvent,
    pub agent: Option<&'static str>,
    /// The worktree as the agent left it.
    pub now: &'a Moment,
    /// How often this turn has been sent back in the session's other worktree, which shares its budget.
    pub times_sent_back_elsewhere: i64,
}

/// What came of judging a stop.
pub struct Judgement {
    pub outcome: StopOutcome,
    /// The worktree as the gates left it.
    pub after: Moment,
    pub reply: PossibleReplies,
}

/// The hook's reply for each case. The state machine decides afterwards whether the agent is sent back.
pub struct PossibleReplies {
    pub if_sent_back: HookReply,
    pub if_let_go: HookReply,
}

/// The run that a try is recorded in.
struct ChosenRun {
    target: RunTarget,
    /// The run with its title, if it is stored already.
    stored: Option<(Run, Option<String>)>,
    _claim: Option<Claim>,
}

/// Whether `loopdb start` or `--base` has named a start, so that work which is all committed can still be judged.
pub fn is_a_run_waiting(worktree: &HookedWorktree, now: &Moment) -> Result<bool> {
    if worktree.options.tick.audit.base.is_some() {
        return Ok(true);
    }
    let Some(store) = worktree.workspace.store_if_any()? else {
        return Ok(false);
    };
    let target = RunTarget::new(worktree.workspace, &options_for(worktree, now))?;
    let state = LedgerState::read(Some(&store), &target)?;
    Ok(state.run().is_some_and(|run| run.summary.tick_count == 0))
}

/// The options of the tick. The issue is named after the branch, unless the person has named one.
fn options_for(worktree: &HookedWorktree, now: &Moment) -> TickOptions {
    let of_the_checkout =
        || default_issue::of_checkout(worktree.repository, now.seen.branch.as_deref());
    let mut options = TickOptions {
        issue: worktree
            .options
            .issue
            .clone()
            .unwrap_or_else(of_the_checkout),
        new_run: false,
        ..worktree.options.tick.clone()
    };
    options.policy.enable = true;
    options.audit.wish = AuditWish::Asked;
    options
}

impl StopToJudge<'_> {
    /// Runs the gates and records the try, unless the turn has no work to judge.
    ///
    /// Afterwards `view` shows the worktree as the gates left it, even after an error.
    pub fn judge(&self, view: &mut WorktreeView) -> Result<Judgement> {
        let (worktree, turn) = (self.worktree, &self.asked.turn);
        let settled = obstacle::check_is_settled(worktree.repository, &view.work_state());
        if let Err(Obstacle { cause, .. }) = settled {
            return Ok(self.without_a_try(StopOutcome::Postponed, hook::postponed(&cause)));
        }
        let mut options = options_for(worktree, self.now);
        let last_run = turn.last_try.as_ref().map(|last_try| &last_try.run);
        let last_run = last_run.filter(|run| run.issue == options.issue);
        let start = match last_run {
            Some(_) => TurnStart::unchanged(&turn.start),
            None => turn_start::find(
                worktree,
                &turn.start,
                &self.asked.earlier_work,
                &self.now.seen,
            )?,
        };
        if !start.has_work && self.asked.has_changed {
            return Ok(self.without_a_try(StopOutcome::NoWork, HookReply::Nothing));
        }
        let config = &worktree.config_of(&start.moment)?;
        self.add_the_turn_to(&mut options, &start, config);

        let _worktree_lock = worktree.workspace.keep_other_loops_out()?;
        let run = self.choose_the_run(&options, last_run)?;
        let committer = TurnCommitter::new(worktree, &turn.start, &start.began_at, self.now);
        let answer = self.take_the_tick(&options, config, &run, &committer, view);
        worktree.workspace.activity.finish();
        let answer = answer?;

        // The iteration is recorded, so no error from here on may say that the turn was not judged.
        let warn = |error: Error| worktree.workspace.warn(&error.to_string());
        let (result, reply) = self.conclude(&answer).unwrap_or_else(|error| {
            warn(error);
            (TryResult::Hopeless, letting_go(hook::outcome(&answer)))
        });
        let after = self.moment_after(&answer, &committer, view);
        let recorded = RecordedTry {
            run: TurnRun {
                issue: options.issue,
                uid: answer.run.head.uid,
            },
            start: start.moment,
            carried_turns: start.carried_turns,
            result,
        };
        Ok(Judgement {
            outcome: StopOutcome::Recorded(Box::new(recorded)),
            after: after.unwrap_or_else(|error| {
                warn(error);
                self.now.clone()
            }),
            reply,
        })
    }

    fn without_a_try(&self, outcome: StopOutcome, reply: HookReply) -> Judgement {
        Judgement {
            outcome,
            after: self.now.clone(),
            reply: letting_go(reply),
        }
    }

    /// Tells the tick where the turn began, which failures are excused, and how much time its audit has.
    fn add_the_turn_to(&self, options: &mut TickOptions, turn_start: &TurnStart, config: &Config) {
        let (asked, moment) = (self.asked, &turn_start.moment);
        let start = Start {
            anchor: moment.seen.head.clone(),
            run_began_at: Some(turn_start.began_at.clone()),
            branch: self.now.seen.branch.as_deref().map(clean_branch),
            is_audited: true,
            is_a_turn: true,
            hidden: moment.hidden.clone(),
            ..Start::at(
                moment.seen.commit.clone(),
                config.audit.as_ref(),
                gate::plan_fingerprint(&config.gates),
            )
        };
        let (from, to) = (&moment.seen.tree, &self.now.seen.tree);
        let commits_of = |turn: &SettledTurn| (turn.from.commit.clone(), turn.to.commit.clone());
        let first_undone = SettledTurn::first_undone(&asked.settled, from, to);

        options.implementer = options.implementer.take().or(self.agent.map(Into::into));
        let audit = &mut options.audit;
        audit.time_limit = Some(start.rules.hook_time());
        audit.old_failures = OldFailurePolicy::AllowOnly(asked.excused_tests.clone());
        audit.reruns_new_failures = true;
        audit.session_prompts = Some(asked.prompts.join("\n\n")).filter(|it| !it.is_empty());
        audit.noted_start = Some(NotedStart {
            start,
            config_then: moment.config.clone(),
            config_now: self.now.config.clone(),
            earlier_turns: asked.settled.iter().map(commits_of).collect(),
            tree_of_an_undo: first_undone.map(|_| to.clone()),
        });
    }

    /// Chooses the run of the turn's earlier tries, or else one that `loopdb start` has begun for it, or else a new
    /// one.
    fn choose_the_run(
        &self,
        options: &TickOptions,
        last_run: Option<&TurnRun>,
    ) -> Result<ChosenRun> {
        let workspace = self.worktree.workspace;
        let mut target = RunTarget::new(workspace, options)?;
        let store = workspace.store_if_any()?;
        target.uid = last_run.map(|run| run.uid.clone());
        let state = LedgerState::read(store.as_ref(), &target)?;
        let is_open = |run: &&Run| match last_run {
            Some(_) => !run.has_ended(),
            None => run.summary.tick_count == 0,
        };
        let Some((store, run)) = store.as_ref().zip(state.run().filter(is_open)) else {
            target.uid = Some(clock::new_uid()?);
            return Ok(ChosenRun {
                target,
                stored: None,
                _claim: None,
            });
        };
        let claim = store.claim(&run.head.uid)?.ok_or_else(|| {
            Error::refused(format!(
                "another loopdb is driving the open run of issue {}",
                target.issue
            ))
            .hint("wait for it to end, or give the hook a run of its own with --run-id ID")
        })?;
        target.uid = Some(run.head.uid.clone());
        Ok(ChosenRun {
            target,
            stored: Some((run.clone(), brief::title_of(store, run)?)),
            _claim: Some(claim),
        })
    }

    fn take_the_tick(
        &self,
        options: &TickOptions,
        config: &Config,
        run: &ChosenRun,
        committer: &TurnCommitter,
        view: &mut WorktreeView,
    ) -> Result<Answer> {
        let inputs = PlanInputs {
            target: run.target.clone(),
            ..PlanInputs::new(self.worktree.workspace, options, config)?
        };
        let plan = inputs.resolve()?;
        let redactor = &plan.redactor();
        let usage = self.asked.model.as_ref().map(|model| Usage {
            model: Some(redactor.clean(model)),
            ..Usage::default()
        });
        // A line `BLOCKED:` that only repeats a prompt counts for nothing.
        let prompts = || self.asked.prompts.iter().map(String::as_str);
        let is_the_agents_own =
            |message: &&str| way_out::blocked_reason(message, prompts()).is_some();
        let request = TickRequest {
            began_at: Some(committer.began_at),
            usage: usage.map(|usage| StatedUsage::new(usage, Totals::ThisCall)),
            final_message: self.stop.final_message.as_deref().filter(is_the_agents_own),
            ..plan.tick(TickKind::NextIteration, redactor)
        };
        self.show_in_status(options, config, run)?;

        *view = view.clone().with_own_files(&plan.own_files);
        committer.commit_if_due(&request, run.stored.as_ref(), view)?;
        let on_edits = &mut |view: &mut WorktreeView| {
            committer.look_for_other_edits(view)?;
            committer.commit_if_due(&request, run.stored.as_ref(), view)?;
            Ok(ControlFlow::Continue(()))
        };
        let taken = of_the_worktree::take(&request, &mut Vec::new(), view, on_edits)?;
        Ok(taken
            .expect("nothing keeps the gates from running again")
            .answer)
    }

    /// From here on `loopdb status` lists the hook. It looks in the store's folder, which may have to be made first.
    fn show_in_status(
        &self,
        options: &TickOptions,
        config: &Config,
        run: &ChosenRun,
    ) -> Result<()> {
        let workspace = self.worktree.workspace;
        if !workspace.store_folder.exists() {
            workspace.store_for_writing()?;
        }
        let (policy, iteration) = match &run.stored {
            Some((run, _)) => (run.head.policy.clone(), run.summary.last_iteration + 1),
            None => (Policy::resolve(&options.policy, &config.knobs), 1),
        };
        let (issue, uid) = (&run.target.issue, run.target.uid.as_deref());
        let activity = &workspace.activity;
        activity.begin(
            &workspace.store_folder,
            issue,
            uid.unwrap_or_default(),
            &workspace.warnings,
        );
        activity.begin_a_stop(iteration, policy);
        Ok(())
    }

    /// Says whether the agent could still fix the result, and words the reply for either case.
    fn conclude(&self, answer: &Answer) -> Result<(TryResult, PossibleReplies)> {
        let (workspace, facts) = (self.worktree.workspace, &answer.tick.facts);
        let if_let_go = hook::outcome(answer);
        if facts.gates_ok() && facts.blocked.is_none() {
            return Ok((TryResult::Verdict, letting_go(if_let_go)));
        }
        let old_failures = hook::only_old_failures(answer).unwrap_or_default();
        let old_ids: BTreeSet<TestId> = old_failures.iter().flat_map(OldFailures::ids).collect();
        // A gate that shows only excused failures, and still blocks, may be hiding a new one. It stays red, but the
        // agent has said that fixing it is not its task.
        let is_excused = !old_ids.is_empty() && old_ids.is_subset(&self.asked.excused_tests);
        if is_excused && facts.blocked.is_none() {
            let reply = hook::red_as_before(old_failures);
            return Ok((TryResult::Hopeless, letting_go(reply)));
        }
        if facts.status != Some(Status::Continue) || facts.blocked.is_some() {
            return Ok((TryResult::Hopeless, letting_go(if_let_go)));
        }
        if let Some(MissingProgram { gate, program }) =
            missing_program::find(workspace, self.worktree.root, answer)?
        {
            let reply = hook::gate_missing(&gate, &program);
            return Ok((TryResult::Hopeless, letting_go(reply)));
        }
        let outputs: Option<Vec<_>> = lookup::evidence_of(workspace, answer)?
            .map(|gates| gates.into_iter().map(|gate| gate.output).collect());
        let result = TryResult::Red {
            // The ledger's budget would never run out for an agent that changes the branch or removes the store.
            most_send_backs: answer.run.head.policy.max_iterations
                - 1
                - self.times_sent_back_elsewhere,
            old_failures: old_ids,
        };
        let replies = PossibleReplies {
            if_sent_back: hook::send_back(answer, outputs.as_deref()),
            if_let_go,
        };
        Ok((result, replies))
    }

    /// Notes the worktree as the gates left it, which is where the next turn goes on from.
    fn moment_after(
        &self,
        answer: &Answer,
        committer: &TurnCommitter,
        view: &WorktreeView,
    ) -> Result<Moment> {
        committer.look_for_other_edits(view)?;
        let mut after = self.worktree.moment(view)?;
        // If no prompt is going to note the next start, it has to be noted here.
        if self.asked.turn.origin == TurnOrigin::Unannounced && answer.tick.facts.gates_ok() {
            after = self.worktree.with_details_of_a_start(after, view)?;
        }
        after.may_hold_persons_work = committer.has_met_other_edits();

        // What was edited during the audit of a clean green has not been judged, so it must still show as a change.
        let facts = &answer.tick.facts;
        if let Some((commit, tree)) = facts.commit.as_ref().zip(facts.tree())
            && facts.gates_ok()
            && !facts.is_suspect_against_its_start()
            && tree != after.seen.tree
        {
            after.seen.commit.clone_from(commit);
            tree.clone_into(&mut after.seen.tree);
            after.seen.fingerprint = None;
        }
        Ok(after)
    }
}

fn letting_go(reply: HookReply) -> PossibleReplies {
    PossibleReplies {
        if_sent_back: HookReply::Nothing,
        if_let_go: reply,
    }
}
