//! Tests the files of a tick: attachments, briefs, and the files in a runner's own folder that `--outputs` names.

use serde_json::json;

use super::observe::{RED, names, tree};
use crate::support::{Ran, Sandbox, each};

#[test]
fn attachments_get_plain_names_of_their_own() {
    let sandbox = Sandbox::new();
    let long = format!("{}.txt", "n".repeat(200));
    for name in ["a/my $(notes).txt", "b/my $(notes).txt", "brief.md", &long] {
        sandbox.write(name, "abc");
    }
    let attached = format!(
        "--attach 'a/my $(notes).txt' --attach 'b/my $(notes).txt' --attach brief.md --attach {long}"
    );
    let brief = sandbox.ok(&format!(
        "record 1 --loop {RED} {attached} --brief brief.md"
    ));
    let files = &sandbox.json("show 1")["files"];
    let capped = format!("tick1-{}.txt", "n".repeat(96));
    assert_eq!(
        each(files, "name"),
        json!([
            "tick1-my___notes_.txt",
            "tick1-my___notes_-2.txt",
            "tick1-brief.md",
            capped,
            "tick1-brief-2.md"
        ])
    );
    assert_eq!(
        files[0]["sha256"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(sandbox.read(files[4]["path"].as_str().unwrap()), brief);
}

#[test]
fn a_binary_attachment_is_kept_byte_for_byte() {
    let sandbox = Sandbox::new();
    let content: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    sandbox.write("shot.png", &content);
    sandbox.ok(&format!("record 1 {RED} --attach shot.png"));
    assert!(std::fs::read(sandbox.path(".loopdb/outputs/1/tick1-shot.png")).unwrap() == content);
}

#[test]
fn an_issue_key_is_never_a_path() {
    let sandbox = Sandbox::new();
    sandbox.write("note", "x");
    for key in ["..", "../../x", "a/b", "a_b"] {
        sandbox.ok(&format!("record {key} {RED} --attach note"));
    }
    assert_eq!(tree(&sandbox.path(".loopdb/outputs")).len(), 4);
    assert_eq!(
        names(&sandbox.root),
        [".loopdb", "note"].map(String::from).into()
    );
}

#[test]
fn a_runners_files_are_registered_where_they_lie() {
    let sandbox = Sandbox::new();
    sandbox.write("out/tick7-a b.log", "\x1b[31mred");
    sandbox.write("out/tick8-next.log", "");
    let before = tree(&sandbox.path("out"));
    assert_eq!(
        sandbox.json(&format!("record 1 {RED} --outputs out --tick 7"))["tick"],
        7
    );
    assert_eq!(
        each(&sandbox.json("show 1")["files"], "path"),
        json!([sandbox.path("out/tick7-a b.log")])
    );
    assert_eq!(tree(&sandbox.path("out")), before);
    assert_eq!(
        sandbox.json(&format!("record 1 {RED} --outputs missing --tick 9"))["tick"],
        9
    );
}

#[test]
fn refusals_name_their_cause_and_change_nothing() {
    let sandbox = Sandbox::new();
    sandbox.record_notes(1, 1);
    sandbox.write("out/tick7-a", "x");
    sandbox.ok(&format!("record 1 {RED} --outputs out --tick 7"));
    let before = tree(&sandbox.root);
    for (line, code, cause) in [
        (format!("record 1 {RED} --outputs out"), 2, "--tick"),
        (format!("record 1 {RED} --tick 8"), 2, "--outputs"),
        (
            format!("record 1 {RED} --outputs out --tick 7"),
            3,
            "not above",
        ),
        (
            format!("record 2 {RED} --outputs ./out/ --tick 8"),
            3,
            "belongs to issue 1",
        ),
        (
            format!("record 1 {RED} --outputs note --tick 8"),
            2,
            "not a folder",
        ),
        (
            format!("record 2 {RED} --outputs .loopdb/outputs/1 --tick 99"),
            2,
            "inside the store",
        ),
        (
            format!("record 2 {RED} --outputs .loopdb/outputs/1 --tick 99 --store other"),
            2,
            "inside a store",
        ),
        (format!("record 1 {RED} --attach missing"), 2, "missing"),
        (format!("record 1 {RED} --attach out"), 2, "directory"),
        (
            "prune --outputs .loopdb/outputs/1 --retention 1".into(),
            2,
            "inside a store",
        ),
        ("prune --outputs note".into(), 2, "not a folder"),
        (
            "prune --outputs elsewhere --older-than 1d".into(),
            2,
            "in no store",
        ),
        (
            "prune 1 --outputs elsewhere".into(),
            2,
            "not a folder of issue 1",
        ),
        ("prune --forget".into(), 2, "--older-than"),
        ("prune 2 --forget".into(), 2, "no issue 2"),
        ("prune --older-than 90".into(), 2, "90d"),
        ("prune --store other".into(), 2, "no store"),
    ] {
        sandbox.loopdb(&line).exits(code).says(cause);
        assert!(tree(&sandbox.root) == before, "{line}");
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "release builds have no fail points")]
fn a_removal_left_by_a_crash_spares_the_folders_next_owner() {
    let sandbox = Sandbox::new();
    sandbox.write("out/tick1-log", "old");
    sandbox.ok(&format!("record 1 {RED} --outputs out --tick 1"));
    let saved = tree(&sandbox.root);
    let crashes_before_removing = |point: u32| {
        sandbox.restore(&saved);
        let ran = Ran::of(
            sandbox
                .command("prune 1 --forget")
                .env("LOOPDB_FAULT", format!("crash:{point}")),
        );
        ran.stderr.contains("remove a tick file")
    };
    assert!((1..100).any(crashes_before_removing));
    assert_eq!(sandbox.ok("prune --dry-run"), "Would prune 1 file (3 B).\n");
    sandbox.write("out/tick1-log", "new");
    sandbox.ok(&format!("record 2 {RED} --outputs out --tick 1"));
    assert_eq!(sandbox.read("out/tick1-log"), "new");
}
