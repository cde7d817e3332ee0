//! Tests `init --remove`, which takes the hook out of the agents' settings.

use serde_json::json;

use super::{MAKEFILE, contents, project, refused};
use crate::support::each;

const CLAUDE: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";

#[test]
fn it_leaves_the_settings_as_they_were_before_init() {
    let claude = "\u{feff}{\n\t\"model\": \"opus\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n\t\t]\n\t}\n}\n";
    let gemini = "{\n  // Mine.\n  \"theme\": \"dark\"\n}\n";
    let sandbox = project(&[MAKEFILE, (CLAUDE, claude), (GEMINI, gemini)]);
    sandbox.ok("init --agent claude,codex,gemini");
    sandbox.ok("record 1 --gate-result test=pass");

    let before = contents(&sandbox);
    sandbox
        .loopdb("init --remove --dry-run")
        .exits(0)
        .prints("Would take");
    assert_eq!(contents(&sandbox), before);

    let removal = sandbox.json("init --remove");
    assert_eq!(sandbox.read(CLAUDE), claude);
    assert_eq!(sandbox.read(GEMINI), gemini);
    assert_eq!(
        each(&removal["can_be_deleted"], "path"),
        json!([".codex/hooks.json", "loop.json", ".git/loopdb"])
    );
    sandbox.ok("history 1");
    sandbox
        .loopdb("init --remove")
        .exits(0)
        .prints("No agent's settings");
}

#[test]
fn it_takes_only_the_hook_out_of_a_shared_group_and_only_of_the_named_agent() {
    let hook = |command| json!({"type": "command", "command": command});
    let settings = |hooks| json!({"hooks": {"SubagentStop": [{"matcher": "", "hooks": hooks}]}});
    let local = ".claude/settings.local.json";
    let both = json!([hook("X=1 /opt/loopdb hook --auto-commit"), hook("say done")]);
    let sandbox = project(&[MAKEFILE, (local, &settings(both).to_string())]);
    sandbox.ok("init --agent gemini");
    sandbox.ok("init --remove --agent claude");
    let left: serde_json::Value = serde_json::from_str(&sandbox.read(local)).unwrap();
    assert_eq!(left, settings(json!([hook("say done")])));
    assert!(sandbox.read(GEMINI).contains("loopdb hook"));
}

#[test]
fn a_command_that_does_more_is_named_and_left() {
    let settings =
        json!({"hooks": {"Stop": [{"hooks": [{"command": "make format && loopdb hook"}]}]}});
    let sandbox = project(&[(CLAUDE, &settings.to_string())]);
    let removal = sandbox.loopdb("init --remove").exits(1);
    removal.prints("make format && loopdb hook");
    assert_eq!(sandbox.read(CLAUDE), settings.to_string());
}

#[test]
fn settings_that_cannot_be_read_stop_it_before_it_writes() {
    let sandbox = project(&[MAKEFILE]);
    sandbox.ok("init --agent claude");
    sandbox.write(GEMINI, "{\"hooks\": loopdb hook");
    refused(&sandbox, "--remove", "not valid JSON");
}
