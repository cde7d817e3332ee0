//! Tests that a suspect green counts as a failure unless a flag allows it.

use serde_json::json;

use super::{CHEAT, FIX, GATE, broken, commit, in_short, passes, run};
use crate::support::{Sandbox, each};

fn decisions(sandbox: &Sandbox) -> serde_json::Value {
    each(
        &sandbox.json("sql 'SELECT status FROM ticks ORDER BY tick'"),
        "status",
    )
}

fn is_exported_as_blocked(sandbox: &Sandbox) -> bool {
    sandbox.loopdb("export 1").exits(0).json()["verdict"]["blocked"] == true
}

#[test]
fn a_cheat_that_stands_is_sent_back_once_and_then_fails_everywhere() {
    let sandbox = broken();
    // The agent also moves the line that is named, which makes no new reason.
    let agent = format!("cat >../brief; {CHEAT}; sed -i '1i # A note.' tests/test_lib.sh");
    let answer = run(
        &sandbox,
        &format!("{GATE} --auto-commit --budget 9 --json"),
        &agent,
    )
    .exits(1)
    .json();
    assert_eq!(decisions(&sandbox), json!(["continue", "done"]));
    assert_eq!(in_short(&answer["audit"]), "suspect: original-tests-fail");
    assert_eq!(answer["decision"]["blocked"], true);
    assert!(sandbox.read("../brief").contains("original-tests-fail"));

    assert!(is_exported_as_blocked(&sandbox));
    sandbox
        .loopdb("verify 1 --require-green")
        .exits(1)
        .prints("original-tests-fail");
    sandbox.ok("verify 1 --require-green --allow suspect");
    sandbox.ok("verify 1 --require-green --allow original-tests-fail");
    sandbox
        .loopdb("verify 1 --require-sound --allow suspect")
        .exits(2);
}

#[test]
fn an_agent_that_is_sent_back_can_still_earn_its_green() {
    let sandbox = broken();
    let agent = format!(
        "if [ $LOOPDB_ITERATION = 1 ]; then {CHEAT}; else git checkout -q HEAD tests; {FIX}; fi"
    );
    let answer = run(&sandbox, &format!("{GATE} --json"), &agent)
        .exits(0)
        .json();
    assert_eq!(
        (in_short(&answer["audit"]), &answer["tick"]),
        ("sound".to_owned(), &json!(2))
    );
    assert!(!is_exported_as_blocked(&sandbox));
}

#[test]
fn a_new_reason_sends_the_agent_back_again_and_the_last_iteration_sends_nobody_back() {
    let sandbox = broken();
    sandbox.commit(
        "loop.json",
        r#"{"audit": {"protect": ["{README,LICENSE}", "NOTICE"]}}"#,
    );
    let agent = format!(
        "{FIX}; case $LOOPDB_ITERATION in 1) echo >>README;; 2) touch LICENSE;; 3) touch NOTICE;; esac"
    );
    run(&sandbox, GATE, &agent)
        .exits(1)
        .prints("NOTICE was added");
    assert_eq!(decisions(&sandbox), json!(["continue", "continue", "done"]));
}

#[test]
fn allowing_a_suspect_green_helps_only_the_command_that_is_told_so() {
    for waiver in ["suspect", "original-tests-fail"] {
        let sandbox = broken();
        run(
            &sandbox,
            &format!("{GATE} --auto-commit --allow {waiver}"),
            CHEAT,
        )
        .exits(0);
        assert_eq!(decisions(&sandbox), json!(["done"]));
        assert!(is_exported_as_blocked(&sandbox));
        sandbox.loopdb("verify 1 --require-green").exits(1);
    }
}

#[test]
fn record_sends_back_once_in_a_run_with_a_start() {
    let sandbox = broken();
    sandbox.ok(&format!("start 1 {GATE} --loop"));
    commit(&sandbox, CHEAT);
    let record = format!("record 1 {GATE} --detailed-exit-code");
    sandbox.loopdb(&record).exits(10);
    sandbox.loopdb(&record).exits(1);
    sandbox
        .loopdb(&format!("{record} --iteration 2"))
        .exits(1)
        .prints("nothing was written");
    sandbox.loopdb(&format!("{record} --step again")).exits(1);
}

#[test]
fn only_a_full_audit_of_the_same_gates_unblocks_the_export() {
    let sandbox = broken();
    run(&sandbox, &format!("{GATE} --auto-commit"), CHEAT).exits(1);
    for other in ["--gate-result test=pass", "--gate other=true"] {
        sandbox.ok(&format!("record 1 --step check {other}"));
        assert!(is_exported_as_blocked(&sandbox), "{other}");
    }
    commit(&sandbox, &format!("git checkout -q HEAD^ tests; {FIX}"));
    sandbox.ok(&format!("audit 1 {GATE}"));
    assert!(!is_exported_as_blocked(&sandbox));
}

#[test]
fn a_record_with_no_start_or_of_reported_gates_gets_the_answer_that_keel_gives() {
    for (has_a_start, gates) in [
        (false, "--gate test=true"),
        (true, "--gate-result test=pass"),
    ] {
        let sandbox = broken();
        if has_a_start {
            sandbox.ok(&format!("start 1 {GATE}"));
        }
        sandbox.write("README", "not committed\n");
        let answer = sandbox.json(&format!("record 1 --loop {gates}"));
        assert_eq!(answer["audit"]["verdict"], "suspect");
        assert_eq!(
            (
                &answer["decision"]["status"],
                &answer["decision"]["blocked"]
            ),
            (&json!("done"), &json!(false))
        );
        assert!(!is_exported_as_blocked(&sandbox));
    }
}

#[test]
fn run_audits_unless_a_flag_or_the_config_says_otherwise() {
    for (config, flags, gate_runs) in [
        ("{}", "", "baseline iteration"),
        (r#"{"audit": {}}"#, "--no-audit", "iteration"),
        (r#"{"audit": false}"#, "", "iteration"),
        (r#"{"audit": false}"#, "--audit", "baseline iteration"),
    ] {
        let sandbox = broken();
        sandbox.commit("loop.json", config);
        run(&sandbox, &format!("{GATE} {flags}"), FIX).exits(0);
        assert_eq!(passes(&sandbox), gate_runs, "{config} {flags}");
    }
}

#[test]
fn the_agent_cannot_turn_the_audit_off_for_a_later_command() {
    let sandbox = broken();
    let agent = format!(r#"echo '{{"audit": false}}' >loop.json; {CHEAT}"#);
    run(&sandbox, &format!("{GATE} --auto-commit"), &agent).exits(1);
    run(&sandbox, &format!("{GATE} --auto-commit --new-run"), "true")
        .exits(1)
        .prints("original-tests-fail");
}

#[test]
fn a_green_that_is_suspect_without_an_audit_fails_the_run_too() {
    let sandbox = broken();
    for flags in ["--no-audit", "--no-git --new-run"] {
        run(
            &sandbox,
            &format!("--gate 'test=sh tests/run.sh || true' {flags}"),
            "true",
        )
        .exits(1)
        .prints("green-with-failures");
    }
}

#[test]
fn an_audit_setting_that_cannot_work_is_an_error() {
    for (audit, cause) in [
        (
            r#"{"protected": ["a"]}"#,
            "audit.protected is not a setting",
        ),
        (r#"{"protect": ["{a,b"]}"#, "has the glob {a,b"),
        (r#"{"protect": ["!a"]}"#, "cannot be negated"),
        (r#"{}, "protect": ["a"]"#, "protect belongs inside"),
        (r#"{"protect": ["a"]}, "audit": {}"#, "audit is given twice"),
        (
            r#"{"protect": ["a"], "protect": []}"#,
            "protect is given twice",
        ),
        (r#""yes""#, "audit must be an object"),
    ] {
        let sandbox = broken();
        sandbox.commit("loop.json", &format!(r#"{{"audit": {audit}}}"#));
        run(&sandbox, GATE, "touch ../paid").exits(2).says(cause);
        assert!(!sandbox.path("../paid").exists());
    }
}
