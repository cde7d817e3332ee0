//! What `init` asks of a project's folder.

use std::path::Path;
use std::process::{Command, Stdio};

use super::git::{Git, fields};
use super::paths;
use crate::model::audit::build_output::is_build_output;
use crate::model::error::Result;

/// Outside git nothing says where a project ends, and the folder may be a whole home.
const DEEPEST_WITHOUT_GIT: usize = 4;

/// The files that are not ignored, from `root`. Those whose names could not stand in a command are left out.
pub fn list(git: Option<&Git>, root: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    match git {
        Some(git) => {
            let listed = git.output(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
            files.extend(fields(&listed).filter_map(|path| String::from_utf8(path.to_vec()).ok()));
        }
        None => walk(root, "", &mut files),
    }
    files.retain(|path| !path.contains(char::is_control));
    Ok(files)
}

fn walk(root: &Path, prefix: &str, files: &mut Vec<String>) {
    let entries = std::fs::read_dir(root.join(prefix)).into_iter().flatten().flatten();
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
    let status = git.output(&["--literal-pathspecs", "status", "--porcelain", "--untracked-files=all", "--", path]);
    status.is_ok_and(|lines| !lines.is_empty())
}

/// Whether the `python` that a gate would get in `folder` has `package` installed; none if it cannot say. None of the
/// project's code is loaded.
pub fn python_has(python: &str, package: &str, folder: &Path) -> Option<bool> {
    let script = "import sys; sys.path = list(filter(None, sys.path)); import importlib.util as u; \
        print(bool(u.find_spec(sys.argv[1])))";
    let answer = Command::new(python).args(["-c", script, package]).current_dir(folder).stdin(Stdio::null()).output();
    answer.ok().filter(|answer| answer.status.success()).map(|answer| answer.stdout.trim_ascii().ends_with(b"True"))
}

/// Whether a virtual environment has `package`; none if it cannot say. Its python may be the project's, and is not run.
pub fn environment_has(environment: &Path, package: &str) -> Option<bool> {
    let settings = std::fs::read_to_string(environment.join("pyvenv.cfg")).ok()?;
    if settings.lines().any(|line| line.starts_with("include-system-site-packages") && line.ends_with("true")) {
        return None;
    }
    let mut versions = std::fs::read_dir(environment.join("lib")).ok()?.flatten();
    Some(versions.any(|version| version.path().join("site-packages").join(package).exists()))
}
