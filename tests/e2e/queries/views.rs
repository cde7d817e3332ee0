//! Tests the stable SQL views, and the queries in `sql/recipes` that the docs show.

use serde_json::{Value, json};

use super::{costing, green, record, record_tests, red};
use crate::support::{Ran, Sandbox, each, project};

fn ask(sandbox: &Sandbox, statement: &str) -> Value {
    Ran::of(sandbox.command("sql --json").arg(statement))
        .exits(0)
        .json()
}

#[test]
fn v_gates_agrees_with_history_for_every_combination_of_flags() {
    let sandbox = Sandbox::new();
    let mut gates = Vec::new();
    for on_fail in ["block", "suggest", "warn"] {
        for phase in ["guard", "test", "pre-merge"] {
            for bits in 0..32 {
                let mut gate = json!({"gate": format!("g{:03}", gates.len()), "on_fail": on_fail, "phase": phase});
                for (bit, flag) in ["ok", "not_run", "unconfigured", "skipped", "timed_out"]
                    .iter()
                    .enumerate()
                {
                    gate[flag] = json!(bits >> bit & 1 == 1);
                }
                gates.push(gate);
            }
        }
    }
    record(&sandbox, "1", gates.into());
    let tick = &sandbox.json("history 1")["runs"][0]["ticks"][0];
    let verdicts = each(
        &ask(&sandbox, "SELECT verdict FROM v_gates ORDER BY gate"),
        "verdict",
    );
    assert_eq!(verdicts.as_array().unwrap().len(), 288);
    assert_eq!(verdicts, each(&tick["gates"], "verdict"));
    let blocking = each(
        &ask(
            &sandbox,
            "SELECT gate FROM v_gates WHERE blocking ORDER BY gate",
        ),
        "gate",
    );
    assert_eq!(blocking, tick["decision"]["blocking"]);
}

#[test]
fn the_views_join_on_their_common_columns_and_outlive_pruning() {
    let sandbox = Sandbox::new();
    record_tests(
        &sandbox,
        "7 --run-id a",
        r#"<testcase name="x"><failure message="no"/></testcase><testcase name="y"/>"#,
    );
    record(&sandbox, "7", green());
    let joined = "SELECT issue, run_id, tick, t.status, message FROM v_tests t JOIN v_gates USING (issue, run_id, tick)
        JOIN v_ticks USING (issue, run_id, tick) JOIN v_runs USING (issue, run_id) ORDER BY name";
    let row = |status, message| json!({"issue": "7", "run_id": "a", "tick": 1, "status": status, "message": message});
    assert_eq!(
        ask(&sandbox, joined),
        json!([row("failed", Some("no")), row("passed", None)])
    );
    sandbox.ok("prune --retention 1");
    assert_eq!(ask(&sandbox, joined), json!([row("failed", None)]));
}

#[test]
fn every_recipe_is_in_the_docs_and_gives_the_right_rows() {
    let sandbox = Sandbox::new();
    record_tests(
        &sandbox,
        "stuck --loop",
        r#"<testcase classname="c" name="x"><failure/></testcase>"#,
    );
    record(&sandbox, "retried --max-iterations 1", red("boom"));
    record(&sandbox, "retried --new-run", green());
    record(
        &sandbox,
        "soft --loop",
        json!([{"gate": "test", "ok": false, "on_fail": "warn"}]),
    );
    (0..3).for_each(|_| record(&sandbox, "slow", red("the same")));
    record(&sandbox, "slow", green());
    let line = format!(
        "record paid --gate-result test=pass {}",
        costing(&sandbox, 1.5)
    );
    sandbox.loopdb_at("2001-02-03T04:05:06Z", &line).exits(0);
    sandbox.ok(
        "record refused --require-sound --gate-result test=pass --junit test=../cases.xml --loop",
    );
    sandbox.ok("record refused --gate-result test=pass");
    let wanted = [
        ("cost_by_day", "usd", json!(1.5)),
        ("failing_tests", "name", json!("c::x")),
        ("greens_with_warnings", "issue", json!("soft")),
        ("refused_greens", "issue", json!("refused")),
        ("slow_gates", "times", json!(1)),
        ("stuck", "issue", json!("stuck")),
    ];
    let docs = include_str!("../../../docs/reference/querying.md");
    assert_eq!(
        std::fs::read_dir(project("sql/recipes")).unwrap().count(),
        wanted.len()
    );
    assert_eq!(docs.matches("```sql").count(), wanted.len());
    for (name, column, value) in wanted {
        let recipe = std::fs::read_to_string(project(&format!("sql/recipes/{name}.sql"))).unwrap();
        assert!(
            docs.contains(&format!("```sql\n{recipe}```")),
            "docs/reference/querying.md lacks {name}.sql as it is"
        );
        let cells = each(&ask(&sandbox, &recipe), column);
        assert_eq!(
            cells
                .as_array()
                .unwrap()
                .iter()
                .filter(|cell| !cell.is_null())
                .collect::<Vec<_>>(),
            [&value],
            "{name}"
        );
    }
}
