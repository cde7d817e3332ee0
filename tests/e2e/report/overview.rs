//! Tests the report about a whole store.

use serde_json::json;

use super::{in_order, read};
use crate::queries::{costing, green, import, record, red, ship};
use crate::support::Sandbox;

#[test]
fn what_needs_attention_comes_first_with_its_cause() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        &format!("clean --loop --implementer ada {}", costing(&sandbox, 1.5)),
        green(),
    );
    record(&sandbox, "open --loop", red("not yet"));
    record(&sandbox, "weak --loop", red("boom"));
    record(
        &sandbox,
        "weak",
        json!([{"gate": "test", "on_fail": "warn"}, {"gate": "lint", "ok": true}]),
    );
    record(
        &sandbox,
        "stuck --max-iterations 1 --title 'Fix add'",
        red("left: 1"),
    );
    record(&sandbox, "stuck --step recheck", green());
    record(
        &sandbox,
        "bare --loop",
        json!([{"gate": "test", "unconfigured": true}]),
    );
    let parts = [
        "4 runs need attention",
        "✗ 2 blocked ! 1 green with warnings ○ 1 still open",
        "Open findings",
        "Issue weak ✗ gate-weakened",
        "Blocked 2 Issue bare ✗ blocked 1 of 3 iterations · a gate has no command",
        "Issue stuck Fix add ✗ blocked",
        "test ✗ failed left: 1",
        "Green with warnings 1 Issue weak ✗ suspect ! done, 1 warning",
        "! gate-weakened test",
        "Still open 1 Issue open",
        "Done 40% 2 of 5 runs: 1 unaudited, 1 suspect Green at the first try 20% 1 of 5 runs Iterations to green 1.5",
        "Cost $1.50+",
        "Outcomes over time",
        "at iteration 1 1 20% green by then at iteration 2 1 40% green by then not green 3",
        "Gates that block",
        "test 4 in 4 runs",
        "ada 1 1 (100%) 100% 1.0 $1.50",
        "Latest runs",
        "! done, 1 warning weak",
        "✓ done clean",
    ];
    in_order(&read(&sandbox, ""), &parts);
    in_order(
        &read(&sandbox, "--implementer ada"),
        &["Nothing needs attention", "worked on by ada", "1 of 1 run"],
    );
    in_order(
        &read(&sandbox, "--until 2001-01-01"),
        &["No runs", "until 2001-01-01 23:59 UTC", "No run matches"],
    );
}

#[test]
fn only_a_later_green_of_the_same_issue_sets_a_red_run_aside() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "mended --max-iterations 1 --implementer ada",
        red("boom"),
    );
    record(&sandbox, "mended --new-run", green());
    record(&sandbox, "broken --loop", green());
    record(&sandbox, "broken --new-run --max-iterations 1", red("boom"));
    import(
        &sandbox,
        [
            ship(None, "a", "rrr"),
            ship(None, "b", "g"),
            ship(Some(5), "c", "r"),
            ship(Some(5), "c", "rg"),
        ],
    );
    in_order(
        &read(&sandbox, ""),
        &[
            "2 runs need attention",
            "Issue broken",
            "Issue unassigned",
            "has been done since: 1.",
        ],
    );
    in_order(
        &read(&sandbox, "--implementer ada"),
        &["1 run needs attention", "Issue mended"],
    );
}

#[test]
fn a_green_is_in_doubt_after_a_red_step_but_not_after_a_red_proof() {
    let sandbox = Sandbox::new();
    record(&sandbox, "1 --loop --step red-proof", red("as planned"));
    record(&sandbox, "1", green());
    in_order(&read(&sandbox, ""), &["Nothing needs attention"]);
    record(&sandbox, "1 --step review", red("broke again"));
    let parts = [
        "1 run needs attention",
        "! done, then red",
        "review failed",
        "broke again",
    ];
    in_order(&read(&sandbox, ""), &parts);
    record(
        &sandbox,
        "1 --step review",
        json!([{"gate": "test", "ok": true, "skipped": true}, {"gate": "lint", "ok": true}]),
    );
    in_order(&read(&sandbox, ""), &["! done, then red"]);
    record(&sandbox, "1 --step review", green());
    in_order(&read(&sandbox, ""), &["Nothing needs attention"]);
}

#[test]
fn keel_records_without_a_loop_are_not_called_fine() {
    let sandbox = Sandbox::new();
    import(&sandbox, [ship(Some(1), "a", "")]);
    in_order(
        &read(&sandbox, ""),
        &["No outcome was recorded", "1 with no outcome", "– unknown"],
    );
}

#[test]
fn the_timeline_widens_its_columns_to_hold_any_span() {
    let sandbox = Sandbox::new();
    for (issue, (now, result, period, row)) in [
        (
            "2026-03-04T05:59:59Z",
            "pass",
            "one hour",
            "2026-03-04 05:00 1 0 0",
        ),
        (
            "2026-03-04T06:00:00Z",
            "fail",
            "one hour",
            "2026-03-04 05:00 1 0 0 2026-03-04 06:00 0 1 0",
        ),
        (
            "2026-03-30T00:00:00Z",
            "pass",
            "one day",
            "2026-03-04 1 1 0 2026-03-30 1 0 0",
        ),
        (
            "2026-09-06T23:00:00Z",
            "pass",
            "one week",
            "2026-03-02 1 1 0 2026-03-30 1 0 0 2026-08-31 1 0 0",
        ),
        ("9999-12-31T23:59:59Z", "fail", "16384 weeks", " 3 1 0 "),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.loopdb_at(
            now,
            &format!("record {issue} --max-iterations 1 --gate-result test={result}"),
        );
        in_order(
            &read(&sandbox, ""),
            &[
                &format!("a column is {period}."),
                "from done blocked still open",
                row,
            ],
        );
    }
}
