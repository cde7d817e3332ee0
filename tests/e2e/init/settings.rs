//! Tests how `init` adds the hook to each agent's settings, and that it keeps the rest of those files.

use serde_json::{Value, json};

use super::{MAKEFILE, contents, project, refused};
use crate::support::{Sandbox, each};

const HOOK: &str = "! command -v loopdb >/dev/null || loopdb hook";
const CLAUDE: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(sandbox.read(file).trim_start_matches('\u{feff}')).unwrap()
}

fn group(command: &str, timeout: u64) -> Value {
    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
}

/// Returns true if `after` can be made from `before` by only inserting text.
fn only_adds(before: &str, after: &str) -> bool {
    let mut rest = after.chars();
    before.chars().all(|kept| rest.any(|c| c == kept))
}

#[test]
fn each_agent_gets_its_events_with_a_timeout_that_fits_the_gates() {
    let gates = json!([{"id": "a", "run": "true", "timeout": 100}, {"id": "b", "run": "true", "phase": "pre-merge"}]);
    let sandbox = project(&[
        ("loop.json", &json!({"gates": gates}).to_string()),
        (".gitignore", ".codex\n"),
    ]);
    let init = "init --agent claude --agent codex --agent gemini --agent claude";
    let ran = sandbox
        .loopdb(init)
        .exits(0)
        .prints("/hooks")
        .prints("GEMINI_CLI_TRUST_WORKSPACE=true");
    ran.prints("git add loop.json .claude/settings.json .gemini/settings.json &&");
    for (file, prompt, stop, timeout) in [
        (CLAUDE, "UserPromptSubmit", "Stop", 900),
        (".codex/hooks.json", "UserPromptSubmit", "Stop", 900),
        (GEMINI, "BeforeAgent", "AfterAgent", 900_000),
    ] {
        let groups = json!([group(HOOK, timeout)]);
        let hooks = json!({"SessionStart": groups, prompt: groups, stop: groups});
        assert_eq!(
            sandbox.read(file),
            format!("{:#}\n", json!({"hooks": hooks}))
        );
    }
    let before = contents(&sandbox);
    assert_eq!(
        each(&sandbox.json(init)["files"], "action"),
        json!(["kept", "kept", "kept", "kept"])
    );
    assert_eq!(contents(&sandbox), before);
}

#[test]
fn every_byte_of_the_settings_stays() {
    let other = json!({"hooks": [{"type": "command", "command": "say done"}]});
    let tabbed = format!(
        "{{\n\t\"z\": 1.50,\n\t\"hooks\": {{\n\t\t\"Stop\": [{other}]\n\t}},\n\t\"a\": \"\\u00e9 // é\"\n}}\n"
    );
    let compact =
        format!(r#"{{"z":1.50,"hooks":{{"Stop":[]}},"hooks":{{"Stop":[{other}]}},"a":"é // é"}}"#);
    for before in [
        tabbed.clone(),
        format!("\u{feff}{}", tabbed.replace('\n', "\r\n")),
        compact,
    ] {
        let sandbox = project(&[MAKEFILE, (CLAUDE, &before)]);
        sandbox
            .loopdb("init --agent claude")
            .exits(0)
            .prints("Changed .claude/settings.json");
        let (after, ours) = (sandbox.read(CLAUDE), group(HOOK, 3900));
        let hooks =
            json!({"Stop": [other, ours], "SessionStart": [ours], "UserPromptSubmit": [ours]});
        assert_eq!(
            parsed(&sandbox, CLAUDE),
            json!({"z": 1.5, "hooks": hooks, "a": "é // é"})
        );
        assert!(only_adds(&before, &after), "{after}");
        assert_eq!(
            after.contains("\t\t\"SessionStart\""),
            before.contains('\t'),
            "{after}"
        );
        assert_eq!(
            after.matches("\r\n").count() == after.matches('\n').count(),
            before.contains('\r')
        );
    }
}

#[test]
fn geminis_comments_stay_where_they_are() {
    let before = "// é {\n{\n  /* \"hooks\": */ \"url\": \"http://a\" // the server\n}\n";
    let sandbox = project(&[MAKEFILE, (GEMINI, before)]);
    sandbox.ok("init --agent gemini");
    let after = sandbox.read(GEMINI);
    assert!(
        only_adds(before, &after)
            && after.contains("\"http://a\", // the server\n  \"hooks\": {\n"),
        "{after}"
    );
    assert_eq!(
        sandbox.json("init --agent gemini")["files"][1]["action"],
        "kept"
    );
}

#[test]
fn a_hook_that_is_there_keeps_its_flags_and_lends_them_to_the_other_events() {
    let command = "~/bin/loopdb hook 42 --require-sound";
    let settings = json!({"disableAllHooks": true, "hooks": {"Stop": [group(command, 60)]}});
    let sandbox = project(&[MAKEFILE, (CLAUDE, &settings.to_string())]);
    sandbox
        .loopdb("init --agent claude")
        .exits(0)
        .says("set its timeout to 3900")
        .says("disableAllHooks is true");
    let command = &format!("! command -v ~/bin/loopdb >/dev/null || {command}");
    let added = [group(command, 3900)];
    let hooks =
        json!({"Stop": [group(command, 60)], "SessionStart": added, "UserPromptSubmit": added});
    assert_eq!(parsed(&sandbox, CLAUDE)["hooks"], hooks);
}

#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_mode() {
    let sandbox = project(&[MAKEFILE, ("team.json", "")]);
    sandbox.script(&format!(
        "chmod 664 team.json; mkdir .claude .gemini; ln -s ../team.json {CLAUDE}; ln -s ../team.json {GEMINI}"
    ));
    assert_eq!(
        sandbox.json("init --agent claude --agent gemini")["to_commit"],
        json!(["loop.json", "team.json"])
    );
    assert!(sandbox.path(CLAUDE).is_symlink() && sandbox.path(GEMINI).is_symlink());
    assert!(sandbox.script("ls -l team.json").starts_with("-rw-rw-r--"));
    let events: Vec<String> = parsed(&sandbox, "team.json")["hooks"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect();
    assert_eq!(
        events,
        [
            "SessionStart",
            "UserPromptSubmit",
            "Stop",
            "BeforeAgent",
            "AfterAgent"
        ]
    );
}

#[test]
fn settings_that_cannot_be_used_keep_everything_from_being_written() {
    let both = "--agent codex --agent claude";
    for (settings, cause) in [
        (
            "{\n\"a\": 1,\n}",
            "not valid JSON: Trailing commas are not allowed on line 2",
        ),
        ("{} // mine", "not valid JSON"),
        ("[]", "the top level must be an object"),
        (r#"{"hooks": []}"#, "hooks must be an object"),
        (
            r#"{"hooks": {"Stop": "say done"}}"#,
            "hooks.Stop must be a list",
        ),
    ] {
        refused(
            &project(&[MAKEFILE, (CLAUDE, settings)]),
            both,
            &format!("{CLAUDE}: {cause}"),
        );
    }
    let sandbox = project(&[MAKEFILE]);
    sandbox.write(CLAUDE, b"\xff\xfe{\0}\0");
    refused(&sandbox, both, "save it as UTF-8");
    sandbox.script(&format!("rm {CLAUDE}; ln -s gone {CLAUDE}"));
    refused(&sandbox, both, "a link that leads nowhere");
    sandbox.script("rm -r .claude; touch .claude");
    refused(&sandbox, both, "Not a directory");
    sandbox
        .loopdb("init --agent cursor")
        .exits(2)
        .says("claude, codex, gemini");
}

#[test]
fn the_hook_is_silent_without_loopdb_and_passes_on_its_answer_with_it() {
    let sandbox = project(&[MAKEFILE, ("bin/loopdb", "#!/bin/sh\necho \"$@\"; exit 2\n")]);
    sandbox.ok("init --agent gemini");
    let settings = parsed(&sandbox, GEMINI);
    let command = &settings["hooks"]["BeforeAgent"][0]["hooks"][0]["command"];
    sandbox.write("hook.sh", command.as_str().unwrap());
    let with_path = |folder: &str| {
        sandbox.script(&format!(
            "chmod +x bin/loopdb; PATH=$PWD/{folder} /bin/sh hook.sh 2>&1 && echo 0 || echo $?"
        ))
    };
    assert_eq!(with_path("nowhere").trim(), "0");
    assert_eq!(with_path("bin").trim(), "hook\n2");
}

#[test]
fn the_command_of_release_1_1_is_guarded_and_nothing_else_changes() {
    let hooks = json!({
        "SessionStart": [group("loopdb hook", 3900)],
        "BeforeAgent": [group("say hook", 1), group("LOOPDB_ISSUE=7 loopdb hook", 3900)],
        "AfterAgent": [group("loopdb hook --gate 't=echo \"a\"' --budget 5", 3900)],
    });
    let before = format!("// ours\n{:#}\n", json!({"hooks": hooks, "z": 1}));
    let sandbox = project(&[MAKEFILE, (GEMINI, &before)]);
    sandbox.ok("init --agent gemini");
    let guard = "! command -v loopdb >/dev/null || ";
    let after = sandbox.read(GEMINI);
    assert_eq!(after.matches(guard).count(), 3, "{after}");
    assert_eq!(after.replace(guard, ""), before);
    sandbox.ok("init --agent gemini");
    assert_eq!(sandbox.read(GEMINI), after);
}

#[test]
fn a_command_that_finds_loopdb_by_itself_is_not_switched_off_by_a_guard() {
    let command = "PATH=$HOME/bin:$PATH loopdb hook";
    let settings = json!({"hooks": {"Stop": [group(command, 3900)]}});
    let sandbox = project(&[MAKEFILE, (CLAUDE, &settings.to_string())]);
    sandbox
        .loopdb("init --agent claude")
        .exits(0)
        .says("a colleague who has no loopdb");
    assert_eq!(
        parsed(&sandbox, CLAUDE)["hooks"]["Stop"],
        settings["hooks"]["Stop"]
    );
}

#[test]
fn every_init_guards_the_calls_that_are_there_and_adds_none_unasked() {
    let with = |command: &str| json!({"hooks": {"Stop": [group(command, 3900)]}}).to_string();
    let codex = ".codex/hooks.json";
    let old = with("loopdb hook --budget 5");
    let sandbox = project(&[MAKEFILE, (CLAUDE, &old), (codex, &old), (GEMINI, "{broken")]);
    sandbox
        .loopdb("init --dry-run")
        .exits(0)
        .prints("Would change .claude/settings.json");
    assert_eq!(sandbox.read(CLAUDE), old);
    assert_eq!(
        sandbox.json("init")["to_commit"],
        json!(["loop.json", CLAUDE, codex])
    );
    let mended = with(&format!("{HOOK} --budget 5"));
    assert_eq!(
        [sandbox.read(CLAUDE), sandbox.read(codex)],
        [mended.clone(), mended]
    );
    assert_eq!(
        each(&sandbox.json("init")["files"], "path"),
        json!(["loop.json"])
    );

    sandbox.write(GEMINI, "{loopdb hook");
    sandbox
        .loopdb("init")
        .exits(0)
        .says("its hook was not checked");
}
