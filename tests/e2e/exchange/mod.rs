//! Tests `loopdb import` and `loopdb dump`.

mod archives;
mod damaged;
pub mod handmade;
mod keel_ledgers;
mod later_releases;
mod round_trip;
mod starts;
mod version_3;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Imports `input`, asserts that this succeeds, and returns the counts `[imported, duplicates, skipped]`.
#[track_caller]
fn import(sandbox: &Sandbox, flags: &str, input: impl AsRef<[u8]>) -> Value {
    counts(
        &sandbox
            .loopdb_with_stdin(&format!("import - --json {flags}"), input)
            .exits(0)
            .json(),
    )
}

fn counts(answer: &Value) -> Value {
    json!([answer["imported"], answer["duplicates"], answer["skipped"]])
}

/// Returns a line of keel's ledger, for a loop with a budget of 3. Each of `greens` says whether an iteration passed.
fn ship_run(issue: u32, label: &str, greens: &[bool]) -> String {
    let entry = |(n, ok)| json!({"iteration": n, "commit": format!("{n:07}"), "gates_ok": ok, "implementer": "codex"});
    let block = json!({
        "enabled": true, "max_iterations": 3, "source": "knobs.loop", "wraps": "implement",
        "iterations": (1..).zip(greens).map(entry).collect::<Value>(),
    });
    let record = json!({
        "schema_version": "keel.run-ledger.v1", "record_type": "ship_run", "run_id": label,
        "issue": {"number": issue}, "run_context": {"implement_loop": block},
    });
    format!("{record}\n")
}

/// Records a red iteration whose gate printed `output`.
#[track_caller]
fn record_red(sandbox: &Sandbox, flags: &str, output: &str) {
    let report = json!([{"gate": "test", "ok": false, "findings": [output]}]);
    sandbox
        .loopdb_with_stdin(&format!("record {flags} --gates -"), report.to_string())
        .exits(0);
}
