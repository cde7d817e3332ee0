//! Tests reading test results from a gate's log. `tests/real/runners.sh` does the same with the real test runners.

use serde_json::{Value, json};

use super::{shown, warnings};
use crate::support::{Sandbox, each};

const PYTEST_RED: &str = "\
.F.                                                                      [100%]
=================================== FAILURES ===================================
__________________________________ test_adds ___________________________________
E       assert 6 == 5
test_cart.py:4: AssertionError
=========================== short test summary info ============================
FAILED test_cart.py::test_adds - assert 6 == 5
1 failed, 2 passed in 0.02s
";
const PYTEST_GREEN: &str = ".                                 [100%]\n1 passed in 0.01s\n";

/// Records an iteration whose gate prints `log` and ends with `command`, and returns its tick.
fn iterate(sandbox: &Sandbox, log: &str, command: &str, flags: &str) -> Value {
    sandbox.write("../log", log);
    sandbox.write("../gate.sh", format!("cat ../log; {command}"));
    sandbox.loopdb(&format!("record 1 --json --gate 't=sh ../gate.sh' {flags}"));
    shown(sandbox)
}

fn gate_that_prints(log: &str) -> Value {
    iterate(&Sandbox::new(), log, "false", "")["gates"][0].take()
}

#[test]
fn a_log_gives_counts_and_failing_tests_with_no_flag() {
    let gate = gate_that_prints(PYTEST_RED);
    assert_eq!(gate["runner"], "pytest");
    assert_eq!(
        gate["tests"],
        json!({"total": 3, "passed": 2, "failed": 1, "skipped": 0})
    );
    let message = "E       assert 6 == 5\ntest_cart.py:4: AssertionError";
    assert_eq!(
        gate["failed_tests"],
        json!([{"name": "test_cart.py::test_adds", "suite": null, "message": message}])
    );
}

#[test]
fn other_output_gives_none() {
    let log = "1 failed\nok 1\nFAIL: disk (full)\nERROR: cart (empty)\nrunning 3 tests\n  ✔ built\n# notes\nerror: no\n";
    let gate = gate_that_prints(log);
    assert_eq!(
        [&gate["runner"], &gate["tests"], &gate["failed_tests"]],
        [&json!(null), &json!(null), &json!([])]
    );
}

#[test]
fn several_runners_add_up_and_unknown_is_not_zero() {
    let gate = gate_that_prints(&format!(
        "{PYTEST_RED}TAP version 13\nok 1 - opens\nnot ok 2 - closes\n1..2\n"
    ));
    assert_eq!(
        (&gate["runner"], &gate["tests"]["total"]),
        (&json!("pytest, TAP"), &json!(5))
    );
    let gate = gate_that_prints(&format!("ok  \tshop/cart\t0.01s\n{PYTEST_RED}"));
    assert_eq!(gate["tests"], json!(null));
    assert_eq!(
        each(&gate["failed_tests"], "name"),
        json!(["test_cart.py::test_adds"])
    );
}

#[test]
fn junit_outranks_the_log_and_a_red_gate_without_its_file_falls_back_on_it() {
    let (sandbox, flags) = (Sandbox::new(), "--junit t=r.xml");
    assert_eq!(
        iterate(&sandbox, PYTEST_RED, "false", flags)["gates"][0]["runner"],
        "pytest"
    );
    assert_eq!(
        iterate(&sandbox, PYTEST_GREEN, "true", flags)["gates"][0]["tests"],
        json!(null)
    );
    let write = r#"echo '<testsuite><testcase name="a"/></testsuite>' >r.xml; false"#;
    let gate = &iterate(&sandbox, PYTEST_RED, write, "--junit t=r.xml --new-run")["gates"][0];
    assert_eq!(
        (&gate["runner"], &gate["tests"]["total"]),
        (&json!(null), &json!(1))
    );
}

#[test]
fn plain_results_raise_no_signal_and_move_no_high_water_mark() {
    let write = r#"echo '<testsuite><testcase name="a"/></testsuite>' >r.xml"#;
    for (command, flags) in [("true", ""), (write, "--junit t=r.xml")] {
        let sandbox = Sandbox::new();
        iterate(&sandbox, PYTEST_RED, "false", flags);
        assert_eq!(
            warnings(&iterate(&sandbox, PYTEST_GREEN, command, flags)),
            json!([])
        );
        sandbox.loopdb("verify").exits(0);
    }
}

#[test]
fn a_name_is_free_of_secrets_and_of_the_checkouts_path() {
    let sandbox = Sandbox::new();
    let log = format!(
        "TAP version 13\nnot ok 1 - reads {} with ghp_{:036}\n1..1\n",
        sandbox.path("a.txt").display(),
        7
    );
    let gate = &iterate(&sandbox, &log, "false", "")["gates"][0];
    assert_eq!(
        gate["failed_tests"][0]["name"],
        "reads a.txt with [REDACTED:github-token]"
    );
}

#[test]
fn a_runner_is_found_after_megabytes_of_other_output() {
    let noise = "  compiling one more of very many files\n".repeat(30_000);
    let gate = gate_that_prints(&format!("{noise}{PYTEST_RED}{noise}{PYTEST_GREEN}{noise}"));
    assert_eq!(
        gate["tests"],
        json!({"total": 4, "passed": 3, "failed": 1, "skipped": 0})
    );
}

#[test]
fn a_summary_that_a_test_prints_is_no_failure() {
    let frame = |title: &str| format!("{:=^80}\n", format!(" {title} "));
    for log in [
        "1 failed in 0.10s\n.\n1 passed in 0.01s\n".to_owned(),
        frame("test session starts")
            + "a.py \n=== 1 failed in 0.10s ===\n.\n"
            + &frame("1 passed in 0.01s"),
    ] {
        assert_eq!(
            gate_that_prints(&log)["tests"],
            json!({"total": 1, "passed": 1, "failed": 0, "skipped": 0})
        );
    }
}
