//! Replays whole loops, and compares each answer with the one that keel 1.34.0 gave.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, project};

const MARKER: &str = "\n<!-- keel.loop-brief.v1 -->\n";

/// Returns the parts of a brief that keel's format fixes. The prose around them may differ.
fn structure(brief: &str) -> Value {
    let (_, section) = brief.split_once(MARKER).unwrap();
    let (gates, rules) = section
        .split_once("\n### Rules for this iteration\n")
        .unwrap();
    let evidence: Vec<&str> = gates
        .split('\n')
        .filter(|line| {
            ["## ", "- **", "     >"]
                .iter()
                .any(|start| line.starts_with(start))
        })
        .map(|line| {
            line.find(" here (")
                .filter(|_| line.starts_with("- **"))
                .map_or(line, |at| &line[..at + 5])
        })
        .collect();
    let subject = rules.split('`').find(|part| part.starts_with("loop("));
    let lines: Vec<&str> = rules.lines().collect();
    json!({"evidence": evidence, "subject": subject, "trailers": lines[lines.len() - 3..]})
}

fn replay(vector: &Value) {
    let (sandbox, name) = (Sandbox::new(), &vector["name"]);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let base = text(&vector["base"]);
    sandbox.write("base.md", &base);
    if !vector["config"].is_null() {
        sandbox.write("loop.json", vector["config"].to_string());
    }
    let mut flags: Vec<String> = vector["flags"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect();
    flags.extend(
        ["implementer", "title"]
            .iter()
            .filter_map(|key| Some(format!("--{key}={}", vector[key].as_str()?))),
    );
    flags.extend((vector["policy"]["enabled"] == true).then(|| "--brief=base.md".to_owned()));
    for tick in vector["ticks"].as_array().unwrap() {
        sandbox.write("gates.json", tick["report"].to_string());
        let line = format!(
            "record 42 --no-git --json --gates gates.json --commit {}",
            text(&tick["commit"])
        );
        let answer = Ran::of(sandbox.command(&line).args(&flags))
            .exits(tick["exit"].as_i64().unwrap() as i32)
            .json();
        assert_eq!(answer["policy"], vector["policy"], "{name}");
        assert_eq!(answer["decision"], tick["decision"], "{name}");
        assert_eq!(answer["gates"], tick["gates"], "{name}");
        assert_eq!(
            answer["brief"].as_str().map_or(Value::Null, structure),
            tick["brief"],
            "{name}"
        );
        if let Some(brief) = answer["brief"].as_str() {
            assert!(
                brief.starts_with(&format!("{}\n{MARKER}", base.trim_end_matches('\n'))),
                "{name}"
            );
            assert_eq!(sandbox.ok("brief 42 --brief base.md"), brief, "{name}");
        }
    }
    assert_eq!(sandbox.json("block 42"), vector["block"], "{name}");
    assert_eq!(
        sandbox.json("export 42")["run_context"]["implement_loop"],
        vector["block"],
        "{name}"
    );
    let closure = sandbox.ok("closure 42");
    let implement: Vec<&str> = closure
        .lines()
        .filter(|line| line.starts_with("- **Implement:**"))
        .collect();
    assert_eq!(implement, [text(&vector["closure_line"])], "{name}");
}

#[test]
fn every_loop_gets_keels_answers() {
    let vectors = std::fs::read_to_string(project("tests/fixtures/keel/loops.jsonl")).unwrap();
    assert_eq!(
        vectors
            .split_terminator('\n')
            .map(|line| replay(&serde_json::from_str(line).unwrap()))
            .count(),
        132
    );
}
