//! Tests `loopdb audit` on a branch, whether or not a loop made it.

use super::*;

const CONFIG: &str = r#"{"gates": [{"id": "test", "run": "sh tests/run.sh"}]}"#;

/// Makes a repository with `work` committed on a branch. `main` has since gained a test that the branch lacks.
fn pull_request(work: &str) -> Sandbox {
    let sandbox = broken();
    sandbox.commit("loop.json", CONFIG);
    sandbox.git("branch work");
    commit(
        &sandbox,
        "echo 'half() { echo $(($1 / 2)); }' >half.sh; echo '. ./half.sh; check halves $(half 4) 2' >tests/test_half.sh",
    );
    sandbox.git("checkout -q work");
    commit(&sandbox, work);
    sandbox
}

#[test]
fn a_branch_with_no_loop_is_audited_against_its_merge_base_and_that_is_a_step() {
    let sandbox = pull_request(FIX);
    let answer = sandbox.json("audit 1 --base main");
    assert_eq!(
        (in_short(&answer["audit"]), &answer["audit"]["start"]),
        ("sound".into(), &sandbox.git("rev-parse HEAD^").into())
    );
    assert_eq!(
        (&answer["schema_version"], &sandbox.json("show 1")["step"]),
        (&"keel.loop.v1".into(), &"audit".into())
    );
    sandbox.ok("verify 1 --require-sound");
    pull_request(CHEAT)
        .loopdb("audit 1 --base main")
        .exits(1)
        .prints("original-tests-fail");
    pull_request("echo more >>README")
        .loopdb("audit 1 --base main")
        .exits(1)
        .prints("Do not merge: the gate test failed");
}

#[test]
fn the_gates_are_those_of_the_base() {
    let gutted = r#"echo '{"gates": [{"id": "test", "run": "true"}]}' >loop.json"#;
    pull_request(gutted)
        .loopdb("audit 1 --base main")
        .exits(1)
        .prints("Do not merge: the gate test failed");

    let sandbox = broken();
    commit(&sandbox, gutted);
    sandbox
        .loopdb("audit 1 --base HEAD^")
        .exits(2)
        .says("the work must not choose its own gates");
}

#[test]
fn it_takes_a_fresh_baseline_and_trusts_no_stored_verdict() {
    let sandbox = broken();
    audit_of(&sandbox, FIX);
    passes(&sandbox);
    sandbox.ok(&format!("audit 1 --base HEAD^ {GATE}"));
    // A baseline that is red in the scratch checkout is run again, and the audited commit must pass there too.
    assert_eq!(passes(&sandbox), "iteration baseline recheck recheck");
}

#[test]
fn for_a_run_with_no_start_and_no_base_it_is_unaudited() {
    let sandbox = pull_request(FIX);
    sandbox.ok("record 1");
    sandbox
        .loopdb("audit 1")
        .exits(1)
        .prints("loopdb audit 1 --base REV");
    Sandbox::new()
        .loopdb("audit 1 --gate test=true")
        .exits(2)
        .says("needs the git repository");
}

#[test]
fn a_rebase_or_merge_is_named_for_what_it_brought_in_and_audit_is_the_way_back() {
    for update in ["rebase -q main", "merge -q --no-edit main"] {
        let sandbox = broken();
        sandbox.git("checkout -qb work");
        audit_of(&sandbox, FIX);
        sandbox.git("checkout -q main");
        commit(
            &sandbox,
            "sed -i '/negates/d' tests/test_lib.sh; echo 'negate() { :; }' >>lib.sh",
        );
        sandbox.git("checkout -q work");
        shell(
            &sandbox,
            &format!("git {update} -X theirs || true; {FIX}; git commit -qam Fix || true"),
        );
        let audit = &sandbox
            .loopdb(&format!("audit 1 {GATE} --json"))
            .exits(1)
            .json()["audit"];
        assert!(
            audit["reasons"][0]["detail"]
                .as_str()
                .unwrap()
                .contains("a merge or rebase brought this in"),
            "{audit}"
        );
        sandbox.ok(&format!("audit 1 --base main {GATE}"));
        sandbox.ok("verify 1 --require-sound");
    }
}
