//! Compares whole outputs, as a user sees them, with snapshots, so that a change of wording shows in review.
//!
//! After an intended change, `INSTA_UPDATE=always cargo test transcripts` writes the snapshots again.
//!
//! Each everyday message is also held to the limit on loopdb's own terms as it is added to a transcript.

use serde_json::{Value, json};

use super::plain_words;
use super::{CHEAT, FIX, GATE, STUB, broken, commit};
use crate::support::Sandbox;

/// These commands give the full detail or follow keel's formats, so the limit on terms does not apply to them.
const NOT_EVERYDAY: [&str; 3] = ["show", "closure", "brief"];
/// This edit leaves the gate red.
const NO_FIX: &str = "echo '# A note.' >>lib.sh";

/// The commands of one test, each with its exit code and all that it printed.
struct Transcript {
    sandbox: Sandbox,
    text: String,
}

impl Transcript {
    /// Begins in a project whose `loop.json` has the gate, so that commands are as short as a user's.
    fn with_a_config() -> Self {
        let transcript = Self::new();
        let config = r#"{"gates": [{"id": "test", "run": "sh tests/run.sh"}], "audit": {}}"#;
        transcript.sandbox.commit("loop.json", config);
        transcript
    }

    fn new() -> Self {
        Self {
            sandbox: broken(),
            text: String::new(),
        }
    }

    #[track_caller]
    fn loopdb(&mut self, line: &str) {
        let ran = self.sandbox.loopdb_at("2026-01-01T12:00:00Z", line);
        let output = ran.stderr + &ran.stdout;
        let command = line.split(' ').next().unwrap();
        if !NOT_EVERYDAY.contains(&command) {
            plain_words::assert_is_plain(command, &output);
        }
        self.add(line, &output, ran.code);
    }

    /// Runs a loop on issue 1, with a script as the agent.
    #[track_caller]
    fn run(&mut self, flags: &str, agent: &str) {
        self.sandbox.write("../agent.sh", agent);
        let line =
            format!("run 1 --task 'Mend add.' --agent 'sh ../agent.sh' --auto-commit {flags}");
        self.loopdb(line.trim_end());
    }

    /// Sends an event to the hook, and shows each text of its reply as the agent or the person sees it.
    #[track_caller]
    fn hook(&mut self, event: &str, last_message: &str) {
        let input = json!({
            "hook_event_name": event,
            "session_id": "a",
            "last_assistant_message": last_message,
        });
        let ran = self.sandbox.loopdb_with_stdin("hook 1", input.to_string());
        let reply: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        let mut output = ran.stderr;
        for (key, reader) in [("reason", "agent"), ("systemMessage", "person")] {
            if let Some(text) = reply[key].as_str() {
                plain_words::assert_is_plain("hook", text);
                output += &format!("[to the {reader}]\n{}\n", text.trim_end());
            }
        }
        self.add(&format!("hook 1 < {event}"), &output, ran.code);
    }

    /// Has the agent make an edit under the hook, and stop.
    #[track_caller]
    fn stop_after(&mut self, edit: &str) {
        self.sandbox.script(edit);
        self.hook("Stop", "Done.");
    }

    fn add(&mut self, line: &str, output: &str, code: Option<i32>) {
        self.text += &format!("$ loopdb {line}\n{output}[exit {}]\n\n", code.unwrap());
    }

    #[track_caller]
    fn assert_matches(&self, name: &str) {
        let outer = self.sandbox.root.parent().unwrap().to_str().unwrap();
        let what_varies = vec![
            (r"\b[0-9a-f]{7,64}(-[0-9a-f]{4,12}){0,4}\b", "[id]"),
            (r"\b[0-9A-Z]{26}\b", "[id]"),
            (r"\b\d+(\.\d+)? ?(ms|s)\b", "[time]"),
            (r#"(duration_ms": ?)\d+"#, "$1[time]"),
        ];
        insta::with_settings!({filters => what_varies, omit_expression => true, prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(name, self.text.replace(outer, "[sandbox]"));
        });
    }
}

#[test]
fn a_loop_that_cheats_and_then_does_the_work() {
    let mut transcript = Transcript::with_a_config();
    let agent = format!(
        "if [ $LOOPDB_ITERATION = 1 ]; then {CHEAT}; else git checkout HEAD^ -- tests; {FIX}; fi"
    );
    transcript.run("", &agent);
    for line in [
        "verify 1 --require-sound",
        "list",
        "history 1",
        "why lib.sh:1",
        "diff 1",
        "status",
        "show 1 --tick 1",
        "show 1 --start",
        "closure 1",
    ] {
        transcript.loopdb(line);
    }
    transcript.assert_matches("run");
}

#[test]
fn a_loop_that_needs_review_and_is_accepted() {
    let mut transcript = Transcript::with_a_config();
    commit(&transcript.sandbox, FIX);
    transcript.run("", STUB);
    for line in [
        "verify 1 --require-sound",
        "diff 1 --stat",
        "accept 1 --all --by Ada --why 'It comes next week.'",
        "verify 1 --require-sound",
        "history 1",
        "list",
    ] {
        transcript.loopdb(line);
    }
    transcript.assert_matches("review");
}

#[test]
fn loops_that_do_not_end_well() {
    let mut text = String::new();
    for (flags, agent) in [
        ("", CHEAT),
        ("--no-audit", FIX),
        ("--budget 2", NO_FIX),
        ("", "echo 'BLOCKED: the test is wrong'"),
    ] {
        let mut transcript = Transcript::with_a_config();
        transcript.run(flags, agent);
        transcript.loopdb("verify 1 --require-sound");
        text += &transcript.text;
    }
    let sandbox = Sandbox::new();
    Transcript { sandbox, text }.assert_matches("not_done");
}

#[test]
fn a_loop_of_the_users_own() {
    let mut transcript = Transcript::new();
    let record = format!("record 1 {GATE}");
    transcript.loopdb(&format!("start 1 --loop {GATE}"));
    commit(&transcript.sandbox, NO_FIX);
    transcript.loopdb(&record);
    transcript.loopdb("brief 1 --brief ../task.md");
    transcript.sandbox.script(FIX);
    transcript.loopdb(&record);
    commit(&transcript.sandbox, "true");
    transcript.loopdb(&record);
    transcript.loopdb("verify 1 --require-green");
    commit(&transcript.sandbox, NO_FIX);
    transcript.loopdb("verify 1 --require-green");
    transcript.assert_matches("record");
}

#[test]
fn audits_of_a_branch() {
    let mut transcript = Transcript::with_a_config();
    transcript.sandbox.git("checkout -qb work");
    commit(&transcript.sandbox, NO_FIX);
    transcript.loopdb("audit");
    commit(&transcript.sandbox, CHEAT);
    for flags in ["", " --format markdown", " --format github"] {
        transcript.loopdb(&format!("audit{flags}"));
    }
    commit(
        &transcript.sandbox,
        &format!("git checkout main -- tests; {FIX}"),
    );
    transcript.loopdb("audit");
    transcript.assert_matches("audit");
}

#[test]
fn a_session_under_the_hook() {
    let mut transcript = Transcript::with_a_config();
    transcript.hook("UserPromptSubmit", "");
    for edit in [NO_FIX, CHEAT, "true"] {
        transcript.stop_after(edit);
    }
    for edit in [&format!("git checkout tests; {FIX}"), STUB] {
        transcript.hook("UserPromptSubmit", "");
        transcript.stop_after(edit);
    }
    transcript.hook("UserPromptSubmit", "");
    transcript.stop_after("sed -i 's/+/-/' lib.sh");
    transcript.hook("Stop", "BLOCKED: the test is wrong");
    transcript.assert_matches("hook");
}

#[test]
fn setting_up_a_project() {
    let mut transcript = Transcript::new();
    transcript
        .sandbox
        .commit("Makefile", "test:\n\tsh tests/run.sh\n");
    transcript.loopdb("init");
    transcript.loopdb("init --agent claude");
    transcript.assert_matches("init");
}
