//! Paths in the one form in which they can be compared.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

/// Makes `path` absolute, and resolves its links as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = absolute
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, start.iter().count())));
    let Some((mut resolved, length)) = existing else {
        return absolute;
    };
    for component in absolute.components().skip(length) {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// Resolves the folder of `path`, but not its last part. That is where git sees a file that is itself a link.
pub fn resolve_folder_of(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolve(&Path::new(".").join(folder)).join(name),
        None => resolve(path),
    }
}

/// Whether `relative` can be reached from `root` without passing through a link.
pub fn has_real_folders(root: &Path, relative: &Path) -> bool {
    relative
        .ancestors()
        .skip(1)
        .all(|folder| is_real_folder(&root.join(folder)))
}

/// Whether `relative` is a link to something that no clone of the worktree at `root` would hold.
pub fn is_outward_link(root: &Path, relative: &Path) -> bool {
    let link = root.join(relative);
    let is_outside =
        |target: PathBuf| !target.starts_with(root) || target.starts_with(root.join(".git"));
    link.is_symlink() && link.canonicalize().is_ok_and(is_outside)
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Makes a glob absolute under `folder`. Special characters in the name of that folder match only themselves.
pub fn glob_under(folder: &Path, pattern: &str) -> Result<glob::Pattern, glob::PatternError> {
    let names_a_file = folder.join(pattern).is_file();
    let is_literal = |part: &Component| {
        names_a_file || !part.as_os_str().to_string_lossy().contains(['*', '?', '['])
    };
    let literal: PathBuf = Path::new(pattern)
        .components()
        .take_while(is_literal)
        .collect();
    let mut glob = PathBuf::from(glob::Pattern::escape(
        &resolve(&folder.join(&literal)).to_string_lossy(),
    ));
    glob.extend(
        Path::new(pattern)
            .components()
            .skip(literal.components().count()),
    );
    glob::Pattern::new(&glob.to_string_lossy())
}

/// The files that are no part of the work, and that no snapshot or commit of loopdb's gets.
#[derive(Clone, Default, PartialEq)]
pub struct OwnFiles {
    /// The store, and the files that are named on the command line. A folder stands for all that is in it.
    pub paths: Vec<PathBuf>,
    pub patterns: Vec<glob::Pattern>,
    /// Single files of the worktree that are kept out, such as a new `.env`, by their absolute paths. An audit treats
    /// them as files that git ignores.
    pub left_out: BTreeSet<PathBuf>,
}

impl OwnFiles {
    /// Gives a function that tells whether a path, relative to `root`, is one of these files.
    pub fn matcher<'a>(&'a self, root: &'a Path) -> impl Fn(&Path) -> bool + 'a {
        let resolved = std::cell::LazyCell::new(|| {
            self.paths
                .iter()
                .flat_map(|path| [resolve(path), resolve_folder_of(path)])
                .collect::<HashSet<_>>()
        });
        let options = glob::MatchOptions {
            require_literal_separator: true,
            ..glob::MatchOptions::new()
        };
        move |relative| {
            let path = root.join(relative);
            // A folder that holds the whole worktree would hide every file.
            self.left_out.contains(&path)
                || path
                    .ancestors()
                    .any(|own| resolved.contains(own) && !root.starts_with(own))
                || self
                    .patterns
                    .iter()
                    .any(|pattern| pattern.matches_path_with(&path, options))
        }
    }
}

/// Whether `a` and `A` are two names in the worktree at `root`.
pub fn tells_case_apart(root: &Path) -> bool {
    root.join(".git").exists() && !root.join(".GIT").exists()
}
