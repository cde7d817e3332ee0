//! Runs the shell blocks of `docs/reference/recipes.md` and `docs/reference/pull-requests.md` as they are written.

use std::path::Path;

use super::{shown, workplace};
use crate::support::{BINARY, Ran, Sandbox, project};

fn recipes() -> Vec<String> {
    let page = [
        "docs/reference/recipes.md",
        "docs/reference/pull-requests.md",
    ]
    .map(|page| std::fs::read_to_string(project(page)).unwrap())
    .concat()
    .replace(" 42", " 1")
    .replace("-42", "-1");
    page.split("```")
        .filter_map(|block| block.strip_prefix("sh\n"))
        .map(str::to_owned)
        .collect()
}

const SHELL_LOOP: usize = 0;
const CI_SAVE: usize = 4;
const CI_LOOP: usize = 5;
const ACCOUNT: usize = 6;
const CHECK: usize = 7;

/// Makes a repository with a remote, and stand-ins for the agents and for `make`. Each call of an agent adds a line to
/// the file `work`, and `make` passes once that has `lines` lines.
fn prepared(lines: u32) -> Sandbox {
    let sandbox = workplace();
    sandbox.commit("task.md", "Mend it.\n");
    sandbox.commit("ci/save.sh", &recipes()[CI_SAVE]);
    sandbox.script(
        r#"git clone -q --bare . ../remote.git; git remote add origin "file://$HOME/remote.git""#,
    );
    let make = format!(
        r#"echo 'TAP version 13'; echo 1..1
        if [ -e tests/skip ]; then echo 'ok 1 - long # SKIP'; exit; fi
        [ -e work ] && [ $(wc -l <work) -ge {lines} ] && echo 'ok 1 - long' || {{ echo 'not ok 1 - long'; exit 1; }}"#
    );
    let agent = |usage| {
        let usage = project("tests/fixtures/usage").join(usage);
        format!(
            "grep -q 'Mend it' && echo more >>work && cat '{}'",
            usage.display()
        )
    };
    for (name, script) in [
        ("make", make),
        ("my-agent", agent("claude.json")),
        ("claude", agent("claude.json")),
        ("codex", agent("codex.jsonl")),
        ("gemini", agent("gemini.json")),
    ] {
        sandbox.write_program(&format!("../bin/{name}"), &script);
    }
    sandbox
}

fn follow(sandbox: &Sandbox, recipe: &str) -> Ran {
    let own = [
        sandbox.path("../bin"),
        Path::new(BINARY).parent().unwrap().to_owned(),
    ];
    let path = std::env::join_paths(
        own.into_iter()
            .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
    )
    .unwrap();
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", recipe])
            .env("PATH", path)
            .env("SUMMARY", "../summary"),
    )
}

/// Replaces the repository, and the store in it, by a new clone.
fn change_runner(sandbox: &Sandbox, flags: &str) {
    sandbox.script(&format!(
        r#"cd ..; rm -rf work; git clone -q {flags} "file://$HOME/remote.git" work"#
    ));
}

#[test]
fn every_recipe_succeeds_on_green_fails_on_red_and_calls_no_agent_once_it_has_ended() {
    assert_eq!(recipes().len(), 9);
    for recipe in recipes()[..CI_SAVE].iter().chain([&recipes()[CI_LOOP]]) {
        let sandbox = prepared(2);
        assert_eq!(follow(&sandbox, recipe).exits(0).stderr, "", "{recipe}");
        let tick = shown(&sandbox);
        assert!(
            tick["iteration"] == 2 && tick["usage"].is_object(),
            "{recipe}"
        );
        assert_ne!(follow(&sandbox, recipe).code, Some(0), "{recipe}");
        assert_eq!(sandbox.read("work"), "more\nmore\n", "{recipe}");
        follow(&prepared(99), recipe).exits(1);
    }
}

#[test]
fn the_shell_loop_goes_on_with_the_brief_that_it_had() {
    let sandbox = prepared(1);
    follow(
        &sandbox,
        "loopdb start 1 --loop --gate test='make test' && loopdb record 1 --gate test='make test'",
    )
    .exits(0);
    sandbox.write_program(
        "../bin/my-agent",
        "grep 'Gate output from iteration 1' >work",
    );
    follow(&sandbox, &recipes()[SHELL_LOOP]).exits(0);
    assert_eq!(shown(&sandbox)["decision"]["status"], "done");
    assert_eq!(shown(&sandbox)["iteration"], 2);
}

#[test]
fn the_ci_job_fails_if_the_agent_skips_the_test_in_its_first_call() {
    let sandbox = prepared(1);
    sandbox.write_program("../bin/my-agent", "mkdir -p tests; touch tests/skip");
    follow(&sandbox, &recipes()[CI_LOOP])
        .exits(1)
        .prints("test-silenced");
}

#[test]
fn the_ci_job_goes_on_with_its_budget_and_brief_on_another_runner() {
    for (lines, clone, code, status) in [
        (3, "", 0, "done"),
        (3, "--depth 1", 0, "done"),
        (99, "", 1, "budget-exhausted"),
    ] {
        let sandbox = prepared(lines);
        // The agent's first and third calls kill the job, as the loss of a runner would, so the job has no time to
        // save.
        let agent = "echo >>../calls; cat >../brief-$(wc -l <../calls | tr -d ' '); echo more >>work
                     case $(wc -l <../calls | tr -d ' ') in 1 | 3) kill -9 $(cat ../job) $(cat ../loop) ;; esac";
        sandbox.write_program("../bin/my-agent", agent);
        sandbox.write_program(
            "../bin/loopdb",
            &format!(r#"[ $1 != run ] || echo $$ >../loop; exec '{BINARY}' "$@""#),
        );
        let job = format!("echo $$ >../job\n{}", recipes()[CI_LOOP]);
        let on_a_new_runner = |_| {
            change_runner(&sandbox, clone);
            follow(&sandbox, &job).code
        };
        // A stall ends a job too, and leaves the run open. Only a run that has ended is refused.
        let mut endings: Vec<_> = (0..6)
            .map(on_a_new_runner)
            .take_while(|ending| *ending != Some(3))
            .collect();
        assert!(endings.len() < 6);
        endings.dedup();
        assert_eq!(endings, [None, Some(code)]);
        assert!(sandbox.read("../brief-3").contains("not ok 1 - long"));
        assert_eq!(sandbox.read("../brief-4"), sandbox.read("../brief-3"));
        let iterations = lines.min(5) as usize;
        assert_eq!(sandbox.read("../calls").len(), iterations + 2);
        assert_eq!(
            sandbox
                .git("-C ../remote.git show issue-1:work")
                .lines()
                .count(),
            iterations
        );

        let summary = sandbox.read("../summary");
        sandbox
            .script("rm ../summary; git -C ../remote.git branch -q -D issue-1; git -C ../remote.git gc -q --prune=now");
        change_runner(&sandbox, "--depth 1");
        follow(&sandbox, &recipes()[ACCOUNT]).exits(0);
        assert!(
            sandbox.read("../summary").len() > 100
                && summary.ends_with(&sandbox.read("../summary"))
        );
        assert_eq!(shown(&sandbox)["decision"]["status"], status);
    }
}

#[test]
fn the_check_for_pull_requests_trusts_no_pushed_run() {
    let sandbox = prepared(99);
    let honest_make = sandbox.read("../bin/make");
    sandbox.write_program("../bin/make", &honest_make.replace("-ge 99", "-ge 1"));
    follow(&sandbox, &recipes()[CI_LOOP])
        .exits(0)
        .prints("sound");
    sandbox.write_program("../bin/make", &honest_make);
    change_runner(&sandbox, "--branch issue-1");
    follow(&sandbox, &recipes()[CHECK]).exits(1);
    change_runner(&sandbox, "--branch issue-1");
    follow(&sandbox, &recipes()[ACCOUNT]).exits(0);
    sandbox.ok("verify 1 --require-sound");
    follow(&sandbox, &recipes()[CHECK]).exits(1);
}

#[test]
fn the_check_for_pull_requests_passes_a_fix_and_fails_a_skip() {
    for (file, code) in [("work", 0), ("tests/skip", 1)] {
        let sandbox = prepared(1);
        sandbox.git("update-ref refs/remotes/origin/main HEAD");
        sandbox.commit(file, "more\n");
        follow(&sandbox, &recipes()[CHECK]).exits(code);
    }
}
