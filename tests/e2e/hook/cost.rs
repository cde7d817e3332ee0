//! Tests how many gate runs and git processes a stop takes, since a person is waiting for it. It also tests what
//! `status` shows meanwhile, and where prompts are kept.

use super::*;

#[test]
fn a_green_stop_runs_a_slow_suite_once_and_says_what_it_left_out() {
    let sandbox = with_named_tests();
    // With `hook_seconds` at 0, every suite counts as slow.
    sandbox.script(
        r#"sed -i 's/"audit":{}/"audit":{"hook_seconds":0}/' loop.json; git commit -qam Hurry"#,
    );
    prompted_turn(&sandbox, "echo 3 >three")
        .tells("unaudited")
        .tells("`loopdb audit work` before merging");
    assert_eq!(passes(&sandbox), "iteration");

    // An edit to an existing test is checked however long that takes.
    prompted_turn(&sandbox, "echo 0 >one; sed -i s/1/0/ tests/one_test.sh")
        .tells("expectations-changed");
}

#[test]
fn a_stop_that_needs_no_scratch_checkout_starts_at_most_twenty_git_processes() {
    let sandbox = with_named_tests();
    sandbox.script(
        r#"sed -i 's/"gates":\[/&{"id":"lint","run":"true"},/' loop.json; git commit -qam Lint"#,
    );
    sandbox.git("remote add origin ../nowhere");
    sandbox.wrap_git(r#"echo "$*" >>"$HOME/calls""#);
    prompted_turn(&sandbox, "touch first").tells(SOUND);
    passes(&sandbox);

    for work in [
        "echo more >>README",
        "echo more >>first",
        "touch second",
        "touch third; git add -A; git commit -qm Work",
    ] {
        prompt_after(&sandbox, "true");
        let stop = json!({"hook_event_name": "Stop", "session_id": "a"});
        let reply = sandbox.script(&format!(
            r#"{work}; : >../calls; echo '{stop}' | PATH="$HOME/bin:$PATH" "$LOOPDB" hook"#
        ));
        assert!(reply.contains(SOUND), "{reply}");
        assert_eq!(passes(&sandbox), "iteration");
        // With git 2.54 or later, loopdb also asks for the names of git's hooks before each command that writes.
        let calls = sandbox.script("grep -v 'get-regexp ^hook' ../calls");
        assert!(
            (1..=20).contains(&calls.lines().count()),
            "{work}:\n{calls}"
        );
    }
}

#[test]
fn status_shows_the_hook_at_work_and_a_prompt_does_not_wait_for_it() {
    let sandbox = with_gate("sh \"$HOME/meanwhile\"; false");
    let loopdb = format!(
        "env -u LOOPDB_PASS -u GEMINI_CLI_LOOPDB_HOOK '{}'",
        env!("CARGO_BIN_EXE_loopdb")
    );
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "b"});
    sandbox.write(
        "../meanwhile",
        format!("{loopdb} status --json >../status; echo '{prompt}' | {loopdb} hook >../said"),
    );
    prompt_after(&sandbox, "true");
    for iteration in [1, 2] {
        turn(&sandbox, "echo 41 >answer").sends_back("failed");
        let status: Value = serde_json::from_str(&sandbox.read("../status")).unwrap();
        let shown = ["issue", "state", "phase", "hook", "iteration", "budget"]
            .map(|key| &status["runs"][0][key]);
        assert_eq!(
            json!(shown),
            json!(["main", "running", "gates", true, iteration, 3])
        );
        assert_eq!(sandbox.read("../said"), "");
    }
    assert_eq!(sandbox.json("status")["runs"], json!([]));
}

#[test]
fn prompts_stay_out_of_the_store_and_secrets_out_of_the_notes() {
    let sandbox = unanswered();
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let prompt = format!("Find the xylophone with {secret}");
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": prompt});
    send(&sandbox, "", event).says_nothing();
    sandbox.script("echo 42 >answer");
    sandbox.write(
        "../reviewer",
        "cat >\"$HOME/asked\"; echo '{\"findings\": []}'",
    );
    let reviewer = sandbox.path("../reviewer");
    turn_with(
        &sandbox,
        &format!("--reviewer 'sh {}'", reviewer.display()),
        "echo 'A = 1' >a.py",
    )
    .tells("a reviewer read");
    assert!(sandbox.read("../asked").contains("Find the xylophone"));
    assert_eq!(
        sandbox.script("grep -rl xylophone .git"),
        ".git/loopdb-hook/notes.json"
    );
    assert_eq!(
        sandbox.script(&format!("grep -rl {secret} .git ../asked || true")),
        ""
    );
}
