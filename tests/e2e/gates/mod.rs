//! Gates that loopdb runs, JUnit, cost and `run`.

mod agents;
mod auto_commit;
mod cheating;
mod commands;
mod commit_messages;
mod commit_refusals;
mod driver;
mod example;
mod junit;
mod limits;
mod long_runs;
mod plain_results;
mod processes;
mod recipes;
mod scans;
mod status;
mod usage;

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, each, project};

/// `run` on issue 1, to be completed with an agent and gates.
const RUN: &str = "run 1 --brief ../task.md";

/// A repository with a task file beside it.
fn workplace() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Mend it.\n");
    sandbox
}

/// Makes a shell script runnable. A file written by this process could be busy, open in another thread's child.
fn install(sandbox: &Sandbox, name: &str, script: &str) {
    let write = r##"mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""##;
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", write, "sh", name, script]),
    )
    .exits(0);
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(project("tests/fixtures").join(name)).unwrap()
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A loopdb that runs beside the test, and is killed with it.
struct Background(Option<Child>);

impl Background {
    fn start(command: &mut Command) -> Self {
        Self(Some(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    fn end(self, signal: Signal) -> Ran {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
        self.finish()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// Waits until `status` shows the loop of issue 1 in this phase, and gives what it shows.
fn in_phase(sandbox: &Sandbox, phase: &str) -> Value {
    let mut listed = Value::Null;
    wait_until(&format!("the phase is {phase}"), || {
        listed = sandbox.json("status 1")["runs"][0].clone();
        listed["phase"] == phase
    });
    listed
}

/// The newest tick of issue 1.
fn shown(sandbox: &Sandbox) -> Value {
    sandbox.json("show 1")
}

/// A file kept with a tick of issue 1.
fn kept(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.store().join("outputs/1").join(name)).unwrap()
}

/// The kinds of a tick's signals that are warnings.
fn warnings(tick: &Value) -> Value {
    let signals = tick["signals"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|signal| signal["level"] == "warning");
    each(&signals.cloned().collect(), "kind")
}

/// A line as claude ends its output with.
fn costing(usd: f64) -> String {
    json!({"type": "result", "total_cost_usd": usd}).to_string()
}

/// The ways in which Windows and its tools save text.
fn encodings(text: &str) -> [Vec<u8>; 6] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    [
        text.replace('\n', "\r\n").into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        marked.into_bytes(),
    ]
}
