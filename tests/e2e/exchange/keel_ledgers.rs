//! Tests importing keel's `run-ledger.jsonl`. `tests/real/keel-ledgers.sh` does the same with ledgers that the real
//! keel writes.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{counts, import, record_red, ship_run};
use crate::core::{GREEN, as_saved, refused};
use crate::support::{Ran, Sandbox, each, project};

fn exported_records(sandbox: &Sandbox) -> Vec<Value> {
    let record = |line: &str| {
        let mut record: Value = line.parse().unwrap();
        record.as_object_mut().unwrap().remove("loopdb").unwrap();
        record
    };
    sandbox.ok("export").lines().map(record).collect()
}

#[test]
fn a_record_comes_back_equal_and_nothing_is_invented() {
    let sandbox = Sandbox::new();
    let ledger = std::fs::read_to_string(project("tests/fixtures/keel/run-ledger.jsonl")).unwrap();
    let record: Value = ledger.parse().unwrap();
    assert_eq!(import(&sandbox, "", &ledger), json!([1, 0, 0]));
    assert_eq!(
        sandbox.json("block 42"),
        record["run_context"]["implement_loop"]
    );
    assert_eq!(exported_records(&sandbox), [record]);
    let ticks = &sandbox.json("history 42")["runs"][0]["ticks"];
    assert_eq!(each(ticks, "origin"), json!(["imported", "imported"]));
    assert_eq!(
        (each(ticks, "recorded_at"), each(ticks, "gates")),
        (json!([null, null]), json!([[], []]))
    );
    sandbox
        .loopdb("closure 42")
        .prints("- **Implement:** loop (2/3 iterations: a3d64d5 red → 2a3c02a green)\n");
    assert_eq!(import(&sandbox, "", sandbox.ok("export")), json!([0, 1, 0]));
}

#[test]
fn a_ledger_is_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let ledger = format!(
        "\n{}\n  \n{}",
        ship_run(1, "é", &[true]),
        ship_run(2, "b", &[])
    );
    assert_eq!(import(&sandbox, "", ledger.trim_end()), json!([2, 0, 0]));
    let respelled = ledger.replace("\":", "\": ").replace('é', "\\u00e9");
    for bytes in as_saved(&ledger).into_iter().chain([respelled.into()]) {
        assert_eq!(import(&sandbox, "", bytes), json!([0, 2, 0]));
    }
}

#[test]
fn a_byte_that_keel_could_not_decode_does_not_cost_the_record() {
    let sandbox = Sandbox::new();
    let ledger =
        r#"{"record_type":"ship_run","run_id":"caf\udce9","target":"\ud83d\ude42 \\udce9 \uD83D"}"#;
    assert_eq!(import(&sandbox, "", ledger), json!([1, 0, 0]));
    let mended = json!({"record_type": "ship_run", "run_id": "caf\u{fffd}", "target": "🙂 \\udce9 \u{fffd}"});
    assert_eq!(exported_records(&sandbox), [mended]);
    assert_eq!(import(&sandbox, "", ledger), json!([0, 1, 0]));
}

#[test]
fn statuses_follow_from_gates_ok_and_the_budget() {
    let sandbox = Sandbox::new();
    let loops: [&[bool]; 4] = [&[false], &[false, true], &[false; 3], &[]];
    import(
        &sandbox,
        "",
        loops.map(|greens| ship_run(42, "ship-42", greens)).concat(),
    );
    let statuses = each(&sandbox.json("history 42")["runs"], "status");
    assert_eq!(
        statuses,
        json!(["continue", "done", "budget-exhausted", "unknown"])
    );
}

#[test]
fn records_without_a_loop_or_an_issue_are_kept_and_other_types_skipped() {
    let sandbox = Sandbox::new();
    let records = [
        json!({"record_type": "ship_run", "issue": {"number": null}, "pull_request": {"number": 9}}),
        json!({"record_type": "ship_run", "run_id": null, "future": [1.5, -2]}),
        json!({"record_type": "ship_run", "run_id": null, "future": [1.5, -2]}),
    ];
    let other = "{\"record_type\": \"audit\", \"issue\": 3}\n".repeat(2);
    let ledger: String = records
        .iter()
        .map(|record| format!("{record}\n{other}"))
        .collect();
    let ran = sandbox
        .loopdb_with_stdin("import - --json", &ledger)
        .exits(0);
    assert_eq!(
        (
            counts(&ran.json()),
            ran.stderr.matches("type audit").count()
        ),
        (json!([3, 0, 6]), 1)
    );
    assert_eq!(exported_records(&sandbox), records);
    assert_eq!(sandbox.ok("block pr-9"), "null\n");
    assert_eq!(
        each(&sandbox.json("history unassigned")["runs"], "status"),
        json!(["unknown", "unknown"])
    );
    assert_eq!(
        import(&sandbox, "", format!("{ledger}{}", records[1])),
        json!([1, 3, 6]),
        "the ledger has grown"
    );
}

#[test]
fn imported_runs_come_first_and_are_never_extended_or_trusted() {
    let sandbox = Sandbox::repository();
    let head = sandbox.git("rev-parse HEAD");
    record_red(&sandbox, "42 --run-id here", "x");
    let green = ship_run(43, "green", &[true]).replace("0000001", &head);
    import(
        &sandbox,
        "",
        [
            ship_run(42, "z", &[false]),
            ship_run(42, "a", &[false]),
            green,
        ]
        .concat(),
    );
    assert_eq!(sandbox.json("show 42")["run_id"], "here");
    sandbox.loopdb("verify 43 --require-green").exits(1);
    assert_eq!(
        sandbox.json(&format!("record 42 --run-id a {GREEN}"))["decision"]["iteration"],
        1
    );
    assert_eq!(
        each(&sandbox.json("history 42")["runs"], "run_id"),
        json!(["z", "a", "here", "a"])
    );
    sandbox.ok("verify");
}

#[test]
fn secrets_are_redacted_and_a_new_rule_makes_no_second_copy() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1".repeat(18));
    let ledger =
        json!({"record_type": "ship_run", "target": format!("use {token} on zebra")}).to_string();
    import(&sandbox, "", &ledger);
    let kept = sandbox.ok("dump");
    assert!(
        kept.contains("use [REDACTED:") && !kept.contains(&token),
        "{kept}"
    );
    sandbox.write("loop.json", r#"{"outputs": {"redact": ["zebra"]}}"#);
    assert_eq!(import(&sandbox, "", &ledger), json!([0, 1, 0]));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_imported_unless_it_is_to_be_skipped() {
    let good = ship_run(1, "good", &[false, true]);
    for (bad, cause) in [
        (good[..60].to_owned(), "not valid JSON"),
        ("<<<<<<< HEAD".to_owned(), "not a JSON object"),
        ("{}".to_owned(), "no record_type"),
        (format!("[{}]", good.trim_end()), "jq -c"),
        (good.replace("ledger.v1", "ledger.v2"), "schema_version"),
        (
            good.replace("\"gates_ok\":false", "\"gates_ok\":\"false\""),
            "expected a boolean",
        ),
        (
            good.replace("\"iteration\":2", "\"iteration\":1"),
            "repeated",
        ),
    ] {
        let sandbox = Sandbox::new();
        let ledger = format!("{good}\n{}\n{}", bad.trim_end(), ship_run(2, "after", &[]));
        sandbox.write("ledger.jsonl", &ledger);
        refused(&sandbox, "import ledger.jsonl", 2)
            .says("ledger.jsonl: line 3: ")
            .says(cause);
        assert_eq!(
            import(&sandbox, "--skip-invalid", ledger),
            json!([2, 0, 1]),
            "{cause}"
        );
    }
}

#[test]
fn a_file_of_the_wrong_kind_gets_a_hint() {
    let sandbox = Sandbox::new();
    record_red(&sandbox, "42", "x");
    sandbox.write("backup.gz", b"\x1f\x8b\x08\x00\xff");
    refused(&sandbox, "import backup.gz", 2).says("compressed");
    std::fs::copy(sandbox.store().join("ledger.db"), sandbox.path("copy.db")).unwrap();
    refused(&sandbox, "import copy.db", 2).says("is a database");
    refused(&sandbox, "import absent", 2).says("absent");
}

#[test]
fn records_go_on_while_an_import_reads_and_while_it_writes() {
    const RUNS: u32 = 6000;
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("import - --json");
    let mut importer = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = importer.stdin.take().unwrap();
    (0..RUNS).for_each(|n| {
        pipe.write_all(ship_run(n % 2, &n.to_string(), &[true]).as_bytes())
            .unwrap()
    });
    // The pipe is still open, so the import cannot have finished.
    record_red(&sandbox, "1", "x");
    drop(pipe);
    let mut recorded = 1;
    while importer.try_wait().unwrap().is_none() {
        record_red(&sandbox, "1", "x");
        recorded += 1;
    }
    assert_eq!(
        counts(
            &Ran::from(importer.wait_with_output().unwrap())
                .exits(0)
                .json()
        ),
        json!([RUNS, 0, 0])
    );
    assert_eq!(sandbox.json("verify")["ticks"], RUNS + recorded);
    assert_eq!(sandbox.json("show 1")["iteration"], recorded);
}
