//! Compares the figures of `stats` with figures that were worked out by hand, and with a plain count of random runs.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{costing, green, import, record, record_tests, red, ship};
use crate::support::{Sandbox, each, seeded};

/// | issue | by    | iterations (cost)           | ends             |
/// |-------|-------|-----------------------------|------------------|
/// | 1     | ada   | g (1.00)                    | done             |
/// | 2     | ada   | r (0.25), g (none)          | done             |
/// | 3     | bob   | r, r, r (0.50 each)         | budget-exhausted |
/// | 4     | -     | a red step, r               | continue         |
/// | 5     | keel  | three records: r, r r, r r g | done            |
/// | 6     | keel  | two ships: g; and none      | done, unknown    |
fn known_store() -> Sandbox {
    let sandbox = Sandbox::new();
    let two_red = json!([
        {"gate": "test", "ok": false}, {"gate": "test", "ok": false}, {"gate": "lint", "ok": false},
        {"gate": "soft", "ok": false, "on_fail": "warn"}, {"gate": "later", "ok": false, "phase": "pre-merge"},
    ]);
    record(
        &sandbox,
        &format!("1 --loop --implementer ada {}", costing(&sandbox, 1.0)),
        green(),
    );
    record(
        &sandbox,
        &format!("2 --loop --implementer ada {}", costing(&sandbox, 0.25)),
        red("boom"),
    );
    record(&sandbox, "2 --implementer ada", green());
    for gates in [two_red.clone(), two_red, red("boom")] {
        record(
            &sandbox,
            &format!("3 --loop --implementer bob {}", costing(&sandbox, 0.5)),
            gates,
        );
    }
    record(&sandbox, "4 --loop --step red-proof", red("boom"));
    record(&sandbox, "4", red("boom"));
    let ships = [
        (5, "ship-5", "r"),
        (5, "ship-5", "rr"),
        (6, "ship-5", "g"),
        (5, "ship-5", "rrg"),
        (6, "other", ""),
    ];
    import(
        &sandbox,
        ships.map(|(issue, run_id, tries)| ship(Some(issue), run_id, tries)),
    );
    sandbox
}

#[test]
fn the_figures_of_a_known_store() {
    let sandbox = known_store();
    let mut stats = sandbox.json("stats");
    let implementers = stats
        .as_object_mut()
        .unwrap()
        .remove("implementers")
        .unwrap();
    let wanted = json!({
        "runs": 7,
        "ticks": 12,
        "by_status": {"done": 4, "budget-exhausted": 1, "continue": 1, "unknown": 1},
        "first_try": {"green": 2, "of": 6, "share": 2.0 / 6.0},
        "iterations_to_green": {"mean": 1.75, "median": 1.5, "counts": {"1": 2, "2": 1, "3": 1}},
        "cost_usd": 2.75,
        "cost_partial": true,
        "budget": [
            {"iteration": 1, "green": 2, "of": 6, "share": 2.0 / 6.0, "cumulative_share": 2.0 / 6.0},
            {"iteration": 2, "green": 1, "of": 3, "share": 1.0 / 3.0, "cumulative_share": 0.5},
            {"iteration": 3, "green": 1, "of": 2, "share": 0.5, "cumulative_share": 4.0 / 6.0},
        ],
        "blocking_gates": [{"name": "test", "iterations": 5, "runs": 3}, {"name": "lint", "iterations": 2, "runs": 1}],
        "flaky_gates": [],
        "flaky_tests": [],
        "done_by_verdict": {"unaudited": 4},
    });
    assert_eq!(stats, wanted);
    assert_eq!(
        each(&implementers, "implementer"),
        json!(["keel", "ada", "bob", null])
    );
    assert_eq!(each(&implementers, "runs"), json!([3, 2, 1, 1]));
    assert_eq!(
        each(&implementers, "cost_usd"),
        json!([null, 1.25, 1.5, null])
    );
    assert_eq!(
        each(&implementers, "cost_partial"),
        json!([false, true, false, false])
    );
    sandbox
        .loopdb("stats")
        .prints("7 runs, 12 ticks\n")
        .prints("green at the first try  33% (2 of 6)\n")
        .prints("2          3                    1 (33%)       50%\n")
        .prints("ada          2     2 (100%)  50%        1.5       $1.25+\n");
    assert_eq!(
        sandbox.json("list")["runs"].as_array().unwrap().len(),
        9,
        "every keel record is kept"
    );
    let before = sandbox.json("stats");
    sandbox.ok("prune --retention 0");
    assert_eq!(
        sandbox.json("stats"),
        before,
        "the figures do not need the evidence"
    );
}

#[test]
fn the_docs_explain_every_key() {
    fn keys(value: &Value) -> Vec<String> {
        match value {
            Value::Object(members) => members
                .iter()
                .flat_map(|(k, v)| [vec![k.clone()], keys(v)].concat())
                .collect(),
            Value::Array(items) => items.iter().flat_map(keys).collect(),
            _ => Vec::new(),
        }
    }
    let (sandbox, docs) = (
        known_store(),
        include_str!("../../../docs/reference/querying.md"),
    );
    for key in ["stats", "list", "search boom"]
        .iter()
        .flat_map(|line| keys(&sandbox.json(line)))
    {
        assert!(
            key.parse::<u8>().is_ok() || docs.contains(&format!("`{key}`")),
            "docs/reference/querying.md lacks `{key}`"
        );
    }
}

#[test]
fn a_run_that_changed_hands_charges_each_their_own_ticks() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        &format!("1 --loop --implementer dear {}", costing(&sandbox, 8.0)),
        red("boom"),
    );
    record(&sandbox, "1 --implementer free", green());
    let stats = sandbox.json("stats");
    let groups = &stats["implementers"];
    assert_eq!(each(groups, "implementer"), json!(["free", "dear"]));
    assert_eq!(
        (each(groups, "runs"), each(groups, "ticks")),
        (json!([1, 0]), json!([1, 1]))
    );
    assert_eq!(
        (each(groups, "cost_usd"), &stats["cost_usd"]),
        (json!([null, 8.0]), &json!(8.0))
    );
    sandbox.loopdb("stats").prints("dear         0     0 (-)");
}

#[test]
fn what_turns_without_a_change_is_flaky_and_what_a_commit_fixed_is_not() {
    let sandbox = Sandbox::repository();
    let failing = |name| {
        format!(r#"<testcase classname="c" name="{name}"><failure message="no"/></testcase>"#)
    };
    let passing = |name| format!(r#"<testcase classname="c" name="{name}"/>"#);
    record_tests(
        &sandbox,
        "1 --loop",
        &(failing("unsteady") + &passing("steady")),
    );
    record_tests(&sandbox, "1", &(passing("unsteady") + &passing("steady")));
    record_tests(&sandbox, "2 --loop", &failing("mended"));
    sandbox.commit("fix", "fix\n");
    let retried =
        r#"<testcase classname="c" name="retried"><flakyFailure message="once"/></testcase>"#;
    record_tests(&sandbox, "2", &(passing("mended") + retried));
    let stats = sandbox.json("stats");
    assert_eq!(
        stats["flaky_gates"],
        json!([{"name": "test", "iterations": 1, "runs": 1}])
    );
    assert_eq!(
        each(&stats["flaky_tests"], "name"),
        json!(["c::retried", "c::unsteady"])
    );
}

#[test]
fn one_red_among_many_is_not_rounded_away() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        (0..300).map(|issue| ship(Some(issue), "ship", if issue == 0 { "rrr" } else { "g" })),
    );
    sandbox.loopdb("stats").prints(">99% (299 of 300)");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_figures_agree_with_a_plain_count(records in prop::collection::vec((0..8usize, "[ab]", "r{0,2}[rg]?"), 1..40)) {
        let sandbox = Sandbox::new();
        import(&sandbox, records.iter().map(|(issue, run_id, tries)| ship(Some(*issue), run_id, tries)));
        let last: std::collections::HashMap<_, _> = records.iter().map(|(issue, id, tries)| ((issue, id), tries)).collect();
        let stats = sandbox.json("stats");
        prop_assert_eq!(&stats["runs"], last.len());
        prop_assert_eq!(&stats["ticks"], last.values().map(|tries| tries.len()).sum::<usize>());
        let mut greens: Vec<f64> = last.values().filter(|t| t.ends_with('g')).map(|t| t.len() as f64).collect();
        greens.sort_by(f64::total_cmp);
        let median = greens.get(greens.len() / 2).map(|high| (high + greens[(greens.len() - 1) / 2]) / 2.0);
        prop_assert_eq!(stats["iterations_to_green"]["median"].as_f64(), median);
        for iteration in 1..=3 {
            let (step, reached) = (&stats["budget"][iteration - 1], last.values().filter(|t| t.len() >= iteration).count());
            let turned = greens.iter().filter(|&&at| at == iteration as f64).count();
            let found = ["of", "green"].map(|key| step[key].as_u64().unwrap_or(0) as usize);
            prop_assert_eq!(found, [reached, turned]);
        }
    }
}
