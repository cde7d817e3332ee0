//! The second step of a tick asks git and runs the gates. If they are green, it audits the work.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::prepare::Prepared;
use super::request::{RunnerTick, TickRequest};
use super::worktree_watch::WorktreeWatch;
use crate::engine::gates::gate_results;
use crate::engine::gates::runner::GateRunner;
use crate::engine::labels::given_labels;
use crate::engine::tick::audit::earlier_reasons::EarlierReasons;
use crate::engine::tick::audit::examiner::{Examiner, FreshClone};
use crate::model::audit::conclusion::Examined;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::old_failures::OldFailures;
use crate::model::audit::waivers::AllowedKinds;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::verdict::Reason;
use crate::model::gates::gate::GatePass;
use crate::model::ledger::compose::Observation;
use crate::model::ledger::tick::GitFacts;
use crate::store::outputs;
use crate::store::staging::StagedFile;

/// What a tick has seen, before any of it is stored.
pub struct Observed {
    pub observation: Observation,
    pub files: Vec<StagedFile>,
    /// The redacted diff of the tick. It is empty if nothing changed.
    pub patch: Option<String>,
    /// The origin's host and path, if the tick begins a run.
    pub origin: Option<String>,
    /// The old failures of each gate, by its index. It stays empty unless the options ask to compare red gates with the start.
    pub old_failures: BTreeMap<usize, OldFailures>,
    /// The notes that join the verdict, if the tick is green.
    pub notes: Vec<Reason>,
    fresh_clone: Option<FreshClone>,
    own_results: OnceCell<Vec<GateResult>>,
}

impl Observed {
    /// The results of the gates that loopdb ran itself. They are worked out on the first call, so that must come after
    /// the red gates have had their second look.
    pub fn results(&self, request: &TickRequest) -> &[GateResult] {
        self.own_results.get_or_init(|| {
            let runs = request.gates.own.iter().zip(&self.observation.gates);
            runs.map(|(gate, run)| gate_results::of(gate, run, &request.gates.root))
                .collect()
        })
    }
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
    let start = prepared.start.as_ref().map(|found| &found.start);
    let fresh_clone = start.and_then(|start| FreshClone::detect(request, start));
    let runner = gate_runner(request, prepared);
    let gates = runner.run_all(request.gates, &mut files, || watch.look_again())?;
    let worktree = watch.finish();
    if let Some(RunnerTick { folder, number }) = &request.runner_tick {
        files.splice(0..0, outputs::stage_in_place(folder, *number)?);
    }
    let mut labels = given_labels(request.plan.options, redactor);
    let is_the_first_tick = run.is_none_or(|run| run.summary.tick_count == 0);
    if let Some(start) = start.filter(|_| is_the_first_tick) {
        labels = labels.or(&start.labels);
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
        fresh_clone,
        own_results: OnceCell::new(),
    })
}

/// Gives the runner for the tick's gates, which run in the worktree.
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

/// Compares a green with its start. A baseline that has to be taken for that is added to the start in `prepared`.
pub fn audit(
    request: &TickRequest,
    prepared: &mut Prepared,
    observed: &Observed,
    earlier: &EarlierReasons,
) -> Result<Examined> {
    let commit = prepared.commit.inspected().and(prepared.commit.id());
    let examiner = Examiner {
        request,
        commit,
        runs: &observed.observation.gates,
        own_results: observed.results(request),
        fresh_clone: observed.fresh_clone.as_ref(),
        old_failures: &observed.old_failures,
        state: &prepared.state,
        untested_earlier: &earlier.untested(),
        quote_cap: prepared.admission.policy.quote_cap(),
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
