//! Finds the gates of a Go module.

use crate::ecosystem::tooling::gates::folder::{CommandRole, FoundCommand, ProjectFolder};
use crate::model::error::Result;

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    // A module that only pins tools has no package, and `go test` fails there. Below the root, a
    // module must have tests to get a gate.
    let ending = if folder.path.is_empty() {
        ".go"
    } else {
        "_test.go"
    };
    if !folder.has("go.mod") {
        return Ok(Vec::new());
    }
    if !folder.files().any(|file| file.ends_with(ending)) {
        if folder.path.is_empty() {
            folder.warn(
                "go.mod",
                "its module has no .go file yet, so it gets no gate",
            );
        }
        return Ok(Vec::new());
    }
    // Without `-v`, go neither counts its tests nor names those that pass.
    let mut found = vec![FoundCommand {
        known_as: vec!["go gotestsum gotest ginkgo richgo"],
        ..folder.command(CommandRole::Test, "go", "go test -v ./...")
    }];
    let is_set_up = |files| folder.upwards().any(|above| above.has_one_of(files));
    if is_set_up(".golangci.yml .golangci.yaml .golangci.toml .golangci.json") {
        found.push(folder.command(CommandRole::Lint, "golangci-lint", "golangci-lint run"));
    } else if is_set_up("staticcheck.conf") {
        found.push(folder.command(CommandRole::Lint, "staticcheck", "staticcheck ./..."));
    } else if folder.is_checked_by("go vet") {
        found.push(folder.command(CommandRole::Lint, "vet", "go vet ./..."));
    }
    Ok(found)
}
