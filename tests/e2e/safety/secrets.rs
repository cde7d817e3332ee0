//! Secrets planted wherever text comes in, and looked for in every byte of the store.

use serde_json::json;

use super::observe::{RED, tree};
use crate::support::{Ran, Sandbox};

/// The secret part of every planted secret, so that one search finds any of them.
const CORE: &str = "PLANTED7PLANTED7";

/// One of each kind, on one line each but for the key. They are put together here, so that no scanner reports them.
fn secrets() -> Vec<String> {
    [
        "-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----",
        "Authorization: Bearer @",
        "ghp_@@",
        "gh\x1b[1ms_@@",
        "github_pat_@@",
        "sk-ant-@",
        "AKIA@",
        "xoxb-1-@",
        "eyJ@.eyJ@.@",
        "db_password = \"@\"",
        "API_KEY=@",
        "client_secret: @",
        "ticket-@",
        "corp-@",
    ]
    .map(|shape| shape.replace('@', CORE))
    .into_iter()
    .chain([format!("https://me:{CORE}@example.com/x")])
    .collect()
}

fn with_custom_rules(sandbox: Sandbox) -> Sandbox {
    sandbox.configure(r#""redact": ["ticket-\\w+"]"#);
    let rule = r"{id: corp, pattern: '(?<=corp-)\w+', replacement: gone}";
    sandbox.write(".keel/project.yaml", format!("policy_pack: {{capture_redaction: {{deny_patterns: [{rule}]}}}}"));
    sandbox
}

#[test]
fn planted_secrets_are_in_no_byte_of_the_store() {
    let sandbox = with_custom_rules(Sandbox::repository());
    sandbox.ok(&format!("record 1 {RED}"));
    // While another connection is open, the WAL outlives each command.
    let reader = sandbox.database();
    reader.execute_batch("BEGIN; SELECT count(*) FROM ticks").unwrap();

    let (all, token) = (secrets().join("\n"), format!("ghp_{CORE}{CORE}"));
    let line = secrets()[1..].join(" ");
    let attribute = line.replace('\x1b', "&#27;").replace('"', "&quot;");
    sandbox.git(&format!("remote add origin https://me:{CORE}@example.com/a/b.git"));
    sandbox.git(&format!("switch -qc {token}"));
    sandbox.commit(&format!("tests/{token}.rs"), "x");
    Ran::of(sandbox.program("git").args([
        "commit",
        "-q",
        "--amend",
        "-m",
        &line,
        "--author",
        &format!("{token} <a@b>"),
    ]))
    .exits(0);
    sandbox.write(&format!("untracked-{token}"), "x");
    sandbox.write("../all.txt", &all);
    sandbox.write(&format!("../{token}.txt"), &all);
    sandbox
        .write("../wide.txt", format!("\u{feff}{all}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.write("../long.txt", format!("{}{all}", "filler\n".repeat((1 << 20) / 7 - 20)));
    sandbox.write(
        "../junit.xml",
        format!(r#"<testsuite><testcase name="{attribute}"><failure message="{attribute}">{attribute}</failure></testcase></testsuite>"#),
    );
    let usage = json!({"type": "result", "session_id": token, "usage": {"output_tokens": 1}, "modelUsage": {&token: {"outputTokens": 1}}});
    sandbox.write("../usage.json", usage.to_string());
    let outcomes =
        json!([{"gate": token, "ok": false, "kind": token, "error": all, "findings": all.lines().collect::<Vec<_>>()}]);
    sandbox
        .write("../report.json", json!({"gate_outcomes": outcomes, "gates": [{"id": token, "run": line}]}).to_string());
    let keel = json!({
        "schema_version": "keel.run-ledger.v1", "record_type": "ship_run", "run_id": "r", "issue": {"number": 9},
        "gates": outcomes, "actors": {"implementer": token}, "extra": {"password": CORE, "text": all, &token: 1},
    });
    sandbox.write("../keel.jsonl", keel.to_string());

    let labels = format!("--title '{line}' --implementer {token}");
    let attached = format!("--attach ../{token}.txt --attach ../wide.txt --attach ../long.txt");
    sandbox.ok(&format!("record 1 --gates ../report.json {labels} {attached} --usage ../usage.json"));
    sandbox.ok(&format!("record 2 --loop --gates ../report.json {labels} --brief ../all.txt"));
    sandbox.ok(&format!("record 1 {RED} --gate-result {token}=fail --step {token} --junit test=../junit.xml"));
    let gate = format!("cat ../all.txt; cat ../all.txt >&2; touch ../junit.xml; false {token}");
    sandbox.ok(&format!("record 1 --gate 'test={gate}' --gate {token}=true --junit test=../junit.xml"));
    sandbox.ok(&format!("run 3 --max-iterations 1 --brief ../all.txt --agent 'cat; : {token}' --gate test=true"));
    sandbox.ok("import ../keel.jsonl");
    sandbox.loopdb(&format!("record {token} {RED}")).exits(2).says("looks like a secret");
    sandbox.loopdb(&format!("record 1 {RED} --run-id {token}")).exits(2).says("looks like a secret");

    let files = tree(&sandbox.store());
    assert!(String::from_utf8_lossy(&files[&sandbox.store().join("ledger.db-wal")]).contains("[REDACTED:jwt]"));
    for (path, bytes) in files {
        let text = format!("{} {}", path.display(), String::from_utf8_lossy(&bytes).replace('\0', ""));
        let leak = text.find(&CORE[..8]).map(|at| &text[text.floor_char_boundary(at.saturating_sub(80))..at]);
        assert_eq!(leak, None, "in {}", path.display());
    }
}

#[test]
fn each_kind_is_named_and_counted_and_code_stays() {
    let sandbox = with_custom_rules(Sandbox::new());
    let code = "token = get_token()\ntoken = self.next_token\nsecret: Option<String>\nTOKEN=${TOKEN}\ntask-runner-with-a-very-long-name";
    sandbox.write("log", format!("{}\n{code}", secrets().join("\n")));
    sandbox.ok(&format!("record 1 {RED} --attach log"));
    let expected = "[REDACTED:private-key]
Authorization: Bearer [REDACTED:bearer-token]
[REDACTED:github-token]
[REDACTED:github-token]
[REDACTED:github-token]
[REDACTED:api-key]
[REDACTED:aws-access-key]
[REDACTED:slack-token]
[REDACTED:jwt]
db_password = \"[REDACTED:secret]\"
API_KEY=[REDACTED:secret]
client_secret: [REDACTED:secret]
[REDACTED:custom]
corp-gone
https://[REDACTED:url-credentials]@example.com/x";
    assert_eq!(sandbox.read(".loopdb/outputs/1/tick1-log"), format!("{expected}\n{code}"));
    assert_eq!(sandbox.json("show 1")["redactions"], secrets().len());
}

#[test]
fn a_cap_does_not_cut_a_secret_before_it_is_seen() {
    let sandbox = Sandbox::new();
    // Its first 7 characters fall within the 1,000 that a title keeps, and are too few to be a secret alone.
    sandbox.ok(&format!("record 1 {RED} --title '{} TOKEN={CORE}'", "x".repeat(985)));
    let title = &sandbox.column::<String>("SELECT title FROM v_runs")[0];
    assert!(title.contains("TOKEN=[REDA"), "{title}");
}

#[test]
fn a_rule_that_does_not_compile_stores_nothing() {
    let sandbox = Sandbox::new();
    sandbox.configure(r#""redact": ["(unclosed"]"#);
    sandbox.loopdb(&format!("record 1 {RED}")).exits(2).says("outputs.redact").says("does not compile");
    sandbox.configure("");
    sandbox.write(".keel/project.yaml", "policy_pack: {capture_redaction: {deny_patterns: [{id: bad, pattern: '['}]}}");
    sandbox.loopdb(&format!("record 1 {RED}")).exits(2).says("rule bad does not compile");
    assert!(tree(&sandbox.store()).is_empty());
}
