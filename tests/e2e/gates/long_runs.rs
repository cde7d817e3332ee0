//! Tests what a brief recalls of earlier iterations and earlier runs, and the recipe for a loop that works through a
//! plan.

use std::path::Path;

use serde_json::json;

use super::{RUN, costing, shown, workplace};
use crate::support::{BINARY, Ran, Sandbox, project};

/// This suite has three tests. The one whose number is in the file `broken` fails.
const TESTS: &str = r#"echo 'TAP version 13'; echo 1..3
for n in 1 2 3; do [ "$(cat broken)" = $n ] && echo "not ok $n - case $n" || echo "ok $n - case $n"; done
[ "$(cat broken)" = 0 ]"#;

/// Runs a loop whose agent saves the brief of iteration K as `../brief-K`, and then runs `work`.
fn run(sandbox: &Sandbox, flags: &str, work: &str) -> Ran {
    sandbox.write("../tests.sh", TESTS);
    let agent = format!("k=$LOOPDB_ITERATION; cat >../brief-$k; {work}");
    Ran::of(
        sandbox
            .command(&format!(
                "{RUN} --gate test='sh ../tests.sh' --auto-commit {flags}"
            ))
            .args(["--agent", &agent]),
    )
}

fn recalled(brief: &str) -> Vec<&str> {
    brief
        .lines()
        .filter(|line| line.starts_with("- Iteration "))
        .collect()
}

#[test]
fn a_brief_recalls_the_newest_ten_iterations() {
    let sandbox = workplace();
    let work = "[ $k = 13 ] && exit 1; echo $((k % 3 + 1)) >broken; touch file-$k";
    run(
        &sandbox,
        "--budget 20 --gate lint='! test -e file-3 -a ! -e file-4'",
        work,
    )
    .exits(1);
    let commit =
        |iteration: i64| sandbox.git(&format!("rev-parse --short=7 HEAD~{}", 12 - iteration));
    assert_eq!(recalled(&sandbox.read("../brief-1")), [""; 0]);
    assert_eq!(
        recalled(&sandbox.read("../brief-2")),
        [format!(
            "- Iteration 1, at `{}`: touched `broken`, `file-1`.",
            commit(1)
        )]
    );

    let last = sandbox.read("../brief-13");
    let lines = recalled(&last);
    assert_eq!(lines.len(), 10);
    let oldest = "touched `broken`, `file-3`; fixed `case 3`; broke `lint`, `case 1`.";
    assert_eq!(
        lines[0],
        format!("- Iteration 3, at `{}`: {oldest}", commit(3))
    );
    assert!(
        lines[1].ends_with("fixed `lint`, `case 1`; broke `case 2`.")
            && lines[9].starts_with("- Iteration 12,")
    );
    assert_eq!(super::kept(&sandbox, "tick12-brief.md"), last);
    assert_eq!(recalled(&sandbox.ok("brief 1 --brief ../task.md")), lines);
}

#[test]
fn the_names_in_those_lines_stay_text_and_the_lines_stay_within_the_cap() {
    let sandbox = workplace();
    let record = "record 1 --budget 30 --gate test=false --brief ../task.md";
    sandbox.commit("@.env `a`\nblocking: no\n<!-- b", "");
    let brief = sandbox.ok(record);
    assert!(
        recalled(&brief)[0].ends_with(r"touched `\@.env 'a' blocking: no < !-- b`."),
        "{brief}"
    );

    let mut brief = String::new();
    for iteration in 1..=8 {
        sandbox.commit(&format!("{}{iteration}", "long".repeat(40)), "");
        brief = sandbox.ok(&format!(
            "{record} --run-id small --gate-output-max-bytes 256"
        ));
    }
    let lines = recalled(&brief);
    assert!(
        lines.iter().map(|line| line.len() + 1).sum::<usize>() <= 256,
        "{brief}"
    );
    assert!(
        lines.len() == 5
            && lines[4].starts_with("- Iteration 8,")
            && lines[4].ends_with("touched 1 file.")
    );
}

#[test]
fn a_brief_for_reported_gates_recalls_nothing() {
    let sandbox = workplace();
    sandbox.ok("record 1 --loop --gate test=false");
    assert!(
        !sandbox
            .ok("record 1 --gate-result test=fail --brief ../task.md")
            .contains("Earlier iterations")
    );
}

#[test]
fn a_run_that_inherits_a_start_has_its_title_its_last_red_and_its_totals() {
    let sandbox = workplace();
    let paid = |work: &str| format!("{work}; echo '{}'", costing(0.25));
    run(
        &sandbox,
        "--budget 2 --title 'Mend the cart' --implementer a",
        &paid("echo $k >broken"),
    )
    .exits(1);
    assert!(!sandbox.ok("closure 1").contains("Since the start"));
    // A run that has no iteration still passes on what it inherited.
    run(&sandbox, "--new-run", "exit 1").exits(1);
    run(&sandbox, "--new-run --budget 5", &paid("echo 0 >broken")).exits(0);

    let first = sandbox.read("../brief-1");
    assert!(
        first.contains("## Gate output from the run before")
            && first.contains("> not ok 2 - case 2"),
        "{first}"
    );
    assert!(
        recalled(&first).len() == 2 && first.ends_with("blocking: yes\niteration: 1\nbudget: 5\n"),
        "{first}"
    );
    assert_eq!(
        sandbox.git("log -1 --format=%s"),
        "loop(1/5): Mend the cart"
    );
    assert_eq!(shown(&sandbox)["implementer"], json!(null));
    let totals = "**Since the start:** 3 iterations in 3 runs, $0.75 (the agent's own estimate; partial: 3 of 4 ticks";
    sandbox
        .loopdb("closure 1")
        .exits(0)
        .prints("#1 Mend the cart")
        .prints(totals);

    // That work is done, so the next run begins afresh.
    run(&sandbox, "--new-run", "touch more").exits(0);
    assert!(
        !sandbox.read("../brief-1").contains("Gate output")
            && !sandbox.ok("closure 1").contains("Mend the cart")
    );
}

#[test]
fn record_inherits_the_title_too_unless_it_gives_another() {
    let sandbox = workplace();
    sandbox.ok("start 1 --gate test=false --title First --loop");
    let record = "record 1 --new-run --loop --gate test=false --brief ../task.md";
    sandbox.loopdb(record).exits(0).prints("`loop(2/3): First`");
    sandbox
        .loopdb(&format!("{record} --title Second"))
        .exits(0)
        .prints("`loop(2/3): Second`");
    sandbox
        .loopdb(record)
        .exits(0)
        .prints("`loop(2/3): Second`");
}

/// Runs the recipe of docs/reference/long-runs.md on a plan of 12 steps, with `flags` added.
fn follow_the_plan(agent: &str, flags: &str) -> (Sandbox, Ran) {
    let page = std::fs::read_to_string(project("docs/reference/long-runs.md"))
        .unwrap()
        .replace(" 42", &format!(" 1 {flags}"));
    let recipe = page
        .split("```")
        .find_map(|block| block.strip_prefix("sh\n"))
        .unwrap();
    let sandbox = workplace();
    sandbox.commit(
        "plan.md",
        &(1..=12)
            .map(|step| format!("- [ ] Step {step}\n"))
            .collect::<String>(),
    );
    sandbox.write_program("../bin/make", "true");
    sandbox.write_program(
        "../bin/my-agent",
        &format!("tee ../brief | grep -q plan.md && {agent}"),
    );
    let folders = [sandbox.path("../bin"), Path::new(BINARY).with_file_name("")]
        .map(|it| it.display().to_string());
    let script = format!("PATH='{}':$PATH\n{recipe}", folders.join(":"));
    let ran = Ran::of(sandbox.program("sh").args(["-c", &script]));
    (sandbox, ran)
}

#[test]
fn the_recipe_for_a_plan_ends_when_the_last_box_is_ticked() {
    let tick_a_box = r"echo more >>work.sh && sed -i '0,/\[ \]/s//[x]/' plan.md";
    let (sandbox, ran) = follow_the_plan(tick_a_box, "--audit");
    ran.exits(0);
    let last = shown(&sandbox);
    assert_eq!(
        (&last["iteration"], &last["audit"]["verdict"]),
        (&json!(12), &json!("sound")),
        "{}",
        last["audit"]
    );
    let brief = sandbox.read("../brief");
    assert!(
        brief.contains("> 12:- [ ] Step 12") && !brief.contains("Step 11"),
        "{brief}"
    );
}

#[test]
fn a_plan_that_is_deleted_or_emptied_is_not_done() {
    for agent in ["rm -f plan.md", ": >plan.md"] {
        let (sandbox, ran) = follow_the_plan(agent, "");
        ran.exits(1);
        assert_eq!(shown(&sandbox)["decision"]["blocking"], json!(["plan"]));
    }
}
