//! Setup files are those that decide what a project's builds, test runners and linters do.
//!
//! [`SetupKnowledge`] is what an ecosystem says of its own. The functions here answer for all ecosystems at once,
//! together with what belongs to no language, such as make and shell scripts.

mod failures;
mod files;
pub mod general;
mod knowledge;
mod programs;

pub use self::failures::failure_signs;
pub use self::files::{
    installers_of, is_build_file, is_checker_setting, is_dependency_list, is_entry_point,
    is_interpreted, is_link_option, is_package_file, is_runner_setting, is_setup_file,
    local_dependencies, manifest, may_shadow_a_tool, plugin_declarations,
};
pub use self::knowledge::{Manifest, ManifestFormat, ManifestKeys, SetupKnowledge};
pub use self::programs::{Purpose, is_known_tool, purpose, settings_named_by, task_of, unwrapped};
