//! Tests that the report shows each cause to doubt a green, such as a deleted test or a later red run.

use serde_json::{Value, json};

use super::{in_order, read};
use crate::queries::{green, import, record, red, ship};
use crate::support::Sandbox;

#[test]
fn a_green_answers_for_a_test_that_an_unfinished_run_before_it_deleted() {
    let sandbox = Sandbox::repository();
    sandbox.commit("tests/test_a.py", "assert add(1, 2) == 3\n");
    record(
        &sandbox,
        "1 --max-iterations 2 --run-id first --title 'Fix add'",
        red("boom"),
    );
    sandbox.git("rm -q tests/test_a.py");
    sandbox.commit("a", "1\n");
    record(&sandbox, "1", red("boom"));
    sandbox.commit("a", "2\n");
    record(&sandbox, "1 --new-run --loop", green());
    let warning = "! test-file-deleted tests/test_a.py was deleted";
    in_order(
        &read(&sandbox, ""),
        &[
            "1 run needs attention",
            "Issue 1 Fix add ✗ suspect ! done, 1 warning",
            warning,
        ],
    );
    in_order(
        &read(&sandbox, "1"),
        &["! done, 1 warning", warning, "Earlier runs"],
    );
    sandbox.commit("a", "3\n");
    record(&sandbox, "1 --new-run --loop", green());
    in_order(
        &read(&sandbox, "1"),
        &["✓ done Run", "Earlier runs", "! done, 1 warning"],
    );
}

#[test]
fn a_run_that_went_red_after_another_was_done_is_listed() {
    let sandbox = Sandbox::new();
    record(&sandbox, "1 --max-iterations 2 --run-id slow", red("boom"));
    record(&sandbox, "1 --loop --run-id quick", green());
    in_order(&read(&sandbox, ""), &["Nothing needs attention"]);
    record(&sandbox, "1 --run-id slow", red("boom"));
    in_order(
        &read(&sandbox, ""),
        &["1 run needs attention", "✗ blocked", "run slow"],
    );
}

#[test]
fn a_ship_that_keel_blocked_is_blocked_whatever_its_loop_came_to() {
    let vetoed = |issue, run_id, tries| {
        let mut record: Value = serde_json::from_str(&ship(issue, run_id, tries)).unwrap();
        record["verdict"] = json!({"blocked": true});
        record["gates"] = json!([{"gate": "build", "ok": false}, {"gate": "lint", "ok": true}]);
        format!("{record}\n")
    };
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        [
            vetoed(Some(1), "a", ""),
            vetoed(Some(2), "b", "g"),
            vetoed(None, "c", ""),
            ship(None, "d", ""),
        ],
    );
    import(&sandbox, [vetoed(Some(3), "e", ""), ship(Some(3), "f", "")]);
    let parts = [
        "3 runs need attention",
        "Issue unassigned",
        "Issue 2 ✗ blocked by keel",
        "red: build Issue 1",
    ];
    in_order(&read(&sandbox, ""), &parts);
    in_order(&read(&sandbox, "2"), &["✗ blocked by keel", "red: build"]);
}

#[test]
fn a_gate_that_passed_with_failing_tests_says_so_everywhere() {
    let sandbox = Sandbox::new();
    let cases = r#"<testcase name="a"/><testcase name="b"><failure message="1 != 2"/></testcase>"#;
    sandbox.write("junit.xml", format!("<testsuite>{cases}</testsuite>"));
    let verdict = "passed (but 1 of 2 tests failed)";
    sandbox
        .loopdb("record 1 --loop --gate-result test=pass --junit test=junit.xml")
        .exits(0)
        .prints(verdict);
    sandbox.loopdb("history 1").prints(verdict);
    sandbox.loopdb("closure 1").prints(verdict);
    in_order(
        &read(&sandbox, ""),
        &[
            "1 run needs attention",
            "! failing tests",
            verdict,
            "1 != 2",
        ],
    );
    in_order(&read(&sandbox, "1"), &["test ! passed (tests failed)"]);
}

#[test]
fn a_gate_that_passed_with_every_test_skipped_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "junit.xml",
        r#"<testsuite><testcase name="a"><skipped/></testcase></testsuite>"#,
    );
    sandbox
        .loopdb("record 1 --loop --gate-result test=pass --junit test=junit.xml")
        .prints("(0 tests, 1 skipped)");
    in_order(
        &read(&sandbox, ""),
        &["! no test ran", "0 passed, 0 failed and 1 skipped"],
    );
}

#[test]
fn a_mistyped_gate_says_so() {
    let sandbox = Sandbox::new();
    sandbox
        .loopdb("record 1 --gate 'test=mkae test'")
        .prints("test failed (command not found)");
    in_order(&read(&sandbox, ""), &["test ✗ failed (command not found)"]);
}

#[test]
fn a_green_by_luck_or_by_untracked_files_is_in_doubt() {
    let sandbox = Sandbox::repository();
    sandbox.commit("a", "1\n");
    record(&sandbox, "lucky --loop", red("boom"));
    record(&sandbox, "lucky", green());
    sandbox.write("needed.py", "");
    record(&sandbox, "loose --loop", green());
    record(&sandbox, "tidied --loop", red("boom"));
    sandbox.commit("needed.py", "1\n");
    record(&sandbox, "tidied", green());
    let parts = [
        "2 runs need attention",
        "Issue loose",
        "! untracked-files",
        "Issue lucky",
        "! flaky",
    ];
    in_order(&read(&sandbox, ""), &parts);
}

#[test]
fn an_open_run_shows_its_red_step() {
    let sandbox = Sandbox::new();
    record(&sandbox, "1 --step ci", red("only a step"));
    record(&sandbox, "2 --loop", red("mended since"));
    record(
        &sandbox,
        "2 --step recheck",
        json!([{"gate": "test", "ok": true}, {"gate": "build", "findings": ["no rule"]}]),
    );
    let page = read(&sandbox, "");
    in_order(
        &page,
        &[
            "Issue 2",
            "build ✗ failed no rule",
            "Issue 1",
            "ci failed test ✗ failed only a step",
        ],
    );
    assert!(!page.contains("mended since"));
}

#[test]
fn a_loop_that_stopped_says_why() {
    let sandbox = Sandbox::repository();
    sandbox.commit("task.md", "Fix it.\n");
    let run = |rest| {
        sandbox
            .loopdb(&format!("run --brief task.md --gate test=false {rest}"))
            .exits(1)
    };
    run("dead --agent false");
    run("stuck --agent true --max-iterations 5 --stop-on-stall");
    let parts = [
        "Issue stuck",
        "! stalled",
        "Issue dead ! stopped",
        "✗ agent-failed",
        "loopdb show dead --tick 1",
    ];
    in_order(&read(&sandbox, ""), &parts);
    let page = read(&sandbox, "dead");
    assert!(
        page.contains("result ✗ stopped") && !page.contains("keel"),
        "{page}"
    );
}

#[test]
fn a_verdict_stays_with_its_tick_after_a_later_audit() {
    let sandbox = Sandbox::repository();
    sandbox.commit("a", "1\n");
    sandbox.write("loop.json", r#"{"knobs": {"implement_mode": "tdd"}}"#);
    sandbox.script("git add loop.json; git commit -qm 'Test first'");
    sandbox.commit("a", "2\n");
    sandbox
        .loopdb("audit 1 --base HEAD^ --gate test=true")
        .exits(1);
    sandbox.ok("audit 1 --base HEAD^ --gate 'test=grep 2 a'");
    in_order(&read(&sandbox, "1"), &["sound", "review", "never-red"]);
}
