//! What Go's tools need in a scratch checkout.

use std::path::PathBuf;

use crate::ecosystem::scratch::{
    MarkedFolder, ScratchHost, ScratchKnowledge, ScratchStep, ToolFolder,
};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    dependencies: &["*go/pkg/mod"],
    tool_output: &["coverage.out"],
    marked_folders: &[MarkedFolder {
        name: Some("vendor"),
        marker: "modules.txt",
        kind: ToolFolder::Dependencies,
    }],
    // The build cache is keyed by content, so it is safe to share. That saves building the standard
    // library again.
    fixed_variables: &["GOCACHE"],
    prepare,
    ..ScratchKnowledge::NONE
};

/// Turns off the cache of test results with `-count=1`, which go's other commands ignore. `go test`
/// replays a pass unless it sees an input change, and it does not see the files that a child
/// process reads.
fn prepare(surroundings: &dyn ScratchHost) -> Vec<ScratchStep> {
    let options = match saved_flags(surroundings) {
        Some(saved) if surroundings.variable("GOFLAGS").is_none() => format!("{saved} -count=1"),
        _ => "-count=1".to_owned(),
    };
    vec![ScratchStep::AddOptions("GOFLAGS", options)]
}

/// Returns the flags that `go env -w GOFLAGS=…` has saved. Setting the variable would hide them, so
/// they must be repeated in it.
fn saved_flags(surroundings: &dyn ScratchHost) -> Option<String> {
    let home = surroundings.variable("HOME").unwrap_or_default();
    let settings_folder: PathBuf = if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else {
        let chosen = surroundings.variable("XDG_CONFIG_HOME");
        chosen.unwrap_or(home.join(".config"))
    };
    let file = surroundings.variable("GOENV");
    let settings = surroundings.read(&file.unwrap_or(settings_folder.join("go/env")))?;
    let flags = settings
        .lines()
        .find_map(|line| line.strip_prefix("GOFLAGS="))?;
    Some(flags.to_owned())
}
