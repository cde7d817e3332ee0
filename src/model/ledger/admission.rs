//! Deciding whether the ledger takes a new tick, and with which policy and iteration number.

use crate::model::error::{Error, Result};
use crate::model::gates::gate::Gate;
use crate::model::ledger::policy::{Knobs, Policy, PolicyOptions};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;

#[derive(Clone, Debug, Default)]
pub enum TickKind {
    #[default]
    NextIteration,
    Iteration(i64),
    Step(String),
}

/// The tick that a command wants to record, as far as it is known before the gates run.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub kind: TickKind,
    pub policy: PolicyOptions,
    pub knobs: Knobs,
    /// The fingerprint of the config's gates. It is None if other gates are to be run.
    pub config_gates: Option<String>,
    pub wants_brief: bool,
}

#[derive(Clone, Debug)]
pub struct Admission {
    pub policy: Policy,
    pub iteration: Option<i64>,
}

/// Whether a new record only repeats the `stored` tick. Such a retry gets the same answer as the
/// first time.
pub fn is_retry<'a>(
    stored: &Tick,
    commit: Option<&str>,
    gates: impl ExactSizeIterator<Item = &'a Gate>,
) -> bool {
    stored.commit.as_deref() == commit
        && gates.len()
            == stored
                .gates
                .iter()
                .filter(|gate| !gate.is_the_audit_gate())
                .count()
        && gates
            .zip(&stored.gates)
            .all(|(gate, stored)| gate.repeats(stored))
}

/// Admits or refuses an `attempt` to add a tick to `run`, which is None for a new run. `taken` says
/// whether the run already has the iteration that was asked for.
pub fn admit(attempt: &Attempt, run: Option<&Run>, taken: bool) -> Result<Admission> {
    let policy = match run {
        Some(run) => run.head.policy.clone(),
        None => Policy::resolve(&attempt.policy, &attempt.knobs),
    };
    let last = run.map_or(0, |run| run.summary.last_iteration);
    let iteration = match attempt.kind {
        TickKind::NextIteration => Some(last.saturating_add(1)),
        TickKind::Iteration(iteration) => Some(iteration),
        TickKind::Step(_) => None,
    };
    policy.check_flags(&attempt.policy)?;
    if attempt.wants_brief {
        policy.check_has_briefs()?;
    }
    let Some(number) = iteration else {
        return Ok(Admission { policy, iteration });
    };
    let refusal = if taken {
        format!(
            "iteration {number} is recorded twice: the run already has it, with another commit or other outcomes"
        )
    } else if let Some(budget) = policy.budget().filter(|&budget| number > budget) {
        format!("iteration {number} exceeds the budget of {budget}")
    } else if let Some(run) = run.filter(|run| run.has_ended()) {
        format!(
            "the run has ended: it is {} at iteration {last}",
            run.status_word()
        )
    } else if number < last {
        format!("iteration {number} is below the run's last, {last}")
    } else if policy.enabled && gates_differ(attempt, run) {
        "the config's gates differ from those that this run began with".to_owned()
    } else {
        return Ok(Admission { policy, iteration });
    };
    Err(Error::refused(refusal)
        .hint("begin another run with --new-run, or record a check that spends no budget with --step LABEL"))
}

fn gates_differ(attempt: &Attempt, run: Option<&Run>) -> bool {
    let began_with = run.and_then(|run| run.head.gate_plan.as_ref());
    began_with
        .zip(attempt.config_gates.as_ref())
        .is_some_and(|(then, now)| then != now)
}
