//! Tests how the hook answers at the end of a turn: it says nothing, sends the agent back, or tells the person the
//! outcome.

use serde_json::{Value, json};

use super::*;
use crate::support::project;

#[test]
fn red_goes_to_green_and_the_merge_gate_passes_for_that_very_tree() {
    let sandbox = in_session();
    assert_eq!(passes(&sandbox), "");
    turn(&sandbox, "echo 41 >answer; echo new >notes")
        .sends_back("> the answer is 41")
        .sends_back("iteration 2 of 3");
    let reply = turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert_eq!(
        reply.0["systemMessage"].as_str().unwrap().lines().count(),
        1
    );
    assert_eq!(
        passes(&sandbox),
        "iteration iteration baseline recheck recheck"
    );
    assert_eq!(
        [1, 2].map(|tick| changed_at(&sandbox, tick)),
        [json!(["answer", "notes"]), json!(["answer"])]
    );
    assert_eq!(
        column(&sandbox, "SELECT kind AS it FROM signals"),
        json!([])
    );

    let merge_gate = |code| {
        for flag in ["--require-green", "--require-sound"] {
            sandbox.loopdb(&format!("verify main {flag}")).exits(code);
        }
    };
    merge_gate(1);
    sandbox.git("commit -q -m Half answer");
    merge_gate(1);
    commit_all(&sandbox);
    merge_gate(0);
    sandbox.git("gc -q --prune=now");
    merge_gate(0);
    assert_eq!(
        each(&sandbox.json("why HEAD")["runs"], "by"),
        json!(["tree"])
    );
    sandbox
        .loopdb("diff main")
        .exits(0)
        .prints("-0\n+42\n")
        .prints("+new\n");
    turn(&sandbox, "true").says_nothing();
}

#[test]
fn the_index_head_refs_and_files_stay_as_they_were() {
    let sandbox = unanswered();
    sandbox.script("echo staged >README; git add README; echo edited >README; echo mine >draft; git add -N draft");
    start_session(&sandbox, "startup");
    sandbox.write("answer", "42\n");
    let state =
        "find . \\( -name objects -o -name 'loopdb*' \\) -prune -o -type f -exec cksum {} + | sort";
    let before = sandbox.script(state);
    turn(&sandbox, "true").tells(SOUND);
    assert_eq!(sandbox.script(state), before);
    assert_eq!(changed_at(&sandbox, 1), json!(["answer"]));
}

#[test]
fn a_question_runs_no_gate_and_records_nothing() {
    let sandbox = unanswered();
    sandbox.script("echo mine >draft; echo 1 >answer");
    start_session(&sandbox, "startup");
    for script in [
        "true",
        "touch draft",
        "git add draft",
        "git commit -q -a -m Mine",
        "echo 2 >answer; echo 1 >answer",
    ] {
        turn(&sandbox, script).says_nothing();
    }
    assert_eq!(passes(&sandbox), "");
    assert!(!sandbox.store().exists());
}

#[test]
fn what_the_person_changes_between_turns_is_no_turn_of_the_agents() {
    let sandbox = in_session();
    for edit in [
        "echo 1 >answer",
        "echo mine >draft",
        "echo 2 >answer; git commit -q -a -m Mine",
    ] {
        prompt_after(&sandbox, edit);
        turn(&sandbox, "true").says_nothing();
    }
    assert_eq!(passes(&sandbox), "");
    prompt_after(&sandbox, "echo more >>draft");
    turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert_eq!(changed_at(&sandbox, 1), json!(["answer"]));
}

#[test]
fn each_prompt_has_a_budget_of_its_own() {
    let sandbox = in_session();
    for answer in 1..4 {
        prompted_turn(&sandbox, &format!("echo {answer} >answer")).sends_back("iteration 2 of 3");
        turn(&sandbox, "true").sends_back("iteration 3 of 3");
    }
    assert_eq!(iterations(&sandbox), json!([1, 2, 1, 2, 1, 2]));
}

#[test]
fn the_hooks_own_reason_is_no_new_prompt() {
    let sandbox = in_session();
    let reply = prompted_turn(&sandbox, "echo 41 >answer");
    let event =
        json!({"hook_event_name": "BeforeAgent", "session_id": "a", "prompt": reply.0["reason"]});
    send(&sandbox, "", event).says_nothing();
    turn(&sandbox, "echo 40 >answer").sends_back("iteration 3 of 3");
}

#[test]
fn a_stop_with_nothing_to_do_asks_git_once() {
    let sandbox = unanswered();
    prompt_after(&sandbox, "echo mine >draft; echo 1 >answer");
    let event = json!({"hook_event_name": "Stop", "session_id": "a"});
    let log = sandbox.script(&format!(
        r#"echo '{event}' | LOOPDB_LOG=debug "$LOOPDB" hook 2>&1"#
    ));
    assert_eq!(log.matches("asking git").count(), 1, "{log}");
}

#[test]
fn an_edit_of_the_same_size_or_behind_a_mask_is_a_change() {
    let sandbox = unanswered();
    sandbox.script(
        "git update-index --assume-unchanged answer; echo 40 >answer; cp -p answer ../then",
    );
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo 41 >answer; touch -r ../then answer").sends_back("the answer is 41");
}

#[test]
fn an_agent_that_changes_nothing_spends_the_budget_and_is_let_go() {
    let sandbox = in_session();
    turn(&sandbox, "echo 41 >answer").sends_back("iteration 2 of 3");
    turn(&sandbox, "true").sends_back("iteration 3 of 3");
    turn(&sandbox, "true")
        .tells("no iteration is left: the gate test failed")
        .tells("loopdb show main --tick 3");
    turn(&sandbox, "true").says_nothing();
    assert_eq!(iterations(&sandbox), json!([1, 2, 3]));

    turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert_eq!(iterations(&sandbox), json!([1, 2, 3, 1]));
    assert_eq!(
        sandbox.json("show main")["audit"]["start"],
        sandbox.git("rev-parse HEAD")
    );
}

#[test]
fn after_a_sound_green_the_next_run_starts_there() {
    let sandbox = in_session();
    turn(&sandbox, "echo 42 >answer").tells("sound");
    turn(&sandbox, "echo more >README").tells(SOUND);
    assert_eq!(changed_at(&sandbox, 2), json!(["README"]));
    assert_eq!(
        sandbox.json("show main")["audit"]["start"],
        sandbox.json("show main --tick 1")["commit"]
    );
}

#[test]
fn nothing_gives_an_agent_a_fresh_budget_for_ever() {
    let flags_and_dodges = [
        ("--new-run", "true"),
        ("", "git switch -q -c b$(cat answer)"),
        ("", "rm -rf .git/loopdb"),
    ];
    for (flags, dodge) in flags_and_dodges {
        let sandbox = in_session();
        let try_with =
            |answer| turn_with(&sandbox, flags, &format!("echo {answer} >answer; {dodge}"));
        try_with(1).sends_back("failed");
        try_with(2).sends_back("failed");
        try_with(3).tells("not done");
    }
}

#[test]
fn a_new_prompt_after_an_interruption_is_not_another_try() {
    let sandbox = in_session();
    let stop = |prompt: &str, is_active: bool| {
        let event =
            json!({"hook_event_name": "Stop", "prompt_id": prompt, "stop_hook_active": is_active});
        send(&sandbox, "--budget 5", event)
    };
    sandbox.write("answer", "41\n");
    stop("fix it", false).sends_back("iteration 2 of 5");
    stop("fix it", true).sends_back("iteration 3 of 5");
    stop("a question", false).says_nothing();
    sandbox.write("answer", "40\n");
    stop("go on", false).sends_back("iteration 2 of 5");
}

#[test]
fn the_events_of_the_real_agents_are_understood() {
    let events =
        std::fs::read_to_string(project("tests/fixtures/agents/hook-events.jsonl")).unwrap();
    let mut recorded = Vec::new();
    for of_one_agent in events.lines().collect::<Vec<_>>().chunks(2) {
        let sandbox = unanswered();
        sandbox.write("answer", "41\n");
        for (event, next) in of_one_agent
            .iter()
            .zip(["iteration 2 of 3", "iteration 3 of 3"])
        {
            let mut event: Value = serde_json::from_str(event).unwrap();
            event["cwd"] = json!(sandbox.root);
            send(&sandbox, "", event).sends_back(next);
        }
        let run =
            &sandbox.json(r#"sql "SELECT implementer, model FROM v_ticks WHERE tick = 1""#)[0];
        recorded.push((run["implementer"].clone(), run["model"].is_string()));
    }
    let expected = [("claude", true), ("codex", true), ("gemini", false)];
    assert_eq!(
        recorded,
        expected.map(|(agent, has_a_model)| (json!(agent), has_a_model))
    );
}

#[test]
fn the_issue_is_the_argument_or_the_variable_or_the_branch() {
    let sandbox = in_session();
    let stop = |arguments: &str| {
        sandbox.script(&format!(
            r#"echo x >>README; echo '{{"hook_event_name": "Stop"}}' | LOOPDB_ISSUE={arguments} --max-iterations 1"#
        ))
    };
    stop("7 $LOOPDB hook 9");
    stop("7 $LOOPDB hook");
    stop(" $LOOPDB hook");
    assert_eq!(
        column(&sandbox, "SELECT issue AS it FROM v_runs ORDER BY issue"),
        json!(["7", "9", "main"])
    );
}

#[test]
fn inside_an_agent_that_run_drives_it_does_nothing() {
    let sandbox = unanswered();
    sandbox.write("../task.md", "Answer.\n");
    sandbox.write(
        "../agent.sh",
        r#"echo 41 >answer; echo '{"hook_event_name": "Stop"}' | "$LOOPDB" hook >../said"#,
    );
    sandbox.script("$LOOPDB run 1 --brief ../task.md --agent 'sh ../agent.sh' --max-iterations 1 || [ $? = 1 ]");
    assert_eq!(
        (sandbox.read("../said"), iterations(&sandbox)),
        (String::new(), json!([1]))
    );
}
