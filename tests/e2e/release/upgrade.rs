//! A store of release 1.0.0 is upgraded by its first writer, whole or not at all, and by no reader.
//! `tests/real/release-1.0.sh` does the same with stores that a real 1.0.0 has just written.

use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::stored_data::{assert_answers, with_the_store_of};
use crate::exchange::handmade;
use crate::support::{Ran, Sandbox, each, project};

const RECORD: &str = "record 5 --gate-result test=fail";

fn release() -> PathBuf {
    project("tests/fixtures/releases/1.0.0")
}

fn format_of(sandbox: &Sandbox) -> Value {
    sandbox.json("info")["format_version"].clone()
}

fn schema(sandbox: &Sandbox) -> Vec<Option<String>> {
    let database = sandbox.database();
    let mut statement = database
        .prepare("SELECT sql FROM sqlite_schema ORDER BY name")
        .unwrap();
    statement
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

fn views(sandbox: &Sandbox) -> [Value; 5] {
    ["runs", "ticks", "gates", "tests", "reasons"].map(|view| {
        sandbox.json(&format!(
            "sql 'SELECT * FROM v_{view} ORDER BY issue, run_uid'"
        ))
    })
}

#[test]
fn no_reader_and_no_dry_run_writes_and_the_upgrade_changes_no_answer() {
    let sandbox = with_the_store_of(&release());
    let before = views(&sandbox);
    assert_eq!(
        each(&before[4], "kind"),
        json!(["gate-weakened", "tests-removed"])
    );
    assert_answers(&sandbox, &release(), &["path"]);
    let dump = sandbox.ok("dump");
    for line in [
        "closure 42",
        "report --out report.html",
        "report 42 --out report.html",
    ] {
        sandbox.ok(line);
    }
    assert_eq!(sandbox.json("prune 42 --forget --dry-run")["runs"], 3);
    let read = |folder: PathBuf| std::fs::read(folder.join("ledger.db")).unwrap();
    assert!(read(sandbox.store()) == read(release().join("store")) && format_of(&sandbox) == 1);

    sandbox.ok("prune --retention 0");
    assert_eq!(
        (format_of(&sandbox), views(&sandbox), sandbox.ok("dump")),
        (json!(3), before, dump)
    );
    assert_answers(&sandbox, &release(), &["path"]);
    let fresh = Sandbox::new();
    fresh.ok(RECORD);
    assert_eq!(schema(&sandbox), schema(&fresh));
}

#[test]
fn a_store_of_release_1_1_is_read_as_it_is_and_its_upgrade_changes_no_answer() {
    let release = project("tests/fixtures/releases/1.1.0");
    let sandbox = with_the_store_of(&release);
    let (before, dump) = (views(&sandbox), sandbox.ok("dump"));
    assert_eq!(sandbox.json("sql 'SELECT * FROM v_acceptances'"), json!([]));
    sandbox.ok("report 50 --out report.html");
    sandbox.ok("prune 50 --forget --dry-run");
    assert_eq!(format_of(&sandbox), 2);

    let upgrade = sandbox.loopdb("prune --retention 0");
    upgrade.exits(0).says("from format 2 to 3");
    assert_eq!((views(&sandbox), sandbox.ok("dump")), (before, dump));
    assert_answers(&sandbox, &release, &["path"]);
    let fresh = Sandbox::new();
    fresh.ok(RECORD);
    assert_eq!(schema(&sandbox), schema(&fresh));
}

#[test]
fn the_merge_gate_and_an_audit_look_for_open_reasons_in_a_store_that_has_no_places() {
    for (release, format) in [("1.0.0", 1), ("1.1.0", 2)] {
        let sandbox = with_the_store_of(&project("tests/fixtures/releases").join(release));
        sandbox.git("init -q -b main");
        sandbox.commit("README", "start\n");
        sandbox.commit("README", "more\n");
        std::fs::rename(sandbox.path(".loopdb"), sandbox.store()).unwrap();
        let gate = sandbox.loopdb("verify 42 --require-sound");
        gate.exits(1).prints("the last check was of commit");
        assert_eq!(format_of(&sandbox), format);
        sandbox.ok("audit 60 --base HEAD~ --gate test=true");
    }
}

#[test]
fn an_open_run_goes_on_with_ticks_of_version_3_and_keel_records_keep_their_digests() {
    let sandbox = with_the_store_of(&release());
    sandbox.ok("record PROJ-7 --gate-result test=fail");
    sandbox
        .loopdb("record PROJ-7 --gate-result test=fail")
        .exits(1)
        .prints("no iteration is left");
    let versions = "SELECT r.digest_version || group_concat(t.digest_version, '') AS versions \
                    FROM runs r JOIN ticks t ON t.run = r.id JOIN issues i ON i.id = r.issue_id WHERE key LIKE 'PROJ%'";
    assert_eq!(
        sandbox.json(&format!("sql \"{versions}\""))[0]["versions"],
        "1133"
    );
    sandbox.ok("verify");

    let fresh = Sandbox::new();
    Ran::of(
        fresh
            .command("import")
            .arg(project("tests/fixtures/keel/run-ledger.jsonl")),
    )
    .exits(0);
    let digests = "sql 'SELECT digest FROM v_runs WHERE imported'";
    assert!(fresh.json(digests)[0].is_object() && fresh.json(digests) == sandbox.json(digests));
}

#[test]
fn sixteen_writers_that_meet_the_old_store_all_succeed() {
    let sandbox = with_the_store_of(&release());
    let start = |_| {
        sandbox
            .command(RECORD)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for writer in (0..16).map(start).collect::<Vec<_>>() {
        Ran::from(writer.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(
        (&sandbox.json("verify")["ticks"], format_of(&sandbox)),
        (&json!(7 + 16), json!(3))
    );
}

#[test]
fn a_reader_that_is_open_during_the_upgrade_keeps_its_snapshot() {
    let sandbox = with_the_store_of(&release());
    // More than a pipe holds, so the reader waits in the middle of its query.
    let query = "sql 'SELECT a.verdict, hex(zeroblob(9000)) FROM v_ticks a, v_ticks b' --csv";
    let before = sandbox.ok(query);
    let mut reader = sandbox
        .command(query)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut first = [0];
    reader
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut first)
        .unwrap();
    sandbox
        .loopdb_with_stdin("import -", handmade::archive(&[handmade::audited_run()]))
        .exits(0);
    assert!(
        Ran::from(reader.wait_with_output().unwrap())
            .exits(0)
            .stdout
            == before[1..]
    );
}

#[test]
fn a_writer_that_waits_while_a_later_release_upgrades_is_refused_by_name() {
    let sandbox = with_the_store_of(&release());
    let lock = std::fs::File::create(sandbox.store().join("lock")).unwrap();
    lock.lock().unwrap();
    let mut writer = sandbox
        .command(RECORD)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It says that it is waiting.
    writer
        .stderr
        .as_mut()
        .unwrap()
        .read_exact(&mut [0])
        .unwrap();
    sandbox
        .database()
        .execute_batch("PRAGMA user_version = 4")
        .unwrap();
    drop(lock);
    Ran::from(writer.wait_with_output().unwrap())
        .exits(4)
        .says("newer loopdb");
}

#[test]
fn a_store_that_release_1_1_upgraded_and_left_stating_format_1_opens_whole() {
    let sandbox = with_the_store_of(&project("tests/fixtures/releases/1.1.0"));
    let ticks = sandbox.json("verify")["ticks"].as_i64().unwrap();
    let database = sandbox.database();
    database.execute_batch("PRAGMA user_version = 1").unwrap();
    assert_eq!(sandbox.json("verify")["ticks"], ticks);
    sandbox.ok(RECORD);
    let stated = database.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0));
    assert_eq!(stated.unwrap(), 3);
    assert_eq!(sandbox.json("verify")["ticks"], ticks + 1);
}

/// Fail points are compiled out of release builds.
#[cfg(debug_assertions)]
#[test]
fn a_crash_or_a_full_disk_at_any_point_leaves_the_upgrade_whole_or_absent() {
    let upgraded = with_the_store_of(&release());
    let old_schema = schema(&upgraded);
    upgraded.ok(RECORD);
    for kind in ["crash", "full"] {
        let mut formats = Vec::new();
        while formats.last() != Some(&json!(3)) {
            let sandbox = with_the_store_of(&release());
            let fault = format!("{kind}:{}", formats.len() + 1);
            let ran = Ran::of(sandbox.command(RECORD).env("LOOPDB_FAULT", fault)).says("fault: ");
            assert!(ran.code.is_none() || ran.exits(4).stderr.contains("free some space"));
            formats.push(format_of(&sandbox));
            let expected = if format_of(&sandbox) == 1 {
                old_schema.clone()
            } else {
                schema(&upgraded)
            };
            assert_eq!(schema(&sandbox), expected);
            assert_answers(&sandbox, &release(), &["path"]);
            sandbox.ok(RECORD);
            assert_eq!(sandbox.json("verify")["ticks"], 8);
        }
        assert!(
            formats.len() > 2,
            "the upgrade has no fail points: {formats:?}"
        );
    }
}

#[test]
fn the_upgrade_is_told_once_and_in_one_line() {
    let sandbox = with_the_store_of(&release());
    let ran = sandbox.loopdb(RECORD).exits(0).says("from format 1 to 3");
    assert_eq!(ran.stderr.lines().count(), 1, "{ran:#?}");
    assert_eq!(sandbox.loopdb(RECORD).exits(0).stderr, "");
}
