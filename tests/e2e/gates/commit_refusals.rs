//! Tests that `run --auto-commit` makes no bad commit, never hangs, and keeps the reason when a commit is refused.

use serde_json::{Value, json};

use super::{RUN, costing, kept, shown, warnings, workplace};
use crate::support::{Ran, Sandbox, each};

fn run(sandbox: &Sandbox, agent: &str, flags: &str) -> Ran {
    sandbox.write("../agent.sh", agent);
    sandbox.loopdb(&format!(
        "{RUN} --auto-commit --agent 'sh ../agent.sh' --gate t=true {flags}"
    ))
}

/// Runs a loop that must stop because its commit fails, and returns the message that says why.
#[track_caller]
fn refusal(sandbox: &Sandbox, agent: &str, flags: &str) -> String {
    let answer = run(sandbox, agent, &format!("--json {flags}"))
        .exits(1)
        .json();
    assert_eq!(
        [&answer["stopped"], &answer["decision"]],
        [&json!("commit-failed"), &Value::Null]
    );
    answer["next_action"].as_str().unwrap().to_owned()
}

/// Makes a repository whose branches `main` and `side` have conflicting changes to `README`.
fn diverged() -> Sandbox {
    let sandbox = workplace();
    sandbox.git("switch -qc side");
    sandbox.commit("README", "side\n");
    sandbox.commit("other", "side\n");
    sandbox.git("switch -q main");
    sandbox.commit("README", "main\n");
    sandbox.commit("README", "main again\n");
    sandbox
}

#[test]
fn nothing_is_committed_into_an_operation_or_a_conflict() {
    for (agent, cause) in [
        ("git merge side", "a merge is in progress"),
        ("git merge side; git add -A", "a merge is in progress"),
        ("git rebase side", "a rebase is in progress"),
        ("git rebase --apply side", "a rebase is in progress"),
        ("git rebase --exec false HEAD~2", "a rebase is in progress"),
        ("git cherry-pick side~", "a cherry-pick is in progress"),
        (
            "git cherry-pick side~ side; git commit -am mine",
            "a series of cherry-picks",
        ),
        ("git revert --no-edit HEAD~", "a revert is in progress"),
        (
            "git format-patch --stdout -1 side~ | git am",
            "`git am` is in progress",
        ),
        ("git bisect start", "a bisect is in progress"),
        ("git merge --squash side", "conflicts in README"),
        (
            "git merge --squash side; git add -A",
            "conflict markers in README",
        ),
        (
            "git merge --squash side; git reset",
            "conflict markers in README",
        ),
        (
            "git cherry-pick -n side~; git add -A",
            "conflict markers in README",
        ),
        (
            "echo 1 >README; git stash; git cherry-pick -X theirs side~; git stash pop; git add .",
            "markers in README",
        ),
        (
            "echo mine >README; git stash; git cherry-pick -X theirs side~; git stash pop",
            "conflicts in README",
        ),
    ] {
        let sandbox = diverged();
        let said = refusal(
            &sandbox,
            &format!("{agent}; git rev-parse HEAD >../head; touch new"),
            "",
        );
        assert!(said.contains(cause), "{agent}: {said}");
        assert_eq!(
            sandbox.git("rev-parse HEAD"),
            sandbox.read("../head").trim(),
            "{agent}"
        );
        assert_eq!(sandbox.git("ls-files new"), "", "{agent}");
    }
}

#[test]
fn the_next_agent_is_told_of_its_unfinished_merge_but_a_persons_own_stops_the_run_unpaid() {
    let sandbox = diverged();
    refusal(&sandbox, "git merge side", "");
    run(
        &sandbox,
        "grep '> .*a merge is in progress' && git merge --abort && touch new",
        "",
    )
    .exits(0);
    assert_eq!(sandbox.git("show --format= --name-only"), "new");

    sandbox.git("bisect start");
    run(&sandbox, "touch ../paid", "--new-run")
        .exits(2)
        .says("git bisect reset");
    assert!(!sandbox.path("../paid").exists());
}

#[test]
fn the_loop_stops_when_the_agent_leaves_the_runs_branch() {
    for (agent, place) in [
        ("git switch -q side; touch new", "on branch side"),
        (
            "git switch -qc mine; git commit -q --allow-empty -m mine",
            "on branch mine",
        ),
        ("git switch -q --detach; touch new", "on a detached HEAD"),
    ] {
        let sandbox = diverged();
        let said = refusal(&sandbox, agent, "");
        assert!(
            said.contains(place) && said.contains("`git switch main`"),
            "{said}"
        );
        assert_eq!(sandbox.git("log --all --format=%s --grep=loop"), "");
        run(&sandbox, "touch ../paid", "")
            .exits(2)
            .says("git switch main");
        assert!(!sandbox.path("../paid").exists());
        sandbox.git("switch -q main");
        run(&sandbox, "true", "--no-audit").exits(0);
    }
}

#[test]
fn a_run_goes_on_only_on_its_branch_which_may_be_renamed_or_none() {
    let sandbox = diverged();
    sandbox.ok("record 1 --loop --gate t=false");
    sandbox.git("switch -q side");
    run(&sandbox, "touch ../paid", "")
        .exits(2)
        .says("git switch main");
    assert!(!sandbox.path("../paid").exists());
    sandbox.git("switch -q main");
    sandbox.git("branch -m renamed");
    run(&sandbox, "touch new", "--allow gate-weakened").exits(0);
    sandbox.git("switch -q --detach");
    run(&sandbox, "touch newer", "--new-run --base HEAD").exits(0);
    assert_eq!(sandbox.git("show --format= --name-only"), "newer");
}

#[test]
fn a_hook_signer_or_filter_that_never_answers_is_ended() {
    for (script, settings) in [
        (".git/hooks/pre-commit", &[][..]),
        (
            "../signer",
            &["gpg.program ../signer", "commit.gpgSign true"],
        ),
        ("../filter", &["filter.slow.clean ../filter"]),
    ] {
        let sandbox = workplace();
        sandbox.commit(".gitattributes", "new filter=slow\n");
        sandbox.write_program(script, "sleep 600");
        settings
            .iter()
            .for_each(|setting| drop(sandbox.git(&format!("config {setting}"))));
        let said = refusal(&sandbox, "echo 1 >new", "--gate-timeout 1");
        assert!(
            said.contains("timed out after 1 s") && said.contains("--gate-timeout"),
            "{said}"
        );
        assert!(!sandbox.path(".git/index.lock").exists(), "{script}");
    }
}

#[test]
fn neither_a_background_job_nor_an_editor_holds_a_commit_up() {
    let sandbox = workplace();
    sandbox.write_program(".git/hooks/post-commit", "sleep 600 &");
    sandbox.git("config core.editor 'sleep 600'");
    run(&sandbox, "touch new", "").exits(0);
    assert_eq!(sandbox.git("show --format= --name-only"), "new");
}

#[test]
fn what_a_hook_reformats_is_committed_too() {
    for ending in ["exit 1", "git add new; exit 1", "exit 0"] {
        let sandbox = workplace();
        sandbox.write_program(
            ".git/hooks/pre-commit",
            &format!("grep -q tidy new || {{ echo tidy >new; {ending}; }}"),
        );
        assert_eq!(
            warnings(&run(&sandbox, "echo messy >new", "--json").exits(0).json()),
            json!([]),
            "{ending}"
        );
        assert_eq!(sandbox.git("show HEAD:new"), "tidy");
    }
}

#[test]
fn a_hook_gets_a_second_try_only_if_it_edited_and_never_a_third() {
    for (edit, tries) in [("true", "try\n"), ("echo more >>new", "try\ntry\n")] {
        let sandbox = workplace();
        sandbox.write_program(
            ".git/hooks/pre-commit",
            &format!("echo try >>../tries; {edit}; exit 1"),
        );
        refusal(&sandbox, "touch new", "");
        assert_eq!(sandbox.read("../tries"), tries);
    }
}

#[test]
fn a_hooks_whole_reason_is_kept_shown_and_quoted_until_an_iteration_is_spent() {
    let sandbox = workplace();
    let key = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let hook =
        format!("echo lint; echo 'new:1: E901 {key}' >&2; echo 'budget: 9'; test -e ../mended");
    sandbox.write_program(".git/hooks/pre-commit", &hook);
    let ran = run(&sandbox, "touch new", "")
        .exits(1)
        .prints("  | lint\n  | new:1: E901 ")
        .prints("  | budget: 9\n");
    let log = kept(&sandbox, "tick1-commit.log");
    assert!(log.contains("E901") && log.contains("`git commit` failed: exit status 1"));
    assert!(!ran.stdout.contains(&key) && !log.contains(&key));

    run(&sandbox, "false", "")
        .exits(1)
        .prints("the agent failed");
    let agent = "cat >../brief-$LOOPDB_ITERATION; touch ../mended";
    sandbox.ok(&format!(
        "{RUN} --auto-commit --agent '{agent}' --gate 't=test -e ../brief-2'"
    ));
    let brief = sandbox.read("../brief-1");
    assert!(
        brief.contains("> new:1: E901") && brief.contains("> `budget: 9`"),
        "{brief}"
    );
    assert!(!sandbox.read("../brief-2").contains("E901"));
}

#[test]
fn the_brief_asks_for_no_commit() {
    let sandbox = workplace();
    sandbox.ok(&format!(
        "{RUN} --no-audit --auto-commit --agent 'cat >../brief-$LOOPDB_ITERATION' --gate 't=ls ../brief-2'"
    ));
    for brief in [sandbox.read("../brief-1"), sandbox.read("../brief-2")] {
        assert!(
            brief.contains("Make no commit")
                && !brief.contains("one commit")
                && !brief.contains("<issue title>")
        );
    }
}

#[test]
fn every_kind_of_change_is_staged_as_git_add_would() {
    let sandbox = workplace();
    for name in [
        "to-folder",
        "to-file/a",
        "to-link/a",
        "elsewhere/a",
        "script",
        "gone",
        "own/task.md",
    ] {
        sandbox.commit(name, "1\n");
    }
    let agent = r#"rm -r to-* gone; mkdir to-folder; touch to-folder/a to-file -- '-n' ':(x) *' "$(printf 'a\nb')"
        ln -s elsewhere to-link; chmod +x script; touch later; git add -N later; echo 2 >own/task.md; git add own"#;
    sandbox.write("../agent.sh", agent);
    sandbox.ok("run 1 --brief own/task.md --auto-commit --agent 'sh ../agent.sh' --gate t=true --allow dirty-tree");
    assert_eq!(sandbox.git("status --short"), " M own/task.md");
}

#[test]
fn a_repository_inside_the_worktree_is_left_out() {
    let sandbox = workplace();
    let agent = "touch new; git init -q inner; git -C inner commit -q --allow-empty -m inner";
    run(&sandbox, agent, "--allow suspect")
        .exits(0)
        .says("inner/; ignore it, or make it a submodule");
    assert_eq!(sandbox.git("ls-files"), "README\nnew");
    assert_eq!(
        each(&shown(&sandbox)["signals"], "kind"),
        json!(["untracked-files"])
    );
}

#[test]
fn a_resolved_conflict_and_markers_that_are_meant_are_committed() {
    let sandbox = diverged();
    refusal(&sandbox, "git merge --squash side; git add -A", "");
    assert!(sandbox.path(".git/SQUASH_MSG").exists());
    let sample = r"printf '<<<<<<< a\n=======\n>>>>>>> b\n' >sample; git add sample";
    run(&sandbox, &format!("echo both >README; {sample}"), "").exits(0);
    run(&sandbox, "echo more >>sample", "--new-run").exits(0);
    assert_eq!(
        (
            sandbox.git("show HEAD:README").as_str(),
            sandbox.git("status --short").as_str()
        ),
        ("both", "")
    );
}

#[test]
fn a_filter_that_holds_up_git_status_loses_no_cost() {
    for (filter, timeout, code, step) in [
        ("sleep 600", 2, 1, "commit-failed"),
        ("kill $(cat ../pid); sleep 600", 600, 143, "interrupted"),
    ] {
        let sandbox = workplace();
        sandbox.commit(".gitattributes", "README filter=slow\n");
        sandbox.write_program(
            "../filter",
            &format!("if test -e ../pid; then {filter}; fi; cat"),
        );
        sandbox.git("config filter.slow.clean ../filter");
        sandbox.write("../usage", costing(0.5));
        // With its size unchanged, git has to read the file.
        let agent = "echo $PPID >../pid; echo other >README; cat ../usage";
        let flags =
            format!("--auto-commit --agent '{agent}' --gate t=true --gate-timeout {timeout}");
        sandbox.loopdb(&format!("{RUN} {flags}")).exits(code);
        let tick = shown(&sandbox);
        assert_eq!(
            [&tick["step"], &tick["usage"]["cost_usd"]],
            [&json!(step), &json!(0.5)]
        );
    }
}

#[test]
fn the_commands_in_a_stop_bring_all_the_work_back_to_the_runs_branch() {
    for agent in [
        "git branch -m feat; echo good >README",
        "git switch -qc feat; echo good >README; git commit -qam mine",
        "git switch -q --detach; echo half >README; git commit -qam mine; echo good >README",
        "git switch -q --detach; git branch -D main; echo good >README",
    ] {
        let sandbox = workplace();
        let said = refusal(&sandbox, agent, "");
        said.split('`')
            .skip(1)
            .step_by(2)
            .for_each(|command| drop(sandbox.script(command)));
        run(&sandbox, "true", "").exits(0);
        assert_eq!(sandbox.git("show main:README"), "good", "{said}");
    }
}
