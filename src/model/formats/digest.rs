//! The digests that chain ticks and runs. `docs/digest.md` specifies these forms for strangers.
//!
//! A form is a closed list: a new field needs a new version, and the old version stays.

use serde::Serialize;

use crate::model::gates::gate::Gate;
use crate::model::hash::Sha256;
use crate::model::ledger::decision::{self, Status};
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{GitFacts, Origin, Tick};

pub const VERSION: i64 = 1;

pub fn of_head(head: &RunHead) -> Sha256 {
    let policy = &head.policy;
    Sha256::of_json(&(
        format_args!("loopdb.run.v{}", head.digest_version),
        // Keys match in any case, and two stores may have met different spellings first.
        head.issue.to_ascii_lowercase(),
        &head.uid,
        &head.run_id,
        // A keel record's place in the file is local, like a tick's number.
        head.record_sha256.is_none().then_some(head.order),
        &head.started_at,
        &head.repository,
        (policy.enabled, policy.max_iterations, policy.gate_output_max_bytes, &policy.source, &policy.wraps),
        &head.knobs,
        &head.gate_plan,
        (&head.previous_uid, head.previous_digest),
        (head.record_sha256, &head.record_implementer, head.record_pull_request),
    ))
}

/// `previous` is the digest of the tick before, or for a run's first tick that of its head.
pub fn of_tick(tick: &Tick, previous: Sha256) -> Sha256 {
    Sha256::of_json(&(
        format_args!("loopdb.tick.v{}", tick.digest_version),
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
        tick.signals.iter().map(|s| (s.kind, s.level, &s.subject, &s.detail)).collect::<Vec<_>>(),
        tick.files.iter().map(|file| (&file.name, file.bytes, file.sha256)).collect::<Vec<_>>(),
        tick.usage.as_ref().map(|u| (&u.model, &u.session_id, u.is_error, u.spent.fields(), u.stated.fields())),
    ))
}

fn git_form(git: &GitFacts) -> impl Serialize {
    let files = git.files.as_ref().map(|files| {
        files.iter().map(|file| (&file.path, file.change, &file.source, file.added, file.removed)).collect::<Vec<_>>()
    });
    (&git.tree, &git.parents, &git.subject, &git.author, &git.committed_at, &git.branch, git.dirty, files)
}

fn gate_form(gate: &Gate) -> impl Serialize {
    (
        &gate.id,
        (gate.ok, gate.not_run, gate.unconfigured, gate.skipped, gate.timed_out),
        (gate.on_fail, gate.phase, &gate.kind),
        (&gate.command, gate.observed, gate.exit_code, gate.duration_ms),
        gate.finding_count,
        &gate.error,
        gate.tests.map(|counts| (counts.passed, counts.failed, counts.skipped)),
        gate.test_marks.iter().map(|test| (&test.name, test.mark)).collect::<Vec<_>>(),
        gate.output_sha256,
        gate.tests_sha256,
    )
}

/// Why `tick` cannot be the next tick of `run`, if it cannot.
pub fn problem(run: &Run, tick: &Tick) -> Option<&'static str> {
    if tick.digest_version != VERSION || run.head.digest_version != VERSION {
        return Some("its digest has a version that this loopdb does not know");
    }
    if of_tick(tick, run.summary.digest) != tick.digest {
        return Some(match run.summary.tick_count {
            0 => "its digest does not match: it or its run was edited, or a tick before it is gone",
            _ => "its digest does not match: it was edited, or the tick before it was moved or removed",
        });
    }
    let in_order =
        if run.is_imported() { tick.order == run.head.order } else { tick.order >= run.summary.active_order };
    if (tick.origin == Origin::Imported) != run.is_imported() || !in_order {
        return Some("it does not belong at this place in its run");
    }
    let budget = run.head.policy.budget();
    let follows_from_the_gates = match (tick.iteration, &tick.step, tick.status) {
        (None, Some(_), None) => true,
        (Some(iteration), None, Some(status)) if iteration > run.summary.last_iteration => match tick.origin {
            Origin::Imported => status == Status::Done || status == Status::when_red(iteration, budget),
            _ => !tick.gates.is_empty() && status == decision::decide(&tick.gates, iteration, budget),
        },
        _ => false,
    };
    (!follows_from_the_gates).then_some("its iteration or decision does not follow from its gates")
}
