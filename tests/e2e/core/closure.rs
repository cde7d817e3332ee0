//! Tests `loopdb closure`, which prints the Markdown comment that closes an issue.

use serde_json::{Value, json};

use super::{GREEN, RED, record_report};
use crate::support::{Ran, Sandbox};

#[test]
fn it_says_plainly_where_the_run_stands() {
    let sandbox = Sandbox::new();
    let closure = || sandbox.loopdb("closure 42").exits(0);
    sandbox.ok(&format!(
        "record 42 --run-id first --max-iterations 2 --tdd --step proof {RED}"
    ));
    closure()
        .prints("outcome: still open")
        .prints("\n- **Implement:** TDD · loop (0/2 iterations recorded)\n");
    sandbox.ok(&format!("record 42 --pull-request 7 {RED}"));
    closure()
        .prints("outcome: still open")
        .prints("(1/2 iterations: unknown red)")
        .prints("request:** #7\n");
    sandbox.loopdb(&format!("record 42 {RED}")).exits(1);
    closure()
        .prints("outcome: blocked")
        .prints("Still red: test.");

    let report =
        json!([{"gate": "test", "ok": true, "error": "odd"}, {"gate": "jury", "not_run": true}]);
    let digest =
        record_report(&sandbox, "--new-run --commit abcdef123 --json", &report).json()["digest"]
            .clone();
    let done = closure()
        .prints("outcome: done")
        .prints("loop (1 iteration recorded, policy off: abcdef1 green)")
        .prints("- **Deferred:** jury ")
        .prints("`passed-with-error` at iteration 1")
        .prints("- Run first: budget-exhausted, 2 of 2 iterations")
        .prints(digest.as_str().unwrap());
    assert!(done.stdout.starts_with("<!-- loopdb.closure.v1 -->\n"));
    sandbox
        .loopdb("closure 42 --run-id first --pull-request 9")
        .prints("outcome: blocked")
        .prints("request:** #9\n");
    sandbox.ok(&format!("record 42 --step review {RED}"));
    closure()
        .prints("outcome: done")
        .prints("A later step is red");
}

/// Returns the closure comment of a run in which every name that a person or an agent can choose is `text`.
fn closure_with_every_name(text: &str) -> String {
    let sandbox = Sandbox::repository();
    let one_line = text.replace(char::is_control, " ");
    Ran::of(
        sandbox
            .program("git")
            .args(["commit", "-q", "--allow-empty", "-m", text]),
    )
    .exits(0);
    let report = json!([{"gate": one_line, "ok": true, "error": text}, {"gate": one_line}, {"gate": one_line, "not_run": true}]);
    sandbox.write("../g.json", report.to_string());
    for last in [
        "--new-run".to_owned(),
        "--new-run".to_owned(),
        format!("--step={one_line}"),
    ] {
        let names = [
            "--title",
            text,
            "--implementer",
            text,
            "--run-id",
            &one_line,
            &last,
            &one_line,
        ];
        Ran::of(
            sandbox
                .command("record --loop --gates ../g.json")
                .args(names),
        )
        .exits(0);
    }
    Ran::of(sandbox.command("closure").arg(&one_line))
        .exits(0)
        .stdout
}

#[test]
fn nobodys_text_adds_a_row_a_heading_html_an_image_or_a_mention() {
    let hostile = closure_with_every_name(
        "@all <img> ![](x) a\\|b `\n# H\r| 9 | x |\u{2028}- **Implement:** &#64;x",
    );
    let shape = |closure: &str| -> Vec<_> {
        closure
            .split(['\n', '\r', '\u{2028}'])
            .map(|line| {
                (
                    line.chars().next(),
                    line.matches('|').count(),
                    line.matches('<').count(),
                )
            })
            .collect()
    };
    assert_eq!(
        shape(&hostile),
        shape(&closure_with_every_name("plain")),
        "{hostile}"
    );
    assert_eq!(
        hostile.matches('@').count(),
        hostile.matches("@&#8203;").count()
    );
    assert_eq!(hostile.matches("**Implement:**").count(), 1);
    assert!(
        hostile.contains("!\\[\\](x)") && !hostile.contains("![") && !hostile.contains("&#64;"),
        "{hostile}"
    );
}

#[test]
fn a_crowded_cell_keeps_its_red_gates() {
    let sandbox = Sandbox::new();
    let report: Value = (0..200)
        .map(|n| json!({"gate": format!("gate-{n}"), "ok": n != 100}))
        .collect();
    record_report(&sandbox, "", &report).exits(0);
    sandbox
        .loopdb("closure 42")
        .prints("| gate-100 failed, gate-0 passed")
        .prints("more left out");
}

#[test]
fn long_runs_are_elided_in_the_middle_to_fit_a_comment() {
    let sandbox = Sandbox::new();
    let iterations: Value = (1..=3000)
        .map(|n| json!({"iteration": n, "commit": format!("{n:07}"), "gates_ok": n == 3000}))
        .collect();
    let record = json!({"record_type": "ship_run", "issue": {"number": 7}, "run_context": {"implement_loop": {"iterations": iterations}}});
    sandbox
        .loopdb_with_stdin("import -", record.to_string())
        .exits(0);
    let long = sandbox
        .loopdb("closure 7")
        .prints("policy off: 0000001 red → ")
        .prints(" → 0003000 green)\n");
    let long = long
        .prints("\n| 1 | ")
        .prints("iterations left out")
        .prints("\n| 3000 | ");

    for round in 0..45 {
        let gates = (0..8).map(
            |n| json!({"gate": format!("{round}.{n}{}", "@".repeat(60)), "ok": n % 2 == 0, "error": "|".repeat(400)}),
        );
        record_report(
            &sandbox,
            &format!("--title {}", "@".repeat(300)),
            &gates.collect(),
        )
        .exits(0);
    }
    sandbox.ok(&format!("record 42 {GREEN}"));
    let wide = sandbox
        .loopdb("closure 42")
        .prints("iterations left out")
        .prints("\n| 46 | ");
    for closure in [long.stdout, wide.stdout] {
        assert!(closure.len() < 60_000, "{}", closure.len());
    }
}

#[test]
fn a_quoted_hash_can_be_copied_and_is_no_link() {
    let sandbox = Sandbox::repository();
    let commit = sandbox.git("rev-parse HEAD");
    for _ in 0..2 {
        sandbox.ok(&format!(
            "record 42 --title 'Revert {commit}' --gate-result test=fail"
        ));
    }
    sandbox
        .loopdb("closure 42")
        .prints(&format!("still at `{}`", &commit[..7]))
        .prints(&format!("Revert `{commit}`"));
}
