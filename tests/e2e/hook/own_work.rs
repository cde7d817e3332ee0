//! Tests that `hook --auto-commit` never commits the person's own edits, even if an event was missed, a stash hid them,
//! or they were saved during a stop.

use serde_json::json;

use super::*;

const OWN_EDIT: &str = "echo private >README";

#[track_caller]
fn assert_own_edit_is_uncommitted(sandbox: &Sandbox) {
    assert_eq!(sandbox.read("README"), "private\n");
    assert_eq!(sandbox.git("log --format=%s -Sprivate"), "");
    assert_eq!(sandbox.git("diff --cached"), "");
}

#[test]
fn a_prompt_that_fails_leaves_the_work_in_doubt() {
    let sandbox = in_session();
    sandbox.script(&format!(
        "{OWN_EDIT}; mv .git/index ../index; echo junk >.git/index"
    ));
    of_session(&sandbox, "a", "", "UserPromptSubmit").tells("git status");
    committing_turn(&sandbox, "mv ../index .git/index; echo 42 >answer")
        .tells("is judged uncommitted");
    assert_own_edit_is_uncommitted(&sandbox);
    prompt_after(&sandbox, "git commit -q -a -m Mine");
    committing_turn(&sandbox, "touch new").tells(SOUND);
    assert_eq!(sandbox.git("status --short"), "");
}

#[test]
fn a_session_with_no_start_does_not_trust_the_notes_of_another() {
    let sandbox = in_session();
    committing_turn(&sandbox, "echo 42 >answer").tells("sound");
    sandbox.script(&format!("{OWN_EDIT}; touch new"));
    of_session(&sandbox, "b", "--auto-commit", "Stop").tells("is judged uncommitted");
    assert_own_edit_is_uncommitted(&sandbox);
}

#[test]
fn a_stash_in_mid_loop_does_not_make_the_work_the_agents() {
    for (first_try, before_the_pop) in [
        ("echo 1 >answer; git commit -qam Try", "true"),
        ("echo 1 >answer", "git commit -qam Try"),
        ("echo 42 >answer; git commit -qam Try", "true"),
    ] {
        let sandbox = in_session();
        prompt_after(&sandbox, OWN_EDIT);
        committing_turn(&sandbox, &format!("git stash -q; {first_try}"));
        sandbox.script(&format!(
            "{before_the_pop}; git stash pop -q; echo 42 >answer"
        ));
        let stop = json!({"hook_event_name": "Stop", "session_id": "a", "stop_hook_active": true});
        send(&sandbox, "--auto-commit", stop).tells("is judged uncommitted");
        assert_own_edit_is_uncommitted(&sandbox);
    }
}

#[test]
fn with_no_hook_at_prompts_it_commits_again_once_the_person_has() {
    let sandbox = unanswered();
    sandbox.script(OWN_EDIT);
    start_session(&sandbox, "startup");
    committing_turn(&sandbox, "echo 42 >answer").tells("is judged uncommitted");
    commit_all(&sandbox);
    committing_turn(&sandbox, "touch new").tells(SOUND);
    assert_eq!(sandbox.git("status --short"), "");
}

#[test]
fn a_file_that_is_saved_while_the_gates_run_is_not_committed_then_or_later() {
    // In the second case the file is saved during the second gate run, which follows the formatter's edit.
    for saving in [
        OWN_EDIT.to_owned(),
        format!("grep -q ' ' answer || {OWN_EDIT}"),
    ] {
        let sandbox =
            with_gate("sh \"$HOME/meanwhile\"; sed -i 's/ *$//' answer; sh tests/check.sh");
        sandbox.write("../meanwhile", saving);
        start_session(&sandbox, "startup");
        committing_turn(&sandbox, "echo '41 ' >answer")
            .sends_back("41")
            .mentions("left alone: README");
        committing_turn(&sandbox, ": >../meanwhile; echo 42 >answer")
            .tells("is judged uncommitted");
        assert_own_edit_is_uncommitted(&sandbox);
    }
}

#[test]
fn a_file_that_is_saved_while_a_git_hook_runs_is_not_committed() {
    let sandbox = in_session();
    sandbox.write_program(".git/hooks/pre-commit", OWN_EDIT);
    committing_turn(&sandbox, "echo 42 >answer").tells("left alone: README");
    assert_own_edit_is_uncommitted(&sandbox);
}

#[test]
fn a_formatters_edit_to_a_file_of_the_turn_is_committed() {
    let sandbox = with_gate("sed -i 's/ *$//' answer; sh tests/check.sh");
    start_session(&sandbox, "startup");
    committing_turn(&sandbox, "echo '42 ' >answer").tells(SOUND);
    assert_eq!(sandbox.git("status --short"), "");
}
