//! A run as one line of ledger JSON, laid out as keel's records are.

use std::collections::BTreeSet;
use std::io::Write;

use serde::Serialize;
use serde_json::{Value, json};

use super::block::{self, LoopBlock};
use super::json::{self, Streamed};
use super::{Ticks, acceptances, tick_json, verdict};
use crate::model::audit::merge_gate::unmatched_gates;
use crate::model::audit::standing;
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::{Audit, Verdict};
use crate::model::gates::gate::Gate;
use crate::model::hash::compact_json;
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::ledger::issue;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;

#[derive(Serialize)]
struct LoopRecord<'a> {
    schema_version: &'static str,
    /// This is never `ship_run`, because keel authorises merges from records of that type.
    record_type: &'static str,
    run_id: &'a str,
    issue: Value,
    pull_request: Value,
    git: Value,
    changes: Value,
    gates: Vec<Value>,
    verdict: Value,
    actors: Value,
    run_context: LoopRunContext<'a>,
    watermark: bool,
    loopdb: LoopdbMembers<'a>,
}

#[derive(Serialize)]
struct LoopRunContext<'a> {
    implement_mode: Option<&'static str>,
    implement_loop: Option<LoopBlock<'a>>,
}

/// The part of a record that keel's own records do not have.
#[derive(Serialize)]
struct LoopdbMembers<'a> {
    issue: &'a str,
    #[serde(flatten)]
    run: Value,
    signals: Streamed<'a, Value>,
    audit: Value,
    /// These are the whole issue's, since a reason stays open from run to run.
    acceptances: Vec<Value>,
}

/// `audit` is the newest tick's.
fn loopdb_members<'a>(run: &'a Run, ticks: Ticks<'a>, audit: Value) -> LoopdbMembers<'a> {
    let signals = Streamed::new(move |emit| {
        ticks(&mut |tick| {
            let Tick {
                iteration,
                step,
                commit,
                signals,
                ..
            } = &tick.facts;
            let place = json!({"iteration": iteration, "step": step, "commit": commit});
            signals.iter().try_for_each(|signal| {
                emit(tick_json::merged(tick_json::signal(signal), place.clone()))
            })
        })
    });
    LoopdbMembers {
        issue: &run.head.issue,
        run: tick_json::run(run),
        signals,
        acceptances: Vec::new(),
        audit,
    }
}

/// Whether a run has come to a `suspect` green that nothing has cleared since.
#[derive(Default)]
struct Suspicion {
    stands: bool,
    last_iteration: Option<Tick>,
}

impl Suspicion {
    /// Takes in the run's next tick. A suspicion is cleared only by another iteration, or by a step that fully audits
    /// the gates of the last one.
    fn follow(&mut self, tick: &Tick) {
        let is_suspect = tick.is_suspect_against_its_start();
        if tick.iteration.is_some() {
            self.stands = is_suspect;
            self.last_iteration = is_suspect.then(|| tick.clone());
            return;
        }
        let repeats_the_gates = self
            .last_iteration
            .as_ref()
            .is_none_or(|iteration| unmatched_gates(tick, iteration).is_none());
        let is_a_full_audit = repeats_the_gates && tick.audit().is_some_and(|audit| audit.complete);
        self.stands = is_suspect || self.stands && !is_a_full_audit;
    }
}

/// Writes a run that loopdb recorded itself.
///
/// `earlier` are the reasons that other ticks found, and that were still open at the run's end.
pub fn write_native(
    out: &mut dyn Write,
    run: &Run,
    ticks: Ticks,
    acceptances: &[StoredAcceptance],
    earlier: &[OpenReason],
    pull_request: Option<i64>,
) -> Result<()> {
    let (mut files, mut branch, mut newest_gates) = (Some(BTreeSet::new()), None, Vec::new());
    let (mut newest_audit, mut suspicion) = (Value::Null, Suspicion::default());
    ticks(&mut |tick| {
        newest_audit = verdict::json(&tick);
        suspicion.follow(&tick.facts);
        let git = tick.facts.git;
        branch = git.as_ref().map_or(branch.take(), |git| git.branch.clone());
        match (&mut files, git.and_then(|git| git.files)) {
            (Some(all), Some(changed)) => all.extend(changed.into_iter().map(|file| file.path)),
            _ => files = None,
        }
        newest_gates = tick.facts.gates;
        Ok(())
    })?;
    let inherits_a_suspicion = standing::verdict_with(Verdict::Sound, earlier) >= Verdict::Suspect;
    let record = LoopRecord {
        schema_version: "keel.run-ledger.v1",
        record_type: "loop_run",
        run_id: &run.head.run_id,
        issue: json!({"number": issue::number(&run.head.issue)}),
        pull_request: json!({"number": pull_request.or(run.summary.pull_request)}),
        git: json!({"base_branch": null, "branch": branch, "head_sha": run.summary.last_commit}),
        changes: json!({"file_count": files.as_ref().map(BTreeSet::len), "files": files, "unreadable": files.is_none()}),
        gates: newest_gates.iter().map(gate).collect(),
        verdict: json!({"blocked": !run.is_done() || suspicion.stands || inherits_a_suspicion}),
        actors: json!({"implementer": run.summary.implementer}),
        run_context: LoopRunContext {
            implement_mode: run.head.policy.is_tdd().then_some("tdd"),
            implement_loop: block::block(run, ticks),
        },
        watermark: false,
        loopdb: LoopdbMembers {
            acceptances: acceptances::list_json(acceptances),
            ..loopdb_members(run, ticks, newest_audit)
        },
    };
    json::write_line(out, &record)
}

/// Writes a run that was imported from keel: keel's own `record`, with a `loopdb` key added.
pub fn write_imported(
    out: &mut dyn Write,
    run: &Run,
    record: &str,
    pull_request: Option<i64>,
) -> Result<()> {
    let amended = pull_request.map(|number| {
        parse_record(record)
            .map(|r| tick_json::merged(r, json!({"pull_request": {"number": number}})))
    });
    let amended = amended.transpose()?.map(|record| record.to_string());
    let members = amended
        .as_deref()
        .unwrap_or(record)
        .strip_suffix('}')
        .ok_or_else(not_a_record)?;
    // keel's ledger holds nothing that could be audited.
    let audit = run.is_done().then(|| Audit::new(None, false, Vec::new()));
    let audit = audit.map(|audit| verdict::json_with(&audit, None, &Default::default()));
    let loopdb = compact_json(&loopdb_members(run, &|_| Ok(()), audit.into()));
    json::write_raw(out, &format!("{members},\"loopdb\":{loopdb}}}\n"))
}

pub fn parse_record(record: &str) -> Result<Value> {
    serde_json::from_str(record).map_err(|_| not_a_record())
}

fn not_a_record() -> Error {
    Error::store("the store is damaged: an imported run has lost its keel record")
        .hint("`loopdb verify` names the place")
}

fn gate(gate: &Gate) -> Value {
    json!({
        "gate": gate.id, "ok": gate.ok, "not_run": gate.not_run, "on_fail": gate.on_fail, "skipped": gate.skipped,
        "timed_out": gate.timed_out, "error": gate.error, "finding_count": gate.finding_count,
    })
}
