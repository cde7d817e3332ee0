//! Tests that input over a limit is refused or cut, with a message that names the limit. `tests/real/limits.sh` checks
//! how much time and memory that takes.

use serde_json::json;

use super::observe::{RED, tree};
use crate::support::Sandbox;

const MIB: u64 = 1 << 20;

#[test]
fn a_file_one_byte_over_its_limit_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (line, limit, what) in [
        ("record 1 --gates big".to_owned(), 64, "a gate report"),
        (format!("record 1 {RED} --config big"), 4, "a config"),
        (format!("record 1 {RED} --project big"), 4, "a config"),
        (
            format!("record 1 {RED} --loop --brief big"),
            4,
            "a task file",
        ),
        (format!("record 1 {RED} --attach big"), 256, "an attachment"),
        (
            format!("record 1 {RED} --junit test=big"),
            256,
            "a JUnit file",
        ),
        (
            format!("record 1 {RED} --usage big"),
            256,
            "an agent's output",
        ),
        ("import big".to_owned(), 64, "one line of an imported file"),
    ] {
        std::fs::File::create(sandbox.path("big"))
            .unwrap()
            .set_len(limit * MIB + 1)
            .unwrap();
        sandbox
            .loopdb(&line)
            .exits(2)
            .says(&format!("limit of {limit} MiB for {what}"));
        assert!(tree(&sandbox.store()).is_empty(), "{line}");
    }
}

#[test]
fn a_report_may_have_ten_thousand_gates_and_a_nesting_of_one_hundred() {
    let sandbox = Sandbox::new();
    let record = |report: String| sandbox.loopdb_with_stdin("record 1 --gates -", report);
    let gates = |count| json!(vec![json!({"gate": "g", "ok": true}); count]).to_string();
    let nested = |depth: usize| {
        format!(
            r#"[{{"gate": "g", "x": {}{}}}]"#,
            "[".repeat(depth - 2),
            "]".repeat(depth - 2)
        )
    };
    record(gates(10_001)).exits(2).says("limit of 10,000 gates");
    record(nested(101))
        .exits(2)
        .says("limit of 100 for nesting");
    record(nested(100_000))
        .exits(2)
        .says("limit of 100 for nesting");
    record(gates(10_000)).exits(0);
    record(nested(100)).exits(0);
}

#[test]
fn yaml_aliases_cannot_blow_up_a_config() {
    let sandbox = Sandbox::new();
    let level = |n: u32| {
        format!(
            "a{}: &a{} [{}]\n",
            n + 1,
            n + 1,
            vec![format!("*a{n}"); 9].join(", ")
        )
    };
    sandbox.write(
        ".keel/project.yaml",
        format!("a0: &a0 x\n{}", (0..12).map(level).collect::<String>()),
    );
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(2)
        .says("over a limit");
}

#[test]
fn long_gate_output_keeps_its_head_and_tail_and_states_the_gap() {
    let sandbox = Sandbox::new();
    let output = format!("head {} tail", "é".repeat(MIB as usize));
    sandbox
        .loopdb_with_stdin(
            "record 1 --gates -",
            json!([{"gate": "g", "findings": [output]}]).to_string(),
        )
        .exits(0);
    let kept = &sandbox.column::<String>("SELECT output FROM v_gates")[0];
    assert!(kept.starts_with("head é") && kept.ends_with("é tail"));
    assert!(
        (MIB - 200..=MIB).contains(&(kept.len() as u64)),
        "{}",
        kept.len()
    );
    assert!(kept.contains(&format!("of {} bytes left out", output.len())));
}
