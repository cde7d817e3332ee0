//! Tests `search` in diffs, logs and gate output, and that it finds the commit at which a text went away.

use serde_json::{Value, json};

use super::{RED, edit, iterate, on_a_branch};
use crate::support::{Sandbox, each};

fn hits<const N: usize>(repo: &Sandbox, line: &str, keys: [&str; N]) -> Value {
    let found = repo.json(&format!("search {line}"));
    keys.iter().map(|key| each(&found["hits"], key)).collect()
}

#[test]
fn diffs_are_searched_by_the_lines_that_changed() {
    let repo = on_a_branch();
    iterate(&repo, &edit("5", "Retry(3)"), RED);
    iterate(&repo, &edit("6", "beside it"), RED);
    let undone = iterate(&repo, &edit("Retry(3)", "5"), RED);
    let wanted = json!([
        [3, 1],
        ["numbers", "numbers"],
        ["-Retry(3)", "+Retry(3)"],
        [null, undone],
        [null, null]
    ]);
    assert_eq!(
        hits(
            &repo,
            "'retry(3)' --in diffs",
            ["tick", "file", "excerpt", "gone_at", "gate"]
        ),
        wanted
    );
    assert_eq!(
        hits(&repo, "'+beside' --in diffs", ["tick", "gone_at"]),
        json!([[2], [null]])
    );
    repo.loopdb("search retry --in diffs")
        .prints(&format!("gone at {}", &undone[..7]));
    repo.loopdb("search retry").prints("No match");
    repo.ok("prune 1 --retention 1");
    assert_eq!(hits(&repo, "retry --in diffs", ["tick"]), json!([[3]]));
    repo.loopdb("search retry --in code")
        .exits(2)
        .says("output, diffs, logs");
}

#[test]
fn a_text_is_followed_as_its_file_moves() {
    let repo = on_a_branch();
    iterate(
        &repo,
        &format!("{}; {}", edit("5", "retry(3)"), edit("9", "sleep(1)")),
        RED,
    );
    iterate(&repo, "git mv numbers moved", RED);
    iterate(&repo, "echo 'retry(3)' >numbers", RED);
    let namesake_emptied = iterate(&repo, "echo other >numbers", RED);
    let moved_and_edited = iterate(
        &repo,
        "grep -v sleep moved >'moved \"again\"'; rm moved",
        RED,
    );
    let removed = iterate(&repo, "rm moved*", RED);
    let wanted = json!([[6, 4, 3, 1], [null, null, namesake_emptied, removed]]);
    assert_eq!(
        hits(&repo, "'retry(3)' --in diffs", ["tick", "gone_at"]),
        wanted
    );
    assert_eq!(
        hits(&repo, "sleep --in diffs", ["tick", "gone_at"]),
        json!([[5, 1], [null, moved_and_edited]])
    );
}

#[test]
fn logs_are_searched_and_a_text_is_gone_before_the_gate_is_green() {
    let repo = on_a_branch();
    repo.write("../task.md", "Mend it\n");
    repo.write(
        "../agent.sh",
        "echo $LOOPDB_ITERATION >n; [ $LOOPDB_ITERATION != 1 ] || echo trying a mutex",
    );
    repo.write(
        "../gate.sh",
        "case $(cat n) in 1|2) echo mismatched types; false;; 3) echo other; false;; 4) ;; *) false;; esac",
    );
    repo.ok("run 1 --brief ../task.md --agent 'sh ../agent.sh' --gate test='sh ../gate.sh' --auto-commit --max-iterations 4");
    let [second, third, fourth] =
        ["HEAD~2", "HEAD~", "HEAD"].map(|revision| repo.git(&format!("rev-parse {revision}")));
    let wanted = json!([[2, 1], ["test", "test"], [third, third], [fourth, fourth]]);
    for scope in ["output", "logs"] {
        assert_eq!(
            hits(
                &repo,
                &format!("mismatched --in {scope}"),
                ["tick", "gate", "gone_at", "fixed_by"]
            ),
            wanted
        );
    }
    repo.loopdb("search mismatched")
        .prints(&format!("gone at {}", &third[..7]));
    assert_eq!(
        hits(&repo, "other --in logs", ["file", "gone_at"]),
        json!([["test.log"], [fourth]])
    );
    assert_eq!(
        hits(&repo, "MUTEX --in logs", ["file", "gate", "gone_at"]),
        json!([["agent.log"], [null], [second]])
    );
    assert_eq!(hits(&repo, "'Mend it' --in logs", ["file"]), json!([[]]));
}

#[test]
fn a_gate_that_did_not_run_takes_nothing_away() {
    let repo = on_a_branch();
    let with = |outcome: Value| {
        repo.write(
            "../report.json",
            json!([outcome, {"gate": "lint", "ok": false}]).to_string(),
        );
        iterate(&repo, "git rev-parse HEAD >last", "--gates ../report.json")
    };
    with(json!({"gate": "test", "ok": false, "findings": ["boom"]}));
    with(json!({"gate": "test", "ok": true, "skipped": true}));
    with(json!({"gate": "other", "ok": true}));
    assert_eq!(hits(&repo, "boom", ["gone_at"]), json!([[null]]));
    let gone = with(json!({"gate": "test", "ok": false, "findings": ["bang"]}));
    with(json!({"gate": "test", "ok": false, "findings": ["boom"]}));
    assert_eq!(hits(&repo, "boom", ["gone_at"]), json!([[null, gone]]));
}
