//! Tests reading what a later release may write. An unknown word, such as a new status, is shown and kept. An unknown
//! format is refused with an error that names it.

use serde_json::{Value, json};

use super::handmade::{HandmadeRun, archive, gate};
use super::import;
use crate::support::Sandbox;

fn with_new_words() -> String {
    let git = json!({
        "tree": "1", "parents": "", "subject": "s", "author": "a", "committed_at": null, "branch": null, "dirty": false,
        "files": [{"path": "a", "change": "new-change", "source": null, "added": 1, "removed": 0}],
    });
    let red = gate(json!({
        "ok": false, "on_fail": "new-on-fail", "phase": "new-phase", "test_marks": [{"name": "t", "mark": "new-mark"}],
    }));
    let reason = json!({"kind": "new-reason", "verdict": "new-verdict", "detail": "so"});
    let run = HandmadeRun::new(1, json!({}))
        .tick(json!({
            "signals": [{"kind": "new-signal", "level": "new-level", "subject": null, "detail": "so"}],
            "audit": {"verdict": "new-verdict", "start": null, "complete": true, "reasons": [reason]},
        }))
        .tick(json!({"status": "new-status", "origin": "new-origin", "git": git, "gates": [red]}))
        .test(json!({"name": "t", "status": "new-result", "duration_ms": null, "message": null}));
    let absent = json!({"absent": {"uid": "u", "run_id": "r", "digest": run.digest(), "reason": "new-absence"}});
    archive(&[run]).replacen("{\"run\"", &format!("{absent}\n{{\"run\""), 1)
}

#[test]
fn a_word_from_a_later_release_is_shown_and_kept() {
    let (sandbox, archive) = (Sandbox::new(), with_new_words());
    import(&sandbox, "", &archive);
    sandbox.ok("report 7 --out report.html");
    for (shown, words) in [
        (sandbox.ok("history 7"), "signal level status on-fail mark"),
        (
            sandbox.ok("history 7 --json"),
            "signal level status on-fail phase",
        ),
        (sandbox.ok("show 7"), "status origin change on-fail mark"),
        (sandbox.ok("closure 7"), "signal level status on-fail"),
        (sandbox.read("report.html"), "signal status"),
        (sandbox.ok("list"), "status"),
        (sandbox.ok("stats"), "status"),
        (
            sandbox.ok("sql 'SELECT * FROM v_reasons' --csv"),
            "reason verdict",
        ),
    ] {
        words.split(' ').for_each(|word| {
            assert!(
                shown.contains(&format!("new-{word}")),
                "no new-{word} in {shown}"
            )
        });
    }
    for line in ["verify", "export 7", "report --out report.html", "search t"] {
        sandbox.ok(line);
    }
    let lines = |archive: &str| {
        archive
            .lines()
            .map(|line| line.parse().unwrap())
            .collect::<Vec<Value>>()
    };
    assert_eq!(lines(&sandbox.ok("dump")), lines(&archive));
}

#[test]
fn a_word_from_a_later_release_is_never_green() {
    for (changes, verdict) in [
        (json!({"status": "new-status"}), json!(null)),
        (
            json!({"gates": [gate(json!({"ok": false, "on_fail": "new-on-fail"}))]}),
            json!(null),
        ),
        (
            json!({"gates": [gate(json!({"ok": false, "phase": "new-phase"}))]}),
            json!(null),
        ),
        (json!({"origin": "new-origin"}), json!("unaudited")),
    ] {
        let repo = Sandbox::repository();
        import(
            &repo,
            "",
            archive(&[HandmadeRun::new(1, json!({})).tick(changes)]),
        );
        repo.loopdb("verify 7 --require-green")
            .exits(1)
            .prints("only a newer loopdb can judge");
        assert_eq!(
            repo.json("sql 'SELECT verdict FROM v_runs'")[0]["verdict"],
            verdict
        );
    }
}

#[test]
fn a_user_cannot_give_a_word_that_is_not_known() {
    let repo = Sandbox::repository();
    for report in [
        r#"[{"gate": "t", "ok": false, "on_fail": "other"}]"#,
        r#"[{"gate": "t", "ok": false, "phase": "later"}]"#,
    ] {
        repo.loopdb_with_stdin("record 1 --gates -", report)
            .exits(2)
            .says("must be one of");
    }
    repo.loopdb("verify 1 --require-green --allow new-signal")
        .exits(2)
        .says("must be one of");
}

#[test]
fn a_newer_archive_or_digest_is_refused_by_name_and_not_skipped_as_damage() {
    let run = || HandmadeRun::new(1, json!({}));
    let whole = archive(&[run().tick(json!({}))]);
    for (newer, name) in [
        (
            whole.replace(r#"archive.v3""#, r#"archive.v4","compressed":true"#),
            "loopdb.archive.v4",
        ),
        (
            whole.clone() + &whole.replace("archive.v3", "archive.v4"),
            "loopdb.archive.v4",
        ),
        (
            archive(&[run().tick(json!({"digest_version": 4}))]),
            "version 4, from a newer loopdb",
        ),
        (
            archive(&[HandmadeRun::new(1, json!({"digest_version": 4}))]),
            "version 4, from a newer loopdb",
        ),
    ] {
        for flags in ["", "--skip-invalid"] {
            let sandbox = Sandbox::new();
            let ran = sandbox
                .loopdb_with_stdin(&format!("import - {flags}"), &newer)
                .exits(2)
                .says(name);
            assert!(
                !ran.stderr.contains("--skip-invalid")
                    && !sandbox.store().join("ledger.db").exists(),
                "{ran:?}"
            );
        }
    }
    let sandbox = Sandbox::new();
    import(&sandbox, "", whole);
    sandbox
        .database()
        .execute("UPDATE ticks SET digest_version = 4", [])
        .unwrap();
    let ran = sandbox
        .loopdb("verify")
        .exits(1)
        .prints("version 4, from a newer loopdb");
    assert!(!ran.stdout.contains("edited"), "{ran:?}");
}
