//! Tests `loopdb diff`, and the diffs in the HTML report.

use serde_json::json;

use super::{GREEN, RED, edit, iterate, on_a_branch, squash_after};
use crate::support::{Sandbox, each};

/// Makes a repository with a run of two ticks. The second takes back a part of the first.
fn two_ticks() -> Sandbox {
    let repo = on_a_branch();
    iterate(
        &repo,
        &format!("{}; {}", edit("5", "five"), edit("30", "wrong")),
        RED,
    );
    iterate(
        &repo,
        &format!(
            "{}; {}; echo new >added",
            edit("wrong", "30"),
            edit("9", "nine")
        ),
        GREEN,
    );
    repo
}

#[test]
fn a_run_and_its_ticks_outlive_a_squash() {
    let repo = two_ticks();
    let of_git = |range: &str| {
        repo.script(&format!(
            "git diff --full-index {range} | sed 's/ @@ .*/ @@/'"
        )) + "\n"
    };
    let (whole, second) = (of_git("main work"), of_git("work~ work"));
    squash_after(&repo, "echo moved >README");
    assert_eq!(repo.ok("diff 1"), whole);
    assert_eq!(repo.ok("diff 1 --tick 2"), second);
    assert_eq!(
        repo.ok("diff 1 --stat"),
        "+1 -0  added     added\n+2 -2  modified  numbers\n2 files, +3 -2\n"
    );
    let answer = repo.json("diff 1");
    assert_eq!(
        json!([
            answer["patch"],
            answer["read_from"],
            answer["tick"],
            answer["cut"]
        ]),
        json!([whole, "store", null, false])
    );
    assert_eq!(answer["base"], repo.git("rev-parse HEAD~2"));
}

#[test]
fn once_pruned_it_asks_git_and_then_says_so() {
    let repo = two_ticks();
    iterate(
        &repo,
        &format!("echo token=ghp_{} >settings", "aB3dE5fG7hJ9".repeat(3)),
        &format!("{GREEN} --step late"),
    );
    repo.ok(&format!("record 1 {GREEN} --step again"));
    let lines = [
        "diff 1",
        "diff 1 --tick 1",
        "diff 1 --tick 3",
        "diff 1 --stat",
    ];
    let kept = lines.map(|line| repo.ok(line));
    repo.loopdb(lines[2])
        .prints("+token=[REDACTED:")
        .says("were redacted");
    repo.ok("prune 1 --retention 1");
    assert_eq!(lines.map(|line| repo.ok(line)), kept);
    assert_eq!(repo.json("diff 1")["read_from"], "git");

    squash_after(&repo, "true");
    repo.loopdb("diff 1")
        .exits(2)
        .says("no patch for ticks 1 to 3 (pruned")
        .says("fetch");
    repo.loopdb("diff 1 --tick 1")
        .exits(2)
        .says("the patch of tick 1 was pruned");
    repo.loopdb("diff 1 --tick 1 --stat")
        .exits(0)
        .prints("1 file, +2 -2");
    assert_eq!(
        repo.loopdb("diff 1 --tick 4")
            .exits(0)
            .says("nothing changed")
            .stdout,
        ""
    );
}

#[test]
fn a_run_longer_than_the_window_names_the_ticks_that_a_clone_lacks() {
    let repo = on_a_branch();
    for tick in 1..=22 {
        iterate(
            &repo,
            &format!("echo {tick} >>log"),
            &format!("{RED} --step more"),
        );
    }
    repo.script(
        "git init -q --bare -b main ../remote.git; git remote add origin ../remote.git; git push -q origin main
         git clone -q ../remote.git ../clone",
    );
    repo.ok("push --remote origin --evidence");
    repo.ok("-C ../clone fetch --remote origin --evidence");
    repo.loopdb("-C ../clone diff 1")
        .exits(2)
        .says("no patch for ticks 1 to 2 ")
        .says("`loopdb diff 1 --tick N` shows");
    repo.loopdb("-C ../clone diff 1 --tick 3")
        .exits(0)
        .prints("+3\n");
}

#[test]
fn a_run_is_shown_from_the_start_that_it_has_taken_over() {
    let repo = on_a_branch();
    repo.ok("start 1 --run-id first --gate test=false");
    iterate(&repo, &edit("5", "five"), "--gate test=false");
    iterate(
        &repo,
        &edit("9", "nine"),
        "--run-id second --gate test=false",
    );
    squash_after(&repo, "true");
    repo.loopdb("diff 1")
        .exits(0)
        .prints("+five\n")
        .prints("+nine\n");
    assert!(
        !repo
            .loopdb("diff 1 --run-id first")
            .exits(0)
            .prints("+five\n")
            .stdout
            .contains("nine")
    );
    repo.loopdb("diff 1 --run-id first --tick 2")
        .exits(2)
        .says("no tick 2 in run first");
}

#[test]
fn work_from_before_the_first_tick_comes_from_git_or_is_said_to_be_missing() {
    let repo = on_a_branch();
    repo.commit("earlier", "by hand\n");
    repo.ok("start 1 --base main --gate test=false");
    iterate(&repo, &edit("5", "five"), "--gate test=false");
    assert_eq!(
        each(&repo.json("diff 1")["files"], "path"),
        json!(["earlier", "numbers"])
    );
    squash_after(&repo, "true");
    assert_eq!(
        each(
            &repo.loopdb("diff 1 --json").says("first tick").json()["files"],
            "path"
        ),
        json!(["numbers"])
    );
}

#[test]
fn what_has_no_diff_says_why() {
    let repo = Sandbox::repository();
    repo.ok(&format!("record 1 {RED} --no-git"));
    repo.loopdb("diff 1").exits(2).says("no commit yet");
    repo.loopdb("diff 1 --tick 1").exits(2).says("--no-git");
    repo.loopdb("diff 1 --tick 2").exits(2).says("no tick 2");
    repo.loopdb("diff 2").exits(2).says("no issue 2");
    repo.ok(&format!("record 1 {RED}"));
    repo.loopdb("diff 1")
        .exits(0)
        .prints("new file mode 100644\n")
        .prints("+start\n");
}

#[test]
fn for_a_person_its_text_stays_text() {
    let repo = on_a_branch();
    iterate(
        &repo,
        r#"printf '\033]0;title\007<b>\351\r\n' >"$(printf 'a\033[2Jb')""#,
        RED,
    );
    let plain = |line| {
        repo.ok(line)
            .replace("\x1b[0m", "")
            .replace("\x1b[1m", "")
            .replace("\x1b[2m", "")
            .replace("\x1b[32m", "")
    };
    let shown = plain("diff 1 --color always");
    assert!(
        shown.ends_with("+\u{fffd}]0;title\u{fffd}<b>\u{fffd}␍\n") && !shown.contains('\x1b'),
        "{shown:?}"
    );
    assert!(
        !repo.ok("diff 1 --stat").contains('\x1b') && !repo.ok("diff 1 --json").contains('\x1b')
    );
    let page = repo.ok("report 1 --out -");
    assert!(
        page.contains("title\u{fffd}&#60;b&#62;") && !page.contains('\x1b'),
        "{page}"
    );
}

#[test]
fn the_report_unfolds_each_diff_and_stays_small() {
    let repo = two_ticks();
    repo.loopdb("report 1 --out -")
        .prints("<span class=\"bad\">-5\n</span><span class=\"good\">+five\n</span>");
    for tick in 0..6 {
        iterate(
            &repo,
            &format!("yes '<<<&' | head -n 12000 >file{tick}"),
            &format!("{RED} --step more"),
        );
    }
    repo.ok("prune 1 --retention 7");
    let page = repo
        .loopdb("report 1 --out -")
        .prints("Its patch was pruned")
        .prints("+nine\n");
    let page = page
        .prints("Cut to fit. See all: loopdb diff 1 --tick 8")
        .stdout;
    assert!(page.len() < 1_000_000 && page.matches("<b>diff</b>").count() == 8);
}
