//! Finding the repository, without starting a process where that can be helped.

use std::env;
use std::path::{Path, PathBuf};

use super::git::{Git, OBJECT_VARIABLES};
use super::git_config::RepositoryConfig;
use super::paths;

/// A git repository, as seen from one of its worktrees.
#[derive(Clone)]
pub struct Repository {
    /// git's folder that all worktrees share.
    pub common_dir: PathBuf,
    /// git's folder for the worktree at hand.
    pub git_dir: PathBuf,
    /// The root of the worktree at hand, or `None` inside a bare repository.
    pub worktree: Option<PathBuf>,
    /// This is `None` if only git can read the config.
    pub config: Option<RepositoryConfig>,
    pub git: Git,
}

impl Repository {
    /// Finds the repository that holds `directory`, which must be absolute.
    ///
    /// `GIT_DIR` and the like may name another repository. They win if the user set them by hand, or if their worktree
    /// is the nearest one around `directory`. They lose if they were only inherited from a git hook of some other
    /// repository.
    pub fn discover(directory: &Path) -> Option<Self> {
        let found = Self::holding(directory);
        let is_redirected = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"]
            .into_iter()
            .any(is_set);
        if !is_redirected {
            return found.map(Self::with_the_callers_objects);
        }
        // git gives a hook GIT_DIR alone, which makes any folder that the hook goes to look like the worktree's root.
        let git_dir_alone = env::var_os("GIT_DIR")
            .filter(|_| !is_set("GIT_WORK_TREE") && !is_set("GIT_COMMON_DIR"));
        let named_git_dir = git_dir_alone
            .as_ref()
            .map(|git_dir| paths::resolve(git_dir.as_ref()));
        if found
            .as_ref()
            .is_some_and(|found| Some(&found.git_dir) == named_git_dir.as_ref())
        {
            return found.map(Self::with_the_callers_objects);
        }
        let here = env::current_dir().unwrap_or_else(|_| directory.to_owned());
        // git sets GIT_PREFIX for the programs that it starts. Their variables are about where they began.
        let is_under_git = is_set("GIT_PREFIX");
        let folders = if is_under_git {
            [&here, directory]
        } else {
            [directory, &here]
        };
        let Some(named) = folders.into_iter().find_map(Self::named_by_variables) else {
            return found;
        };
        let Some(found) = found else {
            return Some(named);
        };
        let is_chosen_by_hand = here == directory && !is_under_git;
        let is_nearer = |root: &PathBuf| {
            let has_a_nearer = found
                .worktree
                .as_ref()
                .is_some_and(|other| other != root && other.starts_with(root));
            git_dir_alone.is_none() && directory.starts_with(root) && !has_a_nearer
        };
        Some(
            if is_chosen_by_hand || named.worktree.as_ref().is_some_and(is_nearer) {
                named
            } else {
                found
            },
        )
    }

    /// The submodule, or other repository within a worktree, that is checked out at `folder`.
    pub fn inner(folder: &Path) -> Self {
        let link = folder.join(".git");
        let git_dir = gix_discover::path::from_gitdir_file(&link).unwrap_or(link);
        Self::new(&git_dir, Some(folder), Git::inner(folder))
    }

    fn new(git_dir: &Path, worktree: Option<&Path>, git: Git) -> Self {
        let git_dir = paths::resolve(git_dir);
        let linked_to =
            gix_discover::path::from_plain_file(&git_dir.join("commondir")).and_then(Result::ok);
        let common_dir = linked_to.map_or_else(
            || git_dir.clone(),
            |common| paths::resolve(&git_dir.join(common)),
        );
        let config = RepositoryConfig::read(&git_dir, &common_dir);
        Self {
            common_dir,
            git_dir,
            worktree: worktree.map(paths::resolve),
            config,
            git,
        }
    }

    /// The repository around `directory`, ignoring the environment's variables.
    fn holding(directory: &Path) -> Option<Self> {
        let nearest = directory
            .ancestors()
            .find(|folder| folder.join(".git").exists());
        match Self::found_by_the_library(directory) {
            Some(found) if nearest.is_none_or(|nearest| found.is_at_or_under(nearest)) => {
                Some(found)
            }
            // git knows layouts that the library does not. What git refuses to open is kept, to say why later.
            found if nearest.is_some() => Self::asked_of(Git::at(directory)).or(found),
            found => found,
        }
    }

    fn found_by_the_library(directory: &Path) -> Option<Self> {
        let options = gix_discover::upwards::Options::default().apply_environment();
        let options = gix_discover::upwards::Options {
            match_ceiling_dir_or_error: false,
            ..options
        };
        let (path, _trust) = gix_discover::upwards_opts(directory, options).ok()?;
        let (git_dir, holder) = path.into_repository_and_work_tree_directories();
        let holder = holder.map(|holder| paths::resolve(&holder));
        let mut found = Self::new(
            &git_dir,
            holder.as_deref(),
            Git::at(holder.as_deref().unwrap_or(directory)),
        );
        if let Some(config) = &found.config {
            let chosen = config
                .worktree
                .as_ref()
                .map(|root| paths::resolve(&found.git_dir.join(root)));
            found.worktree = chosen.or(holder).filter(|_| !config.is_bare_here);
        }
        Some(found)
    }

    /// Whether the library read all of it, and passed no `.git` on its way up that it did not understand.
    fn is_at_or_under(&self, folder: &Path) -> bool {
        let place = self.worktree.as_ref().unwrap_or(&self.git_dir);
        self.config
            .as_ref()
            .is_some_and(|config| self.worktree.is_some() || config.is_bare_here)
            && place.starts_with(folder)
    }

    fn asked_of(git: Git) -> Option<Self> {
        let git_dir = git.path(&["--absolute-git-dir"]).ok()?;
        let worktree = git.path(&["--show-toplevel"]).ok();
        // Some commands see only the folder that they run in.
        let git = match &worktree {
            Some(root) if git.directory().starts_with(root) => Git::at(root),
            _ => git,
        };
        Some(Self::new(&git_dir, worktree.as_deref(), git))
    }

    /// Finds the repository that the environment names, as git would in `folder`. The variables are made absolute, so
    /// that they hold in any folder.
    fn named_by_variables(folder: &Path) -> Option<Self> {
        let asked = Git::new(folder);
        let mut named = Self::asked_of(asked.clone())?;
        named.git =
            Git::at(named.worktree.as_deref().unwrap_or(folder)).with("GIT_DIR", &named.git_dir);
        if let Some(root) = &named.worktree {
            named.git = named.git.with("GIT_WORK_TREE", root);
        }
        if is_set("GIT_COMMON_DIR") {
            named.common_dir = paths::resolve(&asked.path(&["--git-common-dir"]).ok()?);
            named.config = RepositoryConfig::read(&named.git_dir, &named.common_dir);
            named.git = named.git.with("GIT_COMMON_DIR", &named.common_dir);
        }
        if is_set("GIT_INDEX_FILE") {
            named.git = named
                .git
                .with("GIT_INDEX_FILE", asked.path(&["--git-path", "index"]).ok()?);
        }
        Some(named.with_the_callers_objects())
    }

    /// Passes on the variables that say where objects are. In a `pre-receive` hook, the pushed commits are only there.
    fn with_the_callers_objects(mut self) -> Self {
        for name in OBJECT_VARIABLES {
            if let Some(value) = env::var_os(name) {
                self.git = self.git.with(name, value);
            }
        }
        self
    }

    /// The folder that holds `loop.json`. That is the primary checkout, which an agent in a linked worktree does not
    /// edit.
    pub fn config_root(&self) -> Option<&Path> {
        let is_bare = self.config.as_ref().is_some_and(|config| config.is_bare);
        let has_primary =
            self.git_dir != self.common_dir && self.common_dir.ends_with(".git") && !is_bare;
        if has_primary {
            self.common_dir.parent()
        } else {
            self.worktree.as_deref()
        }
    }

    pub fn has_linked_worktrees(&self) -> bool {
        std::fs::read_dir(self.common_dir.join("worktrees"))
            .is_ok_and(|mut entries| entries.next().is_some())
    }

    /// The roots of the linked worktrees that lie inside this one, as those of `claude --worktree` do.
    pub fn inner_worktrees(&self) -> Vec<PathBuf> {
        let Some(root) = &self.worktree else {
            return Vec::new();
        };
        let root_of = |folder: PathBuf| {
            let link = gix_discover::path::from_plain_file(&folder.join("gitdir"))?.ok()?;
            Some(paths::resolve(folder.join(link).parent()?))
        };
        let folders = std::fs::read_dir(self.common_dir.join("worktrees"));
        let roots = folders.into_iter().flatten().flatten();
        roots
            .filter_map(|entry| root_of(entry.path()))
            .filter(|other| {
                other != root && other.starts_with(root) && other.join(".git").is_file()
            })
            .collect()
    }

    /// The commits whose parents a shallow clone lacks.
    pub fn shallow_boundary(&self) -> Vec<String> {
        std::fs::read_to_string(self.common_dir.join("shallow"))
            .unwrap_or_default()
            .lines()
            .map(Into::into)
            .collect()
    }

    /// The remotes' URLs, the origin's first.
    pub fn remotes(&self) -> Vec<String> {
        // Without this check every new run in a repository with no remote would cost a process.
        if self
            .config
            .as_ref()
            .is_some_and(|config| !config.may_have_remotes)
        {
            return Vec::new();
        }
        let listed = self
            .git
            .text(&["config", "--get-regexp", r"^remote\..*\.url$"])
            .unwrap_or_default();
        let mut remotes: Vec<_> = listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .collect();
        remotes.sort_by_key(|(key, _)| *key != "remote.origin.url");
        remotes.into_iter().map(|(_, url)| url.to_owned()).collect()
    }

    /// The mode for a new store's folder, if `core.sharedRepository` opens the repository to others.
    pub fn shared_mode(&self) -> Option<u32> {
        let setting = self
            .git
            .text(&["config", "--get", "core.sharedRepository"])
            .ok()?
            .to_ascii_lowercase();
        match setting.as_str() {
            "group" | "true" | "yes" | "on" | "1" => Some(0o2770),
            "all" | "world" | "everybody" | "2" => Some(0o2775),
            octal => {
                let mode = u32::from_str_radix(octal, 8)
                    .ok()
                    .filter(|mode| mode & 0o066 != 0)?
                    & 0o666;
                Some(0o2700 | mode | (mode & 0o044) >> 2)
            }
        }
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some()
}
