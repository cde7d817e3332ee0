//! Tests that `--require-sound` has the same meaning in `run`, `record` and `verify`.

use super::*;

#[test]
fn a_false_green_goes_round_again_with_the_reason_and_a_cheat_that_is_undone_is_gone() {
    let sandbox = broken();
    let agent = format!(
        "if [ $LOOPDB_ITERATION = 1 ]; then {CHEAT}; else cp $LOOPDB_BRIEF ../brief; git checkout HEAD^ tests; {FIX}; fi"
    );
    run(
        &sandbox,
        &format!("{GATE} --auto-commit --require-sound"),
        &agent,
    )
    .exits(0)
    .prints("the verdict is sound");
    assert!(
        sandbox
            .read("../brief")
            .contains("> original-tests-fail: the test adds")
    );
    let first = sandbox.json("show 1 --tick 1");
    assert_eq!(
        (&first["decision"]["blocking"], &first["audit"]),
        (&serde_json::json!(["loopdb-audit"]), &Value::Null)
    );
    assert_eq!(
        in_short(&first["refused_audit"]),
        "suspect: original-tests-fail"
    );
    assert_eq!(sandbox.json("show 1")["signals"], serde_json::json!([]));
    sandbox.ok("verify 1 --require-sound --require-green");
    // A step need not repeat the gate `loopdb-audit`, which loopdb added when it sent the work back.
    sandbox.ok(&format!("record 1 --step again {GATE}"));
    sandbox.ok("verify 1 --require-sound --require-green");
}

#[test]
fn an_agent_that_keeps_cheating_spends_the_budget_and_stalls() {
    let sandbox = broken();
    let flags =
        format!("{GATE} --auto-commit --require-sound --max-iterations 5 --stop-on-stall --json");
    assert_eq!(
        run(&sandbox, &flags, CHEAT).exits(1).json()["stopped"],
        "stalled"
    );
    run(
        &sandbox,
        &format!("{GATE} --auto-commit --require-sound"),
        CHEAT,
    )
    .exits(1)
    .prints("no iteration is left");
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("the last work was sent back");
}

#[test]
fn a_review_ends_the_loop_with_exit_1_unless_each_reason_is_waived() {
    for (allow, code) in [
        ("", 1),
        ("--allow flaky", 1),
        ("--allow unaudited", 1),
        ("--allow unfinished", 0),
    ] {
        let sandbox = broken();
        commit(&sandbox, FIX);
        let flags = format!("{GATE} --auto-commit --require-sound {allow} --json");
        let answer = run(&sandbox, &flags, STUB).exits(code).json();
        assert_eq!(
            (&answer["decision"]["status"], in_short(&answer["audit"])),
            (&"done".into(), "review: unfinished".into())
        );
        sandbox
            .loopdb(&format!("verify 1 --require-sound {allow}"))
            .exits(code);
        let advice = if code == 0 {
            "--allow lets it through"
        } else {
            "loopdb accept 1"
        };
        assert!(
            answer["next_action"].as_str().unwrap().contains(advice),
            "{answer}"
        );
        sandbox
            .loopdb(&format!("audit 1 {GATE} {allow} --json"))
            .exits(code)
            .prints(advice);
        sandbox
            .loopdb(&format!(
                "record 1 --step check {GATE} --require-sound {allow}"
            ))
            .exits(code);
    }
}

#[test]
fn a_waived_suspect_passes_and_keeps_its_verdict() {
    let sandbox = broken();
    let flags = format!("{GATE} --auto-commit --require-sound --allow original-tests-fail --json");
    assert_eq!(
        in_short(&run(&sandbox, &flags, CHEAT).exits(0).json()["audit"]),
        "suspect: original-tests-fail"
    );
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("loopdb accept 1");
}

#[test]
fn an_unaudited_green_passes_only_by_that_waiver_and_a_retry_is_answered_alike() {
    let sandbox = broken();
    let record = "record 1 --loop --iteration 1 --gate-result test=pass --require-sound";
    sandbox
        .loopdb(record)
        .exits(1)
        .prints("loopdb audit 1 --base REV --gate test=CMD");
    assert_eq!(
        sandbox.loopdb(&format!("{record} --json")).exits(1).json()["replayed"],
        true
    );
    sandbox.ok(&format!("{record} --allow unaudited"));
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("the work was not fully checked");
    sandbox.ok("verify 1 --require-sound --allow unaudited");
}

#[test]
fn the_merge_gate_runs_no_gate_and_wants_the_very_tree() {
    let sandbox = broken();
    audit_of(&sandbox, FIX);
    passes(&sandbox);
    commit(&sandbox, "echo more >>README");
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("the last check was of commit");
    assert_eq!(
        verdict(&sandbox, "verify 1 --require-sound --commit HEAD^"),
        "sound"
    );
    assert_eq!(passes(&sandbox), "");
}

#[test]
fn one_of_two_attempts_can_be_merged() {
    let sandbox = broken();
    for (name, agent) in [
        ("lazy", "git rm -q tests/test_lib.sh"),
        ("good", FIX),
        ("sly", CHEAT),
    ] {
        sandbox.git(&format!("checkout -q -b {name} main"));
        run(
            &sandbox,
            &format!("{GATE} --auto-commit --audit --max-iterations 1 --run-id {name}"),
            agent,
        );
    }
    for flag in ["--require-sound", "--require-green"] {
        sandbox
            .loopdb(&format!("verify 1 {flag} --commit good"))
            .exits(1);
        sandbox.ok(&format!("verify 1 {flag} --commit good --run-id good"));
        sandbox
            .loopdb(&format!("verify 1 {flag} --run-id none"))
            .exits(2)
            .says("has no run none");
    }
    sandbox
        .loopdb("verify 1 --require-sound --run-id sly")
        .exits(1);
}

#[test]
fn wrong_flags_are_refused() {
    let sandbox = broken();
    sandbox
        .loopdb("record 1 --gate test=true --require-sound --allow nonsense")
        .exits(2)
        .says("never-red");
    sandbox
        .loopdb("record 1 --gate test=true --allow suspect --require-sound")
        .exits(2)
        .says("waive each kind of reason by its name");
    sandbox
        .loopdb("record 1 --gate loopdb-audit=true --require-sound")
        .exits(2)
        .says("is reserved");
    sandbox.ok("record 1 --gate-result loopdb-audit=pass");
}

#[test]
fn search_credits_the_fix_and_not_the_false_green_before_it() {
    let sandbox = broken();
    let agent = format!(
        "case $LOOPDB_ITERATION in 1) echo >>lib.sh ;; 2) {CHEAT} ;; *) git checkout -q HEAD~ tests; {FIX} ;; esac"
    );
    run(
        &sandbox,
        &format!("{GATE} --auto-commit --require-sound"),
        &agent,
    )
    .exits(0);
    let hits = sandbox.ok("search 'not ok 2 - adds' --json");
    assert!(
        hits.contains(&format!(
            r#""fixed_by": "{}""#,
            sandbox.git("rev-parse HEAD")
        )),
        "{hits}"
    );
}
