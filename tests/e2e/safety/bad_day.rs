//! Tests reading a store that cannot be written, and recording when there is no room for a log.
//! `tests/real/full-disk.sh` does the same on disks that are really full.

use std::io::Read;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::observe::{RED, names};
use crate::support::{BINARY, Ran, Sandbox, each, project, words};

const BIG_RECORD: &str = "record 1 --gates big.json";

/// Makes a store with two ticks of a megabyte each, so that `dump` fills its pipe and has to wait in the middle.
fn big_store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "big.json",
        json!([{"gate": "test", "ok": false, "error": "red ".repeat(250_000)}]).to_string(),
    );
    (0..2).for_each(|_| drop(sandbox.ok(BIG_RECORD)));
    sandbox
}

/// Makes the store read-only, and returns a call of loopdb that cannot write to it.
fn without_write_access(sandbox: &Sandbox, line: &str) -> Command {
    sandbox.make_read_only(".loopdb");
    sandbox.unprivileged(line)
}

fn allow_writing(sandbox: &Sandbox) {
    sandbox.script("chmod -R u+w .loopdb");
}

/// Starts a `dump` without write access, waits for its first byte, and then makes the store writable again.
fn begin_a_dump(sandbox: &Sandbox) -> Child {
    let mut dump = without_write_access(sandbox, "dump")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    dump.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    allow_writing(sandbox);
    dump
}

#[test]
fn a_reader_without_write_access_keeps_its_snapshot_and_holds_up_no_writer() {
    // If another process has the database open, the reader finds SQLite's index of the write-ahead log.
    for is_open_elsewhere in [false, true] {
        let sandbox = big_store();
        let before = sandbox.ok("dump");
        let elsewhere = is_open_elsewhere.then(|| sandbox.database());
        elsewhere.iter().for_each(|database| {
            database
                .execute_batch("SELECT 1 FROM runs WHERE 0")
                .unwrap()
        });
        let dump = begin_a_dump(&sandbox);
        drop(elsewhere);
        for line in [
            "prune 1 --forget",
            BIG_RECORD,
            BIG_RECORD,
            BIG_RECORD,
            "prune",
            "history 1",
        ] {
            assert_eq!(sandbox.loopdb(line).exits(0).stderr, "", "{line}");
        }
        assert!(Ran::from(dump.wait_with_output().unwrap()).exits(0).stdout == before[1..]);
        assert_eq!(sandbox.json("verify")["ticks"], 3);
        assert!(!names(sandbox.store()).contains("ledger.db-wal"));
    }
}

#[test]
fn what_another_program_changes_under_such_a_reader_is_not_called_damage() {
    let sandbox = big_store();
    let dump = begin_a_dump(&sandbox);
    let change =
        "DELETE FROM gate_output; PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)";
    for statement in change.split(';') {
        sandbox
            .database()
            .prepare(statement)
            .unwrap()
            .raw_query()
            .mapped(|_| Ok(()))
            .for_each(Result::unwrap);
    }
    Ran::from(dump.wait_with_output().unwrap())
        .exits(4)
        .says("changed while it was read")
        .says("nothing is damaged");
}

#[test]
fn what_a_killed_writer_left_is_read_without_write_access() {
    // The write-ahead log is left whole, left without its index, cut after its header, and emptied without its index.
    for (leave, title) in [
        ("", "in the log"),
        ("rm ledger.db-shm", "in the log"),
        (
            "dd if=/dev/null of=ledger.db-wal bs=1 seek=32",
            "in the database",
        ),
        ("rm ledger.db-shm; : >ledger.db-wal", "in the database"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("record 1 {RED} --title 'in the database'"));
        let database = sandbox.database();
        database
            .set_db_config(
                rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
                true,
            )
            .unwrap();
        database
            .execute_batch("SELECT 1 FROM runs WHERE 0")
            .unwrap();
        sandbox.ok(&format!("record 1 {RED} --title 'in the log'"));
        drop(database);
        sandbox.script(&format!("cd .loopdb; {leave}"));
        Ran::of(&mut without_write_access(&sandbox, "history 1"))
            .exits(0)
            .prints(title);
        Ran::of(&mut without_write_access(&sandbox, "verify")).exits(0);
        allow_writing(&sandbox);
    }
}

#[test]
fn a_store_is_read_where_no_file_can_grow() {
    let sandbox = Sandbox::new();
    sandbox.record_notes(1, 2);
    let with_no_room = |line: &str| {
        let mut shell = sandbox.program("sh");
        Ran::of(
            shell
                .args([
                    "-c",
                    r#"trap "" XFSZ; ulimit -f 0; exec "$@""#,
                    "sh",
                    BINARY,
                ])
                .args(words(line)),
        )
    };
    for line in [
        "history 1",
        "show 1",
        "dump",
        "verify",
        "list",
        "stats",
        "closure 1",
        "sql 'SELECT * FROM v_ticks'",
    ] {
        let before = sandbox.ok(line);
        assert_eq!(with_no_room(line).exits(0).stdout, before);
    }
    with_no_room(&format!("record 1 {RED}"))
        .exits(4)
        .says("free some space");
    assert!(
        !with_no_room("prune 1 --forget")
            .exits(4)
            .says("free some space")
            .stderr
            .contains("loopdb prune")
    );
    assert_eq!(sandbox.json(&format!("record 1 {RED}"))["tick"], 3);
}

#[test]
fn a_log_or_attachment_that_cannot_be_spooled_costs_neither_the_verdict_nor_the_cost() {
    let sandbox = Sandbox::new();
    sandbox.write("big.txt", "text\n".repeat(50_000));
    let mut record = sandbox.command("record 1 --gate 'test=seq 100000' --attach big.txt --usage");
    let ran = Ran::of(
        record
            .arg(project("tests/fixtures/usage/claude.json"))
            .env("TMPDIR", "missing"),
    )
    .exits(0);
    ran.says("only the end of test.log is kept")
        .says("nothing of big.txt is kept")
        .says("set TMPDIR");
    let tick = sandbox.json("show 1");
    assert!(
        tick["decision"]["status"] == "done" && tick["usage"]["cost_usd"].as_f64() > Some(0.0),
        "{tick}"
    );
    let log = sandbox.read(".loopdb/outputs/1/tick1-test.log");
    assert!(
        log.starts_with("[only the end of test.log is kept") && log.ends_with("\n99999\n100000\n")
    );
    sandbox.ok("verify");
}

/// This test needs fail points, which release builds do not have.
#[cfg(debug_assertions)]
#[test]
fn a_big_file_that_the_store_has_no_room_for_is_given_up_and_the_tick_is_kept() {
    let mut failed_at = Vec::new();
    while !failed_at
        .iter()
        .any(|point: &String| point.contains("commit the tick"))
    {
        let sandbox = Sandbox::new();
        sandbox.record_notes(2, 1);
        sandbox.write("big.txt", "text\n".repeat(50_000));
        let mut record = sandbox.command(&format!("record 1 {RED} --attach note --attach big.txt"));
        let ran = Ran::of(record.env("LOOPDB_FAULT", format!("full:{}", failed_at.len() + 1)))
            .says("fault: ");
        failed_at.push(ran.stderr.clone());
        if ran.stderr.contains("fault: BEGIN") || ran.stderr.contains("pruning failed") {
            continue;
        }
        ran.exits(0)
            .says("big.txt is not kept")
            .says("free some space");
        assert_eq!(
            each(&sandbox.json("show 1")["files"], "pruned"),
            json!([false, true])
        );
        assert_eq!(sandbox.own_files(1), ["tick1-note".to_owned()].into());
        sandbox.ok("verify");
    }
}
