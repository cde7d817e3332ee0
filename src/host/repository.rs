//! Finding the repository, without starting a process where that can be helped.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::Git;
use super::paths;

pub struct Repository {
    /// What all worktrees share.
    pub common_dir: PathBuf,
    /// The root of the worktree at hand; none inside a bare repository.
    pub worktree: Option<PathBuf>,
    is_linked: bool,
    pub git: Git,
}

impl Repository {
    /// The repository that holds `directory`, which must be absolute.
    pub fn discover(directory: &Path) -> Option<Self> {
        let redirected = ["GIT_DIR", "GIT_WORK_TREE"].iter().any(|name| std::env::var_os(name).is_some());
        let options = gix_discover::upwards::Options::default().apply_environment();
        let options = gix_discover::upwards::Options { match_ceiling_dir_or_error: false, ..options };
        let found = (!redirected).then(|| gix_discover::upwards_opts(directory, options).ok()).flatten();
        let (git_dir, worktree) = match found {
            Some((path, _trust)) => path.into_repository_and_work_tree_directories(),
            // git knows layouts that the library does not.
            None if redirected || directory.ancestors().any(|folder| folder.join(".git").exists()) => {
                ask_git(directory)?
            }
            None => return None,
        };
        let git_dir = paths::resolve(&git_dir);
        let linked_to = gix_discover::path::from_plain_file(&git_dir.join("commondir")).and_then(Result::ok);
        let is_linked = linked_to.is_some();
        let common_dir = linked_to.map_or_else(|| git_dir.clone(), |common| paths::resolve(&git_dir.join(common)));
        let worktree = worktree.filter(|_| is_linked || !is_bare(&common_dir)).map(|root| paths::resolve(&root));
        let git = Git::new(worktree.as_deref().filter(|_| !redirected).unwrap_or(directory));
        Some(Self { common_dir, worktree, is_linked, git })
    }

    /// Where the config is: the primary checkout, which an agent in a linked worktree does not edit.
    pub fn config_root(&self) -> Option<&Path> {
        let has_primary = self.is_linked && self.common_dir.ends_with(".git") && !is_bare(&self.common_dir);
        if has_primary { self.common_dir.parent() } else { self.worktree.as_deref() }
    }

    pub fn has_linked_worktrees(&self) -> bool {
        std::fs::read_dir(self.common_dir.join("worktrees")).is_ok_and(|mut entries| entries.next().is_some())
    }

    /// The commits whose parents a shallow clone lacks.
    pub fn shallow_boundary(&self) -> Vec<String> {
        std::fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default().lines().map(Into::into).collect()
    }

    /// The remotes' URLs, the origin's first.
    pub fn remotes(&self) -> Vec<String> {
        // Without this check every new run in a repository with no remote would cost a process.
        if !config_text(&self.common_dir, "config").contains("[remote") {
            return Vec::new();
        }
        let listed = self.git.text(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        let mut remotes: Vec<_> = listed.lines().filter_map(|line| line.split_once(' ')).collect();
        remotes.sort_by_key(|(key, _)| *key != "remote.origin.url");
        remotes.into_iter().map(|(_, url)| url.to_owned()).collect()
    }

    /// The mode for a new store's folder, if `core.sharedRepository` opens the repository to others.
    pub fn shared_mode(&self) -> Option<u32> {
        let setting = self.git.text(&["config", "--get", "core.sharedRepository"]).ok()?.to_ascii_lowercase();
        match setting.as_str() {
            "group" | "true" | "yes" | "on" | "1" => Some(0o2770),
            "all" | "world" | "everybody" | "2" => Some(0o2775),
            octal => {
                let mode = u32::from_str_radix(octal, 8).ok().filter(|mode| mode & 0o066 != 0)? & 0o666;
                Some(0o2700 | mode | (mode & 0o044) >> 2)
            }
        }
    }
}

fn config_text(common_dir: &Path, name: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(common_dir.join(name)).unwrap_or_default()).into_owned()
}

/// A bare repository in a folder called `.git` looks like any other from outside.
fn is_bare(common_dir: &Path) -> bool {
    let says_bare = |line: &str| line.split_once('=').is_some_and(|(k, v)| k.trim() == "bare" && v.trim() == "true");
    // git moves the setting to the second file once any worktree has settings of its own.
    ["config", "config.worktree"].iter().any(|name| config_text(common_dir, name).lines().any(says_bare))
}

fn ask_git(directory: &Path) -> Option<(PathBuf, Option<PathBuf>)> {
    let ask = |question| {
        let answer = Git::new(directory).output(&["rev-parse", question]).ok()?;
        Some(PathBuf::from(OsStr::from_bytes(answer.strip_suffix(b"\n")?)))
    };
    Some((ask("--absolute-git-dir")?, ask("--show-toplevel")))
}
