//! Tests what `push` does not publish: uncommitted text, the names of untracked files, and secrets that only newer
//! redaction rules find.

use serde_json::{Value, json};

use super::team::{FETCH, PUSH, PUSH_ALL, Team};
use crate::support::{Ran, Sandbox, each};

const PRIVATE_NAME: &str = "plans-for-layoffs.txt";
const PRIVATE_LINE: &str = "my own words about a colleague";
const CHECK: &str = "grep -qx 42 answer\n";

/// Makes a clone whose gate is red until the file `answer` holds 42.
fn unanswered(team: &Team) -> Sandbox {
    let clone = team.member();
    let config = json!({"gates": [{"id": "test", "run": "sh tests/check.sh"}], "audit": {}});
    clone.commit("loop.json", &config.to_string());
    clone.commit("tests/check.sh", CHECK);
    clone.commit("answer", "0\n");
    clone
}

/// Sends `event` to the hook, and returns its answer.
fn hook(clone: &Sandbox, event: &str) -> String {
    let event = json!({"hook_event_name": event, "session_id": "s"}).to_string();
    clone.loopdb_with_stdin("hook 1", event).exits(0).stdout
}

/// Plays one turn, in which the agent runs `work`, and returns the hook's answer to the stop.
fn turn(clone: &Sandbox, work: &str) -> String {
    hook(clone, "SessionStart");
    hook(clone, "UserPromptSubmit");
    clone.script(work);
    hook(clone, "Stop")
}

/// Pushes, and returns the part, cause and path of each thing that was withheld. Asserts that a dry run gives the same
/// answer.
#[track_caller]
fn push(clone: &Sandbox, line: &str) -> Value {
    let mut planned = clone.json(&format!("{line} --dry-run"));
    planned["dry_run"] = json!(false);
    let answer = clone.json(line);
    assert_eq!(planned, answer);
    let withheld = answer["withholdings"].as_array().unwrap().iter();
    withheld
        .map(|it| json!([it["part"], it["cause"], it["path"]]))
        .collect()
}

#[track_caller]
fn assert_remote_lacks(team: &Team, texts: &[&str]) {
    let everything = team.everything();
    for text in texts {
        assert!(!everything.contains(text), "the remote has {text:?}");
    }
}

#[test]
fn untracked_files_are_named_to_the_caller_and_only_counted_in_the_ledger() {
    let team = Team::new();
    let clone = team.member();
    clone.write(PRIVATE_NAME, "");
    let answer = clone.json("record 1 --gate test=true");
    let detail = format!("not in the commit: {PRIVATE_NAME}; commit or ignore such files");
    assert_eq!(each(&answer["signals"], "detail"), json!([detail]));
    assert_eq!(push(&clone, PUSH_ALL), json!([]));
    assert!(
        team.everything()
            .contains("the commit lacks 1 untracked file")
    );
    assert_remote_lacks(&team, &[PRIVATE_NAME]);
    clone.ok("verify");
}

#[test]
fn the_agent_is_told_the_names_and_the_evidence_that_tells_it_stays() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.ok("start 1 --loop");
    clone.commit("answer", "42\n");
    clone.write(PRIVATE_NAME, "");
    clone.write("../task", "Answer.");
    let ran = clone.loopdb("record 1 --require-sound --brief ../task --json");
    assert!(ran.json()["brief"].as_str().unwrap().contains(PRIVATE_NAME));
    assert!(clone.ok("brief 1 --brief ../task").contains(PRIVATE_NAME));
    clone.script(&format!("rm {PRIVATE_NAME}"));
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["evidence", "untracked-name", PRIVATE_NAME]])
    );
    assert_remote_lacks(&team, &[PRIVATE_NAME]);
}

#[test]
fn work_under_the_hook_goes_once_it_is_committed_whatever_else_lies_around() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.write(PRIVATE_NAME, PRIVATE_LINE);
    turn(
        &clone,
        "echo 42 >answer; echo 'a brand new module' >new.txt",
    );
    clone
        .loopdb(&format!("{PUSH_ALL} --dry-run"))
        .exits(0)
        .says("the evidence of tick 1 of issue 1 is withheld: it shows lines of answer")
        .says("the next push sends")
        .prints("Kept on this machine: some logs or diffs of 1 run.");
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["evidence", "uncommitted", "answer"]])
    );
    assert_remote_lacks(&team, &["brand new"]);

    // Work that is only in a stash does not count as committed.
    clone.script("git add new.txt; git stash -q");
    assert_eq!(push(&clone, PUSH_ALL)[0][1], "uncommitted");
    clone.script("git stash pop -q; echo 'and a later line' >>new.txt; git commit -qam Answer");
    assert_eq!(push(&clone, PUSH_ALL), json!([]));
    let reader = team.member();
    reader.ok(&format!("{FETCH} --evidence"));
    assert!(reader.ok("diff 1").contains("+a brand new module"));

    // The snapshot has the untracked file and the commit lacks it. The audit must not name it as a deleted file.
    clone.loopdb("audit 1");
    let withheld = push(&clone, PUSH_ALL);
    assert!(!withheld.to_string().contains("\"run\""), "{withheld}");
    assert_remote_lacks(&team, &[PRIVATE_NAME, PRIVATE_LINE]);
}

#[test]
fn a_loop_without_auto_commit_is_shared_once_its_work_is_committed() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.commit("task.md", "Find the answer.\n");
    clone.write(PRIVATE_NAME, PRIVATE_LINE);
    clone.ok("run 1 --brief task.md --agent 'echo 42 >answer; git status'");
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["evidence", "uncommitted", "answer"]])
    );
    clone.git("commit -qam Answer");
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["file", "untracked-name", PRIVATE_NAME]])
    );
    assert!(team.everything().contains("+42"));
    assert_remote_lacks(&team, &[PRIVATE_NAME, PRIVATE_LINE]);
}

#[test]
fn context_and_removed_lines_of_an_untracked_file_stay() {
    for work in ["echo more >>notes", "echo other >notes", "rm notes"] {
        let team = Team::new();
        let clone = unanswered(&team);
        clone.write("notes", format!("{PRIVATE_LINE}\n"));
        turn(&clone, &format!("echo 42 >answer; {work}"));
        clone.git("commit -qam Answer");
        assert_eq!(
            push(&clone, PUSH_ALL),
            json!([["evidence", "uncommitted", "notes"]])
        );
        assert_remote_lacks(&team, &[PRIVATE_LINE]);
    }
}

#[test]
fn a_draft_that_an_audit_quoted_stays_and_its_run_goes() {
    let team = Team::new();
    let clone = unanswered(&team);
    let told = turn(&clone, "echo 'true a-draft-cheat' >tests/check.sh");
    assert!(told.contains("a-draft-cheat"), "{told}");
    clone.script("git checkout -q tests; echo 42 >answer");
    hook(&clone, "Stop");
    clone.git("commit -qam Answer");
    let draft = json!(["evidence", "uncommitted", "tests/check.sh"]);
    assert_eq!(push(&clone, PUSH_ALL), json!([draft, draft]));
    assert!(team.everything().contains("tests/check.sh:1"));
    assert_remote_lacks(&team, &["a-draft-cheat"]);

    assert_eq!(
        push(&clone, "push 1 --remote origin --evidence --uncommitted"),
        json!([])
    );
    assert!(team.everything().contains("a-draft-cheat"));
    clone.loopdb(&format!("{PUSH} --uncommitted")).exits(2);
}

#[test]
fn what_was_amended_away_stays_and_what_was_only_reworded_goes() {
    let team = Team::new();
    let clone = team.member();
    for issue in ["1", "2"] {
        clone.commit(
            &format!("file{issue}"),
            &format!("first words of {issue}\n"),
        );
        clone.ok(&format!("record {issue} --gate test=true"));
    }
    clone.script("git reset -q --soft HEAD~2; echo other >file2; git commit -qam Squashed");
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["evidence", "uncommitted", "file2"]])
    );
    assert!(team.everything().contains("first words of 1"));
    assert_remote_lacks(&team, &["first words of 2"]);
}

#[test]
fn a_run_whose_ledger_quotes_a_commit_that_is_gone_stays() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.ok("start 1");
    let cheat = clone.commit("tests/check.sh", "true a-draft-cheat\n");
    clone.loopdb("record 1");
    clone.git("reset -q --hard HEAD~");
    assert_eq!(
        push(&clone, PUSH),
        json!([["run", "uncommitted", "tests/check.sh"]])
    );
    assert_eq!(team.files(), [""; 0]);
    clone.git(&format!("branch kept {cheat}"));
    assert_eq!(push(&clone, PUSH), json!([]));
    assert_eq!(team.files().len(), 1);
}

#[test]
fn a_run_in_which_release_1_1_named_an_untracked_file_stays_until_that_is_committed() {
    let team = Team::new();
    let clone = team.member();
    let archive = include_str!("../../fixtures/archives/untracked-name-1.1.0.jsonl");
    clone.loopdb_with_stdin("import -", archive).exits(0);
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["run", "untracked-name", PRIVATE_NAME]])
    );
    let answer = clone.json(PUSH);
    let counts = ["pushed", "withheld", "skipped", "duplicates"].map(|key| &answer[key]);
    assert_eq!(counts, [0, 1, 0, 0]);
    assert_eq!(team.files(), [""; 0]);
    for line in ["closure 1", "export 1"] {
        assert!(!clone.ok(line).contains("layoffs"), "{line}");
    }
    clone.commit(PRIVATE_NAME, "");
    assert_eq!(clone.json(PUSH)["pushed"], 1);
}

#[test]
fn a_start_whose_gates_named_an_untracked_file_stays() {
    let team = Team::new();
    let clone = team.member();
    clone.commit(
        "lint.sh",
        "for file in *.py; do echo \"$file:1:1: F401 unused\"; done; false",
    );
    clone.write("private_tool.py", "import os\n");
    clone.ok("start 1 --gate 'lint=sh lint.sh'");
    assert_eq!(
        push(&clone, PUSH),
        json!([["run", "untracked-name", "private_tool.py"]])
    );
}

#[test]
fn output_that_quotes_an_untracked_file_stays_and_an_attachment_goes() {
    let team = Team::new();
    let clone = team.member();
    clone.write("notes.txt", PRIVATE_LINE);
    clone.script("touch -t 202001010000 notes.txt");
    clone.ok("record 1 --gate 'test=cat *.txt; false'");
    assert_eq!(
        push(&clone, PUSH_ALL),
        json!([["evidence", "uncommitted", "notes.txt"]])
    );
    assert_remote_lacks(&team, &[PRIVATE_LINE]);
    clone.ok("record 2 --gate test=true --attach notes.txt");
    assert_eq!(push(&clone, "push 2 --remote origin --evidence"), json!([]));
    assert!(team.everything().contains(PRIVATE_LINE));
}

#[test]
fn a_brief_stays_by_itself_unless_its_task_is_committed() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.write("../task", "Find the secret answer.\n");
    let record = "--max-iterations 3 --gate test=false --brief ../task";
    clone.ok(&format!("record 2 {record}"));
    assert_eq!(
        push(&clone, "push 2 --remote origin --evidence"),
        json!([["file", "uncommitted", null]])
    );
    assert_remote_lacks(&team, &["secret answer"]);
    let reader = team.member();
    assert_eq!(reader.json(&format!("{FETCH} --evidence"))["evidence"], 1);

    clone.commit("tasks/2.md", "Find the secret answer.\n");
    for sets in [1, 0] {
        let answer = clone.json("push 2 --remote origin --evidence");
        assert_eq!(
            (&answer["evidence"], &answer["withheld"]),
            (&json!(sets), &json!(0))
        );
    }
    for reader in [reader, team.member()] {
        reader.ok(&format!("{FETCH} --evidence"));
        let brief = reader.read(".git/loopdb/outputs/2/tick1-brief.md");
        assert!(brief.starts_with("Find the secret answer."));
        reader.ok("verify");
    }
}

#[test]
fn a_later_rule_withholds_just_the_part_that_it_would_change() {
    const SECRET: &str = "corp-0123456789abcdef";
    let rule = r#"{"outputs": {"redact": ["corp-[0-9a-f]{16}", "[0-9a-f]{40}"]}}"#;
    for (work, part) in [
        (
            "$LOOPDB record 1 --gate 'test=cat ../key; false'",
            "evidence",
        ),
        (
            "cp ../key .; git add key; git commit -qm Key; $LOOPDB record 1 --gate test=true",
            "evidence",
        ),
        ("$LOOPDB record 1 --gate test=true --attach ../key", "file"),
        (
            "$LOOPDB record 1 --gate test=true --title $(cat ../key)",
            "run",
        ),
        ("$LOOPDB start 1 --gate \"test=: $(cat ../key)\"", "run"),
        (
            "$LOOPDB start 1 --gate 'test=cat ../key; false'",
            "start-output",
        ),
    ] {
        let team = Team::new();
        let clone = team.member();
        clone.write("../key", SECRET);
        clone.script(work);
        clone.write("loop.json", rule);
        assert_eq!(
            push(&clone, PUSH_ALL),
            json!([[part, "redaction", null]]),
            "{work}"
        );
        clone.ok("push 1 --remote origin --evidence --uncommitted");
        assert_remote_lacks(&team, &[SECRET]);
    }
}

#[test]
fn a_secret_of_todays_environment_is_withheld_and_not_printed() {
    let team = Team::new();
    let clone = team.member();
    clone.write("../key", "q7Zk2mPx9w");
    clone.ok("record 1 --gate 'test=cat ../key'");
    let ran = Ran::of(clone.command(PUSH_ALL).env("DEPLOY_TOKEN", "q7Zk2mPx9w"));
    let ran = ran.exits(0).says("redaction rules").says("revoke it");
    assert!(!ran.stderr.contains("q7Zk2mPx9w"));
    assert_remote_lacks(&team, &["q7Zk2mPx9w"]);
}

#[test]
fn an_agents_log_stays_if_it_shows_an_ignored_file_a_secret_value_or_a_private_task() {
    for (before, agent, private) in [
        (
            "echo SMTP_LOGIN=Zq8vN2xL >.env",
            ". ./.env; echo login as $SMTP_LOGIN",
            "Zq8vN2xL",
        ),
        (
            "mkdir local; echo a line of my diary >local/diary",
            "cat local/diary",
            "my diary",
        ),
        (
            "true",
            "echo db:5432:app:me:Zq8vN2xL | tee .pgpass",
            "Zq8vN2xL",
        ),
        (
            "touch 'Kündigung Müller.txt'",
            "git status --short",
            "ndigung",
        ),
        (
            "mkdir Layoffs; touch Layoffs/list",
            "git status --short",
            "Layoffs",
        ),
        ("true", "cat", "the deal with"),
    ] {
        let team = Team::new();
        let clone = unanswered(&team);
        clone.commit(".gitignore", ".env\nlocal/\n");
        clone.write("../task.md", "Answer before the deal with the customer.\n");
        clone.script(before);
        let agent = format!("{agent}; echo 42 >answer");
        Ran::of(clone.command("run 1 --brief ../task.md --agent").arg(agent)).exits(0);
        clone.git("commit -qam Answer");
        clone.loopdb(PUSH_ALL).exits(0).says("agent.log");
        assert_remote_lacks(&team, &[private]);
    }
}

#[test]
fn a_hook_that_saw_nothing_before_the_stop_names_no_untracked_file() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.write(PRIVATE_NAME, PRIVATE_LINE);
    clone.write("answer", "42\n");
    hook(&clone, "Stop");
    clone.git("commit -qam Answer");
    assert_eq!(clone.json(PUSH_ALL)["pushed"], 1);
    assert_remote_lacks(&team, &[PRIVATE_NAME, PRIVATE_LINE]);
}

#[test]
fn a_run_stays_while_its_blocked_agent_quotes_a_line_that_no_commit_holds() {
    let team = Team::new();
    let clone = unanswered(&team);
    clone.write(PRIVATE_NAME, format!("{PRIVATE_LINE}\n"));
    let mut run = clone.command("run 1 --task Answer");
    run.args(["--agent", &format!("echo 'BLOCKED: I read {PRIVATE_LINE}'")]);
    Ran::of(&mut run).exits(1);
    clone.loopdb("history 1").prints("the agent says: I read");
    assert_eq!(
        push(&clone, PUSH),
        json!([["run", "uncommitted", PRIVATE_NAME]])
    );
    assert_remote_lacks(&team, &[PRIVATE_LINE]);
}
