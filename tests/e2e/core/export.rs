//! Tests what loopdb hands back to keel: the output of `block`, of `block --keel-args` and of `export`.

use serde_json::{Value, json};

use super::{GREEN, RED, record_report, refused};
use crate::support::{Sandbox, each, project, words};

#[test]
fn a_run_is_exported_in_keels_layout_but_never_as_a_ship_run() {
    let sandbox = Sandbox::repository();
    let first = sandbox.commit("a.rs", "1");
    sandbox.ok(&format!(
        "record 42 --loop --tdd --run-id r --implementer codex --pull-request 6 {RED}"
    ));
    assert_eq!(
        sandbox.json("export 42")["verdict"],
        json!({"blocked": true})
    );
    let second = sandbox.commit("b.rs", "2");
    record_report(
        &sandbox,
        "--implementer claude --pull-request 7",
        &json!([{"gate": "test", "ok": true, "findings": ["x"]}]),
    )
    .exits(0);
    let mut record = sandbox.json("export 42");
    let own = record.as_object_mut().unwrap().remove("loopdb").unwrap();
    assert_eq!(own["digest"], sandbox.json("show 42")["digest"]);
    assert_eq!(
        record,
        json!({
            "schema_version": "keel.run-ledger.v1", "record_type": "loop_run", "run_id": "r",
            "issue": {"number": 42}, "pull_request": {"number": 7},
            "git": {"base_branch": null, "branch": "main", "head_sha": second},
            "changes": {"file_count": 2, "files": ["a.rs", "b.rs"], "unreadable": false},
            "gates": [{"gate": "test", "ok": true, "not_run": false, "on_fail": "block", "skipped": false,
                       "timed_out": false, "error": null, "finding_count": 1}],
            "verdict": {"blocked": false}, "actors": {"implementer": "claude"}, "watermark": false,
            "run_context": {"implement_mode": "tdd", "implement_loop": {
                "enabled": true, "max_iterations": 3, "wraps": "implementation", "source": "flag:--loop",
                "iterations": [{"iteration": 1, "commit": first, "gates_ok": false, "implementer": "codex"},
                               {"iteration": 2, "commit": second, "gates_ok": true, "implementer": "claude"}]}},
        })
    );
    let keels = std::fs::read_to_string(project("tests/fixtures/keel/run-ledger.jsonl")).unwrap();
    let keels: Value = serde_json::from_str(&keels).unwrap();
    for pointer in [
        "/git",
        "/changes",
        "/gates/0",
        "/run_context/implement_loop",
    ] {
        let keys = |of: &Value| {
            of.pointer(pointer)
                .unwrap()
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(keys(&record), keys(&keels), "{pointer}");
    }
}

#[test]
fn export_picks_runs_and_admits_what_it_does_not_know() {
    let sandbox = Sandbox::new();
    for flags in [
        "PROJ-7 --run-id a",
        "8 --run-id b",
        "PROJ-7 --run-id c --step s",
    ] {
        sandbox.ok(&format!("record {flags} {GREEN}"));
    }
    for (flags, labels) in [
        ("", "a b c"),
        ("PROJ-7", "c"),
        ("PROJ-7 --all", "a c"),
        ("PROJ-7 --run-id a", "a"),
    ] {
        let records = sandbox
            .ok(&format!("export {flags}"))
            .lines()
            .map(|line| line.parse::<Value>().unwrap())
            .collect();
        assert_eq!(each(&records, "run_id"), json!(words(labels)), "{flags}");
    }
    let record = sandbox.json("export PROJ-7 --pull-request 9");
    assert_eq!(
        (
            &record["issue"]["number"],
            &record["pull_request"]["number"]
        ),
        (&json!(null), &json!(9))
    );
    assert_eq!(
        (
            &record["changes"]["unreadable"],
            &record["verdict"]["blocked"]
        ),
        (&json!(true), &json!(true))
    );
    assert_eq!(sandbox.ok("block PROJ-7"), "null\n");
}

#[test]
fn keel_args_are_the_flags_for_the_same_block() {
    let sandbox = Sandbox::new();
    let (long, cut) = ("a".repeat(64), "a".repeat(40));
    sandbox.ok(&format!(
        "record 1 --max-iterations 4 --tdd --implementer codex --commit {long} {RED}"
    ));
    let flags = sandbox.loopdb("block 1 --keel-args").exits(0);
    assert_eq!(
        flags.stdout,
        format!("--max-iterations 4 --tdd --implementer codex --loop-iteration 1={cut}:fail\n")
    );
    assert_eq!(flags.stderr, "");
    sandbox.ok(&format!(
        r#"record 1 --implementer "it's $(me)" --commit 1234567 {GREEN}"#
    ));
    let flags = sandbox
        .loopdb("block 1 --keel-args")
        .says("different implementers")
        .prints(" 2=1234567:pass\n");
    assert_eq!(words(&flags.stdout)[3..5], ["--implementer", "it's $(me)"]);

    sandbox.write("loop.json", r#"{"knobs": {"loop": {}}}"#);
    for (issue, flag) in [(2, ""), (3, "--loop ")] {
        sandbox.ok(&format!("record {issue} {flag}--commit 1234567 {RED}"));
        assert_eq!(
            sandbox.ok(&format!("block {issue} --keel-args")),
            format!("{flag}--loop-iteration 1=1234567:fail\n")
        );
    }
    sandbox.ok(&format!("record 3 {RED}"));
    refused(&sandbox, "block 3 --keel-args", 2).says("iteration 2 has no commit");
}
