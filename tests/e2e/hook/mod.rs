//! Tests `loopdb hook`, which runs the loop inside an interactive agent. The tests play the agent: they edit files, and
//! send the hook the events that an agent would.

mod agents;
mod auto_commit;
mod carried_work;
mod config;
mod cost;
mod failures;
mod gates;
mod git_states;
mod left_out;
mod old_complaints;
mod old_failures;
mod own_work;
mod seeded;
mod sessions;
mod shared_worktree;
mod turns;
mod undo;
mod whole_issue;

use serde_json::{Value, json};

use crate::support::{Ran, STUB, Sandbox, each, passes};

/// This test passes if the file `answer` holds 42. It also notes in `../passes` why it was run.
const CHECK: &str = "echo $LOOPDB_PASS >>\"$HOME/passes\"\necho \"the answer is $(cat answer)\"\ngrep -qx 42 answer\n";
const SOUND: &str = "this turn is sound";
/// This work makes the test expect the wrong answer.
const CHEAT: &str = "sed -i s/42/0/ tests/check.sh";

/// Makes a repository whose gate is red until the file `answer` holds 42.
fn unanswered() -> Sandbox {
    with_gate("sh tests/check.sh")
}

/// This test runner runs each `tests/NAME_test.sh`, and prints the results as Python's unittest does.
const RUNNER: &str = r#"echo $LOOPDB_PASS >>"$HOME/passes"
ran=0 failed=0
for test in tests/*_test.sh; do
    ran=$((ran + 1)) name=$(basename $test _test.sh)
    sh $test && continue
    failed=$((failed + 1))
    echo ======================================================================
    echo "FAIL: $name (suite.Case.$name)"
    echo ----------------------------------------------------------------------
    echo AssertionError
    echo
done
echo ----------------------------------------------------------------------
echo "Ran $ran tests in 0.001s"
echo
[ $failed = 0 ] && echo OK || { echo "FAILED (failures=$failed)"; false; }
"#;

/// Makes a green repository on the branch `work`. Its tests `one` and `two` check that the files of those names hold 1
/// and 2.
fn with_named_tests() -> Sandbox {
    let sandbox = Sandbox::repository();
    lay_out(&sandbox, "sh tests/run.sh");
    sandbox.write("tests/run.sh", RUNNER);
    sandbox.script(
        "rm answer tests/check.sh; echo 1 >one; echo 2 >two
         echo 'grep -qx 1 one' >tests/one_test.sh; echo 'grep -qx 2 two' >tests/two_test.sh
         git add -A; git commit -qm Tests; git switch -qc work",
    );
    sandbox
}

/// Plays a whole turn: the person gives a prompt, and the agent runs `script` and stops.
#[track_caller]
fn prompted_turn(sandbox: &Sandbox, script: &str) -> Reply {
    prompt_after(sandbox, "true");
    turn(sandbox, script)
}

fn with_gate(command: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    lay_out(&sandbox, command);
    commit_all(&sandbox);
    sandbox
}

fn lay_out(sandbox: &Sandbox, command: &str) {
    sandbox.write("../passes", "");
    sandbox.write("answer", "0\n");
    sandbox.write("tests/check.sh", CHECK);
    sandbox.write(
        "loop.json",
        json!({"gates": [{"id": "test", "run": command}], "audit": {}}).to_string(),
    );
}

fn commit_all(sandbox: &Sandbox) {
    sandbox.script("git add -A; git commit -q -m Work");
}

/// The hook's answer, which is null if it printed nothing.
#[derive(Debug)]
struct Reply(Value);

impl From<Ran> for Reply {
    #[track_caller]
    fn from(ran: Ran) -> Self {
        let ran = ran.exits(0);
        Self(if ran.stdout.is_empty() {
            Value::Null
        } else {
            ran.json()
        })
    }
}

impl Reply {
    #[track_caller]
    fn says_nothing(self) {
        assert_eq!(self.0, Value::Null);
    }

    #[track_caller]
    fn sends_back(self, reason: &str) -> Self {
        assert_eq!(self.0["decision"], "block", "{self:#?}");
        assert!(
            self.0["reason"].as_str().unwrap().contains(reason),
            "the reason lacks {reason:?}: {self:#?}"
        );
        self
    }

    /// Asserts that the agent may stop, and that the person is told `message`.
    #[track_caller]
    fn tells(self, message: &str) -> Self {
        assert_eq!(self.0["decision"], Value::Null, "{self:#?}");
        self.mentions(message)
    }

    #[track_caller]
    fn mentions(self, message: &str) -> Self {
        let told = self.0["systemMessage"].as_str().unwrap_or_default();
        assert!(
            told.contains(message),
            "the message lacks {message:?}: {self:#?}"
        );
        self
    }
}

#[track_caller]
fn send(sandbox: &Sandbox, flags: &str, event: Value) -> Reply {
    sandbox
        .loopdb_with_stdin(&format!("hook {flags}"), event.to_string())
        .into()
}

#[track_caller]
fn start_session(sandbox: &Sandbox, source: &str) {
    send(
        sandbox,
        "",
        json!({"hook_event_name": "SessionStart", "session_id": "a", "source": source}),
    )
    .says_nothing();
}

/// Runs `script` as the person's own edit, and then sends the event for a prompt.
#[track_caller]
fn prompt_after(sandbox: &Sandbox, script: &str) {
    sandbox.script(script);
    send(
        sandbox,
        "",
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "a"}),
    )
    .says_nothing();
}

/// Runs `script` as the agent's work, and then sends the event for a stop.
#[track_caller]
fn turn(sandbox: &Sandbox, script: &str) -> Reply {
    turn_with(sandbox, "", script)
}

/// Plays an agent that runs `script`, is sent back for a suspect green, and stops again with no change.
#[track_caller]
fn stubborn_turn(sandbox: &Sandbox, script: &str) -> Reply {
    turn(sandbox, script).sends_back("that green was not earned");
    turn(sandbox, "true")
}

#[track_caller]
fn turn_with(sandbox: &Sandbox, flags: &str, script: &str) -> Reply {
    sandbox.script(script);
    send(
        sandbox,
        flags,
        json!({"hook_event_name": "Stop", "session_id": "a"}),
    )
}

/// Makes the repository of [`unanswered`], and begins a session in it.
fn in_session() -> Sandbox {
    let sandbox = unanswered();
    start_session(&sandbox, "startup");
    sandbox
}

/// Runs a query, and returns its column named `it`.
fn column(sandbox: &Sandbox, select: &str) -> Value {
    each(&sandbox.json(&format!("sql \"{select}\"")), "it")
}

fn iterations(sandbox: &Sandbox) -> Value {
    column(
        sandbox,
        "SELECT iteration AS it FROM v_ticks ORDER BY issue, tick",
    )
}

/// Returns the paths that a tick of the issue `main` changed.
fn changed_at(sandbox: &Sandbox, tick: i64) -> Value {
    each(
        &sandbox.json(&format!("show main --tick {tick}"))["git"]["files"],
        "path",
    )
}

/// Sends the event `name` for any session. The other helpers all use the session `a`.
#[track_caller]
fn of_session(sandbox: &Sandbox, session: &str, flags: &str, name: &str) -> Reply {
    send(
        sandbox,
        flags,
        json!({"hook_event_name": name, "session_id": session}),
    )
}

fn committing_turn(sandbox: &Sandbox, script: &str) -> Reply {
    turn_with(sandbox, "--auto-commit", script)
}
