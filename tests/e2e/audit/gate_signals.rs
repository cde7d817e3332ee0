//! Tests the signals that come from gates and their results. Each must be raised in its own case, and not in a harmless
//! case that looks like it.

use serde_json::{Value, json};

use super::{GREEN, QUIET, RED, assert_starts, iterate, record, report, short_head};
use crate::support::{Sandbox, each};

const BOTH: &str = "--gate-result test=fail --gate-result lint=pass";
const LINT_ALONE: &str = "--gate-result lint=pass";
const TEST_IS_ABSENT: &str = "warning gate-weakened: test was a blocking gate and is now absent";

fn iterate_on(repo: &Sandbox, outcomes: Value) -> Vec<String> {
    iterate(repo, &report(repo, outcomes))
}

#[test]
fn gate_weakened_says_how() {
    let repo = Sandbox::repository();
    iterate(&repo, BOTH);
    for (test, state) in [
        (json!({"gate": "renamed", "ok": true}), "absent"),
        (
            json!({"gate": "test", "ok": false, "on_fail": "warn"}),
            "soft (on_fail: warn)",
        ),
        (
            json!({"gate": "test", "ok": true, "on_fail": "suggest"}),
            "soft (on_fail: suggest)",
        ),
        (
            json!({"gate": "test", "ok": true, "skipped": true}),
            "skipped",
        ),
        (
            json!({"gate": "test", "ok": true, "not_run": true}),
            "deferred",
        ),
        (
            json!({"gate": "test", "ok": true, "phase": "pre-merge"}),
            "deferred",
        ),
    ] {
        let signals = iterate_on(
            &repo,
            json!([test, {"gate": "lint", "ok": true}, {"gate": "renamed", "ok": true}]),
        );
        let wanted = format!("warning gate-weakened: test was a blocking gate and is now {state}");
        assert!(signals.contains(&wanted), "{signals:?}");
    }
}

#[test]
fn another_command_is_a_weakened_gate() {
    let repo = Sandbox::repository();
    iterate(&repo, "--gate test=false");
    assert_eq!(
        iterate(&repo, "--gate test=true"),
        ["warning gate-weakened: test ran `false` and now runs `true`"]
    );
    assert_eq!(
        iterate(&repo, GREEN),
        ["warning gate-weakened: test ran `false` and is now only reported"]
    );
}

#[test]
fn gates_that_share_an_id_are_each_kept() {
    let repo = Sandbox::repository();
    iterate(&repo, "--gate test=true --gate test=false");
    assert_eq!(iterate(&repo, "--gate test=false --gate test=true"), QUIET);
    assert_eq!(iterate(&repo, "--gate test=true"), [TEST_IS_ABSENT]);
    let signals = iterate(&repo, "--gate test=true --gate test=true");
    assert_eq!(
        signals,
        ["warning gate-weakened: test ran `false` and no longer does"]
    );
}

#[test]
fn adding_hardening_or_dropping_a_gate_that_never_blocked_is_innocent() {
    let repo = Sandbox::repository();
    let test = json!({"gate": "test", "ok": true});
    let soft = |id| json!({"gate": id, "ok": true, "on_fail": "warn"});
    let skipped = json!({"gate": "docs", "ok": true, "skipped": true});
    iterate_on(
        &repo,
        json!([test, soft("style"), soft("size"), skipped, {"gate": "e2e", "not_run": true}]),
    );
    assert_eq!(
        iterate_on(
            &repo,
            json!([{"gate": "new", "ok": true}, {"gate": "style", "ok": true}, test])
        ),
        QUIET
    );
}

#[test]
fn steps_are_not_compared() {
    let repo = Sandbox::repository();
    iterate(&repo, "--step red-proof --gate-result proof=fail");
    assert_eq!(iterate(&repo, BOTH), QUIET);
    assert_eq!(
        iterate(&repo, "--step review --gate-result lint=fail"),
        QUIET
    );
    assert_eq!(iterate(&repo, &format!("{GREEN} {LINT_ALONE}")), QUIET);
}

#[test]
fn a_new_run_is_held_to_the_unfinished_run_that_it_descends_from() {
    let repo = Sandbox::repository();
    iterate(&repo, &format!("{BOTH} --run-id first"));
    assert_eq!(
        iterate(&repo, &format!("{LINT_ALONE} --new-run")),
        [format!("{TEST_IS_ABSENT} (against run first)")]
    );
}

#[test]
fn a_new_run_is_free_after_a_done_run_or_from_a_fresh_start() {
    let repo = Sandbox::repository();
    iterate(&repo, &format!("{GREEN} {LINT_ALONE}"));
    assert_eq!(iterate(&repo, &format!("{LINT_ALONE} --new-run")), QUIET);
    iterate(&repo, &format!("{BOTH} --new-run"));
    repo.git("reset -q --hard HEAD~");
    repo.commit("other", "approach\n");
    assert_eq!(record(&repo, &format!("{LINT_ALONE} --new-run")), QUIET);
}

#[test]
fn a_new_run_is_compared_with_at_most_eight_unfinished_runs() {
    for (between, wanted) in [(7, &[TEST_IS_ABSENT][..]), (8, &[])] {
        let repo = Sandbox::repository();
        record(&repo, BOTH);
        (0..between).for_each(|_| {
            drop(record(
                &repo,
                &format!("{LINT_ALONE} --new-run --step filler"),
            ))
        });
        assert_starts(iterate(&repo, &format!("{LINT_ALONE} --new-run")), wanted);
    }
}

#[test]
fn nothing_judged_is_raised_only_if_no_gate_could_block() {
    let toothless = [
        json!({"gate": "a", "ok": false, "on_fail": "warn"}),
        json!({"gate": "b", "ok": true, "skipped": true}),
        json!({"gate": "c", "ok": true, "not_run": true}),
        json!({"gate": "d", "ok": true, "phase": "pre-merge"}),
    ];
    let repo = Sandbox::repository();
    assert_eq!(
        iterate_on(&repo, json!(toothless)),
        [
            "warning nothing-judged: no gate that could block has run, since these only warn or did not run: a, b, c, d; add a gate that can fail"
        ]
    );
    for ok in [false, true] {
        assert_eq!(
            iterate_on(
                &repo,
                json!([&toothless[..], &[json!({"gate": "e", "ok": ok})]].concat())
            ),
            QUIET
        );
    }
}

#[test]
fn passed_with_error_needs_a_judged_green_gate() {
    let repo = Sandbox::repository();
    let signals = iterate_on(
        &repo,
        json!([
            {"gate": "crashed", "ok": true, "error": "\nno such runner\nmore"},
            {"gate": "red", "ok": false, "error": "boom"},
            {"gate": "deferred", "ok": true, "not_run": true, "error": "later"},
            {"gate": "blank", "ok": true, "error": " ", "findings": ["a remark"]},
        ]),
    );
    assert_eq!(
        signals,
        [
            "warning passed-with-error: crashed passed, but reported an error: no such runner; check that it did not crash"
        ]
    );
}

fn signals_of_failures(outputs: &[&str]) -> Vec<Vec<String>> {
    let repo = Sandbox::repository();
    let fail = |output| {
        let signals = iterate_on(
            &repo,
            json!([{"gate": "test", "ok": false, "findings": [output]}]),
        );
        repo.ok("prune 1 --retention 1");
        signals
    };
    outputs.iter().map(fail).collect()
}

#[test]
fn stalled_is_three_like_failures_whatever_the_noise_and_the_pruning() {
    let signals = signals_of_failures(&[
        "2026-01-01T10:00:00Z <A at 0x7f3a2c001230> /tmp/a1/x: 2 failed in 0.12s",
        "2026-01-01T10:05:09Z <A at 0x55d0c0ffee00> /tmp/b22/x: 2 failed in 13.5s",
        "2026-01-02T11:00:00Z <A at 0x7f0000001111> /tmp/c/x: 2 failed in 1.0s",
        "1 failed",
    ]);
    assert_eq!(
        signals,
        [
            vec![],
            vec![],
            vec![
                "note stalled: test failed the same way in three iterations in a row; give the agent more to go on, or stop the run"
            ],
            vec![]
        ]
    );
}

#[test]
fn progress_is_not_a_stall() {
    assert_eq!(
        signals_of_failures(&["5 failed in 1s", "3 failed in 1s", "1 failed in 1s"]).concat(),
        QUIET
    );
    assert_eq!(
        signals_of_failures(&["a failed", "a failed", "b failed", "a failed"]).concat(),
        QUIET
    );
}

#[test]
fn flaky_needs_the_same_clean_tree() {
    let repo = Sandbox::repository();
    record(&repo, RED);
    let flaky = format!(
        "note flaky: test has both passed and failed on the files of {}; do not rely on it until that is fixed",
        short_head(&repo)
    );
    repo.git("commit -q --allow-empty -m Again");
    assert_eq!(record(&repo, GREEN), [flaky]);
    // The signal must last even when the red tick is no longer among the recent ticks that `record` reads.
    (0..4).for_each(|_| {
        assert_starts(
            record(&repo, GREEN),
            &["note no-new-commit", "note flaky: test"],
        )
    });

    iterate(&repo, &format!("{RED} --new-run"));
    repo.write("README", "fixed, but not committed\n");
    assert_starts(
        record(&repo, GREEN),
        &["warning dirty-tree", "note no-new-commit"],
    );
    repo.git("commit -q -a -m Fix");
    assert_eq!(record(&repo, GREEN), QUIET);
}

#[test]
fn regressed_is_raised_when_a_gate_that_passed_fails() {
    let repo = Sandbox::repository();
    iterate(&repo, BOTH);
    let swapped = format!("{GREEN} --gate-result lint=fail --gate-result new=fail");
    assert_eq!(
        iterate(&repo, &swapped),
        [
            "note regressed: lint passed in iteration 1 and now fails; look at what this iteration changed"
        ]
    );
    assert_eq!(iterate(&repo, &swapped), QUIET);
}

#[test]
fn a_signal_shows_in_every_view_outlives_its_evidence_and_decides_nothing() {
    let repo = Sandbox::repository();
    iterate(&repo, &format!("{BOTH} --loop"));
    super::work(&repo);
    repo.loopdb(&format!("record 1 {LINT_ALONE}"))
        .exits(0)
        .prints("gate-weakened")
        .prints("the gates pass");
    iterate(&repo, &format!("{LINT_ALONE} --step later"));
    repo.ok("prune 1 --retention 1");
    let ticks = &repo.json("history 1")["runs"][0]["ticks"];
    assert_eq!(
        (&ticks[1]["evidence"], &ticks[1]["decision"]["status"]),
        (&json!("pruned"), &json!("done"))
    );
    assert_eq!(each(&ticks[1]["signals"], "kind"), json!(["gate-weakened"]));
    for view in ["history 1", "closure 1", "export 1", "show 1 --tick 2"] {
        repo.loopdb(view)
            .exits(0)
            .prints("gate-weakened")
            .prints("test was a blocking gate");
    }
}
