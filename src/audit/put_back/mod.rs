//! Mixing two trees: the source of one, with the tests and the setup files of the other.
//!
//! The recheck runs a gate on the final source, with the start's tests and setup files *put back*. The opposite mix,
//! the final tests on the start's source, shows whether the new tests need the work. The same code makes both, so it
//! speaks of the *kept* tree, whose source is checked out, and the *other* tree, which gives the tests.
//!
//! [`setup_files`] gives each changed file a role, and [`mix`] turns the roles into edits. Most files go back whole.
//! [`manifests`] keeps the dependencies in a build file, and [`inner_tests`] handles tests inside a source file.

mod build_lines;
mod build_text;
mod file_role;
mod gate_command;
mod inner_tests;
mod manifests;
mod mix;
mod moved_files;
mod named_files;
mod product_files;
mod setup_files;
#[cfg(test)]
mod setup_tests;
mod splice;
mod symbolic_links;
mod test_lists;
mod written_commands;

pub use self::gate_command::GateCommand;
pub use self::inner_tests::has_tests_of_new_source;
pub use self::manifests::changes_dependencies;
pub use self::mix::{PutBack, final_tests, is_test_or_setting};
