//! Tests `--budget`, which allows more iterations than keel's limit of 10.

use serde_json::json;

use super::{GREEN, RED, refused};
use crate::support::Sandbox;

#[test]
fn a_budget_bounds_the_run_and_is_frozen_with_it() {
    let sandbox = Sandbox::new();
    let policy = sandbox.json(&format!("record 1 --budget 12 {RED}"))["policy"].take();
    assert_eq!(
        (&policy["max_iterations"], &policy["source"]),
        (&json!(12), &json!("flag:--budget"))
    );
    refused(&sandbox, &format!("record 1 --budget 13 {RED}"), 3)
        .says("--budget 13 contradicts")
        .says("a budget of 12");
    refused(&sandbox, &format!("record 1 --max-iterations 3 {RED}"), 3).says("a budget of 12");
    assert_eq!(
        sandbox.json(&format!("record 1 --budget 12 --iteration 11 {RED}"))["decision"]["status"],
        "continue"
    );
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(1)
        .prints("no iteration is left");
    refused(&sandbox, &format!("record 1 {RED}"), 3).says("exceeds the budget of 12");
}

#[test]
fn keels_flag_and_knob_keep_their_bound_and_name_the_flag_that_goes_further() {
    let sandbox = Sandbox::new();
    sandbox
        .loopdb(&format!("record 1 --max-iterations 25 {RED}"))
        .exits(2)
        .says("give --budget 25");
    sandbox
        .loopdb(&format!("record 1 --max-iterations 5000 {RED}"))
        .exits(2)
        .says("give --budget 1000");
    for flags in [
        "--budget 0",
        "--budget 1001",
        "--budget many",
        "--budget 5 --max-iterations 5",
    ] {
        sandbox
            .loopdb(&format!("record 1 {flags} {RED}"))
            .exits(2)
            .says("--budget");
    }
    sandbox.write(
        "loop.json",
        r#"{"knobs": {"loop": {"max_iterations": 25}}}"#,
    );
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(0)
        .says("using 3; for a longer run give --budget 25");
    assert_eq!(
        sandbox.json(&format!("record 2 --budget 25 {RED}"))["decision"]["budget"],
        25
    );
}

#[test]
fn a_budget_that_was_given_at_the_start_holds_for_the_loop() {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Mend it.\n");
    sandbox
        .loopdb("start 1 --gate test=false --budget 40 --brief ../task.md")
        .exits(0)
        .prints("iteration 1 of 40");
    let answer = sandbox
        .json("run 1 --gate test=true --brief ../task.md --agent true --tdd --allow suspect");
    assert_eq!(
        (&answer["decision"]["budget"], &answer["policy"]["source"]),
        (&json!(40), &json!("flag:--budget"))
    );
}

#[test]
fn keel_gets_a_budget_that_it_can_take_and_no_other() {
    let sandbox = Sandbox::repository();
    sandbox.ok(&format!("record 1 --budget 10 {GREEN}"));
    assert!(
        sandbox
            .ok("block 1 --keel-args")
            .starts_with("--max-iterations 10 --loop-iteration 1=")
    );
    sandbox.ok(&format!("record 2 --budget 11 {GREEN}"));
    refused(&sandbox, "block 2 --keel-args", 2).says("a budget of 11, and keel takes at most 10");
    let block = sandbox.json("block 2");
    assert_eq!(
        (&block["max_iterations"], &block["source"]),
        (&json!(11), &json!("flag:--budget"))
    );
    assert_eq!(
        sandbox.loopdb("export 2").exits(0).json()["run_context"]["implement_loop"],
        block
    );
}

#[test]
fn the_longest_run_is_read_back_counted_and_carried_to_another_store() {
    let sandbox = Sandbox::repository();
    sandbox.ok(&format!("record 1 --budget 1000 {RED}"));
    sandbox.ok(&format!("record 1 --iteration 999 {RED}"));
    sandbox.ok(&format!("record 1 {GREEN}"));
    sandbox
        .loopdb("history 1")
        .exits(0)
        .prints("iteration 1000/1000");
    sandbox
        .loopdb("closure 1")
        .exits(0)
        .prints("iteration 1000 of 1000");
    sandbox.loopdb("stats").exits(0).prints("11 or later");
    let beyond =
        json!({"iteration": 11, "green": 1, "of": 1, "share": 1.0, "cumulative_share": 1.0});
    assert_eq!(sandbox.json("stats")["budget_beyond"], beyond);

    sandbox.write("../archive.jsonl", sandbox.ok("dump"));
    sandbox.ok("import ../archive.jsonl --store ../other");
    sandbox.ok("verify --store ../other");
    assert_eq!(
        sandbox.ok("closure 1 --store ../other"),
        sandbox.ok("closure 1")
    );
}
