//! Tests the retention window, which keeps the files of only the newest ticks, both in the store and in a folder that
//! no store knows.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::observe::{RED, names, tick_files, tree};
use crate::support::{Sandbox, each, project};

const STRAYS: [&str; 6] = [
    "README.txt",
    "tick-foo",
    "tick7",
    "Tick1-a",
    "tick9223372036854775808-a",
    "tick2-folder/tick1-a",
];

fn with_runner_files(count: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    tick_files(1..=count, "log")
        .iter()
        .for_each(|name| sandbox.write(&format!("run/outputs/{name}"), "1234"));
    sandbox
}

#[test]
fn twenty_five_ticks_leave_six_to_twenty_five() {
    let sandbox = Sandbox::new();
    sandbox.record_notes(1, 25);
    assert_eq!(sandbox.kept(1), Vec::from_iter(6..=25));
    assert_eq!(sandbox.own_files(1), tick_files(6..=25, "note"));
    assert_eq!(
        sandbox.column::<String>("SELECT concat_ws(' ', ticks, files, bytes) FROM prune_log"),
        ["1 1 100"; 5]
    );
}

#[test]
fn each_value_of_retention_means_what_the_table_says() {
    for (value, lowest, warning) in [
        ("null", 6, None),
        ("3", 23, None),
        ("0", 1, None),
        ("1e30", 1, None),
        ("-1", 1, Some("negative")),
        (r#""3""#, 6, Some("using 20")),
        ("true", 6, Some("using 20")),
        ("2.5", 6, Some("using 20")),
    ] {
        let sandbox = with_runner_files(25);
        sandbox.configure(&format!(r#""retention": {value}"#));
        let saved = tree(&sandbox.root);
        for command in ["prune", &format!("record 1 {RED} --tick 25")] {
            sandbox.restore(&saved);
            let ran = sandbox
                .loopdb(&format!("{command} --outputs run/outputs --store store"))
                .exits(0);
            assert_eq!(
                names(sandbox.path("run/outputs")),
                tick_files(lowest..=25, "log"),
                "{command} at {value}"
            );
            assert!(
                warning.map_or(ran.stderr.is_empty(), |text| ran.stderr.contains(text)),
                "{ran:?}"
            );
        }
    }
}

#[test]
fn the_template_is_a_config_without_warnings() {
    let sandbox = Sandbox::new();
    std::fs::copy(project("examples/loop.json"), sandbox.path("loop.json")).unwrap();
    let ran = sandbox.loopdb("info --json").exits(0);
    assert_eq!(
        (ran.stderr.as_str(), &ran.json()["retention"]),
        ("", &json!(20))
    );
    assert_eq!(ran.json()["policy"]["source"], "knobs.loop");
}

#[test]
fn a_config_beside_the_folder_comes_first_and_the_flag_before_it() {
    let sandbox = with_runner_files(9);
    sandbox.configure(r#""retention": 2"#);
    sandbox.write("run/loop.json", r#"{"outputs": {"retention": 6}}"#);
    sandbox.ok("prune --outputs run/outputs");
    assert_eq!(names(sandbox.path("run/outputs")), tick_files(4..=9, "log"));
    sandbox.ok(&format!("record 1 {RED} --outputs run/outputs --tick 10"));
    sandbox.ok(&format!("record 1 {RED}"));
    sandbox.ok("prune");
    assert_eq!(names(sandbox.path("run/outputs")), tick_files(6..=9, "log"));
    sandbox.ok("prune --retention 3");
    assert_eq!(names(sandbox.path("run/outputs")), tick_files([9], "log"));
}

#[test]
fn a_folder_is_pruned_without_a_store_and_only_its_tick_files_go() {
    let sandbox = with_runner_files(9);
    STRAYS
        .iter()
        .for_each(|name| sandbox.write(&format!("run/outputs/{name}"), "mine"));
    let before = tree(&sandbox.root);
    let counts =
        |dry_run| json!({"dry_run": dry_run, "ticks": 8, "files": 8, "runs": 0, "bytes": 32});
    assert_eq!(
        sandbox.json("prune --outputs run/outputs --retention 1 --dry-run"),
        counts(true)
    );
    assert_eq!(tree(&sandbox.root), before);
    assert_eq!(
        sandbox.json("prune --outputs run/outputs --retention 1"),
        counts(false)
    );
    assert_eq!(tree(&sandbox.root).len(), STRAYS.len() + 1);
    STRAYS
        .iter()
        .for_each(|name| assert_eq!(sandbox.read(&format!("run/outputs/{name}")), "mine"));
    assert_eq!(sandbox.ok("prune --outputs missing"), "Nothing to prune.\n");
    assert!(names(sandbox.store()).is_empty());
}

#[test]
fn a_stray_high_number_and_a_new_run_do_not_move_an_issues_window() {
    let sandbox = with_runner_files(3);
    sandbox.configure(r#""retention": 2"#);
    sandbox.write("run/outputs/tick999999-log", "");
    sandbox.ok(&format!("record 1 {RED} --outputs run/outputs --tick 2"));
    sandbox.ok(&format!(
        "record 1 {RED} --outputs run/outputs --tick 3 --new-run"
    ));
    sandbox.ok("prune --outputs run/outputs");
    assert_eq!(
        names(sandbox.path("run/outputs")),
        tick_files([2, 3, 999_999], "log")
    );
}

#[test]
fn a_link_named_as_a_tick_file_goes_and_its_target_stays() {
    let sandbox = with_runner_files(2);
    sandbox.write("precious/tick1-data", "mine");
    symlink(
        sandbox.path("precious"),
        sandbox.path("run/outputs/tick1-to-folder"),
    )
    .unwrap();
    symlink(
        sandbox.path("precious/tick1-data"),
        sandbox.path("run/outputs/tick1-to-file"),
    )
    .unwrap();
    sandbox.ok(&format!("record 1 {RED} --outputs run/outputs --tick 1"));
    assert_eq!(
        each(&sandbox.json("show 1")["files"], "name"),
        json!(["tick1-log"])
    );
    sandbox.ok(&format!("record 1 {RED} --outputs run/outputs --tick 2"));
    sandbox.ok("prune --retention 1");
    assert_eq!(names(sandbox.path("run/outputs")), tick_files([2], "log"));
    assert_eq!(sandbox.read("precious/tick1-data"), "mine");
}

#[test]
fn a_folder_that_became_a_link_is_not_followed() {
    for swapped in ["run", "run/outputs", ".loopdb/outputs", ".loopdb/outputs/1"] {
        let sandbox = with_runner_files(1);
        sandbox.write("note", "x");
        sandbox.ok(&format!(
            "record 1 {RED} --attach note --outputs run/outputs --tick 1"
        ));
        std::fs::rename(sandbox.path(swapped), sandbox.path("moved")).unwrap();
        symlink(sandbox.path("moved"), sandbox.path(swapped)).unwrap();
        let before = tree(&sandbox.path("moved"));
        sandbox.configure(r#""retention": 1"#);
        if swapped.starts_with(".loopdb") {
            sandbox
                .loopdb(&format!("record 1 {RED} --attach note"))
                .exits(4)
                .says("symbolic link");
        }
        sandbox.ok(&format!("record 1 {RED}"));
        sandbox.ok("prune 1 --forget");
        assert_eq!(tree(&sandbox.path("moved")), before, "{swapped}");
    }
}

#[test]
fn the_story_is_the_same_after_pruning() {
    let sandbox = Sandbox::repository();
    for (content, gate) in [
        ("a", "echo broken; false"),
        ("b", "echo still; false"),
        ("c", "true"),
    ] {
        sandbox.commit("work", content);
        sandbox.ok(&format!("record 1 --loop --gate 'test={gate}'"));
    }
    let story = || {
        let told = [
            "history 1",
            "history 1 --json",
            "block 1",
            "closure 1",
            "export 1",
        ]
        .map(|line| sandbox.ok(line));
        told.concat().replace("\"pruned\"", "\"kept\"")
    };
    let before = story();
    assert_eq!(sandbox.json("prune --older-than 0h")["ticks"], 3);
    assert_eq!(story(), before);
    sandbox.loopdb("show 1 --tick 1").exits(0).prints("pruned");
    let shown = sandbox.json("show 1 --tick 1");
    assert_eq!(
        (&shown["evidence"], &shown["gates"][0]["output"]),
        (&json!("pruned"), &json!(null))
    );
    assert_eq!(
        (&shown["files"][0]["bytes"], &shown["files"][0]["pruned"]),
        (&json!(7), &json!(true))
    );
    sandbox.ok("verify");
}

#[test]
fn a_failed_pass_is_a_logged_warning_and_the_next_catches_up() {
    let sandbox = with_runner_files(1);
    sandbox.configure(r#""retention": 1"#);
    sandbox.ok(&format!(
        "record 1 {RED} --max-iterations 2 --outputs run/outputs --tick 1"
    ));
    sandbox.write("run/loop.json", "{broken");
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(1)
        .says("warning: pruning failed")
        .prints("no iteration is left");
    assert_eq!(sandbox.kept(1), [1, 2]);
    assert!(sandbox.column::<String>("SELECT error FROM prune_log")[0].contains("loop.json"));
    sandbox.write("run/loop.json", "{}");
    sandbox.ok(&format!("record 1 {RED} --step again"));
    assert_eq!(sandbox.kept(1), [3]);
    assert!(names(sandbox.path("run/outputs")).is_empty());
}
