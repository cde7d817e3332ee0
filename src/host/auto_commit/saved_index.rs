//! Putting the index back after a commit that was not made.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::host::git::{Git, GitFailure};
use crate::host::index::cannot_copy;

/// A copy of git's index from before the work was staged.
pub struct SavedIndex {
    path: PathBuf,
    /// The index file's content and metadata. This is `None` in a repository to which nothing has been added.
    file: Option<(Vec<u8>, Metadata)>,
    head: Option<String>,
}

impl SavedIndex {
    pub fn of(git: &Git) -> Result<Self, GitFailure> {
        let path = git.path(&["--git-path", "index"])?;
        let file = match fs::metadata(&path).and_then(|metadata| Ok((fs::read(&path)?, metadata))) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.map_err(cannot_copy)?),
        };
        Ok(Self {
            path,
            file,
            head: git.resolve_commit("HEAD")?,
        })
    }

    pub fn restore(&self, git: &Git) -> Result<(), GitFailure> {
        // On top of a commit that was made after all, the old index would stage its reversal.
        if git.resolve_commit("HEAD")? != self.head {
            return git
                .output(&["read-tree", "--reset", "--no-recurse-submodules", "HEAD"])
                .map(drop);
        }
        if fs::read(&self.path).ok().as_ref() == self.file.as_ref().map(|(content, _)| content) {
            return Ok(());
        }
        self.write_under_gits_lock().map_err(cannot_copy)
    }

    fn write_under_gits_lock(&self) -> io::Result<()> {
        let Some((content, metadata)) = &self.file else {
            return fs::remove_file(&self.path);
        };
        let mut lock_path = self.path.clone().into_os_string();
        lock_path.push(".lock");
        let mut lock = File::create_new(&lock_path)?;
        lock.write_all(content)
            .and_then(|()| lock.set_permissions(metadata.permissions()))
            // git tells by the index's time which files it has to read again.
            .and_then(|()| lock.set_modified(metadata.modified()?))
            .and_then(|()| fs::rename(&lock_path, &self.path))
            .inspect_err(|_| _ = fs::remove_file(&lock_path))
    }
}
