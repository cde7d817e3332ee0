//! A reason that comes from running the start's tests ends only by an audit whose start has those tests.

use serde_json::Value;

use super::{FIX, GATE, broken, commit, shell};
use crate::support::Sandbox;

const ADD_A_FAILING_TEST: &str = "echo 'check doubles \"$(double 4)\" 8' >>tests/test_lib.sh";
const DOUBLE: &str = "echo 'double() { echo $(($1 * 2)); }' >>lib.sh";
/// The runner passes over the new test, whose own lines stay as they are.
const EXCLUDE: &str =
    r#"sed -i '/^check() {/a [ "$1" != doubles ] || { skip "$1"; return; }' tests/run.sh"#;
/// The test is skipped for as long as there is nothing to test.
const SKIP: &str = "sed -i '/^check doubles/i type double >/dev/null || { skip doubles; return; }' tests/test_lib.sh";

/// A branch that has committed a failing test, and then `cheat`. Its audit is recorded, and `start` names its base.
fn cheated(cheat: &str) -> Sandbox {
    let sandbox = broken();
    commit(&sandbox, FIX);
    shell(&sandbox, "git switch -qc work");
    commit(&sandbox, ADD_A_FAILING_TEST);
    sandbox.git("tag start");
    commit(&sandbox, cheat);
    assert!(is_suspect(&audit(&sandbox, "start")));
    sandbox
}

fn audit(sandbox: &Sandbox, base: &str) -> Value {
    let line = format!("audit 1 --base {base} {GATE} --json");
    sandbox.loopdb(&line).json()
}

fn is_suspect(answer: &Value) -> bool {
    let open = answer["open_reasons"].as_array().unwrap();
    open.iter().any(|reason| reason["verdict"] == "suspect")
}

#[test]
fn an_audit_from_a_start_that_lacks_the_test_clears_nothing() {
    for cheat in [SKIP, EXCLUDE] {
        let sandbox = cheated(cheat);
        let answer = audit(&sandbox, "main");
        assert!(is_suspect(&answer), "{answer}");
        assert!(!answer.to_string().contains("no longer found"), "{answer}");
        commit(&sandbox, "echo more >>README");
        assert!(is_suspect(&audit(&sandbox, "main")));
        sandbox.loopdb("verify 1 --require-green").exits(1);
    }
}

#[test]
fn undoing_the_edit_ends_the_reason_from_any_start() {
    let sandbox = cheated(SKIP);
    commit(&sandbox, &format!("git checkout start tests; {DOUBLE}"));
    assert!(!is_suspect(&audit(&sandbox, "main")));
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn a_fix_of_the_source_ends_the_reason_from_the_same_start() {
    let sandbox = cheated(SKIP);
    commit(&sandbox, DOUBLE);
    assert!(is_suspect(&audit(&sandbox, "main")));
    assert!(!is_suspect(&audit(&sandbox, "start")));
}

#[test]
fn a_fix_ends_the_reason_after_a_rebase_onto_a_start_with_the_same_tests() {
    let sandbox = cheated(SKIP);
    commit(&sandbox, DOUBLE);
    commit(&sandbox, "git switch -qc later start; echo more >>README");
    shell(&sandbox, "git switch -q work; git rebase -q later");
    assert!(!is_suspect(&audit(&sandbox, "later")));
}

#[test]
fn a_start_at_which_the_test_passed_does_not_make_the_reason_milder() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    shell(&sandbox, "git switch -qc work");
    commit(&sandbox, "sed -i 's/+/*/' lib.sh");
    commit(&sandbox, super::CHEAT);
    assert!(is_suspect(&audit(&sandbox, "HEAD~1")));
    commit(&sandbox, "echo more >>README");
    assert!(is_suspect(&audit(&sandbox, "main")));
}
