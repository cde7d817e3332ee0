//! Tests redaction. Secrets are planted in every kind of input, and then looked for in every byte of the store.

use serde_json::json;

use super::observe::{RED, tree};
use crate::support::{Ran, Sandbox};

/// Every planted secret has this text in it, so that one search finds any of them.
const CORE: &str = "PLANTED7PLANTED7";

/// Returns one secret of each kind. Only the private key has several lines. They are assembled at run time, so that no
/// scanner for secrets reports this file.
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
    sandbox.write(
        ".keel/project.yaml",
        format!("policy_pack: {{capture_redaction: {{deny_patterns: [{rule}]}}}}"),
    );
    sandbox
}

#[test]
fn planted_secrets_are_in_no_byte_of_the_store() {
    let sandbox = with_custom_rules(Sandbox::repository());
    sandbox.ok(&format!("record 1 {RED}"));
    // While another connection is open, the WAL outlives each command.
    let reader = sandbox.database();
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM ticks")
        .unwrap();

    let (all, token) = (secrets().join("\n"), format!("ghp_{CORE}{CORE}"));
    let line = secrets()[1..].join(" ");
    let attribute = line.replace('\x1b', "&#27;").replace('"', "&quot;");
    sandbox.git(&format!(
        "remote add origin https://me:{CORE}@example.com/a/b.git"
    ));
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
    sandbox.write(
        "../wide.txt",
        format!("\u{feff}{all}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    sandbox.write(
        "../long.txt",
        format!("{}{all}", "filler\n".repeat((1 << 20) / 7 - 20)),
    );
    sandbox.write(
        "../junit.xml",
        format!(r#"<testsuite><testcase name="{attribute}"><failure message="{attribute}">{attribute}</failure></testcase></testsuite>"#),
    );
    let usage = json!({"type": "result", "session_id": token, "usage": {"output_tokens": 1}, "modelUsage": {&token: {"outputTokens": 1}}});
    sandbox.write("../usage.json", usage.to_string());
    let outcomes = json!([{"gate": token, "ok": false, "kind": token, "error": all, "findings": all.lines().collect::<Vec<_>>()}]);
    sandbox.write(
        "../report.json",
        json!({"gate_outcomes": outcomes, "gates": [{"id": token, "run": line}]}).to_string(),
    );
    let keel = json!({
        "schema_version": "keel.run-ledger.v1", "record_type": "ship_run", "run_id": "r", "issue": {"number": 9},
        "gates": outcomes, "actors": {"implementer": token}, "extra": {"password": CORE, "text": all, &token: 1},
    });
    sandbox.write("../keel.jsonl", keel.to_string());

    let labels = format!("--title '{line}' --implementer {token}");
    let attached = format!("--attach ../{token}.txt --attach ../wide.txt --attach ../long.txt");
    sandbox.ok(&format!(
        "record 1 --gates ../report.json {labels} {attached} --usage ../usage.json"
    ));
    sandbox.ok(&format!(
        "record 2 --loop --gates ../report.json {labels} --brief ../all.txt"
    ));
    sandbox.ok(&format!(
        "record 1 {RED} --gate-result {token}=fail --step {token} --junit test=../junit.xml"
    ));
    let gate = format!("cat ../all.txt; cat ../all.txt >&2; touch ../junit.xml; false {token}");
    sandbox.ok(&format!(
        "record 1 --gate 'test={gate}' --gate {token}=true --junit test=../junit.xml"
    ));
    sandbox.ok(&format!(
        "run 3 --no-audit --max-iterations 1 --brief ../all.txt --agent 'cat; : {token}' --gate test=true"
    ));
    sandbox.ok("import ../keel.jsonl");
    sandbox
        .loopdb(&format!("record {token} {RED}"))
        .exits(2)
        .says("looks like a secret");
    sandbox
        .loopdb(&format!("record 1 {RED} --run-id {token}"))
        .exits(2)
        .says("looks like a secret");

    let files = tree(&sandbox.store());
    assert!(
        String::from_utf8_lossy(&files[&sandbox.store().join("ledger.db-wal")])
            .contains("[REDACTED:jwt]")
    );
    for (path, bytes) in files {
        let text = format!(
            "{} {}",
            path.display(),
            String::from_utf8_lossy(&bytes).replace('\0', "")
        );
        let leak = text
            .find(&CORE[..8])
            .map(|at| &text[text.floor_char_boundary(at.saturating_sub(80))..at]);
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
    assert_eq!(
        sandbox.read(".loopdb/outputs/1/tick1-log"),
        format!("{expected}\n{code}")
    );
    assert_eq!(sandbox.json("show 1")["redactions"], secrets().len());
}

#[test]
fn a_cap_does_not_cut_a_secret_before_it_is_seen() {
    let sandbox = Sandbox::new();
    // Its first 7 characters fall within the 1,000 that a title keeps, and are too few to be a secret alone.
    sandbox.ok(&format!(
        "record 1 {RED} --title '{} TOKEN={CORE}'",
        "x".repeat(985)
    ));
    let title = &sandbox.column::<String>("SELECT title FROM v_runs")[0];
    assert!(title.contains("TOKEN=[REDA"), "{title}");
}

#[test]
fn a_rule_that_does_not_compile_stores_nothing() {
    let sandbox = Sandbox::new();
    sandbox.configure(r#""redact": ["(unclosed"]"#);
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(2)
        .says("outputs.redact")
        .says("does not compile");
    sandbox.configure("");
    sandbox.write(
        ".keel/project.yaml",
        "policy_pack: {capture_redaction: {deny_patterns: [{id: bad, pattern: '['}]}}",
    );
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(2)
        .says("rule bad does not compile");
    assert!(tree(&sandbox.store()).is_empty());
}

#[test]
fn the_environments_secrets_are_redacted_wherever_they_appear() {
    let sandbox = Sandbox::new();
    let gate = "t=echo got $DEPLOY_KEY and ${DATABASE_URL%@*} from $USE_TOKEN $POSTGRES_PASSWORD $SSH_KEY; false";
    let mut record = sandbox.command(&format!("record 1 --gate '{gate}' --title 'Fix {CORE}'"));
    record
        .env("DEPLOY_KEY", CORE)
        .env("DATABASE_URL", "postgres://app:q7Zk2mPx9w@db/app");
    record
        .env("USE_TOKEN", "true")
        .env("POSTGRES_PASSWORD", "postgres")
        .env("SSH_KEY", "/home/me/.ssh/id_ed25519");
    Ran::of(&mut record).exits(0);
    assert_eq!(
        sandbox.read(".loopdb/outputs/1/tick1-t.log"),
        "got [REDACTED:environment] and postgres://app:[REDACTED:environment] from true postgres /home/me/.ssh/id_ed25519\n"
    );
    assert_eq!(
        sandbox.column::<String>("SELECT title FROM v_runs"),
        ["Fix [REDACTED:environment]"]
    );
}

#[test]
fn an_ordinary_error_reaches_the_brief_whole() {
    let sandbox = Sandbox::new();
    let errors = [
        "SyntaxError: Unexpected token: 'continue'",
        "assert {'password': 'Too short.'} == {}",
    ];
    sandbox.write("errors", errors.join("\n"));
    sandbox.write("task.md", "Fix it.");
    let brief = sandbox.ok("record 1 --loop --gate 't=cat errors; false' --brief task.md");
    assert!(errors.iter().all(|error| brief.contains(error)), "{brief}");
}

#[test]
fn a_gate_is_the_same_gate_when_the_rules_redact_it_differently() {
    // The config's rule stands in for an earlier release's, which took this name for a key.
    let rule = r#""redact": [{"id": "api-key", "pattern": "sk-learn-[a-z-]+"}]"#;
    let name = "sk-learn-pipeline-runner";
    let report = json!({"gate_outcomes": [{"gate": "t", "ok": false, "findings": [format!("no image {name}")]}]});
    for (before, after) in [(rule, ""), ("", rule)] {
        let sandbox = Sandbox::new();
        sandbox.write("report.json", report.to_string());
        let observed = format!("record 1 --loop --gate '{name}=false {name}' --json --iteration");
        let reported = "record 2 --loop --gates report.json --json --iteration 1";
        sandbox.configure(before);
        sandbox.ok(&format!("{observed} 1"));
        sandbox.ok(reported);

        sandbox.configure(after);
        sandbox.ok(&format!("{observed} 1"));
        sandbox.ok(reported);
        sandbox.ok(&format!("{observed} 2"));
        assert_eq!(sandbox.column::<i64>("SELECT count(*) FROM v_ticks"), [3]);
        assert_eq!(sandbox.json("show 1")["signals"], json!([]));

        sandbox.ok(&format!("record 1 --gate '{name}=false {name} || true'"));
        assert_eq!(
            sandbox.json("show 1")["signals"][0]["kind"],
            "gate-weakened"
        );
    }
}

#[test]
fn a_gate_is_the_same_gate_when_the_environment_changes() {
    for (before, after) in [(CORE, ""), ("", CORE)] {
        let sandbox = Sandbox::new();
        let record = |key: &str, flags: &str| {
            Ran::of(
                sandbox
                    .command(&format!("record 1 {flags}"))
                    .env("DEPLOY_KEY", key),
            )
            .exits(0);
            sandbox.json("show 1")["signals"].clone()
        };
        let same_gate = format!("--loop --gate 't=false {CORE}' --json --iteration");
        record(before, &format!("{same_gate} 1"));
        record(after, &format!("{same_gate} 1"));
        assert_eq!(record(after, &format!("{same_gate} 2")), json!([]));
        assert_eq!(sandbox.column::<i64>("SELECT count(*) FROM v_ticks"), [2]);
        assert_eq!(
            record(after, &format!("--gate 't=false {CORE} || true'"))[0]["kind"],
            "gate-weakened"
        );
    }
}

#[test]
fn a_run_may_be_labelled_with_a_sessions_id() {
    Sandbox::new().ok(&format!(
        "record 1 {RED} --run-id session:550e8400-e29b-41d4-a716-446655440000"
    ));
}

#[test]
fn the_debug_log_says_what_happens_on_stderr_and_shows_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.configure(r#""redact": ["corp-[0-9]+"]"#);
    let line = format!(
        "record 1 --json --gate 't=true ghp_{CORE} corp-4711 from-{CORE}' --store 'store-{CORE}'"
    );
    let logged = Ran::of(
        sandbox
            .command(&line)
            .env("LOOPDB_LOG", "debug")
            .env("DEPLOY_KEY", CORE),
    )
    .exits(0);
    let logged = logged
        .says("found the workspace")
        .says("running a gate")
        .says("true [REDACTED:")
        .says("recorded");
    assert!(
        !logged.stderr.contains(CORE) && !logged.stderr.contains("4711"),
        "{}",
        logged.stderr
    );
    assert!(logged.json().is_object() && !logged.stdout.contains("DEBUG"));
    assert!(!sandbox.loopdb(&line).exits(0).stderr.contains("DEBUG"));
}

#[test]
fn a_gate_is_not_taken_for_another_that_is_redacted_as_it_once_was() {
    let sandbox = Sandbox::new();
    let record =
        format!("record 1 --loop --gate 'a=TOKEN=undefined false' --gate 'b=TOKEN={CORE} false'");
    sandbox.configure(r#""redact": [{"id": "secret", "pattern": "undefined"}]"#);
    sandbox.ok(&record);
    sandbox.configure("");
    sandbox.ok(&record);
    assert_eq!(sandbox.json("show 1")["signals"], json!([]));
}
