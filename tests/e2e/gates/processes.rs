//! Tests that no process that a gate or an agent starts outlives it, and that an interruption spends no iteration.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::process::{Child, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{RUN, costing, shown, wait_until, workplace};
use crate::support::{Ran, Sandbox};

/// A FIFO that `../linger.sh` and its children hold open for as long as any of them lives. Looking for their pids would
/// not do, since a zombie still has one.
struct Lifeline(File);

impl Lifeline {
    /// Makes the FIFO and the script. The script starts a child that ignores SIGTERM, creates `../up`, and then runs
    /// `then`.
    fn new(sandbox: &Sandbox, then: &str) -> Self {
        Ran::of(sandbox.program("mkfifo").arg("../lifeline")).exits(0);
        let start = "exec 9>../lifeline; trap '' TERM; sleep 600 & trap - TERM; : >../up";
        sandbox.write("../linger.sh", format!("{start}; {then}"));
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Self(
            rustix::fs::open(sandbox.path("../lifeline"), flags, Mode::empty())
                .unwrap()
                .into(),
        )
    }

    fn is_held(&mut self) -> bool {
        self.0
            .read(&mut [0])
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    /// Starts loopdb, and waits until it is running the script.
    fn start(&mut self, sandbox: &Sandbox, line: &str) -> Child {
        let child = sandbox
            .command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("the script is up", || sandbox.path("../up").exists());
        assert!(self.is_held());
        child
    }

    fn end(&mut self, loopdb: Child, signal: Signal) -> Ran {
        kill_process(Pid::from_child(&loopdb), signal).unwrap();
        let ran = loopdb.wait_with_output().unwrap().into();
        self.wait_for_release();
        ran
    }

    fn wait_for_release(&mut self) {
        wait_until("every process has gone", || !self.is_held());
    }
}

#[test]
fn a_timeout_leaves_no_process_behind() {
    for then in ["wait", "trap '' TERM; wait", "kill -STOP 0"] {
        let sandbox = workplace();
        let mut lifeline = Lifeline::new(&sandbox, then);
        // On a loaded machine a short timeout can come before there is anything to leave behind.
        let was_up = [0.3, 3.0, 30.0].into_iter().any(|seconds| {
            sandbox.ok(&format!(
                "record 1 --gate 't=. ../linger.sh' --gate-timeout {seconds}"
            ));
            sandbox.path("../up").exists()
        });
        assert!(was_up);
        lifeline.wait_for_release();
        assert_eq!(shown(&sandbox)["gates"][0]["timed_out"], true, "{then}");
    }
}

#[test]
fn a_child_that_keeps_the_pipe_open_ends_with_the_gates_shell() {
    let sandbox = workplace();
    let mut lifeline = Lifeline::new(&sandbox, "exit 0");
    assert_eq!(
        sandbox.json("record 1 --gate 't=. ../linger.sh'")["decision"]["status"],
        "done"
    );
    lifeline.wait_for_release();
}

#[test]
fn an_interrupted_gate_is_ended_and_spends_no_iteration() {
    for (signal, code) in [
        (Signal::INT, Some(130)),
        (Signal::TERM, Some(143)),
        (Signal::KILL, None),
    ] {
        let sandbox = workplace();
        sandbox.ok("record 1 --loop --gate t=false");
        let mut lifeline = Lifeline::new(&sandbox, "wait");
        let loopdb = lifeline.start(&sandbox, "record 1 --gate 't=. ../linger.sh'");
        assert_eq!(lifeline.end(loopdb, signal).code, code);
        let next = sandbox.json("record 1 --gate t=false");
        assert_eq!(
            (&next["tick"], &next["decision"]["iteration"]),
            (&json!(2), &json!(2))
        );
    }
}

#[test]
fn an_interrupted_agent_is_ended_and_spends_no_iteration() {
    let sandbox = workplace();
    let mut lifeline = Lifeline::new(&sandbox, "wait");
    let loopdb = lifeline.start(
        &sandbox,
        &format!("{RUN} --no-audit --agent '. ../linger.sh' --gate t=true"),
    );
    lifeline
        .end(loopdb, Signal::INT)
        .exits(130)
        .says("no iteration was spent");
    assert_eq!(
        sandbox.json(&format!("{RUN} --no-audit --agent true --gate t=true"))["tick"],
        1
    );
}

#[test]
fn a_killed_run_goes_on_with_the_same_budget_cost_and_brief() {
    let sandbox = workplace();
    let mut lifeline = Lifeline::new(&sandbox, "wait");
    let hang_once = "[ $LOOPDB_ITERATION != 2 ] || [ -e ../up ] || { mv ../brief-2 ../before; . ../linger.sh; }";
    sandbox.write(
        "../agent.sh",
        format!(
            "cat >../brief-$LOOPDB_ITERATION; {hang_once}; echo '{}'",
            costing(0.25)
        ),
    );
    let run = format!("{RUN} --agent '. ../agent.sh' --gate 't=echo the cause; false'");
    let loopdb = lifeline.start(&sandbox, &format!("{run} --max-iterations 4"));
    sandbox
        .loopdb(&run)
        .exits(3)
        .says("another loopdb is driving");
    lifeline.end(loopdb, Signal::KILL);

    let capped = sandbox
        .loopdb(&format!("{run} --max-cost 0.5 --json"))
        .exits(1)
        .json();
    assert_eq!(
        (&capped["stopped"], &capped["tick"]),
        (&json!("max-cost"), &json!(2))
    );
    assert!(sandbox.read("../before").contains("> the cause"));
    assert_eq!(sandbox.read("../brief-2"), sandbox.read("../before"));
    let last = sandbox.loopdb(&format!("{run} --json")).exits(1).json();
    assert_eq!(
        (&last["decision"]["status"], &last["tick"]),
        (&json!("budget-exhausted"), &json!(4))
    );
    assert_eq!(last["run_id"], capped["run_id"]);
    sandbox.loopdb("closure 1").prints("$1.00");
}

#[test]
fn a_commit_hook_ends_with_loopdb_and_the_work_is_committed_next_time() {
    for signal in [Signal::TERM, Signal::KILL] {
        let sandbox = workplace();
        sandbox.ok("record 1 --loop --gate t=false");
        let mut lifeline = Lifeline::new(&sandbox, "wait");
        sandbox.write_program(".git/hooks/pre-commit", "[ -e ../up ] || . ../linger.sh");
        let run = format!(
            "{RUN} --no-audit --allow gate-weakened --agent 'touch new' --gate t=true --auto-commit"
        );
        let loopdb = lifeline.start(&sandbox, &run);
        lifeline.end(loopdb, signal);
        assert_eq!(sandbox.git("rev-list --count HEAD"), "1");
        assert_eq!(sandbox.json(&run)["decision"]["iteration"], 2);
        assert_eq!(sandbox.git("show --format= --name-only"), "new");
    }
}
