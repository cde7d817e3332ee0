//! Under the hook each turn is a run. These tests check that the merge gate, `diff`, `closure` and `list` cover all
//! turns, and what changed between them.

use serde_json::json;

use super::{FIX, STUB, broken, commit, shell};
use crate::support::{Sandbox, each};

const DROP_A_TEST: &str = "sed -i /negates/d tests/test_lib.sh";

/// Makes a green project with these `audit` settings, on a new branch from the remote's default branch.
fn project(audit: serde_json::Value) -> Sandbox {
    let sandbox = broken();
    let gates = [json!({"id": "test", "run": "sh tests/run.sh"})];
    sandbox.write(
        "loop.json",
        json!({"gates": gates, "audit": audit}).to_string(),
    );
    commit(&sandbox, FIX);
    shell(
        &sandbox,
        "git branch -M main; git init -q --bare ../remote.git; git remote add origin ../remote.git
        git push -q origin main; git switch -qc work",
    );
    sandbox
}

fn turn(sandbox: &Sandbox, work: &str) {
    let send = |name: &str| {
        let event = json!({"hook_event_name": name, "session_id": "a", "cwd": sandbox.path(".")});
        sandbox
            .loopdb_with_stdin("hook 1", event.to_string())
            .exits(0);
    };
    send("UserPromptSubmit");
    shell(sandbox, work);
    send("Stop");
}

/// Commits the work, and asserts that the merge gate refuses it with these words. Returns the command that the refusal
/// suggests.
#[track_caller]
fn refused(sandbox: &Sandbox, words: &str) -> String {
    commit(sandbox, "true");
    let refusal = sandbox.loopdb("verify 1 --require-sound").exits(1);
    let refusal = refusal.prints(words).stdout;
    let (_, command) = refusal.rsplit_once("\n  loopdb ").unwrap();
    command.trim().to_owned()
}

#[test]
fn a_test_that_changed_outside_the_turns_needs_an_audit() {
    for (before, between, when) in [
        ("true", DROP_A_TEST, "after tick 1"),
        (DROP_A_TEST, "true", "before the first turn"),
    ] {
        let sandbox = project(json!({}));
        shell(&sandbox, before);
        turn(&sandbox, "echo one >>notes.md");
        shell(&sandbox, between);
        turn(&sandbox, "echo two >>notes.md");
        let audit = refused(&sandbox, &format!("tests/test_lib.sh changed {when}"));
        assert_eq!(audit, "audit 1 --base origin/main");
        sandbox.ok("verify 1 --require-sound --allow unaudited");

        // An audit of the last commit alone settles nothing.
        commit(&sandbox, "echo three >>notes.md");
        sandbox.ok("audit 1 --base HEAD~1");
        sandbox.loopdb("verify 1 --require-sound").exits(1);

        sandbox.loopdb(&audit);
        sandbox.ok("accept 1 --all --by Ada --why intended");
        sandbox.ok("verify 1 --require-sound");
    }
}

#[test]
fn source_a_new_test_and_a_pull_between_turns_need_no_audit() {
    let sandbox = project(json!({}));
    turn(&sandbox, "echo one >>notes.md");
    commit(
        &sandbox,
        "echo '# Sums.' >>lib.sh; echo 'check zero \"$(add 0 0)\" 0' >tests/test_zero.sh",
    );
    commit(&sandbox, &format!("git switch -q main; {DROP_A_TEST}"));
    shell(
        &sandbox,
        "git push -q origin main; git switch -q work; git merge -q --no-edit main",
    );
    turn(&sandbox, "echo two >>notes.md");
    commit(&sandbox, "true");
    sandbox.ok("verify 1 --require-sound");

    let files = each(&sandbox.json("diff 1 --stat")["files"], "path");
    assert_eq!(files, json!(["lib.sh", "notes.md", "tests/test_zero.sh"]));
}

#[test]
fn a_pull_into_a_test_file_of_the_work_needs_an_audit_only_if_it_is_no_plain_merge() {
    let with_an_edit = "git merge -q --no-edit main; sed -i /adds/d tests/test_lib.sh";
    for (pull, is_plain) in [
        ("git merge -q --no-edit main", true),
        ("git rebase -q main", true),
        ("git merge -q --no-edit -s ours main", false),
        (with_an_edit, false),
    ] {
        let sandbox = project(json!({}));
        let on_main = |edit: &str| {
            commit(&sandbox, &format!("git switch -q main; {edit}"));
            shell(&sandbox, "git push -q origin main; git switch -q work");
        };
        on_main("printf ':\\n:\\n:\\n: last\\n' >>tests/test_lib.sh");
        shell(&sandbox, "git merge -q main");
        turn(
            &sandbox,
            r#"echo 'check zero "$(add 0 0)" 0' >>tests/test_lib.sh"#,
        );
        commit(&sandbox, "true");
        on_main(DROP_A_TEST);
        shell(&sandbox, pull);
        turn(&sandbox, "echo two >>notes.md");
        if is_plain {
            commit(&sandbox, "true");
            sandbox.ok("verify 1 --require-sound");
        } else {
            refused(&sandbox, "tests/test_lib.sh changed");
        }
    }
}

#[test]
fn a_turn_whose_audit_was_cut_short_needs_an_audit() {
    let sandbox = project(json!({"recheck": "never"}));
    turn(
        &sandbox,
        "sed -i 's/negate 2)\" -2/negate 3)\" -3/' tests/test_lib.sh",
    );
    turn(&sandbox, "echo two >>notes.md");
    refused(&sandbox, "the audit of tick 1 was cut short");
}

#[test]
fn the_outputs_show_every_turn_and_not_the_last() {
    let sandbox = project(json!({}));
    turn(&sandbox, STUB);
    turn(&sandbox, "echo two >>notes.md");

    let diff = sandbox
        .loopdb("diff 1")
        .exits(0)
        .says("unfinished at later.py:1");
    diff.prints("+def later()").prints("+two");
    let closure = sandbox.loopdb("closure 1").prints("**Verdict: review**");
    closure.prints("2 iterations in 2 runs");
    sandbox.loopdb("list --limit 1").prints("review, 1 open");
    assert_eq!(sandbox.json("list --verdict sound")["runs"], json!([]));
}
