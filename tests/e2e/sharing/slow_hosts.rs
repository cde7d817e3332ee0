//! Tests `push` with a host that is slow to take many refs, drops the connection, or denies write access.

use serde_json::json;

use super::team::{FETCH, PUSH, Team, green, quietly};
use crate::support::Sandbox;

const ISSUES: usize = 30;

fn with_many_issues(team: &Team) -> Sandbox {
    let clone = team.member();
    for issue in 0..ISSUES {
        green(&clone, &issue.to_string());
    }
    clone
}

#[test]
fn many_refs_go_in_several_calls_and_the_first_is_small() {
    let team = Team::new();
    let clone = with_many_issues(&team);
    team.remote
        .write_program("hooks/pre-receive", "wc -l >>../calls");
    assert_eq!(quietly(&clone, PUSH, "pushed"), json!([ISSUES]));
    let calls = team.remote.read("../calls");
    assert_eq!(calls.split_whitespace().next(), Some("8"), "{calls}");
    assert_eq!(quietly(&team.member(), FETCH, "imported"), json!([ISSUES]));
}

#[test]
fn what_a_host_took_without_answering_counts_as_pushed() {
    let team = Team::new();
    let clone = with_many_issues(&team);
    // The first call moves its refs, and then the connection is lost before the host has said so.
    let die_once =
        r#"[ "$1" = committed ] && [ ! -e ../died ] || exit 0; touch ../died; kill -9 $PPID"#;
    team.remote
        .write_program("hooks/reference-transaction", die_once);
    let counts = quietly(
        &clone,
        &format!("{PUSH} --evidence"),
        "pushed duplicates evidence",
    );
    assert!(team.remote.path("../died").exists());
    assert_eq!(counts, json!([ISSUES, 0, ISSUES]));
}

#[test]
fn a_host_that_denies_write_access_is_asked_once_and_gets_that_hint() {
    let team = Team::new();
    let clone = with_many_issues(&team);
    let deny = "echo tried >>../tries; echo 'User permission denied for writing.'; exit 1";
    team.remote.write_program("hooks/pre-receive", deny);
    let ran = clone.loopdb(PUSH).exits(4).says("denies write access");
    assert!(!ran.stderr.contains("sync.prefix"), "{ran:#?}");
    assert_eq!(team.remote.read("../tries"), "tried\n");
}
