//! Tests when `hook --auto-commit` commits a turn's work, and when it leaves it uncommitted and judges a snapshot.

use super::*;

#[test]
fn each_turn_gets_a_commit_that_names_its_run() {
    let sandbox = in_session();
    committing_turn(&sandbox, "echo 41 >answer; touch new").sends_back("41");
    turn_with(
        &sandbox,
        "--auto-commit --commit-subject 'fix: {issue} {k}/{n}'",
        "echo 42 >answer",
    )
    .tells("sound");
    assert_eq!(
        sandbox.git("log -2 --format=%s"),
        "fix: main 2/3\nloop(1/3): issue main"
    );
    assert_eq!(
        sandbox.json("show main")["run_id"],
        sandbox.git("log -1 --format=%(trailers:key=Loop-Run,valueonly)")
    );
    assert_eq!(sandbox.git("status --short"), "");
    sandbox.ok("verify main --require-sound");
    committing_turn(&sandbox, "true").says_nothing();
}

#[test]
fn a_dirty_start_falls_back_to_a_snapshot_until_the_person_commits() {
    let sandbox = unanswered();
    let head = sandbox.git("rev-parse HEAD");
    sandbox.write("draft", "mine\n");
    start_session(&sandbox, "startup");
    committing_turn(&sandbox, "echo 41 >answer")
        .sends_back("41")
        .mentions("files had changed before the turn");
    committing_turn(&sandbox, "echo 42 >answer")
        .tells("sound")
        .tells("judged uncommitted");
    prompt_after(&sandbox, "true");
    committing_turn(&sandbox, "echo more >>README").tells("judged uncommitted");
    assert_eq!(
        (sandbox.git("rev-parse HEAD"), sandbox.git("diff --cached")),
        (head, String::new())
    );
    prompt_after(&sandbox, "git add -A; git commit -q -m Work");
    committing_turn(&sandbox, "echo more >>README").tells(SOUND);
    assert_eq!(sandbox.git("log -1 --format=%s"), "loop(1/3): issue main");
}

#[test]
fn what_the_person_changes_between_turns_is_not_committed() {
    let staged_only = "echo mine >README; git add README; git show HEAD:README >README";
    for (is_the_first_turn, edit) in [
        (true, "touch draft"),
        (false, "echo mine >>README"),
        (false, staged_only),
    ] {
        let sandbox = in_session();
        if !is_the_first_turn {
            committing_turn(&sandbox, "echo 42 >answer").tells("sound");
        }
        prompt_after(&sandbox, edit);
        let state = || sandbox.script("git rev-parse HEAD; git ls-files --stage");
        let before = state();
        committing_turn(&sandbox, "echo 41 >answer")
            .sends_back("41")
            .mentions("files had changed before the turn");
        committing_turn(&sandbox, "echo 42 >answer; touch new").tells("judged uncommitted");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_later_turn_is_committed_whether_or_not_the_hook_is_called_at_prompts() {
    for is_called_at_prompts in [true, false] {
        let sandbox = in_session();
        committing_turn(&sandbox, "echo 42 >answer").tells("sound");
        if is_called_at_prompts {
            prompt_after(&sandbox, "true");
        }
        committing_turn(&sandbox, "touch new").tells(SOUND);
        assert_eq!(sandbox.git("status --short"), "");
    }
}

#[test]
fn work_whose_owner_is_unknown_is_not_committed() {
    let staged_only = "echo mine >README; git add README; git show HEAD:README >README";
    for (before, source) in [
        ("touch draft", "resume"),
        ("touch draft", "none"),
        (staged_only, "startup"),
    ] {
        let sandbox = if source == "none" {
            unanswered()
        } else {
            in_session()
        };
        let head = sandbox.git("rev-parse HEAD");
        sandbox.script(before);
        if source != "none" {
            start_session(&sandbox, source);
        }
        committing_turn(&sandbox, "echo 42 >answer").tells("judged uncommitted");
        assert_eq!(sandbox.git("rev-parse HEAD"), head);
    }
}

#[test]
fn a_commit_that_is_refused_is_quoted_and_the_work_is_judged_all_the_same() {
    let sandbox = in_session();
    sandbox.write_program(".git/hooks/pre-commit", "echo not today; exit 1");
    committing_turn(&sandbox, "echo 42 >answer")
        .tells("not today")
        .tells("sound");
}

#[test]
fn a_commit_that_is_refused_leaves_the_index_as_it_was() {
    let sandbox = in_session();
    sandbox.write_program(".git/hooks/pre-commit", "exit 1");
    committing_turn(
        &sandbox,
        "echo 42 >answer; touch new staged; git add staged",
    )
    .tells("made no commit");
    assert_eq!(sandbox.git("diff --cached --name-only"), "staged");
    assert_eq!(sandbox.git("ls-files --others"), "new");
}

#[test]
fn a_refusal_of_a_git_hooks_rewrite_leaves_nothing_staged_on_the_commit_before_it() {
    let sandbox = in_session();
    sandbox.write_program(
        ".git/hooks/pre-commit",
        "grep -qx 41 answer && echo 42 >answer",
    );
    committing_turn(&sandbox, "echo 41 >answer").tells("judged uncommitted");
    assert_eq!(
        (
            sandbox.git("show HEAD:answer"),
            sandbox.git("diff --cached")
        ),
        ("41".into(), String::new())
    );
}
