//! Reads the commands that a project's CI runs. `init` uses them to choose between possible gates,
//! and to warn when it has missed one.

use serde_json::Value;

use crate::model::paths::is_one_of;
use crate::model::shell::simple_commands;

const FILES: &str = ".github/workflows/*.y*ml .github/actions/*.y*ml .forgejo/workflows/*.y*ml .gitlab-ci.yml \
    .travis.yml .circleci/config.yml azure-pipelines.yml bitbucket-pipelines.yml";
/// The keys under which those files hold shell commands.
const SCRIPT_KEYS: [&str; 4] = ["run", "script", "command", "bash"];

pub fn is_a_ci_file(path: &str) -> bool {
    is_one_of(path, FILES)
}

/// Returns the words of each command in a CI file. A file that is not valid YAML has no commands.
pub fn commands_in(text: &str) -> Vec<Vec<String>> {
    let document: Value = serde_saphyr::from_str(text).unwrap_or_default();
    let (mut pending, mut commands) = (vec![(&document, false)], Vec::new());
    while let Some((value, is_a_script)) = pending.pop() {
        match value {
            Value::String(script) if is_a_script => {
                commands.extend(simple_commands(&without_expressions(script)));
            }
            Value::Array(items) => {
                pending.extend(items.iter().rev().map(|item| (item, is_a_script)))
            }
            Value::Object(members) => {
                let members = members.iter().rev();
                pending.extend(
                    members.map(|(key, value)| (value, SCRIPT_KEYS.contains(&key.as_str()))),
                );
            }
            _ => {}
        }
    }
    commands
}

/// Replaces each template expression, such as `${{ matrix.flags }}`, with one word, because it is
/// not shell syntax.
fn without_expressions(script: &str) -> String {
    let mut pieces = script.split("${{");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |plain, piece| {
        plain + "$…" + piece.split_once("}}").map_or(piece, |(_, after)| after)
    })
}
