//! The files of a commit, read from git's objects.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::rc::Rc;

use super::cat_file::CatFile;
use super::git::{Git, GitFailure, fields};
use crate::audit::change::{Change, MAX_FILE_BYTES, Tree};
use crate::model::audit::rules::PathGlobs;
use crate::model::error::{Error, Result};
use crate::model::text::short_commit;

/// One line of `git ls-tree`.
pub struct TreeEntry {
    pub path: PathBuf,
    pub mode: String,
    pub id: String,
}

impl TreeEntry {
    /// Lists every file, link and submodule of `commit`.
    pub fn list(git: &Git, commit: &str) -> Result<Vec<Self>, GitFailure> {
        let listing = git.output(&[
            "ls-tree",
            "-r",
            "-z",
            "--full-tree",
            "--end-of-options",
            commit,
        ])?;
        let entry = |line: &[u8]| {
            let (about, path) = line.split_at(memchr::memchr(b'\t', line)?);
            let mut about = str::from_utf8(about).ok()?.split(' ').map(str::to_owned);
            Some(Self {
                path: OsStr::from_bytes(&path[1..]).into(),
                mode: about.next()?,
                id: about.nth(1)?,
            })
        };
        Ok(fields(&listing).filter_map(entry).collect())
    }

    pub fn is_regular_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    fn is_link(&self) -> bool {
        self.mode == "120000"
    }
}

/// The files of one commit, as the audit's rules read them.
pub struct GitTree {
    git: Git,
    paths: Vec<String>,
    /// The id of each regular file's blob, by its path.
    blobs: HashMap<String, String>,
    /// The id of each symbolic link's blob, by its path.
    links: HashMap<String, String>,
    /// The git process that reads blobs. The first read starts it.
    reader: Rc<RefCell<Option<CatFile>>>,
    had_failure: Cell<bool>,
}

impl GitTree {
    pub fn open(git: &Git, commit: &str) -> Result<Self> {
        let git = git.fetching();
        let entries = TreeEntry::list(&git, commit).map_err(|failure| {
            Error::from(failure).at(format!("cannot list the files of {}", short_commit(commit)))
        })?;
        let name = |entry: &TreeEntry| entry.path.to_string_lossy().into_owned();
        let mut paths: Vec<String> = entries.iter().map(name).collect();
        paths.sort();
        let links = entries
            .iter()
            .filter(|entry| entry.is_link())
            .map(|link| (name(link), link.id.clone()))
            .collect();
        let blobs = entries
            .into_iter()
            .filter(TreeEntry::is_regular_file)
            .map(|file| (name(&file), file.id))
            .collect();
        Ok(Self {
            git,
            paths,
            blobs,
            links,
            reader: Rc::default(),
            had_failure: Cell::default(),
        })
    }

    /// Opens the trees of two commits, which then read their files through one process.
    pub fn open_both(git: &Git, one: &str, other: &str) -> Result<(Self, Self)> {
        let (one, mut other) = (Self::open(git, one)?, Self::open(git, other)?);
        other.reader = Rc::clone(&one.reader);
        Ok((one, other))
    }

    /// Whether a read returned nothing because git failed. What was concluded from the tree then cannot be trusted.
    pub fn had_failure(&self) -> bool {
        self.had_failure.get()
    }

    fn read_or_note_failure(&self, id: &str) -> Option<Vec<u8>> {
        self.read_blob(id).unwrap_or_else(|_| {
            self.had_failure.set(true);
            None
        })
    }

    /// Returns None if the blob is larger than [`MAX_FILE_BYTES`].
    fn read_blob(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => CatFile::start(&self.git)?,
        };
        let header = reader.ask(id)?;
        if header.kind != "blob" {
            return Err(io::ErrorKind::NotFound.into());
        }
        if header.size > MAX_FILE_BYTES {
            // Dropping the reader ends git, which is quicker than reading past the file.
            return Ok(None);
        }
        let content = reader.content(&header)?;
        self.reader.replace(Some(reader));
        Ok(Some(content))
    }
}

impl Tree for GitTree {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.read_or_note_failure(self.blobs.get(path)?)
    }

    fn is_too_large(&self, path: &str) -> bool {
        let Some(id) = self.blobs.get(path) else {
            return false;
        };
        // A read that gives nothing and does not fail has met the cap.
        matches!(self.read_blob(id), Ok(None))
    }

    fn link_target(&self, path: &str) -> Option<String> {
        self.read_or_note_failure(self.links.get(path)?)
            .map(|target| String::from_utf8_lossy(&target).into_owned())
    }
}

/// The paths at which two commits differ, in sorted order. A move is a deletion and an addition.
pub fn changed_paths(git: &Git, from: &str, to: &str) -> Result<Vec<String>> {
    let options = [
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--no-renames",
        "--ignore-submodules=none",
    ];
    let listing = git
        .fetching()
        .output(&[&options[..], &["--end-of-options", from, to, "--"]].concat());
    let listing = listing.map_err(|failure| {
        Error::from(failure).at(format!(
            "cannot compare {} with {}",
            short_commit(from),
            short_commit(to)
        ))
    })?;
    let mut paths: Vec<String> = fields(&listing)
        .map(|path| String::from_utf8_lossy(path).into_owned())
        .collect();
    paths.sort();
    Ok(paths)
}

/// Calls `read` with the change from one commit to another, and returns its answer. It fails if git could not show all that `read` asked for.
pub fn with_change<T>(
    git: &Git,
    (from, to): (&str, &str),
    test_globs: &PathGlobs,
    read: impl FnOnce(&Change) -> T,
) -> Result<T> {
    let paths = changed_paths(git, from, to)?;
    let (start, end) = GitTree::open_both(git, from, to)?;
    let answer = read(&Change {
        start: &start,
        end: &end,
        paths: &paths,
        test_globs,
        cache: Default::default(),
    });
    if start.had_failure() || end.had_failure() {
        return Err(Error::input("git could not read a file"));
    }
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::test_repository::TestRepository;

    #[test]
    fn only_regular_files_of_a_modest_size_are_read() {
        let repo = TestRepository::new(
            "mkdir a; echo one >a/b; printf two >'a.\tb'; : >empty; ln -s a/b link; head -c 17000000 /dev/zero >big; commit",
        );
        let tree = GitTree::open(&repo.open().git, "HEAD").unwrap();
        assert_eq!(tree.paths(), ["a.\tb", "a/b", "big", "empty", "link"]);
        let read = ["a/b", "big", "a.\tb", "link", "empty", "absent"].map(|path| tree.read(path));
        assert_eq!(
            read,
            [
                Some(b"one\n".to_vec()),
                None,
                Some(b"two".to_vec()),
                None,
                Some(Vec::new()),
                None
            ]
        );
        let too_large = ["big", "a/b", "link", "absent"].map(|path| tree.is_too_large(path));
        assert_eq!(too_large, [true, false, false, false]);
        assert!(!tree.had_failure());
    }

    #[test]
    fn a_lost_object_is_a_failure() {
        let repo = TestRepository::new(
            "echo 1 >a; echo 2 >b; commit; rm -f .git/objects/$(git rev-parse HEAD:a | sed 's,..,&/,')",
        );
        let tree = GitTree::open(&repo.open().git, "HEAD").unwrap();
        assert_eq!(
            (tree.read("a"), tree.read("b")),
            (None, Some(b"2\n".to_vec()))
        );
        assert!(tree.had_failure());
    }

    #[test]
    fn a_move_and_a_submodule_that_is_set_to_be_ignored_are_changes() {
        let repo = TestRepository::new(
            "echo 1 >a; submodule sub; git config -f .gitmodules submodule.sub.ignore all; commit
            git mv a b; (cd sub; echo 2 >file; commit); git update-index sub; commit",
        );
        assert_eq!(
            changed_paths(&repo.open().git, "HEAD^", "HEAD").unwrap(),
            ["a", "b", "sub"]
        );
    }
}
