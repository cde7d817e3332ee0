//! Tests the commits that `run --auto-commit` makes.

use serde_json::json;

use super::{RUN, costing, kept, shown, warnings, workplace};
use crate::support::Sandbox;

#[test]
fn the_agents_work_is_committed_without_loopdbs_own_files() {
    let sandbox = workplace();
    sandbox.write("task.md", "Mend it.\n");
    sandbox.write("r.xml", "");
    sandbox.write(
        "../agent.sh",
        "rm -f README; echo $LOOPDB_ITERATION >'a *'; git add r.xml task.md",
    );
    let gate = r#"--gate 't=echo "<testsuite/>" >r.xml; grep 2 a*' --junit t=r.xml"#;
    let run = format!(
        "run 1 --brief task.md --store kept --title Mend --agent 'sh ../agent.sh' {gate} --auto-commit --no-audit --allow tests-vanished"
    );
    assert_eq!(sandbox.json(&run)["signals"], json!([]));
    assert_eq!(
        sandbox.git("log -2 --format=%s"),
        "loop(2/3): Mend\nloop(1/3): Mend"
    );
    assert_eq!(sandbox.git("ls-files"), "a *");
}

#[test]
fn with_no_title_the_subject_names_the_issue() {
    let sandbox = workplace();
    sandbox.ok(&format!(
        "{RUN} --agent 'touch new' --gate t=true --auto-commit"
    ));
    assert_eq!(sandbox.git("log -1 --format=%s"), "loop(1/3): issue 1");
}

#[test]
fn an_agent_that_commits_for_itself_gets_no_second_commit() {
    let sandbox = workplace();
    sandbox.ok(&format!(
        "{RUN} --agent 'echo more >>README; git commit -qam mine' --gate t=true --auto-commit"
    ));
    assert_eq!(sandbox.git("log -1 --format=%s"), "mine");
}

#[test]
fn a_run_begins_only_in_a_clean_worktree() {
    let run = format!("{RUN} --agent 'touch ran' --gate t=true --auto-commit");
    let (dirty, outside_git) = (workplace(), Sandbox::new());
    dirty.write("notes.txt", "mine");
    dirty.loopdb(&run).exits(2).says("notes.txt");
    outside_git.write("../task.md", "Mend it.\n");
    outside_git
        .loopdb(&run)
        .exits(2)
        .says("needs a git worktree");
    assert!(!dirty.path("ran").exists() && !outside_git.path("ran").exists());
}

#[test]
fn a_failed_commit_keeps_the_cost_and_the_work_and_spends_no_iteration() {
    let sandbox = workplace();
    let hook = ".git/hooks/pre-commit";
    sandbox.write_program(hook, "echo the hook objects; exit 1");
    sandbox.write("../usage", costing(0.5));
    let run = |agent: &str| {
        sandbox.loopdb(&format!(
            "{RUN} --agent '{agent}' --gate t=true --auto-commit --json"
        ))
    };
    let failed = run("touch new; cat ../usage")
        .exits(1)
        .prints("the hook objects")
        .json();
    assert_eq!(
        [&failed["stopped"], &failed["decision"]],
        [&json!("commit-failed"), &json!(null)]
    );
    assert_eq!(shown(&sandbox)["usage"]["cost_usd"], 0.5);
    sandbox.loopdb("verify 1 --require-green").exits(1);

    std::fs::remove_file(sandbox.path(hook)).unwrap();
    let done = run("true").exits(0).json();
    assert_eq!(
        (&done["decision"]["iteration"], warnings(&done)),
        (&json!(1), json!([]))
    );
    assert_eq!(sandbox.git("show --format= --name-only"), "new");
}

#[test]
fn what_a_gate_mends_is_committed_and_judged_again() {
    let sandbox = workplace();
    let gates = "--gate 'fix=echo tidy >new; echo pass >>../passes' --gate 't=grep tidy new'";
    let done = sandbox.json(&format!(
        "{RUN} --no-audit --agent 'echo said; echo messy >new' {gates} --auto-commit"
    ));
    assert_eq!((&done["tick"], &done["signals"]), (&json!(1), &json!([])));
    assert_eq!(
        (sandbox.git("show HEAD:new"), sandbox.read("../passes")),
        ("tidy".into(), "pass\npass\n".into())
    );
    assert_eq!(done["commit"], sandbox.git("rev-parse HEAD"));
    assert_eq!(kept(&sandbox, "tick1-agent.log"), "said\n");
    sandbox.ok("verify 1 --require-green");
}

#[test]
fn a_gate_that_edits_every_time_runs_twice_and_fails_the_merge_gate() {
    let sandbox = workplace();
    let done = sandbox.json(&format!(
        "{RUN} --no-audit --allow suspect --agent true --gate 't=echo more >>README; touch built' --auto-commit"
    ));
    assert_eq!(warnings(&done), json!(["dirty-tree"]));
    assert_eq!(
        (sandbox.read("README"), sandbox.git("ls-files")),
        ("start\nmore\nmore\n".into(), "README".into())
    );
    sandbox.loopdb("verify 1 --require-green").exits(1);
}

#[test]
fn a_hook_that_refuses_what_a_gate_mended_stops_the_loop() {
    let sandbox = workplace();
    sandbox.write_program(".git/hooks/pre-commit", "! grep tidy new");
    let run =
        format!("{RUN} --agent 'echo messy >new' --gate 'fix=echo tidy >new' --auto-commit --json");
    assert_eq!(
        sandbox.loopdb(&run).exits(1).json()["stopped"],
        "commit-failed"
    );
    assert_eq!(shown(&sandbox)["step"], "commit-failed");
    assert!(kept(&sandbox, "tick1-commit.log").starts_with("tidy\n"));
}
