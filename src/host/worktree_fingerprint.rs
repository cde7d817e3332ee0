//! A fingerprint of the worktree, which tells after one scan that nothing has been touched.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::survey::WorktreeSurvey;
use crate::model::hash::{Hasher, compact_json};

/// Hashes HEAD, the branch, and the size and times of each file that differs from HEAD, apart from `untracked_to_skip`.
///
/// It gives `None` if that could miss a change, because the times of a folder say nothing of the repository in it.
pub fn of(
    root: &Path,
    survey: &WorktreeSurvey,
    untracked_to_skip: &BTreeSet<PathBuf>,
) -> Option<String> {
    let mut hasher = Hasher::default();
    hasher.update(compact_json(&(&survey.head, &survey.branch)).as_bytes());
    let untracked = survey
        .untracked
        .iter()
        .filter(|path| !untracked_to_skip.contains(*path));
    for path in survey.modified.iter().chain(untracked) {
        let file = root.join(path).symlink_metadata().ok();
        if file.as_ref().is_some_and(|file| file.is_dir()) {
            return None;
        }
        let stamp = file.map(|it| {
            (
                it.ino(),
                it.mode(),
                it.size(),
                it.mtime(),
                it.ctime(),
                it.ctime_nsec(),
            )
        });
        hasher.update(path.as_os_str().as_bytes());
        hasher.update(format!("\0{stamp:?}").as_bytes());
    }
    Some(hasher.finish().fingerprint())
}
