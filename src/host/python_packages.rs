//! Whether a Python has a package, found out without running any of the project's code.

use std::path::Path;
use std::process::{Command, Stdio};

/// Whether the Python that a command in `folder` calls as `interpreter` has `package`. This is `None` if that is
/// unknown.
pub fn is_installed(interpreter: &str, package: &str, folder: &Path) -> Option<bool> {
    match interpreter.rsplit_once("/bin/python") {
        // The standard library is not among an environment's packages.
        Some(_) if matches!(package, "unittest" | "doctest") => Some(true),
        Some((environment, _)) => environment_has(&folder.join(environment), package),
        None if interpreter.starts_with("python") && !interpreter.contains('/') => {
            interpreter_has(interpreter, package, folder)
        }
        None => None,
    }
}

/// Asks the `python` that a gate would get in `folder` whether it has `package`. This is `None` if it cannot say.
pub fn interpreter_has(python: &str, package: &str, folder: &Path) -> Option<bool> {
    let script = "import sys; sys.path = list(filter(None, sys.path)); import importlib.util as u; \
        print(bool(u.find_spec(sys.argv[1])))";
    let answer = Command::new(python)
        .args(["-c", script, package])
        .current_dir(folder)
        .stdin(Stdio::null())
        .output();
    answer
        .ok()
        .filter(|answer| answer.status.success())
        .map(|answer| answer.stdout.trim_ascii().ends_with(b"True"))
}

/// Whether a virtual environment has `package`, or `None` if its files do not tell. Its Python is not run, since that
/// may be the project's own code.
fn environment_has(environment: &Path, package: &str) -> Option<bool> {
    let settings = std::fs::read_to_string(environment.join("pyvenv.cfg")).ok()?;
    if settings
        .lines()
        .any(|line| line.starts_with("include-system-site-packages") && line.ends_with("true"))
    {
        return None;
    }
    let mut versions = std::fs::read_dir(environment.join("lib")).ok()?.flatten();
    Some(versions.any(|version| version.path().join("site-packages").join(package).exists()))
}
