//! Tests the hook with a linter that was already red before the turn.

use super::*;

/// This linter complains of each line of a Python file that has `print` in it.
const LINTER: &str = "! grep -Hn print *.py | sed 's/print.*/1: T201 print found/' | grep .";
/// This one names files and no lines, as a formatter does.
const FORMATTER: &str = "! grep -l print *.py";
const MAY_STOP: &str = "change nothing more and stop";
const AS_BEFORE: &str = "is red, as before this work";

/// Makes a project whose tests pass, and whose second gate is red because of `old.py`.
fn with_a_red_gate(id: &str, command: &str) -> Sandbox {
    let sandbox = with_named_tests();
    let gates = json!([{"id": "test", "run": "sh tests/run.sh"}, {"id": id, "run": command}]);
    sandbox.write("loop.json", json!({"gates": gates}).to_string());
    sandbox.write("old.py", "print(1)\n");
    commit_all(&sandbox);
    sandbox
}

#[track_caller]
fn must_fix_something(reply: Reply) {
    let reply = reply.sends_back("");
    assert!(!reply.0.to_string().contains(MAY_STOP), "{reply:#?}");
}

#[test]
fn old_complaints_send_the_agent_back_once_on_a_branch_and_new_ones_always() {
    let sandbox = with_a_red_gate("lint", LINTER);
    prompted_turn(&sandbox, "echo more >>README")
        .sends_back(MAY_STOP)
        .sends_back("> old.py (T201)");
    // Only the linter was run on the code before the turn.
    assert_eq!(passes(&sandbox), "iteration");
    turn(&sandbox, "true").tells(AS_BEFORE);
    prompted_turn(&sandbox, "sed -i '1i import os' old.py").tells(AS_BEFORE);

    must_fix_something(prompted_turn(&sandbox, "echo 'print(2)' >>old.py"));
    must_fix_something(turn(&sandbox, "true"));
    turn(&sandbox, "git checkout -q old.py").tells(AS_BEFORE);

    must_fix_something(prompted_turn(&sandbox, "echo 0 >one"));
    turn(&sandbox, "git checkout -q one").tells(AS_BEFORE);
}

#[test]
fn the_gate_stays_red_and_the_work_is_judged_once_it_is_fixed() {
    let sandbox = with_a_red_gate("lint", LINTER);
    let edit_a_test = "echo 0 >one; sed -i s/1/0/ tests/one_test.sh";
    prompted_turn(&sandbox, edit_a_test).sends_back(MAY_STOP);
    turn(&sandbox, "true").tells(AS_BEFORE);
    commit_all(&sandbox);
    sandbox.loopdb("verify work --require-green").exits(1);

    prompted_turn(&sandbox, "echo 'A = 1' >old.py");
    assert_eq!(
        each(&sandbox.json("show work")["audit"]["reasons"], "kind"),
        json!(["expectations-changed"])
    );
}

#[test]
fn output_that_names_no_line_is_old_only_while_it_stays_the_same() {
    let sandbox = with_a_red_gate("format", FORMATTER);
    prompted_turn(&sandbox, "echo more >>README").sends_back(MAY_STOP);
    turn(&sandbox, "true").tells(AS_BEFORE);
    must_fix_something(prompted_turn(&sandbox, "echo 'print(2)' >new.py"));
}

#[test]
fn a_gate_that_may_be_a_test_or_that_prints_nothing_is_not_compared() {
    for (id, command) in [("smoke", LINTER), ("lint", "! grep -q print *.py")] {
        let sandbox = with_a_red_gate(id, command);
        must_fix_something(prompted_turn(&sandbox, "echo more >>README"));
        must_fix_something(turn(&sandbox, "true"));
    }
}
