//! Tests that an audit leaves no scratch checkout behind, however it ends, and that the gates it runs there do not
//! write to the user's files.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{BINARY, Ran, Sandbox, wait_until};

/// In the scratch checkout, this gate creates `../waiting`, and then waits until `../go-on` exists.
const WAITING_GATE: &str = r#"t=if [ $LOOPDB_PASS != iteration ]; then
    mkdir -p locked/in; chmod 500 locked; (cd ../..; pwd) >"$HOME/folder"; touch "$HOME/waiting"
    until [ -e "$HOME/go-on" ]; do sleep 0.05; done
fi; grep -qx good value"#;

/// Makes a repository with an ignored `.env`, whose last commit writes `good` to the file `value`.
fn project() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.commit(".gitignore", ".env\n*.db\n*.local\n");
    sandbox.commit("value", "bad\n");
    sandbox.commit("value", "good\n");
    sandbox.write(".env", "KEY=made-up\n");
    std::fs::create_dir(sandbox.path("../tmp")).unwrap();
    sandbox
}

/// Adds the arguments of an audit to `command`, which must run loopdb with the arguments that follow.
fn audit(mut command: Command, sandbox: &Sandbox, gate: &str) -> Command {
    command.args(["audit", "1", "--base", "HEAD^", "--json", "--gate", gate]);
    command.env("TMPDIR", sandbox.path("../tmp"));
    command
}

fn checkouts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let pattern = sandbox.path("../tmp/loopdb-*/*");
    let found = glob::glob(pattern.to_str().unwrap()).unwrap();
    found.flatten().collect()
}

/// Starts an audit whose output nobody reads, and sends it `signal` while a gate runs in the scratch checkout.
fn signalled_audit(command: Command, sandbox: &Sandbox, signal: Signal) -> Child {
    let mut command = audit(command, sandbox, WAITING_GATE);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    wait_until("the gate is waiting", || {
        sandbox.path("../waiting").exists()
    });
    assert_eq!(checkouts(sandbox).len(), 1);
    drop((child.stdout.take(), child.stderr.take()));
    kill_process(Pid::from_child(&child), signal).unwrap();
    child
}

#[test]
fn prune_removes_the_copies_that_an_iteration_keeps_even_under_another_tmpdir() {
    let sandbox = project();
    sandbox.script("echo modules >>.git/info/exclude; mkdir modules; cd modules; seq 500 | xargs touch; echo 1 >1");
    let mut record = sandbox.command("record 1 --base HEAD^ --gate 't=grep -qx good value'");
    Ran::of(record.env("TMPDIR", sandbox.path("../tmp"))).exits(0);
    assert_eq!(
        sandbox
            .script("find ../tmp -name 500 -o -name .env | wc -l")
            .trim(),
        "1"
    );
    sandbox.ok("prune --dry-run");
    assert_eq!(checkouts(&sandbox).len(), 1);
    sandbox.ok("prune");
    assert!(checkouts(&sandbox).is_empty());
}

#[test]
fn the_checkout_goes_away_when_the_terminal_closes_or_loopdb_is_killed() {
    for signal in [Signal::HUP, Signal::KILL] {
        let sandbox = project();
        let mut child = signalled_audit(sandbox.program(BINARY), &sandbox, signal);
        // If these tests themselves run under nohup, the audit goes on to its end.
        sandbox.write("../go-on", "");
        child.wait().unwrap();
        wait_until("the checkout is gone", || checkouts(&sandbox).is_empty());
    }
}

#[test]
fn under_nohup_the_audit_outlives_its_terminal() {
    let sandbox = project();
    let mut nohup = sandbox.program("sh");
    nohup.args(["-c", r#"trap '' HUP; exec "$@""#, "sh", BINARY]);
    let mut child = signalled_audit(nohup, &sandbox, Signal::HUP);
    sandbox.write("../go-on", "");
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(sandbox.json("show 1")["audit"]["verdict"], "sound");
    assert_eq!(checkouts(&sandbox), [] as [PathBuf; 0]);
}

#[test]
fn prune_needs_no_store_to_remove_what_a_power_cut_left() {
    let sandbox = project();
    let mut child = signalled_audit(sandbox.program(BINARY), &sandbox, Signal::TERM);
    child.wait().unwrap();
    assert_eq!(checkouts(&sandbox), [] as [PathBuf; 0]);
    let left = PathBuf::from(sandbox.read("../folder").trim());
    std::fs::create_dir(&left).unwrap();
    std::fs::write(left.join(".env"), "KEY=made-up\n").unwrap();

    let mut prune = sandbox.command("prune --json");
    let pruned = Ran::of(prune.env("TMPDIR", sandbox.path("../tmp"))).exits(0);
    assert_eq!(pruned.json()["bytes"], 12);
    assert!(!left.exists() && !sandbox.store().exists());
}

#[test]
fn a_database_that_ignored_settings_name_is_written_only_by_the_worktrees_own_run() {
    let sandbox = project();
    sandbox.script(
        r#"ln -s work ../alias
        printf '%s\n' "$PWD/a.db" "$HOME/alias/a.db" '~/work/a.db' "file://$PWD/a.db" >settings.local"#,
    );
    let gate = r#"t=sed "s,^~,$HOME,; s,^file://,," settings.local | while read -r db; do
        echo $LOOPDB_PASS >>"$db"; done; grep -qx good value && [ $(wc -l <a.db) -ge 4 ]"#;
    Ran::of(&mut audit(sandbox.program(BINARY), &sandbox, gate)).exits(0);
    assert_eq!(sandbox.read("a.db"), "iteration\n".repeat(4));
}

#[test]
fn a_filter_that_stalls_gets_the_gates_time() {
    let sandbox = project();
    sandbox.write(".git/info/attributes", "README filter=stall\n");
    sandbox.git("config filter.stall.smudge 'sleep 600'");
    let mut command = audit(sandbox.program(BINARY), &sandbox, "t=true");
    let audit = &Ran::of(command.args(["--gate-timeout", "5"])).json()["audit"];
    assert_eq!(audit["verdict"], "review");
    let detail = audit["reasons"][0]["detail"].as_str().unwrap();
    assert!(detail.contains("or a filter that it runs, gave no answer: timed out after 5 s"));
    assert_eq!(checkouts(&sandbox), [] as [PathBuf; 0]);
}
