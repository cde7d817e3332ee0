//! Tests how `run` handles the cost, errors and interruptions of an agent.
//!
//! `tests/fixtures/agents` has what the real agents printed against a mock API. Each answer of that API costs 1000
//! uncached, 200 cached and 50 output tokens, and 30 tokens written to the cache, except for gemini.

use serde_json::{Value, json};

use super::usage::{figures, figures_of};
use super::{RUN, costing, fixture, kept, shown, workplace};
use crate::support::{Ran, Sandbox};

fn printed(name: &str) -> String {
    fixture(&format!("agents/{name}.txt"))
}

/// Writes `output` to `../output`, and runs a loop whose agent is `command`, which can print that file.
fn run_printing(sandbox: &Sandbox, output: &str, command: &str) -> Ran {
    sandbox.write("../output", output);
    sandbox.loopdb(&format!("{RUN} --gate t=false --json --agent '{command}'"))
}

fn next_action(ran: &Ran) -> String {
    ran.json()["next_action"].as_str().unwrap().to_owned()
}

#[test]
fn the_second_call_of_a_session_is_charged_its_own_two_answers() {
    for (name, flags, wanted) in [
        ("claude-continue", "", json!([2000, 400, 60, 100, 0.01038])),
        ("claude-fork", "", json!([2000, 400, 60, 100, 0.01038])),
        ("codex-resume", "", json!([2000, 400, 60, 100, null])),
        (
            "codex-fork",
            "--usage-forked",
            json!([2000, 400, 60, 100, null]),
        ),
        // gemini makes one more request, to choose the model.
        ("gemini-resume", "", json!([3000, 600, null, 150, null])),
    ] {
        let sandbox = Sandbox::new();
        for call in [1, 2] {
            assert_eq!(
                figures(&sandbox, flags, printed(&format!("{name}-{call}"))),
                wanted,
                "{name}-{call}"
            );
        }
    }
}

#[test]
fn run_tells_a_fork_by_the_agents_command() {
    let parent = "00000000-0000-4000-8000-000000000084";
    for (command, input) in [
        ("codex exec", 4000),
        ("codex exec fork $(cat ../id)", 2000),
        (&format!("codex exec fork {parent}"), 2000),
        (
            &format!("codex exec fork {}", parent.replace('0', "1")),
            4000,
        ),
    ] {
        let sandbox = workplace();
        sandbox.write("../1", printed("codex-fork-1"));
        sandbox.write("../2", printed("codex-fork-2"));
        let agent = format!("cat ../$LOOPDB_ITERATION # {command}");
        sandbox
            .loopdb(&format!(
                "{RUN} --gate t=false --max-iterations 2 --agent '{agent}'"
            ))
            .exits(1);
        assert_eq!(shown(&sandbox)["usage"]["input_tokens"], input, "{command}");
    }
}

#[test]
fn a_fresh_session_with_subagents_is_not_taken_for_a_fork() {
    let sandbox = Sandbox::new();
    figures(&sandbox, "", printed("claude-fork-1"));
    let busier = printed("claude-fork-2").replace(r#""inputTokens":4000"#, r#""inputTokens":4500"#);
    assert_eq!(
        figures(&sandbox, "", busier),
        json!([4500, 800, 120, 200, 0.02076])
    );
}

#[test]
fn a_stream_is_charged_what_was_served() {
    for (name, wanted) in [
        ("claude-stream", json!([2000, 400, 60, 100, 0.01038])),
        ("gemini-stream", json!([3000, 600, null, 150, null])),
        (
            "gemini-stream-maxturns",
            json!([3000, 600, null, 150, null]),
        ),
        ("opencode-json", json!([2000, 400, 60, 100, 0.007845])),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(figures(&sandbox, "", printed(name)), wanted, "{name}");
        if !name.starts_with("claude") {
            assert_eq!(
                figures(&sandbox, "", printed(name)),
                wanted,
                "{name}, resumed"
            );
        }
    }
}

#[test]
fn claudes_stream_gives_its_own_share_of_a_session_that_began_elsewhere() {
    let resumed =
        printed("claude-stream").replace(r#""total_cost_usd":0.01038"#, r#""total_cost_usd":7"#);
    assert_eq!(figures(&Sandbox::new(), "", resumed)[4], 0.01038);
}

#[test]
fn a_stream_that_breaks_off_is_charged_what_it_had_stated() {
    let first = |lines, name| {
        printed(name)
            .lines()
            .take(lines)
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    };
    let each_block_repeats_its_message = first(1, "claude-stream") + &first(3, "claude-stream");
    assert_eq!(
        figures(&Sandbox::new(), "", each_block_repeats_its_message),
        json!([2000, 400, 60, null, null])
    );
    assert_eq!(
        figures(&Sandbox::new(), "", first(4, "opencode-json")),
        json!([1000, 200, 30, 50, 0.0039225])
    );
}

#[test]
fn a_failed_call_stops_the_loop_with_the_apis_reason() {
    let opencode = json!({"type": "error", "sessionID": "s", "error": {"data": {"message": "no", "statusCode": 401}}});
    for (output, command, reason, advice) in [
        (
            printed("claude-429"),
            "cat ../output; exit 1",
            "1, HTTP 429: API Error: Request rejected",
            "limit is lifted",
        ),
        (
            printed("claude-429"),
            "cat ../output",
            "by its own account, HTTP 429: API Error",
            "limit is lifted",
        ),
        (
            printed("claude-maxturns"),
            "cat ../output",
            ": Reached maximum number of turns (2))",
            "agent's log",
        ),
        (
            printed("codex-400"),
            "cat ../output; exit 1",
            "(exit status 1: mock error 400)",
            "agent's log",
        ),
        (
            printed("codex-429"),
            "cat ../output",
            "HTTP 429: exceeded retry limit",
            "limit is lifted",
        ),
        (
            printed("codex-500"),
            "cat ../output; exit 1",
            "1: We’re currently experiencing high demand",
            "agent's log",
        ),
        (
            printed("gemini-400"),
            "cat ../output >&2; exit 144",
            "144, HTTP 400: mock error 400)",
            "agent's log",
        ),
        (
            printed("gemini-stream-maxturns"),
            "cat ../output",
            ": Reached max session turns",
            "agent's log",
        ),
        (
            opencode.to_string(),
            "cat ../output",
            "HTTP 401: no)",
            "login or key",
        ),
        (
            String::new(),
            "no-such-agent",
            "not found",
            "correct --agent",
        ),
    ] {
        let ran = run_printing(&workplace(), &output, command).exits(1);
        assert_eq!(
            [&ran.json()["stopped"], &ran.json()["decision"]],
            [&json!("agent-failed"), &Value::Null]
        );
        assert!(
            next_action(&ran).contains(reason) && next_action(&ran).contains(advice),
            "{}",
            next_action(&ran)
        );
    }
}

#[test]
fn a_call_that_fails_half_way_keeps_its_cost_and_is_judged_only_if_it_left_work() {
    let sandbox = workplace();
    run_printing(&sandbox, &printed("claude-edit-429"), "cat ../output").exits(1);
    assert_eq!(
        (&shown(&sandbox)["step"], &figures_of(&sandbox)[4]),
        (&json!("agent-failed"), &json!(0.00519))
    );
    let ran = run_printing(
        &sandbox,
        &printed("claude-edit-429"),
        "echo more >>README; cat ../output",
    );
    assert_eq!(
        ran.says("HTTP 429").says("left work to judge").json()["decision"]["iteration"],
        3
    );
}

#[test]
fn an_error_that_the_agent_got_over_is_no_failure() {
    let retried = printed("codex-429") + &printed("codex-resume-1");
    for (output, command) in [
        (retried, "cat ../output"),
        (printed("gemini-400"), "cat ../output >&2"),
    ] {
        assert_eq!(
            run_printing(&workplace(), &output, command).json()["decision"]["status"],
            "budget-exhausted"
        );
    }
}

#[test]
fn a_secret_in_the_reason_is_not_shown() {
    let key = format!("sk-ant-api03-{}", "aB3dE6gH9jK2mN5p".repeat(3));
    let output =
        json!({"type": "result", "is_error": true, "result": format!("bad key {key}")}).to_string();
    let ran = run_printing(&workplace(), &output, "cat ../output").prints("bad key");
    assert!(!ran.stdout.contains(&key));
}

#[test]
fn denied_tools_are_named() {
    let never_ran = json!({"stats": {"tools": {"byName": {"replace": {"count": 1, "success": 0, "durationMs": 0}}}}});
    let unregistered = json!({"type": "tool_result", "tool_id": "write_file__1", "error": {"type": "tool_not_registered"}});
    let part = json!({"tool": "write", "state": {"error": "The user rejected permission to use this tool."}});
    for (output, tool) in [
        (printed("claude-commit"), "Bash"),
        (never_ran.to_string(), "replace"),
        (unregistered.to_string(), "write_file"),
        (
            json!({"type": "tool_use", "sessionID": "s", "part": part}).to_string(),
            "write",
        ),
    ] {
        run_printing(&workplace(), &output, "cat ../output")
            .says(&format!("denied the use of {tool};"));
    }
    assert!(
        !run_printing(&workplace(), &printed("gemini-resume-1"), "cat ../output")
            .stderr
            .contains("denied")
    );
}

#[test]
fn an_agent_that_is_out_of_time_is_interrupted_so_that_it_states_its_cost() {
    let sandbox = workplace();
    sandbox.write("../usage", costing(9.0));
    sandbox.write(
        "../agent.sh",
        "trap 'sleep 0.3; cat ../usage; exit' INT; : >../up; while :; do sleep 0.05; done",
    );
    // The shell around the agent ends before the agent does. On a busy machine a short timeout can come before the trap
    // is set, so longer ones are tried too.
    let run = |seconds| {
        format!("{RUN} --gate t=true --agent 'sh ../agent.sh; true' --agent-timeout {seconds}")
    };
    let is_up = [0.3, 3.0, 30.0].into_iter().any(|seconds| {
        sandbox
            .loopdb(&run(seconds))
            .exits(1)
            .prints("--agent-timeout");
        sandbox.path("../up").exists()
    });
    assert!(is_up);
    assert_eq!(figures_of(&sandbox)[4], 9.0);
}

#[test]
fn an_interruption_keeps_the_cost_and_spends_no_iteration() {
    let until_ended = "kill -INT $PPID; while :; do sleep 0.05; done";
    let stating = format!("trap \"cat ../usage; exit\" INT; {until_ended}");
    for (agent, gate) in [(stating.as_str(), "true"), ("cat ../usage", until_ended)] {
        let sandbox = workplace();
        sandbox.write("../usage", costing(0.5));
        sandbox
            .loopdb(&format!(
                "{RUN} --no-audit --agent '{agent}' --gate 't={gate}'"
            ))
            .exits(130)
            .says("spent is recorded");
        assert_eq!(
            (&shown(&sandbox)["step"], &figures_of(&sandbox)[4]),
            (&json!("interrupted"), &json!(0.5))
        );
        sandbox.loopdb("verify 1 --require-green").exits(1);
        assert_eq!(
            sandbox.json(&format!("{RUN} --no-audit --agent true --gate t=true"))["decision"]["iteration"],
            1
        );
    }
}

#[test]
fn a_gate_whose_program_is_missing_stops_the_loop_after_one_call() {
    for (gate, program) in [
        ("carg test", "carg"),
        ("cd . && A=1 env carg", "carg"),
        ("\"$PWD\"/bin/check --all", "/bin/check"),
        ("carg test >../log 2>&1", "carg"),
        ("true && (cd .git; A=1 carg) 2>/dev/null", "carg"),
        ("./check 2>&-", "./check"),
        ("sh typo.sh", "typo.sh"),
        ("sh -e typo.sh 2>/dev/null", "typo.sh"),
        ("true && sh typo.sh", "typo.sh"),
        (
            "make\u{a0}test",
            "make\u{a0}test (one word, with a no-break space, U+00A0)",
        ),
        ("make\u{a0}test 2>&-", "no-break space, U+00A0)"),
        ("sh ../python -m absent -v", "the Python module absent"),
    ] {
        let sandbox = workplace();
        sandbox.write(
            "../python",
            "echo \"/usr/bin/python3: No module named $2\" >&2; exit 1",
        );
        let ran = sandbox
            .loopdb(&format!(
                "{RUN} --agent 'echo call >>../calls' --gate 't={gate}' --json"
            ))
            .exits(1);
        assert_eq!(
            (&ran.json()["stopped"], sandbox.read("../calls").as_str()),
            (&json!("gate-missing"), "call\n")
        );
        assert!(
            next_action(&ran).contains(&format!("{program} is still not found")),
            "{}",
            next_action(&ran)
        );
    }
}

#[test]
fn a_program_that_is_the_agents_to_write_does_not_stop_the_loop() {
    let write = "echo true >tool; chmod +x tool";
    workplace().ok(&format!("{RUN} --agent '{write}' --gate t=./tool"));
    let sandbox = workplace();
    sandbox.commit("test.sh", "./tool\n");
    sandbox.ok(&format!(
        "{RUN} --agent '[ $LOOPDB_ITERATION = 1 ] || {{ {write}; }}' --gate 't=sh test.sh'"
    ));
    assert!(kept(&sandbox, "tick1-t.log").contains("./tool"));
}

#[test]
fn a_gate_that_fails_for_another_reason_is_not_taken_for_missing() {
    for gate in [
        "sh inner.sh >../log 2>&1 && ./built",
        "(exit 2) && sh built.sh",
        "f() { sh inner.sh; }; f 2>&-",
        "sh imports.sh -m app",
    ] {
        let sandbox = workplace();
        sandbox.commit("inner.sh", "carg\n");
        sandbox.commit(
            "imports.sh",
            "echo \"ModuleNotFoundError: No module named 'app'\"; exit 1\n",
        );
        let ran = sandbox
            .loopdb(&format!(
                "{RUN} --agent true --gate 't={gate}' --max-iterations 2 --json"
            ))
            .exits(1);
        assert_eq!(ran.json()["decision"]["iteration"], 2, "{gate}");
    }
}

#[test]
fn no_agent_is_called_when_the_store_cannot_take_its_tick() {
    let sandbox = workplace();
    sandbox.ok("record 2 --gate-result t=fail");
    sandbox.write(
        ".git/loopdb/outputs/1",
        "a file where the issue's folder belongs",
    );
    sandbox
        .loopdb(&format!("{RUN} --agent 'touch ../paid' --gate t=true"))
        .exits(4)
        .says("cannot write to the store");
    assert!(!sandbox.path("../paid").exists());
}
