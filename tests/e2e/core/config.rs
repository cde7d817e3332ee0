//! Tests how settings are read from `loop.json` and from keel's `project.yaml`.

use serde_json::{Value, json};

use super::{RED, as_saved, refused};
use crate::support::Sandbox;

const PROJECT: &str = ".keel/project.yaml";

/// Returns the policy that `info` shows, as `[enabled, max_iterations, wraps]`.
fn policy(sandbox: &Sandbox, flags: &str) -> Value {
    let policy = &sandbox.json(&format!("info {flags}"))["policy"];
    json!([policy["enabled"], policy["max_iterations"], policy["wraps"]])
}

#[test]
fn loop_json_outranks_the_project_knob_by_knob_and_flags_outrank_both() {
    let sandbox = Sandbox::new();
    assert_eq!(policy(&sandbox, ""), json!([false, 3, "implement"]));
    sandbox.write(
        PROJECT,
        "gates: [build]\nknobs:\n  implement_mode: tdd\n  loop: {max_iterations: 7}\n",
    );
    sandbox.write(
        "loop.json",
        r#"{"other_tool": {"knobs": 1}, "outputs": {"retention": 4}}"#,
    );
    assert_eq!(policy(&sandbox, ""), json!([true, 7, "implementation"]));
    assert_eq!(sandbox.json("info")["retention"], 4);
    sandbox.write("loop.json", r#"{"knobs": {"loop": {}}}"#);
    assert_eq!(policy(&sandbox, ""), json!([true, 3, "implementation"]));
    assert_eq!(
        sandbox.json(&format!("record 42 --max-iterations 9 {RED}"))["decision"]["budget"],
        9
    );
    sandbox.write("other.json", "{}");
    sandbox.write("other.yaml", "knobs: {loop: {max_iterations: 2}}");
    assert_eq!(
        policy(&sandbox, "--config other.json --project other.yaml"),
        json!([true, 2, "implement"])
    );
}

#[test]
fn configs_read_the_same_however_they_were_saved() {
    for (name, text) in [
        (
            "loop.json",
            "{\n\t\"note\": \"démo\",\n\t\"knobs\": {\"loop\": {\"max_iterations\": 5}}\n}\n",
        ),
        (
            PROJECT,
            "---\n# démo\nbase: &base\n  max_iterations: 5 # five\nknobs:\n  loop:\n    <<: *base\n",
        ),
    ] {
        let sandbox = Sandbox::new();
        let code_page = text.chars().map(|c| c as u8).collect();
        for bytes in as_saved(text).into_iter().chain([code_page]) {
            sandbox.write(name, bytes);
            assert_eq!(
                policy(&sandbox, ""),
                json!([true, 5, "implement"]),
                "{name}"
            );
        }
    }
}

#[test]
fn yaml_has_several_words_for_false() {
    let sandbox = Sandbox::new();
    for (word, enabled) in [
        ("no", false),
        ("Off", false),
        ("FALSE", false),
        ("yes", true),
        ("on", true),
        ("", true),
    ] {
        sandbox.write(PROJECT, format!("knobs:\n  loop:\n    enabled: {word}\n"));
        assert_eq!(policy(&sandbox, "")[0], enabled, "{word}");
    }
}

#[test]
fn an_unusable_knob_reads_as_its_default_with_a_warning() {
    let sandbox = Sandbox::new();
    for value in ["0", "11", "2.5", "\"5\"", "true"] {
        sandbox.write(
            "loop.json",
            format!(r#"{{"knobs": {{"loop": {{"max_iterations": {value}, "gate_output_max_bytes": 255}}}}}}"#),
        );
        let ran = sandbox
            .loopdb("info --json")
            .exits(0)
            .says(&format!("loop.json: knobs.loop.max_iterations is {value},"));
        let policy = &ran
            .says("warning: ")
            .says("gate_output_max_bytes is 255")
            .json()["policy"];
        assert_eq!(
            (&policy["max_iterations"], &policy["gate_output_max_bytes"]),
            (&json!(3), &json!(16384))
        );
    }
}

#[test]
fn a_key_that_is_nearly_ours_gets_a_warning_and_a_foreign_one_does_not() {
    let sandbox = Sandbox::new();
    for (config, warning) in [
        (
            json!({"outputs": {"redacts": ["corp-"]}}),
            "outputs.redacts is ignored; did you mean redact?",
        ),
        (
            json!({"knobs": {"loop": {"maxIterations": 5}}}),
            "knobs.loop.maxIterations is ignored; did you mean max_iterations?",
        ),
        (
            json!({"gates": [{"id": "a", "run": "true", "juint": "a.xml"}]}),
            "gates[].juint is ignored; did you mean junit?",
        ),
        (
            json!({"output": {}}),
            "output is ignored; did you mean outputs?",
        ),
    ] {
        sandbox.write("loop.json", config.to_string());
        sandbox.loopdb("info").exits(0).says(warning);
    }
    sandbox.write(
        "loop.json",
        json!({"agent": 1, "output": 1, "outputs": {"dir": "a"}, "knobs": {"jury": 1}}).to_string(),
    );
    assert_eq!(sandbox.loopdb("info").exits(0).stderr, "");
    sandbox.write(PROJECT, "knobs: {loop: {max_iteration: 2}}");
    sandbox
        .loopdb("info")
        .exits(0)
        .says("project.yaml: knobs.loop.max_iteration is ignored");
}

#[test]
fn a_broken_config_names_its_file_and_line_and_stops_only_what_needs_it() {
    for (name, text, cause) in [
        ("loop.json", "{\n\"knobs\": {},\n}", "line 3"),
        ("loop.json", "[]", "line 1"),
        ("loop.json", "", "the file is empty"),
        (PROJECT, "knobs:\n\tloop: {}\n", "line 2"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("record 42 {RED}"));
        sandbox.write(name, text);
        refused(&sandbox, &format!("record 42 {RED}"), 2)
            .says(name)
            .says(cause);
        sandbox.loopdb("history 42").exits(0).prints("test failed");
    }
    for flag in ["--config", "--project"] {
        refused(
            &Sandbox::new(),
            &format!("record 42 {RED} {flag} absent"),
            2,
        )
        .says("cannot read absent");
    }
}

#[test]
fn a_dangling_link_is_not_taken_for_no_config() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("../gone/loop.json", sandbox.path("loop.json")).unwrap();
    refused(&sandbox, &format!("record 42 {RED}"), 2).says("loop.json");
}

#[test]
fn knobs_that_change_during_a_run_are_ignored_with_a_warning() {
    let sandbox = Sandbox::new();
    let record = |budget: u8, flags: &str| {
        sandbox.write(
            "loop.json",
            json!({"knobs": {"loop": {"max_iterations": budget}}}).to_string(),
        );
        sandbox.loopdb(&format!("record 42 --json {RED} {flags}"))
    };
    record(3, "").exits(0);
    assert_eq!(record(3, "").exits(0).stderr, "");
    assert_eq!(
        record(10, "").exits(1).says("knobs have changed").json()["decision"]["budget"],
        3
    );
    assert_eq!(
        record(10, "--new-run").exits(0).json()["decision"]["budget"],
        10
    );
}

#[test]
fn info_says_whether_auditing_is_on() {
    let sandbox = Sandbox::repository();
    sandbox
        .loopdb("info")
        .prints("\naudit      on for run, but off for record");
    assert_eq!(sandbox.json("info").get("audit_rules"), Some(&json!(null)));
    sandbox.write(
        "loop.json",
        r#"{"audit": {"protect": [".github"], "recheck": "never"}}"#,
    );
    sandbox
        .loopdb("info")
        .prints("\naudit      on for every green; never rechecks; protects .github\n");
    assert_eq!(
        sandbox.json("info")["audit_rules"],
        json!({"tests": [], "protect": [".github"], "recheck": "never"})
    );
}
