//! Tests that loopdb gives the same answer inside a git hook, where git sets variables such as `GIT_DIR`, as outside
//! one.

use serde_json::{Value, json};

use super::GREEN;
use crate::support::Sandbox;

/// Makes a repository with a linked worktree in `../linked`, and an unrelated repository in `../other`.
fn repositories() -> Sandbox {
    let repo = Sandbox::repository();
    repo.commit("sub/a", "1\n");
    repo.script(
        "git worktree add -q ../linked; git init -q ../other; cd ../other; touch b; git add b; git commit -qm B",
    );
    repo
}

/// Installs a git `hook` that runs the shell text `prefix` and then `record`. Runs `action` to trigger the hook, and
/// returns the answer of `record`.
fn answer(repo: &Sandbox, hook: &str, prefix: &str, flags: &str, action: &str) -> Value {
    let out = repo.path("../answer.json");
    let line = format!(
        "{prefix} \"$LOOPDB\" record 1 --new-run --json {flags} >'{}'",
        out.display()
    );
    repo.write_program(&format!(".git/hooks/{hook}"), &line);
    repo.script(&format!("rm -f ../answer.json; {action}; "));
    serde_json::from_str(&repo.read("../answer.json")).unwrap()
}

#[test]
fn the_folder_says_which_repository_is_meant() {
    let repo = repositories();
    for (worktree, git) in [
        ("../work", "git"),
        ("../linked", "git"),
        ("../work", "git --git-dir=.git --work-tree=."),
    ] {
        let commit = format!("cd {worktree}; echo x >>README; {git} commit -qam Work");
        let places = [
            ("", "", worktree),
            ("", "-C sub", worktree),
            ("cd sub;", "", worktree),
            ("", "-C ../other", "../other"),
            ("cd ../other;", "", "../other"),
        ];
        for (prefix, flag, meant) in places {
            let gate = "--gate test='test -e .git && git diff --quiet HEAD'";
            let answer = answer(
                &repo,
                "post-commit",
                prefix,
                &format!("{flag} {gate}"),
                &commit,
            );
            let head = repo.git(&format!("-C {meant} rev-parse HEAD"));
            let got = (&answer["commit"], &answer["signals"]);
            assert_eq!(
                got,
                (&json!(head), &json!([])),
                "{git} in {worktree}: {prefix}{flag}"
            );
            assert_eq!(
                repo.json(&format!("-C {meant} show 1"))["gates"][0]["ok"],
                true
            );
        }
    }
}

#[test]
fn a_gate_that_makes_a_repository_of_its_own_leaves_the_hooks_alone() {
    let repo = repositories();
    let gate = "--gate test='git init -q ../fixture; cd ../fixture; touch x; git add x; git commit -qm Fixture'";
    let answer = answer(
        &repo,
        "post-commit",
        "",
        gate,
        "git -C ../linked commit -q --allow-empty -m Work",
    );
    assert_eq!(answer["signals"], json!([]));
    assert_eq!(repo.git("-C ../linked log -1 --format=%s"), "Work");
    assert_eq!(repo.git("-C ../fixture log --format=%s"), "Fixture");
}

#[test]
fn a_loop_on_another_repository_works_and_commits_there() {
    let repo = repositories();
    repo.write("../task.md", "Work.");
    let agent = "--agent 'git mv b c' --auto-commit --brief ../task.md --gate test='test -e c'";
    repo.script(&format!(
        "cd ../linked; export GIT_DIR=$(git rev-parse --absolute-git-dir) GIT_PREFIX=; export GIT_INDEX_FILE=$GIT_DIR/index
        \"$LOOPDB\" run 1 -C ../other {agent}"
    ));
    assert_eq!(repo.git("-C ../other ls-tree --name-only HEAD"), "c");
    assert_eq!(repo.git("-C ../linked status --porcelain"), "");
}

#[test]
fn a_commit_that_is_being_pushed_can_be_named() {
    let repo = repositories();
    let push = "git clone -q . ../clone; cd ../clone; git commit -q --allow-empty -m New; git push -q origin HEAD:topic";
    let answer = answer(
        &repo,
        "pre-receive",
        "read old new ref;",
        &format!("{GREEN} --commit $new"),
        push,
    );
    assert_eq!(answer["commit"], repo.git("rev-parse topic"));
}
