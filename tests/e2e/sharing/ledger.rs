//! Tests that `push` and `fetch` carry the ledger from one clone to another, and change nothing else.

use serde_json::json;

use super::team::{
    FETCH, PUSH, Team, column, digests, green, ledger_ref, quietly, red, run_path, uid,
};
use crate::support::{Ran, project};

#[test]
fn runs_arrive_whole_and_a_second_call_changes_nothing() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    for issue in ["42", "PROJ-7"] {
        red(&first, issue);
        green(&first, issue);
    }
    red(&first, "42 --new-run");
    Ran::of(
        first
            .command("import")
            .arg(project("tests/fixtures/keel/run-ledger.jsonl")),
    )
    .exits(0);
    assert_eq!(quietly(&first, PUSH, "pushed duplicates"), json!([4, 0]));
    let refs = team.remote.git("for-each-ref");
    assert_eq!(quietly(&first, PUSH, "pushed duplicates"), json!([0, 4]));
    assert_eq!(
        quietly(&second, FETCH, "imported duplicates skipped diverged"),
        json!([4, 0, 0, 0])
    );
    assert_eq!(
        quietly(&second, FETCH, "imported duplicates"),
        json!([0, 4])
    );
    assert_eq!(quietly(&second, PUSH, "pushed duplicates"), json!([0, 4]));
    assert_eq!(team.remote.git("for-each-ref"), refs);
    assert_eq!(digests(&second), digests(&first));
    let numbers = "SELECT issue || ' ' || tick || ' ' || digest FROM v_ticks WHERE origin <> 'imported' ORDER BY 1";
    assert_eq!(column(&second, numbers), column(&first, numbers));
    second.ok("verify");
}

#[test]
fn a_file_lies_where_the_format_says_and_is_an_archive() {
    let team = Team::new();
    let clone = team.member();
    red(&clone, "PROJ-7");
    clone.ok(PUSH);
    green(&clone, "PROJ-7");
    clone
        .loopdb(PUSH)
        .exits(0)
        .prints("Pushed 1 run to origin; 0 already there.");
    let file = |serial| {
        format!(
            "{}:{}",
            ledger_ref("proj-7"),
            run_path("proj-7", &uid(&clone, "PROJ-7"), serial)
        )
    };
    assert_eq!(team.files(), [file(1), file(2)]);
    let other = team.member();
    other
        .loopdb_with_stdin("import -", team.read(&file(2)))
        .exits(0);
    assert_eq!(digests(&other), digests(&clone));
    assert_eq!(
        quietly(&team.member(), FETCH, "imported duplicates"),
        json!([1, 0])
    );
}

#[test]
fn a_fetched_run_is_carried_on_within_its_budget() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    first.ok("record 1 --max-iterations 3 --gate-result test=fail");
    first.ok(PUSH);
    second.ok("fetch 1 --remote origin");
    assert_eq!(
        second.json("record 1 --gate-result test=fail")["decision"]["iteration"],
        2
    );
    second.ok(PUSH);
    assert_eq!(quietly(&first, PUSH, "pushed duplicates"), json!([0, 1]));
    assert_eq!(quietly(&first, FETCH, "imported"), json!([1]));
    let last = first
        .loopdb("record 1 --gate-result test=fail --json")
        .exits(1)
        .json();
    assert_eq!(last["decision"]["status"], "budget-exhausted");
    first.ok("verify");
}

#[test]
fn a_loop_in_a_shallow_clone_outlives_its_branch() {
    let team = Team::new();
    let runner = team.clone_with("--depth 1");
    runner.git("checkout -q -b issue-42");
    for (content, gate) in [("1\n", "false"), ("2\n", "true")] {
        runner.commit("answer", content);
        runner.ok(&format!("record 42 --max-iterations 3 --gate test={gate}"));
    }
    let (boundary, head) = (runner.read(".git/shallow"), runner.git("rev-parse HEAD"));
    runner.git("push -q origin issue-42");
    runner.ok("push --remote origin --evidence");
    assert_eq!(runner.read(".git/shallow"), boundary);
    team.remote.script(
        "git update-ref refs/heads/main $(git commit-tree -m Squash -p main issue-42^{tree})
         git update-ref -d refs/heads/issue-42; git gc -q --prune=now",
    );
    assert!(!team.everything().contains(&format!("{head} commit")));
    for flags in ["", "--depth 1"] {
        let reviewer = team.clone_with(flags);
        reviewer.ok("fetch 42 --remote origin --evidence");
        for line in [
            "closure 42",
            "diff 42",
            "diff 42 --tick 1",
            "diff 42 --tick 2 --json",
            "diff 42 --stat",
        ] {
            assert_eq!(reviewer.ok(line), runner.ok(line), "{line}");
        }
        let mut runs = runner.json("why answer:1")["runs"].take();
        runs[0]["by"] = "tree".into();
        assert_eq!(
            [
                &reviewer.json("why HEAD")["runs"],
                &reviewer.json("why answer:1")["runs"]
            ],
            [&runs; 2]
        );
        assert_eq!(reviewer.path(".git/shallow").exists(), !flags.is_empty());
        reviewer.ok("verify");
    }
}

#[test]
fn the_ledger_alone_ties_a_squash_to_its_loop_and_holds_no_source() {
    let team = Team::new();
    let runner = team.member();
    runner.git("checkout -q -b issue-42");
    for (content, gate) in [("first draft\n", "false"), ("second draft\n", "true")] {
        runner.commit("answer", content);
        runner.ok(&format!("record 42 --gate test={gate}"));
    }
    runner.ok("push --remote origin");
    assert!(team.everything().contains("run_change") && !team.everything().contains("draft"));
    runner.git("checkout -q main");
    runner.commit("other", "the base moves\n");
    runner.script("git merge -q --squash issue-42; git commit -qm Squash; git push -q origin main");
    let reviewer = team.member();
    reviewer.ok("fetch --remote origin");
    assert_eq!(reviewer.json("why answer:1"), runner.json("why HEAD"));
    assert_eq!(reviewer.json("why HEAD")["runs"][0]["by"], "patch");
    reviewer.loopdb("diff 42").exits(2).says("--evidence");
}

#[test]
fn the_users_repository_is_left_as_it_was_and_none_of_its_hooks_runs() {
    let team = Team::new();
    let clone = team.member();
    green(&clone, "1");
    for hook in ["pre-push", "reference-transaction", "pre-auto-gc"] {
        for folder in [".git/hooks", "../hooks"] {
            clone.write_program(
                &format!("{folder}/{hook}"),
                "touch \"$HOME/hook-ran\"; exit 1",
            );
        }
    }
    team.remote.git("config core.hooksPath hooks");
    clone.git("-c core.hooksPath=none tag -a -m One v1");
    clone.git("config --global core.hooksPath ~/hooks");
    clone.git("config --global push.followTags true");
    clone.git("config remote.origin.mirror true");
    let state = "find . -path ./.git/loopdb -prune -o -type f -print | sort | xargs cksum";
    let (before, branches) = (
        clone.script(state),
        team.remote.git("for-each-ref refs/heads refs/tags"),
    );
    clone.ok("push --remote origin --evidence");
    clone.ok("fetch --remote origin --evidence");
    assert_eq!(clone.script(state), before);
    assert_eq!(
        team.remote.git("for-each-ref refs/heads refs/tags"),
        branches
    );
    assert!(!clone.path("../hook-ran").exists());
    assert_eq!(
        team.remote
            .git(&format!("rev-list --count {}", ledger_ref("1"))),
        "1",
        "no code commit is a parent"
    );
}

#[test]
fn naming_an_issue_moves_only_its_runs_and_downloads_only_its_shard() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    let neighbour = (2..)
        .map(|issue: u32| issue.to_string())
        .find(|issue| ledger_ref(issue) == ledger_ref("1"))
        .unwrap();
    for issue in ["1", "2", &neighbour] {
        green(&first, issue);
    }
    assert_eq!(
        quietly(&first, "push 2 --remote origin", "pushed"),
        json!([1])
    );
    assert_eq!(team.files().len(), 1);
    first.ok(PUSH);
    assert_eq!(
        quietly(&second, "fetch '#1' --remote origin", "imported"),
        json!([1])
    );
    let cached = second.script(
        "git --git-dir .git/loopdb/remote-*.git cat-file --batch-all-objects --batch-check",
    );
    assert_eq!(cached.matches(" blob ").count(), 2);
    assert_eq!(
        quietly(&second, "fetch 99 --remote origin", "imported duplicates"),
        json!([0, 0])
    );
    assert_eq!(
        quietly(&second, FETCH, "imported duplicates"),
        json!([2, 1])
    );
}

#[test]
fn a_file_that_was_merged_is_not_read_again() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    green(&first, "1");
    first.ok(PUSH);
    second.ok(FETCH);
    let blob = team.remote.git(&format!("rev-parse {}", team.files()[0]));
    green(&first, "1 --new-run");
    first.ok(PUSH);
    // git does not fetch the files of a commit that it already has, so this blob is missed only if loopdb reads it
    // again.
    second.script(&format!(
        "rm .git/loopdb/remote-*.git/objects/{}/{}",
        &blob[..2],
        &blob[2..]
    ));
    team.remote.git("config pack.window 0");
    assert_eq!(
        quietly(&second, FETCH, "imported duplicates"),
        json!([1, 1])
    );
    second.script("rm -rf .git/loopdb/remote-*.git");
    assert_eq!(
        quietly(&second, FETCH, "imported duplicates"),
        json!([0, 2])
    );
}

#[test]
fn a_dry_run_sends_nothing() {
    let team = Team::new();
    let clone = team.member();
    green(&clone, "1");
    assert_eq!(
        quietly(
            &clone,
            "push --remote origin --evidence --dry-run",
            "pushed dry_run"
        ),
        json!([1, true])
    );
    assert_eq!(team.files(), [""; 0]);
    assert_eq!(quietly(&clone, PUSH, "pushed"), json!([1]));
}

#[test]
fn a_forgotten_run_stays_so_until_its_issue_is_named() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    red(&first, "1");
    first.ok(PUSH);
    second.ok(FETCH);
    second.ok("prune 1 --forget");
    green(&first, "1");
    green(&first, "1 --new-run");
    first.ok(PUSH);
    assert_eq!(
        quietly(&second, FETCH, "imported duplicates"),
        json!([1, 0])
    );
    second.ok("verify");
    assert_eq!(
        quietly(&second, "fetch 1 --remote origin", "imported duplicates"),
        json!([1, 1])
    );
    assert_eq!(digests(&second), digests(&first));
    second.ok("verify");
}

#[test]
fn what_one_store_forgot_is_not_forgotten_in_another() {
    let team = Team::new();
    let (first, second, third) = (team.member(), team.member(), team.member());
    first
        .loopdb_at(
            "2026-01-01T00:00:00Z",
            "record 1 --run-id private-label --gate-result test=pass",
        )
        .exits(0);
    second
        .loopdb_with_stdin("import -", first.ok("dump"))
        .exits(0);
    first
        .loopdb_at(
            "2026-06-01T00:00:00Z",
            "record 1 --new-run --gate-result test=pass",
        )
        .exits(0);
    first
        .loopdb_at("2026-06-02T00:00:00Z", "prune --forget --older-than 30d")
        .exits(0);
    first.ok(PUSH);
    assert!(!team.everything().contains("private-label"));
    third.ok(FETCH);
    third.ok("verify");
    second.ok(PUSH);
    assert_eq!(quietly(&third, FETCH, "imported duplicates"), json!([1, 1]));
}

#[test]
fn a_run_from_one_remote_goes_to_another_only_if_its_issue_is_named() {
    let (private, public) = (Team::new(), Team::new());
    let (author, relay) = (private.member(), private.member());
    green(&author, "1");
    author.ok(PUSH);
    relay.git(&format!("remote add public {}", public.url()));
    relay.ok(FETCH);
    green(&relay, "1 --new-run");
    assert_eq!(
        quietly(&relay, "push --remote public --evidence", "pushed withheld"),
        json!([1, 1])
    );
    let reader = public.member();
    assert_eq!(quietly(&reader, FETCH, "imported"), json!([1]));
    reader.ok("verify");
    assert_eq!(
        quietly(&relay, "push 1 --remote public", "pushed withheld"),
        json!([1, 0])
    );
}

#[test]
fn what_a_second_remote_added_to_a_run_does_not_go_to_the_first_unless_its_issue_is_named() {
    let (private, public) = (Team::new(), Team::new());
    let (author, relay) = (private.member(), private.member());
    for clone in [&author, &relay] {
        clone.git(&format!("remote add public {}", public.url()));
    }
    author.ok("record 1 --max-iterations 5 --gate 'test=echo hidden-$((6*7)); false'");
    red(&author, "2");
    author.ok("push --remote public");
    relay.ok("fetch --remote public");
    red(&author, "2 --title private-title");
    author.ok("push 1 --remote origin --evidence");
    author.ok("push 2 --remote origin");
    relay.ok("fetch --remote origin --evidence");
    assert_eq!(
        quietly(
            &relay,
            "push --remote public --evidence",
            "pushed evidence withheld skipped"
        ),
        json!([0, 0, 2, 0])
    );
    assert!(
        !public.everything().contains("hidden-42")
            && !public.everything().contains("private-title")
    );
    assert_eq!(
        quietly(
            &relay,
            "push 1 --remote public --evidence",
            "evidence withheld"
        ),
        json!([1, 0])
    );
    assert_eq!(
        quietly(&relay, "push 2 --remote public", "pushed withheld"),
        json!([1, 0])
    );
}

#[test]
fn a_push_looks_only_at_what_has_changed_and_misses_none_of_it() {
    let team = Team::new();
    let clone = team.member();
    let pushes = |runs: u32| {
        assert_eq!(quietly(&clone, PUSH, "pushed"), json!([runs]));
        let marks_are_at_the_end =
            "SELECT last_run = (SELECT max(id) FROM runs) AND last_tick = (SELECT max(id) FROM ticks)
                                    FROM push_marks";
        assert_eq!(column(&clone, marks_are_at_the_end), [1]);
    };
    ["1", "2", "3"].iter().for_each(|issue| red(&clone, issue));
    pushes(3);
    red(&clone, "1");
    pushes(1);
    // The runs that follow get the row ids that these two runs had.
    clone.ok("prune 1 --forget");
    clone.ok("prune 3 --forget");
    red(&clone, "2");
    clone.ok("start 4 --max-iterations 2 --gate test=false");
    pushes(2);
    clone.ok("start 4 --max-iterations 3 --gate test=false");
    pushes(1);
    // A run that the remote refuses must go with the next push, even though the remote took a later run.
    red(&clone, "2");
    red(&clone, "5");
    team.remote
        .write_program("hooks/update", &format!("[ $1 != {} ]", ledger_ref("2")));
    clone.loopdb(PUSH).exits(4);
    team.remote.script("rm hooks/update");
    pushes(1);
    let reader = team.member();
    reader.ok(FETCH);
    assert!(
        digests(&clone)
            .iter()
            .all(|digest| digests(&reader).contains(digest))
    );
}

#[test]
fn a_push_looks_once_at_a_shard_that_others_have_added_to() {
    let team = Team::new();
    let (clone, other) = (team.member(), team.member());
    for member in [&clone, &other] {
        green(member, "1");
        member.ok(PUSH);
    }
    team.put(&format!("{}:README", ledger_ref("1")), "hello");
    clone.loopdb(PUSH).exits(0).says("README");
    assert_eq!(quietly(&clone, PUSH, "pushed duplicates"), json!([0, 1]));
    assert_eq!(clone.json(FETCH)["imported"], 1);
}

/// This release must tolerate the additions that `docs/reference/remote-format.md` allows later releases to make.
#[test]
fn the_layout_has_room_for_additions() {
    let team = Team::new();
    let (author, reader) = (team.member(), team.member());
    for _ in 0..2 {
        author.ok("record 1 --max-iterations 5 --gate 'test=echo no; false'");
        author.ok("push --remote origin --evidence");
    }
    reader.ok(FETCH);
    let files = team.files();
    let first_copy = files
        .iter()
        .find(|file| file.ends_with("-1.jsonl"))
        .unwrap();
    assert!(
        team.read(first_copy)
            .starts_with("{\"schema_version\":\"loopdb.archive.v3\"")
    );
    team.remove(first_copy);
    team.put(
        &files[0].replace("file0.000", "later.000"),
        "another series",
    );
    team.put("refs/loopdb/v1/later/00:file", "another kind");
    team.put("refs/loopdb/v2/ledger/00:file", "another layout");
    for clone in [&reader, &team.member()] {
        quietly(clone, "fetch --remote origin --evidence", "evidence");
        assert_eq!(clone.ok("dump"), author.ok("dump"));
        assert_eq!(quietly(clone, PUSH, "pushed"), json!([0]));
    }
}
