//! Tests that `stats` and the report count finished runs by their verdict.

use serde_json::json;

use super::*;
use crate::report::{in_order, read};
use crate::support::each;

#[test]
fn done_runs_are_counted_by_verdict() {
    let sandbox = broken();
    let start = sandbox.git("rev-parse HEAD");
    for (name, work) in [("cheat", CHEAT), ("honest", FIX)] {
        sandbox.git(&format!("reset -q --hard {start}"));
        commit(&sandbox, work);
        sandbox.ok(&format!(
            "record {name} {GATE} --base {start} --allow suspect --implementer {name}"
        ));
    }
    let stats = sandbox.json("stats");
    assert_eq!(stats["by_status"], json!({"done": 2}));
    assert_eq!(stats["done_by_verdict"], json!({"sound": 1, "suspect": 1}));
    assert_eq!(
        each(&stats["implementers"], "done_by_verdict"),
        json!([{"suspect": 1}, {"sound": 1}])
    );
    for holder in [&stats, &stats["implementers"][0]] {
        assert_eq!(
            holder.as_object().unwrap().keys().next_back().unwrap(),
            "done_by_verdict"
        );
    }
    in_order(
        &sandbox.ok("stats"),
        &[
            "done by verdict",
            "1 sound, 1 suspect",
            "cheat",
            "1 suspect",
            "honest",
            "1 sound",
        ],
    );
    let chart = "from done done (suspect) blocked still open";
    let parts = [
        "2 of 2 runs: 1 sound, 1 suspect",
        chart,
        "done by verdict cheat",
        "1 suspect honest",
        "1 sound",
    ];
    in_order(&read(&sandbox, ""), &parts);
    assert!(
        !sandbox
            .ok("report --implementer cheat --out -")
            .contains(r#"class="fill good" style"#)
    );
}

#[test]
fn a_verdict_that_no_longer_holds_is_unknown_and_the_table_leaves_out_what_tells_nothing() {
    let sandbox = Sandbox::new();
    for issue in ["plain", "red-since", "stale"] {
        sandbox.ok(&format!("record {issue} --gate-result test=pass"));
    }
    sandbox.ok("record red-since --step review --gate-result test=fail");
    sandbox.ok("record only-a-step --step review --gate-result test=pass");
    // The run now looks as it does when release 1.0, which stores no verdict, has added a tick to it.
    sandbox
        .database()
        .execute("UPDATE runs SET summed_ticks = 0 WHERE id = 3", [])
        .unwrap();
    assert_eq!(
        sandbox.json("stats")["done_by_verdict"],
        json!({"unaudited": 1, "unknown": 2})
    );
    assert!(!sandbox.ok("stats").contains("verdict"));
}

#[test]
fn an_audit_leaves_a_known_cost_whole() {
    let sandbox = broken();
    sandbox.write(
        "../usage.json",
        include_str!("../../fixtures/usage/claude.json"),
    );
    audit_of(&sandbox, &format!("{FIX}; cat ../usage.json"));
    sandbox.ok(&format!("audit 1 {GATE}"));
    let stats = sandbox.json("stats");
    assert!(
        stats["cost_usd"].as_f64().unwrap() > 0.0 && stats["cost_partial"] == false,
        "{stats}"
    );
    assert!(!sandbox.ok("closure 1").contains("partial"));
    sandbox.ok("verify");
}
