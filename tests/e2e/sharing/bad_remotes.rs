//! Tests `fetch` and `push` with a remote that has damaged, oversized, misplaced or forged files.

use serde_json::{Value, json};

use super::team::{
    FETCH, PUSH, Team, column, digests, green, ledger_ref, members, quietly, run_path, uid,
};
use crate::exchange::handmade::{HandmadeRun, archive};

/// Returns `runs` as a remote's ledger holds them, which is an archive with no evidence.
fn ledger_file(runs: &[HandmadeRun]) -> String {
    archive(runs).replace("\"evidence_kept\":true", "\"evidence_kept\":false")
}

fn run(number: i64, changes: Value) -> HandmadeRun {
    HandmadeRun::new(number, changes).tick(json!({}))
}

/// Returns where run `number` of issue 7 belongs on the remote, as `ref:path`.
fn place(number: i64) -> String {
    format!(
        "{}:{}",
        ledger_ref("7"),
        run_path("7", &format!("uid{number}"), 1)
    )
}

#[test]
fn each_bad_file_is_named_and_costs_no_other_run() {
    let team = Team::new();
    let (author, reader) = (team.member(), team.member());
    green(&author, "7");
    green(&author, "8");
    author.ok(PUSH);
    let good = |number| ledger_file(&[run(number, json!({}))]);
    let note =
        r#"{"absent":{"uid":"other","run_id":"other","digest":"DIGEST","reason":"forgotten"}}"#;
    let with_a_note = good(12).replace(
        "{\"run\"",
        &format!("{}\n{{\"run\"", note.replace("DIGEST", &"0".repeat(64))),
    );
    let far_ahead = HandmadeRun::new(13, json!({})).tick(json!({"order": 1i64 << 60}));
    let shard = ledger_ref("7");
    let bad: Vec<(String, Vec<u8>, &str)> = vec![
        (
            place(1),
            good(1).replace("pytest", "true").into(),
            "digest does not match",
        ),
        (
            place(2),
            good(2)
                .lines()
                .take(4)
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
            "cut short",
        ),
        (place(3), vec![0xff, 0xfe, 0], "not UTF-8"),
        (place(4), Vec::new(), "it is empty"),
        (place(5), vec![b'\n'; (16 << 20) + 1], "over the limit"),
        (place(6), good(60).into(), "misplaced"),
        (
            place(7).replace(&shard, &ledger_ref("8")),
            good(7).into(),
            "misplaced",
        ),
        (
            place(8),
            ledger_file(&[run(8, json!({})), run(80, json!({}))]).into(),
            "holds one run",
        ),
        (
            place(9),
            archive(&[run(9, json!({}))]).into(),
            "no evidence",
        ),
        (
            place(10),
            good(10).replace("archive.v3", "archive.v9").into(),
            "loopdb.archive.v9",
        ),
        (place(11), "[".repeat(100_000).into(), "line 1"),
        (place(12), with_a_note.into(), "not of the run before"),
        (
            place(13),
            ledger_file(&[far_ahead]).into(),
            "100 years ahead",
        ),
        (format!("{shard}:README"), "hello".into(), "no such name"),
        (
            format!("{shard}:0/notes.txt"),
            "hello".into(),
            "no such name",
        ),
    ];
    bad.iter()
        .for_each(|(file, content, _)| team.put(file, content));
    team.put(&place(60), good(60));
    let fetched = reader.loopdb("fetch --remote origin --json").exits(0);
    assert_eq!(members(&fetched, "imported skipped"), json!([3, bad.len()]));
    for (file, _, problem) in &bad {
        let warning = fetched
            .stderr
            .lines()
            .find(|line| line.contains(&format!("skipped {file}: ")));
        assert!(
            warning.is_some_and(|warning| warning.contains(problem)),
            "{file}, {problem}: {}",
            fetched.stderr
        );
    }
    reader.ok("verify");
    green(&reader, "7 --new-run");
    assert_eq!(reader.json(PUSH)["pushed"], 1);
    assert_eq!(author.json(FETCH)["imported"], 2);
}

#[test]
fn links_odd_refs_and_endless_trees_are_passed_over() {
    let team = Team::new();
    let (author, reader) = (team.member(), team.member());
    green(&author, "7");
    author.ok(PUSH);
    let (shard, link, module) = (
        ledger_ref("7"),
        run_path("7", "a", 1),
        run_path("7", "b", 1),
    );
    team.change(
        &shard,
        &format!(
            "git update-index --add --cacheinfo 120000,$(printf ../outside | git hash-object -w --stdin),{link}
             git update-index --add --cacheinfo 160000,$(git rev-parse main),{module}"
        ),
    );
    // This tree has ten names on each of twelve levels, so a reader that visited every path would never finish.
    team.remote.script(
        "tree=$(git mktree </dev/null)
         for level in $(seq 12); do
             tree=$(for name in $(seq 0 9); do printf '040000 tree %s\\t%s\\n' $tree $name; done | git mktree)
         done
         git update-ref refs/loopdb/v1/ledger/00 $(git commit-tree -m Deep $tree)
         git update-ref refs/loopdb/v1/ledger/01 $(echo text | git hash-object -w --stdin)
         git update-ref refs/loopdb/v1/ledger/odd main
         tree=$(printf '100644 blob %s\\t\\033[2Jname\\0' $(git rev-parse refs/loopdb/v1/ledger/01) | git mktree -z)
         git update-ref refs/loopdb/v1/ledger/02 $(git commit-tree -m Escape $tree)",
    );
    let mut fetched = reader.loopdb(FETCH).exits(0).prints("Fetched 1 run");
    for named in [
        &link,
        &module,
        "ledger/00:9/9",
        "ledger/01: it is a blob",
        "ledger/odd",
        "ledger/02:",
    ] {
        fetched = fetched.says(named);
    }
    assert!(!fetched.stderr.contains('\x1b'));
    assert_eq!(digests(&reader), digests(&author));
}

#[test]
fn one_large_file_under_many_names_gives_a_bounded_number_of_warnings() {
    let team = Team::new();
    team.remote.write("../large", vec![b' '; 16 << 20]);
    let path = run_path("7", "a", 1).replace("-1.", "-%s.");
    let names = format!("for n in $(seq 3000); do printf \"100644 $blob\\t{path}\\n\" $n; done");
    team.change(
        &ledger_ref("7"),
        &format!("blob=$(git hash-object -w ../large); {names} | git update-index --index-info"),
    );
    let fetched = team
        .member()
        .loopdb("fetch --remote origin --json")
        .exits(0)
        .says("further bad files");
    assert_eq!(
        (fetched.stderr.lines().count(), &fetched.json()["skipped"]),
        (1001, &json!(3000))
    );
}

#[test]
fn a_name_does_not_pass_for_the_run_and_is_never_replaced() {
    let team = Team::new();
    let (author, reader) = (team.member(), team.member());
    green(&author, "7");
    let squatted = format!(
        "{}:{}",
        ledger_ref("7"),
        run_path("7", &uid(&author, "7"), 1)
    );
    team.put(&squatted, "not the run\n");
    assert_eq!(
        author
            .loopdb("push --remote origin --json")
            .exits(0)
            .says(&squatted)
            .json()["pushed"],
        1
    );
    assert_eq!(team.read(&squatted), "not the run\n");
    reader.ok(FETCH);
    assert_eq!(digests(&reader), digests(&author));
}

#[test]
fn a_shard_that_is_no_commit_stops_only_its_own_runs() {
    let team = Team::new();
    let clone = team.member();
    green(&clone, "7");
    green(&clone, "8");
    team.remote.script(&format!(
        "git update-ref {} $(echo text | git hash-object -w --stdin)",
        ledger_ref("7")
    ));
    clone.loopdb(PUSH).exits(4).says("is damaged");
    assert_eq!(team.member().json(FETCH)["imported"], 1);
}

#[test]
fn a_shard_that_git_cannot_send_costs_no_other() {
    let team = Team::new();
    let (author, reader) = (team.member(), team.member());
    green(&author, "7");
    green(&author, "8");
    author.ok(PUSH);
    let blob = team.remote.git(&format!(
        "rev-parse {}:{}",
        ledger_ref("7"),
        run_path("7", &uid(&author, "7"), 1)
    ));
    let object = team
        .remote
        .path(&format!("objects/{}/{}", &blob[..2], &blob[2..]));
    std::fs::rename(&object, team.remote.path("../away")).unwrap();
    let fetched = reader
        .loopdb("fetch --remote origin --json")
        .exits(0)
        .says(&format!("skipped {}:", ledger_ref("7")));
    assert_eq!(members(&fetched, "imported skipped"), json!([1, 1]));
    std::fs::rename(team.remote.path("../away"), &object).unwrap();
    assert_eq!(
        quietly(&reader, FETCH, "imported duplicates"),
        json!([1, 1])
    );
}

#[test]
fn a_forged_run_arrives_but_runs_nothing_and_spoils_nothing() {
    let team = Team::new();
    let (author, reader) = (team.member(), team.member());
    green(&author, "8");
    author.ok(PUSH);
    let gate = crate::exchange::handmade::gate(json!({"command": "touch \"$HOME/ran\""}));
    let forged = ledger_file(&[HandmadeRun::new(1, json!({})).tick(json!({"gates": [gate]}))]);
    team.put(
        &place(1),
        forged.replace("\"number\":1,", "\"number\":9007199254740991,"),
    );
    assert_eq!(quietly(&reader, FETCH, "imported"), json!([2]));
    let taken = uid(&author, "8");
    team.put(
        &format!("{}:{}", ledger_ref("7"), run_path("7", &taken, 1)),
        ledger_file(&[run(2, json!({"uid": taken}))]),
    );
    reader.loopdb(FETCH).exits(0).says("its uid is that of run");
    green(&reader, "7 --new-run");
    assert_eq!(
        column(
            &reader,
            "SELECT tick FROM v_ticks WHERE issue = '7' ORDER BY 1"
        ),
        [1, 2]
    );
    assert!(!reader.path("../ran").exists());
    reader.ok("verify");
}
