//! Tests many writers at once, and that only a writer ever waits for a lock.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use super::observe::{RED, tick_files};
use crate::support::{Ran, Sandbox};

const REPORT: &[u8] = br#"[{"gate": "test", "ok": false}]"#;

fn start(sandbox: &Sandbox, line: &str) -> Child {
    sandbox
        .command(line)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

/// Runs 32 calls of `record` where there is no store yet. Each waits for the end of its stdin, so that they all begin
/// to write together.
fn race(target: impl Fn(u32) -> String) -> (Sandbox, Vec<Ran>) {
    let sandbox = Sandbox::repository();
    sandbox.write("../note", "x");
    let line = |n| format!("record {} --gates - --attach ../note --json", target(n));
    let mut children: Vec<Child> = (0..32).map(|n| start(&sandbox, &line(n))).collect();
    children
        .iter_mut()
        .for_each(|child| child.stdin.as_mut().unwrap().write_all(REPORT).unwrap());
    children
        .iter_mut()
        .for_each(|child| drop(child.stdin.take()));
    let answers = children.into_iter().map(finish).collect();
    sandbox.ok("verify");
    (sandbox, answers)
}

fn sorted_ticks(answers: Vec<Ran>) -> Vec<i64> {
    let mut ticks: Vec<i64> = answers
        .into_iter()
        .map(|ran| ran.exits(0).json()["tick"].as_i64().unwrap())
        .collect();
    ticks.sort_unstable();
    ticks
}

#[test]
fn thirty_two_writers_to_one_issue_each_get_a_number() {
    let (sandbox, answers) = race(|_| "1".into());
    assert_eq!(sorted_ticks(answers), Vec::from_iter(1..=32));
    assert_eq!(sandbox.column::<i64>("SELECT iterations FROM v_runs"), [32]);
    assert_eq!(sandbox.own_files(1), tick_files(13..=32, "note"));
}

#[test]
fn thirty_two_writers_to_many_issues_lose_nothing() {
    let (sandbox, answers) = race(|n| (1 + n % 16).to_string());
    assert_eq!(sorted_ticks(answers), [[1; 16], [2; 16]].concat());
    (1..=16).for_each(|issue| assert_eq!(sandbox.own_files(issue), tick_files([1, 2], "note")));
}

#[test]
fn a_budget_of_three_admits_exactly_three() {
    let (sandbox, answers) = race(|_| "1 --max-iterations 3".into());
    let count = |code| answers.iter().filter(|ran| ran.code == Some(code)).count();
    assert_eq!([0, 1, 3].map(count), [2, 1, 29], "{answers:#?}");
    assert_eq!(sandbox.own_files(1), tick_files(1..=3, "note"));
}

#[test]
fn thirty_two_retries_record_once() {
    let (_sandbox, answers) = race(|_| "1 --iteration 1".into());
    assert_eq!(
        answers
            .iter()
            .filter(|ran| ran.json()["replayed"] == false)
            .count(),
        1
    );
    assert_eq!(sorted_ticks(answers), [1; 32]);
}

#[test]
fn a_writer_says_that_it_waits_and_a_reader_does_not_wait() {
    let sandbox = Sandbox::new();
    sandbox.record_notes(1, 1);
    let waits_until = |release: &dyn Fn()| {
        let mut writer = start(&sandbox, &format!("record 1 {RED}"));
        let mut said = String::new();
        BufReader::new(writer.stderr.as_mut().unwrap())
            .read_line(&mut said)
            .unwrap();
        assert!(
            said.starts_with("warning: waiting for another process"),
            "{said}"
        );
        assert_eq!(sandbox.loopdb("history 1").exits(0).stderr, "");
        release();
        finish(writer).exits(0);
    };
    let lock = File::open(sandbox.store().join("lock")).unwrap();
    lock.lock().unwrap();
    waits_until(&|| lock.unlock().unwrap());
    let database = sandbox.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    waits_until(&|| database.execute_batch("ROLLBACK").unwrap());
    assert_eq!(sandbox.kept(1), [1, 2, 3]);
}

#[test]
fn no_lock_is_held_while_a_gate_runs() {
    let sandbox = Sandbox::new();
    sandbox.record_notes(1, 1);
    let mut outer = sandbox.command(&format!(
        r#"record 1 --json --gate 'test="$LOOPDB" record 2 {RED}'"#
    ));
    assert_eq!(
        Ran::of(outer.env("LOOPDB", crate::support::BINARY)).json()["decision"]["status"],
        "done"
    );
    assert_eq!(sandbox.kept(2), [1]);
}

#[test]
fn no_lock_is_held_while_input_or_output_waits() {
    let sandbox = Sandbox::new();
    // This is more than a pipe holds, so each process is known to be in the middle of reading or writing it.
    let padding = " ".repeat(300_000);
    sandbox.write("task.md", format!("Fix{padding}it."));
    let mut paged = start(&sandbox, &format!("record 1 --loop {RED} --brief task.md"));
    paged.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let mut readers = ["record 2 --gates -", "import -"].map(|line| start(&sandbox, line));
    readers.iter_mut().for_each(|child| {
        child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(padding.as_bytes())
            .unwrap()
    });
    sandbox.ok(&format!("record 3 {RED}"));
    sandbox.ok("prune");
    for child in readers.into_iter().chain([paged]) {
        finish(child);
    }
}
