//! Checking out a commit and its submodules into a new repository that borrows the user's objects.
//!
//! git runs with the user's settings, so that filters and line ends are as in the worktree. But the index, the worktree
//! and the folder for new objects are the new repository's.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::dating::DatedFile;
use super::relocation::Relocation;
use super::{files, text_files};
use crate::audit::change::Edit;
use crate::host::git::{Git, fields};
use crate::host::git_tree::TreeEntry;
use crate::host::index::{IndexEntry, path_list};
use crate::model::error::{Error, Result};
use crate::model::text::short_commit;

/// What a gate's `git status` and `git diff` need of the user's settings. With no remote, a gate cannot push.
const INHERITED_SETTINGS: &str = r"^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|attributesfile|excludesfile)$|filter\.|user\.)";

/// One of the user's repositories.
pub struct SourceRepository {
    pub git: Git,
    pub worktree: PathBuf,
}

/// Gives the files that it wrote.
pub fn check_out(
    origin: &SourceRepository,
    root: &Path,
    commit: &str,
    other: &str,
    edits: &[Edit],
    relocation: &Relocation,
) -> Result<Vec<DatedFile>> {
    let commit = origin
        .git
        .fetching()
        .resolve_commit(commit)?
        .ok_or_else(|| {
            Error::input(format!(
                "the repository at {} has no commit {}",
                origin.worktree.display(),
                short_commit(commit)
            ))
        })?;
    let (git_dir, new_git_dir) = (origin.git.path(&["--absolute-git-dir"])?, root.join(".git"));
    create_repository(&origin.git, &new_git_dir, &commit)?;
    let git = Git::at(root)
        .watched_by(&origin.git.filter_watch)
        .fetching()
        .with("GIT_DIR", &git_dir)
        .with("GIT_WORK_TREE", root);
    let git = git.with("GIT_OBJECT_DIRECTORY", new_git_dir.join("objects"));

    // With the edits in a commit, a gate that ends in `git diff --exit-code` finds nothing amiss.
    let head = if edits.is_empty() {
        commit
    } else {
        commit_edits(
            &git.clone()
                .with("GIT_INDEX_FILE", new_git_dir.join("edits-index")),
            &commit,
            other,
            edits,
        )?
    };
    fs::write(new_git_dir.join("HEAD"), format!("{head}\n")).map_err(cannot_write)?;
    // A sparse worktree may lack a test, so all is checked out, unless that would download what the user has left out.
    let is_partial = origin.git.is_partial_clone();
    let sparse = format!(
        "core.sparseCheckout={}",
        is_partial && origin.git.is_set("core.sparseCheckout")
    );
    let git = git.with("GIT_INDEX_FILE", new_git_dir.join("index"));
    let settings = ["-c", &sparse, "-c", "index.sparse=false"];
    git.output(
        &[
            &settings[..],
            &[
                "read-tree",
                "--reset",
                "-u",
                "--no-recurse-submodules",
                &head,
            ],
        ]
        .concat(),
    )?;

    let entries = IndexEntry::list(&git)?;
    relocate_paths(&git, root, &entries, relocation)?;
    let as_written = |entry: &IndexEntry| {
        let path = root.join(&entry.path);
        let file = path.symlink_metadata().ok().filter(|it| it.is_file())?;
        Some(DatedFile {
            path,
            blob: entry.id.clone(),
            bytes: file.len(),
            time: file.modified().ok()?,
        })
    };
    let mut written: Vec<DatedFile> = entries.iter().filter_map(as_written).collect();
    for entry in entries
        .iter()
        .filter(|entry| entry.is_submodule && !entry.skip_worktree)
    {
        if let Some(submodule) = find_submodule(origin, &git_dir, root, entry) {
            written.extend(check_out(
                &submodule,
                &root.join(&entry.path),
                &entry.id,
                &entry.id,
                &[],
                relocation,
            )?);
        }
    }
    Ok(written)
}

/// A tracked file may name the worktree too, above all in a snapshot, which holds the user's untracked settings. git
/// is told to overlook these edits, for the sake of a gate that ends in `git diff --exit-code`.
fn relocate_paths(
    git: &Git,
    root: &Path,
    entries: &[IndexEntry],
    relocation: &Relocation,
) -> Result<()> {
    let mut edited = Vec::new();
    for entry in entries {
        let file = root.join(&entry.path);
        let was_edited = relocate_file(&file, relocation).map_err(files::naming(&file));
        if was_edited.map_err(cannot_write)? {
            edited.push(&entry.path);
        }
    }
    if !edited.is_empty() {
        let overlook = git.command(&["update-index", "--assume-unchanged", "-z", "--stdin"]);
        Git::feed(overlook, &path_list("", edited))?;
    }
    Ok(())
}

/// Gives whether `file` named the worktree.
fn relocate_file(file: &Path, relocation: &Relocation) -> io::Result<bool> {
    let Ok(found) = file.symlink_metadata() else {
        return Ok(false);
    };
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

fn create_repository(git: &Git, new_git_dir: &Path, commit: &str) -> Result<()> {
    let common_dir = git.path(&["--git-common-dir"])?;
    let write = |name: &str, content: &[u8]| {
        let file = new_git_dir.join(name);
        fs::create_dir_all(file.parent().unwrap_or(new_git_dir))
            .and_then(|()| fs::write(file, content))
            .map_err(cannot_write)
    };
    write(
        "objects/info/alternates",
        common_dir.join("objects").as_os_str().as_bytes(),
    )?;
    fs::create_dir_all(new_git_dir.join("refs")).map_err(cannot_write)?;
    // Gates ask for tags and branches, as in `git describe` and `git diff origin/main`.
    let refs = [
        "for-each-ref",
        "--format=%(objectname) %(refname)",
        "refs/heads",
        "refs/remotes",
        "refs/tags",
    ];
    write("packed-refs", &git.output(&refs)?)?;
    for name in ["shallow", "info/exclude", "info/attributes"] {
        if let Ok(content) = fs::read(common_dir.join(name)) {
            write(name, &content)?;
        }
    }

    const SHA256_DIGITS: usize = 64;
    let format = if commit.len() == SHA256_DIGITS {
        "sha256"
    } else {
        "sha1"
    };
    let own_settings = format!(
        "[core]\nrepositoryFormatVersion = 1\nhooksPath = /dev/null\nfsmonitor = false\n\
         [extensions]\nobjectFormat = {format}\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    );
    write("config", own_settings.as_bytes())?;
    let add_setting = |key: &OsStr, value: &OsStr| {
        let mut command = Git::at(new_git_dir).command(&["config", "--file", "config", "--add"]);
        command.args([key, value]);
        Git::feed(command, &[])
    };
    let inherited = git
        .output(&["config", "-z", "--get-regexp", INHERITED_SETTINGS])
        .unwrap_or_default();
    for setting in fields(&inherited).map(String::from_utf8_lossy) {
        let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
        add_setting(key.as_ref(), value.as_ref())?;
    }
    // The user's global config counts in this repository too.
    for (key, value) in git.settings_against_hooks() {
        add_setting(&key, &value)?;
    }
    Ok(())
}

/// A commit on top of `commit`.
fn commit_edits(git: &Git, commit: &str, other: &str, edits: &[Edit]) -> Result<String> {
    let by_path = |commit| -> Result<HashMap<String, TreeEntry>> {
        let entries = TreeEntry::list(git, commit)?.into_iter();
        Ok(entries
            .map(|entry| (entry.path.to_string_lossy().into_owned(), entry))
            .collect())
    };
    let (ours, theirs) = (by_path(commit)?, by_path(other)?);
    let removal = format!("0 {}\t", "0".repeat(commit.len()));
    let mut changes = Vec::new();
    for edit in edits {
        let name = edit.path();
        let known = ours.get(name).or(theirs.get(name));
        // A name that is not UTF-8 has its real bytes in the tree.
        let path = known.map_or(Path::new(name), |entry| &entry.path);
        if !is_plain(path) {
            return Err(Error::input(format!(
                "{name} is not a path that a commit can hold"
            )));
        }
        let entry = match (edit, theirs.get(name)) {
            (Edit::Remove(_), _) | (Edit::TakeOther(_), None) => removal.clone(),
            (Edit::TakeOther(_), Some(TreeEntry { mode, id, .. })) => format!("{mode} {id}\t"),
            (Edit::Write(_, content), _) => {
                let id = Git::feed(
                    git.command(&["hash-object", "-w", "--no-filters", "--stdin"]),
                    content,
                )?;
                let mode = known
                    .filter(|entry| entry.is_regular_file())
                    .map_or("100644", |entry| &entry.mode);
                format!("{mode} {}\t", String::from_utf8_lossy(&id).trim_end())
            }
        };
        changes.extend(path_list(&entry, [path]));
    }
    let whole_index = ["-c", "core.sparseCheckout=false"];
    git.output(&[&whole_index[..], &["read-tree", commit]].concat())?;
    Git::feed(
        git.command(&[&whole_index[..], &["update-index", "-z", "--index-info"]].concat()),
        &changes,
    )?;
    Ok(git.commit_index(Some(commit), "The files for a recheck")?)
}

fn is_plain(path: &Path) -> bool {
    let is_a_name =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path.file_name().is_some() && path.components().all(is_a_name)
}

/// None if the user has not checked it out, so that it stays an empty folder here too.
fn find_submodule(
    origin: &SourceRepository,
    git_dir: &Path,
    root: &Path,
    entry: &IndexEntry,
) -> Option<SourceRepository> {
    let worktree = origin.worktree.join(&entry.path);
    if entry.is_checked_out_submodule(&origin.worktree) {
        return Some(SourceRepository {
            git: Git::inner(&worktree).watched_by(&origin.git.filter_watch),
            worktree,
        });
    }
    if fs::read_dir(&worktree).is_ok_and(|mut entries| entries.next().is_none()) {
        return None;
    }
    // It has been moved or removed since. git keeps its repository under its name.
    let declared = Git::at(root)
        .output(&[
            "config",
            "--file",
            ".gitmodules",
            "-z",
            "--get-regexp",
            r"\.path$",
        ])
        .ok()?;
    let name = fields(&declared).find_map(|setting| {
        let (name, path) = str::from_utf8(setting)
            .ok()?
            .strip_prefix("submodule.")?
            .split_once(".path\n")?;
        Some(Path::new(name)).filter(|name| entry.path == Path::new(path) && is_plain(name))
    })?;
    let kept = git_dir.join("modules").join(name);
    // Its own setting for the worktree may name a folder that is gone.
    let git = Git::at(&kept)
        .watched_by(&origin.git.filter_watch)
        .with("GIT_DIR", &kept)
        .with("GIT_WORK_TREE", &kept);
    kept.is_dir().then_some(SourceRepository { git, worktree })
}

fn cannot_write(cause: io::Error) -> Error {
    Error::input(format!("cannot write its repository: {cause}"))
}
