//! Tests the hook with gates that write files, whose program is missing, or that print what an agent must not be given.

use serde_json::json;

use super::*;

#[test]
fn what_a_gate_writes_is_no_change_and_no_part_of_the_work() {
    let sandbox = with_gate("echo $$ >>report.txt; sh tests/check.sh");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo 41 >answer")
        .sends_back("41")
        .mentions("no part of the work: report.txt");
    turn(&sandbox, "echo 42 >answer").tells(SOUND);
    turn(&sandbox, "true").says_nothing();
    turn(&sandbox, "echo the agent ran the tests >report.txt").says_nothing();
    assert_eq!(changed_at(&sandbox, 2), json!(["answer"]));
    sandbox.git("commit -q -a -m Work");
    sandbox.ok("verify main --require-sound --require-green");
}

#[test]
fn a_lock_file_that_a_gate_made_passes_the_merge_gate_by_the_steps_that_are_told() {
    for keeping in ["true", "echo deps.lock >.gitignore"] {
        let sandbox = with_gate("echo pinned >deps.lock; sh tests/check.sh");
        start_session(&sandbox, "startup");
        turn(&sandbox, "echo 42 >answer")
            .tells("deps.lock")
            .tells("`loopdb audit`");
        sandbox.script(keeping);
        commit_all(&sandbox);
        sandbox.loopdb("verify main --require-sound").exits(1);
        sandbox.ok("audit main");
        sandbox.ok("verify main --require-sound");
    }
}

#[test]
fn output_that_was_there_before_the_first_gate_run_is_told_by_changing_each_time() {
    let sandbox = with_gate("echo $$ >>report.txt; sh tests/check.sh");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo 42 >answer; echo ran >report.txt").tells(SOUND);
    assert_eq!(changed_at(&sandbox, 1), json!(["answer"]));
}

#[test]
fn a_green_that_rests_on_what_an_earlier_gate_run_wrote_is_suspect() {
    let sandbox = with_gate("sh program.sh; test -e made.txt && grep -q done program.sh");
    sandbox.commit("program.sh", "true\n");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo touch made.txt >program.sh").sends_back("failed");
    stubborn_turn(&sandbox, "echo : done >program.sh").tells("not-reproducible");
}

#[test]
fn what_a_formatter_mends_joins_the_work() {
    let sandbox = with_gate("sed -i 's/ *$//' answer new; sh tests/check.sh");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo '42  ' >answer; echo 'a  ' >new").tells(SOUND);
    turn(&sandbox, "true").says_nothing();
    assert_eq!(iterations(&sandbox), json!([1]));
    commit_all(&sandbox);
    sandbox.ok("verify main --require-sound --require-green");
}

#[test]
fn a_gate_that_always_edits_a_tracked_file_is_named_and_starts_no_new_run() {
    let sandbox = with_gate("echo more >>README; sh tests/check.sh");
    start_session(&sandbox, "startup");
    stubborn_turn(&sandbox, "echo 42 >answer").tells("a gate edited tracked files");
    turn(&sandbox, "true").says_nothing();
}

#[test]
fn a_gate_that_passes_at_the_second_try_of_one_tree_is_flaky() {
    let sandbox = with_gate("test -e \"$HOME/tried\" || { touch \"$HOME/tried\"; false; }");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo more >README").sends_back("failed");
    turn(&sandbox, "true").tells("flaky");
}

#[test]
fn a_gate_whose_program_is_missing_does_not_send_the_agent_back() {
    let sandbox = with_gate("no-such-program test");
    start_session(&sandbox, "startup");
    turn(&sandbox, "echo 42 >answer").tells("no-such-program is not found");
    turn(&sandbox, "true").says_nothing();
}

#[test]
fn the_reason_is_short_keeps_both_ends_and_makes_no_agent_load_a_file() {
    let noisy = "echo error: see @secrets.env; seq 30000; echo the end; false";
    for (gates, kept) in [(1, "the end"), (3, "the end"), (60, "There are more gates")] {
        let sandbox = in_session();
        let flags: String = (0..gates)
            .map(|number| format!(" --gate 'g{number}={noisy}'"))
            .collect();
        let reply = turn_with(&sandbox, &flags, "echo 41 >answer")
            .sends_back(kept)
            .sends_back("loopdb show main");
        let reason = reply.0["reason"].as_str().unwrap();
        assert!(
            reason.len() < 7000 && !reason.contains(" @secrets"),
            "{reason}"
        );
        assert!(
            gates > 3 || reason.contains("see \\@secrets.env"),
            "{reason}"
        );
    }
}
