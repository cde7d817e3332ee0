//! The ways in which a changed file may bear on a gate, and those that its name alone shows.

use crate::audit::change::Change;
use crate::ecosystem::setup;

/// What a changed file is to a gate. The roles are in order, from the likeliest to have turned the gate green to the
/// least likely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileRole {
    /// A test, or a helper or the data of one.
    Test,
    RunnerSettings,
    /// A script that checks the project.
    Check,
    /// A package, build, task or workspace file.
    Build,
    CheckerSettings,
    /// A dotfile or a config file that no known tool owns.
    Config,
    /// A script or a data file that may as well be the product's own.
    Doubtful,
}

pub fn role_by_name(path: &str, change: &Change) -> Option<FileRole> {
    if setup::is_runner_setting(path) || setup::may_shadow_a_tool(path) && !change.start.has(path) {
        Some(FileRole::RunnerSettings)
    } else if setup::is_build_file(path) {
        Some(FileRole::Build)
    } else {
        setup::is_checker_setting(path).then_some(FileRole::CheckerSettings)
    }
}
