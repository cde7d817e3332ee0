//! What a file is for, as far as its path tells.

use super::general::{all_knowledge, is_listed};
use super::knowledge::{Manifest, SetupKnowledge};
use crate::model::paths::is_one_of;

fn is_among(path: &str, list: fn(&SetupKnowledge) -> &'static str) -> bool {
    all_knowledge().any(|knowledge| is_listed(path, list(knowledge)))
}

/// Whether a known build tool, test runner or checker reads the file.
pub fn is_setup_file(path: &str) -> bool {
    is_build_file(path) || is_runner_setting(path) || is_checker_setting(path)
}

/// Whether the file makes its folder a package.
pub fn is_package_file(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.package_files)
}

/// Whether it is a package, build, task or workspace file.
pub fn is_build_file(path: &str) -> bool {
    is_package_file(path) || is_among(path, |knowledge| knowledge.build_files)
}

pub fn is_runner_setting(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.runner_settings)
}

pub fn is_checker_setting(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.checker_settings)
}

/// Whether a new file at this path would be loaded in place of a tool.
pub fn may_shadow_a_tool(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.tool_shadows)
}

/// Whether it is a lock file, or lists dependencies and nothing else.
pub fn is_dependency_list(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.dependency_lists)
}

/// Whether it is source that can also be run as a script.
pub fn is_interpreted(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.interpreted_files)
}

/// Whether it is a script that is the product itself, such as `index.js`.
pub fn is_entry_point(path: &str) -> bool {
    is_among(path, |knowledge| knowledge.entry_points)
}

/// Whether a word of a build file asks for a library.
pub fn is_link_option(word: &str) -> bool {
    all_knowledge().any(|knowledge| is_one_of(word, knowledge.link_options))
}

/// How to read the file, if it declares dependencies among other things.
pub fn manifest(path: &str) -> Option<&'static Manifest> {
    all_knowledge()
        .flat_map(|knowledge| knowledge.manifests)
        .find(|manifest| is_listed(path, manifest.files))
}

fn is_a_manifest_of(knowledge: &SetupKnowledge, path: &str) -> bool {
    let mut manifests = knowledge.manifests.iter();
    manifests.any(|manifest| is_listed(path, manifest.files))
}

/// The expression that finds the commands which install the dependencies in this file. None if any test command may.
pub fn installers_of(path: &str) -> Option<&'static str> {
    let owner = all_knowledge().find(|knowledge| {
        is_a_manifest_of(knowledge, path) || is_listed(path, knowledge.dependency_lists)
    })?;
    Some(owner.installers).filter(|expression| !expression.is_empty())
}

/// The expressions that find a dependency on a folder in this manifest.
pub fn local_dependencies(path: &str) -> Vec<&'static str> {
    let expressions = all_knowledge()
        .filter(|knowledge| is_a_manifest_of(knowledge, path))
        .map(|knowledge| knowledge.local_dependency);
    expressions
        .filter(|expression| !expression.is_empty())
        .collect()
}

/// The expressions that find the plugins that a runner's settings declare.
pub fn plugin_declarations() -> impl Iterator<Item = &'static str> {
    let expressions = all_knowledge().map(|knowledge| knowledge.plugin_declaration);
    expressions.filter(|expression| !expression.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_with_a_slash_matches_the_end_of_a_path() {
        assert!(is_build_file(".cargo/config.toml"));
        assert!(is_build_file("crates/a/.cargo/config.toml"));
        assert!(!is_build_file("my.cargo/config.toml"));
        assert!(is_runner_setting("extras-1.0.dist-info/entry_points.txt"));
    }

    #[test]
    fn every_manifest_is_a_setup_file() {
        for manifest in all_knowledge().flat_map(|knowledge| knowledge.manifests) {
            for pattern in manifest.files.split_whitespace() {
                assert!(is_setup_file(&pattern.replace('*', "")), "{pattern}");
            }
        }
    }
}
