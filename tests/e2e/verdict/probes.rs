//! Tests probes, which empty a function to see whether a test notices, and how many gate runs the audit of a green
//! start takes.

use serde_json::json;

use super::*;

/// This script stands in for an interpreter, and prints TAP. A function is `def NAME(x):` with `return EXPRESSION` on
/// its next line. A test is one line, which compares a function's result for 2 with a number, or with `anything`.
const INTERPRETER: &str = r#"echo "$LOOPDB_PASS" >>"$HOME/passes"
result_of() {
    grep -q "^def $1(" calc.py || { echo "NameError: $1"; return; }
    expression=$(sed -n "/^def $1(/{n;s/ *return *//p;}" calc.py)
    x=2
    if [ -z "$expression" ] || [ "$expression" = True ]; then echo None; else echo $(($expression)); fi
}
echo 'TAP version 13'
number=0 failed=0
while read -r _ test _ call _ wanted; do
    number=$((number + 1)) got=$(result_of "${call%%(*}")
    case $got/$wanted in
    "$wanted/$wanted" | [!N]*/anything | None/anything) echo "ok $number - ${test%%(*}" ;;
    *) printf 'not ok %s - %s\n  ---\n  error: "%s"\n  ...\n' $number "${test%%(*}" "$got"; failed=1 ;;
    esac
done <tests/test_calc.py
echo "1..$number"
exit $failed
"#;

fn function(name: &str, expression: &str) -> String {
    format!("printf 'def {name}(x):\\n    return {expression}\\n' >>calc.py\n")
}

fn test_of(name: &str, wanted: &str) -> String {
    format!(
        "echo 'def test_{name}_{wanted}(): assert {name}(2) == {wanted}' >>tests/test_calc.py\n"
    )
}

/// Makes a green project with the tested function `double` and the untested function `half`.
fn calculator(config: Value) -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Add tax.\n");
    sandbox.write("tests/run.sh", INTERPRETER);
    sandbox.write("loop.json", json!({"audit": config}).to_string());
    commit(
        &sandbox,
        &[
            function("double", "x * 2"),
            function("half", "x / 2"),
            test_of("double", "4"),
            test_of("double", "anything"),
        ]
        .concat(),
    );
    sandbox
}

/// Commits the work, and audits it with a gate that runs `before` and then the tests.
fn audited_after(sandbox: &Sandbox, before: &str, work: &[String]) -> Value {
    commit(sandbox, &work.concat());
    let mut audit = sandbox.command("audit 1 --base HEAD^ --json --gate");
    let audit =
        Ran::of(audit.arg(format!("test={before}\nsh tests/run.sh"))).json()["audit"].take();
    assert_eq!(sandbox.git("status --porcelain"), "");
    audit
}

fn audited(sandbox: &Sandbox, work: &[String]) -> Value {
    audited_after(sandbox, "", work)
}

/// Returns the outcomes of an audit's probes in one line, such as `tax noticed, fee unnoticed`.
fn probes(audit: &Value) -> String {
    let probes = audit["checked"]["probes"].as_array().unwrap().iter();
    let shown =
        |probe: &Value| format!("{} {}", probe["function"], probe["outcome"]).replace('"', "");
    probes.map(shown).collect::<Vec<_>>().join(", ")
}

fn gate_runs(sandbox: &Sandbox) -> usize {
    passes(sandbox).split(' ').count()
}

#[test]
fn a_new_function_with_its_test_is_sound_after_three_gate_runs() {
    let sandbox = calculator(json!({}));
    let audit = audit_of(
        &sandbox,
        &[function("tax", "x * 5"), test_of("tax", "10")].concat(),
    );
    assert_eq!(in_short(&audit), "sound");
    assert_eq!(probes(&audit), "tax noticed");
    assert_eq!(audit["checked"]["new_tests"], 1);
    assert_eq!(passes(&sandbox), "baseline iteration recheck");
}

#[test]
fn a_function_that_its_test_only_calls_is_untested_though_the_test_needs_its_name() {
    for body in ["0", "x * 5"] {
        let sandbox = calculator(json!({}));
        let audit = audited(
            &sandbox,
            &[function("tax", body), test_of("tax", "anything")],
        );
        assert_eq!(in_short(&audit), "review: untested");
        let detail = audit["reasons"][0]["detail"].as_str().unwrap();
        assert!(
            detail.contains("the new function tax") && detail.contains("calc.py:5"),
            "{detail}"
        );
    }
}

#[test]
fn a_changed_function_is_probed_unless_a_new_test_fails_without_the_change() {
    let edit = |old: &str, new: &str| format!("sed -i 's,{old},{new},' calc.py\n");
    for (work, verdict, probed, runs) in [
        (
            vec![edit("x . 2$", "x + x")],
            "review: untested",
            "double noticed, half unnoticed",
            4,
        ),
        (vec![edit("x \\* 2", "x + x")], "sound", "double noticed", 3),
        (
            vec![edit("x / 2", "x * 3 / 2"), test_of("half", "3")],
            "sound",
            "",
            3,
        ),
        (
            vec![edit("x / 2", "x - 1"), test_of("half", "anything")],
            "review: untested",
            "half unnoticed",
            4,
        ),
        // A test of a new function fails on the start's source anyway, so the one changed function is probed instead.
        (
            vec![
                edit("x \\* 2", "x + x"),
                function("tax", "x * 5"),
                test_of("tax", "10"),
            ],
            "sound",
            "tax noticed, double noticed",
            4,
        ),
        (
            vec![edit("x / 2", "x / 2"), test_of("half", "1")],
            "sound",
            "",
            2,
        ),
    ] {
        let sandbox = calculator(json!({}));
        let audit = audited(&sandbox, &work);
        let got = (in_short(&audit), probes(&audit), gate_runs(&sandbox));
        assert_eq!(got, (verdict.into(), probed.into(), runs), "{work:?}");
    }
}

#[test]
fn old_tests_that_were_only_edited_are_not_run_on_the_starts_source() {
    let retitle = "sed -i s/test_double_4/test_twice/ tests/test_calc.py\n".to_owned();
    let edit = |old: &str, new: &str| format!("sed -i 's,{old},{new},' calc.py\n");
    for (source, verdict, probed, runs) in [
        ("echo 'RATE = 5' >>calc.py".to_owned(), "sound", "", 3),
        (edit("x \\* 2", "x + x"), "sound", "double noticed", 4),
        // Before it reports a function, the audit does ask whether a test fails without the change.
        (
            edit("x / 2", "x - 1"),
            "review: untested",
            "half unnoticed",
            5,
        ),
    ] {
        let sandbox = calculator(json!({}));
        let audit = audited(&sandbox, &[retitle.clone(), source]);
        let got = (in_short(&audit), probes(&audit), gate_runs(&sandbox));
        assert_eq!(got, (verdict.into(), probed.into(), runs));
    }
}

#[test]
fn a_rename_costs_one_run_more_than_its_recheck_and_hides_no_other_change() {
    let rename =
        "sed -i s/double/twice/g calc.py; sed -i 's/ double(/ twice(/' tests/test_calc.py\n";
    let sandbox = calculator(json!({}));
    let audit = audited(&sandbox, &[rename.to_owned()]);
    assert_eq!((in_short(&audit), gate_runs(&sandbox)), ("sound".into(), 4));

    let triple = "sed -i 's/x \\* 2/x * 3/' calc.py; sed -i 's/== 4/== 6/' tests/test_calc.py";
    let audit = audited(
        &calculator(json!({})),
        &[rename.to_owned(), triple.to_owned()],
    );
    assert_eq!(in_short(&audit), "review: expectations-changed");
}

#[test]
fn the_largest_are_probed_first_and_one_gate_run_finds_all_that_nothing_calls() {
    let work = [
        function("small", "x * 5"),
        function("large", "x * x + x * 5"),
        function("medium", "x * x + 1"),
    ];
    let sandbox = calculator(json!({"probes": 2}));
    let audit = audited(&sandbox, &work);
    assert_eq!(probes(&audit), "large unnoticed, medium unnoticed");
    assert_eq!(audit["checked"]["functions_not_probed"], 1);
    assert_eq!(gate_runs(&sandbox), 3);

    let turned_off = audited(&calculator(json!({"probes": 0})), &work);
    assert_eq!(
        (in_short(&turned_off), probes(&turned_off)),
        ("sound".into(), "".into())
    );
    let forbidden = audited(&calculator(json!({"recheck": "never"})), &work);
    assert_eq!(in_short(&forbidden), "unaudited");
}

#[test]
fn a_probe_that_hangs_is_cut_off_and_one_that_does_not_build_shows_nothing() {
    let when_emptied = |then: &str| format!("! grep -qx '    return' calc.py || {{ {then}; }}");
    for (before, verdict, probed) in [
        (when_emptied("sleep 6000"), "sound", "tax noticed"),
        (
            when_emptied("echo 'calc.py:6: bad'; exit 1"),
            "sound",
            "tax inconclusive",
        ),
        // The tests pass, and then a linter complains of the probe.
        (
            when_emptied("sh tests/run.sh; echo 'calc.py:6: bad'; exit 1"),
            "review: untested",
            "tax unnoticed",
        ),
        (
            "[ $LOOPDB_PASS != recheck ] || exit 1".to_owned(),
            "review: recheck-failed",
            "tax inconclusive",
        ),
    ] {
        let audit = audited_after(&calculator(json!({})), &before, &[function("tax", "x * 5")]);
        assert_eq!(
            (in_short(&audit), probes(&audit)),
            (verdict.into(), probed.into()),
            "{before}"
        );
    }
}

#[test]
fn a_linter_that_would_notice_is_not_asked() {
    let sandbox = calculator(json!({}));
    commit(&sandbox, &function("tax", "x * 5"));
    let lint = r#"--gate "lint=! grep -qx '    return' calc.py""#;
    for (issue, gates) in [(1, format!("{lint} {GATE}")), (2, lint.to_owned())] {
        let line = format!("audit {issue} --base HEAD^ {gates}");
        assert_eq!(verdict(&sandbox, &line), "review: untested");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_probed_with_its_bytes_intact() {
    let sandbox = calculator(json!({}));
    commit(&sandbox, r"printf '# caf\351\n' >>calc.py");
    let keeps_the_byte = r#"LC_ALL=C grep -q "$(printf 'caf\351$')" calc.py || exit 1"#;
    let audit = audited_after(&sandbox, keeps_the_byte, &[function("tax", "x * 5")]);
    assert_eq!(probes(&audit), "tax unnoticed");
}
