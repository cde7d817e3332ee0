//! Tests what happens when a run or its evidence is gone from a remote, and the documented ways to remove them.

use serde_json::json;

use super::team::{FETCH, PUSH, Team, column, digests, green, ledger_ref, members, quietly, red};
use crate::exchange::handmade::{HandmadeRun, archive};
use crate::support::Ran;

/// Returns the first shell block after `heading` in `docs/reference/sharing.md`.
fn script_under(heading: &str) -> String {
    let page =
        std::fs::read_to_string(crate::support::project("docs/reference/sharing.md")).unwrap();
    page.split(heading)
        .nth(1)
        .unwrap()
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh")
        .unwrap()
        .to_owned()
}

#[test]
fn a_withdrawn_run_is_sent_again_only_with_restore() {
    let withdrawals: [fn(&Team); 3] = [
        |team| {
            drop(
                team.remote
                    .git(&format!("update-ref -d {}", ledger_ref("1"))),
            )
        },
        |team| team.remove(&team.files()[0]),
        |team| team.put(&team.files()[0], "withdrawn"),
    ];
    for withdraw in withdrawals {
        let team = Team::new();
        let (author, reader) = (team.member(), team.member());
        red(&author, "1");
        author.ok(PUSH);
        reader.ok(FETCH);
        withdraw(&team);
        let files = team.files();
        reader.loopdb(FETCH).exits(0).says("and has lost it");
        // A longer copy would publish the withdrawn ticks too.
        green(&author, "1");
        for (clone, line) in [
            (&author, "push"),
            (&author, "push 1 --evidence"),
            (&reader, "push"),
        ] {
            let ran = clone
                .loopdb(&format!("{line} --remote origin --json"))
                .exits(0)
                .says("push --restore");
            assert_eq!(
                members(&ran, "pushed duplicates skipped evidence"),
                json!([0, 0, 1, 0])
            );
        }
        assert_eq!(team.files(), files);
        assert_eq!(author.json("push --remote origin --restore")["pushed"], 1);
        assert!(!author.loopdb(PUSH).exits(0).stderr.contains("lost"));
        assert!(!reader.loopdb(FETCH).exits(0).stderr.contains("lost"));
        assert_eq!(digests(&reader), digests(&author));
    }
}

#[test]
fn a_shard_that_was_rewound_takes_new_runs_and_not_the_lost_one() {
    let team = Team::new();
    let (clone, name) = (team.member(), ledger_ref("1"));
    for _ in 0..2 {
        green(&clone, "1 --new-run");
        clone.ok(PUSH);
    }
    let lost = team.remote.git(&format!("rev-parse {name}"));
    team.remote.git(&format!("update-ref {name} {name}^"));
    clone.git("remote rename origin upstream");
    clone.script("rm -rf .git/loopdb/remote-*.git");
    green(&clone, "1 --new-run");
    assert_eq!(
        clone
            .loopdb("push --remote upstream --json")
            .exits(0)
            .says("has lost it")
            .json()["pushed"],
        1
    );
    assert!(!team.remote.git(&format!("rev-list {name}")).contains(&lost));
    let fresh = team.member();
    assert_eq!(quietly(&fresh, FETCH, "imported"), json!([2]));
    fresh.ok("verify");
}

#[test]
fn the_documented_way_to_take_back_a_secret_works() {
    let team = Team::new();
    let clone = team.member();
    clone.ok(
        "record 42 --run-id leaky --title 'the word is swordfish' --gate 'test=echo swordfish'",
    );
    clone.ok("push --remote origin --evidence");
    green(&clone, "42 --new-run");
    clone.ok("push --remote origin --evidence");
    clone.write("../withdraw.sh", script_under("## Take back a secret"));
    clone.script(&format!(
        "sh ../withdraw.sh origin {}",
        super::team::uid(&clone, "42")
    ));
    clone
        .loopdb("push --remote origin --evidence")
        .exits(0)
        .says("once had run leaky");
    team.remote.git("gc -q --prune=now");
    assert!(!team.everything().contains("swordfish"));
    team.member()
        .loopdb(FETCH)
        .exits(0)
        .prints("Fetched 1 run")
        .says("origin lacks the run before");
}

#[test]
fn the_documented_check_finds_a_secret_until_every_run_that_holds_it_is_withdrawn() {
    let team = Team::new();
    let clone = team.member();
    clone.write("../leak", "swordfish");
    let gate = "--gate 'test=cat ../leak; false'";
    clone.ok(&format!("start 1 {gate}"));
    clone.write("../leak", "");
    clone.ok(&format!("record 1 {gate}"));
    clone.ok(&format!("start 1 --new-run {gate}"));
    clone.ok("push --remote origin --evidence");
    clone.write("../withdraw.sh", script_under("## Take back a secret"));
    clone.write(
        "../check.sh",
        script_under("prints nothing once it is gone").replace("THE SECRET", "swordfish"),
    );
    let shell = |line: &str| Ran::of(clone.program("sh").args(line.split(' ')));
    shell("../withdraw.sh origin a-label")
        .exits(1)
        .says("has no run with the uid a-label");
    let uids = column(&clone, "SELECT run_uid FROM v_runs");
    assert_eq!(uids.len(), 2);
    for uid in uids {
        assert_ne!(shell("../check.sh").stdout, "");
        shell(&format!("../withdraw.sh origin {}", uid.as_str().unwrap()))
            .exits(0)
            .prints("Withdrew it from");
    }
    assert_eq!(shell("../check.sh").stdout, "");
    assert_eq!(clone.git("for-each-ref refs/check refs/withdraw"), "");
}

#[test]
fn a_run_that_follows_a_withdrawn_one_verifies_but_not_while_that_is_only_damaged() {
    let team = Team::new();
    let author = team.member();
    red(&author, "1");
    author.ok(PUSH);
    let first = team.files().remove(0);
    green(&author, "1 --new-run");
    author.ok(PUSH);
    team.put(&first, "damaged");
    let reader = team.member();
    reader.loopdb(FETCH).exits(0).says(&first);
    reader.loopdb("verify 1").exits(1).prints("is gone");
    team.remove(&first);
    for clone in [reader, team.member()] {
        clone
            .loopdb(FETCH)
            .exits(0)
            .says("origin lacks the run before");
        quietly(&clone, FETCH, "imported");
        clone.ok("verify 1 --require-sound --allow unaudited --allow flaky");
        clone
            .loopdb("history 1")
            .exits(0)
            .prints("is not on the remote");
    }
}

#[test]
fn a_month_that_was_pruned_is_named_once() {
    let team = Team::new();
    let clone = team.member();
    Ran::of(
        clone
            .command("record 1 --gate 'test=echo old'")
            .env("LOOPDB_NOW", "2020-08-31T23:59:00Z"),
    )
    .exits(0);
    let push = "push --remote origin --evidence";
    clone.ok(push);
    clone.ok("prune --remote origin --older-than 90d");
    clone
        .loopdb(push)
        .exits(0)
        .says("no longer has 1 set of logs and diffs from 2020-08");
    assert_eq!(quietly(&clone, push, "evidence"), json!([0]));
}

#[test]
fn what_a_later_release_adds_under_the_reserved_name_is_kept_in_silence() {
    let team = Team::new();
    let clone = team.member();
    red(&clone, "1");
    clone.ok(PUSH);
    let added = format!("{}:extensions/note", ledger_ref("1"));
    team.put(&added, "later");
    green(&clone, "1");
    assert_eq!(quietly(&clone, PUSH, "pushed"), json!([1]));
    assert_eq!(
        quietly(&team.member(), FETCH, "imported skipped"),
        json!([1, 0])
    );
    assert!(team.files().contains(&added));
}

#[test]
fn a_withdrawn_run_that_was_forgotten_and_imported_keeps_its_evidence_back() {
    let team = Team::new();
    let clone = team.member();
    clone.ok("record 1 --gate 'test=echo hidden-$((6*7))'");
    clone.ok(PUSH);
    let dump = clone.ok("dump");
    team.remove(&team.files()[0]);
    clone.ok("prune 1 --forget");
    quietly(&clone, FETCH, "imported");
    quietly(&clone, PUSH, "pushed");
    clone.loopdb_with_stdin("import -", dump).exits(0);
    clone
        .loopdb("push --remote origin --evidence")
        .exits(0)
        .says("has lost it");
    assert_eq!(team.files(), [""; 0]);
}

#[test]
fn a_remote_that_was_emptied_gives_a_bounded_number_of_warnings() {
    let team = Team::new();
    let clone = team.member();
    let runs: Vec<_> = (1..=1005)
        .map(|number| HandmadeRun::new(number, json!({})))
        .collect();
    clone.loopdb_with_stdin("import -", archive(&runs)).exits(0);
    clone.ok(PUSH);
    team.remote
        .git(&format!("update-ref -d {}", ledger_ref("7")));
    let pushed = clone
        .loopdb("push --remote origin --json")
        .exits(0)
        .says("further runs");
    assert_eq!(
        (pushed.stderr.lines().count(), &pushed.json()["skipped"]),
        (1001, &json!(1005))
    );
}

#[test]
fn the_documented_way_to_remove_a_bad_file_works() {
    let team = Team::new();
    let clone = team.clone_with("--depth 1");
    green(&clone, "1");
    clone.ok(PUSH);
    let (good, bad) = (team.files(), format!("{}:0/notes.txt", ledger_ref("1")));
    team.put(&bad, "hello");
    clone.loopdb(FETCH).exits(0).says(&bad);
    clone.write("../remove.sh", script_under("## Remove a bad file"));
    clone.script(&format!("sh ../remove.sh origin {bad}"));
    quietly(&clone, FETCH, "imported");
    assert_eq!(team.files(), good);
}
