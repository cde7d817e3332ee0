//! Tests that the end of a loop names the command to run next, and that this command works as it is printed.

use super::*;

/// Returns the commands that a message offers, each of which stands alone on a line.
fn next_commands(ran: &Ran) -> Vec<String> {
    let commands = ran
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("  loopdb "));
    commands.map(str::to_owned).collect()
}

/// Returns the first of those commands.
#[track_caller]
fn next_command(ran: Ran) -> String {
    let first = next_commands(&ran).into_iter().next();
    first.unwrap_or_else(|| panic!("no command in: {}", ran.stdout))
}

#[test]
fn each_green_names_a_command_that_leads_to_a_merge() {
    for (flags, first, agent, mending, expected) in [
        ("--audit", "true", FIX, None, "verify 1 --require-sound"),
        (
            "--audit --run-id 'try 2'",
            "true",
            FIX,
            None,
            "verify 1 --run-id 'try 2' --require-sound",
        ),
        (
            "--no-audit",
            "true",
            FIX,
            None,
            "audit 1 --gate test='sh tests/run.sh'",
        ),
        (
            "--allow suspect",
            "true",
            CHEAT,
            Some(FIX),
            "audit 1 --gate test='sh tests/run.sh'",
        ),
    ] {
        let sandbox = broken();
        commit(&sandbox, first);
        let next =
            next_command(run(&sandbox, &format!("{GATE} --auto-commit {flags}"), agent).exits(0));
        assert_eq!(next, expected);
        if let Some(mending) = mending {
            sandbox.loopdb(&next).exits(1);
            commit(&sandbox, &format!("git checkout -q HEAD~ tests; {mending}"));
        }
        sandbox.loopdb(&next).exits(0);
    }
}

#[test]
fn a_review_offers_to_check_a_fix_and_then_to_accept() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    let offered = next_commands(&run(&sandbox, &format!("{GATE} --auto-commit"), STUB).exits(0));
    assert!(offered[0].starts_with("audit 1 "), "{offered:?}");
    let next = &offered[1];
    assert!(next.starts_with("accept 1 ") && next.ends_with(" --why TEXT"));
    sandbox.ok(&format!("{next} --by Ada"));
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn a_blocked_loop_and_a_red_audit_name_the_command_that_has_the_failures() {
    let sandbox = broken();
    let spent = run(
        &sandbox,
        &format!("{GATE} --auto-commit --budget 1"),
        "echo more >>README",
    )
    .exits(1);
    sandbox
        .loopdb(&next_command(spent))
        .exits(0)
        .prints("not ok 2 - adds");
    let red = sandbox.loopdb(&format!("audit 1 {GATE}")).exits(1);
    assert_eq!(next_command(red), "show 1");
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("To see what failed:\n  loopdb show 1 --tick 2\n");
}

#[test]
fn a_gate_of_several_lines_is_left_for_the_reader_to_fill_in() {
    let sandbox = broken();
    let recorded = Ran::of(sandbox.command("record 1 --gate").arg("test=true\ntrue")).exits(0);
    assert_eq!(next_command(recorded), "audit 1 --base REV --gate test=CMD");
}

#[test]
fn the_gates_of_the_config_are_not_restated_as_flags() {
    let sandbox = broken();
    let gate = r#"{"id": "test", "run": "sh tests/run.sh", "timeout": 90}"#;
    sandbox.commit("loop.json", &format!(r#"{{"gates": [{gate}]}}"#));
    assert_eq!(
        next_command(run(&sandbox, "--auto-commit --no-audit", FIX).exits(0)),
        "audit 1"
    );
    sandbox.commit("README", "A review fix.\n");
    let refused = sandbox.loopdb("verify 1 --require-sound").exits(1);
    assert!(
        refused.stdout.ends_with("\n  loopdb audit 1\n"),
        "{}",
        refused.stdout
    );
    sandbox.ok("audit 1");
}

#[test]
fn after_a_rebase_the_audit_is_told_to_name_its_base() {
    let sandbox = broken();
    sandbox.git("checkout -qb work");
    audit_of(&sandbox, FIX);
    sandbox.git("checkout -q main");
    commit(
        &sandbox,
        "sed -i '/negates/d' tests/test_lib.sh; echo 'negate() { :; }' >>lib.sh",
    );
    sandbox.git("rebase -q -X theirs main work");
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("loopdb audit 1 --base REV");
    let next = next_command(sandbox.loopdb(&format!("audit 1 {GATE}")).exits(1));
    sandbox.ok(&next.replace("REV", "main"));
}

#[test]
fn a_base_that_holds_the_recorded_work_is_refused_and_spoils_nothing() {
    let sandbox = broken();
    audit_of(&sandbox, FIX);
    sandbox
        .loopdb(&format!("audit 1 --base main {GATE}"))
        .exits(2)
        .says("already holds HEAD");
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn a_start_that_git_has_lost_is_refused_and_spoils_nothing() {
    let sandbox = broken();
    sandbox.write("README", "Not committed, so the start is a snapshot.\n");
    sandbox.ok(&format!("start 1 {GATE}"));
    commit(&sandbox, FIX);
    sandbox.ok(&format!("record 1 {GATE} --require-sound"));
    sandbox.git("gc -q --prune=now");
    sandbox
        .loopdb(&format!("audit 1 {GATE}"))
        .exits(2)
        .says("lacks the run's start")
        .says("--base REV");
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn the_merge_gate_offers_to_check_a_fix_of_a_review_and_then_to_accept() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    audit_of(&sandbox, STUB);
    let offered = next_commands(&sandbox.loopdb("verify 1 --require-sound").exits(1));
    assert!(offered[1].starts_with("accept 1 "), "{offered:?}");
    commit(&sandbox, "rm later.py; echo more >>README");
    sandbox.ok(&offered[0]);
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn work_that_is_never_committed_is_not_flaky_and_is_told_to_commit() {
    let sandbox = broken();
    sandbox.ok(&format!("start 1 {GATE} --budget 1"));
    sandbox.script(FIX);
    sandbox
        .loopdb(&format!("record 1 {GATE} --require-sound"))
        .exits(1)
        .prints("not committed");
    assert_eq!(
        in_short(&sandbox.json("show 1")["refused_audit"]),
        "suspect: no-change dirty-tree"
    );
}

#[test]
fn a_run_with_no_tick_points_to_its_start() {
    let sandbox = broken();
    sandbox.ok(&format!("start 1 {GATE}"));
    sandbox
        .loopdb("show 1")
        .exits(2)
        .says("loopdb show 1 --start");
    sandbox.loopdb("diff 1").exits(2).says("loopdb history 1");
}
