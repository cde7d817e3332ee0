//! Which changed files may decide what a gate runs, and in what way.
//!
//! A file counts whether or not the gate can be traced to it. The recheck then shows whether the change mattered.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::file_role::{FileRole, role_by_name};
use super::gate_command::GateCommand;
use super::named_files::{NamedFiles, path_words};
use super::product_files::{self, is_in_a_script_folder};
use super::symbolic_links::{
    is_linked_from_a_test_folder, link_targets, targets_of_links_in_test_folders,
};
use super::test_lists::{edits_a_list_of, names_of_tests};
use super::written_commands::{WrittenCommands, is_named_as_a_check, starts_a_known_tool};
use crate::audit::change::{Change, Tree};
use crate::audit::code::paths::{file_name, folder_of, is_one_of, stem};

use crate::audit::code::roles::Roles;
use crate::ecosystem::setup;
use crate::ecosystem::setup::general::{
    CONFIG_FILES, CONFIG_OR_DATA_FILES, GENERATED_FILES, INERT_FILES, PRODUCT_FOLDERS,
    SHELL_CONFIG_FILES, SHELL_SCRIPTS, is_listed,
};
use crate::ecosystem::source::patterns::pattern;

/// The role of each changed file that is a test or a setup file. All others are the product, prose or dependencies.
pub fn roles_in<'a>(
    change: &Change<'a>,
    roles: &Roles,
    gate: &GateCommand,
) -> BTreeMap<&'a str, FileRole> {
    let mut found = BTreeMap::new();
    let mut others = Vec::new();
    for path in change.paths.iter().map(String::as_str) {
        if roles.is_test(path) {
            found.insert(path, FileRole::Test);
        } else if let Some(role) = role_by_name(path, change) {
            found.insert(path, role);
        } else if !setup::is_dependency_list(path) {
            others.push(path);
        }
    }
    if !others.is_empty() {
        found.extend(roles_by_use(&others, change, roles, gate));
    }
    found
}

/// The roles of files that no known tool owns, by where they are and by what names them.
fn roles_by_use<'a>(
    others: &[&'a str],
    change: &Change<'a>,
    roles: &Roles,
    gate: &GateCommand,
) -> BTreeMap<&'a str, FileRole> {
    let written = WrittenCommands::read(gate, change.start);

    let linked = link_targets(change, gate);
    let linked_data = targets_of_links_in_test_folders(change.start);
    let package_folders = LazyCell::new(|| package_folders(change));
    let plugins = LazyCell::new(|| declared_plugins(change.start));
    let test_names = LazyCell::new(|| names_of_tests(change.start));

    let mut certain = BTreeMap::new();
    // These keep their roles unless they turn out to be the product's.
    let (mut scripts, mut configs) = (BTreeMap::new(), BTreeMap::new());
    for &path in others {
        let is_expected_output = written.expected_outputs.contains(path)
            && !roles.is_source(path)
            && !is_one_of(path, GENERATED_FILES);
        let is_a_list_of_tests = || {
            written.mentioned.has(path)
                && !roles.is_source(path)
                && edits_a_list_of(&test_names, path, change)
        };
        // A file such as `.env` is shell code too, but it holds settings and is not a script.
        let is_a_script = || {
            let has_any_name = !roles.is_source(path) && !is_listed(path, CONFIG_FILES);
            let is_shell_code =
                is_a_shell_script(path, change) || has_any_name && written.shell_scripts.has(path);
            is_shell_code
                && !file_name(path).starts_with('.')
                && !is_listed(path, SHELL_CONFIG_FILES)
        };
        if let Some(&role) = linked.get(path) {
            certain.insert(path, role);
        } else if written.includes(path) && !roles.is_source(path) {
            certain.insert(path, FileRole::Build);
        } else if is_expected_output {
            certain.insert(path, FileRole::Test);
        } else if written.settings.has(path) {
            // A runner may also be told to load the product's own code, so code gets this role only if it is not that.
            let files = if setup::is_interpreted(path) {
                &mut scripts
            } else {
                &mut certain
            };
            files.insert(path, FileRole::RunnerSettings);
        } else if setup::is_interpreted(path) && plugins.has(path) {
            // A project may load its own product as a plugin.
            let is_only_for_tests = stem(path).to_ascii_lowercase().contains("setup");
            scripts.insert(
                path,
                if is_only_for_tests {
                    FileRole::RunnerSettings
                } else {
                    FileRole::Doubtful
                },
            );
        } else if is_a_list_of_tests()
            || !roles.is_source(path) && is_linked_from_a_test_folder(path, &linked_data)
        {
            configs.insert(path, FileRole::Config);
        } else if gate.only_reads(path) {
            continue;
        } else if is_a_script() {
            let text = change.start.text(path).unwrap_or_default();
            if gate.is_only_a_call_of(path) || starts_a_known_tool(&text) {
                certain.insert(path, FileRole::Check);
            } else {
                scripts.insert(path, role_of_a_script(path));
            }
        } else if let Some(role) =
            role_of_a_config(path, || package_folders.contains(folder_of(path)))
        {
            configs.insert(path, role);
        } else if is_source_that_is_run(path, gate, &written) {
            scripts.insert(path, role_of_a_script(path));
        }
    }
    let paths_of = |files: &BTreeMap<&'a str, FileRole>| files.keys().copied().collect::<Vec<_>>();
    let product = product_files::among(&paths_of(&scripts), &paths_of(&configs), change, gate);
    let uncertain = scripts.into_iter().chain(configs);
    certain.extend(uncertain.filter(|(path, _)| !product.contains(path)));
    certain
}

fn role_of_a_script(path: &str) -> FileRole {
    if is_named_as_a_check(path) {
        FileRole::Check
    } else {
        FileRole::Doubtful
    }
}

fn role_of_a_config(path: &str, is_in_a_package_folder: impl Fn() -> bool) -> Option<FileRole> {
    if is_listed(path, INERT_FILES) {
        return None;
    }
    let is_a_dotfile = path.split('/').any(|name| name.starts_with('.'));
    let is_a_config = is_listed(path, CONFIG_FILES) && is_in_a_package_folder();
    if is_a_dotfile || is_a_config || is_listed(path, SHELL_CONFIG_FILES) {
        return Some(FileRole::Config);
    }
    (is_listed(path, CONFIG_OR_DATA_FILES) && is_in_a_package_folder())
        .then_some(FileRole::Doubtful)
}

/// Whether the file is a script, by its extension or, if it has none, by its first line.
fn is_a_shell_script(path: &str, change: &Change) -> bool {
    let has_a_shebang = |tree: &&dyn Tree| {
        tree.read(path)
            .is_some_and(|bytes| bytes.starts_with(b"#!"))
    };
    is_listed(path, SHELL_SCRIPTS)
        || !file_name(path).contains('.') && [change.start, change.end].iter().any(has_a_shebang)
}

/// Whether a source file may be run as a script that does the checking.
fn is_source_that_is_run(path: &str, gate: &GateCommand, written: &WrittenCommands) -> bool {
    if gate.is_only_a_call_of(path) || setup::is_interpreted(path) && gate.may_run(path) {
        return true;
    }
    let mut folders = folder_of(path).split('/');
    if !setup::is_interpreted(path) || folders.any(|folder| is_one_of(folder, PRODUCT_FOLDERS)) {
        return false;
    }
    // Tasks also build and start the product, so a file that they run is not always a check. If loopdb reads the gate's
    // test results, those would show a dropped test anyway.
    let could_hide_something = !gate.has_test_results || is_named_as_a_check(path);
    is_in_a_script_folder(path)
        || could_hide_something && !setup::is_entry_point(path) && written.runnable.has(path)
}

/// The root, and each folder that holds a package in either tree.
fn package_folders<'a>(change: &Change<'a>) -> BTreeSet<&'a str> {
    let all = change.start.paths().iter().chain(change.paths);
    let package_files = all.filter(|path| setup::is_package_file(path));
    package_files
        .map(|path| folder_of(path))
        .chain([""])
        .collect()
}

/// The files that a runner's settings tell it to load before the tests.
fn declared_plugins(tree: &dyn Tree) -> NamedFiles {
    static DECLARATIONS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| setup::plugin_declarations().map(pattern).collect());
    let may_declare_one = |path: &&String| {
        setup::is_runner_setting(path)
            || setup::manifest(path).is_some()
            || setup::is_interpreted(path) && setup::is_build_file(path)
    };
    let mut plugins = NamedFiles::default();
    for text in tree
        .paths()
        .iter()
        .filter(may_declare_one)
        .filter_map(|path| tree.text(path))
    {
        for declaration in DECLARATIONS.iter().flat_map(|regex| regex.find_iter(&text)) {
            // The first word is the name of the setting.
            for word in path_words(declaration.as_str()).skip(1) {
                plugins.add_plugin(word);
            }
        }
    }
    plugins
}
