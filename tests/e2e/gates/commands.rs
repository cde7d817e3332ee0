//! Tests `record` with gates that loopdb runs itself.

use serde_json::json;

use super::{kept, shown, warnings, workplace};
use crate::support::{Ran, Sandbox, each};

#[test]
fn gates_run_in_order_at_the_root_with_no_stdin() {
    let sandbox = workplace();
    sandbox.write("deep/input", "not for the gate\n");
    let mut record = sandbox
        .command("record 1 --gate 'a=echo a >../order; pwd; cat' --gate 'b=echo b=2 >>../order'");
    let input = std::fs::File::open(sandbox.path("deep/input")).unwrap();
    Ran::of(record.current_dir(sandbox.path("deep")).stdin(input)).exits(0);
    assert_eq!(sandbox.read("../order"), "a\nb=2\n");
    assert_eq!(
        kept(&sandbox, "tick1-a.log").trim_end(),
        sandbox.root.to_str().unwrap()
    );
}

#[test]
fn what_was_seen_is_stored_and_only_red_gates_have_output() {
    let sandbox = workplace();
    let gates =
        "--gate 'a=echo fine' --gate 'b=echo out; echo err >&2; exit 3' --gate 'c=kill -9 $$'";
    sandbox.ok(&format!("record 1 {gates} --gate-result d=pass"));
    let gates = &shown(&sandbox)["gates"];
    assert_eq!(each(gates, "ok"), json!([true, false, false, true]));
    assert_eq!(each(gates, "exit_code"), json!([0, 3, null, null]));
    assert_eq!(
        each(gates, "output"),
        json!([
            [],
            ["exit status 3", "out\nerr"],
            ["killed by signal 9"],
            []
        ])
    );
    assert_eq!(gates[0]["command"], "echo fine");
    assert!(gates[0]["duration_ms"].is_i64() && gates[3]["duration_ms"].is_null());
    assert_eq!(kept(&sandbox, "tick1-a.log"), "fine\n");
}

#[test]
fn the_configs_gates_run_when_the_command_line_has_none() {
    let sandbox = Sandbox::new();
    sandbox.loopdb("record 1").exits(2).says("no gates");
    let gates = json!([
        {"id": "soft", "run": "false", "on_fail": "warn"},
        {"id": "later", "run": "touch ran", "phase": "pre-merge"},
        {"id": "blank", "run": " "},
    ]);
    sandbox.write("loop.json", json!({"gates": gates}).to_string());
    assert_eq!(
        sandbox.loopdb("record 1 --loop --json").exits(1).json()["decision"]["status"],
        "unconfigured"
    );
    let gates = &shown(&sandbox)["gates"];
    assert_eq!(each(gates, "not_run"), json!([false, true, false]));
    assert_eq!(each(gates, "blocking"), json!([false, false, true]));
    assert!(!sandbox.path("ran").exists());
    assert_eq!(
        each(&sandbox.json("record 2 --gate own=true")["gates"], "gate"),
        json!(["own"])
    );
}

#[test]
fn the_timeout_flag_outranks_the_configs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "loop.json",
        r#"{"gates": [{"id": "t", "run": "sleep $(cat seconds)", "timeout": 0.05}]}"#,
    );
    sandbox.write("seconds", "600");
    sandbox.ok("record 1");
    let gate = &shown(&sandbox)["gates"][0];
    assert_eq!(
        [&gate["ok"], &gate["timed_out"], &gate["exit_code"]],
        [&json!(false), &json!(true), &json!(null)]
    );
    assert_eq!(gate["output"][0], "timed out after 0.05 s");
    sandbox.write("seconds", "1");
    assert_eq!(
        sandbox.json("record 1 --gate-timeout 600")["decision"]["status"],
        "done"
    );
}

#[test]
fn a_refusal_and_a_retry_run_no_gate() {
    let sandbox = workplace();
    let record = "record 1 --max-iterations 1 --gate 't=echo ran >>../runs'";
    sandbox.ok(&format!("{record} --iteration 1"));
    assert_eq!(
        sandbox.json(&format!("{record} --iteration 1"))["replayed"],
        true
    );
    sandbox.loopdb(record).exits(3);
    assert_eq!(sandbox.read("../runs"), "ran\n");
}

#[test]
fn git_facts_are_taken_before_the_gates_start() {
    let sandbox = workplace();
    let before = sandbox.git("rev-parse HEAD");
    let tick =
        sandbox.json("record 1 --gate 't=git commit -q --allow-empty -m late; echo more >>README'");
    assert_eq!(
        (&tick["commit"], &shown(&sandbox)["git"]["dirty"]),
        (&json!(before), &json!(false))
    );
    // One warning is for the edit, and the other is for the commit.
    assert_eq!(warnings(&tick), json!(["dirty-tree", "dirty-tree"]));
}

#[test]
fn the_brief_gets_the_end_of_a_long_log_and_the_file_all_of_it() {
    let sandbox = workplace();
    let log = format!("{}the cause\n", "noise\n".repeat(50_000));
    sandbox.write("../log", &log);
    let brief =
        sandbox.ok("record 1 --loop --gate-output-max-bytes 256 --brief ../task.md --gate 't=cat ../log; false'");
    let quoted: Vec<&str> = brief
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("> "))
        .collect();
    assert_eq!(
        (quoted[0], quoted[quoted.len() - 1]),
        ("exit status 1", "the cause")
    );
    assert!(quoted.join("\n").len() <= 256);
    assert!(kept(&sandbox, "tick1-t.log") == log);
}

#[test]
fn a_secret_split_across_two_reads_is_redacted() {
    let sandbox = workplace();
    // The padding is more than a pipe holds, so loopdb must read between the halves whatever their timing.
    let script =
        "printf 'a ghp_0123456789'; cat ../padding; echo 'abcdefghijklmnopqrstuvwxyz b'; false";
    sandbox.write("../padding", "\x1b[0m".repeat(50_000));
    sandbox.write("../gate.sh", script);
    sandbox.ok("record 1 --gate 't=sh ../gate.sh'");
    assert_eq!(
        kept(&sandbox, "tick1-t.log"),
        "a [REDACTED:github-token] b\n"
    );
    assert_eq!(
        shown(&sandbox)["gates"][0]["output"][1],
        "a [REDACTED:github-token] b"
    );
}
