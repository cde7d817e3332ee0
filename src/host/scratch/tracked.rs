//! Checking out a commit and its submodules into a new repository that borrows the user's objects.
//!
//! git runs with the user's settings, so that filters and line ends are as in the worktree. But the index, the worktree
//! and the folder for new objects are the new repository's.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::dating::DatedFile;
use super::edits::{can_be_in_a_commit, commit_edits, read_into_the_index};
use super::inner_repository::{RepositoryTemplate, cannot_write, hash_kind_of};
use super::relocation::Relocation;
use super::reuse::ReusableFiles;
use super::{files, text_files};
use crate::audit::change::Edit;
use crate::host::git::{Git, fields};
use crate::host::index::{IndexEntry, path_list};
use crate::model::error::{Error, Result};
use crate::model::text::short_commit;

/// The user's repository, or one of its submodules.
#[derive(Clone)]
pub struct SourceRepository {
    pub git: Git,
    pub worktree: PathBuf,
}

/// What a checkout is to hold: a commit, with some edits on top.
#[derive(Clone, Copy)]
pub struct EditedCommit<'a> {
    pub commit: &'a str,
    /// The commit from which [`Edit::TakeOther`] takes its file.
    pub other: &'a str,
    pub edits: &'a [Edit],
}

/// The tracked files of one repository in the scratch checkout.
pub struct TrackedFiles {
    source: SourceRepository,
    root: PathBuf,
    /// The source's own git folder, from which git takes its settings.
    source_git_dir: PathBuf,
    /// Whether only the files of the user's sparse checkout are written.
    is_sparse: bool,
    /// It is gathered during the first checkout.
    template: Option<RepositoryTemplate>,
    /// What the last checkout left for the next, and the fingerprint of the relocation that it used.
    reusable: Option<(ReusableFiles, u64)>,
}

impl TrackedFiles {
    /// Prepares to check commits of `source` out at `root`.
    pub fn new(source: SourceRepository, root: &Path) -> Result<Self> {
        let git = &source.git;
        Ok(Self {
            root: root.to_owned(),
            source_git_dir: git.path(&["--absolute-git-dir"])?,
            // A sparse worktree may lack a test. So every file is checked out, unless that would download files.
            is_sparse: git.is_partial_clone() && git.is_set("core.sparseCheckout"),
            template: None,
            reusable: None,
            source,
        })
    }

    /// Makes the root hold `wanted` and nothing else. Returns its regular files, with those of its submodules.
    pub fn check_out(
        &mut self,
        wanted: EditedCommit,
        relocation: &Relocation,
    ) -> Result<Vec<DatedFile>> {
        let commit = self.resolve(wanted.commit)?;
        let reusable = self.take_reusable_files(relocation);
        if reusable.is_none() {
            files::remove_in_parallel(&self.root).map_err(cannot_write)?;
        }
        self.create_repository(&commit)?;
        let git = self.git();
        let head = if wanted.edits.is_empty() {
            commit
        } else {
            commit_edits(&git, &commit, wanted.other, wanted.edits)?
        };
        fs::write(self.root.join(".git/HEAD"), format!("{head}\n")).map_err(cannot_write)?;

        let kept = match reusable {
            Some(reusable) => {
                if wanted.edits.is_empty() {
                    read_into_the_index(&git, &head)?;
                }
                let kept = reusable.keep_in(&self.root, &self.index_file(), hash_kind_of(&head));
                match kept {
                    Ok(kept) => kept,
                    // A gate can leave things that defeat the sweep. The next attempt starts from an empty folder.
                    Err(_) => return self.check_out(wanted, relocation),
                }
            }
            None => {
                files::remove(&self.index_file()).map_err(cannot_write)?;
                HashSet::new()
            }
        };
        self.write_missing_files(&head)?;

        let entries = IndexEntry::list(&git)?;
        let mut written = self.finish_files(&entries, &kept, relocation)?;
        for entry in &entries {
            if entry.is_submodule && !entry.skip_worktree {
                written.extend(self.check_out_submodule(entry, relocation)?);
            }
        }
        Ok(written)
    }

    fn resolve(&self, commit: &str) -> Result<String> {
        let resolved = self.source.git.fetching().resolve_commit(commit)?;
        resolved.ok_or_else(|| {
            Error::input(format!(
                "the repository at {} has no commit {}",
                self.source.worktree.display(),
                short_commit(commit)
            ))
        })
    }

    /// Returns the files of the last checkout, unless none of them can serve for the next.
    fn take_reusable_files(&mut self, relocation: &Relocation) -> Option<ReusableFiles> {
        let (reusable, fingerprint) = self.reusable.take()?;
        let can_serve = !self.is_sparse
            && fingerprint == relocation.fingerprint()
            && reusable.are_still_in(&self.root);
        can_serve.then_some(reusable)
    }

    fn create_repository(&mut self, commit: &str) -> Result<()> {
        let (git, new_git_dir) = (&self.source.git, self.root.join(".git"));
        let template = match &mut self.template {
            Some(template) => template,
            none => none.insert(RepositoryTemplate::gather(
                git,
                hash_kind_of(commit),
                &new_git_dir,
            )?),
        };
        template.write_to(&new_git_dir).map_err(cannot_write)
    }

    fn index_file(&self) -> PathBuf {
        self.root.join(".git/index")
    }

    /// A git that reads the user's settings, and writes only to the checkout.
    fn git(&self) -> Git {
        Git::at(&self.root)
            .watched_by(&self.source.git.filter_watch)
            .fetching()
            .with("GIT_DIR", &self.source_git_dir)
            .with("GIT_WORK_TREE", &self.root)
            .with("GIT_OBJECT_DIRECTORY", self.root.join(".git/objects"))
            .with("GIT_INDEX_FILE", self.index_file())
    }

    /// Has git write each file of `head` that the index does not know to be up to date.
    fn write_missing_files(&self, head: &str) -> Result<()> {
        let git = self
            .git()
            .configured(format!("core.sparseCheckout={}", self.is_sparse))
            .configured("index.sparse=false")
            // This means one worker for each core.
            .configured("checkout.workers=0");
        git.output(&[
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            head,
        ])?;
        Ok(())
    }

    /// Relocates the paths in the files that git has just written, notes which files the next checkout may reuse, and
    /// returns all regular files. The `kept` ones were searched for paths in an earlier checkout.
    ///
    /// A tracked file may well name the worktree, above all in a snapshot, which holds the user's untracked settings.
    fn finish_files(
        &mut self,
        entries: &[IndexEntry],
        kept: &HashSet<PathBuf>,
        relocation: &Relocation,
    ) -> Result<Vec<DatedFile>> {
        let mut reusable = ReusableFiles::new(&self.root, entries).map_err(cannot_write)?;
        let (mut written, mut relocated) = (Vec::new(), Vec::new());
        for entry in entries {
            let path = self.root.join(&entry.path);
            let Ok(mut found) = path.symlink_metadata() else {
                continue;
            };
            let names_the_worktree = !kept.contains(&entry.path)
                && relocate_file(&path, &found, relocation)
                    .map_err(files::naming(&path))
                    .map_err(cannot_write)?;
            if names_the_worktree {
                relocated.push(&entry.path);
                found = path.symlink_metadata().map_err(cannot_write)?;
            } else if found.is_file() {
                reusable.add(entry, &found);
            }
            if found.is_file() {
                written.push(DatedFile {
                    path,
                    blob: entry.id.clone(),
                    bytes: found.len(),
                    time: found.modified().map_err(cannot_write)?,
                });
            }
        }
        if !relocated.is_empty() {
            // git is told to overlook these edits, for the sake of a gate that ends in `git diff --exit-code`.
            let overlook = ["update-index", "--assume-unchanged", "-z", "--stdin"];
            Git::feed(self.git().command(&overlook), &path_list("", relocated))?;
        }
        self.reusable = Some((reusable, relocation.fingerprint()));
        Ok(written)
    }

    fn check_out_submodule(
        &self,
        entry: &IndexEntry,
        relocation: &Relocation,
    ) -> Result<Vec<DatedFile>> {
        let Some(submodule) = self.find_submodule(entry) else {
            return Ok(Vec::new());
        };
        let wanted = EditedCommit {
            commit: &entry.id,
            other: &entry.id,
            edits: &[],
        };
        Self::new(submodule, &self.root.join(&entry.path))?.check_out(wanted, relocation)
    }

    /// Returns None if the user has not checked the submodule out. It then stays an empty folder here too.
    fn find_submodule(&self, entry: &IndexEntry) -> Option<SourceRepository> {
        let worktree = self.source.worktree.join(&entry.path);
        let watch = &self.source.git.filter_watch;
        if entry.is_checked_out_submodule(&self.source.worktree) {
            let git = Git::inner(&worktree).watched_by(watch);
            return Some(SourceRepository { git, worktree });
        }
        if fs::read_dir(&worktree).is_ok_and(|mut entries| entries.next().is_none()) {
            return None;
        }
        // A later commit has moved or removed the submodule. git still keeps its repository, under its name.
        let name = self.name_of_submodule(&entry.path)?;
        let git_dir = self.source_git_dir.join("modules").join(name);
        // That repository's own setting for its worktree may name a folder that is gone.
        let git = Git::at(&git_dir)
            .watched_by(watch)
            .with("GIT_DIR", &git_dir)
            .with("GIT_WORK_TREE", &git_dir);
        git_dir
            .is_dir()
            .then_some(SourceRepository { git, worktree })
    }

    /// The name that the checkout's `.gitmodules` gives the submodule at `wanted_path`.
    fn name_of_submodule(&self, wanted_path: &Path) -> Option<PathBuf> {
        let question = [
            "config",
            "--file",
            ".gitmodules",
            "-z",
            "--get-regexp",
            r"\.path$",
        ];
        let settings = Git::at(&self.root).output(&question).ok()?;
        fields(&settings).find_map(|setting| {
            let (name, path) = str::from_utf8(setting)
                .ok()?
                .strip_prefix("submodule.")?
                .split_once(".path\n")?;
            let is_it = Path::new(path) == wanted_path && can_be_in_a_commit(name.as_ref());
            is_it.then(|| name.into())
        })
    }
}

/// If `file` names the worktree, makes it name the checkout instead. Returns whether it did.
fn relocate_file(file: &Path, found: &Metadata, relocation: &Relocation) -> io::Result<bool> {
    if found.is_symlink() {
        let target = fs::read_link(file)?;
        if target.is_absolute()
            && let Some(relocated) = relocation.link_target(&target)
        {
            fs::remove_file(file)?;
            std::os::unix::fs::symlink(relocated, file)?;
            return Ok(true);
        }
    } else if found.is_file()
        && !relocation.has_an_ambiguous_path()
        && let Some(text) = text_files::relocated(file, relocation)?
    {
        fs::write(file, text)?;
        return Ok(true);
    }
    Ok(false)
}
