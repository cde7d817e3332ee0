//! A run as keel's ledger records it, and the run and ticks that it becomes.

use serde::{Deserialize, Serialize};

use crate::model::commit::CommitId;
use crate::model::hash::Sha256;
use crate::model::ledger::compose;
use crate::model::ledger::decision::Status;
use crate::model::ledger::digest;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{Origin, Tick};

/// The order of the first imported record. keel's records have no times, so their orders count up
/// from here and sort before every other run.
pub const FIRST_ORDER: i64 = -(1 << 52);

/// One entry of `implement_loop.iterations`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoopEntry {
    pub iteration: i64,
    pub commit: Option<CommitId>,
    pub gates_ok: bool,
    pub implementer: Option<String>,
}

/// What loopdb reads from a `ship_run` record.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeelRun {
    /// The hash of the record before redaction, so that new redaction rules do not make it a new record.
    pub identity: Sha256,
    pub record_sha256: Sha256,
    pub issue: String,
    pub run_id: Option<String>,
    pub policy: Policy,
    pub implementer: Option<String>,
    pub pull_request: Option<i64>,
    pub iterations: Vec<LoopEntry>,
}

/// If keel's own verdict in a stored `record` is `blocked`, returns the record's red gates. That
/// verdict outranks the status of the loop.
pub fn veto(record: &str) -> Option<Vec<String>> {
    // Stored records are compact JSON, so a search for this text rules out most of them without
    // parsing.
    memchr::memmem::find(record.as_bytes(), br#""blocked":true"#)?;
    let record = serde_json::from_str::<serde_json::Value>(record)
        .ok()
        .filter(|it| it["verdict"]["blocked"] == true)?;
    let gates = record["gates"].as_array().into_iter().flatten();
    let red = gates.filter(|gate| gate["ok"] == false && gate["not_run"] != true);
    Some(
        red.filter_map(|gate| Some(gate["gate"].as_str()?.to_owned()))
            .collect(),
    )
}

impl LoopEntry {
    pub fn of(tick: &Tick) -> Option<Self> {
        Some(Self {
            iteration: tick.iteration?,
            commit: tick.commit.clone(),
            gates_ok: tick.gates_ok(),
            implementer: tick.implementer.clone(),
        })
    }
}

impl KeelRun {
    /// Converts the record to a run and its ticks. The caller gives them their real order.
    ///
    /// The uid is a hash, so it is the same on every machine. keel's ledger can hold the same
    /// record twice, so the hash includes which `occurrence` this is.
    pub fn to_run(&self, occurrence: i64) -> (Run, Vec<Tick>) {
        let uid = const_hex::encode(&Sha256::of_json(&(self.identity, occurrence)).0[..10]);
        let order = FIRST_ORDER;
        let budget = self.policy.budget();
        let mut run = Run::begin(RunHead {
            issue: self.issue.clone(),
            run_id: self.run_id.clone().unwrap_or_else(|| uid.clone()),
            uid,
            order,
            started_at: None,
            repository: None,
            policy: self.policy.clone(),
            knobs: None,
            gate_plan: None,
            previous_uid: None,
            previous_digest: None,
            record_sha256: Some(self.record_sha256),
            record_implementer: self.implementer.clone(),
            record_pull_request: self.pull_request,
            start_sha256: None,
            digest_version: digest::KEEL_VERSION,
        });
        let tick_of = |entry: LoopEntry| {
            let status = if entry.gates_ok {
                Status::Done
            } else {
                Status::when_red(entry.iteration, budget)
            };
            let mut tick = Tick {
                iteration: Some(entry.iteration),
                status: Some(status),
                commit: entry.commit,
                implementer: entry.implementer,
                ..Tick::empty(order, Origin::Imported, digest::KEEL_VERSION)
            };
            compose::seal(&mut run, &mut tick);
            tick
        };
        let ticks = self.iterations.iter().cloned().map(tick_of).collect();
        (run, ticks)
    }
}
