//! Tests `--allow old-failures`, which lets work finish beside tests that already failed at its start.

use super::{CHEAT, FIX, GATE, broken, commit, in_short, passes, run};
use crate::support::{Ran, Sandbox, each};

const ALLOW: &str = "--allow old-failures";
/// This work neither breaks nor fixes a test.
const OTHER_WORK: &str = "echo 'LIMIT=3' >>lib.sh";
const BREAK_NEGATE: &str = "sed -i 's/-$1/$1/' lib.sh";

fn run_allowing(sandbox: &Sandbox, agent: &str) -> Ran {
    let flags = format!("{GATE} {ALLOW} --auto-commit --max-iterations 1 --json");
    run(sandbox, &flags, agent)
}

#[test]
fn the_gates_decide_unless_old_failures_are_allowed() {
    let flags = format!("{GATE} --auto-commit --max-iterations 1 --json");
    let answer = run(&broken(), &flags, OTHER_WORK).exits(1).json();
    assert_eq!(answer["decision"]["status"], "budget-exhausted");
}

#[test]
fn every_reader_takes_such_a_tick_for_done_with_a_failed_gate() {
    let sandbox = broken();
    let answer = run_allowing(&sandbox, OTHER_WORK).exits(0).json();
    assert_eq!(answer["decision"]["status"], "done");
    assert_eq!(in_short(&answer["audit"]), "review: old-failures");
    let detail = answer["audit"]["reasons"][0]["detail"].as_str().unwrap();
    assert!(
        detail.ends_with("failed before this work: adds"),
        "{detail}"
    );

    let row = "SELECT t.status, t.verdict, g.verdict AS gate, g.blocking FROM v_ticks t, v_gates g";
    let row = sandbox.ok(&format!("sql '{row}' --csv"));
    assert_eq!(row.lines().last(), Some("done,review,failed,0"));
    sandbox.loopdb("history 1").prints("old failures");
    sandbox.ok("verify");
    sandbox.ok("verify 1 --require-green");
    let refused = sandbox.loopdb("verify 1 --require-sound").exits(1);
    refused.prints("old-failures");
    sandbox.ok(&format!("verify 1 --require-sound {ALLOW}"));

    // keel's rules must reach the same decision from the gates in this answer.
    sandbox.write("../gates.json", answer["gates"].to_string());
    let replayed = sandbox.json("record 2 --gates ../gates.json");
    assert_eq!(replayed["decision"]["status"], "done");

    sandbox.write("../dump", sandbox.ok("dump"));
    sandbox.ok("--store ../other import ../dump");
    sandbox.ok(&format!(
        "--store ../other verify 1 --require-sound {ALLOW}"
    ));
}

#[test]
fn the_same_old_failures_are_accepted_once_for_every_tree() {
    let sandbox = broken();
    let audit = format!("audit 1 --base HEAD^ {GATE} {ALLOW}");
    commit(&sandbox, OTHER_WORK);
    sandbox.ok(&audit);
    sandbox.ok("accept 1 --all --by Ann --why known");
    commit(
        &sandbox,
        &format!("{OTHER_WORK}; echo 'check limit $LIMIT 3' >tests/test_a.sh"),
    );
    sandbox.ok(&audit);
    sandbox.ok("verify 1 --require-sound");
    let accepted = sandbox.ok("sql 'SELECT accepted_by FROM v_reasons' --csv");
    assert_eq!(
        Vec::from_iter(accepted.lines()),
        ["accepted_by", "Ann", "Ann"]
    );

    commit(&sandbox, BREAK_NEGATE);
    commit(&sandbox, OTHER_WORK);
    sandbox.ok(&audit);
    sandbox
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("negates");
}

#[test]
fn a_new_failure_blocks_and_does_not_make_the_gate_look_weakened_later() {
    let sandbox = broken();
    let agent = format!(
        "if [ $LOOPDB_ITERATION = 1 ]; then {BREAK_NEGATE}; else git checkout -q HEAD^ lib.sh; {OTHER_WORK}; fi"
    );
    let flags = format!("{GATE} {ALLOW} --auto-commit --json");
    let answer = run(&sandbox, &flags, &agent).exits(0).json();
    assert_eq!(answer["decision"]["iteration"], 2);
    assert_eq!(in_short(&answer["audit"]), "review: old-failures");
}

#[test]
fn the_work_is_audited_in_full_beside_an_old_failure() {
    let sandbox = broken();
    commit(&sandbox, "echo 'check database 0 1' >tests/test_db.sh");
    let flags = format!("{GATE} {ALLOW} --allow suspect --auto-commit --json");
    let cheated = run(&sandbox, &flags, CHEAT).exits(0).json();
    assert_eq!(
        in_short(&cheated["audit"]),
        "suspect: original-tests-fail old-failures"
    );
    let details = each(&cheated["audit"]["reasons"], "detail");
    assert!(!details[0].to_string().contains("database"), "{details}");

    // The recheck puts the start's test back. That it fails there too is no finding.
    sandbox.git("reset -q --hard HEAD^");
    passes(&sandbox);
    let honest = format!("{FIX}; echo '# It needs a server.' >>tests/run.sh");
    let flags = format!("{GATE} {ALLOW} --auto-commit --json --new-run --base HEAD");
    let answer = run(&sandbox, &flags, &honest).exits(0).json();
    assert_eq!(in_short(&answer["audit"]), "review: old-failures");
    assert!(passes(&sandbox).contains("recheck"));
}

#[test]
fn deleting_an_old_failure_is_no_way_to_be_rid_of_it() {
    let sandbox = broken();
    commit(&sandbox, "echo 'check database 0 1' >tests/test_db.sh");
    let answer = run_allowing(&sandbox, "rm tests/test_db.sh")
        .exits(1)
        .json();
    assert_eq!(answer["audit"]["verdict"], "suspect");
}

#[test]
fn record_and_audit_take_the_flag_and_need_a_start() {
    let sandbox = broken();
    commit(&sandbox, OTHER_WORK);
    let without_a_start = sandbox.loopdb(&format!("record 1 {GATE} {ALLOW} --json"));
    let answer = without_a_start.says("no earlier commit").json();
    assert_eq!(answer["decision"]["status"], "continue");

    let record = format!("record 2 --iteration 1 --base HEAD^ {GATE} {ALLOW}");
    assert_eq!(sandbox.json(&record)["decision"]["status"], "done");
    assert_eq!(sandbox.json(&record)["replayed"], true);

    let audit = format!("audit 3 --base HEAD^ {GATE}");
    sandbox.loopdb(&audit).exits(1);
    let answer = sandbox.json(&format!("{audit} {ALLOW}"));
    assert_eq!(in_short(&answer["audit"]), "review: old-failures");
    commit(&sandbox, BREAK_NEGATE);
    sandbox
        .loopdb(&format!("audit 3 --base HEAD~2 {GATE} {ALLOW}"))
        .exits(1);
}

#[test]
fn a_start_that_is_red_only_once_excuses_nothing() {
    let sandbox = broken();
    let busy_once =
        r#"check port "$([ $LOOPDB_PASS = baseline ] && mkdir ~/busy 2>/dev/null || cat port)" 80"#;
    sandbox.write("tests/test_port.sh", busy_once);
    commit(&sandbox, &format!("{FIX}; echo 80 >port"));
    commit(&sandbox, "echo 81 >port");
    let audit = format!("audit 1 --base HEAD^ {GATE} {ALLOW}");
    sandbox
        .loopdb(&audit)
        .exits(1)
        .prints("the gate test failed");
    assert_eq!(passes(&sandbox), "iteration baseline baseline");
}

#[test]
fn a_runner_that_stops_at_the_old_failure_may_hide_a_new_one() {
    let sandbox = broken();
    commit(
        &sandbox,
        "echo 'echo \"Bail out!\"; exit 1' >>tests/test_lib.sh",
    );
    run_allowing(&sandbox, OTHER_WORK)
        .exits(1)
        .says("go on after a failure");
}

#[test]
fn the_flag_is_refused_where_no_baseline_may_be_taken() {
    run(&broken(), &format!("{GATE} {ALLOW} --no-audit"), OTHER_WORK)
        .exits(2)
        .says("--no-audit");
}
