//! Keeping the hooks that are set in git's config away from loopdb's own work.
//!
//! Since git 2.54, `hook.NAME.event` and `hook.NAME.command` define a hook, which `core.hooksPath` does not turn off.
//! In 2.54 itself such a hook can be turned off only by its name, so the names have to be asked for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::git_version::{self, GitRelease};

const FIRST_WITH_CONFIGURED_HOOKS: GitRelease = (2, 54);

/// The commands that write an index or a ref, and so may run a hook. Reading runs none.
pub const WRITING_COMMANDS: [&str; 16] = [
    "add",
    "apply",
    "checkout",
    "checkout-index",
    "fast-import",
    "fetch",
    "gc",
    "init",
    "pack-refs",
    "push",
    "read-tree",
    "reset",
    "rm",
    "update-index",
    "update-ref",
    "write-tree",
];

/// Lists the keys, such as `hook.lint.enabled`, that turn every configured hook off when they are false. `git` is a
/// call with no arguments yet, in the repository whose config counts.
pub fn switches(mut git: Command) -> Vec<OsString> {
    if git_version::is_older_than(FIRST_WITH_CONFIGURED_HOOKS) {
        return Vec::new();
    }
    git.args(["config", "-z", "--name-only", "--get-regexp"]);
    // If the config cannot be read, the call that follows fails too.
    let Ok(listed) = git.arg(r"^hook\..*\.event$").output() else {
        return Vec::new();
    };
    let keys = listed.stdout.split(|&byte| byte == 0);
    let mut switches: Vec<OsString> = keys
        .filter_map(|key| key.strip_suffix(b"event"))
        .map(|hook| OsStr::from_bytes(&[hook, b"enabled"].concat()).to_owned())
        .collect();
    switches.dedup();
    switches
}

/// Sets each of `switches` to false for a call of git that has no subcommand yet.
pub fn turn_off(git: &mut Command, switches: &[OsString]) {
    const VARIABLE: &str = "LOOPDB_HOOKS_ENABLED";
    for switch in switches {
        // `-c` would take a name with an equals sign apart.
        let mut option = OsString::from("--config-env=");
        option.extend([switch, OsStr::new("="), OsStr::new(VARIABLE)]);
        git.arg(option).env(VARIABLE, "false");
    }
}
