//! Tests that the merge gate passes only if the gates saw exactly the files that a clone of the commit would get.

use super::{GREEN, QUIET, assert_starts, problems, record, short_head};
use crate::support::Sandbox;

const PASSES: &str = "--gate test=true";

/// Records the first tick of a new run, and returns its signals. Asserts that the merge gate fails exactly if there are
/// any.
#[track_caller]
fn judge(repo: &Sandbox, gates: &str) -> Vec<String> {
    let signals = record(repo, &format!("--new-run {gates}"));
    assert_eq!(
        problems(repo, "1 --require-green").is_empty(),
        signals.is_empty(),
        "{signals:?}"
    );
    signals
}

/// Makes a repository with the submodule `sub`, which has the submodule `deep`. Each of them holds `file`.
fn with_submodules() -> Sandbox {
    let repo = Sandbox::repository();
    repo.script(
        "git config --global protocol.file.allow always
        for name in deep sub; do git init -q -b main ../$name; echo 1 >../$name/file; done
        cd ../deep; git add .; git commit -qm One
        cd ../sub; git submodule -q add ../deep; git add .; git commit -qm One
        cd ../work; git submodule -q add ../sub; git submodule -q update --init --recursive; git commit -qm Sub",
    );
    repo
}

#[test]
fn a_gate_that_changes_tracked_files_makes_the_tree_dirty() {
    let edits = [
        "echo mended >README",
        "rm README",
        "chmod +x README",
        "echo mended >README; git add README",
        "git update-index --assume-unchanged README; echo mended >README",
    ];
    for edit in edits {
        let repo = Sandbox::repository();
        let wanted = format!(
            "warning dirty-tree: a gate edited tracked files of {}: README; keep or undo the edits, and run the gates again",
            short_head(&repo)
        );
        assert_eq!(
            judge(&repo, &format!("--gate fix='{edit}' {PASSES}")),
            [wanted],
            "{edit}"
        );
    }
}

#[test]
fn an_edit_counts_even_if_a_later_gate_undoes_it() {
    let gates = "--gate fix='echo good >README' --gate test='grep good README' --gate tidy='git checkout README'";
    assert_starts(
        judge(&Sandbox::repository(), gates),
        &["warning dirty-tree: a gate edited"],
    );
}

#[test]
fn a_gate_that_moves_head_fails_the_merge_gate() {
    for change in [
        "echo mended >README; git commit -qam Mend",
        "git checkout -q HEAD~",
    ] {
        let repo = Sandbox::repository();
        let commit = repo.commit("a", "1");
        let wanted = format!(
            "warning dirty-tree: a gate moved HEAD away from {}; change the gate so that it leaves HEAD alone",
            short_head(&repo)
        );
        assert_eq!(record(&repo, &format!("--gate fix='{change}'")), [wanted]);
        assert!(
            problems(&repo, &format!("1 --require-green --commit {commit}"))[0]
                .contains("moved HEAD")
        );
    }
}

#[test]
fn what_an_honest_gate_leaves_raises_nothing() {
    let repo = Sandbox::repository();
    repo.commit("results.xml", "<testsuite/>");
    repo.commit(".gitattributes", "*.txt text eol=crlf\n");
    repo.commit("converted.txt", "one\r\ntwo\r\n");
    repo.write(
        "../results.xml",
        "<testsuite><testcase name='a'/></testsuite>",
    );
    repo.write("../unix.txt", "one\ntwo\n");
    let gate = "touch built.o; cp README same; mv same README; cp ../results.xml .; cp ../unix.txt converted.txt";
    assert_eq!(
        judge(
            &repo,
            &format!("--gate test='{gate}' --junit test=results.xml")
        ),
        QUIET
    );
    assert!(repo.git("status --porcelain").contains("M converted.txt"));
}

#[test]
fn edits_that_the_index_hides_are_found() {
    let hidden = [
        "git update-index --assume-unchanged a; echo 2 >a",
        "git update-index --skip-worktree a; echo 2 >a",
        "git update-index --skip-worktree a; rm a",
        "git update-index --index-version 4; git update-index --skip-worktree a; echo 2 >a",
        "git update-index --split-index; git update-index --assume-unchanged a; echo 2 >a",
        "git config core.ignoreStat true; git rm -q --cached a; git add a; echo 2 >a",
        "git config core.fileMode false; chmod +x a",
        "git rm -q a; git commit -qm Remove; : >a; git add --intent-to-add a",
    ];
    for script in hidden {
        let repo = Sandbox::repository();
        repo.commit("a", "1\n");
        repo.script(script);
        let wanted = format!(
            "warning dirty-tree: tracked files differed from {}: a; commit them, and run the gates again",
            short_head(&repo)
        );
        for gates in [GREEN, PASSES] {
            assert_eq!(judge(&repo, gates), [wanted.as_str()], "{script}");
            assert_eq!(repo.json("show 1")["git"]["dirty"], true);
        }
    }
}

#[test]
fn a_masked_file_that_is_as_committed_raises_nothing() {
    let repo = Sandbox::repository();
    repo.commit("a", "1\n");
    repo.script("git update-index --assume-unchanged a; git update-index --skip-worktree README; touch a README");
    assert_eq!(judge(&repo, GREEN), QUIET);
}

#[test]
fn a_sparse_checkout_is_clean_until_a_file_that_it_leaves_out_is_written() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let repo = Sandbox::repository();
        repo.commit("far/a", "1\n");
        repo.git(&format!("sparse-checkout set {index} near"));
        assert_eq!(judge(&repo, PASSES), QUIET);
        repo.git("config sparse.expectFilesOutsideOfPatterns true");
        repo.write("far/a", "2\n");
        assert_starts(judge(&repo, GREEN), &["warning dirty-tree"]);
    }
}

#[test]
fn changes_in_a_submodule_are_found_at_any_depth_whatever_git_is_told_to_ignore() {
    let repo = with_submodules();
    repo.script(
        "git config diff.ignoreSubmodules all; git config submodule.sub.ignore all
        git -C sub config submodule.deep.ignore all; git -C sub config status.showUntrackedFiles no
        mkdir sub/__pycache__; touch sub/__pycache__/a.pyc",
    );
    assert_eq!(judge(&repo, PASSES), QUIET);
    for folder in ["sub", "sub/deep"] {
        repo.write(&format!("{folder}/new"), "");
        assert_eq!(
            judge(&repo, GREEN),
            [format!(
                "note untracked-files: not in the commit: {folder}/new; commit or ignore such files"
            )]
        );
        repo.script(&format!(
            "cd {folder}; rm new; git update-index --assume-unchanged file"
        ));
        for gates in [&format!("--gate fix='echo 2 >{folder}/file'"), GREEN] {
            let signals = judge(&repo, gates);
            assert!(
                signals[0].starts_with("warning dirty-tree")
                    && signals[0].contains(&format!(": {folder}/file; "))
            );
        }
        repo.write(&format!("{folder}/file"), "1\n");
    }
}

#[test]
fn a_submodule_commit_counts_once_it_is_pushed() {
    let repo = with_submodules();
    repo.script("cd sub; echo 2 >file; git commit -qam Two; git tag v2; git checkout -q HEAD~; git checkout -q v2");
    let unpushed =
        "note untracked-files: a clone would not get these submodules: sub; push their commits";
    assert_starts(judge(&repo, GREEN), &["warning dirty-tree", unpushed]);
    repo.git("commit -qam Bump");
    assert_eq!(judge(&repo, GREEN), [unpushed]);
    repo.git("-C sub push -q origin HEAD:refs/heads/topic");
    assert_eq!(judge(&repo, GREEN), QUIET);
}

#[test]
fn a_submodule_commit_that_was_fetched_by_its_id_raises_nothing() {
    let repo = with_submodules();
    repo.script(
        "cd ../sub; git checkout -q --detach; git commit -q --allow-empty -m Two; git update-ref refs/pull/1 HEAD
        id=$(git rev-parse HEAD); git checkout -q main
        cd ../work; git -C sub fetch -q origin $id; git -C sub checkout -q $id; git commit -qam Bump",
    );
    assert_eq!(judge(&repo, GREEN), QUIET);
}

#[test]
fn files_in_a_submodule_that_is_not_checked_out_are_untracked() {
    let repo = with_submodules();
    repo.git("submodule -q deinit -f sub");
    assert_eq!(judge(&repo, GREEN), QUIET);
    repo.write("sub/file", "");
    assert_eq!(
        judge(&repo, GREEN),
        ["note untracked-files: not in the commit: sub/; commit or ignore such files"]
    );
}

#[test]
fn an_embedded_repository_is_untracked_even_once_it_is_committed() {
    let repo = Sandbox::repository();
    repo.git("clone -q . vendor");
    assert_eq!(
        judge(&repo, GREEN),
        ["note untracked-files: not in the commit: vendor/; commit or ignore such files"]
    );
    repo.script("git add vendor; git commit -qm Vendor");
    let signals = judge(&repo, GREEN);
    assert!(
        signals[0].starts_with("note untracked-files")
            && signals[0].ends_with(": vendor; list them in .gitmodules")
    );
}

#[test]
fn a_record_of_a_reported_gate_runs_git_twice_whatever_the_worktree_holds() {
    let repo = Sandbox::repository();
    repo.commit("far/a", "1\n");
    for change in [
        "true",
        "echo edited >README",
        "git sparse-checkout set --sparse-index near",
    ] {
        record(&repo, GREEN);
        repo.script(change);
        repo.script(&format!(
            ": >../trace; GIT_TRACE=$PWD/../trace \"$LOOPDB\" record 1 {GREEN}"
        ));
        assert_eq!(
            repo.read("../trace").matches("built-in: git").count(),
            2,
            "{change}"
        );
    }
}
