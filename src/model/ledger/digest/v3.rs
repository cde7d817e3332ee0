//! Version 3 of the digest. It wraps the form of version 2, and adds the places of findings, what
//! the audit checked, the agent's reason for stopping, and acceptances.

use serde::Serialize;

use super::v2;
use crate::model::findings::place::StoredPlace;
use crate::model::findings::verdict::Audit;
use crate::model::hash::Sha256;
use crate::model::ledger::accepted_reason::AcceptedReason;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::Tick;

pub fn head_form(head: &RunHead) -> impl Serialize {
    ("loopdb.run.v3", v2::head_form(head))
}

pub fn tick_form(tick: &Tick, previous: Sha256) -> impl Serialize {
    let acceptances: Vec<_> = tick.acceptances.iter().map(acceptance_form).collect();
    (
        "loopdb.tick.v3",
        v2::tick_form(tick, previous),
        tick.audit.as_ref().map(audit_form),
        &tick.blocked,
        acceptances,
    )
}

fn audit_form(audit: &Audit) -> impl Serialize {
    let places: Vec<_> = audit
        .findings()
        .map(|finding| finding.stored_place.as_ref().map(place_form))
        .collect();
    (&audit.checks_document, places)
}

fn place_form(place: &StoredPlace) -> impl Serialize {
    (
        &place.id,
        &place.path,
        place.line,
        &place.subject,
        &place.fingerprints,
    )
}

fn acceptance_form(accepted: &AcceptedReason) -> impl Serialize {
    (
        &accepted.finding_id,
        accepted.kind,
        &accepted.detail,
        &accepted.path,
        accepted.line,
        &accepted.tree,
        &accepted.by,
        &accepted.why,
    )
}
