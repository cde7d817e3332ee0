//! Tests `loopdb why` on iterations that made several commits.

use super::updated_branches::{colleague_adds, started};
use super::why::{NOTHING, why};
use super::{RED, edit, iterate};

fn commit_line_20() -> String {
    format!(
        "{}; git commit -qam Twenty; git tag inner",
        edit("20", "twenty")
    )
}

#[test]
fn why_finds_an_earlier_commit_of_an_iteration_while_git_has_it() {
    let repo = started();
    iterate(&repo, &edit("10", "ten"), RED);
    iterate(
        &repo,
        &format!("{}; {}", commit_line_20(), edit("25", "more")),
        RED,
    );
    iterate(
        &repo,
        &format!(
            "{}; git commit -qam Later; {}",
            edit("30", "later"),
            edit("35", "last")
        ),
        RED,
    );
    assert_eq!(
        [why(&repo, "numbers:20"), why(&repo, "numbers:30")],
        [["a/2 patch"], ["a/3 patch"]]
    );
    repo.script(&colleague_adds("one", "main"));
    repo.script("git checkout -qb rebased; git rebase -q main");
    assert_eq!(why(&repo, "numbers:20"), ["a/2 patch"]);
    repo.script("git checkout -q main; git merge -q --no-edit work; git branch -qD work");
    assert_eq!(
        [why(&repo, "numbers:20"), why(&repo, "one:1")],
        [&["a/2 patch"][..], &[]]
    );
    repo.script(
        "git reset -q --hard HEAD~; git tag -d inner; git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    assert_eq!(why(&repo, "rebased~3"), NOTHING);
}

#[test]
fn why_tells_an_earlier_commit_from_one_that_came_in_with_it() {
    for update in ["git merge -q --no-edit main", "git rebase -q main"] {
        for has_work in [true, false] {
            let repo = started();
            if has_work {
                iterate(&repo, &edit("10", "ten"), RED);
            }
            let theirs = [colleague_adds("one", "main"), colleague_adds("two", "main")].join("; ");
            iterate(
                &repo,
                &format!(
                    "{theirs}; {update}; {}; {}",
                    commit_line_20(),
                    edit("25", "more")
                ),
                RED,
            );
            for afterwards in [
                "true",
                "git checkout -q main; git merge -q --no-ff --no-edit work; git branch -qD work",
            ] {
                repo.script(afterwards);
                assert_eq!(
                    why(&repo, "inner"),
                    [format!("a/{} patch", 1 + u8::from(has_work))],
                    "{update}"
                );
                assert_eq!(
                    [why(&repo, "one:1"), why(&repo, "two:1")],
                    [NOTHING; 2],
                    "{update}"
                );
            }
        }
    }
}
