//! The files of a commit as a list. Entries can be taken from another list, and the mixture committed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::Git;
use super::git_tree::TreeEntry;
use super::index::IndexCopy;
use super::snapshot;
use crate::model::commit::CommitId;
use crate::model::error::Result;

/// The mode and the object of each path.
#[derive(Clone, Default, PartialEq)]
pub struct FileList(BTreeMap<PathBuf, (String, String)>);

impl FileList {
    pub fn of(git: &Git, commit: &str) -> Result<Self> {
        let entries = TreeEntry::list(&git.fetching(), commit)?.into_iter();
        Ok(Self(
            entries.map(|it| (it.path, (it.mode, it.id))).collect(),
        ))
    }

    /// Whether both have the same file at `path`, or both have none.
    pub fn agrees_with(&self, other: &Self, path: &Path) -> bool {
        self.0.get(path) == other.0.get(path)
    }

    pub fn differences_from(&self, other: &Self) -> BTreeSet<PathBuf> {
        let paths = self.0.keys().chain(other.0.keys());
        paths
            .filter(|path| !self.agrees_with(other, path))
            .cloned()
            .collect()
    }

    /// Makes `path` what it is in `other`, which may mean removing it.
    pub fn take_from(&mut self, other: &Self, path: &Path) {
        match other.0.get(path) {
            Some(file) => self.0.insert(path.to_owned(), file.clone()),
            None => self.0.remove(path),
        };
    }

    /// Makes a snapshot of these files on top of `parent`, and gives it with its tree.
    pub fn commit(&self, git: &Git, parent: Option<&str>) -> Result<(CommitId, String)> {
        let mut entries = Vec::new();
        for (path, (mode, id)) in &self.0 {
            entries.extend(format!("{mode} {id}\t").bytes());
            entries.extend(path.as_os_str().as_bytes());
            entries.push(0);
        }
        let index = IndexCopy::empty(git)?;
        let filling = index.git.command(&["update-index", "-z", "--index-info"]);
        Git::feed(filling, &entries)?;
        let tree = index.git.write_tree()?;
        let commit = snapshot::of_tree(git, &tree, parent)?;
        Ok((CommitId::new(commit), tree))
    }
}
