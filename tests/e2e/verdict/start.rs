//! Tests a run's start, which is the code before the work, and its baseline, which is the gates' result on that code.

use super::*;

#[test]
fn without_an_audit_the_gates_run_once_and_the_command_that_settles_the_green_is_named() {
    let sandbox = broken();
    let ran = run(&sandbox, &format!("{GATE} --auto-commit --no-audit"), CHEAT).exits(0);
    assert_eq!(
        (passes(&sandbox), verdict(&sandbox, "show 1")),
        ("iteration".to_owned(), "unaudited".to_owned())
    );
    let command = ran
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("  loopdb "))
        .unwrap();
    sandbox
        .loopdb(command)
        .exits(1)
        .prints("original-tests-fail");
}

#[test]
fn start_prints_a_first_brief_that_quotes_what_is_red_and_a_second_call_changes_nothing() {
    let sandbox = broken();
    let start = format!("start 1 {GATE} --brief ../task.md --title 'Mend add'");
    let brief = sandbox.ok(&start);
    assert!(
        brief.starts_with("Mend add.")
            && brief.contains("not ok 2 - adds")
            && brief.contains("iteration: 1"),
        "{brief}"
    );
    let stored = sandbox.ok("dump");
    commit(&sandbox, CHEAT);
    assert_eq!(
        (sandbox.ok(&start), sandbox.ok("dump")),
        (brief.clone(), stored)
    );
    assert_eq!(
        (sandbox.ok("brief 1 --brief ../task.md"), passes(&sandbox)),
        (brief, "baseline".to_owned())
    );

    let answer = sandbox.json(&format!("record 1 {GATE} --allow suspect"));
    assert_eq!(
        (&answer["tick"], &answer["decision"]["iteration"]),
        (&1.into(), &1.into())
    );
    assert_eq!(in_short(&answer["audit"]), "suspect: original-tests-fail");
    assert_eq!(sandbox.json("list")["runs"][0]["title"], "Mend add");
    sandbox.loopdb(&start).exits(3).says("--new-run");
    sandbox.ok("verify");
}

#[test]
fn show_prints_the_start_whose_output_is_pruned_and_whose_results_stay() {
    let sandbox = broken();
    audit_of(&sandbox, FIX);
    sandbox
        .loopdb("show 1 --start")
        .exits(0)
        .prints("test failed (1 of 2 tests)")
        .prints("not ok 2 - adds");
    sandbox.ok("record 1 --step later --gate-result test=pass");
    sandbox.ok("prune --retention 1");
    let gate = &sandbox.json("show 1 --start")["start"]["baseline"]["gates"][0];
    assert_eq!(
        (&gate["failed_tests"][0]["name"], &gate["output"]),
        (&"adds".into(), &Value::Null)
    );
    assert_eq!(
        gate["tests"],
        serde_json::json!({"total": 2, "passed": 1, "failed": 1, "skipped": 0})
    );
    assert_eq!(
        sandbox.json("show 1 --start")["start"]["audit_rules"]["recheck"],
        "auto"
    );
    assert_eq!(verdict(&sandbox, "show 1 --tick 1"), "sound");
    sandbox.ok("record 2 --gate-result test=pass");
    sandbox
        .loopdb("show 2 --start")
        .exits(2)
        .says("has no start");
}

#[test]
fn a_failing_test_that_was_not_committed_is_held_too() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    sandbox.write("tests/test_new.sh", "check doubles \"$(double 2)\" 4\n");
    let agent = "rm tests/test_new.sh; echo more >>README; git commit -qam Done";
    let answer = run(&sandbox, &format!("{GATE} --json --allow suspect"), agent)
        .exits(0)
        .json();
    assert_eq!(in_short(&answer["audit"]), "suspect: original-tests-fail");
    assert_eq!(sandbox.json("show 1 --start")["start"]["snapshot"], true);
}

#[test]
fn what_a_gate_edits_at_the_start_is_not_the_agents_work() {
    let sandbox = broken();
    let flags = format!("--gate 'format=echo tidy >README' {GATE} --auto-commit --audit");
    run(&sandbox, &flags, FIX).exits(0);
    let tick = sandbox.json("show 1");
    assert_eq!(
        tick["git"]["files"],
        serde_json::json!([{"path": "lib.sh", "added": 1, "removed": 1}])
    );
    assert_eq!(
        (in_short(&tick["audit"]), &tick["audit"]["start"]),
        ("sound".to_owned(), &sandbox.git("rev-parse HEAD^").into())
    );
}

#[test]
fn a_named_start_gets_its_baseline_in_a_scratch_checkout_at_the_first_green_and_does_not_move() {
    let sandbox = broken();
    let start = sandbox.git("rev-parse HEAD");
    commit(&sandbox, "echo more >>README");
    sandbox.ok(&format!("record 1 --loop {GATE} --base HEAD~1"));
    assert_eq!(passes(&sandbox), "iteration");
    commit(&sandbox, FIX);
    let audit = &sandbox.json(&format!("record 1 {GATE} --base HEAD~1"))["audit"];
    assert_eq!(
        (in_short(audit), &audit["start"]),
        ("sound".to_owned(), &start.into())
    );
    // A baseline that is red in the scratch checkout is run again, and the audited commit must pass there too.
    assert_eq!(passes(&sandbox), "iteration baseline recheck recheck");
    sandbox.ok("verify");
    sandbox
        .loopdb(&format!("record 2 {GATE} --base nowhere"))
        .exits(2)
        .says("--base nowhere: the repository has no such");
}

#[test]
fn a_start_is_never_guessed_and_a_reported_gate_is_never_run() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    assert_eq!(
        verdict(&sandbox, &format!("record 1 {GATE} --audit")),
        "unaudited"
    );
    sandbox.write(
        "../report.json",
        r#"[{"gate": "test", "ok": true, "command": "sh tests/run.sh"}]"#,
    );
    assert_eq!(
        verdict(&sandbox, "record 2 --gates ../report.json --base HEAD~1"),
        "unaudited"
    );
    assert_eq!(passes(&sandbox), "iteration");

    let outside = Sandbox::new();
    outside
        .loopdb("start 1 --gate test=false --max-iterations 5")
        .exits(0)
        .says("at best unaudited");
    let answer = outside.json("record 1 --gate test=true");
    assert_eq!(
        (in_short(&answer["audit"]), &answer["decision"]["budget"]),
        ("unaudited".to_owned(), &5.into())
    );
}

#[test]
fn until_a_run_has_a_tick_its_policy_and_gates_may_change() {
    let sandbox = broken();
    sandbox.ok("start 1 --gate test=typo --max-iterations 2");
    commit(&sandbox, FIX);
    let answer = sandbox.json(&format!("record 1 {GATE} --max-iterations 7"));
    assert_eq!(
        (in_short(&answer["audit"]), &answer["decision"]["budget"]),
        ("sound".to_owned(), &7.into())
    );
    assert_eq!(sandbox.json("verify")["runs"], 1);
}

#[test]
fn a_repository_with_no_commit_has_a_start() {
    let sandbox = Sandbox::new();
    shell(
        &sandbox,
        "rmdir .loopdb; git init -q; echo Write it. >../task.md",
    );
    let answer = run(
        &sandbox,
        "--gate 'test=test -e made' --auto-commit --audit --json",
        "touch made",
    )
    .exits(0)
    .json();
    assert_eq!(in_short(&answer["audit"]), "sound");
}
