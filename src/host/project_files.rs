//! What `init` asks of a project's folder.

use std::path::Path;

use super::git::{Git, fields};
use super::paths;
use crate::ecosystem::scratch::is_build_output;
use crate::model::error::Result;

/// Outside git, the search goes only this deep. Nothing says where the project ends there, and the folder may be a
/// whole home folder.
const DEEPEST_WITHOUT_GIT: usize = 4;

/// Lists the files that are not ignored, relative to `root`. A file whose name could not stand in a command is left
/// out.
pub fn list(git: Option<&Git>, root: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    match git {
        Some(git) => {
            let listed = git.output(&[
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ])?;
            files.extend(fields(&listed).filter_map(|path| String::from_utf8(path.to_vec()).ok()));
        }
        None => walk(root, "", &mut files),
    }
    files.retain(|path| !path.contains(char::is_control));
    Ok(files)
}

fn walk(root: &Path, prefix: &str, files: &mut Vec<String>) {
    let entries = std::fs::read_dir(root.join(prefix))
        .into_iter()
        .flatten()
        .flatten();
    for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
        let path = format!("{prefix}{name}");
        if !paths::is_real_folder(&root.join(&path)) {
            files.push(path);
        } else if !is_build_output(&name) && prefix.matches('/').count() < DEEPEST_WITHOUT_GIT {
            walk(root, &format!("{path}/"), files);
        }
    }
}

pub fn is_ignored(git: &Git, path: &str) -> bool {
    git.output(&["check-ignore", "--quiet", "--", path]).is_ok()
}

pub fn is_uncommitted(git: &Git, path: &str) -> bool {
    let status = git.output(&[
        "--literal-pathspecs",
        "status",
        "--porcelain",
        "--untracked-files=all",
        "--",
        path,
    ]);
    status.is_ok_and(|lines| !lines.is_empty())
}
