//! Making a tick out of what was seen and what the ledger already holds.

use crate::model::commit::CommitId;
use crate::model::gates::failure;
use crate::model::gates::gate::GateRun;
use crate::model::gates::marks::marks;
use crate::model::ledger::accepted_reason::{ACCEPT_STEP, AcceptedReason};
use crate::model::ledger::admission::{Admission, TickKind};
use crate::model::ledger::decision;
use crate::model::ledger::detectors::context::SignalContext;
use crate::model::ledger::detectors::detect::detect;
use crate::model::ledger::digest;
use crate::model::ledger::high_water;
use crate::model::ledger::labels::Labels;
use crate::model::ledger::past::Past;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{GitFacts, Origin, Tick};
use crate::model::ledger::usage::{StatedUsage, Usage};
use crate::model::signals::Worktree;
use crate::model::time::{self, Time};

/// What was seen of the work: the commit, the gates' results and the agent's usage.
pub struct Observation {
    pub commit: Option<CommitId>,
    pub git: Option<GitFacts>,
    pub worktree: Worktree,
    pub gates: Vec<GateRun>,
    pub usage: Option<StatedUsage>,
    pub reviewer_usage: Option<Usage>,
    pub labels: Labels,
}

/// When and where in its run a tick falls.
pub struct Placement<'a> {
    pub now: Time,
    pub order: i64,
    pub kind: &'a TickKind,
    pub admission: &'a Admission,
}

/// Builds the next tick of `run`, with its decision and its signals. It still has to be sealed.
///
/// `descends` tells whether the tick's commit descends from a given commit.
pub fn compose(
    run: &Run,
    past: &Past,
    seen: &Observation,
    at: &Placement,
    descends: &dyn Fn(&str) -> Option<bool>,
) -> Tick {
    let iteration = at.admission.iteration;
    let previous_iteration = past.iterations.first().filter(|_| iteration.is_some());
    let before = high_water::by_id(previous_iteration.iter().flat_map(|tick| &tick.gates));
    let mut gates: Vec<_> = seen.gates.iter().map(|run| run.gate.clone()).collect();
    for (gate, run) in gates.iter_mut().zip(&seen.gates) {
        gate.test_marks = marks(run, before.get(gate.id.as_str()).map_or(&[], Vec::as_slice));
    }
    let usage = seen.usage.as_ref().map(|stated| stated.share(&past.totals));
    let usage = match &seen.reviewer_usage {
        Some(reviewers) => Some(reviewers.added_to(usage)),
        None => usage,
    };
    let origin = if gates.iter().all(|gate| gate.observed) {
        Origin::Observed
    } else {
        Origin::Reported
    };
    let step = match at.kind {
        TickKind::Step(label) => Some(label.clone()),
        TickKind::NextIteration | TickKind::Iteration(_) => None,
    };
    let budget = at.admission.policy.budget();
    let mut tick = Tick {
        recorded_at: Some(time::stamp(at.now)),
        iteration,
        step,
        status: iteration.map(|iteration| decision::decide(&gates, iteration, budget)),
        commit: seen.commit.clone(),
        implementer: seen.labels.implementer.clone(),
        title: seen.labels.title.clone(),
        pull_request: seen.labels.pull_request,
        failure: failure::fingerprint(&seen.gates),
        git: seen.git.clone(),
        gates,
        usage,
        ..Tick::empty(at.order, origin, digest::VERSION)
    };
    tick.signals = detect(&SignalContext {
        tick: &tick,
        gate_runs: &seen.gates,
        worktree: &seen.worktree,
        run,
        past,
        descends,
    });
    tick
}

/// Builds the step that records `acceptances`. It still has to be sealed. It names no commit,
/// because it judges none.
pub fn accept_step(now: Time, order: i64, acceptances: Vec<AcceptedReason>) -> Tick {
    Tick {
        recorded_at: Some(time::stamp(now)),
        step: Some(ACCEPT_STEP.to_owned()),
        acceptances,
        ..Tick::empty(order, Origin::Reported, digest::VERSION)
    }
}

/// Gives a finished tick its digest, and adds it to the summary of `run`.
pub fn seal(run: &mut Run, tick: &mut Tick) {
    if let Some(audit) = &mut tick.audit {
        audit.write_checks_document();
    }
    tick.digest = digest::of_tick(tick, run.summary.digest);
    run.absorb(tick);
}
