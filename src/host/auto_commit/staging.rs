//! What `git update-index` must be told for the index to hold the work and none of loopdb's own files.
//!
//! `git add` and `git reset` match every file against every path that they are given, which takes quadratic time.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::work::WorkState;
use crate::host::git::{Git, GitFailure, fields};
use crate::host::git_status::is_embedded_repository;
use crate::host::index::path_list;
use crate::host::paths::{self, OwnFiles};

/// Which changes a commit takes.
#[derive(Clone, Copy, PartialEq)]
pub enum CommitScope {
    AllChanges,
    /// Only edits to tracked files are taken. This is used after gates and hooks, since the new files that they make
    /// are build output.
    TrackedFiles,
}

/// The arguments and the input of one call of `git update-index -z`.
pub type IndexUpdate = (&'static [&'static str], Vec<u8>);

/// Works out the updates that stage the work. An embedded repository is left out, because the commit would point to
/// work that no clone can get.
pub fn updates_for(work: &WorkState, root: &Path, scope: CommitScope) -> [IndexUpdate; 2] {
    let wanted = work.changes.iter().filter(|entry| {
        entry.unstaged
            && !is_embedded_repository(&entry.path)
            && (entry.tracked || scope == CommitScope::AllChanges)
    });
    let (present, gone): (Vec<_>, Vec<_>) = wanted
        .map(|entry| &entry.path)
        .partition(|path| is_there(root, path));
    [
        (&["--force-remove", "--stdin"], path_list("", gone)),
        (&["--add", "--replace", "--stdin"], path_list("", present)),
    ]
}

/// Whether it is a file, a link or a submodule.
fn is_there(root: &Path, path: &Path) -> bool {
    let found = root.join(path);
    let is_entry = found
        .symlink_metadata()
        .is_ok_and(|file| !file.is_dir() || found.join(".git").exists());
    is_entry && paths::has_real_folders(root, path)
}

/// How the index differs from HEAD.
pub struct StagedChanges {
    /// The staged paths, apart from loopdb's own files.
    pub work: BTreeSet<PathBuf>,
    /// The update that puts loopdb's own files back as HEAD has them.
    pub unstaging: IndexUpdate,
}

impl StagedChanges {
    pub fn of(git: &Git, root: &Path, own_files: &OwnFiles) -> Result<Self, GitFailure> {
        let diff = [
            "diff",
            "--cached",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-relative",
        ];
        let listing = git.output(&[&diff[..], &["--ignore-submodules=none"]].concat())?;
        let (is_own, mut listed) = (own_files.matcher(root), fields(&listing));
        let (mut work, mut entries) = (BTreeSet::new(), Vec::new());
        // Each change is `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, followed by its path.
        while let Some((about, name)) = listed.next().zip(listed.next()) {
            let about: Vec<&[u8]> = about[1..].split(|&byte| byte == b' ').collect();
            let path = Path::new(OsStr::from_bytes(name));
            match about[..] {
                [old_mode, _, old_id, ..] if is_own(path) => {
                    entries.extend([old_mode, b" ", old_id, b"\t", name, b"\0"].concat());
                }
                _ => _ = work.insert(path.to_owned()),
            }
        }
        Ok(Self {
            work,
            unstaging: (&["--index-info"], entries),
        })
    }
}
