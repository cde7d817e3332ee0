//! Which git is installed. It is asked at most once in a process.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::model::error::{Error, Result};

/// A major and a minor number.
pub type GitRelease = (u32, u32);

const OLDEST_SUPPORTED: GitRelease = (2, 34);

/// The version as git prints it, such as `2.39.5`. It is `None` if git cannot be run.
static INSTALLED: LazyLock<Option<String>> = LazyLock::new(|| {
    let mut command = Command::new("git");
    let output = command.arg("version").stdin(Stdio::null()).output().ok()?;
    let answer = String::from_utf8_lossy(&output.stdout);
    let version = answer.strip_prefix("git version ")?.split_whitespace();
    version.map(str::to_owned).next()
});

fn release_of(version: &str) -> Option<GitRelease> {
    let mut numbers = version.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Whether the installed git is older than `release`. This is false if git does not tell its version.
pub fn is_older_than(release: GitRelease) -> bool {
    let installed = INSTALLED.as_deref().and_then(release_of);
    installed.is_some_and(|installed| installed < release)
}

/// Refuses a git that is too old. One that is missing passes, since the call that needs it says so better.
pub fn require_supported() -> Result<()> {
    if !is_older_than(OLDEST_SUPPORTED) {
        return Ok(());
    }
    let (major, minor) = OLDEST_SUPPORTED;
    let installed = INSTALLED.as_deref().unwrap_or_default();
    Err(Error::input(format!(
        "git {installed} is too old: loopdb needs git {major}.{minor} or later"
    ))
    .hint("install a newer git, and put it first in PATH"))
}
