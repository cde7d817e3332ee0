//! The files that git does not ignore, and that loopdb keeps out of its snapshots and commits all the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::keeping::WorkKeeping;
use crate::host::git::LARGEST_SOURCE_FILE;
use crate::input::redact::Redactor;
use crate::model::secret_files;
use crate::model::text::some_of;

/// A snapshot takes no more than this of untracked files in all. Beyond it, the largest are left out.
const MAX_UNTRACKED_BYTES: u64 = 64 << 20;
const MAX_FILES_NAMED: usize = 10;

/// Why a file is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOutCause {
    HoldsSecrets,
    /// Each snapshot would copy it into the repository again.
    Huge,
    Unreadable,
}

/// How a file that differs from HEAD is known to git.
#[derive(Clone, Copy, PartialEq)]
pub enum Tracking {
    Untracked,
    /// It has been staged, and HEAD lacks it.
    Added,
    Committed,
}

/// Each file that is left out, by its path from the worktree's root.
#[derive(Clone, Default)]
pub struct LeftOut(BTreeMap<PathBuf, LeftOutCause>);

impl LeftOut {
    /// Finds the files to leave out among those that differ from HEAD.
    pub fn among<'a>(
        root: &Path,
        changed: impl Iterator<Item = (&'a PathBuf, Tracking)>,
        keeping: WorkKeeping,
    ) -> Self {
        let (mut left_out, mut untracked_sizes) = (BTreeMap::new(), Vec::new());
        for (path, tracking) in changed {
            let metadata = match root.join(path).symlink_metadata() {
                Ok(found) if found.is_file() => found,
                // git can list a folder that it may not enter.
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                    left_out.insert(path.clone(), LeftOutCause::Unreadable);
                    continue;
                }
                // Links, folders and deleted files have no content of their own.
                _ => continue,
            };
            match read_the_first_bytes(&root.join(path)) {
                Err(_) => _ = left_out.insert(path.clone(), LeftOutCause::Unreadable),
                Ok(content)
                    if tracking != Tracking::Committed && is_a_secret_file(path, &content) =>
                {
                    left_out.insert(path.clone(), LeftOutCause::HoldsSecrets);
                }
                Ok(_) if tracking == Tracking::Untracked => {
                    untracked_sizes.push((metadata.len(), path))
                }
                Ok(_) => {}
            }
        }
        if keeping != WorkKeeping::AutoCommit {
            left_out
                .extend(too_large(untracked_sizes).map(|path| (path.clone(), LeftOutCause::Huge)));
        }
        Self(left_out)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    /// Words a warning about the files that are not in `named` yet, and adds them to it.
    pub fn new_warnings(&self, named: &mut BTreeSet<String>) -> Vec<String> {
        let mut by_cause: BTreeMap<LeftOutCause, Vec<String>> = BTreeMap::new();
        for (path, cause) in &self.0 {
            let name = path.to_string_lossy().into_owned();
            if named.insert(name.clone()) {
                by_cause.entry(*cause).or_default().push(name);
            }
        }
        let explain = |(cause, names): (LeftOutCause, Vec<String>)| {
            let (what, advice) = match cause {
                LeftOutCause::HoldsSecrets => (
                    "a new file that holds secrets",
                    "commit it yourself if it belongs in git",
                ),
                LeftOutCause::Huge => (
                    "a large untracked file",
                    "`git add` it if it is part of the work",
                ),
                LeftOutCause::Unreadable => (
                    "a file that it cannot read",
                    "make it readable if it is part of the work",
                ),
            };
            format!(
                "left out of the work: {}. loopdb does not record or commit {what}. Add it to .gitignore, or {advice}",
                some_of(names, MAX_FILES_NAMED)
            )
        };
        by_cause.into_iter().map(explain).collect()
    }
}

/// Whether `path` is a file of the worktree that exists to hold secrets.
pub fn holds_secrets(root: &Path, path: &Path) -> bool {
    let file = root.join(path);
    let is_a_file = file.symlink_metadata().is_ok_and(|found| found.is_file());
    is_a_file && read_the_first_bytes(&file).is_ok_and(|content| is_a_secret_file(path, &content))
}

fn read_the_first_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?
        .take(secret_files::MAX_BYTES_READ)
        .read_to_end(&mut start)?;
    Ok(start)
}

/// Whether the file exists to hold secrets, by its path and the `start` of its content.
pub fn is_a_secret_file(path: &Path, start: &[u8]) -> bool {
    let holds_a_secret = |text: &str| {
        let redactor = Redactor::default();
        redactor.clean(text);
        redactor.count() > 0
    };
    secret_files::is_a_secret_file(&path.to_string_lossy(), start, holds_a_secret)
}

/// Picks the files that are larger than any source file, and then the largest of the rest until the others fit in a
/// snapshot.
fn too_large(mut files: Vec<(u64, &PathBuf)>) -> impl Iterator<Item = &PathBuf> {
    files.sort_by_key(|&(size, path)| (Reverse(size), path));
    let mut remaining: u64 = files
        .iter()
        .fold(0, |sum, (size, _)| sum.saturating_add(*size));
    files.into_iter().map_while(move |(size, path)| {
        let is_too_large = size > LARGEST_SOURCE_FILE || remaining > MAX_UNTRACKED_BYTES;
        remaining = remaining.saturating_sub(size);
        is_too_large.then_some(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_files_are_left_out_until_the_rest_fit() {
        let paths: Vec<PathBuf> = (0..24)
            .map(|number| format!("{number:02}").into())
            .collect();
        let size_of = |index: usize| if index == 0 { 100 } else { 3 << 20 };
        let files = paths
            .iter()
            .enumerate()
            .map(|(index, path)| (size_of(index), path));
        assert_eq!(
            too_large(files.collect()).collect::<Vec<_>>(),
            [&paths[1], &paths[2]]
        );
    }
}
