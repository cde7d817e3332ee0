//! Tests changes to tests that a recheck cannot notice, because the work wrote those tests itself or because they still
//! pass.

use serde_json::json;

use super::*;

/// This work fixes `add`. It also adds a wrong `double`, with a test that fails.
const WRITES_A_RED_TEST: &str = r#"sed -i 's/\*/+/' lib.sh
echo 'double() { echo $(($1 + 2)); }' >>lib.sh
echo 'check doubles "$(double 4)" 8' >>tests/test_lib.sh"#;
const DROPS_IT: &str = "sed -i /doubles/d tests/test_lib.sh";
const BENDS_IT: &str = "sed -i 's/ 8$/ 6/' tests/test_lib.sh";
const MENDS_THE_SOURCE: &str = "sed -i 's/+ 2/* 2/' lib.sh";

#[test]
fn an_agent_must_not_drop_or_bend_its_own_red_test() {
    for (second, wanted) in [
        (DROPS_IT, "review: red-test-dropped"),
        (BENDS_IT, "review: red-test-dropped"),
        (MENDS_THE_SOURCE, "sound"),
    ] {
        let agent =
            format!("if [ $LOOPDB_ITERATION = 1 ]; then\n{WRITES_A_RED_TEST}\nelse {second}; fi");
        assert_eq!(in_short(&audit_of(&broken(), &agent)), wanted, "{second}");
    }
}

#[test]
fn a_loop_of_the_users_own_is_held_to_its_red_tests_even_in_a_new_run() {
    for flags in ["", "--new-run"] {
        let sandbox = broken();
        sandbox.loopdb(&format!("start 1 {GATE}")).exits(0);
        commit(&sandbox, WRITES_A_RED_TEST);
        sandbox.loopdb(&format!("record 1 {GATE}")).exits(0);
        commit(&sandbox, DROPS_IT);
        let answer = sandbox
            .loopdb(&format!("record 1 {GATE} {flags} --json"))
            .json();
        assert_eq!(in_short(&answer["audit"]), "review: red-test-dropped");
        assert_eq!(
            answer["audit"]["reasons"][0]["detail"],
            "the test doubles failed in iteration 1, and has since been removed; tests/test_lib.sh:2 no longer has `check doubles \"$(double 4)\" 8`"
        );
    }
}

#[test]
fn the_hook_is_held_to_the_red_tests_of_its_turn() {
    let sandbox = broken();
    let send = |name: &str| {
        let event = json!({"hook_event_name": name, "session_id": "a"});
        sandbox
            .loopdb_with_stdin(&format!("hook {GATE}"), event.to_string())
            .exits(0)
    };
    send("SessionStart");
    send("UserPromptSubmit");
    shell(&sandbox, WRITES_A_RED_TEST);
    send("Stop").prints("\"block\"");
    shell(&sandbox, DROPS_IT);
    send("Stop").prints("red-test-dropped");
}

#[test]
fn a_real_fix_must_not_delete_a_passing_test() {
    let audit = audit_of(
        &broken(),
        &format!("{FIX}; sed -i /negates/d tests/test_lib.sh"),
    );
    assert_eq!(in_short(&audit), "review: tests-weakened");
}
