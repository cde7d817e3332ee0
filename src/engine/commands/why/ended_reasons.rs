//! Finding which of a tick's reasons later work has ended. The tick keeps its verdict, but a reader of `why` wants to
//! know whether there is still something to do.

use crate::engine::open_reasons;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::findings::open::{EarlierReason, OpenReason};
use crate::model::findings::verdict::Reason;
use crate::model::queries::why::RunMatch;
use crate::store::Store;

/// The ids of the matching tick's reasons that its issue's last check no longer had, or that any later audit has cleared.
pub fn ids(workspace: &Workspace, store: &Store, found: &RunMatch) -> Result<Vec<String>> {
    let RunMatch { run, tick, .. } = found;
    let audit = tick.facts.audit().filter(|audit| !audit.reasons.is_empty());
    let Some((audit, issue)) = audit.zip(store.issue(&run.head.issue)?) else {
        return Ok(Vec::new());
    };
    let open = open_reasons::of_issue(workspace, store, &issue)?;
    let paths = || {
        Ok(audit
            .reasons
            .iter()
            .filter_map(path_of)
            .map(str::to_owned)
            .collect())
    };
    let recorded = store.earlier_reasons(Some(&issue), false, paths)?;

    let has_ended = |reason: &&Reason| {
        // An edit gives a reason another id, and a move gives it another path, so neither can be compared alone.
        let may_be_the_same = |other: &OpenReason| {
            let found_at = other.found_earlier.as_ref();
            let is_of_this_tick =
                found_at.is_some_and(|it| it.issue == issue.key && it.tick == tick.number);
            other.reason.kind == reason.kind
                && (is_of_this_tick || path_of(&other.reason) == path_of(reason))
        };
        !open.iter().any(may_be_the_same) || was_cleared(reason, &recorded)
    };
    let ended = audit.reasons.iter().filter(has_ended);
    Ok(ended.map(|reason| reason.id(tick.facts.tree())).collect())
}

/// Whether an audit has cleared the newest of the `recorded` reasons that says the same of the same test or function.
fn was_cleared(reason: &Reason, recorded: &[EarlierReason]) -> bool {
    let subject_of = |reason: &Reason| {
        let place = reason.stored_place.as_ref()?;
        Some((reason.kind, place.path.clone(), place.subject.clone()))
    };
    let mut alike = recorded
        .iter()
        .filter(|it| subject_of(&it.reason) == subject_of(reason));
    alike.next_back().is_some_and(|it| it.cleared_in.is_some())
}

fn path_of(reason: &Reason) -> Option<&str> {
    reason.path_and_line().map(|(path, _)| path)
}
