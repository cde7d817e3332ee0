//! Tests each condition of the merge gate, `verify --require-green`.

use serde_json::json;

use super::{GREEN, QUIET, RED, assert_starts, delete, iterate, problems, record, report, work};
use crate::support::{Sandbox, project};

#[track_caller]
fn objections(repo: &Sandbox, flags: &str) -> Vec<String> {
    problems(repo, &format!("1 --require-green {flags}"))
}

/// Asserts that the merge gate fails only because of the signal `kind` at `tick`, and that only `--allow` for that kind
/// lets it pass.
#[track_caller]
fn assert_fails_on(repo: &Sandbox, kind: &str, tick: u32) {
    assert_starts(
        objections(repo, "--allow stalled"),
        &[&format!("1/{tick}: {kind}: ")],
    );
    assert_eq!(
        objections(repo, &format!("--allow stalled --allow {kind}")),
        QUIET
    );
    assert_eq!(problems(repo, "1"), QUIET);
}

#[test]
fn the_newest_tick_must_be_green() {
    let repo = Sandbox::repository();
    iterate(&repo, RED);
    assert_eq!(objections(&repo, ""), ["1/1: the gate test failed"]);
    iterate(&repo, GREEN);
    repo.loopdb("verify 1 --require-green")
        .exits(0)
        .prints("Ready to merge");
    record(&repo, &format!("{RED} --step recheck"));
    assert_eq!(objections(&repo, ""), ["1/3: the gate test failed"]);
}

#[test]
fn the_newest_tick_may_be_in_an_older_run() {
    let repo = Sandbox::repository();
    record(&repo, &format!("{GREEN} --run-id old"));
    record(&repo, &format!("{GREEN} --run-id new"));
    record(&repo, &format!("{RED} --run-id old"));
    assert_eq!(objections(&repo, ""), ["1/3: the gate test failed"]);
}

#[test]
fn the_tree_must_be_the_one_to_merge() {
    let repo = Sandbox::repository();
    iterate(&repo, GREEN);
    repo.git("commit -q --amend -m Reworded");
    repo.git("tag -a -m Tag judged");
    assert_eq!(objections(&repo, ""), QUIET);
    work(&repo);
    assert_starts(
        objections(&repo, ""),
        &["1/1: the last check was of commit"],
    );
    assert_eq!(objections(&repo, "--commit judged"), QUIET);
}

#[test]
fn a_tick_without_git_facts_vouches_for_nothing() {
    let repo = Sandbox::repository();
    record(
        &repo,
        &format!("{GREEN} --no-git --commit {}", repo.git("rev-parse HEAD")),
    );
    assert_starts(
        objections(&repo, ""),
        &["1/1: the last check was made without git"],
    );
    repo.ok(&format!(
        "import '{}'",
        project("tests/fixtures/keel/run-ledger.jsonl").display()
    ));
    assert_starts(
        problems(&repo, "42 --require-green"),
        &["42/2: the last result was imported"],
    );
    repo.ok("prune 1 --forget");
    assert_eq!(
        objections(&repo, ""),
        ["1/null: nothing has been checked for this issue yet"]
    );
}

#[test]
fn a_step_must_repeat_the_blocking_gates_by_the_same_commands() {
    let repo = Sandbox::repository();
    iterate(&repo, "--gate test='test -e fixed' --gate lint=true");
    repo.commit("fixed", "");
    for gates in [
        "--gate lint=true",
        "--gate test=true --gate lint=true",
        "--gate-result test=pass --gate lint=true",
    ] {
        record(&repo, &format!("--step review {gates}"));
        let found = objections(&repo, "");
        assert!(
            found.len() == 1 && found[0].ends_with("by the same command as iteration 1: test"),
            "{found:?}"
        );
    }
    record(
        &repo,
        "--step review --gate more=true --gate lint=true --gate test='test -e fixed'",
    );
    assert_eq!(objections(&repo, ""), QUIET);
}

#[test]
fn a_step_must_judge_a_gate_but_need_not_repeat_a_soft_or_deferred_one() {
    let repo = Sandbox::repository();
    let lint = json!({"gate": "lint", "ok": true});
    let others = [
        json!({"gate": "style", "on_fail": "warn"}),
        json!({"gate": "e2e", "phase": "pre-merge"}),
    ];
    iterate(
        &repo,
        &report(
            &repo,
            json!([{"gate": "test", "ok": true}, lint, others[0], others[1]]),
        ),
    );
    for (field, value) in [
        ("skipped", json!(true)),
        ("not_run", json!(true)),
        ("on_fail", json!("warn")),
    ] {
        let gates = report(
            &repo,
            json!([{"gate": "test", "ok": true, field: value}, lint]),
        );
        record(&repo, &format!("--step review {gates}"));
        assert_eq!(objections(&repo, "").len(), 1, "{field}");
    }
    record(
        &repo,
        &format!("--step review {GREEN} --gate-result lint=pass"),
    );
    assert_eq!(objections(&repo, ""), QUIET);
}

#[test]
fn a_step_does_not_escape_the_gates_in_a_run_of_its_own() {
    for first in [RED, GREEN] {
        let repo = Sandbox::repository();
        iterate(&repo, first);
        for tick in [2, 3] {
            iterate(&repo, "--new-run --step easy --gate-result other=pass");
            assert_starts(
                objections(&repo, ""),
                &[&format!("1/{tick}: the last check did not run these gates")],
            );
        }
        record(&repo, &format!("--step whole {GREEN}"));
        assert_eq!(objections(&repo, ""), QUIET);
    }
}

#[test]
fn four_signals_count_at_the_newest_tick_only() {
    let repo = Sandbox::repository();
    record(
        &repo,
        &report(
            &repo,
            json!([{"gate": "test", "ok": true, "on_fail": "warn"}]),
        ),
    );
    assert_fails_on(&repo, "nothing-judged", 1);
    record(
        &repo,
        &report(
            &repo,
            json!([{"gate": "test", "ok": true, "error": "crashed"}]),
        ),
    );
    assert_fails_on(&repo, "passed-with-error", 2);
    repo.write("stray", "");
    record(&repo, GREEN);
    assert_fails_on(&repo, "untracked-files", 3);
    repo.git("add stray");
    record(&repo, GREEN);
    assert_fails_on(&repo, "dirty-tree", 4);
    iterate(&repo, GREEN);
    assert_eq!(objections(&repo, ""), QUIET);
}

#[test]
fn a_weakened_gate_counts_even_once_it_is_back() {
    let repo = Sandbox::repository();
    iterate(&repo, RED);
    iterate(&repo, "--gate-result other=pass");
    iterate(&repo, &format!("{GREEN} --gate-result other=pass"));
    assert_fails_on(&repo, "gate-weakened", 2);
}

#[test]
fn removed_tests_count() {
    let repo = Sandbox::repository();
    for (gate, cases) in [
        (
            RED,
            "<testcase name='a'/><testcase name='b'><failure/></testcase>",
        ),
        (GREEN, "<testcase name='a'/>"),
    ] {
        repo.write("../junit.xml", format!("<testsuite>{cases}</testsuite>"));
        iterate(&repo, &format!("{gate} --junit test=../junit.xml"));
    }
    assert_fails_on(&repo, "tests-removed", 2);
}

#[test]
fn every_run_since_the_last_done_one_counts_whatever_its_ancestry() {
    let repo = Sandbox::repository();
    repo.commit("test_a.py", "");
    delete(&repo, "test_a.py");
    record(&repo, RED);
    repo.git("reset -q --hard HEAD~2");
    (0..10).for_each(|_| drop(record(&repo, &format!("{RED} --new-run"))));
    iterate(&repo, &format!("{GREEN} --new-run"));
    assert_fails_on(&repo, "test-file-deleted", 1);
    iterate(&repo, &format!("{GREEN} --new-run"));
    assert_eq!(objections(&repo, ""), QUIET);
}

#[test]
fn other_signals_do_not_count() {
    let repo = Sandbox::repository();
    record(&repo, RED);
    repo.git("commit -q --amend -m Reworded");
    assert_starts(
        record(&repo, GREEN),
        &["warning history-rewritten", "note flaky"],
    );
    assert_eq!(objections(&repo, ""), QUIET);
}

#[test]
fn a_waiver_does_not_cover_red_or_damage() {
    let repo = Sandbox::repository();
    repo.write("README", "edited\n");
    record(&repo, RED);
    assert_eq!(
        objections(&repo, "--allow dirty-tree"),
        ["1/1: the gate test failed"]
    );
    repo.database()
        .execute_batch("UPDATE gates SET ok = 1; DELETE FROM signals")
        .unwrap();
    assert_starts(
        objections(&repo, "--allow dirty-tree"),
        &["1/1: its digest does not match"],
    );
}

#[test]
fn bad_usage_is_exit_2() {
    let repo = Sandbox::repository();
    repo.loopdb("verify 1 --require-green")
        .exits(2)
        .says("there is no store");
    record(&repo, GREEN);
    repo.loopdb("verify --require-green")
        .exits(2)
        .says("no issue main");
    repo.loopdb("verify 2 --require-green")
        .exits(2)
        .says("no issue 2");
    repo.loopdb("verify 1 --allow dirty-tree")
        .exits(2)
        .says("--require-green");
    repo.loopdb("verify 1 --commit HEAD")
        .exits(2)
        .says("--require-green");
    repo.loopdb("verify 1 --require-green --allow dirty")
        .exits(2)
        .says("dirty-tree");
    for revision in ["nope", "--all", "HEAD^{tree}", "HEAD..HEAD", "^HEAD", "''"] {
        repo.loopdb(&format!("verify 1 --require-green --commit={revision}"))
            .exits(2)
            .says("no such commit");
    }
    let outside = Sandbox::new();
    record(&outside, GREEN);
    outside
        .loopdb("verify 1 --require-green")
        .exits(2)
        .says("needs the git repository");
}
