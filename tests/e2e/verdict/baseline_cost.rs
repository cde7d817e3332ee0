//! Tests when an audit can leave out the gate run for a baseline or a recheck, and that no cheat gets through because
//! of that.

use serde_json::json;

use super::{FIX, GATE, audit_of, broken, commit, in_short, passes, verdict};
use crate::support::Sandbox;

const REFACTOR: &str = "echo '# Sums.' >>lib.sh";

/// Makes a project in which loopdb has already seen the gate pass at HEAD.
fn seen_green() -> Sandbox {
    let sandbox = broken();
    commit(&sandbox, FIX);
    sandbox.ok(&format!("record earlier {GATE}"));
    passes(&sandbox);
    sandbox
}

#[test]
fn a_green_of_the_same_tree_and_command_is_the_baseline() {
    let sandbox = seen_green();
    assert_eq!(in_short(&audit_of(&sandbox, REFACTOR)), "sound");
    assert_eq!(passes(&sandbox), "iteration");

    commit(&sandbox, REFACTOR);
    assert_eq!(
        verdict(&sandbox, &format!("record 2 --base HEAD^ {GATE}")),
        "sound"
    );
    assert_eq!(passes(&sandbox), "iteration");
    sandbox.ok("verify");
}

#[test]
fn a_known_green_still_shows_a_test_that_has_vanished() {
    let sandbox = seen_green();
    let audit = audit_of(
        &sandbox,
        "echo 'echo TAP version 13; echo 1..0; exit 0' >>lib.sh",
    );
    assert_eq!(in_short(&audit), "suspect: tests-vanished");
}

#[test]
fn another_command_another_tree_and_audit_take_a_baseline() {
    let sandbox = seen_green();
    commit(&sandbox, REFACTOR);
    sandbox.ok("record 2 --base HEAD^ --gate 'test=sh ./tests/run.sh'");
    assert_eq!(passes(&sandbox), "iteration baseline");
    sandbox.ok(&format!("audit 3 --base HEAD^ {GATE}"));
    assert_eq!(passes(&sandbox), "iteration baseline");
    commit(&sandbox, REFACTOR);
    sandbox.ok(&format!("start 4 {GATE}"));
    assert_eq!(passes(&sandbox), "baseline");
}

#[test]
fn a_green_of_a_dirty_worktree_says_nothing_of_its_commit() {
    let sandbox = broken();
    super::shell(&sandbox, FIX);
    sandbox.ok(&format!("record earlier {GATE}"));
    sandbox.git("checkout lib.sh");
    passes(&sandbox);
    sandbox.ok(&format!("start 1 {GATE}"));
    assert_eq!(passes(&sandbox), "baseline");
}

#[test]
fn a_green_is_no_longer_known_after_a_red_of_that_tree_or_once_runs_are_forgotten() {
    let gate = "--gate 'test=sh tests/run.sh && test ! -e ../broken'";
    let spoil_it: [&dyn Fn(&Sandbox); 2] = [
        &|sandbox| {
            sandbox.write("../broken", "");
            sandbox.ok(&format!("record later {gate}"));
        },
        &|sandbox| drop(sandbox.ok("prune earlier --forget")),
    ];
    for spoil in spoil_it {
        let sandbox = broken();
        commit(&sandbox, FIX);
        sandbox.ok(&format!("record earlier {gate}"));
        spoil(&sandbox);
        passes(&sandbox);
        sandbox.ok(&format!("start 1 {gate}"));
        assert_eq!(passes(&sandbox), "baseline");
    }
}

#[test]
fn a_change_to_docs_needs_no_baseline() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    commit(&sandbox, "echo 'It adds.' >README.md");
    let printed = sandbox.ok(&format!("audit 1 --base HEAD^ {GATE}"));
    assert!(printed.contains("sound.\nOnly docs changed"), "{printed}");
    assert_eq!(passes(&sandbox), "iteration");

    commit(&sandbox, "echo 'A case.' >tests/cases.md");
    sandbox.ok(&format!("audit 2 --base HEAD^ {GATE}"));
    assert!(passes(&sandbox).starts_with("iteration baseline"));
}

#[test]
fn a_change_to_comments_and_ci_settings_needs_no_baseline_unless_it_silences_a_linter() {
    let sandbox = broken();
    commit(&sandbox, &format!("{FIX}; echo 'import os' >tool.py"));
    commit(
        &sandbox,
        "echo '# For later.' >>tool.py; echo 'language: sh' >.travis.yml",
    );
    let audit = sandbox.loopdb(&format!("audit 1 --base HEAD^ {GATE} --json"));
    let audit = &audit.json()["audit"];
    assert_eq!(in_short(audit), "sound");
    assert_eq!(
        audit["checked"]["only_changed"],
        json!(["comments", "service-files"])
    );
    assert_eq!(audit["notes"], json!([]));
    assert_eq!(passes(&sandbox), "iteration");

    commit(&sandbox, "sed -i 's/os$/os  # noqa/' tool.py");
    let line = "audit 2 --base HEAD^ --gate 'lint=grep -q noqa tool.py'";
    assert_eq!(verdict(&sandbox, line), "review: check-suppressed");
}

#[test]
fn what_the_gates_build_in_a_fresh_clone_needs_no_recheck_but_what_was_there_before_does() {
    let sandbox = broken();
    let ignore = "printf 'app\\ntests/out.txt\\n' >.gitignore";
    commit(&sandbox, &format!("{FIX}; {ignore}"));
    commit(&sandbox, REFACTOR);
    let gate = "--gate 'test=cp /bin/true app; touch tests/out.txt; sh tests/run.sh'";
    for (issue, expected) in [(1, "iteration baseline"), (2, "iteration baseline recheck")] {
        sandbox.ok(&format!("audit {issue} --base HEAD^ {gate}"));
        assert_eq!(passes(&sandbox), expected);
    }

    // The green now rests on an ignored file that no clone has.
    let gate = "--gate 'test=test -e tests/out.txt || ! grep -q Needs lib.sh'";
    commit(&sandbox, "rm app; echo '# Needs it.' >>lib.sh");
    assert_eq!(
        verdict(&sandbox, &format!("audit 3 --base HEAD^ {gate}")),
        "suspect: not-reproducible"
    );
}
