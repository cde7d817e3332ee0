//! The second step of a tick: what git, the gates and the audit say.

use std::collections::BTreeMap;

use super::prepare::Prepared;
use super::request::{RunnerTick, TickRequest};
use super::worktree_watch::WorktreeWatch;
use crate::engine::gates::runner::GateRunner;
use crate::engine::labels::given_labels;
use crate::engine::tick::audit::earlier_reasons::EarlierReasons;
use crate::engine::tick::audit::examiner::Examiner;
use crate::model::audit::conclusion::Examined;
use crate::model::audit::old_failures::OldFailures;
use crate::model::audit::verdict::Reason;
use crate::model::audit::waivers::AllowedKinds;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::gates::gate::GatePass;
use crate::model::ledger::compose::Observation;
use crate::model::ledger::tick::GitFacts;
use crate::store::outputs;
use crate::store::staging::StagedFile;

pub struct Observed {
    pub observation: Observation,
    pub files: Vec<StagedFile>,
    /// Redacted. Empty if nothing changed.
    pub patch: Option<String>,
    /// The origin's host and path, if the tick begins a run.
    pub origin: Option<String>,
    /// By the gate's place. It stays empty unless the options ask to compare red gates with the start.
    pub old_failures: BTreeMap<usize, OldFailures>,
    /// For the verdict, if the tick is green.
    pub notes: Vec<Reason>,
}

pub fn observe(
    request: &TickRequest,
    prepared: &Prepared,
    mut files: Vec<StagedFile>,
) -> Result<Observed> {
    let (workspace, redactor) = (request.plan.workspace, request.redactor);
    let (commit, run) = (&prepared.commit, prepared.state.run());
    let origin = if run.is_none() {
        workspace.origin_for(request.plan.options, redactor)
    } else {
        None
    };
    let (git, patch) = commit.facts(request, run, prepared.start.as_ref()).unzip();
    let mut watch = WorktreeWatch::begin(request, commit);
    let git = git.map(|git| GitFacts {
        dirty: watch.differs_from_a_snapshot().or(git.dirty),
        ..git
    });
    let runner = gate_runner(request, prepared);
    let gates = runner.run_all(request.gates, &mut files, || watch.look_again())?;
    let worktree = watch.finish();
    if let Some(RunnerTick { folder, number }) = &request.runner_tick {
        files.splice(0..0, outputs::stage_in_place(folder, *number)?);
    }
    let mut labels = given_labels(request.plan.options, redactor);
    if let Some(found) = prepared
        .start
        .as_ref()
        .filter(|_| run.is_none_or(|run| run.summary.tick_count == 0))
    {
        labels = labels.or(&found.start.labels);
    }
    let observation = Observation {
        commit: commit.id().map(CommitId::new),
        git,
        worktree,
        gates,
        usage: request
            .usage
            .clone()
            .map(|usage| usage.counted_as(request.plan.options.usage_totals.clone())),
        reviewer_usage: None,
        labels,
    };
    Ok(Observed {
        observation,
        files,
        patch,
        origin,
        old_failures: BTreeMap::new(),
        notes: Vec::new(),
    })
}

/// Runs the tick's gates in the worktree.
pub fn gate_runner<'a>(request: &TickRequest<'a>, prepared: &Prepared) -> GateRunner<'a> {
    GateRunner {
        workspace: request.plan.workspace,
        redactor: request.redactor,
        pass: GatePass::Iteration,
        directory: &request.gates.root,
        environment: &[],
        quote_cap: prepared.admission.policy.quote_cap(),
    }
}

/// Holds a green to its start. A baseline that has to be taken for that is added to the start in `prepared`.
pub fn audit(
    request: &TickRequest,
    prepared: &mut Prepared,
    observed: &Observed,
    earlier: &EarlierReasons,
) -> Result<Examined> {
    let commit = prepared.commit.inspected().and(prepared.commit.id());
    let (runs, quote_cap) = (
        &observed.observation.gates,
        prepared.admission.policy.quote_cap(),
    );
    let examiner = Examiner {
        request,
        commit,
        runs,
        old_failures: &observed.old_failures,
        state: &prepared.state,
        untested_earlier: &earlier.untested(),
        quote_cap,
        is_test_first: prepared.admission.policy.is_tdd(),
    };
    let mut examined = examiner.examine(prepared.start.as_mut())?;
    examined.reasons.extend(observed.notes.iter().cloned());
    if let Some(found) = &prepared.start {
        let config = request.plan.workspace.config_in_git();
        examined.allowed = AllowedKinds::new(&found.start.rules, config);
    }
    Ok(examined)
}
