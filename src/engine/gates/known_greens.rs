//! A green that loopdb has seen serves as the baseline of later work on the same tree, and so saves a run of each gate.

use super::gate_results;
use super::plan::GatePlan;
use crate::engine::workspace::Workspace;
use crate::host::git::Git;
use crate::host::known_commits;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::start::Baseline;
use crate::model::audit::verdict::Verdict;
use crate::model::gates::gate::GateRun;
use crate::model::ledger::tick::Tick;
use crate::model::signals::SignalKind;
use crate::store::greens::{self, KnownGreen};

/// The baseline of `commit`, if every gate that can block is known to pass on its tree.
pub fn baseline_of(
    workspace: &Workspace,
    gates: &GatePlan,
    git: &Git,
    commit: &str,
) -> Option<Baseline> {
    baseline_with_old_failures(workspace, gates, git, commit)
        .filter(|baseline| !baseline.gates.iter().any(GateResult::is_red))
}

/// The same, but a gate may also be known to have been let through there with only old failures.
pub fn baseline_with_old_failures(
    workspace: &Workspace,
    gates: &GatePlan,
    git: &Git,
    commit: &str,
) -> Option<Baseline> {
    let tree = known_commits::tree_of(git, commit).ok()?;
    let blocking_gates = gates.own.iter().filter(|gate| gate.can_block());
    let known: Vec<KnownGreen> = blocking_gates
        .map(|gate| {
            greens::find(
                &workspace.store_folder,
                &tree,
                &gate_results::fingerprint(gate),
            )
        })
        .collect::<Option<_>>()?;
    Some(Baseline {
        taken_at: known.iter().map(|green| green.seen_at.clone()).min()?,
        in_scratch: false,
        gates: known.into_iter().map(|green| green.result).collect(),
    })
}

/// What the gates of a tick said, in the form that is remembered.
pub struct SeenResults(Vec<GateResult>);

impl SeenResults {
    pub fn of(gates: &GatePlan, runs: &[GateRun]) -> Self {
        let own_runs = gates
            .own
            .iter()
            .zip(runs)
            .filter(|(gate, _)| gate.can_block());
        Self(
            own_runs
                .map(|(gate, run)| gate_results::of(gate, run, &gates.root))
                .collect(),
        )
    }

    /// Remembers each green that says something of the tick's tree. A red gate is no longer known to pass there.
    pub fn remember(self, workspace: &Workspace, tick: &Tick) {
        let (Some(tree), Some(seen_at)) = (tick.tree(), &tick.recorded_at) else {
            return;
        };
        let saw_other_files = tick.signals.iter().any(|signal| {
            matches!(
                signal.kind,
                SignalKind::DirtyTree | SignalKind::UntrackedFiles
            )
        });
        // A suspect green may rest on a file that git does not show.
        let is_trusted = tick
            .audit()
            .is_some_and(|audit| audit.verdict < Verdict::Suspect);
        for result in self.0 {
            let was_let_through = tick
                .gates
                .iter()
                .any(|gate| gate.id == result.id && gate.has_only_old_failures());
            if result.is_red() && !was_let_through {
                greens::forget(&workspace.store_folder, tree, &result.fingerprint);
            } else if is_trusted && !saw_other_files {
                let green = KnownGreen {
                    tree: tree.to_owned(),
                    seen_at: seen_at.clone(),
                    result,
                };
                greens::remember(&workspace.store_folder, &green);
            }
        }
    }
}
