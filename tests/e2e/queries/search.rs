//! Tests that `search` finds a pasted error message, and the commit that fixed it.

use serde_json::{Value, json};

use super::{green, record, record_tests, red};
use crate::support::{Ran, Sandbox, each};

const ERRORS: [&str; 12] = [
    "error[E0308]: mismatched types: expected `Vec<&str>`, found `[u8; 4]`",
    "E   AssertionError: assert {'a': [1, 2]} == {\"a\": (1,)}",
    "src/a.ts(3,7): error TS2322: Type 'string | null' is not assignable to type 'T[]'.",
    "--- FAIL: TestParse/empty_input (0.00s)",
    "-Werror=unused-variable",
    "main.c:4:9: error: invalid operands to binary * (have 'char *' and 'int')",
    "expected NOT NULL AND (a OR b) NEAR \"x\"",
    r"C:\work\a.rs: no match for ^\d+.*$",
    "coverage 79% < 80%",
    "'; DROP TABLE runs; --",
    "Überprüfung fehlgeschlagen: ΟΔΟΣ 失败",
    "left: 1\n right: 2",
];

fn hits(sandbox: &Sandbox, text: &str) -> Value {
    Ran::of(sandbox.command("search --json").arg(text))
        .exits(0)
        .json()["hits"]
        .take()
}

#[test]
fn pasted_errors_are_found_whole_and_in_any_case() {
    let sandbox = Sandbox::new();
    let gate = |(place, error)| json!({"gate": format!("g{place}"), "findings": [format!("before\n{error}\nafter")]});
    record(&sandbox, "1", ERRORS.iter().enumerate().map(gate).collect());
    for (place, error) in ERRORS.iter().enumerate() {
        let crlf = format!(" {}\r\n", error.replace('\n', "\r\n"));
        for pasted in [
            error.to_string(),
            error.to_uppercase(),
            error.to_lowercase(),
            crlf,
            format!("\x1b[31m{error}"),
        ] {
            let found = hits(&sandbox, &pasted);
            assert_eq!(
                each(&found, "gate"),
                json!([format!("g{place}")]),
                "{pasted}"
            );
            assert_eq!(found[0]["excerpt"], error.lines().next().unwrap());
        }
    }
    for pattern in [
        "mismatched%types",
        "cover_ge",
        "error.*types",
        "before after",
        "mism*",
    ] {
        assert_eq!(hits(&sandbox, pattern), json!([]), "{pattern}");
    }
    sandbox.loopdb("search absent").exits(0).prints("No match");
    sandbox.loopdb("search ' '").exits(2).says("blank");
}

#[test]
fn the_excerpt_of_a_long_line_holds_the_match() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "1",
        red(&format!(
            "{} the Needle {}",
            "é ".repeat(5000),
            "x ".repeat(5000)
        )),
    );
    let found = hits(&sandbox, "the needle");
    let excerpt = found[0]["excerpt"].as_str().unwrap();
    assert!(
        excerpt.contains("the Needle") && excerpt.chars().count() <= 302,
        "{excerpt}"
    );
}

#[test]
fn hits_come_newest_first_and_can_be_narrowed() {
    let sandbox = Sandbox::new();
    for issue in ["1", "2", "1"] {
        record(&sandbox, issue, red("boom"));
    }
    let places = |flags| {
        let found = sandbox.json(&format!("search boom {flags}"));
        json!([each(&found["hits"], "issue"), each(&found["hits"], "tick")])
    };
    assert_eq!(places(""), json!([["1", "2", "1"], [2, 1, 1]]));
    assert_eq!(places("--limit 2"), json!([["1", "2"], [2, 1]]));
    assert_eq!(places("--issue '#01'"), json!([["1", "1"], [2, 1]]));
    sandbox
        .loopdb("search boom --issue 9")
        .exits(2)
        .says("no issue 9");
}

#[test]
fn fixed_by_is_the_next_commit_at_which_that_gate_really_passed() {
    let sandbox = Sandbox::repository();
    record(&sandbox, "1", red("boom"));
    for not_a_fix in [
        json!([{"gate": "test", "ok": true, "skipped": true}]),
        json!([{"gate": "test", "ok": true, "not_run": true}]),
        json!([{"gate": "test", "ok": true, "phase": "pre-merge"}]),
        json!([{"gate": "test", "ok": false, "on_fail": "warn"}]),
        json!([{"gate": "test", "ok": true}, {"gate": "test", "ok": false}]),
        json!([{"gate": "lint", "ok": true}]),
    ] {
        record(&sandbox, "1", not_a_fix);
    }
    assert_eq!(each(&hits(&sandbox, "boom"), "fixed_by"), json!([null]));
    let fix = sandbox.commit("fix", "1\n");
    record(
        &sandbox,
        "1",
        json!([{"gate": "test", "ok": true}, {"gate": "lint", "ok": false}]),
    );
    sandbox.commit("fix", "2\n");
    record(&sandbox, "1", green());
    record(&sandbox, "1", red("boom"));
    record(&sandbox, "1 --new-run", green());
    assert_eq!(
        each(&hits(&sandbox, "boom"), "fixed_by"),
        json!([null, fix]),
        "another run's green fixes nothing"
    );
    sandbox
        .loopdb("search boom")
        .prints(&format!("fixed by {}", &fix[..7]));
}

#[test]
fn failing_tests_are_searched_and_their_names_outlive_pruning() {
    let sandbox = Sandbox::new();
    let cases = r#"<testcase classname="cart" name="adds[a-b]"><failure message="wrong sum&#10;3 &lt; 4"/></testcase>
        <testcase classname="cart" name="fine"/>"#;
    record_tests(&sandbox, "1", cases);
    assert_eq!(
        hits(&sandbox, "3 < 4")[0]["excerpt"],
        "cart::adds[a-b]: 3 < 4"
    );
    assert_eq!(hits(&sandbox, "cart::fine"), json!([]));
    record(&sandbox, "1", green());
    sandbox.ok("prune --retention 1");
    assert_eq!(hits(&sandbox, "3 < 4"), json!([]));
    assert_eq!(
        each(&hits(&sandbox, "ADDS[a-b]"), "excerpt"),
        json!(["cart::adds[a-b]"])
    );
}
