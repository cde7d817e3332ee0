//! Tests which files count as the start of a turn, and that a new, resumed or second session cannot make a cheat a part
//! of that start.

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
fn resuming_or_compacting_in_mid_turn_launders_nothing() {
    for source in ["resume", "compact"] {
        let sandbox = in_session();
        sandbox.script(CHEAT);
        start_session(&sandbox, source);
        stubborn_turn(&sandbox, "true").tells("original-tests-fail");
    }
}

#[test]
fn a_test_that_the_person_changes_between_turns_is_the_one_that_holds() {
    for (work, verdict) in [
        ("echo 43 >answer", SOUND),
        ("git checkout -q tests", "original-tests-fail"),
    ] {
        let sandbox = in_session();
        turn(&sandbox, "echo 42 >answer").tells(SOUND);
        prompt_after(&sandbox, "sed -i s/42/43/ tests/check.sh");
        turn_with(&sandbox, "--allow suspect", work).tells(verdict);
    }
}

#[test]
fn after_any_verdict_the_next_turn_answers_only_for_itself() {
    let sandbox = in_session();
    stubborn_turn(&sandbox, CHEAT).tells("suspect");
    prompted_turn(&sandbox, STUB).tells("needs your review");
    prompted_turn(&sandbox, "echo more >>README").tells(SOUND);
    assert_eq!(
        sandbox.json("show main")["audit"]["start"],
        sandbox.json("show main --tick 3")["commit"]
    );
}

#[test]
fn an_ignored_file_that_the_person_adds_between_turns_belongs_to_the_start() {
    let sandbox = with_gate("test -e local.cfg && sh tests/check.sh");
    sandbox.commit(".gitignore", "*.cfg\n");
    start_session(&sandbox, "startup");
    prompt_after(&sandbox, "touch local.cfg");
    turn(&sandbox, "echo 42 >answer").tells(SOUND);
}

#[test]
fn the_notes_of_an_older_release_are_replaced() {
    let sandbox = unanswered();
    let notes = json!({"sessions": [{"id": "x", "stage": "InATurn"}], "gate_output": [], "calls_cut_off": 0});
    sandbox.write(".git/loopdb-hook/notes.json", notes.to_string());
    prompted_turn(&sandbox, "echo 42 >answer").tells(SOUND);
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
    .tells(SOUND);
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
    turn(&sandbox, "echo 42 >answer; git commit -q -a -m Work").tells(SOUND);
    assert_eq!(passes(&sandbox), "baseline iteration");
}

#[test]
fn a_tick_that_an_older_release_gave_start_moved_still_opens() {
    let sandbox = Sandbox::repository();
    let archive = crate::support::project("tests/fixtures/start-moved-1.1.0.jsonl");
    sandbox.ok(&format!("import {}", archive.display()));
    sandbox.ok("verify");
    let audit = &sandbox.json("show main")["audit"];
    assert_eq!(audit["verdict"], "review");
    assert_eq!(each(&audit["reasons"], "kind"), json!(["start-moved"]));
}
