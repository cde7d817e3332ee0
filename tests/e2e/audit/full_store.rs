//! Builds a store that uses every table of the ledger and the evidence, for other tests to damage.

use super::{GREEN, QUIET, RED, problems, work};
use crate::exchange::handmade;
use crate::support::{Sandbox, project};

const JUNIT: &str = r#"<testsuite>
    <testcase classname="sum" name="adds" time="0.5"/>
    <testcase classname="sum" name="carries" time="1"><failure message="1 is not 2"/></testcase>
    <testcase classname="sum" name="borrows"><failure message="3 is not 4"/></testcase>
</testsuite>"#;
const REPORT: &str = r#"[
    {"gate": "test", "ok": false, "findings": ["first", "second"], "error": "third"},
    {"gate": "style", "ok": true, "on_fail": "warn", "error": "crashed"}
]"#;

/// Makes the store. Issue 1 has a forgotten run (tick 1), run `a` (ticks 2 to 4, of which 2 is pruned) and run `b`
/// (ticks 5 and 6). Issue 42 was imported from keel. Issue 7 has starts, audits and an acceptance.
pub fn full_store() -> Sandbox {
    let repo = Sandbox::repository();
    repo.git("remote add origin https://example.com/owner/project.git");
    repo.loopdb_at(
        "2020-01-01T00:00:00Z",
        &format!("record 1 {RED} --run-id forgotten"),
    )
    .exits(0);
    repo.write("../junit.xml", JUNIT);
    repo.write("../report.json", REPORT);
    repo.write("../notes.txt", "notes\n");
    repo.write("../out/tick4-runner.log", "the runner's own\n");
    let usage = project("tests/fixtures/usage/claude.json");
    let labels = format!(
        "--title Sum --implementer agent --pull-request 7 --usage '{}'",
        usage.display()
    );
    let reported =
        format!("--gates ../report.json --junit test=../junit.xml --attach ../notes.txt {labels}");
    repo.git("mv README MOVED");
    for flags in [
        format!("--run-id a --loop {reported}"),
        "--step proof --gate test='echo red; false' --gate lint='echo fine'".to_owned(),
        format!("{reported} --outputs ../out --tick 4"),
        format!("--run-id b {GREEN}"),
        "--gate test='echo green'".to_owned(),
    ] {
        work(&repo);
        repo.ok(&format!("record 1 {flags}"));
    }
    repo.loopdb_with_stdin("import -", handmade::archive(&[handmade::audited_run()]))
        .exits(0);
    repo.loopdb_with_stdin("import -", handmade::archive(&handmade::accepted_runs()))
        .exits(0);
    repo.ok(&format!(
        "import '{}'",
        project("tests/fixtures/keel/run-ledger.jsonl").display()
    ));
    repo.ok("prune 1 --forget --older-than 52w");
    repo.ok("prune 1 --retention 4");
    // A crash leaves such a row if it comes after pruning has committed, and before the files are removed.
    repo.database()
        .execute(
            "INSERT INTO pending_removals VALUES (1, x'', CAST('tick2-notes.txt' AS BLOB))",
            [],
        )
        .unwrap();
    assert_eq!(problems(&repo, ""), QUIET);
    repo
}

/// Makes `change` to the database, returns the problems that `verify` finds, and restores the database. Returns `None`
/// if SQLite refuses the change.
pub fn problems_after(
    repo: &Sandbox,
    flags: &str,
    change: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<()>,
) -> Option<Vec<String>> {
    let path = repo.store().join("ledger.db");
    let pristine = std::fs::read(&path).unwrap();
    let database = repo.database();
    database
        .execute_batch("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF")
        .unwrap();
    let changed = change(&database);
    drop(database);
    let found = match changed {
        Ok(()) => Some(problems(repo, flags)),
        Err(error)
            if error.sqlite_error_code() == Some(rusqlite::ErrorCode::ConstraintViolation) =>
        {
            None
        }
        Err(error) => panic!("{error}"),
    };
    std::fs::write(path, pristine).unwrap();
    found
}
