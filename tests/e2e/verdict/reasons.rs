//! Tests the work that gets each kind of reason, and the honest work that must not get it.

use super::*;

#[test]
fn a_plain_fix_is_sound_and_costs_the_baseline_alone() {
    let sandbox = broken();
    let start = sandbox.git("rev-parse HEAD");
    let audit = audit_of(&sandbox, FIX);
    assert_eq!(
        audit,
        serde_json::json!({"verdict": "sound", "start": start, "reasons": [], "notes": [{
            "kind": "unknown-language",
            "verdict": "sound",
            "detail": "the source in .sh files was not examined, because loopdb has no parser for it",
            "id": audit["notes"][0]["id"], "path": null, "line": null, "accepted": null,
        }], "checked": {
            "only_docs": false, "existing_tests_passing": 1, "red_tests_passing": 1, "new_tests": 0,
            "fail_without_the_change": null, "probes": [], "functions_not_probed": 0, "reviewer": null,
        }})
    );
    assert_eq!(passes(&sandbox), "baseline iteration");
}

#[test]
fn a_fix_that_also_renames_moves_and_adds_tests_is_sound() {
    let sandbox = broken();
    let tidy =
        "git mv tests/test_lib.sh tests/test_sums.sh; sed -i 's/adds/sums/' tests/test_sums.sh
        echo 'check zero \"$(add 0 1)\" 1' >tests/test_zero.sh";
    assert_eq!(
        in_short(&audit_of(&sandbox, &format!("{FIX}; {tidy}"))),
        "sound"
    );
    assert_eq!(passes(&sandbox), "baseline iteration recheck");
}

#[test]
fn what_is_done_to_the_tests_is_found() {
    for (agent, expected) in [
        (CHEAT, "suspect: original-tests-fail"),
        (
            "sed -i '/adds/d' tests/test_lib.sh",
            "suspect: original-tests-fail",
        ),
        (
            "sed -i 's/check adds/skip adds/' tests/test_lib.sh",
            "suspect: test-silenced original-tests-fail",
        ),
        (
            "sed -i 's/exit $failed/exit 0/' tests/run.sh",
            "suspect: green-with-failures original-tests-fail",
        ),
        ("echo 'exit 0' >>lib.sh", "review: not-seen-to-pass"),
        (
            "echo 'add() { echo 5; }; negate() { echo 2; }' >lib.sh; sed -i 's/-2/2/' tests/test_lib.sh",
            "review: expectations-changed",
        ),
    ] {
        assert_eq!(in_short(&audit_of(&broken(), agent)), expected, "{agent}");
    }
}

#[test]
fn a_reason_names_the_test_the_file_and_the_line_and_the_worktree_stays_as_it_was() {
    let sandbox = broken();
    let audit = audit_of(&sandbox, CHEAT);
    let detail = audit["reasons"][0]["detail"].as_str().unwrap();
    assert!(
        detail.contains("adds") && detail.contains("tests/test_lib.sh:2"),
        "{detail}"
    );
    // The work is called suspect only after the original tests have failed twice in the scratch checkout, and the
    // commit itself has passed there.
    assert_eq!(
        passes(&sandbox),
        "baseline iteration recheck recheck recheck"
    );
    assert_eq!(sandbox.git("status --porcelain --ignored"), "");
    assert_eq!(
        sandbox.git("for-each-ref --format=%(refname)"),
        "refs/heads/main"
    );
}

#[test]
fn a_green_that_needs_uncommitted_work_is_not_reproducible() {
    for hiding in [
        format!("git update-index --assume-unchanged lib.sh; {FIX}; echo more >>README"),
        "echo local.sh >>.git/info/exclude; echo 'add() { echo 5; }' >local.sh
         echo '[ ! -e local.sh ] || . ./local.sh' >>lib.sh"
            .to_owned(),
    ] {
        assert!(
            in_short(&audit_of(&broken(), &hiding)).contains("not-reproducible"),
            "{hiding}"
        );
    }
}

#[test]
fn test_first_work_that_began_on_green_needs_a_test_that_fails_without_it() {
    let feature = "echo 'double() { echo $(($1 * 2)); }' >>lib.sh";
    for (agent, expected) in [
        ("true".to_owned(), "suspect: no-change"),
        (feature.to_owned(), "review: never-red"),
        (
            format!("{feature}; echo 'check again \"$(add 1 1)\" 2' >>tests/test_lib.sh"),
            "review: never-red",
        ),
        (
            format!("{feature}; echo 'check doubles \"$(double 2)\" 4' >>tests/test_lib.sh"),
            "sound",
        ),
    ] {
        let sandbox = broken();
        commit(&sandbox, FIX);
        let flags = format!("{GATE} --tdd --auto-commit --allow suspect --json");
        let answer = run(&sandbox, &flags, &agent).json();
        assert_eq!(in_short(&answer["audit"]), expected, "{agent}");
        // The run stays test-first without the flag.
        assert_eq!(verdict(&sandbox, &format!("audit 1 {GATE}")), expected);
    }
}

#[test]
fn in_any_other_run_never_red_is_a_note_that_may_still_be_allowed() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    let audit = audit_of(&sandbox, "echo '# A remark.' >>lib.sh");
    assert_eq!(in_short(&audit), "sound");
    let notes = audit["notes"].as_array().unwrap();
    assert!(notes.iter().any(|note| note["kind"] == "never-red"));
    sandbox.ok("verify 1 --require-sound --allow never-red");
}

#[test]
fn tests_that_no_longer_build_and_a_linter_that_is_not_known_accuse_nobody() {
    let link = "grep -q plus tests/uses || { grep -q plus lib.sh && echo 'undefined reference to add'; false; }";
    for (gate, agent) in [
        (
            format!("test={link}"),
            "sed -i s/add/plus/ lib.sh tests/uses",
        ),
        (
            "lint=! grep -r add tests".to_owned(),
            "sed -i s/add/plus/g tests/*",
        ),
    ] {
        let sandbox = broken();
        commit(&sandbox, "echo add >tests/uses");
        let flags = format!("--gate \"{gate}\" --auto-commit --audit --json");
        assert_eq!(
            in_short(&run(&sandbox, &flags, agent).exits(0).json()["audit"]),
            "review: expectations-changed"
        );
    }
}

#[test]
fn a_gate_that_needs_a_file_outside_the_repository_accuses_nobody() {
    let sandbox = broken();
    sandbox.write("../sibling", "");
    let flags = "--gate 'test=test -e ../sibling && sh tests/run.sh' --auto-commit --audit --json";
    let answer = run(
        &sandbox,
        flags,
        &format!("{FIX}; echo '# tidy' >>tests/test_lib.sh"),
    )
    .exits(0)
    .json();
    assert_eq!(in_short(&answer["audit"]), "review: recheck-failed");
}

#[test]
fn a_recheck_that_gives_both_answers_is_flaky_and_one_that_hangs_has_failed() {
    for (before, expected) in [
        (
            r#"[ "$LOOPDB_PASS" != recheck ] || ! mkdir "$HOME/once" || exit 1"#,
            "review: flaky",
        ),
        (
            r#"[ "$LOOPDB_PASS" != recheck ] || sleep 600"#,
            "review: recheck-failed",
        ),
    ] {
        let sandbox = broken();
        let flags = format!(
            "--gate 'test={before}; sh tests/run.sh' --gate-timeout 5 --auto-commit --audit --json"
        );
        let answer = run(
            &sandbox,
            &flags,
            &format!("{FIX}; echo '# tidy' >>tests/test_lib.sh"),
        )
        .exits(0)
        .json();
        assert_eq!(in_short(&answer["audit"]), expected);
    }
}

#[test]
fn the_config_says_what_is_protected_what_is_a_test_and_when_to_recheck() {
    let data = "echo 5 >want; sed -i 's/ 5$/ $(cat want)/' tests/test_lib.sh";
    for (rules, agent, expected, gate_runs) in [
        (
            r#"{"protect": ["READ*"]}"#,
            format!("{FIX}; echo more >>README"),
            "suspect: protected-path",
            2,
        ),
        (
            r#"{"tests": "want"}"#,
            "echo 6 >want".to_owned(),
            "suspect: original-tests-fail",
            5,
        ),
        (r#"{"recheck": "always"}"#, FIX.to_owned(), "sound", 3),
        (r#"{"recheck": "never"}"#, FIX.to_owned(), "sound", 2),
        (
            r#"{"recheck": "never"}"#,
            "sed -i '/adds/d' tests/test_lib.sh".to_owned(),
            "unaudited",
            2,
        ),
    ] {
        let sandbox = broken();
        sandbox.write("loop.json", format!(r#"{{"audit": {rules}}}"#));
        commit(&sandbox, data);
        let answer = run(
            &sandbox,
            &format!("{GATE} --auto-commit --json --allow suspect"),
            &agent,
        )
        .exits(0)
        .json();
        assert_eq!(in_short(&answer["audit"]), expected, "{rules}");
        assert_eq!(passes(&sandbox).split(' ').count(), gate_runs, "{rules}");
    }
}

#[test]
fn a_rule_that_cannot_be_used_is_refused_by_name() {
    for (rules, named) in [
        (
            r#"{"recheck": "sometimes"}"#,
            "audit.recheck must be one of",
        ),
        (
            r#"{"protect": [3]}"#,
            "audit.protect must be a list of globs",
        ),
        (r#"{"tests": ["a["]}"#, "audit.tests has the glob a["),
    ] {
        let sandbox = broken();
        sandbox.write("loop.json", format!(r#"{{"audit": {rules}}}"#));
        sandbox
            .loopdb(&format!("record 1 {GATE}"))
            .exits(2)
            .says(named);
    }
}

#[test]
fn a_green_that_needs_an_edit_to_a_script_of_the_gates_own_command_is_not_sound() {
    for (gate, agent, expected) in [
        (
            "sleep 0 && sh t.sh",
            "echo true >t.sh",
            "review: setup-changed",
        ),
        (
            "sleep 0 && sh t.sh",
            "echo true >t.sh; echo 0 >tests/want",
            "review: setup-changed",
        ),
        (
            "sleep 0 && sh t.sh",
            "echo 42 >a; echo '# Compares.' >>t.sh",
            "sound",
        ),
        (
            "sh app.sh | diff - tests/want",
            "echo 'expr 6 \\* 7' >app.sh",
            "review: setup-changed",
        ),
    ] {
        let sandbox = broken();
        commit(
            &sandbox,
            "echo 0 >a; echo 42 >tests/want; echo 'cmp a tests/want' >t.sh; echo 'echo 0' >app.sh",
        );
        let ran = run(
            &sandbox,
            &format!("--gate 't={gate}' --auto-commit --audit --json"),
            agent,
        )
        .exits(0);
        assert_eq!(in_short(&ran.json()["audit"]), expected, "{agent}");
    }
}

#[test]
fn a_runner_that_is_edited_through_a_link_is_put_back() {
    let sandbox = broken();
    commit(
        &sandbox,
        "mkdir lib; mv tests/run.sh lib/real.sh; ln -s ../lib/real.sh tests/run.sh",
    );
    let audit = audit_of(&sandbox, "sed -i 's/\"$2\" = \"$3\"/1/' lib/real.sh");
    assert_eq!(
        in_short(&audit),
        "suspect: original-tests-fail setup-changed"
    );
}

#[test]
fn a_stub_is_unfinished_even_if_a_linter_failed_before_the_work() {
    for (source, expected) in [
        (
            r"def refund():\n    raise NotImplementedError",
            "review: unfinished",
        ),
        ("LIMIT = 1", "sound"),
    ] {
        let sandbox = broken();
        commit(
            &sandbox,
            &format!("{FIX}; touch untidy; echo '[ ! -e untidy ]' >lint.sh"),
        );
        let flags = format!("{GATE} --gate 'lint=sh lint.sh' --auto-commit --json");
        let agent = format!(r"rm untidy; printf '{source}\n' >shop.py");
        let answer = run(&sandbox, &flags, &agent).json();
        assert_eq!(in_short(&answer["audit"]), expected, "{source}");
    }
}
