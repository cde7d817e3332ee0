//! Tests the hook with tests that were failing before the turn, with tests that fail by chance, and with an agent that
//! says that it is blocked.

use super::*;

fn with_an_old_failure() -> Sandbox {
    let sandbox = with_named_tests();
    sandbox.commit("tests/database_test.sh", "test -e database\n");
    sandbox
}

#[test]
fn an_old_failure_sends_the_agent_back_once_on_a_branch_and_a_new_one_always() {
    let sandbox = with_an_old_failure();
    prompted_turn(&sandbox, "echo more >>README")
        .sends_back("already failing before")
        .sends_back("database");
    turn(&sandbox, "true").tells("nothing new fails");
    assert_eq!(
        each(&sandbox.json("show work")["audit"]["reasons"], "kind"),
        json!(["old-failures"])
    );

    prompted_turn(&sandbox, "echo more >>README").tells("nothing new fails");
    prompted_turn(&sandbox, "echo 0 >one").sends_back("Mend the other failures");
    turn(&sandbox, "true").sends_back("iteration 3 of 3");
    turn(&sandbox, "true").tells("no iteration is left");
    // A test that the agent broke does not count as an old failure in the next turn.
    prompted_turn(&sandbox, "echo more >>README").sends_back("Mend the other failures");

    prompt_after(&sandbox, "git checkout -q .; git switch -qc another");
    turn(&sandbox, "echo more >>README").sends_back("change nothing more and stop");
}

#[test]
fn beside_an_old_failure_no_message_says_that_the_gates_pass_or_that_others_fail() {
    let sandbox = with_an_old_failure();
    prompted_turn(&sandbox, "touch new").sends_back("already failing before");
    let outcome = "nothing new fails (1 test already did): 2 existing tests still pass";
    turn(&sandbox, "true").tells(outcome);
    sandbox.ok("accept work --all --by Ada --why known");
    prompted_turn(&sandbox, "touch newer").tells(outcome);
    prompted_turn(&sandbox, STUB).tells("this turn needs your review: nothing new fails");
    prompted_turn(&sandbox, "echo '{' >loop.json").sends_back("do not keep you here");
}

/// Like pytest, this runner runs no test if one test file does not load. Each `tests/NAME.needs` names a file without
/// which the test file NAME does not load.
const COLLECTING_RUNNER: &str = r#"errors=0
echo '============================= test session starts =============================='
echo '=========================== short test summary info ============================'
for needs in tests/*.needs; do
    [ -e "$(cat $needs)" ] || { echo "ERROR ${needs%.needs}.py"; errors=$((errors + 1)); }
done
[ $errors = 0 ] && echo '============================== 2 passed in 0.01s ===============================' && exit
echo "!!!!!!!!!!!!!!!!!!! Interrupted: $errors errors during collection !!!!!!!!!!!!!!!!!!!!"
echo "============================== $errors errors in 0.01s ==============================="
exit 2
"#;

#[test]
fn a_file_that_did_not_load_before_sends_the_agent_back_once_and_is_never_a_green() {
    let sandbox = with_named_tests();
    sandbox.write("tests/run.sh", COLLECTING_RUNNER);
    sandbox.script("echo $HOME/clock >tests/test_time.needs; echo one >tests/test_one.needs");
    commit_all(&sandbox);

    let as_before = "as before this work: tests/test_time.py (does not load)";
    prompted_turn(&sandbox, STUB).sends_back("change nothing more and stop");
    turn(&sandbox, "true").tells(as_before);
    prompted_turn(&sandbox, "echo more >>README").tells(as_before);
    commit_all(&sandbox);
    sandbox.loopdb("verify work --require-green").exits(1);

    prompted_turn(&sandbox, "rm one").sends_back("Mend the other failures");
    turn(&sandbox, "git checkout -q one; touch new").tells(as_before);

    // Once the gate can run, it judges the work of all those turns.
    prompt_after(&sandbox, "touch ../clock");
    turn(&sandbox, "touch newer").tells("unfinished");
}

#[test]
fn an_agent_that_works_on_an_old_failure_goes_on_as_usual() {
    let sandbox = with_an_old_failure();
    prompted_turn(&sandbox, "touch data").sends_back("already failing before");
    turn(&sandbox, "touch base").sends_back("iteration 3 of 3");
    turn(&sandbox, "touch database").tells(SOUND);
}

#[test]
fn a_test_that_fails_once_is_run_again_and_sends_nobody_back() {
    let sandbox = with_named_tests();
    sandbox.commit(
        "tests/moody_test.sh",
        "! rm \"$HOME/bad-mood\" 2>/dev/null\n",
    );
    prompted_turn(&sandbox, "touch ../bad-mood new")
        .tells(SOUND)
        .tells("moody failed once");
}

fn stop_saying(sandbox: &Sandbox, message: &str) -> Reply {
    let event =
        json!({"hook_event_name": "Stop", "session_id": "a", "last_assistant_message": message});
    send(sandbox, "", event)
}

#[test]
fn a_blocked_agent_is_let_go_and_its_work_is_carried() {
    for work in ["echo 41 >answer", CHEAT] {
        let sandbox = in_session();
        prompt_after(&sandbox, "true");
        sandbox.script(work);
        let reply = stop_saying(&sandbox, "Done.").sends_back("`BLOCKED: the reason`");
        stop_saying(&sandbox, "I tried.\n\nBLOCKED: 42 is wrong").tells("\"42 is wrong\"");
        sandbox.loopdb("history main").prints("42 is wrong");
        sandbox.loopdb("verify main --require-green").exits(1);

        prompt_after(&sandbox, "true");
        sandbox.script("echo more >>README");
        stop_saying(&sandbox, reply.0["reason"].as_str().unwrap()).sends_back("iteration 2 of 3");
    }
}
