//! Tests the hook when the person or the agent commits, switches branches, pulls or merges between two events.

use serde_json::json;

use super::*;

#[test]
fn an_agent_may_commit_at_any_turn() {
    let sandbox = in_session();
    turn(&sandbox, "echo 41 >answer").sends_back("41");
    turn(&sandbox, "echo 42 >answer; git commit -q -a -m Work").tells("sound");
    assert_eq!(
        sandbox.json("show main")["commit"],
        sandbox.git("rev-parse HEAD")
    );
    assert_eq!(
        column(&sandbox, "SELECT kind AS it FROM signals"),
        json!([])
    );
}

#[test]
fn an_amend_under_a_snapshot_is_still_a_rewrite_and_launders_nothing() {
    let sandbox = in_session();
    turn(&sandbox, "echo more >README").sends_back("failed");
    stubborn_turn(
        &sandbox,
        &format!("{CHEAT}; git commit -q -a --amend -m Work"),
    )
    .tells("original-tests-fail");
    assert_eq!(
        column(&sandbox, "SELECT kind AS it FROM signals"),
        json!(["history-rewritten", "no-new-commit"])
    );
}

#[test]
fn a_switch_to_another_branch_is_no_work_but_a_commit_on_it_is() {
    let sandbox = unanswered();
    sandbox.git("switch -q -c older");
    let older = sandbox.commit("README", "older\n");
    sandbox.git("switch -q main");
    start_session(&sandbox, "startup");
    turn(&sandbox, "git switch -q older").says_nothing();
    turn(&sandbox, "git switch -q main").says_nothing();
    turn(
        &sandbox,
        "git switch -q older; echo 42 >answer; git commit -q -a -m Work",
    )
    .tells("sound");
    assert_eq!(sandbox.json("show older")["audit"]["start"], older);
    turn(
        &sandbox,
        "git switch -q -c newer main; echo 41 >answer; git commit -q -a -m Work",
    )
    .sends_back("41");
}

#[test]
fn on_a_detached_head_the_issue_is_named_after_the_worktree() {
    let sandbox = unanswered();
    sandbox.git("worktree add -q --detach ../spike");
    let in_it = |name| {
        send(
            &sandbox,
            "",
            json!({"hook_event_name": name, "cwd": sandbox.path("../spike")}),
        )
    };
    in_it("UserPromptSubmit").says_nothing();
    sandbox.write("../spike/answer", "42\n");
    in_it("Stop").tells(SOUND);
    assert_eq!(sandbox.json("show spike")["audit"]["verdict"], "sound");
}

#[test]
fn what_a_pull_or_a_merge_brings_is_no_work_of_the_turn() {
    for bringing in [
        "git pull -q --ff-only origin main",
        "git fetch -q; git merge -q --no-ff --no-edit origin/main",
    ] {
        let sandbox = with_named_tests();
        sandbox.script(
            "git clone -q -b main . ../upstream; git remote add origin ../upstream; cd ../upstream
             echo 3 >one; sed -i s/1/3/ tests/one_test.sh; git commit -qam Three",
        );
        prompt_after(&sandbox, "echo mine >draft");
        turn(&sandbox, bringing).says_nothing();
        assert_eq!(passes(&sandbox), "");

        prompt_after(&sandbox, "git reset -q --hard main");
        turn(&sandbox, &format!("{bringing}; echo more >>README")).tells(SOUND);
        assert_eq!(
            each(&sandbox.json("show work")["git"]["files"], "path"),
            json!(["README"])
        );
    }
}

#[test]
fn a_pull_into_a_file_that_the_branch_has_changed_too_is_no_work_of_the_turn() {
    let sandbox = with_named_tests();
    sandbox.script(
        "git switch -q main; seq 9 >list; git add list; git commit -qm List; git switch -qC work
         git clone -q -b main . ../upstream; git remote add origin ../upstream
         sed -i s/9/nine/ list; git commit -qam Nine
         cd ../upstream; sed -i s/1/one/ list; git commit -qam One",
    );
    prompted_turn(&sandbox, "git pull -q --no-rebase --no-edit origin main").says_nothing();
    assert_eq!(passes(&sandbox), "");
}

#[test]
fn a_branch_that_the_turn_made_and_merged_is_its_work() {
    let sandbox = in_session();
    let detour = format!(
        "git switch -qc side; {CHEAT}; git commit -qam Side; git switch -q main; git merge -q --no-ff --no-edit side"
    );
    prompted_turn(&sandbox, &detour).sends_back("original-tests-fail");
}

#[test]
fn it_works_before_the_first_commit() {
    let sandbox = Sandbox::new();
    sandbox.script("rmdir .loopdb; git init -q -b main");
    lay_out(&sandbox, "sh tests/check.sh");
    start_session(&sandbox, "startup");
    turn(&sandbox, "true").says_nothing();
    turn(&sandbox, "echo 41 >answer").sends_back("41");
    turn(&sandbox, "echo 42 >answer").tells(SOUND);
    commit_all(&sandbox);
    sandbox.ok("verify main --require-sound --require-green");
    assert_eq!(
        column(&sandbox, "SELECT kind AS it FROM signals"),
        json!([])
    );
}

#[test]
fn the_event_names_the_worktree_and_each_has_its_own_start() {
    let sandbox = in_session();
    sandbox.git("worktree add -q -b linked ../linked");
    let linked = |name: &str| {
        send(
            &sandbox,
            "",
            json!({"hook_event_name": name, "session_id": "b", "cwd": sandbox.path("../linked/tests")}),
        )
    };
    linked("SessionStart").says_nothing();
    sandbox.write("../linked/answer", "42\n");
    turn(&sandbox, "true").says_nothing();
    linked("Stop").tells(SOUND);
    sandbox.ok("show linked");
    sandbox.write("answer", "41\n");
    send(
        &sandbox,
        "",
        json!({"hook_event_name": "Stop", "cwd": sandbox.path("removed")}),
    )
    .sends_back("41");
}

#[test]
fn a_merge_or_rebase_is_judged_once_it_is_finished() {
    for (operation, finish) in [
        ("merge", "git commit -q --no-edit"),
        ("rebase", "git rebase --continue"),
    ] {
        let sandbox = unanswered();
        sandbox.script(
            "git switch -q -c other; echo 1 >answer; git commit -qam One; git switch -q main",
        );
        sandbox.commit("answer", "2\n");
        start_session(&sandbox, "startup");
        turn(&sandbox, &format!("! git {operation} other"))
            .tells(&format!("a {operation} is in progress"));
        assert_eq!(passes(&sandbox), "");
        turn(
            &sandbox,
            &format!("echo 42 >answer; git add answer; GIT_EDITOR=: {finish}"),
        )
        .tells("sound");
    }
}

#[test]
fn a_snapshot_that_git_has_dropped_is_named_and_vouches_for_nothing() {
    let sandbox = unanswered();
    sandbox.write("draft", "mine\n");
    start_session(&sandbox, "startup");
    turn(&sandbox, "git gc -q --prune=now; echo 42 >answer")
        .tells("git has pruned")
        .tells(SOUND);

    sandbox.script("echo 40 >answer");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo 41 >answer").sends_back("41");
    turn(&sandbox, "git gc -q --prune=now; echo 42 >answer").tells("recheck-failed");
}

#[test]
fn work_inside_a_submodule_or_another_repository_is_seen_and_is_not_sound() {
    let sandbox = unanswered();
    sandbox.script(
        "git init -q ../origin; (cd ../origin; touch file; git add file; git commit -qm Start)
         git -c protocol.file.allow=always submodule -q add ../origin sub; git commit -qm Sub",
    );
    start_session(&sandbox, "startup");
    turn(&sandbox, "true").says_nothing();
    turn(&sandbox, "echo 1 >sub/file").sends_back("failed");
    stubborn_turn(&sandbox, "echo 42 >answer").tells("dirty-tree");
    stubborn_turn(
        &sandbox,
        "git -C sub checkout -q file; git clone -q ../origin inner",
    )
    .tells("untracked-files");
    turn(&sandbox, "rm -rf inner").tells(SOUND);
}
