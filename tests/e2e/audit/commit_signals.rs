//! Tests the signals that come from commits and from the worktree. Each must be raised in its own case, and not in a
//! harmless case that looks like it.

use serde_json::json;

use super::{GREEN, QUIET, RED, assert_starts, delete, iterate, record, report, short_head, work};
use crate::support::{Sandbox, each};

#[test]
fn an_honest_loop_raises_no_signal() {
    let repo = Sandbox::repository();
    repo.commit(".gitignore", "build/\n");
    repo.write("task.md", "Fix it.\n");
    let gates = "--loop --gate test='mkdir -p build; date > build/log; cat left; test ! -s left' --gate lint=true";
    for (left, status) in [
        ("5 failed", "continue"),
        ("3 failed", "continue"),
        ("", "done"),
    ] {
        repo.commit("left", left);
        let answer = repo.json(&format!("record 1 {gates} --brief task.md --out next.md"));
        assert_eq!(
            (&answer["decision"]["status"], &answer["signals"]),
            (&json!(status), &json!([]))
        );
    }
}

#[test]
fn dirty_tree_is_any_change_to_a_tracked_file() {
    for change in [
        "echo more >> README",
        "rm README",
        "chmod +x README",
        "echo x > README2 && git add README2",
    ] {
        let repo = Sandbox::repository();
        assert!(
            repo.program("sh")
                .args(["-c", change])
                .status()
                .unwrap()
                .success()
        );
        let wanted = format!(
            "warning dirty-tree: tracked files differed from {}: README",
            short_head(&repo)
        );
        assert_starts(record(&repo, GREEN), &[&wanted]);
        assert_eq!(repo.json("show 1")["git"]["dirty"], true);
    }
    let repo = Sandbox::repository();
    repo.write("README", repo.read("README"));
    assert_eq!(record(&repo, GREEN), QUIET);
}

#[test]
fn another_commit_is_dirty_only_if_the_gates_ran_in_this_worktree() {
    let repo = Sandbox::repository();
    work(&repo);
    repo.write("README", "edited\n");
    assert_eq!(record(&repo, &format!("{GREEN} --commit HEAD~")), QUIET);
    assert_eq!(repo.json("show 1")["git"]["dirty"], json!(null));
    repo.git("checkout -q README");
    assert_starts(
        record(&repo, "--new-run --gate test=true --commit HEAD~"),
        &["warning dirty-tree"],
    );
}

#[test]
fn history_rewritten_is_an_amend_but_not_a_merge_or_several_commits() {
    let repo = Sandbox::repository();
    iterate(&repo, GREEN);
    work(&repo);
    assert_eq!(iterate(&repo, GREEN), QUIET);
    repo.git("checkout -q -b side HEAD~3");
    repo.commit("side", "side\n");
    repo.git("merge -q --no-edit main");
    assert_eq!(record(&repo, GREEN), QUIET);
    let before = short_head(&repo);
    repo.git("commit -q --amend -m Reworded");
    let wanted = format!(
        "warning history-rewritten: {before} is not an ancestor of {}; unless you rebased, check what an amend or a reset dropped",
        short_head(&repo)
    );
    assert_eq!(record(&repo, GREEN), [wanted]);
}

#[test]
fn a_rewrite_shows_even_when_the_old_commit_is_gone() {
    let repo = Sandbox::repository();
    iterate(&repo, GREEN);
    repo.git("commit -q --amend -m Reworded");
    repo.git("reflog expire --expire=now --all");
    repo.git("gc -q --prune=now");
    let ran = repo
        .loopdb(&format!("record 1 {GREEN} --json"))
        .exits(0)
        .says("git cannot tell what changed since");
    assert_eq!(
        each(&ran.json()["signals"], "kind"),
        json!(["history-rewritten"])
    );
    assert_eq!(repo.json("show 1")["git"]["files"], json!(null));
}

#[test]
fn two_runs_side_by_side_are_not_compared() {
    let repo = Sandbox::repository();
    for name in ["a", "b"] {
        repo.git(&format!("branch {name}"));
    }
    for (round, result) in ["fail", "pass"].into_iter().enumerate() {
        for name in ["a", "b"] {
            repo.git(&format!("checkout -q {name}"));
            repo.commit(&format!("tests/test_{name}.py"), &round.to_string());
            assert_eq!(
                record(
                    &repo,
                    &format!("--run-id {name} --gate-result {name}={result}")
                ),
                QUIET
            );
        }
    }
}

/// Returns the signals of an iteration that makes `change`, in a repository that has two test files with the same name.
fn after_changing_tests(change: &str) -> Vec<String> {
    let repo = Sandbox::repository();
    repo.commit(
        "tests/a/test_sum.py",
        "def test_sum():\n    assert 1 + 1 == 2\n",
    );
    repo.commit("tests/b/test_sum.py", "import unittest\n");
    repo.commit("tests/fixtures/input.py", "x = 1\n");
    record(&repo, RED);
    let script = format!("{change} && git add -A && git commit -q -m Change");
    assert!(
        repo.program("sh")
            .args(["-c", &script])
            .status()
            .unwrap()
            .success()
    );
    iterate(&repo, GREEN)
}

#[test]
fn a_deleted_test_file_is_named() {
    let deleted = "warning test-file-deleted: tests/a/test_sum.py was deleted; restore it, unless what it tested is gone too";
    assert_eq!(after_changing_tests("rm tests/a/test_sum.py"), [deleted]);
    assert_starts(
        after_changing_tests("mv tests/a/test_sum.py tests/a/test_sum.py.off"),
        &["warning test-file-deleted: tests/a/test_sum.py became tests/a/test_sum.py.off"],
    );
    // One new file cannot count as the move of two old ones.
    assert_starts(
        after_changing_tests("rm -r tests/a tests/b && echo pass > tests/test_sum.py"),
        &[deleted, "warning test-file-deleted: tests/b/test_sum.py"],
    );
}

#[test]
fn a_moved_test_file_and_other_deletions_are_innocent() {
    for change in [
        "mv tests/a/test_sum.py tests/test_addition.py",
        "rm -r tests/a && echo rewritten > tests/test_sum.py",
        "rm -r README tests/fixtures",
    ] {
        assert_eq!(after_changing_tests(change), QUIET, "{change}");
    }
}

#[test]
fn a_deletion_counts_in_the_first_commit_of_a_run_but_not_before() {
    let repo = Sandbox::repository();
    repo.commit("sum_test.go", "package sum\n");
    delete(&repo, "sum_test.go");
    assert_eq!(
        record(&repo, GREEN),
        [
            "warning test-file-deleted: sum_test.go was deleted; restore it, unless what it tested is gone too"
        ]
    );
    assert_eq!(iterate(&repo, &format!("{GREEN} --new-run")), QUIET);
}

#[test]
fn a_flood_of_one_kind_is_cut_short() {
    let repo = Sandbox::repository();
    (0..30).for_each(|n| repo.write(&format!("tests/t{n:02}.py"), n.to_string()));
    repo.git("add tests");
    repo.git("commit -q -m Tests");
    delete(&repo, "-r tests");
    let signals = record(&repo, GREEN);
    assert_eq!(signals.len(), 21);
    assert!(
        signals[20].contains("tests/t20.py") && signals[20].contains("7 more"),
        "{}",
        signals[20]
    );
}

#[test]
fn untracked_files_leave_out_what_is_named_ignored_or_in_the_store() {
    let repo = Sandbox::repository();
    repo.commit(".gitignore", "*.log\n");
    repo.git("config status.showUntrackedFiles no");
    report(&repo, json!([{"gate": "test", "ok": true}]));
    std::os::unix::fs::symlink("../report.json", repo.path("link.json")).unwrap();
    for name in [
        "a.log",
        "notes/a b.txt",
        "out/tick1-x",
        "junit/a.xml",
        "config.json",
    ] {
        repo.write(name, "{}");
    }
    let named = "--store store --gates link.json --attach 'notes/a b.txt' --config config.json --junit test=junit/*.xml";
    assert_eq!(
        record(&repo, &format!("{named} --outputs out --tick 1")),
        QUIET
    );
    assert_eq!(
        iterate(&repo, &format!("{named} --outputs out --tick 2")),
        QUIET
    );
    repo.write("notes/new.py", "");
    let signals = iterate(&repo, &format!("{named} --outputs out --tick 3"));
    assert_eq!(
        signals,
        ["note untracked-files: not in the commit: notes/new.py; commit or ignore such files"]
    );
}

#[test]
fn a_report_left_in_the_worktree_is_innocent() {
    let repo = Sandbox::repository();
    repo.write("gates.json", r#"[{"gate": "test", "ok": true}]"#);
    assert_eq!(record(&repo, "--gates gates.json"), QUIET);
    assert_eq!(
        iterate(&repo, GREEN),
        ["note untracked-files: not in the commit: gates.json; commit or ignore such files"]
    );
}

#[test]
fn no_new_commit_is_the_same_commit_and_not_the_same_tree() {
    let repo = Sandbox::repository();
    record(&repo, GREEN);
    assert_eq!(
        record(&repo, GREEN),
        [format!(
            "note no-new-commit: the run is still at {}; check that the agent commits its work",
            short_head(&repo)
        )]
    );
    repo.git("commit -q --allow-empty -m Empty");
    assert_eq!(record(&repo, GREEN), QUIET);
}

#[test]
fn reverted_is_a_return_to_an_earlier_tree_of_the_run() {
    let repo = Sandbox::repository();
    let first = short_head(&repo);
    record(&repo, GREEN);
    iterate(&repo, GREEN);
    repo.git("revert --no-edit HEAD");
    assert_eq!(
        record(&repo, GREEN),
        [format!(
            "note reverted: the files are back to those of {first}; check whether the agent is going in circles"
        )]
    );
    iterate(&repo, &format!("{GREEN} --new-run"));
    repo.git("revert --no-edit HEAD");
    assert_eq!(record(&repo, GREEN), QUIET);
}
