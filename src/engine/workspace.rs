//! The place in which a command works: a repository, its store and its config.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::activity::Activity;
use super::events::{Event, Listener};
use super::options::{Location, TickOptions};
use crate::host::cancellation::Cancellation;
use crate::host::paths::{self, OwnFiles};
use crate::host::process::{self, Variable};
use crate::host::repository::Repository;
use crate::host::worktree_lock::WorktreeLock;
use crate::input::config::{self, Config, Document};
use crate::input::redact::{CustomRule, Redactor};
use crate::model::error::{Error, Result};
use crate::model::formats::remote::SyncSettings;
use crate::model::ledger::issue;
use crate::model::ledger::retention::Bounds;
use crate::model::warnings::Warn;
use crate::store::{Issue, Store};

pub(super) const CONFIG_NAME: &str = "loop.json";
/// This variable does what `LOOPDB_HOOK` does. When `GITHUB_SHA` is set, gemini hides most
/// variables from its hooks, but passes on those with this prefix.
pub(super) const HOOK_SWITCH_FOR_GEMINI: &str = "GEMINI_CLI_LOOPDB_HOOK";
const PROJECT_NAME: &str = ".keel/project.yaml";
const STORE_OUTSIDE_GIT: &str = ".loopdb";

/// Finds and opens the store and the config, and passes events to the listener. Every command gets
/// one.
pub struct Workspace {
    pub(super) location: Location,
    pub(super) directory: PathBuf,
    pub(super) repository: Option<Repository>,
    pub(super) store_folder: PathBuf,
    /// The folder in which the config files are looked for. None inside a bare repository.
    pub(super) config_root: Option<PathBuf>,
    pub(super) cancellation: Cancellation,
    pub(super) listener: Listener,
    /// Sends a warning to the listener. It is for the layers below the engine, which do not know
    /// `Event`.
    pub(super) warnings: Warn,
    pub(super) activity: Activity,
    /// Environment variables that every gate gets, overriding those of this process.
    pub(super) gate_variables: Vec<Variable>,
}

fn existing_folder(flag: &str, path: &Path) -> Result<PathBuf> {
    let found = path.canonicalize().and_then(|found| {
        if found.is_dir() {
            Ok(found)
        } else {
            Err(std::io::ErrorKind::NotADirectory.into())
        }
    });
    found.map_err(|cause| {
        Error::input(format!("{flag} {}: {cause}", path.display()))
            .hint("name a folder that exists")
    })
}

/// False only if the config is certainly absent. One that cannot be read, such as a dangling link,
/// must be an error, or its budget and redaction rules would be ignored.
fn may_exist(config: &Path) -> bool {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    !config
        .symlink_metadata()
        .is_err_and(|cause| matches!(cause.kind(), NotFound | NotADirectory))
}

impl Workspace {
    pub fn find(
        location: Location,
        listener: Listener,
        cancellation: Cancellation,
    ) -> Result<Self> {
        let root = location
            .root
            .as_deref()
            .map(|root| existing_folder("--root", root))
            .transpose()?;
        let directory = match (&location.directory, &root) {
            (Some(directory), _) => existing_folder("-C", directory)?,
            (None, Some(root)) => root.clone(),
            (None, None) => std::env::current_dir().map_err(|cause| {
                Error::input(format!("the working directory: {cause}"))
                    .hint("go to a folder that exists, or name one with -C")
            })?,
        };
        let repository = Repository::discover(&directory);
        let (default_store, default_root) = match &repository {
            Some(repository) => (
                repository.common_dir.join("loopdb"),
                repository.config_root(),
            ),
            None => {
                let holder = directory
                    .ancestors()
                    .find(|folder| folder.join(STORE_OUTSIDE_GIT).is_dir())
                    .unwrap_or(&directory);
                (holder.join(STORE_OUTSIDE_GIT), Some(holder))
            }
        };
        let from_environment = || {
            std::env::var_os("LOOPDB_STORE")
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        };
        let store_folder = location
            .store
            .clone()
            .or_else(from_environment)
            .map_or(default_store, |path| paths::resolve(&path));
        let config_root = root.or(default_root.map(Path::to_owned));
        let listener_of_warnings = Arc::clone(&listener);
        let warnings: Warn = Arc::new(move |message| listener_of_warnings(Event::Warning(message)));
        tracing::debug!(?directory, store = ?store_folder, in_git = repository.is_some(), "found the workspace");
        Ok(Self {
            location,
            directory,
            repository,
            store_folder,
            config_root,
            cancellation,
            listener,
            warnings,
            activity: Activity::default(),
            gate_variables: Vec::new(),
        })
    }

    /// Keeps the gates from writing to the files that these variables name. The variables are set
    /// to `/dev/null` and not removed, since a program that expects one may fail without it.
    pub fn keep_gates_from_files(&mut self, variables: &[&str]) {
        let set = variables
            .iter()
            .filter(|name| std::env::var_os(name).is_some());
        self.gate_variables
            .extend(set.map(|name| process::variable(name, "/dev/null")));
    }

    pub(super) fn tell(&self, event: Event) {
        (self.listener)(event);
    }

    pub(super) fn note(&self, message: &str) {
        self.tell(Event::Note(message));
    }

    pub(super) fn warn(&self, message: &str) {
        self.tell(Event::Warning(message));
    }

    fn named_or_found(&self, named: Option<&PathBuf>, name: &str) -> Option<PathBuf> {
        named
            .cloned()
            .or_else(|| Some(self.config_root.as_ref()?.join(name)).filter(|path| may_exist(path)))
    }

    pub(super) fn config_path(&self) -> Option<PathBuf> {
        self.named_or_found(self.location.config.as_ref(), CONFIG_NAME)
    }

    /// The config's path inside the repository. None if `--config` names the file, or it lies
    /// outside the repository.
    pub(super) fn config_in_git(&self) -> Option<String> {
        let (repository, folder) = self.repository.as_ref().zip(self.config_root.as_ref())?;
        let checkouts = [repository.worktree.as_deref(), repository.config_root()];
        let inside = checkouts
            .into_iter()
            .flatten()
            .find_map(|root| folder.strip_prefix(root).ok());
        let folder = inside.filter(|_| self.location.config.is_none())?;
        Some(folder.join(CONFIG_NAME).to_string_lossy().into_owned())
    }

    pub(super) fn project_path(&self) -> Option<PathBuf> {
        self.named_or_found(self.location.project.as_ref(), PROJECT_NAME)
    }

    pub(super) fn config(&self) -> Result<Config> {
        self.config_from(self.config_document()?.as_ref())
    }

    /// Reads the `loop.json` as it is now. None if there is no such file.
    fn config_document(&self) -> Result<Option<Document>> {
        self.config_path()
            .map(|path| Document::read_json(&path, &self.warnings))
            .transpose()
    }

    /// Resolves the settings, using `config` as the `loop.json`.
    pub(super) fn config_from(&self, config: Option<&Document>) -> Result<Config> {
        let project = self
            .project_path()
            .map(|path| Document::read_yaml(&path, &self.warnings))
            .transpose()?;
        let mut config = config::resolve(config, project.as_ref())?;
        config
            .redaction
            .extend(CustomRule::for_environment(std::env::vars_os()));
        Ok(config)
    }

    pub(super) fn sync_settings(&self) -> Result<SyncSettings> {
        self.config_document()?
            .map_or(Ok(SyncSettings::default()), |config| config.sync_settings())
    }

    /// The limits on stored evidence, as the config has them now.
    pub(super) fn bounds(&self) -> Result<Bounds> {
        Ok(self
            .config_document()?
            .map(|config| config.bounds())
            .unwrap_or_default())
    }

    /// The limits on an issue's evidence. A `retention` in a `loop.json` beside one of its
    /// `--outputs` folders overrides the project's.
    pub(super) fn bounds_for(&self, runner_folders: &[PathBuf], project: Bounds) -> Result<Bounds> {
        for beside in runner_folders
            .iter()
            .map(|folder| folder.with_file_name(CONFIG_NAME))
            .filter(|path| path.exists())
        {
            if let Some(retention) = Document::read_json(&beside, &self.warnings)?
                .bounds()
                .retention
            {
                // `max_bytes` applies to the whole store, so one folder's `retention` must not
                // switch it on or off.
                return Ok(Bounds {
                    retention: Some(retention),
                    max_bytes: project.byte_limit().or(Some(0)),
                    ..project
                });
            }
        }
        Ok(project)
    }

    /// The files that are no part of the work: those that the command line has `named`, the store,
    /// and other worktrees inside this one.
    pub(super) fn own_files<'p>(
        &'p self,
        named: impl IntoIterator<Item = &'p PathBuf>,
        patterns: Vec<glob::Pattern>,
    ) -> OwnFiles {
        let configs = [&self.location.config, &self.location.project]
            .into_iter()
            .flatten();
        OwnFiles {
            paths: named
                .into_iter()
                .chain(configs)
                .chain([&self.store_folder])
                .cloned()
                .chain(self.repository.iter().flat_map(Repository::inner_worktrees))
                .collect(),
            patterns,
            ..OwnFiles::default()
        }
    }

    /// Fails if `--root` alone leaves the worktree in doubt. keel's scripts pass `--root .` even if
    /// the gates ran in a linked worktree, which is at another commit.
    pub(super) fn check_worktree_is_known(&self) -> Result<()> {
        let has_only_a_root = self.location.root.is_some() && self.location.directory.is_none();
        if has_only_a_root
            && self
                .repository
                .as_ref()
                .is_some_and(Repository::has_linked_worktrees)
        {
            return Err(Error::input(
                "--root does not say which of this repository's worktrees the gates ran in",
            )
            .hint("add -C WORKTREE, or name the commit with --commit"));
        }
        Ok(())
    }

    /// Locks the worktree, because two loops in one worktree would each be judged on the other's
    /// work. None if there is no worktree.
    pub(super) fn keep_other_loops_out(&self) -> Result<Option<WorktreeLock>> {
        let Some(repository) = self
            .repository
            .as_ref()
            .filter(|found| found.worktree.is_some())
        else {
            return Ok(None);
        };
        let lock = WorktreeLock::take(repository).ok_or_else(|| {
            Error::refused("another loopdb is driving a loop in this worktree")
                .hint("wait for it, or give this loop a worktree of its own with `git worktree add`; `loopdb status` shows what is running")
        })?;
        Ok(Some(lock))
    }

    /// The git variables that gates and agents get. When loopdb runs in a git hook, it inherits
    /// variables that would send all their git calls to that hook's repository.
    pub(super) fn git_environment(&self) -> Vec<Variable> {
        self.repository
            .as_ref()
            .map(|repository| repository.git.environment())
            .unwrap_or_default()
    }

    pub(super) fn issue_key(&self, typed: &str) -> Result<String> {
        issue::key(typed, || self.remotes())
    }

    /// The host and path of the `origin` remote.
    pub(super) fn origin(&self) -> Option<String> {
        issue::repository_of(self.remotes().first()?)
    }

    /// The repository, unless `--no-git` was given.
    pub(super) fn repository_for(&self, options: &TickOptions) -> Option<&Repository> {
        self.repository.as_ref().filter(|_| !options.no_git)
    }

    /// The origin in the redacted form in which a new run stores it.
    pub(super) fn origin_for(&self, options: &TickOptions, redactor: &Redactor) -> Option<String> {
        if options.no_git {
            None
        } else {
            self.origin().map(|origin| redactor.clean(&origin))
        }
    }

    fn remotes(&self) -> Vec<String> {
        self.repository
            .as_ref()
            .map(Repository::remotes)
            .unwrap_or_default()
    }

    pub(super) fn store_if_any(&self) -> Result<Option<Store>> {
        Store::open(&self.store_folder, &self.warnings)
    }

    pub(super) fn store(&self) -> Result<Store> {
        self.store_if_any()?.ok_or_else(|| {
            Error::input(format!("there is no store at {}", self.store_folder.display()))
                .hint("nothing has been recorded here yet; `loopdb run`, `audit` and `record` do that, and `loopdb fetch` brings runs from a remote").hint("to use another store, give --store DIR or -C DIR")
        })
    }

    /// Like [`Self::read_store`], but gives None if there is no store yet.
    pub(super) fn read_store_if_any<T>(
        &self,
        question: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(store) = self.store_if_any()? else {
            return Ok(None);
        };
        let _snapshot = store.snapshot()?;
        question(&store).map(Some)
    }

    /// Answers `question` from one snapshot of the store.
    pub(super) fn read_store<T>(&self, question: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let store = self.store()?;
        let _snapshot = store.snapshot()?;
        question(&store)
    }

    pub(super) fn issue(&self, store: &Store, typed: &str) -> Result<Issue> {
        let key = self.issue_key(typed)?;
        store.issue(&key)?.ok_or_else(|| {
            Error::input(format!("there is no issue {key} in the store"))
                .hint("`loopdb list` shows the issues that it has, and `loopdb fetch` brings those that others have pushed")
        })
    }

    pub(super) fn issue_if_named(
        &self,
        store: &Store,
        typed: Option<&str>,
    ) -> Result<Option<Issue>> {
        typed.map(|typed| self.issue(store, typed)).transpose()
    }

    pub(super) fn store_for_writing(&self) -> Result<Store> {
        Store::create(
            &self.store_folder,
            || self.repository.as_ref()?.shared_mode(),
            &self.warnings,
        )
    }
}
