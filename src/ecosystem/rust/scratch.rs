//! What cargo needs in a scratch checkout. The main risk is a shared build folder, because two
//! checkouts that build in one folder run each other's binaries.

use std::path::{Path, PathBuf};

use crate::ecosystem::scratch::{
    MarkedFolder, ScratchHost, ScratchKnowledge, ScratchStep, ToolFolder,
};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    dependencies: &[".cargo/{registry,git}", ".rustup"],
    tool_output: &[
        "{Cargo.lock,*.rlib,CACHEDIR.TAG,.rustc_info.json}",
        "target/{doc,tmp,package,nextest,criterion,.*}",
    ],
    // The incremental cache is large, and serves only the crates that have to be rebuilt anyway.
    stale_output: &["{debug,release}/incremental"],
    marked_folders: &[MarkedFolder {
        name: None,
        marker: ".fingerprint",
        kind: ToolFolder::SelfUpdating,
    }],
    // cargo builds every dependency again if its home moves.
    fixed_variables: &["CARGO_HOME", "RUSTUP_HOME"],
    prepare,
    ..ScratchKnowledge::NONE
};

/// The settings that choose a build folder. Each is a key under `[build]`, with the environment
/// variables that override it, the strongest first.
const FOLDER_SETTINGS: [(&str, &[&str]); 2] = [
    (
        "target-dir",
        &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
    ),
    ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
];

fn prepare(surroundings: &dyn ScratchHost) -> Vec<ScratchStep> {
    if !surroundings.tracks("Cargo.toml") {
        return Vec::new();
    }
    let mut steps = vec![ScratchStep::KeepFolder("target")];
    for (key, variables) in FOLDER_SETTINGS {
        if let Some(original) = chosen_folder(surroundings, key, variables) {
            let variable = Some(variables[0]);
            steps.push(ScratchStep::CopyFolder { original, variable });
        }
    }
    steps.extend(separate_artifacts(surroundings));
    steps
}

/// Returns the build folder that the user has chosen with one of `variables`, or with `key` in one
/// of cargo's config files.
fn chosen_folder(surroundings: &dyn ScratchHost, key: &str, variables: &[&str]) -> Option<PathBuf> {
    let worktree = surroundings.worktree();
    let default_home = || Some(surroundings.variable("HOME")?.join(".cargo"));
    let home = surroundings.variable("CARGO_HOME").or_else(default_home);
    let expand = |value: &str| {
        let home = home.clone().unwrap_or_default();
        value
            .replace("{workspace-root}", &worktree.to_string_lossy())
            .replace("{cargo-cache-home}", &home.to_string_lossy())
    };
    if let Some(value) = variables
        .iter()
        .find_map(|name| surroundings.variable(name))
    {
        return Some(worktree.join(expand(&value.to_string_lossy())));
    }
    let config_folders = worktree.ancestors().map(|folder| folder.join(".cargo"));
    config_folders.chain(home.clone()).find_map(|folder| {
        let value = build_setting(surroundings, &folder, key)?;
        Some(folder.parent()?.join(expand(&value)))
    })
}

fn build_setting(
    surroundings: &dyn ScratchHost,
    config_folder: &Path,
    key: &str,
) -> Option<String> {
    let text = ["config", "config.toml"]
        .iter()
        .find_map(|name| surroundings.read(&config_folder.join(name)))?;
    let config: toml_edit::DocumentMut = text.parse().ok()?;
    Some(config.get("build")?.get(key)?.as_str()?.to_owned())
}

/// Protects a shared build folder that the gate names itself, in a script or with `--target-dir`.
/// If a rustc wrapper is set, even one that does nothing, cargo gives the workspace's artifacts
/// other file names. Those of the dependencies stay the same, and are reused.
fn separate_artifacts(surroundings: &dyn ScratchHost) -> Option<ScratchStep> {
    const VARIABLE: &str = "RUSTC_WORKSPACE_WRAPPER";
    const WRAPPER: &str = "/usr/bin/env";
    let can_be_set =
        surroundings.variable(VARIABLE).is_none() && surroundings.exists(Path::new(WRAPPER));
    can_be_set.then(|| ScratchStep::Set(VARIABLE, WRAPPER.into()))
}
