//! git's index: what it lists, and a copy of it that hides nothing.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{Git, GitFailure, fields};

pub const SUBMODULE_MODE: &str = "160000";

pub struct IndexEntry {
    pub path: PathBuf,
    pub id: String,
    pub is_submodule: bool,
    pub assume_unchanged: bool,
    pub skip_worktree: bool,
}

impl IndexEntry {
    pub fn list(git: &Git) -> Result<Vec<Self>, GitFailure> {
        Ok(Self::parse(&git.output(&Self::LISTING)?).collect())
    }

    pub const LISTING: [&str; 4] = ["ls-files", "-z", "-v", "--stage"];

    pub fn parse(listing: &[u8]) -> impl Iterator<Item = Self> {
        fields(listing).filter_map(|line| {
            let (about, path) = line.split_at(memchr::memchr(b'\t', line)?);
            let mut about = str::from_utf8(about).ok()?.split(' ');
            let (tag, mode, id) = (about.next()?, about.next()?, about.next()?);
            Some(Self {
                path: OsStr::from_bytes(&path[1..]).into(),
                id: id.to_owned(),
                is_submodule: mode == SUBMODULE_MODE,
                assume_unchanged: tag.contains(char::is_lowercase),
                skip_worktree: tag.eq_ignore_ascii_case("s"),
            })
        })
    }

    /// Whether it is a submodule whose files are in the worktree at `root`.
    pub fn is_checked_out_submodule(&self, root: &Path) -> bool {
        let folder = root.join(&self.path);
        self.is_submodule && super::paths::is_real_folder(&folder) && folder.join(".git").exists()
    }
}

/// The entries whose files git has been told not to look at.
#[derive(Default)]
pub struct Masks {
    pub masked: Vec<PathBuf>,
    /// What a sparse checkout leaves out. That is no change.
    pub sparse: Vec<PathBuf>,
}

impl Masks {
    pub fn of(git: &Git, root: &Path, entries: &[IndexEntry]) -> Self {
        let is_sparse = std::cell::LazyCell::new(|| git.is_set("core.sparseCheckout"));
        let mut masks = Self::default();
        for entry in entries.iter().filter(|entry| entry.assume_unchanged || entry.skip_worktree) {
            if entry.skip_worktree && root.join(&entry.path).symlink_metadata().is_err() && *is_sparse {
                masks.sparse.push(entry.path.clone());
            } else {
                masks.masked.push(entry.path.clone());
            }
        }
        masks
    }
}

/// A temporary copy of the index.
pub struct IndexCopy {
    /// Reads and writes the copy.
    pub git: Git,
    _folder: tempfile::TempDir,
}

impl IndexCopy {
    /// In the copy, git looks at the `masked` files again.
    pub fn unmasked(git: &Git, masked: &[PathBuf]) -> Result<Self, GitFailure> {
        let original = git.path(&["--git-path", "index"])?;
        let failed = |cause| GitFailure { code: None, message: format!("cannot copy git's index: {cause}") };
        let folder = tempfile::Builder::new().prefix("loopdb-index-").tempdir().map_err(failed)?;
        let index = std::path::absolute(folder.path().join("index")).map_err(failed)?;
        copy_with_its_time(&original, &index).map_err(failed)?;
        let git = git.clone().with("GIT_INDEX_FILE", index);
        if !masked.is_empty() {
            for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
                Git::feed(git.command(&["update-index", flag, "-z", "--stdin"]), &path_list("", masked))?;
            }
        }
        Ok(Self { git, _folder: folder })
    }
}

/// For git's `-z --stdin`, with `prefix` before each path.
pub fn path_list(prefix: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| [prefix.as_bytes(), path.as_ref().as_os_str().as_bytes(), b"\0"].concat())
        .collect()
}

/// git tells by the index's time which files it has to read again.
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
