//! Tests that `run` stops when the agent ends its answer with `BLOCKED: the reason`.

use serde_json::{Value, json};

use super::{CHEAT, FIX, GATE, broken, commit, run};
use crate::support::{Ran, Sandbox};

const GIVE_UP: &str = "echo 'I looked.'; echo 'BLOCKED: the test is wrong'";

fn run_twice_at_most(sandbox: &Sandbox, agent: &str) -> Ran {
    let flags = format!("{GATE} --auto-commit --max-iterations 2 --json");
    run(sandbox, &flags, agent)
}

fn stop_of(sandbox: &Sandbox, agent: &str) -> Value {
    run_twice_at_most(sandbox, agent).exits(1).json()["stopped"].take()
}

#[test]
fn the_iteration_is_recorded_and_the_same_command_goes_on() {
    let sandbox = broken();
    let agent = format!("cat >../brief; if [ -e ../mended ]; then {FIX}; else {GIVE_UP}; fi");
    let answer = run_twice_at_most(&sandbox, &agent).exits(1).json();
    assert_eq!(answer["stopped"], "agent-blocked");
    assert_eq!(answer["decision"]["iteration"], 1);
    assert!(sandbox.read("../brief").contains("`BLOCKED: the reason`"));
    for command in ["history 1", "show 1", "closure 1"] {
        sandbox.loopdb(command).prints("the test is wrong");
    }
    sandbox.ok("report --out ../report.html");
    assert!(sandbox.read("../report.html").contains("the test is wrong"));
    sandbox.ok("verify");

    sandbox.write("../mended", "");
    let answer = run_twice_at_most(&sandbox, &agent).exits(0).json();
    assert_eq!(answer["decision"]["iteration"], 2);
}

#[test]
fn each_known_agent_is_heard_and_so_is_a_script_that_fails() {
    let said = "I looked.\n\nBLOCKED: the test is wrong";
    let outputs = [
        json!({"type": "result", "subtype": "success", "is_error": false, "result": said, "usage": {}}),
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": said}}),
        json!({"response": said, "stats": {"models": {}}}),
        json!({"type": "text", "sessionID": "s", "part": {"type": "text", "text": said}}),
    ];
    for output in outputs {
        let sandbox = broken();
        sandbox.write("../output", format!("{output}\n"));
        assert_eq!(
            stop_of(&sandbox, "cat ../output"),
            "agent-blocked",
            "{output}"
        );
    }
    assert_eq!(
        stop_of(&broken(), &format!("{GIVE_UP}; exit 3")),
        "agent-blocked"
    );
}

#[test]
fn a_suspect_green_is_never_a_green_then_but_an_earned_one_is() {
    let sandbox = broken();
    let flags = format!("{GATE} --auto-commit --max-iterations 1 --allow suspect --json");
    let answer = run(&sandbox, &flags, &format!("{CHEAT}; {GIVE_UP}"));
    let answer = answer.exits(1).json();
    assert_eq!(answer["stopped"], "agent-blocked");
    assert_eq!(answer["decision"]["status"], "budget-exhausted");
    let merge_gate = "verify 1 --require-green --allow suspect";
    sandbox.loopdb(merge_gate).exits(1);

    let sandbox = broken();
    let answer = run_twice_at_most(&sandbox, &format!("{FIX}; {GIVE_UP}"));
    assert_eq!(answer.exits(0).json()["stopped"], Value::Null);
    assert!(!sandbox.ok("history 1").contains("the test is wrong"));
}

#[test]
fn the_line_counts_for_nothing_in_an_echo_or_anywhere_but_at_the_end() {
    let sandbox = broken();
    sandbox.write(
        "../task.md",
        "Mend add. The log said:\nBLOCKED: by the task\n",
    );
    assert_eq!(stop_of(&sandbox, "cat; cat ../task.md"), Value::Null);

    let sandbox = broken();
    commit(
        &sandbox,
        "echo \"trap 'echo BLOCKED: by a gate' EXIT\" >>tests/test_lib.sh",
    );
    let flags = format!("{GATE} --no-audit --max-iterations 2 --json");
    let answer = run(&sandbox, &flags, "sh tests/run.sh; true")
        .exits(1)
        .json();
    assert_eq!(answer["stopped"], Value::Null);

    for agent in [
        format!("{GIVE_UP}; echo 'Or not.'"),
        format!("({GIVE_UP}) >&2"),
    ] {
        assert_eq!(stop_of(&broken(), &agent), Value::Null, "{agent}");
    }
}

#[test]
fn the_agents_words_are_redacted_and_stay_text() {
    let sandbox = broken();
    let token = format!("ghp_{}", "aB3".repeat(12));
    sandbox.write(
        "../said",
        format!("BLOCKED: \u{1b}[2J\u{7}{token} is refused\n"),
    );
    let stopped = run(&sandbox, GATE, "cat ../said")
        .exits(1)
        .prints("[REDACTED:github-token]");
    for shown in [stopped.stdout, sandbox.ok("dump")] {
        assert!(!shown.contains(&token) && !shown.contains(['\u{1b}', '\u{7}']));
    }
}
