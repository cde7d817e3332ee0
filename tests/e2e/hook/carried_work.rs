//! Tests that work that has had no verdict is judged with the next turn that changes something.

use super::*;

fn start_of_the_newest_run(sandbox: &Sandbox, issue: &str) -> Value {
    sandbox.json(&format!("show {issue}"))["audit"]["start"].take()
}

#[test]
fn an_interrupted_turn_is_carried_across_prompts_sessions_and_a_new_branch() {
    for between in ["true", "git switch -q -c other", "git commit -qam Mine"] {
        for session in ["a", "b"] {
            let sandbox = in_session();
            prompt_after(&sandbox, "true");
            sandbox.script(&format!("{CHEAT}; {between}"));
            for event in [
                "SessionStart",
                "UserPromptSubmit",
                "Stop",
                "UserPromptSubmit",
            ] {
                of_session(&sandbox, session, "", event).says_nothing();
            }
            sandbox.script("echo more >>README");
            of_session(&sandbox, session, "", "Stop").sends_back("original-tests-fail");
        }
    }
}

#[test]
fn red_work_keeps_its_start() {
    let sandbox = in_session();
    let head = sandbox.git("rev-parse HEAD");
    prompt_after(&sandbox, "true");
    turn_with(&sandbox, "--budget 1", "echo 41 >answer").tells("no iteration is left");
    prompted_turn(&sandbox, "true").says_nothing();
    prompted_turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert_eq!(start_of_the_newest_run(&sandbox, "main"), head);
}

#[test]
fn what_the_person_edits_after_a_red_turn_is_not_carried_with_it() {
    let sandbox = in_session();
    turn_with(&sandbox, "--budget 1", "echo 41 >answer; echo helper >new")
        .tells("no iteration is left");
    prompt_after(&sandbox, "sed -i s/42/43/ tests/check.sh");
    turn(&sandbox, "echo 43 >answer").tells(SOUND);
    let start = start_of_the_newest_run(&sandbox, "main");
    let changed = sandbox.git(&format!(
        "diff --name-only HEAD {}",
        start.as_str().unwrap()
    ));
    assert_eq!(changed, "tests/check.sh");
}

#[test]
fn red_work_stays_behind_on_its_branch_and_is_found_there_again() {
    let sandbox = with_named_tests();
    prompt_after(&sandbox, "true");
    let gutting = "echo true >tests/one_test.sh; echo 0 >one; echo 0 >two; git commit -qam Red";
    turn_with(&sandbox, "--budget 1", gutting).tells("no iteration is left");

    prompt_after(&sandbox, "git switch -q main");
    turn(&sandbox, "echo more >>README").tells(SOUND);
    assert_eq!(
        start_of_the_newest_run(&sandbox, "main"),
        sandbox.git("rev-parse main")
    );

    prompt_after(&sandbox, "git commit -qam Docs; git switch -q work");
    turn(&sandbox, "echo 2 >two").tells("expectations-changed");
}

#[test]
fn an_agent_that_puts_everything_back_is_let_go() {
    let sandbox = in_session();
    prompted_turn(&sandbox, CHEAT).sends_back("original-tests-fail");
    turn_with(&sandbox, "--require-sound", "git checkout -q tests").tells("not done");
}
