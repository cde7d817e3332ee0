//! The cost of `record` and `history` must not grow with the store.

use crate::support::{Sandbox, project};

/// The plan's steps that read a whole table or index.
fn scans(database: &rusqlite::Connection, sql: &str) -> Vec<String> {
    let mut explain = database.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
    let steps = explain.raw_query().mapped(|row| row.get::<_, String>(3)).map(Result::unwrap);
    steps.filter(|step| step.starts_with("SCAN") && step != "SCAN CONSTANT ROW" || step.contains("AUTOMATIC")).collect()
}

#[test]
fn the_queries_behind_record_and_history_scan_no_table() {
    let sandbox = Sandbox::new();
    sandbox.ok("record 1 --gate-result test=fail");
    let database = sandbox.database();
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).unwrap();
    assert_eq!(scans(&database, "SELECT * FROM ticks WHERE title = ?"), ["SCAN ticks"], "a scan would be noticed");
    for folder in ["read", "record", "prune"] {
        for query in std::fs::read_dir(project("sql").join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
            let mut scans = scans(&database, &std::fs::read_to_string(&query).unwrap());
            // The queue of files to remove is read whole, and each pass empties it.
            scans.retain(|step| step != "SCAN pending_removals");
            assert!(scans.is_empty(), "{}: {scans:?}", query.display());
        }
    }
}
