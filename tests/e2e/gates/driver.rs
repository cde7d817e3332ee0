//! Tests what `loopdb run` gives the agent, and each way in which its loop stops.

use serde_json::json;

use super::{RUN, costing, kept, shown, workplace};
use crate::support::Ran;

#[test]
fn the_agent_gets_each_brief_on_stdin_and_in_a_file() {
    let sandbox = workplace();
    let agent = r#"cmp - "$LOOPDB_BRIEF" && cp "$LOOPDB_BRIEF" ../brief-$LOOPDB_ITERATION; echo "$LOOPDB_ISSUE in $PWD""#;
    sandbox.write("deep/.keep", "");
    let line = format!(
        "run 1 --brief ../../task.md --title Mend --agent '{agent}' --gate 't=ls ../brief-2' --no-audit --json"
    );
    let last = Ran::of(sandbox.command(&line).current_dir(sandbox.path("deep")))
        .exits(0)
        .says("run at the root of the worktree")
        .json();
    assert_eq!(
        [&last["tick"], &last["decision"]["status"]],
        [&json!(2), &json!("done")]
    );
    assert_eq!(last.get("stopped"), Some(&json!(null)));
    let (first, second) = (sandbox.read("../brief-1"), sandbox.read("../brief-2"));
    assert!(
        first.starts_with("Mend it.\n")
            && first.contains("`loop(1/3): Mend`")
            && !first.contains("Gate output")
    );
    assert!(second.contains("`loop(2/3): Mend`") && second.contains("> exit status"));
    assert_eq!(
        kept(&sandbox, "tick1-agent.log"),
        format!("1 in {}\n", sandbox.root.display())
    );
}

#[test]
fn a_run_that_has_ended_is_refused_before_the_agent_starts() {
    let sandbox = workplace();
    let run = format!("{RUN} --no-audit --agent 'echo call >>../calls' --gate t=true");
    sandbox.ok(&run);
    sandbox
        .loopdb(&run)
        .exits(3)
        .says("the run has ended")
        .says("--new-run begins another");
    assert_eq!(sandbox.read("../calls"), "call\n");
    sandbox.ok(&format!("{run} --new-run"));
}

#[test]
fn a_failed_agent_that_changed_nothing_spends_no_iteration_but_its_cost_is_kept() {
    let sandbox = workplace();
    sandbox.write(
        "../agent.sh",
        format!("echo '{}'; echo out of credit >&2; exit 7", costing(0.5)),
    );
    let run = |flags: &str| {
        sandbox.loopdb(&format!(
            "{RUN} --no-audit --gate 't=touch ../ran' --json {flags}"
        ))
    };
    let failed = run("--agent 'sh ../agent.sh'")
        .exits(1)
        .prints("exit status 7: out of credit")
        .json();
    assert_eq!(
        [&failed["stopped"], &failed["decision"]],
        [&json!("agent-failed"), &json!(null)]
    );
    let step = shown(&sandbox);
    assert_eq!(
        [&step["step"], &step["gates"]],
        [&json!("agent-failed"), &json!([])]
    );
    assert_eq!(step["usage"]["cost_usd"], 0.5);
    assert!(kept(&sandbox, "tick1-agent.log").contains("out of credit"));
    run("--agent 'sleep 600' --agent-timeout 0.1")
        .exits(1)
        .prints("timed out after 0.1 s");
    run("--agent false --no-git")
        .exits(1)
        .prints("without git its work cannot be seen");
    assert_eq!(
        run("--agent true --max-cost 0.5").exits(1).json()["stopped"],
        "max-cost"
    );
    assert!(!sandbox.path("../ran").exists());
    sandbox.loopdb("verify 1 --require-green").exits(1);
    assert_eq!(
        run("--agent true").exits(0).json()["decision"]["iteration"],
        1
    );
}

#[test]
fn a_failed_agent_that_left_work_is_judged() {
    let sandbox = workplace();
    sandbox.write("README", "dirty already\n");
    let ran = sandbox.loopdb(&format!(
        "{RUN} --agent 'echo more >>README; false' --gate t=true"
    ));
    ran.exits(0)
        .says("left work to judge")
        .prints("changed: 1 file, +1 -0");
    assert_eq!(sandbox.git("status --short"), " M README");
    assert_eq!(sandbox.git("rev-list --count HEAD"), "1");
}

#[test]
fn a_stall_stops_the_loop_only_when_asked() {
    let sandbox = workplace();
    let run =
        format!("{RUN} --agent true --gate 't=echo took $$ ms; false' --max-iterations 4 --json");
    let stalled = sandbox
        .loopdb(&format!("{run} --stop-on-stall"))
        .exits(1)
        .json();
    assert_eq!(
        [&stalled["stopped"], &stalled["tick"]],
        [&json!("stalled"), &json!(3)]
    );
    let spent = sandbox.loopdb(&format!("{run} --new-run")).exits(1).json();
    assert_eq!(
        [&spent["stopped"], &spent["decision"]["iteration"]],
        [&json!(null), &json!(4)]
    );
}

#[test]
fn max_cost_warns_when_the_cost_is_unknown_and_usage_comes_from_stdout_alone() {
    let sandbox = workplace();
    sandbox.write("../usage", costing(5.0));
    let ran = sandbox.loopdb(&format!(
        "{RUN} --agent 'cat ../usage >&2' --gate t=false --max-cost 1"
    ));
    ran.exits(1)
        .says("the cost of some is unknown")
        .prints("no iteration is left");
}

#[test]
fn bad_input_is_refused_before_the_agent_starts() {
    let sandbox = workplace();
    for flags in [
        "",
        "--gate t=true --junit u=r.xml",
        "--gate t=true --max-cost 0",
        "--gate t=true --max-iterations 0",
    ] {
        sandbox
            .loopdb(&format!("{RUN} --agent 'touch ran' {flags}"))
            .exits(2);
    }
    sandbox
        .loopdb("run 1 --brief nowhere.md --agent 'touch ran' --gate t=true")
        .exits(2)
        .says("nowhere.md");
    assert!(!sandbox.path("ran").exists() && !sandbox.store().exists());
}

#[test]
fn an_agent_that_cleans_the_store_away_does_not_get_an_endless_budget() {
    let sandbox = workplace();
    let agent = "git clean -qfdx; echo call >>../calls";
    let gate = "t=test $(wc -l <../calls) -gt 5";
    sandbox
        .loopdb(&format!(
            "{RUN} --store kept --agent '{agent}' --gate '{gate}'"
        ))
        .exits(4)
        .says("vanished");
    assert_eq!(sandbox.read("../calls"), "call\ncall\n");
}
