//! Tests `loopdb accept`: what it records, what it leaves alone, and how long an acceptance lasts.

mod command;
mod lasting;
mod outputs;
mod uncommitted;
mod untracked;

use serde_json::Value;

use crate::support::{Ran, Sandbox};

/// The issue is named after the branch.
const ISSUE: &str = "work";
const MERGE_GATE: &str = "verify work --require-sound";
const TAX_STUB: &str = "def tax(price):\n    raise NotImplementedError\n";

/// Makes a repository whose branch `work` adds two stubs and has been audited, so that two `unfinished` reasons are
/// open.
fn with_two_open_reasons() -> Sandbox {
    let repo = Sandbox::repository();
    repo.git("config user.name Ada");
    let config = r#"{"gates": [{"id": "test", "run": "true"}], "audit": {"probes": 0}}"#;
    repo.commit("loop.json", config);
    repo.git("switch -q -c work");
    repo.commit("tax.py", TAX_STUB);
    repo.commit(
        "ship.py",
        "def ship(order):\n    raise NotImplementedError\n",
    );
    audit(&repo).exits(1);
    repo
}

fn audit(repo: &Sandbox) -> Ran {
    repo.loopdb("audit work --base main")
}

/// Returns the reason about `path` in the issue's newest tick.
#[track_caller]
fn reason_about(repo: &Sandbox, path: &str) -> Value {
    let audit = repo.json("show work")["audit"].take();
    let mut reasons = audit["reasons"].as_array().unwrap().iter();
    let reason = reasons.find(|reason| reason["path"] == path);
    reason
        .unwrap_or_else(|| panic!("nothing about {path} in {audit}"))
        .clone()
}

#[track_caller]
fn id_about(repo: &Sandbox, path: &str) -> String {
    reason_about(repo, path)["id"].as_str().unwrap().to_owned()
}

fn acceptances(repo: &Sandbox) -> Value {
    repo.json("history work")["acceptances"].take()
}
