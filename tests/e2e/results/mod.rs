//! Tests the test results that loopdb finds without a flag in the report files of Maven and Gradle. It also tests
//! braces in a `--junit` glob, and the variable that makes nx print its tasks' output.

use serde_json::{Value, json};

use crate::support::{Sandbox, each};

const PASSED: &str = r#"<testsuite name="A"><testcase classname="A" name="adds"/></testsuite>"#;
const FAILED: &str = r#"<testsuite name="B"><testcase classname="B" name="pays"><failure message="it costs 1"/></testcase></testsuite>"#;

/// Makes a project with this build file. In it, `sh ../report PATH passed` writes a report of a test that passed, and
/// `failed` one of a test that failed.
fn project(manifest: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write(manifest, "");
    sandbox.write("../passed", PASSED);
    sandbox.write("../failed", FAILED);
    sandbox.write(
        "../report",
        "mkdir -p \"$(dirname \"$1\")\"; cp \"../$2\" \"$1\"\n",
    );
    sandbox.script("git add -A; git commit -qm Build");
    sandbox
}

fn gate(sandbox: &Sandbox, script: &str, flags: &str) -> Value {
    sandbox.write("../gate.sh", script);
    sandbox.loopdb(&format!("record 1 --gate 't=sh ../gate.sh' {flags}"));
    sandbox.json("show 1")["gates"][0].take()
}

#[test]
fn only_the_reports_that_the_gate_wrote_are_read() {
    let sandbox = project("pom.xml");
    sandbox.write("target/surefire-reports/TEST-Stale.xml", PASSED);
    let script = "sh ../report target/surefire-reports/TEST-A.xml passed
        sh ../report libs/till/target/failsafe-reports/TEST-B.xml failed; exit 1";
    sandbox.write("libs/till/pom.xml", "");
    let gate = gate(&sandbox, script, "");
    assert_eq!(gate["runner"], "Maven");
    assert_eq!(
        gate["tests"],
        json!({"total": 2, "passed": 1, "failed": 1, "skipped": 0})
    );
    assert_eq!(each(&gate["failed_tests"], "name"), json!(["B::pays"]));
    assert!(gate["output"].to_string().contains("it costs 1"), "{gate}");
}

#[test]
fn a_task_that_is_up_to_date_leaves_the_gate_without_counts() {
    let stale = |script: &str| {
        let sandbox = project("settings.gradle");
        sandbox.write("till/build/test-results/test/TEST-A.xml", PASSED);
        let gate = gate(&sandbox, script, "");
        json!([gate["runner"], gate["tests"]["total"]])
    };
    let (fresh, reused) = (
        "sh ../report build/test-results/test/TEST-A.xml passed",
        "echo '> Task :till:test UP-TO-DATE'",
    );
    assert_eq!(stale(reused), json!([null, null]));
    assert_eq!(
        stale(&format!("{fresh}; {reused}")),
        json!(["Gradle", null])
    );
    assert_eq!(
        stale(&format!("{fresh}; echo '> Task :cleanTest UP-TO-DATE'")),
        json!(["Gradle", 1])
    );
}

#[test]
fn reports_add_up_with_the_log_and_a_broken_one_spoils_the_counts() {
    let script = "sh ../report target/surefire-reports/TEST-A.xml passed; printf '1..1\\nok 1\\n'";
    let both = gate(&project("pom.xml"), script, "");
    assert_eq!(
        json!([both["runner"], both["tests"]["passed"]]),
        json!(["TAP, Maven", 2])
    );
    let broken = format!("{script}; echo '<testsuite>' >target/surefire-reports/TEST-B.xml");
    assert_eq!(gate(&project("pom.xml"), &broken, "")["tests"], Value::Null);
}

#[test]
fn reports_that_git_does_not_ignore_are_no_part_of_the_work() {
    let sandbox = project("pom.xml");
    sandbox.write("../task.md", "Write the answer.\n");
    let gate = "t=sh ../report target/surefire-reports/TEST-A.xml passed; test -e answer";
    sandbox.loopdb(&format!(
        "run 1 --brief ../task.md --auto-commit --agent 'touch answer' --gate '{gate}'"
    ));
    assert!(sandbox.path("target/surefire-reports/TEST-A.xml").exists());
    let tracked = sandbox.git("ls-files");
    assert!(
        tracked.contains("answer") && !tracked.contains("TEST-A"),
        "{tracked}"
    );
}

#[test]
fn a_junit_glob_takes_braces() {
    let script = "for name in a b/c b/d 'e{f}' other; do sh ../report out/$name.xml passed; done";
    let flags = "--junit 't=out/{a,b/{c,d}}.xml' --junit 't=out/e{f}.xml'";
    assert_eq!(gate(&project("README"), script, flags)["tests"]["total"], 4);
    project("README")
        .loopdb(&format!(
            "record 1 --gate t=true --junit 't={}'",
            "{a,b}".repeat(40)
        ))
        .exits(2)
        .says("too many globs");
}

#[test]
fn nx_is_asked_for_its_tasks_output_unless_the_user_has_chosen() {
    let sandbox = Sandbox::repository();
    let record = "record 1 --gate 't=echo $NX_DEFAULT_OUTPUT_STYLE >../style; false'";
    let mut command = sandbox.command(record);
    command
        .env_remove("NX_DEFAULT_OUTPUT_STYLE")
        .output()
        .unwrap();
    assert_eq!(sandbox.read("../style"), "static\n");
    command
        .env("NX_DEFAULT_OUTPUT_STYLE", "stream")
        .output()
        .unwrap();
    assert_eq!(sandbox.read("../style"), "stream\n");
}
