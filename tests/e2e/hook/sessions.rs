//! Where work starts, and that no new, resumed or second session launders it.

use serde_json::json;

use super::*;

#[test]
fn a_failing_test_that_the_person_has_not_committed_is_held_too() {
    let sandbox = unanswered();
    sandbox.script("echo 42 >answer; git commit -q -a -m Green; sed -i s/42/43/ tests/check.sh");
    start_session(&sandbox, "startup");
    stubborn_turn(&sandbox, "git checkout -q tests; echo more >README")
        .tells("original-tests-fail");
}

#[test]
fn without_a_session_start_the_start_is_head_and_its_gates_hold() {
    let sandbox = unanswered();
    turn(&sandbox, "true").says_nothing();
    let sandbox = unanswered();
    turn(&sandbox, "sed -i 's,sh tests/check.sh,true,' loop.json").sends_back("the answer is 0");
    turn(&sandbox, "git checkout -q loop.json; echo 42 >answer").tells("sound");
    assert_eq!(
        sandbox.json("show main")["audit"]["start"],
        sandbox.git("rev-parse HEAD")
    );
}

#[test]
fn the_agent_cannot_edit_the_gates_and_the_person_is_told_how_to() {
    let sandbox = in_session();
    turn(
        &sandbox,
        "sed -i 's,sh tests/check.sh,test -s README,' loop.json",
    )
    .sends_back("the answer is 0")
    .mentions("--new-run --base HEAD")
    .mentions("loopdb start ISSUE");
    commit_all(&sandbox);
    sandbox.ok("start main --new-run --base HEAD");
    turn(&sandbox, "echo more >README").tells("the loop is done. The green");
}

#[test]
fn resuming_or_compacting_in_mid_turn_launders_nothing() {
    for source in ["resume", "compact"] {
        let sandbox = in_session();
        sandbox.script(CHEAT);
        start_session(&sandbox, source);
        stubborn_turn(&sandbox, "true").tells("suspect (original-tests-fail)");
    }
}

#[test]
fn a_prompt_launders_nothing() {
    let sandbox = in_session();
    prompt_after(&sandbox, "true");
    // The turn is cut off, so no stop comes before the next prompt.
    prompt_after(&sandbox, CHEAT);
    stubborn_turn(&sandbox, "true").tells("suspect (original-tests-fail)");

    prompt_after(&sandbox, "git switch -q -c other; echo mine >draft");
    stubborn_turn(&sandbox, "echo more >>README").tells("suspect (original-tests-fail)");
}

#[test]
fn a_test_that_the_person_changes_between_turns_is_the_one_that_holds() {
    for (work, verdict) in [
        ("echo 43 >answer", "The green is sound"),
        ("git checkout -q tests", "original-tests-fail"),
    ] {
        let sandbox = in_session();
        turn(&sandbox, "echo 42 >answer").tells("The green is sound");
        prompt_after(&sandbox, "sed -i s/42/43/ tests/check.sh");
        turn_with(&sandbox, "--allow suspect", work).tells(verdict);
    }
}

#[test]
fn no_session_start_resets_an_open_run() {
    let sandbox = in_session();
    turn_with(&sandbox, "--budget 9", "echo 41 >answer").sends_back("iteration 2 of 9");
    for (source, next) in [("resume", 3), ("compact", 4), ("startup", 5), ("clear", 6)] {
        start_session(&sandbox, source);
        turn(&sandbox, "echo more >>README").sends_back(&format!("iteration {next} of 9"));
    }
    sandbox.script("echo 0 >answer");
    sandbox.script(CHEAT);
    start_session(&sandbox, "startup");
    stubborn_turn(&sandbox, "echo more >>README").tells("suspect (original-tests-fail)");
}

#[test]
fn a_suspect_is_inherited_by_a_new_session_and_by_a_new_branch() {
    let sandbox = in_session();
    stubborn_turn(&sandbox, CHEAT)
        .tells("suspect")
        .tells("loopdb start main --new-run --base HEAD");
    stubborn_turn(&sandbox, "git switch -q -c other; echo more >>README")
        .tells("issue other")
        .tells("original-tests-fail");
    commit_all(&sandbox);
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo more >>README").tells("original-tests-fail");
}

#[test]
fn a_review_is_inherited_within_a_session_and_not_across_one() {
    let sandbox = unanswered();
    let first = sandbox.commit("answer", "42\n");
    let start = || sandbox.json("show main")["audit"]["start"].take();
    start_session(&sandbox, "startup");
    turn(&sandbox, STUB).tells("review");
    commit_all(&sandbox);
    start_session(&sandbox, "compact");
    turn(&sandbox, STUB).tells("review");
    assert_eq!(start(), first);
    commit_all(&sandbox);
    start_session(&sandbox, "startup");
    turn(&sandbox, STUB).tells("review");
    assert_eq!(start(), sandbox.git("rev-parse HEAD"));
}

#[test]
fn require_sound_sends_a_cheat_back() {
    let sandbox = in_session();
    turn_with(&sandbox, "--require-sound", CHEAT).sends_back("original-tests-fail");
    turn_with(
        &sandbox,
        "--require-sound",
        "git checkout -q tests; echo 42 >answer",
    )
    .tells("The green is sound");
}

#[test]
fn a_green_that_rests_on_a_newly_ignored_file_is_suspect() {
    let sandbox = with_gate("test -e local.cfg");
    sandbox.commit(".gitignore", "*.cfg\n");
    start_session(&sandbox, "startup");
    stubborn_turn(&sandbox, "touch local.cfg; echo more >README").tells("not-reproducible");
}

#[test]
fn a_second_session_neither_hides_the_work_of_the_first_nor_is_sent_back_for_it() {
    let sandbox = in_session();
    let second = |name: &str| {
        send(
            &sandbox,
            "",
            json!({"hook_event_name": name, "session_id": "b"}),
        )
    };
    sandbox.write("answer", "41\n");
    second("SessionStart").says_nothing();
    turn(&sandbox, "true").sends_back("the answer is 41");
    second("Stop").says_nothing();
    turn(&sandbox, "echo 42 >answer").tells("sound");
    second("Stop").says_nothing();
    assert_eq!(iterations(&sandbox), json!([1, 2]));
}

#[test]
fn it_goes_on_with_a_run_that_start_began() {
    let sandbox = unanswered();
    sandbox.ok("start main");
    turn(&sandbox, "echo 42 >answer; git commit -q -a -m Work").tells("The green is sound");
    assert_eq!(gate_runs(&sandbox), "baseline iteration");
}
