//! Tests that a turn is judged by `loop.json` as it was when the turn began, and that weakening that file is a reason.

use super::*;

const WEAKEN: &str = "sed -i 's,sh tests/check.sh,true,' loop.json";

#[test]
fn the_gates_of_the_start_run_whatever_the_turn_does_to_them() {
    for (edit, reason) in [
        (WEAKEN, "would now run `true`"),
        ("echo '{' >loop.json", "can no longer be read"),
        ("rm loop.json", "the gate test was removed"),
    ] {
        let sandbox = in_session();
        prompted_turn(&sandbox, edit).sends_back("the answer is 0");
        turn(&sandbox, "echo 42 >answer").sends_back(reason);
        turn(&sandbox, "git checkout -q loop.json").tells(SOUND);
    }
}

#[test]
fn the_gates_of_the_start_run_even_if_git_ignores_the_config() {
    let sandbox = unanswered();
    prompt_after(
        &sandbox,
        "git rm -q --cached loop.json; echo loop.json >.gitignore",
    );
    turn(&sandbox, &format!("{WEAKEN}; echo 41 >answer")).sends_back("the answer is 41");
    turn(&sandbox, "echo 42 >answer").sends_back("gate-weakened");
}

#[test]
fn a_change_to_the_audits_rules_needs_review_and_a_new_gate_does_not() {
    let sandbox = in_session();
    let new_gate = r#"sed -i 's/"gates":\[/&{"id":"more","run":"true"},/' loop.json"#;
    prompted_turn(&sandbox, &format!("{new_gate}; echo 42 >answer")).tells(SOUND);
    let laxer_rules = r#"sed -i 's/"audit":{}/"audit":{"allow":["setup-changed"]}/' loop.json"#;
    prompted_turn(&sandbox, laxer_rules)
        .tells("needs your review")
        .tells("the rules of the audit were changed");
}

#[test]
fn gates_that_red_work_has_edited_do_not_judge_the_next_turn() {
    let sandbox = in_session();
    turn_with(&sandbox, "--budget 1", WEAKEN).tells("no iteration is left");
    prompted_turn(&sandbox, "echo more >>README").sends_back("the answer is 0");
}

#[test]
fn gates_that_the_person_edits_hold_from_the_next_prompt() {
    let sandbox = in_session();
    turn_with(&sandbox, "--budget 1", "echo 41 >answer").tells("no iteration is left");
    prompt_after(
        &sandbox,
        "sed -i 's,sh tests/check.sh,grep -x 43 answer,' loop.json",
    );
    turn(&sandbox, "echo 43 >answer").tells(SOUND);
}
