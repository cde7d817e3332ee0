//! What `init` did, and what to run next.

use serde_json::{Value, json};

use super::phrases::shell_word;
use super::style::{Screen, Tone, harmless};
use super::tick_json::merged;
use crate::model::setup::{FileAction, HookRemoval, InteractiveAgent, Setup};

const WHAT_THE_HOOK_DOES: &str =
    "Whenever it stops, loopdb runs the gates and sends it back if its work fails.";

struct NextStep {
    words: String,
    command: Option<String>,
}

pub fn text(screen: Screen, setup: &Setup) -> String {
    let mut out = String::new();
    for (place, file) in setup.files.iter().enumerate() {
        let verb = match (file.action, setup.dry_run) {
            (FileAction::Created, false) => "Created",
            (FileAction::Created, true) => "Would create",
            (FileAction::Changed, false) => "Changed",
            (FileAction::Changed, true) => "Would change",
            (FileAction::Kept, _) => "Kept",
        };
        let what = match (place, file.action) {
            (0, FileAction::Kept) if setup.gates.is_empty() => "which has no gates",
            (0, FileAction::Kept) => "which has these gates:",
            (0, _) => "with these gates (commands that must pass):",
            (_, FileAction::Kept) => "which has the hook",
            _ => "to call `loopdb hook` wherever loopdb is installed",
        };
        out.push_str(&format!(
            "{} {}, {what}\n",
            screen.paint(Tone::Strong, verb),
            harmless(&file.path)
        ));
        // Commands are there to be copied, so they are not wrapped.
        let width = setup
            .gates
            .iter()
            .map(|gate| gate.id.chars().count())
            .max()
            .unwrap_or(0);
        for gate in setup.gates.iter().filter(|_| place == 0) {
            out.push_str(&format!(
                "  {:width$}  {}\n",
                harmless(&gate.id),
                harmless(&gate.run)
            ));
        }
    }
    if let Some(reviewer) = &setup.reviewer {
        out.push_str(&format!(
            "The reviewer is {}. Whenever the gates pass, it is sent the task and the diff, which may cost money.\n",
            harmless(reviewer)
        ));
    }
    out.push_str(&format!("\n{}\n", screen.paint(Tone::Strong, "Next:")));
    for (number, step) in (1..).zip(next_steps(setup)) {
        screen.wrap(
            &mut out,
            &format!("{number}. "),
            "   ",
            &harmless(&step.words),
        );
        out.extend(
            step.command
                .map(|command| format!("     {}\n", harmless(&command))),
        );
    }
    out
}

pub fn json(setup: &Setup) -> Value {
    let steps = next_steps(setup)
        .into_iter()
        .map(|step| json!({"text": step.words, "command": step.command}));
    merged(json!(setup), json!({"next": steps.collect::<Value>()}))
}

pub fn removal_text(screen: Screen, removal: &HookRemoval) -> String {
    let mut out = String::new();
    let verb = if removal.dry_run {
        "Would take"
    } else {
        "Took"
    };
    for file in &removal.files {
        let verb = screen.paint(Tone::Strong, verb);
        out.push_str(&format!(
            "{verb} the hook out of {}\n",
            harmless(&file.path)
        ));
    }
    for call in &removal.left_calls {
        let words = format!(
            "{} still calls the hook, in a command that does something else too. Edit it yourself:",
            call.path
        );
        screen.wrap(&mut out, "", "", &harmless(&words));
        out.push_str(&format!("  {}\n", harmless(&call.command)));
    }
    if removal.files.is_empty() && removal.left_calls.is_empty() {
        out.push_str("No agent's settings in this project call the hook.\n");
    } else if !removal.dry_run {
        out.push_str("An agent that is running may keep the hook until it is started again.\n");
    }
    if removal.can_be_deleted.is_empty() {
        return out;
    }
    out.push_str(&format!(
        "\n{}\n",
        screen.paint(Tone::Strong, "You can also delete:")
    ));
    for leftover in &removal.can_be_deleted {
        let words = format!("{}, which holds {}", leftover.path, leftover.holds);
        screen.wrap(&mut out, "  ", "    ", &harmless(&words));
    }
    let words = "Before that, `loopdb prune` removes the copies of large ignored folders that audits keep outside the project.";
    screen.wrap(&mut out, "", "", words);
    out
}

fn next_steps(setup: &Setup) -> Vec<NextStep> {
    let step = |words: &str, command: Option<String>| NextStep {
        words: words.to_owned(),
        command,
    };
    let mut steps = Vec::new();
    if setup.dry_run
        && setup
            .files
            .iter()
            .any(|file| file.action != FileAction::Kept)
    {
        steps.push(step(
            "Nothing was written. Run this again without --dry-run.",
            None,
        ));
    }
    if !setup.gates_to_add.is_empty() {
        let members = format!(r#""gates": {}, "audit": {{}}"#, json!(setup.gates_to_add));
        steps.push(step(
            "Add the gates that were found to loop.json:",
            Some(members),
        ));
    }
    if !setup.to_commit.is_empty() {
        let paths = setup
            .to_commit
            .iter()
            .map(|path| shell_word(path))
            .collect::<Vec<_>>()
            .join(" ");
        let command = format!("git add {paths} && git commit -m 'Set up loopdb'");
        let words = "Commit the setup, from the repository's root:";
        steps.push(step(words, Some(command)));
    }
    steps.extend(setup.agents.iter().map(|&agent| {
        step(
            &format!("{} {WHAT_THE_HOOK_DOES}", how_to_trust(agent)),
            None,
        )
    }));
    let words = if setup.agents.is_empty() {
        "Let loopdb call an agent until the gates pass. Describe the work in place of TEXT:"
    } else {
        "Or let loopdb call the agent until the gates pass. Describe the work in place of TEXT:"
    };
    let agent = headless(
        setup
            .agents
            .first()
            .copied()
            .unwrap_or(InteractiveAgent::Claude),
    );
    steps.push(step(
        words,
        Some(format!(
            "loopdb run 1 --task TEXT --auto-commit --agent '{agent}'"
        )),
    ));
    if setup.agents.is_empty() {
        let words =
            "Or have loopdb check your interactive claude, codex or gemini whenever it stops:";
        steps.push(step(words, Some("loopdb init --agent claude".to_owned())));
    }
    steps
}

fn how_to_trust(agent: InteractiveAgent) -> &'static str {
    match agent {
        InteractiveAgent::Claude => "Start claude at the root, and trust the folder if it asks.",
        InteractiveAgent::Codex => {
            "Start codex at the root, trust the project, and trust the hook in /hooks. `codex exec` needs --trust \
             --dangerously-bypass-hook-trust instead."
        }
        InteractiveAgent::Gemini => {
            "Start gemini at the root, and trust the folder. Without a terminal it needs \
             GEMINI_CLI_TRUST_WORKSPACE=true instead."
        }
    }
}

fn headless(agent: InteractiveAgent) -> &'static str {
    match agent {
        InteractiveAgent::Claude => "claude -p --output-format json --permission-mode acceptEdits",
        InteractiveAgent::Codex => "codex exec --json --sandbox workspace-write",
        InteractiveAgent::Gemini => {
            "gemini --output-format json --approval-mode auto_edit --skip-trust"
        }
    }
}
