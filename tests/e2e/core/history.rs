//! Tests the text that `history` and `show` print for a person.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{GREEN, RED, record_report};
use crate::support::{Ran, Sandbox, each};

#[test]
fn a_loop_reads_as_a_timeline() {
    let sandbox = Sandbox::new();
    for (minute, flags) in (10..).zip([
        "--run-id first --loop --title 'Make add add' --step proof --commit 1111111 --gate-result test=fail",
        "--implementer codex --commit 2222222 --gate-result test=fail --gate-result lint=pass",
        "--implementer claude --commit 3333333 --gate-result test=pass",
    ]) {
        sandbox.loopdb_at(&format!("2026-03-01T09:{minute}:00Z"), &format!("record 42 {flags}")).exits(0);
    }
    let warning = sandbox.json("show 42")["signals"][0]["detail"]
        .as_str()
        .unwrap()
        .to_owned();
    let expected = format!(
        "\
Issue 42  Make add add

━━ Run first · done · suspect · 2 of 3 iterations · 1 warning ━━━━━━━━━━━━━━━━━━
by claude · began 2026-03-01 09:10 UTC · gates: reported to loopdb

○ tick 1  proof  1111111                                        2026-03-01 09:10
│ ✗ test failed
│
● tick 2  iteration 1/3  2222222  not done                      2026-03-01 09:11
│ ✗ test failed   ✓ lint passed
│
● tick 3  iteration 2/3  3333333  done                          2026-03-01 09:12
  ✓ test passed
  fixed: test
  taken over by: claude
  suspect: the work may have passed without doing what was asked
  reason yptqwmonmv: gate-weakened
    {warning}
"
    );
    assert_eq!(sandbox.ok("history 42"), expected);
}

#[test]
fn many_gates_are_grouped_with_the_red_ones_first() {
    let sandbox = Sandbox::new();
    let mut report: Vec<Value> = (0..300)
        .map(|n| json!({"gate": format!("g{n}"), "ok": n != 250}))
        .collect();
    report.extend([
        json!({"gate": "jury", "not_run": true}),
        json!({"gate": "style", "on_fail": "warn"}),
    ]);
    record_report(&sandbox, "", &json!(report)).exits(0);
    let groups =
        "\n  ✗ failed: g250\n  ✗ failed (warn): style\n  · deferred: jury\n  ✓ passed: g0, g1,";
    sandbox
        .loopdb("history 42")
        .prints(groups)
        .prints("259 more");
}

#[test]
fn no_name_makes_a_line_wider_than_80_columns_or_controls_the_terminal() {
    for piece in [
        "x",
        "単体",
        "two words ",
        "❤\u{fe0f}",
        "e\u{301}🙂",
        "\u{202e}y",
    ] {
        let sandbox = Sandbox::repository();
        let name = piece.repeat(200 / piece.len());
        let free_text = format!("{name}\u{1b}[2J\u{9b}\u{7}");
        for (turn, run) in [
            "--new-run",
            "--step",
            "--iteration=9007199254740991",
            "--new-run",
        ]
        .into_iter()
        .enumerate()
        {
            sandbox.commit(&name, &turn.to_string());
            Ran::of(
                sandbox
                    .program("git")
                    .args(["commit", "-q", "--amend", "-m", &free_text]),
            )
            .exits(0);
            sandbox.write(&name, "uncommitted");
            let gates =
                (turn..6).map(|n| json!({"gate": format!("{n}{name}"), "ok": (n + turn) % 2 == 0, "error": free_text}));
            sandbox.write("../g.json", gates.collect::<Value>().to_string());
            let mut record = sandbox.command("record --gates ../g.json");
            record.args([
                &name,
                "--run-id",
                &name,
                "--title",
                &free_text,
                "--implementer",
                &free_text,
                run,
            ]);
            let summary = Ran::of(record.args((run == "--step").then_some(&name)))
                .exits(0)
                .stdout;
            let history = Ran::of(sandbox.command("history").arg(&name))
                .exits(0)
                .stdout;
            for line in summary.lines().chain(history.lines()) {
                // A command is there to be copied, so it is never wrapped.
                assert!(
                    (line.width() <= 80 || line.starts_with("  loopdb "))
                        && !line.contains(|c: char| c.is_control() || c == '\u{202e}'),
                    "{line:?}"
                );
            }
        }
    }
}

#[test]
fn limit_counts_the_newest_ticks_across_runs() {
    let sandbox = Sandbox::new();
    for label in ["a", "a", "b", "b", "a"] {
        sandbox.ok(&format!("record 42 --run-id {label} {RED}"));
    }
    let ticks = |flags: &str| -> Value {
        let history = sandbox.json(&format!("history 42 {flags}"));
        history["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| each(&run["ticks"], "tick"))
            .collect()
    };
    assert_eq!(ticks("--limit 2"), json!([[5], [4]]));
    assert_eq!(ticks("--run-id a --limit 2"), json!([[2, 5]]));
    sandbox
        .loopdb("history 42 --limit 2")
        .prints("3 earlier ticks left out");
}

#[test]
fn the_timeline_shows_200_ticks_and_json_all() {
    let sandbox = Sandbox::new();
    let iterations: Value = (1..=205)
        .map(|n| json!({"iteration": n, "gates_ok": false}))
        .collect();
    let record = json!({"record_type": "ship_run", "run_context": {"implement_loop": {"iterations": iterations}}});
    sandbox
        .loopdb_with_stdin("import -", record.to_string())
        .exits(0);
    let timeline = sandbox
        .loopdb("history unassigned")
        .prints("5 earlier ticks left out")
        .prints("● tick 205 ");
    assert_eq!(timeline.stdout.matches("● tick").count(), 200);
    assert_eq!(
        sandbox.json("history unassigned")["runs"][0]["ticks"]
            .as_array()
            .unwrap()
            .len(),
        205
    );
}

#[test]
fn show_gives_a_tick_with_its_evidence_unfolded_in_a_pipe() {
    let sandbox = Sandbox::new();
    let long_line = "expected 3 ".repeat(20) + "got -1";
    sandbox.write("notes.txt", "four");
    record_report(
        &sandbox,
        "--attach notes.txt",
        &json!([{"gate": "test", "findings": [long_line]}]),
    )
    .exits(0);
    sandbox.ok(&format!("record 42 {GREEN}"));
    sandbox.loopdb("show 42").prints("tick 2 ");
    sandbox
        .loopdb("show 42 --tick 1")
        .prints(&format!("  │ {long_line}\n"))
        .prints("tick1-notes.txt  (4 B)");
    let tick = sandbox.json("show 42 --tick 1");
    assert_eq!(
        (&tick["origin"], &tick["evidence"], &tick["git"]),
        (&json!("reported"), &json!("kept"), &json!(null))
    );
    assert_eq!(
        tick["files"],
        json!([{"name": "tick1-notes.txt", "path": sandbox.store().join("outputs/42/tick1-notes.txt"), "bytes": 4,
                "sha256": "04efaf080f5a3e74e1c29d1ca6a48569382cbbcd324e8d59d2b83ef21c039f00", "pruned": false}])
    );
}

#[test]
fn colour_only_adds_to_the_plain_text() {
    let sandbox = Sandbox::new();
    let report: Value = (0..30)
        .map(|n| json!({"gate": format!("gate-{n}"), "ok": n > 2}))
        .collect();
    record_report(&sandbox, "", &report).exits(0);
    let escapes = regex::Regex::new("\u{1b}\\[[0-9;]*m").unwrap();
    for line in ["history 42", "show 42"] {
        let coloured = sandbox
            .loopdb(&format!("--color always {line}"))
            .prints("\u{1b}[31m✗")
            .stdout;
        assert_eq!(escapes.replace_all(&coloured, ""), sandbox.ok(line));
    }
}

#[test]
fn show_takes_a_run_as_diff_does() {
    let sandbox = Sandbox::new();
    for label in ["first", "first", "second"] {
        sandbox.ok(&format!(
            "record 1 --run-id {label} --gate-result test=fail"
        ));
    }
    assert_eq!(sandbox.json("show 1 --run-id first")["tick"], 2);
    assert_eq!(sandbox.json("show 1 --run-id first --tick 1")["tick"], 1);
    sandbox
        .loopdb("show 1 --run-id first --tick 3")
        .exits(2)
        .says("no tick 3 in run first")
        .says("loopdb history 1");
    sandbox
        .loopdb("show 1 --run-id third")
        .exits(2)
        .says("no run third");
}
