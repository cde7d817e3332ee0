//! Output that was built in the worktree from a file that the checkout has put back.
//!
//! Suppose that the work bends `sum.test.ts`, and compiles it by hand to `dist/sum.test.js`, which the gate runs. The
//! recheck puts the first back, but unless the gate builds, it still runs the bent copy of the second.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::audit::change::Edit;
use crate::host::index::IndexEntry;
use crate::host::paths::has_real_folders;

/// Copies of ignored files that are named as if they were compiled from the edited ones. Paths are from the root.
#[derive(Default)]
pub struct PrebuiltOutput {
    files: Vec<PathBuf>,
    /// No copy is dated later than this. A file with a later date must have been built in the checkout.
    copied_by: Option<SystemTime>,
}

impl PrebuiltOutput {
    /// Finds the `copies` that have the stem of an edited file and another ending. If a tracked file that was not edited
    /// has that stem too, they are taken for the output of that file, and are passed over.
    pub fn among<'a>(
        copies: impl Iterator<Item = &'a Path>,
        copied_by: Option<SystemTime>,
        edits: &[Edit],
        tracked: &[IndexEntry],
    ) -> Self {
        if edits.is_empty() {
            return Self::default();
        }
        let edited: HashSet<&Path> = edits.iter().map(|edit| Path::new(edit.path())).collect();
        let mut endings: HashMap<Option<&OsStr>, Option<&OsStr>> = edited
            .iter()
            .map(|path| (path.file_stem(), path.extension()))
            .collect();
        for entry in tracked {
            if !edited.contains(entry.path.as_path()) {
                endings.remove(&entry.path.file_stem());
            }
        }
        let is_compiled = |copy: &&Path| {
            let ending = endings.get(&copy.file_stem());
            ending.is_some_and(|ending| *ending != copy.extension())
        };
        Self {
            files: copies.filter(is_compiled).map(Path::to_owned).collect(),
            copied_by,
        }
    }

    /// Removes the files that no gate has built again in the checkout at `root`, and returns their paths.
    pub fn remove_from(&self, root: &Path) -> Vec<String> {
        let is_still_the_copy = |path: &&PathBuf| {
            let written = root.join(path).symlink_metadata();
            let written = written.and_then(|file| file.modified());
            has_real_folders(root, path) && written.is_ok_and(|time| Some(time) <= self.copied_by)
        };
        let stale = self.files.iter().filter(is_still_the_copy);
        stale
            .filter(|path| std::fs::remove_file(root.join(path)).is_ok())
            .map(|path| path.to_string_lossy().into_owned())
            .collect()
    }
}
