//! Tests `--commit-subject`, and the `Loop-Run` trailer that names the run in each commit.

use super::{RUN, kept, workplace};

const TWO_ITERATIONS: &str =
    "--agent 'echo $LOOPDB_ITERATION >work' --gate test='grep -qx 2 work' --auto-commit";

#[test]
fn every_commit_names_the_run_that_made_it() {
    let sandbox = workplace();
    for flags in ["", "--new-run --run-id again"] {
        sandbox.commit("work", "0\n");
        sandbox.ok(&format!("{RUN} {TWO_ITERATIONS} {flags}"));
        let uid = sandbox.json("list")["runs"][0]["uid"]
            .as_str()
            .unwrap()
            .to_owned();
        let log =
            sandbox.git("log -2 '--format=%s|%(trailers:key=Loop-Run,valueonly,separator=%x2C)'");
        assert_eq!(
            log,
            format!("loop(2/3): issue 1|{uid}\nloop(1/3): issue 1|{uid}")
        );
    }
}

#[test]
fn a_template_satisfies_a_hook_that_demands_a_form() {
    let sandbox = workplace();
    sandbox.write_program(
        ".git/hooks/commit-msg",
        r#"head -n 1 "$1" | grep -q '^fix(1): '"#,
    );
    let flags =
        "--title 'Mend {k} $(touch ran)' --commit-subject 'fix({issue}): {title} [{k}/{n}]'";
    sandbox.ok(&format!(
        "{RUN} {TWO_ITERATIONS} --gate build='touch built' --audit {flags}"
    ));
    assert_eq!(
        sandbox.git("log -3 --format=%s"),
        "fix(1): Mend {k} $(touch ran) [2/3]\nfix(1): Mend {k} $(touch ran) [1/3]\n\
         fix(1): Keep what the gates changed before the loop began [0/3]"
    );
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn an_agent_that_commits_for_itself_is_told_the_subject() {
    let sandbox = workplace();
    let flags = "--max-iterations 2 --commit-subject 'fix: {title} (#{issue}, {k} of {n})'";
    sandbox
        .loopdb(&format!("{RUN} --agent true --gate test=false {flags}"))
        .exits(1);
    assert!(
        kept(&sandbox, "tick1-first-prompt.md")
            .contains("subject is `fix: <issue title> (#1, 1 of 2)`")
    );
    assert!(
        kept(&sandbox, "tick1-brief.md").contains("subject is `fix: <issue title> (#1, 2 of 2)`")
    );
}

#[test]
fn an_unknown_placeholder_is_refused_before_the_agent_is_called() {
    let sandbox = workplace();
    let line =
        format!("{RUN} --agent 'touch called' --gate test=true --commit-subject 'fix: {{name}}'");
    sandbox
        .loopdb(&line)
        .exits(2)
        .says("{name} is not a placeholder; use {k}, {n}, {title} or {issue}");
    assert!(!sandbox.path("called").exists() && !sandbox.store().exists());
}
