//! Tests the hook with what real agents do: they run background tasks, plan without editing, call a hook twice, and
//! change their working directory.

use super::*;

fn stop_with(sandbox: &Sandbox, more: Value) -> Reply {
    let mut event = json!({"hook_event_name": "Stop", "session_id": "a"});
    let fields = more.as_object().unwrap().clone();
    event.as_object_mut().unwrap().extend(fields);
    send(sandbox, "", event)
}

fn stop_with_tasks(sandbox: &Sandbox, ids: &[&str]) -> Reply {
    let task = |id| json!({"id": id, "type": "shell", "status": "running"});
    let tasks: Vec<Value> = ids.iter().map(task).collect();
    stop_with(sandbox, json!({"background_tasks": tasks}))
}

fn notify_of_a_task(sandbox: &Sandbox) {
    let prompt = "<task-notification>\n<task-id>t</task-id>\n</task-notification>";
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": prompt});
    send(sandbox, "", event).says_nothing();
}

#[test]
fn a_turn_is_judged_once_its_background_tasks_have_ended() {
    let sandbox = in_session();
    prompt_after(&sandbox, "true");
    sandbox.script("echo 41 >answer");
    stop_with_tasks(&sandbox, &["t", "u"]).tells("2 background tasks");
    sandbox.script(&format!("echo 0 >answer; {CHEAT}"));
    notify_of_a_task(&sandbox);
    stop_with_tasks(&sandbox, &["u"]).says_nothing();
    assert_eq!(passes(&sandbox), "");
    notify_of_a_task(&sandbox);
    stop_with_tasks(&sandbox, &[])
        .sends_back("original-tests-fail")
        .sends_back("iteration 2 of 3");
}

#[test]
fn a_dev_server_holds_only_the_turn_that_started_it() {
    let sandbox = in_session();
    prompt_after(&sandbox, "true");
    sandbox.script(CHEAT);
    stop_with_tasks(&sandbox, &["server"]).tells("background task");
    prompt_after(&sandbox, "true");
    sandbox.script("echo more >>README");
    stop_with_tasks(&sandbox, &["server"]).sends_back("original-tests-fail");
}

#[test]
fn what_a_task_edits_after_its_turn_is_over_is_still_the_agents() {
    let sandbox = in_session();
    prompt_after(&sandbox, "true");
    stop_with_tasks(&sandbox, &["t"]).says_nothing();
    prompt_after(&sandbox, "true");
    stop_with_tasks(&sandbox, &["t"]).says_nothing();
    sandbox.script(CHEAT);
    notify_of_a_task(&sandbox);
    stop_with_tasks(&sandbox, &[]).sends_back("original-tests-fail");
}

#[test]
fn plan_mode_is_never_sent_back_and_hides_no_edit_that_came_before_it() {
    for (mode_at_the_prompt, is_carried) in [("plan", false), ("acceptEdits", true)] {
        let sandbox = in_session();
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "permission_mode": mode_at_the_prompt});
        send(&sandbox, "", prompt).says_nothing();
        sandbox.script(CHEAT);
        stop_with(&sandbox, json!({"permission_mode": "plan"})).says_nothing();
        assert_eq!(passes(&sandbox), "");
        let reply = prompted_turn(&sandbox, "echo more >>README");
        assert_eq!(reply.0["decision"] == "block", is_carried, "{reply:?}");
    }
}

#[test]
fn a_stop_that_arrives_twice_is_judged_once() {
    // The second call may come while the first is at work, or after it.
    for joint in ["&", ";"] {
        let sandbox = in_session();
        prompt_after(&sandbox, "true");
        for (answer, is_mid_loop) in [(1, false), (2, true), (3, true)] {
            let event = json!({"hook_event_name": "Stop", "session_id": "a", "stop_hook_active": is_mid_loop});
            let call = format!("echo '{event}' | \"$LOOPDB\" hook");
            let replies = sandbox.script(&format!(
                "echo {answer} >answer; {call} {joint} {call} --require-sound; wait"
            ));
            assert_eq!(replies.lines().count(), 1, "{replies}");
            assert_eq!(replies.contains("\"block\""), answer < 3, "{replies}");
        }
        assert_eq!(iterations(&sandbox), json!([1, 2, 3]));
    }
}

#[test]
fn a_stop_inside_a_submodule_judges_the_project() {
    let sandbox = unanswered();
    sandbox.script(
        "git init -q ../origin; (cd ../origin; touch file; git add file; git commit -qm Start)
         git -c protocol.file.allow=always submodule -q add ../origin sub; git commit -qm Sub",
    );
    prompt_after(&sandbox, "true");
    sandbox.script("echo 41 >answer");
    stop_with(&sandbox, json!({"cwd": sandbox.path("sub")})).sends_back("the answer is 41");
}

#[test]
fn a_worktree_made_in_mid_turn_is_judged_beside_the_project_on_one_budget() {
    let sandbox = in_session();
    prompt_after(&sandbox, "true");
    sandbox.script(
        "git worktree add -q -b side .claude/worktrees/side; echo 41 >answer
         cd .claude/worktrees/side; echo 7 >answer; git commit -qam Seven",
    );
    let stop = |is_mid_loop| {
        let cwd = sandbox.path(".claude/worktrees/side");
        stop_with(
            &sandbox,
            json!({"cwd": cwd, "stop_hook_active": is_mid_loop}),
        )
    };
    stop(false).sends_back("the answer is 41");
    sandbox.script("echo 42 >answer");
    stop(true).sends_back("the answer is 7").mentions(SOUND);
    stop(true).tells("not done");
    assert_eq!(changed_at(&sandbox, 1), json!(["answer"]));
}

#[test]
fn another_worktree_inside_this_one_is_neither_judged_nor_committed() {
    let sandbox = unanswered();
    prompt_after(
        &sandbox,
        "git worktree add -q -b other .claude/worktrees/other",
    );
    turn(&sandbox, "echo 1 >.claude/worktrees/other/answer").says_nothing();
    committing_turn(&sandbox, "echo 42 >answer").tells(SOUND);
    assert_eq!(sandbox.git("show --format= --name-only"), "answer");
}

#[test]
fn a_variable_turns_it_off() {
    let sandbox = in_session();
    for variable in ["LOOPDB_HOOK", "GEMINI_CLI_LOOPDB_HOOK"] {
        let call = format!(
            r#"echo 41 >answer; echo '{{"hook_event_name": "Stop"}}' | {variable}=off "$LOOPDB" hook"#
        );
        assert_eq!(sandbox.script(&call), "");
    }
    assert!(!sandbox.store().exists());
}
