//! Tests `loopdb status`, and how `list`, `history` and `report` show a loop that is running or was killed.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Background, RUN, costing, in_phase, wait_until, workplace};
use crate::support::{Ran, Sandbox, each};

/// Starts a loop that goes through every phase, and stays in `phase` for as long as `../hold` exists. Returns once it
/// is there, with what `status` shows of it.
fn held_in(phase: &str) -> (Sandbox, Background, Value) {
    let sandbox = workplace();
    sandbox.commit("tests/old.sh", "# old\n");
    sandbox.write("../hold", phase);
    let outer = sandbox.root.parent().unwrap().display();
    let pass = format!(
        r#"pass() {{ echo "in $1"; while grep -qsx "$1" '{outer}/hold'; do : >'{outer}/held'; sleep 0.05; done; }}"#
    );
    let limit = r#"! grep -qsx waiting ../hold || { : >../held; echo "usage limit reached, try again in 2h"; exit 1; }"#;
    let work = "echo 42 >answer; echo '# new' >tests/old.sh";
    sandbox.write(
        "../agent.sh",
        format!(
            "{pass}\n{work}\n{limit}\npass agent\necho '{}'",
            costing(0.25)
        ),
    );
    let phase_of_the_gate = "case $LOOPDB_PASS in iteration) echo gates;; recheck) echo audit;; *) echo baseline;; esac";
    sandbox.write(
        "../gate.sh",
        format!("{pass}\npass $({phase_of_the_gate})\ngrep -qsx 42 answer"),
    );
    sandbox.write_program(".git/hooks/pre-commit", &format!("{pass}\npass commit"));
    let running = Background::start(&mut sandbox.command(&command(&sandbox)));
    wait_until(&format!("the loop is held in {phase}"), || {
        sandbox.path("../held").exists()
    });
    let listed = in_phase(&sandbox, phase);
    (sandbox, running, listed)
}

fn command(sandbox: &Sandbox) -> String {
    let gate = format!("sh {}/gate.sh", sandbox.root.parent().unwrap().display());
    format!(
        "{RUN} --agent 'sh ../agent.sh' --gate 't={gate}' --auto-commit --audit --wait-on-limit 1d --title Mend"
    )
}

fn release(sandbox: &Sandbox) {
    std::fs::remove_file(sandbox.path("../hold")).unwrap();
}

fn live_files(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.store().join("live"))
        .unwrap()
        .count()
}

fn goes_on_after_a_kill_in(phase: &str) {
    let (sandbox, running, listed) = held_in(phase);
    assert_eq!(
        [&listed["state"], &listed["pid"]],
        [&json!("running"), &json!(running.pid())]
    );
    assert_eq!(
        [&listed["iteration"], &listed["budget"]],
        [&json!(i64::from(phase != "baseline")), &json!(3)]
    );
    let expected = if phase == "waiting" {
        "waiting 120 min".to_owned()
    } else {
        format!("in {phase}\n")
    };
    wait_until("the log has grown", || {
        sandbox
            .read(listed["log"].as_str().unwrap())
            .contains(&expected)
    });

    running.end(Signal::KILL);
    let dead = &sandbox.json("status")["runs"][0];
    assert_eq!([&dead["state"], &dead["phase"]], ["interrupted", phase]);
    sandbox
        .loopdb("status --follow")
        .exits(0)
        .prints("interrupted")
        .prints("the same `loopdb run` command");
    sandbox.ok("verify");

    release(&sandbox);
    let last = sandbox.json(&command(&sandbox));
    assert_eq!(
        [&last["run_id"], &last["decision"]["iteration"]],
        [&listed["run_id"], &json!(1)]
    );
    assert_eq!(
        (sandbox.json("status"), live_files(&sandbox)),
        (json!({"runs": []}), 0)
    );
    sandbox.ok("verify 1 --require-green");
}

#[test]
fn a_loop_goes_on_after_a_kill_in_the_baseline() {
    goes_on_after_a_kill_in("baseline");
}

#[test]
fn a_loop_goes_on_after_a_kill_in_the_agents_call() {
    goes_on_after_a_kill_in("agent");
}

#[test]
fn a_loop_goes_on_after_a_kill_in_the_commit() {
    goes_on_after_a_kill_in("commit");
}

#[test]
fn a_loop_goes_on_after_a_kill_in_the_gates() {
    goes_on_after_a_kill_in("gates");
}

#[test]
fn a_loop_goes_on_after_a_kill_in_the_audit() {
    goes_on_after_a_kill_in("audit");
}

#[test]
fn a_loop_goes_on_after_a_kill_in_a_wait() {
    goes_on_after_a_kill_in("waiting");
}

#[test]
fn with_nothing_to_list_it_says_so_and_makes_no_store() {
    let sandbox = workplace();
    for line in ["status", "status 7", "status --follow"] {
        sandbox.loopdb(line).exits(0).prints("No loop is running");
    }
    assert_eq!(sandbox.json("status"), json!({"runs": []}));
    assert!(!sandbox.store().exists());
}

#[test]
fn every_view_shows_a_run_from_its_start_and_tells_a_dead_loop() {
    let (sandbox, running, _) = held_in("agent");
    let all_show = |state: &str| {
        let run = &sandbox.json("list")["runs"][0];
        assert_eq!(
            [&run["state"], &run["title"], &run["branch"]],
            [state, "Mend", "main"]
        );
        assert_eq!(sandbox.json("history 1")["runs"][0]["state"], state);
        for line in [
            "list",
            "history 1",
            "report --out /dev/stdout",
            "report 1 --out /dev/stdout",
        ] {
            let shown = sandbox.ok(line);
            assert!(
                shown.contains(state) && shown.contains("Mend"),
                "{line}: {shown}"
            );
            assert!(
                state == "running" || !shown.contains("running"),
                "{line}: {shown}"
            );
        }
    };
    all_show("running");
    assert_eq!(sandbox.json("status 2"), json!({"runs": []}));
    running.end(Signal::TERM);
    all_show("interrupted");
}

#[test]
fn someone_who_may_only_read_the_store_sees_the_same() {
    let (sandbox, running, mut listed) = held_in("gates");
    sandbox.make_read_only(".git/loopdb");
    let seen_by_a_reader = || {
        Ran::of(&mut sandbox.unprivileged("status --json --store .git/loopdb"))
            .exits(0)
            .json()["runs"][0]
            .clone()
    };
    assert_eq!(seen_by_a_reader(), listed);
    running.end(Signal::KILL);
    listed["state"] = json!("interrupted");
    assert_eq!(seen_by_a_reader(), listed);
    sandbox.script("chmod -R u+w .git/loopdb");
}

#[test]
fn follow_prints_each_phase_until_the_run_ends() {
    let (sandbox, running, _) = held_in("agent");
    let followers = ["", "--json"].map(|flag| {
        let mut child = sandbox
            .command(&format!("status --follow {flag}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, mut seen) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        while !seen.contains(if flag.is_empty() { "in agent" } else { "agent" }) {
            assert_ne!(output.read_line(&mut seen).unwrap(), 0, "{seen}");
        }
        (child, output, seen)
    });
    release(&sandbox);
    running.finish().exits(0);
    let [text, lines] = followers.map(|(mut child, mut output, mut seen)| {
        output.read_to_string(&mut seen).unwrap();
        assert!(child.wait().unwrap().success());
        seen
    });
    let phases: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("in "))
        .collect();
    assert_eq!(phases[..4], ["agent", "commit", "gates", "audit"], "{text}");
    assert!(
        text.contains("== iteration 1: gates at ") && text.contains("-- gate t passed"),
        "{text}"
    );
    assert_eq!(
        serde_json::from_str::<Value>(lines.lines().last().unwrap()).unwrap(),
        json!({"runs": []})
    );
}

#[test]
fn the_log_is_redacted_as_it_is_written_and_stays_small() {
    let sandbox = workplace();
    let token = format!("ghp_{}", "a1".repeat(18));
    let (start, end) = token.split_at(9);
    let flood = "yes 'a line of output that is as long as most lines are' | head -c 9000000; echo";
    let secrets =
        format!(r"printf {start}; sleep 0.1; echo {end}; printf '\033[2J%s\n' $DEPLOY_TOKEN >&2");
    sandbox.write("../agent.sh", format!("{flood}; {secrets}; sleep 600"));
    let mut command = sandbox.command(&format!("{RUN} --agent 'sh ../agent.sh' --gate t=true"));
    let _running = Background::start(command.env("DEPLOY_TOKEN", "q7Zk2mPx9w"));
    let path = in_phase(&sandbox, "agent")["log"]
        .as_str()
        .unwrap()
        .to_owned();
    let log = || String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
    wait_until("both secrets have passed", || {
        log().matches("[REDACTED:").count() == 2
    });
    let log = log();
    assert!(
        !log.contains(start)
            && !log.contains("q7Zk2")
            && !log.contains('\u{1b}')
            && log.len() < 1 << 20
    );
}

#[test]
fn a_child_that_outlives_the_loop_does_not_keep_it_alive() {
    let sandbox = workplace();
    // With job control, the child has a process group of its own, which loopdb does not end.
    let detach = if sandbox.program("setsid").arg("true").status().is_ok() {
        "setsid"
    } else {
        "set -m;"
    };
    let child = "echo >../up; while [ -e ../up ]; do echo >../alive; sleep 0.05; done";
    sandbox.write(
        "../agent.sh",
        format!("{detach} sh -c '{child}' >/dev/null 2>&1 & sleep 600"),
    );
    let running = Background::start(&mut sandbox.command(&format!(
        "{RUN} --no-audit --agent 'sh ../agent.sh' --gate t=true"
    )));
    wait_until("the child is up", || sandbox.path("../alive").exists());
    running.end(Signal::KILL);
    assert_eq!(sandbox.json("status")["runs"][0]["state"], "interrupted");
    sandbox.ok(&format!("{RUN} --no-audit --agent true --gate t=true"));
    std::fs::remove_file(sandbox.path("../alive")).unwrap();
    wait_until("the child shows that it lives", || {
        sandbox.path("../alive").exists()
    });
}

#[test]
fn a_dead_loops_files_are_pruned_and_forgotten_and_a_live_ones_are_not() {
    let (sandbox, running, listed) = held_in("gates");
    let log = sandbox.path(listed["log"].as_str().unwrap());
    sandbox.ok("prune");
    assert!(log.exists() && sandbox.json("status")["runs"][0]["state"] == "running");
    running.end(Signal::KILL);
    sandbox.ok("record 2 --gate-result t=fail");
    for line in ["prune 2", "prune --older-than 1d", "prune --dry-run"] {
        sandbox.ok(line);
        assert!(log.exists(), "{line}");
    }
    assert_eq!(sandbox.json("prune")["files"], 1);
    assert_eq!(each(&sandbox.json("status")["runs"], "log"), json!([null]));
    sandbox.ok("prune 1 --forget");
    assert_eq!(
        (sandbox.json("status"), live_files(&sandbox)),
        (json!({"runs": []}), 0)
    );
    sandbox.ok("verify");
}

#[test]
fn a_loop_that_cannot_be_shown_goes_on() {
    let sandbox = workplace();
    sandbox.ok("record 2 --gate-result t=fail");
    sandbox.write(".git/loopdb/live", "in the way");
    let ran = sandbox.loopdb(&format!("{RUN} --no-audit --agent true --gate t=true"));
    ran.exits(0).says("`loopdb status` may not show");
    assert_eq!(
        each(&sandbox.json("list")["runs"], "status"),
        json!(["done", "continue"])
    );
}

#[test]
fn a_new_run_that_is_refused_names_the_interrupted_one() {
    let (sandbox, running, listed) = held_in("agent");
    running.end(Signal::KILL);
    release(&sandbox);
    let way = format!("--run-id {}", listed["run_id"].as_str().unwrap());
    let again = format!("{} --new-run", command(&sandbox));
    sandbox
        .loopdb(&again)
        .exits(2)
        .says("needs a clean tree")
        .says("was interrupted")
        .says(&way);
    sandbox.git("switch -qc other");
    assert!(
        !sandbox
            .loopdb(&again)
            .exits(2)
            .stderr
            .contains("interrupted")
    );
    sandbox.git("switch -q main");
    assert_eq!(
        sandbox.json(&format!("{} {way}", command(&sandbox)))["run_id"],
        listed["run_id"]
    );
}

#[test]
fn a_dead_loop_is_listed_until_another_run_takes_its_place() {
    for (branch, label, still_listed) in
        [("main", "", 0), ("other", "", 1), ("main", "--run-id b", 1)]
    {
        let (sandbox, running, _) = held_in("agent");
        running.end(Signal::KILL);
        release(&sandbox);
        sandbox.git(&format!("checkout -qB {branch}"));
        sandbox.ok(&format!(
            "{RUN} --agent true --gate t=true --new-run {label}"
        ));
        assert_eq!(
            sandbox.json("status")["runs"].as_array().unwrap().len(),
            still_listed,
            "{branch} {label}"
        );
    }
}
