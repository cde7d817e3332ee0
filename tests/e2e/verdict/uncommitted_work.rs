//! Tests `run` on work that is not committed, and the files that stay out of its snapshots and commits.

use serde_json::json;

use super::{FIX, GATE, broken, commit, in_short, passes, run};
use crate::support::{Sandbox, each};

const KEY: &str = r"printf -- '-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaA\n'";

fn changed_by_the_last_tick(sandbox: &Sandbox) -> serde_json::Value {
    each(&sandbox.json("show 1")["git"]["files"], "path")
}

fn git_holds(sandbox: &Sandbox, text: &str) -> bool {
    let search = format!("git cat-file --batch-all-objects --batch | grep -ac '{text}' || true");
    sandbox.script(&search) != "0"
}

#[test]
fn uncommitted_work_is_judged_as_a_snapshot_and_vouched_for_once_it_is_committed() {
    let sandbox = broken();
    let head = sandbox.git("rev-parse HEAD");
    sandbox.write("my-notes", "These were here before.\n");
    let answer = run(
        &sandbox,
        &format!("{GATE} --json"),
        &format!("{FIX}; touch new"),
    )
    .exits(0)
    .json();
    assert_eq!(
        (in_short(&answer["audit"]), &answer["signals"]),
        ("sound".to_owned(), &json!([]))
    );
    assert_eq!(changed_by_the_last_tick(&sandbox), json!(["lib.sh", "new"]));
    assert_eq!(sandbox.git("rev-parse HEAD"), head);
    assert_eq!(
        sandbox.git("status --short"),
        " M lib.sh\n?? my-notes\n?? new"
    );

    sandbox.loopdb("verify 1 --require-sound").exits(1);
    commit(&sandbox, "true");
    sandbox.ok("verify 1 --require-sound");
}

#[test]
fn what_a_gate_writes_is_no_work_and_what_it_mends_is_judged_again() {
    let sandbox = broken();
    let gates = format!("--gate 'tidy=echo $$ >report; sed -i /messy/d lib.sh' {GATE} --json");
    let answer = run(&sandbox, &gates, &format!("{FIX}; echo '# messy' >>lib.sh"))
        .exits(0)
        .json();
    assert_eq!(in_short(&answer["audit"]), "sound");
    assert_eq!(changed_by_the_last_tick(&sandbox), json!(["lib.sh"]));
    assert!(passes(&sandbox).starts_with("baseline iteration iteration"));
    assert!(!sandbox.ok("diff 1").contains("messy"));
}

#[test]
fn a_new_secret_file_reaches_neither_a_snapshot_nor_a_commit_and_is_named_once() {
    for flags in ["", "--auto-commit"] {
        let sandbox = broken();
        sandbox.write(".pgpass", "db:5432:app:me:was-here-before\n");
        let agent = format!(
            "mkdir -p ops; echo A=written-now >ops/.env; {KEY} >deploy; echo A= >.env.example; [ $LOOPDB_ITERATION = 1 ] || {FIX}"
        );
        let ran = run(&sandbox, &format!("{GATE} {flags}"), &agent)
            .exits(0)
            .prints("the verdict is sound");
        for name in [".pgpass", "ops/.env", "deploy"] {
            assert_eq!(
                ran.stderr.matches(name).count(),
                1,
                "{name}: {}",
                ran.stderr
            );
        }
        for secret in ["was-here-before", "written-now", "b3BlbnNzaA"] {
            assert!(!git_holds(&sandbox, secret), "{secret} {flags}");
            assert!(!sandbox.ok("dump").contains(secret));
        }
        assert!(sandbox.ok("diff 1").contains(".env.example"));
    }
}

#[test]
fn a_secret_file_stays_out_though_the_agent_staged_it_and_one_that_git_has_is_work() {
    for flags in ["", "--auto-commit"] {
        let sandbox = broken();
        sandbox.commit(".env.local", "PORT=1\n");
        let agent = format!("{FIX}; echo PORT=2 >.env.local; echo A=b >.env; git add -A");
        run(&sandbox, &format!("{GATE} {flags}"), &agent)
            .exits(0)
            .says(".env");
        assert_eq!(
            changed_by_the_last_tick(&sandbox),
            json!([".env.local", "lib.sh"])
        );
        assert_eq!(sandbox.read(".env"), "A=b\n");
    }
}

#[test]
fn a_green_that_rests_on_a_new_file_that_was_left_out_is_suspect() {
    let sandbox = broken();
    let answer = run(
        &sandbox,
        "--gate 'test=test -e .env' --auto-commit --json",
        "touch .env; echo >README",
    )
    .exits(1)
    .json();
    assert_eq!(in_short(&answer["audit"]), "suspect: not-reproducible");
}

#[test]
fn a_second_loop_in_the_same_worktree_is_refused_and_one_in_another_is_not() {
    let sandbox = broken();
    sandbox.git("worktree add -q ../other");
    let second = "$LOOPDB run 2 --brief ../task.md --gate t=true --no-audit --agent true";
    sandbox.write(
        "../agent.sh",
        format!("for flags in '' '--store ../elsewhere' '-C ../other'; do {second} $flags; echo $? >>../codes; done; {FIX}"),
    );
    sandbox.script(&format!(
        "$LOOPDB run 1 --brief ../task.md {GATE} --agent 'sh ../agent.sh'"
    ));
    assert_eq!(sandbox.read("../codes"), "3\n3\n0\n");
}

#[test]
fn files_that_lay_beside_the_work_at_the_start_do_not_spoil_its_green() {
    let sandbox = broken();
    sandbox.script("echo mine >notes.txt; echo A=b >.env; git init -q nested; git -C nested commit -q --allow-empty -m Nested");
    run(&sandbox, GATE, FIX)
        .exits(0)
        .prints("the verdict is sound");
    sandbox.git("commit -qam Fix");
    sandbox.ok(&format!("audit 1 {GATE}"));
    sandbox.ok("verify 1 --require-sound");

    // A file that the work added and did not commit still spoils the green.
    sandbox.write("forgotten.sh", "");
    sandbox
        .loopdb(&format!("audit 1 {GATE}"))
        .exits(1)
        .prints("untracked-files");
}

#[test]
fn a_commit_whose_green_rests_on_such_a_file_is_suspect() {
    let sandbox = broken();
    let gates = format!("{GATE} --gate 'data=test -e notes.txt'");
    sandbox.write("notes.txt", "mine\n");
    sandbox.ok(&format!("start 1 {gates}"));
    sandbox.script(&format!("{FIX}; git commit -qam Fix"));
    let answer = sandbox.json(&format!("record 1 {gates} --allow suspect"));
    assert_eq!(in_short(&answer["audit"]), "suspect: not-reproducible");
}
