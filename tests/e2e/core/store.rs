//! Tests how loopdb finds the store and the config, and that it can read a store that it cannot write.

use serde_json::json;

use super::{GREEN, RED, refused};
use crate::support::{Ran, Sandbox};

const READERS: [&str; 7] = [
    "history 42",
    "show 42",
    "block 42",
    "closure 42",
    "export 42",
    "dump",
    "brief 42 --brief ../task.md",
];

fn in_folder(sandbox: &Sandbox, folder: &str, line: &str) -> Ran {
    std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    Ran::of(sandbox.command(line).current_dir(sandbox.path(folder)))
}

fn budget_of(budget: u8) -> String {
    json!({"knobs": {"loop": {"max_iterations": budget}}}).to_string()
}

#[test]
fn subfolders_and_worktrees_share_the_store_and_the_primary_checkouts_config() {
    let sandbox = Sandbox::repository();
    sandbox.commit("loop.json", &budget_of(5));
    sandbox.git("worktree add -q ../linked");
    sandbox.write("../linked/loop.json", budget_of(10));
    for (tick, folder) in (1..).zip(["src/deep", "../linked", "../linked/src", "."]) {
        let answer = in_folder(&sandbox, folder, &format!("record 42 --json {RED}"))
            .exits(0)
            .json();
        assert_eq!(
            (&answer["tick"], &answer["decision"]["budget"]),
            (&json!(tick), &json!(5)),
            "{folder}"
        );
    }
    assert_eq!(sandbox.git("status --porcelain --ignored"), "");
    sandbox.git("clean -qfdx");
    assert_eq!(sandbox.json("show 42")["tick"], 4);
}

#[test]
fn a_bare_layout_takes_the_config_from_the_worktree() {
    let sandbox = Sandbox::repository();
    sandbox.commit("loop.json", &budget_of(5));
    sandbox.git("clone -q --bare . ../bare.git");
    sandbox.git("-C ../bare.git worktree add -q ../tree main");
    let (info, outer) = (
        sandbox.json("-C ../tree info"),
        sandbox.root.parent().unwrap(),
    );
    assert_eq!(info["store"], json!(outer.join("bare.git/loopdb")));
    assert_eq!(info["config"], json!(outer.join("tree/loop.json")));
}

#[test]
fn outside_git_the_nearest_store_serves_with_the_config_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.write("loop.json", budget_of(5));
    assert_eq!(
        in_folder(&sandbox, "a/b", &format!("record 42 --json {RED}")).json()["decision"]["budget"],
        5
    );
    assert_eq!(sandbox.json("show 42")["tick"], 1);
    std::fs::create_dir(sandbox.path("a/.loopdb")).unwrap();
    let info = in_folder(&sandbox, "a/b", "info --json").json();
    assert_eq!(
        (&info["store"], &info["config"]),
        (&json!(sandbox.path("a/.loopdb")), &json!(null))
    );
}

#[test]
fn the_flag_outranks_the_variable_which_outranks_the_repository() {
    let sandbox = Sandbox::repository();
    let store = |variable: &str, line: &str| {
        Ran::of(sandbox.command(line).env("LOOPDB_STORE", variable)).json()["store"].clone()
    };
    assert_eq!(store("", "info --json"), json!(sandbox.store()));
    assert_eq!(store("named", "info --json"), json!(sandbox.path("named")));
    assert_eq!(
        store("named", "--store flag info --json"),
        json!(sandbox.path("flag"))
    );
    assert_eq!(
        store("named", "info --json --store flag"),
        json!(sandbox.path("flag"))
    );
    refused(
        &sandbox,
        &format!("record 42 {RED} --store README/store"),
        4,
    )
    .says("--store");
}

#[test]
fn only_commands_that_write_make_the_store() {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Task");
    for line in READERS {
        refused(&sandbox, line, 2).says("there is no store");
    }
    assert_eq!(sandbox.json("info")["format_version"], json!(null));
    assert!(!sandbox.store().exists());
    sandbox.ok(&format!("record 42 {RED}"));
    let info = sandbox.json("info");
    assert_eq!(
        (&info["database"], &info["format_version"]),
        (&json!(sandbox.store().join("ledger.db")), &json!(3))
    );
    refused(&sandbox, "history 43", 2).says("no issue 43");
    refused(&sandbox, "show 42 --tick 2", 2).says("no tick 2");
    for command in ["history", "block", "closure", "export"] {
        refused(&sandbox, &format!("{command} 42 --run-id x"), 2).says("no run x");
    }
}

#[test]
fn file_arguments_stay_relative_to_the_working_directory_under_dash_c() {
    let sandbox = Sandbox::repository();
    sandbox.write("../away/g.json", r#"[{"gate": "test"}]"#);
    sandbox.write("../away/task.md", "Task");
    in_folder(
        &sandbox,
        "../away",
        "record 42 -C ../work --loop --gates g.json --brief task.md --out next.md",
    )
    .exits(0);
    assert!(sandbox.read("../away/next.md").starts_with("Task\n"));
    assert_eq!(
        sandbox.json("show 42")["commit"],
        sandbox.git("rev-parse HEAD")
    );
    refused(&sandbox, "history 42 -C absent", 2).says("-C absent");
}

#[test]
fn root_never_guesses_which_worktree_the_gates_ran_in() {
    let sandbox = Sandbox::repository();
    let primary = sandbox.commit("loop.json", &budget_of(5));
    let answer = in_folder(
        &sandbox,
        "../away",
        &format!("record 42 --root ../work --json {RED}"),
    )
    .exits(0)
    .json();
    assert_eq!(
        (&answer["commit"], &answer["decision"]["budget"]),
        (&json!(primary), &json!(5))
    );
    sandbox.git("worktree add -q ../linked");
    sandbox.git("-C ../linked commit -q --allow-empty -m Work");
    refused(&sandbox, &format!("record 42 --root . {RED}"), 2).says("-C");
    for flag in ["-C ../linked", "--commit linked"] {
        assert_eq!(
            sandbox.json(&format!("record 42 --root . {flag} {RED}"))["commit"],
            sandbox.git("rev-parse linked")
        );
    }
}

#[test]
fn the_answers_outlive_the_commits_and_the_evidence() {
    let sandbox = Sandbox::repository();
    sandbox.git("checkout -q -b work");
    for (content, gate) in [("1", RED), ("2", GREEN)] {
        sandbox.commit("a", content);
        sandbox.ok(&format!("record 42 --loop --attach a {gate}"));
    }
    let answers =
        || ["history 42", "block 42", "closure 42", "export 42"].map(|line| sandbox.ok(line));
    let before = answers();
    for line in [
        "checkout -q main",
        "branch -q -D work",
        "reflog expire --expire=now --all",
        "gc -q --prune=now",
    ] {
        sandbox.git(line);
    }
    sandbox.ok("prune --retention 1");
    assert_eq!(sandbox.json("verify")["commits"]["missing"], 2);
    assert_eq!(
        sandbox.json("show 42 --tick 1")["gates"][0]["output"],
        json!(null)
    );
    assert_eq!(answers(), before);
}

#[test]
fn a_read_only_store_gives_every_answer_and_takes_no_record() {
    let sandbox = Sandbox::new();
    sandbox.write("../task.md", "Task");
    sandbox.ok(&format!("record 42 --loop {RED}"));
    let before = READERS.map(|line| sandbox.ok(line));
    sandbox.make_read_only(".loopdb");
    let unprivileged = |line: &str| Ran::of(&mut sandbox.unprivileged(line));
    assert_eq!(
        READERS.map(|line| unprivileged(line).exits(0).stdout),
        before
    );
    unprivileged(&format!("record 42 {RED}"))
        .exits(4)
        .says("--store");
    sandbox.script("chmod -R u+w .loopdb");
}
