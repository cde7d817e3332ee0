//! Tests the files that stay out of the hook's snapshots, such as huge or secret ones, and `hook --allow suspect`.

use serde_json::json;

use super::*;

const MAKE_A_HUGE_FILE: &str = "dd if=/dev/urandom of=dump.bin bs=1048576 count=5 2>/dev/null";

#[test]
fn a_huge_untracked_file_is_never_copied_and_is_named_once() {
    let sandbox = unanswered();
    sandbox.script(MAKE_A_HUGE_FILE);
    start_session(&sandbox, "startup");
    prompt_after(&sandbox, "echo more >>dump.bin");
    turn(&sandbox, "echo 41 >answer")
        .sends_back("the answer is 41")
        .mentions("dump.bin");
    let reply = committing_turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert!(!reply.0.to_string().contains("dump.bin"), "{reply:?}");

    let kibibytes: u32 = sandbox
        .script("du -sk .git/objects | cut -f1")
        .parse()
        .unwrap();
    assert!(kibibytes < 1024, "{kibibytes}");
    assert_eq!(sandbox.git("status --short"), "?? dump.bin");
}

#[test]
fn a_huge_file_that_is_added_to_git_is_work() {
    let sandbox = in_session();
    turn(&sandbox, &format!("{MAKE_A_HUGE_FILE}; git add dump.bin")).sends_back("failed");
    assert_eq!(changed_at(&sandbox, 1), json!(["dump.bin"]));
}

#[test]
fn a_turn_that_only_writes_a_secret_file_names_it() {
    let sandbox = in_session();
    turn(&sandbox, "echo A=b >.env").tells("left out of the work: .env");
    turn(&sandbox, "echo A=c >.env").says_nothing();
}

#[test]
fn a_file_that_cannot_be_read_does_not_turn_the_gates_off() {
    // Root can read a file whatever its mode, so the warning is expected only if the test cannot read it either.
    let sandbox = in_session();
    sandbox.script("echo 1 >container.pid; chmod 0 container.pid");
    let is_readable = std::fs::read(sandbox.path("container.pid")).is_ok();
    let reply = turn(&sandbox, "echo 41 >answer").sends_back("the answer is 41");
    assert_eq!(
        reply.0["systemMessage"]
            .to_string()
            .contains("container.pid"),
        !is_readable
    );
}

#[test]
fn allowing_a_suspect_green_lets_the_agent_stop_at_once() {
    turn_with(&in_session(), "--allow suspect", CHEAT).tells("original-tests-fail");
}

#[test]
fn what_was_untracked_at_the_first_prompt_is_not_recorded_as_the_turns_work() {
    let sandbox = unanswered();
    prompt_after(&sandbox, "echo mine >plans.txt");
    turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert_eq!(changed_at(&sandbox, 1), json!(["answer"]));
}
