//! Version 1 of the digest, which release 1.0 wrote and keel's records still get. It never changes.

use serde::Serialize;

use crate::model::gates::gate::Gate;
use crate::model::hash::Sha256;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::{GitFacts, Origin, Tick};

pub fn head_form(head: &RunHead) -> impl Serialize {
    let policy = &head.policy;
    (
        "loopdb.run.v1",
        // Keys match in any case, and two stores may have met different spellings first.
        head.issue.to_ascii_lowercase(),
        &head.uid,
        &head.run_id,
        // The order of a keel record differs from store to store, so it is left out.
        head.record_sha256.is_none().then_some(head.order),
        &head.started_at,
        &head.repository,
        (
            policy.enabled,
            policy.max_iterations,
            policy.gate_output_max_bytes,
            &policy.source,
            &policy.wraps,
        ),
        &head.knobs,
        &head.gate_plan,
        (&head.previous_uid, head.previous_digest),
        (
            head.record_sha256,
            &head.record_implementer,
            head.record_pull_request,
        ),
    )
}

pub fn tick_form(tick: &Tick, previous: Sha256) -> impl Serialize {
    (
        "loopdb.tick.v1",
        previous,
        (tick.origin != Origin::Imported).then_some(tick.order),
        &tick.recorded_at,
        tick.origin,
        (tick.iteration, &tick.step, tick.status),
        &tick.commit,
        (&tick.implementer, &tick.title, tick.pull_request),
        tick.redactions,
        &tick.failure,
        tick.git.as_ref().map(git_form),
        tick.gates.iter().map(gate_form).collect::<Vec<_>>(),
        tick.signals
            .iter()
            .map(|s| (s.kind, s.level, &s.subject, &s.detail))
            .collect::<Vec<_>>(),
        tick.files
            .iter()
            .map(|file| (&file.name, file.bytes, file.sha256))
            .collect::<Vec<_>>(),
        tick.usage.as_ref().map(|u| {
            (
                &u.model,
                &u.session_id,
                u.is_error,
                u.spent.fields(),
                u.stated.fields(),
            )
        }),
    )
}

/// Whether this version's form covers everything that `head` holds.
pub fn covers_head(head: &RunHead) -> bool {
    head.start_sha256.is_none()
}

/// Whether this version's form covers everything that `tick` holds.
pub fn covers_tick(tick: &Tick) -> bool {
    let covers_gate = |gate: &Gate| {
        gate.runner.is_none()
            && gate
                .test_marks
                .iter()
                .all(|test| test.suite.is_none() && test.variant.is_none())
    };
    let lacks_later_facts =
        tick.audit.is_none() && tick.start_sha256.is_none() && tick.patch().is_none();
    lacks_later_facts && tick.gates.iter().all(covers_gate)
}

fn git_form(git: &GitFacts) -> impl Serialize {
    let files = git.files.as_ref().map(|files| {
        files
            .iter()
            .map(|file| {
                (
                    &file.path,
                    file.change,
                    &file.source,
                    file.added,
                    file.removed,
                )
            })
            .collect::<Vec<_>>()
    });
    (
        &git.tree,
        &git.parents,
        &git.subject,
        &git.author,
        &git.committed_at,
        &git.branch,
        git.dirty,
        files,
    )
}

fn gate_form(gate: &Gate) -> impl Serialize {
    (
        &gate.id,
        (
            gate.ok,
            gate.not_run,
            gate.unconfigured,
            gate.skipped,
            gate.timed_out,
        ),
        (gate.on_fail, gate.phase, &gate.kind),
        (
            &gate.command,
            gate.observed,
            gate.exit_code,
            gate.duration_ms,
        ),
        gate.finding_count,
        &gate.error,
        gate.tests
            .map(|counts| (counts.passed, counts.failed, counts.skipped)),
        gate.test_marks
            .iter()
            .map(|test| (&test.name, test.mark))
            .collect::<Vec<_>>(),
        gate.output_sha256,
        gate.tests_sha256,
    )
}
