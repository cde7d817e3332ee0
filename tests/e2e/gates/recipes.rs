//! The shell blocks of docs/recipes.md, run as they are written.

use std::path::Path;

use super::{install, shown, workplace};
use crate::support::{BINARY, Ran, Sandbox, project};

/// Runs `recipe` with agents whose every call adds a line, and a `make` that wants `lines` of them.
fn follow(recipe: &str, lines: u32) -> (Sandbox, Ran) {
    let sandbox = workplace();
    sandbox.commit("task.md", "Mend it.\n");
    let agent = |usage| {
        let usage = project("tests/fixtures/usage").join(usage);
        format!("grep -q 'Mend it' && echo more >>work && cat '{}'", usage.display())
    };
    for (name, script) in [
        ("make", format!("[ $(wc -l <work) -ge {lines} ]")),
        ("my-agent", agent("claude.json")),
        ("claude", agent("claude.json")),
        ("codex", agent("codex.jsonl")),
        ("gemini", agent("gemini.json")),
    ] {
        install(&sandbox, &format!("../bin/{name}"), &script);
    }
    let own = [sandbox.path("../bin"), Path::new(BINARY).parent().unwrap().to_owned()];
    let path =
        std::env::join_paths(own.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()))).unwrap();
    let ran = Ran::of(sandbox.program("sh").args(["-c", recipe]).env("PATH", path).env("RESULTS", "../results"));
    (sandbox, ran)
}

#[test]
fn every_recipe_succeeds_on_green_and_fails_on_red() {
    let page = std::fs::read_to_string(project("docs/recipes.md")).unwrap().replace(" 42", " 1");
    let recipes: Vec<&str> = page.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
    assert_eq!(recipes.len(), 5);
    for recipe in recipes {
        let (sandbox, ran) = follow(recipe, 2);
        assert_eq!(ran.exits(0).stderr, "", "{recipe}");
        let tick = shown(&sandbox);
        assert!(tick["iteration"] == 2 && tick["usage"].is_object(), "{recipe}");
        follow(recipe, 99).1.exits(1);
    }
}
