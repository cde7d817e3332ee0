//! Tests that `why FILE:LINE` finds the turn that wrote a line, however a person later committed it.

use serde_json::{Value, json};

use super::{edit, on_a_branch};
use crate::support::{Sandbox, each};

/// Runs `script` as the agent in a new run with this label, and leaves its work uncommitted.
fn turn(repo: &Sandbox, label: &str, script: &str) {
    repo.write("../task.md", "Work.\n");
    repo.write("../agent.sh", script);
    repo.ok(&format!(
        "run 1 --run-id {label} --base HEAD --allow suspect --brief ../task.md --agent 'sh ../agent.sh' --gate test=true"
    ));
}

/// Returns the labels of the runs that `why` says wrote the line.
fn writers(repo: &Sandbox, line: &str) -> Value {
    let answer = repo.loopdb(&format!("why {line} --json")).json();
    match answer["line_tick"] {
        Value::Null => json!([]),
        _ => each(&answer["runs"], "run_id"),
    }
}

/// Makes a repository in which the turn `one` has written line 10 of `numbers` and the file `notes`, and the turn `two`
/// has written line 30.
fn after_two_turns() -> Sandbox {
    let repo = on_a_branch();
    turn(
        &repo,
        "one",
        &format!("{}; echo first >notes", edit("10", "ten")),
    );
    turn(&repo, "two", &edit("30", "thirty"));
    repo
}

#[track_caller]
fn each_line_leads_to_its_turn(repo: &Sandbox, numbers: &str) {
    assert_eq!(writers(repo, &format!("{numbers}:10")), json!(["one"]));
    assert_eq!(writers(repo, "notes:1"), json!(["one"]));
    assert_eq!(writers(repo, &format!("{numbers}:30")), json!(["two"]));
    assert_eq!(writers(repo, &format!("{numbers}:20")), json!([]));
}

#[test]
fn a_line_is_traced_before_it_is_committed() {
    let repo = after_two_turns();
    each_line_leads_to_its_turn(&repo, "numbers");
    repo.loopdb("why numbers:10")
        .exits(0)
        .prints("not committed yet");
    repo.write("mine", "first\n");
    repo.loopdb("why mine:1").exits(2);
}

#[test]
fn a_line_is_traced_when_committed_in_parts_and_with_the_persons_own_edits() {
    let repo = after_two_turns();
    repo.script(&format!(
        "{}; echo mine >other; git add numbers other; git commit -qm One; git add .; git commit -qm Two",
        edit("20", "twenty")
    ));
    each_line_leads_to_its_turn(&repo, "numbers");
    let answer = repo.json("why numbers:10");
    assert_eq!(answer["runs"][0]["by"], "line");
    assert_eq!(answer["runs"][0]["gates_saw_tree"], false);
}

#[test]
fn a_line_is_traced_after_a_squash_onto_a_moved_base_with_no_snapshot_left() {
    let repo = after_two_turns();
    repo.script("git add .; git commit -qm Work");
    super::squash_after(&repo, &edit("20", "twenty"));
    each_line_leads_to_its_turn(&repo, "numbers");
}

#[test]
fn a_line_is_traced_after_its_file_was_moved_and_the_patches_were_pruned() {
    let repo = after_two_turns();
    turn(&repo, "three", "mv numbers figures");
    repo.script("git add -A; git commit -qm Work");
    repo.ok("prune --retention 1");
    each_line_leads_to_its_turn(&repo, "figures");
}

#[test]
fn a_line_that_a_turn_pulled_in_is_not_its_own() {
    let repo = on_a_branch();
    repo.script(&format!(
        "git checkout -q main; {}; git commit -qam Theirs; git checkout -q work; git commit -q --allow-empty -m Ours",
        edit("20", "twenty")
    ));
    turn(
        &repo,
        "one",
        &format!("git merge -q --no-edit main; {}", edit("10", "ten")),
    );
    repo.script("echo mine >other; git add .; git commit -qm Work");
    assert_eq!(writers(&repo, "numbers:10"), json!(["one"]));
    repo.loopdb("why numbers:20").exits(1);
}

#[test]
fn a_missing_file_of_revisions_to_ignore_does_not_stop_it() {
    let repo = after_two_turns();
    repo.script("git add .; git commit -qm Work; git config blame.ignoreRevsFile .absent");
    assert!(repo.json("why numbers:10")["commit"].is_string());
}
