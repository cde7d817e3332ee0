//! Chooses one command that tests every package of a workspace whose root has no test script.

use serde_json::Value;

use crate::ecosystem::tooling::gates::folder::{ProjectFolder, mentions};

/// Returns that command, if the workspace has a tool for it. Each command goes on after a failure,
/// so that the gate reports every failing package.
///
/// `members_have_tests` is true if any package has a test script of its own. With nx, a package can
/// have tests without one.
pub fn test_command(
    root: &ProjectFolder,
    manifest: &Value,
    manager: &str,
    members_have_tests: bool,
) -> Option<String> {
    let installed = match manager {
        "npm" => "npx --no",
        "pnpm" => "pnpm exec",
        "bun" => "bun run",
        other => other,
    };
    let text_of = |files| root.read_all(files).unwrap_or_default();
    if members_have_tests && text_of("turbo.json turbo.jsonc").contains("\"test\"") {
        return Some(format!("{installed} turbo run test --continue"));
    }
    if root.has("nx.json")
        && (members_have_tests || mentions(&text_of("nx.json */project.json"), "test"))
    {
        return Some(format!("{installed} nx run-many -t test"));
    }
    let is_a_workspace = root.has("pnpm-workspace.yaml") || !manifest["workspaces"].is_null();
    let command = match manager {
        "pnpm" => "pnpm -r --no-bail test",
        "npm" => "npm test --workspaces --if-present",
        // Yarn 1 has no `foreach`, and its `workspaces run` fails at a package that lacks the
        // script.
        "yarn" if root.has(".yarnrc.yml") => "yarn workspaces foreach --all --verbose run test",
        _ => return None,
    };
    (is_a_workspace && members_have_tests).then(|| command.to_owned())
}
