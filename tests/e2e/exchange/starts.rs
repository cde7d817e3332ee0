//! Tests that archives carry starts, audits and runs with no tick from one store to another.

use serde_json::{Value, json};

use super::handmade::{HandmadeRun, archive, audited_run, gate};
use super::import;
use crate::support::{Sandbox, each};

fn sql(sandbox: &Sandbox, statement: &str) -> Vec<Value> {
    let rows = sandbox.json(&format!("sql \"{statement}\""));
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row.as_object().unwrap().values().cloned().collect())
        .collect()
}

fn lines(archive: &str) -> Vec<Value> {
    archive.lines().map(|line| line.parse().unwrap()).collect()
}

fn waiting(commit: &str) -> HandmadeRun {
    HandmadeRun::new(1, json!({})).start(commit, &["red"])
}

fn following(run: &HandmadeRun) -> HandmadeRun {
    HandmadeRun::new(
        2,
        json!({"previous_uid": "uid1", "previous_digest": run.digest()}),
    )
}

#[test]
fn an_audited_run_comes_out_as_it_went_in_and_shows_in_the_views() {
    let (sandbox, archive) = (Sandbox::new(), archive(&[audited_run()]));
    assert_eq!(import(&sandbox, "", &archive), json!([1, 0, 0]));
    sandbox.ok("verify");
    assert_eq!(lines(&sandbox.ok("dump")), lines(&archive));
    assert_eq!(import(&sandbox, "", &archive), json!([0, 1, 0]));
    assert_eq!(
        sql(
            &sandbox,
            "SELECT verdict, start_commit, reasons FROM v_ticks ORDER BY tick"
        ),
        [
            json!([null, null, null]),
            json!(["suspect", "2222222", "never-red,test-silenced"])
        ]
    );
    assert_eq!(
        sql(&sandbox, "SELECT verdict FROM v_runs"),
        [json!(["suspect"])]
    );
    assert_eq!(
        sql(
            &sandbox,
            "SELECT tick, kind, verdict FROM v_reasons ORDER BY kind"
        ),
        [
            json!([2, "never-red", "review"]),
            json!([2, "test-silenced", "suspect"])
        ]
    );
    assert_eq!(
        sql(
            &sandbox,
            "SELECT runner, suite FROM v_tests JOIN v_gates USING (tick)"
        ),
        [json!(["pytest", "sum"])]
    );
}

#[test]
fn the_views_judge_a_green_with_no_audit_and_give_a_red_tick_no_verdict() {
    let signal = |kind| json!({"signals": [{"kind": kind, "level": "note", "subject": null, "detail": "so"}]});
    let failures = |on_fail| json!({"gates": [gate(json!({"on_fail": on_fail, "tests": {"passed": 1, "failed": 1, "skipped": 0}}))]});
    let reason = json!({"kind": "no-change", "verdict": "suspect", "detail": "none"});
    let audit = |reasons: Value, verdict| json!({"verdict": verdict, "start": "1", "complete": true, "reasons": reasons});
    let run = HandmadeRun::new(1, json!({}))
        .tick(signal("stalled"))
        .tick(signal("untracked-files"))
        .tick(failures("warn"))
        .tick(failures("block"))
        .tick(json!({"audit": audit(json!([]), "sound"), "signals": signal("tests-removed")["signals"]}))
        .tick(json!({"iteration": null, "status": null, "step": "no-gates", "gates": []}))
        .tick(json!({"status": "continue", "gates": [gate(json!({"ok": false}))], "audit": audit(json!([reason]), "suspect")}));
    let sandbox = Sandbox::new();
    import(&sandbox, "", archive(&[run]));
    let expected = json!([
        ["unaudited", null],
        ["suspect", "untracked-files"],
        ["unaudited", null],
        ["suspect", "green-with-failures"],
        ["sound", null],
        [null, null],
        [null, null],
    ]);
    assert_eq!(
        json!(sql(
            &sandbox,
            "SELECT verdict, reasons FROM v_ticks ORDER BY tick"
        )),
        expected
    );
    assert_eq!(
        sql(&sandbox, "SELECT tick FROM v_reasons ORDER BY tick"),
        [json!([2]), json!([4])]
    );
    assert_eq!(sql(&sandbox, "SELECT verdict FROM v_runs"), [json!([null])]);
}

#[test]
fn a_start_keeps_its_record_and_loses_its_output_with_its_tick() {
    let sandbox = Sandbox::new();
    import(&sandbox, "", archive(&[audited_run()]));
    sandbox.ok("prune --retention 1");
    let dump = sandbox.ok("dump");
    assert!(
        dump.contains("1111111") && !dump.contains("red at first") && dump.contains("red again"),
        "{dump}"
    );
    assert_eq!(sql(&sandbox, "SELECT suite FROM v_tests"), [json!(["sum"])]);
    let other = Sandbox::new();
    import(&other, "", &dump);
    for store in [sandbox, other] {
        store.ok("verify");
        store.ok("prune 7 --forget");
        store.ok("verify");
        assert_eq!(
            sql(
                &store,
                "SELECT evidence_bytes, (SELECT count(*) FROM starts) FROM totals"
            ),
            [json!([0, 0])]
        );
    }
}

#[test]
fn an_edited_start_is_refused() {
    let archive = archive(&[audited_run()]);
    for (from, to) in [
        ("1111111", "3333333"),
        ("red at first", "green"),
        ("red again", "green"),
        (r#"\"red"#, r#"\"ok"#),
    ] {
        Sandbox::new()
            .loopdb_with_stdin("import -", archive.replace(from, to))
            .exits(2)
            .says("does not match its hash");
    }
}

#[test]
fn a_digest_of_version_1_cannot_carry_what_only_version_2_covers() {
    let old = || HandmadeRun::new(1, json!({"digest_version": 1}));
    let sound = json!({"verdict": "sound", "start": null, "complete": true, "reasons": []});
    let mark = json!({"name": "adds", "mark": "fixed", "suite": "sum"});
    for forged in [
        old().start("1111111", &["red"]),
        old().tick(json!({"digest_version": 1, "audit": sound})),
        old()
            .tick(json!({"digest_version": 1}))
            .start("1111111", &["red"]),
        old().tick(json!({"digest_version": 1, "gates": [gate(json!({"runner": "pytest"}))]})),
        old().tick(json!({"digest_version": 1, "gates": [gate(json!({"test_marks": [mark]}))]})),
    ] {
        Sandbox::new()
            .loopdb_with_stdin("import -", archive(&[forged]))
            .exits(2)
            .says("does not cover");
    }
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        "",
        archive(&[old().tick(json!({"digest_version": 1}))]),
    );
    sandbox
        .database()
        .execute("INSERT INTO audits (tick_id, verdict, start_commit, complete) VALUES (1, 'sound', NULL, 1)", [])
        .unwrap();
    sandbox.loopdb("verify").exits(1).prints("does not cover");
}

#[test]
fn a_run_with_no_tick_is_read_pruned_and_forgotten() {
    let (sandbox, archive) = (Sandbox::new(), archive(&[waiting("1111111")]));
    import(&sandbox, "", &archive);
    for line in [
        "verify",
        "history 7",
        "stats",
        "search red",
        "export 7",
        "report --out report.html",
        "prune",
    ] {
        sandbox.ok(line);
    }
    assert_eq!(
        each(&sandbox.json("list --since 2026-02-01")["runs"], "run_id"),
        json!(["run1"])
    );
    assert_eq!(lines(&sandbox.ok("dump")), lines(&archive));
    sandbox
        .loopdb_at("2026-06-01T00:00:00Z", "prune --older-than 30d")
        .exits(0)
        .prints("Pruned");
    assert!(!sandbox.ok("dump").contains("start_output"));
    sandbox.ok("verify");
    sandbox
        .loopdb_at("2026-06-01T00:00:00Z", "prune --forget --older-than 30d")
        .exits(0)
        .prints("1 run");
    sandbox.ok("verify");
}

#[test]
fn a_copy_with_ticks_replaces_one_with_none_and_links_to_that_still_hold() {
    let early = archive(&[waiting("1111111"), following(&waiting("1111111"))]);
    for commit in ["1111111", "2222222"] {
        let late = waiting(commit).tick(json!({}));
        let (digest, late) = (late.digest(), archive(&[late]));
        for order in [[&early, &late], [&late, &early]] {
            let sandbox = Sandbox::new();
            for archive in order {
                assert_eq!(import(&sandbox, "", archive)[2], 0);
            }
            assert_eq!(sandbox.json("verify")["runs"], 2);
            let dump = sandbox.ok("dump");
            assert_eq!(
                lines(&dump)
                    .iter()
                    .find_map(|line| line.get("run"))
                    .unwrap()["digest"],
                digest
            );
            let other = Sandbox::new();
            import(&other, "", dump);
            other.ok("verify");
        }
    }
}
