//! Tests that a reason stays open when its lines move to another file, or when hundreds of newer findings come after
//! it.

use serde_json::{Value, json};

use super::{FIX, GATE, STUB, broken, commit, shell};
use crate::support::Sandbox;

const ADD_A_REMOTE: &str = "git init -q --bare ../remote.git; git remote add origin ../remote.git
    git push -q origin HEAD";

/// Makes a green project on the branch `main`, and runs `script` in it.
fn project(script: &str) -> Sandbox {
    let sandbox = broken();
    let config = r#"echo '{"audit": {"protect": ["ci"]}}' >loop.json"#;
    commit(&sandbox, &format!("{FIX}; {config}"));
    shell(&sandbox, &format!("git branch -M main; {script}"));
    sandbox
}

/// Commits what `script` does, and audits that commit alone under `issue`.
fn audit(sandbox: &Sandbox, issue: &str, script: &str) -> Value {
    commit(sandbox, script);
    let audit = format!("audit {issue} --base HEAD~1 {GATE} --json");
    sandbox.loopdb(&audit).json()
}

/// Audits a change to the notes under `issue`, and returns the paths of the earlier reasons that are open for it.
fn inherited_paths(sandbox: &Sandbox, issue: &str) -> Value {
    let answer = audit(sandbox, issue, "echo more >>notes.md");
    crate::support::each(&answer["open_reasons"], "path")
}

/// Stores 500 findings on a branch that is never merged, so that earlier ones are no longer among the newest that an
/// audit looks at.
fn bury_the_findings(sandbox: &Sandbox) {
    shell(sandbox, "git switch -qc noise");
    let findings = "mkdir ci; for n in $(seq 500); do echo $n >ci/$n; done";
    let answer = audit(sandbox, "noise", findings);
    assert_eq!(answer["audit"]["reasons"].as_array().unwrap().len(), 500);
    shell(sandbox, "git switch -q -");
}

#[test]
fn a_sibling_branch_with_the_same_lines_in_another_file_inherits_nothing() {
    for setup in [ADD_A_REMOTE, "true"] {
        let sandbox = project(setup);
        audit(&sandbox, "1", &format!("git switch -qc work; {STUB}"));
        shell(&sandbox, "git switch -qc sibling main");
        commit(&sandbox, &STUB.replace("later.py", "other.py"));
        assert_eq!(inherited_paths(&sandbox, "2"), json!([]));
    }
}

#[test]
fn a_branch_that_picked_the_change_and_then_moved_it_inherits_the_reason() {
    let sandbox = project(ADD_A_REMOTE);
    audit(&sandbox, "1", &format!("git switch -qc work; {STUB}"));
    commit(&sandbox, "git switch -qc copy main; echo first >notes.md");
    shell(&sandbox, "git cherry-pick work");
    commit(&sandbox, "git mv later.py other.py");
    assert_eq!(inherited_paths(&sandbox, "2"), json!(["other.py"]));
}

#[test]
fn uncommitted_work_that_is_moved_on_another_branch_keeps_its_reason() {
    let sandbox = project(&format!("{ADD_A_REMOTE}; git switch -qc work"));
    super::run(&sandbox, GATE, STUB).exits(0);
    commit(&sandbox, "git switch -qc elsewhere; mv later.py other.py");
    assert_eq!(inherited_paths(&sandbox, "2"), json!(["other.py"]));
}

#[test]
fn an_audit_of_other_work_does_not_clear_a_reason_that_has_moved() {
    let sandbox = project(ADD_A_REMOTE);
    audit(&sandbox, "1", &format!("git switch -qc work; {STUB}"));
    commit(&sandbox, "git mv later.py other.py");
    let answer = audit(&sandbox, "1", "echo '# A note.' >>lib.sh");
    assert_eq!(answer["open_reasons"][0]["path"], "other.py");
}

#[test]
fn lines_that_another_file_always_had_did_not_move_there() {
    let sandbox = project("true");
    commit(&sandbox, &STUB.replace("later.py", "other.py"));
    audit(&sandbox, "1", &format!("git switch -qc work; {STUB}"));
    commit(&sandbox, "git rm -q later.py; echo '# A note.' >>other.py");
    assert_eq!(inherited_paths(&sandbox, "1"), json!([]));
}

#[test]
fn a_buried_reason_stays_open_after_its_new_file_is_moved() {
    let sandbox = project(ADD_A_REMOTE);
    audit(&sandbox, "1", &format!("git switch -qc work; {STUB}"));
    commit(&sandbox, "git mv later.py other.py");
    bury_the_findings(&sandbox);
    assert_eq!(inherited_paths(&sandbox, "2"), json!(["other.py"]));
    sandbox.loopdb("verify 2 --require-sound").exits(1);

    shell(&sandbox, "git push -q origin work:main");
    assert_eq!(inherited_paths(&sandbox, "3"), json!([]));
}

#[test]
fn without_a_remote_a_buried_reason_stays_open_on_the_default_branch() {
    let sandbox = project("true");
    audit(&sandbox, "1", STUB);
    commit(&sandbox, "git mv later.py other.py");
    bury_the_findings(&sandbox);
    // The second of these greens knows of the reason only through the first.
    for issue in ["2", "3"] {
        assert_eq!(inherited_paths(&sandbox, issue), json!(["other.py"]));
    }
    sandbox.loopdb("verify 3 --require-sound").exits(1);
}

#[test]
fn a_buried_reason_stays_open_where_no_green_is_in_the_history() {
    let sandbox = project("true");
    audit(&sandbox, "1", &format!("git switch -qc work; {STUB}"));
    let squash = "git switch -q main; git merge -q --squash work; echo first >notes.md";
    commit(&sandbox, squash);
    bury_the_findings(&sandbox);
    assert_eq!(inherited_paths(&sandbox, "2"), json!(["later.py"]));
}
