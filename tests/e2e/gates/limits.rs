//! Tests `--wait-on-limit`, which waits for an agent's rate limit to end, and `--max-issue-cost`.

use rustix::process::Signal;
use serde_json::json;

use super::{Background, RUN, costing, fixture, in_phase, workplace};
use crate::support::{Sandbox, each};

const LOOP: &str = "--agent 'sh ../agent.sh' --gate 't=grep -qx 42 answer' --auto-commit --json";

/// Makes a project whose agent runs `first` and fails at its first call, and finishes the work at any later call.
/// `first` can print the file `../printed`, which holds `printed`.
fn failing_once(first: &str, printed: &str) -> Sandbox {
    let sandbox = workplace();
    sandbox.write("../printed", printed);
    let script = format!(
        "if [ -e ../called ]; then echo 42 >answer; else : >../called; {first}; exit 1; fi"
    );
    sandbox.write("../agent.sh", script);
    sandbox
}

fn claude_failing(status: u16, result: &str) -> String {
    json!({"type": "result", "is_error": true, "api_error_status": status, "result": result})
        .to_string()
}

fn opencode_failing(data: serde_json::Value) -> String {
    json!({"type": "error", "sessionID": "ses_1", "error": {"name": "APIError", "data": data}})
        .to_string()
}

#[test]
fn an_empty_account_is_not_waited_for_and_the_stop_says_what_to_do() {
    for printed in [
        claude_failing(429, "You've hit your monthly spend limit."),
        opencode_failing(
            json!({"statusCode": 429, "message": "Your prepayment credits are depleted."}),
        ),
    ] {
        let sandbox = failing_once("cat ../printed", &printed);
        let ran = sandbox.loopdb(&format!("{RUN} {LOOP} --wait-on-limit 1h"));
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert!(
            said.contains("add funds") && ran.code != Some(0),
            "{ran:#?}"
        );
    }
}

#[test]
fn a_limit_spends_no_iteration_and_its_cost_and_work_are_kept() {
    let sandbox = failing_once(
        "echo half >>README; cat ../printed",
        &fixture("agents/claude-edit-429.txt"),
    );
    let ran = sandbox
        .loopdb(&format!("{RUN} {LOOP} --wait-on-limit 0.1s"))
        .exits(0)
        .says("HTTP 429")
        .says("waiting");
    assert_eq!(ran.json()["decision"]["iteration"], 1);
    let run = &sandbox.json("history 1")["runs"][0];
    assert_eq!(each(&run["ticks"], "step"), json!(["limit-reached", null]));
    assert_eq!(run["usage"]["cost_usd"], 0.00519);
    assert_eq!(
        sandbox.git("show --format=%s --name-only"),
        "loop(1/3): issue 1\n\nREADME\nanswer"
    );
    assert_eq!(
        sandbox.json("sql 'SELECT sum(warnings) AS n FROM v_ticks'")[0]["n"],
        0
    );
    sandbox.ok("verify 1 --require-green");
}

#[test]
fn each_agents_limit_is_waited_out() {
    let gemini = json!({"session_id": "s", "error": {"type": "Error", "message": "mock error 429", "code": 429}});
    for (redirect, printed) in [
        (
            "",
            claude_failing(529, "API Error: Repeated 529 Overloaded errors"),
        ),
        ("", "You've hit your limit\n".to_owned()),
        ("", fixture("agents/codex-429.txt")),
        ("", fixture("agents/codex-500.txt")),
        (">&2", format!("{gemini:#}\n")),
        (
            "",
            opencode_failing(json!({"message": "slow down", "statusCode": 429})),
        ),
    ] {
        let sandbox = failing_once(&format!("cat ../printed {redirect}"), &printed);
        sandbox
            .loopdb(&format!("{RUN} {LOOP} --wait-on-limit 10ms"))
            .exits(0)
            .says("met a limit");
    }
}

#[test]
fn any_other_error_stops_at_once() {
    for printed in [
        claude_failing(500, "oops"),
        fixture("agents/codex-400.txt"),
        "out of credits\n".to_owned(),
    ] {
        let sandbox = failing_once("cat ../printed", &printed);
        let ran = sandbox
            .loopdb(&format!("{RUN} {LOOP} --wait-on-limit 6h"))
            .exits(1);
        assert_eq!(ran.json()["stopped"], "agent-failed", "{printed}");
    }
    let sandbox = failing_once("cat ../printed", &fixture("agents/claude-429.txt"));
    sandbox
        .loopdb(&format!("{RUN} {LOOP}"))
        .exits(1)
        .prints("add --wait-on-limit");
    sandbox
        .loopdb(&format!("{RUN} {LOOP} --wait-on-limit 6"))
        .exits(2)
        .says("such as 90s");
}

#[test]
fn the_wait_lasts_until_the_stated_reset_and_a_signal_ends_it() {
    let event = json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1776862800}});
    let codex = json!({"type": "turn.failed", "error": {"message": "You’ve hit your usage limit. Try again at 3:05 PM."}});
    let opencode =
        json!({"message": "no", "statusCode": 429, "responseHeaders": {"retry-after": "600"}});
    for (printed, until, signal, code) in [
        (
            format!("{event}\n{}", claude_failing(429, "no")),
            "13:00:01",
            Signal::INT,
            130,
        ),
        (
            claude_failing(429, "You've hit your limit · resets 4pm (UTC)"),
            "16:00:01",
            Signal::TERM,
            143,
        ),
        (codex.to_string(), "13:05:01", Signal::TERM, 143),
        (opencode_failing(opencode), "12:10:01", Signal::TERM, 143),
    ] {
        let sandbox = failing_once("cat ../printed", &printed);
        let mut command = sandbox.command(&format!("{RUN} {LOOP} --wait-on-limit 6h"));
        let running = Background::start(
            command
                .env("LOOPDB_NOW", "2026-04-22T12:00:00Z")
                .env("TZ", "EET-2"),
        );
        assert_eq!(
            in_phase(&sandbox, "waiting")["until"],
            format!("2026-04-22T{until}Z"),
            "{printed}"
        );
        running.end(signal).exits(code);
        assert_eq!(sandbox.json("list")["runs"][0]["iterations"], 0);
    }
}

#[test]
fn a_limit_that_outlasts_the_wait_stops_the_loop() {
    let sandbox = failing_once(
        "cat ../printed",
        &claude_failing(429, "Try again in 7 hours."),
    );
    let ran = sandbox.loopdb_at(
        "2026-04-22T12:00:00Z",
        &format!("{RUN} {LOOP} --wait-on-limit 6h"),
    );
    assert_eq!(
        ran.exits(1)
            .prints("is lifted at 2026-04-22T19:00:00Z")
            .json()["stopped"],
        "agent-failed"
    );

    sandbox.write(
        "../agent.sh",
        "echo call >>../calls; echo half >answer; echo Overloaded; exit 1",
    );
    sandbox
        .loopdb(&format!("{RUN} {LOOP} --wait-on-limit 10ms"))
        .exits(1)
        .prints("--wait-on-limit is spent");
    assert_eq!(
        [sandbox.read("../calls"), sandbox.read("answer")],
        ["call\ncall\n", "half\n"]
    );
    assert_eq!(sandbox.json("list")["runs"][0]["iterations"], 0);
    assert_eq!(sandbox.json("status"), json!({"runs": []}));
}

#[test]
fn a_cost_cap_stops_the_loop_before_it_waits() {
    for cap in ["max-cost", "max-issue-cost"] {
        let sandbox = failing_once("cat ../printed", &fixture("agents/claude-edit-429.txt"));
        let ran = sandbox
            .loopdb(&format!("{RUN} {LOOP} --wait-on-limit 6h --{cap} 0.005"))
            .exits(1);
        assert!(
            ran.json()["stopped"] == cap && !ran.stderr.contains("waiting"),
            "{ran:#?}"
        );
    }
}

#[test]
fn the_issues_cap_counts_every_run() {
    let sandbox = workplace();
    sandbox.write("../usage", costing(1.0));
    let run = |issue: &str, cap: &str| {
        let agent = "--agent 'echo >>../calls; cat ../usage' --gate t=false --max-iterations 2";
        let line = format!(
            "run {issue} --brief ../task.md {agent} --new-run --max-issue-cost {cap} --json"
        );
        let ran = sandbox.loopdb(&line).exits(1);
        (
            ran.json()["stopped"].clone(),
            sandbox.read("../calls").len(),
        )
    };
    assert_eq!(run("1", "3"), (json!(null), 2));
    assert_eq!(run("2", "3"), (json!(null), 4));
    assert_eq!(run("1", "3"), (json!("max-issue-cost"), 5));
    assert_eq!(run("1", "3"), (json!("max-issue-cost"), 5));
    assert_eq!(
        sandbox.json("history 1")["runs"].as_array().unwrap().len(),
        2,
        "no run begins once the cap is reached"
    );
    assert_eq!(run("1", "9"), (json!(null), 7));
}
