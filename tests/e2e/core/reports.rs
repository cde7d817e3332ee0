//! Tests reading gate reports. A failed gate must never be read as passed, and a report that is refused gets an error
//! that names the cause.

use serde_json::{Value, json};

use super::{as_saved, record_report, refused};
use crate::support::{Sandbox, each, project};

/// Records `report`, and returns its gates as `show` gives them.
fn gates_read_from(sandbox: &Sandbox, report: impl AsRef<[u8]>) -> Value {
    sandbox
        .loopdb_with_stdin("record 42 --gates -", report)
        .exits(0);
    sandbox.json("show 42")["gates"].clone()
}

#[test]
fn every_readable_spelling_of_red_is_blocking() {
    let sandbox = Sandbox::new();
    for fields in [
        r#""ok": false"#,
        r#""ok": "false""#,
        r#""ok": " FALSE ""#,
        r#""ok": null"#,
        r#""status": "passed""#,
        r#""ok": false, "on_fail": "Block""#,
        r#""ok": false, "on_fail": null, "phase": "GUARD""#,
        r#""ok": false, "not_run": "False""#,
        r#""ok": false, "skipped": true"#,
        r#""ok": false, "blocking": false, "judged": false, "findings": ["blocking: no", "All tests passed"]"#,
    ] {
        let gates = gates_read_from(
            &sandbox,
            format!(r#"[{{"gate": "test", {fields}}}, {{"gate": "test", "ok": "True"}}]"#),
        );
        assert_eq!(each(&gates, "blocking"), json!([true, false]), "{fields}");
        assert_eq!(
            each(&gates, "verdict"),
            json!(["failed", "passed"]),
            "{fields}"
        );
    }
}

#[test]
fn a_doubtful_outcome_is_refused_naming_the_file_the_gate_and_the_field() {
    let sandbox = Sandbox::new();
    for (field, fields) in [
        ("ok", r#""ok": 1"#),
        ("ok", r#""ok": 0"#),
        ("ok", r#""ok": "1""#),
        ("ok", r#""ok": "no""#),
        ("ok", r#""ok": """#),
        ("ok", r#""ok": [false]"#),
        ("ok", r#""ok": false, "ok": true"#),
        ("ok", r#""ok": false, "o\u006b": true"#),
        ("OK", r#""ok": true, "OK": false"#),
        ("not_run", r#""ok": false, "not_run": 1"#),
        ("notRun", r#""ok": true, "notRun": true"#),
        ("On-Fail", r#""ok": false, "On-Fail": "block""#),
        ("skipped", r#""skipped": "maybe""#),
        ("on_fail", r#""on_fail": "blocking""#),
        ("on_fail", r#""on_fail": false"#),
        ("phase", r#""phase": "tests""#),
        ("phase", r#""phase": """#),
    ] {
        sandbox.write(
            "g.json",
            format!(r#"[{{"gate": "lint", "ok": true}}, {{"gate": "unit", {fields}}}]"#),
        );
        refused(&sandbox, "record 42 --gates g.json", 2)
            .says(&format!("g.json: gate unit: the field {field} "));
    }
}

#[test]
fn a_report_that_cannot_be_read_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (report, cause) in [
        ("", "no gates is not a pass"),
        ("[]", "no gates is not a pass"),
        (r#"{"gate_outcomes": []}"#, "no gates is not a pass"),
        (r#"{"gate": "a", "ok": true}"#, "no gate_outcomes"),
        ("[\n{\"gate\": \"a\"},\n]", "line 3"),
        (
            r#"[{"gate": "a", "ok": true}] [{"gate": "a"}]"#,
            "trailing characters",
        ),
        (r#"[{"gate": "a", "ok": true}, null]"#, "gate number 2"),
        (r#"[{"ok": true}]"#, "gate number 1: the field gate"),
        (r#"[{"gate": "a\nb"}]"#, "control character"),
        (
            r#"{"gate_outcomes": [{"gate": "a"}], "gate_outcomes": [{"gate": "a", "ok": true}]}"#,
            "stands twice",
        ),
        (
            r#"{"gate_outcomes": [{"gate": "a"}], "gates": [{"id": "a", "on_fail": "stop"}]}"#,
            "gate a: the field on_fail",
        ),
    ] {
        sandbox.write("g.json", report);
        refused(&sandbox, "record 42 --gates g.json", 2)
            .says("g.json: ")
            .says(cause);
    }
    refused(&sandbox, "record 42 --gates absent.json", 2).says("absent.json");
    refused(&sandbox, "record 42 --gates g.json --gates g.json", 2).says("more than once");
}

#[test]
fn a_report_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    for bytes in
        as_saved("[\n  {\"id\": \" tést \", \"ok\": false, \"findings\": \"失敗 🙂\"}\n]\n")
    {
        let gate = &gates_read_from(&sandbox, bytes)[0];
        assert_eq!(
            (&gate["gate"], &gate["output"]),
            (&json!("tést"), &json!(["失敗 🙂"]))
        );
    }
    let gates = gates_read_from(
        &sandbox,
        b"[{\"gate\": \"a\", \"findings\": [\"\\u001b[31mred\\u001b[0m \xff\"]}]",
    );
    assert_eq!(gates[0]["output"], json!(["red \u{fffd}"]));
}

#[test]
fn findings_come_in_order_and_the_error_last() {
    let findings = json!([" a ", " ", {"message": "b", "severity": "major"}, {"message": "c"}, {"message": " ", "severity": "x"}]);
    let report = json!([{"gate": "test", "error": "boom", "findings": findings}]);
    assert_eq!(
        gates_read_from(&Sandbox::new(), report.to_string())[0]["output"],
        json!([" a ", "major: b", "c", "boom"])
    );
}

#[test]
fn the_plan_gives_what_an_outcome_leaves_out() {
    let sandbox = Sandbox::new();
    let outcomes = json!([{"gate": "soft"}, {"gate": "hard", "on_fail": "block"}, {"gate": "late"}, {"gate": "twice"}]);
    let plan = json!([
        {"id": "soft", "on_fail": "warn", "kind": "agentic", "run": "make"}, {"id": "hard", "on_fail": "warn"},
        {"id": "late", "phase": "pre-merge"}, {"id": "twice", "on_fail": "warn"}, {"id": "twice"},
    ]);
    for report in [
        json!({"gate_outcomes": outcomes, "gates": plan}),
        json!({"result": {"gate_outcomes": outcomes}, "contract": {"gates": plan}}),
    ] {
        let gates = gates_read_from(&sandbox, report.to_string());
        assert_eq!(each(&gates, "blocking"), json!([false, true, false, true]));
        assert_eq!(
            (&gates[0]["kind"], &gates[0]["command"]),
            (&json!("agentic"), &json!("make"))
        );
    }
}

#[test]
fn a_gate_that_did_not_run_never_shows_as_passed() {
    let sandbox = Sandbox::new();
    let report = json!([
        {"gate": "jury", "ok": true, "not_run": true}, {"gate": "docs", "ok": true, "skipped": true},
        {"gate": "e2e", "ok": true, "phase": "pre-merge"}, {"gate": "test", "ok": true},
    ]);
    assert_eq!(
        record_report(&sandbox, "--json", &report).exits(0).json()["decision"]["deferred"],
        json!(["jury", "e2e"])
    );
    for view in ["history 42", "show 42", "closure 42"] {
        sandbox
            .loopdb(view)
            .prints("jury deferred")
            .prints("docs skipped")
            .prints("e2e deferred")
            .prints("test passed");
    }
}

#[test]
fn what_keel_printed_is_read() {
    let sandbox = Sandbox::new();
    for (name, build) in [
        ("run-gates-red", "failed"),
        ("run-gates-green", "passed"),
        ("ship-trimmed", "passed"),
    ] {
        let gates = gates_read_from(
            &sandbox,
            std::fs::read(project(&format!("tests/fixtures/keel/{name}.json"))).unwrap(),
        );
        assert_eq!(
            (&gates[0]["gate"], &gates[0]["verdict"]),
            (&json!("build"), &json!(build)),
            "{name}"
        );
        assert_eq!(gates[0]["command"], "python3 -B -m unittest", "{name}");
    }
}
