//! Telling which folders on the disk belong to a tool, such as a package manager or a build system.

use std::path::Path;

use super::paths::is_real_folder;
use crate::ecosystem::scratch::{ToolFolder, tool_folder};

/// Tells what kind of tool's folder `path` is. It gives `None` for anything else.
pub fn kind_of(path: &Path) -> Option<ToolFolder> {
    if !is_real_folder(path) {
        return None;
    }
    tool_folder(path, |marker| path.join(marker).symlink_metadata().is_ok())
}

/// The kind of the outermost tool's folder that holds `relative`, which is a path from `root`. git lists the contents
/// of such a folder one by one if an ignore file inside it is what ignores them.
pub fn kind_around(root: &Path, relative: &Path) -> Option<ToolFolder> {
    relative
        .ancestors()
        .skip(1)
        .filter(|folder| !folder.as_os_str().is_empty())
        .filter_map(|folder| kind_of(&root.join(folder)))
        .last()
}

/// Whether `folder` is a self-updating build, or holds one directly.
pub fn holds_a_self_updating_build(folder: &Path) -> bool {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    is_real_folder(folder)
        && entries
            .map(|entry| entry.path())
            .chain([folder.into()])
            .any(|candidate| kind_of(&candidate) == Some(ToolFolder::SelfUpdating))
}
