//! Tests that every output shows an acceptance, and that the person's words are redacted and never read as markup.

use serde_json::json;

use super::*;
use crate::exchange::handmade;
use crate::report::in_order;

fn report(repo: &Sandbox, issue: &str) -> String {
    repo.ok(&format!("report {issue} --out ../report.html"));
    repo.read("../report.html")
}

/// Runs each command that shows acceptances, and returns it with its output. The acceptance must be at tick 2.
fn outputs(repo: &Sandbox) -> Vec<(&'static str, String)> {
    let lines = [
        "history work",
        "history work --json",
        "show work",
        "show work --json",
        "show work --tick 2",
        "show work --tick 2 --json",
        "list --json",
        "closure work",
        "export work",
        "sql 'SELECT * FROM v_reasons'",
        "sql 'SELECT * FROM v_acceptances' --json",
        "dump",
    ];
    let mut outputs: Vec<_> = lines.iter().map(|line| (*line, repo.ok(line))).collect();
    outputs.push(("report", report(repo, ISSUE)));
    outputs
}

#[test]
fn every_output_names_the_person_and_the_explanation() {
    let repo = with_two_open_reasons();
    repo.ok("accept --all --by Lovelace --why Deliberate");
    for (command, output) in outputs(&repo) {
        let names_both = output.contains("Lovelace") && output.contains("Deliberate");
        assert!(names_both, "{command}: {output}");
    }
}

#[test]
fn the_persons_words_are_redacted_and_stay_text() {
    let repo = with_two_open_reasons();
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let words =
        "<script>x()</script> '); DROP TABLE runs; -- $(touch made) \u{1b}[2J\u{202e}\n# [a](b)";
    let mut accept = repo.command("accept --all");
    accept.args(["--by", &format!("{words} {secret}")]);
    accept.args(["--why", &format!("--{words} {secret}")]);
    let answer = Ran::of(&mut accept).exits(0).stdout;

    for (command, output) in outputs(&repo).into_iter().chain([("accept", answer)]) {
        assert!(!output.contains(&secret[..20]), "{command}: {output}");
        assert!(!output.contains('\u{1b}'), "{command}: {output}");
        let is_json = output.starts_with(['{', '[']);
        let is_harmless = !output.contains('\u{202e}') && !output.contains("\n# [a]");
        assert!(is_json || is_harmless, "{command}: {output}");
    }
    assert!(!report(&repo, ISSUE).contains("<script"));
    let why = acceptances(&repo)[0]["why"].as_str().unwrap().to_owned();
    let without_the_escape = words.replace("\u{1b}[2J", "");
    assert_eq!(
        why,
        format!("--{without_the_escape} [REDACTED:github-token]")
    );
    assert!(!repo.path("made").exists());
    repo.ok(MERGE_GATE);
}

#[test]
fn the_report_begins_with_the_open_findings_and_their_lines() {
    let repo = with_two_open_reasons();
    let (tax, ship) = (id_about(&repo, "tax.py"), id_about(&repo, "ship.py"));
    repo.ok(&format!("accept {tax} --why Deliberate"));
    let page = report(&repo, ISSUE);
    let parts = [
        "Open findings",
        "ship.py:",
        &ship,
        "raise NotImplementedError",
        "Accepted findings",
        &tax,
        "raise NotImplementedError",
        "Accepted by Ada",
        "Deliberate",
        "<span>Run ",
    ];
    in_order(&page, &parts);
    let calls_for_a_look = |repo| report(repo, "").contains("<article class=\"run\">");
    assert!(calls_for_a_look(&repo));

    repo.ok("accept --all --why Deliberate");
    assert!(!report(&repo, ISSUE).contains("Open findings"));
    assert!(report(&repo, "").contains("review, accepted") && !calls_for_a_look(&repo));
}

#[test]
fn an_acceptance_is_shown_where_the_run_that_found_the_reason_is_not() {
    let (sandbox, [_, accepting]) = (Sandbox::new(), handmade::accepted_runs());
    sandbox
        .loopdb_with_stdin("import -", handmade::archive(&[accepting]))
        .exits(0);
    let history = sandbox.loopdb("history 7").exits(0);
    history
        .prints("no gate notices add")
        .prints("accepted by Ada: it only logs");
    assert!(report(&sandbox, "7").contains("it only logs"));
    assert_eq!(sandbox.json("list")["runs"], json!([]));
    sandbox.ok("record 7 --gate-result test=pass");
    sandbox.ok("verify");
}

#[test]
fn what_a_blocked_agent_said_is_shown_as_its_own_words() {
    let sandbox = Sandbox::new();
    sandbox
        .loopdb_with_stdin("import -", handmade::archive(&handmade::accepted_runs()))
        .exits(0);
    for shown in [
        sandbox.ok("history 7"),
        sandbox.ok("show 7 --tick 1"),
        report(&sandbox, "7"),
    ] {
        assert!(
            shown.contains("the agent says: the API key is missing"),
            "{shown}"
        );
    }
}
