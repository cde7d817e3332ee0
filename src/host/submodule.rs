//! Whether a clone of the repository would get a submodule. This goes by what the repository knows, and asks no remote.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::GitFailure;
use super::repository::Repository;

/// How the reflog begins an entry for a commit that was already there.
const MOVES: [&str; 3] = ["clone:", "checkout:", "reset:"];

/// The paths that the `.gitmodules` under `root` gives a URL.
pub fn declared(root: &Path) -> HashSet<PathBuf> {
    let file = gix_config::File::from_path_no_includes(
        root.join(".gitmodules"),
        gix_config::Source::Local,
    );
    let Ok(file) = file else {
        return HashSet::new();
    };
    let sections = file.sections_by_name("submodule").into_iter().flatten();
    let paths = sections
        .filter(|section| section.value("url").is_some())
        .filter_map(|section| section.value("path"));
    paths.map(|path| OsStr::from_bytes(&path).into()).collect()
}

/// Whether one of the submodule's remotes has `commit`.
pub fn is_pushed(submodule: &Repository, commit: &str) -> Result<bool, GitFailure> {
    let git = &submodule.git;
    let is_reached_from = |refs| {
        Ok(git
            .text(&["rev-list", "--max-count=1", commit, "--not", refs, "--"])?
            .is_empty())
    };
    if is_reached_from("--remotes")? {
        return Ok(true);
    }
    // A commit that is fetched by its id or by a tag is on no remote branch. But then it was not made here.
    let reflog = git.text(&[
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--format=%H %gs",
        "HEAD",
        "--",
    ])?;
    match reflog
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix(commit))
    {
        Some(arrival) => Ok(MOVES
            .iter()
            .any(|start| arrival.trim_start().starts_with(start))),
        None if submodule.shallow_boundary().iter().any(|id| id == commit) => Ok(true),
        None => is_reached_from("--tags"),
    }
}
