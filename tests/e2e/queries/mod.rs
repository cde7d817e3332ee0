//! Tests `list`, `search`, `stats` and `sql`, and the help, the shell completions and the man pages.

mod list;
mod manuals;
mod search;
mod sql;
mod stats;
mod views;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Records a gate report, whatever the decision.
#[track_caller]
pub fn record(sandbox: &Sandbox, line: &str, gates: Value) {
    let ran = sandbox.loopdb_with_stdin(&format!("record {line} --gates -"), gates.to_string());
    assert!(matches!(ran.code, Some(0 | 1)), "{ran:#?}");
}

/// Returns a gate report in which the gate `test` failed and printed `output`.
pub fn red(output: &str) -> Value {
    json!([{"gate": "test", "ok": false, "findings": [output]}])
}

pub fn green() -> Value {
    json!([{"gate": "test", "ok": true}])
}

/// Returns the flag that gives a tick this cost.
pub fn costing(sandbox: &Sandbox, usd: f64) -> String {
    let usage = json!({"type": "result", "total_cost_usd": usd, "usage": {"input_tokens": 1, "output_tokens": 1}});
    sandbox.write(&format!("../usage-{usd}.json"), usage.to_string());
    format!("--usage ../usage-{usd}.json")
}

/// Records a run of the gate `test`, which writes these JUnit `cases` and is red if one has a failure.
pub fn record_tests(sandbox: &Sandbox, line: &str, cases: &str) {
    sandbox.write(
        "../cases.xml",
        format!("<testsuite name=\"suite\">{cases}</testsuite>"),
    );
    let gate = "--gate 'test=cp ../cases.xml ../junit.xml; ! grep -q \"<failure\" ../junit.xml'";
    sandbox.ok(&format!("record {line} {gate} --junit test=../junit.xml"));
}

/// Returns a line of keel's ledger, for a loop with a budget of 3. `tries` has a letter for each iteration: `r` is red
/// and `g` is green.
pub fn ship(issue: Option<usize>, run_id: &str, tries: &str) -> String {
    let entry =
        |(place, letter): (usize, char)| json!({"iteration": place + 1, "gates_ok": letter == 'g'});
    let iterations: Vec<_> = tries.chars().enumerate().map(entry).collect();
    let record = json!({
        "record_type": "ship_run", "run_id": run_id, "issue": {"number": issue}, "actors": {"implementer": "keel"},
        "run_context": {"implement_loop": {"enabled": true, "max_iterations": 3, "iterations": iterations}},
    });
    format!("{record}\n")
}

pub fn import(sandbox: &Sandbox, records: impl IntoIterator<Item = String>) {
    sandbox
        .loopdb_with_stdin("import -", records.into_iter().collect::<String>())
        .exits(0);
}
