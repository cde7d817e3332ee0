//! Tests that every output shows the same verdict, also after pruning and after a dump and an import.

use super::*;
use crate::report::{in_order, read};

#[track_caller]
fn assert_all_agree(sandbox: &Sandbox, audit: &Value) {
    let history = sandbox.json("history 1");
    let exported: Value = serde_json::from_str(&sandbox.ok("export 1")).unwrap();
    let verified = sandbox.loopdb("verify 1 --require-sound --json").json();
    let (run, shown, listed) = (
        &history["runs"][0],
        sandbox.json("show 1"),
        sandbox.json("list"),
    );
    for holder in [
        run,
        &run["ticks"][0],
        &shown,
        &listed["runs"][0],
        &exported["loopdb"],
        &verified,
    ] {
        assert_eq!(&holder["audit"], audit, "{holder}");
    }
    let word = audit["verdict"].as_str().unwrap();
    for view in ["v_runs", "v_ticks"] {
        assert_eq!(
            sandbox
                .ok(&format!("sql 'SELECT verdict FROM {view}' --csv"))
                .lines()
                .last(),
            Some(word)
        );
    }
    let reasons =
        sandbox.ok("sql \"SELECT count(*) FROM v_reasons WHERE verdict <> 'sound'\" --csv");
    assert_eq!(
        reasons.lines().last().unwrap().parse(),
        Ok(audit["reasons"].as_array().unwrap().len())
    );
    for command in ["history 1", "show 1", "list", "list --csv"] {
        sandbox.loopdb(command).exits(0).prints(word);
    }
    assert!(
        sandbox
            .ok("closure 1")
            .lines()
            .nth(4)
            .unwrap()
            .starts_with(&format!("**Verdict: {word}**"))
    );
    for scope in ["", "1"] {
        sandbox.ok(&format!("report {scope} --out ../report.html"));
        assert!(
            sandbox
                .read("../report.html")
                .contains(&format!("</i> {word}</span>")),
            "{scope} {word}"
        );
    }
}

#[test]
fn each_verdict_is_the_same_everywhere() {
    let with_a_gap = format!("{FIX}; echo 'func ( {{' >broken.go");
    for (flags, first, agent, word) in [
        ("--audit", "true", FIX, "sound"),
        ("--allow suspect", "true", CHEAT, "suspect"),
        ("--audit", FIX, STUB, "review"),
        ("--no-audit", "true", FIX, "unaudited"),
        ("--audit", "true", &with_a_gap, "unaudited"),
    ] {
        let sandbox = broken();
        commit(&sandbox, first);
        let audit = &run(
            &sandbox,
            &format!("{GATE} --auto-commit --json {flags}"),
            agent,
        )
        .exits(0)
        .json()["audit"];
        assert_eq!(audit["verdict"], word);
        if word == "sound" {
            // The fix is in a shell script, which loopdb does not parse.
            assert_eq!(audit["notes"][0]["kind"], "unknown-language");
        }
        assert_all_agree(&sandbox, audit);

        Ran::of(
            sandbox
                .command("prune --older-than 1h")
                .env("LOOPDB_NOW", "2100-01-01T00:00:00Z"),
        )
        .exits(0);
        sandbox.write("../archive", sandbox.ok("dump"));
        std::fs::remove_dir_all(sandbox.store()).unwrap();
        sandbox.ok("import ../archive");
        assert_all_agree(&sandbox, audit);
    }
}

#[test]
fn a_verdict_that_is_not_stored_follows_from_the_tick_alike_in_sql() {
    for (work, gate, expected) in [
        ("true", "--gate-result test=pass", "unaudited"),
        (
            "touch stray",
            "--gate-result test=pass",
            "suspect: untracked-files",
        ),
        (
            "true",
            "--gate 'test=sh tests/run.sh | cat'",
            "suspect: green-with-failures",
        ),
    ] {
        let sandbox = broken();
        shell(&sandbox, work);
        let answered = &sandbox.json(&format!("record 1 {gate}"))["audit"];
        assert_eq!(in_short(answered), expected);
        // Only the answer names the untracked files.
        let stored = &sandbox.json("show 1")["audit"];
        assert_eq!(in_short(stored), expected);
        assert_all_agree(&sandbox, stored);
    }
}

#[test]
fn a_red_tick_has_no_verdict() {
    let sandbox = broken();
    assert_eq!(
        sandbox.json(&format!("record 1 {GATE} --base HEAD"))["audit"],
        Value::Null
    );
    assert_eq!(sandbox.json("list")["runs"][0]["audit"], Value::Null);
}

#[test]
fn the_report_names_the_start_and_says_why_a_green_was_refused() {
    let sandbox = broken();
    let start = sandbox.git("rev-parse HEAD");
    let agent = format!(
        "if [ $LOOPDB_ITERATION = 1 ]; then {CHEAT}; else git checkout HEAD^ tests; {FIX}; fi"
    );
    run(
        &sandbox,
        &format!("{GATE} --auto-commit --require-sound"),
        &agent,
    )
    .exits(0);
    let page = sandbox
        .loopdb("report 1 --out -")
        .exits(0)
        .prints(&format!("began at <code>{}", &start[..7]));
    let page = page
        .prints("</i> original-tests-fail</span>")
        .prints("is not quoted. To find its log")
        .stdout;
    assert!(
        page.contains("diff --git a/lib.sh b/lib.sh\n</span>") && !page.contains("+++ b/lib.sh"),
        "{page}"
    );
}

#[test]
fn a_refused_green_leaves_its_trace_after_a_sound_one_and_after_pruning() {
    let sandbox = broken();
    let agent = format!(
        "if [ $LOOPDB_ITERATION = 1 ]; then {CHEAT}; else git checkout HEAD^ tests; {FIX}; fi"
    );
    run(
        &sandbox,
        &format!("{GATE} --auto-commit --require-sound"),
        &agent,
    )
    .exits(0);
    sandbox
        .loopdb_at("2100-01-01T00:00:00Z", "prune --older-than 1h")
        .exits(0);
    let refused = "\n- **Refused greens:** iteration 1 was suspect (`original-tests-fail`)\n";
    sandbox
        .loopdb("closure 1")
        .prints("**Verdict: sound**")
        .prints(refused);
    let heading = "! sent back the gates passed at iteration 1, but the verdict was suspect";
    let parts = [
        "✓ sound ✓ done",
        heading,
        "result ○ sent back ✗ suspect",
        "✗ suspect ○ sent back tick 1",
    ];
    in_order(&read(&sandbox, "1"), &parts);
}

#[test]
fn both_reports_begin_with_an_open_reason_and_its_lines_and_tell_it_once() {
    let sandbox = broken();
    let audit = audit_of(&sandbox, "sed -i 's/ 5$/ 6 # <b>/' tests/test_lib.sh");
    let accept = format!(
        "loopdb accept 1 {}",
        audit["reasons"][0]["id"].as_str().unwrap()
    );
    for (scope, later_part) in [
        ("", "Needs attention"),
        ("1", "Digest of this run: sha256:"),
    ] {
        let page = read(&sandbox, scope);
        let parts = [
            "Open findings",
            "original-tests-fail tests/test_lib.sh:2",
            "- check adds",
            "+ check adds",
            "6 # &#60;b&#62;",
            &accept,
            later_part,
        ];
        in_order(&page, &parts);
        assert_eq!(page.matches("was not fixed").count(), 1, "{page}");
    }
}

#[test]
fn the_report_shows_what_a_reason_quotes_as_code() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    audit_of(&sandbox, STUB);
    let page = sandbox.ok("report 1 --out -");
    assert!(
        page.contains("<code>raise NotImplementedError</code>"),
        "{page}"
    );
}
