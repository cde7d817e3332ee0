//! Works out which known agent a shell command starts.

use std::collections::BTreeSet;

use crate::model::paths::file_name;
use crate::model::shell;

/// Each agent's program, which is also its label, and the npm package that provides it.
const AGENTS: [(&str, &str); 4] = [
    ("claude", "@anthropic-ai/claude-code"),
    ("codex", "@openai/codex"),
    ("gemini", "@google/gemini-cli"),
    ("opencode", "opencode-ai"),
];

/// Programs and subcommands that only start the program named after them.
const LAUNCHERS: [&str; 15] = [
    "bunx", "command", "dlx", "env", "exec", "nice", "nohup", "npm", "npx", "pnpm", "stdbuf",
    "sudo", "time", "timeout", "yarn",
];

/// Returns the name of the agent that `command` starts, or `None` if it starts no known agent or
/// more than one.
pub fn agent_started_by(command: &str) -> Option<&'static str> {
    let commands = shell::simple_commands(command);
    let mut agents: BTreeSet<&str> = commands
        .iter()
        .filter_map(|words| words.iter().find(|word| !belongs_to_a_launcher(word)))
        .filter_map(|program| agent_named(program))
        .collect();
    agents.pop_first().filter(|_| agents.is_empty())
}

/// True if the word is a launcher, or one of a launcher's flags, durations or variables. All the
/// words of `timeout -k 5 1h env CI=1` are.
fn belongs_to_a_launcher(word: &str) -> bool {
    LAUNCHERS.contains(&file_name(word))
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        || word.contains('=')
}

fn agent_named(program: &str) -> Option<&'static str> {
    let is_package = |package: &str| {
        let version = program.strip_prefix(package);
        version.is_some_and(|version| version.is_empty() || version.starts_with('@'))
    };
    AGENTS
        .into_iter()
        .find(|&(name, package)| file_name(program) == name || is_package(package))
        .map(|(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_found_behind_a_path_a_launcher_or_another_command() {
        for (command, agent) in [
            ("claude -p --allowedTools \"Bash(make test)\"", "claude"),
            ("CI=1 ~/.local/bin/codex exec --json", "codex"),
            ("timeout -k 5 1h env A=b gemini", "gemini"),
            ("npx -y @openai/codex@latest exec", "codex"),
            ("sh save.sh && opencode run | tee log", "opencode"),
            ("claude -p --continue || claude -p", "claude"),
        ] {
            assert_eq!(agent_started_by(command), Some(agent), "{command}");
        }
    }

    #[test]
    fn a_mention_of_an_agent_or_a_choice_of_two_names_none() {
        for command in [
            "aider --model claude",
            "cd codex && ./my-agent",
            "./claude-wrapper",
            "claude -p || codex exec",
        ] {
            assert_eq!(agent_started_by(command), None, "{command}");
        }
    }
}
