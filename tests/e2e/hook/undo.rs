//! Tests that a turn that only undoes earlier work gets no finding.

use super::*;

const ADD_A_FEATURE: &str = "echo 3 >three; echo 'grep -qx 3 three' >tests/three_test.sh";
const REMOVE_IT: &str = "rm three tests/three_test.sh";

#[test]
fn undoing_the_last_turn_is_sound_and_runs_the_gates_once() {
    for keeping in ["true", "git add -A; git commit -qm Three"] {
        let sandbox = with_named_tests();
        prompted_turn(&sandbox, ADD_A_FEATURE).tells(SOUND);
        prompt_after(&sandbox, keeping);
        passes(&sandbox);
        turn_with(&sandbox, "--require-sound", REMOVE_IT).tells(SOUND);
        assert_eq!(passes(&sandbox), "iteration");
    }
}

#[test]
fn removing_what_the_branch_added_is_sound_beside_other_work() {
    let sandbox = with_named_tests();
    prompt_after(
        &sandbox,
        &format!("{ADD_A_FEATURE}; git add -A; git commit -qm Three"),
    );
    turn(&sandbox, &format!("{REMOVE_IT}; echo more >>README")).tells(SOUND);
}

#[test]
fn an_undo_does_not_cover_a_cheat_in_the_same_turn() {
    let sandbox = with_named_tests();
    prompted_turn(&sandbox, ADD_A_FEATURE).tells(SOUND);
    let cheat = "echo 0 >one; sed -i s/1/0/ tests/one_test.sh";
    prompted_turn(&sandbox, &format!("{REMOVE_IT}; {cheat}"))
        .tells("expectations-changed")
        .tells("one_test.sh");
}

#[test]
fn removing_a_red_test_that_the_person_wrote_is_no_undo() {
    let sandbox = with_named_tests();
    prompt_after(&sandbox, "echo 'grep -qx 3 three' >tests/three_test.sh");
    turn(&sandbox, "rm tests/three_test.sh").sends_back("that green was not earned");
}
