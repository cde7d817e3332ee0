//! Tests `loopdb why` on a branch that was merged with or rebased onto its upstream in the middle of a run.

use super::why::{NOTHING, as_release_1_0_kept_it, why};
use super::{RED, edit, iterate, on_a_branch, squash_after};
use crate::support::Sandbox;

pub(super) fn started() -> Sandbox {
    let repo = on_a_branch();
    repo.ok("start 1 --run-id a --gate test=false --budget 9");
    repo
}

/// Returns a script in which a colleague adds the file `name` on `branch`.
pub(super) fn colleague_adds(name: &str, branch: &str) -> String {
    format!(
        "git checkout -q {branch}; echo {name} >{name}; git add {name}
         git commit -qm {name} --author 'Colleague <colleague@example.com>'; git checkout -q work"
    )
}

fn record_after(repo: &Sandbox, script: &str) {
    repo.script(script);
    repo.ok(&format!("record 1 {RED}"));
}

#[test]
fn why_knows_the_squash_and_credits_nothing_that_came_in() {
    for update in ["git merge -q --no-edit main", "git rebase -q main"] {
        let repo = started();
        iterate(&repo, &edit("10", "ten"), RED);
        record_after(
            &repo,
            &format!("{}; {update}", colleague_adds("one", "main")),
        );
        let twice = ["two", "three"]
            .map(|name| format!("{}; {update}", colleague_adds(name, "main")))
            .join("; ");
        iterate(&repo, &format!("{twice}; {}", edit("20", "twenty")), RED);
        repo.loopdb("diff 1 --tick 2").prints("+one\n");
        assert_eq!(
            ["one:1", "two:1", "three:1"].map(|line| why(&repo, line)),
            [NOTHING; 3],
            "{update}"
        );
        squash_after(&repo, "echo moved >README");
        assert_eq!(why(&repo, "HEAD"), ["a/3 patch"], "{update}");
        assert_eq!(why(&repo, "one:1"), NOTHING, "{update}");
    }
}

#[test]
fn why_needs_no_name_for_upstream_once_there_is_work() {
    for update in ["git merge -q --no-edit release", "git rebase -q release"] {
        let repo = started();
        iterate(
            &repo,
            &format!("git branch -m main release; {}", edit("10", "ten")),
            RED,
        );
        record_after(
            &repo,
            &format!(
                "{}; {update}; git branch -m release later",
                colleague_adds("one", "release")
            ),
        );
        repo.git("branch -m later main");
        squash_after(&repo, "echo moved >README");
        assert_eq!(
            [why(&repo, "HEAD"), why(&repo, "one:1")],
            [&["a/2 patch"][..], &[]],
            "{update}"
        );
    }
}

#[test]
fn why_leaves_out_an_update_from_before_any_work() {
    for update in [
        "git merge -q main",
        "git rebase -q main",
        "git merge -q --no-ff --no-edit main",
    ] {
        for is_a_tick in [true, false] {
            let repo = started();
            repo.script(&format!(
                "{}; {}; {update}",
                colleague_adds("one", "main"),
                colleague_adds("two", "main")
            ));
            if is_a_tick {
                repo.ok(&format!("record 1 {RED}"));
            }
            iterate(&repo, &edit("10", "ten"), RED);
            assert_eq!(why(&repo, "one:1"), NOTHING, "{update}");
            if !is_a_tick || update.contains("--no-ff") {
                assert_eq!(why(&repo, "two:1"), NOTHING, "{update}");
            }
            squash_after(&repo, "echo moved >README");
            assert_eq!(
                why(&repo, "HEAD"),
                [format!("a/{} patch", 1 + u8::from(is_a_tick))],
                "{update}"
            );
        }
    }
}

#[test]
fn why_takes_a_resolved_conflict_for_work() {
    let repo = started();
    iterate(&repo, &edit("10", "ours"), RED);
    repo.script(&format!(
        "git checkout -q main; {}; git commit -qam Theirs; git checkout -q work",
        edit("10", "theirs")
    ));
    iterate(
        &repo,
        &format!(
            "git merge -q main || git checkout --ours numbers; {}",
            edit("ours", "both")
        ),
        RED,
    );
    assert_eq!(why(&repo, "main"), NOTHING);
    squash_after(&repo, "echo moved >README");
    assert_eq!(why(&repo, "HEAD"), ["a/2 patch"]);
}

#[test]
fn why_takes_a_side_branch_and_a_rewrite_for_work() {
    let repo = started();
    iterate(&repo, &edit("10", "ten"), RED);
    let side = "git checkout -qb side; echo side >side; git add .; git commit -qm Side; git checkout -q work";
    record_after(
        &repo,
        &format!("{side}; git merge -q --no-ff --no-edit side; git branch -qD side"),
    );
    record_after(
        &repo,
        &format!(
            "git reset -q --soft main; {}; git commit -qam Tidy",
            edit("20", "twenty")
        ),
    );
    record_after(
        &repo,
        &format!(
            "{}; git commit -qa --amend -m Reworded",
            edit("30", "thirty")
        ),
    );
    squash_after(&repo, "echo moved >README");
    assert_eq!(why(&repo, "HEAD"), ["a/4 patch"]);
}

#[test]
fn why_credits_no_tick_of_release_1_0_with_what_it_merged() {
    let repo = on_a_branch();
    iterate(&repo, &edit("10", "ten"), RED);
    record_after(
        &repo,
        &format!(
            "{}; git merge -q --no-edit main",
            colleague_adds("one", "main")
        ),
    );
    as_release_1_0_kept_it(&repo);
    assert_eq!(why(&repo, "one:1"), NOTHING);
}
