//! Reading git's index, and making a copy of it in which no file is masked. A file is masked if its assume-unchanged or
//! skip-worktree bit tells git not to look at it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_index::entry::{Flags, Mode};
use gix_index::hash::Kind;

use super::git::{Git, GitFailure, fields};
use super::git_status::WorktreeStatus;
use super::repository::Repository;

pub const SUBMODULE_MODE: &str = "160000";

pub struct IndexEntry {
    pub path: PathBuf,
    pub id: String,
    pub is_submodule: bool,
    /// A regular file that is not executable.
    pub is_plain_file: bool,
    pub assume_unchanged: bool,
    pub skip_worktree: bool,
}

impl IndexEntry {
    pub fn list(git: &Git) -> Result<Vec<Self>, GitFailure> {
        Ok(Self::parse(&git.output(&["ls-files", "-z", "-v", "--stage"])?).collect())
    }

    /// The entries whose changes `git status` can miss, and maybe others. It starts no process, unless the library
    /// cannot read the index. A sparse index gives a folder in place of the files that it leaves out.
    pub fn beyond_status(repository: &Repository) -> Result<Vec<Self>, GitFailure> {
        let Some((config, index)) = repository.config.as_ref().zip(read(repository)) else {
            return Self::list(&repository.git);
        };
        let masks = Flags::ASSUME_VALID | Flags::SKIP_WORKTREE;
        let is_wanted = |entry: &&gix_index::Entry| {
            entry.mode == Mode::COMMIT || entry.flags.intersects(masks) || !config.sees_file_modes
        };
        let entries = index.entries().iter().filter(is_wanted).map(|entry| Self {
            path: OsStr::from_bytes(entry.path(&index)).into(),
            id: entry.id.to_string(),
            is_submodule: entry.mode == Mode::COMMIT,
            is_plain_file: entry.mode == Mode::FILE,
            assume_unchanged: entry.flags.contains(Flags::ASSUME_VALID),
            skip_worktree: entry.flags.contains(Flags::SKIP_WORKTREE),
        });
        Ok(entries.collect())
    }

    fn parse(listing: &[u8]) -> impl Iterator<Item = Self> {
        fields(listing).filter_map(|line| {
            let (about, path) = line.split_at(memchr::memchr(b'\t', line)?);
            let mut about = str::from_utf8(about).ok()?.split(' ');
            let (tag, mode, id) = (about.next()?, about.next()?, about.next()?);
            Some(Self {
                path: OsStr::from_bytes(&path[1..]).into(),
                id: id.to_owned(),
                is_submodule: mode == SUBMODULE_MODE,
                is_plain_file: mode == "100644",
                assume_unchanged: tag.contains(char::is_lowercase),
                skip_worktree: tag.eq_ignore_ascii_case("s"),
            })
        })
    }

    /// Whether it is a submodule, or a file that git has been told not to look at.
    pub fn is_special(&self) -> bool {
        self.is_submodule || self.assume_unchanged || self.skip_worktree
    }

    /// Whether it is a submodule whose files are in the worktree at `root`.
    pub fn is_checked_out_submodule(&self, root: &Path) -> bool {
        let folder = root.join(&self.path);
        self.is_submodule && super::paths::is_real_folder(&folder) && folder.join(".git").exists()
    }
}

fn path_in(repository: &Repository) -> PathBuf {
    let named = repository.git.variable("GIT_INDEX_FILE");
    named.map_or_else(|| repository.git_dir.join("index"), PathBuf::from)
}

/// Reads the index without starting a process. It gives `None` if only git can read it.
pub fn read(repository: &Repository) -> Option<gix_index::File> {
    let file = path_in(repository);
    let hash = if repository.config.as_ref()?.is_sha256 {
        Kind::Sha256
    } else {
        Kind::Sha1
    };
    let options = gix_index::decode::Options {
        thread_limit: Some(1),
        ..Default::default()
    };
    // git does not check the index's own hash either, and that would take longer than reading it.
    let skips_the_hash = true;
    gix_index::File::at_or_default(file, hash, skips_the_hash, options).ok()
}

/// The entries whose files git has been told not to look at.
#[derive(Default)]
pub struct MaskedEntries {
    pub masked: Vec<PathBuf>,
    /// The files that a sparse checkout leaves out. Their absence is not a change.
    pub sparse: Vec<PathBuf>,
}

impl MaskedEntries {
    pub fn of(git: &Git, root: &Path, entries: &[IndexEntry]) -> Self {
        let is_sparse = std::cell::LazyCell::new(|| git.is_set("core.sparseCheckout"));
        let mut masks = Self::default();
        for entry in entries
            .iter()
            .filter(|entry| entry.assume_unchanged || entry.skip_worktree)
        {
            if entry.skip_worktree
                && root.join(&entry.path).symlink_metadata().is_err()
                && *is_sparse
            {
                masks.sparse.push(entry.path.clone());
            } else {
                masks.masked.push(entry.path.clone());
            }
        }
        masks
    }

    /// The masked files that differ from the index.
    pub fn changed(&self, git: &Git) -> Result<Vec<PathBuf>, GitFailure> {
        if self.masked.is_empty() {
            return Ok(Vec::new());
        }
        let index = IndexCopy::unmasked(git, &self.masked)?;
        let mut status = WorktreeStatus::start_outside_submodules(&index.git).finish()?;
        let masked: HashSet<&PathBuf> = self.masked.iter().collect();
        status
            .entries
            .retain(|entry| entry.unstaged && masked.contains(&entry.path));
        status.drop_unchanged_content(&index.git)?;
        Ok(status.entries.into_iter().map(|entry| entry.path).collect())
    }
}

/// A temporary copy of the index.
pub struct IndexCopy {
    /// Reads and writes the copy.
    pub git: Git,
    file: PathBuf,
    _folder: tempfile::TempDir,
}

impl IndexCopy {
    /// An index with no entries.
    pub fn empty(git: &Git) -> Result<Self, GitFailure> {
        let folder = tempfile::Builder::new()
            .prefix("loopdb-index-")
            .tempdir()
            .map_err(cannot_copy)?;
        let file = std::path::absolute(folder.path().join("index")).map_err(cannot_copy)?;
        Ok(Self {
            git: git.clone().with("GIT_INDEX_FILE", &file),
            file,
            _folder: folder,
        })
    }

    /// A copy of the index as it is. It starts no process.
    pub fn of(repository: &Repository) -> Result<Self, GitFailure> {
        Self::of_file(&repository.git, &path_in(repository))
    }

    /// Makes a copy of the index in which git looks at the `masked` files again.
    pub fn unmasked(git: &Git, masked: &[PathBuf]) -> Result<Self, GitFailure> {
        let copy = Self::of_file(git, &git.path(&["--git-path", "index"])?)?;
        if !masked.is_empty() {
            for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
                Git::feed(
                    copy.git.command(&["update-index", flag, "-z", "--stdin"]),
                    &path_list("", masked),
                )?;
            }
        }
        Ok(copy)
    }

    fn of_file(git: &Git, original: &Path) -> Result<Self, GitFailure> {
        let copy = Self::empty(git)?;
        copy_with_its_time(original, &copy.file).map_err(cannot_copy)?;
        Ok(copy)
    }
}

pub fn cannot_copy(cause: io::Error) -> GitFailure {
    GitFailure {
        code: None,
        message: format!("cannot copy git's index: {cause}"),
    }
}

/// Joins paths for git's `-z --stdin`, with `prefix` before each.
pub fn path_list(prefix: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| {
            [
                prefix.as_bytes(),
                path.as_ref().as_os_str().as_bytes(),
                b"\0",
            ]
            .concat()
        })
        .collect()
}

/// Copies the index with its modification time, by which git tells which files it has to read again.
fn copy_with_its_time(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = match File::open(from) {
        // A repository has no index until something is added.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        other => other?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}
