//! Version 2 of the digest. It wraps the form of version 1, and adds the start, the audit, the
//! patch, and the runners and suites of tests.

use serde::Serialize;

use super::v1;
use crate::model::findings::verdict::Audit;
use crate::model::gates::gate::Gate;
use crate::model::hash::Sha256;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::Tick;

pub fn head_form(head: &RunHead) -> impl Serialize {
    ("loopdb.run.v2", v1::head_form(head), head.start_sha256)
}

pub fn tick_form(tick: &Tick, previous: Sha256) -> impl Serialize {
    (
        "loopdb.tick.v2",
        v1::tick_form(tick, previous),
        tick.gates.iter().map(gate_form).collect::<Vec<_>>(),
        tick.audit.as_ref().map(audit_form),
        tick.start_sha256,
        tick.patch().map(|patch| {
            (
                &patch.base,
                patch.sha256,
                patch.change,
                patch.run_change,
                patch.issue_change,
            )
        }),
    )
}

/// Whether this version's form covers everything that `tick` holds.
pub fn covers_tick(tick: &Tick) -> bool {
    let covers_audit = |audit: &Audit| {
        let mut findings = audit.findings();
        audit.checks_document.is_none() && findings.all(|finding| finding.stored_place.is_none())
    };
    tick.blocked.is_none() && tick.acceptances.is_empty() && tick.audit.iter().all(covers_audit)
}

fn gate_form(gate: &Gate) -> impl Serialize {
    (
        &gate.runner,
        gate.test_marks
            .iter()
            .map(|test| (&test.suite, &test.variant))
            .collect::<Vec<_>>(),
    )
}

fn audit_form(audit: &Audit) -> impl Serialize {
    let reasons: Vec<_> = audit
        .findings()
        .map(|reason| (reason.kind, reason.verdict, &reason.detail))
        .collect();
    (audit.verdict, &audit.start, audit.complete, reasons)
}
