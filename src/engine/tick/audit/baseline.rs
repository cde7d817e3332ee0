//! Getting a baseline for a start that nobody saw in the worktree.

use super::scratch_runs::ScratchRuns;
use crate::audit::case::Contents;
use crate::engine::gates::known_results;
use crate::engine::start::stored::RunStart;
use crate::host::clock;
use crate::model::audit::old_failures::OldFailurePolicy;
use crate::model::audit::start::Baseline;
use crate::model::audit::start_record::StartOutput;
use crate::model::error::Result;
use crate::model::gates::gate::GatePass;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::AUDIT_STEP;
use crate::model::time;

/// Uses results that are known for the start's tree, or else runs the gates at `places` in the scratch checkout.
pub fn add_to(
    found: &mut RunStart,
    places: &[usize],
    checkout: &mut ScratchRuns,
    is_indispensable: impl FnOnce() -> bool,
) -> Result<()> {
    if add_a_known_one(found, checkout) {
        return Ok(());
    }
    add_a_fresh_one(found, places, checkout, is_indispensable)
}

/// Gives whether an earlier tick has run the gates on the start's tree. `loopdb audit` trusts no earlier tick.
pub fn add_a_known_one(found: &mut RunStart, checkout: &ScratchRuns) -> bool {
    let (request, git) = (checkout.request, &checkout.repository.git);
    let (workspace, start) = (request.plan.workspace, checkout.start);
    let known = match &request.kind {
        TickKind::Step(label) if label == AUDIT_STEP => None,
        _ if request.plan.options.audit.old_failure_policy() == OldFailurePolicy::Block => {
            known_results::baseline_of(workspace, request.gates, git, start)
        }
        _ => known_results::baseline_with_old_failures(workspace, request.gates, git, start),
    };
    let Some(baseline) = known else {
        return false;
    };
    set(found, baseline, Vec::new());
    true
}

/// Runs the gates at `places` on the start, in the scratch checkout.
///
/// If those runs do not fit in the time limit, and the baseline can be done without, the start is left without one.
pub fn add_a_fresh_one(
    found: &mut RunStart,
    places: &[usize],
    checkout: &mut ScratchRuns,
    is_indispensable: impl FnOnce() -> bool,
) -> Result<()> {
    if checkout.has_time_for_all(places) || is_indispensable() {
        let (baseline, output) = take(places, checkout)?;
        set(found, baseline, output);
    }
    Ok(())
}

fn set(found: &mut RunStart, baseline: Baseline, output: StartOutput) {
    found.start.baseline = Some(baseline);
    found.start.is_audited = true;
    found.output = output;
    found.is_stored = false;
}

fn take(places: &[usize], checkout: &mut ScratchRuns) -> Result<(Baseline, StartOutput)> {
    let run =
        |&place: &usize| checkout.run_gate(&Contents::Start(Vec::new()), place, GatePass::Baseline);
    let (gates, output) = places
        .iter()
        .map(run)
        .collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let baseline = Baseline {
        taken_at: time::stamp(clock::now()?),
        in_scratch: true,
        gates,
    };
    Ok((baseline, output))
}
