//! Tests the report about one issue.

use serde_json::{Value, json};

use super::{in_order, read};
use crate::queries::{green, record, record_tests, red};
use crate::support::Sandbox;

#[test]
fn the_grid_has_every_verdict_in_words_with_commits_and_signals() {
    let sandbox = Sandbox::repository();
    let first = sandbox.commit("a", "1\n");
    let gates = json!([
        {"gate": "test", "ok": true}, {"gate": "test", "findings": ["boom"]}, {"gate": "lint", "ok": true},
        {"gate": "style", "on_fail": "warn"}, {"gate": "e2e", "ok": true, "not_run": true},
    ]);
    record(&sandbox, "7 --loop --run-id night --title 'Fix add'", gates);
    let second = sandbox.commit("b", "2\n");
    record(
        &sandbox,
        "7",
        json!([{"gate": "test", "ok": true}, {"gate": "style", "ok": true, "skipped": true}]),
    );
    let history = sandbox.json("history 7");
    let parts = [
        "Issue 7 Fix add",
        "! done,",
        "Run night 2 of 3 iterations",
        &format!(
            "gate iteration 1 {} iteration 2 {}",
            &first[..7],
            &second[..7]
        ),
        "test ✓ passed ✓ passed test ✗ failed absent lint ✓ passed absent style ! failed (warn) – skipped",
        "e2e – deferred absent result ○ not done ✓ done",
        "Change a",
        "test ✗ failed boom",
        "Change b",
        "1 file, +1 -0",
        "! gate-weakened",
        history["runs"][0]["digest"].as_str().unwrap(),
    ];
    in_order(&read(&sandbox, "7"), &parts);
}

#[test]
fn pruned_evidence_says_so() {
    let sandbox = Sandbox::new();
    record_tests(
        &sandbox,
        "1",
        r#"<testcase classname="c" name="x"><failure message="off by one"/></testcase>"#,
    );
    record(&sandbox, "1", green());
    in_order(
        &read(&sandbox, "1"),
        &[
            "failed (1 of 1 test) exit status 1",
            "$ cp",
            "failed: c::x off by one",
        ],
    );
    sandbox.ok("prune --retention 1");
    let page = read(&sandbox, "1");
    in_order(
        &page,
        &[
            "output pruned",
            "failed: c::x (in suite) Its output was pruned, or not fetched.",
        ],
    );
    assert!(!page.contains("off by one"));
}

#[test]
fn long_output_keeps_both_ends_and_states_the_gap() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "\"it's\"",
        red(&format!("first {} last", "é ".repeat(100_000))),
    );
    let parts = [
        "first é",
        "of 300011 bytes left out",
        "é last",
        r"loopdb show &#39;it&#39;\&#39;&#39;s&#39; --tick 1",
    ];
    in_order(&read(&sandbox, "\"it's\""), &parts);
}

#[test]
fn a_red_gate_is_shown_however_many_green_ones_come_first() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "1",
        (0..500)
            .map(|n| json!({"gate": format!("g{n}"), "ok": n != 499}))
            .collect::<Value>(),
    );
    in_order(
        &read(&sandbox, "1"),
        &["g499 ✗ failed g0 ✓ passed", "Gates left out: 440."],
    );
}

#[test]
fn a_warning_is_shown_even_when_its_tick_is_left_out() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "1",
        json!([{"gate": "test", "ok": true, "error": "crashed"}]),
    );
    (0..31).for_each(|_| record(&sandbox, "1", green()));
    in_order(
        &read(&sandbox, "1"),
        &[
            "! passed-with-error",
            "Earlier ticks left out: 2.",
            "gate iteration 3 ",
        ],
    );
}

#[test]
fn runs_come_newest_first_and_filters_apply() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "1 --run-id old --max-iterations 1 --implementer ada",
        red("boom"),
    );
    record(&sandbox, "1 --run-id new --loop", green());
    in_order(
        &read(&sandbox, "1"),
        &["✓ done Run new", "Earlier runs", "✗ blocked Run old"],
    );
    let narrowed = read(&sandbox, "1 --implementer ada");
    assert!(
        narrowed.contains("Run old") && !narrowed.contains("Run new"),
        "{narrowed}"
    );
    in_order(&read(&sandbox, "1 --implementer bob"), &["No runs match."]);
}
