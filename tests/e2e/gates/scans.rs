//! Tests how often an iteration of `run` has git scan the worktree, and that it misses no change by scanning so seldom.

use serde_json::{Value, json};

use crate::support::{Sandbox, each};

/// These commands of git look at every file of the worktree.
const SCANS: [&str; 3] = ["status", "add", "commit"];

fn project() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.commit("work", "0\n");
    sandbox.commit("other", "0\n");
    sandbox
}

/// Runs a loop of up to three iterations with these shell commands, and returns its last answer.
fn run(sandbox: &Sandbox, flags: &str, agent: &str, gate: &str) -> Value {
    sandbox.write("../agent", agent);
    sandbox.write("../gate", gate);
    let answer = sandbox.script(&format!(
        r#"PATH="$HOME/bin:$PATH" "$LOOPDB" run 1 --task Work --json {flags} \
           --agent 'sh ../agent' --gate test='sh ../gate' || true"#
    ));
    serde_json::from_str(&answer).unwrap()
}

/// Returns the subcommands of git that loopdb runs between the agent's second call and its third.
fn git_calls_of_an_iteration(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    sandbox.wrap_git(r#"echo "$*" | head -n 1 >>"$HOME/calls""#);
    let agent = "echo more >>work; echo new >new$LOOPDB_ITERATION; echo AGENT >>../calls";
    run(sandbox, flags, agent, "false");
    let calls = sandbox.read("../calls");
    let second_iteration = calls.split("AGENT\n").nth(2).unwrap();
    let subcommand = |call: &str| {
        let is_an_option = |word: &str| word.starts_with('-') || word.contains('=');
        let mut words = call.split(' ');
        words.find(|word| !is_an_option(word)).unwrap().to_owned()
    };
    // With git 2.54 or later, loopdb also asks for the names of git's hooks before each command that writes.
    let calls = second_iteration.lines();
    let calls = calls.filter(|call| !call.contains("get-regexp ^hook"));
    calls.map(subcommand).collect()
}

fn scans_among(calls: &[String]) -> Vec<&str> {
    let calls = calls.iter().map(String::as_str);
    calls.filter(|call| SCANS.contains(call)).collect()
}

#[test]
fn an_iteration_scans_after_the_agent_in_the_commit_and_after_the_gate() {
    let calls = git_calls_of_an_iteration(&project(), "--auto-commit");
    assert_eq!(scans_among(&calls), ["status", "commit", "status"]);
    assert!(calls.len() <= 8, "{calls:?}");

    let calls = git_calls_of_an_iteration(&project(), "");
    assert_eq!(scans_among(&calls), ["status", "add", "status"]);
}

#[test]
fn a_commit_hook_costs_one_scan_before_it_and_one_after_it() {
    let sandbox = project();
    sandbox.write_program(".git/hooks/pre-commit", "");
    let calls = git_calls_of_an_iteration(&sandbox, "--auto-commit");
    assert_eq!(
        scans_among(&calls),
        ["status", "status", "commit", "status", "status"]
    );
}

#[test]
fn what_a_gate_wrote_is_not_taken_for_the_work_of_an_agent_that_fails() {
    for flags in ["--auto-commit", ""] {
        let agent = "[ $LOOPDB_ITERATION = 1 ] && echo 1 >work";
        let gate = "[ $LOOPDB_PASS = baseline ] || touch report; false";
        let answer = run(&project(), flags, agent, gate);
        assert_eq!(answer["stopped"], "agent-failed", "{flags}");
    }
}

#[test]
fn a_file_that_git_declines_to_stage_still_counts_against_the_green() {
    let sandbox = project();
    let agent = "echo 1 >work; mkdir -p sub/git~1; touch sub/git~1/needed";
    run(
        &sandbox,
        "--auto-commit --max-iterations 1",
        agent,
        "test -e sub/git~1/needed",
    );
    let signals = each(&sandbox.json("show 1")["signals"], "kind");
    let signals = signals.as_array().unwrap();
    assert!(signals.contains(&json!("untracked-files")), "{signals:?}");
}

#[test]
fn a_file_that_is_edited_during_the_commit_is_part_of_what_is_judged() {
    let sandbox = project();
    // The filter stands for a person who saves another file while git is staging.
    sandbox.commit(".gitattributes", "new filter=slow\n");
    sandbox.git("config filter.slow.clean 'echo 1 >other; cat'");
    let answer = run(&sandbox, "--auto-commit", "echo 1 >new", "grep -q 1 other");
    assert_eq!(sandbox.git("show HEAD:other"), "1", "{answer}");
    assert_eq!(
        sandbox.json("show 1")["commit"],
        sandbox.git("rev-parse HEAD")
    );
}
