//! Files that are tests or setup files only because a symbolic link leads to them.
//!
//! Editing a link's target edits what the gate reads, although the target's own path may look harmless.

use std::collections::{BTreeMap, BTreeSet};

use super::file_role::{FileRole, role_by_name};
use super::gate_command::GateCommand;
use super::written_commands::is_named_as_a_check;
use crate::audit::change::{Change, Tree};
use crate::audit::code::paths::{self, folder_of, joined};
use crate::ecosystem::setup::general::{SHELL_SCRIPTS, is_listed};

/// Links can form a circle. No system follows more in a row than this.
const MAX_LINKS: usize = 40;

/// The role of each file that a test, a setup file or a gate's script is a link to. An edit through the link changes
/// that file, so it gets the link's role.
pub fn link_targets(change: &Change, gate: &GateCommand) -> BTreeMap<String, FileRole> {
    let tree = change.start;
    let mut targets = BTreeMap::new();
    for link in tree
        .paths()
        .iter()
        .filter(|path| tree.link_target(path).is_some())
    {
        let is_a_check = gate.is_only_a_call_of(link)
            || is_listed(link, SHELL_SCRIPTS) && is_named_as_a_check(link) && !paths::is_test(link);
        let role = if paths::is_named_as_a_test(link) {
            Some(FileRole::Test)
        } else if is_a_check {
            Some(FileRole::Check)
        } else {
            role_by_name(link, change)
        };
        // A link to a folder can lead the gate to other files altogether.
        if gate.text.contains(&format!("{link}/")) {
            targets.insert(link.clone(), FileRole::Check);
        }
        let Some(role) = role else { continue };
        let mut path = link.clone();
        for _ in 0..MAX_LINKS {
            let Some(target) = tree.link_target(&path) else {
                break;
            };
            path = joined(folder_of(&path), &target);
            targets.insert(path.clone(), role);
        }
    }
    targets
}

/// The files and folders to which links in test folders lead.
pub fn targets_of_links_in_test_folders(tree: &dyn Tree) -> BTreeSet<String> {
    let target_of = |link: &String| {
        let target = tree.link_target(link).filter(|_| paths::is_test(link))?;
        Some(joined(folder_of(link), &target))
    };
    tree.paths().iter().filter_map(target_of).collect()
}

pub fn is_linked_from_a_test_folder(path: &str, targets: &BTreeSet<String>) -> bool {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.chain([path]).any(|part| targets.contains(part))
}
