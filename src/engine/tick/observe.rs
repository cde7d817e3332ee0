//! The second step of a tick: what git and the gates say.

use super::prepare::Prepared;
use super::request::{self, RunnerTick, TickRequest};
use super::worktree_watch::WorktreeWatch;
use crate::engine::gates::runner::GateRunner;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::gates::gate::GatePass;
use crate::model::ledger::compose::Observation;
use crate::store::outputs;
use crate::store::staging::StagedFile;

pub struct Observed {
    pub observation: Observation,
    pub files: Vec<StagedFile>,
    /// The origin's host and path, if the tick begins a run.
    pub origin: Option<String>,
}

pub fn observe(request: &TickRequest, prepared: &Prepared, mut files: Vec<StagedFile>) -> Result<Observed> {
    let TickRequest { workspace, redactor, .. } = *request;
    let (commit, run) = (&prepared.commit, prepared.state.run());
    let mut origin = None;
    if run.is_none() && !request.options.no_git {
        origin = workspace.origin().map(|origin| redactor.clean(&origin));
    }
    let (git, mut watch) = (commit.facts(request, run), WorktreeWatch::begin(request, commit));
    let runner = GateRunner {
        workspace,
        redactor,
        pass: GatePass::Iteration,
        directory: &request.gates.root,
        environment: &[],
        quote_cap: prepared.admission.policy.quote_cap(),
    };
    let gates = runner.run_each(request.gates, &mut files, || watch.look_again())?;
    let worktree = watch.finish();
    if let Some(RunnerTick { folder, number }) = &request.runner_tick {
        files.splice(0..0, outputs::stage_in_place(folder, *number)?);
    }
    let observation = Observation {
        commit: commit.id().map(CommitId::new),
        git,
        edited_by_gates: worktree.edited_by_gates.clone(),
        worktree,
        gates,
        usage: request.usage.clone().map(|usage| usage.counted_as(request.options.usage_totals.clone())),
        labels: request::labels(request.options, redactor),
    };
    Ok(Observed { observation, files, origin })
}
