//! Tests reading tokens and cost from what an agent printed.

use serde_json::{Value, json};

use super::{costing, encodings, fixture, shown};
use crate::support::Sandbox;

/// Records a tick with this output of an agent, and returns its [`figures_of`].
pub fn figures(sandbox: &Sandbox, flags: &str, output: impl AsRef<[u8]>) -> Value {
    sandbox
        .loopdb_with_stdin(
            &format!("record 1 --gate-result t=fail --usage - {flags}"),
            output,
        )
        .exits(0);
    figures_of(sandbox)
}

/// Returns the newest tick's input, cached, cache-write and output tokens, and then its cost.
pub fn figures_of(sandbox: &Sandbox) -> Value {
    let usage = &shown(sandbox)["usage"];
    let names = [
        "input_tokens",
        "cached_tokens",
        "cache_write_tokens",
        "output_tokens",
        "cost_usd",
    ];
    names.iter().map(|&name| usage[name].clone()).collect()
}

#[test]
fn each_agents_output_is_read_in_every_encoding() {
    let sandbox = Sandbox::new();
    for (name, wanted, model, session) in [
        (
            "claude.json",
            json!([512, 40000, 9000, 900, 0.36]),
            json!("model-large"),
            "1111",
        ),
        (
            "codex.jsonl",
            json!([28000, 2000, null, 450, null]),
            json!(null),
            "2222",
        ),
        (
            "gemini.json",
            json!([4000, 20000, null, 350, null]),
            json!("model-pro"),
            "3333",
        ),
    ] {
        let text = fixture(&format!("usage/{name}"));
        let among_prose =
            format!("Loaded {{credentials\n{{\"cut\": \"off\n{text}\nBye }}\n").into_bytes();
        for bytes in encodings(&text).into_iter().chain([among_prose]) {
            assert_eq!(
                figures(&sandbox, "--usage-per-call", bytes),
                wanted,
                "{name}"
            );
        }
        let usage = &shown(&sandbox)["usage"];
        assert_eq!(usage["model"], model);
        assert!(usage["session_id"].as_str().unwrap().starts_with(session));
    }
}

#[test]
fn the_last_result_of_an_array_counts_and_none_inside_a_message() {
    let quoted = json!({"type": "assistant", "message": {"type": "result", "total_cost_usd": 9, "text": costing(8.0)}});
    let array = format!("[{},{},{quoted}]", costing(0.1), costing(0.2));
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<Value>(&array).unwrap()).unwrap();
    for output in [array, pretty] {
        assert_eq!(
            figures(&Sandbox::new(), "", output),
            json!([null, null, null, null, 0.2])
        );
    }
}

#[test]
fn a_resumed_session_is_not_counted_twice() {
    let sandbox = Sandbox::new();
    let (first, resumed) = (
        fixture("usage/claude.json"),
        fixture("usage/claude-resumed.jsonl"),
    );
    figures(&sandbox, "", &first);
    assert_eq!(
        figures(&sandbox, "", &resumed),
        json!([3, 10000, 0, 50, 0.04])
    );
    assert_eq!(shown(&sandbox)["usage"]["is_error"], true);
    sandbox
        .loopdb("history 1")
        .prints("$0.40")
        .prints("estimate");
    assert_eq!(figures(&sandbox, "--usage-per-call", &resumed)[4], 0.4);
    assert_eq!(
        figures(&sandbox, "", &first)[4],
        0.36,
        "a total that went down is this call's own"
    );
    assert_eq!(
        figures(&sandbox, "--new-run", &resumed)[4],
        0.04,
        "a session outlasts a run"
    );
}

#[test]
fn an_unknown_cost_is_never_shown_as_zero() {
    let sandbox = Sandbox::new();
    figures(&sandbox, "", fixture("usage/codex.jsonl"));
    for command in ["history 1", "closure 1", "show 1"] {
        assert!(!sandbox.ok(command).contains('$'), "{command}");
    }
    figures(&sandbox, "", costing(0.25));
    for command in ["history 1", "closure 1"] {
        sandbox.loopdb(command).prints("$0.25").prints("partial");
    }
}

#[test]
fn output_with_no_usage_is_a_warning_and_a_missing_file_an_error() {
    let sandbox = Sandbox::new();
    for output in ["", "Done.", r#"{"type": "result", "total_cost_usd": -1}"#] {
        sandbox
            .loopdb_with_stdin("record 1 --gate-result t=fail --usage -", output)
            .exits(0)
            .says("no usage");
        assert_eq!(shown(&sandbox)["usage"], json!(null));
    }
    sandbox
        .loopdb("record 1 --gate 't=touch ran' --usage nowhere.json")
        .exits(2)
        .says("nowhere.json");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn geminis_stream_is_read_with_or_without_figures_for_each_model() {
    let totals = json!({"input_tokens": 50, "cached": 20, "output_tokens": 7});
    for stats in [json!({"models": {"model-pro": totals}}), totals] {
        let output = json!({"type": "result", "status": "success", "stats": stats}).to_string();
        assert_eq!(
            figures(&Sandbox::new(), "", output),
            json!([30, 20, null, 7, null])
        );
    }
}
