//! Turning a commit and a list of edits into a new commit, in the scratch checkout's own repository.
//!
//! The edits are committed so that a gate that ends in `git diff --exit-code` finds nothing amiss.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path};

use super::inner_repository::cannot_write;
use crate::audit::change::Edit;
use crate::host::git::Git;
use crate::host::git_tree::TreeEntry;
use crate::host::index::path_list;
use crate::model::error::{Error, Result};

/// Makes a commit on top of `commit`, returns its id, and leaves its tree in the index. [`Edit::TakeOther`] takes its
/// file from the commit `other`. `git` must run in the root of the checkout.
pub fn commit_edits(git: &Git, commit: &str, other: &str, edits: &[Edit]) -> Result<String> {
    let ours = edited_entries(git, commit, edits)?;
    let theirs = edited_entries(git, other, edits)?;
    let new_blobs = store_written_files(git, edits)?;
    let mut new_blobs = new_blobs.lines();
    let removal = format!("0 {}\t", "0".repeat(commit.len()));
    let mut index_changes = Vec::new();
    for edit in edits {
        let name = edit.path();
        let known = ours.get(name).or(theirs.get(name));
        // A name that is not UTF-8 has its real bytes only in the tree.
        let path = known.map_or(Path::new(name), |entry| &entry.path);
        if !can_be_in_a_commit(path) {
            return Err(Error::input(format!(
                "{name} is not a path that a commit can hold"
            )));
        }
        let mode_and_id = match (edit, theirs.get(name)) {
            (Edit::Remove(_), _) | (Edit::TakeOther(_), None) => removal.clone(),
            (Edit::TakeOther(_), Some(TreeEntry { mode, id, .. })) => format!("{mode} {id}\t"),
            (Edit::Write(..), _) => {
                let mode = known
                    .filter(|entry| entry.is_regular_file())
                    .map_or("100644", |entry| &entry.mode);
                format!("{mode} {}\t", new_blobs.next().unwrap_or_default())
            }
        };
        index_changes.extend(path_list(&mode_and_id, [path]));
    }
    read_into_the_index(git, commit)?;
    let update = [&WHOLE_INDEX[..], &["update-index", "-z", "--index-info"]].concat();
    Git::feed(git.command(&update), &index_changes)?;
    Ok(git.commit_index(Some(commit), "The files for a recheck")?)
}

/// With these options the index lists every file, even if the user's worktree is sparse.
const WHOLE_INDEX: [&str; 4] = [
    "-c",
    "core.sparseCheckout=false",
    "-c",
    "index.sparse=false",
];

/// Makes the index list the files of `commit`, without writing any of them.
pub fn read_into_the_index(git: &Git, commit: &str) -> Result<()> {
    git.output(&[&WHOLE_INDEX[..], &["read-tree", commit]].concat())?;
    Ok(())
}

/// Whether `path` stays below the root and outside `.git`.
pub fn can_be_in_a_commit(path: &Path) -> bool {
    let is_a_name =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path.file_name().is_some() && path.components().all(is_a_name)
}

/// The entries that `commit` has at the edited paths, by those paths.
fn edited_entries(git: &Git, commit: &str, edits: &[Edit]) -> Result<HashMap<String, TreeEntry>> {
    let edited: HashSet<&str> = edits.iter().map(Edit::path).collect();
    let mut entries = HashMap::new();
    for entry in TreeEntry::list(git, commit)? {
        let name = entry.path.to_string_lossy();
        if edited.contains(&*name) {
            entries.insert(name.into_owned(), entry);
        }
    }
    Ok(entries)
}

/// Stores the content of each [`Edit::Write`] as a blob, with one call of git. Returns their ids in order, one a line.
fn store_written_files(git: &Git, edits: &[Edit]) -> Result<String> {
    const FOLDER: &str = ".git/edits";
    let mut paths = String::new();
    for (number, edit) in edits.iter().enumerate() {
        if let Edit::Write(_, content) = edit {
            let path = format!("{FOLDER}/{number}");
            fs::create_dir_all(git.directory().join(FOLDER))
                .and_then(|()| fs::write(git.directory().join(&path), content))
                .map_err(cannot_write)?;
            paths.extend([&path, "\n"]);
        }
    }
    if paths.is_empty() {
        return Ok(String::new());
    }
    let store = git.command(&["hash-object", "-w", "--no-filters", "--stdin-paths"]);
    let ids = Git::feed(store, paths.as_bytes())?;
    // A gate that searches the whole checkout must not find these files.
    fs::remove_dir_all(git.directory().join(FOLDER)).map_err(cannot_write)?;
    Ok(String::from_utf8_lossy(&ids).into_owned())
}
