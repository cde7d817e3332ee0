//! Tests that a tick records the same facts under any settings of git, and in any kind of clone.

use serde_json::{Value, json};

use super::{GREEN, QUIET, RED, assert_starts, problems, record};
use crate::support::{Ran, Sandbox, each};

const EVERYTHING: [&str; 3] = [
    "warning dirty-tree",
    "warning test-file-deleted",
    "note untracked-files",
];

/// Makes a repository whose last commit edits, moves and deletes a file.
fn with_changes() -> Sandbox {
    let repo = Sandbox::repository();
    repo.script(
        "mkdir src tests; seq 50 >tests/moved.py; echo gone >tests/gone.py; echo 1 >src/a; git add .; git commit -qm One
        git rm -q tests/gone.py; git mv tests/moved.py tests/here.py; echo 51 >>tests/here.py; echo 2 >src/a
        git commit -qam Two",
    );
    repo
}

#[test]
fn no_setting_of_git_hides_a_change() {
    let settings = [
        "git config status.showUntrackedFiles no",
        "git config diff.renames false; git config diff.renameLimit 1; git config diff.relative true",
        "git config diff.external true; git config diff.x.textconv true; echo '* diff=x' >.git/info/attributes",
        "echo '* -diff' >../attributes; git config core.attributesFile $PWD/../attributes",
        "git config core.bigFileThreshold 1",
        "git config core.ignoreCase true",
        "git config core.fsmonitor 'printf token\\\\0 #'; git update-index --fsmonitor; git status",
        "git config core.useReplaceRefs true; git replace HEAD HEAD~",
        "git rev-parse HEAD >.git/info/grafts",
        "git config tool.bare true",
        "printf '[core]\\nbare = true\\nworktree = /\\n' >.git/more; git config include.path more",
    ];
    let tick = |setting: &str| {
        let repo = with_changes();
        repo.script(&format!("{setting}; echo edited >README; touch new readme"));
        let signals = record(&repo, &format!("{GREEN} -C src"));
        (signals, repo.json("show 1")["git"].clone())
    };
    let plain = tick("true");
    assert_starts(plain.0.clone(), &EVERYTHING);
    for setting in settings {
        assert_eq!(tick(setting), plain, "{setting}");
    }
}

#[test]
fn a_submodule_that_diffs_ignore_is_among_the_changed_files() {
    let repo = Sandbox::repository();
    repo.script(
        "git clone -q . ../sub; git -c protocol.file.allow=always submodule -q add ../sub
        git config -f .gitmodules submodule.sub.ignore all; git commit -qam Sub",
    );
    record(&repo, GREEN);
    assert_eq!(
        each(&repo.json("show 1")["git"]["files"], "path"),
        json!([".gitmodules", "sub"])
    );
}

#[test]
fn lines_are_counted_by_a_files_size_whatever_its_attributes() {
    let repo = Sandbox::repository();
    let can_pass_over_attributes =
        Ran::of(repo.program("git").args(["--attr-source=HEAD", "status"])).code == Some(0);
    if can_pass_over_attributes {
        repo.commit(".gitattributes", "huge diff\nsmall -diff\n");
    }
    record(&repo, RED);
    repo.commit("huge", &"line\n".repeat(1 << 20));
    repo.commit("small", "line\n");
    record(&repo, RED);
    let wanted = json!([{"path": "huge", "added": null, "removed": null}, {"path": "small", "added": 1, "removed": 0}]);
    assert_eq!(repo.json("show 1")["git"]["files"], wanted);
}

#[test]
fn the_worktree_is_where_git_says() {
    let repo = Sandbox::repository();
    repo.script("mkdir ../real; echo edited >../real/README; git config core.worktree ../../real");
    assert_starts(
        record(&repo, "--gate test='grep edited README'"),
        &["warning dirty-tree"],
    );
    assert_eq!(repo.json("show 1")["gates"][0]["ok"], true);

    repo.script("git config --unset core.worktree; git config core.bare yes");
    record(&repo, &format!("{GREEN} --new-run"));
    assert_eq!(repo.json("show 1")["git"]["dirty"], Value::Null);
}

#[test]
fn a_remote_in_an_included_file_is_known() {
    let repo = Sandbox::repository();
    repo.write(
        ".git/more",
        "[Remote \"origin\"]\nurl = https://example.com/team/project.git\n",
    );
    repo.git("config include.path more");
    record(&repo, GREEN);
    let origin: String = repo
        .database()
        .query_row("SELECT repository FROM runs", [], |row| row.get(0))
        .unwrap();
    assert_eq!(origin, "example.com/team/project");
}

#[test]
fn a_repository_that_git_does_not_trust_gives_no_commit_and_says_what_to_do() {
    let repo = Sandbox::repository();
    let as_a_stranger = |line: &str| {
        Ran::of(
            repo.command(line)
                .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
        )
    };
    let line = format!("record 1 {GREEN} --new-run --json");
    assert_eq!(
        as_a_stranger(&line).says("--add safe.directory").json()["commit"],
        Value::Null
    );
    repo.script("git config --global safe.directory $PWD");
    assert_eq!(
        as_a_stranger(&line).json()["commit"],
        repo.git("rev-parse HEAD")
    );
}

fn partial_clone(repo: &Sandbox, name: &str, options: &str) -> String {
    repo.script(&format!(
        "git config uploadpack.allowFilter true; git clone -q {options} file://$PWD ../{name}"
    ));
    format!("-C ../{name}")
}

#[test]
fn a_partial_clone_gives_what_a_whole_one_does() {
    let repo = with_changes();
    let whole = (record(&repo, GREEN), repo.json("show 1")["git"].clone());
    for (name, options) in [
        ("a", "--filter=blob:none"),
        ("b", "--filter=tree:0"),
        ("c", "--filter=blob:none --sparse"),
    ] {
        let clone = partial_clone(&repo, name, options);
        let signals = record(&repo, &format!("{GREEN} {clone}"));
        assert_eq!(
            (
                signals,
                repo.json(&format!("show 1 {clone}"))["git"].clone()
            ),
            whole,
            "{options}"
        );
    }
}

#[test]
fn a_partial_clone_that_cannot_fetch_keeps_its_commit_and_tree() {
    let repo = Sandbox::repository();
    repo.commit("README", "changed\n");
    let names_only = json!([{"path": "README", "added": null, "removed": null}]);
    for (name, filter, files) in [("a", "blob:none", names_only), ("b", "tree:0", Value::Null)] {
        let clone = partial_clone(&repo, name, &format!("--filter={filter}"));
        repo.git(&format!("{clone} remote set-url origin ../gone"));
        repo.loopdb(&format!("record 1 {GREEN} {clone}"))
            .exits(0)
            .says("warning: git cannot");
        let facts = &repo.json(&format!("show 1 {clone}"))["git"];
        assert_eq!(
            (&facts["files"], &facts["subject"]),
            (&files, &json!("Change README"))
        );
        assert_eq!(
            problems(&repo, &format!("1 --require-green {clone}")),
            QUIET
        );
    }
}

#[test]
fn the_debug_log_names_each_call_to_git() {
    let repo = Sandbox::repository();
    repo.write("README", "edited\n");
    Ran::of(
        repo.command(&format!("record 1 {GREEN}"))
            .env("LOOPDB_LOG", "debug"),
    )
    .says("\"status\"")
    .says("diff-tree");
}
