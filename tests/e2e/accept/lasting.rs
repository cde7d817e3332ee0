//! Tests that an acceptance lasts until the accepted lines change, through rebases, pruning, archives and remotes.

use serde_json::json;

use super::*;
use crate::support::each;

fn accepted() -> Sandbox {
    let repo = with_two_open_reasons();
    repo.ok("accept --all --why 'They come next week.'");
    repo
}

#[track_caller]
fn assert_is_accepted(repo: &Sandbox) {
    for path in ["tax.py", "ship.py"] {
        assert_eq!(reason_about(repo, path)["accepted"]["by"], "Ada", "{path}");
    }
    repo.loopdb("history work").prints("They come next week.");
    repo.ok(MERGE_GATE);
}

/// Returns a clone that has both branches, no store, and `repo` as its origin.
fn clone_of(repo: &Sandbox) -> Sandbox {
    let clone = Sandbox::new();
    std::fs::remove_dir(clone.path(".loopdb")).unwrap();
    clone.git(&format!("clone -q '{}' .", repo.root.display()));
    clone.git("branch -q main origin/main");
    clone.git("remote set-head origin main");
    clone
}

/// Gives `repo` a bare origin that has both of its branches, and returns a second clone of that origin.
fn colleague_of(repo: &Sandbox) -> Sandbox {
    let clone = clone_of(repo);
    repo.git("clone -q --bare . ../origin.git");
    let origin = repo.path("../origin.git");
    repo.git(&format!("remote add origin '{}'", origin.display()));
    clone.git(&format!("remote set-url origin '{}'", origin.display()));
    clone
}

#[test]
fn it_survives_a_rebase_and_a_squash_and_lapses_when_its_lines_change() {
    let repo = accepted();
    repo.git("switch -q main");
    repo.commit("README", "others have worked too\n");
    repo.git("rebase -q main work");
    audit(&repo).exits(0);
    assert_is_accepted(&repo);

    repo.git("reset -q --soft main");
    repo.write("README", "and the work has docs now\n");
    repo.git("commit -q -a -m 'All of the work'");
    audit(&repo).exits(0);
    assert_is_accepted(&repo);

    repo.commit(
        "tax.py",
        "def tax(price):\n    raise NotImplementedError()\n",
    );
    audit(&repo).exits(1);
    assert_eq!(reason_about(&repo, "tax.py")["accepted"], json!(null));
    assert_eq!(reason_about(&repo, "ship.py")["accepted"]["by"], "Ada");
    repo.loopdb(MERGE_GATE).exits(1).prints("tax.py");
}

#[test]
fn it_outlives_pruning() {
    let repo = accepted();
    repo.loopdb_at("2099-01-01T00:00:00Z", "prune --older-than 1d")
        .exits(0);
    let evidence = repo.json("sql 'SELECT DISTINCT evidence FROM v_ticks'");
    assert_eq!(evidence, json!([{"evidence": "pruned"}]));
    assert_is_accepted(&repo);

    repo.ok("prune work --forget");
    assert_eq!(repo.json("sql 'SELECT * FROM v_acceptances'"), json!([]));
    repo.ok("verify");
}

#[test]
fn it_travels_with_dump_and_import() {
    let repo = accepted();
    let clone = clone_of(&repo);
    let archive = repo.ok("dump work");
    clone.loopdb_with_stdin("import -", &archive).exits(0);
    assert_is_accepted(&clone);
    assert_eq!(
        each(&acceptances(&clone), "made_here"),
        json!([false, false])
    );
    assert_eq!(clone.ok("dump work"), archive);
}

#[test]
fn it_travels_with_push_and_fetch_but_an_audit_counts_only_its_own_stores() {
    let repo = accepted();
    let colleague = colleague_of(&repo);
    repo.ok("push --remote origin --evidence");
    colleague.ok("fetch --remote origin --evidence");
    assert_is_accepted(&colleague);

    audit(&colleague).exits(1).prints("from elsewhere");
    let repeated = colleague.json("accept work --all --by Grace --why 'I agree.'");
    assert_eq!(
        each(&repeated["acceptances"], "made_here"),
        json!([true, true])
    );
    audit(&colleague).exits(0);
}

#[test]
fn accepting_a_fetched_reason_forks_no_run_that_is_still_growing() {
    let repo = with_two_open_reasons();
    let colleague = colleague_of(&repo);
    repo.ok("push --remote origin");
    colleague.ok("fetch --remote origin");
    colleague.ok("accept work --all --by Ada --why 'They come next week.'");
    audit(&repo).exits(1);
    for line in ["push --remote origin", "fetch --remote origin"] {
        for member in [&colleague, &repo] {
            let ran = member.loopdb(line).exits(0);
            assert!(!ran.stderr.contains("warning"), "{ran:?}");
        }
    }
    assert_is_accepted(&repo);
    assert_is_accepted(&colleague);
}

#[test]
fn it_does_not_cover_the_same_line_in_another_function() {
    let repo = accepted();
    let other_stub = "def duty(price):\n    raise NotImplementedError\n";
    repo.commit("tax.py", &format!("{TAX_STUB}\n{other_stub}"));
    let answer = repo.loopdb("audit work --base main --json").exits(1).json();
    let reasons = answer["open_reasons"].as_array().unwrap().iter();
    let unaccepted = reasons.filter(|reason| reason["accepted"].is_null());
    let lines: Vec<_> = unaccepted.map(|reason| &reason["line"]).collect();
    assert_eq!(lines, [&json!(5)]);

    repo.commit("tax.py", other_stub);
    audit(&repo).exits(1);
    repo.loopdb(MERGE_GATE).exits(1).prints("tax.py");
}

#[test]
fn an_approval_of_an_audit_holds_for_its_tree_alone() {
    let repo = with_two_open_reasons();
    repo.ok("audit work --base main --accepted-by Grace");
    repo.git("commit -q --amend -m Reworded");
    audit(&repo).exits(0);
    repo.ok(MERGE_GATE);
    repo.loopdb("history work").prints("  approve  ");

    repo.commit("README", "more work\n");
    audit(&repo).exits(1);
    repo.loopdb(MERGE_GATE).exits(1);
    let query = "SELECT DISTINCT accepted_by FROM v_reasons WHERE path IS NOT NULL ORDER BY tick";
    assert_eq!(
        each(&repo.json(&format!("sql '{query}'")), "accepted_by"),
        json!(["Grace", null])
    );
}

#[test]
fn accepting_warns_if_the_branch_has_changed_since_its_audit() {
    let repo = with_two_open_reasons();
    repo.commit("README", "more work\n");
    repo.loopdb("accept --all --why Later")
        .exits(0)
        .says("HEAD has changed")
        .prints("Accepted 2 reasons");
}
