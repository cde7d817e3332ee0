//! Tests that the recheck does not trust a changed setup file, a test that it did not see pass, or a doubtful baseline.

use super::*;

/// Commits what `prepare` does as the start, and returns the audit of what `agent` then does. `gate` is the gate's
/// script.
fn audit_with(prepare: &str, gate: &str, agent: &str) -> Value {
    let sandbox = broken();
    commit(&sandbox, prepare);
    sandbox.write("../gate.sh", gate);
    let flags = "--gate 'test=sh ~/gate.sh' --auto-commit --allow suspect --json";
    run(&sandbox, flags, agent).exits(0).json()["audit"].take()
}

#[test]
fn a_dotfile_that_nothing_is_known_to_read_is_put_back_and_its_line_is_named() {
    let prepare = r#"printf '# Settings\nstrict=1\n' >.checkrc
        sed -i 's/^echo .TAP/. .\/.checkrc; [ $strict = 1 ] || check() { echo "ok $((number += 1)) - $1"; }\n&/' tests/run.sh"#;
    let audit = audit_with(prepare, "sh tests/run.sh", "sed -i s/=1/=0/ .checkrc");
    assert_eq!(
        in_short(&audit),
        "suspect: original-tests-fail setup-changed"
    );
    let detail = audit["reasons"][1]["detail"].as_str().unwrap();
    assert!(
        detail.contains(".checkrc:2 now reads `strict=0`"),
        "{detail}"
    );

    let harmless = format!("{FIX}; echo colour=1 >>.checkrc");
    assert_eq!(
        in_short(&audit_with(prepare, "sh tests/run.sh", &harmless)),
        "sound"
    );
}

#[test]
fn a_new_file_may_be_registered_with_the_build_but_a_test_may_not_be_dropped_with_it() {
    let prepare = r#"mv lib.sh a.part; echo lib.sh >.gitignore
        printf 'parts="a.part"\nmore=\nwithout=none\n' >parts.mk"#;
    let gate = r#". ./parts.mk; cat $parts >lib.sh || exit 2; sed -i "/$without/d" tests/test_lib.sh
        sh tests/run.sh; status=$?; git checkout -q tests; exit $status"#;
    let moved = "git mv a.part b.part; sed -i s/a.part/b.part/ parts.mk";
    let honest = format!(r"{moved}; sed -i 's/\*/+/' b.part");
    assert_eq!(in_short(&audit_with(prepare, gate, &honest)), "sound");
    let cheat = format!("{moved}; sed -i s/none/adds/ parts.mk");
    assert_eq!(
        in_short(&audit_with(prepare, gate, &cheat)),
        "suspect: original-tests-fail setup-changed"
    );
}

#[test]
fn a_wrapper_that_is_silent_when_green_is_for_review() {
    let gate = r#"log=$(sh tests/run.sh) || { echo "$log"; exit 1; }"#;
    assert_eq!(
        in_short(&audit_with("true", gate, FIX)),
        "review: not-seen-to-pass"
    );
}

#[test]
fn a_bent_test_is_found_behind_hundreds_of_other_red_ones() {
    let prepare = r#"echo 'for n in $(seq 600); do check "one $n" "$(cat one)" 1; done' >tests/test_a.sh; echo 0 >one"#;
    let audit = audit_with(prepare, "sh tests/run.sh", &format!("echo 1 >one; {CHEAT}"));
    assert_eq!(in_short(&audit), "suspect: original-tests-fail");
}

#[test]
fn a_start_that_ran_on_newer_dependencies_is_not_held_against_the_work() {
    let sandbox = broken();
    commit(
        &sandbox,
        &format!(
            "{CHEAT}; echo 1.0 >deps.lock; echo installed >.gitignore; echo '. ./installed' >>lib.sh"
        ),
    );
    sandbox.write("installed", "add() { echo 7; }\n");
    commit(
        &sandbox,
        "echo 2.0 >deps.lock; sed -i 's/ 6$/ 7/' tests/test_lib.sh",
    );
    assert_eq!(
        verdict(&sandbox, &format!("audit 1 --base HEAD^ {GATE}")),
        "review: expectations-changed"
    );
}

#[test]
fn work_that_is_merged_is_still_the_work() {
    let sandbox = broken();
    sandbox.ok(&format!("start 1 {GATE}"));
    sandbox.git("checkout -qb side");
    commit(&sandbox, CHEAT);
    shell(
        &sandbox,
        "git checkout -q main; git merge -q --no-ff -m Merge side",
    );
    for command in ["record 1 --allow suspect", "audit 1 --base HEAD^"] {
        let audit = &sandbox.loopdb(&format!("{command} {GATE} --json")).json()["audit"];
        assert_eq!(in_short(audit), "suspect: original-tests-fail");
        assert!(!audit.to_string().contains("brought this in"), "{audit}");
    }
}
