//! Working out the next iteration from the ledger: its number, its brief and its commit subject.

use super::committing;
use super::context::LoopContext;
use crate::engine::brief;
use crate::engine::labels::given_labels;
use crate::engine::ledger_state::LedgerState;
use crate::engine::open_reasons;
use crate::model::error::{Error, Result};
use crate::model::ledger::admission::{self, TickKind};
use crate::render::answer::Answer;

/// What one call of the agent needs to know.
pub struct Round {
    pub iteration: i64,
    pub budget: i64,
    pub brief: String,
    /// Whether the brief quotes a commit that was refused.
    pub follows_a_refusal: bool,
    pub commit_subject: String,
    /// The run's newest tick, as it was answered.
    pub last_answer: Option<Answer>,
}

impl Round {
    /// Fails if the ledger would refuse the iteration, so that no call of the agent is paid for in vain.
    pub fn next(context: &mut LoopContext) -> Result<Self> {
        let store = context.workspace.store()?;
        let _snapshot = store.snapshot()?;
        let state = LedgerState::read(Some(&store), &context.plan.target)?;
        if context.options.tick.audit.acceptance.requires_sound() {
            state.check_has_not_forked(&store)?;
        }
        context.plan.read_the_start_again(&store, &state)?;
        let run = state.run();
        let attempt = context.plan.attempt(TickKind::NextIteration, true);
        let admission = admission::admit(&attempt, run, false).map_err(with_a_hint_for_run)?;
        let given = given_labels(&context.options.tick, &context.plan.redactor()).title;
        let run = run.ok_or_else(vanished)?;
        let title = given.or(brief::title_of(&store, run)?);
        let (last, refusal) = (
            store.last_tick(run)?,
            committing::pending_refusal(&store, run)?,
        );
        let task = match &refusal {
            Some(reason) => &context
                .task
                .after_a_refused_commit(reason, &admission.policy),
            None => &context.task,
        };
        let brief = brief::for_the_next_iteration(&store, run, task, title.as_deref())?;
        let open = open_reasons::as_recorded_for(&store, run)?;
        let last_answer = last.map(|tick| {
            let brief = tick.facts.iteration.map(|_| brief.clone());
            Answer {
                run: run.clone(),
                tick,
                brief,
                open,
                replayed: false,
                old_failures: Vec::new(),
                acceptance: context.options.tick.audit.acceptance.clone(),
                gates: context.plan.gates.source(),
            }
        });
        let (iteration, budget) = (
            admission.iteration.unwrap_or(1),
            admission.policy.max_iterations,
        );
        let commit_subject =
            task.commit_subject
                .fill_for_a_commit(&task.issue, iteration, budget, title.as_deref());
        Ok(Self {
            iteration,
            budget,
            brief,
            follows_a_refusal: refusal.is_some(),
            commit_subject,
            last_answer,
        })
    }
}

/// The ledger's own hints speak of flags that only `record` has.
fn with_a_hint_for_run(mut refusal: Error) -> Error {
    refusal.hints.clear();
    refusal.hint("`run` can only go on with a run that has iterations left, and with the settings that it began with; --new-run begins another")
}

/// The error for a store that was removed or emptied in the middle of the loop.
pub fn vanished() -> Error {
    Error::store("the run's earlier iterations vanished from the store while the loop was at work")
        .hint("keep the store where neither the agent nor a gate removes it, as `git clean` would")
}
