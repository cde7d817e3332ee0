//! Tests the defaults that commands use when they are given no issue, base, task file or implementer.

use super::*;

/// Makes a repository whose branch `mend-add` has an honest fix of `main`.
fn mended_branch() -> Sandbox {
    let sandbox = broken();
    sandbox.git("switch -q -c mend-add");
    commit(&sandbox, FIX);
    sandbox
}

#[test]
fn the_issue_is_the_branchs_name() {
    let sandbox = mended_branch();
    // A tag of the same name changes how git abbreviates the branch.
    sandbox.git("tag mend-add");
    let answer = sandbox.json(&format!("audit {GATE}"));
    assert_eq!(answer["issue"], "mend-add");
    assert_eq!(in_short(&answer["audit"]), "sound");
    let expect = format!("verify --require-sound --expect {}", answer["digest"]);
    for line in [
        "history",
        "show",
        "diff",
        "closure",
        "verify --require-green",
        &expect,
    ] {
        assert_eq!(sandbox.ok(line), sandbox.ok(&format!("{line} mend-add")));
    }

    sandbox.git("switch -q main");
    for line in ["history", "show", "diff", "closure"] {
        sandbox.loopdb(line).exits(2).says("no issue main");
    }
    assert_ne!(sandbox.loopdb("verify --require-sound").code, Some(0));
    // With no merge gate, `verify` still checks the whole store.
    sandbox.loopdb("verify").exits(0).prints("1 run");
}

#[test]
fn the_variable_comes_before_the_branch_and_the_argument_before_both() {
    let sandbox = mended_branch();
    let audited = |argument: &str, variable: &str| {
        let mut command = sandbox.command(&format!("audit {argument} {GATE} --json"));
        Ran::of(command.env("LOOPDB_ISSUE", variable)).json()["issue"].take()
    };
    assert_eq!(audited("", "#7"), "7");
    assert_eq!(audited("8", "7"), "8");
    assert_eq!(audited("", ""), "mend-add");
}

#[test]
fn a_detached_head_is_named_after_its_worktree() {
    let sandbox = mended_branch();
    for (folder, issue) in [("../a/app", "app"), ("../b/app", "app1")] {
        sandbox.git(&format!("worktree add -q --detach {folder}"));
        assert_eq!(
            sandbox.json(&format!("-C {folder} audit {GATE}"))["issue"],
            issue
        );
    }
    sandbox.git("switch -q --detach");
    assert_eq!(sandbox.json(&format!("audit {GATE}"))["issue"], "work");
}

#[test]
fn outside_git_the_issue_must_be_given() {
    Sandbox::new()
        .loopdb("history")
        .exits(2)
        .says("no issue was given");
}

#[test]
fn the_base_is_the_remotes_default_branch_and_follows_a_rebase() {
    let sandbox = broken();
    sandbox.git("branch -m stable");
    sandbox.git("clone -q . ../clone");
    let in_the_clone = |script: &str| sandbox.script(&format!("cd ../clone; {script}"));
    in_the_clone(&format!(
        "git switch -q -c work; {FIX}; git commit -qam Fix; git branch main"
    ));
    let start = || sandbox.json(&format!("-C ../clone audit {GATE}"))["audit"]["start"].take();
    assert_eq!(start(), sandbox.git("rev-parse HEAD"));

    let moved_on = sandbox.commit("README", "More.\n");
    in_the_clone("git pull -q --rebase origin stable");
    assert_eq!(start(), moved_on);
}

#[test]
fn a_run_keeps_its_own_start() {
    let sandbox = mended_branch();
    let fix = sandbox.git("rev-parse HEAD");
    sandbox.commit("README", "More.\n");
    sandbox.loopdb(&format!("audit --base HEAD^ {GATE}"));
    assert_eq!(
        sandbox.loopdb(&format!("audit {GATE} --json")).json()["audit"]["start"],
        fix
    );
}

#[test]
fn with_no_work_beside_a_default_branch_nothing_is_recorded() {
    let sandbox = broken();
    let audit = || {
        sandbox
            .loopdb(&format!("audit {GATE}"))
            .exits(2)
            .says("--base REV")
    };
    audit().says("main, already holds HEAD");
    sandbox.git("branch -m only");
    audit().says("no default branch");
    assert!(!sandbox.store().exists());
}

#[test]
fn run_takes_the_task_as_text_and_the_implementer_from_the_command() {
    let sandbox = broken();
    sandbox.write("../claude", format!("cat >../prompt; {FIX}"));
    sandbox.script("chmod +x ../claude");
    let task = "- Mend `add`, not $(this).";
    let run = |flags: &str| {
        let line = format!("run {flags} {GATE} --no-audit --agent '../claude -p' --task");
        Ran::of(sandbox.command(&line).arg(task))
    };
    run("1").exits(0);
    assert!(sandbox.read("../prompt").starts_with(task));
    assert_eq!(sandbox.json("show 1")["implementer"], "claude");
    sandbox.git("checkout -q .");
    run("2 --implementer opus").exits(0);
    assert_eq!(sandbox.json("show 2")["implementer"], "opus");

    run("3 --brief ../task.md")
        .exits(2)
        .says("cannot be used with");
    for (flags, problem) in [
        ("", "--task <TEXT>"),
        ("--task ' '", "must say what"),
        ("--task ../task.md", "as --brief"),
    ] {
        sandbox
            .loopdb(&format!("run 3 --agent true {flags}"))
            .exits(2)
            .says(problem);
    }
}
