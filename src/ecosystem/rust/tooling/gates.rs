//! Finds the gates of a Cargo package or workspace.

use crate::ecosystem::tooling::gates::folder::{
    CommandRole, FoundCommand, ProjectFolder, toml_value,
};
use crate::model::error::Result;

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    if !folder.has("Cargo.toml") {
        return Ok(Vec::new());
    }
    let manifest = folder.read_toml("Cargo.toml")?;
    let has = |path| toml_value(&manifest, path).is_some();
    // If a workspace names its default members, its other members may not build everywhere.
    let scope = if has("workspace") && !has("workspace.default-members") {
        " --workspace"
    } else {
        ""
    };
    let test = folder.command(
        CommandRole::Test,
        "cargo",
        format!("cargo test{scope} --no-fail-fast"),
    );
    let missing_lock_file =
        Some("Cargo.lock").filter(|name| !folder.upwards().any(|above| above.has(name)));
    let mut found = vec![FoundCommand {
        leaves: Some("target/debug/a"),
        missing_lock_file,
        known_as: vec!["cargo cargo-nextest cross"],
        ..test
    }];
    if folder.has_one_of("clippy.toml .clippy.toml")
        || has("lints.clippy")
        || has("workspace.lints.clippy")
        || folder.is_checked_by("cargo clippy")
    {
        found.push(folder.command(
            CommandRole::Lint,
            "clippy",
            format!("cargo clippy{scope} -- -D warnings"),
        ));
    }
    Ok(found)
}
