//! The cost of `record`, `history`, `diff`, `why` and the merge gate must not grow with the store.

use crate::support::{Sandbox, project};

/// Parts of the statements that only commands about every issue run.
const OVER_THE_WHOLE_STORE: [&str; 3] = [
    "FROM issues ORDER BY key",
    "FROM runs ORDER BY began_order",
    "FROM ticks WHERE commit_id IS NOT NULL",
];

/// The statements in the code and the SQL files of `folders`.
fn statements(folders: &[&str]) -> Vec<String> {
    let in_code = regex::Regex::new(r#""((?:SELECT|INSERT|UPDATE|DELETE) [^"]*)""#).unwrap();
    let mut statements = Vec::new();
    for folder in folders {
        for path in std::fs::read_dir(project(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            let text = || std::fs::read_to_string(&path).unwrap();
            match path.file_name().unwrap().to_str().unwrap() {
                // Only `loopdb prune` runs these.
                "prune.rs" | "forget.rs" | "delete_run.sql" => {}
                // Only `verify` with no merge gate runs these.
                "integrity.rs" | "halves.rs" => {}
                name if name.ends_with(".sql") => statements.push(text()),
                name if name.ends_with(".rs") => statements.extend(
                    in_code
                        .captures_iter(&text())
                        .map(|found| found[1].to_owned()),
                ),
                _ => {}
            }
        }
    }
    statements
}

fn plan(database: &rusqlite::Connection, sql: &str) -> Vec<String> {
    let mut explain = database
        .prepare(&format!("EXPLAIN QUERY PLAN {sql}"))
        .unwrap();
    explain
        .raw_query()
        .mapped(|row| row.get(3))
        .map(Result::unwrap)
        .collect()
}

/// The plan's steps that read a whole table or index.
fn scans(database: &rusqlite::Connection, sql: &str) -> Vec<String> {
    let steps = plan(database, sql).into_iter();
    steps
        .filter(|step| {
            step.starts_with("SCAN") && step != "SCAN CONSTANT ROW" || step.contains("AUTOMATIC")
        })
        .collect()
}

/// A store's database, which plans as loopdb's own connections do.
fn planner() -> (Sandbox, rusqlite::Connection) {
    let sandbox = Sandbox::new();
    sandbox.ok("record 1 --gate-result test=fail");
    let database = sandbox.database();
    database
        .set_db_config(
            rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
            true,
        )
        .unwrap();
    (sandbox, database)
}

#[test]
fn the_queries_behind_record_history_diff_and_why_scan_no_table() {
    let (_sandbox, database) = planner();
    assert_eq!(
        scans(&database, "SELECT * FROM ticks WHERE title = ?"),
        ["SCAN ticks"],
        "a scan would be noticed"
    );
    let statements = statements(&[
        "src/store/ledger",
        "src/store/files",
        "src/store/retention",
        "sql/ledger",
        "sql/retention",
    ]);
    assert!(
        statements.len() > 55,
        "only {} statements were found",
        statements.len()
    );
    for index in ["by_tree", "by_change", "by_run_change", "by_issue_change"] {
        let uses_it = |sql: &String| {
            plan(&database, sql)
                .iter()
                .any(|step| step.contains(&format!("git_facts_{index} (")))
        };
        assert!(
            statements
                .iter()
                .any(|sql| sql.contains("LIMIT ?2") && uses_it(sql)),
            "`why` does not use {index}"
        );
    }
    for sql in statements
        .iter()
        .filter(|sql| !OVER_THE_WHOLE_STORE.iter().any(|part| sql.contains(part)))
    {
        let mut scans = scans(&database, sql);
        // The queue of files to remove is read whole, and each pass empties it.
        scans.retain(|step| step != "SCAN pending_removals");
        assert!(scans.is_empty(), "{sql}: {scans:?}");
    }
}

#[test]
fn the_queries_behind_the_merge_gate_scan_no_table() {
    let sandbox = Sandbox::new();
    sandbox.ok("record 1 --gate-result test=fail");
    let statements = statements(&["src/store/verify", "sql/verify"]);
    assert!(
        statements.len() > 6,
        "only {} statements were found",
        statements.len()
    );
    for sql in statements
        .iter()
        .filter(|sql| !OVER_THE_WHOLE_STORE.iter().any(|part| sql.contains(part)))
    {
        let mut scans = scans(&sandbox.database(), sql);
        // These are the query's own results so far.
        scans.retain(|step| !["SCAN wrong", "SCAN e"].contains(&step.as_str()));
        assert!(scans.is_empty(), "{sql}: {scans:?}");
    }
}

#[test]
fn a_list_of_one_verdict_is_read_in_order_from_its_index() {
    let (_sandbox, database) = planner();
    let read = |name: &str| std::fs::read_to_string(project("sql/queries").join(name)).unwrap();
    let sql =
        read("runs_by_verdict.sql").replace("{filter}", &format!("(\n{})", read("filter.sql")));
    let mut explain = database
        .prepare(&format!("EXPLAIN QUERY PLAN {sql}"))
        .unwrap();
    let plan = explain
        .raw_query()
        .mapped(|row| row.get::<_, String>(3))
        .map(Result::unwrap)
        .collect::<Vec<_>>();
    assert_eq!(
        plan.iter()
            .filter(|step| step.starts_with("SEARCH r USING INDEX runs_by_verdict"))
            .count(),
        2
    );
    // Only the newest runs are walked and sorted, and a limit ends that walk.
    let walks: Vec<&String> = plan
        .iter()
        .filter(|step| step.starts_with("SCAN") || step.contains("B-TREE FOR ORDER BY"))
        .collect();
    let of_the_newest_runs = [
        "SCAN r USING INDEX runs_by_activity",
        "SCAN recent",
        "USE TEMP B-TREE FOR ORDER BY",
    ];
    assert_eq!(walks, of_the_newest_runs, "{plan:?}");
}
