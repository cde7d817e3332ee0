//! Tests that `verify` finds swapped and added rows, changed files, a damaged database and a missing `--expect` digest,
//! and that it does not take pruning for damage.

use serde_json::json;

use super::full_store::{full_store, problems_after};
use super::{GREEN, QUIET, RED, assert_starts, iterate, problems, record};
use crate::support::Sandbox;

#[track_caller]
fn assert_found(repo: &Sandbox, change: &str, start: &str) {
    for issue in ["", "1"] {
        let found = problems_after(repo, issue, |database| database.execute_batch(change)).unwrap();
        assert!(
            found.iter().any(|problem| problem.starts_with(start)),
            "{change} gave {found:#?}"
        );
    }
}

fn swap(table: &str, column: &str, (one, other): (i64, i64), scope: &str) -> String {
    let set = |to, from| {
        format!("UPDATE {table} SET {column} = {to} WHERE {column} = {from} AND {scope};")
    };
    [set(999, one), set(one, other), set(other, 999)].concat()
}

fn of_tick(number: i64) -> String {
    format!("(SELECT id FROM ticks WHERE tick = {number} AND issue_id = 1)")
}

#[test]
fn swapped_rows_are_found() {
    let repo = full_store();
    for table in [
        "gates",
        "gate_output",
        "test_results",
        "test_marks",
        "files",
    ] {
        assert_found(
            &repo,
            &swap(
                table,
                "ordinal",
                (0, 1),
                &format!("tick_id = {}", of_tick(4)),
            ),
            "1/4:",
        );
    }
    assert_found(
        &repo,
        &swap(
            "changed_files",
            "ordinal",
            (0, 1),
            &format!("tick_id = {}", of_tick(2)),
        ),
        "1/2:",
    );
    assert_found(
        &repo,
        &swap("ticks", "position", (2, 3), "issue_id = 1 AND tick < 5"),
        "1/4:",
    );
    assert_found(
        &repo,
        &swap("ticks", "tick", (5, 6), "issue_id = 1"),
        "1/5:",
    );
}

#[test]
fn added_rows_are_found() {
    let repo = full_store();
    let (pruned, kept) = (of_tick(2), of_tick(5));
    for (change, place) in [
        (
            format!("INSERT INTO gate_output VALUES ({kept}, 0, 0, '')"),
            "1/5:",
        ),
        (
            format!("INSERT INTO gate_output VALUES ({pruned}, 0, 0, 'forged')"),
            "1/2:",
        ),
        (
            format!("INSERT INTO gate_output VALUES ({pruned}, 0, 0, '')"),
            "1/2:",
        ),
        (
            format!("INSERT INTO test_marks VALUES ({kept}, 9, 0, 'forged', 'fixed', NULL, NULL)"),
            "1/5:",
        ),
        (
            format!("INSERT INTO signals VALUES ({kept}, 9, 'flaky', 'note', NULL, 'forged')"),
            "1/5:",
        ),
        (
            format!(
                "INSERT INTO audits (tick_id, verdict, start_commit, complete) VALUES ({kept}, 'sound', NULL, 1)"
            ),
            "1/5:",
        ),
        (
            format!(
                "INSERT INTO reasons (tick_id, ordinal, kind, verdict, detail) VALUES ({kept}, 0, 'flaky', 'review', 'forged')"
            ),
            "1/5:",
        ),
        (
            "INSERT INTO starts SELECT id, 9, digest, 0, '', NULL, '' FROM runs WHERE run_id = 'b'"
                .to_owned(),
            "1/6:",
        ),
        (
            "INSERT INTO keel_records SELECT id, x'02000000207b7d' FROM runs WHERE run_id = 'b'"
                .to_owned(),
            "1/5:",
        ),
    ] {
        assert_found(&repo, &change, place);
    }
}

#[test]
fn local_columns_are_checked_where_they_matter() {
    let repo = full_store();
    for change in [
        "UPDATE ticks SET evidence = 'pruned' WHERE issue_id = 1 AND tick = 4",
        "UPDATE ticks SET evidence = 'kept' WHERE issue_id = 1 AND tick = 4",
        "UPDATE ticks SET id = 99 WHERE issue_id = 1 AND tick = 4",
        "UPDATE issues SET last_tick = 3",
        "UPDATE files SET folder_id = NULL",
        "UPDATE files SET local_name = CAST('tick4-other' AS BLOB) WHERE folder_id NOT NULL",
    ] {
        assert_found(&repo, change, "1/4:");
    }
    assert_found(
        &repo,
        "UPDATE ticks SET evidence = 'kept' WHERE tick = 2",
        "1/2:",
    );
}

/// Returns SQL that removes ticks as cleanly as someone who knows the schema could.
fn remove_ticks(condition: &str) -> String {
    let tables = "patches gate_output test_results test_marks gates changed_files git_facts signals usage files";
    let delete = |table| {
        format!("DELETE FROM {table} WHERE tick_id IN (SELECT id FROM ticks WHERE {condition});")
    };
    let rest = "UPDATE totals SET evidence_bytes = (SELECT sum(evidence_bytes) FROM ticks)
                                              + (SELECT sum(evidence_bytes) FROM starts);";
    format!(
        "{} DELETE FROM ticks WHERE {condition}; {rest}",
        tables.split(' ').map(delete).collect::<String>()
    )
}

fn remove_run(label: &str) -> String {
    remove_ticks(&format!(
        "run = (SELECT id FROM runs WHERE run_id = '{label}')"
    )) + &format!(
        "DELETE FROM runs WHERE run_id = '{label}'; UPDATE issues SET run_count = run_count - 1 WHERE id = 1"
    )
}

#[test]
fn a_whole_tick_or_run_taken_out_is_found() {
    let repo = full_store();
    assert_found(
        &repo,
        &remove_ticks("issue_id = 1 AND tick = 2"),
        "1/3: its digest does not match",
    );
    assert_found(
        &repo,
        &remove_ticks("tick = 3"),
        "1/4: its digest does not match",
    );
    assert_found(
        &repo,
        &remove_ticks("tick = 6"),
        "1/5: run b does not add up",
    );
    assert_found(&repo, &remove_run("a"), "1/5: the run before b");
}

#[test]
fn a_cut_tail_is_found_only_with_the_digest_from_the_closure_comment() {
    let repo = full_store();
    let closure = repo.ok("closure 1");
    let digest = regex::Regex::new("Digest:\\*\\* `(.*)`")
        .unwrap()
        .captures(&closure)
        .unwrap()[1]
        .to_owned();
    let expect = format!("1 --expect {digest}");
    assert_eq!(problems(&repo, &expect), QUIET);
    let after_the_cut = |flags| {
        problems_after(&repo, flags, |database| {
            database.execute_batch(&remove_run("b"))
        })
        .unwrap()
    };
    assert_eq!(after_the_cut(""), QUIET);
    assert_eq!(
        after_the_cut(&expect),
        [format!("1/null: no intact tick has the digest {digest}")]
    );
}

#[test]
fn expect_takes_any_intact_tick_of_the_issue() {
    let repo = Sandbox::repository();
    let digest_of = |line: String| repo.json(&line)["digest"].as_str().unwrap().to_owned();
    let (first, other) = (
        digest_of(format!("record 1 {RED}")),
        digest_of(format!("record 2 {RED}")),
    );
    let second = digest_of(format!("record 1 {GREEN}"));
    assert_eq!(problems(&repo, &format!("1 --expect {first}")), QUIET);
    assert_starts(
        problems(&repo, &format!("1 --expect {other}")),
        &["1/null: no intact tick"],
    );
    repo.database()
        .execute("UPDATE ticks SET title = 'edited' WHERE tick = 1", [])
        .unwrap();
    for digest in [&first, &second] {
        assert_starts(
            problems(&repo, &format!("1 --expect {digest}")),
            &["1/1: its digest", "1/null: no intact tick"],
        );
    }
    repo.loopdb(&format!("verify --expect {first}"))
        .exits(2)
        .says("<ISSUE");
    repo.loopdb("verify 1 --expect sha256:abc")
        .exits(2)
        .says("64 hex digits");
}

#[test]
fn an_edited_or_missing_file_is_found() {
    let repo = full_store();
    let files = repo.json("show 1 --tick 4")["files"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(files.len(), 2);
    for path in files.iter().map(|file| file["path"].as_str().unwrap()) {
        let content = std::fs::read(path).unwrap();
        std::fs::write(path, content.to_ascii_uppercase()).unwrap();
        assert_eq!(
            problems(&repo, ""),
            [format!("1/4: the file {path} does not match its hash")]
        );
        repo.loopdb("verify")
            .exits(1)
            .prints("issue 1, tick 4: the file")
            .prints("failed: 1 problem in");
        assert_eq!(problems(&repo, "42"), QUIET);
        std::fs::remove_file(path).unwrap();
        assert_eq!(
            problems(&repo, "1"),
            [format!("1/4: the file {path} is missing")]
        );
        std::fs::write(path, content).unwrap();
    }
}

#[test]
fn sqlite_checks_its_own_pages() {
    let repo = Sandbox::repository();
    record(&repo, GREEN);
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'runs_by_activity'";
    let page: i64 = repo
        .database()
        .query_row(sql, [], |row| row.get(0))
        .unwrap();
    let path = repo.store().join("ledger.db");
    let mut bytes = std::fs::read(&path).unwrap();
    // This byte is part of the page's count of cells.
    bytes[page as usize + 4] = 0;
    std::fs::write(path, bytes).unwrap();
    assert!(
        problems(&repo, "")
            .iter()
            .any(|problem| problem.starts_with("-/null: SQLite's integrity check"))
    );
}

#[test]
fn pruning_and_forgetting_are_not_damage_and_change_no_digest() {
    let repo = full_store();
    let digests = || crate::support::each(&repo.json("history 1")["runs"], "digest");
    let before = digests();
    assert_ne!(repo.json("prune --retention 1")["ticks"], 0);
    assert_eq!((problems(&repo, ""), digests()), (vec![], before));
    let answer = repo.json("verify");
    assert_eq!((&answer["runs"], &answer["ticks"]), (&json!(6), &json!(12)));
    assert_eq!(repo.json("prune 1 --forget")["runs"], 2);
    assert_eq!(problems(&repo, ""), QUIET);
    iterate(&repo, GREEN);
    assert_eq!(problems(&repo, "1 --require-green"), QUIET);
}

#[test]
fn forgetting_a_run_that_grew_after_the_next_began_is_not_damage() {
    let repo = Sandbox::repository();
    for (day, run) in [
        ("01-01", "a"),
        ("01-02", "b"),
        ("01-03", "a"),
        ("06-01", "b"),
    ] {
        repo.loopdb_at(
            &format!("2026-{day}T00:00:00Z"),
            &format!("record 1 {RED} --run-id {run}"),
        )
        .exits(0);
    }
    assert_eq!(problems(&repo, ""), QUIET);
    repo.loopdb_at("2026-06-02T00:00:00Z", "prune --forget --older-than 30d")
        .exits(0);
    assert_eq!(
        (problems(&repo, ""), &repo.json("verify")["runs"]),
        (vec![], &json!(1))
    );
}

#[test]
fn every_issue_of_a_large_store_is_checked_once_and_in_order() {
    let sandbox = Sandbox::new();
    let ledger = std::fs::read_to_string(crate::support::project(
        "tests/fixtures/keel/run-ledger.jsonl",
    ))
    .unwrap();
    let mut record: serde_json::Value =
        serde_json::from_str(ledger.lines().next().unwrap()).unwrap();
    let line_of = |issue: i64| {
        record["issue"]["number"] = issue.into();
        format!("{record}\n")
    };
    sandbox
        .loopdb_with_stdin("import -", (1000..2101).map(line_of).collect::<String>())
        .exits(0);
    assert_eq!(sandbox.json("verify")["runs"], 1101);
    sandbox
        .database()
        .execute_batch("UPDATE issues SET run_count = 2")
        .unwrap();
    let found = sandbox.loopdb("verify --json").exits(1).json();
    let issues: Vec<_> = found["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| problem["issue"].clone())
        .collect();
    assert_eq!(
        issues,
        (1000..2000)
            .map(|issue| json!(issue.to_string()))
            .collect::<Vec<_>>()
    );
    assert_eq!(found["unlisted_problems"], 101);
}
