//! Tests that `verify` notices a change to any column and a row deleted from any table, and that it names the issue or
//! tick that was damaged. The tables and columns are read from the schema, so a new one is covered at once.

use std::collections::BTreeSet;

use rusqlite::Connection;
use rusqlite::types::Value;

use super::full_store::{full_store, problems_after};
use crate::support::Sandbox;

/// These tables hold neither ledger nor evidence, so `verify` does not check them.
const HOUSEKEEPING: [(&str, &str); 3] = [
    ("refinery_schema_history", "which migrations have run"),
    (
        "pending_removals",
        "a queue of files that the ledger already calls pruned",
    ),
    ("prune_log", "a log of local passes, which trims itself"),
];

/// These tables say what a git remote has. No digest covers them, and only `push` and `fetch` fill them.
const OF_REMOTES: [&str; 4] = [
    "remote_shards",
    "remote_copies",
    "run_sources",
    "push_marks",
];

/// `verify` misses some changes to these columns, for the reasons given. `verify.rs` tests the changes to them that it
/// must notice.
const UNCOVERED: [(&str, &str); 12] = [
    (
        "acceptances.made_here",
        "says only how this store came by it",
    ),
    ("totals.id", "the schema allows one value"),
    (
        "ticks.id",
        "a local row id, which nothing refers to if the tick is from keel",
    ),
    (
        "ticks.tick",
        "a local number, which may change as long as the order holds",
    ),
    ("issues.last_tick", "raising it only skips local numbers"),
    (
        "runs.summed_ticks",
        "changing it only has the verdict and branch read from the ticks",
    ),
    (
        "ticks.evidence",
        "a tick without evidence is the same kept or pruned",
    ),
    (
        "ticks.overhead_bytes",
        "a local measure, which is checked only against the store's total",
    ),
    (
        "files.folder_id",
        "a local path, with no file to check once that is pruned",
    ),
    (
        "files.local_name",
        "a local path, with no file to check once that is pruned",
    ),
    (
        "absent_runs.run_id",
        "a label for a run that is gone; the chain holds its uid and digest",
    ),
    (
        "absent_runs.reason",
        "says only why this store lacks the run",
    ),
];

/// One row of a table. `filter` is the condition that selects it. `places` is a query for the ways in which a problem
/// about the row may begin, such as `1/4:` for tick 4 of issue 1.
struct Row {
    filter: String,
    places: String,
}

fn list<T: rusqlite::types::FromSql>(database: &Connection, sql: &str) -> Vec<T> {
    database
        .prepare(sql)
        .unwrap()
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

fn columns(database: &Connection, table: &str) -> Vec<String> {
    list(
        database,
        &format!("SELECT name FROM pragma_table_info('{table}')"),
    )
}

/// Returns the tables that hold the ledger and the evidence.
fn tables(repo: &Sandbox) -> Vec<String> {
    let database = repo.database();
    let mut tables: Vec<String> = list(
        &database,
        "SELECT name FROM sqlite_schema WHERE type = 'table'",
    );
    tables.retain(|table| !OF_REMOTES.contains(&table.as_str()));
    for table in &tables {
        assert_ne!(
            list::<i64>(&database, &format!("SELECT count(*) FROM {table}")),
            [0],
            "{table} is empty"
        );
    }
    assert!(
        HOUSEKEEPING
            .iter()
            .all(|(name, _)| tables.iter().any(|table| table == name))
    );
    tables.retain(|table| HOUSEKEEPING.iter().all(|(name, _)| table != name));
    tables
}

fn rows(database: &Connection, table: &str, condition: &str) -> Vec<Row> {
    let keys: Vec<String> = list(
        database,
        &format!("SELECT name FROM pragma_table_info('{table}') WHERE pk"),
    );
    let filter = keys
        .iter()
        .map(|key| format!("'{key} = ' || quote({key})"))
        .collect::<Vec<_>>()
        .join(" || ' AND ' || ");
    let has = |name: &str| columns(database, table).iter().any(|column| column == name);
    let ticks = "SELECT key || '/' || tick || ':' FROM ticks t
                 JOIN runs r ON r.id = t.run JOIN issues i ON i.id = r.issue_id WHERE";
    let issue = "SELECT key || '/' FROM issues WHERE id";
    let (places, link) = match table {
        "ticks" => (format!("{ticks} t.id"), "id"),
        "runs" => (format!("{ticks} t.run"), "id"),
        "issues" => (issue.to_owned(), "id"),
        _ if has("tick_id") => (format!("{ticks} t.id"), "tick_id"),
        _ if has("run") => (format!("{ticks} t.run"), "run"),
        _ if has("issue_id") => (issue.to_owned(), "issue_id"),
        _ => ("SELECT '-/null: the store' WHERE 1".to_owned(), "1"),
    };
    let row = |filter| Row {
        places: format!("{places} = (SELECT {link} FROM {table} WHERE {filter})"),
        filter,
    };
    list::<String>(
        database,
        &format!("SELECT {filter} FROM {table} WHERE {condition}"),
    )
    .into_iter()
    .map(row)
    .collect()
}

fn first_and_last(mut rows: Vec<Row>) -> Vec<Row> {
    let last = rows.pop();
    rows.into_iter().take(1).chain(last).collect()
}

/// Makes `change`, and returns whether `verify` names the place that `row` had before or has after it, with the
/// problems that it found. Returns `None` if SQLite refuses the change.
fn is_placed(
    repo: &Sandbox,
    row: &Row,
    change: &str,
    values: &[&Value],
) -> Option<(bool, Vec<String>)> {
    let mut places: Vec<String> = Vec::new();
    let found = problems_after(repo, "", |database| {
        places = list(database, &row.places);
        database.execute(change, rusqlite::params_from_iter(values))?;
        places.extend(list(database, &row.places));
        Ok(())
    })?;
    Some((
        found
            .iter()
            .any(|problem| places.iter().any(|place| problem.starts_with(place))),
        found,
    ))
}

/// Returns other values for a cell. Those most likely to look real come first: the values of other rows, then small
/// changes to its own, and then words from the schema.
fn other_values(database: &Connection, table: &str, column: &str, row: &Row) -> Vec<Value> {
    let now: Value = list(
        database,
        &format!("SELECT {column} FROM {table} WHERE {}", row.filter),
    )
    .remove(0);
    let mut values: Vec<Value> = list(
        database,
        &format!("SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL"),
    );
    values.extend(match &now {
        Value::Integer(number) => vec![
            (number + 1).into(),
            (number - 1).into(),
            (number + 100).into(),
        ],
        Value::Text(text) => vec![format!("{text}x").into()],
        Value::Blob(bytes) => vec![
            [&bytes[..bytes.len() - 1], &[bytes[bytes.len() - 1] ^ 1]]
                .concat()
                .into(),
        ],
        _ => vec![1.into(), vec![1u8; 32].into()],
    });
    let schema: String = list(
        database,
        &format!("SELECT sql FROM sqlite_schema WHERE name = '{table}'"),
    )
    .remove(0);
    let words = regex::Regex::new("'([a-z-]+)'").unwrap();
    values.extend(
        words
            .captures_iter(&schema)
            .map(|word| word[1].to_owned().into()),
    );
    values.retain(|value| *value != now);
    values
}

/// Changes one column in a few rows, and describes each change whose place `verify` did not name.
fn misses(repo: &Sandbox, table: &str, column: &str) -> Vec<String> {
    let database = repo.database();
    let mut chosen = first_and_last(rows(&database, table, &format!("{column} NOT NULL")));
    chosen.extend(
        rows(&database, table, &format!("{column} IS NULL"))
            .into_iter()
            .take(1),
    );
    let trials: Vec<_> = chosen
        .iter()
        .map(|row| (row, other_values(&database, table, column, row)))
        .collect();
    drop(database);
    let (mut changes, mut missed) = (0, Vec::new());
    for (row, values) in trials {
        let update = format!("UPDATE {table} SET {column} = ?1 WHERE {}", row.filter);
        let attempt = |value| Some((value, is_placed(repo, row, &update, &[value])?));
        if let Some((value, (placed, found))) = values.iter().find_map(attempt) {
            changes += 1;
            missed.extend((!placed).then(|| format!("{update} with {value:?} gave {found:?}")));
        }
    }
    missed.extend((changes == 0).then(|| "no change was accepted".to_owned()));
    missed
}

#[test]
fn verify_names_the_place_of_a_change_to_any_column() {
    let repo = full_store();
    let (mut uncovered, mut explanations) = (BTreeSet::new(), Vec::new());
    for table in tables(&repo) {
        let names = columns(&repo.database(), &table);
        for column in names {
            let missed = misses(&repo, &table, &column);
            uncovered.extend((!missed.is_empty()).then(|| format!("{table}.{column}")));
            explanations.extend(missed);
        }
    }
    assert_eq!(
        uncovered,
        UNCOVERED.iter().map(|(name, _)| name.to_string()).collect(),
        "{explanations:#?}"
    );
}

#[test]
fn verify_names_the_place_of_a_row_deleted_from_any_table() {
    let repo = full_store();
    let mut missed = Vec::new();
    for table in tables(&repo) {
        let chosen = first_and_last(rows(&repo.database(), &table, "1"));
        for row in chosen {
            let delete = format!("DELETE FROM {table} WHERE {}", row.filter);
            let (placed, found) = is_placed(&repo, &row, &delete, &[]).unwrap();
            // A deleted issue or tick can no longer be named, so the problem names the rows that it leaves behind.
            let left_behind = |problem: &String| match table.as_str() {
                "issues" => problem.contains("belong to issues that are gone"),
                "ticks" => !problem.starts_with("-/") && problem.contains(" gone"),
                _ => false,
            };
            missed.extend(
                (!placed && !found.iter().any(left_behind))
                    .then(|| format!("{delete} gave {found:?}")),
            );
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
