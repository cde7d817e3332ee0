//! Tests pushing and fetching evidence, which happens only with `--evidence`, and pruning it on a remote.

use serde_json::json;

use super::team::{FETCH, PUSH, PUSH_ALL, Team, column, ledger_ref, members, quietly};
use crate::exchange::handmade::{archive, audited_run};
use crate::support::Sandbox;

const FETCH_ALL: &str = "fetch --remote origin --evidence";

/// Records a red tick whose gate prints `hidden-42`. The command does not have that text, so it is only in the
/// evidence.
fn record_with_a_log(clone: &Sandbox, issue: &str, now: &str) {
    clone
        .loopdb_at(
            now,
            &format!("record {issue} --max-iterations 5 --gate 'test=echo hidden-$((6*7)); false'"),
        )
        .exits(0);
}

fn files_of(clone: &Sandbox) -> String {
    clone.script("cd .git/loopdb; find outputs -type f | sort | xargs cksum")
}

#[test]
fn evidence_goes_only_when_asked_and_joins_ticks_that_came_without_it() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    for _ in 0..2 {
        record_with_a_log(&first, "1", "2026-03-01T00:00:00Z");
    }
    first.ok(PUSH);
    assert!(!team.everything().contains("hidden-42"));
    assert_eq!(
        quietly(&second, FETCH_ALL, "imported evidence"),
        json!([1, 0])
    );
    let sent = quietly(&first, PUSH_ALL, "evidence");
    assert!(sent[0].as_i64() >= Some(2));
    assert!(
        team.files()
            .iter()
            .any(|file| file.starts_with("refs/loopdb/v1/evidence/2026-03/"))
    );
    assert_eq!(quietly(&first, PUSH_ALL, "evidence"), json!([0]));
    second.ok(FETCH);
    assert!(!second.ok("dump").contains("hidden-42"));
    assert_eq!(quietly(&second, FETCH_ALL, "evidence"), sent);
    assert_eq!(second.ok("dump"), first.ok("dump"));
    assert_eq!(files_of(&second), files_of(&first));
    second.ok("verify");
    assert_eq!(quietly(&second, PUSH_ALL, "pushed evidence"), json!([0, 0]));
}

#[test]
fn the_output_of_starts_and_test_results_travel_too() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    first
        .loopdb_with_stdin("import -", archive(&[audited_run()]))
        .exits(0);
    first.ok(PUSH);
    assert!(
        !team.everything().contains("red at first") && !team.everything().contains("red again")
    );
    assert_eq!(quietly(&first, PUSH_ALL, "evidence"), json!([4]));
    assert_eq!(quietly(&second, FETCH_ALL, "evidence"), json!([4]));
    assert_eq!(second.ok("dump"), first.ok("dump"));
    second.ok("verify");
    second.ok("prune 7 --forget");
    assert_eq!(column(&second, "SELECT evidence_bytes FROM totals"), [0]);
}

#[test]
fn large_evidence_is_cut_into_parts_and_a_runners_own_files_stay() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    first.write(
        "../large.txt",
        (0..330_000)
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
    first.write("../empty.txt", "");
    first.write("../outputs/tick1-raw.txt", "never-redacted");
    first.ok(
        "record 1 --gate-result test=pass --attach ../large.txt --attach ../empty.txt --outputs ../outputs --tick 1",
    );
    first.ok(PUSH_ALL);
    let sizes = team
        .remote
        .git("cat-file --batch-all-objects --batch-check=%(objectsize)");
    assert_eq!(
        sizes.lines().map(|size| size.parse::<u32>().unwrap()).max(),
        Some(1_000_000)
    );
    assert!(!team.everything().contains("never-redacted"));
    second.ok(FETCH_ALL);
    assert_eq!(files_of(&second), files_of(&first));
    second.ok("verify");
}

#[test]
fn a_file_that_was_changed_in_the_store_is_not_published() {
    let team = Team::new();
    let clone = team.member();
    record_with_a_log(&clone, "1", "2026-03-01T00:00:00Z");
    clone.write(".git/loopdb/outputs/1/tick1-test.log", "something else");
    clone
        .loopdb(PUSH_ALL)
        .exits(0)
        .says("tick1-test.log is gone or was changed");
    assert!(!team.everything().contains("something else"));
}

#[test]
fn what_was_pruned_here_comes_back_only_if_its_issue_is_named() {
    let team = Team::new();
    let clone = team.member();
    for _ in 0..3 {
        record_with_a_log(&clone, "1", "2026-03-01T00:00:00Z");
    }
    clone.ok(PUSH_ALL);
    let (dump, files) = (clone.ok("dump"), files_of(&clone));
    clone.ok("prune --retention 1");
    assert_eq!(quietly(&clone, FETCH_ALL, "evidence"), json!([0]));
    clone.ok("fetch 1 --remote origin --evidence");
    assert_eq!((clone.ok("dump"), files_of(&clone)), (dump, files));
    clone.ok("verify");
}

#[test]
fn a_fetch_stops_at_the_stores_bound_with_the_newest_month() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    for (issue, now) in [
        ("1", "2026-01-01T00:00:00Z"),
        ("3", "2026-01-02T00:00:00Z"),
        ("2", "2026-02-01T00:00:00Z"),
    ] {
        record_with_a_log(&first, issue, now);
    }
    first.ok(PUSH_ALL);
    second.write("loop.json", r#"{"outputs": {"max_bytes": 1}}"#);
    let fetched = second
        .loopdb(FETCH_ALL)
        .exits(0)
        .says("2 sets of logs and diffs could not be fetched");
    assert_eq!(fetched.stderr.lines().count(), 1);
    assert_eq!(
        column(&second, "SELECT issue FROM v_ticks WHERE evidence = 'kept'"),
        ["2"]
    );
}

#[test]
fn naming_an_issue_downloads_only_the_months_that_it_has_ticks_in() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    let shares_its_evidence_refs =
        |issue: &String| ledger_ref(issue)[..23] == ledger_ref("1")[..23];
    let neighbour = (2..)
        .map(|issue: u32| issue.to_string())
        .find(shares_its_evidence_refs)
        .unwrap();
    for (issue, month) in [("1", "01"), (&neighbour, "02"), ("1", "03")] {
        record_with_a_log(&first, issue, &format!("2026-{month}-01T00:00:00Z"));
    }
    first.ok(PUSH_ALL);
    assert_eq!(
        quietly(&second, "fetch 1 --remote origin --evidence", "evidence"),
        json!([2])
    );
    let cached = second.script("git --git-dir .git/loopdb/remote-*.git for-each-ref");
    assert_eq!(
        ["2026-01", "2026-02", "2026-03"].map(|month| cached.contains(month)),
        [true, false, true]
    );
    assert_eq!(quietly(&second, FETCH_ALL, "evidence"), json!([1]));
    assert_eq!(
        quietly(&second, "fetch 1 --remote origin --evidence", "evidence"),
        json!([0])
    );
}

#[test]
fn pruning_a_remote_deletes_the_months_that_are_wholly_that_old() {
    let team = Team::new();
    let (clone, reader) = (team.member(), team.member());
    for (issue, now) in [
        ("1", "2026-01-31T23:59:59Z"),
        ("2", "2026-02-01T00:00:00Z"),
        ("3", "2026-03-01T00:00:00Z"),
    ] {
        record_with_a_log(&clone, issue, now);
    }
    clone.ok(PUSH_ALL);
    reader.ok(FETCH_ALL);
    let (all, dump) = (team.files(), clone.ok("dump"));
    let prune = |now, flags| {
        clone
            .loopdb_at(
                now,
                &format!("prune --remote origin --older-than 30d --json {flags}"),
            )
            .exits(0)
    };
    assert_eq!(
        prune("2026-03-31T00:00:00Z", "--dry-run").json()["months"],
        json!(["2026-01", "2026-02"])
    );
    assert_eq!(team.files(), all);
    assert_eq!(
        prune("2026-03-30T23:59:59Z", "").json()["months"],
        json!(["2026-01"])
    );
    let left: Vec<_> = all
        .iter()
        .filter(|file| !file.contains("/2026-01/"))
        .cloned()
        .collect();
    assert_eq!((team.files(), clone.ok("dump")), (left, dump));
    reader
        .loopdb(FETCH_ALL)
        .exits(0)
        .says("from 2026-01; someone has pruned");
    let again = clone
        .loopdb("push --remote origin --evidence --json")
        .exits(0)
        .says("push --restore");
    assert_eq!(members(&again, "pushed evidence"), json!([0, 0]));
    clone.ok("push --remote origin --evidence --restore");
    assert_eq!(team.files(), all);
    for flags in ["", "--older-than 1d --forget", "1 --older-than 1d"] {
        clone
            .loopdb(&format!("prune --remote origin {flags}"))
            .exits(2);
    }
}

#[test]
fn evidence_that_its_tick_does_not_vouch_for_is_refused() {
    type Damage = fn(String) -> String;
    let damages: [(&str, Damage, &str); 5] = [
        (
            "rows.000",
            |rows| rows.replace("hidden-42", "all is well"),
            "does not match its hash",
        ),
        (
            "rows.000",
            |rows| rows.lines().next().unwrap().to_owned(),
            "does not match its hash",
        ),
        (
            "rows.000",
            |rows| rows + "{\"issue\":{\"key\":\"9\",\"last_tick\":1}}\n",
            "it is not evidence",
        ),
        (
            "file0.000",
            |log| log.replace("42", "43"),
            "does not match its hash",
        ),
        ("file0.000", |_| "x".repeat(1_000_001), "over the limit"),
    ];
    for (part, damage, warning) in damages {
        let team = Team::new();
        let (first, second) = (team.member(), team.member());
        record_with_a_log(&first, "1", "2026-03-01T00:00:00Z");
        first.ok(PUSH_ALL);
        let log = team
            .files()
            .into_iter()
            .find(|file| file.ends_with("/file0.000"))
            .unwrap();
        let folder = log.strip_suffix("/file0.000").unwrap();
        let file = format!("{folder}/{part}");
        team.put(&file, damage(team.read(&file)));
        second
            .loopdb(FETCH_ALL)
            .exits(0)
            .says(&format!("skipped {folder}:"))
            .says(warning);
        assert_eq!(column(&second, "SELECT evidence FROM v_ticks"), ["pruned"]);
        first.ok("push --remote origin --evidence --restore");
        second.ok(FETCH_ALL);
        assert_eq!(second.ok("dump"), first.ok("dump"));
        second.ok("verify");
    }
}
