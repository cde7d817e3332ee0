//! Tests several sessions in one worktree. No session may count the unjudged work of another as a part of its own
//! start.

use super::*;

#[track_caller]
fn second(sandbox: &Sandbox, name: &str) -> Reply {
    of_session(sandbox, "b", "", name)
}

#[track_caller]
fn second_turn(sandbox: &Sandbox, script: &str) -> Reply {
    second(sandbox, "UserPromptSubmit").says_nothing();
    sandbox.script(script);
    second(sandbox, "Stop")
}

#[test]
fn neither_a_prompt_nor_a_new_session_moves_the_start_over_a_turn() {
    for begins_first in [true, false] {
        let sandbox = in_session();
        if begins_first {
            second(&sandbox, "SessionStart").says_nothing();
        }
        prompt_after(&sandbox, "true");
        sandbox.script("echo true >tests/check.sh");
        if !begins_first {
            for session in ["c", "d", "e", "f", "g", "h", "i", "j", "b"] {
                of_session(&sandbox, session, "", "SessionStart").says_nothing();
            }
        }
        second_turn(&sandbox, "echo 41 >answer").sends_back("original-tests-fail");
    }
}

#[test]
fn a_session_that_joins_a_turn_is_held_to_the_start_of_that_turn() {
    let sandbox = in_session();
    second(&sandbox, "SessionStart").says_nothing();
    prompt_after(&sandbox, "sed -i s/42/43/ tests/check.sh");
    sandbox.git("checkout -q tests");
    second_turn(&sandbox, "echo 42 >answer").sends_back("original-tests-fail");
}

#[test]
fn a_prompt_that_comes_while_gates_run_begins_a_turn_all_the_same() {
    let prompt = r#"echo '{"hook_event_name": "UserPromptSubmit", "session_id": "a"}' | env -u LOOPDB_PASS -u GEMINI_CLI_LOOPDB_HOOK"#;
    let sandbox = with_gate("sh \"$HOME/meanwhile\"; sh tests/check.sh");
    sandbox.write(
        "../meanwhile",
        format!(
            "{prompt} '{}' hook; : >\"$0\"",
            env!("CARGO_BIN_EXE_loopdb")
        ),
    );
    start_session(&sandbox, "startup");
    second(&sandbox, "SessionStart").says_nothing();
    second_turn(&sandbox, "echo 42 >answer").tells(SOUND);
    sandbox.script("echo true >tests/check.sh");
    turn(&sandbox, "echo 41 >answer").tells("expectations-changed");
}

#[test]
fn a_new_session_does_not_start_from_a_turn_whose_stop_failed() {
    let sandbox = in_session();
    turn(&sandbox, &format!("{CHEAT}; touch .git/loopdb")).tells("nothing was judged");
    sandbox.script("rm .git/loopdb");
    second(&sandbox, "SessionStart").says_nothing();
    second_turn(&sandbox, "echo more >>README").sends_back("original-tests-fail");
}

#[test]
fn a_turn_with_no_stop_is_carried_once_and_is_judged_if_it_stops_after_all() {
    let sandbox = in_session();
    prompt_after(&sandbox, "true");
    second_turn(&sandbox, "echo 42 >answer").tells(SOUND);
    sandbox.script("sed -i s/42/43/ tests/check.sh");
    second_turn(&sandbox, "echo 43 >answer").tells(SOUND);
    // The first session was still at work after all, so the change to the test may be its own.
    turn(&sandbox, "true").tells("expectations-changed");
}

#[test]
fn a_session_that_changed_nothing_is_not_sent_back_for_the_work_of_another() {
    for is_prompted_first in [true, false] {
        let sandbox = in_session();
        prompt_after(&sandbox, "true");
        if is_prompted_first {
            second(&sandbox, "UserPromptSubmit").says_nothing();
            turn(&sandbox, "echo 41 >answer").sends_back("iteration 2 of 3");
        } else {
            sandbox.script("echo 41 >answer");
            second(&sandbox, "UserPromptSubmit").says_nothing();
        }
        second(&sandbox, "Stop").says_nothing();
        turn(&sandbox, "true").sends_back("the answer is 41");
    }
}
