//! Tests that `loopdb sql` can run any query, and cannot change or create a file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::{record, red};
use crate::support::{Ran, Sandbox};

fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    record(&sandbox, "1 --loop", red("first\n  second"));
    sandbox
}

fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = glob::glob(&format!(
        "{}/**/*",
        sandbox.root.parent().unwrap().display()
    ))
    .unwrap()
    .flatten();
    paths
        .map(|path| (path.clone(), std::fs::read(path).ok()))
        .collect()
}

#[test]
fn whatever_could_write_attach_or_make_a_file_is_refused() {
    let sandbox = store();
    let before = files(&sandbox);
    assert!(before.contains_key(&sandbox.store().join("ledger.db")));
    for statement in [
        "DELETE FROM gate_output",
        "DELETE FROM gate_output RETURNING text",
        "UPDATE gates SET ok = 1",
        "WITH one AS (SELECT 1) UPDATE gates SET ok = 1 RETURNING ok",
        "INSERT INTO issues VALUES (9, 'x', 0, 0)",
        "REPLACE INTO totals VALUES (1, 0)",
        "DROP VIEW v_runs",
        "ALTER TABLE runs ADD COLUMN extra TEXT",
        "CREATE TABLE extra (a)",
        "CREATE TEMP TABLE extra AS SELECT 1",
        "CREATE TEMP VIEW extra AS SELECT 1",
        "CREATE INDEX extra ON runs (title)",
        "CREATE VIRTUAL TABLE temp.extra USING fts5(a)",
        "CREATE TRIGGER extra AFTER INSERT ON runs BEGIN SELECT 1; END",
        "SELECT 1; DELETE FROM gate_output",
        "SELECT 1; SELECT 2",
        "SELECT 1; PRAGMA user_version = 9",
        "ATTACH 'other.db' AS other",
        "ATTACH ':memory:' AS other",
        "/* */ attach 'file:other.db?mode=rwc' as other",
        "DETACH main",
        "VACUUM",
        "VACUUM INTO 'copy.db'",
        "ANALYZE",
        "REINDEX",
        "BEGIN IMMEDIATE",
        "SAVEPOINT held",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 9",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA writable_schema = ON",
        "PRAGMA wal_checkpoint(TRUNCATE)",
        "PRAGMA incremental_vacuum",
        "PRAGMA temp_store_directory = '.'",
        "EXPLAIN PRAGMA journal_mode = DELETE",
        "SELECT * FROM pragma_optimize",
        "SELECT load_extension('./absent')",
        "SELECT writefile('made', 'x')",
        ".output made",
    ] {
        let ran = Ran::of(sandbox.command("sql").arg(statement));
        assert_eq!(
            (ran.code, ran.stdout.as_str()),
            (Some(2), ""),
            "{statement}: {ran:#?}"
        );
        assert!(files(&sandbox) == before, "{statement} changed a file");
    }
}

#[test]
fn reading_is_allowed_in_all_its_forms() {
    let sandbox = store();
    for (statement, wanted) in [
        (
            "-- a comment\nSELECT count(*) AS n FROM v_runs; -- another",
            json!([{"n": 1}]),
        ),
        (
            "SELECT 'DROP TABLE runs; ATTACH' AS n",
            json!([{"n": "DROP TABLE runs; ATTACH"}]),
        ),
        (
            "WITH RECURSIVE c(n) AS (VALUES (1) UNION SELECT 2 FROM c) SELECT sum(n) AS n FROM c",
            json!([{"n": 3}]),
        ),
        ("SELECT value FROM json_each('[7]')", json!([{"value": 7}])),
        (
            "SELECT name FROM pragma_table_info('v_runs') LIMIT 1",
            json!([{"name": "issue"}]),
        ),
        ("SELECT 1 WHERE 0", json!([])),
        (
            "SELECT 1 a, 2.5 a, NULL a_2, x'00ff' b, -1e999 c",
            json!([{"a": 1, "a_3": 2.5, "a_2": null, "b": "00ff", "c": "-inf"}]),
        ),
    ] {
        assert_eq!(
            Ran::of(sandbox.command("sql --json").arg(statement))
                .exits(0)
                .json(),
            wanted,
            "{statement}"
        );
    }
}

#[test]
fn mistakes_are_named() {
    let sandbox = store();
    sandbox
        .loopdb("sql 'SELECT nope FROM v_runs'")
        .exits(2)
        .says("no such column: nope")
        .says("v_gates");
    sandbox
        .loopdb("sql 'SELEC 1'")
        .exits(2)
        .says("syntax error");
    sandbox.loopdb("sql ''").exits(2).says("empty");
    sandbox
        .loopdb("sql 'SELECT json(gate) FROM v_gates' --json")
        .exits(2)
        .says("malformed JSON");
}

#[test]
fn a_table_keeps_the_lines_of_a_cell() {
    assert_eq!(
        store().ok("sql 'SELECT gate, output FROM v_gates'"),
        "gate  output\ntest  first\n        second\n"
    );
}

#[test]
fn csv_defuses_formulas_but_leaves_numbers() {
    let printed =
        store().ok(r#"sql --csv "SELECT '=A1' AS '@h', '+1' a, '-x' b, char(13, 61) c, -3 d, NULL e, 'p,q' f""#);
    assert_eq!(
        printed,
        "'@h,a,b,c,d,e,f\n'=A1,'+1,'-x,\"'\n=\",-3,,\"p,q\"\n"
    );
}
