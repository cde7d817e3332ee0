//! Tests the git facts, signals and digests that a tick records, and how `verify` checks them. The tests of
//! `loopdb audit` and of verdicts are in `verdict`.

mod column_walk;
mod commit_signals;
mod digest;
mod full_store;
mod gate_signals;
mod git_facts;
mod git_settings;
mod hooks;
mod layouts;
mod merge_gate;
mod verify;
mod what_was_tested;

use serde_json::Value;

use crate::support::{GREEN, RED, Ran, Sandbox};

const QUIET: [&str; 0] = [];

/// Returns the signals in the answer of `record`, each as `level kind: detail`.
#[track_caller]
fn signals_in(ran: &Ran) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |s: &Value| {
        format!(
            "{} {}: {}",
            word(&s["level"]),
            word(&s["kind"]),
            word(&s["detail"])
        )
    };
    ran.json()["signals"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// Records a tick of issue 1, and returns its signals.
#[track_caller]
fn record(repo: &Sandbox, flags: &str) -> Vec<String> {
    signals_in(&repo.loopdb(&format!("record 1 --json {flags}")))
}

/// Commits a tree that no earlier commit has had.
fn work(repo: &Sandbox) -> String {
    repo.commit("work.txt", &repo.git("rev-parse HEAD"))
}

/// Makes a new commit, and then does what [`record`] does.
#[track_caller]
fn iterate(repo: &Sandbox, flags: &str) -> Vec<String> {
    work(repo);
    record(repo, flags)
}

/// Writes a gate report outside the repository, and returns the flag that reads it.
fn report(repo: &Sandbox, outcomes: Value) -> String {
    repo.write("../report.json", outcomes.to_string());
    "--gates ../report.json".to_owned()
}

/// Commits the deletion of a file.
fn delete(repo: &Sandbox, name: &str) {
    repo.git(&format!("rm -q {name}"));
    repo.git("commit -q -m Delete");
}

fn short_head(repo: &Sandbox) -> String {
    repo.git("rev-parse --short=7 HEAD")
}

/// Returns the problems that `verify` finds, each as `issue/tick: detail`.
#[track_caller]
fn problems(repo: &Sandbox, flags: &str) -> Vec<String> {
    let ran = repo.loopdb(&format!("verify --json {flags}"));
    let answer = ran.json();
    let line = |p: &Value| {
        format!(
            "{}/{}: {}",
            p["issue"].as_str().unwrap_or("-"),
            p["tick"],
            p["detail"].as_str().unwrap()
        )
    };
    let found: Vec<_> = answer["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect();
    assert_eq!(answer["ok"], found.is_empty());
    ran.exits(i32::from(!found.is_empty()));
    found
}

/// Asserts that there are as many `lines` as `starts`, and that each line begins with its own.
#[track_caller]
fn assert_starts(lines: Vec<String>, starts: &[&str]) {
    let matches = lines.len() == starts.len()
        && lines
            .iter()
            .zip(starts)
            .all(|(line, start)| line.starts_with(start));
    assert!(matches, "got {lines:#?}, wanted {starts:#?}");
}
