//! Tests importing one store's archive into another store, which may already have some of its runs.

use serde_json::json;

use super::{counts, import, record_red};
use crate::core::{GREEN, as_saved};
use crate::support::{Sandbox, each};

fn two_stores() -> (Sandbox, Sandbox) {
    (Sandbox::new(), Sandbox::new())
}

#[test]
fn a_longer_copy_extends_a_run_and_a_shorter_one_changes_nothing() {
    let (runner, home) = two_stores();
    record_red(&runner, "42 --loop", "first");
    let short = runner.ok("dump");
    assert_eq!(import(&home, "", &short), json!([1, 0, 0]));
    record_red(&runner, "42", "second");
    assert_eq!(import(&home, "", runner.ok("dump")), json!([1, 0, 0]));
    for bytes in as_saved(&short) {
        assert_eq!(import(&home, "", bytes), json!([0, 1, 0]));
    }
    assert_eq!(home.ok("dump"), runner.ok("dump"));
    home.write("task.md", "Task");
    home.loopdb("brief 42 --brief task.md").prints("> second\n");
    home.loopdb("record 42 --gate-result test=fail")
        .exits(1)
        .prints("no iteration is left");
    assert_eq!(import(&runner, "", home.ok("dump")), json!([1, 0, 0]));
    runner.ok("verify");
}

#[test]
fn a_copy_that_has_diverged_is_named_and_skipped_and_the_rest_goes_in() {
    let (runner, home) = two_stores();
    record_red(&runner, "42 --run-id forked", "common");
    import(&home, "", runner.ok("dump"));
    record_red(&home, "42", "here");
    let ours = home.json("history 42")["runs"][0].clone();
    for flags in ["42", "42", "42 --run-id later"] {
        record_red(&runner, flags, "there");
    }
    let ran = home
        .loopdb_with_stdin("import - --json", runner.ok("dump"))
        .exits(0)
        .says("run forked")
        .says("diverged");
    assert_eq!(
        (counts(&ran.json()), &ran.json()["diverged"]),
        (json!([1, 0, 1]), &json!(1))
    );
    let runs = &home.json("history 42")["runs"];
    assert_eq!(
        (&runs[0], each(runs, "run_id")),
        (&ours, json!(["forked", "later"]))
    );
    home.ok("verify");
    home.loopdb_with_stdin("import -", runner.ok("dump"))
        .prints("0 lines skipped; 1 run diverged.");
}

#[test]
fn an_older_run_gets_local_numbers_and_does_not_become_the_newest() {
    let (runner, home) = two_stores();
    for _ in 0..2 {
        runner
            .loopdb_at(
                "2026-01-01T00:00:00Z",
                "record 42 --run-id old --gate test=false",
            )
            .exits(0);
    }
    home.loopdb_at(
        "2026-02-01T00:00:00Z",
        &format!("record 42 --run-id new {GREEN}"),
    )
    .exits(0);
    import(&home, "", runner.ok("dump"));
    let runs = &home.json("history 42")["runs"];
    assert_eq!(each(runs, "run_id"), json!(["old", "new"]));
    assert_eq!(each(&runs[0]["ticks"], "tick"), json!([2, 3]));
    assert_eq!(
        each(&runs[0]["ticks"], "origin"),
        json!(["observed", "observed"])
    );
    assert_eq!(runs[0]["digest"], runner.json("show 42")["digest"]);
    assert_eq!(home.json("show 42")["tick"], 1);
    assert_eq!(home.json(&format!("record 42 {GREEN}"))["tick"], 4);
    home.ok("verify");
}

#[test]
fn evidence_rows_travel_and_files_only_by_name_and_hash() {
    let (runner, home) = (Sandbox::repository(), Sandbox::new());
    runner.write(
        "../junit.xml",
        r#"<testsuite><testcase name="adds"><failure message="no"/></testcase></testsuite>"#,
    );
    runner.write("../outputs/tick1-notes.txt", "private notes");
    runner.ok("record 42 --gate-result test=fail --gate lint='echo oops; false' --junit test=../junit.xml --outputs ../outputs --tick 1");
    record_red(&runner, "43", "another issue");
    let archive = runner.ok("dump 42");
    assert!(
        !archive.contains("private notes")
            && !archive.contains(runner.root.parent().unwrap().to_str().unwrap())
    );
    assert_eq!(import(&home, "", archive), json!([1, 0, 0]));
    let (there, here) = (runner.json("show 42"), home.json("show 42"));
    assert_eq!(
        each(&here["gates"], "failed_tests")
            .to_string()
            .matches("adds")
            .count(),
        1
    );
    assert_eq!(
        (&here["gates"], &here["git"]),
        (&there["gates"], &there["git"])
    );
    assert_eq!(
        each(&here["files"], "sha256"),
        each(&there["files"], "sha256")
    );
    assert_eq!(each(&here["files"], "pruned"), json!([true, true]));
    home.ok("verify");
    home.ok("prune 42 --forget");
    assert_eq!(runner.read("../outputs/tick1-notes.txt"), "private notes");
}

#[test]
fn a_forgotten_run_travels_as_a_note_and_comes_back_from_a_backup() {
    let (home, copy) = two_stores();
    home.loopdb_at(
        "2020-01-01T00:00:00Z",
        &format!("record 42 --run-id old {GREEN}"),
    )
    .exits(0);
    record_red(&home, "42 --run-id new", "x");
    let (backup, digests) = (
        home.ok("dump"),
        each(&home.json("history 42")["runs"], "digest"),
    );
    home.ok("prune --forget --older-than 90d");
    assert_eq!(import(&copy, "", home.ok("dump")), json!([1, 0, 0]));
    assert_eq!(copy.json("history 42"), home.json("history 42"));
    copy.loopdb("history 42").prints("Run old was forgotten");
    copy.ok("verify");
    assert_eq!(import(&copy, "", backup), json!([1, 1, 0]));
    let history = copy.json("history 42");
    assert_eq!(
        (each(&history["runs"], "digest"), &history["forgotten"]),
        (digests, &json!([]))
    );
    assert_eq!(
        history["runs"][0]["ticks"][0]["tick"], 3,
        "a number is never used again"
    );
    copy.ok("verify");
}

#[test]
fn another_repositorys_runs_are_imported_with_a_warning() {
    let (runner, home) = (Sandbox::repository(), Sandbox::repository());
    runner.git("remote add origin https://ci:hunter2@example.com/acme/widgets.git");
    record_red(&runner, "42", "x");
    let archive = runner.ok("dump");
    assert!(!archive.contains("hunter2"));
    home.git("remote add origin git@example.com:acme/gadgets.git");
    home.loopdb_with_stdin("import -", &archive)
        .prints("Imported 1 run")
        .says("another repository: example.com/acme/widgets");
    home.git("remote set-url origin git@example.com:Acme/widgets.git");
    assert_eq!(
        home.loopdb_with_stdin("import -", &archive).exits(0).stderr,
        ""
    );
}

#[test]
fn archives_joined_end_to_end_are_one_file() {
    let (runner, home) = two_stores();
    record_red(&runner, "1", "x");
    record_red(&runner, "2", "y");
    assert_eq!(
        import(
            &home,
            "",
            ["dump 2", "dump 1", "dump"]
                .map(|line| runner.ok(line))
                .concat()
        ),
        json!([2, 2, 0])
    );
    assert_eq!(home.ok("dump"), runner.ok("dump"));
}
