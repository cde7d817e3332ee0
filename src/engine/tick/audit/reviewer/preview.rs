//! The audit that a tick would get without a reviewer.

use crate::engine::tick::audit::verdict::{self, VerdictContext};
use crate::engine::tick::prepare::Prepared;
use crate::engine::tick::request::TickRequest;
use crate::engine::tick::{commit, redaction_drift};
use crate::host::clock;
use crate::model::audit::conclusion::Examined;
use crate::model::audit::waivers::AllowedKinds;
use crate::model::error::Result;
use crate::model::findings::verdict::Audit;
use crate::model::ledger::compose::{self, Observation, Placement};
use crate::model::ledger::run::Run;

/// Works out the audit as it stands, or gives `None` if the tick is not green.
///
/// Some reasons come from the tick's signals and from earlier ticks. So the tick is made just as it will be under the
/// lock, and then thrown away.
pub fn audit_so_far(
    request: &TickRequest,
    prepared: &Prepared,
    observation: &Observation,
    examined: &Examined,
) -> Result<Option<Audit>> {
    let (store, state) = (
        &request.plan.workspace.store_for_writing()?,
        &prepared.state,
    );
    let placement = Placement {
        now: clock::now()?,
        order: 0,
        kind: &request.kind,
        admission: &prepared.admission,
    };
    let run = match state.run() {
        Some(run) => run.clone(),
        None => {
            let (target, policy) = (&request.plan.target, prepared.admission.policy.clone());
            Run::begin(state.head_of_a_new_run(target, policy, placement.now, 0, None)?)
        }
    };
    let mut past = commit::past(store, state, &run, observation)?;
    let gates = &observation.gates;
    let run =
        &redaction_drift::align_runs(&run, &mut past.unfinished_runs, gates, request.redactor);
    let descends = |other: &str| prepared.commit.descends_from(other);
    let mut tick = compose::compose(run, &past, observation, &placement, &descends);
    let context = VerdictContext {
        store,
        state,
        run,
        unfinished_runs: &past.unfinished_runs,
        start: prepared.start.as_ref().map(|found| &found.start),
    };
    let mut examined = examined.clone();
    if let Some(start) = context.start {
        examined.allowed = AllowedKinds::new(&start.rules, request.plan.workspace.config_in_git());
    }
    verdict::give(request, &context, &mut tick, examined)?;
    Ok(tick.audit().map(|audit| audit.into_owned()))
}
