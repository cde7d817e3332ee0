//! Tests `loopdb run`, the gates that loopdb runs itself, their test results, and the cost of agents.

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

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, each, project, wait_until};

/// This runs a loop on issue 1. Each test adds its agent and its gates.
const RUN: &str = "run 1 --brief ../task.md";

/// Makes a repository, with the task file `../task.md` beside it.
fn workplace() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Mend it.\n");
    sandbox
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(project("tests/fixtures").join(name)).unwrap()
}

/// A loopdb process that runs in the background. It is killed if the test ends first.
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

/// Waits until `status` shows the loop of issue 1 in this phase, and returns what it shows.
fn in_phase(sandbox: &Sandbox, phase: &str) -> Value {
    let mut listed = Value::Null;
    wait_until(&format!("the phase is {phase}"), || {
        listed = sandbox.json("status 1")["runs"][0].clone();
        listed["phase"] == phase
    });
    listed
}

/// Returns the newest tick of issue 1.
fn shown(sandbox: &Sandbox) -> Value {
    sandbox.json("show 1")
}

/// Reads a file that is kept with a tick of issue 1, such as `tick1-agent.log`.
fn kept(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.store().join("outputs/1").join(name)).unwrap()
}

/// Returns the kinds of those of a tick's signals that are warnings.
fn warnings(tick: &Value) -> Value {
    let signals = tick["signals"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|signal| signal["level"] == "warning");
    each(&signals.cloned().collect(), "kind")
}

/// Returns the line with which claude ends its output after a call that cost `usd`.
fn costing(usd: f64) -> String {
    json!({"type": "result", "total_cost_usd": usd}).to_string()
}

/// Returns `text` in each of the ways in which Windows and its tools save it.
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
