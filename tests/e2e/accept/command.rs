//! Tests the arguments that `loopdb accept` takes and refuses, and that an acceptance leaves runs and verdicts as they
//! were.

use serde_json::json;

use super::*;
use crate::support::{BINARY, each};

#[test]
fn it_records_who_accepted_which_reason_when_and_why() {
    let repo = with_two_open_reasons();
    let (tax, ship) = (id_about(&repo, "tax.py"), id_about(&repo, "ship.py"));
    let line = format!("accept work {tax} --why 'Tax comes next week.'");
    let answer = repo.loopdb_at("2030-01-02T03:04:05Z", &line).exits(0);
    answer
        .prints("Accepted 1 reason")
        .prints("unfinished at ship.py")
        .prints(&ship);
    assert_eq!(
        reason_about(&repo, "tax.py")["accepted"],
        json!({"by": "Ada", "why": "Tax comes next week.", "at": "2030-01-02T03:04:05Z"})
    );
    assert_eq!(reason_about(&repo, "ship.py")["accepted"], json!(null));
    repo.loopdb(MERGE_GATE).exits(1).prints(&ship);

    let rest = repo.json("accept --all --by Grace --why 'So does shipping.'");
    assert_eq!(each(&rest["acceptances"], "id"), json!([ship]));
    assert_eq!(rest["open"], json!([]));
    assert_eq!(each(&acceptances(&repo), "by"), json!(["Ada", "Grace"]));
    repo.ok(MERGE_GATE);

    let edit = "UPDATE acceptances SET accepted_by = 'Mallory'";
    repo.database().execute(edit, []).unwrap();
    repo.loopdb(MERGE_GATE)
        .exits(1)
        .prints("digest does not match");
}

#[test]
fn the_issue_may_be_left_out_and_a_repeated_command_adds_nothing() {
    let repo = with_two_open_reasons();
    let tax = id_about(&repo, "tax.py");
    let line = format!("accept {tax} {tax} --why Later");
    repo.ok(&line);
    repo.loopdb(&line).exits(0).prints("already accepted");
    assert_eq!(each(&acceptances(&repo), "by"), json!(["Ada"]));

    // A second person's acceptance is recorded too, but the reason still shows the first one.
    repo.ok(&format!("{line} --by Grace"));
    assert_eq!(each(&acceptances(&repo), "by"), json!(["Ada", "Grace"]));
    assert_eq!(reason_about(&repo, "tax.py")["accepted"]["by"], "Ada");

    repo.ok("accept --all --why Later");
    let dump = repo.ok("dump");
    repo.loopdb("accept --all --why Later")
        .exits(0)
        .prints("No reason is open");
    assert_eq!(repo.ok("dump"), dump);
}

#[test]
fn bad_input_is_exit_2_and_records_nothing() {
    let repo = with_two_open_reasons();
    let (tax, ship) = (id_about(&repo, "tax.py"), id_about(&repo, "ship.py"));
    let dump = repo.ok("dump");
    for words in [
        &format!("work {tax} zzzzzzzzzz"),
        "zzzzzzzzzz",
        "work 12ab",
        "12ab",
        "work",
        "",
    ] {
        let ran = repo.loopdb(&format!("accept {words} --why Fine"));
        ran.exits(2).says(&tax).says(&ship);
    }
    for (line, cause) in [
        ("accept --all", "--why"),
        ("accept --all --why ' '", "blank"),
        (
            &format!("accept --all --why {}", "x".repeat(2001)),
            "longer than",
        ),
        ("accept --all --why Fine --by ''", "blank"),
        (
            &format!("accept {tax} --all --why Fine"),
            "together with ids",
        ),
        ("accept 43 --all --why Fine", "no issue 43"),
        ("accept --all --why Fine --run-id other", "no run other"),
    ] {
        repo.loopdb(line).exits(2).says(cause);
    }
    repo.git("config --unset user.name");
    repo.loopdb("accept --all --why Fine")
        .exits(2)
        .says("--by NAME");
    assert_eq!(repo.ok("dump"), dump);
}

#[test]
fn a_gate_and_an_agent_are_refused() {
    let repo = with_two_open_reasons();
    for variable in ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"] {
        let ran = Ran::of(repo.command("accept --all --why Fine").env(variable, "1"));
        ran.exits(3).says("only a person");
    }
    let attempt = |name| format!("'{BINARY}' accept work --all --why Fine; echo $? >../{name}");
    let mut run = repo.command("run other --task Mend --max-iterations 1");
    run.args(["--agent", &attempt("agent")]);
    run.args(["--gate", &format!("test={}; false", attempt("gate"))]);
    Ran::of(&mut run).exits(1);
    assert_eq!(
        [repo.read("../agent"), repo.read("../gate")],
        ["3\n", "3\n"]
    );
    assert_eq!(acceptances(&repo), json!([]));
}

#[test]
fn it_changes_no_verdict_and_hides_no_tick() {
    let repo = with_two_open_reasons();
    let answers = || {
        let (listed, shown) = (repo.json("list")["runs"].take(), repo.json("show work"));
        let exported = repo.json("export work");
        json!([
            each(&listed, "uid"),
            each(&listed, "digest"),
            listed[0]["audit"]["verdict"],
            [&shown["tick"], &shown["audit"]["verdict"]],
            [&exported["gates"], &exported["loopdb"]["digest"]],
            repo.ok("export").lines().count(),
            each(&repo.json("history work")["runs"], "digest"),
            each(&repo.json("list --verdict review")["runs"], "uid"),
            repo.json("stats"),
            repo.json("status"),
            repo.json("sql 'SELECT * FROM v_runs'"),
            repo.json("why HEAD"),
        ])
    };
    let without_acceptances = |answers: Value| {
        let accepted = regex::Regex::new(r#""accepted":(null|\{[^}]*\})"#).unwrap();
        accepted.replace_all(&answers.to_string(), "").into_owned()
    };
    let before = without_acceptances(answers());
    repo.ok("accept --all --why Fine");
    assert_eq!(without_acceptances(answers()), before);
}

#[test]
fn a_run_goes_on_after_it_with_its_whole_budget() {
    let repo = with_two_open_reasons();
    repo.commit("notes.txt", "first try\n");
    let red = "record work --max-iterations 2 --gate test=false";
    let first = repo.json(&format!("{red} --new-run"));
    repo.ok("accept --all --why Fine");
    assert_eq!(acceptances(&repo).as_array().unwrap().len(), 2);

    let second = repo.loopdb(&format!("{red} --json")).exits(1).json();
    assert_eq!(second["run_id"], first["run_id"]);
    assert_eq!(second["decision"]["iteration"], 2);
    repo.ok("verify");
}

#[test]
fn the_next_run_has_the_start_that_it_would_have_had() {
    let starts = [false, true].map(|accepts| {
        let repo = with_two_open_reasons();
        if accepts {
            repo.ok("accept --all --why Fine");
        }
        repo.commit("notes.txt", "more\n");
        let mut start = repo.json("start work --new-run");
        [
            start["start"]["commit"].take(),
            start["start"]["inherited_from"].is_null().into(),
        ]
    });
    assert!(starts[0][0].is_string(), "{starts:?}");
    assert_eq!(starts[0], starts[1]);
}
