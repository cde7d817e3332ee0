//! Tests accepting a reason that the hook found in work that is not committed yet.

use serde_json::json;

use super::*;

const DOUBT: &str = "the rate is canned";

/// Makes a repository in which one turn of an agent has written `tax.py`, and a reviewer has doubted it. Returns it
/// with the hook's reply.
fn after_a_reviewed_turn() -> (Sandbox, Value) {
    let repo = Sandbox::repository();
    repo.git("config user.name Ada");
    let answer = json!({"findings": [{"path": "tax.py", "line": 2, "why": DOUBT}]});
    repo.write("../answer.json", answer.to_string());
    let config = json!({"gates": [{"id": "test", "run": "true"}], "audit": {"probes": 0}});
    repo.commit("loop.json", &config.to_string());
    repo.git("switch -q -c work");
    let hook = |event: &str| {
        let event = json!({"hook_event_name": event, "session_id": "s", "prompt": "Add tax."});
        let line = "hook --reviewer 'cat >/dev/null; cat $HOME/answer.json'";
        repo.loopdb_with_stdin(line, event.to_string()).exits(0)
    };
    hook("SessionStart");
    hook("UserPromptSubmit");
    repo.write("tax.py", "def tax(price):\n    return 20\n");
    let reply = hook("Stop").json();
    (repo, reply)
}

#[test]
fn the_person_reads_the_reviewers_words_and_the_ledger_never_gets_them() {
    let (repo, reply) = after_a_reviewed_turn();
    assert!(
        !reply["reason"].to_string().contains("loopdb accept"),
        "{reply}"
    );
    repo.loopdb("accept").exits(2).says(DOUBT);
    assert!(
        reason_about(&repo, "tax.py")["detail"]
            .to_string()
            .contains(DOUBT)
    );
    assert!(repo.ok("report work --out -").contains(DOUBT));

    repo.ok("accept --all --why 'It is a flat fee.'");
    assert!(!repo.ok("dump").contains(DOUBT));
    repo.git("init -q --bare ../origin.git");
    repo.git("remote add origin ../origin.git");
    repo.git("add tax.py");
    repo.git("commit -q -m 'Add tax'");
    repo.ok("push work --remote origin --evidence");
    let pushed = repo.git("-C ../origin.git log --all --patch");
    assert!(
        pushed.contains("It is a flat fee.") && !pushed.contains(DOUBT),
        "{pushed}"
    );

    repo.loopdb_at("2099-01-01T00:00:00Z", "prune --older-than 1d")
        .exits(0);
    assert!(!repo.ok("show work --json").contains(DOUBT));
}

#[test]
fn an_acceptance_of_a_snapshot_holds_for_the_commit() {
    let (repo, _) = after_a_reviewed_turn();
    repo.git("add tax.py");
    repo.git("commit -q -m 'Add tax'");
    repo.loopdb(MERGE_GATE).exits(1).prints("reviewer");
    repo.ok("accept --all --why 'It is a flat fee.'");
    repo.ok(MERGE_GATE);
    audit(&repo).exits(0);
}
