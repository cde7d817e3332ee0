//! Tests that an error about a file that a person edited names the value that is wrong.

use crate::support::Sandbox;

#[test]
fn a_wrong_setting_is_quoted_in_its_error() {
    for (config, message) in [
        (
            r#"{"audit": {"probes": "2"}}"#,
            r#"audit.probes must be a whole number, 0 or more, not "2""#,
        ),
        (
            r#"{"audit": {"recheck": "auto."}}"#,
            r#"never, not "auto.""#,
        ),
        (
            r#"{"gates": [{"id": "a", "timeout": "5m"}]}"#,
            r#"timeout must be a number of seconds above 0, not "5m""#,
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("loop.json", config);
        sandbox
            .loopdb("record 42 --loop --gate-result test=fail")
            .exits(2)
            .says(message);
    }
}

#[test]
fn a_report_with_a_trailing_comma_is_told_that_json_has_none() {
    let sandbox = Sandbox::new();
    sandbox.write("gates.json", r#"[{"gate": "test", "ok": true},]"#);
    sandbox
        .loopdb("record 42 --loop --gates gates.json")
        .exits(2)
        .says("no comments or trailing commas");
}

#[test]
fn an_archive_with_a_rewritten_time_is_told_which_time_it_is() {
    let source = Sandbox::new();
    source.ok("record 42 --loop --gate-result test=fail");
    let archive = source
        .ok("dump")
        .replacen(r#"Z","repository""#, r#"+00:00","repository""#, 1);
    let sandbox = Sandbox::new();
    sandbox.write("archive.jsonl", archive);
    sandbox
        .loopdb("import archive.jsonl")
        .exits(2)
        .says("its started_at is")
        .says("+00:00");
}
