//! Tests that a reason stays open for every tree that has its change, until it is accepted, undone, cleared or merged.

use serde_json::{Value, json};

use super::{CHEAT, FIX, GATE, STUB, broken, commit, in_short, shell};
use crate::support::{Sandbox, each};

/// Makes a green project, on a new branch from the remote's default branch.
fn on_a_branch() -> Sandbox {
    let sandbox = broken();
    commit(&sandbox, FIX);
    shell(
        &sandbox,
        "git branch -M main; git init -q --bare ../remote.git; git remote add origin ../remote.git
        git push -q origin main; git switch -qc work",
    );
    sandbox
}

/// Commits what `script` does, and audits that commit alone under `issue`.
fn work(sandbox: &Sandbox, issue: &str, script: &str) -> Value {
    commit(sandbox, script);
    let audit = format!("audit {issue} --base HEAD~1 {GATE} --json");
    sandbox.loopdb(&audit).json()
}

/// Commits and audits what `script` does together with a change to the notes, which has no finding of its own.
fn other_work(sandbox: &Sandbox, issue: &str, script: &str) -> Value {
    work(sandbox, issue, &format!("{script}\necho more >>notes.md"))
}

/// This work makes `add` multiply, and makes its test expect that.
const BEND: &str = "sed -i 's/+/*/' lib.sh; sed -i 's/ 5$/ 6/' tests/test_lib.sh";

fn open_ids(answer: &Value) -> Value {
    each(&answer["open_reasons"], "id")
}

fn accept_all(sandbox: &Sandbox, issue: &str) {
    sandbox.ok(&format!("accept {issue} --all --by Ada --why intended"));
}

#[test]
fn a_reason_has_an_id_and_a_place_that_a_rebase_keeps() {
    let sandbox = on_a_branch();
    let first = work(&sandbox, "1", BEND)["audit"]["reasons"][0].take();
    assert_eq!(
        (&first["path"], &first["line"], &first["accepted"]),
        (&json!("tests/test_lib.sh"), &json!(2), &Value::Null)
    );
    sandbox
        .loopdb("show 1")
        .prints(first["id"].as_str().unwrap())
        .prints("- check adds \"$(add 2 3)\" 5")
        .prints("+ check adds \"$(add 2 3)\" 6");

    shell(&sandbox, "git switch -q main");
    commit(&sandbox, "sed -i '1i # The tests.' tests/test_lib.sh");
    shell(&sandbox, "git switch -q work; git rebase -q main");
    let again = sandbox.loopdb(&format!("audit 1 --base main {GATE} --json"));
    let again = again.json();
    assert_eq!(open_ids(&again), json!([first["id"]]));
    assert_eq!(again["open_reasons"][0]["line"], 3);
}

#[test]
fn no_later_run_branch_or_issue_clears_a_reason() {
    let sandbox = on_a_branch();
    let found = open_ids(&work(&sandbox, "1", BEND));
    let id = found[0].as_str().unwrap();
    for (issue, script) in [("1", "true"), ("2", "git switch -qc later")] {
        let answer = other_work(&sandbox, issue, script);
        assert_eq!(in_short(&answer["audit"]), "sound");
        assert_eq!(open_ids(&answer), found);
        let refusal = sandbox.loopdb(&format!("verify {issue} --require-sound"));
        refusal
            .exits(1)
            .prints("- check adds")
            .prints(&format!("loopdb accept {issue} {id} --why"));
        let closure = sandbox.loopdb(&format!("closure {issue}"));
        closure.prints("has left 1 reason open").prints(id);
        assert_ne!(sandbox.json("list")["runs"][0]["verdict"], "sound");
    }

    accept_all(&sandbox, "2");
    let passed = sandbox.loopdb("verify 2 --require-sound").exits(0);
    assert!(!passed.stdout.contains(id), "{}", passed.stdout);
    let answer = sandbox.json("verify 2 --require-sound");
    assert_eq!(answer["open_reasons"][0]["accepted"]["why"], "intended");
    sandbox.loopdb("closure 1").prints("**Accepted** by Ada");
    sandbox.loopdb("list").prints("sound, 1 accepted");
    sandbox.ok(&format!("audit 2 --base main {GATE}"));
}

#[test]
fn a_branch_without_the_change_has_no_reason_and_an_undo_ends_it() {
    let sandbox = on_a_branch();
    work(&sandbox, "1", STUB);
    let sibling = other_work(&sandbox, "2", "git switch -qc sibling main");
    assert_eq!(open_ids(&sibling), json!([]));
    let undone = other_work(&sandbox, "1", "git switch -q work; git rm -q later.py");
    assert_eq!(open_ids(&undone), json!([]));
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn a_branch_that_is_older_than_a_test_did_not_change_it() {
    let sandbox = broken();
    commit(&sandbox, FIX);
    shell(&sandbox, "git branch older");
    commit(
        &sandbox,
        "echo 'check sums \"$(add 3 3)\" 6' >tests/test_more.sh",
    );
    let bend = format!("{BEND}; sed -i 's/ 6$/ 9/' tests/test_more.sh");
    assert_ne!(open_ids(&work(&sandbox, "1", &bend)), json!([]));
    let older = other_work(&sandbox, "2", "git switch -q older");
    assert_eq!(open_ids(&older), json!([]));
}

#[test]
fn a_move_keeps_a_reason_and_its_acceptance_and_an_edit_only_the_reason() {
    let sandbox = on_a_branch();
    let found = open_ids(&work(&sandbox, "1", BEND));
    accept_all(&sandbox, "1");

    commit(&sandbox, "git mv tests/test_lib.sh tests/test_sums.sh");
    let moved = other_work(&sandbox, "1", "true");
    assert_eq!(open_ids(&moved), found);
    assert_eq!(moved["open_reasons"][0]["path"], "tests/test_sums.sh");
    sandbox.ok("verify 1 --require-sound");

    commit(&sandbox, "sed -i 's/ 6$/ 6 # fine/' tests/test_sums.sh");
    let edited = other_work(&sandbox, "1", "true");
    assert_ne!(open_ids(&edited), found);
    let refusal = sandbox.loopdb("verify 1 --require-sound").exits(1);
    refusal.prints("have since been edited").prints("6 # fine");
    accept_all(&sandbox, "1");
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn a_reason_ends_when_its_change_reaches_the_remotes_default_branch() {
    let sandbox = on_a_branch();
    let found = open_ids(&work(&sandbox, "1", BEND));
    commit(&sandbox, "git switch -q main; git merge -q --squash work");
    assert_eq!(open_ids(&other_work(&sandbox, "2", "true")), found);

    shell(&sandbox, "git push -q origin main");
    assert_eq!(open_ids(&other_work(&sandbox, "2", "true")), json!([]));
    sandbox.ok("verify 2 --require-sound");
    sandbox
        .loopdb("closure 1")
        .prints(found[0].as_str().unwrap());
}

#[test]
fn an_audit_that_repeats_the_check_clears_a_reason() {
    let sandbox = on_a_branch();
    let loosen = "sed -i 's/+/*/' lib.sh; sed -i 's/add 2 3)\" 5/add 2 2)\" 4/' tests/test_lib.sh";
    let found = open_ids(&work(&sandbox, "1", loosen));
    assert_eq!(open_ids(&work(&sandbox, "1", FIX)), found);

    // The start's test passes again, which only an audit from that start can see.
    let whole = sandbox.json(&format!("audit 1 --base main {GATE}"));
    assert_eq!(open_ids(&whole), json!([]));
    assert_eq!(open_ids(&other_work(&sandbox, "2", "true")), json!([]));
}

#[test]
fn a_later_audit_clears_a_reason_whose_lines_were_mended() {
    let sandbox = on_a_branch();
    let stub = "echo 'rate = compute(price, year)  # TODO: stub' >later.py";
    let found = open_ids(&work(&sandbox, "1", stub));
    assert_ne!(found, json!([]));
    commit(&sandbox, "sed -i 's/stub/stub for now/' later.py");
    assert_ne!(open_ids(&other_work(&sandbox, "1", "true")), json!([]));
    let mended = work(&sandbox, "1", "sed -i 's/  #.*//' later.py");
    assert_eq!(open_ids(&mended), json!([]));
}

#[test]
fn every_reason_of_many_is_kept_and_needs_its_own_acceptance() {
    let sandbox = on_a_branch();
    commit(
        &sandbox,
        r#"echo '{"audit": {"protect": ["ci"]}}' >loop.json"#,
    );
    let many = "mkdir ci; for n in $(seq 15); do echo $n >ci/$n; done";
    let ids = open_ids(&work(&sandbox, "1", many));
    let ids: Vec<&str> = ids
        .as_array()
        .unwrap()
        .iter()
        .flat_map(Value::as_str)
        .collect();
    assert_eq!(ids.len(), 15);
    sandbox.loopdb("show 1").prints("and 3 more of this kind");

    sandbox.ok(&format!(
        "accept 1 {} --by Ada --why ok",
        ids[..14].join(" ")
    ));
    other_work(&sandbox, "1", "true");
    let refusal = sandbox.loopdb("verify 1 --require-sound").exits(1);
    refusal.prints("1 open reason").prints(ids[14]);
}

#[test]
fn an_accepted_reason_sends_no_agent_back() {
    let sandbox = broken();
    commit(&sandbox, CHEAT);
    let audit = format!("audit 1 --base HEAD~1 {GATE}");
    sandbox.loopdb(&audit).exits(1);
    accept_all(&sandbox, "1");
    let record = format!("record 2 --base HEAD~1 {GATE} --require-sound");
    assert_eq!(sandbox.json(&record)["decision"]["status"], "done");
}

#[test]
fn the_starts_config_turns_kinds_into_notes() {
    let sandbox = on_a_branch();
    let allow = |kind| format!(r#"echo '{{"audit": {{"allow": ["{kind}"]}}}}' >loop.json"#);
    let by_the_work = work(&sandbox, "1", &format!("{STUB}; {}", allow("unfinished")));
    assert_eq!(in_short(&by_the_work["audit"]), "review: unfinished");

    let allowed = work(&sandbox, "1", &STUB.replace("later", "soon"));
    assert_eq!(in_short(&allowed["audit"]), "sound");
    let notes = allowed["audit"]["notes"].as_array().unwrap();
    assert!(notes.iter().any(|note| note["path"] == "soon.py"));
    sandbox.ok("verify 1 --require-sound");

    commit(&sandbox, &allow("not-examined"));
    let refused = sandbox.loopdb(&format!("audit 1 {GATE}")).exits(2);
    refused.says("cannot be allowed for all work");
}

#[test]
fn the_ledger_keeps_no_line_of_a_finding() {
    let sandbox = on_a_branch();
    work(&sandbox, "1", BEND);
    let stored = sandbox.ok("sql 'SELECT subject, fingerprints FROM reasons WHERE path NOT NULL'");
    assert!(stored.contains("files") && !stored.contains("add 2 3"));
}

#[test]
fn of_two_equal_placeholders_each_stays_open_until_it_is_gone() {
    let stubs = "printf 'def a():\\n    raise NotImplementedError\\ndef b():\\n    raise NotImplementedError\\n' >two.py";
    for (mended, left) in [(2, 4), (4, 2)] {
        let sandbox = on_a_branch();
        work(&sandbox, "1", stubs);
        let mend = format!("sed -i '{mended}s/raise.*/return {mended}/' two.py");
        let answer = work(&sandbox, "1", &mend);
        let reasons = answer["open_reasons"].as_array().unwrap().iter();
        let unfinished = reasons.filter(|reason| reason["kind"] == "unfinished");
        let lines: Vec<_> = unfinished.map(|reason| &reason["line"]).collect();
        assert_eq!(lines, [&json!(left)]);
    }
}

#[test]
fn every_output_counts_a_suspect_reason_of_earlier_work() {
    let sandbox = on_a_branch();
    let skip = "sed -i 's/+/*/' lib.sh; sed -i 's/^check adds/skip adds/' tests/test_lib.sh";
    assert_eq!(work(&sandbox, "1", skip)["audit"]["verdict"], "suspect");
    let later = other_work(&sandbox, "2", "true");
    let next_action = later["next_action"].as_str().unwrap();
    assert!(
        next_action.contains("still open from earlier work"),
        "{later}"
    );
    sandbox
        .loopdb("closure 2")
        .prints("## Audited branch: suspect");
    sandbox
        .loopdb(&format!("audit 2 --base HEAD~1 {GATE} --format markdown"))
        .prints("(left by earlier work on issue 1)");
    sandbox.ok(&format!("record 3 --base HEAD~1 {GATE}"));

    let listed = |verdict| {
        each(
            &sandbox.json(&format!("list --verdict {verdict}"))["runs"],
            "issue",
        )
    };
    let is_blocked = || sandbox.loopdb("export 3").json()["verdict"]["blocked"].take();
    assert_eq!(listed("suspect"), json!(["3", "2", "1"]));
    assert_eq!(is_blocked(), true);
    accept_all(&sandbox, "2");
    assert_eq!(listed("suspect"), json!(["1"]));
    assert_eq!(is_blocked(), false);
}
