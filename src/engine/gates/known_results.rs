//! Using the results of an earlier tick as the baseline of later work on the same tree, which saves a run of each gate.
//!
//! Only the results of a green tick are remembered. In it each gate has passed, or was let through because it failed
//! only in tests that had failed before.

use super::gate_results;
use super::plan::GatePlan;
use crate::engine::workspace::Workspace;
use crate::host::git::Git;
use crate::host::known_commits;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::start::Baseline;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::tick::Tick;
use crate::model::signals::SignalKind;
use crate::store::known_results::{self, KnownResult};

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

/// The baseline of `commit`, if each of those gates has passed on its tree, or was let through there with old failures.
pub fn baseline_with_old_failures(
    workspace: &Workspace,
    gates: &GatePlan,
    git: &Git,
    commit: &str,
) -> Option<Baseline> {
    let tree = known_commits::tree_of(git, commit).ok()?;
    let blocking_gates = gates.own.iter().filter(|gate| gate.can_block());
    let known: Vec<KnownResult> = blocking_gates
        .map(|gate| {
            known_results::find(
                &workspace.store_folder,
                &tree,
                &gate_results::fingerprint(gate),
            )
        })
        .collect::<Option<_>>()?;
    Some(Baseline {
        taken_at: known.iter().map(|entry| entry.seen_at.clone()).min()?,
        in_scratch: false,
        gates: known.into_iter().map(|entry| entry.result).collect(),
    })
}

/// The results of a tick's gates that can block, kept until the tick has been stored.
pub struct SeenResults(Vec<GateResult>);

impl SeenResults {
    /// `results` are those of the plan's own gates, in their order.
    pub fn of(gates: &GatePlan, results: &[GateResult]) -> Self {
        let with_results = gates.own.iter().zip(results);
        let blocking = with_results.filter(|(gate, _)| gate.can_block());
        Self(blocking.map(|(_, result)| result.clone()).collect())
    }

    /// Remembers each result that can be trusted to be that of the tick's tree. If a gate was red and blocked, what was
    /// known of it on that tree is forgotten.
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
                known_results::forget(&workspace.store_folder, tree, &result.fingerprint);
            } else if is_trusted && !saw_other_files {
                let entry = KnownResult {
                    tree: tree.to_owned(),
                    seen_at: seen_at.clone(),
                    result,
                };
                known_results::remember(&workspace.store_folder, &entry);
            }
        }
    }
}
