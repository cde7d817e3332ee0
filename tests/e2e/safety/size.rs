//! Tests that neither the store nor an answer grows without a bound.

use serde_json::json;

use super::observe::RED;
use crate::exchange::handmade::{HandmadeRun, archive};
use crate::support::Sandbox;

const ENDLESS: &str = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c)";

/// Writes a JUnit file of failed tests. Their messages are so long that SQLite gives each row a page of its own.
fn write_failures(sandbox: &Sandbox, tests: usize) {
    let message = "at Widget.draw ".repeat(40);
    let case = |n| format!(r#"<testcase name="case {n}"><failure>{message}</failure></testcase>"#);
    sandbox.write(
        "junit.xml",
        format!(
            "<testsuite>{}</testsuite>",
            (0..tests).map(case).collect::<String>()
        ),
    );
}

fn database_bytes(sandbox: &Sandbox) -> u64 {
    sandbox.store().join("ledger.db").metadata().unwrap().len()
}

#[test]
fn max_bytes_counts_the_pages_that_evidence_rows_take() {
    let recorded = Sandbox::new();
    write_failures(&recorded, 200);
    (0..8).for_each(|_| drop(recorded.ok(&format!("record 1 {RED} --junit test=junit.xml"))));
    let imported = Sandbox::new();
    imported
        .loopdb_with_stdin("import -", recorded.ok("dump"))
        .exits(0);
    for sandbox in [recorded, imported] {
        assert!(database_bytes(&sandbox) > 3_000_000);
        sandbox.configure(r#""max_bytes": 1500000"#);
        sandbox.ok("prune");
        assert_eq!(sandbox.kept(1), [6, 7, 8]);
        assert!(
            database_bytes(&sandbox) < 1_800_000,
            "{}",
            database_bytes(&sandbox)
        );
        sandbox.ok("verify");
        sandbox.ok("prune 1 --forget");
        assert_eq!(
            sandbox.column::<i64>("SELECT evidence_bytes + overhead_bytes FROM totals"),
            [0]
        );
    }
}

#[test]
fn a_table_of_sql_stops_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("record 1 {RED}"));
    let table = |query: &str| sandbox.loopdb(&format!("sql \"{ENDLESS} {query}\""));
    let endless = table("SELECT x FROM c")
        .exits(0)
        .says("10000 lines or 1 MiB; --csv and --json print all");
    assert_eq!(endless.stdout.lines().last(), Some("10000"));
    assert_eq!(table("SELECT x FROM c LIMIT 10000").exits(0).stderr, "");
    let lines = table("SELECT replace(hex(zeroblob(50000)), '00', 'a' || char(10)) AS text")
        .exits(0)
        .says("left out");
    assert_eq!(lines.stdout.lines().count(), 1 + 10_000);
    assert!(
        table("SELECT zeroblob(2000000) AS bytes FROM c")
            .exits(0)
            .says("left out")
            .stdout
            .len()
            < 2 << 20
    );
    table("SELECT zeroblob(70000000)")
        .exits(2)
        .says("limit of 64 MiB");
    assert_eq!(
        table("SELECT x FROM c LIMIT 20000\" \"--csv")
            .exits(0)
            .stdout
            .lines()
            .count(),
        1 + 20_000
    );
}

#[test]
fn a_row_of_sql_has_a_limit() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("record 1 {RED}"));
    let row = |columns, bytes| {
        format!(
            "sql 'SELECT {}' --json",
            vec![format!("zeroblob({bytes})"); columns].join(",")
        )
    };
    sandbox
        .loopdb(&row(3, 30_000_000))
        .exits(2)
        .says("a row is over the limit of 128 MiB");
    sandbox
        .loopdb(&row(1000, 60_000_000))
        .exits(2)
        .says("its share of a wide row");
    sandbox.ok(&row(1000, 100));
}

#[test]
fn show_caps_its_lists_and_its_json_has_all() {
    let sandbox = Sandbox::new();
    write_failures(&sandbox, 103);
    let mut gates = vec![json!({"gate": "fine", "ok": true}); 101];
    gates.push(json!({"gate": "test", "ok": false}));
    sandbox.write("report.json", json!(gates).to_string());
    (0..54).for_each(|n| sandbox.write(&format!("out/tick1-{n}"), ""));
    sandbox.ok("record 1 --gates report.json --junit test=junit.xml --outputs out --tick 1");
    let shown = sandbox
        .loopdb("show 1")
        .prints("failed case 99\n")
        .prints("and 3 more; --json has all");
    shown.prints("Gates\n  and 2 more").prints("and 4 more");
    assert_eq!(
        sandbox.json("show 1")["gates"][101]["failed_tests"][102]["name"],
        "case 102"
    );
}

#[test]
fn a_list_that_is_cut_says_so() {
    let sandbox = Sandbox::new();
    for _ in 0..3 {
        sandbox.ok("record 1 --new-run --gate 'test=echo boom; false'");
    }
    assert_eq!(
        sandbox
            .loopdb("list --limit 2")
            .exits(0)
            .says("older runs are left out")
            .stdout
            .lines()
            .count(),
        1 + 2
    );
    assert_eq!(sandbox.loopdb("list --limit 3").exits(0).stderr, "");
    sandbox
        .loopdb("search boom --limit 2")
        .exits(0)
        .says("stopped at its limit");
    assert_eq!(sandbox.loopdb("search boom").exits(0).stderr, "");

    sandbox.ok("prune 1 --forget");
    sandbox.ok(&format!("record 1 {RED}"));
    let history = sandbox
        .loopdb("history 1 --limit 1")
        .prints("2 more forgotten runs left out");
    assert_eq!(history.stdout.matches("was forgotten").count(), 1);
    assert_eq!(
        sandbox.json("history 1 --limit 1")["forgotten"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    let without_ticks: Vec<_> = (1..=3).map(|n| HandmadeRun::new(n, json!({}))).collect();
    sandbox
        .loopdb_with_stdin("import -", archive(&without_ticks))
        .exits(0);
    let history = sandbox
        .loopdb("history 7 --limit 1")
        .prints("2 earlier runs with no tick left out");
    assert_eq!(history.stdout.matches("━━ Run").count(), 1);
}
