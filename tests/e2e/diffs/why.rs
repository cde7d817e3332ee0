//! Tests `loopdb why`, which finds the loop that a commit or a line came from.

use serde_json::{Value, json};

use super::{GREEN, RED, edit, iterate, on_a_branch, squash_after};
use crate::support::{Sandbox, project};

/// Runs `why`, and returns each match as `RUN/TICK HOW`, such as `a/2 patch`.
#[track_caller]
pub(super) fn why(repo: &Sandbox, line: &str) -> Vec<String> {
    let ran = repo.loopdb(&format!("why {line} --json"));
    let answer = ran.json();
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let runs = answer["runs"].as_array().unwrap();
    assert!(
        runs.iter()
            .all(|run| run["gates_saw_tree"] == (run["by"] == "commit" || run["by"] == "tree"))
    );
    ran.exits(i32::from(runs.is_empty()));
    runs.iter()
        .map(|run| {
            format!(
                "{}/{} {}",
                word(&run["run_id"]),
                run["tick"],
                word(&run["by"])
            )
        })
        .collect()
}

pub(super) const NOTHING: [&str; 0] = [];

fn two_ticks() -> Sandbox {
    let repo = on_a_branch();
    iterate(
        &repo,
        &edit("5", "wrong"),
        &format!("{RED} --run-id a --title Sums"),
    );
    iterate(
        &repo,
        &format!("{}; echo new >added", edit("wrong", "five")),
        GREEN,
    );
    repo
}

#[test]
fn the_gates_saw_a_commit_or_its_tree() {
    let repo = two_ticks();
    assert_eq!(
        [why(&repo, "HEAD~"), why(&repo, "HEAD")],
        [["a/1 commit"], ["a/2 commit"]]
    );
    assert_eq!(repo.json("why HEAD~")["runs"][0]["audit"], Value::Null);
    squash_after(&repo, "true");
    assert_eq!(why(&repo, "HEAD"), ["a/2 tree"]);
    let answer = repo.json("why main");
    assert_eq!(
        json!([answer["commit"], answer["runs"][0]["issue"]]),
        json!([repo.git("rev-parse HEAD"), "1"])
    );
    assert_eq!(answer["runs"][0]["audit"], repo.json("show 1")["audit"]);
    repo.loopdb("why HEAD")
        .prints("from issue 1 (iteration 2 of run a), and the verdict is")
        .prints("title: Sums\n")
        .prints("The gates saw exactly the files of this commit");
}

#[test]
fn a_squash_onto_a_base_that_has_moved_is_known_by_the_ledger_alone() {
    let repo = two_ticks();
    repo.ok(&format!("record 1 {GREEN} --step again"));
    squash_after(
        &repo,
        &format!(
            "{}; (seq 100 120; cat numbers) >../new; cp ../new numbers",
            edit("7", "seven")
        ),
    );
    repo.ok("prune 1 --retention 1");
    assert_eq!(why(&repo, "HEAD"), ["a/3 patch"]);
    repo.loopdb("why HEAD").prints("the gates did not see this");
    assert_eq!(why(&repo, "numbers:26"), ["a/3 patch"]);
    assert_eq!(why(&repo, "numbers:28"), NOTHING);
    repo.script("mkdir inner; git mv numbers inner/moved; git commit -qm Move");
    assert_eq!(why(&repo, "-C inner moved:26"), ["a/3 patch"]);
}

#[test]
fn rebased_and_merged_commits_are_known_by_their_patches() {
    let repo = two_ticks();
    repo.script("git checkout -q main; echo moved >README; git commit -qam Moved; git checkout -qb rebased work; git rebase -q main");
    assert_eq!(
        [why(&repo, "HEAD~"), why(&repo, "HEAD")],
        [["a/1 patch"], ["a/2 patch"]]
    );
    repo.script("git checkout -q main; git merge -q --no-edit work");
    assert_eq!(why(&repo, "HEAD"), ["a/2 patch"]);
}

#[test]
fn a_squash_of_several_runs_names_them_all() {
    for (base, by) in [("true", "tree"), ("echo moved >README", "patch")] {
        for flags in ["", "--base main"] {
            let repo = on_a_branch();
            iterate(
                &repo,
                &edit("1", "abandoned"),
                &format!("{RED} --run-id abandoned {flags}"),
            );
            repo.git("reset -q --hard main");
            for (label, line) in [
                ("a", "5"),
                ("a", "15"),
                ("b", "25"),
                ("c", "35"),
                ("c", "36"),
            ] {
                iterate(
                    &repo,
                    &edit(line, label),
                    &format!("{RED} --run-id {label} {flags}"),
                );
            }
            assert_eq!(why(&repo, "HEAD"), ["c/6 commit"]);
            squash_after(&repo, base);
            assert_eq!(
                why(&repo, "HEAD"),
                [&format!("c/6 {by}"), "b/4 patch", "a/3 patch"],
                "{flags}"
            );
        }
    }
}

#[test]
fn a_first_tick_from_before_any_work_is_no_part_of_the_squash() {
    let repo = on_a_branch();
    repo.ok(&format!("record 1 {RED} --run-id a"));
    iterate(&repo, &edit("5", "five"), RED);
    iterate(&repo, &edit("25", "more"), GREEN);
    squash_after(&repo, "echo moved >README");
    assert_eq!(why(&repo, "HEAD"), ["a/3 patch"]);
}

#[test]
fn a_branch_with_work_from_before_the_run_is_known_while_git_has_it() {
    let repo = on_a_branch();
    repo.commit("earlier", "by hand\n");
    iterate(&repo, &edit("5", "five"), &format!("{RED} --run-id a"));
    repo.script(
        "git checkout -q main; echo once >README; git commit -qam Once; git checkout -q work; git rebase -q main",
    );
    iterate(&repo, &edit("25", "more"), GREEN);
    repo.script("git checkout -q main; echo twice >README; git commit -qam Twice; git merge -q --squash work; git commit -qm All");
    assert_eq!(why(&repo, "HEAD"), ["a/2 patch"]);
    assert_eq!(why(&repo, "HEAD~"), NOTHING);
}

#[test]
fn a_trailer_names_the_run_whatever_became_of_the_change() {
    let repo = on_a_branch();
    repo.write("../task.md", "Mend it\n");
    repo.ok(
        "run 1 --run-id a --brief ../task.md --agent 'echo $LOOPDB_ITERATION >n' --gate test='grep 2 n' --auto-commit",
    );
    assert_eq!(why(&repo, "main"), NOTHING, "the run began there");
    repo.script("git checkout -q --detach work~; echo more >>n; git commit -qa --amend --no-edit");
    assert_eq!(why(&repo, "HEAD"), ["a/1 trailer"]);
    repo.script(
        "git checkout -q main; git merge -q --squash work; echo more >>n; git commit -qa --no-edit",
    );
    assert_eq!(why(&repo, "HEAD"), ["a/2 trailer"]);
    repo.script("git commit -q --allow-empty -C HEAD");
    assert_eq!(why(&repo, "HEAD"), NOTHING);
    repo.script("echo other >n; git commit -qam 'Other\n\nLoop-Run: 0123'");
    repo.loopdb("why HEAD")
        .exits(1)
        .says("names run 0123")
        .prints("No run");
}

#[test]
fn an_empty_or_unrelated_commit_matches_nothing() {
    let repo = on_a_branch();
    repo.script("cp numbers twin; git add .; git commit -qm Twin");
    iterate(
        &repo,
        "printf 'a\\nb\\n' >>numbers",
        &format!("{RED} --run-id a"),
    );
    repo.ok(&format!("record 1 {GREEN}"));
    repo.git("commit -q --allow-empty -m Empty");
    assert_eq!(why(&repo, "HEAD"), NOTHING);
    for other in [
        "printf 'a\\nb\\n' >>twin",
        "printf 'b\\na\\n' >>numbers",
        "printf 'a\\nb\\n' | tee -a numbers >>README",
    ] {
        repo.script(&format!(
            "git checkout -q --detach work~2; {other}; git commit -qam Other"
        ));
        assert_eq!(why(&repo, "HEAD"), NOTHING, "{other}");
    }
}

#[test]
fn it_does_not_vouch_for_a_tree_beside_which_the_gates_ran() {
    let repo = on_a_branch();
    repo.commit("numbers", "broken\n");
    repo.write("numbers", "mended, but not committed\n");
    repo.ok(&format!("record 1 {GREEN} --run-id dirty"));
    assert_eq!(why(&repo, "HEAD"), ["dirty/1 patch"]);
    assert_eq!(
        repo.loopdb("why numbers:1 --json").exits(1).json(),
        json!({"commit": null, "runs": []})
    );
    repo.git("commit -qam Mended");
    repo.ok("record 1 --gate test=true --run-id elsewhere --commit HEAD~");
    assert_eq!(why(&repo, "HEAD~"), ["elsewhere/2 patch", "dirty/1 patch"]);
}

#[test]
fn a_commit_that_was_only_reported_is_found() {
    let repo = on_a_branch();
    repo.ok(&format!(
        "record 1 {GREEN} --run-id a --no-git --commit {}",
        repo.git("rev-parse --short=9 HEAD")
    ));
    assert_eq!(why(&repo, "HEAD"), ["a/1 commit"]);
    repo.loopdb("why HEAD").prints("as was reported");
    assert_eq!(why(&repo, "HEAD~"), NOTHING);
}

/// Rewrites the store in the format of release 1.0, which has the same ticks but kept no patches.
pub(super) fn as_release_1_0_kept_it(repo: &Sandbox) {
    let (old, new) = (repo.path("../old.db"), repo.store().join("ledger.db"));
    std::fs::copy(
        project("tests/fixtures/releases/1.0.0/store/ledger.db"),
        &old,
    )
    .unwrap();
    let database = rusqlite::Connection::open(&old).unwrap();
    database
        .execute("ATTACH ?1 AS new", [new.to_str()])
        .unwrap();
    database.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
    for table in
        "issues runs ticks git_facts changed_files gates signals files usage test_marks".split(' ')
    {
        let names = format!("SELECT group_concat(name) FROM pragma_table_info('{table}', 'main')");
        let columns: String = database.query_row(&names, [], |row| row.get(0)).unwrap();
        let copy = format!(
            "DELETE FROM main.{table}; INSERT INTO main.{table} SELECT {columns} FROM new.{table}"
        );
        database.execute_batch(&copy).unwrap();
    }
    drop(database);
    std::fs::remove_dir_all(repo.store()).unwrap();
    std::fs::create_dir(repo.store()).unwrap();
    std::fs::rename(old, new).unwrap();
}

#[test]
fn ticks_of_release_1_0_go_as_far_as_git_still_has_their_commits() {
    let repo = two_ticks();
    let diffs = || ["diff 1", "diff 1 --tick 1", "diff 1 --tick 2"].map(|line| repo.ok(line));
    let kept = diffs();
    as_release_1_0_kept_it(&repo);
    assert_eq!(diffs(), kept);
    assert_eq!(why(&repo, "HEAD"), ["a/2 commit"]);
    repo.script(
        "git branch same $(git commit-tree -m Same -p main work^{tree}); git checkout -q main; echo moved >README
         git commit -qam Moved; git checkout -qb picked; git cherry-pick work~
         git checkout -q main; git merge -q --squash work; git commit -qm Squashed",
    );
    assert_eq!(
        [why(&repo, "picked"), why(&repo, "main")],
        [["a/1 patch"], ["a/2 patch"]]
    );
    repo.script("git branch -qD work; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(why(&repo, "same"), ["a/2 tree"]);
    assert_eq!(why(&repo, "main"), NOTHING);
    repo.loopdb("diff 1 --tick 2")
        .exits(2)
        .says("was never kept");
}

#[test]
fn a_shallow_clone_blames_no_run_for_a_file_that_it_did_not_touch() {
    let repo = two_ticks();
    repo.script("git clone -q --depth 1 file://$PWD ../shallow; \"$LOOPDB\" dump | \"$LOOPDB\" -C ../shallow import -");
    repo.loopdb("-C ../shallow why added:1")
        .exits(0)
        .says("the line may be older");
    assert_eq!(why(&repo, "-C ../shallow README:1"), NOTHING);
}

#[test]
fn bad_input_is_told_from_no_match() {
    let repo = Sandbox::repository();
    repo.loopdb("why HEAD").exits(1).prints("loopdb fetch");
    repo.loopdb("why nowhere")
        .exits(2)
        .says("no commit nowhere");
    repo.loopdb("why -- --all").exits(2).says("no commit --all");
    for line in ["README:0", "README:9", "absent:1"] {
        repo.loopdb(&format!("why {line}"))
            .exits(2)
            .says(line)
            .says("counting from 1");
    }
    Sandbox::new()
        .loopdb("why HEAD")
        .exits(2)
        .says("needs the git repository");
}
