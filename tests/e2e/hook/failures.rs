//! Tests that whatever goes wrong, the hook exits with 0, says why, and lets the agent stop.

use std::process::Stdio;

use serde_json::json;

use super::*;

const STOP: &str = r#"{"hook_event_name": "Stop", "session_id": "a"}"#;

/// Makes a repository whose gate is red, so that a working hook would send the agent back.
fn red() -> Sandbox {
    let sandbox = in_session();
    sandbox.write("answer", "41\n");
    sandbox
}

#[test]
fn a_wrong_command_line_is_a_message() {
    let sandbox = red();
    for (line, cause) in [
        ("hook --bogus", "--bogus"),
        ("hook 1 2", "unexpected argument '2'"),
        ("hook --max-iterations 99", "99"),
        ("hook --gate nothing", "gate's id"),
        ("hook --no-git", "leave out --no-git"),
        ("--color pink hook", "pink"),
        ("--bogus value hook", "--bogus"),
        ("--store list hook --bogus", "--bogus"),
        ("--store hook", "subcommand"),
        ("-C nowhere hook", "nowhere"),
    ] {
        Reply::from(sandbox.loopdb_with_stdin(line, STOP)).tells(cause);
    }
    for line in [
        "history hook --bogus",
        "--store hook list --bogus",
        "histroy hook",
    ] {
        sandbox.loopdb(line).exits(2);
    }
    sandbox
        .loopdb("hook --help")
        .exits(0)
        .prints("Usage: loopdb hook");
}

#[test]
fn a_broken_huge_or_unknown_event_is_a_message() {
    let sandbox = red();
    for (event, cause) in [
        (b"".to_vec(), "it is empty"),
        (STOP.as_bytes()[..20].to_vec(), "not valid JSON"),
        (b"\xff\x00\x01".to_vec(), "not valid JSON"),
        (b"[]".to_vec(), "not a JSON object"),
        (br#"{"hook_event_name": 7}"#.to_vec(), "no hook_event_name"),
        (
            br#"{"hook_event_name": "SubagentStop"}"#.to_vec(),
            "SubagentStop",
        ),
        (vec![b'['; 100_000], "nesting"),
        (vec![b' '; 65 << 20], "64 MiB"),
    ] {
        Reply::from(sandbox.loopdb_with_stdin("hook", event))
            .tells(cause)
            .tells("loopdb init");
    }
    assert_eq!(passes(&sandbox), "");
    let long = format!(
        r#"{{"hook_event_name": "AfterAgent", "cwd": 1, "prompt": "\ud83d {}"}}"#,
        "a".repeat(1 << 20)
    );
    Reply::from(sandbox.loopdb_with_stdin("hook", long)).sends_back("41");
}

#[test]
fn a_broken_store_or_repository_is_a_message_and_the_turn_is_judged_later() {
    let sandbox = red();
    for (breaking, mending, cause) in [
        (
            "mkdir .git/loopdb; echo junk >.git/loopdb/ledger.db",
            "rm -r .git/loopdb",
            "not a loopdb store",
        ),
        (
            "cp .git/index ../index; echo junk >.git/index",
            "cp ../index .git/index",
            "git status",
        ),
        (
            "mkdir .git/loopdb-hook/notes.json.new",
            "rmdir .git/loopdb-hook/notes.json.new",
            "the hook's notes",
        ),
    ] {
        turn(&sandbox, breaking).tells(cause);
        sandbox.script(mending);
    }
    turn(&sandbox, "echo junk >.git/loopdb-hook/notes.json").sends_back("iteration 2 of 3");
}

#[test]
fn without_git_or_gates_it_says_what_is_lacking() {
    turn(&Sandbox::new(), "true").tells("needs a git worktree");
    turn(&Sandbox::repository(), "echo more >README")
        .tells("there are no gates")
        .tells("loopdb init");
    let sandbox = red();
    sandbox.write("../stop.json", STOP);
    let answer = sandbox.script("PATH=/nowhere \"$LOOPDB\" hook <../stop.json");
    Reply(serde_json::from_str(&answer).unwrap()).tells("cannot run git");
}

#[test]
fn a_panic_or_a_full_disk_is_a_message() {
    for (fault, cause) in [("panic", "a bug in loopdb"), ("full", "No space left")] {
        let sandbox = red();
        sandbox.write("../stop.json", STOP);
        let stop = std::fs::File::open(sandbox.path("../stop.json")).unwrap();
        Reply::from(Ran::of(
            sandbox
                .command("hook")
                .stdin(stop)
                .env("LOOPDB_FAULT", format!("{fault}:1")),
        ))
        .tells(cause);
        turn(&sandbox, "true").sends_back("iteration 2 of 3");
    }
}

#[test]
fn a_closed_stdout_is_still_exit_0() {
    let sandbox = red();
    sandbox.write("../stop.json", STOP);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let stop = std::fs::File::open(sandbox.path("../stop.json")).unwrap();
    Ran::of(
        sandbox
            .command("hook")
            .stdin(stop)
            .stdout(writer)
            .stderr(Stdio::null()),
    )
    .exits(0);
    sandbox.script("\"$LOOPDB\" hook <../stop.json >&-");
    assert_eq!(iterations(&sandbox), json!([1, 2]));
}

#[test]
fn a_call_that_is_killed_spends_nothing_and_a_timeout_that_is_too_short_is_named() {
    let sandbox = with_gate(
        "[ ! -e \"$HOME/signal\" ] || { kill -$(cat \"$HOME/signal\") $PPID; sleep 1; }; false",
    );
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo 41 >answer; echo TERM >../signal").tells("interrupted");
    sandbox.write("../signal", "KILL");
    assert_eq!(sandbox.loopdb_with_stdin("hook", STOP).code, None);
    turn(&sandbox, "true").tells("raise the hook's `timeout`");
    turn(&sandbox, "rm ../signal").sends_back("iteration 2 of 3");
}

#[test]
fn it_keeps_off_a_run_that_another_loop_is_driving() {
    let sandbox = in_session();
    sandbox.write("../task.md", "Answer.\n");
    sandbox.write("../stop.json", STOP);
    let agent = "echo 41 >answer; env -u LOOPDB_ITERATION -u GEMINI_CLI_LOOPDB_HOOK \"$LOOPDB\" hook <../stop.json >../said";
    sandbox.write("../agent.sh", agent);
    sandbox.script("$LOOPDB run main --brief ../task.md --agent 'sh ../agent.sh' --max-iterations 1 || [ $? = 1 ]");
    Reply(serde_json::from_str(&sandbox.read("../said")).unwrap())
        .tells("another loopdb is driving");
}
