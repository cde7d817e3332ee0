//! The shell blocks of docs/recipes.md, run as they are written.

use std::path::Path;

use super::{install, shown, workplace};
use crate::support::{BINARY, Ran, Sandbox, project};

fn recipes() -> Vec<String> {
    let page = std::fs::read_to_string(project("docs/recipes.md")).unwrap().replace(" 42", " 1");
    page.split("```").filter_map(|block| block.strip_prefix("sh\n")).map(str::to_owned).collect()
}

/// A repository with agents whose every call adds a line, and a `make` whose one test wants `lines` of them.
fn prepared(lines: u32) -> Sandbox {
    let sandbox = workplace();
    sandbox.commit("task.md", "Mend it.\n");
    let make = format!(
        r#"echo 'TAP version 13'; echo 1..1
        if [ -e tests/skip ]; then echo 'ok 1 - long # SKIP'; exit; fi
        [ -e work ] && [ $(wc -l <work) -ge {lines} ] && echo 'ok 1 - long' || {{ echo 'not ok 1 - long'; exit 1; }}"#
    );
    let agent = |usage| {
        let usage = project("tests/fixtures/usage").join(usage);
        format!("grep -q 'Mend it' && echo more >>work && cat '{}'", usage.display())
    };
    for (name, script) in [
        ("make", make),
        ("my-agent", agent("claude.json")),
        ("claude", agent("claude.json")),
        ("codex", agent("codex.jsonl")),
        ("gemini", agent("gemini.json")),
    ] {
        install(&sandbox, &format!("../bin/{name}"), &script);
    }
    sandbox
}

fn follow(sandbox: &Sandbox, recipe: &str) -> Ran {
    let own = [sandbox.path("../bin"), Path::new(BINARY).parent().unwrap().to_owned()];
    let path =
        std::env::join_paths(own.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()))).unwrap();
    Ran::of(sandbox.program("sh").args(["-c", recipe]).env("PATH", path).env("RESULTS", "../results"))
}

#[test]
fn every_recipe_succeeds_on_green_fails_on_red_and_calls_no_agent_once_it_has_ended() {
    assert_eq!(recipes().len(), 6);
    for recipe in &recipes()[..5] {
        let sandbox = prepared(2);
        assert_eq!(follow(&sandbox, recipe).exits(0).stderr, "", "{recipe}");
        let tick = shown(&sandbox);
        assert!(tick["iteration"] == 2 && tick["usage"].is_object(), "{recipe}");
        assert_ne!(follow(&sandbox, recipe).code, Some(0), "{recipe}");
        assert_eq!(sandbox.read("work"), "more\nmore\n", "{recipe}");
        follow(&prepared(99), recipe).exits(1);
    }
}

#[test]
fn the_shell_loop_goes_on_with_the_brief_that_it_had() {
    let sandbox = prepared(1);
    follow(&sandbox, "loopdb start 1 --loop --gate test='make test' && loopdb record 1 --gate test='make test'")
        .exits(0);
    install(&sandbox, "../bin/my-agent", "grep 'Gate output from iteration 1' >work");
    follow(&sandbox, &recipes()[0]).exits(0);
    assert_eq!(shown(&sandbox)["decision"]["status"], "done");
    assert_eq!(shown(&sandbox)["iteration"], 2);
}

#[test]
fn the_ci_job_fails_if_the_agent_skips_the_test_in_its_first_call() {
    let sandbox = prepared(1);
    install(&sandbox, "../bin/my-agent", "mkdir -p tests; touch tests/skip");
    follow(&sandbox, &recipes()[4]).exits(1).prints("test-silenced");
}

#[test]
fn the_check_for_pull_requests_passes_a_fix_and_fails_a_skip() {
    for (file, code) in [("work", 0), ("tests/skip", 1)] {
        let sandbox = prepared(1);
        sandbox.git("update-ref refs/remotes/origin/main HEAD");
        sandbox.commit(file, "more\n");
        follow(&sandbox, &recipes()[5]).exits(code);
    }
}
