//! Answers that must not mislead a newcomer: about work that was sent back, is not committed, or was fixed since.

use serde_json::{Value, json};

use super::{CHEAT, FIX, GATE, STUB, broken, commit, run, shell};
use crate::support::{Sandbox, each};

const CONFIG: &str = r#"{"gates": [{"id": "test", "run": "sh tests/run.sh"}], "audit": {}}"#;

/// A green project with a config, on the branch `work`.
fn on_a_branch() -> Sandbox {
    let sandbox = broken();
    sandbox.write("loop.json", CONFIG);
    commit(&sandbox, FIX);
    sandbox.git("switch -qc work");
    sandbox
}

fn turn(sandbox: &Sandbox, work: &str) {
    let send = |name: &str| {
        let event = json!({"hook_event_name": name, "session_id": "a"});
        sandbox
            .loopdb_with_stdin("hook 1", event.to_string())
            .exits(0);
    };
    send("UserPromptSubmit");
    shell(sandbox, work);
    send("Stop");
}

/// The text on one line, so that it does not matter where it was wrapped.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(unwrapped(text).contains(words), "no {words:?} in:\n{text}");
}

#[test]
fn a_run_that_cheats_until_it_ends_is_listed_as_suspect_in_everyday_words() {
    let sandbox = broken();
    let flags = format!("{GATE} --auto-commit --require-sound --max-iterations 3");
    let ran = run(&sandbox, &flags, CHEAT).exits(1);
    assert_has(
        &(ran.stdout + &ran.stderr),
        "the work was sent back for the same reasons in three iterations",
    );

    assert_has(
        &sandbox.ok("list --verdict suspect"),
        "1 out of iterations suspect 3/3",
    );
    assert_eq!(sandbox.ok("list --verdict review"), "No runs.\n");
    let runs = &sandbox.json("list --verdict suspect")["runs"];
    assert_eq!(each(runs, "verdict"), json!([Value::Null]));

    let stats = sandbox.ok("stats");
    assert_has(&stats, "1 out of iterations");
    assert!(!(stats + &sandbox.ok("history 1")).contains("loopdb-audit"));
}

#[test]
fn the_merge_gate_asks_for_a_commit_of_the_work_that_the_hook_checked() {
    let sandbox = on_a_branch();
    turn(&sandbox, "echo one >one.md; echo two >two.md");
    assert_has(&sandbox.ok("show 1"), "snapshot ");
    for committed in ["true", "git add one.md; git commit -qm One"] {
        shell(&sandbox, committed);
        let refusal = sandbox.loopdb("verify 1 --require-sound --allow untested");
        let refusal = refusal.exits(1).prints("is not committed yet").stdout;
        assert!(
            refusal.ends_with("\n  loopdb verify 1 --require-sound --allow untested\n"),
            "{refusal}"
        );
    }
    commit(&sandbox, "true");
    sandbox.ok("verify 1 --require-sound");

    commit(&sandbox, "echo more >>one.md");
    let refusal = sandbox.loopdb("verify 1 --require-sound").exits(1);
    refusal
        .prints("the last check was of uncommitted work")
        .prints("loopdb audit 1");
}

#[test]
fn an_audit_after_a_rebase_says_nothing_of_the_previous_one() {
    let sandbox = on_a_branch();
    commit(&sandbox, "echo '# More.' >>lib.sh");
    sandbox.ok("audit 1 --base main");
    commit(&sandbox, "git switch -q main; echo more >>README");
    shell(&sandbox, "git switch -q work; git rebase -q main");
    let answer = sandbox.ok("audit 1 --base main");
    assert!(
        !answer.contains("rewritten") && !answer.contains("changed:"),
        "{answer}"
    );
    assert_has(&sandbox.ok("history 1"), "history-rewritten");
}

#[test]
fn why_says_when_a_reason_is_no_longer_open() {
    for issue in ["1", "2"] {
        let sandbox = on_a_branch();
        commit(
            &sandbox,
            "printf 'LIMIT = 12\\nrate = compute(price, year)  # TODO: stub\\n' >later.py",
        );
        sandbox.loopdb("record 1 --base main");
        assert_has(&sandbox.ok("why later.py:1"), "the verdict is review.");
        commit(&sandbox, "sed -i 's/  #.*//' later.py");
        sandbox.ok(&format!("record {issue} --new-run --base HEAD~1"));
        let answer = sandbox.ok("why later.py:1");
        assert_has(
            &answer,
            "the verdict was review, but no reason is still open",
        );
        assert_has(&answer, "unfinished (no longer open)");
    }
}

#[test]
fn the_merge_gate_names_the_iteration_that_left_a_reason() {
    let sandbox = on_a_branch();
    commit(&sandbox, STUB);
    sandbox.loopdb("record 1 --base main");
    commit(&sandbox, "echo more >>README");
    sandbox.loopdb("audit 2 --base HEAD~1");
    let refusal = sandbox.loopdb("verify 2 --require-sound").exits(1);
    assert_has(
        &refusal.stdout,
        "on issue 1, in iteration 1 (`loopdb show 1 --tick 1`)",
    );
}

#[test]
fn show_prints_a_failure_once_and_folds_the_passes() {
    let sandbox = Sandbox::repository();
    let passes: String = (1..=2000).map(|n| format!("ok {n} - case {n}\n")).collect();
    let failure = "not ok 2001 - adds\n  ---\n  message: six is no five\n  ...\n";
    sandbox.write(
        "../log",
        format!("TAP version 13\n{passes}{failure}1..2001\n"),
    );
    sandbox.loopdb("record 1 --gate 'test=cat ../log; false'");
    let shown = sandbox.ok("show 1");
    assert_eq!(shown.matches("six is no five").count(), 1, "{shown}");
    assert_has(&shown, "lines about passing tests");
    assert!(shown.lines().count() < 40, "{shown}");
    assert!(sandbox.ok("show 1 --json").contains("ok 2000 - case"));
}

#[test]
fn a_clone_does_not_call_a_file_pruned_that_it_was_never_sent() {
    let sandbox = on_a_branch();
    shell(
        &sandbox,
        "git init -q --bare ../remote.git; git remote add origin ../remote.git",
    );
    sandbox.loopdb("record 1 --gate 'test=echo no; false'");
    sandbox.ok("push --remote origin");
    shell(
        &sandbox,
        "git init -q ../clone; git -C ../clone remote add origin ../remote.git",
    );
    sandbox.ok("-C ../clone fetch --remote origin");
    let shown = sandbox.ok("-C ../clone show 1");
    assert_has(&shown, ", not kept here)");
    assert_has(&shown, "its output is not kept here");
}

#[test]
fn info_tells_an_audit_that_is_turned_off_from_one_that_is_not_set() {
    let sandbox = Sandbox::repository();
    assert_has(&sandbox.ok("info"), "audit on for run");
    sandbox.write("loop.json", r#"{"audit": false}"#);
    assert_has(&sandbox.ok("info"), "audit off for run and record");
}
