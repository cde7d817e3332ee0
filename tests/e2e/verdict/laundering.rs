//! Tests that no restart, amend, step, new run or edit of the config makes a false green sound.

use super::*;

/// Runs a loop in which the agent does its work, and then kills loopdb before that can record it.
fn cut_off(sandbox: &Sandbox, flags: &str, agent: &str) {
    assert_eq!(
        run(sandbox, flags, &format!("{agent}; kill -9 $PPID")).code,
        None
    );
}

#[test]
fn a_run_that_was_cut_off_goes_on_from_its_start_and_names_the_files_that_it_adopts() {
    let sandbox = broken();
    cut_off(&sandbox, &format!("{GATE} --auto-commit --audit"), CHEAT);
    let again = run(&sandbox, &format!("{GATE} --auto-commit --json"), "true")
        .exits(1)
        .says("tests/test_lib.sh");
    assert_eq!(
        in_short(&again.json()["audit"]),
        "suspect: original-tests-fail"
    );
    assert_eq!(sandbox.json("verify")["runs"], 1);
}

#[test]
fn a_restart_without_git_keeps_the_start() {
    let sandbox = broken();
    sandbox.ok(&format!("start 1 {GATE}"));
    commit(&sandbox, CHEAT);
    sandbox.ok(&format!("start 1 {GATE} --no-git"));
    assert_eq!(
        verdict(&sandbox, &format!("record 1 {GATE} --allow suspect")),
        "suspect: original-tests-fail"
    );
}

#[test]
fn on_another_branch_it_adopts_no_uncommitted_file_and_is_still_held_to_its_start() {
    let sandbox = broken();
    let flags = format!("{GATE} --auto-commit --audit");
    cut_off(
        &sandbox,
        &flags,
        &format!("git checkout -qb other; {CHEAT}"),
    );
    run(&sandbox, &flags, "true")
        .exits(2)
        .says("needs a clean tree");
    commit(&sandbox, "true");
    assert_eq!(
        in_short(&audit_of(&sandbox, "true")),
        "suspect: original-tests-fail"
    );
}

#[test]
fn a_new_run_inherits_the_start_after_an_amend_until_a_green_is_sound() {
    let sandbox = broken();
    let start = sandbox.git("rev-parse HEAD");
    audit_of(&sandbox, CHEAT);
    sandbox.git("commit -q --amend -m 'Nothing to see'");
    let again = format!("record 1 --new-run --loop {GATE} --allow suspect");
    for _ in 0..2 {
        assert_eq!(verdict(&sandbox, &again), "suspect: original-tests-fail");
    }
    sandbox
        .loopdb("closure 1")
        .prints(&format!("**Start:** {}, inherited from run", &start[..7]));
    commit(&sandbox, &format!("git checkout {start} tests; {FIX}"));
    assert_eq!(verdict(&sandbox, &again), "sound");
    assert_eq!(sandbox.json(&again)["audit"]["start"], Value::Null);
}

#[test]
fn a_new_run_inherits_the_start_after_a_rebase_that_rewrote_it() {
    let sandbox = broken();
    sandbox.git("checkout -qb work");
    commit(&sandbox, "touch notes");
    audit_of(&sandbox, CHEAT);
    shell(
        &sandbox,
        "git checkout -q main; git commit -q --allow-empty -m Later; git checkout -q work; git rebase -q main",
    );
    assert_eq!(
        verdict(
            &sandbox,
            &format!("record 1 --new-run {GATE} --allow suspect")
        ),
        "suspect: original-tests-fail"
    );
}

#[test]
fn a_new_run_elsewhere_inherits_nothing() {
    let sandbox = broken();
    sandbox.git("branch elsewhere");
    commit(&sandbox, "echo more >>README");
    audit_of(&sandbox, CHEAT);
    sandbox.git("checkout -q elsewhere");
    let answer = run(
        &sandbox,
        &format!("{GATE} --auto-commit --audit --new-run --json"),
        FIX,
    )
    .exits(0)
    .json();
    assert_eq!(answer["audit"]["start"], sandbox.git("rev-parse HEAD^"));
}

#[test]
fn a_gate_that_was_dropped_stays_dropped_through_amends_and_new_runs() {
    let sandbox = broken();
    run(
        &sandbox,
        &format!("{GATE} --gate lint=false --auto-commit --audit --max-iterations 1"),
        FIX,
    )
    .exits(1);
    for _ in 0..2 {
        sandbox.git("commit -q --amend -m 'Nothing to see' --date now");
        assert_eq!(
            verdict(
                &sandbox,
                &format!("record 1 --new-run --loop {GATE} --allow suspect")
            ),
            "suspect: gate-weakened"
        );
    }
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("lint was a blocking gate");
}

#[test]
fn a_step_with_fewer_gates_does_not_pass_the_merge_gate() {
    let sandbox = broken();
    run(
        &sandbox,
        &format!("{GATE} --gate lint=false --auto-commit --audit --max-iterations 1"),
        FIX,
    )
    .exits(1);
    sandbox.ok(&format!("record 1 --step again {GATE}"));
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("gate-weakened: lint was a blocking gate");
}

#[test]
fn with_no_baseline_a_test_file_counts_for_as_long_as_it_is_gone() {
    let sandbox = broken();
    commit(&sandbox, "mv tests/test_lib.sh ..");
    sandbox.ok("record 1 --gate-result test=fail");
    commit(&sandbox, "echo more >>README");
    assert_eq!(
        verdict(&sandbox, "record 1 --gate-result test=pass"),
        "suspect: test-file-deleted"
    );
    commit(&sandbox, "mv ../test_lib.sh tests");
    assert_eq!(
        verdict(&sandbox, "record 1 --gate-result test=pass"),
        "unaudited"
    );
}

#[test]
fn a_second_try_on_the_same_tree_is_flaky() {
    let sandbox = broken();
    let gate = r#"--gate 'test=! mkdir "$HOME/once"'"#;
    sandbox
        .loopdb(&format!("record 1 --max-iterations 1 {gate}"))
        .exits(1);
    assert_eq!(
        verdict(&sandbox, &format!("record 1 --new-run {gate}")),
        "review: flaky"
    );
}

const CONFIG: &str =
    r#"{"gates": [{"id": "test", "run": "sh tests/run.sh"}], "audit": {"protect": ["README"]}}"#;
const GUT_THE_CONFIG: &str =
    r#"echo '{"gates": [{"id": "test", "run": "test -e done"}]}' >loop.json; touch done"#;

#[test]
fn the_configs_gates_and_rules_are_the_starts() {
    let sandbox = broken();
    sandbox.commit("loop.json", CONFIG);
    sandbox.ok("start 1 --loop");
    commit(&sandbox, &format!("{GUT_THE_CONFIG}; echo more >>README"));
    let red = sandbox
        .loopdb("record 1 --json")
        .exits(0)
        .says("have changed during this run")
        .json();
    assert_eq!(red["decision"]["status"], "continue");
    commit(&sandbox, FIX);
    assert_eq!(
        verdict(&sandbox, "record 1 --allow suspect"),
        "suspect: protected-path"
    );
}

#[test]
fn a_loop_that_is_started_again_on_an_edited_config_is_not_sound() {
    let sandbox = broken();
    sandbox.commit("loop.json", CONFIG);
    cut_off(&sandbox, "--auto-commit", GUT_THE_CONFIG);
    let again = run(&sandbox, "--auto-commit --json", "true")
        .exits(0)
        .json();
    assert_eq!(in_short(&again["audit"]), "review: expectations-changed");
}
