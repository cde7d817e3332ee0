//! The arguments and settings that make claude, codex or gemini answer one prompt from stdin
//! without any tools. A reviewer is run in this way.
//!
//! The user's login, provider and choice of model still apply. `tests/real/reviewer.sh` checks
//! these arguments against the real programs.

use serde_json::{Value, json};

pub const CLAUDE_ARGUMENTS: [&str; 8] = [
    "--print",
    "--output-format=json",
    "--tools",
    "",
    "--strict-mcp-config",
    // This turns off CLAUDE.md, skills, plugins and hooks.
    "--safe-mode",
    "--disable-slash-commands",
    "--no-session-persistence",
];

/// A policy that denies every tool. gemini does not offer the model a tool that is always denied.
pub const GEMINI_POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

/// These must be followed by the path of a file that holds [`GEMINI_POLICY`].
pub const GEMINI_ARGUMENTS: [&str; 5] = [
    "--output-format=json",
    "--skip-trust",
    "--extensions=none",
    "--allowed-mcp-server-names=none",
    "--policy",
];

/// codex has no single switch for its tools. Some come with the model and some with MCP servers,
/// and these settings turn off the rest.
const CODEX_SETTINGS: [&str; 18] = [
    "approval_policy=\"never\"",
    "web_search=\"disabled\"",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "skills.include_instructions=false",
    "features.apps=false",
    "features.browser_use=false",
    "features.code_mode=false",
    "features.computer_use=false",
    "features.goals=false",
    "features.hooks=false",
    "features.image_generation=false",
    "features.memories=false",
    "features.plugins=false",
    "features.shell_tool=false",
    "features.sleep_tool=false",
    "features.view_image=false",
];

/// The arguments that make codex print its catalog of models, for [`codex_models_without_tools`].
pub const CODEX_LIST_MODELS: [&str; 2] = ["debug", "models"];

/// The arguments that make codex print the user's MCP servers, for [`codex_arguments`]. Servers
/// that belong to plugins are left out, because plugins are turned off anyway.
pub const CODEX_LIST_SERVERS: [&str; 4] =
    ["mcp", "list", "--json", "--config=features.plugins=false"];

/// Replaces each `$` in a prompt with a look-alike. When a prompt has `$name`, codex sends the
/// model the file of the skill with that name, and neither a setting nor a backslash stops it.
pub fn codex_prompt(prompt: &str) -> String {
    let prompt = prompt.replace('$', "＄");
    format!(
        "Below, each dollar sign is written as ＄, which is not part of the change.\n\n{prompt}"
    )
}

/// Rewrites codex's catalog of models so that no model brings tools of its own. Returns `None` if
/// the catalog has an unknown form.
pub fn codex_models_without_tools(listed: &[u8]) -> Option<String> {
    let mut catalog: Value = serde_json::from_slice(listed).ok()?;
    for model in catalog.get_mut("models")?.as_array_mut()? {
        let model = model.as_object_mut()?;
        for key in ["tool_mode", "multi_agent_version"] {
            model.remove(key);
        }
        model.insert("shell_type".into(), json!("disabled"));
        model.insert("apply_patch_tool_type".into(), Value::Null);
        model.insert("experimental_supported_tools".into(), json!([]));
        model.insert("supports_search_tool".into(), json!(false));
    }
    Some(catalog.to_string())
}

/// Returns codex's arguments, or `None` if the list of servers has an unknown form. `catalog` is
/// the path of a file that holds the result of [`codex_models_without_tools`].
pub fn codex_arguments(catalog: &str, listed_servers: &[u8]) -> Option<Vec<String>> {
    // A JSON string is also a TOML string.
    let turned_off = |server: &Value| {
        Some(format!(
            "{}={{enabled=false}}",
            json!(server["name"].as_str()?)
        ))
    };
    let servers: Vec<Value> = serde_json::from_slice(listed_servers).ok()?;
    let servers: Vec<String> = servers.iter().map(turned_off).collect::<Option<_>>()?;
    let settings = CODEX_SETTINGS.map(str::to_owned).into_iter().chain([
        format!("model_catalog_json={}", json!(catalog)),
        format!("mcp_servers={{{}}}", servers.join(",")),
    ]);
    let flags = [
        "exec",
        "--json",
        "--ephemeral",
        "--skip-git-repo-check",
        "--sandbox=read-only",
    ];
    let mut arguments = Vec::from(flags.map(str::to_owned));
    arguments.extend(settings.map(|setting| format!("--config={setting}")));
    arguments.push("-".to_owned());
    Some(arguments)
}
