//! The copies of the user's ignored files.
//!
//! While the tracked files are checked out anew, the copies are moved to a folder beside the checkout, which is called
//! the *shelf*. They are brought up to date there, and then moved back.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use super::mirror::Mirror;
use crate::ecosystem::scratch::is_build_output;
use crate::host::git::{Git, GitFailure};
use crate::host::hidden_state::{for_each_repository, ignored_in};
use crate::host::paths::{self, has_real_folders, is_real_folder};
use crate::host::tool_folders;

pub struct IgnoredFiles {
    root: PathBuf,
    shelf: PathBuf,
    /// The ignored paths, from the root. On the shelf, each copy is named after its index in this list.
    paths: Vec<PathBuf>,
    /// The index of each path that has a copy, with the file or folder from which that was made.
    originals: Vec<(usize, PathBuf)>,
    are_in_the_checkout: bool,
}

/// Lists the ignored files and folders of the worktree and its submodules, as paths from its root.
pub fn list(git: &Git, worktree: &Path) -> Result<Vec<PathBuf>, GitFailure> {
    let mut listed = Vec::new();
    for_each_repository(git, worktree, &mut |git, folder, _| {
        let prefix = folder.strip_prefix(worktree).unwrap_or(folder);
        listed.extend(
            ignored_in(git, folder)?
                .iter()
                .map(|path| prefix.join(path)),
        );
        Ok(())
    })?;
    Ok(listed)
}

impl IgnoredFiles {
    pub fn new(root: &Path, shelf: &Path) -> Self {
        Self {
            root: root.into(),
            shelf: shelf.into(),
            paths: Vec::new(),
            originals: Vec::new(),
            are_in_the_checkout: false,
        }
    }

    pub fn shelf(&self) -> &Path {
        &self.shelf
    }

    fn shelved(&self, index: usize) -> PathBuf {
        self.shelf.join(index.to_string())
    }

    /// Moves the copies from the checkout to the shelf.
    pub fn take_out(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.are_in_the_checkout) {
            return fs::create_dir_all(&self.shelf);
        }
        files::remove(&self.shelf)?;
        fs::create_dir(&self.shelf)?;
        for (index, path) in self.paths.iter().enumerate() {
            // A gate may have put a link to the user's files where a folder was.
            if is_real_folder(&self.root) && has_real_folders(&self.root, path) {
                // A copy that cannot be moved is made again.
                let _ = fs::rename(self.root.join(path), self.shelved(index));
            }
        }
        Ok(())
    }

    /// Makes the shelf hold what the worktree has at the `listed` paths.
    pub fn refresh(
        &mut self,
        worktree: &Path,
        listed: &[PathBuf],
        mirror: &mut Mirror,
    ) -> io::Result<()> {
        let mut known: HashSet<PathBuf> = self.paths.iter().cloned().collect();
        let is_new = |path: &&PathBuf| known.insert(path.to_path_buf());
        self.paths.extend(listed.iter().filter(is_new).cloned());
        let listed: HashSet<&PathBuf> = listed.iter().collect();
        let mut kinds_by_folder = HashMap::new();
        let mut originals = Vec::new();
        for (index, path) in self.paths.iter().enumerate() {
            let within = *kinds_by_folder
                .entry(path.parent())
                .or_insert_with(|| tool_folders::kind_around(worktree, path));
            let mut folders = path
                .ancestors()
                .filter(|folder| !folder.as_os_str().is_empty());
            if !listed.contains(path)
                || folders.any(|folder| mirror.is_left_out(&worktree.join(folder), within))
            {
                files::remove(&self.shelved(index))?;
            } else if let Some(target) = link_target_to_copy(worktree, path) {
                mirror.relocation.add(&target, &self.root.join(path));
                originals.push((index, target, within));
            } else {
                originals.push((index, worktree.join(path), within));
            }
        }
        self.originals.clear();
        for (index, original, within) in originals {
            mirror.update_whole(&original, &self.shelved(index), within)?;
            self.originals.push((index, original));
        }
        Ok(())
    }

    /// The path of each original, with that of its copy on the shelf.
    pub fn on_the_shelf(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let originals = self.originals.iter();
        originals.map(|(index, original)| (original.clone(), self.shelved(*index)))
    }

    /// Moves the copies from the shelf into the checkout, wherever it has no tracked file.
    pub fn put_in(&mut self) -> io::Result<()> {
        self.are_in_the_checkout = true;
        for (index, path) in self.paths.iter().enumerate() {
            let (shelved, destination) = (self.shelved(index), self.root.join(path));
            let is_in_the_way = |folder: &Path| {
                self.root
                    .join(folder)
                    .symlink_metadata()
                    .is_ok_and(|f| !f.is_dir())
            };
            if shelved.symlink_metadata().is_ok() && !path.ancestors().any(is_in_the_way) {
                fs::create_dir_all(destination.parent().unwrap_or(&self.root))?;
                merge(&shelved, &destination).map_err(files::naming(&destination))?;
            }
        }
        Ok(())
    }
}

/// If an ignored link leads out of the worktree to something that gates are likely to write to, returns that target, so
/// that it is copied. A link to any other folder, such as a data set, stays a link.
fn link_target_to_copy(worktree: &Path, path: &Path) -> Option<PathBuf> {
    let link = worktree.join(path);
    if !link.is_symlink() {
        return None;
    }
    let target = paths::resolve(&link);
    let is_written = target.is_file()
        || is_build_output(&path.file_name()?.to_string_lossy())
        || tool_folders::kind_of(&target).is_some()
        || tool_folders::holds_a_self_updating_build(&target);
    let is_apart = !target.starts_with(worktree) && !worktree.starts_with(&target);
    // A link to a program stays a link, since an interpreter finds its library from where it really is.
    let is_program =
        target.is_file() && rustix::fs::access(&target, rustix::fs::Access::EXEC_OK).is_ok();
    (is_written && is_apart && !is_program).then_some(target)
}

/// Moves `from` to `to`. Whatever is at or under `to` already stays as it is.
fn merge(from: &Path, to: &Path) -> io::Result<()> {
    if to.symlink_metadata().is_err() {
        return fs::rename(from, to);
    }
    if is_real_folder(from) && is_real_folder(to) {
        for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
            merge(&entry.path(), &to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
