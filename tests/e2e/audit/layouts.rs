//! Tests recording in each layout that a repository can have, such as linked worktrees, bare repositories and shallow
//! clones.

use serde_json::{Value, json};

use super::{GREEN, QUIET, RED, assert_starts, problems, record, signals_in, work};
use crate::support::{Ran, Sandbox, each};

/// Runs loopdb in `folder`, and asserts that it succeeds with no warning.
#[track_caller]
fn inside(repo: &Sandbox, folder: &str, line: &str) -> Ran {
    let ran = Ran::of(
        repo.command(&format!("{line} --json"))
            .current_dir(repo.path(folder)),
    )
    .exits(0);
    assert_eq!(ran.stderr, "");
    ran
}

/// Records and checks a whole loop in the worktree at `root`, calling loopdb in its subfolder `from`. Returns the git
/// facts of the green tick.
#[track_caller]
fn a_loop_works(repo: &Sandbox, root: &str, from: &str) -> Value {
    let git = |line: &str| repo.git(&format!("-C '{root}' {line}"));
    let commit = |name: &str| {
        repo.write(&format!("{root}/{name}"), format!("{name}\n"));
        git("add -A");
        git("commit -q -m Work");
    };
    let folder = &format!("{root}/{from}");
    let tick = |flags: &str| signals_in(&inside(repo, folder, &format!("record 1 {flags}")));
    commit("sub/first");
    assert_eq!(tick(RED), QUIET);
    commit("sub/second");
    commit("top");
    assert_eq!(tick(GREEN), QUIET);
    let shown = inside(repo, folder, "show 1").json();
    assert_eq!(shown["commit"], git("rev-parse HEAD"));
    assert_eq!(shown["git"]["tree"], git("rev-parse HEAD^{tree}"));
    assert_eq!(shown["git"]["dirty"], false);
    assert_eq!(
        each(&shown["git"]["files"], "path"),
        json!(["sub/second", "top"])
    );
    assert_eq!(
        inside(repo, folder, "verify 1 --require-green").json()["commits"]["reachable"],
        2
    );

    git("commit -q --amend -m Amended");
    repo.write(&format!("{root}/top"), "edited\n");
    repo.write(&format!("{root}/stray"), "");
    let wanted = [
        "warning dirty-tree",
        "warning history-rewritten",
        "note untracked-files: not in the commit: stray; commit or ignore such files",
    ];
    assert_starts(tick(GREEN), &wanted);
    shown["git"].clone()
}

#[test]
fn a_loop_works_from_a_subfolder() {
    let repo = Sandbox::repository();
    assert_eq!(a_loop_works(&repo, ".", "sub")["branch"], "main");
}

#[test]
fn a_linked_worktree_shares_the_store() {
    let repo = Sandbox::repository();
    repo.git("worktree add -q -b topic '../linked tree'");
    repo.write("README", "the primary checkout is dirty\n");
    assert_eq!(
        a_loop_works(&repo, "../linked tree", "sub")["branch"],
        "topic"
    );
    assert_eq!(repo.json("verify")["ticks"], 3);
}

#[test]
fn a_loop_works_in_a_bare_repository_with_worktrees() {
    let repo = Sandbox::repository();
    repo.git("clone -q --bare . ../project/.bare");
    repo.write("../project/.git", "gitdir: ./.bare\n");
    repo.git("-C ../project worktree add -q main");
    // This moves `core.bare` to another file.
    repo.git("-C ../project/main sparse-checkout set sub");
    a_loop_works(&repo, "../project/main", ".");
    assert!(repo.path("../project/.bare/loopdb/ledger.db").exists());
    for folder in ["../project", "../project/.bare"] {
        inside(&repo, folder, &format!("record 2 {GREEN} --new-run"));
        let facts = &inside(&repo, folder, "show 2").json()["git"];
        assert_eq!(
            (&facts["dirty"], &facts["branch"]),
            (&json!(null), &json!("main"))
        );
        assert_eq!(each(&facts["files"], "path"), json!(["top"]));
        inside(&repo, folder, "verify 2 --require-green");
    }
}

fn shallow_clone(repo: &Sandbox) {
    repo.git(&format!(
        "clone -q --depth 1 'file://{}' ../shallow",
        repo.root.display()
    ));
}

#[test]
fn a_shallow_clone_does_not_pass_its_oldest_commit_off_as_a_root() {
    let repo = Sandbox::repository();
    work(&repo);
    shallow_clone(&repo);
    repo.loopdb(&format!("-C ../shallow record 2 {GREEN}"))
        .exits(0);
    let facts = &repo.json("-C ../shallow show 2")["git"];
    assert_eq!(
        (&facts["files"], &facts["parents"]),
        (&json!(null), &json!([repo.git("rev-parse HEAD~")]))
    );
    a_loop_works(&repo, "../shallow", ".");
}

#[test]
fn history_that_a_shallow_clone_lacks_is_not_called_rewritten() {
    let repo = Sandbox::repository();
    record(&repo, &format!("{RED} --store ../store"));
    work(&repo);
    work(&repo);
    shallow_clone(&repo);
    assert_eq!(
        record(&repo, &format!("{GREEN} --store ../store -C ../shallow")),
        QUIET
    );
    assert_eq!(
        repo.json("show 1 --store ../store")["git"]["files"],
        json!(null)
    );
}

#[test]
fn a_detached_head_has_no_branch() {
    let repo = Sandbox::repository();
    repo.git("checkout -q --detach");
    assert_eq!(a_loop_works(&repo, ".", ".")["branch"], json!(null));
}

#[test]
fn a_loop_works_in_a_sha256_repository_inside_another() {
    let repo = Sandbox::repository();
    repo.git("init -q --object-format=sha256 inner");
    assert_eq!(
        a_loop_works(&repo, "inner", "sub")["tree"]
            .as_str()
            .unwrap()
            .len(),
        64
    );
    assert!(!repo.store().exists());
}

#[test]
fn a_tick_before_the_first_commit_has_no_git_facts() {
    let repo = Sandbox::new();
    repo.git("init -q -b main ../fresh");
    let answer = inside(&repo, "../fresh", &format!("record 1 {RED}")).json();
    assert_eq!(
        (&answer["commit"], &answer["signals"]),
        (&json!(null), &json!([]))
    );
    assert_eq!(repo.json("-C ../fresh show 1")["git"], json!(null));
    assert_eq!(problems(&repo, "-C ../fresh"), QUIET);
    repo.loopdb("-C ../fresh verify 1 --require-green")
        .exits(2)
        .says("no such commit");
    a_loop_works(&repo, "../fresh", ".");
}

#[test]
fn the_environment_can_name_the_repository() {
    let repo = Sandbox::repository();
    repo.commit("sub/a", "a\n");
    repo.write("README", "edited\n");
    std::fs::rename(repo.path(".git"), repo.path("../elsewhere")).unwrap();
    let mut command = repo.command(&format!("record 1 {GREEN} --json"));
    command
        .current_dir(repo.path("sub"))
        .env("GIT_DIR", repo.path("../elsewhere"))
        .env("GIT_WORK_TREE", &repo.root);
    assert_starts(signals_in(&Ran::of(&mut command)), &["warning dirty-tree"]);
    assert!(repo.path("../elsewhere/loopdb/ledger.db").exists());
}
