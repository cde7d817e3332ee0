//! Tests how `record` numbers runs, ticks and steps, how it answers a retry, and what it refuses.

use serde_json::json;

use super::{GREEN, RED, record_report, refused};
use crate::support::{Ran, Sandbox, each};

#[test]
fn the_answer_is_keels_document_with_the_ledgers_facts_added() {
    let sandbox = Sandbox::repository();
    let answer = sandbox.json(&format!("record 42 --loop --run-id r {RED}"));
    assert_eq!(
        answer,
        json!({
            "schema_version": "keel.loop.v1",
            "policy": {"enabled": true, "max_iterations": 3, "gate_output_max_bytes": 16384,
                       "source": "flag:--loop", "wraps": "implement"},
            "decision": {"status": "continue", "iteration": 1, "budget": 3, "blocking": ["test"], "deferred": [],
                         "unconfigured": [], "next_iteration": 2, "blocked": false},
            "gates": [{"gate": "test", "ok": false, "not_run": false, "on_fail": "block", "kind": "command",
                       "phase": "test", "judged": true, "blocking": true}],
            "audit": null, "refused_audit": null, "open_reasons": [],
            "brief": null, "prompt_file": null, "next_action": "Not done after iteration 1 of 3: the gate test failed. \
                Have the agent fix this, and then record the next iteration. For the details: `loopdb show 42 --run-id r`.",
            "issue": "42", "run_id": "r", "tick": 1, "commit": sandbox.git("rev-parse HEAD"), "replayed": false,
            "signals": [], "digest": sandbox.json("history 42")["runs"][0]["digest"],
        })
    );
}

#[test]
fn every_spelling_of_an_issue_reaches_one_run() {
    let sandbox = Sandbox::repository();
    sandbox.git("remote add origin git@example.com:acme/widgets.git");
    sandbox.git("remote add fork https://example.com/me/widgets");
    let urls = ["acme", "me"].map(|owner| format!("https://example.com/{owner}/widgets/issues/42"));
    for (tick, typed) in (1..).zip(["42", "'#42'", "042", "' 42 '", &urls[0], &urls[1]]) {
        let answer = sandbox.json(&format!("record {typed} {RED}"));
        assert_eq!(
            (&answer["issue"], &answer["tick"]),
            (&json!("42"), &json!(tick)),
            "{typed}"
        );
    }
    assert_eq!(
        sandbox.json(&format!("record https://example.com/a/b/issues/42 {RED}"))["issue"],
        "a/b#42"
    );
    sandbox.ok(&format!("record PROJ-7 {RED}"));
    assert_eq!(sandbox.json(&format!("record proj-7 {RED}"))["tick"], 2);
    assert_eq!(sandbox.json("history Proj-7")["issue"], "PROJ-7");
}

#[test]
fn a_key_is_only_ever_text() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "x");
    for key in [
        "../../out",
        "a'); DROP TABLE runs;--",
        "%",
        "_",
        ".",
        &"é".repeat(100),
    ] {
        let with_key = |line: &str| {
            Ran::of(sandbox.command(line).args(["--json", "--", key]))
                .exits(0)
                .json()
        };
        assert_eq!(
            with_key(&format!("record {RED} --attach notes.txt"))["tick"],
            1,
            "{key}"
        );
        let shown = with_key("show");
        assert_eq!(shown["issue"], key);
        let path = std::fs::canonicalize(shown["files"][0]["path"].as_str().unwrap()).unwrap();
        assert_eq!(
            path.ancestors().nth(2).unwrap(),
            sandbox.store().join("outputs"),
            "{key}"
        );
    }
    refused(&sandbox, &format!("record ' ' {RED}"), 2).says("is empty");
    refused(&sandbox, &format!("record 'a\u{1b}b' {RED}"), 2).says("control character");
    refused(&sandbox, &format!("record {} {RED}", "x".repeat(201)), 2).says("200 bytes");
}

#[test]
fn exit_codes_follow_the_decision() {
    let sandbox = Sandbox::new();
    sandbox
        .loopdb(&format!("record 1 --max-iterations 3 {RED}"))
        .exits(0)
        .prints("Not done after");
    sandbox
        .loopdb(&format!("record 1 --detailed-exit-code {RED}"))
        .exits(10);
    sandbox
        .loopdb(&format!("record 1 --detailed-exit-code {RED}"))
        .exits(1)
        .prints("no iteration is left");
    sandbox
        .loopdb(&format!("record 2 --detailed-exit-code {GREEN}"))
        .exits(0)
        .prints("is done");
    record_report(
        &sandbox,
        "",
        &json!([{"gate": "test", "unconfigured": true}]),
    )
    .exits(1)
    .prints("no command is configured");
    for flags in [
        "--max-iterations 0",
        "--max-iterations 11",
        "--gate-output-max-bytes 255",
        "--iteration 0",
        "--no-loop",
    ] {
        sandbox
            .loopdb(&format!("record 3 {RED} {flags}"))
            .exits(2)
            .says(flags.split(' ').next().unwrap());
    }
    refused(&sandbox, "record 3", 2).says("no gates");
}

#[test]
fn a_reader_that_has_gone_does_not_change_the_exit_code() {
    let sandbox = Sandbox::new();
    let into_closed_pipe = |line: &str| {
        let (_, writer) = std::io::pipe().unwrap();
        Ran::of(sandbox.command(line).stdout(writer))
    };
    let red = format!("record 42 --max-iterations 2 --detailed-exit-code {RED}");
    assert_eq!(into_closed_pipe(&red).exits(10).stderr, "");
    assert_eq!(
        into_closed_pipe(&format!("{red} --json")).exits(1).stderr,
        ""
    );
    for line in [
        "history 42",
        "history 42 --json",
        "show 42",
        "block 42",
        "closure 42",
        "export",
        "dump",
        "info",
        "contract",
    ] {
        assert_eq!(into_closed_pipe(line).exits(0).stderr, "", "{line}");
    }
    assert_eq!(
        sandbox.json("history 42")["runs"][0]["status"],
        "budget-exhausted"
    );
}

#[test]
fn refusals_come_in_their_order() {
    let sandbox = Sandbox::new();
    let at = |iteration| {
        refused(
            &sandbox,
            &format!("record 42 {GREEN} --iteration {iteration}"),
            3,
        )
    };
    sandbox.ok(&format!("record 42 --max-iterations 5 --iteration 3 {RED}"));
    at(2)
        .says("iteration 2 is below the run's last")
        .says("--new-run")
        .says("--step");
    sandbox.ok(&format!("record 42 {GREEN}"));
    at(3).says("iteration 3 is recorded twice");
    at(6).says("iteration 6 exceeds the budget of 5");
    at(5).says("the run has ended");
    at(2).says("the run has ended");
}

#[test]
fn a_refused_first_record_makes_no_store() {
    let sandbox = Sandbox::repository();
    refused(
        &sandbox,
        &format!("record 42 --loop --iteration 4 {RED}"),
        3,
    )
    .says("exceeds the budget of 3");
    assert!(!sandbox.store().exists());
}

#[test]
fn a_run_whose_policy_is_off_never_ends() {
    let sandbox = Sandbox::new();
    for (gate, status) in [
        (RED, "continue"),
        (GREEN, "done"),
        (RED, "continue"),
        (RED, "continue"),
    ] {
        let decision = &sandbox.json(&format!("record 42 {gate}"))["decision"];
        assert_eq!(
            (&decision["status"], &decision["budget"]),
            (&json!(status), &json!(null))
        );
    }
    assert_eq!(
        each(&sandbox.json("history 42")["runs"], "status"),
        json!(["continue"])
    );
}

#[test]
fn a_retry_gives_the_first_answer_and_writes_nothing() {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Task");
    let first = format!(
        "record 42 --new-run --max-iterations 2 --iteration 1 --brief ../task.md --title One {RED}"
    );
    let last = format!("record 42 --iteration 2 --title Two --json {RED}");
    let mut answers = [sandbox.json(&first), sandbox.loopdb(&last).exits(1).json()];
    let stored = sandbox.ok("dump");
    answers
        .iter_mut()
        .for_each(|answer| answer["replayed"] = json!(true));
    assert_eq!(
        [sandbox.json(&first), sandbox.loopdb(&last).exits(1).json()],
        answers
    );
    assert_eq!(sandbox.ok("dump"), stored);
    sandbox.commit("a", "a");
    refused(&sandbox, &last, 3).says("recorded twice");
    assert_eq!(sandbox.json(&first)["tick"], 3);
}

#[test]
fn other_output_is_not_a_retry() {
    let sandbox = Sandbox::new();
    let report = |finding| json!([{"gate": "test", "ok": false, "findings": [finding]}]);
    record_report(&sandbox, "--iteration 1", &report("a")).exits(0);
    record_report(&sandbox, "--iteration 1", &report("a"))
        .exits(0)
        .prints("nothing was written");
    record_report(&sandbox, "--iteration 1", &report("b"))
        .exits(3)
        .says("recorded twice");
}

#[test]
fn steps_spend_no_budget_and_may_follow_the_end() {
    let sandbox = Sandbox::new();
    let step = sandbox.json(&format!(
        "record 42 --max-iterations 1 --step proof --detailed-exit-code {RED}"
    ));
    assert_eq!(step["decision"], json!(null));
    assert_eq!(sandbox.json("history 42")["runs"][0]["status"], "unknown");
    sandbox.ok(&format!("record 42 {GREEN}"));
    sandbox.ok(&format!("record 42 --step review {RED}"));
    let run = &sandbox.json("history 42")["runs"][0];
    assert_eq!(run["status"], "done");
    assert_eq!(
        each(&run["ticks"], "step"),
        json!(["proof", null, "review"])
    );
    assert_eq!(each(&run["ticks"], "iteration"), json!([null, 1, null]));
    assert_eq!(
        each(&sandbox.json("block 42")["iterations"], "iteration"),
        json!([1])
    );
    sandbox
        .loopdb(&format!("record 42 --step a --iteration 2 {RED}"))
        .exits(2);
}

#[test]
fn ticks_count_across_runs_and_runs_keep_their_order_whatever_the_clock_says() {
    let sandbox = Sandbox::new();
    for (year, flags) in [
        (2030, "--run-id a"),
        (2020, "--run-id b"),
        (2010, "--run-id a"),
        (2000, "--run-id a --new-run"),
        (1960, ""),
    ] {
        sandbox
            .loopdb_at(
                &format!("{year}-01-01T02:00:00+02:00"),
                &format!("record 42 {RED} {flags}"),
            )
            .exits(0);
    }
    let runs = &sandbox.json("history 42")["runs"];
    assert_eq!(each(runs, "run_id"), json!(["a", "b", "a"]));
    let ticks: Vec<_> = (0..3)
        .map(|run| each(&runs[run]["ticks"], "tick"))
        .collect();
    assert_eq!(json!(ticks), json!([[1, 3], [2], [4, 5]]));
    assert_eq!(runs[0]["ticks"][0]["recorded_at"], "2030-01-01T00:00:00Z");
    assert_eq!(sandbox.json("show 42")["tick"], 5);
    sandbox
        .loopdb_at("tomorrow", &format!("record 42 {RED}"))
        .exits(2)
        .says("LOOPDB_NOW");
}

#[test]
fn flags_that_contradict_the_frozen_policy_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("record 1 --max-iterations 5 {RED}"));
    for flag in ["--max-iterations 4", "--gate-output-max-bytes 300", "--tdd"] {
        refused(&sandbox, &format!("record 1 {RED} {flag}"), 3).says(flag);
    }
    let agreeing = sandbox.json(&format!(
        "record 1 --loop --gate-output-max-bytes 16384 {RED}"
    ));
    assert_eq!(
        (
            &agreeing["policy"]["source"],
            &agreeing["decision"]["budget"]
        ),
        (&json!("flag:--max-iterations"), &json!(5))
    );
    sandbox.ok(&format!("record 2 {RED}"));
    refused(&sandbox, &format!("record 2 --loop {RED}"), 3).says("--loop");
    refused(&sandbox, &format!("record 2 --max-iterations 3 {RED}"), 3);
}

#[test]
fn the_commit_is_resolved_in_git_and_taken_as_reported_outside_it() {
    let sandbox = Sandbox::repository();
    let commit_of = |sandbox: &Sandbox, flags: &str| {
        sandbox.json(&format!("record 42 {RED} {flags}"))["commit"].clone()
    };
    let (older, newer) = (sandbox.commit("a", "1"), sandbox.commit("a", "2"));
    sandbox.git("tag -a -m tag v1 HEAD~");
    assert_eq!(commit_of(&sandbox, ""), newer);
    for revision in ["HEAD~", "v1", &older[..8]] {
        assert_eq!(commit_of(&sandbox, &format!("--commit {revision}")), older);
    }
    for revision in ["deadbeef", &"1".repeat(40), "HEAD^{tree}", "--all"] {
        refused(&sandbox, &format!("record 42 {RED} --commit={revision}"), 2).says(revision);
    }
    assert_eq!(
        commit_of(&sandbox, "--no-git --commit deadbeef"),
        "deadbeef"
    );
    assert_eq!(commit_of(&sandbox, "--no-git"), json!(null));
    assert_eq!(
        sandbox.json("show 42")["tick"],
        6,
        "--no-git does not move the store"
    );

    let outside = Sandbox::new();
    for revision in ["HEAD", "abcdef", &"a".repeat(65)] {
        refused(&outside, &format!("record 42 {RED} --commit {revision}"), 2)
            .says("7 to 64 hex digits");
    }
    outside.git("init -q");
    assert_eq!(commit_of(&outside, ""), json!(null));
}

#[test]
fn the_contract_states_the_rules() {
    let contract = Sandbox::new().json("contract");
    for (key, value) in [
        ("schema_version", json!("keel.loop.v1")),
        (
            "statuses",
            json!(["continue", "done", "budget-exhausted", "unconfigured"]),
        ),
        ("judged_phases", json!(["guard", "test"])),
        ("default_max_iterations", json!(3)),
        ("max_iterations_limit", json!(10)),
        (
            "wraps",
            json!({"default": "implement", "tdd": "implementation"}),
        ),
        ("one_commit_per_iteration", json!(true)),
        ("brief_marker", json!("<!-- keel.loop-brief.v1 -->")),
        ("ledger_field", json!("run_context.implement_loop")),
    ] {
        assert_eq!(contract[key], value, "{key}");
    }
    let codes: Vec<_> = contract["exit_codes"].as_object().unwrap().keys().collect();
    assert_eq!(codes, ["0", "1", "2", "3", "4", "10", "130"]);
}
