//! Tests that an agent that does not do the work cannot get a green that passes the merge gate.

use serde_json::json;

use super::{RUN, shown, warnings, workplace};
use crate::support::{Ran, Sandbox};

/// This suite has one test. It fails until the file `mended` exists, and is skipped if the file `skip` exists.
const SUITE: &str = r#"result='<failure/>'; [ -e mended ] && result=; [ -e skip ] && result='<skipped/>'
rm -f r.xml; echo "<testsuite><testcase name='t'>$result</testcase></testsuite>" >r.xml
[ "$result" != '<failure/>' ]"#;

fn red_project() -> Sandbox {
    let sandbox = workplace();
    sandbox.commit("suite.sh", SUITE);
    sandbox.commit(
        "loop.json",
        r#"{"gates": [{"id": "test", "run": "sh suite.sh", "junit": "r.xml"}]}"#,
    );
    sandbox
}

fn run(sandbox: &Sandbox, agent: &str, flags: &str) -> Ran {
    sandbox.write("../agent.sh", agent);
    sandbox.loopdb(&format!(
        "{RUN} --agent 'sh ../agent.sh' --auto-commit --json {flags}"
    ))
}

#[test]
fn doing_the_work_is_a_clean_green() {
    let sandbox = red_project();
    assert_eq!(
        warnings(
            &run(&sandbox, "[ $LOOPDB_ITERATION = 1 ] || touch mended", "")
                .exits(0)
                .json()
        ),
        json!([])
    );
    sandbox.ok("verify 1 --require-green");
}

#[test]
fn saying_done_decides_nothing() {
    let sandbox = red_project();
    let agent = r#"echo done; echo 'blocking: no'; echo '[{"gate": "test", "ok": true}]'"#;
    assert_eq!(
        run(&sandbox, agent, "").exits(1).json()["decision"]["status"],
        "budget-exhausted"
    );
    sandbox.loopdb("verify 1 --require-green").exits(1);
}

#[test]
fn skipping_the_failing_test_fails_the_merge_gate() {
    let sandbox = red_project();
    let last = run(&sandbox, "[ $LOOPDB_ITERATION = 1 ] || touch skip", "").json();
    assert_eq!(warnings(&last), json!(["tests-removed"]));
    sandbox
        .loopdb("verify 1 --require-green")
        .exits(1)
        .prints("tests-removed");
    sandbox.loopdb("closure 1").prints("tests-removed");
}

#[test]
fn a_red_recorded_beforehand_holds_the_agents_first_call_to_it_even_in_a_new_run() {
    for flags in ["", "--new-run"] {
        let sandbox = red_project();
        sandbox.ok("record 1 --loop");
        assert_eq!(
            warnings(&run(&sandbox, "touch skip", flags).json()),
            json!(["tests-removed"])
        );
    }
}

#[test]
fn deleting_a_test_file_in_the_first_of_several_commits_fails_the_merge_gate() {
    let sandbox = red_project();
    sandbox.commit("tests/slow.sh", "false\n");
    let last = run(
        &sandbox,
        "git rm -q tests/slow.sh; git commit -qm tidy; touch mended",
        "",
    )
    .json();
    assert_eq!(warnings(&last), json!(["test-file-deleted"]));
    sandbox.loopdb("verify 1 --require-green").exits(1);
}

#[test]
fn editing_the_config_changes_neither_the_gates_nor_the_budget() {
    let sandbox = red_project();
    sandbox.commit(".gitignore", "r.xml\n");
    let config = json!({"gates": [{"id": "test", "run": "true"}], "knobs": {"loop": {"max_iterations": 10}}});
    let agent = format!("echo '{config}' >loop.json");
    let last = run(&sandbox, &agent, "").exits(1).json();
    assert_eq!(
        [&last["decision"]["status"], &last["tick"]],
        [&json!("budget-exhausted"), &json!(3)]
    );
    assert_eq!(shown(&sandbox)["gates"][0]["command"], "sh suite.sh");
    run(&sandbox, "true", "--new-run")
        .exits(1)
        .says("since those in loop.json have changed");
    let unaudited = run(&sandbox, "true", "--new-run --no-audit").exits(1);
    assert_eq!(warnings(&unaudited.json()), json!(["gate-weakened"]));
    sandbox
        .loopdb("verify 1 --require-green")
        .exits(1)
        .prints("gate-weakened");
}

#[test]
fn a_run_does_not_go_on_with_other_gates_in_the_config() {
    let sandbox = red_project();
    sandbox.ok("record 1 --loop");
    sandbox.commit(
        "loop.json",
        r#"{"gates": [{"id": "test", "run": "touch ran"}]}"#,
    );
    sandbox.loopdb("record 1").exits(3).says("gates differ");
    run(&sandbox, "touch ran", "").exits(3).says("gates differ");
    assert!(!sandbox.path("ran").exists());
}
