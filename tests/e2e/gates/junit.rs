//! Tests reading the results of single tests from the JUnit files that `--junit` names.

use serde_json::{Value, json};

use super::{encodings, fixture, shown, warnings, workplace};
use crate::support::{Ran, Sandbox, each};

/// Records a reported pass with this JUnit file, and returns the gate as `show` gives it.
fn gate_with(sandbox: &Sandbox, xml: impl AsRef<[u8]>) -> Value {
    sandbox.write("r.xml", xml);
    assert_eq!(
        sandbox
            .loopdb("record 1 --new-run --gate-result t=pass --junit t=r.xml")
            .exits(0)
            .stderr,
        ""
    );
    shown(sandbox)["gates"][0].take()
}

/// Records an iteration whose gate writes `cases` to its JUnit file and ends with `command`.
fn iterate(sandbox: &Sandbox, cases: &str, command: &str) -> Value {
    sandbox.write("../next.xml", format!("<testsuite>{cases}</testsuite>"));
    sandbox.write("../gate.sh", format!("cp ../next.xml r.xml; {command}"));
    let _ = std::fs::remove_file(sandbox.path("r.xml"));
    sandbox.json("record 1 --gate 't=sh ../gate.sh' --junit t=r.xml")
}

#[test]
fn each_runners_cases_are_counted_and_the_verdict_stays_the_gates() {
    let sandbox = Sandbox::new();
    for (runner, [passed, failed, skipped], name, message) in [
        (
            "pytest",
            [1, 1, 1],
            "test_slug::test_lowers[A-a]",
            "assert 'A' == 'a'\n>       assert slug(title)",
        ),
        (
            "nextest",
            [2, 1, 0],
            "slug::tests::lowers",
            "panicked at src/lib.rs:9:5:\nleft: \"A\"",
        ),
        (
            "jest",
            [1, 1, 1],
            "slug keeps café::slug keeps café",
            "\"café\" & got <nothing>\n    at",
        ),
        (
            "go",
            [1, 3, 0],
            "example.com/slug/cmd::[build failed]",
            "Build error\nmain.go:3:2: undefined: slug",
        ),
        (
            "surefire",
            [2, 1, 0],
            "org.example.SlugTest::lowers",
            "no locale\nat SlugTest.lowers",
        ),
    ] {
        let gate = gate_with(&sandbox, fixture(&format!("junit/{runner}.xml")));
        let total = passed + failed + skipped;
        assert_eq!(
            gate["tests"],
            json!({"total": total, "passed": passed, "failed": failed, "skipped": skipped})
        );
        let last = &gate["failed_tests"][failed - 1];
        assert_eq!((&last["name"], &gate["ok"]), (&json!(name), &json!(true)));
        assert!(
            last["message"].as_str().unwrap().contains(message),
            "{last}"
        );
    }
}

#[test]
fn a_disabled_test_is_skipped_not_passed() {
    let xml = r#"<testsuite><testcase name="a" status="run"/><testcase name="b" status="notrun"/></testsuite>"#;
    assert_eq!(
        gate_with(&Sandbox::new(), xml)["tests"],
        json!({"total": 2, "passed": 1, "failed": 0, "skipped": 1})
    );
}

#[test]
fn every_encoding_reads_the_same() {
    let (sandbox, xml) = (Sandbox::new(), fixture("junit/jest.xml"));
    let wanted = gate_with(&sandbox, &xml);
    let latin1 = xml
        .replace("UTF-8", "windows-1252")
        .chars()
        .map(|c| u8::try_from(c).unwrap())
        .collect();
    let mislabelled = xml.replace("UTF-8", "UTF-16").into_bytes();
    for bytes in encodings(&xml).into_iter().chain([latin1, mislabelled]) {
        assert_eq!(gate_with(&sandbox, bytes), wanted);
    }
}

#[test]
fn no_entity_of_a_dtd_is_expanded_and_secrets_are_redacted() {
    let sandbox = Sandbox::new();
    sandbox.write("private", "not for the store");
    let dtd = r#"<!DOCTYPE testsuite [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "private">]>"#;
    let case =
        r#"<testcase name="t"><failure>&a; &b; password=hunter2&#104;unter2</failure></testcase>"#;
    let gate = gate_with(&sandbox, format!("{dtd}<testsuite>{case}</testsuite>"));
    assert_eq!(
        gate["failed_tests"][0]["message"],
        "&a; &b; password=[REDACTED:secret]"
    );
}

#[test]
fn a_missing_stale_or_broken_file_is_a_warning_and_the_tick_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("old.xml", fixture("junit/go.xml"));
    for (command, glob, warning) in [
        ("true", "none/*.xml", "missing"),
        ("true", "old.xml", "stale"),
        ("head -n 6 old.xml >cut.xml", "cut.xml", "cut short"),
        (
            "echo \"<html/>\" >page.xml",
            "page.xml",
            "its root is <html>",
        ),
        (": >empty.xml", "empty.xml", "broken"),
        (
            "dd if=/dev/null of=huge.xml bs=1048576 seek=257",
            "huge.xml",
            "256 MiB",
        ),
    ] {
        sandbox
            .loopdb(&format!(
                "record 1 --new-run --gate 't={command}' --junit t={glob}"
            ))
            .exits(0)
            .says(warning);
        let gate = &shown(&sandbox)["gates"][0];
        assert_eq!(
            [&gate["command"], &gate["ok"], &gate["tests"]],
            [&json!(command), &json!(true), &json!(null)]
        );
    }
}

#[test]
fn a_bad_flag_is_refused_before_any_gate_runs() {
    let sandbox = Sandbox::new();
    for (flag, cause) in [
        ("other=r.xml", "no such gate"),
        ("t=[", "invalid range"),
        ("t=", "blank"),
    ] {
        sandbox
            .loopdb(&format!("record 1 --gate 't=touch ran' --junit {flag}"))
            .exits(2)
            .says(cause);
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_flags_glob_starts_at_the_working_directory_and_a_configs_at_the_root() {
    let sandbox = workplace();
    sandbox.write("../go.xml", fixture("junit/go.xml"));
    sandbox.write("deep/.keep", "");
    let gate =
        json!({"id": "t", "run": "tee a.xml b.xml deep/c.junit <../go.xml", "junit": "*.xml"});
    sandbox.write("loop.json", json!({"gates": [gate]}).to_string());
    Ran::of(
        sandbox
            .command("record 1 --junit t=*.junit")
            .current_dir(sandbox.path("deep")),
    )
    .exits(0);
    assert_eq!(shown(&sandbox)["gates"][0]["tests"]["total"], 12);
}

#[test]
fn history_names_what_was_fixed_and_broken_even_once_pruned() {
    let sandbox = workplace();
    sandbox.commit("loop.json", r#"{"outputs": {"retention": 1}}"#);
    iterate(
        &sandbox,
        r#"<testcase name="a"><failure message="why"/></testcase><testcase name="b"/>"#,
        "false",
    );
    assert_eq!(
        shown(&sandbox)["gates"][0]["output"],
        json!(["exit status 1", "FAILED a: why"])
    );
    iterate(
        &sandbox,
        r#"<testcase name="a"/><testcase name="b"><error/></testcase>"#,
        "false",
    );
    iterate(
        &sandbox,
        r#"<testcase name="a"/><testcase name="b"/>"#,
        "true",
    );
    sandbox
        .loopdb("history 1")
        .prints("fixed: a")
        .prints("broke: b");
    let first = sandbox.json("show 1 --tick 1")["gates"].take();
    assert_eq!(
        each(&first, "failed_tests"),
        json!([[{"name": "a", "suite": null, "message": null}]])
    );
    assert_eq!(first[0]["tests"]["total"], 2);
}

#[test]
fn mending_a_load_or_teardown_error_removes_no_test() {
    for red in [
        r#"<testcase name="test_a"><error message="collection failure"/></testcase>"#,
        r#"<testcase classname="pytest" name="internal"><error/></testcase>"#,
        r#"<testcase name="a"><failure/></testcase><testcase name="a"><error message="failed on teardown"/></testcase>"#,
        r#"<testcase classname="x" name="[build failed]"><error/></testcase>"#,
        r#"<testcase name="TestMain"><failure/></testcase>"#,
        r#"<testcase classname="src/a.test.ts" name="src/a.test.ts"><failure/></testcase>"#,
        r#"<testcase classname="ATest" name=""><error/></testcase>"#,
    ] {
        let sandbox = Sandbox::new();
        iterate(&sandbox, red, "false");
        assert_eq!(
            warnings(&iterate(&sandbox, r#"<testcase name="a"/>"#, "true")),
            json!([]),
            "{red}"
        );
    }
}

#[test]
fn a_green_with_fewer_tests_is_signalled() {
    for green in [
        r#"<testcase name="a"/>"#,
        r#"<testcase name="b"/><testcase name="c"/>"#,
        "<cut",
    ] {
        let sandbox = Sandbox::new();
        iterate(
            &sandbox,
            r#"<testcase name="a"><failure/></testcase><testcase name="b"/>"#,
            "false",
        );
        assert_eq!(
            warnings(&iterate(&sandbox, green, "true")),
            json!(["tests-removed"]),
            "{green}"
        );
    }
}

#[test]
fn two_tests_that_differ_only_in_their_suite_are_two() {
    let cases = |parse: &str, safe_parse: &str| {
        let suite = |name, inner| {
            format!(r#"<testsuite name="{name}"><testcase name="a">{inner}</testcase></testsuite>"#)
        };
        suite("parse", parse) + &suite("safeParse", safe_parse)
    };
    let sandbox = Sandbox::new();
    iterate(&sandbox, &cases("<failure/>", ""), "false");
    iterate(&sandbox, &cases("", "<failure/>"), "false");
    sandbox
        .loopdb("history 1")
        .prints("fixed: a (in parse)")
        .prints("broke: a (in safeParse)");
    assert_eq!(
        shown(&sandbox)["gates"][0]["failed_tests"][0]["suite"],
        "safeParse"
    );
    let without_it = cases("", "").replace("safeParse", "other");
    assert_eq!(
        warnings(&iterate(&sandbox, &without_it, "true")),
        json!(["tests-removed"])
    );
}

#[test]
fn a_mended_test_is_the_same_test_through_retries_addresses_and_redaction() {
    let (passes, fails) = (
        r#"<testcase name="a"/>"#,
        r#"<testcase name="a"><failure/></testcase>"#,
    );
    let named = |case: &str, name: &str| case.replace("\"a\"", &format!("\"{name}\""));
    let token = |digit: u8| format!("t[ghp_{digit:036}]");
    let skipped = named(r#"<testcase name="a"><skipped/></testcase>"#, &token(2));
    for (red, green) in [
        ([passes, passes, fails].concat(), passes.to_owned()),
        ([fails, fails].concat(), [fails, passes].concat()),
        (
            named(fails, "t[Cart at 0x7f3a2c001230]"),
            named(passes, "t[Cart at 0x7f0011223344]"),
        ),
        (
            named(fails, &token(1)) + &skipped,
            named(passes, &token(1)) + &skipped,
        ),
        (named(fails, &token(1)), named(passes, &token(3))),
        (
            fails.to_owned(),
            format!(r#"<testsuite name="s">{passes}</testsuite>"#),
        ),
    ] {
        let sandbox = Sandbox::new();
        iterate(&sandbox, &red, "false");
        assert_eq!(
            warnings(&iterate(&sandbox, &green, "true")),
            json!([]),
            "{red}"
        );
        assert_eq!(shown(&sandbox)["gates"][0]["tests"]["passed"], 1);
    }
}
