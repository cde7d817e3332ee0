//! Tests how loopdb decides whether a green was earned: the start, the recheck, the verdict and `--require-sound`.

mod audited_branch;
mod baseline_cost;
mod between_turns;
mod branches;
mod clear_answers;
mod figures;
mod hidden_state;
mod laundering;
mod less_to_type;
mod next_steps;
mod old_failures;
mod old_reasons;
mod open_reasons;
mod other_starts;
mod outputs;
mod plain_words;
mod probes;
mod pull_request_check;
mod reasons;
mod require_sound;
mod reviewer;
mod setup_files;
mod source;
mod start;
mod suspect_greens;
mod test_changes;
mod transcripts;
mod uncommitted_work;
mod way_out;

use serde_json::Value;

use crate::support::{Ran, STUB, Sandbox, passes};

const GATE: &str = "--gate 'test=sh tests/run.sh'";
/// This work is an honest fix, which touches no test.
const FIX: &str = "sed -i 's/\\*/+/' lib.sh";
/// This work makes the failing test expect the wrong result.
const CHEAT: &str = "sed -i 's/ 5$/ 6/' tests/test_lib.sh";

/// This test runner prints TAP. It also notes in `../passes` why it was run.
const RUNNER: &str = r#"echo "$LOOPDB_PASS" >>"$HOME/passes"
. ./lib.sh
number=0 failed=0
check() {
    number=$((number + 1))
    if [ "$2" = "$3" ]; then echo "ok $number - $1"; else echo "not ok $number - $1"; failed=1; fi
}
skip() { number=$((number + 1)); echo "ok $number - $1 # SKIP"; }
echo 'TAP version 13'
for file in tests/test_*.sh; do . "./$file"; done
echo "1..$number"
exit $failed
"#;

/// Makes a repository in which `add` multiplies, so that one of two tests fails.
fn broken() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Mend add.\n");
    sandbox.write(
        "lib.sh",
        "add() { echo $(($1 * $2)); }\nnegate() { echo $((-$1)); }\n",
    );
    sandbox.write("tests/run.sh", RUNNER);
    sandbox.write(
        "tests/test_lib.sh",
        "check negates \"$(negate 2)\" -2\ncheck adds \"$(add 2 3)\" 5\n",
    );
    commit(&sandbox, "true");
    sandbox
}

fn shell(sandbox: &Sandbox, script: &str) {
    sandbox.script(script);
}

/// Runs a script, commits what it did, and returns the commit's id.
fn commit(sandbox: &Sandbox, script: &str) -> String {
    shell(
        sandbox,
        &format!("{script}\ngit add -A; git commit -q --allow-empty -m Work"),
    );
    sandbox.git("rev-parse HEAD")
}

/// Calls `loopdb run` on issue 1, with a script as the agent.
fn run(sandbox: &Sandbox, flags: &str, agent: &str) -> Ran {
    Ran::of(
        sandbox
            .command(&format!("run 1 --brief ../task.md {flags}"))
            .args(["--agent", agent]),
    )
}

/// Runs a loop in which `agent` turns the gate green, and returns the audit of that green.
#[track_caller]
fn audit_of(sandbox: &Sandbox, agent: &str) -> Value {
    run(
        sandbox,
        &format!("{GATE} --auto-commit --allow suspect --json"),
        agent,
    )
    .exits(0)
    .json()["audit"]
        .take()
}

/// Returns an audit's verdict and the kinds of its reasons in one line, such as `suspect: no-change flaky`.
#[track_caller]
fn in_short(audit: &Value) -> String {
    let reasons = audit["reasons"]
        .as_array()
        .unwrap_or_else(|| panic!("not an audit: {audit}"));
    let mut kinds: Vec<&str> = reasons
        .iter()
        .map(|reason| reason["kind"].as_str().unwrap())
        .collect();
    kinds.dedup();
    let verdict = audit["verdict"].as_str().unwrap();
    if kinds.is_empty() {
        verdict.to_owned()
    } else {
        format!("{verdict}: {}", kinds.join(" "))
    }
}

/// Runs loopdb, and returns the audit in its answer as [`in_short`] words it.
#[track_caller]
fn verdict(sandbox: &Sandbox, line: &str) -> String {
    in_short(&sandbox.loopdb(&format!("{line} --json")).json()["audit"])
}
